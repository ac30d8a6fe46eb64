import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from lxml import html
from sklearn.datasets import load_wine
from sklearn.metrics import confusion_matrix

import editlearn as el
from tests.cli.common import complaints, write
from tests.oracles import random_strings
from tests.plot.common import AWKWARD_LABELS, texts

pytestmark = pytest.mark.oldest


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "editlearn", "evaluate", "--help"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "editlearn evaluate --sample" in done.stdout
    assert "typer" in done.stderr
    assert not any(name in done.stderr for name in ("numba", "sklearn", "numpy"))


def test_the_report(editlearn, digits):
    write("digits.tsv", "label sequence", [(y, x[::8]) for y, x in digits if y in "17"][:24])
    status, out, err = editlearn("evaluate", "digits.tsv")
    assert (status, complaints(err)) == (0, [])
    lines = out.splitlines()
    assert lines[0] == "Trained on 18 items and tested on 6, in 2 classes."
    assert [line.split()[0] for line in lines[3:8]] == ["unit", "em", "gesl", "auto", "svm"]
    assert ["gap", *"01234567"] in [line.split() for line in lines]


def test_every_way_to_name_the_test_rows_agrees_with_the_library(editlearn, digits):
    digits = digits[:80]
    train, test = digits[:40], digits[40:]
    write("train.tsv", "label sequence", train)
    write("test.tsv", "label sequence", test)
    sides = [(*row, "train" if k < 40 else "test") for k, row in enumerate(digits)]
    write("both.tsv", "label sequence split", sides)
    Path("all.fa").write_text("".join(f">r{k}\n{row[1]}\n" for k, row in enumerate(digits)))
    write("side.tsv", "id digit split", [(f"r{k}", row[0], row[2]) for k, row in enumerate(sides)])

    (y, X), (y_test, X_test) = zip(*train, strict=True), zip(*test, strict=True)
    metrics = el.EditDistance(), el.StochasticEditDistance()
    expected = [el.NeighborsClassifier(m).fit(X, y).score(X_test, list(y_test)) for m in metrics]
    for arguments in (
        "train.tsv --test test.tsv",
        "both.tsv",
        "all.fa --labels side.tsv --column label=digit",
    ):
        report = json.loads(
            editlearn("evaluate", *arguments.split(), "--method", "em", "--json")[1]
        )
        assert [row["accuracy"] for row in report["results"]] == expected


def test_pairs_are_scored_by_top_1(editlearn, rng):
    references = random_strings(rng, "abcd", 300, 5, 6)
    write("pairs.tsv", "source target", [(r.upper(), r) for r in references])
    report = json.loads(editlearn("evaluate", "pairs.tsv", "--method", "em", "--json")[1])
    unit, em = (row["accuracy"] for row in report["results"])
    assert (report["task"], unit < 0.1, em) == ("matching", True, 1)


@pytest.mark.parametrize(
    "symbols", [["[red]", "\x1b[2J"], ["[/b]", "\x1b[2J", *"abcdefghijklmnopqrstuvwxyz"]]
)
def test_symbols_stay_text(editlearn, rng, symbols):
    rows = [
        (" ".join([symbols[0], *w]), " ".join([symbols[1], *w]))
        for w in rng.choice(symbols, (90, 4))
    ]
    write("pairs.tsv", "source target", rows)
    out = editlearn("evaluate", "pairs.tsv", "--tokens", "--method", "em")[1]
    assert symbols[0] in out
    assert "\\x1b[2J" in out
    assert "\x1b" not in out


def test_the_samples_are_found_outside_the_checkout(editlearn):
    out = editlearn("evaluate", "--sample", "rrna16s_v3", "--method", "unit")[1]
    assert "in 31 classes" in out


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "Cannot read data.csv"),
        ("label,sequence\nx,a\nx,b\nx,c\nx,d\n", [], "only one class, 'x'"),
        ("label,sequence\nx,a\ny,\n", [], "data.csv, line 3"),
        ("label,sequence\nx,a\ny,b\n", [], "too few distinct items"),
        ("label,sequence,split\nx,a,train\n", [], "split 'test'"),
        (">a\nACGT\n", [], "--labels"),
        ("My title\n\nRead,Plate\na,x\n", [], "line 3 has 'Read,Plate'"),
        ("", ["--test-size", "2"], "between 0 and 1"),
        ("", ["--column", "label"], "ROLE=HEADER"),
        ("", ["--sample", "rrna16s_v3"], "one DATA file"),
    ],
)
def test_an_error_is_one_line(editlearn, content, options, message):
    if content is not None:
        Path("data.csv").write_text(content)
    status, out, err = editlearn("evaluate", "data.csv", *options)
    assert (status, out, len(complaints(err))) == (2, "", 1)
    assert message in err


