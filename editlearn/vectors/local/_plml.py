"""Parametric local metric learning."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY

import numpy as np

from ...core._state import stored
from ...fitting._estimator import Count, NonNegative, Positive, estimator
from ...runtime._arrays import Array
from .._comparison import squared_distances
from .._constraints import neighbor_graph
from .._learner import TripletLearner
from .._linalg import centred, laplacian_product, scatter
from ..solvers._descent import SolverResult, is_small
from ..solvers._margins import TripletMargin
from ..solvers._models import LinearMap, frobenius_penalty, whitening
from ._base import QUERY, LocalMetric, Mixture, k_means

_GRAPH_NEIGHBORS = 6


@stored(anchors="anchors_")
@estimator
class PLML(TripletLearner, LocalMetric):
    """Parametric local metric learning (Wang, Woznica and Kalousis 2012).

    Each row i has its own matrix, ``M_i = sum_b W[i, b] M_b``, a mix of those of some anchors U,
    which are k-means centres. Two convex problems are solved in turn. The first gives weights, on
    the simplex, that rebuild the rows from nearby anchors and vary little between neighbours::

        minimise  ||X - WU||^2 + locality sum W[i, b] ||x_i - u_b||^2
                               + smoothness sum_neighbours ||W[i] - W[j]||^2

    The second gives the matrices, with d the squared distance under M_i::

        minimise  alpha sum ||M_b||^2 + pull sum d(i, j) + sum [1 + d(i, j) - d(i, l)]+

    Both see the rows centred and scaled to a mean squared norm of 1. A query takes the weights
    of the nearest training row and is compared under its own matrix, so d is not symmetric.

    Parameters
    ----------
    n_neighbors, n_impostors : int, default=3
        The triplets (i, j, l) of `fit` join each row's `n_neighbors` nearest classmates with its
        `n_impostors` nearest rows of other classes. `fit_triplets` takes yours instead, and their
        distinct vectors, in sorted order, are then the rows.
    n_anchors : int, default=20
        Fewer are used if there are fewer distinct rows.
    locality, smoothness, alpha, pull : float
        The weights above: by default 1, 1, 0.1 and 1.
    max_iter, tol, n_jobs, random_state, verbose
        As for `LMNN`. `max_iter` holds for each problem. `random_state` seeds k-means.

    Attributes
    ----------
    anchors_ : ndarray of shape (n_anchors, n_features)
    weights_ : ndarray of shape (n_rows, n_anchors)
    local_components_ : ndarray of shape (n_anchors, n_features, n_features)
        A factor of each anchor's matrix, in the units of the input.
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`. The history is that of the second problem.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> metric = PLML(n_anchors=5).fit(*load_iris(return_X_y=True))
    >>> metric.weights_.shape, metric.get_mahalanobis_matrices().shape
    ((150, 5), (5, 4, 4))
    """

    n_neighbors: Count = 3
    _: KW_ONLY
    n_impostors: Count = 3
    n_anchors: Count = 20
    locality: NonNegative = 1.0
    smoothness: NonNegative = 1.0
    alpha: Positive = 0.1
    pull: NonNegative = 1.0
    max_iter: Count = 2000
    tol: NonNegative = 1e-3

    _owner = QUERY

    def _fit_triplets(self, X: Array, triplets: Array, rng: np.random.Generator) -> SolverResult:
        radius = math.sqrt(X.var(axis=0).sum())
        scaled = centred(X) / radius
        anchors = k_means(scaled, self.n_anchors, rng).cluster_centers_
        weights = self._fit_weights(scaled, anchors)

        model = _PenalizedMixture(scaled, weights.x, self.alpha)
        problem = TripletMargin(model, triplets, 1.0, self.pull)
        linear = LinearMap(scaled)
        start = model.rescaled(np.tile(linear.standardizer(), (len(anchors), 1, 1)), problem.pairs)
        # The penalty forbids the weight that a tiny column would get.
        start = np.minimum(start, 2 * math.sqrt(X.shape[1]))
        penalty = self.alpha * np.eye(X.shape[1])
        precondition = whitening(scatter(scaled, problem.pairs), scaled, penalty)
        solution = problem.solve(start, precondition, self.tol, self.max_iter)
        self.anchors_, self.weights_ = anchors * radius + X.mean(axis=0), weights.x
        self.local_components_, self._rows = solution.x / radius, X.copy()
        return solution._replace(converged=solution.converged and weights.converged)

    def _fit_weights(self, X: Array, anchors: Array) -> SolverResult:
        """Solve the first problem by FISTA, restarting its momentum when that leads uphill."""
        edges = neighbor_graph(X, _GRAPH_NEIGHBORS, self.n_jobs)
        smoothness = np.full(len(edges), float(self.smoothness))
        squares, gram = squared_distances(X, anchors), anchors @ anchors.T
        linear, constant = self.locality * squares - 2 * X @ anchors.T, np.vdot(X, X)
        # The Hessian of row i is at most this, so each row can have a step of its own.
        degrees = np.bincount(edges.ravel(), minlength=len(X))[:, None]
        curvature = 2 * np.linalg.norm(gram, 2) + 4 * self.smoothness * degrees + 1e-9

        def gradient(W: Array) -> Array:
            return 2 * (W @ gram + laplacian_product(W, edges, smoothness)) + linear

        W = ahead = np.eye(len(anchors))[squares.argmin(axis=1)]
        history, age = [], 0
        for _ in range(self.max_iter):
            new = _onto_simplex(ahead - gradient(ahead) / curvature)
            age = 0 if np.vdot(ahead - new, new - W) > 0 else age + 1
            W, ahead = new, new + age / (age + 3) * (new - W)
            slopes = gradient(W)
            history.append(constant + np.vdot(W, slopes + linear) / 2)
            gap = np.vdot(W, slopes) - slopes.min(axis=1).sum()  # bounds what is left to gain
            if is_small(gap, history[-1], self.tol):
                return SolverResult(W, history, True)
        return SolverResult(W, history, False)


class _PenalizedMixture(Mixture):
    def __init__(self, X: Array, weights: Array, alpha: float) -> None:
        super().__init__(X, weights, QUERY)
        self._alpha = alpha

    def penalty(self, x: Array) -> tuple[float, Array]:
        value, gradient = frobenius_penalty(x)
        return self._alpha * value, self._alpha * gradient


def _onto_simplex(V: Array) -> Array:
    """Project each row onto the vectors that are non-negative and sum to 1."""
    V = V - V.max(axis=1, keepdims=True)
    sums = np.sort(V, axis=1)[:, ::-1].cumsum(axis=1)
    shifts = ((sums - 1) / np.arange(1, V.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(V - shifts, 0)
