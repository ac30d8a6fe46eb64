"""A corpus laid out for screening, whatever the costs."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..core._encoded import Encoded, offsets_of
from ..core._table import EMPTY
from ..runtime._arrays import Array
from ..runtime._jit import kernel
from ..runtime._simd import VECTOR_BYTES, lane_array
from ._shuffle import ENTRIES

LANES = VECTOR_BYTES
STRIP = 4


class LaneLayout(NamedTuple):
    """Items by rising length, in batches that have one item in each lane and a byte a symbol.

    The byte is the symbol's *group*. Group 0 is padding, and the other 31 hold one symbol each
    if the alphabet is small enough.
    """

    order: Array  # the item in each lane, batch after batch
    sizes: Array  # their lengths
    starts: Array  # the first strip of each batch, and the number of strips
    strips: Array  # of shape (strips, STRIP, LANES)
    groups: Array  # the group of each code


# Kept beside the collection, not in it: the lanes depend on the processor.
_layouts: WeakKeyDictionary[Encoded, LaneLayout] = WeakKeyDictionary()


def layout_of(items: Encoded) -> LaneLayout:
    """Lay out a collection, or return the layout that it has."""
    if items not in _layouts:
        _layouts[items] = _lay_out(items)
    return _layouts[items]


def _lay_out(items: Encoded) -> LaneLayout:
    narrow = items.sizes.astype(np.min_scalar_type(items.sizes.max()))  # for a radix sort
    order = np.argsort(narrow, kind="stable")
    sizes = items.sizes[order]
    widest = np.maximum.reduceat(sizes, np.arange(0, len(sizes), LANES))
    starts = offsets_of(-(-widest // STRIP))
    layout = LaneLayout(
        order, sizes, starts, lane_array((starts[-1], STRIP), np.uint8), _groups(items)
    )
    _fill(layout, items.codes, items.offsets)
    return layout


def _groups(items: Encoded) -> Array:
    """Deal the symbols out, commonest first, so that two seldom share a group by chance."""
    count = len(items.symbols)
    ranked = np.arange(count)
    if count >= ENTRIES:
        ranked = np.argsort(-np.bincount(items.codes, minlength=count + 1)[1:], kind="stable")
    turn, place = np.divmod(np.arange(count), ENTRIES - 1)
    groups = np.full(count + 1, EMPTY, np.uint8)
    groups[1 + ranked] = np.where(turn % 2, ENTRIES - 1 - place, 1 + place)
    return groups


@kernel
def _fill(layout: LaneLayout, codes: Array, offsets: Array) -> None:
    for place in range(len(layout.order)):
        start, first = offsets[layout.order[place]], layout.starts[place // LANES]
        for j in range(layout.sizes[place]):
            group = layout.groups[codes[start + j]]
            layout.strips[first + j // STRIP, j % STRIP, place % LANES] = group
