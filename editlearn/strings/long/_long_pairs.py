"""The distance and the alignment of one long pair, in pieces and in linear memory.

A path of at most some *limit* cannot stray far from the diagonal, so only a band of the table is
filled (Ukkonen). The limit grows until the result is within it, and so exact. The band narrows on
the way down, as paths use up their budget.

For an alignment the pass keeps the row above each of a few slabs, and walks back through the last
slab first. The cell that the walk has reached is the limit for the slab above, whose band is
therefore narrow. Every cell on a cheapest path has the very value that it has in the whole table,
so ties fall the same way.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY, Table, lookup_all
from ...runtime._arrays import Array
from ...runtime._threads import checkpoint
from ..weighted import _trace
from . import _waves
from ._waves import REAL_STRIPE, UNIT_STRIPE

_ROUNDING = 1 + 1e-7  # bounds are products, and may be a little above the sums that they bound
_DEAREST_GAP = 1e30  # keeps the bounds finite where gaps are forbidden
_TABLE_CELLS = 2**20  # of a byte
_KEPT_VALUES = 2**22  # of 8 bytes, in the rows that one level of slabs keeps
_FEWEST_SLABS, _MOST_SLABS = 4, 64


class _Row(NamedTuple):
    """Row i of the table from column `start` on: E, and below it X if gaps are affine."""

    i: int
    start: int
    values: Array


class _Goal(NamedTuple):
    """The cell in which paths must end, and the most that they may cost."""

    i: int
    j: int
    limit: float


class _WaveBand(NamedTuple):
    """The diagonals ``j - i`` that paths can reach."""

    low: int
    high: int


class LongPair:
    """The table of two coded sequences, under any costs."""

    stripe = REAL_STRIPE  # rows that the kernel fills at once
    shortest = 64  # with a shorter sequence, the plain kernels are faster
    fewest_cells = 2**19  # and so they are with a smaller table
    speed = 4e9  # cells a second, about what benchmarks/long.py finds without a band
    first_reach = 32  # diagonals to each side in the first band

    def __init__(
        self,
        x: Array,
        y: Array,
        table: Table,
        gap_open: float | None,
        code_count: int,
        free: FreeEnds | None,
    ) -> None:
        self.free = free
        self.x, self.y, self.table, self.gap_open = x, y, table, gap_open
        self.floor = self._least_costs()
        self.stray = self.floor[0] + self.floor[1] - self.floor[2]  # a diagonal, out and back
        self.seen = np.zeros(code_count, np.intp)

    @classmethod
    def suits(cls, height: Any, width: Any) -> Any:
        """Tell whether a pair of these lengths, or each of several, is long enough."""
        is_thick = (height >= cls.shortest) & (width >= cls.shortest)
        return is_thick & (height * width >= cls.fewest_cells)

    def distance(self) -> float:
        """Return the edit distance."""
        if self.free and self.free.end:
            return float(self.last_row().min())
        return float(self._solve(keep=False)[-1].values[0, -1])

    def last_row(self) -> Array:
        """Return E after the last symbol of x. That takes the whole table."""
        goal = _Goal(len(self.x), len(self.y), math.inf)
        return self._descend(_Row(0, 0, self._first_row()), [goal.i], goal)[-1].values[0]

    def alignment(self) -> tuple[Array, int]:
        """Return the moves back from the last cell, and the column in which they reach row 0."""
        moves: list[Array] = []
        j, _ = self._walk_slabs(self._solve(keep=True), len(self.y), 0, moves)
        return np.concatenate(moves), j

    def _least_costs(self) -> tuple[float, float, float]:
        """Return lower bounds on a deletion, an insertion and a substitution in this pair."""
        a, b = (np.flatnonzero(np.bincount(codes)) for codes in (self.x, self.y))
        down = float(lookup_all(self.table, a, EMPTY).min(initial=_DEAREST_GAP))
        across = float(lookup_all(self.table, EMPTY, b).min(initial=_DEAREST_GAP))
        if len(a) * len(b) > len(self.x) + len(self.y):
            return down, across, 0.0
        return down, across, float(lookup_all(self.table, a[:, None], b).min(initial=down + across))

    def _rows(self, x: Array, y: Array, top: Array, low: int, high: int) -> Array:
        return _waves.real_rows(x, y, self.table, self.gap_open, self.seen, top, low, high)

    def _first_row(self) -> Array:
        return _trace.first_row(self.y, self.table, self.gap_open, self.free)

    def _solve(self, keep: bool) -> list[_Row]:
        """Return the first and last rows, and some between if `keep`, from a sufficient band."""
        m, n, (down, across, along) = len(self.x), len(self.y), self.floor
        top = _Row(0, 0, self._first_row())
        skipped = 0.0 if self.free and self.free.start else across
        least = max((m - n) * down, (n - m) * skipped) + min(m, n) * along
        slack, found = self.first_reach * self.stray + 2 * (self.gap_open or 0.0), math.inf
        while True:
            is_whole = slack >= min(m, n) * self.stray
            goal = _Goal(m, n, min(found, math.inf if is_whole else least + slack))
            rows = self._descend(top, self._cuts(0, m, n + 1) if keep else [m], goal)
            if rows[-1].i == m:
                found = float(rows[-1].values[0, -1])  # the cost of a path, so a safe limit
                if found <= goal.limit:
                    return rows
            spent = self._reach(rows[-1], goal)[2] - least
            slack = self._next_slack(slack, 1.15 * spent * m / max(rows[-1].i, 1))

    def _next_slack(self, slack: float, guess: float) -> float:
        """Move towards a guess at what the best path costs beyond the least conceivable.

        The guess is too high where sequences differ only in places. If it is also dear to act on,
        we first try bands that cost little beside it.
        """
        is_cheap = len(self.x) * guess <= 4 * self.fewest_cells * self.stray
        if not is_cheap and guess > 6 * slack:
            guess = min(6 * slack, guess / 4)
        return max(guess, 1.5 * slack)

    def _cuts(self, start: int, end: int, width: int) -> list[int]:
        """Return the last row of each slab, of as many as we can keep a row for."""
        states = 2 if self.gap_open else 1
        most = min(max(_KEPT_VALUES // (states * width), _FEWEST_SLABS), _MOST_SLABS)
        stripe = self.stripe if end - start > self.stripe else REAL_STRIPE
        height = stripe * math.ceil((end - start) / (most * stripe))
        return [*range(start + height, end, height), end]

    def _band(self, row: _Row, goal: _Goal) -> _WaveBand | None:
        """Return the band below a row, or None if no path through it can keep to the limit."""
        low, high = row.start - goal.i, goal.j - row.i
        if goal.limit * _ROUNDING == math.inf or self.stray <= 0:
            return _WaveBand(low, high)
        least, most, _ = self._reach(row, goal)
        if least > most:
            return None
        return _WaveBand(math.floor(max(least, low)), math.ceil(min(most, high)))

    def _reach(self, row: _Row, goal: _Goal) -> tuple[float, float, float]:
        """Return the outermost diagonals of paths through a row, and a bound on their cost."""
        values, limit = row.values[0, : goal.j - row.start + 1], goal.limit * _ROUNDING
        return _waves.band(
            values, row.start - row.i, goal.i - row.i, goal.j - goal.i, self.floor, limit
        )

    def _piece(
        self, row: _Row, end: int, band: _WaveBand, goal: _Goal
    ) -> tuple[int, Array, Array, tuple[Array, int, int]]:
        """Cut out the band from a row down to row `end`: its first column, x, y, and its top."""
        left, right = max(row.i + band.low, row.start), min(end + band.high, goal.j)
        top = row.values[:, left - row.start : min(row.i + band.high, right) + 1 - row.start]
        shift = row.i - left
        bounds = top.copy(), band.low + shift, band.high + shift
        return left, self.x[row.i : end], self.y[left:right], bounds

    def _descend(self, row: _Row, cuts: list[int], goal: _Goal) -> list[_Row]:
        """Return this row and those at `cuts`, or as far as the row where the limit runs out."""
        rows, stripe = [row], self.stripe
        for cut in cuts:
            while row.i < cut:
                checkpoint()
                if (band := self._band(row, goal)) is None:
                    return [*rows, row]
                # A piece is soon over, and short enough for the band to narrow often.
                width = min(band.high - band.low, goal.j) + stripe
                height = min(self.speed / 100 / width, max(goal.i / 16, self.fewest_cells / width))
                end = min(row.i + stripe * max(int(height / stripe), 1), cut)
                left, x, y, top = self._piece(row, end, band, goal)
                values = self._rows(x, y, *top)
                row = _Row(end, max(end + band.low, left), values.copy())
            rows.append(row)
        return rows

    def _walk_slabs(
        self, rows: list[_Row], j: int, later: int, moves: list[Array]
    ) -> tuple[int, int]:
        """Walk from column j of the last of some rows up to the first, as `trace` does."""
        while len(rows) > 1:
            bottom = rows.pop()
            state = -1 if later & _trace.X_EXTENDS else 0
            goal = _Goal(bottom.i, j, float(bottom.values[state, j - bottom.start]))
            j, later = self._walk(rows[-1], goal, bottom, later, moves)
        return j, later

    def _walk(
        self, top: _Row, goal: _Goal, bottom: _Row, later: int, moves: list[Array]
    ) -> tuple[int, int]:
        """Walk up one slab: through a table if that is small, and else through thinner slabs."""
        band = self._band(top, goal)
        assert band is not None  # the limit is the cost of a path through this row
        height, width = goal.i - top.i, min(band.high - band.low, goal.j - top.start) + 1
        if height > REAL_STRIPE and height * width > _TABLE_CELLS:
            rows = self._descend(top, self._cuts(top.i, goal.i, width)[:-1], goal)
            return self._walk_slabs([*rows, bottom], goal.j, later, moves)
        checkpoint()
        left, x, y, bounds = self._piece(top, goal.i, band, goal)
        found, j, later = _trace.trace(x, y, self.table, self.gap_open, *bounds, later, None)
        moves.append(found.copy())
        return left + j, later


class LongUnitPair(LongPair):
    """The same under unit costs, with 64 rows in each lane."""

    stripe, shortest, fewest_cells, speed, first_reach = UNIT_STRIPE, 512, 2**23, 8e10, 192

    def _least_costs(self) -> tuple[float, float, float]:
        return 1.0, 1.0, 0.0

    def _rows(self, x: Array, y: Array, top: Array, low: int, high: int) -> Array:
        return _waves.unit_rows(x, y, self.seen, top, low, high)

    def _first_row(self) -> Array:
        row = np.arange(len(self.y) + 1.0)[None]
        return np.zeros_like(row) if self.free and self.free.start else row
