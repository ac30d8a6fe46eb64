"""An inverted index of k-mers, which ranks targets by how many they share with a query."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..core._encoded import Encoded
from ..runtime._arrays import Array
from ..runtime._jit import helper, kernel, leaf
from ..runtime._limits import check_memory
from ..runtime._threads import checkpoint
from ..runtime._tiling import Keys, cut
from ..runtime._top_k import TopK, offer

# k is the least at which a given k-mer is in one target in `_RARITY` by chance, and at most
# `_CHANCE_TARGETS` in all. That makes it 8 for a few thousand 16S genes, as is usual.
_RARITY, _CHANCE_TARGETS = 32, 64
# A query's k-mers vote from the rarest on, until they have reached so many targets. Common ones
# would tell little, and take time in proportion to the corpus.
_FEWEST_VOTES, _VOTES_A_PLACE, _FEWEST_VOTERS = 2**14, 256, 8
_MOST_BITS = 23  # of a hash; the tables of more would miss the processor's cache
_POSTED_AT_ONCE = 2**22
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, which mixes bits well

_indexes: WeakKeyDictionary[Encoded, Kmers] = WeakKeyDictionary()


def kmers_of(targets: Encoded) -> Kmers:
    """Return the index of a collection, which is built once and lives as long as that does."""
    if targets not in _indexes:
        _indexes[targets] = Kmers(targets)
    return _indexes[targets]


class Kmers:
    """For the hash of each k-mer, the targets that have it. Case is ignored, and U is T."""

    def __init__(self, targets: Encoded) -> None:
        self._sizes, self._book = targets.sizes, dict[Hashable, int]()
        digits = self._digits(targets.symbols, self._book)
        total, count = len(targets.codes), max(len(targets), 1)
        check_memory(4 * total, f"An index of {total:,} k-mers", "Search the corpus in parts.")

        shares = np.bincount(digits[targets.codes[:: total // 2**16 + 1]]).astype(float)
        chance = np.sum(np.square(shares / max(shares.sum(), 1)))  # that two symbols are equal
        wanted = max(_RARITY * total / count, total / _CHANCE_TARGETS, 2)
        self.k = round(math.log(wanted) / -math.log(np.clip(chance, 1e-3, 0.75))) or 1
        self._bits = min(math.ceil(math.log2(16 * wanted)), _MOST_BITS)
        self._starts = np.zeros(2**self._bits + 2, np.int64)
        self._sort(targets, digits, np.zeros(0, np.int32))
        self._postings = np.empty(np.cumsum(self._starts, out=self._starts)[-1], np.int32)
        self._sort(targets, digits, self._postings)

    def _sort(self, targets: Encoded, digits: Array, postings: Array) -> None:
        last = np.zeros(len(self._starts), np.int32)
        for part in cut(targets.extents, _POSTED_AT_ONCE, len(targets) + 1):
            checkpoint()
            job = targets.codes, targets.offsets[part.start : part.stop + 1], digits
            _post(*job, self.k, self._bits, part.start, last, self._starts, postings)

    def best(
        self, sources: Encoded, count: int, unless_equal: Keys | None = None
    ) -> tuple[Array, Array]:
        """Return how many k-mers each source shares with its best `count` targets, and which.

        A tie goes to the target that is nearer in length, and then to the lower index; but
        of those that share nothing, the first are taken. A target whose key is the source's is
        left out, and -1 pads.
        """
        top = TopK.empty(len(sources), min(count, len(self._sizes)))
        digits = self._digits(sources.symbols, dict(self._book))
        keys = unless_equal or (np.full(len(sources), -1), self._sizes)  # which differ from all
        own, theirs = (np.array(side, np.intp) for side in keys)
        job = sources.codes, sources.offsets, digits, self.k, self._bits
        _vote(*job, self._starts, self._postings, self._sizes, own, theirs, *top)
        scores, indices = top.sorted()
        return -scores, indices

    @staticmethod
    def _digits(symbols: Sequence[Hashable], book: dict[Hashable, int]) -> Array:
        folded = (s.upper().replace("U", "T") if isinstance(s, str) else s for s in symbols)
        return np.array([0, *(book.setdefault(s, len(book) + 1) for s in folded)], np.intp)


@leaf
def _hashes(item: Array, digits: Array, k: int, bits: int, out: Array) -> None:
    """Hash the k-mer that ends at each symbol. The first few are shorter, and mark the start."""
    value, oldest = np.uint64(0), np.uint64(1)
    for _ in range(k):
        oldest *= _ODD
    for i in range(len(item)):
        value = value * _ODD + np.uint64(digits[np.uintp(item[i])])
        if i >= k:
            value -= oldest * np.uint64(digits[np.uintp(item[i - k])])
        out[i] = ((value ^ (value >> np.uint64(32))) * _ODD) >> np.uint64(64 - bits)


@helper
def _room(offsets: Array) -> Array:
    longest = 0
    for item in range(len(offsets) - 1):
        longest = max(longest, offsets[item + 1] - offsets[item])
    return np.empty(longest, np.int64)


@kernel
def _post(
    codes: Array,
    offsets: Array,
    digits: Array,
    k: int,
    bits: int,
    first: int,
    last: Array,
    starts: Array,
    postings: Array,
) -> None:
    """Sort targets by hash: count them if there are no `postings` yet, and else fill those in.

    Those of hash h are counted in ``starts[h + 2]``. Summed, ``starts[h + 1]`` is where they go,
    and it moves on with each until it is their end. These targets are numbered from `first`, and
    `last` is one more than the latest to have had each hash.
    """
    hashes = _room(offsets)
    for item in range(len(offsets) - 1):
        _hashes(codes[offsets[item] : offsets[item + 1]], digits, k, bits, hashes)
        for h in hashes[: offsets[item + 1] - offsets[item]]:
            if last[h] != first + item + 1:
                last[h] = first + item + 1
                if len(postings):
                    postings[starts[h + 1]] = first + item
                starts[h + 1 + (len(postings) == 0)] += 1


@kernel
def _vote(
    codes: Array,
    offsets: Array,
    digits: Array,
    k: int,
    bits: int,
    starts: Array,
    postings: Array,
    sizes: Array,
    source_keys: Array,
    target_keys: Array,
    scores: Array,
    indices: Array,
) -> None:
    """Fill each source's heap with minus the votes of targets, plus a fraction for ties."""
    hashes, budget = _room(offsets), max(_FEWEST_VOTES, _VOTES_A_PLACE * scores.shape[1])
    votes, met = np.zeros(len(sizes), np.int32), np.empty(len(sizes) + 1, np.int32)
    for item in range(len(offsets) - 1):
        size = offsets[item + 1] - offsets[item]
        _hashes(codes[offsets[item] : offsets[item + 1]], digits, k, bits, hashes)
        n_met = voters = spent = 0
        rare = 1  # each round takes the k-mers that are in up to four times as many targets
        while rare <= len(sizes):
            for h in hashes[:size]:
                reach = starts[h + 1] - starts[h]
                if rare <= reach < 4 * rare and (spent < budget or voters < _FEWEST_VOTERS):
                    voters, spent = voters + 1, spent + reach
                    for place in range(np.uintp(starts[h]), np.uintp(starts[h + 1])):
                        target = postings[place]
                        met[np.uintp(n_met)] = target
                        n_met += votes[np.uintp(target)] == 0
                        votes[np.uintp(target)] += 1
            rare *= 4
        heap, names, key = scores[item], indices[item], source_keys[item]
        for k_met in range(n_met + len(sizes)):  # then the others, while there is room
            if k_met >= n_met and names[0] >= 0:
                break
            target = met[k_met] if k_met < n_met else k_met - n_met
            is_new = k_met < n_met or not votes[target]
            if is_new and -votes[target] <= heap[0] and target_keys[target] != key:
                apart = abs(sizes[target] - size)
                offer(apart / (apart + 1) - votes[target], target, heap, names)
        for target in met[:n_met]:
            votes[target] = 0
