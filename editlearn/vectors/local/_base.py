"""Distances that mix several Mahalanobis matrices, with weights that vary over the space.

The weights belong to one end of a pair: ``d(x, y)^2 = sum_b w_b ||L_b (x - y)||^2``.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core._state import shaped, stored
from ...runtime import _tiling
from ...runtime._arrays import Array
from .._base import VectorMetric
from .._comparison import LazyMatrix, inner_products, squared_distances
from .._linalg import centred, laplacian_product, pair_distances
from ..solvers._models import DistanceModel, Pullback

QUERY, REFERENCE = 0, 1


class Mixture(DistanceModel):
    """The training rows, under a stack of factors. The `owner` of a pair gives the weights."""

    def __init__(self, X: Array, weights: Array, owner: int) -> None:
        self.X, self.weights, self._owner = centred(X), weights, owner

    def distances(self, x: Array, pairs: Array) -> tuple[Array, Pullback]:
        total, parts = np.zeros(len(pairs)), []
        owners = pairs[:, self._owner].copy()
        for L, weights in zip(x, self.weights.T, strict=True):
            shares = weights[owners]
            used = np.flatnonzero(shares)
            Z = self.X @ L.T
            total[used] += shares[used] * pair_distances(Z, pairs[used])
            parts.append((Z, used, shares[used]))

        def pullback(slopes: Array) -> Array:
            return 2 * np.array(
                [
                    laplacian_product(Z, pairs[used], shares * slopes[used]).T @ self.X
                    for Z, used, shares in parts
                ]
            )

        return total, pullback

    def comparison(self, x: Array) -> LazyMatrix:
        # With M the owner's matrix, d(u, v) = sum_b w_b u'M_b u - 2 u'Mv + v'Mv: an inner product.
        norms, pulled = np.empty(self.weights.shape), np.zeros(self.X.shape)
        for b, L in enumerate(x):
            Z = self.X @ L.T
            norms[:, b] = np.einsum("ij,ij->i", Z, Z)
            pulled += self.weights[:, b, None] * (Z @ L)
        others = np.column_stack([self.X, norms, np.ones(len(norms))])
        owners = np.column_stack([-2 * pulled, self.weights, (self.weights * norms).sum(axis=1)])
        sides = (owners, others) if self._owner == QUERY else (others, owners)
        return LazyMatrix(inner_products, *sides)


@stored(
    local_components=shaped("local_components_", "m?d"),
    weights=shaped("weights_", "nm"),
    rows=shaped("_rows", "nd"),
)
class LocalMetric(VectorMetric):
    """A metric under which a row takes the weights of the training row nearest to it."""

    local_components_: Array
    weights_: Array

    _owner: int
    _rows: Array

    def get_mahalanobis_matrices(self) -> Array:
        """Return the matrices that the distance mixes.

        Returns
        -------
        ndarray of shape (n_matrices, n_features, n_features)
        """
        self._require_model()
        return self.local_components_.swapaxes(1, 2) @ self.local_components_

    def _encode(self, X: Array, Y: Array) -> tuple[Array, Array]:
        """Append to each row of the owning side its weights."""
        sides = [X, Y]
        search = LazyMatrix(squared_distances, sides[self._owner], self._rows)
        weights = self.weights_[_tiling.nearest(search, 1, self.n_jobs)[1][:, 0]]
        sides[self._owner] = np.hstack([sides[self._owner], weights])
        return sides[0], sides[1]

    def _compare(self, A: Array, B: Array) -> Array:
        if self._owner == QUERY:
            return np.sqrt(mixed_distances(A, B, self.local_components_))
        return np.sqrt(mixed_distances(B, A, self.local_components_).T, order="C")

    def _compare_rows(self, A: Array, B: Array) -> Array:
        owners, others = (A, B) if self._owner == QUERY else (B, A)
        rows, weights = np.hsplit(owners, [others.shape[1]])
        squares = [(((rows - others) @ L.T) ** 2).sum(axis=1) for L in self.local_components_]
        return np.sqrt((weights.T * squares).sum(axis=0))


def k_means(X: Array, most: int, rng: np.random.Generator) -> Any:
    """Return a fitted `KMeans`, with fewer clusters if there are fewer distinct rows."""
    from sklearn.cluster import KMeans

    radius = np.sqrt(X.var(axis=0).sum()) or 1.0
    count = min(most, len(np.unique((X / radius).round(6), axis=0)))
    return KMeans(count, random_state=int(rng.integers(2**31))).fit(X)


def mixed_distances(owners: Array, others: Array, factors: Array) -> Array:
    """Return squared distances from rows that have their weights appended to rows that do not."""
    rows, weights = np.hsplit(owners, [others.shape[1]])
    total = np.zeros((len(rows), len(others)))
    for L, shares in zip(factors, weights.T, strict=True):
        if len(used := np.flatnonzero(shares)):
            total[used] += shares[used, None] * squared_distances(rows[used] @ L.T, others @ L.T)
    return total
