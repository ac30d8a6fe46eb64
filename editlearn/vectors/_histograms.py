"""The chi-squared and earth mover's distances."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..runtime._arrays import Array
from ..runtime._jit import kernel
from ._base import VectorMetric
from ._checks import check_columns

_TINY = 1e-300  # added to a denominator, it makes 0 / 0 equal 0 without a branch


class ChiSquaredMetric(VectorMetric):
    """A metric that compares histograms, after any map, by the chi-squared distance."""

    _takes_negative = False

    def _compare(self, A: Array, B: Array) -> Array:
        return chi2_matrix(A, B)

    def _compare_rows(self, A: Array, B: Array) -> Array:
        return ((A - B) ** 2 / (A + B + _TINY)).sum(axis=1) / 2


def chi2_matrix(A: Array, B: Array) -> Array:
    """Return ``sum (a - b)^2 / (a + b) / 2`` for each row a of `A` and each row b of `B`."""
    check_columns(B, "The corpus", A.shape[1], "each query")
    return _chi2_matrix(np.ascontiguousarray(A), np.ascontiguousarray(B.T))


@kernel
def _chi2_matrix(A: Array, columns: Array) -> Array:
    result = np.zeros((len(A), columns.shape[1]))
    for i in range(len(A)):
        sums = result[i]
        for k in range(len(columns)):
            a, column = A[i, k], columns[k]
            for j in range(len(sums)):
                sums[j] += 0.5 * (a - column[j]) ** 2 / (a + column[j] + _TINY)
    return result


@kernel
def chi2_pairs(H: Array, pairs: Array) -> Array:
    """Return the distance between rows i and j of `H`, for each pair (i, j)."""
    result = np.empty(len(pairs))
    for p in range(len(pairs)):
        u, v, total = H[pairs[p, 0]], H[pairs[p, 1]], 0.0
        for k in range(len(u)):
            total += (u[k] - v[k]) ** 2 / (u[k] + v[k] + _TINY)
        result[p] = total / 2
    return result


@kernel
def chi2_gradient(H: Array, pairs: Array, weights: Array) -> Array:
    """Return the gradient in `H` of ``weights @ chi2_pairs(H, pairs)``."""
    result = np.zeros(H.shape)
    for p in range(len(pairs)):
        if weights[p] != 0:
            i, j = pairs[p, 0], pairs[p, 1]
            for k in range(H.shape[1]):
                t = (H[i, k] - H[j, k]) / (H[i, k] + H[j, k] + _TINY)
                result[i, k] += weights[p] * (t - t * t / 2)
                result[j, k] -= weights[p] * (t + t * t / 2)
    return result


def transport_cost(source: Array, sink: Array, ground: Array) -> float:
    """Return the cost of the cheapest flow between two histograms of equal mass."""
    from scipy.optimize import linprog

    mass, costs = source.sum(), ground[np.ix_(source > 0, sink > 0)]
    if not costs.any():
        return 0.0
    m, n = costs.shape
    marginals = sparse.vstack(
        [
            sparse.kron(sparse.eye_array(m), np.ones((1, n))),
            sparse.kron(np.ones((1, m)), sparse.eye_array(n)),
        ]
    )
    # HiGHS has absolute tolerances, so masses and costs are both scaled to about 1.
    shares = np.concatenate([source[source > 0] / mass, sink[sink > 0] / sink.sum()])
    result = linprog(costs.ravel() / costs.max(), A_eq=marginals, b_eq=shares, bounds=(0, None))
    if result.status != 0:
        raise RuntimeError(f"HiGHS failed on a transport problem: {result.message}")
    return max(result.fun, 0.0) * costs.max() * mass
