"""JSON records: one object for each item, with the keys that a table has as headers."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ...core._errors import InputError, brief
from ...core._record import Record
from ...runtime._advice import option
from ...trees._tree import Tree
from ._graphs import graph_of
from ._grid import HeadRow
from ._numbers import Numbers
from ._roles import HEADERS, ITEMS, Header, assign_roles, base_of, fields_of, plain
from ._row import Options, Row, as_count, as_sign, as_split
from ._strokes import STROKE_KEYS, of_json
from ._table import tree_of

_OF_GRAPHS = ("edges", "links", "directed", "multigraph")
_TELLING = {name for role in ("label", "split", "source", "target") for name in HEADERS[role]}


def read_json_lines(name: str, lines: Iterable[str], options: Options) -> Iterator[Row]:
    """Yield a row for each line that is not blank."""
    places = ((f"{name}, line {n}", line) for n, line in enumerate(lines, 1) if line.strip())
    return read_records(((where, parse(line, where)) for where, line in places), options)


def read_records(records: Iterable[tuple[str, Any]], options: Options) -> Iterator[Row]:
    """Yield a row for each record, which comes with its place. All must have the same parts."""
    first: list[str] = []
    fields, keys = None, {}
    for where, value in records:
        record = _flattened(value) if isinstance(value, dict) else {"item": value}
        if options.whole_rows:
            cells = ["" if cell is None else str(cell) for cell in record.values()]
            yield Row(Record._of(cells or [""], tuple(record) or ("item",)))
            continue
        named = options.names(header := list(map(plain, record)))
        wanted = [named[role] for role in fields_of(named, "item")]
        if wanted[1:] and not {*map(plain, wanted)}.isdisjoint(header):  # the others are missing
            record = record | {name: None for name in wanted if plain(name) not in header}
        if fields != (fields := list(record)):
            keys = _keys(record, where, options)
        row = _row(record, keys, where, options)
        kind = "sequence" if isinstance(row.item, str | list) else type(row.item).__name__.lower()
        parts = [kind, *(k for k in ("target", "label", "split") if getattr(row, k) is not None)]
        if row.item != "" and parts != (first := first or parts):
            raise InputError(
                f"{where}: this record has {' and '.join(parts)}, but the first has "
                f"{' and '.join(first)}. Give them all the same keys."
            )
        yield row


def is_record(value: Any, options: Options) -> bool:
    """Tell whether a JSON value is an object that holds an item, or has a label for one."""
    header = list(map(plain, value)) if isinstance(value, dict) else []
    if header and (
        options.columns or options.whole_rows or {"nodes", *STROKE_KEYS, *_TELLING} & {*header}
    ):
        return True
    return bool(assign_roles("A record", header, options.names(header), ITEMS))


def parse(text: str, where: str) -> Any:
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


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """Bring up the attributes that networkx writes of a whole graph, such as its label."""
    if "nodes" in record and isinstance(record.get("graph"), dict):
        return record["graph"] | {key: record[key] for key in record if key != "graph"}
    return record


def _keys(record: dict[str, Any], where: str, options: Options) -> dict[str, str]:
    """Return the key of each role. A graph's nodes count as its item."""
    is_graph = "nodes" in record
    fields = [key for key in record if not (is_graph and key in _OF_GRAPHS)]
    header = list(map(plain, fields))
    names = options.names(header)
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
    options.note(Header(HeadRow(0, "", fields), roles, below=[values]))
    return {role: fields[column] for role, column in roles.items()}


def _field(value: Any, role: str, where: str) -> Any:
    """Return a field as its role says, as a table would give it."""
    if value in (None, "") or value != value or isinstance(value, list):
        return value if isinstance(value, list) else None
    if base_of(role) == "number":
        return Numbers(".", "").read(str(value), f"{where}: a number", "Correct it.")
    return value if isinstance(value, str) else json.dumps(value)


def _row(record: dict[str, Any], keys: dict[str, str], where: str, options: Options) -> Row:
    def text(role: str) -> str:
        value = record[keys[role]]
        if value is None or value == "" or value != value or isinstance(value, list | dict):
            raise InputError(f"{where}: the {role} is {brief(value)}. Fill it in with text.")
        return value.strip() if isinstance(value, str) else json.dumps(value)

    def sequence(role: str) -> Any:
        if len(roles := fields_of(keys, role)) > 1:
            names = tuple(keys[each] for each in roles)
            return Record._of([_field(record[keys[r]], r, where) for r in roles], names)
        value = record[keys[role]]
        if isinstance(value, list) and all(type(token) in (str, int) for token in value):
            return value
        if options.queries and (value is None or value != value):
            return ""
        if not isinstance(value, str):
            raise InputError(
                f"{where}: the {role} is {brief(value)}. Give text or a list of words."
            )
        return value

    if keys.get("item") == "nodes":
        item = graph_of(record, where, options)
    elif keys.get("item") in STROKE_KEYS and _is_nested(record[keys["item"]]):
        item = of_json(record[keys["item"]], keys["item"], where)
    elif "tree" in keys:
        tree = record[keys["tree"]]
        item = tree_of(tree, where, options) if isinstance(tree, str) else Tree.from_json(tree)
    else:
        item = sequence("source" if "source" in keys else "item")
    label: Any = text("label") if "label" in keys else None
    if "target" in keys and label is not None:
        label = as_sign(label, where)
    split = as_split(text("split"), where) if "split" in keys else None
    id = text("id") if "id" in keys else None
    times = as_count(text("count"), where) if "count" in keys else None
    return Row(item, id, label, split, sequence("target") if "target" in keys else None, id, times)
