"""Online LogDet metric learning."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np

from ..._errors import InputError, input_errors
from ...core._state import shaped, stored
from ...fitting._estimator import Positive, estimator
from ...runtime._arrays import Array
from ...runtime._jit import kernel
from .._base import LinearMetric
from .._checks import as_vectors
from .._constraints import RowPairs
from .._learner import PairLearner
from ..solvers._descent import SolverResult
from ._logdet import as_bounds, prior_factor, typical_distances, warn_if_idle
from ._online import OnlineLearner, Pass


@stored(components=shaped("components_", "dd"), bounds=shaped("bounds_", "?"), eta="eta_")
@estimator
class LEGO(OnlineLearner, PairLearner, LinearMetric):
    """LogDet exact gradient online (Jain, Kulis, Dhillon and Grauman 2008).

    For each pair in turn, with difference z and target distance t, the matrix takes the step::

        M <- argmin  LogDet(M, current M) + (eta / 2) (z'Mz - t^2)^2

    which has a closed form and keeps M positive definite. A similar or dissimilar pair has a
    bound for its target, and counts only when it breaks that bound. The first batch given to
    a `partial_fit` method sets `bounds_`, `eta_` and `scale_`, so make it a typical one.

    Parameters
    ----------
    learning_rate : float, default=0.1
        eta, in units of the median distance between training vectors.
    prior, bounds
        As for `ITML`. The prior is where M starts.
    n_constraints : int, optional
        The number of similar pairs, and of dissimilar ones, that each pass draws from labels:
        by default 10 a row, but from 1,000 to 100,000.
    max_iter : int, default=200
        The most passes that a `fit` method makes. A `partial_fit` method makes one.
    tol : float, default=1e-3
        Stop when three passes fail to beat the best mean loss by this fraction of the first.
    n_jobs, random_state, verbose
        As for `LMNN`. `random_state` draws and shuffles the pairs.

    Attributes
    ----------
    components_ : ndarray of shape (rank of the prior, n_features)
    bounds_ : ndarray of shape (2,)
    eta_ : float
    n_seen_ : int
        The number of pairs so far.
    history_ : ndarray of shape (n_iter_,)
        For each pass of the latest call, the mean of ``(z'Mz - t^2)^2`` before each step.
    scale_, objective_, n_iter_, converged_
        As for `LMNN`. A `partial_fit` method leaves `converged_` false, and does not warn.

    Examples
    --------
    >>> pairs = [[[0, 0], [1, 0]], [[0, 0], [0, 1]]]
    >>> metric = LEGO(tol=1e-9).fit_pairs(pairs, distances=[2, 1.5])
    >>> metric.get_mahalanobis_matrix().round(2)
    array([[4.  , 0.  ],
           [0.  , 2.25]])
    """

    _: KW_ONLY
    learning_rate: Positive = 0.1
    prior: Any = "identity"
    bounds: tuple[float, float] | None = None

    def fit_pairs(self, pairs: Any, y: Any = None, *, distances: Any = None) -> Self:
        """Learn from pairs, in shuffled passes.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
        y : array-like of shape (n_pairs,), optional
            +1 for a similar pair, -1 for a dissimilar one. By default all are similar.
        distances : array-like of shape (n_pairs,), optional
            In place of `y`, the distance (not squared) that each pair should have.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            data = self._read_pairs(pairs, y)
            self._check_trainable(data.X)
            targets = _as_targets(distances, y, data)
            return self._finish(self._fit_pairs(data, rng, targets), data.X)

    def partial_fit_pairs(self, pairs: Any, y: Any = None, *, distances: Any = None) -> Self:
        """Go on learning, in one pass over a batch of pairs in the order given.

        Parameters
        ----------
        pairs, y, distances
            As for `fit_pairs`.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            data = self._read_pairs(pairs, y, reset=not self._started)
            targets = _as_targets(distances, y, data)
            return self._pass_once(lambda _: self._learn(data, targets), data.X, rng)

    def _fit_pairs(
        self, pairs: RowPairs, rng: np.random.Generator, targets: Array | None = None
    ) -> SolverResult:
        solution = self._pass_until_settled(partial(self._shuffled, pairs, targets), pairs.X, rng)
        if targets is None:
            warn_if_idle(solution.history[0], self.bounds_)
        return solution

    def _labelled_pass(self, X: Array, labels: Array) -> Pass:
        return lambda rng: self._shuffled(self._draw_pairs(X, labels, rng), None, rng)

    def _shuffled(self, pairs: RowPairs, targets: Array | None, rng: np.random.Generator) -> float:
        order = rng.permutation(len(pairs.indices))
        return self._learn(pairs.select(order), None if targets is None else targets[order])

    def _start(self, X: Array, rng: np.random.Generator) -> None:
        self.components_ = prior_factor(self.prior, X)
        low, median, high = typical_distances(X @ self.components_.T, rng)
        self.bounds_ = np.array([low, high]) if self.bounds is None else as_bounds(self.bounds)
        self.eta_ = float(self.learning_rate / median**4)

    def _learn(self, pairs: RowPairs, targets: Array | None) -> float:
        if targets is None:
            near, far = self.bounds_**2
            lower, upper = np.where(pairs.similar, 0.0, far), np.where(pairs.similar, near, np.inf)
        else:
            lower = upper = targets**2
        L = self.components_ = self.components_.copy()
        return self._stream(
            lambda part: _update(
                L, pairs.X, pairs.indices[part], lower[part], upper[part], self.eta_
            ),
            len(lower),
            3 * L.size,
        )


def _as_targets(distances: Any, y: Any, pairs: RowPairs) -> Array | None:
    if distances is None:
        return None
    if y is not None:
        raise InputError("Give either y or distances, not both.")
    with input_errors("distances"):
        targets = np.asarray(distances, float)
    if targets.shape != pairs.similar.shape:
        raise InputError(
            f"There are {len(pairs.similar)} pairs but distances has shape {targets.shape}; "
            "give one for each."
        )
    as_vectors(targets[:, None], "distances")
    wrong = (targets < 0) | ((targets > 0) & (pairs.indices[:, 0] == pairs.indices[:, 1]))
    if wrong.any():
        raise InputError(
            f"distances[{wrong.argmax()}] is {targets[wrong.argmax()]}, but a distance is never "
            "negative, and is 0 between identical points."
        )
    return targets


@kernel
def _update(L: Array, X: Array, pairs: Array, lower: Array, upper: Array, eta: float) -> float:
    """Step L for each pair whose squared distance is out of bounds, and sum the losses."""
    loss, z, w, Mz = 0.0, np.empty(X.shape[1]), np.empty(len(L)), np.empty(X.shape[1])
    for p in range(len(pairs)):
        for j in range(len(z)):
            z[j] = X[pairs[p, 0], j] - X[pairs[p, 1], j]
        np.dot(L, z, w)
        h = w @ w
        target = min(max(h, lower[p]), upper[p])
        loss += (h - target) ** 2
        if h == target or h == 0:
            continue
        # The new squared distance s solves 1/s = 1/h + eta (s - target). Of the two forms of
        # the root, take the one that does not cancel.
        t = eta * target * h - 1
        root = math.sqrt(t * t + 4 * eta * h * h)
        s = 2 * h / (root - t) if t < 0 else (t + root) / (2 * eta * h)
        # Stretching the output along w changes L'L by (s - h) / h^2 (Mz)(Mz)'.
        np.dot(w, L, Mz)
        stretch = (math.sqrt(s / h) - 1) / h
        for i in range(len(L)):
            row, weight = L[i], stretch * w[i]
            for j in range(len(row)):
                row[j] += weight * Mz[j]
    return loss
