"""A one-to-one mapping of two trees as it grows, and the moves that it implies."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from ..runtime._arrays import Array
from ..trees._chain import heaviest_chain
from ._sides import CLOSED, FREE, Book, Side


class Half:
    """A side, and the partner of each of its nodes."""

    def __init__(self, side: Side, book: Book, key: Collection[str]) -> None:
        self.side, self.labels, self.sizes = side, side.tree.labels, side.sizes
        self.numbers = side.numbers(book)
        self.keys = side.keys(key, self.numbers)
        self.partners = [FREE] * len(self.sizes)

    def region(self, node: int) -> Iterator[int]:
        """Yield the descendants of a node in preorder, but none that is below a kept one."""
        partners, sizes, place, end = (
            self.partners,
            self.sizes,
            node + 1,
            self.side.below(node).stop,
        )
        while place < end:
            step = sizes[place] if partners[place] >= 0 else 1
            yield place
            place += step

    def free(self, node: int) -> list[int]:
        """Return the nodes of a region that may still get a partner."""
        return [each for each in self.region(node) if self.partners[each] == FREE]

    def is_untouched(self, node: int) -> bool:
        """Tell whether a whole subtree is free."""
        return all(self.partners[k] == FREE for k in range(node, node + self.sizes[node]))

    def close(self, other: Half) -> None:
        """Give up on the records whose keys the other tree lacks, but not on those within them."""
        theirs, parents = set(other.keys.values()), self.side.parents
        for node in range(1, len(parents)) if self.keys else ():
            if node in self.keys:
                self.partners[node] = FREE if self.keys[node] in theirs else CLOSED
            else:
                self.partners[node] = self.partners[parents[node]]


class Matching:
    """Kept nodes come as *twins*, which are equal subtrees, or one by one as *containers*.

    Both trees hang from a container -1. A kept node stays in place if its nearest kept ancestor
    does too, and it is in the longest run of such nodes that keeps its order. Any other moves.
    """

    def __init__(self, a: Side, b: Side, key: Collection[str]) -> None:
        book: Book = {}
        self.a, self.b = Half(a, book, key), Half(b, book, key)
        self.a.close(self.b)
        self.b.close(self.a)
        self.containers = {-1: -1}

    @property
    def partners(self) -> Array:
        """The partner of each node of the source, or -1."""
        return np.maximum(self.a.partners, FREE)

    def pair(self, u: int, v: int) -> bool:
        """Keep one node as another, if both are free and their keys allow it."""
        a, b = self.a, self.b
        if not a.partners[u] == b.partners[v] == FREE or a.keys.get(u) != b.keys.get(v):
            return False
        a.partners[u], b.partners[v], self.containers[u] = v, u, v
        return True

    def twin(self, u: int, v: int) -> bool:
        """Keep a subtree as an equal one, if both are wholly free."""
        a, b, size = self.a, self.b, self.a.sizes[u]
        if not (a.is_untouched(u) and b.is_untouched(v)):
            return False
        a.partners[u : u + size], b.partners[v : v + size] = range(v, v + size), range(u, u + size)
        return True

    def release(self, u: int) -> None:
        """Free a kept subtree, but for what is paired outside its partner."""
        v = self.a.partners[u]
        for node in range(u, u + self.a.sizes[u]):
            if v <= (partner := self.a.partners[node]) < v + self.b.sizes[v]:
                self.a.partners[node] = self.b.partners[partner] = FREE
                self.containers.pop(node, None)

    def in_place(self, u: int) -> tuple[list[tuple[int, int]], list[int]]:
        """Part the kept nodes right under a container into pairs that stay, and nodes that move."""
        a, b = self.a, self.b
        kept = [node for node in a.region(u) if a.partners[node] >= 0]
        theirs = set(b.region(self.containers[u])) if kept else set()
        stay = [(node, a.partners[node]) for node in kept if a.partners[node] in theirs]
        if u < 0 or not a.side.unordered[u]:  # of runs equally long, the one with most nodes
            stay = heaviest_chain((i, j, len(a.sizes) + a.sizes[i]) for i, j in stay)
        return stay, sorted({*kept} - {node for node, _ in stay})

    def moves(self) -> list[int]:
        """Return the nodes of the source that move."""
        return [node for u in self.containers for node in self.in_place(u)[1]]
