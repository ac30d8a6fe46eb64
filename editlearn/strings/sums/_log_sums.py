"""The sum over all alignments in logarithms: slow, but it takes any costs.

The recurrence is that of `_affine_sums`, on E = -ln F and likewise X and Y, and with the
costs of gaps left in. A `row` holds E and X, and its `flow` the derivatives of the result in them.
"""

from __future__ import annotations

import numpy as np

from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ._sums import Tally

_E, _X, _Y = 0, 1, 2


@helper
def _soft_min(a: float, b: float) -> float:
    """Return ``-ln(exp(-a) + exp(-b))``."""
    least, most = min(a, b), max(a, b)
    return least if most == np.inf else least - np.log(1 + np.exp(least - most))


@helper
def _split(
    flow: float, whole: float, run: float, gap_open: float, stay: float
) -> tuple[float, float, float]:
    """Share the flow of a gap between E (`whole`) and X or Y (`run`) of the cell that it leaves.

    Return those two shares, and how much of the flow opens a run.
    """
    if flow == 0 or run + stay == np.inf:
        return flow, 0.0, flow
    opens = flow / (1 + np.exp(whole + gap_open - run - stay))
    return opens, flow - opens, opens * (1 - np.exp(whole - run))


@kernel
def log_rows(
    x: Array, y: Array, table: Table, gap_open: float, row: Array, flow: Array, tally: Tally
) -> None:
    """Move `row` down past x; if the `tally` counts, carry `flow` back up and add the edits."""
    counts = tally.edits
    m, n, last = len(x), len(y), len(counts) - 1
    stay = -np.log(-np.expm1(-gap_open))
    e = np.empty((m + 1 if len(counts) else 2, n + 1, 3))
    for j in range(n + 1):
        e[0, j, _E], e[0, j, _X] = row[_E, j], row[_X, j]
    for i in range(m):
        up, here = i % len(e), (i + 1) % len(e)
        delete, left, across = lookup(table, x[i], EMPTY), np.inf, np.inf
        for j in range(n + 1):
            rest = down = _soft_min(e[up, j, _E] + gap_open, e[up, j, _X] + stay) + delete
            if j:
                across = _soft_min(left + gap_open, across + stay) + lookup(table, EMPTY, y[j - 1])
                rest = _soft_min(e[up, j - 1, _E] + lookup(table, x[i], y[j - 1]), down)
            left = _soft_min(rest, across)
            e[here, j, _E], e[here, j, _X], e[here, j, _Y] = left, down, across
    for j in range(n + 1):
        row[_E, j], row[_X, j] = e[m % len(e), j, _E], e[m % len(e), j, _X]

    for i in range(m if len(counts) else 0, 0, -1):
        a = min(x[i - 1], last)
        sideways = across = diagonal = 0.0  # from the column to the right
        for j in range(n, -1, -1):
            whole, down, substituted = flow[_E, j] + sideways, flow[_X, j], 0.0
            if whole != 0:
                down += whole * np.exp(e[i, j, _E] - e[i, j, _X])
                across += whole * np.exp(e[i, j, _E] - e[i, j, _Y])
            counts[a, EMPTY] += down
            whole_up, flow[_X, j], opened = _split(
                down, e[i - 1, j, _E], e[i - 1, j, _X], gap_open, stay
            )
            flow[_E, j] = whole_up + diagonal
            tally.openings[0] += opened
            if j:
                b = min(y[j - 1], last)
                if whole != 0:
                    path = e[i - 1, j - 1, _E] + lookup(table, x[i - 1], y[j - 1])
                    substituted = whole * np.exp(e[i, j, _E] - path)
                counts[a, b] += substituted
                counts[EMPTY, b] += across
                sideways, across, opened = _split(
                    across, e[i, j - 1, _E], e[i, j - 1, _Y], gap_open, stay
                )
                tally.openings[0] += opened
            diagonal = substituted
