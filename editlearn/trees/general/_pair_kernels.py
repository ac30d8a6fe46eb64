"""Loops over pairs of trees, each laid out alone and on its own cheaper side."""

from __future__ import annotations

import numpy as np

from ...core._table import Table
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, scalar_kernel
from .._layout import Layout, Trees, edit_values, layout_fields
from ._mapping import Nodes, trace
from ._sums import inside, outside
from ._zhang_shasha import sweep

_LARGEST_LOG = 690.0


@helper
def _nodes(trees: Trees, k: int, layout: Layout) -> Nodes:
    first, end = trees.offsets[k], trees.offsets[k + 1]
    return trees.codes[first:end], trees.sizes[first:end], layout.numbers


@scalar_kernel(lambda xs, ys, first, *_: 1000 * len(first))  # what it calls counts for itself
def distances(
    xs: Trees,
    ys: Trees,
    first: Array,
    second: Array,
    mirrored: Array,
    table: Table,
    partners: Array,
    stop: Array,
) -> Array:
    """Return each pair's distance, and write its mapping to `partners`, if any, end to end."""
    out, filled = np.empty(len(first)), 0
    for k in range(len(first)):
        rows = Layout(*layout_fields(xs, first[k : k + 1], mirrored[k]))
        columns = Layout(*layout_fields(ys, second[k : k + 1], mirrored[k]))
        d = edit_values(table, rows.codes, columns.codes)
        sweep(rows, columns, d, stop)
        if stop[0]:
            break
        out[k] = d[rows.roots[0], columns.roots[0]]
        if len(partners):
            for partner in trace(
                _nodes(xs, first[k], rows), _nodes(ys, second[k], columns), d, table
            ):
                partners[filled] = partner
                filled += 1
    return out


@kernel
def weigh(rows: Layout, columns: Layout, table: Table, logs: bool) -> Array:
    """Return the logarithm of each edit's weight, or else its odds, from a table of costs."""
    w = edit_values(table, rows.codes, columns.codes)
    for a in range(len(rows.codes) - 1, -1, -1):
        for b in range(len(columns.codes) - 1, -1, -1):
            if logs:
                w[a, b] = -w[a, b]
            else:
                w[a, b] = np.exp(w[a, 0] + w[0, b] - w[a, b]) if a and b else 1.0
    return w


@kernel
def sums(
    xs: Trees,
    ys: Trees,
    first: Array,
    second: Array,
    mirrored: Array,
    table: Table,
    gaps: Array,
    factors: Array,
    counts: Array,
    stop: Array,
) -> Array:
    """Return -ln Z of each pair, and add its expected substitutions to `counts`, if any.

    `gaps` is what deleting all and inserting all costs each pair, and `factors` is how many times
    it counts.
    """
    out = np.empty(len(first))
    for k in range(len(first)):
        rows = Layout(*layout_fields(xs, first[k : k + 1], mirrored[k]))
        columns = Layout(*layout_fields(ys, second[k : k + 1], mirrored[k]))
        for logs in (gaps[k] == np.inf, True):
            weights = weigh(rows, columns, table, logs)
            w = weights.copy()
            total = inside(rows, columns, w, logs, stop)[rows.roots[0], columns.roots[0]]
            if stop[0]:
                return out
            if logs or np.log(total) < _LARGEST_LOG:
                break
        out[k] = -total if logs else gaps[k] - np.log(total)
        if len(counts) and out[k] < np.inf:
            matched, last = outside(rows, columns, weights, w, total, logs, stop), len(counts) - 1
            for a in range(1, len(rows.codes)):
                row = min(rows.codes[a], last)
                for b in range(1, len(columns.codes)):
                    counts[row, min(columns.codes[b], last)] += factors[k] * matched[a, b]
    return out
