"""What SLLC and JSL share: a similarity for each class, and a sparse classifier on it."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from ...core._state import stored
from ...runtime._advice import advice
from ...runtime._arrays import Array
from ...similarity._classifier import HyperplaneClassifier
from ...similarity._programme import Separator
from ...similarity._wrapper import read_classes
from .._bilinear import BilinearMetric
from .._learner import Learner
from .._linalg import reciprocal
from ..solvers._descent import SolverResult


@stored(
    classes="classes_",
    mean="mean_",
    scaling="scaling_",
    landmarks="landmarks_",
    coef="coef_",
    intercept="intercept_",
    matrices="matrices_",
)
class LandmarkClassifier(HyperplaneClassifier, Learner, BilinearMetric):
    """Scores ``sum_j alpha_j K(x, landmark j) + b``, on rows scaled into the unit ball.

    With more than two classes each has its own K. As a metric, it is their mean.
    """

    normalize: bool
    matrices_: Array

    _takes_sparse = False

    def _scores(self, X: Any) -> Array:
        self._require_model()
        rows, landmarks = self._embed(self._read(X, "X")), self._embed(self.landmarks_)
        scores = [
            self._similarities(rows, landmarks[coef != 0], matrix) @ coef[coef != 0]
            for matrix, coef in zip(self.matrices_, self.coef_, strict=True)
        ]
        return np.column_stack(scores) + self.intercept_

    def _similarities(self, A: Array, B: Array, matrix: Array) -> Array:
        """Return K between scaled rows."""
        return A @ matrix @ B.T

    def _read_labels(self, y: Any, count: int) -> tuple[Array, Array]:
        self.classes_, labels = read_classes(y, count)
        return self.classes_, labels

    def _fit_scaling(self, X: Array) -> None:
        """Centre the columns, give them one range, and give the longest row the norm 1."""
        self.mean_, self.scaling_ = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if self.normalize:
            self.mean_ = X.mean(axis=0)
            self.scaling_ = reciprocal(np.ptp(X, axis=0))
            self.scaling_ /= np.linalg.norm(self._embed(X), axis=1).max()

    def _keep(self, landmarks: Array, matrices: list[Array], separators: list[Separator]) -> None:
        coef = np.array([separator.coef for separator in separators])
        used = coef.any(axis=0)
        self.landmarks_, self.coef_ = landmarks[used], coef[:, used]
        self.intercept_ = np.array([separator.intercept for separator in separators])
        self.matrices_ = np.array(matrices)
        if not used.any():
            warnings.warn(
                "No landmark is in use, so every row gets the same class. "
                + advice("Lower gamma, or map the rows first, for example with KernelPCA."),
                stacklevel=3,
            )

    def _embed(self, X: Array) -> Array:
        return (X - self.mean_) * self.scaling_

    def _times_matrix(self, A: Array) -> Array:
        return A @ self.matrices_.mean(axis=0)


def summed(solutions: list[SolverResult]) -> SolverResult:
    """Add up the histories of the classes. One that has finished stays at its last value."""
    length = max(len(solution.history) for solution in solutions)
    padded = [np.pad(s.history, (0, length - len(s.history)), "edge") for s in solutions]
    return SolverResult(
        np.empty(0), list(np.sum(padded, axis=0)), all(s.converged for s in solutions)
    )
