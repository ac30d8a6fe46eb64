"""The sums of `_sums` and their counts for short pairs, with a pair in each lane and no scaling.

With ``B[i, j] = d ln F[m, n] / d F[i, j]``, a substitution is used ``odds F[i-1, j-1] B[i, j]``
times, where

    B[i, j] = B[i+1, j] + B[i, j+1] + odds[x_i+1, y_j+1] B[i+1, j+1]

A lane's cells beyond its own pair hold whatever was there before. Their B is 0, so they do no harm.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...runtime._arrays import Array
from ...runtime._jit import kernel, leaf
from ...runtime._simd import fma, load, splat, store
from .._encoding import Strings

_signed: Any = np.intp
_ONE = np.uintp(1)  # unsigned indices need no test for counting from the end


@leaf
def _forward(m: int, n: int, odds: Array, f: Array) -> None:
    for i in range(m):
        corner = left = splat(f, 1)
        for j in range(n):
            above = load(f, (i, j + 1))
            left = left + fma(load(odds, (i, j)), corner, above)
            store(f, (i + 1, j + 1), left)
            corner = above


@leaf
def _backward(m: int, n: int, odds: Array, f: Array, back: Array) -> None:
    """Turn F into the uses of each substitution. `back` has the seeds, and is left at zero."""
    for i in range(m - 1, -1, -1):
        right = flow = splat(f, 0)
        for j in range(n - 1, -1, -1):
            right = right + load(back, (i + 1, j))
            store(back, (i + 1, j), 0)
            store(back, (i, j), load(back, (i, j)) + right + flow)
            flow = right * load(odds, (i, j))
            store(f, (i + 1, j + 1), flow * load(f, (i, j)))
    for j in range(n):
        store(back, (0, j), 0)


@kernel
def counted_sums(
    xs: Strings,
    first: Array,
    ys: Strings,
    second: Array,
    table: Array,
    odds: Array,
    f: Array,
    back: Array,
    factors: Array,
    counts: Array,
) -> Array:
    """Return F[m, n] of each pair, and add its substitutions to `counts`, times its factor.

    `table` has the odds, which must be too small to overflow, and `f` starts as all ones. Pairs of
    like lengths should be neighbours.
    """
    sums, lanes = np.empty(len(first)), f.shape[2]
    for start in range(0, len(first), lanes):
        count, height, width = min(lanes, len(first) - start), 0, 0
        for lane in range(count):
            x, m, y, n = _bounds(xs, first[start + lane], ys, second[start + lane])
            height, width = max(height, _signed(m)), max(width, _signed(n))
            for i in range(m):
                a = np.uintp(xs.codes[x + i])
                for j in range(n):
                    odds[i, j, lane] = table[a, np.uintp(ys.codes[y + j])]
        _forward(height, width, odds, f)
        for lane in range(count):
            _, m, _, n = _bounds(xs, first[start + lane], ys, second[start + lane])
            sums[start + lane] = f[m, n, lane]
            if m and n:
                back[m, n - _ONE, lane] = factors[start + lane] / f[m, n, lane]
        _backward(height, width, odds, f, back)
        for lane in range(count):
            x, m, y, n = _bounds(xs, first[start + lane], ys, second[start + lane])
            for i in range(m):
                a = np.uintp(xs.codes[x + i])
                for j in range(n):
                    counts[a, np.uintp(ys.codes[y + j])] += f[i + _ONE, j + _ONE, lane]
    return sums


@leaf
def _bounds(xs: Strings, i: int, ys: Strings, j: int) -> tuple[np.uintp, ...]:
    """Return where each string of a pair starts, and its length."""
    x, y = np.uintp(xs.offsets[i]), np.uintp(ys.offsets[j])
    return x, np.uintp(xs.offsets[i + 1]) - x, y, np.uintp(ys.offsets[j + 1]) - y
