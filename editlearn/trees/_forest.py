"""A collection of trees as flat arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ..core._encoded import Encoded, number_symbols, offsets_of
from ..runtime._arrays import Array
from ..runtime._threads import run_here
from ._layout import Trees, count_cells, find_parents, number_subtrees
from ._tree import Tree


@dataclass(frozen=True, eq=False)
class Forest(Encoded):
    """Trees as their labels in preorder, and the size of the subtree at each node."""

    spans: Array

    part: ClassVar[str] = "node"

    @classmethod
    def of(cls, trees: list[Tree], name: str) -> Forest:
        """Encode some trees."""
        offsets = offsets_of(np.array([len(tree) for tree in trees], np.int64))
        spans = np.concatenate([np.zeros(0, np.int32), *(tree._sizes for tree in trees)])
        return cls(name, *number_symbols(tree.labels for tree in trees), offsets, spans)

    def translated(self, codes: Array) -> Trees:
        """Return the arrays for a kernel, with `codes` in place of our own."""
        return Trees(codes[self.codes], self.spans, self.offsets)

    @cached_property
    def cells(self) -> Array:
        """The cells that each tree takes along left paths (row 0) and right paths (row 1)."""
        return count_cells(Trees(self.codes, self.spans, self.offsets))

    @cached_property
    def parents(self) -> Array:
        """The position of each node's parent, or -1."""
        return find_parents(self.spans)

    @cached_property
    def widest(self) -> int:
        """The most children that a node has."""
        return int(np.bincount(self.parents + 1)[1:].max(initial=0))

    @cached_property
    def numbers(self) -> Array:
        """A number for the subtree at each node, equal for equal subtrees."""
        trees = Trees(self.codes, self.spans, self.offsets)
        return run_here(number_subtrees, trees, np.arange(len(self)))[0]

    def chains(self, longest: int) -> list[tuple[Array, int]]:
        """Walk from parent to child, and from sibling to sibling."""
        order = np.argsort(self.parents, kind="stable")
        parents, elder = self.parents[order], np.full(len(order), -1)
        follows = np.flatnonzero((parents[1:] == parents[:-1]) & (parents[1:] >= 0))
        elder[order[follows + 1]] = order[follows]
        return [(self.parents, min(longest, 3)), (elder, 2)]

    def _select(self, positions: Array, offsets: Array) -> Self:
        return replace(super()._select(positions, offsets), spans=self.spans[positions])

    def _content(self, index: int) -> int:
        return int(self.numbers[self.offsets[index]])
