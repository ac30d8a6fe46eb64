"""Graph edit distance: the bipartite approximation, and branch and bound on top of it.

A matching gives each node of x a node of y, or `GONE`. Its cost is that of the node edits and of
the edge edits that they imply. Given part of a matching, `_relax` prices each remaining choice at
its node edit, plus its edges to the nodes already matched, plus *half* the best assignment of its
other edges. The best assignment of these prices is a lower bound (Riesen and Bunke 2009).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core._assignment import cheapest_assignment
from ..core._table import EMPTY, Table, lookup
from ..runtime._arrays import Array
from ..runtime._jit import helper, kernel, leaf, routine

GONE, OPEN = -1, -2


class Pair(NamedTuple):
    """Two graphs, as node codes and as matrices of edge codes, and the costs of their edits."""

    x: Array
    y: Array
    x_edges: Array
    y_edges: Array
    nodes: Table
    edges: Table
    directed: bool
    stop: Array  # the thread's `stop_flag`


class Search(NamedTuple):
    """A depth-first search that can be paused. Level i chooses for node i of x."""

    best: Array  # the best matching so far
    state: Array  # its cost, and the level
    matching: Array
    spent: Array  # the cost of the choices above each level
    choices: Array  # each level's options, most promising first, ended by OPEN
    tried: Array


@routine
def assign(prices: Array, m: int, n: int, cap: float, stop: Array) -> tuple[float, Array]:
    """Match m rows with n columns at the least price; row m and column n price going unmatched.

    It is an assignment of what each pair saves against leaving both unmatched. Prices are first
    lowered to `cap`, as a vast one would round the others away.
    """
    huge = 1.0  # stands in for forbidden edits, and outweighs all the others together
    for i in range(m + 1):
        for j in range(n + 1):
            prices[i, j] = min(prices[i, j], cap)
            huge += prices[i, j] if prices[i, j] < np.inf else 0.0
    saving = np.zeros((m, max(m, n)))
    for i in range(m):
        for j in range(n):
            apart = min(prices[i, n], huge) + min(prices[m, j], huge)
            saving[i, j] = min(min(prices[i, j], 2 * huge) - apart, 0.0)

    owner = cheapest_assignment(saving, stop)
    matching, total = np.full(m, GONE), 0.0
    for j in range(n):
        if owner[j] >= 0 and prices[owner[j], j] <= prices[owner[j], n] + prices[m, j]:
            matching[owner[j]] = j
        else:
            total += prices[m, j]
    for i in range(m):
        total += prices[i, n if matching[i] == GONE else matching[i]]
    return total, matching


@leaf
def _edge_cost(pair: Pair, u: int, v: int, p: int, q: int) -> float:
    """Return the cost of turning the edge u-v of x into the edge p-q of y; either may be absent."""
    a = pair.x_edges[u, v] if u != GONE and v != GONE else EMPTY
    b = pair.y_edges[p, q] if p != GONE and q != GONE else EMPTY
    return lookup(pair.edges, a, b) if a or b else 0.0


@leaf
def _step_cost(pair: Pair, matching: Array, level: int, u: int, p: int) -> float:
    """Return the cost of turning u into p, with their loops and their edges to settled nodes."""
    a, b = pair.x[u] if u != GONE else EMPTY, pair.y[p] if p != GONE else EMPTY
    cost = lookup(pair.nodes, a, b) + _edge_cost(pair, u, u, p, p)
    for v in range(level):
        cost += _edge_cost(pair, u, v, p, matching[v])
        if pair.directed:
            cost += _edge_cost(pair, v, u, matching[v], p)
    return cost


@helper
def _free(count: int, matching: Array, level: int) -> Array:
    free = np.ones(count, np.bool_)
    for u in range(level):
        if matching[u] != GONE:
            free[matching[u]] = False
    return np.flatnonzero(free)


@leaf
def cost_of(pair: Pair, matching: Array, free: Array) -> float:
    """Return the cost of a whole matching, which leaves some nodes of y `free`."""
    cost = 0.0
    for u in range(len(matching)):
        cost += _step_cost(pair, matching, u, u, matching[u])
    for p in free:
        cost += _step_cost(pair, matching, len(matching), GONE, p)
        for q in free:
            if q < p or (pair.directed and q > p):
                cost += _edge_cost(pair, GONE, GONE, p, q)
    return cost


@routine
def _stars(edges: Array, nodes: Array, inward: bool) -> tuple[Array, Array]:
    """List each node's edges to the others of `nodes`, with one more empty list at the end."""
    stars = np.zeros((len(nodes) + 1, len(nodes) + 1), np.int32)
    degrees = np.zeros(len(nodes) + 1, np.int64)
    for i, u in enumerate(nodes):
        for v in nodes:
            code = edges[v, u] if inward else edges[u, v]
            if code and u != v:
                stars[i, degrees[i]] = code
                degrees[i] += 1
    return stars, degrees


