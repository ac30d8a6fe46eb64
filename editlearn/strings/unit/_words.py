"""The distance of two short texts, straight from UTF-8, where encoding them would take longest.

`text` holds both, and the first has `split` characters. If it is too long, the result is NaN.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core._table import Table
from ...runtime._arrays import Array
from ...runtime._jit import helper, scalar_kernel
from ..weighted import _pairs
from . import _bits

_ASCII = 128
_MOST_BYTES = 512


def _steps(*arguments: Any) -> int:
    text, split = arguments[-2:]
    return 2 * (split + 2) * (len(text) - split + 2) if len(text) <= _MOST_BYTES else 0


@helper
def _code_points(text: bytes) -> Array:
    points, count = np.empty(len(text), np.int32), 0
    for k in range(len(text)):
        byte = text[k]
        if byte & 0xC0 == 0x80:
            points[count - 1] = points[count - 1] << 6 | byte & 0x3F
        else:
            points[count] = byte & (0x7F if byte < 0xC0 else 0x1F if byte < 0xE0 else 0x0F)
            count += 1
    return points[:count]


@scalar_kernel(_steps, fixed_types=True)
def unit_distance(text: bytes, split: int) -> float:
    """Return the distance under unit costs."""
    if len(text) > _MOST_BYTES:
        return np.nan
    codes = _code_points(text)
    for k in range(len(codes) - 1, -1, -1):
        if codes[k] >= _ASCII:  # it goes by the place where it first occurs
            first = 0
            while codes[first] != codes[k]:
                first += 1
            codes[k] = _ASCII + first
    return _bits.distance(codes[:split], codes[split:], _ASCII + len(codes), None)


@scalar_kernel(_steps, fixed_types=True)
def distance(
    known: Array, outsider: int, core: Array, other: float, gap_open: float, text: bytes, split: int
) -> float:
    """Return the distance, where `known` has the code of each code point, or 0.

    The other characters get codes from `outsider` on. If that is 0, they make the result NaN.
    `core` and `other` are those of a table with no sparse rows, as each array slows the call.
    """
    if len(text) > _MOST_BYTES:
        return np.nan
    codes = _code_points(text)
    for k in range(len(codes)):
        code = known[codes[k]] if codes[k] < len(known) else 0
        if not (code or outsider):
            return np.nan
        codes[k] = code if code else outsider + codes[k]
    table = Table(core, known[:0], known[:0], core[0, :0], 0.0, other)
    if gap_open:
        return _pairs.distance(codes[:split], codes[split:], table, gap_open, None)
    return _pairs.distance(codes[:split], codes[split:], table, None, None)
