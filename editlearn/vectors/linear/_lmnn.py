"""Large-margin nearest neighbours."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from ...fitting._estimator import Count, Fraction, NonNegative, estimator
from ...runtime._arrays import Array
from .._base import LinearMetric
from .._checks import count_components
from .._comparison import all_distances
from .._constraints import target_pairs
from .._learner import Learner
from ..solvers._descent import Preconditioner, SolverResult
from ..solvers._margins import LargeMargin
from ..solvers._models import (
    DiagonalMap,
    DistanceModel,
    LinearMap,
    check_diagonal,
    discriminants,
    given_start,
)


@estimator
class LargeMarginLearner(Learner):
    """A learner whose loss is LMNN's."""

    n_neighbors: Count = 3
    _: KW_ONLY
    mu: Fraction = 0.5
    max_iter: Count = 2000
    tol: NonNegative = 1e-3

    def _targets(self, X: Array, labels: Array, tasks: Array | None = None) -> Array:
        return target_pairs(all_distances(X), labels, self.n_neighbors, self.n_jobs, tasks)

    def _solve(
        self,
        model: DistanceModel,
        start: Array,
        targets: Array,
        labels: Array,
        precondition: Preconditioner = np.copy,
        *,
        tasks: Array | None = None,
        max_iter: int | None = None,
    ) -> SolverResult:
        problem = LargeMargin(model, targets, labels, self.mu, self.n_jobs, tasks)
        budget = self.max_iter if max_iter is None else max_iter
        return problem.solve(start, precondition, self.tol, budget)

    def _solve_linear(
        self, model: LinearMap, targets: Array, labels: Array, n_components: int | None = None
    ) -> SolverResult:
        """Solve LMNN itself, from standardised features or their discriminant directions."""
        count = count_components(n_components, model.X)
        if count == model.X.shape[1]:
            start = model.standardizer()
        else:
            start = discriminants(model.X, labels, count)
        start = model.rescaled(start, targets)
        return self._solve(model, start, targets, labels, model.preconditioner(targets))


@estimator
class LMNN(LargeMarginLearner, LinearMetric):
    """Large-margin nearest neighbours (Weinberger and Saul 2009).

    Each row i is pulled towards its targets j, its nearest classmates in the input space, and
    every row l of another class is pushed a margin beyond them. With d the squared distance::

        minimise  (1 - mu) sum d(i, j) + mu sum [1 + d(i, j) - d(i, l)]+

    Only the impostors l that come near are stored, and no n-by-n array is made. There is no
    regulariser, so with many features and few rows, reduce the features first.

    Parameters
    ----------
    n_neighbors : int, default=3
        Targets for each row. The rows of a smaller class have fewer.
    n_components : int, optional
        The dimension of the output. Below the number of features, the problem is not convex.
    mu : float, default=0.5
        The weight of the push against the pull, between 0 and 1.
    diagonal : bool, default=False
        Learn only a weight for each feature.
    init : array-like of shape (n_components, n_features), optional
        The map to start from. By default it standardises the features, or picks the most
        discriminant directions if there are fewer components than features.
    max_iter : int, default=2000
    tol : float, default=1e-3
        Stop when five iterations improve the objective by less than this fraction.
    n_jobs : int, optional
        Threads, as in scikit-learn. The model does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        Unused, as the method draws nothing.
    verbose : bool, default=False
        Draw progress bars on standard error.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    scale_ : float
        The median distance between training rows, which `similarity` divides by.
    objective_ : float
    history_ : ndarray of shape (n_iter_ + 1,)
        The objective at the start and after each iteration. While impostors are still being
        found, it is known only at each search for them, and may be an underestimate.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]
    >>> metric = LMNN(n_neighbors=1).fit(X, [0, 0, 0, 1, 1, 1])
    >>> metric.paired([[0, 0], [0, 0]], [[0, 8], [1, 0]]).round(1) >= 1
    array([False,  True])
    """

    _: KW_ONLY
    n_components: Count | None = None
    diagonal: bool = False
    init: Any = None

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        check_diagonal(self.diagonal, n_components=self.n_components, init=self.init)
        model = DiagonalMap(X) if self.diagonal else LinearMap(X)
        targets = self._targets(X, labels)
        if self.init is None:
            solution = self._solve_linear(model, targets, labels, self.n_components)
        else:
            start = given_start(self.init, X.shape[1], self.n_components)
            solution = self._solve(model, start, targets, labels, model.preconditioner(targets))
        self.components_ = model.components(solution.x)
        return solution
