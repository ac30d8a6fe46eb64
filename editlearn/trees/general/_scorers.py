"""Scorers for the general edit distance: choosing a strategy, and sharing subtrees in a block."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property

import numpy as np

from ...core._counts import Counts
from ...core._rounding import grain
from ...core._scorer import LowerBound, PricedScorer, PricedSums
from ...core._table import EMPTY, lookup_all
from ...runtime._arrays import Array
from ...runtime._limits import check_memory
from ...runtime._threads import checkpoint, stop_flag
from .._corridor import LARGE, Corridor, CorridorDistances, Nodes
from .._forest import Forest
from .._layout import Layout, Trees, edit_values, lay_out
from . import _corridor, _heavy_path, _lanes, _pair_kernels
from ._mapping import trace
from ._sums import inside
from ._zhang_shasha import sweep

_SHARED_ENTRIES = 2**23  # the most distances between distinct subtrees that a thread holds
_PLAIN_CELLS = 12  # a tree that takes more cells a node than this gets a strategy of its own
_SAMPLE = 256
_LANE_GAIN = 10  # over the plain recurrence, from benchmarks/trees.py
_FEWEST_FOR_LANES = 2**19  # cells that repay setting them up
_WAY_OUT = "Selkow's distance (method='selkow') needs no such table."
_FLAG = "Selkow's distance (--tree-method selkow) needs no such table."


class _GeneralScorer(PricedScorer):
    """Plain trees all take the side that is cheaper for the job, so as to share subtrees."""

    sources: Forest
    targets: Forest
    pair_speed = 2e8  # a plain recurrence, after each pair is laid out
    bytes_a_pair_of_nodes = 24

    @cached_property
    def trees(self) -> tuple[Trees, Trees]:
        """Both collections, in the costs' codes."""
        return self.sources.translated(self.source_codes), self.targets.translated(
            self.target_codes
        )

    @cached_property
    def _gaps(self) -> tuple[Array, Array]:
        """What it costs to delete each source, and to insert each target."""
        deleted = self.sources.totals(lookup_all(self.table, self.source_codes, EMPTY))
        return deleted, self.targets.totals(lookup_all(self.table, EMPTY, self.target_codes))

    @cached_property
    def _side(self) -> int:
        return int(np.argmin(self.sources.cells.sum(axis=1) * self.targets.cells.sum(axis=1)))

    @cached_property
    def _plain(self) -> list[Array]:
        return [f.cells[self._side] <= _PLAIN_CELLS * f.sizes for f in (self.sources, self.targets)]

    def _sides(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Tell whether to mirror each pair, and how many cells it then takes."""
        cells = self.sources.cells[:, first] * self.targets.cells[:, second]
        plain = self._plain[0][first] & self._plain[1][second]
        sides = np.where(plain, self._side, cells.argmin(axis=0))
        return sides.astype(bool), cells[sides, np.arange(len(first))]

    def admit(self, first: Array, second: Array) -> None:
        m, n = self.sources.sizes[first], self.targets.sizes[second]
        if len(first):
            k = np.argmax(m * n)
            what = f"Comparing trees of {m[k]:,} and {n[k]:,} nodes"
            check_memory(
                float(m[k] * n[k]) * self.bytes_a_pair_of_nodes, what, _WAY_OUT, shell=_FLAG
            )

    def extents(self) -> tuple[Array, Array]:
        return self.sources.cells.min(axis=0) + 20, self.targets.cells.min(axis=0) + 20

    def block_speed(self) -> float:
        """Claim long tiles, which share more, and longer ones where the trees repeat themselves."""
        speed = 6 * self.pair_speed
        for forest, trees, plain in zip(
            (self.sources, self.targets), self.trees, self._plain, strict=True
        ):
            if len(sample := np.flatnonzero(plain)[:_SAMPLE]):
                shared = len(lay_out(trees, sample, bool(self._side)).size)
                speed *= (forest.cells[self._side, sample].sum() / shared) ** 0.75
        return speed

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        i, j = np.flatnonzero(self._plain[0][rows]), np.flatnonzero(self._plain[1][columns])
        out[:] = np.nan
        if len(i) and len(j):
            out[np.ix_(i, j)] = self._share(i + rows.start, j + columns.start)
        i, j = np.nonzero(np.isnan(out))
        if len(i):
            out[i, j] = self.pairs(i + rows.start, j + columns.start)

    def _share(self, first: Array, second: Array) -> Array:
        """Score all pairs, computing each distinct pair of subtrees once if the memory allows."""
        rows = lay_out(self.trees[0], first, bool(self._side))
        columns = lay_out(self.trees[1], second, bool(self._side))
        if (
            len(rows.codes) * len(columns.codes) <= _SHARED_ENTRIES
            or len(first) == len(second) == 1
        ):
            return self._solve(rows, columns, first, second)
        if len(second) == 1 or (len(first) > 1 and len(rows.codes) > len(columns.codes)):
            return np.vstack([self._share(half, second) for half in np.array_split(first, 2)])
        return np.hstack([self._share(first, half) for half in np.array_split(second, 2)])

    @abstractmethod
    def _solve(self, rows: Layout, columns: Layout, first: Array, second: Array) -> Array:
        """Score the trees of two layouts; NaN leaves a pair to `pairs`."""


class GeneralDistances(_GeneralScorer, CorridorDistances):
    """The edit distance, along left, right or heavy paths."""

    def block_speed(self) -> float:
        return super().block_speed() * (_LANE_GAIN if self._grain else 1)

    @cached_property
    def _grain(self) -> float | None:
        """What all costs are multiples of, if that is coarse enough to try the lanes."""
        step = grain(self.table.core, self.table.values, self.table.other)
        return step if max(gaps.max(initial=0) for gaps in self._gaps) < 2**31 * step else None

    def _solve(self, rows: Layout, columns: Layout, first: Array, second: Array) -> Array:
        if self._grain and len(rows.size) * len(columns.size) >= _FEWEST_FOR_LANES:
            gaps = self._gaps[0][first, None] + self._gaps[1][second]
            if (
                found := _lanes.distances(rows, columns, self.table, self._grain, gaps)
            ) is not None:
                return found
        d = edit_values(self.table, rows.codes, columns.codes)
        sweep(rows, columns, d, stop_flag())
        checkpoint()
        return d[np.ix_(rows.roots, columns.roots)]

    def admit(self, first: Array, second: Array) -> None:
        """Leave large pairs until they are known to be unlike."""
        small = ~self.are_large(first, second)
        super().admit(first[small], second[small])

    def _share(self, first: Array, second: Array) -> Array:
        """Set apart each pair of large trees, to try it in a corridor."""
        if min(self.sources.sizes[first].max(), self.targets.sizes[second].max()) > LARGE:
            if len(first) > 1:
                return np.vstack([self._share(half, second) for half in np.array_split(first, 2)])
            if len(second) > 1:
                return np.hstack([self._share(first, half) for half in np.array_split(second, 2)])
            if found := self.alike(first[0], second[0]):
                return np.full((1, 1), found.distance)
        if len(first) == len(second) == 1:
            super().admit(first, second)
        return super()._share(first, second)

    def plain_cells(self, i: int, j: int) -> float:
        return float(min(self.sources.cells[:, i].astype(float) * self.targets.cells[:, j]))

    def _in_corridor(
        self, x: Nodes, y: Nodes, corridor: Corridor, bound: float, budget: float
    ) -> tuple[float, Array, float]:
        return _corridor.solve(x, y, corridor, self.table, bound, budget, stop_flag())

    def _compare(self, first: Array, second: Array, *, traced: bool) -> tuple[Array, Array]:
        super().admit(first, second)
        mirrored, cells = self._sides(first, second)
        m = self.sources.sizes[first]
        out, ends = np.empty(len(first)), np.cumsum(m)
        partners = np.empty(m.sum() if traced else 0, np.int64)
        light = np.ones(len(first), bool)
        for k in np.flatnonzero(self._heavy_may_win(first, second, cells)):
            found = self._along_heavy_paths(first[k], second[k], cells[k], traced)
            if found:
                light[k], out[k], partners[ends[k] - m[k] : ends[k]] = False, *found
        rest = np.empty(m[light].sum() if traced else 0, np.int64)
        out[light] = _pair_kernels.distances(
            *self.trees, first[light], second[light], mirrored[light], self.table, rest, stop_flag()
        )
        checkpoint()
        if traced:
            partners[np.repeat(light, m)] = rest
        return out, partners

    def _heavy_may_win(self, first: Array, second: Array, cells: Array) -> Array:
        """Mark the pairs whose first heavy pass alone is less work than a sweep."""
        m, n = self.sources.sizes[first], self.targets.sizes[second]
        plain = self._plain[0][first] & self._plain[1][second]
        return ~plain & (np.maximum(m, n) * (np.minimum(m, n) + 1.0) ** 2 < cells)

    def _along_heavy_paths(
        self, i: int, j: int, to_beat: float, traced: bool
    ) -> tuple[float, Array] | None:
        """Return one pair's distance and mapping, unless that takes over `to_beat` cells."""
        (x_codes, x_sizes), (y_codes, y_sizes) = (
            (trees.codes[span], trees.sizes[span])
            for trees, span in zip(
                self.trees, (self.sources.span(i), self.targets.span(j)), strict=True
            )
        )
        what = f"Comparing deep trees of {len(x_sizes):,} and {len(y_sizes):,} nodes"
        check_memory(40.0 * len(x_sizes) * len(y_sizes), what, _WAY_OUT, shell=_FLAG)
        passes, cells = _heavy_path.plan(x_sizes, y_sizes)
        if cells > to_beat:
            return None
        d = edit_values(self.table, *(np.insert(codes, 0, EMPTY) for codes in (x_codes, y_codes)))
        _heavy_path.solve(x_sizes, y_sizes, passes, d, stop_flag())
        checkpoint()
        if not traced:
            return d[1, 1], np.zeros(0, np.int64)
        x = x_codes, x_sizes, np.arange(1, len(x_sizes) + 1, dtype=np.int32)
        y = y_codes, y_sizes, np.arange(1, len(y_sizes) + 1, dtype=np.int32)
        return d[1, 1], trace(x, y, d, self.table)


class GeneralSums(_GeneralScorer, PricedSums):
    """The sum over all mappings, along left or right paths."""

    pair_speed = 5e7  # with counts, a pass up and a pass down, and exponentials for the odds
    bytes_a_pair_of_nodes = 48

    def lower_bounds(self) -> list[LowerBound]:
        """Trees have fewer mappings than their preorders have alignments."""
        return [LowerBound(self, is_sum=True, shift=self.end_cost)]

    def _solve(self, rows: Layout, columns: Layout, first: Array, second: Array) -> Array:
        odds = _pair_kernels.weigh(rows, columns, self.table, False)
        totals = inside(rows, columns, odds, False, stop_flag())[np.ix_(rows.roots, columns.roots)]
        checkpoint()
        with np.errstate(invalid="ignore"):
            scores = (
                self._gaps[0][first, None] + self._gaps[1][second] - np.log(totals) + self.end_cost
            )
        return np.where(np.isfinite(scores), scores, np.nan)

    def pairs(self, first: Array, second: Array) -> Array:
        return self._sum(first, second, np.ones(len(first)), np.zeros((0, 0)))

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        weights = np.ones(len(first)) if weights is None else weights
        counts = self._new_counts()
        scores = self._sum(first, second, weights, counts)
        possible = np.isfinite(scores)
        self._count_gaps(first[possible], second[possible], weights[possible], counts)
        return scores, Counts(counts[:-1, :-1], endings=weights[possible].sum())

    def _sum(self, first: Array, second: Array, weights: Array, counts: Array) -> Array:
        mirrored, gaps = self._sides(first, second)[0], self._gaps[0][first] + self._gaps[1][second]
        job = *self.trees, first, second, mirrored
        scores = _pair_kernels.sums(*job, self.table, gaps, weights, counts, stop_flag())
        checkpoint()
        return scores + self.end_cost
