"""Early stopping, for the learners that refine LMNN and can overfit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np

from ...core._state import stored
from ...fitting._estimator import Count, Fraction, estimator
from ...fitting._splits import WITH_GROUPS, Splitter, across_classes, as_groups, shared_strata
from ...fitting._voting import vote
from ...runtime import _tiling
from ...runtime._arrays import Array
from .._comparison import LazyMatrix
from ..linear._lmnn import LargeMarginLearner
from ..solvers._descent import SolverResult

Stages = Iterator[tuple[int, LazyMatrix]]  # steps so far, and the held rows against the others

_PATIENCE = 3


@stored(validation_scores="validation_scores_")
@estimator
class RefinedLMNN(LargeMarginLearner):
    """A learner that goes on from LMNN's solution, for as many steps as help on held-out rows."""

    _: KW_ONLY
    n_components: Count | None = None
    validation_fraction: Fraction | None = 0.2

    __metadata_request__fit = WITH_GROUPS

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Learn from class labels.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        groups : array-like of shape (n_rows,), optional
            The patient, writer or other source of each row. Validation holds groups out whole.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, labels = self._read_labelled(X, y)
            groups = across_classes(as_groups(groups, len(labels)), labels)
            held = self._hold_out(labels, groups, rng)
            return self._finish(self._refine(X, labels, held, rng), X)

    def _refine(
        self, X: Array, labels: Array, held: Array, rng: np.random.Generator
    ) -> SolverResult:
        """Set the fitted arrays, after as many steps as help the rows that `held` marks."""
        raise NotImplementedError

    def _hold_out(self, labels: Array, groups: Array | None, rng: np.random.Generator) -> Array:
        """Mark a fraction of each class, leaving it at least two rows or groups."""
        if not (fraction := self.validation_fraction):
            return np.zeros(len(labels), bool)
        groups = np.arange(len(labels)) if groups is None else groups
        splitter = Splitter(shared_strata(labels, groups), np.unique(groups), groups)
        return splitter.share(lambda n: min(int(n * fraction), max(n - 2, 0)), rng)

    def _choose_steps(self, stages: Stages, labels: Array, held: Array, most: int) -> int:
        """Return the earliest stage of highest k-NN accuracy, looking up to three past it."""
        scores: dict[int, float] = {}
        self.validation_scores_ = scores
        if not held.any():
            return 0 if self.validation_fraction else most
        for steps, distances in stages:
            found = _tiling.nearest(distances, self.n_neighbors, self.n_jobs)
            winners, _ = vote(*found, labels[~held], "uniform")
            scores[steps] = float(np.mean(winners == labels[held]))
            if scores[steps] == 1 or len(scores) - 1 - np.argmax([*scores.values()]) == _PATIENCE:
                break
        return max(scores, key=scores.__getitem__)
