"""Scorers made from other scorers, for any kind of object."""

from __future__ import annotations

from ..runtime._arrays import Array
from ._scorer import Scorer


class _Wrapper(Scorer):
    def __init__(self, inner: Scorer) -> None:
        super().__init__(inner.sources, inner.targets)
        self.inner = inner
        self.pair_speed = inner.pair_speed

    def admit(self, first: Array, second: Array) -> None:
        self.inner.admit(first, second)

    def extents(self) -> tuple[Array, Array]:
        return self.inner.extents()


class Affine(_Wrapper):
    """``factor * score + shift``."""

    def __init__(self, inner: Scorer, *, factor: float = 1.0, shift: float = 0.0) -> None:
        super().__init__(inner)
        self.factor, self.shift = factor, shift

    def block_speed(self) -> float:
        return self.inner.block_speed()

    def pairs(self, first: Array, second: Array) -> Array:
        return self.factor * self.inner.pairs(first, second) + self.shift

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        self.inner.block(rows, columns, out)
        out *= self.factor
        out += self.shift


class BothWays(_Wrapper):
    """The mean of a scorer and of one with sources and targets exchanged."""

    def __init__(self, inner: Scorer, reverse: Scorer) -> None:
        super().__init__(inner)
        self.reverse = reverse
        self.pair_speed /= 2

    def pairs(self, first: Array, second: Array) -> Array:
        return (self.inner.pairs(first, second) + self.reverse.pairs(second, first)) / 2
