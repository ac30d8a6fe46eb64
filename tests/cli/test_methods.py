"""Every flag of `fit` and `evaluate` is used by the method, or refused."""

from pathlib import Path

import pytest

import editlearn as el
from editlearn.cli._methods import METHODS
from editlearn.cli._options import Pricing
from editlearn.cli._settings import Settings
from tests.cli.common import complaints, write

WORDS = ["kitten", "mitten", "bitten", "sitting", "fitting", "hitting", "knitting", "written"]
# A flag, the parameter that it sets, and a value that no estimator has by default.
PARAMETERS = [
    ("--effort", "effort", 0.5),
    ("--full-precision", "rounded", False),
    ("--align infix", "method", "infix"),
    ("--strand both", "strand", "both"),
]


@pytest.fixture(autouse=True)
def _files(editlearn):
    write("pairs.tsv", "source target", [(word[1:], word) for word in WORDS])
    write("words.tsv", "text label", [(word, len(word) % 2) for word in WORDS])
    write("numbers.tsv", "a b label", [(k % 3, k * k % 5, k % 2) for k in range(8)])
    write("split.tsv", "text label split", [("a", "x", "train"), ("b", "x", "test")])


@pytest.mark.parametrize("method", METHODS, ids=lambda m: f"{m.name}-{m.examples[0]}")
def test_the_flags_that_a_method_lists_reach_its_estimator(method):
    for flag, parameter, value in PARAMETERS:
        if flag in method.flags:
            model = method.build(Settings(Pricing(), {}, {parameter: value}))
            found = {v for k, v in model.get_params().items() if k.split("__")[-1] == parameter}
            assert found == {value}


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("pairs.tsv --method matcher", "--full-precision"),
        ("pairs.tsv --method matcher", "--effort 50"),
        ("pairs.tsv --method matcher", "--align infix"),
        ("pairs.tsv --method context", "--strand both"),
        ("pairs.tsv --method em", "--full-precision"),
        ("words.tsv --method unit", "--effort 2"),
        ("words.tsv --method itml", "--effort 2"),
        ("words.tsv --method bedl", "--full-precision"),
        ("words.tsv --method reads", "--strand forward"),
        ("words.tsv --method gesl", "--gap-open 1"),
        ("words.tsv --align local", "--full-precision"),
        ("words.tsv --align local --method unit", "--effort 2"),
        ("words.tsv --regression", "--full-precision"),
        ("words.tsv --regression", "--strand both"),
        ("words.tsv --regression", "--costs dna"),
        ("numbers.tsv", "--full-precision"),
    ],
)
@pytest.mark.parametrize("command", ["fit -o m", "evaluate"])
def test_a_flag_without_effect_is_refused(editlearn, command, line, flag):
    status, out, err = editlearn(*f"{command} {line} {flag}".split())
    [complaint] = complaints(err)
    assert (status, out, Path("m").exists()) == (2, "", False)
    assert flag.split()[0] in complaint
    assert "has no effect" in complaint


def test_one_method_of_several_may_use_a_flag_but_all_must_compare_alike(editlearn):
    line = ["evaluate", "pairs.tsv", "--method", "em", "--method"]
    assert editlearn(*line, "gesl", "--full-precision")[0] == 0
    assert "no effect on context" in editlearn(*line, "context", "--align", "infix")[2]


def test_a_flag_is_checked_against_the_method_that_auto_stands_for(editlearn):
    assert "no effect on context" in editlearn("fit", "pairs.tsv", "-o", "m", "--full-precision")[2]
    assert editlearn("fit", "pairs.tsv", "-o", "m", "--gap-open", "1")[0] == 0
    assert el.load("m").gap_open == "learn"


@pytest.mark.parametrize("line", ["words.tsv --test words.tsv", "split.tsv"])
def test_a_share_is_refused_where_the_test_rows_are_named(editlearn, line):
    status, _, err = editlearn("evaluate", *line.split(), "--test-size", "0.5")
    assert (status, "Leave out --test-size" in err) == (2, True)
