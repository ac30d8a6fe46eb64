"""The assignment problem, for kernels: they cannot call SciPy's solver."""

from __future__ import annotations

import numpy as np

from ..runtime._arrays import Array
from ..runtime._jit import routine


@routine
def cheapest_assignment(prices: Array, stop: Array) -> Array:
    """Give each row a column, by shortest augmenting paths. Return each column's row, or -1.

    Prices are finite, and there are no more rows than columns.
    """
    m, size = prices.shape
    owner, before = np.full(size + 1, -1), np.empty(size, np.int64)
    u, v = np.zeros(m), np.zeros(size + 1)
    reach, seen = np.empty(size), np.empty(size + 1, np.bool_)
    for row in range(m):
        if stop[0]:
            break
        column, owner[size] = size, row
        reach[:], seen[:] = np.inf, False
        while owner[column] >= 0:
            seen[column], i, nearest = True, owner[column], -1
            for j in range(size):
                if seen[j]:
                    continue
                if prices[i, j] - u[i] - v[j] < reach[j]:
                    reach[j], before[j] = prices[i, j] - u[i] - v[j], column
                # Of equals take the first that is free, so that an item matches its copy in order.
                if nearest < 0 or (reach[j], owner[j] >= 0) < (reach[nearest], owner[nearest] >= 0):
                    nearest = j
            step = reach[nearest]
            for j in range(size + 1):
                if seen[j]:
                    u[owner[j]] += step
                    v[j] -= step
                else:
                    reach[j] -= step
            column = nearest
        while column != size:
            owner[column], column = owner[before[column]], before[column]
    return owner
