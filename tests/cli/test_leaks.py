"""`evaluate` on random labels, which only a leak from the training rows could predict."""

import json

import numpy as np
import pytest
from lxml import html

import editlearn as el
from editlearn.strings._nucleotides import other_strand
from tests.cli.common import complaints, write
from tests.oracles import random_strings
from tests.plot.common import texts


@pytest.fixture
def genes(rng):
    """Unrelated sequences with random labels."""
    return [(x, "ab"[k % 2]) for k, x in enumerate(random_strings(rng, "ACGT", 120, 40, 41))]


@pytest.fixture
def patients(genes):
    """Three near copies of each gene, which are one patient's."""
    return [(x + end, y, f"p{k}") for k, (x, y) in enumerate(genes) for end in "ACG"]


@pytest.fixture
def scores(editlearn):
    def run(arguments):
        status, out, err = editlearn("evaluate", *arguments.split(), "--method", "unit", "--json")
        assert status == 0, err
        report = json.loads(out)
        return report | report["results"][0]

    return run


def is_chance(found):
    return found["interval"][0] < 0.5 < found["interval"][1]


def test_a_patient_stays_on_one_side(scores, patients):
    write("p.tsv", "sequence label patient", patients)
    write("s.tsv", "sequence label site", patients)
    found = scores("p.tsv")
    assert is_chance(found)
    assert np.ptp(found["interval"]) > 0.27  # 90 independent rows would give 0.2
    assert scores("s.tsv --column group=site")["accuracy"] == found["accuracy"]
    assert scores("p.tsv --column group=")["accuracy"] > 0.9


def test_writers_of_every_class_are_held_out_whole(editlearn, genes):
    write("w.tsv", "sequence label writer", [(*row, k // 15) for k, row in enumerate(genes)])
    lines = editlearn("evaluate", "w.tsv", "--method", "unit")[1].splitlines()
    assert lines[0].startswith("Trained on 90 items and tested on 30")
    assert lines[1] == "Groups were kept apart: 6 to train on and 2 to test on."


@pytest.mark.parametrize("flags", ["", "--strand both"])
def test_a_reverse_complement_stays_with_its_original(scores, genes, flags):
    write("g.tsv", "sequence label", genes + [(other_strand(x), y) for x, y in genes])
    assert is_chance(scores(f"g.tsv {flags}"))


@pytest.mark.parametrize("copy", [str, other_strand])
def test_rows_of_a_test_file_that_repeat_training_rows_are_scored_apart(scores, genes, copy):
    write("train.tsv", "sequence label", genes[:90])
    write("test.tsv", "sequence label", [(copy(x), y) for x, y in genes[:90]] + genes[90:])
    found = scores("train.tsv --test test.tsv --strand both")
    assert (found["test"], found["repeats"], found["on_repeats"]) == (30, 90, 1)
    assert is_chance(found)


def test_so_are_those_of_a_patient_who_was_trained_on(scores, patients):
    sides = [(*row, "test" if k > 269 or k % 3 == 0 else "train") for k, row in enumerate(patients)]
    write("p.tsv", "sequence label patient split", sides)
    found = scores("p.tsv")
    assert (found["test"], found["repeats"], found["on_repeats"]) == (90, 90, 1)
    assert is_chance(found)


def test_groups_that_a_test_file_does_not_name_are_not_called_apart(editlearn, patients):
    write("train.tsv", "sequence label patient", patients[:-1])
    write("test.tsv", "sequence label", [patients[-1][:2]])
    _, out, err = editlearn("evaluate", "train.tsv", "--test", "test.tsv", "--method", "unit")
    assert "kept apart" not in out
    assert "one may be on both sides" in err


def test_a_pair_repeats_only_if_both_its_sides_do(scores):
    write("train.tsv", "source target", [("cat", "cut"), ("dog", "dig")])
    write("test.tsv", "source target", [("cat", "cut"), ("cat", "cot"), ("pen", "pin")])
    found = scores("train.tsv --test test.tsv")
    assert (found["test"], found["repeats"]) == (2, 1)


def test_a_regression_keeps_patients_apart_too(editlearn, patients):
    write("p.tsv", "sequence label patient", [(x, p[1:], p) for x, _, p in patients[:120]])
    report = json.loads(editlearn("evaluate", "p.tsv", "--regression", "--json")[1])
    assert max(row["r2"] for row in report["results"]) < 0.3


def test_copies_make_no_gain_significant(editlearn):
    write("train.tsv", "word label", [("bbbb", "b"), ("bbbbb", "b"), ("a", "a"), ("aa", "a")])
    write("test.tsv", "word label", [("b", "b")] * 50 + [("aaa", "a")])
    out = editlearn("evaluate", "train.tsv", "--test", "test.tsv", "--method", "svm")[1]
    assert "it won 0 and lost 50, which could be chance" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("p.tsv --test p.tsv", "Every test row is a copy of a training row"),
        ("p.tsv --test more.tsv", "of a group that was trained on"),
        ("nested.tsv", "lie within one group, such as 'a'"),
        ("p.tsv --column group=ward", "has a 'ward' to be its group"),
    ],
)
def test_what_can_show_nothing_is_refused(editlearn, patients, arguments, message):
    write("p.tsv", "sequence label patient", patients)
    write("more.tsv", "sequence label patient", [(x + "T", y, p) for x, y, p in patients])
    write("nested.tsv", "sequence label patient", [(x, y, y) for x, y, _ in patients])
    status, _, err = editlearn("evaluate", *arguments.split())
    assert (status, len(complaints(err))) == (2, 1)
    assert message in err


def test_fit_passes_the_groups_on(editlearn, patients):
    write("p.tsv", "sequence label patient", patients[:120])
    editlearn("fit", "p.tsv", "-o", "p.model", "--method", "sparse")
    assert el.load("p.model").path_.accuracy.max() < 0.8


def test_the_page_plots_the_probabilities_that_predict_prints(editlearn, digits):
    write("train.tsv", "label sequence", [(y, x[::4]) for y, x in digits[:60]])
    write("test.tsv", "label sequence", [(y, x[::4]) for y, x in digits[60:100]])
    editlearn(
        "evaluate", "train.tsv", "--test", "test.tsv", "--method", "sparse", "--report", "r.html"
    )
    editlearn("fit", "train.tsv", "--method", "sparse", "-o", "m")
    rows = json.loads(editlearn("predict", "m", "test.tsv", "--json")[1])
    counts = np.histogram([row["probability"] for row in rows], 10, (0, 1))[0]
    [section] = html.parse("r.html").xpath("//h2[.='Probabilities of sparse']/following::div[1]")
    assert texts(section, ".//td[3]") == [str(count) for count in counts if count]
    assert len(section.xpath(".//circle")) == np.count_nonzero(counts)
