"""Settling what lies between anchors, with the exact engine and the real costs."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..core._costs import EditCosts
from ..core._encoded import number_symbols, offsets_of
from ..distances import edit_script
from ..runtime import _tiling
from ..trees._engine import TreeEngine
from ..trees._forest import Forest
from ._matching import Half, Matching
from ._sides import FREE

_MOST_PAIRS = 2**20  # of nodes in a gap, which holds the work to a multiple of the trees' size
_DEEPEST_SPLIT = 64


Gap = tuple[list[int], list[int]]


def settle(matching: Matching, engine: TreeEngine, costs: EditCosts) -> None:
    """Map the free nodes of each gap; a gap that is too large is first split at its top."""
    gaps: list[Gap] = []
    pending = deque((u, 0) for u in matching.containers)
    while pending:
        (u, depth), known = pending.popleft(), len(matching.containers)
        found = [*_gaps(matching, u)]
        large = [gap for gap in found if len(gap[0]) * len(gap[1]) > _MOST_PAIRS]
        paired = [_split(matching, *gap) for gap in large if depth < _DEEPEST_SPLIT]
        if any(paired):
            new = islice(reversed(matching.containers), len(matching.containers) - known)
            pending += ((node, depth + 1) for node in (u, *new))
        else:
            gaps += (gap for gap in found if len(gap[0]) * len(gap[1]) <= _MOST_PAIRS)
    if not gaps:
        return
    xs, ys = zip(*gaps, strict=True)
    root = matching.a.labels[0], matching.b.labels[0]
    sides = _forest(engine, matching.a, xs, root[0]), _forest(engine, matching.b, ys, root[1])
    scorer, rows = engine.distances(*sides, costs), np.arange(len(gaps))
    partners = iter(np.concatenate([*_tiling.map_pairs(scorer.partners, scorer, rows, rows, 1)]))
    for first, second in gaps:
        for x, place in zip([None, *first], partners, strict=False):
            if x is not None and place > 0:
                matching.pair(x, second[place - 1])


def _gaps(m: Matching, u: int) -> Iterator[Gap]:
    """Cut the regions of a container at the children that stay in place.

    Deeper nodes that stay are in the gaps as leaves, to draw their ancestors together.
    """
    v = m.containers[u]
    if not (m.a.free(u) and m.b.free(v)):
        return
    stay = m.in_place(u)[0]
    cuts = [(x, y) for x, y in stay if m.a.side.parents[x] == u and m.b.side.parents[y] == v]
    runs = []
    for side, (half, top) in enumerate([(m.a, u), (m.b, v)]):
        leaves, ends = {pair[side] for pair in stay}, {pair[side] for pair in cuts}
        found: list[list[int]] = [[]]
        for node in half.region(top):
            if node in ends:
                found += [] if m.a.side.unordered[u] else [[]]
            elif half.partners[node] == FREE or node in leaves:
                found[-1].append(node)
        runs.append(found)
    yield from filter(all, zip(*runs, strict=True))


def _split(m: Matching, xs: list[int], ys: list[int]) -> int:
    """Align the outermost subtrees of a gap as a string of their numbers, and count the pairs."""
    tops: Gap = [], []
    for half, nodes, found in zip((m.a, m.b), (xs, ys), tops, strict=True):
        for node in nodes:
            if not found or node >= found[-1] + half.sizes[found[-1]]:
                found.append(node)
    count = 0
    for step in edit_script([m.a.numbers[x] for x in tops[0]], [m.b.numbers[y] for y in tops[1]]):
        if step.source_index is not None and step.target_index is not None:
            x, y = tops[0][step.source_index], tops[1][step.target_index]
            count += (step.kind == "match" and m.twin(x, y)) or m.pair(x, y)
    return count


def _forest(engine: TreeEngine, half: Half, gaps: tuple[list[int], ...], root: object) -> Forest:
    """Hang the nodes of each gap from a root."""
    symbols, codes = number_symbols([root, *(half.labels[node] for node in gap)] for gap in gaps)
    spans = []
    for gap in gaps:
        spans.append(len(gap) + 1)
        spans += (bisect_left(gap, node + half.sizes[node]) - k for k, node in enumerate(gap))
    offsets = offsets_of(np.array([len(gap) + 1 for gap in gaps]))
    return engine.forest("a part", symbols, codes, offsets, np.array(spans, np.int32))
