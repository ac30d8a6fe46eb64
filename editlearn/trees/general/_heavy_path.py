"""The tree edit distance along heavy paths (Demaine et al. 2009): cubic for any shapes.

To compare two subtrees, take the path in the larger that always goes to the largest child. What
hangs off that path is compared first. Then a *pass* grows a forest F from the path's leaf upwards,
one node u at a time, and keeps ``t[q, p]``: the distance from F to the nodes of the other subtree
that have preorder >= p and postorder < q. Nodes are numbered in preorder throughout.
"""

from __future__ import annotations

import numpy as np

from ...runtime._arrays import Array
from ...runtime._jit import kernel, leaf, routine
from .._layout import traverse

_SIDE_BY_SIDE = 128  # more would push the scratch tables out of the cache


@leaf
def _heavy_child(sizes: Array, node: int) -> int:
    """Return the first largest child of a node that has children."""
    best = child = node + 1
    while child < node + sizes[node]:
        best = child if sizes[child] > sizes[best] else best
        child += sizes[child]
    return best


@kernel
def plan(x_sizes: Array, y_sizes: Array) -> tuple[Array, float]:
    """List the pairs of subtrees that need a pass, last pass first, and count their cells."""
    pairs = np.zeros((len(x_sizes) * len(y_sizes), 2), np.int32)  # untouched pages cost nothing
    done, count, cells = 0, 1, 0.0
    while done < count:
        side = int(x_sizes[pairs[done, 0]] < y_sizes[pairs[done, 1]])
        sizes, others = (y_sizes, x_sizes) if side else (x_sizes, y_sizes)
        node, other = pairs[done, side], pairs[done, 1 - side]
        cells += sizes[node] * (others[other] + 1.0) ** 2
        while sizes[node] > 1:
            heavy, child = _heavy_child(sizes, node), node + 1
            while child < node + sizes[node]:
                if child != heavy:
                    pairs[count, side], pairs[count, 1 - side] = child, other
                    count += 1
                child += sizes[child]
            node = heavy
        done += 1
    return pairs[:count], cells


@leaf
def _grow_left(
    nodes: Array,
    f: tuple[Array, Array],
    g: tuple[Array, Array, Array],
    d: Array,
    t: Array,
    s: Array,
) -> None:
    """Add `nodes` at the left of F; ``d[k]`` holds the distances of ``nodes[k]`` to subtrees.

    q never changes here, so each q takes a small table ``s[k, p]`` of its own.
    """
    (f_sizes, f_gaps), (sizes, gaps, post), m = f, g, len(t) - 1
    for q in range(m + 1):
        for start in range(m + 1):
            s[0, start] = t[q, start]
        for k in range(len(nodes)):
            gap, back = f_gaps[nodes[k]], np.uintp(k + 1 - f_sizes[nodes[k]])
            value = s[k + 1, m] = s[k, m] + gap
            for step in range(m):
                p = np.uintp(m - 1 - step)
                if post[p] < q:
                    match = d[k, p] + s[back, p + np.uintp(sizes[p])]
                    value = min(min(s[k, p] + gap, match), value + gaps[p])
                s[k + 1, p] = value
        for start in range(m + 1):
            t[q, start] = s[len(nodes), start]


