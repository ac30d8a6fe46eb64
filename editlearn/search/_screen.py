"""The kernel that finds the few targets worth scoring, by a lower bound in 8-bit lanes.

The bound is an edit distance under costs that `_bounds` has rounded down to small integers.
With ``savings = max(0, delete + insert - substitute)``, it is the cost of deleting the source
and inserting the target, less

    H[i, j] = max(H[i-1, j], H[i, j-1], H[i-1, j-1] + savings[x_i, y_j]).

Only differences of H are kept, so no length can overflow a lane. Matches are sought only on the
diagonals that a path within the limit can reach; a result above the limit may thus be too high.
A batch is skipped if its lengths alone cost too much, and left once every lane has.
With free ends a path may lie on any diagonal, so the whole table is swept.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..core._options import FreeEnds
from ..runtime._arrays import Array
from ..runtime._jit import helper, kernel, leaf
from ..runtime._simd import Vector, add_to, load, splat, store, widen
from ..runtime._top_k import Hits, offer
from ..strings._ends import follow
from ._layout import LANES, STRIP, LaneLayout
from ._shuffle import look_up

MOST_SAVED = 255 // STRIP  # a strip is summed within a lane
_BIAS = 128  # added to what a strip costs, which may be negative; so gaps cost 31 at most
_STRIPS_A_CHECK = 8
_NO_BUDGET = 2**40


class ScreenCosts(NamedTuple):
    """A score is at least ``base + step * (distance under these costs) - spread * ln Z``.

    The base belongs to the source. Z, for sums over alignments, weighs each alignment of the
    two lengths by ``gap_weights[0] ** deletions * gap_weights[1] ** insertions``.
    """

    savings: Array  # by source code and target group; the rows of `empties` hold the insertions
    delete: Array  # by source code
    empties: Array  # by source
    least_insert: Array  # by source
    step: float
    spread: float
    gap_weights: tuple[float, float]


class Terms(NamedTuple):
    """The `sizes` and `priors` of a `LowerBound`, empty if it has none. Targets go by lane."""

    source_sizes: Array
    sizes: Array
    priors: Array
    least_sizes: Array  # these three by batch
    greatest_sizes: Array
    least_priors: Array


class Queries(NamedTuple):
    """Sources to screen for. Each keeps the targets whose bound is within its limit."""

    codes: Array
    offsets: Array
    rows: Array  # the sources in question; the rest is by position here
    bases: Array
    limits: Array
    keys: Array  # with `target_keys`, as in `_tiling.Keys`; empty if no pair is ruled out
    target_keys: Array


class LimitGuess(NamedTuple):
    """How to find a limit that is not known: from the k lowest bounds among some of the targets."""

    k: int = 0  # 0 keeps the limits as they are
    stretch: float = 1.0  # applied to the k-th lowest bound, beyond the base
    share: float = 1.0  # of the targets, nearest in length first


@helper
def _log_alignments(m: int, n: int, weights: tuple[float, float]) -> float:
    """Return ln Z, adding up the alignments by their number k of matches, from the most."""
    most, steps = min(m, n), max(m, n)
    logarithm = math.lgamma(steps + 1) - math.lgamma(most + 1) - math.lgamma(steps - most + 1)
    logarithm += (m - most) * math.log(weights[0]) + (n - most) * math.log(weights[1])
    term = total = 1.0
    for k in range(most, 0, -1):
        term *= weights[0] * weights[1] * k * (m + n - k + 1) / ((m - k + 1) * (n - k + 1))
        total += term
        if total > 1e100:
            logarithm, term, total = logarithm + math.log(total), term / total, 1.0
    return logarithm + math.log(total)


@helper
def _log_stretches(m: int, n: int, weights: tuple[float, float], free: FreeEnds) -> float:
    """Return a bound on ln Z over all stretches: each symbol goes or stays, amid any insertions."""
    starts = math.log(n + 1) if free.start else 0.0
    return starts + m * math.log1p(weights[0]) - (m + 1) * math.log1p(-weights[1])


@leaf
def _fill_slack(
    m: int, sizes: Array, costs: ScreenCosts, free: FreeEnds | None, slack: Array
) -> float:
    """Set ``spread * ln Z`` for each lane, and return the greatest."""
    greatest = -np.inf
    for lane in range(LANES):
        if lane and (lane >= len(sizes) or sizes[lane] == sizes[lane - 1]):
            slack[lane] = slack[lane - 1]
        elif free is None:
            slack[lane] = costs.spread * _log_alignments(m, sizes[lane], costs.gap_weights)
        else:
            slack[lane] = costs.spread * _log_stretches(m, sizes[lane], costs.gap_weights, free)
        greatest = max(greatest, slack[lane])
    return greatest


@helper
def _band(budget: int, m: int, widths: tuple[int, int], gaps: tuple[int, int]) -> tuple[int, int]:
    """Return the most deletions and insertions that a path within `budget` can have."""
    (narrow, wide), (down, across) = widths, gaps
    if down + across == 0:
        return m, wide
    deletions = (budget + (m - narrow) * across) // (down + across)
    insertions = (budget + (wide - m) * down) // (down + across)
    return min(deletions, m), min(insertions, wide)


@leaf
def _strip(
    x: Array,
    empty: int,
    rows: tuple[int, int],
    savings: Array,
    strips: Array,
    s: int,
    column: Array,
    flat_top: bool,
) -> tuple[tuple[Vector, ...], tuple[Vector, ...]]:
    """Move the steps of H down some rows of `column` across strip `s`.

    Return the cost of inserting each of its symbols, and the steps of H along its foot.
    """
    y0, y1 = load(strips, (s, 0)), load(strips, (s, 1))
    y2, y3 = load(strips, (s, 2)), load(strips, (s, 3))
    gaps = (
        look_up(savings, empty, y0),
        look_up(savings, empty, y1),
        look_up(savings, empty, y2),
        look_up(savings, empty, y3),
    )
    zero = splat(column, 0)
    along0, along1, along2, along3 = gaps if flat_top else (zero, zero, zero, zero)
    for i in range(rows[0], rows[1]):
        a, down = x[np.uintp(i)], load(column, i)
        best = max(max(look_up(savings, a, y0), along0), down)
        down, along0 = best - along0, best - down
        best = max(max(look_up(savings, a, y1), along1), down)
        down, along1 = best - along1, best - down
        best = max(max(look_up(savings, a, y2), along2), down)
        down, along2 = best - along2, best - down
        best = max(max(look_up(savings, a, y3), along3), down)
        down, along3 = best - along3, best - down
        store(column, i, down)
    return gaps, (along0, along1, along2, along3)


@leaf
def _least(totals: Array, row: int) -> int:
    least = np.uint32(2**32 - 1)
    for lane in range(LANES):
        least = min(least, totals[row, lane])
    return int(least)


@leaf
def _least_so_far(deleted: Array, rows: tuple[int, int], column: Array, totals: Array) -> int:
    """Return the least cost, with its bias, of any lane in these rows of the last column swept.

    Every path within the band crosses that column there, and can only get dearer.
    """
    for lane in range(LANES):
        totals[1, lane] = totals[0, lane]
    least = _least(totals, 1) + deleted[rows[1]]
    for i in range(rows[1] - 1, rows[0] - 1, -1):
        add_to(totals, 1, load(column, i))
        least = min(least, _least(totals, 1) + deleted[i])
    return least


@leaf
def _whole_targets(
    x: Array,
    empty: int,
    deleted: Array,
    savings: Array,
    strips: Array,
    span: tuple[int, int],
    budget: int,
    band: tuple[int, int],
    column: Array,
    totals: Array,
    stop: Array,
) -> tuple[int, int]:
    """Sweep the band of a batch, whose strips are those in `span`.

    Return what to add to ``totals[0]`` for each lane's cost, and how many rows that took.
    """
    (below, above), m, work = band, len(x), 0
    for done in range(span[1] - span[0]):
        j = STRIP * done
        if done and done % _STRIPS_A_CHECK == 0:
            rows = max(j - above, 0), min(j + below, m)
            if stop[0] or (
                budget < _NO_BUDGET
                and _least_so_far(deleted, rows, column, totals) - _BIAS * done > budget
            ):
                return 2 * _NO_BUDGET, work
        rows = max(j - above, 0), min(j + STRIP + below, m)
        for i in range(j + below if j else 0, rows[1]):
            store(column, i, 0)
        gaps, along = _strip(x, empty, rows, savings, strips, span[0] + done, column, False)
        inserted = gaps[0] + gaps[1] + gaps[2] + gaps[3] + _BIAS
        add_to(totals, 0, inserted - (along[0] + along[1] + along[2] + along[3]))
        work += max(rows[1] - rows[0], 0) + 2
    return deleted[m] - _BIAS * (span[1] - span[0]), work


@leaf
def _stretches(
    x: Array,
    empty: int,
    deleted: Array,
    savings: Array,
    strips: Array,
    span: tuple[int, int],
    free: FreeEnds,
    column: Array,
    totals: Array,
    stop: Array,
) -> tuple[int, int]:
    """Do as `_whole_targets` does, for the best stretch of each."""
    m = len(x)
    for i in range(m):
        store(column, i, 0)
    excess = gain = zero = widen(splat(column, 0))
    for s in range(span[0], span[1]):
        if stop[0]:
            break
        gaps, along = _strip(x, empty, (0, m), savings, strips, s, column, free.start)
        excess, gain = follow(excess, gain, widen(gaps[0]), widen(along[0]))
        excess, gain = follow(excess, gain, widen(gaps[1]), widen(along[1]))
        excess, gain = follow(excess, gain, widen(gaps[2]), widen(along[2]))
        excess, gain = follow(excess, gain, widen(gaps[3]), widen(along[3]))
    add_to(totals, 0, (zero if free.end else excess) + deleted[m] - gain)
    return 0, (span[1] - span[0]) * (m + 8)


@leaf
def _next_batch(sizes: Array, m: int, shorter: int, longer: int) -> tuple[int, int, int]:
    """Take the nearer in length to m of two batches, and return it and the two that are next."""
    if longer * LANES >= len(sizes) or (
        shorter >= 0 and m - sizes[shorter * LANES] < sizes[longer * LANES] - m
    ):
        return shorter, shorter - 1, longer
    return longer, shorter, longer + 1


@leaf
def _with_terms(bound: float, terms: Terms, row: int, place: int) -> float:
    """Turn a bound on the plain score into one on the whole, for the target at a place."""
    if len(terms.sizes):
        size = terms.source_sizes[row] + terms.sizes[place]
        bound = min(bound / size, 1.0) if size > 0 else 0.0
    return bound + terms.priors[place] if len(terms.priors) else bound


@leaf
def _without_terms(limit: float, terms: Terms, row: int, batch: int) -> float:
    """Return the greatest plain score with which a target of a batch could be within a limit."""
    if len(terms.priors):
        limit -= terms.least_priors[batch]
    if not len(terms.sizes):
        return limit
    if limit >= 1 or terms.source_sizes[row] + terms.least_sizes[batch] <= 0:
        return np.inf
    return limit * (terms.source_sizes[row] + terms.greatest_sizes[batch])


@leaf
def _keep_within(limit: float, row: int, begin: int, end: int, found: Hits) -> int:
    """Drop those of one query's hits that its limit has since fallen below; return their end."""
    count = begin
    for hit in range(begin, end):
        if found.values[hit] <= limit:
            found.rows[count], found.columns[count] = row, found.columns[hit]
            found.values[count] = found.values[hit]
            count += 1
    return count


