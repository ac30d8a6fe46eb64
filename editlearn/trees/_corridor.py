"""The exact distance of large trees that are alike, in time and memory near their size.

A mapping aligns the preorders of two trees at the same cost. So one that costs at most K passes
only through cells (i, j) where the string distances of what comes before and of what comes after
add up to at most K. Those cells are a thin *corridor*, and the trees' own recurrence is kept to it.
K starts at the string distance, and grows until the best mapping in the corridor is within it.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._errors import TooLargeError
from ..core._encoded import offsets_of
from ..core._scorer import LowerBound, MappingScorer, PricedScorer
from ..core._table import EMPTY, Table, lookup, lookup_all
from ..runtime._arrays import Array
from ..runtime._jit import kernel, leaf
from ..runtime._threads import checkpoint
from ._forest import Forest

LARGE = 2048  # nodes, below which all pairs of them take a tenth of a second
_MOST_WORK = 2**31  # cells, at 2 to 4 ns each
_SHARE = 1 / 8  # of the plain recurrence's cells, that an attempt may spend in vain
_MOST_CELLS = 2**25  # of a corridor, at 17 bytes each
_BLOCK = 2**19  # cells of the band that are held at once
_HOPELESS = 1e100  # a bound that only forbidden edits lead to
_TOLERANCE = 1e-10  # for sums that were taken in another order


class Nodes(NamedTuple):
    """One tree in preorder."""

    codes: Array
    sizes: Array
    parents: Array
    gaps: Array  # the cost of deleting or inserting each node


class Corridor(NamedTuple):
    """Row i has the cells `low[i]` to `high[i]`, and cell j of it is stored at ``bases[i] + j``."""

    low: Array
    high: Array
    bases: Array
    size: int
    deletions: int  # the most that a mapping within the bound can have


class Mapped(NamedTuple):
    """A distance, and the partner of each node of the source or -1."""

    distance: float
    partners: Array


@leaf
def value_at(values: Array, corridor: Corridor, i: int, j: int) -> float:
    """Return what is stored for a cell, or infinity outside the corridor."""
    inside = corridor.low[i] <= j <= corridor.high[i]
    return values[corridor.bases[i] + j] if inside else np.inf


@kernel
def _band_rows(x: Array, y: Array, insert: Array, table: Table, first: int, rows: Array) -> None:
    """Fill the string distance's rows after row 0, whose first cell is in column `first`."""
    for r in range(1, len(rows)):
        a, above, row, shift = x[r - 1], rows[r - 1], rows[r], first + r
        delete, best = lookup(table, a, EMPTY), np.inf
        for t in range(max(-shift, 0), min(len(y) + 1 - shift, len(row) - 1)):
            j, entering = shift + t - 1, above[t + 1] + delete
            if j >= 0:
                entering = min(entering, above[t] + lookup(table, a, y[j]))
                best += insert[j]
            row[t] = best = min(best, entering)


class _Band:
    """The string distances of all prefixes, on the diagonals from `low` to `high`."""

    def __init__(self, x: Array, y: Array, insert: Array, table: Table, low: int, high: int):
        self._x, self._rest, self._low = x, (y, insert, table), low
        self.top = np.full(high - low + 2, np.inf)  # the last cell is a border
        self.top[-low : high - low + 1] = np.r_[0.0, np.cumsum(insert[:high])]

    def block(self, start: int, stop: int, row: Array) -> Array:
        """Return the rows from `start`, which is given, up to and with `stop`."""
        rows = np.full((stop - start + 1, len(row)), np.inf)
        rows[0] = row
        _band_rows(self._x[start:stop], *self._rest, start + self._low, rows)
        checkpoint()
        return rows

    def blocks(self, cuts: list[int]) -> Iterator[Array]:
        """Yield the rows between each cut and the next."""
        row = self.top
        for start, stop in pairwise(cuts):
            yield (rows := self.block(start, stop, row))
            row = rows[-1]


