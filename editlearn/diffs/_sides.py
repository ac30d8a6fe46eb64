"""One of two trees that are being matched, with a number for each distinct subtree."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..runtime._arrays import Array
from ..trees._tree import Tree
from ..trees.formats._json import ARRAY

FREE, CLOSED = -1, -2  # in place of a partner: none yet, or none ever

Book = dict[Hashable, int]


@dataclass
class Side:
    """A tree, perhaps with siblings in another order than the one given."""

    tree: Tree
    unordered: list[bool]  # for each node, whether its children are a set
    origins: Array  # where each node stands in the given tree

    @classmethod
    def of(cls, tree: Tree, unordered: bool | Collection[str]) -> Side:
        """Take the order of children away from all nodes, none, or those with some names."""
        if isinstance(unordered, bool):
            return cls(tree, [unordered] * len(tree), np.arange(len(tree)))
        flags = _named(tree, unordered)
        for node, label in enumerate(tree.labels[1:], 1):
            flags[node] |= label == ARRAY and flags[node - 1] and _is_key(tree.labels[node - 1])
        return cls(tree, flags, np.arange(len(tree)))

    @cached_property
    def sizes(self) -> list[int]:
        """The size of the subtree at each node."""
        return self.tree._sizes.tolist()

    @cached_property
    def parents(self) -> tuple[int, ...]:
        """The parent of each node; the root's is -1."""
        return self.tree.parents

    def below(self, node: int) -> range:
        """Return the descendants of a node. All nodes are below -1."""
        return range(node + 1, node + self.sizes[node] if node >= 0 else len(self.sizes))

    def children(self, node: int) -> Iterator[int]:
        """Yield the children of a node."""
        sizes, child, end = self.sizes, node + 1, self.below(node).stop
        while child < end:
            yield child
            child += sizes[child]

    def numbers(self, book: Book) -> list[int]:
        """Number the subtrees, so that equal ones get the same number from the same book."""
        labels, numbers = self.tree.labels, [0] * len(self.sizes)
        for node in reversed(range(len(numbers))):
            inside = [numbers[c] for c in self.children(node)] if self.sizes[node] > 1 else []
            if self.unordered[node]:
                inside.sort()
            numbers[node] = book.setdefault((labels[node], *inside), len(book))
        return numbers

    def keys(self, names: Collection[str], numbers: list[int]) -> dict[int, Hashable]:
        """Return the key of each record: its label, and its children that have one of the names."""
        keys: dict[int, Any] = {}
        for node in np.flatnonzero(_named(self.tree, names)).tolist() if names else ():
            if (record := self.parents[node]) > 0:  # the roots belong together, whatever they hold
                keys[record] = *keys.get(record, [self.tree.labels[record]]), numbers[node]
        return keys

    def sorted(self, rank: Callable[[int], Any]) -> Side:
        """Return the side with each set of children in order of their ranks."""
        order, pending = [], [0]
        while pending:
            order.append(node := pending.pop())
            children = [*self.children(node)]
            pending += reversed(sorted(children, key=rank) if self.unordered[node] else children)
        return replace(
            self,
            tree=Tree._of((self.tree.labels[node] for node in order), self.tree._sizes[order]),
            unordered=[self.unordered[node] for node in order],
            origins=self.origins[order],
        )

    def canonical(self, book: Book) -> Side:
        """Sort the sets of children, so that equal subtrees are equal node by node."""
        if not any(self.unordered):
            return self
        numbers = self.numbers(book)
        return self.sorted(lambda node: (str(self.tree.labels[node]), numbers[node]))


def name_of(label: Hashable) -> str:
    """Return the name of an element, an attribute or a JSON key, without its namespace."""
    text = str(label)
    return text[:-1] if _is_key(text) else re.sub(r"(?s)^@?(\{[^}]+\})?|=.*", "", text)


def _is_key(label: Hashable) -> bool:
    return isinstance(label, str) and label.endswith(":") and not re.match("@.*=", label)


def _named(tree: Tree, names: Collection[Hashable]) -> list[bool]:
    chosen = {label for label in set(tree.labels) if label in names or name_of(label) in names}
    return [label in chosen for label in tree.labels]
