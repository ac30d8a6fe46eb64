"""Labelled graphs, from JSON records and from GraphML."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterator
from typing import Any

from ...core._errors import InputError, brief
from ...trees._flat import ParseError
from ...trees.formats._xml import parse_xml
from ._row import Options, Row

_GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"


def graph_of(record: dict[str, Any], where: str) -> Any:
    """Build a graph from lists of node labels and of edges, or from networkx's node-link form."""
    import networkx as nx

    nodes, edges = record["nodes"], record.get("edges", record.get("links"))
    if not isinstance(nodes, list) or not isinstance(edges, list):
        raise InputError(f"{where}: a graph needs the lists 'nodes' and 'edges'.")
    graph: Any = nx.DiGraph() if record.get("directed") is True else nx.Graph()
    for place, node in enumerate(nodes):
        key, label = (
            (node.get("id"), node.get("label")) if isinstance(node, dict) else (place, node)
        )
        if (key := _symbol(key, f"the id of node {place}", where)) in graph:
            raise InputError(f"{where}: two nodes have the id {brief(key)}. Rename one.")
        graph.add_node(key, label=_symbol(label, f"the label of node {place}", where))
    for edge in edges:
        if isinstance(edge, dict):
            edge = [edge.get("source"), edge.get("target"), edge.get("label")]
        is_edge = isinstance(edge, list) and len(edge) in (2, 3)
        ends = [_symbol(end, "an end of an edge", where) for end in edge[:2]] if is_edge else []
        if not ends or not all(end in graph for end in ends):
            raise InputError(
                f"{where}: the edge {brief(edge)} does not join two of the {len(nodes):,} nodes. "
                "Write [i, j] or [i, j, label], counting nodes from 0."
            )
        labels = [
            _symbol(label, "an edge's label", where) for label in edge[2:] if label is not None
        ]
        data = {"label": labels[0]} if labels else {}
        if graph.get_edge_data(*ends, data) != data:  # files often list both directions
            raise InputError(f"{where}: the edge {brief(ends)} has two labels. Keep one.")
        graph.add_edge(*ends, **data)
    return graph


def read_graphml(data: bytes, name: str, options: Options) -> Iterator[Row]:
    """Yield each graph of a file. Labels are the attribute "label", or else the only attribute."""
    from lxml import etree
    from networkx.readwrite.graphml import GraphMLReader

    try:
        root = parse_xml(data, options.huge)
    except ParseError as error:
        raise error.within(name) from None
    if root.tag == "graphml":
        root.set("xmlns", _GRAPHML.strip("{}"))
    try:
        with warnings.catch_warnings(action="ignore"):  # about ports, and keys without a type
            graphs = list(GraphMLReader()(string=etree.tostring(root)))
    except Exception as error:  # networkx raises whatever a malformed value does
        raise InputError(f"{name} is not GraphML that we can read: {brief(error, 100)}.") from None
    for graph in graphs:
        if graph.is_multigraph():
            raise InputError(f"{name} has parallel edges. Merge them into one labelled edge.")
        nodes = [attributes for _, attributes in graph.nodes(data=True)]
        keys = sorted({key for attributes in nodes for key in attributes})
        key = options.columns.get("item") or (keys[0] if len(keys) == 1 else "label")
        for node, attributes in graph.nodes(data=True):
            label = attributes.get(key, graph.graph["node_default"].get(key, None if keys else ""))
            if label is None:
                raise InputError(
                    f"{name}: node {brief(node)} has no attribute {key!r}. Choose its label from "
                    f"{brief(keys)} with --column item=NAME (columns= in Python)."
                )
            attributes["label"] = label
        label = graph.graph.get("label") if options.own_labels else None
        yield Row(graph, label=None if label is None else str(label))


def _symbol(value: Any, what: str, where: str) -> Hashable:
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str | int | float) and part == part for part in parts):
        raise InputError(
            f"{where}: {what} is {brief(value)}. Give text, a number or a list of them."
        )
    return tuple(value) if isinstance(value, list) else value
