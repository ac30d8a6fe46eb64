"""Scorers made from other scorers, for any kind of object."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..runtime._arrays import Array
from ._scorer import LowerBound, Scorer

_ROUNDING = 1e-9  # a block and a pair add up the same alignments in different orders


class Wrapper(Scorer):
    """A scorer whose work is that of another."""

    def __init__(self, inner: Scorer) -> None:
        super().__init__(inner.sources, inner.targets)
        self.inner = inner
        self.pair_speed, self.tile_shape = inner.pair_speed, inner.tile_shape

    def admit(self, first: Array, second: Array) -> None:
        self.inner.admit(first, second)

    def extents(self) -> tuple[Array, Array]:
        return self.inner.extents()


class Rescaled(Wrapper):
    """``factor * score + shift``, for a score that is not yet normalised and has no priors."""

    def __init__(self, inner: Scorer, *, factor: float = 1.0, shift: float = 0.0) -> None:
        super().__init__(inner)
        self.factor, self.shift = factor, shift

    @property
    def is_symmetric(self) -> bool:
        return self.inner.is_symmetric

    def lower_bounds(self) -> list[LowerBound]:
        return [
            b._replace(factor=self.factor * b.factor, shift=self.factor * b.shift + self.shift)
            for b in (self.inner.lower_bounds() if self.factor > 0 else [])
        ]

    def block_speed(self) -> float:
        return self.inner.block_speed()

    def pairs(self, first: Array, second: Array) -> Array:
        return self.factor * self.inner.pairs(first, second) + self.shift

    def rescore(self, first: Array, second: Array) -> Array:
        return self.factor * self.inner.rescore(first, second) + self.shift

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        self.inner.block(rows, columns, out)
        out *= self.factor
        out += self.shift


class WithPriors(Wrapper):
    """A score, plus what each target costs for being rare. That is never negative."""

    def __init__(self, inner: Scorer, priors: Array) -> None:
        super().__init__(inner)
        self.priors = priors

    def lower_bounds(self) -> list[LowerBound]:
        return [bound._replace(priors=self.priors) for bound in self.inner.lower_bounds()]

    def block_speed(self) -> float:
        return self.inner.block_speed()

    def pairs(self, first: Array, second: Array) -> Array:
        return self.inner.pairs(first, second) + self.priors[second]

    def rescore(self, first: Array, second: Array) -> Array:
        return self.inner.rescore(first, second) + self.priors[second]

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        self.inner.block(rows, columns, out)
        out += self.priors[columns]


class Normalized(Wrapper):
    """``shift + score / (a size of the source + one of the target)``, held between 0 and 1."""

    def __init__(
        self, inner: Scorer, of_sources: Array, of_targets: Array, shift: float = 0.0
    ) -> None:
        super().__init__(inner)
        self.sizes, self.shift = (of_sources, of_targets), shift

    @property
    def is_symmetric(self) -> bool:
        return self.inner.is_symmetric

    def lower_bounds(self) -> list[LowerBound]:
        bounds = [] if self.shift else self.inner.lower_bounds()
        return [bound._replace(sizes=self.sizes) for bound in bounds]

    def block_speed(self) -> float:
        return self.inner.block_speed()

    def pairs(self, first: Array, second: Array) -> Array:
        return self._divide(self.inner.pairs(first, second), first, second)

    def rescore(self, first: Array, second: Array) -> Array:
        return self._divide(self.inner.rescore(first, second), first, second)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        self.inner.block(rows, columns, out)
        out[:] = self._divide(out, (rows, None), columns)

    def _divide(self, scores: Array, first: Any, second: Any) -> Array:
        sizes = self.sizes[0][first] + self.sizes[1][second]
        return np.clip(self.shift + scores / np.where(sizes > 0, sizes, np.inf), 0.0, 1.0)


class Symmetrized(Wrapper):
    """``(d(x, y) + d(y, x) - d(x, x) - d(y, y)) / 2``, or 0 if that is less."""

    def __init__(self, inner: Scorer, reverse: Scorer, own: tuple[Array, Array]) -> None:
        super().__init__(inner)
        self.reverse, self.own = reverse, own
        self.pair_speed /= 2

    @property
    def is_symmetric(self) -> bool:
        return self.sources is self.targets

    def block_speed(self) -> float:
        return self.inner.block_speed() / 2

    def pairs(self, first: Array, second: Array) -> Array:
        both = self.inner.pairs(first, second) + self.reverse.pairs(second, first)
        return self._centre(both, first, second)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        both = self.inner.new_block(rows, columns) + self.reverse.new_block(columns, rows).T
        out[:] = self._centre(both, (rows, None), columns)

    def _centre(self, both: Array, first: Any, second: Any) -> Array:
        own = self.own[0][first] + self.own[1][second]
        excess = both - own
        return np.where(excess > _ROUNDING * np.abs(own), excess / 2, 0.0)


class BothWays(Wrapper):
    """The mean of a scorer and of its like with sources and targets exchanged."""

    def __init__(self, inner: Scorer, reverse: Scorer) -> None:
        super().__init__(inner)
        self.reverse = reverse
        self.pair_speed /= 2

    def lower_bounds(self) -> list[LowerBound]:
        """A bound that is the same both ways holds for the mean."""
        match self.inner.lower_bounds():
            case [b] if b.priced is self.inner and not (b.is_sum or b.free_ends):
                return [b._replace(is_tight=False)] if b.priced.costs._is_symmetric else []
        return []

    def pairs(self, first: Array, second: Array) -> Array:
        return (self.inner.pairs(first, second) + self.reverse.pairs(second, first)) / 2
