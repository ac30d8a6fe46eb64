"""Picking a few items that leave every item near one of them."""

from __future__ import annotations

import heapq

import numpy as np

from ..runtime._arrays import Array


def greedy_medoids(D: Array, count: int, *, lazy: bool = False) -> Array:
    """Pick up to `count` items, each of which most lowers the sum of distances to the nearest pick.

    This is the BUILD step of PAM, on finite distances ``D[item, candidate]``. Each pick reads all
    of `D` unless it is `lazy`, which suits many picks but may break a tie another way.
    """
    chosen = [int(D.sum(axis=0).argmin())]
    nearest = D[:, chosen[0]]
    queue = [(-np.inf, j) for j in range(len(D)) if j != chosen[0]]
    while len(chosen) < min(count, len(D)):
        if lazy:
            chosen.append(_pop_best(queue, D, nearest))
        else:
            totals = np.minimum(D, nearest[:, None]).sum(axis=0)
            totals[chosen] = np.inf
            chosen.append(int(totals.argmin()))
        nearest = np.minimum(nearest, D[:, chosen[-1]])
    return np.array(chosen)


def _pop_best(queue: list[tuple[float, int]], D: Array, nearest: Array) -> int:
    # A candidate's gain only falls as others are chosen, so stale gains are upper bounds.
    while True:
        j = heapq.heappop(queue)[1]
        change = np.minimum(D[:, j] - nearest, 0).sum()
        if not queue or change <= queue[0][0]:
            return j
        heapq.heappush(queue, (change, j))
