"""A similarity and a sparse classifier, learned together."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal, Self

import numpy as np

from ...fitting._estimator import Count, NonNegative, Positive, at_least, estimator
from ...runtime._arrays import Array
from ...runtime._limits import check_memory
from ...similarity._path import class_signs
from ...similarity._programme import Programme, Separator
from .._bilinear import row_products
from .._learner import requested
from ..solvers._descent import SolverResult, is_small
from ..solvers._hinge_programmes import l1_step, l2_step
from ._landmark_classifier import LandmarkClassifier, summed

_VARIANCE_FLOOR = 0.1  # of a feature's variance over both classes
_SOLVER_BYTES = 100  # for each coefficient of the matrix step


@estimator
class JSL(LandmarkClassifier):
    """Joint similarity learning (Nicolae, Gaussier, Habrard and Sebban 2015).

    It learns a similarity K_A and a classifier on the similarities to landmarks, which need no
    labels, so it suits few labelled rows and many unlabelled ones::

        minimise  sum_i [1 - y_i sum_j alpha_j K_A(x_i, landmark j)]+  +  penalty |A - R|
        with      |alpha|_1 <= 1 / gamma  and every entry of A in [-1, 1]

    It solves for alpha and A in turn, from A = R. Each step is exact, so the objective never
    rises, but the problem is not jointly convex. If the first alpha has no loss, A stays at R.
    With more than two classes, each is set against the rest with its own A, R and alpha, and
    `similarity` is the mean of theirs.

    Parameters
    ----------
    form : {"bilinear", "mahalanobis"}, default="bilinear"
        ``K = x' A y``, which gives a linear classifier, or ``K = 1 - (x - y)' A (x - y)``, which
        gives a quadratic one. A need not be positive semidefinite.
    gamma : float, default=0.03
        The margin. A larger one regularises more.
    penalty : float, default=0.1
    norm : {"l1", "l2"}, default="l1"
        The entrywise norm of ``A - R``, not squared. "l1" leaves most entries at the prior.
    prior : {"identity", "kl"}, default="identity"
        R. "kl" is diagonal, with each feature's Kullback-Leibler divergence between the classes,
        taken as Gaussian, over the largest such divergence.
    diagonal : bool, default=True
        A full matrix has ``n_features ** 2`` variables, and suits a few dozen features.
    n_landmarks : int, optional
        Take the rows nearest to this many k-means centres. By default every row, labelled or
        not, is a candidate.
    fit_intercept : bool, default=True
        Add an unpenalised constant to the scores. The paper has none.
    normalize : bool, default=True
        Centre the features, give them equal ranges, and scale the rows to a norm of at most 1.
    max_iter : int, default=200
    tol : float, default=1e-4
        Stop when a round gains less than this fraction of the objective.
    n_jobs, random_state, verbose
        As for `LMNN`. `random_state` starts k-means.

    Attributes
    ----------
    matrices_ : ndarray of shape (1 or n_classes, n_features, n_features)
        A, which applies to the scaled rows ``(X - mean_) * scaling_``.
    mean_, scaling_ : ndarray of shape (n_features,)
    landmarks_ : ndarray of shape (n_used, n_features)
        Those in use, as they were given.
    coef_ : ndarray of shape (1 or n_classes, n_used)
        alpha.
    history_ : ndarray of shape (n_iter_ + 1,)
        The objective, summed over the classes, at the first alpha and after each round.
    intercept_, classes_, objective_, n_iter_, converged_

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = JSL().fit(X[::10], y[::10], unlabeled=X[1::2])
    >>> model.score(X, y) > 0.85
    True
    """

    form: Literal["bilinear", "mahalanobis"] = "bilinear"
    _: KW_ONLY
    gamma: Positive = 0.03
    penalty: Positive = 0.1
    norm: Literal["l1", "l2"] = "l1"
    prior: Literal["identity", "kl"] = "identity"
    diagonal: bool = True
    n_landmarks: Annotated[int, at_least(2)] | None = None
    fit_intercept: bool = True
    normalize: bool = True
    max_iter: Count = 200
    tol: NonNegative = 1e-4

    __metadata_request__fit = requested("unlabeled")

    def fit(self, X: Any, y: Any, unlabeled: Any = None) -> Self:
        """Learn from class labels, and from rows without them.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            -1 marks a row as unlabelled, unless the only other label is +1.
        unlabeled : array-like of shape (n_unlabeled, n_features), optional
            Further landmarks, which also count in the scaling.

        Returns
        -------
        self

        Raises
        ------
        RuntimeError
            If a solver stops short of its optimum. The message gives its status.
        """
        with self._fitting() as rng:
            X, labels, pool = self._read_partly_labelled(X, y, unlabeled)
            self._check_size(X, min(len(pool), self.n_landmarks or len(pool)))
            self._fit_scaling(pool)
            landmarks = pool[central_rows(self._embed(pool), self.n_landmarks, rng)]
            rows, scaled = self._embed(X), self._embed(landmarks)
            fits = [self._alternate(rows, signs, scaled) for signs in class_signs(labels)]
            solutions = [solution for solution, _ in fits]
            self._keep(landmarks, [s.x for s in solutions], [separator for _, separator in fits])
            return self._finish(summed(solutions), X)

    def _check_size(self, X: Array, n_landmarks: int) -> None:
        what = f"JSL on {len(X):,} rows of {X.shape[1]:,} features"
        variables = X.shape[1] if self.diagonal else X.shape[1] ** 2
        check_memory(_SOLVER_BYTES * len(X) * variables, what, "Use diagonal=True, or PCA first.")
        check_memory(24 * len(X) * n_landmarks, what, "Set n_landmarks.")

    def _alternate(
        self, X: Array, signs: Array, landmarks: Array
    ) -> tuple[SolverResult, Separator]:
        R = np.diag(kl_prior(X, signs)) if self.prior == "kl" else np.eye(X.shape[1])
        A = R
        separator = self._alpha_step(X, signs, landmarks, A)
        history = [separator.loss]
        for _ in range(self.max_iter):
            value = history[-1]
            if not is_small(value, 0, self.tol):
                moved = self._matrix_step(X, signs, landmarks, separator, R)
                better = self._alpha_step(X, signs, landmarks, moved)
                distance = np.linalg.norm((moved - R).ravel(), 1 if self.norm == "l1" else 2)
                if (found := better.loss + self.penalty * distance) < value:
                    A, separator, value = moved, better, float(found)
            history.append(value)
            if is_small(history[-2] - value, value, self.tol):
                return SolverResult(A, history, True), separator
        return SolverResult(A, history, False), separator

    def _alpha_step(self, X: Array, signs: Array, landmarks: Array, A: Array) -> Separator:
        K = self._similarities(X, landmarks, A)
        return Programme(K, signs, intercept=self.fit_intercept).constrained(1 / self.gamma)

    def _matrix_step(
        self, X: Array, signs: Array, landmarks: Array, separator: Separator, R: Array
    ) -> Array:
        """Return the best A for a fixed alpha, whose scores are ``offset + Q a``."""
        alpha, offset = separator.coef, separator.intercept
        centre = alpha @ landmarks
        if self.form == "bilinear":
            Q = self._products(X, centre)
        else:
            offset += alpha.sum()
            squares = alpha[alpha != 0] @ self._products(*[landmarks[alpha != 0]] * 2)
            Q = self._products(X, centre - alpha.sum() * X) + self._products(centre, X) - squares
        prior = np.diag(R) if self.diagonal else R.ravel()
        step = l1_step if self.norm == "l1" else l2_step
        a = step(signs[:, None] * Q, 1 - signs * (offset + Q @ prior), prior, self.penalty)
        return np.diag(a) if self.diagonal else a.reshape(R.shape)

    def _products(self, U: Array, V: Array) -> Array:
        """Return, for each row, what multiplies the free entries of A in ``u' A v``."""
        if self.diagonal:
            return U * V
        return (U[..., :, None] * V[..., None, :]).reshape(-1, U.shape[-1] ** 2)

    def _similarities(self, A: Array, B: Array, matrix: Array) -> Array:
        return similarities(self.form, A, B, matrix)

    def _compare(self, A: Array, B: Array) -> Array:
        return -self._similarities(A, B, self.matrices_.mean(axis=0))

    def _compare_rows(self, A: Array, B: Array) -> Array:
        if self.form == "bilinear":
            return super()._compare_rows(A, B)
        return -super()._compare_rows(A - B, A - B) - 1


