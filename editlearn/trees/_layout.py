"""The rows or columns of Zhang and Shasha's tables, with each distinct subtree laid out once.

In postorder, the subtree of node t is the `size` nodes that end at t. A *keyroot* is a node that
is not a first child, and its subtree is one *segment*: a border cell, then a cell for each node.
The cells on the segment's leftmost path *define* their subtree: there its distances are computed.
Equal subtrees, within a tree or across trees, get one number and are defined once, and a segment
whose root is already defined is left out. Mirrored trees are laid out from the reverse preorder.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..core._table import EMPTY, Table, lookup
from ..runtime._arrays import Array
from ..runtime._jit import leaf, routine, scalar_kernel

_wide: Any = np.int64  # in Python, a plain 0 would take the width of what is added to it


class Trees(NamedTuple):
    """Trees as kernels take them: the code and subtree size of each node, in preorder."""

    codes: Array
    sizes: Array
    offsets: Array


class Layout(NamedTuple):
    """Cells by segment, over distinct subtrees that are numbered from 1; 0 marks a border."""

    subtree: Array  # of each cell
    size: Array  # of each cell's subtree
    defines: Array  # whether each cell defines its subtree
    starts: Array  # the border cell of each segment, and the number of cells
    codes: Array  # the root label of each subtree
    numbers: Array  # the subtree at each node, for the chosen trees in preorder
    roots: Array  # the subtree that each chosen tree is


def _node_steps(trees: Trees, chosen: Array, *_: object) -> float:
    return 10 * np.sum(trees.offsets[chosen + 1] - trees.offsets[chosen])


@leaf
def _intern(keys: Array, values: Array, key: int, fresh: int) -> int:
    """Return the value of a key in an open hash table, storing `fresh` if it is new."""
    mask = len(keys) - 1
    place = ((key * 0x2545F4914F6CDD1D) >> 32) & mask
    while values[place] and keys[place] != key:
        place = (place + 1) & mask
    if not values[place]:
        keys[place], values[place] = key, fresh
    return values[place]


@scalar_kernel(_node_steps)
def number_subtrees(trees: Trees, chosen: Array) -> tuple[Array, Array]:
    """Give equal subtrees equal numbers from 1. Return them by node, and each number's label."""
    total = 0
    for tree in chosen:
        total += trees.offsets[tree + 1] - trees.offsets[tree]
    capacity = 8
    while capacity < 4 * total:
        capacity *= 2
    keys, values = np.empty(capacity, np.int64), np.zeros(capacity, np.int64)
    numbers, codes = np.empty(total, np.int32), np.full(total + 1, EMPTY, np.int32)
    base = count = lists = 0
    for tree in chosen:
        first, end = trees.offsets[tree], trees.offsets[tree + 1]
        for node in range(end - 1, first - 1, -1):
            # A list of children is a shorter list and a subtree; a subtree is a list and a label.
            children, child = _wide(0), node + 1
            while child < node + trees.sizes[node]:
                key = (children << 32) + numbers[base + child - first]
                children = _intern(keys, values, key, lists + 1)
                lists = max(lists, children)
                child += trees.sizes[child]
            number = _intern(keys, values, ~((children << 32) + trees.codes[node]), count + 1)
            count = max(count, number)
            numbers[base + node - first], codes[number] = number, trees.codes[node]
        base += end - first
    return numbers, codes[: count + 1]


@routine
def traverse(sizes: Array, mirrored: bool) -> Array:
    """Return the nodes of one tree in postorder, or in the postorder of its mirror image."""
    order, ends = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.int64)
    depth = 0
    for node in range(len(sizes)):
        while depth and ends[depth - 1] <= node:
            depth -= 1
        order[len(sizes) - 1 - node if mirrored else node + sizes[node] - 1 - depth] = node
        ends[depth] = node + sizes[node]
        depth += 1
    return order


