"""Noticing items whose symbols were hardly meant to be compared as wholes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Container, Iterable
from numbers import Real
from typing import Any

import numpy as np

from .._errors import InputError, brief
from ._encoded import Encoded

_LONG = 10  # characters, on average: more than words have
_MOST_FIELDS = 8
_FEWEST_RECORDS = 4
_MOST_LEVELS = 8  # that numbers may take as an alphabet, if they recur
_ITEMS, _TOKENS = 20, 100  # that are looked at, in a collection and in an item
_NUMERIC = (float, np.floating, tuple)
_OPAQUE = (
    "and its like are each compared as one opaque symbol, which is either equal to another or "
    "wholly different."
)


def refuse_measurements(collections: Iterable[list[Any]], priced: Container[Any] = ()) -> None:
    """Refuse sequences of decimals or of points, which are mostly distinct and so never match."""
    lists = (item for items in collections for item in items[:_ITEMS] if not isinstance(item, str))
    heads = (item[:_TOKENS] for item in lists if isinstance(item, list | tuple | np.ndarray))
    tokens = [token for head in heads for token in head if isinstance(token, _NUMERIC)]
    measured = [t for t in tokens if (_is_decimal(t) or _is_point(t)) and t not in priced]
    distinct = len(set(measured))
    if not measured or (distinct <= _MOST_LEVELS and 4 * distinct < len(measured)):
        return
    if distinct >= 4 or any(map(_is_decimal, measured)):
        raise InputError(
            f"{brief(measured[0], 40)} {_OPAQUE} Code series with Symbolizer, and pen positions "
            "with stroke_record. If they are symbols, make them strings."
        )


def warn_of_records(items: Encoded) -> None:
    """Warn of tokens that look like the fields of records."""
    symbols, sizes = items.symbols, items.sizes
    if min(len(symbols), len(items)) < _FEWEST_RECORDS or 4 * len(symbols) < len(items.codes):
        return
    texts = [symbol for symbol in symbols if isinstance(symbol, str)]
    if sizes.min() == sizes.max() <= _MOST_FIELDS and sum(map(len, texts)) >= _LONG * len(symbols):
        advice = "If these are the fields of records, make each a Record."
        warnings.warn(f"{brief(max(texts, key=len), 40)} {_OPAQUE} {advice}", stacklevel=6)


def _is_decimal(token: Any) -> bool:
    if isinstance(token, tuple):
        return all(map(np.isscalar, token)) and any(map(_is_decimal, token))
    return isinstance(token, float | np.floating) and math.isfinite(token) and bool(token % 1)


def _is_point(token: Any) -> bool:
    return isinstance(token, tuple) and len(token) > 1 and all(isinstance(k, Real) for k in token)
