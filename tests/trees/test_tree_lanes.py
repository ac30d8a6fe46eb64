"""Trees under whole costs: the lanes against all mappings, and against the plain recurrence."""

import numpy as np
import pytest

import editlearn as el
from editlearn.trees.general import _lanes, _scorers
from tests.oracles import random_costs
from tests.trees.oracles import caterpillar, mappings, random_tree

pytestmark = pytest.mark.portable


@pytest.fixture
def used(monkeypatch):
    """Send even small jobs to the lanes, and list the types that they run in."""
    kinds, saved = [], _lanes._saved
    monkeypatch.setattr(_scorers, "_FEWEST_FOR_LANES", 0)
    monkeypatch.setattr(_lanes, "_saved", lambda *job: kinds.append(job[-1].dtype) or saved(*job))
    return kinds


def one_by_one(X, Y, costs):
    return el.paired_distances([x for x in X for _ in Y], Y * len(X), costs).reshape(len(X), -1)


def test_lanes_find_the_cheapest_of_all_mappings(rng, used):
    costs = random_costs(rng, "abc").rounded()
    X, Y = ([random_tree(rng, size) for size in rng.integers(1, 6, n)] for n in (4, 8))
    price = lambda edits: sum(costs[edit] for edit in edits)  # noqa: E731
    wanted = [[min(map(price, mappings(a, b))) for b in Y] for a in X]
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs), wanted)
    assert used == [np.uint16]


@pytest.mark.parametrize("counts", [(9, 30), (30, 1), (1, 30)])
@pytest.mark.parametrize("reach", [None, 3])
@pytest.mark.parametrize("cache", [1, 2**24])
def test_lanes_give_the_bits_of_single_pairs(rng, used, monkeypatch, counts, reach, cache):
    monkeypatch.setattr(_lanes, "_CACHE_BYTES", cache)
    X, Y = ([random_tree(rng, m, reach=reach) for m in rng.integers(1, 50, n)] for n in counts)
    X += [X[0], caterpillar(rng, 6, "left")]
    Y += [X[0], caterpillar(rng, 6, "right")]
    matrix = random_costs(rng, "abc").matrix.copy()
    matrix[1, 2] = np.inf
    for costs in (None, el.EditCosts("abc", matrix).rounded()):
        np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs), one_by_one(X, Y, costs))
    assert len(used) == 2


@pytest.mark.parametrize(
    ("saving", "kinds"), [(4369, [np.uint16]), (4370, [np.uint32]), (2**29, [])]
)
def test_lanes_are_as_wide_as_the_most_that_trees_can_save(rng, used, saving, kinds):
    costs = el.EditCosts("ab", [[0, 1, 1], [saving - 1, 0, 3], [2, 2, 0]])
    X = [random_tree(rng, 15, alphabet) for alphabet in ("a", "ab") * 10]
    np.testing.assert_array_equal(el.pairwise_distances(X, X, costs), one_by_one(X, X, costs))
    assert used == kinds
