"""What two items have in common, field by field. Every feature is the same either way round."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from scipy import sparse

from ...core._costs import UNIT
from ...core._options import STRETCHES
from ...runtime import _tiling
from ...runtime._arrays import Array, numbered, owners_of
from ...strings._encoding import encode
from ...strings._engine import StringEngine
from ._corpus import Corpus

TEXT, _INFIX = StringEngine(None), StringEngine(STRETCHES["infix"])
_VOWELS = re.compile(r"\B[aeiou]")
# Of each field, and first of the whole item. A missing field has 0 in all but "missing".
FEATURES = (
    *("trigrams", "words", "least found", "most found", "least numbers", "most numbers"),
    *("least lost", "most lost", "rarest shared", "edits", "lengths", "ratio", "missing"),
)


class PairFeatures:
    """Describes pairs of the items of a corpus."""

    def __init__(self, corpus: Corpus, *, by_field: bool = True) -> None:
        self.corpus = corpus
        self._patterns = encode([f" {word}" for word in corpus.vocabulary], "Word {}")
        self._spelt_out = encode(list(map(_with_abbreviations, corpus.wholes)), "Item {}")
        vocabulary, book = corpus.vocabulary or [""], dict[str, int]()
        self._has_digit = np.array([any(map(str.isdigit, word)) for word in vocabulary])
        # Two letters that change places are two edits, but one slip.
        keys = ("".join(sorted(w)) if len(w) > 3 and w.isalpha() else w for w in vocabulary)
        self._anagrams = numbered(keys, book)
        classes = sparse.eye_array(len(book), format="csr")[self._anagrams]
        self._by_anagram = corpus.all_words @ classes
        # The whole item has the number of its first field, which may be its only one.
        self._parts = [(corpus.joined, corpus.all_words, corpus.numbers[0])]
        if by_field and corpus.width > 1:
            self._parts += zip(corpus.fields, corpus.words, corpus.numbers, strict=True)

    def features(self, first: Array, second: Array) -> Array:
        """Return the `FEATURES` of some pairs, by pair, field and feature."""
        corpus, weights = self.corpus, self.corpus.word_weights
        squares, numeric = weights**2, weights * self._has_digit
        out = np.zeros((len(first), len(self._parts), len(FEATURES)), np.float32)
        forth, back = self.found(first, second), self.found(second, first)
        for k, (text, words, numbers) in enumerate(self._parts):
            a, b, sizes = words[first], words[second], text.sizes[[first, second]]
            shared, sides = a * b, [(a, a * forth), (b, b * back)]
            edits = _tiling.paired(TEXT.distances(text.take(first), text.take(second), UNIT), 1)
            columns = [
                (corpus.trigrams(a) * corpus.trigrams(b)).sum(axis=1),
                share(shared @ squares, np.sqrt((a @ squares) * (b @ squares))),
                *_sorted([share(found @ weights, own @ weights) for own, found in sides]),
                *_sorted([share(found @ numeric, own @ numeric, -1) for own, found in sides]),
                *_sorted([_row_max((own - found) * weights) for own, found in sides]),
                _row_max(shared * weights),
                1 - share(edits, sizes.max(axis=0)),
                share(sizes.min(axis=0), sizes.max(axis=0)),
                _ratio(numbers[[first, second]]),
            ]
            missing = np.sum([np.diff(side.indptr) == 0 for side in (a, b)], axis=0)
            out[:, k] = np.column_stack([np.transpose(columns) * (missing == 0)[:, None], missing])
        return out

    def found(self, first: Array, second: Array, reach: int | None = None) -> sparse.csr_array:
        """Say from 0 to 1 how well each word of each first item is found anywhere in the second.

        A word is sought as an infix from the start of a word, so order does not count, and it is
        found if it is misspelt, cut short, run together with the next, or an abbreviation.
        Only the rarest words are sought if all would take a search of over `reach` letters.
        """
        words = self.corpus.all_words
        shared = words[first] * words[second]
        rest = words[first] - shared
        rest.eliminate_zeros()
        counts = np.diff(rest.indptr)
        if reach and np.any(counts > (most := reach // self._spelt_out.sizes[second])):
            owners, hashes = owners_of(rest.indptr), self.corpus.hashes
            order = np.lexsort(
                (hashes[rest.indices], -self.corpus.word_weights[rest.indices], owners)
            )
            rest.data[order[np.arange(rest.nnz) - rest.indptr[owners] >= most[owners]]] = 0
            rest.eliminate_zeros()
        sought, rows = rest.indices, owners_of(rest.indptr)
        patterns, texts = self._patterns.take(sought), self._spelt_out.take(second)
        search = _INFIX.distances(patterns, texts, UNIT)
        errors = _tiling.paired(search, 1, (np.arange(len(rows)), rows)) / (patterns.sizes - 1)
        slips = self._by_anagram[second[rows], self._anagrams[sought]] > 0 if rest.nnz else False
        rest.data[:] = np.maximum(0.9 - 1.8 * errors, 0.6 * slips)  # chance gets half right
        return shared + rest

    def unmatched(self, first: Array, second: Array) -> list[str]:
        """Return the words of one item that are hardly found in another, rarest first."""
        corpus, found = self.corpus, self.found(first, second).toarray()[0]
        words = [word for word in corpus.all_words[first].indices if found[word] < 0.5]
        return [corpus.vocabulary[w] for w in sorted(words, key=lambda w: -corpus.word_weights[w])]


def likeness(features: Array) -> Array:
    """Sum up the features of whole items, from 0 to 1, or a little more for the same text."""
    whole = dict(zip(FEATURES, features[:, 0].T.astype(float), strict=True))
    shared = (whole["trigrams"] + whole["least found"] + whole["most found"]) / 3
    return shared * (3 + np.abs(whole["least numbers"])) / 4 + 0.2 * (whole["edits"] == 1)


def _with_abbreviations(text: str) -> str:
    """Add the initials of a text, and its words without their vowels."""
    letters = "".join(word[0] for word in text.split()[:8])
    initials = " ".join(letters[start:] for start in range(min(len(letters) - 1, 3)))
    return f" {text} {initials} {_VOWELS.sub('', text)}"


def share(part: Array, whole: Array, default: float = 0.0) -> Array:
    """Divide, unless by 0."""
    return np.divide(part, whole, out=np.full(len(part), default, float), where=whole > 0)


def _sorted(both: list[Array]) -> tuple[Array, Array]:
    return np.minimum(*both), np.maximum(*both)


def _row_max(rows: Any) -> Array:
    return rows.max(axis=1).toarray().ravel()


def _ratio(numbers: Array) -> Array:
    """Return 1 for equal numbers, less for others down to 0, and -1 unless both are numbers."""
    apart = share(np.abs(numbers[0] - numbers[1]), np.abs(numbers).max(axis=0))
    return np.where(np.isnan(numbers).any(axis=0), -1.0, np.maximum(1 - apart, 0))
