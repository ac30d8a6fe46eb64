"""Bringing nucleotides to the letters and to the strand of a model's training items."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..core._encoded import Encoded
from ..core._items import as_list, is_biopython
from ..core._state import are_indices, is_vector, needed, require, stored, whole
from ..runtime._arrays import Array
from ..runtime._tiling import cut
from ..strings._nucleotides import ALPHABET, BITS, GAP_SIGNS, are_nucleotides, other_strand
from ._gain import neighbors_gain

_RARITY = 32  # k is such that about one k-mer in so many is among the training items by chance
_LONGEST_KMER = 15
# A strand is plain if so many k-mers speak for it, and so many times as much as for the other.
_FEWEST_VOTES, _LEAST_SHARE, _ODDS = 6, 0.1, 3
_MOST_BASES, _BASES_AT_ONCE = 2**22, 2**18  # to learn from, and to look up
_MOST_ROUNDS, _POWER_STEPS = 5, 100
_MIXED = 0.1  # the share of reversed items from which the strands that were given tell little
_USUAL = 0.5  # the share of items with a plain strand, below which turning must prove its worth
_CHECKED_ROWS, _CHECKED_BASES = 1000, 200_000

_DIGITS = np.full(256, 4, np.uint8)
_DIGITS[list(b"ACGTUacgtu")] = [0, 1, 2, 3, 3] * 2
_AS_RNA = str.maketrans("Tt", "Uu")


@stored(
    letters=needed("letters", str),
    k=needed("k", whole(1, _LONGEST_KMER)),
    kmers=needed("kmers", is_vector),
)
@dataclass(eq=False)
class Bases:
    """The letters of some training items and, if others are to be turned, their strand."""

    letters: str
    k: int = 1
    # In order, those that are commoner than their reverse complements.
    kmers: Array = field(default_factory=lambda: np.zeros(0, np.int32))

    def _check_stored(self, axes: Any) -> None:
        require(are_indices(self.kmers, 4**self.k), "the k-mers of a strand are invalid")

    @property
    def has_strand(self) -> bool:
        """Whether items are turned."""
        return len(self.kmers) > 0

    def conform(self, collection: Any) -> list[Any]:
        """Return items as the training items were written. Any that are no text stay as given."""
        items, spelling = as_list(collection, "X"), self._spelling()
        texts = _texts(items)
        joined = "".join(texts)
        written = texts
        if any(chr(letter) in joined for letter in spelling):
            written = [text.translate(spelling) for text in texts]
        if self.has_strand:
            written = self.turn(written, self.are_reversed(written))
        if written is texts:
            return items
        return [item if a == b else b for item, a, b in zip(items, texts, written, strict=True)]

    def are_reversed(self, texts: list[str]) -> Array:
        """Mark the texts that are plainly of the other strand."""
        marks, sizes = np.zeros(len(texts), bool), np.array(list(map(len, texts)), int)
        for part in cut(sizes + 1, _BASES_AT_ONCE, len(texts) + 1):
            owners, *strands = _kmers(texts[part], self.k)
            count = len(texts[part])
            own, other = (np.bincount(owners, self._knows(side), count) for side in strands)
            marks[part] = _is_plain(other, np.bincount(owners, minlength=count), other, own)
        return marks

    def turn(self, texts: list[str], marks: Array) -> list[str]:
        """Replace the marked texts by their reverse complements."""
        texts, is_rna = list(texts), "T" not in self.letters.upper()
        for row in np.flatnonzero(marks):
            other = other_strand(texts[row])
            texts[row] = other.translate(_AS_RNA) if is_rna else other
        return texts

    def _knows(self, kmers: Array) -> Array:
        return self.kmers.take(np.searchsorted(self.kmers, kmers), mode="clip") == kmers

    def _spelling(self) -> dict[int, str | None]:
        """Map each letter that training lacked to one that it had, and gap signs to nothing."""
        spelling: dict[int, str | None] = {}
        for letter in {*ALPHABET, *GAP_SIGNS} - {*self.letters}:
            if letter in GAP_SIGNS:
                spelling[ord(letter)] = None
            elif known := [other for other in self.letters if BITS.get(other) == BITS[letter]]:
                spelling[ord(letter)] = known[0]
        return spelling


def bases_of(*sides: Encoded, priced: Any = ()) -> Bases | None:
    """Return the letters of some items, with any that their costs name, if they are nucleotides."""
    first = sides[0]
    if not all(isinstance(symbol, str) and len(symbol) == 1 for symbol in first.symbols):
        return None
    rows, symbols = range(0, len(first), len(first) // 100 + 1), np.array(["", *first.symbols])
    if not are_nucleotides(["".join(symbols[first.codes[first.span(k)][:200]]) for k in rows]):
        return None
    seen = {*priced}.union(*(side.symbols for side in sides))
    return Bases("".join(letter for letter in ALPHABET + GAP_SIGNS if letter in seen))


def learn_bases(items: list[Any], y: Array, turns: bool, n_jobs: int | None) -> Bases | None:
    """Learn how some items are written, if they are nucleotides.

    With `turns`, that includes their strand, unless the classes or numbers in `y` depend on it.
    """
    texts = _texts(items)
    if not are_nucleotides(texts):
        return None
    joined = "".join(texts)
    bases = Bases("".join(letter for letter in ALPHABET + GAP_SIGNS if letter in joined))
    if not turns:
        return bases
    rows = np.random.default_rng(0).permutation(len(texts))
    sample = [texts[row] for row in rows[: math.ceil(len(texts) * _MOST_BASES / len(joined))]]
    k = min(math.ceil(math.log(_RARITY * min(len(joined), _MOST_BASES), 4)), _LONGEST_KMER)
    kmers, plain = _common_strand(sample, k)
    stranded = replace(bases, k=k, kmers=kmers)
    if not stranded.has_strand:
        return bases
    rows = rows[: np.clip(len(texts) * _CHECKED_BASES // len(joined), 50, _CHECKED_ROWS)]
    given = [texts[row] for row in rows]
    turned = stranded.turn(given, stranded.are_reversed(given))
    # Where few items have a plain strand, those of the other may be inverted repeats, and no error.
    least = -1 if plain >= _USUAL else 2
    misleads = turned != given and neighbors_gain(given, turned, y[rows], n_jobs=n_jobs) < least
    return bases if misleads else stranded


def bases_in(model: Any) -> Bases | None:
    """Return what a fitted estimator knows of how its nucleotides were written."""
    return getattr(model, "_bases", None)


def keep_bases(model: Any, bases: Bases | None) -> None:
    """Have an estimator bring the items that it is given to these letters and this strand."""
    vars(model).pop("_bases", None)
    if bases is not None:
        model._bases = bases


def conformed(model: Any, collection: Any) -> Any:
    """Return items as a model's training items were written."""
    return collection if (bases := bases_in(model)) is None else bases.conform(collection)


