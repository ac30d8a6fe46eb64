"""JSON records: one object for each item, with the keys that a table has as headers."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ...core._errors import InputError, brief
from ...trees._tree import Tree
from ._graphs import graph_of
from ._header import ITEMS, assign_roles, plain
from ._row import Options, Row, as_sign, as_split
from ._table import tree_of


def read_json_lines(name: str, lines: Iterable[str], options: Options) -> Iterator[Row]:
    """Yield a row for each line that is not blank."""
    places = ((f"{name}, line {n}", line) for n, line in enumerate(lines, 1) if line.strip())
    return read_records(((where, parse(line, where)) for where, line in places), options)


def read_records(records: Iterable[tuple[str, Any]], options: Options) -> Iterator[Row]:
    """Yield a row for each record, which comes with its place. All must have the same parts."""
    first = None
    for where, record in records:
        row = _row(record if isinstance(record, dict) else {"item": record}, where, options)
        kind = "sequence" if isinstance(row.item, str | list) else type(row.item).__name__.lower()
        parts = [kind, *(k for k in ("target", "label", "split") if getattr(row, k) is not None)]
        if parts != (first := first or parts):
            raise InputError(
                f"{where}: this record has {' and '.join(parts)}, but the first has "
                f"{' and '.join(first)}. Give them all the same keys."
            )
        yield row


def is_record(value: Any, options: Options) -> bool:
    """Tell whether a JSON value is an object that holds an item."""
    return isinstance(value, dict) and bool(_keys(value, "A record", options))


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


def _keys(record: dict[str, Any], where: str, options: Options) -> dict[str, str]:
    """Return the key of each role. A graph's nodes count as its item."""
    names = dict(options.columns)
    if options.labels:
        names = {role: names[role] for role in names.keys() - {"label", "split"}}
    if "nodes" in record:
        names.setdefault("item", "nodes")
    try:
        return _cached_keys(tuple(record), tuple(names.items()))
    except InputError as error:
        raise InputError(f"{where}{error}") from None


@lru_cache(maxsize=64)
def _cached_keys(keys: tuple[str, ...], names: tuple[tuple[str, str], ...]) -> dict[str, str]:
    roles = assign_roles("", list(map(plain, keys)), dict(names), ITEMS) or {}
    return {role: keys[column] for role, column in roles.items()}


def _row(record: dict[str, Any], where: str, options: Options) -> Row:
    if not (keys := _keys(record, where, options)):
        raise InputError(
            f"{where}: a record needs the key 'sequence', 'tree', 'source' and 'target', or "
            f"'nodes' and 'edges', but has {brief(list(record))}. Name the keys with --column "
            "ROLE=KEY (columns= in Python), or compare whole records with --format json."
        )

    def text(role: str) -> str:
        value = record[keys[role]]
        if value is None or value == "" or value != value or isinstance(value, list | dict):
            raise InputError(f"{where}: the {role} is {brief(value)}. Fill it in with text.")
        return value if isinstance(value, str) else json.dumps(value)

    def sequence(role: str) -> Any:
        value = record[keys[role]]
        if isinstance(value, list) and all(type(token) in (str, int) for token in value):
            return value
        if not isinstance(value, str):
            raise InputError(
                f"{where}: the {role} is {brief(value)}. Give text or a list of words."
            )
        return value

    if keys.get("item") == "nodes":
        item = graph_of(record, where)
    elif "tree" in keys:
        tree = record[keys["tree"]]
        item = tree_of(tree, where, options) if isinstance(tree, str) else Tree.from_json(tree)
    else:
        item = sequence("source" if "source" in keys else "item")
    label: Any = text("label") if "label" in keys and options.own_labels else None
    if "target" in keys and label is not None:
        label = as_sign(label, where)
    split = as_split(text("split"), where) if "split" in keys and options.labelled else None
    id = text("id") if "id" in keys else None
    return Row(item, id, label, split, sequence("target") if "target" in keys else None, id)
