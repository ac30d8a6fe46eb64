"""The ranking that most violates a metric, for each of three ranking losses.

Within the relevant rows, and within the others, that ranking keeps the order of the distances.
So it is given by `ahead`: how many irrelevant rows precede each relevant one. `near` and `far`
are the sorted distances to the two groups, and a swap gains ``2 (near - far) / (P N)``.
"""

from __future__ import annotations

import numpy as np

from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel

LOSSES = ("auc", "precision_at_k", "map")
_AUC, _PRECISION = 0, 1


@kernel
def worst_rankings(
    distances: Array, orders: Array, labels: Array, first: int, loss: int, k: int
) -> tuple[float, Array]:
    """Return the summed violations of the queries from `first` on, and their slopes."""
    total, weights = 0.0, np.zeros(distances.shape)
    relevant, others = np.empty(len(labels), np.intp), np.empty(len(labels), np.intp)
    to_relevant, to_others = np.empty(len(labels)), np.empty(len(labels))
    for row in range(len(distances)):
        query, P, N = first + row, 0, 0
        for j in orders[row]:
            if labels[j] != labels[query]:
                others[N], to_others[N] = j, distances[row, j]
                N += 1
            elif j != query:
                relevant[P], to_relevant[P] = j, distances[row, j]
                P += 1
        if P == 0:
            continue
        near, far = to_relevant[:P], to_others[:N]
        if loss == _AUC:
            ahead = _count_below(near, far, 0.5)
            total += ahead.sum() / (P * N)
        elif loss == _PRECISION:
            ahead, lost = _worst_precision(near, far, min(k, P, N))
            total += lost
        else:
            ahead, lost = _worst_average_precision(near, far)
            total += lost
        unit, passed = 2 / (P * N), 0
        for a in range(P):
            weights[row, relevant[a]] = unit * ahead[a]
            total += unit * ahead[a] * near[a]
            for b in range(passed, ahead[a]):  # these precede relevant row a and all after it
                weights[row, others[b]] = -unit * (P - a)
                total -= unit * (P - a) * far[b]
            passed = ahead[a]
    return total, weights


@helper
def _count_below(near: Array, far: Array, shift: float) -> Array:
    counts, b = np.empty(len(near), np.intp), 0
    for a in range(len(near)):
        while b < len(far) and far[b] < near[a] + shift:
            b += 1
        counts[a] = b
    return counts


@helper
def _worst_precision(near: Array, far: Array, k: int) -> tuple[Array, float]:
    """Try each number of relevant rows in the top k. Otherwise the distances decide the order."""
    natural, sums = _count_below(near, far, 0.0), np.zeros(len(far) + 1)
    for b in range(len(far)):
        sums[b + 1] = sums[b] + far[b]
    best, best_gain, best_hits = natural, -np.inf, 0
    for hits in range(k + 1):
        ahead, gain = natural.copy(), 0.0
        for a in range(len(near)):
            ahead[a] = min(ahead[a], k - hits) if a < hits else max(ahead[a], k - hits)
            gain += ahead[a] * near[a] - sums[ahead[a]]
        gain = 2 * gain / (len(near) * len(far)) - hits / k
        if gain > best_gain:
            best, best_gain, best_hits = ahead, gain, hits
    return best, 1 - best_hits / k


@helper
def _worst_average_precision(near: Array, far: Array) -> tuple[Array, float]:
    """Place each irrelevant row on its own.

    When the b-th of them passes the a-th relevant row, both counted from 1, the precision there
    falls by ``a / ((a + b - 1) (a + b))``. That falls with b, so the best places never cross, and
    the places of two rows bound the search for every row between them.
    """
    P, N = len(near), len(far)
    behind = np.zeros(N + 2, np.intp)  # how many relevant rows precede the b-th irrelevant one
    behind[N + 1] = P
    stride = 1 << int(np.log2(N))
    while stride:
        for b in range(stride, N + 1, 2 * stride):
            behind[b] = behind[min(b + stride, N + 1)]
            gain = best = 0.0
            for a in range(behind[b], behind[b - stride], -1):
                gain += 2 * (near[a - 1] - far[b - 1]) / N + a / ((a + b - 1) * (a + b))
                if gain > best:
                    best, behind[b] = gain, a - 1
        stride >>= 1
    ahead, precision, b = np.empty(P, np.intp), 0.0, 0
    for a in range(1, P + 1):
        while behind[b + 1] < a:
            b += 1
        ahead[a - 1] = b
        precision += a / (a + b)
    return ahead, 1 - precision / P
