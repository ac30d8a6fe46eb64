"""From the log-odds of each item's candidates to links between two tables, or groups in one."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from ...fitting._splits import groups
from ...runtime._arrays import Array
from ._mixture import shares

_ROUNDS = 100
_SUREST = 1 - 1e-9  # so that neither of two equal rows is likelier than not


class Links(NamedTuple):
    """Item ``i[k]`` on the left is item ``j[k]`` on the right, with ``probability[k]``."""

    i: Array
    j: Array
    probability: Array

    @classmethod
    def of(cls, links: list[tuple[int, int, float]]) -> Links:
        """Collect some links."""
        i, j, chances = np.reshape(sorted(links), (-1, 3)).T
        return cls(i.astype(np.intp), j.astype(np.intp), chances)


def assign(found: Array, odds: Array, right: Array, least: float, *, one_to_one: bool) -> Links:
    """Link each row to its likeliest candidate; `right` says which item each row over there is."""
    free = {int(right[copies[0]]): copies[::-1].tolist() for copies in groups(right)}
    copies = np.bincount(right)
    chances = _within(copies, found, odds) if one_to_one else shares(odds)
    chances *= _SUREST / np.maximum(copies[found], 1)
    width, links = odds.shape[1], {}
    order = np.arange(len(odds)) * width + chances.argmax(axis=1)
    order = np.argsort(-chances.ravel(), kind="stable") if one_to_one else order
    for pair in order[chances.ravel()[order] >= least].tolist():
        row, place = divmod(pair, width)
        if row not in links and (rows := free.get(found[row, place])):
            links[row] = row, rows.pop() if one_to_one else rows[-1], chances[row, place]
    return Links.of(list(links.values()))


def _within(copies: Array, found: Array, odds: Array) -> Array:
    """Return `shares` of which no item has more than it has copies, by Sinkhorn's scaling."""
    items, prices = np.maximum(found, 0), np.zeros(len(copies))
    for _ in range(_ROUNDS):
        chances = shares(odds - prices[items])
        demand = np.bincount(items.ravel(), chances.ravel(), len(copies)) / np.maximum(copies, 1)
        prices = np.maximum(prices + np.log(demand + 1e-300), 0)
    return chances / np.maximum(demand, 1)[items]


def merge(size: int, first: Array, second: Array, odds: Array, least: float) -> Array:
    """Give each item the number of some member of its group.

    The likeliest pairs come first, and join their groups if the judged pairs between those are
    likely enough on average. A chain of near misses so does not become one group.
    """
    chances = expit(odds)
    likely = chances >= least
    graph = sparse.coo_array((np.ones(likely.sum()), (first[likely], second[likely])), (size,) * 2)
    parts = connected_components(graph, directed=False)[1]
    order = np.flatnonzero(parts[first] == parts[second])  # no other pair can matter
    order = order[np.argsort(-chances[order], kind="stable")]
    pairs = list(zip(*(side[order].tolist() for side in (first, second, chances)), strict=True))
    surplus: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))  # over `least`
    for a, b, chance in pairs:
        surplus[a][b] = surplus[b][a] = surplus[a][b] + chance - least
    labels, members = list(range(size)), {item: [item] for item in surplus}
    for i, j, _ in pairs[: likely.sum()]:
        a, b = sorted((labels[i], labels[j]), key=lambda group: -len(members[group]))
        if a == b or surplus[a][b] < 0:
            continue
        for other, value in surplus.pop(b).items():
            del surplus[other][b]
            if other != a:
                surplus[a][other] = surplus[other][a] = surplus[a][other] + value
        for item in members[b]:
            labels[item] = a
        members[a] += members.pop(b)
    return np.array(labels, np.intp)
