"""What two unrelated sequences score by chance, given their lengths and compositions.

With m and n their lengths, in units of a typical one, chance is a weighted sum of

    ln(m n)                 for the places at which an alignment may start
    sqrt(m n)               for the weak alignments that run on through both
    |ln(m / n)|             as relatives may be of a like length
    sqrt(m n) ln(p' O q)    where p and q are the shares of each symbol, and O the odds of a pair
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...core._encoded import Encoded
from ...core._state import is_number, is_scale, needed, stored
from ...core._wrappers import Wrapper
from ...runtime._arrays import Array
from ._scorers import LocalScorer

TERMS = 4
_COMPOSITION = 20.0  # ln(p' O q) varies by a few hundredths, and the other terms by about 1


@stored(
    weights=needed("weights", lambda weights: np.shape(weights) == (TERMS,), "?"),
    length=needed("length", is_scale),
    level=needed("level", is_number),
)
class Chance(NamedTuple):
    """The score in nats of unrelated sequences: the weighted terms, and a constant `level`."""

    weights: Array
    length: float
    level: float = 0.0


class Corrected(Wrapper):
    """Minus what a pair scores beyond chance. The inner scores are in nats, times `unit`."""

    inner: LocalScorer

    def __init__(self, inner: LocalScorer, chance: Chance, unit: float) -> None:
        super().__init__(inner)
        self.chance, self.unit = chance, unit
        matrix, other = inner.scores.matrix, inner.scores.table.other
        self.odds = np.exp(np.pad(matrix, (0, 1), constant_values=other) / unit)

    @property
    def is_symmetric(self) -> bool:
        return self.inner.is_symmetric

    def block_speed(self) -> float:
        return self.inner.block_speed()

    @cached_property
    def _shares(self) -> list[Array]:
        """The composition of each source and target; other symbols share the last column."""
        size = len(self.odds)

        def of(items: Encoded, codes: Array) -> Array:
            cells = size * items.owners + np.minimum(codes - 1, size - 1)[items.codes]
            counts = np.bincount(cells, minlength=size * len(items)).reshape(-1, size) + 1e-6
            return counts / counts.sum(axis=1, keepdims=True)

        return [*map(of, (self.sources, self.targets), self.inner.codes)]

    def _terms(self, first: Array, second: Array, mean_odds: Array) -> list[Array]:
        m, n = (
            np.log(np.maximum(sizes, 1) / self.chance.length)
            for sizes in (self.sources.sizes[first], self.targets.sizes[second])
        )
        mean = np.exp(m / 2) * np.exp(n / 2)
        return [m + n, mean, abs(m - n), _COMPOSITION * mean * np.log(mean_odds)]

    def _by_chance(self, first: Array, second: Array, mean_odds: Array) -> Array:
        terms = zip(self.chance.weights, self._terms(first, second, mean_odds), strict=True)
        total: Any = sum(weight * term for weight, term in terms)
        return self.unit * (total + self.chance.level)

    def _mean_odds(self, first: Array, second: Array) -> Array:
        return np.sum(self._shares[0][first] @ self.odds * self._shares[1][second], axis=1)

    def pairs(self, first: Array, second: Array) -> Array:
        by_chance = self._by_chance(first, second, self._mean_odds(first, second))
        return self.inner.pairs(first, second) + by_chance

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        self.inner.block(rows, columns, out)
        first, second = np.ogrid[rows, columns]
        odds = np.einsum("ia,ja->ij", self._shares[0][rows] @ self.odds, self._shares[1][columns])
        out += self._by_chance(first, second, odds)

    def gradient(self, first: Array, second: Array, weights: Array) -> tuple[Array, Array]:
        """Return the slopes of ``weights @ chance`` in its own weights and the matrix, in nats."""
        mean_odds = self._mean_odds(first, second)
        terms = self._terms(first, second, mean_odds)
        each = weights * self.chance.weights[-1] * _COMPOSITION * terms[1] / mean_odds
        by_odds = (self._shares[0][first].T * each) @ self._shares[1][second]
        return np.array(terms) @ weights, (by_odds * self.odds)[:-1, :-1]
