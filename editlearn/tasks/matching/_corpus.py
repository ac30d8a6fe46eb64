"""Text and records as folded fields, words and trigrams, and how rare those are."""

from __future__ import annotations

import math
import re
import unicodedata
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils import murmurhash3_32

from ..._errors import InputTypeError, Place, brief
from ...core._encoded import Encoded, offsets_of
from ...core._record import Record, is_missing, is_record
from ...core._state import Axes, are_indices, is_vector, needed, require, stored, whole
from ...display._text import spelling
from ...records._encoding import as_records, check_fields
from ...runtime._arrays import Array, firsts_of, numbered
from ...strings._encoding import encode
from ._dates import respell_dates

HASHES = 2**22
_REMEMBERED = 2**16
_HEAD = 64  # letters
_TRIGRAMS = HashingVectorizer(
    analyzer="char_wb", ngram_range=(3, 3), n_features=HASHES, alternate_sign=False, norm=None
)
_ACCENTS = re.compile("[\u0300-\u036f]")
# Signs stay in a word only as in 1.5, 2020-01-02, C++ and, unless literal, S21+.
_JOINTS = re.compile(r"(?<=\d)[-/:](?=\d)")
_LOOSE, _LOOSE_IF_LITERAL = (
    re.compile(rf"\.(?<!\d\.)|\.(?!\d)|[+#](?<![{stem}+#].)[+#]*|[+#]+(?=\w)")
    for stem in ("a-z0-9", "a-z")
)
# A minus is one in -20 and AB-, but not in 1990 -1995 or "pre- and post-war".
_MINUS = re.compile(
    r"(?<![^\s(])(?<!\d\s)[-\u2212](?=\d)|(?:(?<=\b[^\W\d])|(?<=\b[^\W\d]{2}))[-\u2212](?![^\s,;)])"
)
_KEPT_MINUS = "\uffff"  # no character, so that it is told from a hyphen
# What R, pandas, databases and clerks write for a missing field. "Na" and "Null" are names.
_PLACEHOLDER = re.compile(r"[-?]+|NA|<NA>|NULL|null|NaN|nan|None|\\N|(?i:#?n/a|unknown)")
_AMOUNT = re.compile(r"([-+$€£ ]*)([1-9]\d{0,2}(?:,\d{3})+|(?=\.))(\.\d+)?")
_NUMBER = re.compile(r"[$€£]?\s*([-+]?\d{1,15}(?:\.\d+)?)")


@stored(keys=needed("keys", is_vector), values=needed("values", is_vector, "h"))
class Hashed(NamedTuple):
    """A number for each of some hashes, and 0 for the rest."""

    keys: Array
    values: Array

    def _check_stored(self, axes: Axes) -> None:
        require(are_indices(self.keys, HASHES), "the hashes of words are out of range")
        axes["h"] = len(self.keys)

    def at(self, hashes: Array) -> Array:
        """Look some hashes up."""
        if not len(self.keys):
            return np.zeros(len(hashes))
        places = np.minimum(np.searchsorted(self.keys, hashes), len(self.keys) - 1)
        return np.where(self.keys[places] == hashes, self.values[places], 0.0)


@stored(size=needed("size", whole(1)), words=needed("words", Hashed), grams=needed("grams", Hashed))
class Rarity(NamedTuple):
    """Of so many distinct items, how many hold each word and each trigram."""

    size: int
    words: Hashed
    grams: Hashed

    def weights(self, holders: Array) -> Array:
        """Return the inverse document frequency, as a share of that of something never seen."""
        return (1 + np.log((1 + self.size) / (1 + holders))) / (1 + math.log(1 + self.size))


UNCOUNTED = Rarity(1, *[Hashed(np.zeros(0, np.intp), np.zeros(0))] * 2)  # all words weigh alike


