"""The sum over all alignments of one pair, and how often they use each substitution.

Dividing each alignment's weight by that of "delete all, insert all" leaves

    F[i, j] = F[i-1, j] + F[i, j-1] + odds[x_i, y_j] F[i-1, j-1],     F = 1 on the borders,

where ``odds = substitute / (delete * insert)``. F never falls, so it cannot underflow. Against
overflow each column has its own scale, reset every `BLOCK` rows so that the row reads all ones:

    F[i, j] = F[i-1, j] + ratio[j] (F[i, j-1] + odds[x_i, y_j] F[i-1, j-1])

with ratio[j] the scale of column j-1 over that of column j. This holds for any lengths. Should a
block still overflow, the result is not finite, and the pair is redone in logarithms.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._simd import fma
from .._encoding import Strings
from ..weighted._pairs import longest, string

BLOCK = 16
_KEPT_CELLS = 2**18


class Tally(NamedTuple):
    """Where kernels add up expected counts. If there are no `edits`, nothing is counted."""

    edits: Array  # by codes; the last row and column take all that are outside the alphabet
    openings: Array  # of one entry


NO_TALLY = Tally(np.zeros((0, 0)), np.zeros(1))


@helper
def fill_odds(x: Array, y: Array, weights: Table, seen: Array, slots: Array, odds: Array) -> int:
    """Give each distinct symbol of x a row of odds against y, and return how many there are.

    Row i of the table uses ``odds[slots[i]]``; slot 0 is all zeros, and pads x to an even length.
    """
    count = 0
    for j in range(len(y)):
        odds[0, j] = 1 / lookup(weights, EMPTY, y[j])
    for i in range(len(x)):
        if seen[x[i]] == 0:
            seen[x[i]] = count = count + 1
            undelete = 1 / lookup(weights, x[i], EMPTY)
            for j in range(len(y)):
                odds[count, j] = lookup(weights, x[i], y[j]) * undelete * odds[0, j]
        slots[i] = seen[x[i]]
    for a in x:
        seen[a] = 0
    slots[len(x)] = 0
    odds[0, : len(y)] = 0.0
    return count


@helper
def _forward(slots: Array, odds: Array, ratio: Array, f: Array) -> None:
    """Fill the rows of one block, two at a time so that their chains of additions overlap."""
    for i in range(0, len(slots), 2):
        a, b = slots[i], slots[i + 1]  # indices, as a view of a row costs a reference count
        corner = left = low_left = 1.0
        for j in range(len(ratio)):
            r, top = ratio[j], f[i, j + 1]
            high = fma(r, left, fma(r * odds[a, j], corner, top))
            low_left = fma(r, low_left, fma(r * odds[b, j], left, high))
            f[i + 1, j + 1], f[i + 2, j + 1] = high, low_left
            corner, left = top, high


@helper
def _backward(
    slots: Array, odds: Array, ratio: Array, f: Array, back: Array, counts: Array, seed: float
) -> None:
    """Carry ``back = d ln F[m, n] / dF`` up through one block, adding up substitutions.

    `seed` enters at the right end of the last row that is not padding.
    """
    for i in range(len(slots) - 2, -1, -2):
        a, b = slots[i], slots[i + 1]
        high, low = (0.0, seed) if b else (seed, 0.0)
        seed = high_flow = low_flow = 0.0
        r = 1.0
        for step in range(len(ratio)):
            j = np.uintp(len(ratio) - 1 - step)
            low = fma(r, low, back[j])
            high = fma(r, high, low + low_flow)
            back[j] = high + high_flow
            r = ratio[j]
            low_flow, high_flow = low * r * odds[b, j], high * r * odds[a, j]
            counts[b, j] = fma(low_flow, f[i + 1, j], counts[b, j])
            counts[a, j] = fma(high_flow, f[i, j], counts[a, j])


@helper
def add_substitutions(x: Array, y: Array, slots: Array, used: Array, counts: Array) -> None:
    """Add substitutions, which `used` holds by slot and column, to the counts by symbols."""
    done = 0
    for i in range(len(x)):
        if slots[i] > done:  # the first time that this symbol occurs
            done = slots[i]
            a = min(x[i], len(counts) - 1)
            for j in range(len(y)):
                counts[a, np.uintp(min(y[j], len(counts) - 1))] += used[done, j]


@kernel
def scaled_sums(
    xs: Strings,
    ys: Strings,
    first: Array,
    second: Array,
    weights: Table,
    code_count: int,
    factors: Array,
    counts: Array,
) -> Array:
    """Return ln F[m, n] of each pair, and add its expected substitutions to `counts`, if any.

    Those of pair k count ``factors[k]`` times.

    Of a long pair's table only the last blocks are kept; the others are computed again, from
    their ratios, when the backward pass reaches them.
    """
    height, width = longest(xs, first), longest(ys, second)
    out = np.zeros(len(first))
    seen, slots = np.zeros(code_count, np.intp), np.empty(height + 1, np.intp)
    odds = np.empty((min(height, code_count) + 1, width))
    used = np.empty(odds.shape if len(counts) else (0, 0))
    ratios = np.ones((height // BLOCK + 2 if len(counts) else 2, width))
    kept = min(len(ratios) - 1, 1 + _KEPT_CELLS // (BLOCK * (width + 1)))
    tables, back = np.ones((kept, BLOCK + 1, width + 1)), np.empty(width)
    for k in range(len(first)):
        x, y = string(xs, first[k]), string(ys, second[k])
        m, n = len(x), len(y)
        distinct = fill_odds(x, y, weights, seen, slots, odds)
        rows, blocks = slots[: m + m % 2], (m + BLOCK - 1) // BLOCK
        ratios[0, :n] = 1.0
        for block in range(blocks):
            ratio, after = ratios[block % len(ratios), :n], ratios[(block + 1) % len(ratios)]
            f = tables[block % kept]
            _forward(rows[BLOCK * block : BLOCK * (block + 1)], odds, ratio, f)
            last = f[min(BLOCK, m - BLOCK * block)]
            out[k] += np.log(last[n])
            for j in range(n if block + 1 < blocks else 0):
                after[j] = ratio[j] * last[j] / last[j + 1]
        if not len(counts) or not np.isfinite(out[k]):
            continue

        used[: distinct + 1, :n] = 0.0
        back[:n] = 0.0
        for block in range(blocks - 1, -1, -1):
            part, seed = rows[BLOCK * block : BLOCK * (block + 1)], 0.0
            f = tables[block % kept]
            if block < blocks - kept:
                _forward(part, odds, ratios[block, :n], f)
            if block == blocks - 1:
                seed = factors[k] / f[m - BLOCK * block, n]
            else:
                for j in range(n):
                    back[j] /= f[BLOCK, j + 1]
            _backward(part, odds, ratios[block, :n], f, back, used, seed)
        add_substitutions(x, y, slots, used, counts)
    return out
