"""Search in two steps: screen every target by a bound, then score the few that are left."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..core._encoded import offsets_of
from ..core._scorer import Scorer
from ..runtime._arrays import Array
from ..runtime._simd import lane_array
from ..runtime._threads import TILE_SECONDS, checkpoint, stop_flag
from ..runtime._tiling import Keys, cut, pair_seconds
from ..runtime._top_k import Hits, TopK
from ._bounds import ScreenBound
from ._layout import LANES, STRIP, layout_of
from ._screen import LimitGuess, Queries, screen
from ._shuffle import LANE_SPEED

_HELD = 2**17  # candidates in memory, beyond those of one query
_CANDIDATE_SECONDS = 1e-7  # of sorting and indexing in NumPy
_NO_KEYS = np.zeros(0, np.int64)


class OverBudget(Exception):
    """The bound leaves so many candidates that a full scan is faster."""


@dataclass
class Meter:
    """Adds up estimates of work, which unlike a clock give the same answer in every run."""

    budget: float = math.inf
    seconds: float = 0.0

    def charge(self, seconds: float) -> None:
        """Count some work, and give up if it is over the budget."""
        self.seconds += seconds
        if self.seconds > self.budget:
            raise OverBudget


@dataclass
class Pruner:
    """Finds the `k` lowest scores up to `radius`, or all of them if `k` is 0, for some sources."""

    scorer: Scorer
    bounds: list[ScreenBound]  # of which at least one holds for each pair
    k: int
    radius: float
    unless_equal: Keys | None

    def search(self, rows: Array, meter: Meter) -> Hits:
        """Return what these sources find, in no order."""
        limits = _loosened(np.full(len(rows), self.radius))
        if not self.k:
            screened = self._screen(rows, limits, LimitGuess(), meter)
            hits = Hits.join([self._score(rows, each, meter) for each in screened])
            return hits._replace(rows=rows[hits.rows])

        # A tight bound tells how far the k-th score lies, and one screening mostly suffices.
        # Otherwise a second one goes up to the k-th score that the first has found.
        is_tight = all(bound.is_tight for bound in self.bounds)
        share = min(
            max(self.k / 40, 1 / 6), 1 / 2
        )  # the larger k is, the more a poor limit lets in
        guess = LimitGuess(self.k, 1.05) if is_tight else LimitGuess(4 * self.k + 4, share=share)
        best = TopK.empty(len(rows), self.k)
        for candidates in self._screen(rows, limits, guess, meter):
            self._refine(rows, candidates, best, meter)
        needed = _loosened(np.minimum(best.scores[:, 0], self.radius))
        again = np.flatnonzero((needed > limits) | (guess.share < 1))
        best.scores[again], best.indices[again] = math.inf, -1
        for candidates in self._screen(rows[again], needed[again], LimitGuess(), meter):
            self._refine(rows, candidates._replace(rows=again[candidates.rows]), best, meter)
        i, j = np.nonzero(best.indices >= 0)
        return Hits(rows[i], best.indices[i, j], best.scores[i, j])

    def _screen(
        self, rows: Array, limits: Array, guess: LimitGuess, meter: Meter
    ) -> Iterator[Hits]:
        """Yield candidates and their bounds by position in `rows`, and lower `limits` in place."""
        first, *others = self.bounds
        for part, hits in self._screen_by(first, rows, limits, guess, meter):
            for bound in others:
                more = self._screen_by(bound, rows[part], limits[part], guess, meter)
                hits = Hits.join([hits, *(h._replace(rows=h.rows + part.start) for _, h in more)])
                hits = _lowest_of_each(hits.where(hits.values <= limits[hits.rows]))
            yield hits

    def _screen_by(
        self, bound: ScreenBound, rows: Array, limits: Array, guess: LimitGuess, meter: Meter
    ) -> Iterator[tuple[slice, Hits]]:
        """Do as `_screen` does with one bound, and say which of the rows each lot is for."""
        if not len(rows):
            return
        x, layout = bound.sources, layout_of(bound.targets)
        room = len(self.scorer.targets) + _HELD
        found = Hits(np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room))
        column = lane_array((x.sizes[rows].max(),), np.uint8)
        totals = lane_array((2,), np.uint32, 4 * LANES)
        start = 0
        while start < len(rows):
            rest = rows[start:]
            keys = _NO_KEYS, _NO_KEYS
            if self.unless_equal is not None:
                keys = self.unless_equal[0][rest], self.unless_equal[1]
            queries = Queries(x.codes, x.offsets, rest, bound.bases[rest], limits[start:], *keys)
            done, count, work = screen(
                queries,
                layout,
                bound.costs,
                bound.terms,
                bound.free_ends,
                guess,
                column,
                totals,
                found,
                stop_flag(),
            )
            checkpoint()
            meter.charge(work * STRIP * LANES / LANE_SPEED + count * _CANDIDATE_SECONDS)
            hits = Hits(found.rows[:count] + start, *(part[:count].copy() for part in found[1:]))
            yield slice(start, start + done), hits
            start += done

    def _refine(self, rows: Array, candidates: Hits, best: TopK, meter: Meter) -> None:
        """Score each row's candidates from the lowest bound, until no other could get in."""
        order = np.argsort(candidates.values)  # twice is far quicker than `lexsort`
        narrow = candidates.rows[order].astype(np.min_scalar_type(len(rows)))
        candidates = candidates.where(order[np.argsort(narrow, kind="stable")])
        starts = offsets_of(np.bincount(candidates.rows))
        ranks = np.arange(len(order)) - starts[candidates.rows]
        waiting, depth = np.arange(len(ranks)), self.k
        while True:
            limits = _loosened(best.scores[:, 0])
            waiting = waiting[candidates.values[waiting] <= limits[candidates.rows[waiting]]]
            if not len(waiting):
                return
            now = ranks[waiting] < depth
            best.add(self._score(rows, candidates.where(waiting[now]), meter))
            waiting, depth = waiting[~now], 4 * depth

    def _score(self, rows: Array, candidates: Hits, meter: Meter) -> Hits:
        """Score some candidates, and keep those in reach."""
        first, second = rows[candidates.rows], candidates.columns
        seconds, values = pair_seconds(self.scorer, first, second), np.empty(len(first))
        meter.charge(seconds.sum())
        for piece in cut(seconds, TILE_SECONDS, _HELD):
            checkpoint()
            values[piece] = self.scorer.rescore(first[piece], second[piece])
        return candidates._replace(values=values).where((values <= self.radius) & (values < np.inf))


def _loosened(limits: Array) -> Array:
    """Allow for the rounding of scores and bounds, which is far less than this."""
    return limits + 1e-8 * np.abs(limits)


def _lowest_of_each(hits: Hits) -> Hits:
    """Keep the lowest value of each pair, by rising row."""
    hits = hits.where(np.lexsort((hits.values, hits.columns, hits.rows)))
    return hits.where((np.diff(hits.rows, prepend=-1) | np.diff(hits.columns, prepend=-1)) != 0)
