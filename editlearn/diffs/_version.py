"""One of two trees that are being matched: its kinds of node, its fields and its subtrees."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..runtime._arrays import Array
from ..trees._tree import Tree, tree_of
from ..trees.formats._json import ARRAY, OBJECT
from ._kinds import CHARACTERS, ELEMENT, MEMBER, SCALAR, kind_of, local_name

Book = dict[Hashable, int]


@dataclass
class Version:
    """A tree, perhaps with siblings in another order than the one given."""

    tree: Tree
    unordered: list[bool]  # for each node, whether its children are a set
    origins: Array  # where each node stands in the given tree

    @classmethod
    def of(cls, tree: Tree, unordered: bool | Collection[str] = False) -> Version:
        """Take the order of children away from all nodes, none, or those with some names."""
        version = cls(tree, [unordered is True] * len(tree), np.arange(len(tree)))
        if not isinstance(unordered, bool):
            for node in version.named(unordered):
                is_list = version.kind(node) == MEMBER and tree.labels[node + 1] == ARRAY
                version.unordered[node + is_list] = True
        return version

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        """The label of each node."""
        return self.tree.labels

    @cached_property
    def sizes(self) -> list[int]:
        """The size of the subtree at each node."""
        return self.tree.sizes.tolist()

    @cached_property
    def parents(self) -> tuple[int, ...]:
        """The parent of each node; the root's is -1."""
        return self.tree.parents

    @cached_property
    def has_kinds(self) -> bool:
        """Whether this is a document, with nodes of several kinds."""
        return any(self.kind(node) != ELEMENT for node in range(len(self.sizes)))

    def kind(self, node: int) -> str:
        """Return what a node is. It can be replaced only by another of its kind."""
        label, parent = self.labels[node], self.parents[node]
        if parent >= 0 and self.labels[parent] == OBJECT:
            return MEMBER if self.sizes[node] > 1 else ELEMENT
        if label in (OBJECT, ARRAY):
            return label
        if self.sizes[node] > 1 and node:
            return ELEMENT
        is_json = parent >= 0 and (self.labels[parent] == ARRAY or self.kind(parent) == MEMBER)
        return SCALAR if is_json else kind_of(label)

    def is_attached(self, node: int) -> bool:
        """Tell whether a node stays or goes with its parent: an attribute, or a scalar's member."""
        kind = self.kind(node)
        if kind == MEMBER:
            return self.kind(node + 1) == SCALAR
        return kind[0] == "@" or (kind == SCALAR and self.kind(self.parents[node]) == MEMBER)

    def below(self, node: int) -> range:
        """Return the descendants of a node. All nodes are below -1."""
        return range(node + 1, node + self.sizes[node] if node >= 0 else len(self.sizes))

    def children(self, node: int) -> Iterator[int]:
        """Yield the children of a node."""
        sizes, child, end = self.sizes, node + 1, self.below(node).stop
        while child < end:
            yield child
            child += sizes[child]

    def fields(self, node: int) -> dict[str, str]:
        """Return the attributes of a node, and those of its children that hold just one value."""
        found, repeated = {}, set()
        for child in self.children(node):
            label = str(self.labels[child])
            if self.sizes[child] == 1 and (kind := self.kind(child))[0] == "@":
                found[kind] = label[len(kind) + 1 :]
            elif self.sizes[child] == 2 and self.kind(child + 1) in (CHARACTERS, SCALAR):
                name = label[:-1] if self.kind(child) == MEMBER else label
                if name in found:
                    repeated.add(name)
                found[name] = self.labels[child + 1]
        return {name: value for name, value in found.items() if name not in repeated}

    def named(self, names: Collection[str]) -> Iterator[int]:
        """Yield the elements, attributes and members that have one of some names."""
        for node, label in enumerate(self.labels if names else ()):
            kind = self.kind(node)
            name = str(label)[:-1] if kind == MEMBER else kind if kind[0] == "@" else str(label)
            if name in names or local_name(name) in names:
                yield node

    def numbers(self, book: Book) -> list[int]:
        """Number the subtrees, so that equal ones get the same number from the same book."""
        sizes = self.sizes
        numbers = [book.setdefault(k if type(k) is str else (k,), len(book)) for k in self.labels]
        for node in np.flatnonzero(self.tree.sizes > 1)[::-1].tolist():
            sign, child, end = [numbers[node]], node + 1, node + sizes[node]
            while child < end:
                sign.append(numbers[child])
                child += sizes[child]
            if self.unordered[node]:
                sign[1:] = sorted(sign[1:])
            numbers[node] = book.setdefault(tuple(sign), len(book))
        return numbers

    def sorted(self, rank: Callable[[int], Any]) -> Version:
        """Return the version with each set of children in order of their ranks."""
        order, pending = [], [0]
        while pending:
            order.append(node := pending.pop())
            children = [*self.children(node)]
            pending += reversed(sorted(children, key=rank) if self.unordered[node] else children)
        tree = tree_of([self.labels[node] for node in order], self.tree.sizes[order])
        unordered = [self.unordered[node] for node in order]
        return replace(self, tree=tree, unordered=unordered, origins=self.origins[order])

    def canonical(self, book: Book) -> Version:
        """Sort the sets of children, so that equal subtrees are equal node by node."""
        if not any(self.unordered):
            return self
        numbers = self.numbers(book)
        return self.sorted(lambda node: (str(self.labels[node]), numbers[node]))
