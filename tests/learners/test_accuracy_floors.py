"""With default settings, EditNCA and BEDL must keep their lead over unit costs on real data."""

import pytest

import editlearn as el
from tests.learners.test_real_data import accuracy
from tests.oracles import SAMPLES


# Each floor is about a point under the worst of four seeds. On digits, BEDL gains too little.
@pytest.mark.parametrize(
    ("learner", "file", "floor"),
    [
        (el.EditNCA, "digits_freeman.tsv", 92),
        (el.EditNCA, "glycans_kingdom.trees.tsv", 84),
        (el.BEDL, "glycans_kingdom.trees.tsv", 83),
    ],
)
def test_300_rows_reach_a_floor_that_unit_costs_miss(learner, file, floor):
    data = el.read_dataset(SAMPLES / file)
    assert accuracy(learner(), data, 300) >= floor
    assert accuracy(el.EditDistance(), data, 300) <= floor - 2
