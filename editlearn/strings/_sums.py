"""The sum over all alignments of sequences, and its expected counts."""

from __future__ import annotations

import numpy as np

from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._scorer import SumScorer
from ..core._table import EMPTY, lookup_all
from ..runtime._arrays import Array
from ._lanes import Lanes, SumLanes
from ._long_sums import NO_COUNTS, LogSum, ScaledSum
from ._scorers import LaneScorer
from .kernels import _sums as _sum_kernels

_LARGEST_GAP = 150.0  # with dearer gaps, a product of odds could leave the range of a float


class Sums(LaneScorer, SumScorer):
    """The forward score: scaled where gaps are allowed and nothing overflows, else in logs."""

    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts, stop: float) -> None:
        super().__init__(sources, targets, costs, stop)
        self._weights = self.table.weights()
        delete = lookup_all(self.table, self.source_codes, EMPTY)
        insert = lookup_all(self.table, EMPTY, self.target_codes)
        self._scaled = np.all(np.r_[delete[1:], insert[1:], costs.gap_open] <= _LARGEST_GAP)
        self._gaps = sources.totals(delete), targets.totals(insert)
        if not self._scaled:
            self.pair_speed = 2e7

    @property
    def _longest_short(self) -> int:
        """The length beyond which a pair goes a few rows at a time, to save memory."""
        return 8192 if self.code_count <= 256 else 1024  # each symbol takes a row of odds

    def _make_lanes(self, sources: Encoded, targets: Encoded) -> Lanes | None:
        matrix = self._matrix() if self._scaled else None
        return None if matrix is None else self._lanes_of(sources, targets, matrix)

    def _lanes_of(self, sources: Encoded, targets: Encoded, matrix: Array) -> Lanes:
        return SumLanes(sources, targets, matrix)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if self._fill_by_lanes(rows, columns, out):
            out += self.stop
            if not np.isfinite(out).all():
                i, j = np.nonzero(~np.isfinite(out))
                out[i, j] = self.pairs(i + rows.start, j + columns.start)
        else:
            SumScorer.block(self, rows, columns, out)

    def pairs(self, first: Array, second: Array) -> Array:
        return self._sum(first, second, np.ones(len(first)), NO_COUNTS)

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Array]:
        weights = np.ones(len(first)) if weights is None else weights
        counts = self._new_counts()
        scores = self._sum(first, second, weights, counts)
        if not self.costs.gap_open:
            counts[EMPTY, EMPTY] = weights[np.isfinite(scores)].sum()
        return scores, counts[:-1, :-1]

    def _sum(self, first: Array, second: Array, weights: Array, counts: Array) -> Array:
        gap_open, scores = self.costs.gap_open, np.full(len(first), np.nan)
        if self._scaled:
            lengths = np.maximum(self.sources.sizes[first], self.targets.sizes[second])
            if (short := lengths <= self._longest_short).any():
                logs = self._short_logs(first[short], second[short], weights[short], counts)
                scores[short] = -logs
            for k in np.flatnonzero(~short):
                x, y = self._pair(first[k], second[k])
                pair = ScaledSum(x, y, self._weights, gap_open, self.code_count)
                scores[k] = pair.score(weights[k], counts)
            scores += self._gaps[0][first] + self._gaps[1][second]
        for k in np.flatnonzero(~np.isfinite(scores)):
            x, y = self._pair(first[k], second[k])
            scores[k] = LogSum(x, y, self.table, gap_open).score(weights[k], counts)
        return scores + self.stop

    def _short_logs(self, first: Array, second: Array, weights: Array, counts: Array) -> Array:
        """Return ln F of short pairs, and add the edits of those that do not overflow."""
        logs = _sum_kernels.scaled_sums(
            *self.strings, first, second, self._weights, self.code_count, weights, counts
        )
        if len(counts):
            done = np.isfinite(logs)
            self._count_gaps(first[done], second[done], weights[done], counts)
        return logs
