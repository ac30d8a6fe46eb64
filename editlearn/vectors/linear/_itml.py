"""Information-theoretic metric learning."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np

from ..._errors import InputError
from ...core._state import stored
from ...fitting._estimator import Count, NonNegative, Positive, estimator
from ...runtime._arrays import Array
from .._base import LinearMetric
from .._constraints import RowPairs
from .._learner import PairLearner
from .._linalg import laplacian_product, pair_distances, principal_axes
from ..solvers._descent import SolverResult, minimize
from ..solvers._models import LinearMap
from ._logdet import as_bounds, prior_factor, typical_distances, warn_if_idle


@stored(bounds="bounds_")
@estimator
class ITML(PairLearner, LinearMetric):
    """Information-theoretic metric learning (Davis, Kulis, Jain, Sra and Dhillon 2007).

    It finds the matrix nearest to a prior, in LogDet divergence, that brings similar pairs
    within one bound and dissimilar pairs beyond another. With t the squared ratio of a pair's
    distance to its bound::

        minimise  LogDet(M, prior) + gamma sum_violated (t - ln t - 1)

    That is the paper's problem with its slack variables solved for. It is smooth, so L-BFGS
    reaches the same optimum as the paper's cyclic projections, in far fewer passes.

    Parameters
    ----------
    gamma : float, default=1.0
        The weight of the pairs against the prior.
    prior : {"identity", "covariance"} or array-like, default="identity"
        "covariance" is the inverse covariance of the training vectors. M keeps the rank of the
        prior, so a matrix of low rank also reduces the dimension.
    bounds : (float, float), optional
        The two distances, not squared. By default they are the 5th and 95th percentiles of the
        distances between training vectors under the prior.
    n_constraints : int, optional
        The number of similar pairs, and of dissimilar ones, that `fit` draws from the labels:
        by default 20 times the squared number of classes, but at most 20 a row.
    max_iter : int, default=1000
    tol : float, default=1e-5
    n_jobs, random_state, verbose
        As for `LMNN`. `random_state` draws the pairs.

    Attributes
    ----------
    components_ : ndarray of shape (rank of the prior, n_features)
    bounds_ : ndarray of shape (2,)
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> pairs = [[[0, 0], [0, 4]], [[0, 0], [1, 0]]]
    >>> metric = ITML(gamma=1e4, bounds=(1, 3)).fit_pairs(pairs, [1, -1])
    >>> metric.paired([[0, 0], [0, 0]], [[0, 4], [1, 0]]).round(1)
    array([1., 3.])
    """

    _: KW_ONLY
    gamma: Positive = 1.0
    prior: Any = "identity"
    bounds: tuple[float, float] | None = None
    n_constraints: Count | None = None
    max_iter: Count = 1000
    tol: NonNegative = 1e-5

    def _default_pairs(self, n_rows: int, n_classes: int) -> int:
        return 20 * min(n_classes**2, n_rows)

    def _fit_pairs(self, pairs: RowPairs, rng: np.random.Generator) -> SolverResult:
        root = prior_factor(self.prior, pairs.X)
        model = LinearMap(pairs.X @ root.T)  # there, the prior is the identity
        X = model.X
        if self.bounds is None:
            self.bounds_ = typical_distances(X, rng)[[0, 2]]
        else:
            self.bounds_ = as_bounds(self.bounds)
        if (pair_distances(X, pairs.indices[~pairs.similar]) == 0).any():
            raise InputError(
                "The prior puts a dissimilar pair at distance 0, where ITML must leave it. "
                "Use a prior of higher rank."
            )
        limits = np.where(pairs.similar, *self.bounds_**2)
        stiffness = X.T @ laplacian_product(X, pairs.indices, self.gamma / limits)
        inverse = np.linalg.inv(np.eye(len(root)) + stiffness)
        solution = minimize(
            partial(_objective, model=model, pairs=pairs, limits=limits, gamma=self.gamma),
            np.eye(len(root)),
            tol=self.tol,
            max_iter=self.max_iter,
            precondition=lambda gradient: gradient @ inverse,
        )
        warn_if_idle(solution.history[0], self.bounds_)
        self.components_ = principal_axes(solution.x @ root)
        return solution


def _objective(
    L: Array, model: LinearMap, pairs: RowPairs, limits: Array, gamma: float
) -> tuple[float, Array]:
    squares, pullback = model.distances(L, pairs.indices)
    # The best slack is the distance itself where that breaks the bound, and else the bound.
    ratios = np.where(pairs.similar == (squares > limits), squares / limits, 1.0)
    sign, log_det = np.linalg.slogdet(L)
    if sign == 0 or not ratios.all():
        return math.inf, np.zeros_like(L)
    value = np.vdot(L, L) - 2 * log_det - len(L) + gamma * (ratios - np.log(ratios) - 1).sum()
    return value, 2 * (L - np.linalg.inv(L).T) + pullback(gamma * (1 - 1 / ratios) / limits)
