import numpy as np
import pytest
from scipy.stats import binomtest

from editlearn.tasks._evaluation import Result, hold_out
from tests.oracles import random_strings


@pytest.mark.parametrize("right", [0, 7, 20])
def test_the_interval_is_wilsons(right):
    result = Result("any", None, np.arange(20) < right, None, 0, 0)
    expected = binomtest(right, 20).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(expected, abs=1e-6)


def test_the_split_is_seeded_and_keeps_copies_on_one_side(rng):
    items = [*random_strings(rng, "ab", 400, 3, 7), "alone"]
    labels = [*rng.choice(["x", "y"], 400), "rare"]
    held = hold_out(items, labels, 0.25, seed=1)
    train, test = (set(np.array(items)[side]) for side in (~held, held))
    assert not train & test
    assert "alone" in train
    assert len(test) / len(set(items)) == pytest.approx(0.25, abs=0.02)
    assert np.array_equal(held, hold_out(items, labels, 0.25, seed=1))
    assert not np.array_equal(held, hold_out(items, labels, 0.25, seed=2))
