"""Unit costs, whose tables fit in bit vectors."""

from __future__ import annotations

from dataclasses import replace

from numpy.typing import DTypeLike

from ...runtime._arrays import Array
from .._encoding import CodedPairs
from ..long._long_pairs import LongUnitPair
from ..unit import _bits
from ..unit._unit_lanes import UnitLanes
from ..weighted._lane_tables import Lanes, Sides
from ..weighted._stretch_lanes import UnitStretchLanes
from ._linear import LinearModel


class UnitModel(LinearModel):
    """The Levenshtein distance."""

    pair_speed = 5e9  # a step of Myers' recurrence fills 64 cells, of which short words use few
    long_pair = LongUnitPair

    def lanes(self, sides: Sides, dtype: DTypeLike) -> Lanes:
        if self.free_ends:
            return UnitStretchLanes(replace(sides, few_targets=UnitStretchLanes.few_targets))
        return UnitLanes(sides)

    def _short_distance(self, x: Array, y: Array, code_count: int) -> float:
        return _bits.distance(x, y, code_count, self.free_ends)

    def _short_distances(self, pairs: CodedPairs) -> Array:
        return _bits.distances(*pairs.arrays, pairs.code_count, self.free_ends)
