"""Setting up the lane kernels of distances: their tables, and the memory that they work in.

A `matrix` here is a dense table of costs by (code of a row's symbol, code of a column's symbol).
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ...core._encoded import Encoded
from ...core._options import FreeEnds
from ...core._rounding import grain
from ...core._table import EMPTY, Table, lookup_all
from ...runtime._arrays import Array
from ...runtime._simd import VECTOR_BYTES, lane_array, lane_count
from ...runtime._threads import checkpoint
from .._encoding import Strings
from .._lanes import STRIP, unsort
from . import _band, _savings

PROFILE_BYTES = 2**27
_DENSE_ENTRIES = 2**22

Job = tuple[Strings, Array, Strings, Array, Array]  # the first arguments of every kernel


@dataclass(frozen=True)
class Sides:
    """Two collections as lane kernels take them: the items of one are rows, the others lanes.

    Targets go in the lanes, unless they are too few to fill them.
    """

    sources: Encoded
    targets: Encoded
    source_codes: Array
    target_codes: Array
    table: Table
    free_ends: FreeEnds | None = None
    few_targets: int = 16  # the lanes of the widest vector of float64

    @property
    def swapped(self) -> bool:
        """Whether the sources are in the lanes."""
        return len(self.targets) < min(self.few_targets, len(self.sources))

    def matrix(self) -> Array | None:
        """Return the costs by the collections' own codes, unless the alphabets are too large."""
        if len(self.source_codes) * len(self.target_codes) > _DENSE_ENTRIES:
            return None
        matrix = lookup_all(self.table, self.source_codes[:, None], self.target_codes)
        matrix[EMPTY, EMPTY] = 0.0
        return matrix.T if self.swapped else matrix


