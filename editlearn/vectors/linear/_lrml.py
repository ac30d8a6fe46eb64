"""Semi-supervised metric learning with a graph Laplacian."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np

from ..._errors import InputError
from ...core._state import stored
from ...fitting._estimator import Count, NonNegative, Positive, estimator
from ...fitting._splits import groups
from ...runtime._arrays import Array
from .._base import LinearMetric
from .._constraints import neighbor_graph
from .._learner import Learner, requested
from .._linalg import centred, factor, principal_axes, scatter, with_ridge
from ..solvers._descent import SolverResult


@stored(dissimilar_weight="dissimilar_weight_")
@estimator
class LRML(Learner, LinearMetric):
    """Laplacian regularised metric learning (Hoi, Liu and Chang 2008).

    Neighbours among all the rows, labelled or not, should stay close. With d the squared
    distance, and each mean taken over pairs::

        minimise  mean_neighbours d + similar_weight mean_similar d
                  - dissimilar_weight mean_dissimilar d + ridge term - ln det M

    Without the last term the problem would be linear, and its optimum zero or unbounded. With
    it, M is the inverse of a matrix. `fit` uses every pair of labelled rows, through class means.

    Parameters
    ----------
    n_neighbors : int, default=6
        The number of neighbours of each row in the graph.
    similar_weight : float, default=1.0
    dissimilar_weight : float, optional
        Above some limit, the problem is unbounded and `fit` refuses it. By default it is half
        of that limit.
    ridge : float, default=0.1
        A share of each feature's variance, added as in `MMC` to keep the problem bounded.
    n_jobs, random_state, verbose
        As for `LMNN`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Constant columns get no weight.
    dissimilar_weight_ : float
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`. The solution has a closed form, so `n_iter_` is 0.

    Examples
    --------
    >>> lines = [[x, height] for height in (0, 3) for x in range(10)]
    >>> metric = LRML(2).fit([[0, 0], [1, 0], [9, 3]], [0, 0, 1], unlabeled=lines)
    >>> metric.nearest([[9, 0]], [[0, 0], [9, 3]])[1]
    array([[0]])
    """

    n_neighbors: Count = 6
    _: KW_ONLY
    similar_weight: NonNegative = 1.0
    dissimilar_weight: NonNegative | None = None
    ridge: Positive = 0.1

    __metadata_request__fit = requested("unlabeled")

    def fit(self, X: Any, y: Any, unlabeled: Any = None) -> Self:
        """Learn from class labels and from unlabelled rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            -1 marks a row as unlabelled, unless the only other label is +1.
        unlabeled : array-like of shape (n_unlabeled, n_features), optional

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, labels, pool = self._read_partly_labelled(X, y, unlabeled)
            return self._finish(self._fit(pool, labels, rng), X)

    def fit_pairs(self, pairs: Any, y: Any = None, unlabeled: Any = None) -> Self:
        """Learn from similar and dissimilar pairs, and from unlabelled rows.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
        y : array-like of shape (n_pairs,), optional
            +1 for a similar pair, -1 for a dissimilar one. By default all are similar.
        unlabeled : array-like of shape (n_unlabeled, n_features), optional

        Returns
        -------
        self
        """
        with self._fitting():
            X, indices, similar = self._read_pairs(pairs, y)
            X = self._with_rows(X, unlabeled, "unlabeled")
            self._check_trainable(X)
            spreads = [_mean_scatter(centred(X), indices[which]) for which in (similar, ~similar)]
            return self._finish(self._solve(X, *spreads), X)

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        """Learn from `X`, of which only the first rows have labels."""
        classes = [X[rows] for rows in groups(labels)]
        similar = sum(map(_scatter_of_all_pairs, classes), np.zeros((X.shape[1],) * 2))
        dissimilar = _scatter_of_all_pairs(X[: len(labels)]) - similar
        n_similar = sum(math.comb(len(rows), 2) for rows in classes)
        n_dissimilar = math.comb(len(labels), 2) - n_similar
        return self._solve(X, similar / n_similar, dissimilar / n_dissimilar)

    def _solve(self, X: Array, similar: Array, dissimilar: Array) -> SolverResult:
        X = centred(X)
        graph = _mean_scatter(X, neighbor_graph(X, self.n_neighbors, self.n_jobs))
        # In the basis where the pulls are the identity, the push is diagonal.
        root = factor(
            with_ridge(graph + self.similar_weight * similar, X, self.ridge), inverse=True
        )
        pushes, axes = np.linalg.eigh(root @ dissimilar @ root.T)
        weight = self.dissimilar_weight
        if weight is None:
            weight = 0.5 / pushes[-1] if pushes[-1] > 0 else 0.0
        if weight * pushes[-1] >= 1:
            raise InputError(
                f"With dissimilar_weight={weight:g} the problem is unbounded. On this data it "
                f"must be below {1 / pushes[-1]:.3g}; None chooses half of that."
            )
        L = (axes / np.sqrt(1 - weight * pushes)).T @ root
        self.components_, self.dissimilar_weight_ = principal_axes(L), float(weight)
        log_det = 2 * np.log(np.abs(np.diag(np.linalg.qr(L.T, "r")))).sum()
        return SolverResult(L, [len(L) - log_det], True)


def _mean_scatter(X: Array, pairs: Array) -> Array:
    return scatter(X, pairs) / max(len(pairs), 1)


def _scatter_of_all_pairs(X: Array) -> Array:
    X = centred(X)
    return len(X) * X.T @ X
