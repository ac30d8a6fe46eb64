"""The sum over alignments with affine gaps, and forward-backward in pieces."""

from itertools import product

import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.runtime import _tiling
from editlearn.strings.sums import _long_sums
from editlearn.strings.sums import _scorer as _sums
from tests.oracles import alignments, as_matrix, price_list, random_costs, random_strings, words
from tests.strings.common import openings, step_costs, with_gap_open


def sums(X, Y, costs):
    engine, sources, targets = encode_two(X, Y)
    return engine.sums(sources, targets, costs, 0.0)


def expect(X, Y, costs, weights=None):
    rows = np.arange(len(X))
    scores, counts = sums(X, Y, costs).expected_counts(rows, rows, weights)
    return scores, as_matrix(counts.edits, counts.openings)


@pytest.mark.parametrize(("forbidden", "gap_open"), [(0, 0.8), (0.3, 0.8), (0, 200)])
def test_scores_and_counts_equal_enumeration(rng, forbidden, gap_open):
    costs = with_gap_open(random_costs(rng, "ab", forbidden=forbidden), gap_open)
    prices, codes, X = price_list(costs), {None: 0, "a": 1, "b": 2}, words("ab", 3)
    matrix = _tiling.pairwise(sums(X, X, costs), 1)
    for (i, x), (j, y) in product(enumerate(X), repeat=2):
        total, expected = 0.0, np.zeros((3, 3))
        for edits in alignments(x, y):
            total += (weight := np.exp(-sum(step_costs(edits, prices, gap_open))))
            expected[0, 0] += weight * sum(openings(edits))
            for a, b in edits:
                expected[codes[a], codes[b]] += weight
        [score], counts = expect([x], [y], costs)
        np.testing.assert_allclose(np.exp([-score, -matrix[i, j]]), total, rtol=1e-12)
        np.testing.assert_allclose(counts, expected / (total or 1), atol=1e-12)


@pytest.mark.parametrize("gap", [0, 40])  # dear gaps overflow the scaled kernels
def test_weighted_counts_are_the_gradient(rng, gap):
    point = random_costs(rng, "abc").matrix.copy()  # with gap_open at [0, 0]
    point[0, 1:] += gap
    point[1:, 0] += gap
    point[0, 0] = 1.5
    X, Y = (random_strings(rng, "abc", 5, 0, 60) for _ in range(2))
    weights = rng.normal(size=5)

    def at(point):
        return el.EditCosts("abc", point, gap_open=point[0, 0])

    scores, counts = expect(X, Y, at(point), weights)
    np.testing.assert_allclose(_tiling.pairwise(sums(X, Y, at(point)), 1).diagonal(), scores)
    for step, count in zip(1e-5 * np.eye(16).reshape(16, 4, 4), counts.ravel(), strict=True):
        up, down = (expect(X, Y, at(point + s))[0] for s in (step, -step))
        assert weights @ (up - down) / 2e-5 == pytest.approx(count, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("gap_open", [0, 2.5, 100])
@pytest.mark.parametrize("scaled", [True, False])
def test_slabs_within_slabs_equal_the_whole_table(rng, monkeypatch, gap_open, scaled):
    costs = el.EditCosts("ab", 3 * random_costs(rng, "ab").matrix, gap_open=gap_open, unknown=1)
    X = [*random_strings(rng, "abx", 2, 300, 400), "", "ab", "ab" * 40]
    Y = [*random_strings(rng, "abx", 2, 100, 400), "ab" * 40, "ba" * 40, ""]
    weights = rng.normal(size=5)
    scores, counts = expect(X, Y, costs, weights)
    np.testing.assert_allclose(_tiling.pairwise(sums(X, Y, costs), 1).diagonal(), scores)
    for scorer in (_sums.LinearSums, _sums.AffineSums):
        monkeypatch.setattr(scorer, "_longest_short", 10)
    monkeypatch.setattr(_sums, "_LARGEST_GAP", 150 if scaled else -1)
    monkeypatch.setattr(_long_sums, "_TABLE_CELLS", 1)
    monkeypatch.setattr(_long_sums, "_KEPT_COLUMNS", 1)
    found_scores, found_counts = expect(X, Y, costs, weights)
    np.testing.assert_allclose(found_scores, scores, rtol=1e-11)
    np.testing.assert_allclose(found_counts, counts, rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(_tiling.paired(sums(X, Y, costs), 1), scores, rtol=1e-11)