class Lanes(ABC):
    """A way to fill blocks of a matrix with one pair in each lane.

    A score is ``a term for the row + a term for the column + factor * (the kernel's result)``.
    """

    vector_speed = 4e8  # vectors of cells a second: six operations on two registers, at 2.5 GHz
    fewest_lanes = 3  # fewer are faster a pair at a time
    factor = 1.0

    def __init__(self, sides: Sides, table: Array) -> None:
        self.swapped, self.free = sides.swapped, sides.free_ends
        self.rows, self.columns = sides.sources, sides.targets
        if self.swapped:
            self.rows, self.columns = self.columns, self.rows
        self.table = np.ascontiguousarray(table)
        self.dtype = self.table.dtype

    @property
    def speed(self) -> float:
        """Rough cells a second."""
        return self.vector_speed * lane_count(self.dtype)

    def seconds(self, sources: slice, targets: slice) -> float:
        """Estimate the time of a block, idle lanes included."""
        rows, columns = (targets, sources) if self.swapped else (sources, targets)
        widths = longest_of_batches(np.sort(self.columns.sizes[columns]), lane_count(self.dtype))
        return float(self.rows.sizes[rows].sum()) * float(widths.sum()) / self.vector_speed

    def fill(self, sources: slice, targets: slice, out: Array) -> bool:
        """Score one block, or return False if it is better done a pair at a time."""
        if self.swapped:
            sources, targets, out = targets, sources, out.T
        rows, columns = (np.arange(side.start, side.stop) for side in (sources, targets))
        heights, widths = self.rows.sizes[sources], self.columns.sizes[targets]
        if len(widths) < self.fewest_lanes or not self._suits(heights, int(widths.max())):
            return False
        order = np.argsort(widths, kind="stable")
        values = self._compute(self._job(rows, columns[order]), heights, widths[order])
        checkpoint()
        terms = self._terms(rows, columns)
        unsort(values.reshape(len(out), -1), np.argsort(order), self.factor, *terms, out)
        return True

    def _job(self, rows: Array, columns: Array) -> Job:
        xs, ys = (Strings(side.codes, side.offsets) for side in (self.rows, self.columns))
        return xs, rows, ys, columns, self.table

    def _suits(self, heights: Array, width: int) -> bool:
        """Tell whether the profile fits in memory, and is used enough to repay its making."""
        symbols = len(self.table)
        return symbols * width * VECTOR_BYTES <= PROFILE_BYTES and symbols <= 2 * heights.sum()

    @abstractmethod
    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        """Run the kernel on rows and sorted columns of these lengths."""

    def _terms(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        return np.zeros(len(rows)), np.zeros(len(columns))

    def _vectors(self, *shape: int) -> Array:
        return lane_array(shape, self.dtype)

    def _profile(self, widths: Array) -> Array:
        return self._vectors(math.ceil(widths[-1] / STRIP), len(self.table), STRIP)

    def _results(self, heights: Array, widths: Array) -> Array:
        return self._vectors(len(heights), math.ceil(len(widths) / lane_count(self.dtype)))


class SavingsLanes(Lanes):
    """Lanes whose kernel finds what a pair saves against deleting one and inserting the other."""

    factor = -1.0

    def __init__(self, sides: Sides, table: Array, matrix: Array) -> None:
        super().__init__(sides, table)
        self.gaps = matrix[:, EMPTY], matrix[EMPTY]

    def _terms(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        return self.rows.totals(self.gaps[0], rows), self.columns.totals(self.gaps[1], columns)


class RealLanes(Lanes):
    """Any costs, in float64 or float32."""

    def __init__(self, sides: Sides, matrix: Array, dtype: DTypeLike) -> None:
        with np.errstate(over="ignore"):
            table = matrix.astype(dtype, order="C")
        self.delete = table[:, EMPTY].copy()
        # Capped, so that the kernel's bounds stay finite where gaps are forbidden.
        down, across = (float(side[1:].min(initial=1e30)) for side in (self.delete, table[EMPTY]))
        self.gaps = down, across
        table[:, EMPTY] = math.inf
        table[EMPTY, EMPTY] = 0.0
        super().__init__(sides, table)

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        column, out = self._vectors(heights.max() + 2), self._results(heights, widths)
        profile, affine = self._profile(widths), self._affine(len(column))
        _band.real_costs(*job, profile, column, out, self.delete, self.gaps, affine)
        return out

    def _affine(self, height: int) -> tuple[Array, Array] | None:
        return None


class AffineLanes(RealLanes):
    """Any costs with affine gaps. The table's extra row prices the first insertion of a run."""

    vector_speed = Lanes.vector_speed / 2  # a cell takes twice the operations

    def __init__(self, sides: Sides, matrix: Array, dtype: DTypeLike, gap_open: float) -> None:
        matrix = np.vstack([matrix, gap_open + matrix[EMPTY]])
        matrix[-1, EMPTY] = math.inf  # no symbol, so it must not count as the cheapest deletion
        first_delete = gap_open + matrix[:, EMPTY]
        steps = sides.sources.longest + sides.targets.longest
        if _fits_float32(np.r_[matrix.ravel(), first_delete], steps):
            dtype = np.float32
        super().__init__(sides, matrix, dtype)
        self.table[-1, EMPTY] = 0.0
        with np.errstate(over="ignore"):
            self.first_delete = first_delete.astype(dtype)

    def _affine(self, height: int) -> tuple[Array, Array]:
        return self.first_delete, self._vectors(height)


class IntegerLanes(SavingsLanes):
    """Costs whose savings are small multiples of a power of two, exactly and in 8 or 16 bits."""

    def __init__(self, sides: Sides, table: Array, matrix: Array, step: float, q: float) -> None:
        super().__init__(sides, table, matrix)
        self.factor, self.gap_open, self.q = -step, q, int(q / step)
        self.rises = np.zeros(len(matrix), self.dtype)
        if self.free and self.swapped:
            self.rises[1:] = (matrix[1:, EMPTY] + q) / step
        if q:
            self.vector_speed = Lanes.vector_speed / 2.75  # eleven operations for four

    @classmethod
    def of(cls, sides: Sides, matrix: Array, gap_open: float) -> IntegerLanes | None:
        """Return the lanes for these costs, or None if they are not of that kind."""
        with np.errstate(over="ignore"):
            apart = matrix[:, [EMPTY]] + matrix[EMPTY] + 2 * gap_open
        costs = np.minimum(matrix, apart)  # a dearer substitution is never used
        length = sides.sources.longest + sides.targets.longest + STRIP
        if not float(apart.max()) * length < 2**52 * grain(costs, gap_open):
            return None  # sums would be rounded, and so depend on their order
        table = apart - costs
        table[EMPTY], table[:, EMPTY] = gap_open, 0.0
        table[EMPTY, EMPTY], rises = gap_open, np.zeros(1)
        if sides.free_ends:
            rises = gap_open + (matrix[:, EMPTY] if sides.swapped else matrix[EMPTY])
            table[EMPTY] = gap_open if sides.swapped else rises
        if gap_open:
            table = np.vstack([table, np.where(np.arange(table.shape[1]) == EMPTY, gap_open, 0.0)])
        step = grain(table, rises)
        most = (max(table.max(), rises.max() + gap_open, 2 * gap_open) + gap_open) / step
        if most >= 2**16 or most * length >= 2**31:
            return None
        table = (table / step).astype(np.min_scalar_type(int(most)))
        return cls(sides, table, matrix, step, gap_open)

    def _terms(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The border that savings are against opens one run."""
        of_rows, of_columns = super()._terms(rows, columns)
        if self.free and self.swapped:
            return of_rows, of_columns + self.gap_open * (self.columns.sizes[columns] > 0)
        return of_rows + self.gap_open * (self.rows.sizes[rows] > 0), of_columns

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        out = np.zeros(self._results(heights, widths).shape, np.uint32)
        space = self._profile(widths), self._vectors(heights.max()), out
        runs = self._vectors(heights.max()) if self.q else None
        _savings.savings(*job, *space, self.rises, self.q, runs, self.free, self.swapped)
        return out.view(np.int32)


def longest_of_batches(widths: Array, lanes: int) -> Array:
    """Return the length to which each batch of so many lanes is padded."""
    return np.maximum.reduceat(widths, np.arange(0, len(widths), lanes))


def _fits_float32(costs: Array, steps: int) -> bool:
    """Tell whether every sum of so many of these costs is exact in float32."""
    step = grain(costs)
    return 2**-100 < step < 2**100 and float(costs[costs < math.inf].max()) * steps <= 2**24 * step
