"""`fit`, `predict` and `show`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import editlearn as el
from editlearn.cli import _predict
from tests.cli.common import column, complaints, table, write
from tests.plot.common import AWKWARD_LABELS

pytestmark = pytest.mark.oldest

WORDS = [("ed", w) for w in ("walked", "talked", "jumped", "banged", "played", "cooked")]
WORDS += [("ing", label_and_word[1][:-2] + "ing") for label_and_word in WORDS]


@pytest.fixture
def words(editlearn):
    write("words.tsv", "label word", WORDS)
    write("numbers.tsv", "label x y", [("a", 0.5, 1), ("b", 2, 0.5)])
    el.save(el.NeighborsClassifier().fit(["walked", "walking"], ["ed", "ing"]), "words.model")
    el.save(el.EditDistance(), "odd.model", reading={"colour": 1})
    model = make_pipeline(StandardScaler(), el.NeighborsClassifier(el.vectors.Minkowski()))
    el.save(model.fit(np.eye(2), ["a", "b"]), "numbers.model", reading={"features": ["x", "y"]})


def test_show_names_the_steps_as_they_were_saved(editlearn, words):
    assert "StandardScaler + NeighborsClassifier" in editlearn("show", "numbers.model")[1]


def test_the_default_is_the_automatic_classifier(editlearn, monkeypatch):
    write("words.tsv", "label word", WORDS)
    status, out, _ = editlearn("fit", "words.tsv", "-o", "m")
    model, new = el.load("m"), ["ringed", "singing", "fed"]
    assert (status, type(model)) == (0, el.EditClassifier)
    assert model.summary() in out

    monkeypatch.setattr(_predict, "BATCH", 2)
    options = "predict", "m", "-", "--probabilities", "--explain"
    rows = json.loads(editlearn(*options, "--json", stdin="\n".join(new))[1])
    assert [(row["id"], row["label"]) for row in rows] == [
        *zip("123", model.predict(new), strict=True)
    ]
    shares = [[row["p(ed)"], row["p(ing)"]] for row in rows]
    np.testing.assert_allclose(shares, model.predict_proba(new), atol=1e-6)
    assert rows[0]["example"] == model.explain("ringed", 1).examples[-1].item
    assert [list(row) for row in table(editlearn(*options, stdin="fed"))] == [list(rows[0])]


@pytest.mark.parametrize(
    ("method", "estimator"),
    [
        ("gesl-paper", "GESL"),
        ("NCA", "EditNCA"),
        ("bedl", "BEDL"),
        ("sparse", "StochasticEditDistance"),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_methods(editlearn, method, estimator):
    words = [(end, stem + end[0]) for end in ("ed", "ing") for stem in ("a", "b", "ab")]
    write("words.tsv", "label word", words)
    facts = json.loads(editlearn("fit", "words.tsv", "-o", "m", "--method", method, "--json")[1])
    assert (facts["metric"], facts["classes"]) == (estimator, ["ed", "ing"])
    expected = el.load("m").predict([word for _, word in words])
    assert column(editlearn("predict", "m", "words.tsv"), "label") == list(expected)


@pytest.mark.parametrize("method", ["unit", "sparse", "lmnn"])
def test_neighbours_and_landmarks_explain_themselves(editlearn, words, method):
    editlearn("fit", "words.tsv", "-o", "m", "--method", method)
    [row] = json.loads(editlearn("predict", "m", "-", "--explain", "--json", stdin="walkeds")[1])
    assert row["label"] == "ed"
    if method == "lmnn":
        assert WORDS[int(row["example"].removeprefix("training row ")) - 1][0] == "ed"
    else:
        unlike = [part["item"] for part in row.get("landmarks", ()) if part["relation"] == "unlike"]
        is_like = row["example"] not in unlike
        assert ("ed" if is_like else "ing", row["example"]) in WORDS
        assert "s>" in row["edits"]
    if method == "sparse":
        listed = sum(part["contribution"] for part in row["landmarks"])
        assert row["baseline"] + listed + row["others"] == pytest.approx(row["score"], abs=0.01)


def test_test_rows_are_left_out_aloud(editlearn):
    rows = [(*row, "train") for row in WORDS] + [("other", "zzz", "test")]
    write("words.tsv", "label word split", rows)
    assert "leaving out the 1 " in editlearn("fit", "words.tsv", "-o", "m", "--method", "unit")[1]
    assert el.load("m").classes_.tolist() == ["ed", "ing"]


def test_items_are_read_again_as_they_were_in_fit(editlearn):
    write("t.tsv", "label text", [("words", "abcdef x y"), ("letters", "ab ab")])
    editlearn("fit", "t.tsv", "-o", "m", "--method", "unit", "--tokens")
    assert column(editlearn("predict", "m", "-", stdin="a x y"), "label") == ["words"]

    Path("t.fa").write_text(">a low\naaaa\n>b high\nggg\n")
    editlearn("fit", "t.fa", "-o", "m", "--method", "unit", "--label-pattern", r" (\w+)")
    for new in (">q\ngggg\n", "sequence\ngggg\n", "gggg\n"):
        assert column(editlearn("predict", "m", "-", stdin=new), "label") == ["high"]
    assert editlearn("distance", "--text", "gggg", "GGGG", "--model", "m")[1] == "0\n"

    write("t.tsv", "label text", [("accent", "e\u0301e\u0301"), ("plain", "xx")])
    editlearn("fit", "t.tsv", "-o", "m", "--method", "unit", "--unicode-form", "NFC")
    assert editlearn("distance", "--text", "\xe9", "e\u0301", "--model", "m")[1] == "0\n"

    for name in "ab":
        Path("x", name).mkdir(parents=True)
        Path("x", name, "1.xml").write_text(f"<r k='{name}'/>")
    editlearn("fit", "x", "-o", "m", "--method", "unit", "--xml-attributes")
    assert column(editlearn("predict", "m", "x/b/1.xml"), "label") == ["b"]


def test_numbers_are_standardised_and_found_by_their_headers(editlearn):
    X, y = load_wine(return_X_y=True)
    X = X[:, [0, 6, 12]]
    write(
        "train.tsv", "a b c label", [(*x, label) for x, label in zip(X[::2], y[::2], strict=True)]
    )
    write("new.tsv", "c a b", X[1::2, [2, 0, 1]])
    assert editlearn("fit", "train.tsv", "-o", "m")[0] == 0
    model = make_pipeline(StandardScaler(), el.NeighborsClassifier(el.vectors.LMNN(random_state=0)))
    expected = model.fit(X[::2], y[::2]).predict(X[1::2]).astype(str).tolist()
    assert column(editlearn("predict", "m", "new.tsv"), "label") == expected
    assert column(editlearn("match", "new.tsv", "train.tsv", "--model", "m"), "label") == expected


def test_pipelines_that_were_saved_in_python(editlearn):
    frame = pd.DataFrame({"x": [0.0, 1], "y": [1.0, 0]})
    model = make_pipeline(StandardScaler(), el.NeighborsClassifier(el.vectors.Minkowski()))
    el.save(model.fit(frame, ["up", "right"]), "m")
    write("new.tsv", "y x", [(0.9, 0.1)])
    assert column(editlearn("predict", "m", "new.tsv"), "label") == ["up"]

    write("words.tsv", "label word", WORDS)
    y, X = zip(*WORDS, strict=True)
    similarities = el.SimilarityMap(el.EditDistance(), 4)
    for first in make_union(similarities), similarities:
        model = make_pipeline(first, el.vectors.NCA(), RidgeClassifier()).fit(list(X), y)
        el.save(model, "m")
        assert column(editlearn("predict", "m", "words.tsv"), "label") == [*model.predict(list(X))]


def test_labels_stay_text(editlearn):
    labels = [*AWKWARD_LABELS, "-1", "+", "@a", "\x1b[2J"]
    rows = [json.dumps({"label": label, "text": "a" * k + "b"}) for k, label in enumerate(labels)]
    Path("t.jsonl").write_text("\n".join(rows))
    editlearn("fit", "t.jsonl", "-o", "m", "--method", "unit")
    out = editlearn("show", "m")[1]
    assert ("[red]" in out, "\x1b" in out) == (True, False)
    changed = {"=1+1": "'=1+1", "@a": "'@a", "\x1b[2J": "\\x1b[2J"}
    assert column(editlearn("predict", "m", "t.jsonl"), "label") == [
        changed.get(s, s) for s in labels
    ]
    rows = json.loads(editlearn("predict", "m", "t.jsonl", "--json")[1])
    assert [row["label"] for row in rows] == labels


def test_show_exports_the_costs(editlearn):
    write("pairs.tsv", "source target", [("fone", "phone"), ("foto", "photo"), ("graf", "graph")])
    editlearn("fit", "pairs.tsv", "-o", "m")
    costs = el.load("m").costs_
    facts = json.loads(editlearn("show", "m", "--json", "--save-costs", "c.csv")[1])
    assert (facts["model"], facts["costs"]) == ("ContextEditDistance", costs.matrix.tolist())
    assert el.io.read_costs("c.csv") == costs
    assert ".png" in editlearn("show", "m", "--plot", "costs.doc")[2]
    assert "fit on labelled items" in editlearn("predict", "m", "pairs.tsv")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit words.tsv -o words.tsv", "would be lost"),
        ("fit words.tsv -o absent/m", "no folder absent"),
        ("fit words.tsv -o .", "is a folder"),
        ("fit words.tsv -o m --method matcher", "gesl-paper"),
        ("fit words.tsv -o m --method gesl --gap-open 1", "takes it: em, nca"),
        ("fit words.tsv -o m -j 0", "--jobs"),
        ("predict words.tsv words.model", "words.tsv"),
        ("predict words.model absent.txt", "absent.txt"),
        ("predict words.model numbers.tsv", "A table of numbers goes only with"),
        ("predict numbers.model words.tsv --format lines", "must be a table of numbers"),
        ("predict numbers.model numbers.tsv --feature x", "takes 2 columns"),
        ("predict - -", "only once"),
        ("match words.tsv words.tsv --model odd.model", "'colour'"),
        ("match numbers.tsv numbers.tsv --tree-method selkow", "no edit costs"),
        ("distance --text a b --unicode-form C", "'NFC'"),
        ("distance --text A u --costs BLOSUM62 --gap 1", "item B, has 'u'"),
        ("show words.model --plot costs.png", "nothing to --plot"),
        ("match - -", "only once"),
        ("match words.tsv words.tsv --model words.model --costs c.csv", "its own costs"),
        ("distance words.tsv --costs BLOSUM62", "--gap"),
        ("distance cat cart", "--text"),
        ("distance words.tsv --paired", "needs B"),
    ],
)
@pytest.mark.usefixtures("words")
def test_an_error_is_one_line(editlearn, arguments, message):
    status, out, err = editlearn(*arguments.split())
    assert (status, out, len(complaints(err))) == (2, "", 1)
    assert message in err


def test_effort_and_precision_reach_the_learner(editlearn, words):
    options = "--method", "nca", "--effort", "0.5", "--full-precision"
    assert editlearn("fit", "words.tsv", "-o", "m", *options)[0] == 0
    metric = el.load("m").metric_
    assert (metric.effort, metric.rounded) == (0.5, False)
    for file, effort in (("words.tsv", "0"), ("numbers.tsv", "2")):
        status, _, complaint = editlearn("fit", file, "-o", "m", "--effort", effort)
        assert status == 2
        assert "--effort" in complaint
