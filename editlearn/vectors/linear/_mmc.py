"""The Mahalanobis metric for clustering."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from functools import partial

import numpy as np

from ..._errors import InputError
from ...fitting._estimator import Count, NonNegative, Positive, estimator
from ...runtime._arrays import Array
from .._base import LinearMetric
from .._checks import count_components
from .._constraints import RowPairs, with_other_references
from .._learner import PairLearner
from .._linalg import reciprocal, scatter, with_ridge
from ..solvers._descent import SolverResult, minimize
from ..solvers._models import DiagonalMap, LinearMap, check_diagonal, leading_directions, whitening


@estimator
class MMC(PairLearner, LinearMetric):
    """Mahalanobis metric for clustering (Xing, Ng, Jordan and Russell 2002).

    It spreads the dissimilar pairs while the similar ones stay close. With d the distance::

        maximise  sum_dissimilar d    subject to    sum_similar d^2 + ridge term <= 1

    It is meant for k-means, and for classes that each form one cloud. Given only similar pairs,
    it takes each first member's nearest other second members as dissimilar.

    Parameters
    ----------
    n_components : int, optional
        The dimension of the output. Below the number of features, the problem is not convex.
    diagonal : bool, default=False
        Learn only a weight for each feature.
    ridge : float, default=0.3
        Without it, a direction in which no similar pair differs would get infinite weight. It
        is relative to the spread of the similar pairs, in units of each feature's variance.
        A tiny value, such as 1e-9, gives the paper's problem.
    n_constraints : int, optional
        The number of similar pairs, and of dissimilar ones, that `fit` draws from the labels:
        by default the squared number of rows, up to 20,000.
    max_iter : int, default=1000
    tol : float, default=1e-5
    n_jobs, random_state, verbose
        As for `LMNN`. `random_state` draws the pairs.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    objective_ : float
        The equivalent problem that is minimised: the left side of the constraint, less the
        logarithm of the sum to maximise. Its solution is then scaled to meet the constraint.
    scale_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> pairs = [[[0, 0], [0, 5]], [[1, 1], [1, 7]], [[0, 0], [1, 1]]]
    >>> weights = MMC(diagonal=True).fit_pairs(pairs, [1, 1, -1]).get_mahalanobis_matrix()
    >>> bool(weights[0, 0] > 100 * weights[1, 1])
    True
    """

    _: KW_ONLY
    n_components: Count | None = None
    diagonal: bool = False
    ridge: Positive = 0.3
    n_constraints: Count | None = None
    max_iter: Count = 1000
    tol: NonNegative = 1e-5

    def _default_pairs(self, n_rows: int, n_classes: int) -> int:
        return min(n_rows**2, 20_000)

    def _fit_pairs(self, pairs: RowPairs, rng: np.random.Generator) -> SolverResult:
        check_diagonal(self.diagonal, n_components=self.n_components)
        if pairs.similar.all():
            pairs = with_other_references(pairs, self.n_jobs)
        similar, dissimilar = pairs.indices[pairs.similar], pairs.indices[~pairs.similar]
        if not len(similar) or not len(dissimilar):
            raise InputError(
                f"MMC needs {'dissimilar' if len(similar) else 'similar'} pairs of distinct "
                "vectors, and has none. Give pairs of both kinds."
            )
        model = DiagonalMap(pairs.X) if self.diagonal else LinearMap(pairs.X)
        X = model.X
        within = with_ridge(scatter(X, similar), X, self.ridge)
        if self.diagonal:
            start, precondition = model.standardizer(), model.preconditioner(similar)
        else:
            count = count_components(self.n_components, X)
            start = leading_directions(scatter(X, dissimilar), within, X, count)
            precondition = whitening(within, X)
        solution = minimize(
            partial(_objective, model=model, within=within, dissimilar=dissimilar),
            start / math.sqrt(2 * _budget(start, within)[0]),  # the budget is 1/2 at the optimum
            tol=self.tol,
            max_iter=self.max_iter,
            precondition=precondition,
            floor=1.0,  # the objective is a logarithm, and may pass through 0
            spreads=model.spreads,
        )
        self.components_ = model.components(solution.x / math.sqrt(_budget(solution.x, within)[0]))
        return solution


def _budget(x: Array, within: Array) -> tuple[float, Array]:
    """Return ``tr(L within L')`` and its gradient, for a full or a diagonal L."""
    product = x * np.diag(within) if x.ndim == 1 else x @ within
    return float(np.vdot(product, x)), 2 * product


def _objective(x: Array, model: LinearMap, within: Array, dissimilar: Array) -> tuple[float, Array]:
    squares, pullback = model.distances(x, dissimilar)
    distances = np.sqrt(squares)
    total = distances.sum()
    if total == 0:
        return math.inf, np.zeros_like(x)
    budget, gradient = _budget(x, within)
    return budget - math.log(total), gradient - pullback(reciprocal(distances)) / (2 * total)
