"""A one-to-one mapping of two trees as it grows, and the moves that it implies."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from ..runtime._arrays import Array
from ..trees._chain import heaviest_chain
from ._kinds import MEMBER, SCALAR
from ._likeness import Likeness
from ._version import Book, Version

FREE, CLOSED = -1, -2  # in place of a partner: none yet, or none ever


class Half:
    """A version, and the partner of each of its nodes."""

    def __init__(self, version: Version, book: Book, key: Collection[str]) -> None:
        self.version, self.labels, self.sizes = version, version.labels, version.sizes
        self.parents, self.numbers = version.parents, version.numbers(book)
        self.partners = [FREE] * len(self.sizes)
        self.keys: dict[int, tuple[Hashable, ...]] = {}  # of the records that the user's key names
        for node in version.named(key):
            if (record := self.parents[node]) > 0:  # the roots belong together, whatever they hold
                sign = self.keys.get(record, (self.labels[record],))
                self.keys[record] = *sign, self.numbers[node]
        self.found_keys: dict[int, tuple[str, str]] = {}  # the field and its value

    def region(self, node: int) -> Iterator[int]:
        """Yield the descendants of a node in preorder, but none that is below a kept one."""
        place, end = node + 1, self.version.below(node).stop
        while place < end:
            step = self.sizes[place] if self.partners[place] >= 0 else 1
            yield place
            place += step

    def is_open(self, node: int) -> bool:
        """Tell whether a node may still get a partner, other than through its parent."""
        return self.partners[node] == FREE and not self.version.is_attached(node)

    def open_nodes(self) -> list[int]:
        """Return all the nodes that are open."""
        free = [-1]
        with suppress(ValueError):  # few are, and a list finds them far faster than a loop
            while True:
                free.append(self.partners.index(FREE, free[-1] + 1))
        return [*filter(self.is_open, free[1:])]

    def is_untouched(self, node: int) -> bool:
        """Tell whether a whole subtree is free."""
        return self.partners[node] == FREE and {*self.partners[node : node + self.sizes[node]]} == {
            FREE
        }

    def close(self, other: Half) -> None:
        """Give up on the records whose keys the other tree lacks, but not on those within them."""
        theirs = set(other.keys.values())
        for node in range(1, len(self.parents)) if self.keys else ():
            if node in self.keys:
                self.partners[node] = FREE if self.keys[node] in theirs else CLOSED
            else:
                self.partners[node] = self.partners[self.parents[node]]


class Matching:
    """Kept nodes come as *twins*, which are equal subtrees, or one by one as *containers*.

    Both trees hang from a container -1. A kept node stays in place if its nearest kept ancestor
    does too, and it is in the longest run of such nodes that keeps its order. Any other moves.
    """

    def __init__(self, a: Version, b: Version, key: Collection[str]) -> None:
        book: Book = {}
        self.a, self.b = Half(a, book, key), Half(b, book, key)
        self.a.close(self.b)
        self.b.close(self.a)
        self.has_kinds = a.has_kinds or b.has_kinds
        self.containers = {-1: -1}
        self.fresh = [-1]  # the containers whose children have not been looked at

    @cached_property
    def likeness(self) -> Likeness:
        """How alike any two subtrees are."""
        return Likeness(self.a.version, self.b.version)

    @property
    def partners(self) -> Array:
        """The partner of each node of the source, or -1."""
        return np.maximum(self.a.partners, FREE)

    def keys_differ(self, u: int, v: int) -> bool:
        """Tell whether two nodes are records that the keys found for them tell apart."""
        ours, theirs = self.a.found_keys.get(u), self.b.found_keys.get(v)
        return ours is not None and theirs is not None and ours != theirs

    def keep(self, u: int, v: int) -> bool:
        """Keep a subtree whole if it is equal to another, or else pair their roots."""
        return (self.a.numbers[u] == self.b.numbers[v] and self.twin(u, v)) or self.pair(u, v)

    def pair(self, u: int, v: int) -> bool:
        """Keep one node as another of its kind, with the attributes or members that both have."""
        a, b = self.a, self.b
        if (
            not a.partners[u] == b.partners[v] == FREE
            or a.keys.get(u) != b.keys.get(v)
            or a.version.kind(u) != b.version.kind(v)
        ):
            return False
        a.partners[u], b.partners[v], self.containers[u] = v, u, v
        self.fresh.append(u)
        theirs = dict(_by_name(b.version, v))
        for name, child in _by_name(a.version, u):
            if name in theirs:
                self.keep(child, theirs[name])
        return True

    def twin(self, u: int, v: int) -> bool:
        """Keep a subtree as an equal one, if both are wholly free."""
        a, b, size = self.a, self.b, self.a.sizes[u]
        if a.version.kind(u) != b.version.kind(v) or not (a.is_untouched(u) and b.is_untouched(v)):
            return False
        a.partners[u : u + size], b.partners[v : v + size] = range(v, v + size), range(u, u + size)
        return True

    def release(self, u: int) -> None:
        """Free a kept node, and what is attached to it. Its other children stay kept."""
        self.b.partners[self.a.partners[u]] = FREE
        self.a.partners[u] = FREE
        self.containers.pop(u, None)
        for child in self.a.version.children(u):
            if (partner := self.a.partners[child]) < 0:
                continue
            if self.a.version.is_attached(child) or self.b.version.is_attached(partner):
                self.release(child)

    def in_place(self, u: int) -> tuple[list[tuple[int, int]], list[int]]:
        """Part the kept nodes right under a container into pairs that stay, and nodes that move."""
        a, b = self.a, self.b
        kept = [node for node in a.region(u) if a.partners[node] >= 0]
        theirs = set(b.region(self.containers[u])) if kept else set()
        stay = [(node, a.partners[node]) for node in kept if a.partners[node] in theirs]
        if u < 0 or not a.version.unordered[u]:
            # Of runs equally long, the one with most nodes. What is attached has no order.
            loose = [(i, j) for i, j in stay if not a.version.is_attached(i)]
            chain = heaviest_chain((i, j, len(a.sizes) + a.sizes[i]) for i, j in loose)
            stay = sorted({*stay} - {*loose} | {*chain})
        return stay, sorted({*kept} - {node for node, _ in stay})

    def moves(self) -> list[int]:
        """Return the nodes of the source that move."""
        return [node for u in self.containers for node in self.in_place(u)[1]]


def _by_name(version: Version, node: int) -> Iterator[tuple[Hashable, int]]:
    """Yield the children that their names pair: attributes, members, and a member's scalar."""
    for child in version.children(node):
        kind = version.kind(child)
        if kind == MEMBER:
            yield version.labels[child], child
        elif kind[0] == "@" or (kind == SCALAR and version.is_attached(child)):
            yield kind, child
