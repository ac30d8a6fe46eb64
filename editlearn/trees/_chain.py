"""Which of some paired siblings can stay in place."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable
from typing import Any


def heaviest_chain(pairs: Iterable[tuple[int, int, float]]) -> list[tuple[int, int]]:
    """Of pairs (i, j, weight) in order of i, return the heaviest (i, j) that are in order of j."""
    # The best chain for each last j, without those that end later and weigh no more than another.
    ends = [-1]
    chains: list[tuple[float, Any]] = [(0, None)]
    for i, j, weight in pairs:
        start = stop = bisect(ends, j)
        total, links = chains[start - 1]
        while stop < len(ends) and chains[stop][0] <= total + weight:
            stop += 1
        ends[start:stop], chains[start:stop] = [j], [(total + weight, ((i, j), links))]
    chain, links = [], chains[-1][1]
    while links:
        pair, links = links
        chain.append(pair)
    return chain[::-1]
