"""The joint transducer in which each run of insertions or of deletions has a further weight g.

Let M, I and D be the total weights of substitutions, insertions and deletions. All runs of
insertions together weigh a = g I / (1 - I), and those of deletions b likewise. Between two
substitutions the two kinds alternate, which weighs R = (1 + a) (1 + b) / (1 - a b). So all
alignments weigh R / (1 - M R), and stopping gets the inverse of that.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize
from scipy.special import expit

from ...core._table import EMPTY
from ...runtime._arrays import Array

_LEAST_GAP_OPEN = 1e-6  # openings are counted only while they have a cost


def maximise(counts: Array, openings: float) -> tuple[Array, float]:
    """Return the likeliest weights, and ``-ln g``, for counts of edits and endings: the M-step."""
    parts = counts[1:, 1:], counts[EMPTY, 1:], counts[1:, EMPTY]
    totals = np.array([part.sum() for part in parts])
    stretches = totals[0] + counts[EMPTY, EMPTY]  # between substitutions

    def weights(free: Array) -> tuple[Array, float]:
        """Return I and D, and R, from ln(a / b), logit(a b) and ``-ln g``."""
        runs = np.sqrt(expit(free[1]) * np.exp([free[0], -free[0]]))
        return runs / (runs + np.exp(-free[2])), np.prod(1 + runs) / expit(-free[1])

    def loss(free: Array) -> float:
        gaps, between = weights(free)
        return np.log(between) + (openings * free[2] - totals[1:] @ np.log(gaps)) / stretches

    bounds = [(-40, 40), (-60, 20), (_LEAST_GAP_OPEN, 30)]
    tight = {"ftol": 1e-15, "gtol": 1e-11}
    free = minimize(loss, [0, -4, 1], jac="3-point", bounds=bounds, options=tight).x
    (gaps, between), c = weights(free), np.empty(counts.shape)
    shares = np.r_[totals[0] / stretches / between, gaps] / np.maximum(totals, 1e-300)
    c[1:, 1:], c[EMPTY, 1:], c[1:, EMPTY] = map(np.multiply, parts, shares)
    c[EMPTY, EMPTY] = counts[EMPTY, EMPTY] / stretches / between
    return c, float(free[2])


def conditional(c: Array, gap_open: float) -> Array:
    """Divide each weight by how often its input symbol comes, as if inputs had no memory."""
    gaps = np.array([c[EMPTY, 1:].sum(), c[1:, EMPTY].sum()])
    a, b = np.exp(-gap_open) * gaps / (1 - gaps)
    between = (1 + a) * (1 + b) / (1 - a * b)
    deletions = (b / (1 + b) + a * b / (1 - a * b)) / (1 - gaps[1])  # between two substitutions
    reads = between * c[1:, 1:].sum(axis=1) + deletions * c[1:, EMPTY] / gaps[1]
    c = c.copy()
    c[1:] *= (1 + deletions) / np.maximum(reads[:, None], 1e-300)
    c[EMPTY, EMPTY] = (1 + deletions) / between
    return c


def steps(c: Array, w: float, inputs: Array, bonuses: Array, rng: Generator) -> Iterator[int]:
    """Draw what is written for some codes: for each the insertions, 0, and what it becomes.

    `c` holds conditional weights, `w` that of an opening, and `bonuses` those of `totals_of`.
    """
    inserted, was_deleted = c[EMPTY, 1:], False
    goes_on = inserted.sum()
    runs = w * goes_on / (1 - goes_on)

    def draw(weights: Array) -> int:
        totals = np.cumsum(weights)
        return int(totals.searchsorted(rng.random() * totals[-1], side="right"))

    def insertions(odds: float) -> Iterator[int]:
        chance = odds / (1 + odds)
        while rng.random() < chance:
            yield 1 + draw(inserted)
            chance = goes_on

    for code, bonus in zip(inputs, bonuses, strict=True):
        kept, gap = c[code, 1:], c[code, EMPTY] * bonus
        plain = kept.sum() + w * gap
        run = [*insertions(runs * plain / (kept.sum() + gap if was_deleted else plain))]
        written = draw(np.r_[gap if was_deleted and not run else w * gap, kept])
        yield from (*run, EMPTY, written)
        was_deleted = written == EMPTY
    yield from (*insertions(runs), EMPTY)
