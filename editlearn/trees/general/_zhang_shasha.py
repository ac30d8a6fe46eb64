"""The tree edit distance along left or right paths (Zhang and Shasha 1989), on layouts.

For the forests that end at cells i and j of two segments, with D the distance of two subtrees:

    E[i, j] = min(E[i-1, j] + delete(i),  E[i, j-1] + insert(j),  match)
    match = E[i-1, j-1] + substitute(i, j)       if i and j both define; then D[i, j] = E[i, j]
            E[i-|i|, j-|j|] + D[i, j]            otherwise

A row runs across many segments at once and has no branches, since most segments are tiny.
"""

from __future__ import annotations

import numpy as np

from ...runtime._arrays import Array
from ...runtime._jit import helper, scalar_kernel
from .._layout import Layout

_CHUNK = 768  # columns that are swept together, so that their rows stay in the cache


@helper
def _assign_slots(sizes: Array) -> Array:
    """Give each row a place in memory, reusing those that no later row reads; borders get 0."""
    cells = len(sizes)
    last_reader = np.arange(1, cells + 1)
    for i in range(cells):
        if sizes[i]:
            last_reader[i - sizes[i]] = i
    slots, free = np.zeros(cells, np.int64), np.empty(cells, np.int64)
    used = spare = 0
    for i in range(1, cells):
        if sizes[i] and spare:
            spare -= 1
            slots[i] = free[spare]
        elif sizes[i]:
            slots[i] = used = used + 1
        for done in (i - 2, i - 1 - sizes[i - 1]):  # a row late, as two are filled at once
            if done > 0 and slots[done] and last_reader[done] == i - 1:
                free[spare], last_reader[done] = slots[done], -1
                spare += 1
    return slots


@scalar_kernel(lambda rows, columns, *_: len(rows.size) * len(columns.size))
def sweep(rows: Layout, columns: Layout, d: Array, stop: Array) -> None:
    """Turn `d`, as `edit_values` gives it for the two layouts' codes, into subtree distances."""
    slots, delete, insert = _assign_slots(rows.size), d[:, 0].copy(), d[0].copy()
    spare = d.shape[1] - 1
    d[:, 0] = np.inf  # nothing matches a border
    width = 0
    for segment in range(len(columns.starts) - 1):
        width = max(width, columns.starts[segment + 1] - columns.starts[segment])
    width = min(width + _CHUNK, len(columns.size))
    e = np.empty((slots.max() + 1, width))
    # For each column: its subtree, the column before that subtree, and where a defining row writes
    # D; then its insertion cost, and two terms that choose what such a row adds D to.
    links, terms = np.empty((width, 3), np.uint32), np.empty((width, 3))

    segment = 0
    while segment < len(columns.starts) - 1:
        first = columns.starts[segment]
        while segment < len(columns.starts) - 1 and columns.starts[segment] < first + _CHUNK:
            segment += 1
        count = columns.starts[segment] - first
        for j in range(count):
            subtree, before = columns.subtree[first + j], j - columns.size[first + j]
            defines = columns.defines[first + j]
            e[0, j] = e[0, j - 1] + insert[subtree] if subtree else 0.0
            links[j, 0], links[j, 1], links[j, 2] = subtree, before, subtree if defines else spare
            terms[j, 0] = insert[subtree] if subtree else np.inf
            terms[j, 1], terms[j, 2] = (0.0, np.inf) if defines else (np.inf, e[0, before])

        i = 0
        while i < len(rows.size) and not stop[0]:
            s, gap = np.uintp(rows.subtree[i]), delete[rows.subtree[i]]
            row, above = np.uintp(slots[i]), np.uintp(slots[i - 1])
            back = np.uintp(slots[i - rows.size[i]])
            left = corner = np.inf
            if rows.defines[i]:
                for j in range(np.uintp(count)):
                    up = e[above, j]
                    match = min(corner + terms[j, 1], terms[j, 2]) + d[s, links[j, 0]]
                    left = min(min(up + gap, match), left + terms[j, 0])
                    e[row, j] = d[s, links[j, 2]] = left
                    corner = up
            elif s:
                # Two rows at once, so that their chains of additions overlap; else this one twice.
                twice = i + 1 == len(rows.size) or not rows.size[i + 1] or rows.defines[i + 1]
                i += not twice
                s2, row2 = np.uintp(rows.subtree[i]), np.uintp(slots[i])
                gap2, back2 = 0.0 if twice else delete[s2], np.uintp(slots[i - rows.size[i]])
                left2 = np.inf
                for j in range(np.uintp(count)):
                    other, start, across = links[j, 0], links[j, 1], terms[j, 0]
                    best = min(e[above, j] + gap, e[back, start] + d[s, other])
                    left = e[row, j] = min(best, left + across)
                    best = min(left + gap2, e[back2, start] + d[s2, other])
                    left2 = e[row2, j] = min(best, left2 + across)
            i += 1
