"""Which symbols the cheapest alignments of many short pairs match."""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import Table
from ...runtime._arrays import Array
from ...runtime._jit import kernel
from .._encoding import Strings
from ._pairs import last_column, longest, string
from ._trace import DELETE, DIAGONAL, INSERT, fill_first_row, note_moves, walk_back


@kernel
def partners(
    xs: Strings,
    ys: Strings,
    first: Array,
    second: Array,
    table: Table,
    gap_open: float | None,
    free: FreeEnds | None,
) -> Array:
    """Return the position in its target of each source symbol's partner, or -1, end to end."""
    end = 0
    for source in first:
        end += xs.offsets[source + 1] - xs.offsets[source]
    out, width = np.empty(end, np.int64), longest(ys, second) + 1
    row, insert = np.empty((1 if gap_open is None else 2, width)), np.empty(width)
    room = np.empty(longest(xs, first) + width, np.uint8)
    for k in range(len(first) - 1, -1, -1):  # as the moves run from last to first
        x, y = string(xs, first[k]), string(ys, second[k])
        notes = np.empty((len(x), len(y) + 1), np.uint8)
        fill_first_row(y, table, gap_open, free, row)
        note_moves(x, y, table, gap_open, row, -len(x), len(y), insert, notes)
        count, j, _ = walk_back(notes, last_column(row[0], len(y), free), -len(x), 0, room)
        moves = room[:count]
        for move in moves:
            j += move != DELETE
        for move in moves:
            j -= move != DELETE
            if move != INSERT:
                end -= 1
                out[end] = j if move == DIAGONAL else -1
    return out
