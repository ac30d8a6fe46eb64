"""Metric learning across two domains."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Annotated, Any, Self

import numpy as np

from ..._errors import InputError
from ...core._state import shaped, stored
from ...fitting._estimator import Count, NonNegative, Positive, at_least, estimator
from ...runtime._arrays import Array
from .._learner import requested
from ..linear._lmnn import LargeMarginLearner
from ..solvers._descent import SolverResult
from ..solvers._models import LinearMap
from ._map import KernelMetric


@stored(kernel_components=shaped("kernel_components_", "?k"), discrepancy="discrepancy_")
@estimator
class DAML(LargeMarginLearner, KernelMetric):
    """Domain adaptation metric learning, after Geng, Tao and Xu (2011).

    It learns from labelled source rows a metric that also suits unlabelled target rows. Both are
    mapped to their joint kernel principal components, where m is the difference of their means.
    Then ``m'Mm`` is the squared maximum mean discrepancy under the metric::

        minimise  LMNN(M) on the source + alignment * (number of target neighbours) * m'Mm

    The regulariser is the paper's idea, but the loss is LMNN's. Only the means are aligned, so
    it does harm if the classes have very different shares in the two domains.

    Parameters
    ----------
    n_neighbors, mu
        As for `LMNN`.
    alignment : float, default=10.0
        At 1, the gap between the domains weighs as much as the mean distance between neighbours.
    kernel, gamma, n_components, n_landmarks
        As for `KernelizedMetric`, but the kernel cannot be precomputed.
    max_iter, tol, n_jobs, random_state, verbose
        As for `LMNN`. `random_state` draws the landmarks.

    Attributes
    ----------
    kernel_components_ : ndarray of shape (n_components, n_components)
        The map of the kernel principal components.
    discrepancy_ : float
        The distance between the means of the two domains, under the metric.
    gamma_, eigenvalues_
        As for `KernelizedMetric`.
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> source = np.array([[0, 0], [0, 1], [2, 0], [2, 1]])
    >>> metric = DAML(1, kernel="linear").fit(source, [0, 0, 1, 1], target=source + [3, 3])
    >>> metric.discrepancy_ < 0.5
    True
    """

    _: KW_ONLY
    alignment: NonNegative = 10.0
    kernel: Any = "rbf"
    gamma: Positive | None = None
    n_components: Count | None = 30
    n_landmarks: Annotated[int, at_least(2)] | None = 2000

    __metadata_request__fit = requested("target")

    def fit(self, X: Any, y: Any, target: Any = None) -> Self:
        """Learn from labelled source rows, for unlabelled target rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        target : array-like of shape (n_target, n_features), optional
            Without it, this is kernelised LMNN.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, labels = self._read_labelled(X, y)
            return self._finish(self._fit(self._with_rows(X, target, "target"), labels, rng), X)

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        """Learn from `X`, whose rows after the labelled ones are the target."""
        if self.kernel == "precomputed":
            raise InputError("DAML cannot take a precomputed kernel. Pass a function instead.")
        self._fit_map(X, rng)
        source, target = np.split(self._features(X), [len(labels)])
        gap = source.mean(axis=0) - (target if len(target) else source).mean(axis=0)
        targets = self._targets(source, labels)
        model = _Aligned(source, gap * np.sqrt(self.alignment * len(targets)))
        solution = self._solve_linear(model, targets, labels)
        self.kernel_components_ = model.components(solution.x)
        self.discrepancy_ = float(np.linalg.norm(solution.x @ gap))
        return solution

    def _embed(self, X: Array) -> Array:
        return self._features(X) @ self.kernel_components_.T


class _Aligned(LinearMap):
    """A linear map, with the penalty ``||L gap||^2``."""

    def __init__(self, X: Array, gap: Array) -> None:
        super().__init__(X, np.outer(gap, gap))
        self._gap = gap

    def penalty(self, x: Array) -> tuple[float, Array]:
        image = x @ self._gap
        return float(image @ image), 2 * np.outer(image, self._gap)
