"""Search in two steps: screen every target by a bound, then score the few that are left."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..core._encoded import Encoded
from ..core._scorer import Scorer
from ..runtime._arrays import Array
from ..runtime._simd import lane_array
from ..runtime._threads import TILE_SECONDS, checkpoint, stop_flag
from ..runtime._tiling import Keys, cut, pair_seconds
from ..runtime._top_k import Hits, TopK
from ._bounds import Bound
from ._layout import LANES, STRIP, layout_of
from ._rescore import rescore
from ._screen import Guess, Queries, screen
from ._shuffle import LANE_SPEED

Compare = Callable[[Encoded, Encoded], Scorer]

_HELD = 2**17  # candidates in memory, beyond those of one query
_FEWEST_TARGETS = 16  # with fewer, a scorer would put its sources in the lanes
_CANDIDATE_SECONDS = 1e-7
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
    """Finds the `k` lowest scores up to `radius`, or all of them if `k` is 0, for some sources.

    With no `scorer` for the whole job, `compare` makes small ones for the candidates.
    """

    compare: Compare
    sources: Encoded
    targets: Encoded
    scorer: Scorer | None
    bound: Bound
    k: int
    radius: float
    unless_equal: Keys | None

    def search(self, rows: Array, meter: Meter) -> Hits:
        """Return what these sources find, in no order."""
        limits = self._loosen(rows, np.full(len(rows), self.radius))
        if not self.k:
            screened = self._screen(rows, limits, Guess(), meter)
            hits = Hits.join([self._scoring(rows, each, meter)(slice(None)) for each in screened])
            return hits._replace(rows=rows[hits.rows])

        # A tight bound tells how far the k-th score lies, and one screening mostly suffices.
        # Otherwise a second one goes up to the k-th score that the first has found.
        guess = Guess(self.k, 1.05) if self.bound.is_tight else Guess(4 * self.k + 4, share=1 / 6)
        best = TopK.empty(len(rows), self.k)
        for candidates in self._screen(rows, limits, guess, meter):
            self._refine(rows, candidates, best, meter)
        needed = self._loosen(rows, np.minimum(best.scores[:, 0], self.radius))
        again = np.flatnonzero((needed > limits) | (guess.share < 1))
        best.scores[again], best.indices[again] = math.inf, -1
        for candidates in self._screen(rows[again], needed[again], Guess(), meter):
            self._refine(rows, candidates._replace(rows=again[candidates.rows]), best, meter)
        i, j = np.nonzero(best.indices >= 0)
        return Hits(rows[i], best.indices[i, j], best.scores[i, j])

    def _loosen(self, rows: Array, limits: Array) -> Array:
        """Allow for the rounding of scores and bounds, which is far less than this."""
        size = np.abs(limits) + np.abs(self.bound.bases[rows])
        return limits + 1e-8 * size + 1e-3 * self.bound.costs.step

    def _screen(self, rows: Array, limits: Array, guess: Guess, meter: Meter) -> Iterator[Hits]:
        """Yield candidates and their bounds by position in `rows`, and lower `limits` in place."""
        if not len(rows):
            return
        x, layout = self.sources, layout_of(self.targets)
        room = len(self.targets) + _HELD
        found = Hits(np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room))
        column = lane_array((x.sizes[rows].max(),), np.uint8)
        totals = lane_array((2,), np.uint32, 4 * LANES)
        start = 0
        while start < len(rows):
            rest = rows[start:]
            keys = _NO_KEYS, _NO_KEYS
            if self.unless_equal is not None:
                keys = self.unless_equal[0][rest], self.unless_equal[1]
            queries = Queries(
                x.codes, x.offsets, rest, self.bound.bases[rest], limits[start:], *keys
            )
            done, count, work = screen(
                queries, layout, self.bound.costs, guess, column, totals, found, stop_flag()
            )
            checkpoint()
            meter.charge(work * STRIP * LANES / LANE_SPEED + count * _CANDIDATE_SECONDS)
            yield Hits(found.rows[:count] + start, found.columns[:count], found.values[:count])
            start += done

    def _refine(self, rows: Array, candidates: Hits, best: TopK, meter: Meter) -> None:
        """Score each row's candidates from the lowest bound, until no other could get in."""
        candidates = candidates.where(np.lexsort((candidates.values, candidates.rows)))
        ranks = np.arange(len(candidates.rows)) - np.searchsorted(candidates.rows, candidates.rows)
        score = self._scoring(rows, candidates, meter)
        waiting, depth = np.arange(len(ranks)), self.k
        while True:
            limits = self._loosen(rows, best.scores[:, 0])
            waiting = waiting[candidates.values[waiting] <= limits[candidates.rows[waiting]]]
            if not len(waiting):
                return
            now = ranks[waiting] < depth
            best.add(score(waiting[now]))
            waiting, depth = waiting[~now], 4 * depth

    def _scoring(self, rows: Array, candidates: Hits, meter: Meter) -> Callable[..., Hits]:
        """Return a function that scores some of these candidates, and keeps those in reach."""
        scorer, first, second = self.scorer, rows[candidates.rows], candidates.columns
        if scorer is None:
            distinct, second = np.unique(second, return_inverse=True)
            padded = np.resize(distinct, max(len(distinct), len(rows), _FEWEST_TARGETS))
            scorer = self.compare(self.sources.take(rows), self.targets.take(padded))
            first = candidates.rows

        def score(chosen: Array) -> Hits:
            i, j = first[chosen], second[chosen]
            seconds, values = pair_seconds(scorer, i, j), np.empty(len(i))
            meter.charge(seconds.sum())
            for piece in cut(seconds, TILE_SECONDS, _HELD):
                checkpoint()
                values[piece] = rescore(scorer, i[piece], j[piece])
            scored = Hits(candidates.rows[chosen], candidates.columns[chosen], values)
            return scored.where((values <= self.radius) & (values < math.inf))

        return score
