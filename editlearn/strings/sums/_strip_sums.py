"""The sums of `_sums` in lanes, laid out as in `strings._lanes`."""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._simd import fma, load, splat, store
from .._encoding import Strings
from .._ends import ends_free, starts_free
from .._lanes import STRIP, batch_of, fill_profile
from ..weighted._pairs import string

STRIPS_UNSCALED = 4


@helper
def log_of_last(bottom: Array, length: int, lane: int) -> float:
    """Return ln F in column `length` of the last row, whose scale is reset at fixed columns."""
    period = STRIP * STRIPS_UNSCALED
    total, product = 0.0, 1.0
    for end in range(period, length + period, period):
        factor = bottom[min(end, length) - 1, lane]
        if product * factor > 1e300:  # logarithms are dear: take as few as we can
            total, product = total + np.log(product), 1.0
        product *= factor
    return total + np.log(product)


@helper
def _log_of_all(bottom: Array, profile: Array, length: int, lane: int) -> float:
    """Return ln of the sum of the last row, each F times ``exp(insert)`` of the later columns."""
    period = STRIP * STRIPS_UNSCALED
    total = scale = 0.0
    for first in range(0, length, period):
        last, part, growth = min(first + period, length), 0.0, 1.0
        for j in range(first, last):
            skip = profile[j // STRIP, EMPTY, j % STRIP, lane]
            part, growth = part * skip + bottom[j, lane], growth * skip
        total = np.logaddexp(total + np.log(growth), scale + np.log(part))
        scale += np.log(bottom[last - 1, lane])
    return total


@kernel
def log_sums(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    bottom: Array,
    free: FreeEnds | None,
    stop: Array,
) -> None:
    """Compute ln F[m, n] for the recurrence of `_sums`; it is not finite on overflow.

    Each row has a scale of its own: ``column[i]`` holds F in that scale, and the ratio of the
    scale above to it. `bottom` keeps the last row, from which each lane reads its own column.
    `stop` is the thread's `stop_flag`.

    Row `EMPTY` of the table holds ``exp(insert)``. With a free start, its product up to column j
    is the weight of starting there, and F[0, j] is the sum of those weights so far.
    """
    for batch in range(out.shape[1]):
        members = batch_of(order, batch, column.shape[2])
        strips = fill_profile(profile, table, ys, members)
        for row in range(len(rows)):
            x = string(xs, rows[row])
            one = top = start = splat(column, 1)
            for i in range(len(x)):
                store(column, (i, 0), one)
                store(column, (i, 1), one)
            for s in range(strips):
                if stop[0]:
                    return
                if s and s % STRIPS_UNSCALED == 0:
                    above, top, start = top, one, start / top
                    for i in range(len(x)):
                        value = load(column, (i, 0))
                        store(column, (i, 0), one)
                        store(column, (i, 1), load(column, (i, 1)) * above / value)
                        above = value
                corner = f0 = f1 = f2 = f3 = top
                if starts_free(free):
                    start = start * load(profile, (s, EMPTY, 0))
                    f0, start = top + start, start * load(profile, (s, EMPTY, 1))
                    f1, start = f0 + start, start * load(profile, (s, EMPTY, 2))
                    f2, start = f1 + start, start * load(profile, (s, EMPTY, 3))
                    f3 = top = f2 + start
                for i in range(len(x)):
                    a = np.uintp(x[i])
                    left, ratio = load(column, (i, 0)), load(column, (i, 1))
                    f3 = fma(load(profile, (s, a, 3)), f2, f3)
                    f2 = fma(load(profile, (s, a, 2)), f1, f2)
                    f1 = fma(load(profile, (s, a, 1)), f0, f1)
                    f0 = fma(load(profile, (s, a, 0)), corner, f0)
                    f0 = fma(ratio, f0, left)
                    f1 = fma(ratio, f1, f0)
                    f2 = fma(ratio, f2, f1)
                    f3 = fma(ratio, f3, f2)
                    store(column, (i, 0), f3)
                    corner = left
                store(bottom, STRIP * s, f0)
                store(bottom, STRIP * s + 1, f1)
                store(bottom, STRIP * s + 2, f2)
                store(bottom, STRIP * s + 3, f3)
            for lane in range(len(members)):
                length = ys.offsets[members[lane] + 1] - ys.offsets[members[lane]]
                if ends_free(free):
                    out[row, batch, lane] = _log_of_all(bottom, profile, length, lane)
                else:
                    out[row, batch, lane] = log_of_last(bottom, length, lane)


@kernel
def log_sums_of_pairs(
    xs: Strings,
    first: Array,
    ys: Strings,
    second: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    bottom: Array,
    free: FreeEnds | None,
    stop: Array,
) -> Array:
    """Run `log_sums` on each vector of pairs that share their source."""
    logs, start = np.empty(len(first)), 0
    for end in range(1, len(first) + 1):
        if end == len(first) or first[end] != first[start] or end - start == out.shape[2]:
            row, order = first[start : start + 1], second[start:end]
            log_sums(xs, row, ys, order, table, profile, column, out, bottom, free, stop)
            for lane in range(end - start):
                logs[start + lane] = out[0, 0, lane]
            start = end
    return logs
