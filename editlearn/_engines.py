"""The one place that picks an engine for a kind of object."""

from __future__ import annotations

from typing import Any

from .core._encoded import Encoded
from .core._engine import Engine
from .core._errors import InputError, InputTypeError, brief
from .core._items import as_list, is_missing
from .strings._encoding import is_sequence
from .strings._engine import StringEngine

_STRINGS = StringEngine()


def engine_for(collections: dict[str, list[Any]], method: str | None) -> Engine:
    """Pick the engine for some collections, keyed by how errors name their items."""
    for name, items in collections.items():
        if set(map(type, items)) <= {str}:
            continue
        for index, item in enumerate(items):
            if not is_sequence(item):
                raise _not_an_item(item, name.format(index))
    if method is not None:
        raise InputError(f"Sequences have one edit distance; leave out method={brief(method)}.")
    return _STRINGS


def encode(collections: dict[str, list[Any]], method: str | None) -> tuple[Engine, list[Encoded]]:
    """Pick the engine for some collections, and encode each."""
    engine = engine_for(collections, method)
    return engine, [engine.encode(items, name) for name, items in collections.items()]


def encode_two(
    X: Any, Y: Any, method: str | None, names: tuple[str, str] = ("X", "Y"), *, paired: bool = False
) -> tuple[Engine, Encoded, Encoded]:
    """Check and encode the two collections of a comparison; unless `paired`, `Y` may be None."""
    collections = {names[0] + "[{}]": as_list(X, names[0])}
    if Y is not None or paired:
        collections[names[1] + "[{}]"] = as_list(Y, names[1])
    engine, encoded = encode(collections, method)
    sources, targets = encoded[0], encoded[-1]
    if paired and len(sources) != len(targets):
        raise InputError(
            f"{names[0]} has {len(sources)} items and {names[1]} has {len(targets)}, "
            "but they are compared row by row. Give as many of each."
        )
    return engine, sources, targets


def _not_an_item(item: object, name: str) -> InputError:
    if is_missing(item):
        return InputError(
            f"{name} is missing ({item!r}). Leave it out, or use '' for an empty sequence."
        )
    return InputTypeError(
        f"{name} is {brief(item)}, of type {type(item).__name__}. Items must be text, or lists or "
        "tuples of tokens. Read codes such as 007 as text."
    )
