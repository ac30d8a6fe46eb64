"""The baseline that needs no edit distance: a linear SVM on counts of n-grams."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from .._engines import encode_two
from ..classify.rules._grams import RunCounts
from ..fitting._splits import Splitter, across_classes, as_groups, groups_at
from ..learners._partners import sample_of_classes
from ..runtime._arrays import Array
from ..runtime._threads import checkpoint
from ..runtime._tiling import cut

_LONGEST = (5, 8)  # n-grams; shorter ones never won on the training rows of eight sets of strings
_PENALTIES = (1.0, 10.0, 100.0)  # C; the first of those that tie wins
_FOLDS, _TUNING_ROWS, _SYMBOLS_AT_ONCE = 3, (60, 1000), 100_000
_MOST_WORK = 4e7  # symbols times classes, which is about ten seconds and a gigabyte
_COUNTING = 16  # the classes that take as much memory as counting the n-grams


@dataclass(eq=False)
class NgramSVM:
    """TF-IDF of the runs of a sequence or tree. Their length and C are cross-validated."""

    random_state: int = 0
    rule_ = "n-grams"

    @staticmethod
    def affords(items: Any, labels: Any) -> bool:
        """Tell whether a hyperplane for each class is quick to fit."""
        return sum(map(len, items)) * max(len(set(labels)), _COUNTING) <= _MOST_WORK

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Tune on a sample, and fit on all the rows."""
        items, rng = encode_two(X, None)[1], np.random.default_rng(self.random_state)
        self.classes_, labels = np.unique(y, return_inverse=True)
        size = np.clip(_SYMBOLS_AT_ONCE / (items.sizes.mean() + 1), *_TUNING_ROWS)
        rows = sample_of_classes(labels, int(size), rng)
        sample, truth = items.take(rows), labels[rows]
        groups = groups_at(across_classes(as_groups(groups, len(labels)), labels), rows)
        bundles = sample.originals if groups is None else groups
        folds = Splitter(truth, rng.permutation(np.unique(bundles)), bundles).folds(_FOLDS)
        folds = [held for held in folds if len(np.unique(truth[~held])) > 1]
        scores = dict.fromkeys(product(_LONGEST, _PENALTIES), 0)
        for longest in _LONGEST:
            F = RunCounts(sample, longest).features(sample)
            for C, held in product(_PENALTIES, folds):
                found = self._solve(F[~held], truth[~held], C).predict(_narrow(F[held]))
                scores[longest, C] += np.sum(found == truth[held])
        longest, C = max(scores, key=scores.__getitem__)
        self._counts = RunCounts(items, longest)
        self._svm = self._solve(self._counts.features(items), labels, C)
        return self

    def predict(self, X: Any) -> Array:
        """Return the class of each item."""
        items, rows = encode_two(X, None)[1], np.arange(len(X))
        parts = (items.take(rows[part]) for part in cut(items.sizes + 1, _SYMBOLS_AT_ONCE, len(X)))
        found = [self._svm.predict(_narrow(self._counts.features(part))) for part in parts]
        return self.classes_[np.concatenate(found)]

    def _solve(self, features: sparse.csr_array, labels: Array, C: float) -> LinearSVC:
        checkpoint()
        svm = LinearSVC(C=C, dual=True, tol=0.1, max_iter=100, random_state=self.random_state)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            return svm.fit(_narrow(features), labels)


def _narrow(features: sparse.csr_array) -> sparse.csr_array:
    """Give a matrix the 32-bit indices that liblinear needs."""
    indices = (each.astype(np.int32) for each in (features.indices, features.indptr))
    return sparse.csr_array((features.data, *indices), features.shape)
