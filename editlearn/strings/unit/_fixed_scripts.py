"""The price of the unit-cost script, in lanes as in `strings._lanes`, with no walk back.

Each cell holds its unit-cost distance and the price of the script that the tie rule picks for it:
a substitution if it is as good as any, then a deletion, then an insertion.
"""

from __future__ import annotations

import numpy as np

from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import kernel
from ...runtime._simd import load, splat, store, where_less
from .._encoding import Strings
from .._lanes import STRIP, batch_of, fill_profile
from ..weighted._pairs import string


@kernel
def script_costs(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    bottom: Array,
) -> None:
    """Price the scripts. `table` has the prices, and below them the unit costs."""
    units = np.uintp(len(table) // 2)
    for batch in range(out.shape[1]):
        members = batch_of(order, batch, column.shape[2])
        fill_profile(profile, table, ys, members)
        width = len(string(ys, members[-1]))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            price = top = splat(column, 0)
            for i in range(len(x)):
                price = price + table[np.uintp(x[i]), EMPTY]
                store(column, (i, 0), i + 1)
                store(column, (i, 1), price)
            store(bottom, 0, price)
            for j in range(width):
                s, k = j // STRIP, j % STRIP
                insert = load(profile, (s, EMPTY, k))
                corner, corner_price = splat(column, j), top
                edits, top = corner + 1, top + insert
                price = top
                for i in range(len(x)):
                    a = np.uintp(x[i])
                    left, left_price = load(column, (i, 0)), load(column, (i, 1))
                    gap = min(left, edits) + 1
                    price = where_less(left, edits, left_price + insert, price + table[a, EMPTY])
                    corner = corner + load(profile, (s, a + units, k))
                    price = where_less(gap, corner, price, corner_price + load(profile, (s, a, k)))
                    edits, corner, corner_price = min(gap, corner), left, left_price
                    store(column, (i, 0), edits)
                    store(column, (i, 1), price)
                store(bottom, j + 1, price)
            for lane in range(len(members)):
                length = ys.offsets[members[lane] + 1] - ys.offsets[members[lane]]
                out[row, batch, lane] = bottom[length, lane]
