"""The borders of the sum over alignments with free ends, which adds up all stretches.

`p` holds ``exp(-cost)`` of inserting each symbol of the target, and `w` that of opening a run.
With a free start, row 0 of the sum is ``1 + R``, where R sums the runs of insertions with which a
stretch may begin:

    R[0] = 0,    R[j] = (R[j-1] + w) p[j-1]

`row` and `flow` are those of `_affine_sums`.
"""

from __future__ import annotations

import numpy as np

from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import kernel
from ._sums import Tally


@kernel
def leading_runs(p: Array, w: float) -> Array:
    """Return R."""
    runs = np.zeros(len(p) + 1)
    for j in range(len(p)):
        runs[j + 1] = (runs[j] + w) * p[j]
    return runs


@kernel
def free_start(p: Array, w: float, row: Array) -> float:
    """Set the ratios of a scaled first row, and return ln F[0, n]."""
    runs, inserted = leading_runs(p, w), 0.0
    for j in range(len(p)):
        row[0, j + 1] = p[j] * (1 + runs[j]) / (1 + runs[j + 1])
        inserted -= np.log(p[j])
    return inserted + np.log(1 + runs[-1])


@kernel
def count_leading_runs(y: Array, p: Array, w: float, flow: Array, tally: Tally) -> None:
    """Add the insertions that the `flow` of a free first row passes through."""
    runs, slope = leading_runs(p, w), 0.0  # the derivative in R
    for j in range(len(p) - 1, -1, -1):
        slope += flow[0, j + 1] / (1 + runs[j + 1])
        tally.edits[EMPTY, min(y[j], len(tally.edits) - 1)] += slope * runs[j + 1]
        slope *= p[j]
        tally.openings[0] += slope * w


@kernel
def logs_of_ends(p: Array, row: Array) -> Array:
    """Return ln of each sum in a scaled last row, over the last of them."""
    logs = np.zeros(len(p) + 1)
    for j in range(len(p) - 1, -1, -1):
        logs[j] = logs[j + 1] + np.log(row[0, j + 1] / p[j])
    return logs


@kernel
def share_ends(logs: Array, factor: float, flow: Array) -> float:
    """Share `factor` among the ends as the first `flow`, and return ln of the sum over them."""
    most, total = -np.inf, 0.0
    for value in logs:
        most = max(most, value)
    for j in range(len(logs)):
        flow[0, j] = np.exp(logs[j] - most)
        total += flow[0, j]
    for j in range(len(logs)):
        flow[0, j] *= factor / total
    return most + np.log(total) if most > -np.inf else most
