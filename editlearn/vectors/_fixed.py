"""Metrics with nothing to learn from labels: the baselines."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils import Tags

from .._errors import InputError, brief, check_number
from ..core._items import as_signs
from ..fitting._estimator import check_parameters, estimator
from ..runtime._arrays import Array
from ._base import LinearMetric, VectorMetric
from ._bilinear import BilinearMetric, check_sides, unit_rows
from ._checks import as_psd_matrix, as_vectors, check_columns
from ._histograms import ChiSquaredMetric, transport_cost
from ._linalg import factor, reciprocal
from .linear._logdet import inverse_covariance_factor


@estimator
class FixedMetric(VectorMetric):
    """A metric that compares rows even unfitted. A fit only notes their features and scale."""

    _: KW_ONLY
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Measure the scale of the data, for `similarity`.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : ignored

        Returns
        -------
        self
        """
        X = self._read(X, "X", reset=True)
        self._prepare(X)
        self._require_model()
        self._check_widths(X, X, ("X", "X"))
        self.scale_ = self._measure_scale(X)
        return self

    def fit_pairs(self, pairs: Any, y: Any = None) -> Self:
        """Measure the scale of the vectors in some pairs, for `similarity`.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
        y : array-like of shape (n_pairs,), optional
            Checked, but not used.

        Returns
        -------
        self
        """
        first, second = self._read_tuples(pairs, 2, reset=True)
        as_signs(y, first.shape[0])
        if not self._has_one_space:
            self._require_model()
            self._check_widths(first, second, ("pairs[:, 0]", "pairs[:, 1]"))
            self.scale_ = self._measure_scale(first)
            return self
        return self.fit((sparse if sparse.issparse(first) else np).vstack([first, second]))

    def _prepare(self, X: Any) -> None:
        """Estimate whatever the metric takes from unlabelled rows."""

    def _require_model(self) -> None:
        check_parameters(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@estimator
class Minkowski(FixedMetric):
    """The distance ``(sum |x - y|^p)^(1/p)``.

    Parameters
    ----------
    p : float, default=2
        At least 1: 1 is Manhattan, 2 is Euclidean and ``inf`` is Chebyshev.
    n_jobs : int, optional
        Threads, as in scikit-learn.

    Examples
    --------
    >>> Minkowski(1).pairwise([[0, 0]], [[3, 4]])
    array([[7.]])
    """

    p: float = 2

    def _require_model(self) -> None:
        super()._require_model()
        if check_number("p", self.p, infinite=True) < 1:
            raise InputError(f"p must be at least 1, not {brief(self.p)}.")

    def _compare(self, A: Array, B: Array) -> Array:
        return super()._compare(A, B) if self.p == 2 else cdist(A, B, "minkowski", p=self.p)

    def _compare_rows(self, A: Array, B: Array) -> Array:
        return np.linalg.norm(A - B, self.p, axis=1)


@estimator
class Mahalanobis(FixedMetric, LinearMetric):
    """The distance ``sqrt((x - y)' M (x - y))``.

    Parameters
    ----------
    matrix : array-like of shape (n_features, n_features), optional
        M, which must be positive semidefinite. By default, `fit` takes the inverse covariance
        of the data, and ignores the directions in which it does not vary.
    n_jobs : int, optional
        Threads, as in scikit-learn.

    Attributes
    ----------
    components_ : ndarray of shape (rank of M, n_features)

    Examples
    --------
    >>> Mahalanobis([[4, 0], [0, 0]]).pairwise([[0, 0]], [[3, 4]])
    array([[6.]])
    """

    matrix: Any = None

    def _prepare(self, X: Array) -> None:
        given = self.matrix is not None
        self.components_ = self._components() if given else inverse_covariance_factor(X)

    def _require_model(self) -> None:
        super()._require_model()
        if self.matrix is None and not hasattr(self, "components_"):
            LinearMetric._require_model(self)

    def _components(self) -> Array:
        if hasattr(self, "components_"):
            return self.components_
        return factor(as_psd_matrix(self.matrix, "matrix"))

    def _embed(self, X: Array) -> Array:
        L = self._components()
        check_columns(X, "The data", L.shape[1], "matrix")
        return X @ L.T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.matrix is None
        return tags


class Cosine(FixedMetric, BilinearMetric):
    """One less the cosine of the angle between two rows, which may be sparse.

    `similarity` is the cosine itself. It is taken as 0 if either row is all zeros.

    Parameters
    ----------
    n_jobs : int, optional
        Threads, as in scikit-learn.

    Examples
    --------
    >>> Cosine().pairwise([[1, 0]], [[2, 0], [0, 3], [-1, 0]])
    array([[0., 1., 2.]])
    """

    def similarity(self, X: Any, Y: Any = None) -> Array:
        """Return the cosine between each row of `X` and each row of `Y`.

        Parameters
        ----------
        X, Y : array-like or sparse matrix of shape (n_rows, n_features)
            `Y` defaults to `X`.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        return 1 - self.pairwise(X, Y)

    def _embed(self, X: Any) -> Any:
        return unit_rows(X)

    def _compare(self, A: Any, B: Any) -> Array:
        return np.clip(1 + super()._compare(A, B), 0, 2)

    def _compare_rows(self, A: Any, B: Any) -> Array:
        return np.clip(1 + super()._compare_rows(A, B), 0, 2)


@estimator
class Bilinear(FixedMetric, BilinearMetric):
    """The similarity ``K = x' M y``, on dense or sparse rows. `pairwise` returns -K.

    Parameters
    ----------
    matrix : array-like of shape (n_features of x, n_features of y), optional
        M, by default the identity. A rectangular one compares vectors of two spaces. It
        needs no `fit`, and takes pairs as ``list(zip(queries, references))``.
    n_jobs : int, optional
        Threads, as in scikit-learn.

    Examples
    --------
    >>> Bilinear([[1, 2, 3]]).similarity([[2]], [[1, 0, 1]])
    array([[8.]])
    """

    matrix: Any = None

    def _check_widths(self, X: Any, Y: Any, names: tuple[str, str]) -> None:
        if self.matrix is None:
            return super()._check_widths(X, Y, names)
        check_sides(as_vectors(self.matrix, "matrix").shape, X, Y, names)

    @property
    def _has_one_space(self) -> bool:
        return self.matrix is None or len(set(as_vectors(self.matrix, "matrix").shape)) == 1

    def _times_matrix(self, A: Any) -> Any:
        return A if self.matrix is None else A @ np.asarray(self.matrix, float)


class ChiSquared(FixedMetric, ChiSquaredMetric):
    """The distance ``sum (x - y)^2 / (x + y) / 2`` between histograms, with 0 / 0 taken as 0.

    Only its square root obeys the triangle inequality.

    Parameters
    ----------
    n_jobs : int, optional
        Threads, as in scikit-learn.

    Examples
    --------
    >>> ChiSquared().pairwise([[1, 0]], [[0.5, 0.5], [0, 1]]).round(3)
    array([[0.333, 1.   ]])
    """


@estimator
class EarthMovers(FixedMetric):
    """The least cost of moving the mass of one histogram to make another.

    Parameters
    ----------
    ground : array-like of shape (n_features, n_features), optional
        The cost of moving a unit of mass from each bin to each bin. By default the bins lie on a
        line, 1 apart, which has a closed form. Otherwise each pair of rows takes a linear
        programme, of some milliseconds.
    normalize : bool, default=False
        Divide each row by its sum. Otherwise all rows must have the same sum.
    n_jobs : int, optional
        Threads, as in scikit-learn.

    Examples
    --------
    >>> EarthMovers().pairwise([[1, 0, 0]], [[0, 1, 0], [0, 0, 1]])
    array([[1., 2.]])
    """

    ground: Any = None
    _: KW_ONLY
    normalize: bool = False

    _takes_negative = False

    def _check_widths(self, X: Array, Y: Array, names: tuple[str, str]) -> None:
        super()._check_widths(X, Y, names)
        if self.ground is not None:
            ground = as_vectors(self.ground, "ground")
            if ground.shape != (X.shape[1],) * 2 or ground.min() < 0:
                raise InputError(
                    f"ground must hold a non-negative cost for each two of the {X.shape[1]} bins, "
                    f"but has shape {ground.shape} and the least value {ground.min():g}."
                )
        for rows, name in zip((X, Y), names, strict=True):
            masses, first = rows.sum(axis=1), X[0].sum()
            wrong = masses == 0 if self.normalize else np.abs(masses - first) > 1e-6 * first
            if wrong.any():
                way_out = f", but {names[0]}[0] to {first:g}. Set normalize=True."
                raise InputError(
                    f"{name}[{wrong.argmax()}] sums to {masses[wrong.argmax()]:g}"
                    + (", so it has no mass to move. Leave it out." if self.normalize else way_out)
                )

    def _embed(self, X: Array) -> Array:
        X = X * reciprocal(X.sum(axis=1, keepdims=True)) if self.normalize else X
        # On a line, the flow past each bin is the difference of the cumulative sums.
        return X.cumsum(axis=1) if self.ground is None else X

    def _compare(self, A: Array, B: Array) -> Array:
        if self.ground is None:
            return cdist(A, B, "cityblock")
        return np.array([self._compare_rows(np.broadcast_to(a, B.shape), B) for a in A])

    def _compare_rows(self, A: Array, B: Array) -> Array:
        if self.ground is None:
            return np.abs(A - B).sum(axis=1)
        ground = np.asarray(self.ground, float)
        return np.array([transport_cost(a, b, ground) for a, b in zip(A, B, strict=True)])
