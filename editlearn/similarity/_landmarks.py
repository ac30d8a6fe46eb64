"""Choosing landmarks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..fitting._medoids import greedy_medoids
from ..runtime._arrays import Array

_MAX_ROUNDS = 20
_SAMPLE = 2000  # items, whose matrix of distances takes 32 MB


def random_landmarks(size: int, count: int | None, rng: np.random.Generator) -> Array:
    """Draw `count` of `size` items, in their order; all of them if there are no more."""
    if count is None or count >= size:
        return np.arange(size)
    return np.sort(rng.choice(size, count, replace=False))


def sampled_medoids(
    size: int, count: int, distances: Callable[[Array], Array], rng: np.random.Generator
) -> Array:
    """Return `count` medoids of a sample of `size` items; `distances` gives some rows' matrix."""
    rows = random_landmarks(size, max(_SAMPLE, 2 * count), rng)
    return rows[medoids(distances(rows), count)]


def medoids(D: Array, count: int) -> Array:
    """Return `count` items that leave each item near one, given ``D[item, candidate]``.

    They are added greedily, and then each moves to the middle of its cluster until none gains.
    """
    finite = np.isfinite(D)
    D = np.where(finite, D, 2 * np.abs(D[finite]).max(initial=0) + 1)
    chosen = greedy_medoids(D, count, lazy=True)
    for _ in range(_MAX_ROUNDS):
        clusters, before = D[:, chosen].argmin(axis=1), chosen.copy()
        clusters[chosen] = np.arange(len(chosen))
        for cluster, current in enumerate(before):
            members = np.flatnonzero(clusters == cluster)
            totals = D[np.ix_(members, members)].sum(axis=0)
            if totals.min() < totals[members == current][0]:
                chosen[cluster] = members[totals.argmin()]
        if np.array_equal(chosen, before):
            break
    return np.sort(chosen)
