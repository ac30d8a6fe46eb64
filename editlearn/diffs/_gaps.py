"""Settling what lies between anchors, with the exact engine."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from itertools import islice

import numpy as np

from ..core._costs import EditCosts
from ..distances import edit_script
from ..runtime._arrays import Array, numbered
from ..trees._tree import Tree, tree_of
from ._kinds import ELEMENT, MEMBER
from ._matching import Half, Matching
from ._siblings import descend, name, subtree

_MOST_NODES = 600  # of a gap, which holds the work to a multiple of the trees' size
_DEEPEST_SPLIT = 64
# Chosen on versions of real layouts whose ids were hidden.
_CONTENT = 0.5  # the share of a pair's worth that comes from its likeness, and not from its labels
_RENAMED = 0.3  # the least likeness of two elements of different names

Gap = tuple[list[int], list[int]]
# For all pairs of some nodes, the share of a deletion and an insertion that a substitution saves.
Savings = Callable[[list[int], list[int]], Array]


def settle(m: Matching, savings: Savings, method: str | None) -> None:
    """Map the open nodes of each gap; a gap that is too large is first split at its top."""
    pending = deque((u, 0) for u in m.containers)
    while pending:
        (u, depth), known = pending.popleft(), len(m.containers)
        count = 0
        for xs, ys in [*_gaps(m, u)]:
            if len(xs) + len(ys) <= _MOST_NODES:
                _align(m, xs, ys, _worth(m, xs, ys, savings), method)
            elif depth < _DEEPEST_SPLIT:
                count += _split(m, xs, ys)
        if depth < _DEEPEST_SPLIT:
            new = [*islice(reversed(m.containers), len(m.containers) - known)]
            pending += ((node, depth + 1) for node in ([u, *new] if count else new))


def _gaps(m: Matching, u: int) -> Iterator[Gap]:
    """Cut the regions of a container at the children that stay in place.

    Deeper nodes that stay are in the gaps as leaves, to draw their ancestors together.
    """
    v = m.containers[u]
    if not (any(map(m.a.is_open, m.a.region(u))) and any(map(m.b.is_open, m.b.region(v)))):
        return
    stay = [(x, y) for x, y in m.in_place(u)[0] if not m.a.version.is_attached(x)]
    cuts = [(x, y) for x, y in stay if m.a.parents[x] == u and m.b.parents[y] == v]
    is_set = u >= 0 and m.a.version.unordered[u]
    runs = []
    for side, (half, top) in enumerate([(m.a, u), (m.b, v)]):
        leaves, ends = {pair[side] for pair in stay}, {pair[side] for pair in cuts}
        found: list[list[int]] = [[]]
        for node in half.region(top):
            if node in ends:
                if not is_set:
                    found.append([])
            elif half.is_open(node) or node in leaves:
                found[-1].append(node)
        runs.append(found)
    for xs, ys in zip(*runs, strict=True):
        if any(map(m.a.is_open, xs)) and any(map(m.b.is_open, ys)):
            yield xs, ys


def _worth(m: Matching, xs: list[int], ys: list[int], savings: Savings) -> Array:
    """Return what it is worth to keep each node as each other, up to 1; 0 or less forbids it."""
    a, b = m.a, m.b

    def are_equal(sign: Callable[[Half, int], Hashable]) -> Array:
        book: dict[Hashable, int] = {}
        ours = numbered((sign(a, node) for node in xs), book)
        return np.equal.outer(ours, numbered((sign(b, node) for node in ys), book))

    def either(test: Callable[[Half, int], bool]) -> Array:
        return np.logical_or.outer([test(a, x) for x in xs], [test(b, y) for y in ys])

    worth = savings(xs, ys)
    allowed = (worth > 0) & are_equal(lambda half, n: (half.version.kind(n), half.keys.get(n)))
    if m.has_kinds:
        likeness = m.likeness.matrix(xs, ys)
        allowed &= are_equal(lambda half, n: half.found_keys.get(n)) | either(
            lambda half, n: n not in half.found_keys
        )
        has_name = either(lambda h, n: h.sizes[n] > 1 and h.version.kind(n) in (ELEMENT, MEMBER))
        allowed &= ~has_name | (worth > 0.5) | (likeness >= _RENAMED)  # unit costs save a half
        worth = (1 - _CONTENT) * worth + _CONTENT * likeness
    allowed &= ~either(lambda half, n: half.partners[n] >= 0)
    return np.where(allowed, worth, np.equal.outer([a.partners[x] for x in xs], ys))


def _align(m: Matching, xs: list[int], ys: list[int], worth: Array, method: str | None) -> None:
    """Keep the nodes of the ordered mapping that is worth most."""
    rows, columns = np.nonzero(worth > 0)
    if len(rows) > 1:
        # Each node is a symbol of its own, after the empty one and that of the two roots.
        matrix = np.full((len(xs) + len(ys) + 2,) * 2, np.inf)
        matrix[0], matrix[:, 0] = 1, 1
        np.fill_diagonal(matrix, 0)
        matrix[rows + 2, columns + 2 + len(xs)] = np.maximum(2 - 2 * worth[rows, columns], 0)
        trees = _hung(m.a, xs, 1), _hung(m.b, ys, 1 + len(xs))
        script = edit_script(*trees, EditCosts(range(len(matrix) - 1), matrix), method=method)
        steps = [step for step in script if step.source_index and step.target_index]
        rows = np.array([step.source_index for step in steps], int) - 1
        columns = np.array([step.target_index for step in steps], int) - 1
    for i, j in zip(rows.tolist(), columns.tolist(), strict=True):
        if not m.keys_differ(xs[i], ys[j]) and m.keep(xs[i], ys[j]) and m.has_kinds:
            descend(m)


def _hung(half: Half, nodes: list[int], first: int) -> Tree:
    """Hang the nodes of a gap from a root, with numbers for labels."""
    sizes = (bisect_left(nodes, node + half.sizes[node]) - k for k, node in enumerate(nodes))
    return tree_of([0, *range(first, first + len(nodes))], [len(nodes) + 1, *sizes])


def _split(m: Matching, xs: list[int], ys: list[int]) -> int:
    """Align the outermost subtrees of a gap as strings, and count the pairs.

    Equal subtrees come first. Only if there are none are those of one name lined up.
    """
    tops: Gap = [], []
    for half, nodes, found in zip((m.a, m.b), (xs, ys), tops, strict=True):
        for node in nodes:
            if not found or node >= found[-1] + half.sizes[found[-1]]:
                found.append(node)
    count = 0
    for sign in subtree, name:
        ours, theirs = [sign(m.a, x) for x in tops[0]], [sign(m.b, y) for y in tops[1]]
        for step in edit_script(ours, theirs) if not count and {*ours} & {*theirs} else ():
            if step.kind == "match":
                x, y = tops[0][step.source_index or 0], tops[1][step.target_index or 0]
                count += not m.keys_differ(x, y) and m.keep(x, y)
    if not count and len(tops[0]) == len(tops[1]) == 1:
        count += not m.keys_differ(*tops[0], *tops[1]) and m.pair(*tops[0], *tops[1])
    descend(m)
    return count
