"""A short cut for one pair of short texts, whose distance takes far less time than a call."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ...core._costs import EditCosts
from ...core._prices import are_unit, codes_of, long_symbol_in, table_of
from . import _words

# Takes two texts joined in UTF-8, and the length of the first. NaN leaves them to the engine.
WordRoute = Callable[[bytes, int], float]


def route_for(costs: EditCosts) -> WordRoute:
    """Return the route for the plain or affine edit distance under some costs."""
    table, is_strict = table_of(costs), costs.unknown == "error"
    if len(table.values) or long_symbol_in(costs) is not None:  # of which the engine warns
        return no_route
    if are_unit(costs) and not is_strict:
        return _words.unit_distance
    codes = {
        ord(s): code for s, code in codes_of(costs).items() if isinstance(s, str) and len(s) == 1
    }
    known = np.zeros(max(codes, default=0) + 1, np.int32)
    known[list(codes)] = list(codes.values())
    outsider = 0 if is_strict else len(codes_of(costs)) + 1
    return partial(_words.distance, known, outsider, table.core, table.other, costs.gap_open)


def no_route(text: bytes, split: int) -> float:
    """Leave every pair to the engine."""
    return math.nan