class Corpus:
    """The distinct items of a job. `rows` says which of them each given item is, by collection.

    Without a `rarity`, it is counted here. If the collections are `paired`, no pair affects how
    another is read. Models of earlier formats are `literal`: they respell nothing, and lose signs.
    """

    def __init__(
        self,
        collections: dict[str, list[Any]],
        rarity: Rarity | None = None,
        *,
        paired: bool = False,
        literal: bool = False,
    ) -> None:
        sides = {name: _records(items, name) for name, items in collections.items()}
        firsts = [(Place(name, 0), side[0]) for name, side in sides.items() if side]
        for place, record in firsts[1:]:
            shapes = ((len(each), each.names) for each in (firsts[0][1], record))
            check_fields(firsts[0][0], place, *shapes)
        self.width, self.names = (len(firsts[0][1]), firsts[0][1].names) if firsts else (1, None)
        given = [
            [[_text(record.fields[k]) for record in side] for side in sides.values()]
            for k in range(self.width)
        ]
        respelt = [field if literal else _respelt(field, paired) for field in given]
        book: dict[tuple[str, ...], int] = {}  # an item's fields as given, and then as respelt
        columns = zip(*given, *respelt, strict=True)
        self.rows = [numbered(zip(*side, strict=True), book) for side in columns]
        self.originals = [[key[self.width + k] for key in book] for k in range(self.width)]
        folded = lru_cache(_REMEMBERED)(fold)  # so that repeated values share their memory
        self.texts = [[folded(text, literal) for text in column] for column in self.originals]
        self.numbers = np.array([list(map(_number, column)) for column in self.originals])
        self.wholes = [" ".join(filter(None, fields)) for fields in zip(*self.texts, strict=True)]

        vocabulary: dict[str, int] = {}
        found = [marks(column, vocabulary) for column in self.texts]
        self.vocabulary, shape = list(vocabulary), (len(book), max(len(vocabulary), 1))
        self.words = [sparse.csr_array(arrays, shape) for arrays in found]
        self.hashes = np.array([murmurhash3_32(w) % HASHES for w in vocabulary or [""]], np.intp)
        grams = sparse.csr_array(_TRIGRAMS.transform(self.vocabulary or [""]))
        keys, columns_used = np.unique(grams.indices, return_inverse=True)
        self._grams = sparse.csr_array(
            (grams.data.astype(np.float32), columns_used.astype(np.int32), grams.indptr),
            (grams.shape[0], max(len(keys), 1)),
        )
        self.all_words = sum(self.words[1:], self.words[0]).sign()
        self.rarity, self.has_rarity = rarity or self._count(keys), rarity is not UNCOUNTED
        self.word_weights = self.rarity.weights(self.rarity.words.at(self.hashes))
        weights = self.rarity.weights(self.rarity.grams.at(keys if len(keys) else np.zeros(1)))
        self._grams.data *= weights[self._grams.indices].astype(np.float32)

    def __len__(self) -> int:
        return len(self.wholes)

    def filled(self, rows: Array) -> Array:
        """Return the distinct ones of some items, unless they are empty."""
        return np.unique(rows[np.diff(self.all_words.indptr)[rows] > 0])

    def trigrams(self, words: sparse.csr_array) -> sparse.csr_array:
        """Return the weighted trigrams of some rows of words, at a length of 1."""
        found = words @ self._grams
        return normalize(found, copy=False) if found.nnz else found

    @cached_property
    def alike(self) -> Array:
        """For each item, the first that equals it once folded."""
        return firsts_of(zip(*self.texts, strict=True))

    @property
    def incomplete(self) -> Array:
        """The items that lack a field."""
        return np.flatnonzero(np.any([np.diff(words.indptr) == 0 for words in self.words], axis=0))

    @cached_property
    def fields(self) -> list[Encoded]:
        """The text of each field."""
        return [encode(column, "Item {}") for column in self.texts]

    @cached_property
    def heads(self) -> Encoded:
        """The start of each whole item. Beyond it, words have mostly changed places."""
        return encode([text[:_HEAD] for text in self.wholes], "Item {}")

    @cached_property
    def joined(self) -> Encoded:
        """The text of each whole item, with a space before and after every word."""
        return encode([f" {text} " for text in self.wholes], "Item {}")

    def _count(self, gram_keys: Array) -> Rarity:
        keys, which = np.unique(self.hashes, return_inverse=True)
        words = np.bincount(which[self.all_words.indices], minlength=len(keys))
        grams = np.bincount((self.all_words @ self._grams).indices, minlength=len(gram_keys))
        tallies = Hashed(keys, words.astype(float)), Hashed(gram_keys, grams.astype(float))
        return Rarity(max(len(self), 1), *tallies)


def fold(given: str, literal: bool) -> str:
    """Return the words of a text, without case, accents or punctuation."""
    text = given if literal else _MINUS.sub(_KEPT_MINUS, given)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    loose = _LOOSE_IF_LITERAL if literal else _LOOSE
    kept = loose.sub(" ", _JOINTS.sub(".", text.casefold()).translate(_SEPARATORS))
    words = " ".join(kept.split() or text.split()).replace(_KEPT_MINUS, "-")
    return given if words == given else words  # one string, and not two


class _Separators(dict[int, int]):
    """Turns all but letters, their marks and digits into spaces."""

    def __missing__(self, point: int) -> int:
        self[point] = point if unicodedata.category(chr(point))[0] in "LMN" else ord(" ")
        return self[point]


_SEPARATORS = _Separators({ord(sign): ord(sign) for sign in ".+#" + _KEPT_MINUS})


def _records(items: list[Any], name: str) -> list[Record]:
    for index, item in enumerate(items):
        if not (isinstance(item, str) or is_record(item) or is_missing(item)):
            raise InputTypeError(
                Place(name, index), f" is {brief(item)}, but a matcher takes text or Records."
            )
    return as_records([item if is_record(item) else Record(item) for item in items], name)


def _respelt(sides: list[list[str]], paired: bool) -> list[list[str]]:
    sides = [list(map(_plainly, side)) for side in sides]
    if not paired:
        return respell_dates(sides)
    pairs = [respell_dates([[a], [b]]) for a, b in zip(*sides[:2], strict=True)]
    return [*([pair[side][0] for pair in pairs] for side in (0, 1)), *sides[2:]]


def _plainly(text: str) -> str:
    """Write a field that is a placeholder as nothing, one that is 1,000 as 1000, and .5 as 0.5."""
    if found := _AMOUNT.fullmatch(text):
        return found[1] + (found[2].replace(",", "") or "0") + (found[3] or "")
    return "" if _PLACEHOLDER.fullmatch(text) else text


def _text(field: Any) -> str:
    if isinstance(field, float) and field.is_integer():  # as in a column of integers with gaps
        field = int(field)
    return "" if field in (None, ()) else (spelling(field) or str(field)).strip()


def _number(text: str) -> float:
    found = _NUMBER.fullmatch(text)
    return float(found[1]) if found else math.nan


def marks(texts: list[str], vocabulary: dict[str, int]) -> tuple[Array, Array, Array]:
    """Return the sparse rows that mark the words of each text; new words join the vocabulary."""
    rows = [
        sorted({vocabulary.setdefault(word, len(vocabulary)) for word in text.split()})
        for text in texts
    ]
    starts = offsets_of(np.fromiter(map(len, rows), np.intp, len(rows)))
    words = np.fromiter((word for row in rows for word in row), np.int32, starts[-1])
    return np.ones(len(words), np.float32), words, starts.astype(np.int32)
