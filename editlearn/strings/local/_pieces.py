"""Long sequences in overlapping pieces, which fill the lanes and stay in the cache.

Gaps cost, so an alignment with a short sequence can only be so long and still score. If pieces
overlap by that much, it lies whole in one of them, and their best score is exact.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core._encoded import Encoded, offsets_of
from ...runtime._arrays import Array
from ...runtime._simd import VECTOR_BYTES, lane_count
from ...runtime._threads import TILE_SECONDS
from ..weighted._lane_tables import PROFILE_BYTES, Lanes
from ._scores import Scores

SHORTEST = 2048  # a column of so many vectors stays in the cache
_OUT_OF_CACHE = 1.5  # how many times slower a longer one is
_AS_PAIRS = 8  # so many busy lanes are well ahead of a pair at a time
_MOST_OVERLAP = 2**15  # beyond this, scores overflow the narrow lanes


class Pieces(NamedTuple):
    """The pieces of a collection, item after item."""

    items: Encoded
    firsts: Array  # the first piece of each item, and their number
    starts: Array  # of each piece in its item

    def of(self, items: slice) -> tuple[slice, Array]:
        """Return the pieces of some items, and where each item's begin among them."""
        first = self.firsts[items.start]
        return slice(first, self.firsts[items.stop]), self.firsts[items] - first


def in_pieces(long: Encoded, short: Encoded, scores: Scores, lanes: Lanes) -> Pieces | None:
    """Cut the long items of one side to fill some lanes, unless they are quicker whole."""
    if not short.longest or not scores.gap:
        return None
    reach = short.longest * (1 + max(scores.values.max(), 0) / scores.gap) + 1
    if reach > _MOST_OVERLAP:
        return None
    count, total = lane_count(lanes.dtype), len(long.codes)
    stride = total / count / math.ceil(total / (count * max(16 * reach, SHORTEST)))
    if (len(short.symbols) + 1) * (2 * stride + reach) * VECTOR_BYTES > PROFILE_BYTES:
        return None
    in_a_tile = TILE_SECONDS * lanes.speed / (long.longest * short.extents.mean())
    busy = min(max(len(long), min(len(short), in_a_tile)), count)  # lanes, if nothing is cut
    if 1 + reach / stride > _OUT_OF_CACHE * count / max(busy, _AS_PAIRS):
        return None
    overlap = math.ceil(reach)
    is_long = long.sizes >= max(SHORTEST, 2 * overlap)
    counts = np.where(is_long, np.maximum(long.sizes // stride, 1), 1).astype(np.int64)
    if counts.max() == 1:
        return None
    firsts, owners = offsets_of(counts), np.repeat(np.arange(len(long)), counts)
    rests, places = long.sizes[owners] - overlap, np.arange(len(owners)) - firsts[owners]
    starts, ends = (rests * k // counts[owners] for k in (places, places + 1))
    lows, highs = long.offsets[owners] + starts, long.offsets[owners] + ends + overlap
    codes = np.concatenate([long.codes[low:high] for low, high in zip(lows, highs, strict=True)])
    return Pieces(replace(long, codes=codes, offsets=offsets_of(highs - lows)), firsts, starts)
