"""Neighbourhood components analysis."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np

from ...fitting._estimator import Count, NonNegative, estimator
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from .._base import LinearMetric
from .._checks import count_components
from .._comparison import all_distances, sum_bands
from .._learner import Learner
from .._linalg import block_scatter, centred, principal_axes
from ..solvers._descent import SolverResult, minimize
from ..solvers._models import discriminants, given_start

_START_VARIANCE = 16.0
_SCALES = 2.0 ** np.array(sorted(range(-6, 11), key=abs))
_LOWEST_EXPONENT = -64.0  # such odds are lost in rounding beside the nearest row's, which are 1


@estimator
class NCA(Learner, LinearMetric):
    """Neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov 2004).

    Each row i picks another row j with probability proportional to ``exp(-d(i, j)^2)``. NCA
    minimises the mean probability of picking another class. That is not convex. An iteration
    takes time quadratic in the number of rows, but only linear memory.

    Parameters
    ----------
    n_components : int, optional
        The dimension of the output.
    init : array-like of shape (n_components, n_features), optional
        The map to start from. By default it is the identity, or the most discriminant
        directions if there are fewer components than features, scaled so that the probabilities
        are neither flat nor saturated.
    max_iter : int, default=500
    tol : float, default=1e-3
        Stop when five iterations lower the probability of error by less than this.
    n_jobs, random_state, verbose
        As for `LMNN`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> X = [[0, 0], [0, 4], [0, 8], [1, 2], [1, 6], [1, 10]]
    >>> metric = NCA(n_components=1).fit(X, [0, 0, 0, 1, 1, 1])
    >>> metric.transform(X).shape, metric.objective_ < 0.01
    ((6, 1), True)
    """

    n_components: Count | None = None
    _: KW_ONLY
    init: Any = None
    max_iter: Count = 500
    tol: NonNegative = 1e-3

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        order = np.argsort(labels, kind="stable")
        X, labels = centred(X[order]), labels[order]
        solution = minimize(
            partial(_objective, X=X, labels=labels, n_jobs=self.n_jobs),
            self._start(X, labels),
            tol=self.tol,
            max_iter=self.max_iter,
            floor=1.0,
            spreads=X.std(axis=0),
        )
        self.components_ = principal_axes(solution.x)
        return solution

    def _start(self, X: Array, labels: Array) -> Array:
        if self.init is not None:
            return given_start(self.init, X.shape[1], self.n_components)
        count = count_components(self.n_components, X)
        L = np.eye(count) if count == X.shape[1] else discriminants(X, labels, count)
        L = L * math.sqrt(_START_VARIANCE / (X @ L.T).var(axis=0).sum())
        if L.size > 1:
            return L
        # Only the scale is left to learn, and a scan finds the best of its local minima.
        return min((L * s for s in _SCALES), key=lambda L: _objective(L, X, labels, self.n_jobs)[0])


def _objective(L: Array, X: Array, labels: Array, n_jobs: int | None) -> tuple[float, Array]:
    """Return the mean probability of error and its gradient, for rows sorted by class."""
    squares = all_distances(X @ L.T)
    starts, stops = np.searchsorted(labels, labels), np.searchsorted(labels, labels, "right")

    def of_band(rows: slice) -> tuple[float, Array]:
        odds = squares.new_block(rows, slice(None))
        itself = np.arange(len(odds)), np.arange(rows.start, rows.stop)
        odds[itself] = np.inf
        _to_odds(odds, odds.min(axis=1))
        correct = _to_weights(odds, odds.sum(axis=1), starts[rows], stops[rows])
        return correct, block_scatter(X, rows, odds)

    correct, spread = sum_bands(of_band, len(X), n_jobs)
    return 1 - correct / len(X), -2 / len(X) * L @ spread


@kernel
def _to_odds(distances: Array, least: Array) -> None:
    """Replace d by ``exp(least - d)``, as the 256th power of a Taylor series, to 10 digits.

    Unlike the library's exponential, which takes half of a fit, this loop is vectorised.
    """
    for i in range(len(distances)):
        row, shift = distances[i], least[i]
        for j in range(len(row)):
            t = max(shift - row[j], _LOWEST_EXPONENT) / 256
            square = t * t
            low = (1 + t) + square * (1 / 2 + t * (1 / 6))
            middle = (1 / 24 + t * (1 / 120)) + square * (1 / 720 + t * (1 / 5040))
            high = 1 / 40320 + t * (1 / 362880)
            odds = low + square * square * (middle + square * square * high)
            for _ in range(8):
                odds *= odds
            row[j] = odds


@kernel
def _to_weights(odds: Array, totals: Array, starts: Array, stops: Array) -> float:
    """Turn odds into ``p_ij (p_i - [same class])``, and return the sum of the p_i."""
    correct = 0.0
    for i in range(len(odds)):
        row, total = odds[i], totals[i]
        p = row[starts[i] : stops[i]].sum() / total
        correct += p
        _scale(row[: starts[i]], p / total)
        _scale(row[starts[i] : stops[i]], (p - 1) / total)
        _scale(row[stops[i] :], p / total)
    return correct


@helper
def _scale(values: Array, factor: float) -> None:
    """Multiply in place. Assigning to a slice would take numba seconds to compile."""
    for j in range(len(values)):
        values[j] *= factor
