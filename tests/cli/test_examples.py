"""What `fit` and `evaluate` choose when no flag says."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import editlearn as el
from tests.cli.common import column, write
from tests.oracles import SAMPLES

DATA = el.read_dataset(SAMPLES / "rrna16s_v3.tsv")
ROWS = list(zip(DATA.labels, DATA.items, strict=True))
MIXED = [(y, reverse_complement(x) if k % 2 else x) for k, (y, x) in enumerate(ROWS)]


@pytest.fixture
def run(editlearn):
    return lambda line: editlearn(*line.split())


def accuracies(outcome):
    assert outcome[0] == 0, outcome[2]
    return [result["accuracy"] for result in json.loads(outcome[1])["results"]]


@pytest.mark.parametrize("method", ["auto", "unit", "sparse", "lmnn"])
def test_a_model_of_amplicons_serves_either_strand(run, method):
    write("train.tsv", "label sequence", MIXED[:100])
    write("forward.tsv", "label sequence", ROWS[-40:])
    write("reverse.tsv", "label sequence", [(y, reverse_complement(x)) for y, x in ROWS[-40:]])
    status, out, _ = run(f"fit train.tsv -o m --method {method}")
    assert status == 0
    assert "turned to the strand" in out
    found = column(run("predict m reverse.tsv"), "label")
    assert found == column(run("predict m forward.tsv"), "label")
    assert np.mean(np.array(found) == DATA.labels[-40:]) > 0.6


def test_evaluate_turns_training_and_test_rows(run):
    write("forward.tsv", "label sequence", ROWS[:200])
    write("mixed.tsv", "label sequence", MIXED[:200])
    expected = accuracies(run("evaluate forward.tsv --method unit --json"))
    assert accuracies(run("evaluate mixed.tsv --method unit --json")) == expected
    assert accuracies(run("evaluate mixed.tsv --method unit --json --strand forward")) < expected


def test_opposed_pairs_are_compared_on_both_strands(run):
    for rows, strand in ((MIXED, "both"), (ROWS, "forward")):
        write("pairs.tsv", "source target", [(rows[k][1][2:], ROWS[k][1]) for k in range(20)])
        assert run("fit pairs.tsv -o m --method unit")[0] == 0
        assert el.load("m").strand == strand


def test_fit_and_show_say_when_training_items_are_held(run):
    write("items.tsv", "label sequence", ROWS[:100])
    assert "holds 100 training items" in run("fit items.tsv -o m --method unit")[1]
    assert json.loads(run("show m --json")[1])["holds"] == "100 training items"
    write("pairs.tsv", "source target", [("teh", "the"), ("adn", "and")])
    assert "holds" not in run("fit pairs.tsv -o m --method em")[1]


def documents(template):
    rng = np.random.default_rng(0)
    for k in range(40):
        Path(f"docs/{'ab'[k % 2]}").mkdir(parents=True, exist_ok=True)
        content = template.format(label="ab"[k % 2], noise=rng.integers(3), number=k // 2)
        Path(f"docs/{'ab'[k % 2]}/{k}.xml").write_text(content)


@pytest.mark.parametrize(
    ("template", "parts"),
    [
        ("<r><n{number}/><{label}/><{label} x='{noise}'>{noise}</{label}></r>", set()),
        ("<r><n{number}/><p x='{label}'>{noise}</p><q x='{label}'/></r>", {"attributes"}),
        ("<r><n{number}/><p x='1'>{label}</p><q>{label}</q></r>", {"text"}),
    ],
)
def test_the_parts_of_xml_that_help_are_chosen(run, template, parts):
    documents(template)
    assert run("fit docs -o m --method unit")[0] == 0
    reading = json.loads(run("show m --json")[1]).get("reading", {})
    assert reading.keys() & {"attributes", "text"} == parts
    assert column(run("predict m docs/b"), "label") == ["b"] * 20
    assert accuracies(run("evaluate docs --method unit --json")) == [1]
    if parts:
        assert accuracies(run("evaluate docs --method unit --json --xml-tags")) < [0.8]


def test_phylogenies_are_unordered(run):
    shapes = {"a": "((A,B),(C,(D,X{})));", "b": "((A,C),(B,(D,X{})));"}
    for label, shape in shapes.items():
        Path("trees", label).mkdir(parents=True)
        for k in range(6):
            Path("trees", label, f"{k}.nwk").write_text(shape.format(k))
    assert run("fit trees -o m")[0] == 0
    assert el.load("m").metric_.method == "unordered"
    Path("redrawn.nwk").write_text("(((X0,D),C),(B,A));\n(((X0,D),B),(C,A));\n")
    assert column(run("predict m redrawn.nwk"), "label") == ["a", "b"]
    assert set(accuracies(run("evaluate trees --json"))) == {1}


def test_measurements_give_a_regression(run):
    write("rows.tsv", "text label", [("a" * k + "b", 1.5 * k) for k in range(1, 13)])
    status, _, err = run("fit rows.tsv -o m")
    assert (status, "regression" in err) == (0, True)
    assert el.load("m").predict(["aaab"]) == pytest.approx(4.5, abs=0.1)
    assert json.loads(run("evaluate rows.tsv --json")[1])["task"] == "regression"


@pytest.mark.parametrize(
    "labels",
    [[1.5, 2.5] * 6, [*range(11), 0], [*"abcdefghijk", "a"], [*(np.arange(11) / 4), "NA"]],
)
def test_labels_that_may_be_no_classes_are_refused(run, labels):
    write("rows.tsv", "text label", [("a" * k + "b", y) for k, y in enumerate(labels)])
    status, _, err = run("fit rows.tsv -o m")
    assert (status, "--classes" in err) == (2, True)
    assert run("fit rows.tsv -o m --classes --method unit")[0] == 0


def test_minus_one_is_no_class_to_a_learner_of_unlabelled_rows(run):
    write("rows.tsv", "a b label", [(k % 3 + k / 50, k * k % 7, k % 3 - 1) for k in range(30)])
    for command in ("fit rows.tsv -o m", "evaluate rows.tsv"):
        status, _, err = run(f"{command} --method lrml")
        assert (status, "-1 marks a row as unlabelled" in err) == (2, True)
    assert run("fit rows.tsv -o m --method unit")[0] == 0


@pytest.mark.filterwarnings("ignore:No landmark is in use")
def test_a_model_of_one_answer_is_not_saved(run):
    write(
        "rows.tsv", "a b label", [((k // 2) ** 2 % 7, k // 2 % 3, "xy"[k % 2]) for k in range(24)]
    )
    status, _, err = run("fit rows.tsv -o m --method jsl")
    assert (status, "found no landmark" in err, Path("m").exists()) == (2, True, False)


def test_no_input_is_overwritten(run):
    documents("<r><{label}/><n{number}/></r>")
    Path("link.xml").symlink_to("docs/a/0.xml")
    before = Path("docs/a/0.xml").read_text()
    for command in ("fit docs -o docs/a/0.xml", "evaluate docs --report link.xml"):
        status, _, err = run(command)
        assert (status, "would be lost" in err) == (2, True)
    assert Path("docs/a/0.xml").read_text() == before
    write("t.tsv", "label sequence", ROWS[:9])
    with Path("t.tsv").open() as file:
        command = [sys.executable, "-m", "editlearn", "fit", "-", "-o", "t.tsv"]
        done = subprocess.run(command, stdin=file, capture_output=True, text=True, check=False)
    assert (done.returncode, "would be lost" in done.stderr) == (2, True)
