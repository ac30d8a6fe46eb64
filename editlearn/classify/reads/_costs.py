"""Costs for reads, from how often each edit occurs in their alignments with references."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...core._costs import EditCosts
from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...strings._nucleotides import ALPHABET, BITS, shares_of_bases
from ._constants import EXTENSION, OPENING, OVERHANG
from ._references import BEYOND, Placed

_BASES = np.array([1 + ALPHABET.index(base) for base in "ACGT"])


@cache
def plain_costs() -> EditCosts:
    """Return costs under which all edits of bases are alike."""
    return costs_from(np.ones((5, 5)) + 64 * np.diag([0, 1, 1, 1, 1])).rounded()


def affine_costs() -> EditCosts:
    """Return the plain costs, but for a run of gaps, which counts as little more than one."""
    matrix = plain_costs().matrix.copy()
    matrix[EMPTY, 1:] = matrix[1:, EMPTY] = EXTENSION
    return EditCosts(ALPHABET + BEYOND, matrix, gap_open=OPENING)


def count_edits(placed: Placed) -> Array:
    """Count the edits of A, C, G and T that align reads which have one window each."""
    costs, rows = plain_costs(), np.arange(len(placed.reads))
    steps = placed.scorer(costs).frozen(costs).operations(rows, rows)
    counts = np.zeros(costs.matrix.shape)
    np.add.at(counts, (steps.source, steps.target), 1)
    return counts[np.ix_(*[np.r_[EMPTY, _BASES]] * 2)]


def costs_from(counts: Array) -> EditCosts:
    """Return ``-ln P(x | y)`` for a read's x and a reference's y, so scaled that a mismatch is 1.

    An ambiguity code of a read is any of its bases, and one of a reference is one of its bases at
    random. Each x is charged only what it costs beyond its best match, which changes no ranking.
    """
    counts = counts + counts[np.ix_(*[[0, 4, 3, 2, 1]] * 2)]  # either strand is as likely
    bases = counts[1:, 1:] / counts[1:, 1:].sum(axis=0)
    gap = np.log(2 * counts[1:, 1:].trace() / (counts[EMPTY, 1:].sum() + counts[1:, EMPTY].sum()))
    shares = shares_of_bases(ALPHABET)
    nats = -np.log((shares > 0) @ bases @ shares.T)
    nats -= nats.min(axis=1, keepdims=True)
    mismatch = max(nats[np.ix_(_BASES - 1, _BASES - 1)].sum() / 12, 1e-3)

    matrix = np.full((len(ALPHABET) + 2,) * 2, max(gap / mismatch, OVERHANG))
    matrix[1:-1, 1:-1] = np.round(nats / mismatch, 9)  # or a trace of error would be rounded up
    matrix[1:-1, -1] = [0.0 if BITS[letter] == BITS["N"] else OVERHANG for letter in ALPHABET]
    matrix[EMPTY, EMPTY] = matrix[-1, -1] = 0.0
    return EditCosts(ALPHABET + BEYOND, matrix)
