"""The sum over all alignments of sequences, and its expected counts."""

from __future__ import annotations

import numpy as np

from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._scorer import SumScorer
from ..core._table import EMPTY, Array, lookup_all
from . import _sum_kernels
from ._lanes import Lanes, SumLanes
from ._scorers import LaneScorer, check_table

_LARGEST_GAP = 150.0  # with dearer gaps, a product of odds could leave the range of a float
_NO_COUNTS = np.zeros((0, 0))


class Sums(LaneScorer, SumScorer):
    """The forward score: scaled where gaps are allowed and nothing overflows, else in logs."""

    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts, stop: float) -> None:
        super().__init__(sources, targets, costs, stop)
        self._weights = self.table.weights()
        delete = lookup_all(self.table, self.source_codes, EMPTY)
        insert = lookup_all(self.table, EMPTY, self.target_codes)
        self._scaled = np.all(np.r_[delete[1:], insert[1:]] <= _LARGEST_GAP)
        self._gaps = sources.totals(delete), targets.totals(insert)
        if not self._scaled:
            self.pair_speed = 2e7

    def _make_lanes(self, sources: Encoded, targets: Encoded) -> Lanes | None:
        matrix = self._matrix() if self._scaled else None
        return None if matrix is None else SumLanes(sources, targets, matrix)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if self._fill_by_lanes(rows, columns, out):
            out += self.stop
            if not np.isfinite(out).all():
                i, j = np.nonzero(~np.isfinite(out))
                out[i, j] = self.pairs(i + rows.start, j + columns.start)
        else:
            SumScorer.block(self, rows, columns, out)

    def pairs(self, first: Array, second: Array) -> Array:
        return self._sum(first, second, np.ones(len(first)), _NO_COUNTS)

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Array]:
        weights = np.ones(len(first)) if weights is None else weights
        counts = self._new_counts()
        scores = self._sum(first, second, weights, counts)
        counts[EMPTY, EMPTY] = weights[np.isfinite(scores)].sum()
        return scores, counts[:-1, :-1]

    def _sum(self, first: Array, second: Array, weights: Array, counts: Array) -> Array:
        xs, ys = self.strings
        scores = np.full(len(first), np.nan)
        if self._scaled:
            rows = min(self.sources.sizes[first].max(initial=0), self.code_count)
            check_table(rows, self.targets.sizes[second].max(initial=0), 16)
            self._check_tables(first, second, 0.5 if len(counts) else 0)
            scores = self._gaps[0][first] + self._gaps[1][second]
            scores -= _sum_kernels.scaled_sums(
                xs, ys, first, second, self._weights, self.code_count, weights, counts
            )
            if len(counts):
                done = np.isfinite(scores)
                self._count_gaps(first[done], second[done], weights[done], counts)
        for k in np.flatnonzero(~np.isfinite(scores)):
            x, y = xs.codes[self.sources.span(first[k])], ys.codes[self.targets.span(second[k])]
            check_table(len(x), len(y), 8 if len(counts) else 0)
            scores[k] = _sum_kernels.soft_distance(x, y, self.table, weights[k], counts)
        return scores + self.stop
