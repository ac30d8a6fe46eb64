"""A cost for each substitution, deletion and insertion of one symbol."""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._options import FreeEnds
from ...core._prices import table_of
from ...core._scorer import SumScorer
from ...runtime._arrays import Array
from ...runtime._threads import run_one
from .._encoding import CodedPairs
from .._script import Steps
from ..long._long_pairs import LongPair
from ..sums._scorer import LinearSums
from ..unit._shortcut import WordRoute, route_for
from ..weighted import _pairs, _partners, _trace
from ..weighted._lane_tables import IntegerLanes, Lanes, RealLanes, Sides
from ..weighted._stretch_lanes import IntegerStretchLanes, RealStretchLanes
from ._base import EditModel


class LinearModel(EditModel):
    """The weighted edit distance."""

    is_reversible = is_bounded = is_plain = True
    long_pair = LongPair
    opening: float | None = None  # as kernels take `gap_open`

    def distance(self, x: Array, y: Array, code_count: int) -> float:
        if self.long_pair.suits(len(x), len(y)):
            job = x, y, table_of(self.costs), self.opening, code_count, self.free_ends
            return self.long_pair(*job).distance()
        work = partial(self._short_distance, x, y, code_count)
        return run_one(work, len(x) * len(y) / self.pair_speed)

    def trace(self, x: Array, y: Array, code_count: int) -> Steps:
        return self.priced_trace(x, y, code_count, self.costs)

    def priced_trace(self, x: Array, y: Array, code_count: int, prices: EditCosts) -> Steps:
        """Return our cheapest alignment, with the prices that any costs give its steps."""
        moves, reached = self._moves(x, y, code_count, self.free_ends)
        start = reached if self.free_ends and self.free_ends.start else 0
        end = reached + int(np.count_nonzero(moves != _trace.DELETE))
        steps = _trace.steps(x, y[:end], start, table_of(prices), prices.gap_open, moves)
        return Steps(*steps, (start, end))

    def distances(self, pairs: CodedPairs) -> Array:
        long = self.long_pair.suits(pairs.heights, pairs.widths)
        return pairs.by_length(long, self._short_distances, super().distances)

    def partners(self, pairs: CodedPairs) -> Array:
        if np.any(pairs.heights * pairs.widths >= self.long_pair.fewest_cells):
            return super().partners(pairs)
        return _partners.partners(*pairs.arrays, table_of(self.costs), self.opening, self.free_ends)

    def lanes(self, sides: Sides, dtype: DTypeLike) -> Lanes | None:
        if (matrix := sides.matrix()) is None:
            return None
        whole = IntegerStretchLanes if self.free_ends else IntegerLanes
        return whole.of(sides, matrix, self.costs.gap_open) or self._real_lanes(
            sides, matrix, dtype
        )

    def word_route(self) -> WordRoute:
        return route_for(self.costs)

    def seconds_if_long(self, heights: Array, widths: Array) -> float | None:
        if not self.long_pair.suits(heights.max(initial=0), widths.max(initial=0)):
            return None
        long = self.long_pair.suits(heights[:, None], widths)
        speeds = np.where(long, self.long_pair.speed, self.pair_speed)
        return float((np.outer(heights, widths) / speeds).sum())

    def sums(self, sources: Encoded, targets: Encoded, end_cost: float) -> SumScorer:
        return LinearSums(sources, targets, self.costs, end_cost, self.free_ends)

    def _real_lanes(self, sides: Sides, matrix: Array, dtype: DTypeLike) -> Lanes:
        return (RealStretchLanes if self.free_ends else RealLanes)(sides, matrix, dtype)

    def _moves(
        self, x: Array, y: Array, code_count: int, free: FreeEnds | None
    ) -> tuple[Array, int]:
        """Return the cheapest moves from last to first, and the column where they reach row 0."""
        table, opening = table_of(self.costs), self.opening
        if len(x) * len(y) < self.long_pair.fewest_cells:  # however thin: the table is what counts
            top = _trace.first_row(y, table, opening, free)
            return _trace.trace(x, y, table, opening, top, -len(x), len(y), 0, free)[:2]
        pair = self.long_pair(x, y, table, opening, code_count, free)
        if not (free and free.end):
            return pair.alignment()
        return self._moves(x, y[: pair.last_row().argmin()], code_count, free._replace(end=False))

    def _short_distance(self, x: Array, y: Array, code_count: int) -> float:
        return _pairs.distance(x, y, table_of(self.costs), self.opening, self.free_ends)

    def _short_distances(self, pairs: CodedPairs) -> Array:
        return _pairs.distances(*pairs.arrays, table_of(self.costs), self.opening, self.free_ends)
