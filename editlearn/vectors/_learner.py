"""What every fit does before and after the method's own work."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import Tags

from .._errors import InputError
from ..core._items import as_labels, as_signs, require_two_classes, without_unlabelled
from ..core._state import stored
from ..fitting._estimator import check_parameters, estimator
from ..fitting._metric import as_generator, warn_unless_converged
from ..runtime._arrays import Array
from ..runtime._blas import one_thread
from ..runtime._limits import check_memory
from ..runtime._progress import show_progress, stage
from ._base import VectorMetric
from ._checks import check_scaled
from ._constraints import (
    RowPairs,
    default_count,
    index_tuples,
    nearest_triplets,
    random_pairs,
    require_classmates,
    without_contradictions,
)
from ._linalg import centred
from .solvers._descent import SolverResult

_WORKING_MATRICES = 8  # of features by features, before a solver asks for its own


def requested(name: str) -> dict[str, bool]:
    """Ask metadata routing for an argument of `fit` by default, as it is what a method is for."""
    return {name: True}


@stored(history="history_", objective="objective_", n_iter="n_iter_", converged="converged_")
@estimator
class Learner(VectorMetric):
    """A vector metric that is learned, from class labels if from nothing else."""

    _: KW_ONLY
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False

    _history_has_start = True

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from class labels.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, labels = self._read_labelled(X, y)
            return self._finish(self._fit(X, labels, rng), X)

    def _fit(self, X: Any, labels: Array, rng: np.random.Generator) -> SolverResult:
        """Set the fitted arrays, from checked vectors and labels that count from 0."""
        raise NotImplementedError

    @contextmanager
    def _fitting(self) -> Iterator[np.random.Generator]:
        check_parameters(self)
        with one_thread(), show_progress(self.verbose), stage(f"Fitting {type(self).__name__}"):
            yield as_generator(self.random_state)

    def _read_labelled(self, X: Any, y: Any) -> tuple[Any, Array]:
        return self._labelled(self._read(X, "X", reset=True), y)

    def _read_partly_labelled(self, X: Any, y: Any, unlabeled: Any) -> tuple[Any, Array, Array]:
        """Return the labelled rows, their labels, and those rows followed by all the others."""
        X = self._read(X, "X", reset=True)
        y, labelled, others = without_unlabelled(y, len(X))
        pool = self._with_rows(X[np.r_[labelled, others]], unlabeled, "unlabeled")
        return *self._labelled(X[labelled], y), pool

    def _labelled(self, X: Any, y: Any) -> tuple[Any, Array]:
        classes, labels = self._read_labels(y, X.shape[0])
        require_two_classes(classes)
        if not is_classifier(self):  # a metric needs similar rows, but a hyperplane does not
            require_classmates(labels)
        self._check_trainable(X)
        return X, labels

    def _read_labels(self, y: Any, count: int) -> tuple[Array, Array]:
        if y is None:
            raise InputError(
                f"{type(self).__name__}.fit requires y to be passed, but the target y is None."
            )
        if hasattr(y, "__array__") and not hasattr(y, "shape"):
            y = np.asarray(y)
        return as_labels(y, count)

    def _read_pairs(self, pairs: Any, y: Any, *, reset: bool = True) -> RowPairs:
        X, indices = index_tuples(self._read_tuples(pairs, 2, reset=reset))
        return without_contradictions(RowPairs(X, indices, as_signs(y, len(indices))))

    def _with_rows(self, X: Array, more: Any, name: str) -> Array:
        """Append the unlabelled rows that a user may have given."""
        if more is None or (hasattr(more, "__len__") and np.shape(more)[:1] == (0,)):
            return X
        rows = self._read(more, name)
        check_scaled(X, rows, name)
        return np.vstack([X, rows])

    def _check_trainable(self, X: Any) -> None:
        if (X[0] == X).all():
            raise InputError("All the training vectors are identical, so nothing can be learned.")
        check_memory(
            8 * X.shape[1] ** 2 * _WORKING_MATRICES,
            f"Learning a metric on {X.shape[1]:,} features",
            "Reduce them first, for example with PCA.",
        )

    def _finish(self, solution: SolverResult, X: Any) -> Self:
        self._record(solution)
        self.scale_ = self._measure_scale(X)
        warn_unless_converged(self)
        return self

    def _record(self, solution: SolverResult) -> None:
        self.history_, self.objective_ = np.array(solution.history), float(solution.history[-1])
        self.n_iter_ = len(self.history_[1:] if self._history_has_start else self.history_)
        self.converged_ = solution.converged

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class PairLearner(Learner):
    """A learner whose supervision is similar and dissimilar pairs."""

    n_constraints: int | None

    def fit_pairs(self, pairs: Any, y: Any = None) -> Self:
        """Learn from similar and dissimilar pairs.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
        y : array-like of shape (n_pairs,), optional
            +1 for a similar pair, -1 for a dissimilar one. By default all are similar.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            data = self._read_pairs(pairs, y)
            self._check_trainable(data.X)
            return self._finish(self._fit_pairs(data, rng), data.X)

    @abstractmethod
    def _fit_pairs(self, pairs: RowPairs, rng: np.random.Generator) -> SolverResult:
        """Set the fitted arrays."""

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        return self._fit_pairs(self._draw_pairs(X, labels, rng), rng)

    def _draw_pairs(self, X: Array, labels: Array, rng: np.random.Generator) -> RowPairs:
        count = self.n_constraints or self._default_pairs(len(X), labels.max() + 1)
        return random_pairs(centred(X), labels, count, rng)

    def _default_pairs(self, n_rows: int, n_classes: int) -> int:
        return default_count(n_rows)


class TripletLearner(Learner):
    """A learner whose supervision is a fixed list of triplets."""

    n_neighbors: int
    n_impostors: int

    def fit_triplets(self, triplets: Any) -> Self:
        """Learn from triplets, in which the first vector is nearer the second than the third.

        Parameters
        ----------
        triplets : array-like of shape (n_triplets, 3, n_features)

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, indices = index_tuples(self._read_tuples(triplets, 3, reset=True))
            self._check_trainable(X)
            return self._finish(self._fit_triplets(X, indices, rng), X)

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        triplets = nearest_triplets(X, labels, self.n_neighbors, self.n_impostors, self.n_jobs)
        return self._fit_triplets(X, triplets, rng)

    @abstractmethod
    def _fit_triplets(self, X: Array, triplets: Array, rng: np.random.Generator) -> SolverResult:
        """Set the fitted arrays, from triplets of row numbers."""
