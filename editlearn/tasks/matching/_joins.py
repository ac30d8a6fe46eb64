"""From the log-odds of each item's candidates to links between two tables, or groups in one."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, softmax

from ...fitting._splits import groups
from ...runtime._arrays import Array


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


def assign(
    found: Array, odds: Array, right: Array, least: float, *, one_to_one: bool, compete: bool
) -> Links:
    """Link each row to its likeliest candidate; `right` says which item each row over there is.

    If they `compete`, a row's candidates that are still free share one probability with "none".
    """
    free = {int(right[copies[0]]): copies[::-1].tolist() for copies in groups(right)}
    width, links = odds.shape[1], {}
    order = np.arange(len(odds)) * width + odds.argmax(axis=1)
    for pair in (np.argsort(-odds.ravel(), kind="stable") if one_to_one else order).tolist():
        row, place = divmod(pair, width)
        if row in links or not (copies := free.get(found[row, place])):
            continue
        rivals = [k for k, j in enumerate(found[row]) if free.get(j)] if compete else [place]
        chance = softmax(np.append(odds[row, rivals], 0.0))[rivals.index(place)]
        links[row] = row, copies.pop() if one_to_one and chance >= least else copies[-1], chance
    return Links.of([link for link in links.values() if link[2] >= least])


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
