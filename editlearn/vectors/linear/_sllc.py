"""A bilinear similarity that is good for linear classification."""

from __future__ import annotations

from dataclasses import KW_ONLY

import numpy as np

from ..._errors import InputError, brief
from ...core._state import stored
from ...fitting._estimator import Count, Positive, estimator
from ...runtime._arrays import Array
from ...similarity._landmarks import random_landmarks
from ...similarity._path import class_signs
from ...similarity._programme import Programme, Separator
from ..solvers._descent import SolverResult
from ..solvers._hinge_programmes import support_vector_machine
from ._landmark_classifier import LandmarkClassifier, summed


@stored(reasonable="reasonable_")
@estimator
class SLLC(LandmarkClassifier):
    """Similarity learning for linear classification (Bellet, Habrard and Sebban 2012).

    It makes ``K = x' M y`` as good as it can be in hinge loss: on average, a row should be more
    similar by gamma to the reasonable rows R of its own class than to those of the other::

        minimise  mean_i [1 - y_i mean_{j in R} y_j K(x_i, x_j) / gamma]+  +  beta ||M||_F^2

    With m the mean of ``y_j x_j``, the optimum is ``M = gamma w m' / |m|^2`` for the w of a linear
    SVM without a bias, which is how it is found. M has rank one, so the classifier on K needs a
    single landmark. Wrap the rows in `KernelPCA` for a nonlinear one, as the paper does. With
    more than two classes, each is set against the rest, and `similarity` is the mean of theirs.

    Parameters
    ----------
    gamma : float, default=0.01
        The margin. Predictions depend mainly on ``beta * gamma ** 2``.
    beta : float, default=0.01
    n_reasonable : int, optional
        R is a random sample of this many rows; all of them by default.
    fit_intercept : bool, default=True
        Add a constant to the classifier's scores, once M is learned. The paper has none.
    normalize : bool, default=True
        Centre the features, give them equal ranges, and scale the rows to a norm of at most 1.
    n_jobs, random_state, verbose
        As for `LMNN`. `random_state` draws R.

    Attributes
    ----------
    matrices_ : ndarray of shape (1 or n_classes, n_features, n_features)
        M, which applies to the scaled rows ``(X - mean_) * scaling_``.
    reasonable_ : ndarray
        The indices of R.
    landmarks_, coef_, intercept_, mean_, scaling_, classes_
        As for `JSL`. Each class uses one landmark.
    objective_, history_, n_iter_, converged_
        The solver counts as one iteration. If it fails, `fit` raises `RuntimeError`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = SLLC().fit(X[::2], y[::2])
    >>> len(model.landmarks_), model.score(X[1::2], y[1::2]) > 0.93
    (1, True)
    """

    gamma: Positive = 0.01
    beta: Positive = 0.01
    _: KW_ONLY
    n_reasonable: Count | None = None
    fit_intercept: bool = True
    normalize: bool = True

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        self._fit_scaling(X)
        rows = self._embed(X)
        self.reasonable_ = chosen = random_landmarks(len(X), self.n_reasonable, rng)
        solutions, matrices, separators = [], [], []
        for signs in class_signs(labels):
            m = signs[chosen] @ rows[chosen] / len(chosen)
            if np.linalg.norm(m) <= 1e-12 * np.abs(rows).max():
                name = brief(self.classes_.tolist()[labels[signs.argmax()]])
                raise InputError(
                    f"The rows of class {name} and the others have the same sum, so every bilinear "
                    "similarity has a margin of 0. Map the rows first, for example with KernelPCA."
                )
            Z, ridge = signs[:, None] * rows, self.beta * self.gamma**2 / (m @ m)
            w = support_vector_machine(Z, ridge)
            objective = np.maximum(1 - Z @ w, 0).mean() + ridge * (w @ w)
            solutions.append(SolverResult(w, [1.0, objective], True))
            matrices.append(self.gamma * np.outer(w, m) / (m @ m))
            separators.append(self._classifier(rows, signs, matrices[-1], m))
        self._keep(X, matrices, separators)
        return summed(solutions)

    def _classifier(self, rows: Array, signs: Array, M: Array, m: Array) -> Separator:
        """Solve the L1 programme. Its columns are proportional, so it needs only the largest."""
        best = np.argmax(np.abs(rows @ m))
        K = self._similarities(rows, rows[[best]], M)
        found = Programme(K, signs, intercept=self.fit_intercept).constrained(1 / self.gamma)
        return found._replace(coef=found.coef * (np.arange(len(rows)) == best))
