"""Labelled graphs, from JSON records and from GraphML."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from copy import deepcopy
from typing import Any

from ..._errors import InputError, brief, parse_errors
from ...runtime._advice import option
from ...trees.formats._xml import parse_xml
from ._file import InputFile, Row
from ._roles import HEADERS, plain
from ._schema import Schema

_GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"


def graph_of(record: dict[str, Any], where: str, schema: Schema) -> Any:
    """Build a graph from lists of node labels and of edges, or from networkx's node-link form."""
    import networkx as nx

    nodes, edges = record["nodes"], record.get("edges", record.get("links"))
    if not isinstance(nodes, list) or not isinstance(edges, list):
        raise InputError(f"{where}: a graph needs the lists 'nodes' and 'edges'.")
    graph: Any = nx.DiGraph() if record.get("directed") is True else nx.Graph()
    for place, node in enumerate(nodes):
        data = dict(node) if isinstance(node, dict) else {"id": place, "label": node}
        if (key := _symbol(data.pop("id", None), f"the id of node {place}", where)) in graph:
            raise InputError(f"{where}: two nodes have the id {brief(key)}. Rename one.")
        graph.add_nodes_from([(key, data or {"label": None})])
    for edge in edges:
        data = {"label": edge[2]} if isinstance(edge, list) and len(edge) == 3 else {}
        if isinstance(edge, dict):
            data = {key: edge[key] for key in edge.keys() - {"source", "target", "key", "id"}}
            edge = [edge.get("source"), edge.get("target")]
        is_edge = isinstance(edge, list) and len(edge) in (2, 3)
        ends = [_symbol(end, "an end of an edge", where) for end in edge[:2]] if is_edge else []
        if not ends or not all(end in graph for end in ends):
            raise InputError(
                f"{where}: the edge {brief(edge)} does not join two of the {len(nodes):,} nodes. "
                "Write [i, j] or [i, j, label], counting nodes from 0."
            )
        if record.get("multigraph") and graph.has_edge(*ends):
            raise _parallel_edges(where)
        data = {key: value for key, value in data.items() if value is not None}
        if graph.get_edge_data(*ends, data) != data:  # files often list both directions
            raise InputError(f"{where}: the edge {brief(ends)} has two labels. Keep one.")
        graph.add_edges_from([(*ends, data)])
    chosen = schema.hints.columns.get("item")
    return _labelled(graph, None if chosen in record else chosen, [], where, schema)


def read_graphml(file: InputFile) -> Iterator[Row]:
    """Yield each graph of a file."""
    from lxml import etree
    from networkx.readwrite.graphml import GraphMLReader

    name, schema = file.name, file.schema
    root = parse_xml(file.data(), file.hints.huge)
    if root.tag == "graphml":
        root.set("xmlns", _GRAPHML.strip("{}"))
    for key in root.xpath("*[local-name() = 'key'][not(@for) or @for = 'all']"):
        for part in ("node", "edge"):  # networkx would drop a default that is for both
            key.addnext(twin := deepcopy(key))
            twin.attrib.update({"id": f"{key.get('id')} {part}", "for": part})
    with parse_errors(f"{name} is not GraphML that we can read", "Correct it."):
        graphs = list(GraphMLReader()(string=etree.tostring(root)))
    if sum(map(len, graphs)) != len(root.findall(".//{*}graph/{*}node")):
        raise InputError(
            f"{name} has a graph nested in a node, two nodes of one id, or an edge to no node. "
            "Give each node an id of its own, in one flat graph."
        )
    for graph in graphs:
        if graph.is_multigraph():
            raise _parallel_edges(name)
        facts = [key for key in graph.graph if key not in ("node_default", "edge_default")]
        key = schema.hints.columns.get("label") if schema.has_own_labels else None
        key = key or next((k for h in HEADERS["label"] for k in facts if plain(k) == h), None)
        label = graph.graph.get(key) if schema.has_own_labels else None
        unused = [fact for fact in facts if fact != key and plain(fact) not in HEADERS["id"]]
        graph = _labelled(graph, schema.hints.columns.get("item"), unused, name, schema)
        yield Row(graph, label=None if label is None else str(label))


def _labelled(graph: Any, chosen: str | None, unused: list[str], where: str, schema: Schema) -> Any:
    """Label nodes and edges with their attribute "label", or else with their only attribute."""
    for part, view in (("node", graph.nodes), ("edge", graph.edges)):
        default = graph.graph.pop(f"{part}_default", {})
        keys = set().union(*view.values()) - {"id" if part == "edge" else ""} or {*default}
        key = (part == "node" and chosen) or (min(keys) if len(keys) == 1 else "label")
        key = "label" if (part, key) == ("edge", "weight") else key  # a quantity is no symbol
        for place, data in view.items():
            if (label := data.get(key, default.get(key))) is not None:
                data["label"] = _symbol(label, f"the label of {part} {brief(place)}", where)
            elif part == "node" and (keys or chosen):
                raise InputError(
                    f"{where}: node {brief(place)} has no attribute {key!r}. Give it one, or "
                    f"choose among {brief(sorted(keys))} with "
                    f"{option('columns', {'item': 'NAME'})}."
                )
            elif part == "node":
                data["label"] = ""
        if part == "edge" and keys and key not in keys:  # which the note below makes known
            graph.graph["edge_default"] = {"label": ""}
        unused += [f"{other} of {part}s" for other in sorted(keys - {key})]
    advice = "To compare one of those, name it 'label'."
    schema.kind = "graphs"
    schema.note(unused, advice if unused and not chosen else "")
    return graph


def _parallel_edges(where: str) -> InputError:
    return InputError(f"{where} has parallel edges. Merge them into one labelled edge.")


def _symbol(value: Any, what: str, where: str) -> Hashable:
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str | int | float) and part == part for part in parts):
        raise InputError(
            f"{where}: {what} is {brief(value)}. Give text, a number or a list of them."
        )
    return tuple(value) if isinstance(value, list) else value
