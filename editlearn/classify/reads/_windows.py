"""Where reads lie in their likeliest references, found from the 8-mers that they share."""

from __future__ import annotations

import numpy as np

from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...strings._nucleotides import COMPLEMENT

BEYOND = 16  # the code of a place past either end of a reference, after those of the bases
_SEED, _SEEDS, _BIN = 8, 4**8, 16
_TWO_BITS = np.array([(bits & -bits).bit_length() - 1 if bits else 0 for bits in range(16)])


@helper
def _note_seeds(read: Array, places: Array, keep: bool) -> None:
    """Note where each seed of the read ends, from 1, and where its reverse complement starts."""
    forward = reverse = 0
    for i in range(len(read)):
        base = _TWO_BITS[read[i]]
        forward = (4 * forward + base) & (_SEEDS - 1)
        reverse = (reverse >> 2) + ((3 - base) << (2 * _SEED - 2))
        if i >= _SEED - 1:
            places[0, forward] = i + 1 if keep else 0
            places[1, reverse] = i + 2 - _SEED if keep else 0


@helper
def _offset(reference: Array, is_reversed: int, places: Array, size: int, bins: Array) -> int:
    """Return where the read would start, on the diagonals that have most seeds."""
    used = (size + len(reference)) // _BIN + 2
    bins[:used] = 0
    seed = 0
    for j in range(len(reference)):
        seed = (4 * seed + _TWO_BITS[reference[j]]) & (_SEEDS - 1)
        place = places[is_reversed, np.uintp(seed)]
        if place:
            bins[(size + (len(reference) - j if is_reversed else j + 1) - place) // _BIN] += 1
    best, most = size // _BIN, 0
    for k in range(1, used):
        if 2 * (bins[k - 1] + bins[k]) + (bins[k - 1] > 0) > most:
            best, most = k, 2 * (bins[k - 1] + bins[k]) + (bins[k - 1] > 0)
    return best * _BIN - size


@kernel
def offsets_in(
    reads: Array, starts: Array, codes: Array, offsets: Array, listed: Array, strands: Array
) -> Array:
    """Return where each read starts in each reference of its list, read on the given strand."""
    out, places = np.empty(listed.shape, np.int64), np.zeros((2, _SEEDS), np.int32)
    longest = 0
    for target in listed.ravel():
        longest = max(longest, offsets[target + 1] - offsets[target])
    bins = np.empty((len(reads) + longest) // _BIN + 2, np.int32)
    for row in range(len(listed)):
        read = reads[starts[row] : starts[row + 1]]
        _note_seeds(read, places, True)
        for k in range(listed.shape[1]):
            reference = codes[offsets[listed[row, k]] : offsets[listed[row, k] + 1]]
            out[row, k] = _offset(reference, strands[row, k], places, len(read), bins)
        _note_seeds(read, places, False)
    return out


@kernel
def cut(
    codes: Array, offsets: Array, items: Array, strands: Array, firsts: Array, ends: Array
) -> Array:
    """Copy a stretch of each of some items, on the given strand, so that they end at `ends`."""
    out, done = np.empty(ends[-1], np.int32), 0
    for k in range(len(items)):
        item = codes[offsets[items[k]] : offsets[items[k] + 1]]
        for j in range(firsts[k], firsts[k] + ends[k] - done):
            if not 0 <= j < len(item):
                out[np.uintp(done)] = BEYOND
            elif strands[k]:
                out[np.uintp(done)] = COMPLEMENT[item[np.uintp(len(item) - 1 - j)]]
            else:
                out[np.uintp(done)] = item[np.uintp(j)]
            done += 1
    return out
