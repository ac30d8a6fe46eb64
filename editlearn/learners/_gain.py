"""Whether another form of some labelled items serves their nearest neighbours better."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..distances import pairwise_distances
from ..fitting._splits import as_groups
from ..runtime._arrays import Array


def neighbors_gain(
    before: list[Any], after: list[Any], y: Array, groups: Any = None, **options: Any
) -> float:
    """Return by how many standard errors the nearest other item becomes a better guide to `y`.

    `y` holds classes, or floats to predict. Items of one group are no guide to each other. The
    options are those of `pairwise_distances`.
    """
    errors, groups = [], as_groups(groups, len(y))
    for items in (before, after):
        distances = pairwise_distances(items, **options)
        np.fill_diagonal(distances, np.inf)
        if groups is not None:
            distances[groups[:, None] == groups] = np.inf
        guesses = y[distances.argmin(axis=1)]
        errors.append(np.abs(guesses - y) if y.dtype.kind == "f" else 1.0 * (guesses != y))
    gains = errors[0] - errors[1]
    return float(gains.sum() / (np.linalg.norm(gains) or 1.0))
