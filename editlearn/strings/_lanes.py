"""Setting up the lane kernels: which one suits some costs, and the memory that it works in.

A `matrix` here is a dense table of costs by (source code, target code).
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ..core._encoded import Encoded
from ..core._table import EMPTY
from ..runtime._arrays import Array
from ..runtime._simd import PLANE_BYTES, VECTOR_BYTES, lane_array, lane_count
from ..runtime._threads import checkpoint, stop_flag
from ._encoding import Strings
from .kernels import _affine_sums as _affine_sum_kernels
from .kernels import _band as _band_kernels
from .kernels import _lanes as kernels
from .kernels import _unit as _unit_kernels
from .kernels._lanes import STRIP
from .kernels._unit import PLANE_BITS, WORD_BITS

_PROFILE_BYTES = 2**27
_FEWEST_TARGETS = 3

_Job = tuple[Strings, Array, Strings, Array, Array]  # the first arguments of every kernel


class Lanes(ABC):
    """A way to fill blocks of a matrix with one target in each lane.

    A score is ``source_terms[i] + target_terms[j] + factor * (the kernel's result)``.
    """

    vector_speed = 4e8  # rough vectors of cells a second

    def __init__(self, sources: Encoded, targets: Encoded, table: Array) -> None:
        self.sources, self.targets = sources, targets
        self.table = np.ascontiguousarray(table)
        self.dtype = self.table.dtype
        self.source_terms, self.target_terms = np.zeros(len(sources)), np.zeros(len(targets))
        self.factor = 1.0

    @property
    def speed(self) -> float:
        """Rough cells a second."""
        return self.vector_speed * lane_count(self.dtype)

    def seconds(self, heights: Array, widths: Array) -> float:
        """Estimate the time of a block of these lengths, idle lanes included."""
        columns = _longest_of_batches(np.sort(widths), lane_count(self.dtype))
        return float(heights.sum()) * float(columns.sum()) / self.vector_speed

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        """Score one block, or return False if it is better done a pair at a time."""
        heights, widths = self.sources.sizes[rows], self.targets.sizes[columns]
        if len(widths) < _FEWEST_TARGETS or not self._suits(heights, int(widths.max())):
            return False
        order = np.argsort(widths, kind="stable")
        job = (
            Strings(self.sources.codes, self.sources.offsets),
            np.arange(rows.start, rows.stop),
            Strings(self.targets.codes, self.targets.offsets),
            order + columns.start,
            self.table,
        )
        values = self._compute(job, heights, widths[order])
        checkpoint()
        terms = self.source_terms[rows], self.target_terms[columns]
        kernels.unsort(values.reshape(len(out), -1), np.argsort(order), self.factor, *terms, out)
        return True

    def _suits(self, heights: Array, width: int) -> bool:
        """Tell whether the profile fits in memory, and is used enough to repay its making."""
        symbols = len(self.table)
        return symbols * width * VECTOR_BYTES <= _PROFILE_BYTES and symbols <= 2 * heights.sum()

    @abstractmethod
    def _compute(self, job: _Job, heights: Array, widths: Array) -> Array:
        """Run the kernel on sources and sorted targets of these lengths."""

    def _vectors(self, *shape: int) -> Array:
        return lane_array(shape, self.dtype)

    def _profile(self, widths: Array) -> Array:
        return self._vectors(math.ceil(widths[-1] / STRIP), len(self.table), STRIP)

    def _results(self, heights: Array, widths: Array) -> Array:
        return self._vectors(len(heights), math.ceil(len(widths) / lane_count(self.dtype)))

    def _add_gaps(self, matrix: Array) -> None:
        """Start each score from the cost of deleting the source and inserting the target."""
        self.source_terms = self.sources.totals(matrix[:, EMPTY])
        self.target_terms = self.targets.totals(matrix[EMPTY])


class UnitLanes(Lanes):
    """Unit costs, by whichever bit-parallel kernel has less to do on a block."""

    vector_speed = 4e9

    def __init__(self, sources: Encoded, targets: Encoded) -> None:
        codes = {symbol: code for code, symbol in enumerate(sources.symbols, 1)}
        table = np.array([EMPTY, *(codes.get(symbol, EMPTY) for symbol in targets.symbols)])
        super().__init__(sources, targets, table)
        self.dtype = np.dtype(np.uint16)
        self.source_terms += sources.sizes
        self.target_terms += targets.sizes
        self.factor = -1.0
        self._mask_rows = len(sources.symbols) + 2

    def _suits(self, heights: Array, width: int) -> bool:
        masks = self._mask_rows * math.ceil(width / WORD_BITS) * VECTOR_BYTES
        return 2 * min(heights.max(), width) < 2**WORD_BITS and masks <= _PROFILE_BYTES

    def _compute(self, job: _Job, heights: Array, widths: Array) -> Array:
        height, width = int(heights.max()), int(widths[-1])
        if not self._planes_win(heights, widths):
            masks = self._vectors(math.ceil(width / WORD_BITS), self._mask_rows)
            out = self._results(heights, widths)
            _unit_kernels.by_words(*job, masks, self._vectors(height, 2), out)
            return out
        planes = partial(lane_array, dtype=self.dtype, width=PLANE_BYTES)
        masks = planes((math.ceil(width / STRIP), self._mask_rows, STRIP))
        out = planes((len(heights), math.ceil(len(widths) / PLANE_BITS), WORD_BITS))
        counter = planes((max(2 * min(height, width), 1).bit_length(),))
        _unit_kernels.by_planes(*job, masks, planes((height, 2)), out, counter)
        return out

    def _planes_win(self, heights: Array, widths: Array) -> bool:
        """Compare the two kernels' operations on registers, padding and overheads included."""
        if self._mask_rows * widths[-1] * PLANE_BYTES > _PROFILE_BYTES:
            return False
        columns = _longest_of_batches(widths, PLANE_BITS)
        planes = (columns * (8 * heights.sum() + 30 * len(heights) + self._mask_rows)).sum()
        planes += 400 * len(columns) * len(heights)
        words = np.ceil(_longest_of_batches(widths, lane_count(self.dtype)) / WORD_BITS)
        return planes < 2 * np.where(words > 1, 22 * words, 15).sum() * heights.sum()


class RealLanes(Lanes):
    """Any costs, in float64 or float32."""

    def __init__(self, sources: Encoded, targets: Encoded, matrix: Array, dtype: DTypeLike) -> None:
        with np.errstate(over="ignore"):
            table = matrix.astype(dtype, order="C")
        self.delete = table[:, EMPTY].copy()
        # Capped, so that the kernel's bounds stay finite where gaps are forbidden.
        down, across = (float(side[1:].min(initial=1e30)) for side in (self.delete, table[EMPTY]))
        self.gaps = down, across
        table[:, EMPTY] = math.inf
        table[EMPTY, EMPTY] = 0.0
        super().__init__(sources, targets, table)

    def _compute(self, job: _Job, heights: Array, widths: Array) -> Array:
        column, out = self._vectors(heights.max() + 2), self._results(heights, widths)
        _band_kernels.real_costs(
            *job, self._profile(widths), column, out, self.delete, self.gaps, None
        )
        return out


class AffineLanes(RealLanes):
    """Any costs with affine gaps. The table's extra row prices the first insertion of a run."""

    def __init__(
        self, sources: Encoded, targets: Encoded, matrix: Array, dtype: DTypeLike, gap_open: float
    ) -> None:
        matrix = np.vstack([matrix, gap_open + matrix[EMPTY]])
        matrix[-1, EMPTY] = math.inf  # no symbol, so it must not count as the cheapest deletion
        first_delete = gap_open + matrix[:, EMPTY]
        steps = sources.sizes.max(initial=0) + targets.sizes.max(initial=0)
        if _fits_float32(np.r_[matrix.ravel(), first_delete], steps):
            dtype = np.float32
        super().__init__(sources, targets, matrix, dtype)
        self.table[-1, EMPTY] = 0.0
        with np.errstate(over="ignore"):
            self.first_delete = first_delete.astype(dtype)
        self.vector_speed /= 2

    def _compute(self, job: _Job, heights: Array, widths: Array) -> Array:
        column, out = self._vectors(heights.max() + 2), self._results(heights, widths)
        affine = self.first_delete, self._vectors(len(column))
        _band_kernels.real_costs(
            *job, self._profile(widths), column, out, self.delete, self.gaps, affine
        )
        return out


class IntegerLanes(Lanes):
    """Small whole costs, or costs in steps of 1/2 to 1/256, exactly and in 8 or 16 bits."""

    @classmethod
    def of(cls, sources: Encoded, targets: Encoded, matrix: Array) -> IntegerLanes | None:
        """Return the lanes for these costs, or None if they are not of that kind."""
        with np.errstate(over="ignore"):
            gaps = matrix[:, [EMPTY]] + matrix[EMPTY]
        if gaps.max() > 2**16:
            return None
        costs = np.minimum(matrix, gaps)  # a dearer substitution is never used
        if (scale := _whole_scale(costs)) is None:
            return None
        savings = (gaps - costs) * scale
        # The kernel adds a strip of savings within a lane, and their total in 32 bits.
        dtype = np.min_scalar_type(int(STRIP * savings.max()))
        shorter = min(sources.sizes.max(initial=0), targets.sizes.max(initial=0))
        if dtype.itemsize > 2 or savings.max() * shorter >= 2**32:
            return None
        lanes = cls(sources, targets, savings.astype(dtype))
        lanes._add_gaps(matrix)
        lanes.factor = -1 / scale
        return lanes

    def _compute(self, job: _Job, heights: Array, widths: Array) -> Array:
        out = self._results(heights, widths).astype(np.uint32)
        kernels.integer_savings(*job, self._profile(widths), self._vectors(heights.max() + 1), out)
        return out


class SumLanes(Lanes):
    """-ln of the sum over all alignments, for finite gap costs; not finite on overflow."""

    def __init__(self, sources: Encoded, targets: Encoded, matrix: Array) -> None:
        odds = np.exp(matrix[:, [EMPTY]] + matrix[EMPTY] - matrix)
        odds[:, EMPTY] = 0.0
        super().__init__(sources, targets, odds)
        self._add_gaps(matrix)
        self.factor = -1.0

    def _compute(self, job: _Job, heights: Array, widths: Array) -> Array:
        column, bottom = self._vectors(heights.max(), 2), self._vectors(widths[-1] + STRIP)
        out = self._results(heights, widths)
        kernels.log_sums(*job, self._profile(widths), column, out, bottom, stop_flag())
        return out


class AffineSumLanes(SumLanes):
    """The same sum with affine gaps."""

    vector_speed = 2e8

    def __init__(self, sources: Encoded, targets: Encoded, matrix: Array, gap_open: float) -> None:
        super().__init__(sources, targets, matrix)
        self.source_terms += gap_open
        self.weight = math.exp(-gap_open)

    def _compute(self, job: _Job, heights: Array, widths: Array) -> Array:
        column, bottom = self._vectors(heights.max(), 3), self._vectors(widths[-1] + STRIP)
        out = self._results(heights, widths)
        _affine_sum_kernels.log_sums(
            *job, self._profile(widths), column, out, bottom, self.weight, stop_flag()
        )
        return out


def _fits_float32(costs: Array, steps: int) -> bool:
    """Tell whether every sum of so many of these costs is exact in float32."""
    finite = costs[np.isfinite(costs)]
    if finite.max() > 2**24:
        return False
    scale = _whole_scale(finite)
    return scale is not None and finite.max() * scale * steps <= 2**24


def _whole_scale(costs: Array) -> float | None:
    """Return the least power of two, up to 256, that makes all these costs whole."""
    scales = (2.0**bits for bits in range(9))
    return next((s for s in scales if np.array_equal(costs * s, np.rint(costs * s))), None)


def _longest_of_batches(widths: Array, lanes: int) -> Array:
    return np.maximum.reduceat(widths, np.arange(0, len(widths), lanes))
