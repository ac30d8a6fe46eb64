"""JSON values as trees.

An object is a node ``{}`` with a child ``key:`` for each key, in sorted order, which holds the
value. An array is a node ``[]``. Anything else is a leaf, labelled with its JSON text.
"""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any, NamedTuple

import numpy as np

from ..._errors import InputError, InputTypeError, brief
from .._flat import Cursor, Flat, check_nodes, grow

OBJECT, ARRAY = "{}", "[]"

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[^\s{}\[\],:"]+|\S')


class _Key(NamedTuple):
    name: str
    value: Any


class _Node(NamedTuple):
    label: str
    line: int
    children: list[_Node]


def flatten_json(value: Any) -> Flat:
    """Flatten a value such as `json.loads` returns."""
    inside: set[int] = set()

    def enter(container: Any, children: Any) -> Iterator[Any]:
        if id(container) in inside:
            raise InputError("This value contains itself, so it is no tree.")
        inside.add(id(container))
        yield from children
        inside.remove(id(container))

    def expand(item: Any) -> tuple[str, int, Any]:
        if isinstance(item, _Key):
            return f"{item.name}:", 0, [item.value]
        if isinstance(item, Mapping):
            keys = (_Key(k if isinstance(k, str) else _leaf(k), v) for k, v in item.items())
            return OBJECT, 0, enter(item, sorted(keys, key=lambda key: key.name))
        if isinstance(item, list | tuple):
            return ARRAY, 0, enter(item, item)
        return _leaf(item), 0, ()

    return grow(value, expand)


def _leaf(value: Any) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Decimal | float) and (number := Decimal(str(value))).is_finite():
        return _number(number)
    if value is not None and not isinstance(value, str | int | float):
        raise InputTypeError(
            f"{brief(value)} is no JSON value. Use dicts, lists, text, numbers, booleans or None."
        )
    return json.dumps(value, ensure_ascii=False)


def _number(number: Decimal) -> str:
    """Spell a number in one way, and lose no digit: 1.0, 1e0 and 1 are all 1."""
    number = number.normalize(Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN))
    return f"{number:f}" if -7 < number.adjusted() < 400 else f"{number:e}"


def build_json(labels: Sequence[Hashable], sizes: Sequence[int], parents: Sequence[int]) -> Any:
    """Return the value that `flatten_json` would turn into this tree."""
    values: dict[int, Any] = {-1: []}  # each container; for a key, its object and its name
    for node, (label, parent) in enumerate(zip(labels, parents, strict=True)):
        holder = values[parent]
        try:
            if not isinstance(label, str):
                raise ValueError("it is not text")
            if isinstance(holder, dict):
                if not label.endswith(":") or sizes[node] == 1 or sizes[node + 1] < sizes[node] - 1:
                    raise ValueError("the child of an object must be 'key:', with one value")
                if label[:-1] in holder:
                    raise ValueError("its object has this key already")
                values[node] = holder, label[:-1]
                continue
            if label in (OBJECT, ARRAY):
                value = values[node] = {} if label == OBJECT else []
            elif sizes[node] > 1:
                raise ValueError(f"only {OBJECT}, {ARRAY} and keys have children")
            else:
                value = _value(label)
        except ValueError as error:
            raise InputError(
                f"Node {node}, {brief(label)}, cannot be written as JSON: {error}. Use "
                "to_brackets() for a tree that is not labelled as from_json labels it."
            ) from None
        if isinstance(holder, list):
            holder.append(value)
        else:
            holder[0][holder[1]] = value
    return values[-1][0]


def _value(label: str) -> Any:
    """Undo `_leaf`. A number stays a `Decimal` if a float would lose some of its digits."""
    if label.lstrip().startswith(("{", "[")):
        raise ValueError("it is more than one value")
    try:
        value = json.loads(label, parse_float=Decimal)
    except (ValueError, ArithmeticError):
        raise ValueError("it is no JSON value") from None
    is_float = isinstance(value, Decimal) and Decimal(str(float(value))) == value
    return float(value) if is_float else value


def read_json(text: str) -> Flat:
    """Parse a document. Unlike `json.loads`, keep lines, take any depth, refuse repeated keys."""
    cursor = Cursor(text)
    tokens = _TOKEN.finditer(text)
    position = 0

    def take() -> str:
        nonlocal position
        token = next(tokens, None)
        position = token.start() if token else len(text.rstrip())
        return token[0] if token else ""

    def refuse(token: str, wanted: str) -> InputError:
        found = brief(token, 20) if token else "the end of the text"
        return cursor.error(position, f"expected {wanted}, but found {found}.")

    def decode(token: str, wanted: str) -> Any:
        try:
            return json.loads(token, parse_float=Decimal)
        except (ValueError, ArithmeticError):
            raise refuse(token, wanted) from None

    top = _Node("", 0, [])
    path: list[tuple[_Node, set[str]]] = [(top, set())]  # open containers, and their keys
    token, values = take(), 0
    while True:
        check_nodes(values := values + 1)
        parent, keys = path[-1]
        if parent.label == OBJECT:
            if not isinstance(name := decode(token, "a key in double quotes"), str):
                raise refuse(token, "a key in double quotes")
            if name in keys:
                raise cursor.error(position, f"the key {token} occurs twice. Keep one of them.")
            keys.add(name)
            parent.children.append(_Node(f"{name}:", cursor.line(position), []))
            parent = parent.children[-1]
            if (token := take()) != ":":
                raise refuse(token, "':'")
            token = take()
        label = {"{": OBJECT, "[": ARRAY}.get(token) or _leaf(decode(token, "a value"))
        parent.children.append(node := _Node(label, cursor.line(position), []))
        token = take()
        if label in (OBJECT, ARRAY):
            path.append((node, set()))
            if token != label[1]:
                continue
        while len(path) > 1 and token == path[-1][0].label[1]:
            closed = path.pop()[0]
            if closed.label == OBJECT:
                closed.children.sort(key=lambda key: key.label[:-1])
            token = take()
        if len(path) == 1:
            if token:
                raise refuse(token, "the end of the document")
            return grow(top.children[0], lambda node: node)
        if token != ",":
            raise refuse(token, f"',' or {path[-1][0].label[1]!r}")
        token = take()
