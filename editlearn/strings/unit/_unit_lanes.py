"""Setting up the lane kernels of unit costs."""

from __future__ import annotations

import math

import numpy as np

from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._simd import PLANE_BYTES, VECTOR_BYTES, lane_array, lane_count
from .._lanes import STRIP
from ..weighted._lane_tables import PROFILE_BYTES, Job, Lanes, Sides, longest_of_batches
from . import _unit
from ._unit import PLANE_BITS, WORD_BITS

# Operations on registers, by which the two kernels are compared.
_PLANE_CELL = 8  # the logic of one cell
_PLANE_COLUMN = 30  # adding the foot of a column to the counter
_PLANE_RESULT = 400  # turning a counter's digits into numbers
_LONE_WORD = 15  # a step of Myers' recurrence
_CARRIED_WORD = 22  # the same, with carries loaded and stored


class UnitLanes(Lanes):
    """Unit costs, by whichever bit-parallel kernel has less to do on a block."""

    vector_speed = 4e9  # 16 cells a lane in each step
    factor = -1.0

    def __init__(self, sides: Sides) -> None:
        super().__init__(sides, np.zeros(0, np.uint16))
        codes = {symbol: code for code, symbol in enumerate(self.rows.symbols, 1)}
        self.table = np.array([EMPTY, *(codes.get(s, EMPTY) for s in self.columns.symbols)])
        self._mask_rows = len(self.rows.symbols) + 2

    def _terms(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        return self.rows.sizes[rows].astype(float), self.columns.sizes[columns].astype(float)

    def _suits(self, heights: Array, width: int) -> bool:
        masks = self._mask_rows * math.ceil(width / WORD_BITS) * VECTOR_BYTES
        return 2 * min(heights.max(), width) < 2**WORD_BITS and masks <= PROFILE_BYTES

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        if self._planes_win(heights, widths):
            masks, column, out = self._plane_space(heights, widths)
            digits = max(2 * min(int(heights.max()), int(widths[-1])), 1).bit_length()
            _unit.by_planes(*job, masks, column, out, self._planes(digits))
        else:
            masks, carries, out = self._word_space(heights, widths)
            _unit.by_words(*job, masks, carries, out)
        return out

    def _word_space(self, heights: Array, widths: Array) -> tuple[Array, Array, Array]:
        masks = self._vectors(math.ceil(widths[-1] / WORD_BITS), self._mask_rows)
        return masks, self._vectors(heights.max(), 2), self._results(heights, widths)

    def _plane_space(self, heights: Array, widths: Array) -> tuple[Array, Array, Array]:
        masks = self._planes(math.ceil(widths[-1] / STRIP), self._mask_rows, STRIP)
        out = self._planes(len(heights), math.ceil(len(widths) / PLANE_BITS), WORD_BITS)
        return masks, self._planes(heights.max(), 2), out

    def _planes(self, *shape: int) -> Array:
        return lane_array(shape, self.dtype, PLANE_BYTES)

    def _planes_win(self, heights: Array, widths: Array) -> bool:
        """Compare the two kernels' operations, padding included. A vector is two registers."""
        if self._mask_rows * widths[-1] * PLANE_BYTES > PROFILE_BYTES:
            return False
        rows, cells = len(heights), heights.sum()
        a_column = _PLANE_CELL * cells + _PLANE_COLUMN * rows + self._mask_rows
        planes = (a_column * longest_of_batches(widths, PLANE_BITS) + _PLANE_RESULT * rows).sum()
        words = np.ceil(longest_of_batches(widths, lane_count(self.dtype)) / WORD_BITS)
        return planes < 2 * cells * np.where(words > 1, _CARRIED_WORD * words, _LONE_WORD).sum()
