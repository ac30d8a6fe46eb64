"""What the Levenshtein script of a pair costs under other costs: the dissimilarity of GESL."""

from __future__ import annotations

import numpy as np

from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._options import FreeEnds
from ...core._scorer import LowerBound, Operations, Scorer, ScriptScorer
from ...core._table import EMPTY
from ...runtime._arrays import Array
from .._encoding import CodedPairs
from .._scorers import LaneScorer
from .._script import Steps
from ..models._unit import UnitModel
from ..weighted._lane_tables import Job, Lanes, Sides
from . import _bits, _fixed_scripts

_LONGEST_TRACED = 8192  # through bit vectors, which take a quarter of a byte a cell
_SHORT = 24  # at about this length, bit vectors and the walk back overtake the lanes


class _ScriptLanes(Lanes):
    """Words, whose whole tables in lanes take less than a walk back through each."""

    def _suits(self, heights: Array, width: int) -> bool:
        is_short = min(heights.mean(), width) <= _SHORT
        is_traced = max(heights.max(), width) <= _LONGEST_TRACED  # or the sums' order would differ
        return is_short and is_traced and super()._suits(heights, width)

    def _compute(self, job: Job, heights: Array, widths: Array) -> Array:
        column, bottom = self._vectors(heights.max(), 2), self._vectors(widths[-1] + 1)
        out = self._results(heights, widths)
        _fixed_scripts.script_costs(*job, self._profile(widths), column, out, bottom)
        return out


class FixedScripts(LaneScorer, ScriptScorer):
    """Short scripts are traced back through Myers' bit vectors."""

    pair_speed = 3e9  # that of unit costs, and the walk back

    def __init__(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, free_ends: FreeEnds | None
    ) -> None:
        super().__init__(sources, targets, costs)
        self.free_ends = free_ends

    def lower_bounds(self) -> list[LowerBound]:
        """No script costs less than the cheapest."""
        return [LowerBound(self, free_ends=self.free_ends)]

    def pairs(self, first: Array, second: Array) -> Array:
        pairs = self._coded(first, second)
        return pairs.by_length(_are_long(pairs), self._short_costs, self._long_costs)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if not self._lanes or not self._lanes.fill(rows, columns, out):
            Scorer.block(self, rows, columns, out)

    def block_speed(self) -> float:
        return self.pair_speed

    def _make_lanes(self, sides: Sides) -> Lanes | None:
        if self.costs.gap_open or self.free_ends or sides.swapped:
            return None
        if (prices := sides.matrix()) is None:
            return None
        units = self.source_codes[:, None] != self.target_codes
        return _ScriptLanes(sides, np.vstack([prices, units]))

    def operations(self, first: Array, second: Array) -> Operations:
        pairs = self._coded(first, second)
        long = _are_long(pairs)
        short = pairs.where(~long)
        most = short.heights.sum() + short.widths.sum()
        steps = _bits.script_operations(*short.arrays, self.code_count, most, self.free_ends)
        if long.any():
            steps[:, 0] = np.flatnonzero(~long)[steps[:, 0]]
            parts = [steps]
            for k, (x, y) in zip(np.flatnonzero(long), pairs.where(long).each(), strict=True):
                i, j = self._long_steps(x, y).places.T  # a gap is -1, where we put the empty symbol
                edits = np.full(len(i), k), np.append(x, EMPTY)[i], np.append(y, EMPTY)[j]
                parts.append(np.stack(edits, axis=1, dtype=steps.dtype))
            steps = np.concatenate(parts)
            steps = steps[np.argsort(steps[:, 0], kind="stable")]
        return Operations(*steps.T)

    def _short_costs(self, pairs: CodedPairs) -> Array:
        return _bits.script_costs(
            *pairs.arrays, self.code_count, self.table, self.costs.gap_open, self.free_ends
        )

    def _long_costs(self, pairs: CodedPairs) -> Array:
        return np.array([self._long_steps(x, y).prices.sum() for x, y in pairs.each()])

    def _long_steps(self, x: Array, y: Array) -> Steps:
        return UnitModel(UNIT, self.free_ends).priced_trace(x, y, self.code_count, self.costs)


def _are_long(pairs: CodedPairs) -> Array:
    return np.maximum(pairs.heights, pairs.widths) > _LONGEST_TRACED
