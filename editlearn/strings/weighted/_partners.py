"""Which symbols the cheapest alignments of many short pairs match."""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import Table
from ...runtime._arrays import Array
from ...runtime._jit import kernel
from .._encoding import Strings
from ._pairs import string
from ._trace import DELETE, DIAGONAL, INSERT, first_row, trace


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
    out = np.empty(end, np.int64)
    for k in range(len(first) - 1, -1, -1):  # as the moves run from last to first
        x, y = string(xs, first[k]), string(ys, second[k])
        top = first_row(y, table, gap_open, free)
        moves, j, _ = trace(x, y, table, gap_open, top, -len(x), len(y), 0, free)
        for move in moves:
            j += move != DELETE
        for move in moves:
            j -= move != DELETE
            if move != INSERT:
                end -= 1
                out[end] = j if move == DIAGONAL else -1
    return out
