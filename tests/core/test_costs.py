import math
import pickle

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from scipy.sparse.csgraph import floyd_warshall

import editlearn as el

priced = el.EditCosts.from_dict


def test_rows_are_the_source_and_index_0_is_empty():
    costs = el.EditCosts("ab", np.arange(9).reshape(3, 3))
    assert costs.alphabet == ("a", "b")
    assert [costs[None, "b"], costs["a", None], costs["a", "b"], costs["b", "a"]] == [2, 3, 5, 7]


def test_costs_cannot_be_changed_afterwards():
    matrix = 1 - np.eye(2)
    costs = el.EditCosts("a", matrix)
    matrix[0, 1] = 9
    assert costs[None, "a"] == 1
    with pytest.raises(ValueError, match="read-only"):
        costs.matrix[0, 1] = 9


def test_from_dict_prices_everything_else_by_default():
    costs = priced({("a", "b"): 0.5, ("a", None): 2}, default=3, symmetric=True)
    assert costs.matrix.tolist() == [[0, 2, 3], [2, 0, 0.5], [3, 0.5, 0]]
    assert [costs["a", "z"], costs["z", None], costs["z", "z"]] == [3, 3, 0]


def test_a_large_alphabet_stays_sparse():
    costs = priced({(k, k + 1): 0.5 for k in range(100_000)})
    assert [costs[7, 8], costs[8, 7], costs[7, 7], costs[None, 99_999]] == [0.5, 1, 0, 1]
    assert len(pickle.dumps(costs)) < 5e6
    with pytest.raises(el.TooLargeError, match="100,001 symbols"):
        _ = costs.matrix


def test_closure_is_the_shortest_paths(rng):
    matrix = rng.uniform(0.1, 5, (7, 7)) * (1 - np.eye(7))
    closure = el.EditCosts("abcdef", matrix).closure()
    np.testing.assert_allclose(closure.matrix, floyd_warshall(matrix))
    assert not closure.is_metric()
    assert el.EditCosts("abcdef", matrix + matrix.T).closure().is_metric()


def test_the_closure_of_costs_that_are_no_metric():
    costs = el.EditCosts("ab", [[0, 2, 10], [2, 0, 4], [10, 4, 0]])
    assert not costs.is_metric()
    assert costs.closure()["b", None] == 6
    assert el.distance("abb", "aa", costs.closure()) == 10


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, True),
        ({("a", "b"): 0.5}, True),
        ({("a", "b"): 0}, False),
        ({("a", "a"): 0.1}, False),
        ({("a", None): 3}, False),  # cheaper by way of a symbol that is not listed
    ],
)
def test_is_metric(edits, expected):
    assert priced(edits, symmetric=True).is_metric() is expected


def test_costs_are_values():
    costs = priced({("a", "b"): 0.5})
    assert pickle.loads(pickle.dumps(costs)) == costs != priced({("a", "b"): 0.6})
    assert len({costs, priced({("a", "b"): 0.5})}) == 1
    assert str(costs).splitlines()[2].split() == ["'a'", "1", "0", "0.5"]


BLOSUM = substitution_matrices.load("BLOSUM62")
BAD_COSTS = {
    r"'a' -> None \(matrix\[1, 0\]\) is nan": lambda: el.EditCosts("a", [[0, 1], [math.nan, 0]]),
    r"None -> 'a'.* is -1.0": lambda: el.EditCosts("a", [[0, -1], [1, 0]]),
    r"empty symbol.*score matrix": lambda: el.EditCosts(BLOSUM.alphabet, BLOSUM),
    r"negative.*score matrix": lambda: el.EditCosts(BLOSUM.alphabet, np.pad(BLOSUM, (1, 0))),
    r"need \(3, 3\)": lambda: el.EditCosts("ab", np.ones((2, 2))),
    r"table of numbers": lambda: el.EditCosts("a", [[0, 1], [1]]),
    r"'a' twice": lambda: el.EditCosts("aa", np.ones((3, 3))),
    r"has None": lambda: el.EditCosts([None, "a"], np.ones((3, 3))),
    r"matrix's order": lambda: el.EditCosts({"a"}, np.ones((2, 2))),
    r"unknown": lambda: el.EditCosts("a", np.ones((2, 2)), unknown="ignore"),
    r"gap_open": lambda: el.EditCosts("a", np.ones((2, 2)), gap_open=-1),
    r"'a' -> 'b' must be.*nan": lambda: priced({("a", "b"): math.nan}),
    r"default must be": lambda: priced({}, default=-1),
    r"'ab' is not an edit": lambda: priced({"ab": 1}),
    r"reverse": lambda: priced({("a", "b"): 1, ("b", "a"): 2}, symmetric=True),
    r"has 'z'": lambda: el.EditCosts("a", np.ones((2, 2)))["a", "z"],
}


@pytest.mark.parametrize("message", BAD_COSTS)
def test_bad_costs_are_named(message):
    with pytest.raises(el.InputError, match=message):
        BAD_COSTS[message]()
