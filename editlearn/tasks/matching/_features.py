"""What two items have in common, field by field. Every feature is the same either way round."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from scipy import sparse

from ..._engines import STRETCHES
from ...core._costs import UNIT
from ...runtime import _tiling
from ...runtime._arrays import Array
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


class Comparison:
    """Describes pairs of the items of a corpus."""

    def __init__(self, corpus: Corpus, *, by_field: bool = True) -> None:
        self.corpus = corpus
        patterns = encode([f" {word}" for word in corpus.vocabulary], "Word {}")
        spelt_out = encode(list(map(_with_abbreviations, corpus.wholes)), "Item {}")
        self._search = _INFIX.distances(patterns, spelt_out, UNIT)
        self._has_digit = np.array([any(map(str.isdigit, w)) for w in corpus.vocabulary or [""]])
        # Two letters that change places are two edits, but one slip.
        keys = ["".join(sorted(w)) if len(w) > 3 and w.isalpha() else w for w in corpus.vocabulary]
        book: dict[str, int] = {}
        self._anagrams = np.array([book.setdefault(key, len(book)) for key in keys or [""]])
        self._by_anagram = (
            corpus.all_words @ sparse.eye_array(len(book), format="csr")[self._anagrams]
        )
        texts = [corpus.joined, *(corpus.fields if by_field and corpus.width > 1 else ())]
        self._edits = [TEXT.distances(text, text, UNIT) for text in texts]
        self._words = [corpus.all_words, *corpus.words][: len(texts)]

    def features(self, first: Array, second: Array) -> Array:
        """Return the `FEATURES` of some pairs, by pair, field and feature."""
        corpus, weights = self.corpus, self.corpus.word_weights
        out = np.zeros((len(first), len(self._words), len(FEATURES)), np.float32)
        sought = [self.found(first, second), self.found(second, first)]
        for k, (words, edits) in enumerate(zip(self._words, self._edits, strict=True)):
            a, b = words[first], words[second]
            shared, sizes = a * b, np.array([edits.sources.sizes[s] for s in (first, second)])
            found = [own * where for own, where in zip((a, b), sought, strict=True)]
            totals, numeric = [a @ weights, b @ weights], weights * self._has_digit
            lost = [_row_max((own - f) * weights) for own, f in zip((a, b), found, strict=True)]
            numbers = corpus.numbers[max(k - 1, 0)][
                [first, second]
            ]  # of the whole, the first field
            columns = [
                (corpus.trigrams(a) * corpus.trigrams(b)).sum(axis=1),
                _share(shared @ weights**2, np.sqrt((a @ weights**2) * (b @ weights**2))),
                *_sorted([_share(f @ weights, t) for f, t in zip(found, totals, strict=True)]),
                *_sorted(
                    [
                        _share(f @ numeric, w @ numeric, -1)
                        for f, w in zip(found, (a, b), strict=True)
                    ]
                ),
                *_sorted(lost),
                _row_max(shared * weights),
                1 - _share(_tiling.paired(edits, 1, (first, second)), sizes.max(axis=0)),
                _share(sizes.min(axis=0), sizes.max(axis=0)),
                _ratio(numbers),
            ]
            missing = np.sum([np.diff(side.indptr) == 0 for side in (a, b)], axis=0)
            out[:, k] = np.column_stack([np.transpose(columns) * (missing == 0)[:, None], missing])
        return out

    def found(self, first: Array, second: Array) -> sparse.csr_array:
        """Say from 0 to 1 how well each word of each first item is found anywhere in the second.

        A word is sought as an infix from the start of a word, so order does not count, and it is
        found if it is misspelt, cut short, run together with the next, or an abbreviation.
        """
        words = self.corpus.all_words
        shared = words[first] * words[second]
        rest = words[first] - shared
        rest.eliminate_zeros()
        pairs = rest.indices.astype(np.intp), np.repeat(second, np.diff(rest.indptr))
        errors = _tiling.paired(self._search, 1, pairs) / (self._search.sources.sizes[pairs[0]] - 1)
        slips = self._by_anagram[pairs[1], self._anagrams[pairs[0]]] > 0 if rest.nnz else False
        rest.data[:] = np.maximum(0.9 - 1.8 * errors, 0.6 * slips)  # chance gets half right
        return shared + rest

    def unmatched(self, first: Array, second: Array) -> list[str]:
        """Return the words of one item that are hardly found in another, rarest first."""
        corpus, found = self.corpus, self.found(first, second).toarray()[0]
        words = [word for word in corpus.all_words[first].indices if found[word] < 0.5]
        return [corpus.vocabulary[w] for w in sorted(words, key=lambda w: -corpus.word_weights[w])]


def _with_abbreviations(text: str) -> str:
    """Add the initials of a text, and its words without their vowels."""
    letters = "".join(word[0] for word in text.split()[:8])
    initials = " ".join(letters[start:] for start in range(min(len(letters) - 1, 3)))
    return f" {text} {initials} {_VOWELS.sub('', text)}"


def _share(part: Array, whole: Array, default: float = 0.0) -> Array:
    return np.divide(part, whole, out=np.full(len(part), default, float), where=whole > 0)


def _sorted(both: list[Array]) -> tuple[Array, Array]:
    return np.minimum(*both), np.maximum(*both)


def _row_max(rows: Any) -> Array:
    return rows.max(axis=1).toarray().ravel()


def _ratio(numbers: Array) -> Array:
    """Return 1 for equal numbers, less for others down to 0, and -1 unless both are numbers."""
    apart = _share(np.abs(numbers[0] - numbers[1]), np.abs(numbers).max(axis=0))
    return np.where(np.isnan(numbers).any(axis=0), -1.0, np.maximum(1 - apart, 0))
