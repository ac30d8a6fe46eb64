"""The sum over alignments and its expected counts."""

import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.runtime import _tiling
from editlearn.strings.sums import _scorer as _sums
from tests.oracles import (
    alignments,
    as_matrix,
    price_list,
    random_costs,
    random_strings,
    soft_minimum,
    textbook,
    words,
)


def sums(X, Y, costs, end_cost=0.0):
    engine, sources, targets = encode_two(X, Y)
    return engine.sums(sources, targets, costs, end_cost)


def expect(X, Y, costs):
    rows = np.arange(len(X))
    scores, counts = sums(X, Y, costs).expected_counts(rows, rows)
    return scores, as_matrix(counts.edits, counts.endings)


@pytest.mark.parametrize("forbidden", [0, 0.3])
def test_scores_and_counts_equal_enumeration(rng, forbidden):
    costs = random_costs(rng, "ab", forbidden=forbidden)
    prices, codes = price_list(costs), {None: 0, "a": 1, "b": 2}
    for x in words("ab", 3):
        for y in words("ab", 3):
            total, expected = 0.0, np.zeros((3, 3))
            for edits in alignments(x, y):
                total += (weight := np.exp(-sum(map(prices.get, edits))))
                for a, b in [*edits, (None, None)]:
                    expected[codes[a], codes[b]] += weight
            [score], counts = expect([x], [y], costs)
            assert np.exp(-score) == pytest.approx(total, rel=1e-12)
            np.testing.assert_allclose(counts, expected / (total or 1), atol=1e-12)


def overflowing(rng):
    """Dear gaps make the odds of a match so large that a scaled block overflows."""
    matrix = random_costs(rng, "abc").matrix.copy()
    matrix[0], matrix[:, 0] = 40, 45
    return el.EditCosts("abc", matrix)


@pytest.mark.oldest
@pytest.mark.portable
@pytest.mark.parametrize(
    "make",
    [
        lambda rng: random_costs(rng, "abc"),
        lambda rng: el.EditCosts("abc", 8 * random_costs(rng, "abc").matrix),
        lambda rng: random_costs(rng, "abc", forbidden=0.3),
        overflowing,
    ],
)
@pytest.mark.parametrize(("rows", "columns"), [(6, 20), (20, 4)])
def test_every_path_equals_the_textbook_in_logarithms(rng, make, rows, columns):
    costs = make(rng)
    X, Y = (["", *random_strings(rng, "abc", n, 0, 70)] for n in (rows, columns))
    expected = textbook(X, Y, costs, soft_minimum) + 0.5
    scorer = sums(X, Y, costs, 0.5)
    np.testing.assert_allclose(_tiling.pairwise(scorer, 1), expected, rtol=1e-11, atol=1e-10)
    first, second = (index.ravel() for index in np.indices(expected.shape))
    np.testing.assert_allclose(
        scorer.pairs(first, second), expected.ravel(), rtol=1e-11, atol=1e-10
    )


@pytest.mark.parametrize("lengths", [(33, 48), (16, 1), (700, 650), (5, 3000), (3000, 5)])
def test_scaled_counts_equal_those_in_logarithms(rng, monkeypatch, lengths):
    costs = el.EditCosts("abc", 4 * random_costs(rng, "abc").matrix)
    X, Y = (random_strings(rng, "abc", 2, n, n) for n in lengths)
    scores, counts = expect(X, Y, costs)
    across = _tiling.pairwise(sums(X, Y * 2, costs), 1).diagonal()
    monkeypatch.setattr(_sums, "_LARGEST_GAP", -1)
    slow_scores, slow_counts = expect(X, Y, costs)
    np.testing.assert_allclose([scores, across], [slow_scores] * 2, rtol=1e-11)
    np.testing.assert_allclose(counts, slow_counts, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("make", [lambda rng: random_costs(rng, "abc"), overflowing])
def test_counts_are_the_gradient_and_add_up_to_the_symbols(rng, make):
    costs = make(rng)
    X, Y = random_strings(rng, "abc", 4, 0, 60), random_strings(rng, "abc", 4, 0, 60)
    counts = expect(X, Y, costs)[1]
    np.testing.assert_allclose(counts[1:].sum(axis=1), ["".join(X).count(a) for a in "abc"])
    np.testing.assert_allclose(counts[:, 1:].sum(axis=0), ["".join(Y).count(a) for a in "abc"])
    for edit in list(np.ndindex(4, 4))[1:]:
        step = np.zeros((4, 4))
        step[edit] = 1e-5
        up, down = (expect(X, Y, el.EditCosts("abc", costs.matrix + s))[0] for s in (step, -step))
        assert (up - down).sum() / 2e-5 == pytest.approx(counts[edit], rel=1e-5, abs=1e-6)


def test_symbols_outside_the_alphabet_are_priced_but_not_counted(rng):
    inner = random_costs(rng, "ab").matrix
    whole = np.pad(inner, (0, 2), constant_values=1.5)
    whole[3, 3] = whole[4, 4] = 0
    X, Y = random_strings(rng, "abxy", 5, 0, 20), random_strings(rng, "abxy", 5, 0, 20)
    scores, counts = expect(X, Y, el.EditCosts("ab", inner, unknown=1.5))
    whole_scores, whole_counts = expect(X, Y, el.EditCosts("abxy", whole))
    np.testing.assert_allclose(scores, whole_scores)
    np.testing.assert_allclose(counts, whole_counts[:3, :3])
