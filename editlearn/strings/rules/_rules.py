"""The edit distance with rules, swaps and costs by context, a column of the target at a time.

Both sides of the rules are numbered by tries that read backwards. For each source, the rules whose
source side ends at each row are listed once, by their target side. A column then walks the
target's trie, and visits only rules that apply.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import leaf, routine, scalar_kernel
from .._encoding import Strings

START, END = 1, 2


class Rules(NamedTuple):
    """Costs as these kernels take them. Rules are sorted by the node of their source side."""

    table: Table
    changes: Array  # as in `core._context`; it may have no rows
    swap: float
    sources: Table  # from a node and a code to the next node, or 0
    targets: Table
    starts: Array  # of the rules of each node of `sources`
    nodes: Array  # of each rule, in `targets`
    anchors: Array
    costs: Array
    longest: int  # the most target symbols in an edit


class UsableRules(NamedTuple):
    """The rules that a source could use, chained by the node of their target side."""

    heads: Array
    entries: Array  # the next entry, the rule, the row where it ends, and its rows


@leaf
def _price(r: Rules, a: int, y: Array, j: int) -> float:
    """Return the cost of turning a, which may be empty, into ``y[j]``."""
    b, size = y[j], len(r.changes)
    cost = lookup(r.table, a, b)
    if a >= size or b >= size:
        return cost
    before, after = y[j - 1] if j else EMPTY, y[j + 1] if j + 1 < len(y) else EMPTY
    cost += r.changes[a, b, before] if before < size else 0.0
    cost += r.changes[a, b, size + after] if after < size else 0.0
    cost += r.changes[a, b, 2 * size + j * (r.changes.shape[2] - 2 * size) // len(y)]
    return max(cost, 0.0)


@routine
def find_rules(r: Rules, x: Array, heads: Array) -> UsableRules:
    """List the rules of a source. Each chain runs from the first row to the last."""
    entries, count = np.empty((0, 4), np.int64), 0
    for filling in range(2):
        for i in range(len(x), -1, -1):
            node = rows = 0
            while True:
                for rule in range(r.starts[node], r.starts[node + 1]):
                    if (r.anchors[rule] & START and rows < i) or (
                        r.anchors[rule] & END and i < len(x)
                    ):
                        continue
                    if filling:
                        entries[count, 0], entries[count, 1] = heads[r.nodes[rule]], rule
                        entries[count, 2], entries[count, 3] = i, rows
                        heads[r.nodes[rule]] = count
                    count += 1
                rows += 1
                node = int(lookup(r.sources, node, x[i - rows])) if rows <= i else 0
                if not node:
                    break
        if not filling:
            entries, count = np.empty((count, 4), np.int64), 0
    return UsableRules(heads, entries)


@leaf
def _rule_cost(r: Rules, rule: int, first: int, last: int, n: int) -> float:
    """Return what a rule costs on these columns, where its anchor may forbid it."""
    inside = START * (first > 0) + END * (last < n)
    cost = r.costs[np.uintp(rule)]
    return np.inf if r.anchors[np.uintp(rule)] & inside else cost


@leaf
def _cell(d: Array, j: int, i: int) -> tuple[np.uintp, np.uintp]:
    """Find a cell in a ring of columns. Unsigned indices spare numba a test of their sign."""
    return np.uintp(j & (len(d) - 1)), np.uintp(i)


@leaf
def _offer(
    moves: Array | None, j: int, i: int, best: float, start: float, edit: tuple[int, int, float]
) -> float:
    """Try the rows, columns and cost of a last edit for a cell, and return its best so far."""
    value = start + edit[2]
    if moves is not None and value < best:
        moves[j, i, 0], moves[j, i, 1], moves[j, i, 2] = edit
    return value if value < best else best


@leaf
def _single_edits(r: Rules, x: Array, y: Array, j: int, d: Array, moves: Array | None) -> None:
    """Fill column j, below its first cell, by substitutions, insertions and swaps."""
    insert, last, previous = _price(r, EMPTY, y, j - 1), y[j - 1], EMPTY
    before = y[j - 2] if j > 1 and y[j - 2] != last else EMPTY
    corner = d[_cell(d, j - 1, 0)]
    d[_cell(d, j, 0)] = _offer(moves, j, 0, d[_cell(d, j, 0)], corner, (0, 1, insert))
    for i in range(1, len(x) + 1):
        a, left = x[np.uintp(i - 1)], d[_cell(d, j - 1, i)]
        cost = _price(r, a, y, j - 1) if len(r.changes) else lookup(r.table, a, last)
        best = _offer(moves, j, i, np.inf, corner, (1, 1, cost))
        best = _offer(moves, j, i, best, left, (0, 1, insert))
        if (a ^ before) | (previous ^ last) == 0:  # one branch, and seldom taken
            best = _offer(moves, j, i, best, d[_cell(d, j - 2, i - 2)], (2, 2, r.swap))
        d[_cell(d, j, i)], corner, previous = best, left, a


@leaf
def _fill(
    r: Rules,
    found: UsableRules,
    x: Array,
    y: Array,
    d: Array,
    moves: Array | None,
    free: int,
    stop: Array,
) -> tuple[float, int]:
    """Return the distance, and the column where its alignment ends."""
    m, n, entries = len(x), len(y), found.entries
    least, end = np.inf, n
    for i in range(m + 1):
        d[0, i] = np.inf
    for j in range(n + 1):
        if stop[0]:
            break
        d[_cell(d, j, 0)], node = 0.0 if j == 0 or free & START else np.inf, 0
        if j:
            _single_edits(r, x, y, j, d, moves)
        for columns in range(1, min(j, r.longest) + 1):
            node = int(lookup(r.targets, node, y[j - columns]))
            if not node:
                break
            k = found.heads[node]
            while k >= 0:
                k, rule, i, rows = _entry(entries, k)
                edit = rows, columns, _rule_cost(r, rule, j - columns, j, n)
                start, cell = d[_cell(d, j - columns, i - rows)], _cell(d, j, i)
                d[cell] = _offer(moves, j, i, d[cell], start, edit)
        k, best = found.heads[0], d[_cell(d, j, 0)]  # the rules that only delete
        for i in range(1, m + 1):
            edit = 1, 0, lookup(r.table, x[np.uintp(i - 1)], EMPTY)
            best = _offer(moves, j, i, d[_cell(d, j, i)], best, edit)
            while k >= 0 and entries[np.uintp(k), 2] == i:
                k, rule, _, rows = _entry(entries, k)
                edit = rows, 0, _rule_cost(r, rule, j, j, n)
                best = _offer(moves, j, i, best, d[_cell(d, j, i - rows)], edit)
            d[_cell(d, j, i)] = best
        if (free & END or j == n) and best < least:
            least, end = best, j
    return least, end


@leaf
def _entry(entries: Array, k: int) -> tuple[int, int, int, int]:
    row = np.uintp(k)
    return entries[row, 0], entries[row, 1], entries[row, 2], entries[row, 3]


@routine
def _ring(r: Rules, rows: int) -> Array:
    size = 4
    while size <= r.longest:
        size *= 2
    return np.empty((size, rows + 1))


def _pair_steps(
    r: Rules, xs: Strings, ys: Strings, first: Array, second: Array, *_: object
) -> float:
    heights, widths = np.diff(xs.offsets)[first], np.diff(ys.offsets)[second]
    return float((heights + 1.0) @ (12.0 * widths + len(r.costs) ** 0.5))


@scalar_kernel(_pair_steps)
def distances(
    r: Rules, xs: Strings, ys: Strings, first: Array, second: Array, free: int, stop: Array
) -> Array:
    """Return the distance of each pair. It is quickest if pairs of one source stand together."""
    out, heads = np.empty(len(first)), np.full(len(r.targets.starts), -1)
    found, d = UsableRules(heads, np.empty((0, 4), np.int64)), _ring(r, 0)
    for k in range(len(first)):
        x = xs.codes[xs.offsets[first[k]] : xs.offsets[first[k] + 1]]
        if k == 0 or first[k] != first[k - 1]:
            for entry in range(len(found.entries)):
                heads[r.nodes[found.entries[entry, 1]]] = -1
            found, d = find_rules(r, x, heads), _ring(r, len(x))
        y = ys.codes[ys.offsets[second[k]] : ys.offsets[second[k] + 1]]
        out[k] = _fill(r, found, x, y, d, None, free, stop)[0]
    return out


@scalar_kernel(lambda r, x, y, *_: (len(x) + 1.0) * (12.0 * len(y) + len(r.costs) ** 0.5))
def trace(r: Rules, x: Array, y: Array, free: int, stop: Array) -> tuple[Array, int, int]:
    """Return the rows, columns and cost of each edit from the last, and the span of the target."""
    moves = np.zeros((len(y) + 1, len(x) + 1, 3))
    found = find_rules(r, x, np.full(len(r.targets.starts), -1))
    end = j = _fill(r, found, x, y, _ring(r, len(x)), moves, free, stop)[1]
    steps, count, i = np.empty((len(x) + len(y), 3)), 0, len(x)
    while i or (j and not free & START):
        rows, columns, cost = int(moves[j, i, 0]), int(moves[j, i, 1]), moves[j, i, 2]
        if rows == columns == 0:  # every way is forbidden, so any will do
            rows, columns = min(i, 1), min(j, 1)
            cost = (
                _price(r, x[i - 1] if i else EMPTY, y, j - 1)
                if j
                else lookup(r.table, x[i - 1], EMPTY)
            )
        steps[count, 0], steps[count, 1], steps[count, 2] = rows, columns, cost
        i, j, count = i - rows, j - columns, count + 1
    return steps[:count], j, end
