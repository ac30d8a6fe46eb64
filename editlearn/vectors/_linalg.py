"""Sums over pairs of rows, and factors of positive semidefinite matrices.

Every gradient here is a sum ``sum_p w_p z_p z_p'`` over differences z of rows. It equals
``X' Lap X`` for the Laplacian of the weighted pairs, so no outer product is ever formed.
"""

from __future__ import annotations

import numpy as np

from ..runtime._arrays import Array
from ..runtime._jit import kernel
from ..runtime._simd import fma, lane_array, lane_count, load, splat, store

_LANES = lane_count(np.float64)


def pair_distances(Z: Array, pairs: Array) -> Array:
    """Return the squared distance between rows i and j of `Z`, for each pair (i, j)."""
    return _pair_distances(_in_lanes(Z), pairs, lane_array((1,), np.float64))


def laplacian_product(Z: Array, pairs: Array, weights: Array) -> Array:
    """Return ``Lap Z``: half the gradient in `Z` of ``weights @ pair_distances(Z, pairs)``."""
    rows = _in_lanes(Z)
    result = lane_array(rows.shape[:2], np.float64)
    _add_laplacian_product(rows, pairs, weights, result)
    return result.reshape(len(Z), -1)[:, : Z.shape[1]]


def _in_lanes(Z: Array) -> Array:
    """Pad each row with zeros to a whole number of vectors."""
    rows = lane_array((len(Z), -(-Z.shape[1] // _LANES)), np.float64)
    rows.reshape(len(Z), -1)[:, : Z.shape[1]] = Z
    return rows


@kernel
def _pair_distances(rows: Array, pairs: Array, scratch: Array) -> Array:
    result = np.empty(len(pairs))
    for p in range(len(pairs)):
        i, j, sums = pairs[p, 0], pairs[p, 1], splat(rows, 0.0)
        for k in range(rows.shape[1]):
            z = load(rows, (i, k)) - load(rows, (j, k))
            sums = fma(z, z, sums)
        store(scratch, 0, sums)
        even = odd = 0.0
        for lane in range(0, _LANES, 2):
            even += scratch[0, lane]
            odd += scratch[0, lane + 1]
        result[p] = even + odd
    return result


@kernel
def _add_laplacian_product(rows: Array, pairs: Array, weights: Array, result: Array) -> None:
    for p in range(len(pairs)):
        if weights[p] != 0:
            i, j = pairs[p, 0], pairs[p, 1]
            for k in range(rows.shape[1]):
                pull = (load(rows, (i, k)) - load(rows, (j, k))) * weights[p]
                store(result, (i, k), load(result, (i, k)) + pull)
                store(result, (j, k), load(result, (j, k)) - pull)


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
