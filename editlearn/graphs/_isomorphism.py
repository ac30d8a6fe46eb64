"""Matching a graph with a reordered copy of itself, by individualisation and refinement.

Each node has a colour, which hashes its label and then the colours of all nodes, with its edge and
its distance to each. Nodes that an isomorphism maps to each other keep equal colours. Where a
colour has several nodes, one is pinned to each candidate in turn, and the colours refined again.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from ..runtime._arrays import Array
from ..runtime._threads import checkpoint

MOST_NODES = 256
_TRIES = 20  # for each node; only strongly regular graphs and their like need a second


class Colouring:
    """A graph, as node codes and a matrix of edge codes, with the colours of its nodes."""

    def __init__(self, nodes: Array, edges: Array) -> None:
        self.nodes, self.edges = nodes, edges
        hops = np.where(edges | edges.T, 1, len(nodes))
        np.fill_diagonal(hops, 0)
        for via in range(len(nodes)):
            np.minimum(hops, hops[:, via, None] + hops[via], out=hops)
        self._ties = scrambled(
            scrambled(scrambled(hops) + edges.astype("u8")) + edges.T.astype("u8")
        )
        self.colours = self.refined(scrambled(nodes))

    @property
    def fingerprint(self) -> int:
        """A number that isomorphic graphs share, and others hardly ever."""
        return int(self.colours.sum())

    def refined(self, colours: Array) -> Array:
        """Split the colours until they are stable."""
        before = 0
        while (distinct := len(set(colours.tolist()))) > before:
            colours, before = scrambled(colours + self._ties @ scrambled(colours)), distinct
        return colours

    def pinned(self, colours: Array, node: int) -> Array:
        """Give one node a colour of its own."""
        return self.refined(colours + (np.arange(len(colours)) == node))


def isomorphism(x: Colouring, y: Colouring) -> Array | None:
    """Return the node of y for each node of x, or None if a bounded search finds none."""
    tries = count()

    def matchings(ours: Array, theirs: Array) -> Iterator[Array]:
        checkpoint()
        if ours.sum() != theirs.sum():
            return
        matching = np.argsort(theirs, kind="stable")[np.argsort(np.argsort(ours, kind="stable"))]
        has_edges = (x.edges == y.edges[np.ix_(matching, matching)]).all()
        if has_edges and (x.nodes == y.nodes[matching]).all():
            yield matching
        _, firsts, sizes = np.unique(ours, return_index=True, return_counts=True)
        for node in firsts[sizes > 1][:1]:
            pinned = x.pinned(ours, node)
            for candidate in np.flatnonzero(theirs == ours[node]).tolist():
                if next(tries) < _TRIES * len(ours):
                    yield from matchings(pinned, y.pinned(theirs, candidate))

    return next(matchings(x.colours, y.colours), None)


def scrambled(values: Array) -> Array:
    """Hash each of some integers to 64 bits."""
    bits = (values.astype("u8") + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ bits >> np.uint64(32)
