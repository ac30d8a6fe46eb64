"""The cheapest alignment, traced through a table of moves; `_pairs` has the recurrence.

An alignment is an array of moves. The tie rule: walking back from the end, take the first of
DIAGONAL, DELETE and INSERT that is on a cheapest path.
"""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, leaf, scalar_kernel
from .._ends import starts_free
from ._pairs import last_column, pair_steps

DIAGONAL, DELETE, INSERT = 0, 1, 2

# With affine gaps a cell also notes whether its X and Y are cheapest by opening or by extending.
_MOVE, _X_OPENS, X_EXTENDS, _Y_EXTENDS_ONLY = 3, 4, 8, 16


@helper
def widened(top: Array, start: int, width: int) -> Array:
    """Return rows of `width` that hold those of `top` from column `start` on, and else inf."""
    row = np.empty((len(top), width))
    for state in range(len(top)):
        for j in range(width):
            row[state, j] = top[state, j - start] if 0 <= j - start < top.shape[1] else np.inf
    return row


@leaf
def note_moves(
    x: Array,
    y: Array,
    table: Table,
    gap_open: float | None,
    row: Array,
    low: int,
    high: int,
    insert: Array,
    notes: Array,
) -> None:
    """Note how each cell with ``low <= j - i <= high`` is reached, from column ``i + low`` or 0."""
    for k in range(len(y) + 1):
        insert[k] = lookup(table, EMPTY, y[k - 1]) if k else np.inf
    for i in range(1, len(x) + 1):
        a, start = x[i - 1], max(i + low, 0)
        delete = lookup(table, a, EMPTY)
        corner = row[0, start - 1] if start else np.inf
        left = across = np.inf
        for place in range(min(i + high, len(y)) + 1 - start):
            j = np.uintp(start + place)
            above, note = row[0, j], 0
            diagonal = corner + lookup(table, a, y[np.uintp(start + place - 1)]) if j else np.inf
            if gap_open is None:
                down, across = above + delete, left + insert[j]
            else:
                opened, extended = above + (gap_open + delete), row[1, j] + delete
                down = row[1, j] = min(opened, extended)
                note = _X_OPENS * (opened == down) + X_EXTENDS * (extended == down)
                opened = left + (gap_open + insert[j])
                across = min(opened, across + insert[j])
                note += _Y_EXTENDS_ONLY * (opened != across)
            left = row[0, j] = min(min(diagonal, down), across)
            notes[i - 1, place] = note + (diagonal != left) * (DELETE + (down != left))
            corner = above


@helper
def _choose(best: int, later: int) -> int:
    """Return the move into a cell, given its own best and the note of the move out of it."""
    if later & _MOVE == DELETE and later & X_EXTENDS:
        return DIAGONAL if best == DIAGONAL and later & _X_OPENS else DELETE
    return INSERT if later & _MOVE == INSERT and later & _Y_EXTENDS_ONLY else best


@scalar_kernel(lambda *job: 2 * pair_steps(*job))
def trace(
    x: Array,
    y: Array,
    table: Table,
    gap_open: float | None,
    top: Array,
    low: int,
    high: int,
    later: int,
    free: FreeEnds | None,
) -> tuple[Array, int, int]:
    """Walk back from the last cell, or a free end, to the row above x, within some diagonals.

    `top` holds E, and X if gaps are affine, for the first columns of that row. `later` is the
    note of the move that leaves the last cell, if it is a deletion, and else 0. Return the moves
    from last to first, the column reached, and the same note for that cell.
    """
    row = widened(top, 0, len(y) + 1)
    notes = np.empty((len(x), min(high - low, len(y)) + 1), np.uint8)
    note_moves(x, y, table, gap_open, row, low, high, np.empty(len(y) + 1), notes)
    moves = np.empty(len(x) + len(y), np.uint8)
    count, j, later = walk_back(notes, last_column(row[0], len(y), free), low, later, moves)
    return moves[:count], j, later if later & _MOVE == DELETE else 0


@leaf
def walk_back(notes: Array, j: int, low: int, later: int, moves: Array) -> tuple[int, int, int]:
    """List the `moves` from column j of the last row. Return their count, and where they end."""
    i, count = len(notes), 0
    while i:
        note = int(notes[i - 1, j - max(i + low, 0)])
        move = _choose(note & _MOVE, later) if j else DELETE
        moves[count], later = move, note & ~_MOVE | move
        i, j, count = i - (move != INSERT), j - (move != DELETE), count + 1
    return count, j, later


@scalar_kernel(lambda y, *_: 2 * len(y))
def first_row(y: Array, table: Table, gap_open: float | None, free: FreeEnds | None) -> Array:
    """Return E, and X if gaps are affine, before any symbol of x."""
    row = np.empty((1 if gap_open is None else 2, len(y) + 1))
    fill_first_row(y, table, gap_open, free, row)
    return row


@leaf
def fill_first_row(
    y: Array, table: Table, gap_open: float | None, free: FreeEnds | None, row: Array
) -> None:
    """Write the `first_row` to `row`."""
    row[-1, 0], row[0, 0] = np.inf, 0.0
    for j in range(len(y)):
        insert = lookup(table, EMPTY, y[j])
        if gap_open is not None:
            row[1, j + 1] = np.inf
            insert += 0.0 if j else gap_open
        row[0, j + 1] = 0.0 if starts_free(free) else row[0, j] + insert


@scalar_kernel(lambda x, y, *_: 4 * (len(x) + len(y)))
def steps(
    x: Array, y: Array, start: int, table: Table, gap_open: float, moves: Array
) -> tuple[Array, Array, Array]:
    """Return each step's positions in x and y, of which -1 is a gap, its cost, and if it edits.

    The steps make ``y[start:]``. `moves` run from last to first, and leave out the insertions
    before the first symbol of x.
    """
    count = len(moves) + len(y) - start
    for move in moves:
        count -= move != DELETE
    places, prices, changes = (
        np.empty((count, 2), np.int64),
        np.empty(count),
        np.empty(count, np.bool_),
    )
    i, j, earlier = 0, start, DIAGONAL
    for k in range(count):
        move = moves[count - 1 - k] if count - k <= len(moves) else INSERT
        places[k, 0], a = (-1, EMPTY) if move == INSERT else (i, x[i])
        places[k, 1], b = (-1, EMPTY) if move == DELETE else (j, y[j])
        opens = move != DIAGONAL and move != earlier
        prices[k], changes[k] = lookup(table, a, b) + (gap_open if opens else 0.0), a != b
        i, j, earlier = i + (move != INSERT), j + (move != DELETE), move
    return places, prices, changes
