"""The engine for graphs, and its scripts."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._errors import Place
from ..core._costs import EditCosts, without_gap_open
from ..core._engine import Engine
from ..core._scorer import ScriptScorer
from ..core._script import EditOperation, EditScript, ends_of
from ..core._table import EMPTY
from ..runtime._arrays import Array
from ._encoding import Edge, Graphs, is_graph, symbols_of
from ._scorers import GraphCosts, GraphDistances


@dataclass(frozen=True)
class GraphOperation(EditOperation):
    """An operation on a node, or on an edge if its symbols are of type `Edge`.

    The indices count a graph's nodes and then its edges. `source_key` and `target_key` are the
    node or the (u, v) of the edge, as networkx names them.
    """

    source_key: Hashable
    target_key: Hashable


class GraphScript(EditScript):
    """The script of two graphs: the parts of the source in order, then the insertions."""

    def __init__(self, a: Any, b: Any, scorer: GraphDistances, partners: Array) -> None:
        inserted = np.setdiff1d(np.arange(len(scorer.targets.codes)), partners)
        sources = np.r_[np.arange(len(partners)), np.full(len(inserted), -1)]
        targets = np.r_[partners, inserted]
        on_edge = np.where(sources >= 0, sources >= len(a), targets >= len(b))
        x, y = (np.append(codes, EMPTY) for codes in scorer.codes)
        prices = scorer.costs.prices(x[sources], y[targets], on_edge)
        x_symbols, y_symbols = symbols_of(a, Place("a")), symbols_of(b, Place("b"))
        x_keys, y_keys = [*a, *a.edges, None], [*b, *b.edges, None]
        super().__init__(
            GraphOperation(*ends_of(x_symbols, i, y_symbols, j), price, x_keys[i], y_keys[j])
            for i, j, price in zip(sources.tolist(), targets.tolist(), prices.tolist(), strict=True)
        )
        self._source = _contents(a)

    def apply(self, source: Any) -> Any:
        if not is_graph(source) or _contents(source) != self._source:
            raise self._wrong_source(source)
        result = (
            source.to_directed_class() if source.is_directed() else source.to_undirected_class()
        )()
        steps = [
            step for step in self if isinstance(step, GraphOperation) and step.target is not None
        ]
        for step in sorted(steps, key=lambda step: step.target_index or 0):
            if isinstance(step.target, Edge):
                label = {} if step.target.label == "" else {"label": step.target.label}
                result.add_edges_from([step.target_key], **label)
            else:
                result.add_node(step.target_key, label=step.target)
        return result


def _contents(graph: Any) -> dict[Hashable, Hashable]:
    """Return a graph's symbols by node and edge, whatever the order they were added in."""
    edges = graph.edges if graph.is_directed() else map(frozenset, graph.edges)
    keys = [*((False, node) for node in graph), *((True, edge) for edge in edges)]
    return dict(zip(keys, symbols_of(graph, Place("source")), strict=True))


@dataclass
class GraphEngine(Engine):
    """The bipartite approximation, or the exact distance if there is a `time_limit`."""

    edge_costs: EditCosts | None
    time_limit: float | None

    has_sums = has_places = False

    def encode(self, items: list[Any], name: str) -> Graphs:
        return Graphs.of(items, name)

    def distances(
        self, sources: Any, targets: Any, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> GraphDistances:
        prices = GraphCosts(_linear(costs), self.edge_costs and _linear(self.edge_costs))
        return GraphDistances(sources, targets, prices, self.time_limit)

    def gap_costs(self, items: Any, costs: EditCosts, *, insert: bool) -> Array:
        prices = self.distances(items, items, costs).costs
        codes = prices.translate(items)
        edits = (0 * codes, codes) if insert else (codes, 0 * codes)
        return np.bincount(items.owners, prices.prices(*edits, items.ends[:, 0] >= 0), len(items))

    def script(self, a: Any, b: Any, costs: EditCosts) -> GraphScript:
        scorer = self.distances(self.encode([a], "a"), self.encode([b], "b"), costs)
        return GraphScript(a, b, scorer, scorer.only_mapping())

    def fixed_scripts(self, sources: Any, targets: Any, costs: EditCosts) -> ScriptScorer:
        return super().fixed_scripts(sources, targets, _linear(costs))


def _linear(costs: EditCosts) -> EditCosts:
    return without_gap_open(costs, "graphs")
