"""A collection of trees as flat arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ..core._encoded import Encoded, number_symbols, offsets_of
from ..runtime._arrays import Array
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
        return number_subtrees(Trees(self.codes, self.spans, self.offsets), np.arange(len(self)))[0]

    def _select(self, positions: Array, offsets: Array) -> Self:
        return replace(super()._select(positions, offsets), spans=self.spans[positions])

    def _content(self, index: int) -> int:
        return int(self.numbers[self.offsets[index]])
