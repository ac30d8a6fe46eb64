"""Sums over pairs of rows, and factors of positive semidefinite matrices.

Every gradient here is a sum ``sum_p w_p z_p z_p'`` over differences z of rows. It equals
``X' Lap X`` for the Laplacian of the weighted pairs, so no outer product is ever formed.
"""

from __future__ import annotations

import numpy as np

from ..core._jit import kernel
from ..core._table import Array


@kernel
def pair_distances(Z: Array, pairs: Array) -> Array:
    """Return the squared distance between rows i and j of `Z`, for each pair (i, j)."""
    result = np.empty(len(pairs))
    width = Z.shape[1]
    for p in range(len(pairs)):
        u, v = Z[pairs[p, 0]], Z[pairs[p, 1]]
        a = b = c = d = 0.0  # four sums, so that no addition waits for the one before
        for quarter in range(width // 4):
            k = 4 * quarter
            a += (u[k] - v[k]) ** 2
            b += (u[k + 1] - v[k + 1]) ** 2
            c += (u[k + 2] - v[k + 2]) ** 2
            d += (u[k + 3] - v[k + 3]) ** 2
        for k in range(width - width % 4, width):
            a += (u[k] - v[k]) ** 2
        result[p] = (a + b) + (c + d)
    return result


@kernel
def laplacian_product(Z: Array, pairs: Array, weights: Array) -> Array:
    """Return ``Lap Z``: half the gradient in `Z` of ``weights @ pair_distances(Z, pairs)``."""
    result = np.zeros(Z.shape)
    for p in range(len(pairs)):
        weight = weights[p]
        if weight != 0:
            u, v = Z[pairs[p, 0]], Z[pairs[p, 1]]
            of_u, of_v = result[pairs[p, 0]], result[pairs[p, 1]]
            for k in range(len(u)):
                of_u[k] += weight * (u[k] - v[k])
            for k in range(len(u)):
                of_v[k] -= weight * (u[k] - v[k])
    return result


def scatter(X: Array, pairs: Array) -> Array:
    """Return the sum of ``z z'`` over the differences z of some pairs of centred rows."""
    return X.T @ laplacian_product(X, pairs, np.ones(len(pairs)))


def block_scatter(X: Array, rows: slice, weights: Array) -> Array:
    """Return the sum of ``weights[i, j] z z'`` from some rows i to every row j.

    The weights of each i must sum to zero, as those of a softmax or a ranking do.
    """
    cross = X[rows].T @ (weights @ X)
    return (X.T * weights.sum(axis=0)) @ X - cross - cross.T


def centred(X: Array) -> Array:
    """Subtract the mean, in such a way that a constant column becomes exactly zero."""
    shifted = X - X[0]
    return shifted - shifted.mean(axis=0)


def reciprocal(values: Array) -> Array:
    """Return ``1 / values``, and 0 where a value is 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def factor(matrix: Array, *, inverse: bool = False) -> Array:
    """Return L of full row rank such that ``L'L`` is a PSD matrix, or inverts it on its range.

    The rank is judged after scaling to a unit diagonal, so that it does not depend on units.
    """
    scale = np.sqrt(np.maximum(np.diag(matrix), 0))
    values, vectors = np.linalg.eigh(matrix * np.outer(reciprocal(scale), reciprocal(scale)))
    kept = values > 1e-12 * values[-1]
    if not kept.any():
        return np.zeros((1, len(matrix)))
    roots, axes = np.sqrt(values[kept])[:, None], vectors[:, kept].T
    return axes / roots * reciprocal(scale) if inverse else axes * roots * scale


def principal_axes(L: Array) -> Array:
    """Rotate the outputs of L to be orthogonal and of falling norm. ``L'L`` stays as it is."""
    _, values, axes = np.linalg.svd(L, full_matrices=False)
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return (values * signs)[:, None] * axes


def with_ridge(matrix: Array, X: Array, ridge: float) -> Array:
    """Add a share of each feature's variance, the share being `ridge` times the usual one."""
    variances = X.var(axis=0)
    shares = (np.diag(matrix) * reciprocal(variances))[variances > 0]
    return matrix + ridge * (shares.mean() if shares.any() else 1.0) * np.diag(variances)