def test_a_folder_of_xml(editlearn):
    for k in range(24):
        folder = Path("documents", "ab"[k % 2])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{k}.xml").write_text(
            f"<r>{'<i/>' * (k // 2)}{'xy'[k % 2]}{'<j/>' * 30 * (k % 2)}</r>"
        )
    for options in ([], ["--tree-method", "selkow", "--xml-text"]):
        options += ["--method", "em", "--method", "gesl"]
        report = json.loads(editlearn("evaluate", "documents", "--json", *options)[1])
        assert [row["accuracy"] for row in report["results"]] == [1, 1, 1]
        assert ('"x"' in report["results"][1]["alphabet"]) == ("--xml-text" in options)


def test_a_table_of_trees(editlearn):
    lines = editlearn("sample", "glycans_kingdom")[1].splitlines()
    out = editlearn("evaluate", "-", "--method", "unit", stdin="\n".join(lines[::15]))[1]
    assert out.splitlines()[0].endswith("in 4 classes.")


def test_a_table_of_numbers(editlearn):
    X, y = load_wine(return_X_y=True)
    write("wine.tsv", "a b c label", [(*x[:3], label) for x, label in zip(X, y, strict=True)])
    out = editlearn("evaluate", "wine.tsv", "--method", "lmnn", "--report", "r.html")[1]
    assert "the Euclidean distance" in out
    assert "Worst mistakes of lmnn" in texts(html.parse("r.html"), "//h2")


def test_the_page_agrees_with_the_library_and_keeps_labels_as_text(editlearn, digits):
    names = dict(zip("34589", [*AWKWARD_LABELS[:4], "plain"], strict=True))
    rows = [(names[label], item) for label, item in digits if label in names]
    write("<i>.tsv", "label sequence", rows[:15])
    write("test.tsv", "label sequence", rows[15:])
    editlearn("evaluate", "<i>.tsv", "--test", "test.tsv", "--method", "em", "--report", "r.html")
    page = html.parse("r.html")
    assert texts(page, "//h1") == ["Evaluation of <i>.tsv"]
    assert not page.xpath("//b | //i | //script | //*[@src or @href]")

    (y, X), (y_test, X_test) = zip(*rows[:15], strict=True), zip(*rows[15:], strict=True)
    model = el.NeighborsClassifier(el.StochasticEditDistance()).fit(X, y)
    header, *cells = (texts(row, "*") for row in page.xpath("(//table[@class='heat'])[2]//tr"))
    assert header[1:] == sorted(names.values())
    counts = [[int(count or 0) for count in row[1:]] for row in cells]
    assert counts == confusion_matrix(y_test, model.predict(X_test)).tolist()

    matrix = model.metric_.pairwise(X_test, X)
    own = np.where(np.array(y_test)[:, None] == y, matrix, np.inf).min(axis=1)
    worst = np.argmax(own - matrix.min(axis=1))
    assert texts(page, "//h3")[0].startswith(f"Item {worst + 1} is of class {y_test[worst]},")
    top = "".join(column.text for column in page.xpath("(//*[@class='steps'])[1]/span"))
    assert top.replace("\N{EN DASH}", "") == X_test[worst]


def test_a_page_without_mistakes_has_its_confusion_matrix(editlearn):
    write("t.tsv", "label word", [("a", "aa"), ("a", "aaa"), ("b", "bb"), ("b", "bbb")])
    editlearn("evaluate", "t.tsv", "--method", "unit", "--report", "r.html")
    assert texts(html.parse("r.html"), "//h2") == [
        "Comparison",
        "Confusion matrix of unit",
        "Probabilities of unit",
    ]


def test_the_page_of_pairs(editlearn):
    rows = [("cat", "cat", "train"), ("cab", "cub", "train"), ("cup", "cup", "test")]
    write("pairs.tsv", "source target split", [*rows, ("cot", "cub", "test")])
    editlearn("evaluate", "pairs.tsv", "--method", "unit", "--report", "r.html")
    notes = texts(html.parse("r.html"), "//*[@class='card']//p")
    assert notes == ["Found, at 1", "Wanted, at 2"]