def similarities(form: str, A: Array, B: Array, matrix: Array) -> Array:
    """Return K between scaled rows."""
    if form == "bilinear":
        return A @ matrix @ B.T
    own = row_products(A @ matrix, A)[:, None] + row_products(B @ matrix, B)
    return 1 - own + A @ (matrix + matrix.T) @ B.T


def kl_prior(X: Array, signs: Array) -> Array:
    """Return each feature's divergence of the positive class from the other, over the largest."""
    positive, negative = X[signs > 0], X[signs < 0]
    floor = np.where(np.ptp(X, axis=0) > 0, _VARIANCE_FLOOR * X.var(axis=0), 1)
    v1, v2 = np.maximum(positive.var(axis=0), floor), np.maximum(negative.var(axis=0), floor)
    gap = positive.mean(axis=0) - negative.mean(axis=0)
    divergence = (np.log(v2 / v1) + (v1 + gap**2) / v2 - 1) / 2
    return divergence / divergence.max() if divergence.max() > 0 else np.ones(X.shape[1])


def central_rows(X: Array, count: int | None, rng: np.random.Generator) -> Array:
    """Return the rows nearest to `count` k-means centres, or all if there are no more."""
    distinct = np.sort(np.unique(X, axis=0, return_index=True)[1])
    if count is None or count >= len(distinct):
        return distinct
    from sklearn.cluster import KMeans

    distances = KMeans(count, n_init=1, random_state=rng.integers(2**31)).fit_transform(X)
    return np.unique(distances.argmin(axis=0))
