"""JSON records: one object for each item, with the keys that a table has as headers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..._errors import InputError, brief
from ...core._record import record_of
from ...runtime._advice import option
from ...shapes._strokes import is_drawing
from ...trees._tree import Tree, tree_of
from ...trees.formats import _json
from ._file import SAMPLE_LINES, InputFile, Row
from ._formats import format_of_text
from ._graphs import graph_of
from ._grid import HeadRow
from ._header import rank_columns
from ._numbers import NumberReader
from ._ranks import lineages_of
from ._roles import (
    HEADERS,
    ITEMS,
    Header,
    as_count,
    as_sign,
    as_split,
    assign_roles,
    base_of,
    fields_of,
    plain,
)
from ._schema import Schema
from ._strokes import STROKE_KEYS, of_json
from ._trees import parse_trees, tree_in_cell

Records = Iterable[tuple[str, dict[str, Any]]]  # each with its place
RecordReader = Callable[[Records, Schema], Iterable[Row]]

_OF_GRAPHS = ("edges", "links", "directed", "multigraph")
_TELLING = {name for role in ("label", "split", "source", "target") for name in HEADERS[role]}


def read_json_lines(file: InputFile, read: RecordReader | None = None) -> Iterable[Row]:
    """Return a row for each line that is not blank, as `read` makes it or else by its roles."""
    lines = ((f"{file.name}, line {n}", s) for n, s in enumerate(file.lines(), 1) if s.strip())
    records = ((where, _as_record(_parse(line, where))) for where, line in lines)
    return (read or _by_roles)(records, file.schema)


def read_json(file: InputFile, read: RecordReader | None = None) -> Iterable[Row]:
    """Read a list of records or one graph; or else a document, or one on each line, as a tree."""
    text, schema = file.text(), file.schema
    if not file.asked:
        try:
            value = _parse(text, file.name)
        except InputError:  # our own parser takes any depth, and says more
            value = None
        is_graph = isinstance(value, dict) and "nodes" in value and {"edges", "links"} & {*value}
        values = [value] if is_graph else None if file.in_folder else value
        first = values[0] if isinstance(values, list) and values else None
        if values and first and isinstance(first, dict) and (read or _has_roles(first, schema)):
            records = ((f"{file.name}, record {k}", _as_record(v)) for k, v in enumerate(values, 1))
            return (read or _by_roles)(records, schema)
        if value is not None and not file.in_folder:
            schema.note(
                [],
                f"It is one tree. If that is meant, add {option('format', 'json')}. Items must be "
                f"in a list of records, whose key you name: {option('columns', {'item': 'KEY'})}.",
            )
    schema.kind = "documents"
    is_lines = format_of_text(text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES], None) == "jsonl"
    pieces = enumerate(text.split("\n") if is_lines else [text], 1)
    documents = (piece for piece in pieces if piece[1].strip())
    return parse_trees(documents, _document)


def _document(text: str) -> Tree:
    flat = _json.read_json(text)
    return tree_of(flat.labels, flat.sizes, flat.lines)


def _by_roles(records: Records, schema: Schema) -> Iterator[Row]:
    """Yield a row for each record, which comes with its place. All must have the same parts."""
    first: list[str] = []
    fields, keys = None, {}
    for where, record in records:
        named = schema.chosen_columns(header := list(map(plain, record)))
        wanted = [named[role] for role in fields_of(named, "item")]
        if wanted[1:] and not {*map(plain, wanted)}.isdisjoint(header):  # the others are missing
            record = record | {name: None for name in wanted if plain(name) not in header}
        if fields != (fields := list(record)):
            keys = _keys(record, where, schema)
        row = _row(record, keys, where, schema)
        kind = "sequence" if isinstance(row.item, str | list) else type(row.item).__name__.lower()
        if kind == "record":  # which here is the word for the whole object
            kind = "strokes" if is_drawing(row.item) else "fields"
        parts = [kind, *(k for k in ("target", "label", "split") if getattr(row, k) is not None)]
        if row.item != "" and parts != (first := first or parts):
            raise InputError(
                f"{where}: this record has {' and '.join(parts)}, but the first has "
                f"{' and '.join(first)}. Give them all the same keys."
            )
        yield row


def _has_roles(record: dict[str, Any], schema: Schema) -> bool:
    """Tell whether an object holds an item, or has a label for one."""
    header = list(map(plain, record))
    if schema.hints.columns or {"nodes", *STROKE_KEYS, *_TELLING} & {*header}:
        return True
    return bool(assign_roles("A record", header, schema.chosen_columns(header), ITEMS))


def _parse(text: str, where: str) -> Any:
    """Return a JSON value, in which no key may occur twice."""

    def once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("a key occurs twice")
        return found

    try:
        return json.loads(text, object_pairs_hook=once)
    except json.JSONDecodeError as error:
        cause = f"{error.msg}, at column {error.colno}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise InputError(f"{where}: not valid JSON ({cause}). Write one record a line.")


def _is_nested(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(part, list | dict) for part in value)


def _as_record(record: Any) -> dict[str, Any]:
    """Bring up the attributes that networkx writes of a whole graph, such as its label."""
    if not isinstance(record, dict):
        return {"item": record}
    if "nodes" in record and isinstance(record.get("graph"), dict):
        return record["graph"] | {key: record[key] for key in record if key != "graph"}
    return record


def _keys(record: dict[str, Any], where: str, schema: Schema) -> dict[str, str]:
    """Return the key of each role. A graph's nodes count as its item."""
    is_graph = "nodes" in record
    fields = [key for key in record if not (is_graph and key in _OF_GRAPHS)]
    header = list(map(plain, fields))
    names = schema.chosen_columns(header)
    names = rank_columns(Header(HeadRow(0, "", fields)), names, schema) | names
    if is_graph and plain(names.get("item", "")) not in header:
        names["item"] = "nodes"
    if drawn := [key for key in STROKE_KEYS if _is_nested(record.get(key))]:
        names.setdefault("item", drawn[0])
    if not (roles := assign_roles(where, header, names, ITEMS)):
        likeliest = next((key for key in fields if plain(key) not in {"id", *_TELLING}), "KEY")
        raise InputError(
            f"{where}: a record needs the key 'sequence', 'tree', 'source' and 'target', or "
            f"'nodes' and 'edges', but has {brief(fields)}. Give the keys their roles, as in "
            f"{option('columns', {'item': likeliest})}, or compare whole records with "
            f"{option('format', 'json')}."
        )
    values = ["" if isinstance(record[key], list | dict) else str(record[key]) for key in fields]
    schema.adopt(Header(HeadRow(0, "", fields), where, [values], roles))
    return {role: fields[column] for role, column in roles.items()}