@routine
def _relax(
    pair: Pair, matching: Array, level: int, cap: float
) -> tuple[float, Array, Array, Array]:
    """Bound the cost below `level`. Also return a whole matching, the prices and the free nodes."""
    left, free = np.arange(level, len(pair.x)), _free(len(pair.y), matching, level)
    m, n = len(left), len(free)
    prices, star = np.zeros((m + 1, n + 1)), np.zeros((m + 1, n + 1))
    for i in range(m + 1):
        for j in range(n + (i < m)):
            u, p = left[i] if i < m else GONE, free[j] if j < n else GONE
            prices[i, j] = _step_cost(pair, matching, level, u, p)
    for direction in range(1 + pair.directed):
        x_stars, x_degrees = _stars(pair.x_edges, left, direction == 1)
        y_stars, y_degrees = _stars(pair.y_edges, free, direction == 1)
        x_twins, y_twins = _twins(x_stars), _twins(y_stars)
        halves = np.empty((m + 1, n + 1))
        for i in range(m + 1):
            if pair.stop[0]:
                break
            for j in range(n + 1):
                if x_twins[i] < i or y_twins[j] < j:
                    halves[i, j] = halves[x_twins[i], y_twins[j]]
                else:
                    for k in range(x_degrees[i] + 1):
                        for h in range(y_degrees[j] + 1):
                            star[k, h] = lookup(pair.edges, x_stars[i, k], y_stars[j, h])
                    both = assign(star, x_degrees[i], y_degrees[j], 2 * cap, pair.stop)[0]
                    halves[i, j] = both / 2
                prices[i, j] += halves[i, j]
    bound, found = assign(prices, m, n, cap, pair.stop)
    whole = matching.copy()
    for i in range(m):
        whole[level + i] = GONE if found[i] == GONE else free[found[i]]
    return bound, whole, prices, free


@routine
def _twins(stars: Array) -> Array:
    """Return the first node with the same list of edges as each; molecules have very few."""
    twins = np.arange(len(stars))
    for i in range(len(stars)):
        for twin in range(i):
            k = 0
            while stars[i, k] and stars[i, k] == stars[twin, k]:
                k += 1
            if stars[i, k] == stars[twin, k]:
                twins[i] = twin
                break
    return twins


@kernel
def bipartite(pair: Pair) -> tuple[float, Array]:
    """Return the matching of the bipartite approximation, and its true cost."""
    matching = _relax(pair, np.full(len(pair.x), OPEN), 0, np.inf)[1]
    return cost_of(pair, matching, _free(len(pair.y), matching, len(matching))), matching


@kernel
def advance(pair: Pair, search: Search, steps: int) -> bool:
    """Take some steps of the exact search, and tell whether it is over."""
    matching, choices, tried = search.matching, search.choices, search.tried
    level = int(search.state[1])
    while level >= 0 and steps:
        if tried[level] < 0:  # a new level: bound it, and list its options
            steps -= 1
            bound, whole, prices, free = _relax(pair, matching, level, 2 * search.state[0])
            cost = cost_of(pair, whole, _free(len(pair.y), whole, len(whole)))
            if cost < search.state[0]:
                search.state[0] = cost
                for u in range(len(whole)):
                    search.best[u] = whole[u]
            count = tried[level] = 0
            may_win = search.spent[level] + bound < search.state[0] * (1 - 1e-12)
            if level < len(matching) and may_win:
                # An insertion sort, with the relaxation's pick first.
                for j in range(len(free) + 1):
                    option = free[j] if j < len(free) else GONE
                    prices[0, j] = -1.0 if option == whole[level] else prices[0, j]
                    place = count
                    while place and prices[0, place - 1] > prices[0, place]:
                        prices[0, place - 1], prices[0, place] = (
                            prices[0, place],
                            prices[0, place - 1],
                        )
                        choices[level, place] = choices[level, place - 1]
                        place -= 1
                    choices[level, place], count = option, count + 1
            choices[level, count] = OPEN
        option = choices[level, tried[level]]
        if option == OPEN:
            level -= 1
            continue
        tried[level] += 1
        matching[level] = option
        spent = search.spent[level] + _step_cost(pair, matching, level, level, option)
        if spent < search.state[0]:
            level += 1
            search.spent[level], tried[level] = spent, -1
    search.state[1] = level
    return level < 0
