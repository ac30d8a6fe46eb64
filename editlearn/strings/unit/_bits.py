"""Unit costs by Myers' bit-vector recurrence, one pair at a time.

Neighbouring cells of the table differ by -1, 0 or +1, so a word holds the differences of 64
cells of a column: bit i of `rise` is set if E[i+1, j] = E[i, j] + 1, and of `fall` if it is
E[i, j] - 1. Each word sweeps the whole text before the next starts, so the match masks take one
word a symbol, however long the strings and however large the alphabet.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf, scalar_kernel
from ...runtime._simd import Vector, popcount
from .._encoding import Strings
from .._ends import ends_free, starts_free
from ..weighted._pairs import list_steps, longest, string

_ONE, _TOP = np.uint64(1), np.uint64(63)
_signed: Any = np.int64  # numba would add a signed and an unsigned integer as floats


@helper
def advance(
    matches: Vector, rise: Vector, fall: Vector, calm_in: Vector, drop_in: Vector
) -> tuple[Vector, Vector, Vector, Vector, Vector]:
    """Move one word, or one vector of words, a column to the right.

    Along a row, `drop` marks a step of -1 and `calm` any step but +1; the arguments give those
    of the row above the word, in bit 0. `level` marks cells equal to their diagonal neighbour.
    """
    seeds = matches | drop_in
    level = (((seeds & rise) + rise) ^ rise) | (seeds | fall)
    calm, drop = (level | rise) & ~fall, level & rise
    calm_above, drop_above = (calm << _ONE) | calm_in, (drop << _ONE) | drop_in
    return drop_above | (calm_above & ~level), level & ~calm_above, calm, drop, level


@leaf
def _sweep(
    x: Array, y: Array, masks: Array, carries: Array, moves: Array | None, free: FreeEnds | None
) -> tuple[int, int]:
    """Return the distance and its column; note in `moves` where a diagonal or deletion is best."""
    for j in range(len(y)):
        carries[j, 0], carries[j, 1] = starts_free(free), 0
    distance = 0 if starts_free(free) else len(y)
    for word in range((len(x) + 63) // 64):
        part = x[64 * word : 64 * word + 64]
        for i in range(len(part)):
            masks[np.uintp(part[i])] |= _ONE << np.uint64(i)
        rise, fall = ~np.uint64(0), np.uint64(0)
        last = np.uint64(len(part) - 1) if ends_free(free) else _TOP
        for j in range(len(y)):
            matches = masks[np.uintp(y[j])]
            rise, fall, calm, drop, level = advance(
                matches, rise, fall, carries[j, 0], carries[j, 1]
            )
            carries[j, 0], carries[j, 1] = (calm >> last) & _ONE, (drop >> last) & _ONE
            if moves is not None:
                moves[word, j, 0], moves[word, j, 1] = matches | ~level, rise
        spare = np.uint64(64 - len(part))
        distance += _signed(popcount(rise << spare)) - _signed(popcount(fall << spare))
        for a in part:
            masks[np.uintp(a)] = 0
    if not ends_free(free):
        return distance, len(y)
    value, least, end = len(x), len(x), 0
    for j in range(len(y)):  # the carries are now the steps along the last row
        value += 1 - _signed(carries[j, 0] + carries[j, 1])
        if value < least:
            least, end = value, j + 1
    return least, end


@leaf
def _step_back(x: Array, y: Array, i: int, j: int, moves: Array) -> tuple[int, int, int, int]:
    """Return the edit that ends at E[i, j] under the tie rule, and the cell that it starts from."""
    if i == 0:
        return EMPTY, y[j - 1], i, j - 1
    if j == 0:
        return x[i - 1], EMPTY, i - 1, j
    row, column = np.uintp(i - 1), np.uintp(j - 1)
    word, bit = row >> np.uintp(6), row & _TOP
    diagonal = _signed((moves[word, column, 0] >> bit) & _ONE)
    delete = _signed((moves[word, column, 1] >> bit) & _ONE)
    # Arithmetic, because these choices cannot be predicted.
    down, across = diagonal | delete, diagonal | (1 - delete)
    return x[row] * down, y[column] * across, i - down, j - across


@helper
def _scratch(height: int, width: int, code_count: int) -> tuple[Array, Array, Array]:
    return (
        np.zeros(code_count, np.uint64),
        np.empty((width, 2), np.uint64),
        np.empty(((height + 63) // 64, width, 2), np.uint64),
    )


@scalar_kernel(lambda x, y, *_: len(x) + 5 * (len(x) // 64 + 1) * len(y))
def distance(x: Array, y: Array, code_count: int, free: FreeEnds | None) -> float:
    """Return the unit-cost distance of one pair."""
    masks, carries, _ = _scratch(0, len(y), code_count)
    return float(_sweep(x, y, masks, carries, None, free)[0])


@scalar_kernel(lambda *job: list_steps(*job) / 4)
def distances(
    xs: Strings, ys: Strings, first: Array, second: Array, code_count: int, free: FreeEnds | None
) -> Array:
    """Return the unit-cost distance of ``xs[first[k]]`` to ``ys[second[k]]``."""
    out = np.empty(len(first))
    masks, carries, _ = _scratch(0, longest(ys, second), code_count)
    for k in range(len(first)):
        out[k] = _sweep(string(xs, first[k]), string(ys, second[k]), masks, carries, None, free)[0]
    return out


@kernel
def script_costs(
    xs: Strings,
    ys: Strings,
    first: Array,
    second: Array,
    code_count: int,
    table: Table,
    gap_open: float,
    free: FreeEnds | None,
) -> Array:
    """Price each pair's unit-cost script under `table`, plus `gap_open` for each run of gaps."""
    out = np.empty(len(first))
    masks, carries, moves = _scratch(longest(xs, first), longest(ys, second), code_count)
    prices = np.empty(longest(xs, first) + longest(ys, second))
    for k in range(len(first)):
        x, y = string(xs, first[k]), string(ys, second[k])
        i, j = len(x), _sweep(x, y, masks, carries, moves, free)[1]
        total, steps, runs, later = 0.0, 0, 0, 0
        while i or (j and not starts_free(free)):
            a, b, i, j = _step_back(x, y, i, j, moves)
            prices[steps], steps = lookup(table, a, b), steps + 1
            gap = (b == EMPTY) + 2 * (a == EMPTY)
            runs, later = runs + ((gap != 0) & (gap != later)), gap
        for step in range(steps - 1, -1, -1):  # from the start, as the lanes add
            total += prices[step]
        out[k] = total + runs * gap_open
    return out


@kernel
def script_operations(
    xs: Strings,
    ys: Strings,
    first: Array,
    second: Array,
    code_count: int,
    most: int,
    free: FreeEnds | None,
) -> Array:
    """List each pair's unit-cost script, as `most` rows (pair, source, target) at most."""
    steps = np.empty((most, 3), np.int32)
    masks, carries, moves = _scratch(longest(xs, first), longest(ys, second), code_count)
    count = 0
    for k in range(len(first)):
        x, y = string(xs, first[k]), string(ys, second[k])
        i, j = len(x), _sweep(x, y, masks, carries, moves, free)[1]
        while i or (j and not starts_free(free)):
            a, b, i, j = _step_back(x, y, i, j, moves)
            row = np.uintp(count)
            steps[row, 0], steps[row, 1], steps[row, 2] = k, a, b
            count += 1
    return steps[:count]
