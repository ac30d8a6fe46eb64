"""Comparing every row of one array with every row of another, as a job for the tiling layer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._jit import kernel
from ..runtime._tiled import Tiled
from ._checks import check_columns
from ._linalg import centred


@dataclass(eq=False)
class LazyMatrix(Tiled):
    """The matrix ``compare(queries, references)``, which need never be held whole."""

    compare: Callable[[Any, Any], Array]
    queries: Any
    references: Any

    pair_speed = 2e9  # features a second: about one a cycle, which a matrix product beats
    tile_shape = 256, 2048  # 4 MiB. The last bits of a matrix product can depend on its shape.
    is_local = True  # a fit makes many searches, each too short to repay a round trip

    @property
    def shape(self) -> tuple[int, int]:
        return self.queries.shape[0], self.references.shape[0]

    def extents(self) -> tuple[Array, Array]:
        rows, columns = self.shape
        features = 1 + self.queries.size / max(rows, 1)  # a sparse size counts no zeros
        return np.broadcast_to(features, rows), np.broadcast_to(1.0, columns)

    def pairs(self, first: Array, second: Array) -> Array:
        pairs = zip(first, second, strict=True)
        return np.array([self.new_block(slice(i, i + 1), slice(j, j + 1)).item() for i, j in pairs])

    def new_block(self, rows: slice, columns: slice, dtype: DTypeLike = np.float64) -> Array:
        return self.compare(self.queries[rows], self.references[columns])

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        out[:] = self.new_block(rows, columns)

    def between(self, rows: Array, columns: Array) -> LazyMatrix:
        """Keep some rows and columns."""
        return LazyMatrix(self.compare, self.queries[rows], self.references[columns])


def sum_bands(
    work: Callable[[slice], tuple[float, Array]], count: int, n_jobs: int | None
) -> tuple[float, Array]:
    """Sum a loss and its gradient over the bands of rows of a `count`-by-`count` matrix."""
    results = _tiling.map_bands(work, count, n_jobs, count)
    loss, gradient = next(results)
    for band_loss, band_gradient in results:
        loss += band_loss
        gradient += band_gradient
    return loss, gradient


def inner_products(A: Any, B: Any) -> Array:
    """Return the inner product of each row of `A` with each row of `B`."""
    products = A @ B.T
    return products if isinstance(products, np.ndarray) else products.toarray()


def all_distances(Z: Array, slack: float = 0.0) -> LazyMatrix:
    """Compare the rows of `Z` by squared distance, as one matrix product: fast, with round-off.

    The product is in single precision if that should be accurate to within `slack`.
    """
    Z = centred(Z)
    norms, ones = np.einsum("ij,ij->i", Z, Z), np.ones(len(Z))
    dtype = np.float32 if 4e-6 * norms.max() < slack else np.float64
    sides = np.column_stack([-2 * Z, norms, ones]), np.column_stack([Z, ones, norms])
    return LazyMatrix(inner_products, *(side.astype(dtype, copy=False) for side in sides))


def squared_distances(A: Array, B: Array) -> Array:
    """Return squared distances from differences, so that zeros, ties and symmetry are exact."""
    check_columns(B, "The corpus", A.shape[1], "each query")
    return _squared_distances(np.ascontiguousarray(A), np.ascontiguousarray(B.T))


@kernel
def _squared_distances(A: Array, columns: Array) -> Array:
    result = np.zeros((len(A), columns.shape[1]))
    for start in range(0, len(columns), 16):  # sixteen features of a tile stay in the cache
        for i in range(len(A)):
            sums = result[i]
            for k in range(start, min(start + 16, len(columns))):
                a, column = A[i, k], columns[k]
                for j in range(len(sums)):
                    sums[j] += (a - column[j]) ** 2
    return result
