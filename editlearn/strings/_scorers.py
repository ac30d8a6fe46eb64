"""The scores of sequences, each sending a tile to the fastest kernel that can take it."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._limits import check_memory
from ..core._scorer import Operations, PricedScorer, ScriptScorer, SumScorer
from ..core._table import EMPTY, Array, lookup_all
from . import _bit_kernels, _pair_kernels, _sum_kernels
from ._encoding import Strings, Texts, warn_of_tokens
from ._lanes import IntegerLanes, Lanes, RealLanes, SumLanes, UnitLanes

_DENSE_ENTRIES = 2**22
_FEW_TARGETS = 16
_LARGEST_GAP = 150.0  # with dearer gaps, a product of odds could leave the range of a float
_NO_COUNTS = np.zeros((0, 0))


def check_table(height: int, width: int, bytes_a_cell: float) -> None:
    """Refuse to align a pair whose table would not fit in memory."""
    what = f"Aligning {height:,} symbols with {width:,}"
    way_out = "Compare shorter pieces; the distance alone needs no such table."
    check_memory(float(height) * width * bytes_a_cell, what, way_out)


class _StringScorer(PricedScorer):
    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts, *rest: Any) -> None:
        super().__init__(sources, targets, costs, *rest)
        if isinstance(sources, Texts) or isinstance(targets, Texts):
            other = targets if isinstance(sources, Texts) else sources
            warn_of_tokens(() if isinstance(other, Texts) else other.symbols, costs)

    @cached_property
    def strings(self) -> tuple[Strings, Strings]:
        """Both collections, in the costs' codes."""
        return (
            Strings(self.source_codes[self.sources.codes], self.sources.offsets),
            Strings(self.target_codes[self.targets.codes], self.targets.offsets),
        )

    def _check_tables(self, first: Array, second: Array, bytes_a_cell: float) -> None:
        height, width = self.sources.sizes[first], self.targets.sizes[second]
        check_table(height.max(initial=0), width.max(initial=0), bytes_a_cell)


class _LaneScorer(_StringScorer):
    """Fills blocks with lane kernels where it can, and a pair at a time otherwise."""

    @abstractmethod
    def _make_lanes(self, sources: Encoded, targets: Encoded) -> Lanes | None: ...

    @cached_property
    def _swapped(self) -> bool:
        """Whether the targets are too few to fill the lanes, so that the sources go there."""
        return len(self.targets) < min(_FEW_TARGETS, len(self.sources))

    @cached_property
    def _lanes(self) -> Lanes | None:
        if self._swapped:
            return self._make_lanes(self.targets, self.sources)
        return self._make_lanes(self.sources, self.targets)

    def _matrix(self) -> Array | None:
        """Return the costs by the lanes' own codes, unless the alphabets are too large."""
        if len(self.source_codes) * len(self.target_codes) > _DENSE_ENTRIES:
            return None
        matrix = lookup_all(self.table, self.source_codes[:, None], self.target_codes)
        matrix[EMPTY, EMPTY] = 0.0
        return matrix.T if self._swapped else matrix

    def block_speed(self) -> float:
        return self._lanes.speed if self._lanes else self.pair_speed

    def _fill_by_lanes(self, rows: slice, columns: slice, out: Array) -> bool:
        """Fill a block, or return False if lanes do not suit it."""
        block = (columns, rows, out.T) if self._swapped else (rows, columns, out)
        return self._lanes is not None and self._lanes.fill(*block)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if not self._fill_by_lanes(rows, columns, out):
            super().block(rows, columns, out)


class Distances(_LaneScorer):
    """The edit distance."""

    def __init__(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, dtype: DTypeLike
    ) -> None:
        super().__init__(sources, targets, costs)
        self.dtype = dtype
        if costs._is_unit:
            self.pair_speed = 5e9

    def _make_lanes(self, sources: Encoded, targets: Encoded) -> Lanes | None:
        if self.costs._is_unit:
            return UnitLanes(sources, targets)
        if (matrix := self._matrix()) is None:
            return None
        exact = IntegerLanes.of(sources, targets, matrix)
        return exact or RealLanes(sources, targets, matrix, self.dtype)

    def pairs(self, first: Array, second: Array) -> Array:
        if self.costs._is_unit:
            return _bit_kernels.distances(*self.strings, first, second, self.code_count)
        return _pair_kernels.distances(*self.strings, first, second, self.table)


class FixedScripts(_StringScorer, ScriptScorer):
    """The cost of the Levenshtein script, traced back through Myers' bit vectors."""

    pair_speed = 3e9

    def admit(self, first: Array, second: Array) -> None:
        self._check_tables(first, second, 1 / 4)

    def pairs(self, first: Array, second: Array) -> Array:
        return _bit_kernels.script_costs(*self.strings, first, second, self.code_count, self.table)

    def operations(self, first: Array, second: Array) -> Operations:
        most = self.sources.sizes[first].sum() + self.targets.sizes[second].sum()
        steps = _bit_kernels.script_operations(*self.strings, first, second, self.code_count, most)
        return Operations(*steps.T)


class Sums(_LaneScorer, SumScorer):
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
        return self._sum(first, second, _NO_COUNTS)

    def expected_counts(self, first: Array, second: Array) -> tuple[Array, Array]:
        counts = self._new_counts()
        scores = self._sum(first, second, counts)
        counts[EMPTY, EMPTY] = np.isfinite(scores).sum()
        return scores, counts[:-1, :-1]

    def _sum(self, first: Array, second: Array, counts: Array) -> Array:
        xs, ys = self.strings
        scores = np.full(len(first), np.nan)
        if self._scaled:
            rows = min(self.sources.sizes[first].max(initial=0), self.code_count)
            check_table(rows, self.targets.sizes[second].max(initial=0), 16)
            self._check_tables(first, second, 0.5 if len(counts) else 0)
            scores = self._gaps[0][first] + self._gaps[1][second]
            scores -= _sum_kernels.scaled_sums(
                xs, ys, first, second, self._weights, self.code_count, counts
            )
            if len(counts):
                self._count_gaps(first[np.isfinite(scores)], second[np.isfinite(scores)], counts)
        for k in np.flatnonzero(~np.isfinite(scores)):
            x, y = xs.codes[self.sources.span(first[k])], ys.codes[self.targets.span(second[k])]
            check_table(len(x), len(y), 8 if len(counts) else 0)
            scores[k] = _sum_kernels.soft_distance(x, y, self.table, counts)
        return scores + self.stop
