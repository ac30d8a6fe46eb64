"""The vocabulary of bilinear similarities, on dense or sparse rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from ..runtime import _tiling
from ..runtime._arrays import Array
from ._base import VectorMetric
from ._checks import check_columns
from ._comparison import inner_products
from ._linalg import reciprocal


class BilinearMetric(VectorMetric):
    """The similarity ``K = x' M y``. Its dissimilarity is -K, which may be negative."""

    _takes_sparse = True

    def similarity(self, X: Any, Y: Any = None) -> Array:
        """Return ``x' M y`` for each row x of `X` and each row y of `Y`.

        Parameters
        ----------
        X, Y : array-like or sparse matrix of shape (n_rows, n_features)
            `Y` defaults to `X`. With a rectangular M, it has a feature for each column of M.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        return -self.pairwise(X, Y)

    def _times_matrix(self, A: Any) -> Any:
        """Return ``A M``. It is taken a block at a time, because it is dense even if A is not."""
        return A

    def _compare(self, A: Any, B: Any) -> Array:
        return -inner_products(self._times_matrix(A), B)

    def _compare_rows(self, A: Any, B: Any) -> Array:
        def of_band(rows: slice) -> Array:
            return -row_products(self._times_matrix(A[rows]), B[rows])

        return np.concatenate(list(_tiling.map_bands(of_band, A.shape[0], self.n_jobs, B.shape[1])))

    def _measure_scale(self, X: Any) -> float:
        return 1.0


def check_sides(shape: tuple[int, ...], X: Any, Y: Any, names: tuple[str, str]) -> None:
    """Refuse queries and references that do not fit a matrix of this shape."""
    check_columns(X, names[0], shape[0], "a column of matrix")
    check_columns(Y, names[1], shape[1], "a row of matrix")


def row_products(A: Any, B: Any) -> Array:
    """Return the inner product of each row of `A` with the same row of `B`."""
    return np.asarray((A * B).sum(axis=1)).ravel()


def unit_rows(X: Any) -> Any:
    """Scale each row to unit norm. A row of zeros stays as it is."""
    scales = reciprocal(np.sqrt(row_products(X, X)))
    if sparse.issparse(X):
        values = X.data * np.repeat(scales, np.diff(X.indptr))
        return sparse.csr_array((values, X.indices, X.indptr), X.shape)
    return X * scales[:, None]
