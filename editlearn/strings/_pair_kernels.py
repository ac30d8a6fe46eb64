"""The weighted edit distance and its script, one pair at a time.

    E[i, j] = min(E[i-1, j-1] + C[x_i, y_j],   substitute
                  E[i-1, j]   + C[x_i, EMPTY], delete
                  E[i, j-1]   + C[EMPTY, y_j]) insert

Every float64 kernel takes the minimum of these same three sums, so all agree to the last bit.
"""

from __future__ import annotations

import numpy as np

from ..core._jit import helper, kernel
from ..core._table import EMPTY, Array, Table, lookup
from ._encoding import Strings

# The tie rule: walking back from the end, take the first of these that is on a cheapest path.
DIAGONAL, DELETE, INSERT = 0, 1, 2


@helper
def string(strings: Strings, k: int) -> Array:
    """Return the codes of one string."""
    return strings.codes[strings.offsets[k] : strings.offsets[k + 1]]


@helper
def longest(strings: Strings, chosen: Array) -> int:
    """Return the greatest length among some strings."""
    length = 0
    for k in chosen:
        length = max(length, strings.offsets[k + 1] - strings.offsets[k])
    return length


@helper
def _start(y: Array, table: Table, row: Array, insert: Array) -> None:
    """Fill row 0 of E, and the insertion cost of each column."""
    row[0] = 0.0
    for j in range(len(y)):
        insert[j] = lookup(table, EMPTY, y[j])
        row[j + 1] = row[j] + insert[j]


@helper
def _distance(x: Array, y: Array, table: Table, row: Array, insert: Array) -> float:
    _start(y, table, row, insert)
    for a in x:
        delete = lookup(table, a, EMPTY)
        corner = row[0]
        left = row[0] = corner + delete
        for j in range(len(y)):
            above = row[j + 1]
            left = min(min(corner + lookup(table, a, y[j]), above + delete), left + insert[j])
            row[j + 1] = left
            corner = above
    return row[len(y)]


@kernel
def distance(x: Array, y: Array, table: Table) -> float:
    """Return the distance of one pair."""
    return _distance(x, y, table, np.empty(len(y) + 1), np.empty(len(y)))


@kernel
def distances(xs: Strings, ys: Strings, first: Array, second: Array, table: Table) -> Array:
    """Return the distance of ``xs[first[k]]`` to ``ys[second[k]]``."""
    out = np.empty(len(first))
    row = np.empty(longest(ys, second) + 1)
    insert = np.empty(len(row))
    for k in range(len(first)):
        out[k] = _distance(string(xs, first[k]), string(ys, second[k]), table, row, insert)
    return out


@kernel
def alignment(x: Array, y: Array, table: Table) -> Array:
    """Return the cheapest alignment, as rows (position in x, position in y); -1 is a gap."""
    row, insert = np.empty(len(y) + 1), np.empty(len(y))
    moves = np.empty((len(x) + 1, len(y) + 1), np.uint8)
    moves[0, :] = INSERT
    moves[:, 0] = DELETE
    _start(y, table, row, insert)
    for i in range(len(x)):
        delete = lookup(table, x[i], EMPTY)
        corner = row[0]
        row[0] += delete
        for j in range(len(y)):
            diagonal, down = corner + lookup(table, x[i], y[j]), row[j + 1] + delete
            best = min(min(diagonal, down), row[j] + insert[j])
            moves[i + 1, j + 1] = (diagonal != best) * (DELETE + (down != best))
            corner, row[j + 1] = row[j + 1], best

    steps = np.empty((len(x) + len(y), 2), np.int64)
    i, j, k = len(x), len(y), len(steps)
    while i or j:
        move = moves[i, j]
        i -= move != INSERT
        j -= move != DELETE
        k -= 1
        steps[k, 0] = -1 if move == INSERT else i
        steps[k, 1] = -1 if move == DELETE else j
    return steps[k:]
