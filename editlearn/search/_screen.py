"""The kernel that finds the few targets worth scoring, by a lower bound in 8-bit lanes.

The bound is an edit distance under costs that `_bounds` has rounded down to small integers.
With ``savings = max(0, delete + insert - substitute)``, it is the cost of deleting the source
and inserting the target, less

    H[i, j] = max(H[i-1, j], H[i, j-1], H[i-1, j-1] + savings[x_i, y_j]).

Only differences of H are kept, so no length can overflow a lane. Matches are sought only on the
diagonals that a path within the limit can reach; a result above the limit may thus be too high.
A batch is skipped if its lengths alone cost too much, and left once every lane has.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..core._table import EMPTY
from ..runtime._arrays import Array
from ..runtime._jit import helper, kernel
from ..runtime._simd import add_to, load, splat, store
from ..runtime._top_k import Hits, offer
from ._layout import LANES, STRIP, Layout
from ._shuffle import look_up

MOST_SAVED = 255 // STRIP  # a strip is summed within a lane
_BIAS = 128  # added to what a strip costs, which may be negative; so gaps cost 31 at most
_STRIPS_A_CHECK = 8
_NO_BUDGET = 2**40


class Rounded(NamedTuple):
    """A score is at least ``base + step * (distance under these costs) - spread * ln Z``.

    The base belongs to the source. Z, for sums over alignments, weighs each alignment of the
    two lengths by ``gap_weights[0] ** deletions * gap_weights[1] ** insertions``.
    """

    savings: Array  # by source code and target group; row EMPTY holds the insertions
    delete: Array  # by source code
    least_insert: int
    step: float
    spread: float
    gap_weights: tuple[float, float]


class Queries(NamedTuple):
    """Sources to screen for. Each keeps the targets whose bound is within its limit."""

    codes: Array
    offsets: Array
    rows: Array  # the sources in question; the rest is by position here
    bases: Array
    limits: Array
    keys: Array  # with `target_keys`, as in `_tiling.Keys`; empty if no pair is ruled out
    target_keys: Array


class Guess(NamedTuple):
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
def _fill_slack(m: int, sizes: Array, costs: Rounded, slack: Array) -> float:
    """Set ``spread * ln Z`` for each lane, and return the greatest."""
    greatest = -np.inf
    for lane in range(LANES):
        if lane == 0 or (lane < len(sizes) and sizes[lane] != sizes[lane - 1]):
            slack[lane] = costs.spread * _log_alignments(m, sizes[lane], costs.gap_weights)
        else:
            slack[lane] = slack[lane - 1]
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


@helper
def _sweep(
    x: Array,
    savings: Array,
    strips: Array,
    origin: int,
    span: tuple[int, int],
    band: tuple[int, int],
    column: Array,
    totals: Array,
) -> int:
    """Sweep some strips of the batch that starts at `origin`, and return how many rows that took.

    `column` holds the differences of H down the last column. Each strip adds to ``totals[0]``
    its insertions, less what H gains along it, plus `_BIAS`.
    """
    (below, above), work = band, 0
    for s in range(origin + span[0], origin + span[1]):
        j = STRIP * (s - origin)
        first, last = max(j - above, 0), min(j + STRIP + below, len(x))
        for i in range(j + below if j else 0, last):
            store(column, i, 0)
        y0, y1 = load(strips, (s, 0)), load(strips, (s, 1))
        y2, y3 = load(strips, (s, 2)), load(strips, (s, 3))
        along0 = along1 = along2 = along3 = splat(column, 0)
        for i in range(first, last):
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
        inserted = look_up(savings, EMPTY, y0) + look_up(savings, EMPTY, y1) + _BIAS
        inserted = inserted + look_up(savings, EMPTY, y2) + look_up(savings, EMPTY, y3)
        add_to(totals, 0, inserted - (along0 + along1 + along2 + along3))
        work += max(last - first, 0) + 2
    return work


@helper
def _least(totals: Array, row: int) -> int:
    least = np.uint32(2**32 - 1)
    for lane in range(LANES):
        least = min(least, totals[row, lane])
    return int(least)


@helper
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


@kernel
def screen(
    queries: Queries,
    layout: Layout,
    costs: Rounded,
    guess: Guess,
    column: Array,
    totals: Array,
    found: Hits,
    stop: Array,
) -> tuple[int, int, int]:
    """List the targets within each query's limit, while `found` has room for a whole corpus.

    Each limit falls as `guess` says. Lengths near the query's come first, so that it falls early.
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
        m, down, across = len(x), MOST_SAVED, costs.least_insert  # the cheapest gaps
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
            if longer == batches or (
                shorter >= 0 and m - sizes[shorter * LANES] < sizes[longer * LANES] - m
            ):
                batch, shorter = shorter, shorter - 1
            else:
                batch, longer = longer, longer + 1
            start, end = batch * LANES, min((batch + 1) * LANES, len(sizes))
            if sizes[start] != narrow or sizes[end - 1] != wide:
                narrow, wide, budgeted = sizes[start], sizes[end - 1], np.nan
                if costs.spread:
                    most_slack = _fill_slack(m, sizes[start:end], costs, slack)
            if budgeted != limit:
                budgeted, steps = limit, (limit - base + most_slack) / costs.step
                budget = math.floor(max(min(steps, _NO_BUDGET), -1))
                band = _band(budget, m, (narrow, wide), (down, across))
            if max((m - wide) * down, (narrow - m) * across, 0) > budget:
                continue
            for lane in range(LANES):
                totals[0, lane] = 0
            done, length, least = 0, starts[batch + 1] - starts[batch], 0
            while done < length and least <= budget:
                span = done, min(done + _STRIPS_A_CHECK, length)
                work += _sweep(x, savings, strips, starts[batch], span, band, column, totals)
                done = span[1]
                if done < length and budget < _NO_BUDGET:
                    rows = max(STRIP * done - band[1], 0), min(STRIP * done + band[0], m)
                    least = _least_so_far(deleted, rows, column, totals) - _BIAS * done
                if stop[0]:
                    return q, begin, work
            offset = deleted[m] - _BIAS * done
            if done < length or _least(totals, 0) + offset > budget:
                continue
            for lane in range(end - start):
                if totals[0, lane] + offset > budget:
                    continue
                bound = base + costs.step * (totals[0, lane] + offset) - slack[lane]
                target = layout.order[start + lane]
                if bound > limit or (
                    len(queries.keys) and queries.keys[q] == queries.target_keys[target]
                ):
                    continue
                found.columns[count], found.values[count] = target, bound
                count += 1
                if k:
                    offer(bound, target, lowest, owners)
                    limit = min(limit, base + stretch * max(lowest[0] - base, 0) + costs.step)
        hits, count = count, begin
        for hit in range(begin, hits):
            if found.values[hit] <= limit:
                found.rows[count], found.columns[count] = q, found.columns[hit]
                found.values[count] = found.values[hit]
                count += 1
        queries.limits[q] = limit
    return len(queries.rows), count, work