def _texts(items: list[Any]) -> list[str]:
    """Return the text of each item, which is empty for a tree, a record or their like."""
    return [item if isinstance(item, str) else _text_of(item) for item in items]


def _text_of(item: Any) -> str:
    return str(getattr(item, "seq", item)) if is_biopython(item) else ""


def _kmers(texts: list[str], k: int) -> tuple[Array, Array, Array]:
    """Return, for each k-mer of plain bases, its text, its number and that of its other strand."""
    texts = [text.replace("-", "").replace(".", "") for text in texts]
    letters = (" ".join(texts) + " " * k).encode("ascii", "replace")
    digits = _DIGITS[np.frombuffer(letters, np.uint8)]
    count = len(digits) - k + 1
    forward, reverse = np.zeros((2, count), np.int32)
    is_whole = np.ones(count, bool)
    for place in range(k):
        column = digits[place : place + count]
        forward = forward << 2 | column & 3
        reverse |= (~column & 3).astype(np.int32) << 2 * place
        is_whole &= column < 4
    owners = np.repeat(np.arange(len(texts)), [len(text) + 1 for text in texts])
    return owners[is_whole], forward[is_whole], reverse[is_whole]


def _is_plain(votes: Any, n_kmers: Any, weight: Any, against: Any) -> Any:
    return (votes >= np.maximum(_FEWEST_VOTES, _LEAST_SHARE * n_kmers)) & (
        weight >= _ODDS * against
    )


def _common_strand(texts: list[str], k: int) -> tuple[Array, float]:
    """Put texts on the strand of most. Return its k-mers, and the share that plainly fit."""
    owners, forward, reverse = _kmers(texts, k)
    lesser, firsts, ids = np.unique(np.minimum(forward, reverse), True, True)
    # A k-mer and its other strand share a column, with opposite signs, so turning negates a row.
    signs = csr_array((np.sign(reverse - forward), (owners, ids)), (len(texts), len(lesser))).sign()
    strands, plain = _settle(signs, np.ones(len(texts), int))
    if np.mean(strands < 0) > _MIXED:
        strands, plain = _settle(signs, _most_agreeing(signs))
    balance = strands @ signs * (1 if strands.sum() >= 0 else -1)
    greater = np.maximum(forward, reverse)[firsts]
    return np.sort(np.r_[lesser[balance > 0], greater[balance < 0]]), plain


def _settle(signs: csr_array, strands: Array) -> tuple[Array, float]:
    """Turn each text that then plainly fits the others better. Also give the share that fit so."""
    balance = strands @ signs  # how much commoner each k-mer is than its other strand
    for _ in range(_MOST_ROUNDS):
        before, plain = strands.copy(), 0
        for row, (start, stop) in enumerate(pairwise(signs.indptr)):
            ids, own = signs.indices[start:stop], signs.data[start:stop]
            balance[ids] -= strands[row] * own
            votes = strands[row] * own * balance[ids]
            same, other = votes[votes > 0], -votes[votes < 0]
            plain += _is_plain(len(same), len(ids), same.sum(), other.sum())
            if _is_plain(len(other), len(ids), other.sum(), same.sum()):
                strands[row] *= -1
            balance[ids] += strands[row] * own
        if (strands == before).all():
            break
    return strands, plain / len(strands)


def _most_agreeing(signs: csr_array) -> Array:
    """Return the strands on which texts agree most, as the signs of a leading eigenvector.

    Turning single texts can leave whole families on opposite strands, which this joins.
    """
    rows = signs.astype(float)
    # The start is so uneven that the sign of one text spreads to all that are linked with it.
    strands = 10 ** np.random.default_rng(0).normal(scale=20, size=rows.shape[0])
    sizes = abs(rows) @ abs(rows).sum(axis=0)  # so that no family leads by its size alone
    for _ in range(_POWER_STEPS):
        strands = rows @ (strands @ rows) / np.maximum(sizes, 1)
        strands /= np.abs(strands).max()
    return np.where(strands < 0, -1, 1)
