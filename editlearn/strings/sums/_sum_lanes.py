"""Setting up the lane kernels of the sum over all alignments."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._threads import checkpoint, stop_flag
from .._lanes import STRIP
from ..weighted._lane_tables import Job, SavingsLanes, Sides
from . import _affine_sums, _short_sums, _strip_sums

_TILE_ROWS = 256  # a matrix takes the lanes if they suit a tile of about so many rows
_SHORT = 32  # the tables of a vector of such pairs stay in the cache
_LARGEST_LOG = 650.0  # leaves room in a float for the number of alignments


class SumLanes(SavingsLanes):
    """-ln of the sum over all alignments, for finite gap costs; not finite on overflow."""

    def __init__(self, sides: Sides, matrix: Array) -> None:
        odds = np.exp(matrix[:, [EMPTY]] + matrix[EMPTY] - matrix)
        odds[EMPTY], odds[:, EMPTY] = np.exp(matrix[EMPTY]), 0.0
        super().__init__(sides, odds, matrix)

    def pairs(self, first: Array, second: Array) -> Array | None:
        """Score some pairs, sorted by source, if blocks would put their targets in the lanes."""
        if self.swapped:
            return None
        height, width = self.rows.sizes[first].max(), self.columns.sizes[second].max(keepdims=True)
        if not self._suits(np.full(_TILE_ROWS, self.rows.longest), int(width[0])):
            return None
        space = self._vectors(height, 2), self._vectors(1, 1), self._vectors(width[0] + STRIP)
        job = self._job(first, second)
        logs = _strip_sums.log_sums_of_pairs(
            *job, self._profile(width), *space, self.free, stop_flag()
        )
        checkpoint()
        return np.add(*self._terms(first, second)) - logs

    @cached_property
    def longest_counted(self) -> int:
        """The length up to which `counted` takes pairs, since no sum can overflow."""
        odds = self.table[1:].max(initial=math.e)
        return -1 if self.swapped else min(_SHORT, int(_LARGEST_LOG / math.log(odds)))

    def counted(self, first: Array, second: Array, weights: Array) -> tuple[Array, Array]:
        """Return ln F of short pairs, and their substitutions by the collections' own codes."""
        heights, widths = self.rows.sizes[first], self.columns.sizes[second]
        order = np.argsort((heights * (_SHORT + 1) + widths).astype(np.uint16), kind="stable")
        odds, f, back = self._vectors(3, heights.max() + 1, widths.max() + 1)
        f += 1
        job, counts = self._job(first[order], second[order]), np.zeros(self.table.shape)
        sums = np.empty(len(order))
        sums[order] = _short_sums.counted_sums(*job, odds, f, back, weights[order], counts)
        return np.log(sums), counts

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        column, bottom = self._vectors(heights.max(), 2), self._vectors(widths[-1] + STRIP)
        out = self._results(heights, widths)
        _strip_sums.log_sums(
            *job, self._profile(widths), column, out, bottom, self.free, stop_flag()
        )
        return out


class AffineSumLanes(SumLanes):
    """The same sum with affine gaps."""

    vector_speed = SumLanes.vector_speed / 2  # a cell takes twice the operations

    def __init__(self, sides: Sides, matrix: Array, gap_open: float) -> None:
        super().__init__(sides, matrix)
        self.gap_open = gap_open

    def _terms(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        deleted, inserted = super()._terms(rows, columns)
        return deleted + self.gap_open, inserted

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        column, bottom = self._vectors(heights.max(), 3), self._vectors(widths[-1] + STRIP)
        out, w = self._results(heights, widths), math.exp(-self.gap_open)
        _affine_sums.log_sums(*job, self._profile(widths), column, out, bottom, w, stop_flag())
        return out
