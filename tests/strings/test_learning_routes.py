"""The faster routes of learners: lanes for short pairs, and a band for long ones."""

import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from editlearn.strings.sums import _sum_lanes
from tests.oracles import random_costs, random_strings


def counted(scorer, weights):
    rows = np.arange(len(weights))
    return scorer.expected_counts(rows, rows, weights)


@pytest.mark.portable
@pytest.mark.parametrize("scale", [1, 30])
def test_lanes_count_as_single_pairs_do(rng, monkeypatch, scale):
    """Large costs make large odds, which leave only the shortest pairs to the lanes."""
    matrix = scale * random_costs(rng, "abc").matrix
    matrix[1, 2] = np.inf
    costs = el.EditCosts("abc", matrix, unknown=1.5)
    X, Y = (
        random_strings(rng, "abcyz", 300, 0, 6) + random_strings(rng, "abc", 99, 0, 40)
        for _ in "XY"
    )
    engine, sources, targets = encode_two(X, Y)
    scorer, weights = engine.sums(sources, targets, costs, 0.7), rng.normal(size=len(X))
    taken, lanes = [], _sum_lanes.SumLanes.counted
    spy = lambda self, *job: taken.append(len(job[0])) or lanes(self, *job)  # noqa: E731
    monkeypatch.setattr(_sum_lanes.SumLanes, "counted", spy)

    scores, counts = counted(scorer, weights)
    alone = [scorer.expected_counts(k, k, weights[k]) for k in np.arange(len(X))[:, None]]
    assert len(taken) == 1
    assert 64 <= taken[0] < len(X)
    np.testing.assert_allclose(scores, [score[0] for score, _ in alone], rtol=1e-11)
    np.testing.assert_allclose(counts.flat(), sum(each.flat() for _, each in alone), atol=1e-9)
    assert counts.endings == pytest.approx(weights.sum())


def mutated(rng, gene):
    fates = rng.choice(4, len(gene), p=[0.9, 0.06, 0.02, 0.02])
    return "".join(
        [a, rng.choice(list("ACGT")), "", a + "A"][k] for a, k in zip(gene, fates, strict=True)
    )


@pytest.mark.parametrize("gap_open", [0, 2])
@pytest.mark.parametrize(
    "options", [Options(), Options("infix"), Options("prefix"), Options("infix", "both")]
)
def test_a_band_keeps_nearly_all_the_weight(rng, gap_open, options):
    Y = [*random_strings(rng, "ACGT", 3, 700, 900), "ACGTT", ""]
    part = {None: slice(None), "infix": slice(150, 600), "prefix": slice(500)}[options.method]
    X = [*(mutated(rng, gene[part]) for gene in Y[:3]), "AGT", "C"]
    costs = el.EditCosts("ACGT", 5 * (1 - np.eye(5)), gap_open=gap_open)
    engine, sources, targets = encode_two(X, Y, options)
    whole, weights = engine.sums(sources, targets, costs, 0.3), rng.uniform(0.5, 1, len(X))
    (exact, all_counts), (near, counts) = (
        counted(s, weights) for s in (whole, engine.banded(whole))
    )
    assert np.all(near[:3] > exact[:3])
    slack = 0.02 if options.method else 0.0  # the band gives up the choice of where to end
    np.testing.assert_allclose(near, exact, rtol=slack, atol=0.01)
    np.testing.assert_array_equal(near[3:], exact[3:])
    np.testing.assert_allclose(counts.flat(), all_counts.flat(), atol=0.05 + 100 * slack)
    assert counts.endings == pytest.approx(all_counts.endings)


@pytest.mark.portable
def test_lanes_price_the_scripts_that_the_walk_back_finds(rng):
    matrix = random_costs(rng, "abc").matrix.copy()
    matrix[1, 2] = np.inf
    costs = el.EditCosts("abc", matrix, unknown=1.5)
    X, Y = random_strings(rng, "abcy", 40, 0, 7), random_strings(rng, "abcyz", 70, 0, 12)
    engine, sources, targets = encode_two(X, Y)
    scorer, block = engine.fixed_scripts(sources, targets, costs), np.empty((40, 70))
    assert scorer._lanes.fill(slice(0, 40), slice(0, 70), block)
    np.testing.assert_array_equal(block.ravel(), scorer.pairs(*np.indices((40, 70)).reshape(2, -1)))
