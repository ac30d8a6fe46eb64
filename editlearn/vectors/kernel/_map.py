"""Kernel principal components, through which a linear learner becomes a nonlinear one."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.linalg import eigh

from ..._errors import InputError, check_choice
from ...core._state import Axes, shaped, stored
from ...fitting._metric import typical_scale
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._limits import check_memory
from .._base import EmbeddingMetric
from .._checks import as_vectors
from .._comparison import squared_distances
from ..linear._logdet import typical_distances

KERNELS = ("rbf", "laplacian", "linear", "poly", "cosine", "precomputed")


@stored(
    landmarks="_landmarks",
    gamma="gamma_",
    eigenvalues=shaped("eigenvalues_", "k"),
    projection=shaped("_projection", "nk"),
    origin=shaped("_origin", "k"),
)
class KernelMetric(EmbeddingMetric):
    """A metric that first maps rows to their kernel principal components."""

    kernel: Any
    gamma: float | None
    n_components: int | None
    n_landmarks: int | None

    def _check_stored(self, axes: Axes) -> None:
        if hasattr(self, "_landmarks") and self.kernel != "precomputed":
            axes.check("the landmarks of a kernel", self._landmarks, "nd")

    def _fit_map(self, X: Array, rng: np.random.Generator) -> None:
        """Diagonalise the centred kernel matrix of the landmarks, and keep its positive part."""
        if not callable(self.kernel):
            check_choice("kernel (unless a function)", self.kernel, KERNELS)
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel must be square in fit, not {X.shape}.")
        count = min(self.n_landmarks or len(X), len(X))
        check_memory(32 * count**2, f"The kernel of {count:,} rows", "Set n_landmarks.")
        chosen = np.sort(rng.choice(len(X), count, replace=False))
        self._landmarks = chosen if self.kernel == "precomputed" else X[chosen]
        self.gamma_ = self.gamma or self._default_gamma(X[chosen], rng)

        K = self._kernel(X[chosen])
        noise = 1e-13 * count * np.abs(K).max()
        means = K.mean(axis=0)
        K = K - means
        K -= K.mean(axis=1, keepdims=True)
        first = max(count - (self.n_components or count), 0)
        values, vectors = eigh((K + K.T) / 2, subset_by_index=(first, count - 1) if first else None)
        kept = np.flatnonzero(values > max(1e-10 * values.max(initial=0), noise))[::-1]
        if not len(kept):
            raise InputError(
                "The centred kernel matrix has no positive eigenvalue. A kernel must be higher "
                "for more similar rows, so convert distances first; or change gamma."
            )
        self.eigenvalues_, vectors = values[kept], vectors[:, kept]
        self._projection = (vectors - vectors.mean(axis=0)) / np.sqrt(self.eigenvalues_)
        self._origin = means @ self._projection

    def _default_gamma(self, X: Array, rng: np.random.Generator) -> float | None:
        if self.kernel == "rbf":
            return float(0.5 / typical_distances(X, rng)[1] ** 2)
        if self.kernel == "laplacian":
            return 1 / typical_scale(np.abs(X - rng.permutation(X)).sum(axis=1))
        return 1 / X.shape[1] if self.kernel == "poly" else None

    def _kernel(self, X: Array) -> Array:
        from sklearn.metrics.pairwise import pairwise_kernels

        if self.kernel == "precomputed":
            return X[:, self._landmarks]
        if self.kernel == "rbf":
            return np.exp(-squared_distances(X, self._landmarks) * self.gamma_)
        if not callable(self.kernel):
            options = {"gamma": self.gamma_, "filter_params": True}
            return pairwise_kernels(X, self._landmarks, self.kernel, **options)
        K = as_vectors(self.kernel(X, self._landmarks), "kernel(X, Y)")
        if K.shape != (len(X), len(self._landmarks)):
            raise InputError(f"kernel(X, Y) must have shape (len(X), len(Y)), not {K.shape}.")
        return K

    def _features(self, X: Array) -> Array:
        """Return the kernel principal components of some rows."""

        def of_band(rows: slice) -> Array:
            return self._kernel(X[rows]) @ self._projection - self._origin

        return np.vstack(
            list(_tiling.map_bands(of_band, len(X), self.n_jobs, len(self._landmarks)))
        )
