"""Many sources against many targets, with one target in each lane of a vector.

The targets are sorted by length and taken a batch at a time. For each batch a *profile* is built
once: ``profile[strip, a, k]`` is the vector of values of symbol a against column
``STRIP * strip + k`` of each target, so the inner loops need no gather. They walk down the source
with a strip of columns held in registers, and only the strip's last column goes to memory.

Every kernel takes the sources and which `rows` of them to use, the targets and their `order`,
a dense `table` of values by (source code, target code), and zeroed scratch space. It writes one
vector to ``out[row, batch]``. Short targets are padded with code 0.
"""

from __future__ import annotations

import numpy as np

from ..core._table import EMPTY
from ..runtime._arrays import Array
from ..runtime._jit import helper, kernel
from ._encoding import Strings
from .weighted._pairs import longest

STRIP = 4


@helper
def fill_profile(profile: Array, table: Array, ys: Strings, batch: Array) -> int:
    """Lay out one batch of targets, and return how many strips it takes."""
    strips = (longest(ys, batch) + STRIP - 1) // STRIP
    column = np.empty(len(batch), np.uintp)
    for j in range(STRIP * strips):
        for lane in range(len(batch)):
            position = ys.offsets[batch[lane]] + j
            column[lane] = ys.codes[position] if position < ys.offsets[batch[lane] + 1] else EMPTY
        for a in range(len(table)):  # a vector at a time, as a large profile outgrows the cache
            for lane in range(len(batch)):
                profile[j // STRIP, a, j % STRIP, lane] = table[a, column[lane]]
    return strips


@helper
def batch_of(order: Array, number: int, lanes: int) -> Array:
    """Return the targets that share the vectors of one batch."""
    return order[number * lanes : (number + 1) * lanes]


@kernel
def unsort(
    values: Array, places: Array, factor: float, row_terms: Array, column_terms: Array, out: Array
) -> None:
    """Set ``out[i, j] = row_terms[i] + column_terms[j] + factor * values[i, places[j]]``."""
    for i in range(len(row_terms)):
        for j in range(len(places)):
            out[i, j] = row_terms[i] + column_terms[j] + factor * values[i, np.uintp(places[j])]
