"""The edit distance between two collections of graphs."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from .._errors import Place, TimeLimitError
from ..core._codebook import Codebook
from ..core._costs import UNIT, EditCosts
from ..core._prices import table_of
from ..core._scorer import MappingScorer
from ..core._table import EMPTY, lookup_all
from ..runtime._arrays import Array
from ..runtime._limits import check_memory
from ..runtime._threads import checkpoint, stop_flag
from . import _kernels
from ._encoding import Edge, Graphs, mixed_directions
from ._isomorphism import MOST_NODES, Colouring, isomorphism, scrambled
from ._kernels import GONE, OPEN, Pair, Search


class GraphCosts:
    """The costs of nodes and those of edges, and the codes that they give to symbols.

    Edges cost what `edge_costs` says of their labels or symbols, or else what `costs` says of
    their `Edge` symbols if it has any, or else 1.
    """

    def __init__(self, costs: EditCosts, edge_costs: EditCosts | None) -> None:
        given = costs if edge_costs is None else edge_costs
        self._by_label = not any(isinstance(symbol, Edge) for symbol in given.alphabet)
        edge_costs = UNIT if edge_costs is None and self._by_label else given
        self.nodes, self.edges = table_of(costs), table_of(edge_costs)
        self._books = Codebook(costs), Codebook(edge_costs)

    def translate(self, graphs: Graphs) -> Array:
        """Return the code of each node and edge, in the table of its kind."""
        codes = [EMPTY]
        for code, symbol in enumerate(graphs.symbols, 1):
            book = self._books[isinstance(symbol, Edge)]
            symbol = symbol.label if isinstance(symbol, Edge) and self._by_label else symbol
            codes.append(book.code(symbol))
            if book.refused:
                raise book.refusal(symbol, *graphs.locate(code))
        return np.array(codes, np.int32)[graphs.codes]

    def prices(self, sources: Array, targets: Array, on_edge: Array) -> Array:
        """Return the cost of some edits."""
        nodes, edges = (lookup_all(table, sources, targets) for table in (self.nodes, self.edges))
        return np.where(on_edge, edges, nodes)


class GraphDistances(MappingScorer):
    """The cost of the bipartite matching, or of the best one if there is a `time_limit`."""

    sources: Graphs
    targets: Graphs
    pair_speed = 2e7  # an assignment problem, at tens of steps for each pair of parts

    def __init__(
        self, sources: Graphs, targets: Graphs, costs: GraphCosts, time_limit: float | None
    ) -> None:
        super().__init__(sources, targets)
        if {sources.directed, targets.directed} == {True, False}:
            raise mixed_directions(Place(sources.name, 0), Place(targets.name, 0))
        self.costs, self.time_limit = costs, time_limit
        self.codes = costs.translate(sources), costs.translate(targets)
        self._tallies = _tallies(sources, self.codes[0]), _tallies(targets, self.codes[1])
        self._fingerprints: dict[tuple[int, int], int] = {}  # by side and index
        if time_limit is not None:
            self.pair_speed = 1e4  # a guess, low enough that each pair is a tile of its own

    def admit(self, first: Array, second: Array) -> None:
        most = max(
            self.sources.orders[first].max(initial=0), self.targets.orders[second].max(initial=0)
        )
        check_memory(48.0 * most**2, f"Matching a graph of {most:,} nodes", "Use smaller graphs.")

    def pairs(self, first: Array, second: Array) -> Array:
        return np.array([cost for cost, _ in self._match(first, second)], float)

    def partners(self, first: Array, second: Array) -> Array:
        parts = []
        for i, j, (_, matching) in zip(first, second, self._match(first, second), strict=True):
            places = self.targets.adjacency(j, np.arange(self.targets.sizes[j]))
            places = np.pad(places, (0, 1))  # where a deleted node leads
            u, v = matching[self.sources.ends[self.sources.span(i)][len(matching) :].T]
            parts += [matching, np.where(places[u, v] > 0, places[u, v], GONE)]
        return np.concatenate(parts)

    def _match(self, first: Array, second: Array) -> Iterator[tuple[float, Array]]:
        xs = {i: self._unpack(self.sources, self.codes[0], i) for i in np.unique(first)}
        ys = {j: self._unpack(self.targets, self.codes[1], j) for j in np.unique(second)}
        rule = self.costs.nodes, self.costs.edges, bool(self.sources.directed)
        for i, j in zip(first, second, strict=True):
            pair = Pair(xs[i][0], ys[j][0], xs[i][1], ys[j][1], *rule, stop_flag())
            found = _kernels.bipartite(pair)
            checkpoint()
            if found[0] > 0 and self._tallies[0][i] == self._tallies[1][j]:
                found = self._as_copy(pair, i, j, found)
            yield found if self.time_limit is None else self._search(pair, *found, i, j)

    def _as_copy(
        self, pair: Pair, i: int, j: int, found: tuple[float, Array]
    ) -> tuple[float, Array]:
        """Improve on a matching if the graphs are the same, which the approximation can miss."""
        if not len(pair.x) == len(pair.y) <= MOST_NODES:
            return found
        graphs = {(0, i): (pair.x, pair.x_edges), (1, j): (pair.y, pair.y_edges)}
        for key in graphs:
            if key not in self._fingerprints:
                self._fingerprints[key] = Colouring(*graphs[key]).fingerprint
        if self._fingerprints[0, i] != self._fingerprints[1, j]:
            return found
        matching = isomorphism(Colouring(*graphs[0, i]), Colouring(*graphs[1, j]))
        own = self.codes[0][self.sources.span(i)]
        cost = float(self.costs.prices(own, own, np.arange(len(own)) >= len(pair.x)).sum())
        return (cost, matching) if matching is not None and cost < found[0] else found

    @staticmethod
    def _unpack(graphs: Graphs, codes: Array, index: int) -> tuple[Array, Array]:
        own = codes[graphs.span(index)]
        return own[: graphs.orders[index]], graphs.adjacency(index, own)

    def _search(self, pair: Pair, cost: float, best: Array, i: int, j: int) -> tuple[float, Array]:
        m, n = len(pair.x), len(pair.y)
        stacks = (
            np.full(m, OPEN),
            np.zeros(m + 1),
            np.empty((m + 1, n + 2), int),
            np.full(m + 1, -1),
        )
        search = Search(best, np.array([cost, 0.0]), *stacks)
        over = _kernels.advance(pair, search, 0)  # so that compiling is not on the clock
        deadline = time.monotonic() + (self.time_limit or 0.0)
        while not over:
            over = _kernels.advance(pair, search, max(100_000 // (m + n + 1) ** 2, 1))
            checkpoint()
            if not over and time.monotonic() > deadline:
                raise TimeLimitError(
                    f"The exact distance from {Place(self.sources.name, i)} to "
                    f"{Place(self.targets.name, j)} was not found in {self.time_limit:g} s; it is "
                    f"at most {search.state[0]:g}. Raise time_limit, or use method='bipartite'."
                )
        return search.state[0], best


def _tallies(graphs: Graphs, codes: Array) -> Array:
    """Return for each graph a hash of how many nodes and edges it has of each label."""
    hashes = scrambled(2 * codes + (graphs.ends[:, 0] >= 0)) >> np.uint64(40)  # so sums are exact
    return np.bincount(graphs.owners, hashes.astype(float), len(graphs))
