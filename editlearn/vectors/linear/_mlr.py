"""Metric learning to rank."""

from __future__ import annotations

import warnings
from dataclasses import KW_ONLY
from functools import partial
from typing import Literal

import numpy as np

from ...fitting._estimator import Count, NonNegative, Positive, estimator
from ...runtime._advice import advice
from ...runtime._arrays import Array
from ...runtime._threads import run_here
from .._base import LinearMetric
from .._comparison import all_distances, sum_bands
from .._learner import Learner
from .._linalg import block_scatter
from ..solvers._descent import SolverResult, minimize
from ..solvers._models import LinearMap, whitening
from ._rankings import LOSSES, worst_rankings


@estimator
class MLR(Learner, LinearMetric):
    """Metric learning to rank (McFee and Lanckriet 2010).

    Each row q is a query, to which its P classmates i are relevant and the N other rows j are
    not. A ranking r that swaps some pairs (i, j) should score lower than the true one by at least
    its loss. With d the squared distance::

        minimise  trace(M) + C mean_q max_r [loss(r) + 2 sum_swapped (d(q, i) - d(q, j)) / (P N)]

    The trace favours a low rank. The paper solves this convex problem by cutting planes; here the
    same most violated rankings give subgradients to L-BFGS. An iteration sorts every row's
    distances to all others, in blocks. A row without classmates is ranked, but is not a query.

    Parameters
    ----------
    loss : {"auc", "precision_at_k", "map"}, default="auc"
        The loss is one less this score.
    k : int, default=3
        The length of the list for "precision_at_k". It is lowered to P or N if need be.
    C : float, default=100.0
        The weight of the rankings against the trace. If it is too small M is 0, and `fit` warns.
    max_iter : int, default=1000
    tol : float, default=1e-4
    n_jobs, random_state, verbose
        As for `LMNN`.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]
    >>> MLR("map").fit(X, [0, 0, 0, 1, 1, 1]).nearest([[0, 5]], X, k=3)[1].max()
    np.int64(2)
    """

    loss: Literal["auc", "precision_at_k", "map"] = "auc"
    _: KW_ONLY
    k: Count = 3
    C: Positive = 100.0
    max_iter: Count = 1000
    tol: NonNegative = 1e-4

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        model = LinearMap(X)
        objective = partial(self._objective, X=model.X, labels=labels)
        solution = minimize(
            objective,
            model.standardizer() / np.sqrt(X.shape[1]),
            tol=self.tol,
            max_iter=self.max_iter,
            precondition=whitening(
                model.X.T @ model.X / len(X), model.X, np.eye(X.shape[1]) / self.C
            ),
            spreads=model.spreads,
        )
        self.components_ = model.components(solution.x)
        if solution.converged and solution.history[-1] >= objective(0 * solution.x)[0]:
            warnings.warn(
                "MLR found no metric better than M = 0, so its distances mean little. "
                + advice(
                    'Raise C, standardise the features, or use loss="auc" if the classes overlap.'
                ),
                stacklevel=3,
            )
        return solution

    def _objective(self, L: Array, X: Array, labels: Array) -> tuple[float, Array]:
        squares = all_distances(X @ L.T)

        def of_band(rows: slice) -> tuple[float, Array]:
            distances = squares.new_block(rows, slice(None))
            violation, weights = run_here(
                worst_rankings,
                distances,
                distances.argsort(),
                labels,
                rows.start,
                LOSSES.index(self.loss),
                self.k,
            )
            return violation, block_scatter(X, rows, weights)

        violation, spread = sum_bands(of_band, len(X), self.n_jobs)
        share = self.C / np.sum(np.bincount(labels)[labels] > 1)
        return np.vdot(L, L) + share * violation, 2 * L + 2 * share * L @ spread