@scalar_kernel(len)
def find_parents(sizes: Array) -> Array:
    """Return the parent of each node of some trees that lie end to end, or -1 for a root."""
    parents = np.full(len(sizes), -1)
    for node in range(1, len(sizes)):
        parent = node - 1
        while parent >= 0 and parent + sizes[parent] <= node:
            parent = parents[parent]
        parents[node] = parent
    return parents


@scalar_kernel(lambda trees: 5 * len(trees.sizes))
def count_cells(trees: Trees) -> Array:
    """Return the cells that each tree takes alone, at most: as it is (row 0), and mirrored."""
    cells = np.zeros((2, len(trees.offsets) - 1))
    for tree in range(cells.shape[1]):
        first, end = trees.offsets[tree], trees.offsets[tree + 1]
        cells[0, tree] = cells[1, tree] = end - first + 1
        for node in range(first, end):
            child, stop = node + 1, node + trees.sizes[node]
            while child < stop:
                size = trees.sizes[child]
                cells[0, tree] += (size + 1) * (child > node + 1)
                cells[1, tree] += (size + 1) * (child + size < stop)
                child += size
    return cells


def lay_out(trees: Trees, chosen: Array, mirrored: bool) -> Layout:
    """Lay out some trees together."""
    return Layout(*layout_fields(trees, chosen, mirrored))


@scalar_kernel(_node_steps)
def layout_fields(trees: Trees, chosen: Array, mirrored: bool) -> tuple[Array, ...]:
    """Return a layout as a plain tuple: numba crashes on returning a named one after Ctrl-C."""
    numbers, codes = number_subtrees(trees, chosen)
    total = len(numbers)
    subtree, size = np.empty(total, np.int32), np.empty(total, np.int32)  # in postorder
    roots, base = np.empty(len(chosen), np.int64), 0
    for k in range(len(chosen)):
        sizes = trees.sizes[trees.offsets[chosen[k]] : trees.offsets[chosen[k] + 1]]
        for t, node in enumerate(traverse(sizes, mirrored)):
            subtree[base + t], size[base + t] = numbers[base + node], sizes[node]
        roots[k] = numbers[base]
        base += len(sizes)

    highest = np.empty(total, np.int64)  # the keyroot above each leftmost leaf
    for t in range(total):
        highest[t - size[t] + 1] = t
    definer = np.full(len(codes), -1)
    keyroots, starts, segments = np.empty(total, np.int64), np.zeros(total + 1, np.int64), 0
    for key in range(total):
        leaf = key - size[key] + 1
        if highest[leaf] == key and definer[subtree[key]] < 0:
            for t in range(leaf, key + 1):
                if definer[subtree[t]] < 0:  # only on the leftmost path: the rest came earlier
                    definer[subtree[t]] = starts[segments] + 1 + t - leaf
            keyroots[segments] = key
            starts[segments + 1] = starts[segments] + 1 + size[key]
            segments += 1

    cells = starts[segments]
    cell_subtree, cell_size = np.zeros(cells, np.int32), np.zeros(cells, np.int32)
    defines = np.zeros(cells, np.bool_)
    for segment in range(segments):
        for cell in range(starts[segment] + 1, starts[segment + 1]):
            t = keyroots[segment] + 1 + cell - starts[segment + 1]
            cell_subtree[cell], cell_size[cell] = subtree[t], size[t]
            defines[cell] = definer[subtree[t]] == cell
    return cell_subtree, cell_size, defines, starts[: segments + 1], codes, numbers, roots


@scalar_kernel(lambda table, sources, targets: len(sources) * len(targets))
def edit_values(table: Table, sources: Array, targets: Array) -> Array:
    """Return the value of each edit between two lists of codes, with one spare column."""
    values = np.empty((len(sources), len(targets) + 1))
    for i in range(len(sources)):
        for j in range(len(targets)):
            values[i, j] = lookup(table, sources[i], targets[j])
    return values
