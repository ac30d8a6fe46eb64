"""A metric from relative comparisons."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from ..._errors import InputError
from ...fitting._estimator import Count, NonNegative, Positive, estimator
from ...runtime._arrays import Array
from .._base import LinearMetric
from .._checks import as_vectors, check_columns
from .._learner import TripletLearner
from ..solvers._descent import SolverResult
from ..solvers._margins import TripletMargin
from ..solvers._models import DiagonalMap, LinearMap, frobenius_penalty

_HEAVIEST = 1.0  # of starting factors: the penalty forbids the weight that a tiny column would get


@estimator
class SchultzJoachims(TripletLearner, LinearMetric):
    """Learning a distance from relative comparisons (Schultz and Joachims 2003).

    Each triplet (i, j, l) says that i is nearer to j than to l. With d the squared distance::

        minimise  ||M||^2 + C sum [1 + d(i, j) - d(i, l)]+

    Parameters
    ----------
    C : float, default=0.1
        The weight of the triplets against the norm.
    diagonal : bool, default=False
        Learn only ``M = A' diag(w) A`` with w >= 0, as the paper does.
    basis : array-like of shape (n_directions, n_features), optional
        The matrix A of the diagonal form, by default the identity.
    n_neighbors, n_impostors : int, default=3 and 10
        `fit` joins each row's `n_neighbors` nearest classmates with its `n_impostors` nearest
        rows of other classes.
    max_iter : int, default=2000
    tol : float, default=1e-3
    n_jobs, random_state, verbose
        As for `LMNN`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> metric = SchultzJoachims(C=10).fit_triplets([[[0, 0], [0, 3], [1, 0]]])
    >>> metric.nearest([[0, 0]], [[1, 0], [0, 3]])[1]
    array([[1]])
    """

    _: KW_ONLY
    C: Positive = 0.1
    diagonal: bool = False
    basis: Any = None
    n_neighbors: Count = 3
    n_impostors: Count = 10
    max_iter: Count = 2000
    tol: NonNegative = 1e-3

    def _fit_triplets(self, X: Array, triplets: Array, rng: np.random.Generator) -> SolverResult:
        basis = self._basis(X.shape[1])
        model = _PenalizedDiagonal(X, basis) if self.diagonal else _Penalized(X, np.eye(X.shape[1]))
        problem = TripletMargin(model, triplets, self.C)
        start = np.minimum(model.rescaled(model.standardizer(), problem.pairs), _HEAVIEST)
        precondition = model.preconditioner(problem.pairs)
        solution = problem.solve(start, precondition, self.tol, self.max_iter)
        self.components_ = model.components(solution.x) @ basis
        return solution

    def _basis(self, n_features: int) -> Array:
        if self.basis is None:
            return np.eye(n_features)
        if not self.diagonal:
            raise InputError("basis belongs to the diagonal form. Set diagonal=True.")
        basis = as_vectors(self.basis, "basis")
        check_columns(basis, "basis", n_features, "the data")
        return basis


class _Penalized(LinearMap):
    def penalty(self, x: Array) -> tuple[float, Array]:
        return frobenius_penalty(x)


class _PenalizedDiagonal(DiagonalMap):
    def __init__(self, X: Array, basis: Array) -> None:
        super().__init__(X @ basis.T)
        self._overlaps = (basis @ basis.T) ** 2  # ||A' diag(w) A||^2 = w' overlaps w

    def standardizer(self) -> Array:
        return np.minimum(super().standardizer(), _HEAVIEST)

    def penalty(self, x: Array) -> tuple[float, Array]:
        product = self._overlaps @ x**2
        return float(product @ x**2), 4 * x * product
