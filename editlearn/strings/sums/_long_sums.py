"""Forward-backward on one pair, in pieces of rows, and in memory linear in its length.

The forward pass keeps the row at the top of a few slabs. The backward pass takes the slabs from
last to first, and treats each in the same way until its table is small enough to keep.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY, Table, lookup_all
from ...runtime._arrays import Array
from ...runtime._threads import checkpoint
from . import _affine_sums, _log_sums, _sum_ends
from ._sums import BLOCK, NO_TALLY, Tally

_TABLE_CELLS = 2**19  # of 24 bytes
_KEPT_COLUMNS = 2**21  # of 16 bytes, in the rows that one level of slabs keeps
_FEWEST_SLABS = 4


@dataclass
class PairSum(ABC):
    """The sum over the alignments of x with y, by one of two arithmetics."""

    x: Array
    y: Array
    table: Table
    gap_open: float
    free: FreeEnds | None

    def score(self, factor: float, tally: Tally) -> float:
        """Return -ln of the sum; if it is finite, add `factor` times the edits to the `tally`."""
        counts, free, w = tally.edits, self.free or FreeEnds(False, False), math.exp(-self.gap_open)
        row, start = self._free_row(w) if free.start else self._first_row()
        cuts = self._cuts(0, len(self.x)) if len(counts) else []
        tops, growth = self._forward(cuts or [0, len(self.x)], row)
        flow = np.zeros_like(row)
        flow[0, -1] = factor
        if free.end:
            score = start - growth - _sum_ends.share_ends(self._logs(row), factor, flow)
        else:
            score = start - growth - self._last_log(row)
        if len(counts) and math.isfinite(score):
            self._backward(cuts, tops, flow, tally)
            if free.start:
                _sum_ends.count_leading_runs(self.y, self._insertions(), w, flow, tally)
            else:  # what reaches row 0 gets to the start by one run of insertions
                inserted = np.cumsum(flow[0, :0:-1])[::-1]
                symbols = np.minimum(self.y, len(counts) - 1)
                counts[EMPTY] += np.bincount(symbols, inserted, len(counts))
                tally.openings[0] += inserted[:1].sum()
        return score

    def _height(self, cells: int) -> int:
        """Return how many rows, in whole blocks, make about so many cells."""
        return BLOCK * max(cells // (BLOCK * (len(self.y) + 1)), 1)

    def _cuts(self, start: int, end: int) -> list[int]:
        """Cut some rows into slabs that fit a table, or else into as many as we can keep."""
        most = max(_KEPT_COLUMNS // (len(self.y) + 1), _FEWEST_SLABS)
        height = self._height(_TABLE_CELLS)
        height *= max(math.ceil((end - start) / (most * height)), 1)
        return [*range(start, end, height), end]

    def _forward(self, cuts: list[int], row: Array) -> tuple[list[Array], float]:
        """Move `row` through some slabs; return the top row of each, and the total growth."""
        tops, growth, height = [], 0.0, self._height(8 * _TABLE_CELLS)
        for start, end in pairwise(cuts):
            tops.append(row.copy())
            for i in range(start, end, height):
                checkpoint()
                growth += self._rows(self.x[i : min(i + height, end)], row, row, NO_TALLY)
                if not math.isfinite(growth):
                    return tops, growth
        return tops, growth

    def _backward(self, cuts: list[int], tops: list[Array], flow: Array, tally: Tally) -> None:
        for end, start in pairwise(reversed(cuts)):
            row, inner = tops.pop(), self._cuts(start, end)
            if len(inner) > 2:
                self._backward(inner, [*self._forward(inner[:-1], row)[0], row], flow, tally)
            else:
                checkpoint()
                self._rows(self.x[start:end], row, flow, tally)

    @abstractmethod
    def _insertions(self) -> Array:
        """Return ``exp(-cost)`` of inserting each symbol of y."""

    @abstractmethod
    def _first_row(self) -> tuple[Array, float]:
        """Return row 0, and -ln of its scale."""

    @abstractmethod
    def _free_row(self, w: float) -> tuple[Array, float]:
        """Return the same for a free start."""

    @abstractmethod
    def _rows(self, x: Array, row: Array, flow: Array, tally: Tally) -> float:
        """Run the kernel, and return whatever it takes out of the row's scale."""

    @abstractmethod
    def _logs(self, row: Array) -> Array:
        """Return ln of a row's sums, in its scale."""

    def _last_log(self, row: Array) -> float:
        return 0.0  # the last sum is the scale


@dataclass
class ScaledSum(PairSum):
    """Fast, but not finite on overflow. `table` holds weights, and gaps are left out."""

    code_count: int

    def _insertions(self) -> Array:
        return lookup_all(self.table, EMPTY, self.y)

    def _first_row(self) -> tuple[Array, float]:
        row = np.zeros((2, len(self.y) + 1))
        row[0], row[0, 1:2] = 1.0, math.exp(self.gap_open)
        return row, self.gap_open if len(self.y) else 0.0

    def _free_row(self, w: float) -> tuple[Array, float]:
        row = self._first_row()[0]
        return row, -_sum_ends.free_start(self._insertions(), w, row)

    def _rows(self, x: Array, row: Array, flow: Array, tally: Tally) -> float:
        w = math.exp(-self.gap_open)
        return _affine_sums.scaled_rows(x, self.y, self.table, w, self.code_count, row, flow, tally)

    def _logs(self, row: Array) -> Array:
        return _sum_ends.logs_of_ends(self._insertions(), row)


class LogSum(PairSum):
    """In logarithms, for any costs."""

    def _insertions(self) -> Array:
        return np.exp(-lookup_all(self.table, EMPTY, self.y))

    def _first_row(self) -> tuple[Array, float]:
        row = np.full((2, len(self.y) + 1), math.inf)
        with np.errstate(over="ignore"):
            row[0, 1:] = self.gap_open + np.cumsum(lookup_all(self.table, EMPTY, self.y))
        row[0, 0] = 0.0
        return row, 0.0

    def _free_row(self, w: float) -> tuple[Array, float]:
        row = self._first_row()[0]
        row[0] = -np.log1p(_sum_ends.leading_runs(self._insertions(), w))
        return row, 0.0

    def _rows(self, x: Array, row: Array, flow: Array, tally: Tally) -> float:
        _log_sums.log_rows(x, self.y, self.table, self.gap_open, row, flow, tally)
        return 0.0

    def _logs(self, row: Array) -> Array:
        return -row[0]

    def _last_log(self, row: Array) -> float:
        return -float(row[0, -1])
