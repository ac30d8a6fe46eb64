"""The gain of each single edit is what the scorers say of the edited target."""

import numpy as np
import pytest

import editlearn as el
from editlearn.strings._engine import StringEngine
from editlearn.strings.sums._single_edits import Odds, add_gains
from tests.oracles import random_strings

ENGINE = StringEngine(None)


def assert_gains(rng, x, y, gap_open, is_sum, tolerance):
    matrix = rng.uniform(3, 6, (4, 4))
    np.fill_diagonal(matrix, [0, 0.1, 0.2, 0.3])
    costs = el.EditCosts("abc", matrix, gap_open=gap_open)
    edited = [
        y[: row // 2] + symbol + y[(row + 1) // 2 :]
        for row in range(2 * len(y) + 1)
        for symbol in ("", *"abc")
    ]
    sides = ENGINE.encode([x], ""), ENGINE.encode(edited, "")
    scorer = ENGINE.sums(*sides, costs, 0.0) if is_sum else ENGINE.distances(*sides, costs)
    scores = scorer.pairs(np.zeros(len(edited), np.intp), np.arange(len(edited)))
    partners = ENGINE.distances(*sides, costs).partners(*np.zeros((2, 1), np.intp))

    xs, ys = (np.array(["_abc".index(symbol) for symbol in text], np.int32) for text in (x, y))
    odds = Odds(np.exp(matrix[:, :1] - matrix), float(np.exp(-gap_open)), is_sum)
    gains = np.zeros((2 * len(y) + 1, 4))
    total = add_gains(xs, ys, partners.astype(np.int64), odds, 2.0, gains)
    assert matrix[xs, 0].sum() - total == pytest.approx(scores[0], abs=tolerance)
    np.testing.assert_allclose(gains.ravel() / 2, scores[0] - scores, atol=tolerance)


@pytest.mark.parametrize("is_sum", [True, False])
@pytest.mark.parametrize("gap_open", [0.0, 2.0])
def test_short_pairs_are_exact(rng, gap_open, is_sum):
    texts = ["", "", "", "a", "a", "", *random_strings(rng, "abc", 30, 0, 11)]
    for x, y in zip(texts[::2], texts[1::2], strict=True):
        assert_gains(rng, x, y, gap_open, is_sum, 1e-9)


@pytest.mark.parametrize("is_sum", [True, False])
def test_the_band_follows_long_gaps(rng, is_sum):
    head, middle, tail = random_strings(rng, "ab", 3, 50, 50)
    x, y = head + "c" * 40 + middle + tail, head + middle + "c" * 30 + tail
    assert_gains(rng, x, y, 2.0, is_sum, 1e-3)
