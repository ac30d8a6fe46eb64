"""Selkow's distance, in which only whole subtrees are inserted or deleted.

    S(v, w) = substitute(v, w) + the string distance between their lists of children,

where substituting one child by another costs S, and `SelkowNodes` has a gap's cost. With `soft`
the minimum becomes ``-ln sum exp(-.)``, which gives the stochastic space; each list then ends with
a cost `end_cost`. Memory is linear, apart from a cache of bounded size for pairs of equal subtrees.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...core._table import Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, leaf, scalar_kernel
from ..general._sums import log_add


class SelkowNodes(NamedTuple):
    """The nodes of a collection of trees, in preorder."""

    codes: Array
    sizes: Array
    numbers: Array  # equal for equal subtrees
    gap: Array  # the cost of leaving out each node's subtree
    inner_gap: Array  # the same for all of its children


class Workspace(NamedTuple):
    """Costs, how they combine, and the memory of one thread."""

    table: Table
    end_cost: float
    soft: bool
    stride: int  # a pair's key is its source's number times this, plus its target's
    keys: Array  # the cache, whose length is a power of two
    values: Array
    row: Array  # E[i, j], at the target's child j
    frames: Array  # for each level: v, w, and the children being compared
    edges: Array  # for each level: E[i, 0], E[i-1, j-1] and E[i, j-1]
    stop: Array  # the thread's `stop_flag`


def _steps(x: SelkowNodes, y: SelkowNodes, v: Array, w: Array, *rest: Any) -> float:
    """Estimate a job in Python, whose logarithms would not give the bits of a soft model."""
    return np.inf if rest[-1].soft else float(8.0 * x.sizes[v] @ y.sizes[w])


@scalar_kernel(lambda parents, *_: len(parents))
def gap_costs(parents: Array, own: Array, whole: bool) -> tuple[Array, Array]:
    """Return `gap` and `inner_gap`, when a gap costs its `whole` subtree or else its root."""
    gap, inner = np.empty(len(own)), np.zeros(len(own))
    for node in range(len(own) - 1, -1, -1):
        gap[node] = own[node] + inner[node] if whole else own[node]
        if parents[node] >= 0:
            inner[parents[node]] += gap[node]
    return gap, inner


@helper
def _least(a: float, b: float, c: float, soft: bool) -> float:
    return -log_add(log_add(-a, -b), -c) if soft else min(a, b, c)


@leaf
def subtrees(x: SelkowNodes, y: SelkowNodes, v: int, w: int, space: Workspace) -> float:
    """Return S(v, w), keeping a frame for each level instead of recursing."""
    frames, edges, row, base = space.frames, space.edges, space.row, w
    depth = -1
    while True:
        key = np.int64(x.numbers[v]) * space.stride + y.numbers[w]
        if x.sizes[v] == 1 or y.sizes[w] == 1:
            value = lookup(space.table, x.codes[v], y.codes[w]) + space.end_cost
            value += x.inner_gap[v] + y.inner_gap[w]
        elif space.keys[key & (len(space.keys) - 1)] == key:
            value = space.values[key & (len(space.keys) - 1)]
        else:
            depth += 1
            frames[depth, 0], frames[depth, 1] = v, w
            frames[depth, 2], frames[depth, 3] = v + 1, w + 1
            edges[depth, 0] = edges[depth, 2] = x.gap[v + 1]
            edges[depth, 1] = total = 0.0
            child = w + 1
            while child < w + y.sizes[w]:
                row[child - base] = total = total + y.gap[child]
                child += y.sizes[child]
            v, w = v + 1, w + 1
            continue

        while depth >= 0:  # use the value in its parent's table, which it may complete
            parent, other = frames[depth, 0], frames[depth, 1]
            v, w, above = frames[depth, 2], frames[depth, 3], row[frames[depth, 3] - base]
            match, across = edges[depth, 1] + value, edges[depth, 2] + y.gap[w]
            value = row[w - base] = _least(match, above + x.gap[v], across, space.soft)
            edges[depth, 1], edges[depth, 2] = above, value
            w += y.sizes[w]
            if w == other + y.sizes[other]:
                if space.stop[0]:
                    return np.nan
                v, w = v + x.sizes[v], other + 1
                if v == parent + x.sizes[parent]:
                    value += lookup(space.table, x.codes[parent], y.codes[other]) + space.end_cost
                    key = np.int64(x.numbers[parent]) * space.stride + y.numbers[other]
                    place = key & (len(space.keys) - 1)
                    space.keys[place], space.values[place] = key, value
                    depth -= 1
                    continue
                edges[depth, 1] = edges[depth, 0]
                edges[depth, 0] = edges[depth, 2] = edges[depth, 0] + x.gap[v]
            frames[depth, 2], frames[depth, 3] = v, w
            break
        if depth < 0:
            return value


@scalar_kernel(_steps)
def scores(x: SelkowNodes, y: SelkowNodes, v: Array, w: Array, space: Workspace) -> Array:
    """Return S of each pair of roots."""
    out = np.empty(len(v))
    for k in range(len(v)):
        out[k] = subtrees(x, y, v[k], w[k], space)
    return out


@helper
def _children(sizes: Array, node: int) -> Array:
    children, count, child = np.empty(sizes[node], np.int64), 0, node + 1
    while child < node + sizes[node]:
        children[count] = child
        count, child = count + 1, child + sizes[child]
    return children[:count]


@scalar_kernel(_steps)
def descend(
    x: SelkowNodes, y: SelkowNodes, v: Array, w: Array, weights: Array, space: Workspace
) -> tuple[Array, Array]:
    """List the nodes that are matched if roots v[k] and w[k] are, as rows (v, w, k), and chances.

    A hard space follows its one cheapest mapping: among children, from the left, a match if one is
    cheapest, else a deletion, else an insertion. A soft one shares ``weights[k]`` among them all.
    """
    pairs, chances = [(v[k], w[k], k) for k in range(len(v))], list(weights)
    done = 0
    while done < len(pairs) and not space.stop[0]:
        left, right = _children(x.sizes, pairs[done][0]), _children(y.sizes, pairs[done][1])
        m, n = len(left), len(right)
        e, s = np.zeros((m + 1, n + 1)), np.empty((m, n))  # e: from children i and j onwards
        for j in range(n - 1, -1, -1):
            e[m, j] = e[m, j + 1] + y.gap[right[j]]
        for i in range(m - 1, -1, -1):
            e[i, n] = e[i + 1, n] + x.gap[left[i]]
            for j in range(n - 1, -1, -1):
                s[i, j] = e[i + 1, j + 1] + subtrees(x, y, left[i], right[j], space)
                down, across = e[i + 1, j] + x.gap[left[i]], e[i, j + 1] + y.gap[right[j]]
                e[i, j] = _least(s[i, j], down, across, space.soft)
        visits = np.zeros((2, n + 1))
        visits[0, 0] = chances[done]
        for i in range(m):
            here, below = visits[i % 2], visits[1 - i % 2]
            below[:] = 0.0
            for j in range(n):
                if here[j] < 1e-18:
                    continue
                down, across = e[i + 1, j] + x.gap[left[i]], e[i, j + 1] + y.gap[right[j]]
                if space.soft:
                    shares = (
                        np.exp(e[i, j] - s[i, j]),
                        np.exp(e[i, j] - down),
                        np.exp(e[i, j] - across),
                    )
                elif s[i, j] == e[i, j]:
                    shares = 1.0, 0.0, 0.0
                else:
                    shares = (0.0, 1.0, 0.0) if down == e[i, j] else (0.0, 0.0, 1.0)
                if shares[0] > 0:
                    pairs.append((left[i], right[j], pairs[done][2]))
                    chances.append(here[j] * shares[0])
                below[j + 1] += here[j] * shares[0]
                below[j] += here[j] * shares[1]
                here[j + 1] += here[j] * shares[2]
        done += 1
    return np.array(pairs), np.array(chances)
