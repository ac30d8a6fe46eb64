"""A collection of graphs as flat arrays."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from .._errors import InputError, Place, brief
from ..core._encoded import Encoded, number_symbols, offsets_of
from ..core._items import check_label
from ..runtime._arrays import Array


@dataclass(frozen=True)
class Edge:
    """The symbol of an edge in a graph's costs and scripts, as distinct from a node's label.

    One `EditCosts` can so price both, as GESL's does.

    Attributes
    ----------
    label : hashable, default=""
        The edge's ``label`` attribute; an edge without one has the empty string.

    Examples
    --------
    >>> from editlearn import EditCosts
    >>> costs = EditCosts.from_dict({("C", "N"): 0.5, (Edge("single"), Edge("double")): 0.2})
    """

    label: Hashable = ""

    def __str__(self) -> str:
        return f"edge {self.label}".rstrip()


def is_graph(item: object) -> bool:
    """Tell whether an item is a networkx graph, without importing networkx."""
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(item, networkx.Graph)


@dataclass(frozen=True, eq=False)
class Graphs(Encoded):
    """Each graph as its nodes and then its edges. `ends` joins two nodes, or is -1 for a node."""

    ends: Array
    directed: bool | None  # None if there are no graphs

    part: ClassVar[str] = "node or edge"

    @classmethod
    def of(cls, graphs: list[Any], name: str) -> Graphs:
        """Check and encode some graphs."""
        symbols, ends = [], []
        for index, graph in enumerate(graphs):
            if graph.is_multigraph():
                raise InputError(
                    Place(name, index),
                    " is a multigraph. Merge its parallel edges into one "
                    "labelled edge of a Graph or DiGraph.",
                )
            if graph.is_directed() != graphs[0].is_directed():
                raise mixed_directions(Place(name, 0), Place(name, index))
            symbols.append(symbols_of(graph, Place(name, index)))
            places = {node: place for place, node in enumerate(graph)}
            ends += [(-1, -1)] * len(places) + [(places[u], places[v]) for u, v in graph.edges]
        offsets = offsets_of(np.array([len(parts) for parts in symbols], np.int64))
        directed = graphs[0].is_directed() if graphs else None
        return cls(
            name,
            *number_symbols(symbols),
            offsets,
            np.array(ends, np.int32).reshape(-1, 2),
            directed,
        )

    @cached_property
    def orders(self) -> Array:
        """The number of nodes in each graph."""
        return np.bincount(self.owners[self.ends[:, 0] < 0], minlength=len(self))

    def adjacency(self, index: int, values: Array) -> Array:
        """Return a graph's matrix of edges, from a value for each of its parts; 0 is no edge."""
        order = self.orders[index]
        u, v = self.ends[self.span(index)][order:].T
        matrix = np.zeros((order, order), values.dtype)
        matrix[u, v] = values[order:]
        if not self.directed:
            matrix[v, u] = values[order:]
        return matrix

    def chains(self, longest: int) -> list[tuple[Array, int]]:
        """Nodes have no order to walk in."""
        return []

    def _select(self, positions: Array, offsets: Array) -> Self:
        return replace(super()._select(positions, offsets), ends=self.ends[positions])

    def _content(self, index: int) -> Hashable:
        return super()._content(index), self.ends[self.span(index)].tobytes()


def symbols_of(graph: Any, name: Place) -> list[Hashable]:
    """Return the labels of a graph's nodes, then the symbols of its edges."""
    symbols = []
    # networkx keeps the defaults of a GraphML file here.
    node_default, edge_default = (graph.graph.get(f"{p}_default", {}) for p in ("node", "edge"))
    for node, data in graph.nodes(data=True):
        if "label" not in data and "label" not in (data := node_default):
            raise InputError(
                f"Node {brief(node)} of ",
                name,
                " has no 'label' attribute. To compare by structure "
                "alone, call networkx.set_node_attributes(graph, '', 'label').",
            )
        symbols.append(check_label(data["label"], f"Node {brief(node)} of ", name))
    for u, v, label in graph.edges(data="label", default=edge_default.get("label", "")):
        symbols.append(Edge(check_label(label, f"Edge {brief((u, v))} of ", name)))
    return symbols


def refuse_unlabelled_edges(graphs: list[Any], name: str) -> None:
    """Refuse edges that have attributes, of which none would be compared."""
    for index, graph in enumerate(graphs):
        keys = {key for _, _, data in graph.edges(data=True) for key in data} - {"id"}
        if keys and "label" not in keys | {*graph.graph.get("edge_default", ())}:
            raise InputError(
                "The edges of ",
                Place(name, index),
                f" have {brief(sorted(map(str, keys)))} but no 'label'. Copy one to 'label'; or "
                "if edges are all alike, call networkx.set_edge_attributes(graph, '', 'label').",
            )


def mixed_directions(one: Place, other: Place) -> InputError:
    """Make the error for a directed graph beside an undirected one."""
    return InputError(
        "Only one of ", one, " and ", other, " is directed. Convert it with to_undirected()."
    )
