"""The weighted edit distance, one pair at a time.

    E[i, j] = min(E[i-1, j-1] + C[x_i, y_j],   substitute
                  E[i-1, j]   + C[x_i, EMPTY], delete
                  E[i, j-1]   + C[EMPTY, y_j]) insert

With affine gaps (Gotoh), X and Y are the cheapest ways that end in a deletion and an insertion:

    X[i, j] = min(X[i-1, j] + C[x_i, EMPTY], E[i-1, j] + (gap_open + C[x_i, EMPTY]))
    Y[i, j] = min(Y[i, j-1] + C[EMPTY, y_j], E[i, j-1] + (gap_open + C[EMPTY, y_j]))
    E[i, j] = min(E[i-1, j-1] + C[x_i, y_j], X[i, j], Y[i, j])

Every float64 kernel takes the minimum of these same sums, so all agree to the last bit. A
`gap_open` of None, rather than 0, compiles a kernel without the two extra states.
"""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, scalar_kernel
from .._encoding import Strings
from .._ends import ends_free, starts_free


def pair_steps(x: Array, y: Array, *_: object) -> float:
    """Estimate what the table of a pair takes in Python."""
    return 2 * (len(x) + 2) * (len(y) + 2)


def list_steps(xs: Strings, ys: Strings, first: Array, second: Array, *_: object) -> float:
    """Estimate what the tables of some pairs take in Python."""
    heights = xs.offsets[first + 1] - xs.offsets[first]
    return 2 * (heights + 2.0) @ (ys.offsets[second + 1] - ys.offsets[second] + 2.0)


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
def last_column(row: Array, n: int, free: FreeEnds | None) -> int:
    """Return where the cheapest alignment ends in the last row; of several, the first."""
    best = n
    for j in range(n if ends_free(free) else -1, -1, -1):
        best = j if row[j] <= row[best] else best
    return best


@helper
def _linear(
    x: Array, y: Array, table: Table, row: Array, insert: Array, free: FreeEnds | None
) -> float:
    row[0] = 0.0
    for j in range(len(y)):
        insert[j] = lookup(table, EMPTY, y[j])
        row[j + 1] = 0.0 if starts_free(free) else row[j] + insert[j]
    for a in x:
        delete = lookup(table, a, EMPTY)
        corner = row[0]
        left = row[0] = corner + delete
        for j in range(len(y)):
            above = row[j + 1]
            left = min(min(corner + lookup(table, a, y[j]), above + delete), left + insert[j])
            row[j + 1] = left
            corner = above
    return row[last_column(row, len(y), free)]


@helper
def _affine(
    x: Array,
    y: Array,
    table: Table,
    gap_open: float,
    row: Array,
    insert: Array,
    free: FreeEnds | None,
) -> float:
    """Keep E and X in the two columns of `row`."""
    row[0, 0] = 0.0
    for j in range(len(y)):
        insert[j] = lookup(table, EMPTY, y[j])
        step = insert[j] if j else gap_open + insert[j]
        row[j + 1, 0] = 0.0 if starts_free(free) else row[j, 0] + step
        row[j + 1, 1] = np.inf
    for i in range(len(x)):
        a, corner, across = x[i], row[0, 0], np.inf
        delete = lookup(table, a, EMPTY)
        left = row[0, 0] = corner + (delete if i else gap_open + delete)
        for j in range(len(y)):
            above = row[j + 1, 0]
            down = min(row[j + 1, 1] + delete, above + (gap_open + delete))
            across = min(across + insert[j], left + (gap_open + insert[j]))
            # `left` leaves out Y, after which opening a run is never cheaper: a shorter chain.
            left = min(corner + lookup(table, a, y[j]), down)
            row[j + 1, 0], row[j + 1, 1] = min(left, across), down
            corner = above
    return row[last_column(row[:, 0], len(y), free), 0]


@scalar_kernel(pair_steps)
def distance(
    x: Array, y: Array, table: Table, gap_open: float | None, free: FreeEnds | None
) -> float:
    """Return the distance of one pair."""
    if gap_open is None:
        return _linear(x, y, table, np.empty(len(y) + 1), np.empty(len(y)), free)
    return _affine(x, y, table, gap_open, np.empty((len(y) + 1, 2)), np.empty(len(y)), free)


@scalar_kernel(list_steps)
def distances(
    xs: Strings,
    ys: Strings,
    first: Array,
    second: Array,
    table: Table,
    gap_open: float | None,
    free: FreeEnds | None,
) -> Array:
    """Return the distance of ``xs[first[k]]`` to ``ys[second[k]]``."""
    out, width = np.empty(len(first)), longest(ys, second) + 1
    row, states, insert = np.empty(width), np.empty((width, 2)), np.empty(width)
    for k in range(len(first)):
        x, y = string(xs, first[k]), string(ys, second[k])
        if gap_open is None:
            out[k] = _linear(x, y, table, row, insert, free)
        else:
            out[k] = _affine(x, y, table, gap_open, states, insert, free)
    return out
