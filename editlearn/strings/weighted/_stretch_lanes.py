"""Setting up the lane kernels of distances with free ends."""

from __future__ import annotations

from ...core._options import FreeEnds
from ...runtime._arrays import Array
from ...runtime._simd import PLANE_BYTES, VECTOR_BYTES
from ..unit import _unit_stretches
from ..unit._unit import PLANE_BITS, WORD_BITS
from ..unit._unit_lanes import UnitLanes
from . import _stretches
from ._lane_tables import PROFILE_BYTES, AffineLanes, IntegerLanes, Job, Lanes, RealLanes, Sides


class _StretchLanes(Lanes):
    free: FreeEnds

    def _suits(self, heights: Array, width: int) -> bool:
        """A whole genome may be one row, and each of its symbols takes up to two vectors."""
        return 2 * heights.max() * VECTOR_BYTES <= PROFILE_BYTES and super()._suits(heights, width)

    def _terms(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Savings are against deleting the source alone."""
        of_rows, of_columns = super()._terms(rows, columns)
        return (0 * of_rows, of_columns) if self.swapped else (of_rows, 0 * of_columns)


class RealStretchLanes(_StretchLanes, RealLanes):
    """Any costs."""

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        column, out = self._vectors(heights.max() + 1), self._results(heights, widths)
        space = self._profile(widths), column, out, self.delete, self._affine(len(column))
        _stretches.real_costs(*job, *space, self.free, self.swapped)
        return out


class AffineStretchLanes(RealStretchLanes, AffineLanes):
    """Any costs with affine gaps."""


class IntegerStretchLanes(_StretchLanes, IntegerLanes):
    """Costs on a coarse grid."""


class UnitStretchLanes(_StretchLanes, UnitLanes):
    """Unit costs, with targets in the bits of planes, or else sources in the lanes of words."""

    few_targets = PLANE_BITS // 4  # a quarter of a plane takes as long as whole words would

    def __init__(self, sides: Sides) -> None:
        super().__init__(sides)
        if not self.swapped:  # a scalar word fills as many cells a step as so many bits of a plane
            self.fewest_lanes = 12

    def _suits(self, heights: Array, width: int) -> bool:
        if self.swapped:  # `excess` is at most the source's length, if the start is free
            fits = self.free.start or heights.max() < 2**WORD_BITS
            source = width
        else:
            fits = self._mask_rows * width * PLANE_BYTES <= PROFILE_BYTES
            source = heights.max()
        return fits and source < 2**WORD_BITS and super()._suits(heights, width)

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        if self.swapped:
            masks, carries, out = self._word_space(heights, widths)
            _unit_stretches.sources_in_words(*job, masks, carries, out, self.free)
            return out
        masks, column, out = self._plane_space(heights, widths)
        gain = max(int(heights.max()), 1)
        excess = gain if self.free.start else max(gain, int(widths[-1]))
        counters = self._planes(excess.bit_length()), self._planes(gain.bit_length())
        _unit_stretches.targets_in_planes(*job, masks, column, out, *counters, self.free)
        return out
