"""Weighted expected counts are the gradient of the weighted scores, for every engine."""

import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from tests.oracles import as_matrix

STRINGS = ["abba", "", "bab", "aabab"]
TREES = [el.Tree.from_brackets(t) for t in ("{a{b}{a}}", "{b}", "{b{a{b}}{b}}", "{a{a{b}{b}}}")]


@pytest.mark.parametrize(("items", "method"), [(STRINGS, None), (TREES, None), (TREES, "selkow")])
def test_weighted_counts_match_finite_differences(items, method, rng):
    engine, sources, targets = encode_two(items, None, Options(method))
    first, second = np.divmod(np.arange(16), 4)
    weights, matrix = rng.normal(size=16), rng.uniform(0.2, 2, (3, 3))

    def sums(matrix):
        return engine.sums(sources, targets, el.EditCosts("ab", matrix), matrix[0, 0])

    counts = sums(matrix).expected_counts(first, second, weights)[1]
    counts = as_matrix(counts.edits, counts.endings)
    for step in 1e-6 * np.eye(9).reshape(9, 3, 3):
        up, down = (weights @ sums(matrix + sign * step).pairs(first, second) for sign in (1, -1))
        assert np.sum(counts * step) == pytest.approx((up - down) / 2, abs=1e-11)
