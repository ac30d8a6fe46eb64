"""Noticing items whose symbols were hardly meant to be compared as wholes."""

from __future__ import annotations

import warnings
from collections.abc import Hashable
from numbers import Real

import numpy as np

from .._errors import brief
from ._encoded import Encoded

_LONG = 10  # characters, on average: more than words have
_MOST_FIELDS = 8
_FEWEST_RECORDS = 4


def warn_of_opaque_symbols(items: Encoded) -> None:
    """Warn of measurements and of records' fields, which are mostly distinct and so never match."""
    symbols, sizes = items.symbols, items.sizes
    if len(symbols) < _FEWEST_RECORDS or 4 * len(symbols) < len(items.codes):
        return
    if (symbol := next(filter(_is_measured, symbols[:100]), None)) is not None:
        advice = "Code pen positions with stroke_code, and other series with Symbolizer."
    elif len(items) >= _FEWEST_RECORDS and sizes.min() == sizes.max() <= _MOST_FIELDS:
        texts = [symbol for symbol in symbols if isinstance(symbol, str)]
        if sum(map(len, texts)) < _LONG * len(symbols):
            return
        symbol = max(texts, key=len)
        advice = "If these are the fields of records, make each a Record."
    else:
        return
    warnings.warn(
        f"{brief(symbol, 40)} and its like are each compared as one opaque symbol, which is "
        f"either equal to another or wholly different. {advice}",
        stacklevel=6,
    )


def _is_measured(symbol: Hashable) -> bool:
    if isinstance(symbol, tuple):
        is_point = len(symbol) > 1 and all(isinstance(part, Real) for part in symbol)
        return is_point or any(map(_is_measured, symbol))
    return isinstance(symbol, float | np.floating) and not float(symbol).is_integer()
