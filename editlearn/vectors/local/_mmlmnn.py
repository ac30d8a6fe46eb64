"""LMNN with one metric for each class or cluster."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import partial

import numpy as np

from ...fitting._estimator import Count, estimator
from ...runtime._arrays import Array
from .._comparison import LazyMatrix
from ..solvers._descent import SolverResult
from ..solvers._models import LinearMap
from ._base import REFERENCE, LocalMetric, Mixture, k_means, mixed_distances
from ._validation import RefinedLMNN, Stages


@estimator
class MMLMNN(RefinedLMNN, LocalMetric):
    """Multi-metric LMNN (Weinberger and Saul 2009).

    It minimises the objective of `LMNN`, but the distance *to* a row uses the matrix of that
    row's class or cluster, and so is not symmetric. A reference that is not a training row takes
    the matrix of the nearest one. The problem is convex, but its optimum overfits, so the matrices
    start at LMNN's solution and stop early.

    Parameters
    ----------
    n_neighbors, n_components, mu
        As for `LMNN`.
    validation_fraction : float or None, default=0.2
        A first fit holds out this share of each class, to find the number of iterations with the
        best k-NN accuracy; the final fit uses every row. None goes on to the optimum.
    max_iter, tol, n_jobs, random_state, verbose
        As for `LMNN`. `max_iter` holds for each of the two phases. `random_state` picks the held
        rows, and seeds k-means.
    n_clusters : int, optional
        Give a matrix to each of this many k-means clusters of the rows, and not to each class.
        Fewer are used if there are fewer distinct rows.

    Attributes
    ----------
    local_components_ : ndarray of shape (n_matrices, n_components, n_features)
        The map of each cluster, or of each class in the sorted order of the labels.
    weights_ : ndarray of shape (n_rows, n_matrices)
        1 where a training row is of a class or cluster.
    validation_scores_ : dict of int to float
        The held-out accuracy at each number of iterations that was tried.
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`. The history runs through both phases. Stopping early counts as converged.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> MMLMNN().fit(*load_iris(return_X_y=True)).get_mahalanobis_matrices().shape
    (3, 4, 4)
    """

    _: KW_ONLY
    n_clusters: Count | None = None

    _owner = REFERENCE

    def _refine(
        self, X: Array, labels: Array, held: Array, rng: np.random.Generator
    ) -> SolverResult:
        parts = labels if self.n_clusters is None else k_means(X, self.n_clusters, rng).labels_
        weights = np.eye(parts.max() + 1)[parts]
        stages = self._stages(X[~held], labels[~held], weights[~held], X[held])
        budget = self._choose_steps(stages, labels, held, self.max_iter)

        shared, refine = self._fit_shared(X, labels, weights)
        local = refine(max_iter=budget)
        self.local_components_, self.weights_, self._rows = local.x, weights, X.copy()
        converged = shared.converged if budget < self.max_iter else local.converged
        return SolverResult(local.x, shared.history + local.history[1:], converged)

    def _fit_shared(
        self, X: Array, labels: Array, weights: Array
    ) -> tuple[SolverResult, Callable[..., SolverResult]]:
        """Solve LMNN, and return also a function that goes on from there with several matrices."""
        linear, targets = LinearMap(X), self._targets(X, labels)
        shared = self._solve_linear(linear, targets, labels, self.n_components)
        model = Mixture(X, weights, REFERENCE)
        start = np.tile(shared.x, (weights.shape[1], 1, 1))
        precondition = linear.preconditioner(targets)
        return shared, partial(self._solve, model, start, targets, labels, precondition)

    def _stages(self, X: Array, labels: Array, weights: Array, queries: Array) -> Stages:
        _, refine = self._fit_shared(X, labels, weights)
        references = np.hstack([X, weights])
        budget = 0
        while True:
            solution = refine(max_iter=budget)
            yield budget, LazyMatrix(partial(_to_references, solution.x), queries, references)
            if solution.converged or budget == self.max_iter:
                return
            budget = min(max(2 * budget, 8), self.max_iter)


def _to_references(factors: Array, queries: Array, references: Array) -> Array:
    return mixed_distances(references, queries, factors).T.copy()
