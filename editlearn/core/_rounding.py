"""Costs on a grid, which kernels can add up in whole numbers.

Steps are powers of two, so that every sum is exact in float64 and all routes agree to the last bit.
"""

from __future__ import annotations

import math

import numpy as np

from ..runtime._arrays import Array, owners_of
from ._table import EMPTY, Table

_LEVELS = 2**8 - 1, 2**12 - 1, 2**16 - 1  # the first fit a lane of 8 bits, the others one of 16
_FEWEST_LEVELS = 85  # for a typical match, which a few dear symbols could otherwise crowd out
_FINE = 256  # matches keep so many times the precision, which still fits a lane of 16 bits


def grain(*costs: Array | float) -> float:
    """Return the largest power of two that divides all the finite costs; 1 if they are all 0."""
    values = np.concatenate([np.ravel(each) for each in costs])
    fractions, exponents = np.frexp(values[np.isfinite(values) & (values != 0)])
    bits = np.ldexp(fractions, 53).astype(np.int64)
    return float(np.ldexp(bits & -bits, exponents - 53).min()) if len(bits) else 1.0


def round_costs(table: Table, gap_open: float, is_symmetric: bool) -> tuple[Table, float]:
    """Round costs to the finest grid on which their `_span` fits in a lane."""
    span = _span(table, gap_open)
    if not 1e-300 < span < 1e300:
        return table, gap_open
    levels = _levels(table)
    step = 2.0 ** math.ceil(math.log2(span / levels))
    while True:
        offsets = _offsets(table.core, step, is_symmetric)
        core = _to_grid(table.core - offsets, step, (table.core > 0) & (offsets == 0))
        np.fill_diagonal(core, _to_grid(table.core.diagonal() - offsets.diagonal(), step, False))
        rounded = table._replace(
            core=core + offsets,
            values=_to_grid(table.values, step, table.values > 0),
            other=float(_to_grid(table.other, step, table.other > 0)),
        )
        opening = float(_to_grid(gap_open, step, gap_open > 0))
        if _span(rounded, opening) <= levels * step:
            return rounded, opening
        step *= 2


def round_in_context(table: Table, changes: Array) -> tuple[Table, Array]:
    """Round costs and their changes by context to one grid. Those of insertions add to the span."""
    span = _span(table, 0.0) + 3 * float(np.abs(changes[EMPTY]).max() + max(-changes.min(), 0))
    if not 1e-300 < span < 1e300:
        return table, changes
    step = 2.0 ** math.ceil(math.log2(span / _LEVELS[1]))
    core, values, other = (
        _to_grid(c, step, c > 0) for c in (table.core, table.values, table.other)
    )
    return table._replace(core=core, values=values, other=float(other)), step * np.rint(
        changes / step
    )


def _levels(table: Table) -> int:
    """Return the fewest levels that leave enough for what the median symbol's match saves."""
    core = table.core
    saved = core[1:, EMPTY] + core[EMPTY, 1:] - core.diagonal()[1:]
    saved = saved[saved > 0]
    needed = _FEWEST_LEVELS * saved.max() / np.median(saved) if len(saved) else 0
    return next((levels for levels in _LEVELS if levels >= needed), _LEVELS[-1])


def _to_grid(costs: Array | float, step: float, stays_positive: Array | bool) -> Array:
    with np.errstate(over="ignore"):
        steps = np.maximum(np.rint(np.divide(costs, step)), stays_positive)
    return np.where(steps < 2**53, step * steps, costs)


def _offsets(core: Array, step: float, is_symmetric: bool) -> Array:
    """Return the part of each cost that may stay off the grid, so that matches keep their costs.

    Matches are so many that an error in them would grow with length. But each source symbol is
    edited once, so what all its edits have in common is summed outside the kernel. Symmetric costs
    share it with the target's symbol.
    """
    matches = np.nan_to_num(core.diagonal(), posinf=0.0)
    rest = np.rint(matches % step / step * (_FINE / 2)) % (_FINE / 2) * step / _FINE
    rest[EMPTY] = 0.0
    return rest[:, None] + (rest if is_symmetric else rest[:, None] + np.zeros(len(core)))


def _span(table: Table, gap_open: float) -> float:
    """Return the most that a kernel holds in a lane: a saving or a gap, and three openings."""
    core, other = table.core, table.other if table.other < math.inf else 0.0
    sources = owners_of(table.starts)
    listed = [table.values[side == EMPTY].max(initial=other) for side in (table.targets, sources)]
    gaps = max(core[1:, EMPTY].max(initial=0), core[EMPTY, 1:].max(initial=0), sum(listed))
    if gaps == math.inf:
        return gaps
    with np.errstate(over="ignore"):
        savings = core[1:, [EMPTY]] + core[EMPTY, 1:] - core[1:, 1:]
    return float(max(gaps, savings.max(initial=0))) + 3 * gap_open
