"""Online learning of a bilinear similarity."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from scipy import sparse

from ...core._state import shaped, stored
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._limits import check_memory
from .._base import estimator
from .._bilinear import BilinearMetric, unit_rows
from .._constraints import default_count, random_triplets
from ._online import OnlineLearner, Pass


@stored(matrix=shaped("matrix_", "dd"))
@estimator
class OASIS(OnlineLearner, BilinearMetric):
    """Online algorithm for scalable image similarity (Chechik, Shalit, Sharma and Bengio 2009).

    It learns ``K(x, y) = x' M y``, starting from the identity. For each triplet (x, near, far)
    in turn, it takes the passive-aggressive step::

        M <- argmin  ||M - current M||^2 / 2 + C [1 - K(x, near) + K(x, far)]+

    M is neither symmetric nor positive semidefinite, so there is no `transform`. `similarity`
    returns K and `pairwise` returns -K. A step touches only the non-zero features, but M itself
    is dense.

    Parameters
    ----------
    C : float, default=0.1
        The largest step.
    normalize : bool, default=True
        Scale every row to unit norm, when learning and when comparing.
    n_constraints : int, optional
        The number of triplets that each pass draws from labels: by default 10 a row, but from
        1,000 to 100,000.
    max_iter, tol, n_jobs, random_state, verbose
        As for `LEGO`.

    Attributes
    ----------
    matrix_ : ndarray of shape (n_features, n_features)
        The `partial_fit` methods change it in place.
    n_seen_ : int
        The number of triplets so far.
    history_ : ndarray of shape (n_iter_,)
        For each pass of the latest call, the mean hinge loss before each step.
    objective_, n_iter_, converged_
        As for `LEGO`.

    Examples
    --------
    >>> metric = OASIS(C=1).partial_fit_triplets([[[1, 0], [0, 1], [1, 0]]])
    >>> metric.similarity([[1, 0]], [[0, 1], [1, 0]])
    array([[1., 0.]])
    """

    _: KW_ONLY
    C: float = 0.1
    normalize: bool = True
    n_constraints: int | None = None
    max_iter: int = 200
    tol: float = 1e-3
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False

    def fit_triplets(self, triplets: Any) -> Self:
        """Learn, in shuffled passes, that each first vector is nearer the second than the third.

        Parameters
        ----------
        triplets : array-like of shape (n_triplets, 3, n_features), or three sparse matrices
            The sparse matrices hold the first, the second and the third members.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, indices = self._stack(self._read_tuples(triplets, 3, reset=True))
            solution = self._pass_until_settled(
                lambda rng: self._learn(X, rng.permutation(indices)), X, rng
            )
            return self._finish(solution, X)

    def partial_fit_triplets(self, triplets: Any) -> Self:
        """Go on learning, in one pass over a batch of triplets in the order given.

        Parameters
        ----------
        triplets
            As for `fit_triplets`.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, indices = self._stack(self._read_tuples(triplets, 3, reset=not self._started))
            return self._pass_once(lambda _: self._learn(X, indices), X, rng)

    def _stack(self, columns: list[Any]) -> tuple[sparse.csr_array, Array]:
        X = sparse.vstack([sparse.csr_array(column) for column in columns], format="csr")
        return self._embed(X), np.arange(X.shape[0]).reshape(3, -1).T.copy()

    def _check_trainable(self, X: Any) -> None:
        """Accept anything: with no scale to estimate, the worst data leaves M as it was."""

    def _start(self, X: Any, rng: np.random.Generator) -> None:
        width = X.shape[1]
        way_out = "Keep fewer features, or hash them into fewer columns."
        check_memory(8 * width**2, f"A matrix for {width:,} features", way_out)
        self.matrix_ = np.eye(width)

    def _labelled_pass(self, X: Any, labels: Array) -> Pass:
        rows = self._embed(sparse.csr_array(X))
        count = self.n_constraints or default_count(len(labels))
        return lambda rng: self._learn(rows, random_triplets(labels, count, rng))

    def _learn(self, X: sparse.csr_array, triplets: Array) -> float:
        M = self.matrix_ = np.require(self.matrix_, requirements=["C", "W"])
        csr = X.indptr.astype(np.intp), X.indices.astype(np.uint32), X.data
        return self._stream(
            lambda part: _update(M, *csr, triplets[part], float(self.C)),
            len(triplets),
            4 * (X.nnz / X.shape[0]) ** 2,
        )

    def _embed(self, X: Any) -> Any:
        return unit_rows(X) if self.normalize else X

    def _times_matrix(self, A: Any) -> Array:
        return A @ self.matrix_


@helper
def _subtract(
    starts: Array, columns: Array, values: Array, near: int, far: int, where: Array, gap: Array
) -> int:
    """Merge two sorted sparse rows into their difference, and return its length."""
    a, b, size = starts[near], starts[far], 0
    while a < starts[near + 1] or b < starts[far + 1]:
        from_a = a < starts[near + 1] and (b == starts[far + 1] or columns[a] <= columns[b])
        from_b = b < starts[far + 1] and (a == starts[near + 1] or columns[b] <= columns[a])
        where[size] = columns[a] if from_a else columns[b]
        gap[size] = (values[a] if from_a else 0.0) - (values[b] if from_b else 0.0)
        a, b, size = a + from_a, b + from_b, size + 1
    return size


@helper
def _sum_of_squares(values: Array) -> float:
    total = 0.0
    for value in values:
        total += value * value
    return total


@kernel
def _update(
    M: Array, starts: Array, columns: Array, values: Array, triplets: Array, C: float
) -> float:
    """Step M for each triplet, by ``min(C, loss / ||V||^2) V`` with ``V = x (near - far)'``."""
    where, gap = np.empty(len(M), np.uint32), np.empty(len(M))
    total = 0.0
    for t in range(len(triplets)):
        size = _subtract(starts, columns, values, triplets[t, 1], triplets[t, 2], where, gap)
        first, last = starts[triplets[t, 0]], starts[triplets[t, 0] + 1]
        loss = 1.0
        for entry in range(first, last):
            row, product = M[columns[entry]], 0.0
            for k in range(size):
                product += row[where[k]] * gap[k]
            loss -= values[entry] * product
        if loss <= 0:
            continue
        total += loss
        norm = _sum_of_squares(values[first:last]) * _sum_of_squares(gap[:size])
        step = min(C, loss / norm) if norm > 0 else 0.0
        for entry in range(first, last):
            row, weight = M[columns[entry]], step * values[entry]
            for k in range(size):
                row[where[k]] += weight * gap[k]
    return total
