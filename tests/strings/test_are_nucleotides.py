import pytest

import editlearn as el
from editlearn.strings._nucleotides import are_nucleotides
from tests.oracles import SAMPLES


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (["ACGTACGT"], True),
        (["acguacgu", "a"], True),
        (["-" * 5000 + "AC--GT..ACGT~~"], True),
        (["ACGTACGTACGT?ACGTNNRACGTACGT"], True),
        (["MKVLAWGGHHACGTACGT?"], False),
        (["cat", "tag"], False),
        (["AAAAAAAACCCC"], False),
        ([list("ACGTACGT"), None], False),
        ([], False),
    ],
)
def test_nucleotides_are_told_from_proteins_and_words(items, expected):
    assert are_nucleotides(items) is expected


@pytest.mark.parametrize(("name", "expected"), [("rrna16s_v3", True), ("digits_freeman", False)])
def test_the_samples(name, expected):
    assert are_nucleotides(el.read_dataset(SAMPLES / f"{name}.tsv").items) is expected
