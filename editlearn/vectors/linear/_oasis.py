"""Online learning of a bilinear similarity."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..._errors import InputError
from ...core._items import as_signs
from ...core._state import shaped, stored
from ...fitting._estimator import Positive, estimator
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._limits import check_memory
from .._bilinear import BilinearMetric, check_sides, unit_rows
from .._checks import check_columns
from .._constraints import default_count, random_triplets
from ._online import OnlineLearner, Pass


@stored(matrix=shaped("matrix_", "d?"))
@estimator
class OASIS(OnlineLearner, BilinearMetric):
    """Online algorithm for scalable image similarity (Chechik, Shalit, Sharma and Bengio 2009).

    It learns ``K(x, y) = x' M y``, starting from the identity. For each triplet (x, near, far)
    in turn, it takes the passive-aggressive step::

        M <- argmin  ||M - current M||^2 / 2 + C [1 - K(x, near) + K(x, far)]+

    M is neither symmetric nor positive semidefinite, so there is no `transform`. `similarity`
    returns K and `pairwise` returns -K. A step touches only the non-zero features, but M itself
    is dense.

    From triplets or pairs, the queries x and the references y may have different features, as
    texts and images do. M is then rectangular, and starts at zero.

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
    matrix_ : ndarray of shape (n_features of x, n_features of y)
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
    C: Positive = 0.1
    normalize: bool = True

    def fit_triplets(self, triplets: Any) -> Self:
        """Learn, in shuffled passes, that each first vector is nearer the second than the third.

        Parameters
        ----------
        triplets : array-like of shape (n_triplets, 3, n_features), or three sparse matrices
            The sparse matrices hold the first, the second and the third members. Give dense
            vectors of two spaces as ``list(zip(queries, near, far))``.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            queries, X, indices = self._read_triplets(triplets, reset=True)
            return self._settle(lambda rng: self._learn(X, rng.permutation(indices)), queries, rng)

    def fit_pairs(self, pairs: Any, y: Any = None) -> Self:
        """Learn, in shuffled passes, from similar and dissimilar pairs of a query and a reference.

        With pairs of both kinds, the hinge of a step is ``[1 - y K(query, reference)]+``. With
        similar pairs alone, each pass makes triplets of them, with another reference at random.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features), or two sparse matrices
            Give dense vectors of two spaces as ``list(zip(queries, references))``.
        y : array-like of shape (n_pairs,), optional
            +1 for a similar pair, -1 for a dissimilar one. By default all are similar.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            queries, references = self._read_tuples(pairs, 2, reset=True)
            count = queries.shape[0]
            similar = as_signs(y, count)
            if not similar.any() or count < 2:
                raise InputError(
                    "OASIS needs two pairs or more, and a similar one (y = +1) among them."
                )
            self._start_matrix(queries.shape[1], references.shape[1])
            # Against a last row of zeros, the hinge of a triplet is that of a pair.
            X, zeros = self._stack([queries, references, np.zeros((1, 1))]), 2 * count

            def one_pass(rng: np.random.Generator) -> float:
                rows = rng.permutation(count)
                own = count + rows
                if similar.all():
                    near, far = own, count + (rows + rng.integers(1, count, count)) % count
                else:
                    near, far = (
                        np.where(similar[rows], own, zeros),
                        np.where(similar[rows], zeros, own),
                    )
                return self._learn(X, np.column_stack([rows, near, far]))

            return self._settle(one_pass, queries, rng)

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
            queries, X, indices = self._read_triplets(triplets, reset=not self._started)
            return self._pass_once(lambda _: self._learn(X, indices), queries, rng)

    def _settle(self, one_pass: Pass, queries: Any, rng: np.random.Generator) -> Self:
        return self._finish(self._pass_until_settled(one_pass, queries, rng), queries)

    def _read_triplets(self, triplets: Any, *, reset: bool) -> tuple[Any, sparse.csr_array, Array]:
        """Return the queries, all the rows, and the triplets as numbers of those rows."""
        queries, near, far = columns = self._read_tuples(triplets, 3, reset=reset)
        check_columns(far, "triplets[:, 2]", near.shape[1], "triplets[:, 1]")
        if reset:
            self._start_matrix(queries.shape[1], near.shape[1])
        self._check_widths(queries, near, ("triplets[:, 0]", "triplets[:, 1]"))
        return queries, self._stack(columns), np.arange(3 * near.shape[0]).reshape(3, -1).T.copy()

    def _stack(self, parts: list[Any]) -> sparse.csr_array:
        """Stack rows of either space, padded to the wider."""
        blocks = [sparse.csr_array(part) for part in parts]
        for block in blocks:
            block.resize(block.shape[0], max(self.matrix_.shape))
        return self._embed(sparse.vstack(blocks, format="csr"))

    @property
    def _has_one_space(self) -> bool:
        """Until there is a matrix, the references may have any width."""
        return hasattr(self, "matrix_") and len(self.matrix_) == self.matrix_.shape[1]

    def _check_widths(self, X: Any, Y: Any, names: tuple[str, str]) -> None:
        check_sides(self.matrix_.shape, X, Y, names)

    def _check_trainable(self, X: Any) -> None:
        """Accept anything: with no scale to estimate, the worst data leaves M as it was."""

    def _start(self, X: Any, rng: np.random.Generator) -> None:
        if not hasattr(self, "matrix_"):  # tuples have set it already, as they tell both widths
            self._start_matrix(X.shape[1], X.shape[1])

    def _start_matrix(self, height: int, width: int) -> None:
        way_out = "Keep fewer features, or hash them into fewer columns."
        check_memory(8 * height * width, f"A matrix for {max(height, width):,} features", way_out)
        self.matrix_ = np.eye(width) if height == width else np.zeros((height, width))

    def _labelled_pass(self, X: Any, labels: Array) -> Pass:
        if hasattr(self, "matrix_") and not self._has_one_space:
            raise InputError(
                f"This OASIS compares two spaces, with a matrix of shape {self.matrix_.shape}, but "
                "labelled rows are of one. Go on with partial_fit_triplets, or fit anew."
            )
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
    where, gap = np.empty(M.shape[1], np.uint32), np.empty(M.shape[1])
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