@kernel
def screen(
    queries: Queries,
    layout: LaneLayout,
    costs: ScreenCosts,
    terms: Terms,
    free: FreeEnds | None,
    guess: LimitGuess,
    column: Array,
    totals: Array,
    found: Hits,
    stop: Array,
) -> tuple[int, int, int]:
    """List the targets within each query's limit, while `found` has room for a whole corpus.

    Each limit falls as `guess` says. Lengths near the query's come first, so that it falls early.
    A `budget` is the limit in the whole units of the rounded costs, for the lengths of one batch.
    Return how many queries are done, how many hits they have, and the rows of strips swept.
    """
    sizes, starts, strips, savings = layout.sizes, layout.starts, layout.strips, costs.savings
    k, stretch, batches, count, work = guess.k, guess.stretch, len(starts) - 1, 0, 0
    slack, lowest, owners = np.zeros(LANES), np.empty(k), np.empty(k, np.intp)
    deleted = np.zeros(len(column) + 1, np.intp)  # the cost of deleting each prefix
    for q in range(len(queries.rows)):
        if count + len(sizes) > len(found.rows):
            return q, count, work
        row, base, limit = queries.rows[q], queries.bases[q], queries.limits[q]
        x = queries.codes[queries.offsets[row] : queries.offsets[row + 1]]
        m, empty = len(x), costs.empties[row]
        down, across = MOST_SAVED, costs.least_insert[row] if free is None else 0
        for i in range(m):
            deleted[i + 1], down = deleted[i] + costs.delete[x[i]], min(down, costs.delete[x[i]])
        for place in range(k):
            lowest[place], owners[place] = np.inf, -1
        longer = 0
        while longer < batches and sizes[longer * LANES] < m:
            longer += 1
        shorter, begin = longer - 1, count
        narrow, wide, budget, band = -1, -1, -1, (0, 0)
        most_slack, budgeted = 0.0, np.nan
        for _ in range(math.ceil(guess.share * batches)):
            batch, shorter, longer = _next_batch(sizes, m, shorter, longer)
            start, end = batch * LANES, min((batch + 1) * LANES, len(sizes))
            if sizes[start] != narrow or sizes[end - 1] != wide:
                narrow, wide, budgeted = sizes[start], sizes[end - 1], np.nan
                if costs.spread:
                    most_slack = _fill_slack(m, sizes[start:end], costs, free, slack)
            room = _without_terms(limit, terms, row, batch)
            if budgeted != room:
                budgeted, steps = room, (room - base + most_slack) / costs.step
                budget = math.floor(max(min(steps, _NO_BUDGET), -1))
                band = _band(budget, m, (narrow, wide), (down, across))
            if max((m - wide) * down, (narrow - m) * across, 0) > budget:
                continue
            for lane in range(LANES):
                totals[0, lane] = 0
            span = starts[batch], starts[batch + 1]
            if free is None:
                offset, swept = _whole_targets(
                    x, empty, deleted, savings, strips, span, budget, band, column, totals, stop
                )
            else:
                offset, swept = _stretches(
                    x, empty, deleted, savings, strips, span, free, column, totals, stop
                )
            work += swept
            if stop[0]:
                return q, begin, work
            for lane in range(end - start if _least(totals, 0) + offset <= budget else 0):
                if totals[0, lane] + offset > budget:
                    continue
                plain = base + costs.step * (totals[0, lane] + offset) - slack[lane]
                bound = _with_terms(plain, terms, row, start + lane)
                if bound > limit:
                    continue
                target = layout.order[start + lane]
                if len(queries.keys) and queries.keys[q] == queries.target_keys[target]:
                    continue
                found.columns[count], found.values[count] = target, bound
                count += 1
                if k:
                    offer(bound, target, lowest, owners)
                    least = _with_terms(base, terms, row, start + lane)
                    step = _with_terms(base + costs.step, terms, row, start + lane) - least
                    limit = min(limit, least + stretch * max(lowest[0] - least, 0) + step)
        count, queries.limits[q] = _keep_within(limit, q, begin, count, found), limit
    return len(queries.rows), count, work
