"""Loops over pairs of trees, each laid out alone and on its own cheaper side."""

from __future__ import annotations

import numpy as np

from ...core._table import Table
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf, scalar_kernel
from .._layout import Layout, Trees, edit_values, layout_fields
from ._mapping import Nodes, trace
from ._sums import fill_inside, longest_segment, outside
from ._zhang_shasha import sweep

_LARGEST_LOG = 690.0


@helper
def _nodes(trees: Trees, k: int, numbers: Array) -> Nodes:
    first, end = trees.offsets[k], trees.offsets[k + 1]
    return trees.codes[first:end], trees.sizes[first:end], numbers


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
            x, y = _nodes(xs, first[k], rows.numbers), _nodes(ys, second[k], columns.numbers)
            for partner in trace(x, y, d, table):
                partners[filled] = partner
                filled += 1
    return out


@kernel
def weigh(rows: Layout, columns: Layout, table: Table, logs: bool) -> Array:
    """Return the logarithm of each edit's weight, or else its odds, from a table of costs."""
    w = edit_values(table, rows.codes, columns.codes)
    _to_weights(w, logs)
    return w


@leaf
def _to_weights(w: Array, logs: bool) -> None:
    for a in range(len(w) - 1, -1, -1):
        for b in range(w.shape[1] - 2, -1, -1):  # the last column is spare
            if logs:
                w[a, b] = -w[a, b]
            else:
                w[a, b] = np.exp(w[a, 0] + w[0, b] - w[a, b]) if a and b else 1.0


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
        tables = np.empty((2, longest_segment(rows), longest_segment(columns)))
        totals = np.empty((len(rows.codes), len(columns.codes)))
        for logs in (gaps[k] == np.inf, True):
            weights = edit_values(table, rows.codes, columns.codes)
            _to_weights(weights, logs)
            w = weights.copy()
            fill_inside(rows, columns, w, logs, tables[0], totals, stop)
            total = totals[rows.roots[0], columns.roots[0]]
            if stop[0]:
                return out
            if logs or np.log(total) < _LARGEST_LOG:
                break
        out[k] = -total if logs else gaps[k] - np.log(total)
        if len(counts) and out[k] < np.inf:
            matched, last = np.empty(w.shape), len(counts) - 1
            outside(rows, columns, weights, w, total, logs, tables, matched, stop)
            for a in range(1, len(rows.codes)):
                row = min(rows.codes[a], last)
                for b in range(1, len(columns.codes)):
                    counts[row, min(columns.codes[b], last)] += factors[k] * matched[a, b]
    return out
