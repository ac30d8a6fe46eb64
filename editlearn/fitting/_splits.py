"""Grouping rows by class, and holding some of them out."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from ..runtime._arrays import Array


def groups(keys: Array) -> list[Array]:
    """Return the rows of each distinct key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


class Splitter:
    """Marks rows to hold out, evenly over strata such as classes.

    `order` lists the rows that may be held out, in the random order in which they are taken. Where
    `originals` gives each row the first one that equals it, `order` lists only such first rows, and
    their copies go with them: a model would otherwise be tested on what it was trained on.
    """

    def __init__(self, strata: Array, order: Array, originals: Array | None = None) -> None:
        self._strata = [order[places] for places in groups(strata[order])]
        self._originals = np.arange(len(strata)) if originals is None else originals

    def folds(self, count: int) -> list[Array]:
        """Deal the rows out, a stratum after another, and return a mask for each fold with any."""
        rows = np.concatenate(self._strata)
        return [self._mask([rows[fold::count]]) for fold in range(min(count, len(rows)))]

    def share(self, size: Callable[[int], int], rng: np.random.Generator | None = None) -> Array:
        """Mark ``size(n)`` of each stratum's n rows: its first, or else some that `rng` draws."""
        sizes = ((rows, size(len(rows))) for rows in self._strata)
        return self._mask(
            rows[:n] if rng is None else rng.choice(rows, n, replace=False) for rows, n in sizes
        )

    def _mask(self, parts: Iterable[Array]) -> Array:
        return np.isin(self._originals, np.concatenate(list(parts)))
