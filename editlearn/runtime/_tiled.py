"""What the tiling layer needs to know of a job, whatever it compares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array


class Reusable:
    """Data that many jobs refer to. A cluster gets it once, for as long as it lives."""


class Tiled(ABC):
    """A matrix of scores, by source and target, that is computed a tile at a time.

    Tiles run on several threads at once, so their methods must not change shared state.
    """

    # Cells a second. Speeds only size tiles and choose between exact routes, so a factor of two
    # does no harm. This one is that of a plain scalar recurrence: a cell in about ten cycles.
    pair_speed = 3e8
    tile_shape: tuple[int, int] | None = None  # rows and columns, if not to be chosen by the work
    is_local = False  # whether it stays on this machine even when there is a cluster

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the caches, which a cluster's workers build faster than they receive."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of sources and of targets."""

    @abstractmethod
    def extents(self) -> tuple[Array, Array]:
        """Return a number for each source and each target, whose product is a pair's cells."""

    @abstractmethod
    def pairs(self, first: Array, second: Array) -> Array:
        """Score source ``first[k]`` against target ``second[k]``."""

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        """Score the sources in `rows` against the targets in `columns`, into `out`."""
        first, second = np.mgrid[rows, columns]
        out[:] = self.pairs(first.ravel(), second.ravel()).reshape(out.shape)

    def new_block(self, rows: slice, columns: slice, dtype: DTypeLike = np.float64) -> Array:
        """Return a `block` in a new array. It may keep the type in which it was computed."""
        out = np.empty((rows.stop - rows.start, columns.stop - columns.start), dtype)
        self.block(rows, columns, out)
        return out

    def block_speed(self) -> float:
        """Return the rough cells a second of `block`."""
        return self.pair_speed

    def admit(self, first: Array, second: Array) -> None:  # noqa: B027
        """Refuse a job before it starts, if one of these pairs is too large."""

    def admit_all(self) -> None:  # noqa: B027
        """Do as `admit` does, for a job of all pairs."""
