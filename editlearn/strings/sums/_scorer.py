"""The sum over all alignments of sequences, and its expected counts."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...core._costs import EditCosts
from ...core._counts import Counts
from ...core._encoded import Encoded
from ...core._options import FreeEnds
from ...core._scorer import LowerBound, PricedSums
from ...core._table import EMPTY, lookup_all
from ...runtime._arrays import Array
from .._scorers import LaneScorer
from ..weighted._lane_tables import Sides
from . import _affine_sums, _sums
from ._long_sums import LogSum, ScaledSum
from ._sum_lanes import AffineSumLanes, SumLanes
from ._sums import NO_TALLY, Tally

_LARGEST_GAP = 150.0  # with dearer gaps, a product of odds could leave the range of a float
_FEWEST_COUNTED = 64  # short pairs that repay setting up the lanes


class Sums(LaneScorer, PricedSums):
    """The forward score: scaled where gaps are allowed and nothing overflows, else in logs."""

    def __init__(
        self,
        sources: Encoded,
        targets: Encoded,
        costs: EditCosts,
        end_cost: float,
        free_ends: FreeEnds | None,
    ) -> None:
        super().__init__(sources, targets, costs, end_cost)
        self.free_ends = free_ends
        self._weights = self.table.weights()
        self._delete = lookup_all(self.table, self.source_codes, EMPTY)
        self._insert = lookup_all(self.table, EMPTY, self.target_codes)
        gaps = np.r_[self._delete[1:], self._insert[1:], costs.gap_open]
        self._scaled = np.all(gaps <= _LARGEST_GAP)
        if not self._scaled:
            self.pair_speed = 2e7  # a cell takes several exponentials and logarithms

    @property
    def _longest_short(self) -> int:
        """The length beyond which a pair goes a few rows at a time, to save memory."""
        return 512  # the whole table is kept

    def _short_logs(self, first: Array, second: Array, weights: Array, tally: Tally) -> Array:
        """Return ln F of short pairs, and add the edits of those that do not overflow."""
        pairs, w = self._coded(first, second).arrays, math.exp(-self.costs.gap_open)
        return _affine_sums.scaled_sums(
            *pairs, self._weights, w, self.code_count, weights, tally, self.free_ends
        )

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if not self._lanes or not self._lanes.fill(rows, columns, out):
            super().block(rows, columns, out)
            return
        out += self.end_cost
        if not np.isfinite(out).all():
            i, j = np.nonzero(~np.isfinite(out))
            out[i, j] = self.pairs(i + rows.start, j + columns.start)

    def pairs(self, first: Array, second: Array) -> Array:
        return self._sum(first, second, np.ones(len(first)), NO_TALLY)

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        weights = np.ones(len(first)) if weights is None else weights
        tally = Tally(self._new_counts(), np.zeros(1))
        scores = self._sum(first, second, weights, tally)
        openings = tally.openings[0] if self.costs.gap_open else 0.0
        return scores, Counts(tally.edits[:-1, :-1], openings, weights[np.isfinite(scores)].sum())

    def _sum(self, first: Array, second: Array, weights: Array, tally: Tally) -> Array:
        gap_open, scores = self.costs.gap_open, np.full(len(first), np.nan)
        if self._scaled:
            lengths = np.maximum(self.sources.sizes[first], self.targets.sizes[second])
            if (short := lengths <= self._longest_short).any():
                logs = self._short_logs(first[short], second[short], weights[short], tally)
                scores[short] = -logs
            for k, x, y in self._each(first, second, ~short):
                pair = ScaledSum(x, y, self._weights, gap_open, self.free_ends, self.code_count)
                scores[k] = pair.score(weights[k], tally)
            deleted = self.sources.totals(self._delete, first)
            scores += deleted + self.targets.totals(self._insert, second)
        for k, x, y in self._each(first, second, ~np.isfinite(scores)):
            scores[k] = LogSum(x, y, self.table, gap_open, self.free_ends).score(weights[k], tally)
        return scores + self.end_cost

    def _each(self, first: Array, second: Array, mask: Array) -> list[tuple[int, Array, Array]]:
        """List the place and the codes of each pair that a mask marks."""
        if not len(places := np.flatnonzero(mask)):
            return []
        pairs = self._coded(first[places], second[places]).each()
        return [(k, x, y) for k, (x, y) in zip(places.tolist(), pairs, strict=True)]


class LinearSums(Sums):
    """Without `gap_open`, one state is enough."""

    _lanes: SumLanes | None

    @property
    def _longest_short(self) -> int:
        if self.free_ends:
            return super()._longest_short
        return 8192 if self.code_count <= 256 else 1024  # each symbol takes a row of odds

    def lower_bounds(self) -> list[LowerBound]:
        return [LowerBound(self, is_sum=True, shift=self.end_cost, free_ends=self.free_ends)]

    def rescore(self, first: Array, second: Array) -> Array:
        """Lanes round otherwise than single pairs, which could turn a tie, so use them here too."""
        if not self._lanes or (scores := self._lanes.pairs(first, second)) is None:
            return self.pairs(first, second)
        scores += self.end_cost
        if len(lost := np.flatnonzero(~np.isfinite(scores))):
            scores[lost] = self.pairs(first[lost], second[lost])
        return scores

    def _make_lanes(self, sides: Sides) -> SumLanes | None:
        if self.free_ends:  # which the kernel has for the lanes alone
            sides = replace(sides, few_targets=0)
        matrix = sides.matrix() if self._scaled else None
        return None if matrix is None else SumLanes(sides, matrix)

    def _short_logs(self, first: Array, second: Array, weights: Array, tally: Tally) -> Array:
        if self.free_ends:  # the kernel with one state knows only whole targets
            return super()._short_logs(first, second, weights, tally)
        logs, rest = np.empty(len(first)), np.ones(len(first), bool)
        if len(tally.edits) and (lanes := self._counting_lanes(len(first))):
            lengths = np.maximum(self.sources.sizes[first], self.targets.sizes[second])
            if (short := lengths <= lanes.longest_counted).sum() >= _FEWEST_COUNTED:
                logs[short], counts = lanes.counted(first[short], second[short], weights[short])
                last, rest = len(tally.edits) - 1, ~short
                a, b = np.minimum(self.source_codes, last), np.minimum(self.target_codes, last)
                np.add.at(
                    tally.edits.reshape(-1), (a[:, None] * (last + 1) + b).ravel(), counts.ravel()
                )
        if rest.any():
            job = *self._coded(first[rest], second[rest]).arrays, self._weights, self.code_count
            logs[rest] = _sums.scaled_sums(*job, weights[rest], tally.edits)
        if len(tally.edits):
            done = np.isfinite(logs)
            self._count_gaps(first[done], second[done], weights[done], tally.edits)
        return logs

    def _counting_lanes(self, pairs: int) -> SumLanes | None:
        """Return the lanes, if so many short pairs would repay a table of all odds."""
        entries = len(self.source_codes) * len(self.target_codes)
        return self._lanes if pairs >= max(_FEWEST_COUNTED, entries / 32) else None


class AffineSums(Sums):
    """With `gap_open`, three states."""

    pair_speed = 2e8

    def _make_lanes(self, sides: Sides) -> SumLanes | None:
        matrix = sides.matrix() if self._scaled and not self.free_ends else None
        return None if matrix is None else AffineSumLanes(sides, matrix, self.costs.gap_open)
