"""What speaks for and against a match when there are no labels, and what each is first worth."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ...runtime._arrays import Array, numbered, owners_of
from ._candidates import CANDIDATES, in_batches, of_candidates
from ._corpus import Corpus, marks
from ._features import PairFeatures, share

IDENTICAL = 3.0
# Log-odds before any table is seen: of a candidate that has its rivals to beat as well, and of a
# pair that is judged alone. docs/benchmarks.md says on what data they were fitted.
_PRIOR = {
    "bias": (-1.1, -0.1),
    "crowd": (-5.7, -4.8),  # the "trigrams" of an item's unrelated neighbours
    "trigrams": (2.9, 2.5),  # their cosine, by rarity
    "least found": (1.6, 1.2),  # the share of an item's words, by rarity, that the other has
    "most found": (1.4, 1.0),
    "amount": (0.7, 0.6),  # the logarithm of how much they share
    "clash": (-2.4, -4.5),  # each has a rare word that the other lacks
    "extra": (-2.3, -3.0),  # one has
    "numbers clash": (-4.2, -4.4),  # each has a number that the other lacks, or a sign differs
    "unknown": (-7.2, -7.7),  # how far the fields that both have fall short of `_ENOUGH`
    "equal": (0.2, 1.5),  # the share of those fields that are equal once folded
    "identical": (IDENTICAL, IDENTICAL),  # letter for letter
}
_USUAL_CROWD = 0.15
_LONG = 3.0  # the weight of a field beyond which a lost word tells less and less
_ENOUGH = 2.0  # the weight of the rare words that tell an item from others, as a full name does
_REACH = 2**15  # so that the common words of a long text count only if they are equal
_SHORTENED = 5  # the most letters of an abbreviation
_SIGNS = "+", "-", "#"
# Runs of digits, Roman numerals, lone letters as in "vitamin D", and signs.
_NUMBERS = re.compile(r"[1-9]\d*|(?<!\d)0+(?!\d)|^(?:x{0,3}(?:ix|iv|v?i{0,3})|[a-z])$|[-+#]+")
_DECIMALS = re.compile(r"(?<![\d.])\d+\.\d{1,3}(?![\d.])")  # 0.05 has the same runs as 0.5


class Evidence:
    """Describes pairs by the columns of `_PRIOR` and then, for records, by how each field agrees.

    A word is sought in all fields of the other item, but is missed only if its own is filled there.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._comparison = corpus, PairFeatures(corpus, by_field=False)
        vocabulary, book = corpus.vocabulary or [""], dict[str, int]()
        listed = [" ".join(_NUMBERS.findall(w) + _DECIMALS.findall(w)) for w in vocabulary]
        in_words = marks(listed, book)
        numbers = sparse.csr_array(in_words, (len(corpus.hashes), max(len(book), 1)))
        self._is_sign = np.array([number.startswith(_SIGNS) for number in book or [""]])
        self._all_numbers = (corpus.all_words @ numbers).sorted_indices()
        self._numbers = sparse.hstack([words @ numbers for words in corpus.words], "csr")
        self._words = sparse.hstack(corpus.words, "csr")
        self._masses = np.column_stack([words @ corpus.word_weights for words in corpus.words])
        # What a field usually tells of an item. One that is seldom filled is seldom missed.
        self._usual = self._masses.mean(axis=0) if corpus.has_rarity else np.ones(corpus.width)
        self._stems = numbered(word[:3] if word.isalpha() else word for word in vocabulary)
        self._is_long = np.array([len(word) > _SHORTENED for word in vocabulary])
        by_stem = sparse.eye_array(self._stems.max() + 1, format="csr")[self._stems]
        self._by_stem = sparse.csr_array(by_stem * ~self._is_long[:, None])
        self._values = np.column_stack([numbered(column) for column in corpus.texts])
        fields = np.zeros((corpus.width if corpus.width > 1 else 0, 2))
        self.among_rivals, self.alone = np.r_[list(_PRIOR.values()), fields].T

    def odds(self, first: Array, second: Array) -> Array:
        """Return the log-odds of some pairs, each by itself."""
        return (self(first, second) * self.alone).sum(axis=1)

    def of_candidates(self, queries: Array, found: Array, n_jobs: int | None) -> Array:
        """Describe each query with each of its candidates. The worse half is its "crowd"."""
        table = of_candidates(
            partial(in_batches, self, self._corpus, n_jobs=n_jobs), queries, found
        )
        crowd, trigrams = map(list(_PRIOR).index, ("crowd", "trigrams"))
        excess = ((table[..., trigrams] - _USUAL_CROWD) * (found >= 0))[:, CANDIDATES // 2 :]
        table[..., crowd] += excess.sum(axis=1, keepdims=True) / (CANDIDATES // 2)
        return table

    def __call__(self, first: Array, second: Array) -> Array:
        corpus, masses = self._corpus, self._masses[np.array([first, second])]
        known = (masses > 0).all(axis=0)  # by pair and field, as are the next
        forth = self._comparison.found(first, second, _REACH)
        back = self._comparison.found(second, first, _REACH)
        sides = self._sought(first, second, forth, back), self._sought(second, first, back, forth)
        found, lost, numbers, signs = np.stack(sides, axis=1)
        compared = np.where(known, masses, found).sum(axis=2)
        covered = np.sqrt(np.prod([*map(share, compared, masses.sum(axis=2))], axis=0))
        a, b = corpus.all_words[first], corpus.all_words[second]
        cosines = corpus.trigrams(a) * corpus.trigrams(b)
        lost *= np.sqrt(_LONG / np.maximum(masses, _LONG))
        parts = np.sort([*map(share, found.sum(axis=2), compared)], axis=0)
        told = known @ self._usual
        seen = np.minimum(told / np.clip(self._usual.sum(), 1e-9, _ENOUGH), 1)

        def mean(by_field: Array) -> Array:
            return share((by_field * known) @ self._usual, told)

        columns = {
            "bias": np.ones(len(first)),
            "crowd": np.full(len(first), _USUAL_CROWD),
            "trigrams": np.minimum(share(cosines.sum(axis=1), covered), 1),
            "least found": parts[0],
            "most found": parts[1],
            "amount": np.log(0.1 + found.sum(axis=2).min(axis=0)),
            "clash": mean(lost.min(axis=0)),
            "extra": mean(lost.max(axis=0)),
            "numbers clash": mean(np.maximum(numbers.min(axis=0), signs.max(axis=0))),
            "unknown": 1 - seen,
            "equal": seen * mean(self._values[first] == self._values[second]),
            "identical": seen * (first == second),
        }
        agreed = found.sum(axis=0) / np.maximum(masses.sum(axis=0), 1e-9)
        agreed = known * (agreed - numbers.min(axis=0) / 2 - 0.5)
        table = np.column_stack([*(columns[name] for name in _PRIOR), agreed])
        return table[:, : len(self.alone)].astype(np.float32)

    def _sought(self, first: Array, second: Array, forth: Any, back: Any) -> Array:
        """Sum up how first items are found in second ones.

        Return four tables by pair and field: the weight of the words that are found, that of the
        rarest one that is not, whether a number is not, and whether a sign is not.
        """
        out, weights = np.zeros((4, len(first), self._corpus.width)), self._corpus.word_weights
        pair, field, word = _entries(self._words[first], len(weights))
        # If "corp" is found in "corporation", then that is found in turn.
        shortened = _at((back - back.floor()) @ self._by_stem, pair, self._stems[word])
        found = np.maximum(_at(forth, pair, word), np.minimum(shortened, 0.9) * self._is_long[word])
        np.add.at(out[0], (pair, field), found * weights[word])
        np.maximum.at(out[1], (pair, field), np.maximum(1 - found / 0.6, 0) * weights[word])
        pair, field, number = _entries(self._numbers[first], len(self._is_sign))
        lost = _at(self._all_numbers, second[pair], number) == 0
        out[2 + self._is_sign[number[lost]], pair[lost], field[lost]] = 1
        return out


def _entries(rows: sparse.csr_array, width: int) -> tuple[Array, Array, Array]:
    """Return the row, the field and the column in it of each entry of fields laid side by side."""
    fields, columns = divmod(rows.indices, width)
    return owners_of(rows.indptr), fields, columns


def _at(matrix: Any, rows: Array, columns: Array) -> Array:
    return matrix[rows, columns] if len(rows) else np.zeros(0)