class _Preorders:
    """Two trees as strings, and what a bound on the cost says of their alignments."""

    def __init__(self, x: Nodes, y: Nodes, table: Table) -> None:
        self._x, self._y, self._table = x, y, table
        self._m, self._surplus = len(x.codes), len(y.codes) - len(x.codes)
        # Each node of the source costs at least its cheapest edit, and each gap costs more.
        cheapest = np.minimum(table.core.min(axis=1), table.other)
        least = np.append(cheapest, 0.0)[np.minimum(x.codes, len(cheapest))]
        with np.errstate(invalid="ignore"):
            delete, insert = float((x.gaps - least).min()), float(y.gaps.min())
        self.detour = delete + insert  # to reach one more diagonal, and to come back
        self.floor = float(least.sum()) + max(self._surplus * insert, -self._surplus * delete)

    def _diagonals(self, bound: float) -> tuple[int, int]:
        extra = int(min((bound - self.floor) / self.detour + 1e-6, self._m + len(self._y.codes)))
        low, high = min(self._surplus, 0) - extra, max(self._surplus, 0) + extra
        return max(low, -self._m), min(high, len(self._y.codes))

    def cells(self, bound: float) -> int:
        """Return the work of a pass over the band that a bound leaves."""
        low, high = self._diagonals(bound)
        return self._m * (high - low + 1)

    def _band(self, bound: float, step: int) -> tuple[_Band, list[int]]:
        """Return the band in either direction, and where to cut its rows into blocks."""
        low, high = self._diagonals(bound)
        x, y, insert = (
            each[::step].copy() for each in (self._x.codes, self._y.codes, self._y.gaps)
        )
        height = max(math.isqrt(self._m), _BLOCK // (high - low + 1))
        cuts = [*range(0, self._m, height), self._m]
        cuts = cuts if step > 0 else [self._m - cut for cut in reversed(cuts)]
        return _Band(x, y, insert, self._table, low, high), cuts

    def distance(self, bound: float) -> float:
        """Return the string distance if it is within a bound, and otherwise something above it."""
        band, cuts = self._band(bound, 1)
        for rows in band.blocks(cuts):
            row = rows[-1]
        return float(row[self._surplus - self._diagonals(bound)[0]])

    def corridor(self, bound: float) -> Corridor:
        """Return the cells of the alignments within a bound, which must admit some."""
        (forward, cuts), (backward, ends) = self._band(bound, 1), self._band(bound, -1)
        # Only the first row of each backward block is kept, and the rest computed again.
        firsts = [rows[0].copy() for rows in backward.blocks(ends)]
        low, high = np.empty((2, self._m + 1), np.int64)
        first, last = self._diagonals(bound)
        for before, (start, stop) in zip(forward.blocks(cuts), pairwise(cuts), strict=True):
            after = backward.block(self._m - stop, self._m - start, firsts.pop())
            within = before[:, :-1] + after[::-1, -2::-1] <= bound
            rows = np.arange(start, stop + 1)
            low[rows] = rows + first + within.argmax(axis=1)
            high[rows] = rows + last - within[:, ::-1].argmax(axis=1)
        starts = offsets_of(high - low + 1)
        return Corridor(low, high, starts[:-1] - low, int(starts[-1]), -first)


class CorridorDistances(PricedScorer, MappingScorer):
    """An edit distance of ordered trees, which tries large pairs in a corridor first."""

    sources: Forest
    targets: Forest

    @abstractmethod
    def _compare(self, first: Array, second: Array, *, traced: bool) -> tuple[Array, Array]:
        """Run the plain recurrence for the distances, or if `traced` for the `partners`."""

    @abstractmethod
    def _in_corridor(
        self, x: Nodes, y: Nodes, corridor: Corridor, bound: float, budget: float
    ) -> tuple[float, Array, float]:
        """Return the least cost, its mapping if that is within the bound, and the cells spent."""

    @abstractmethod
    def plain_cells(self, i: int, j: int) -> float:
        """Return the work of the plain recurrence on a pair."""

    @property
    def is_symmetric(self) -> bool:
        return self._is_reversible

    def lower_bounds(self) -> list[LowerBound]:
        """A mapping aligns the preorders of two trees at the same cost."""
        return [LowerBound(self)]

    def are_large(self, first: Array, second: Array) -> Array:
        """Mark the pairs that are tried in a corridor."""
        return np.minimum(self.sources.sizes[first], self.targets.sizes[second]) > LARGE

    def pairs(self, first: Array, second: Array) -> Array:
        return self._by_size(first, second, traced=False)[0]

    def partners(self, first: Array, second: Array) -> Array:
        return self._by_size(first, second, traced=True)[1]

    def mapping_within(self, cells: float, at_most: float = math.inf) -> Array | None:
        only, (m, n) = np.zeros(1, np.intp), sorted([self.sources.longest, self.targets.longest])
        if m > LARGE and (found := self.alike(0, 0, at_most)):
            return found.partners if len(found.partners) else None
        if min(self.plain_cells(0, 0), m * m * n) <= cells:  # heavy paths take at most the latter
            with suppress(TooLargeError):
                return self._compare(only, only, traced=True)[1]
        return None

    def _by_size(self, first: Array, second: Array, *, traced: bool) -> tuple[Array, Array]:
        m, rest = self.sources.sizes[first], np.ones(len(first), bool)
        out, ends, partners = np.empty(len(m)), np.cumsum(m), np.empty(m.sum() * traced, np.int64)
        for k in np.flatnonzero(self.are_large(first, second)):
            if found := self.alike(first[k], second[k]):
                rest[k], out[k] = False, found.distance
                if traced:
                    partners[ends[k] - m[k] : ends[k]] = found.partners
        if rest.any():
            out[rest], others = self._compare(first[rest], second[rest], traced=traced)
            partners[np.repeat(rest, m * traced)] = others
        return out, partners

    def alike(self, i: int, j: int, at_most: float = math.inf) -> Mapped | None:
        """Solve a pair in a corridor, or give up. A distance over `at_most` is infinite."""
        x, y = self._nodes(i, j)
        strings = _Preorders(x, y, self.table)
        if not 0 < strings.detour < math.inf or not strings.floor < math.inf:
            return None
        budget = min(_SHARE * self.plain_cells(i, j), _MOST_WORK)
        over, loose = Mapped(math.inf, np.zeros(0, np.int64)), 1 + _TOLERANCE

        bound, least = strings.floor, math.inf
        while least > bound * loose:
            if bound > at_most * loose or (bound >= at_most and least < math.inf):
                return over
            bound = min(_grown(bound, strings.floor, strings.detour), least, max(at_most, bound))
            if (budget := budget - strings.cells(bound * loose)) < 0 or bound > _HOPELESS:
                return None
            least = strings.distance(bound * loose)

        bound = least
        while bound < _HOPELESS and (budget := budget - 3 * strings.cells(bound * loose**2)) >= 0:
            corridor = strings.corridor(bound * loose**2)
            if corridor.size > _MOST_CELLS:
                break
            distance, partners, spent = self._in_corridor(x, y, corridor, bound * loose, budget)
            checkpoint()
            if (budget := budget - spent) < 0:
                break
            if distance <= bound * loose:
                return Mapped(distance, partners)
            if bound >= at_most:
                return over
            bound = min(_grown(bound, least, strings.detour), distance, at_most)
        return None

    def _nodes(self, i: int, j: int) -> tuple[Nodes, Nodes]:
        x, y = self.sources.take(np.array([i])), self.targets.take(np.array([j]))
        a, b = self.source_codes[x.codes], self.target_codes[y.codes]
        return (
            Nodes(a, x.spans, x.parents, lookup_all(self.table, a, EMPTY)),
            Nodes(b, y.spans, y.parents, lookup_all(self.table, EMPTY, b)),
        )


def _grown(bound: float, base: float, step: float) -> float:
    return base + max(4 * (bound - base), 4 * step)