@leaf
def _grow_right(
    nodes: Array,
    f: tuple[Array, Array],
    g: tuple[Array, Array, Array],
    d: Array,
    t: Array,
    scratch: Array,
) -> None:
    """Add `nodes` at the right of F. p never changes here, so several p go side by side."""
    (f_sizes, f_gaps), (sizes, gaps, by_post), m = f, g, len(t) - 1
    layers = len(nodes) + 1
    width = min(len(scratch) // (layers * (m + 1)), m + 1, _SIDE_BY_SIDE)
    s = scratch[: layers * (m + 1) * width].reshape(layers, m + 1, width)
    for first in range(0, m + 1, width):
        count = min(width, m + 1 - first)
        for q in range(m + 1):
            for p in range(count):
                s[0, q, p] = t[q, np.uintp(first + p)]
            x = by_post[max(q - 1, 0)]
            holding = max(min(x + 1 - first, count), 0)  # the forests that hold x
            for k in range(len(nodes)):
                gap, back = f_gaps[nodes[k]], np.uintp(k + 1 - f_sizes[nodes[k]])
                if q == 0:
                    for p in range(count):
                        s[k + 1, 0, p] = s[k, 0, p] + gap
                    continue
                before, pair, other_gap = np.uintp(q - sizes[x]), d[k, x], gaps[x]
                for p in range(holding):
                    best = min(s[k, q, p] + gap, pair + s[back, before, p])
                    s[k + 1, q, p] = min(best, s[k + 1, q - 1, p] + other_gap)
                for p in range(np.uintp(holding), np.uintp(count)):
                    s[k + 1, q, p] = s[k + 1, q - 1, p]
            for p in range(count):
                t[q, np.uintp(first + p)] = s[len(nodes), q, p]


@leaf
def _grow_root(gap: float, g: tuple[Array, Array, Array], d: Array, t: Array, rest: Array) -> None:
    """Put a root above F, and turn `d` from its substitution costs into its distances."""
    (sizes, gaps, post), m = g, len(t) - 1
    for x in range(m):
        d[x] += t[post[x], x + 1]
    for q in range(m + 1):
        value = t[q, m] = t[q, m] + gap
        total = rest[m] = 0.0  # rest[p] is the cost of inserting the forest (p, q)
        for step in range(m):
            p = np.uintp(m - 1 - step)
            if post[p] < q:
                total += gaps[p]
                match = d[p] + rest[p + np.uintp(sizes[p])]
                value = min(min(t[q, p] + gap, match), value + gaps[p])
            t[q, p], rest[p] = value, total
    for x in range(m):
        d[x] = t[post[x] + 1, x]


@routine
def _pass(
    f: tuple[Array, Array],
    other: tuple[Array, Array],
    d: Array,
    tables: Array,
    scratch: Array,
    stop: Array,
) -> None:
    """Fill ``d[u]`` for each node u on the heavy path of `f`; each tree is (sizes, gap costs)."""
    (f_sizes, f_gaps), (sizes, gaps) = f, other
    n, m = len(f_sizes), len(sizes)
    f_by_post, by_post = traverse(f_sizes, False), traverse(sizes, False)
    post, path = np.empty(m, np.int64), np.zeros(n, np.int64)
    for q in range(m):
        post[by_post[q]] = q
    depth = 0
    while f_sizes[path[depth]] > 1:
        path[depth + 1] = _heavy_child(f_sizes, path[depth])
        depth += 1

    t = tables[: (m + 1) ** 2].reshape(m + 1, m + 1)
    known = tables[(m + 1) ** 2 : (m + 1) ** 2 + n * m].reshape(n, m)
    for q in range(m + 1):
        t[q, m] = 0.0
        for p in range(m - 1, -1, -1):
            t[q, p] = t[q, p + 1] + (gaps[p] if post[p] < q else 0.0)
    nodes = np.empty(n, np.int64)
    for level in range(depth, -1, -1):
        if stop[0]:
            return
        node = path[level]
        heavy = path[level + 1] if level < depth else node + 1
        left, last = heavy - node - 1, node + f_sizes[node] - 1 - level  # last: its postorder
        right = f_sizes[node] - 1 - left - (f_sizes[heavy] if level < depth else 0)
        for k in range(left + right + 1):
            nodes[k] = heavy - 1 - k if k < left else f_by_post[last - (left + right) + k]
            for x in range(m):
                known[k, x] = d[nodes[k], x]
        if left:
            s = scratch[: (left + 1) * (m + 1)].reshape(left + 1, m + 1)
            _grow_left(nodes[:left], f, (sizes, gaps, post), known, t, s)
        if right:
            _grow_right(
                nodes[left : left + right], f, (sizes, gaps, by_post), known[left:], t, scratch
            )
        _grow_root(f_gaps[node], (sizes, gaps, post), known[left + right], t, scratch)
        for x in range(m):
            d[node, x] = known[left + right, x]


@kernel
def solve(x_sizes: Array, y_sizes: Array, pairs: Array, values: Array, stop: Array) -> None:
    """Turn `values`, as `edit_values` gives it for [EMPTY, *codes], into subtree distances."""
    n, m = len(x_sizes), len(y_sizes)
    delete, insert = values[1:, 0].copy(), values[0, 1 : m + 1].copy()
    tables = np.empty((min(n, m) + 1) ** 2 + n * m)
    scratch = np.empty(max((n + 1) * (m + 1), 64 * (min(n, m) + 1)))
    for k in range(len(pairs) - 1, -1, -1):
        if stop[0]:
            return
        v, w = pairs[k, 0], pairs[k, 1]
        v_end, w_end = v + x_sizes[v], w + y_sizes[w]
        x, y = (x_sizes[v:v_end], delete[v:v_end]), (y_sizes[w:w_end], insert[w:w_end])
        d = values[v + 1 : v_end + 1, w + 1 : w_end + 1]
        if x_sizes[v] >= y_sizes[w]:
            _pass(x, y, d, tables, scratch, stop)
        else:
            _pass(y, x, d.T, tables, scratch, stop)
