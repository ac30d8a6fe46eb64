"""Choosing whom to compare each item with: similar items (positives) and others (negatives).

Results have k columns, padded with -1.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..core._encoded import Encoded
from ..core._scorer import Scorer
from ..fitting._splits import groups
from ..runtime import _tiling
from ..runtime._arrays import Array

_BUNCH = 5


def sample_of_classes(labels: Array, size: int, rng: Generator) -> Array:
    """Draw at most `size` rows, in bunches of classmates so that few are left without any.

    Classes keep their shares, except that each gets a bunch if that takes under half the sample,
    and else two do.
    """
    if len(labels) <= size:
        return np.arange(len(labels))
    classes, turns = groups(labels), np.empty(len(labels))
    assured = len(classes) if 2 * _BUNCH * len(classes) <= size else 2
    for place, members in enumerate(sorted(classes, key=len, reverse=True)):
        bunches = rng.random(-(-len(members) // _BUNCH))
        if place < assured:
            bunches[0] = -1.0
        turns[rng.permutation(members)] = np.repeat(bunches, _BUNCH)[: len(members)]
    return np.sort(np.argsort(turns, kind="stable")[:size])


def evenly(rows: Array, most: float) -> Array:
    """Return at most so many of some rows, at even steps."""
    return rows[np.linspace(0, len(rows) - 1, int(min(len(rows), most))).astype(int)]


def nearest_positives(
    items: Encoded,
    labels: Array,
    k: int,
    compare: Callable[[Encoded, Encoded], Scorer],
    most: int,
    n_jobs: int | None,
) -> Array:
    """Find each item's nearest classmates, among `most` of them.

    Copies of the item teach nothing about edits, so they count only in a class with no other.
    """
    positives = np.full((len(labels), k), -1)
    for members in groups(labels):
        if len(members) > 1:
            keys = items.originals[members] if np.ptp(items.originals[members]) else members
            pool = evenly(np.arange(len(members)), most)
            scorer = compare(items.take(members), items.take(members[pool]))
            found = _tiling.nearest(scorer, k, n_jobs, unless_equal=(keys, keys[pool]))[1]
            positives[members] = np.append(members[pool], -1)[found]
    return positives


def random_partners(labels: Array, k: int, rng: Generator) -> tuple[Array, Array]:
    """Draw classmates and members of other classes for each item."""
    positives, negatives = np.full((2, len(labels), k), -1)
    for members in groups(labels):
        others = np.flatnonzero(labels != labels[members[0]])
        for place, item in enumerate(members):
            steps = rng.choice(len(members) - 1, min(k, len(members) - 1), replace=False)
            positives[item, : len(steps)] = members[(place + 1 + steps) % len(members)]
            negatives[item, : len(others)] = rng.choice(others, min(k, len(others)), replace=False)
    return positives, negatives


def opposite_pairs(observed: Array, similar: Array, k: int, rng: Generator) -> Array:
    """Draw pairs of the other sign for each pair: those of its observed item, if there are any."""
    opposites = np.full((len(similar), k), -1)
    of_sign = {sign: np.flatnonzero(similar == sign) for sign in (False, True)}
    for rows in groups(observed):
        own = {sign: rows[similar[rows] == sign] for sign in (False, True)}
        for row in rows:
            other = not similar[row]
            pool = own[other] if len(own[other]) else of_sign[other]
            opposites[row, : len(pool)] = rng.choice(pool, min(k, len(pool)), replace=False)
    return opposites