def _field(value: Any, role: str, where: str) -> Any:
    """Return a field as its role says, as a table would give it."""
    if value in (None, "") or value != value or isinstance(value, list):
        return value if isinstance(value, list) else None
    if base_of(role) == "number":
        return NumberReader(".", "").read(str(value), f"{where}: a number", "Correct it.")
    return value if isinstance(value, str) else json.dumps(value)


def _row(record: dict[str, Any], keys: dict[str, str], where: str, schema: Schema) -> Row:
    def text(role: str) -> str:
        value = record[keys[role]]
        if value is None or value == "" or value != value or isinstance(value, list | dict):
            raise InputError(f"{where}: the {role} is {brief(value)}. Fill it in with text.")
        return value.strip() if isinstance(value, str) else json.dumps(value)

    def sequence(role: str) -> Any:
        if len(roles := fields_of(keys, role)) > 1:
            names = tuple(keys[each] for each in roles)
            return record_of([_field(record[keys[r]], r, where) for r in roles], names)
        value = record[keys[role]]
        if isinstance(value, list) and all(type(token) in (str, int) for token in value):
            return value
        if schema.purpose == "queries" and (value is None or value != value):
            return ""
        if not isinstance(value, str):
            raise InputError(
                f"{where}: the {role} is {brief(value)}. Give text or a list of words."
            )
        return value

    if keys.get("item") == "nodes":
        item = graph_of(record, where, schema)
    elif keys.get("item") in STROKE_KEYS and _is_nested(record[keys["item"]]):
        item = of_json(record[keys["item"]], keys["item"], where, schema.hints)
        schema.kind = "strokes"
    elif "tree" in keys:
        tree = record[keys["tree"]]
        is_text = isinstance(tree, str)
        item = tree_in_cell(tree, where, schema.hints) if is_text else Tree.from_json(tree)
        if is_text and tree.startswith("("):
            schema.kind = schema.kind or "phylogenies"
    else:
        item = sequence("source" if "source" in keys else "item")
    label: Any = None
    if {"label", "label 2"} <= keys.keys():
        ranks = [keys[role] for role in fields_of(keys, "label")]
        [label] = lineages_of([*map(plain, ranks)], [[str(record[rank] or "")] for rank in ranks])
        schema.has_lineages = True
    elif "label" in keys:
        label = text("label")
    if "target" in keys and label is not None:
        label = as_sign(label, where)
    split = as_split(text("split"), where) if "split" in keys else None
    id = text("id") if "id" in keys else None
    times = as_count(text("count"), where) if "count" in keys else None
    target = sequence("target") if "target" in keys else None
    group = _field(record[keys["group"]], "group", where) if "group" in keys else None
    return Row(item, id, label, split, target, id, times, group and str(group).strip())
