"""The vocabulary of vector metrics. A subclass says how rows are encoded and compared."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._errors import InputError, check_choice, check_integer, input_errors
from ..core._items import as_signs
from ..core._reading import check_reading
from ..core._state import Axes, shaped, stored
from ..fitting._estimator import forget_fit
from ..fitting._metric import Metric, typical_scale, without_names
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._limits import check_memory
from ._checks import as_vectors, check_columns, split_tuples
from ._comparison import LazyMatrix, squared_distances
from ._threshold import STRATEGIES, best_threshold

_SCALE_PAIRS = 1000


@stored(
    n_features_in="n_features_in_",
    feature_names_in="feature_names_in_",
    scale="scale_",
    threshold="threshold_",
)
class VectorMetric(Metric):
    """A dissimilarity between the rows of 2-D arrays."""

    n_jobs: int | None
    n_features_in_: int
    feature_names_in_: Array

    _takes_sparse = False
    _takes_negative = True

    @property
    def _has_one_space(self) -> bool:
        """Whether references have the same features as queries."""
        return True

    def _check_stored(self, axes: Axes) -> None:
        axes["d"] = getattr(self, "n_features_in_", None)

    def pairwise(self, X: Any, Y: Any = None) -> Array:
        """Return the dissimilarity from each row of `X` to each row of `Y`.

        Parameters
        ----------
        X, Y : array-like of shape (n_rows, n_features)
            `Y` defaults to `X`.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        A, B = self._encode_both(X, X if Y is None else Y, ("X", "Y"))
        size = A.shape[0], B.shape[0]
        check_memory(8 * size[0] * size[1], f"A matrix of shape {size}", "Use nearest instead.")
        return _tiling.pairwise(LazyMatrix(self._compare, A, B), self.n_jobs)

    def paired(self, X: Any, Y: Any) -> Array:
        """Return the dissimilarity from ``X[k]`` to ``Y[k]``, for each k.

        Parameters
        ----------
        X, Y : array-like of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        A, B = self._encode_both(X, Y, ("X", "Y"))
        if A.shape[0] != B.shape[0]:
            raise InputError(
                f"X has {A.shape[0]} rows but Y has {B.shape[0]}. Give as many of each, or use "
                "pairwise."
            )
        return self._compare_rows(A, B)

    def nearest(self, queries: Any, corpus: Any, k: int = 1) -> tuple[Array, Array]:
        """Find each query's `k` nearest rows of `corpus`, without holding all dissimilarities.

        Parameters
        ----------
        queries, corpus : array-like of shape (n_rows, n_features)
        k : int, default=1

        Returns
        -------
        distances, indices : ndarray of shape (len(queries), k)
            Nearest first, with ties going to the lower index. A missing neighbour is (inf, -1).
        """
        check_integer("k", k, 1)
        A, B = self._encode_both(queries, corpus, ("queries", "corpus"))
        check_memory(32 * A.shape[0] * k, f"{k:,} neighbours of each query", "Lower k.")
        return _tiling.nearest(LazyMatrix(self._compare, A, B), k, self.n_jobs)

    def get_metric(self) -> Callable[[Any, Any], float]:
        """Return the dissimilarity as a function of two vectors, for scikit-learn's `metric=`.

        Later fits do not change it. `transform` or `pairwise` is much faster where it can serve.

        Returns
        -------
        callable
        """
        self._require_model()
        return partial(_between, deepcopy(without_names(self)))

    def calibrate_threshold(
        self,
        pairs: Any,
        y: Any,
        *,
        strategy: Literal["accuracy", "balanced_accuracy", "f1"] = "accuracy",
        min_precision: float | None = None,
    ) -> Self:
        """Set `threshold_`, the dissimilarity up to which `predict_pairs` answers "similar".

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
            Preferably not those that the metric was fitted on.
        y : array-like of shape (n_pairs,)
            +1 for a similar pair, -1 for a dissimilar one.
        strategy : {"accuracy", "balanced_accuracy", "f1"}, default="accuracy"
            The score to maximise.
        min_precision : float, optional
            Consider only thresholds at which this share of the accepted pairs is similar.

        Returns
        -------
        self
        """
        check_choice("strategy", strategy, STRATEGIES)
        distances = self._of_pairs(pairs)
        similar = as_signs(y, len(distances))
        self.threshold_ = best_threshold(distances, similar, strategy, min_precision)
        return self

    def predict_pairs(self, pairs: Any) -> Array:
        """Return +1 for each pair that is within `threshold_`, and -1 for the others.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        if not hasattr(self, "threshold_"):
            raise NotFittedError("There is no threshold_ yet. Call calibrate_threshold(pairs, y).")
        return np.where(self._of_pairs(pairs) <= self.threshold_, 1, -1)

    def _embed(self, X: Any) -> Any:
        """Map rows to the space in which they are compared."""
        return X

    def _encode(self, X: Any, Y: Any) -> tuple[Any, Any]:
        """Prepare queries and references for `_compare` and `_compare_rows`."""
        A = self._embed(X)
        return A, A if Y is X else self._embed(Y)

    def _compare(self, A: Any, B: Any) -> Array:
        return np.sqrt(squared_distances(A, B))

    def _compare_rows(self, A: Any, B: Any) -> Array:
        return np.linalg.norm(A - B, axis=1)

    def _require_model(self) -> None:
        check_is_fitted(self, "scale_")

    def _read(self, X: Any, name: str, *, reset: bool = False) -> Any:
        """Check vectors. With `reset`, forget the last fit and note their features."""
        array = as_vectors(X, name, allow_sparse=self._takes_sparse, signed=self._takes_negative)
        if reset:
            forget_fit(self)
        check_reading(self, X, reset=reset)
        if reset or hasattr(self, "n_features_in_"):
            named = X if hasattr(X, "columns") else array
            with input_errors(name):
                validate_data(self, named, reset=reset, skip_check_array=True)
        return array

    def _read_tuples(self, tuples: Any, size: int, *, reset: bool = False) -> list[Any]:
        """Check pairs or triplets, and return one matrix for each place in them."""
        name = "pairs" if size == 2 else "triplets"
        reader = self if reset else without_names(self)
        first, *others = split_tuples(tuples, size, name)
        columns = [reader._read(first, f"{name}[:, 0]", reset=reset)]
        for place, column in enumerate(others, 1):
            columns.append(reader._read_references(column, f"{name}[:, {place}]"))
        return columns

    def _read_references(self, Y: Any, name: str) -> Any:
        """Check the second side. In a space of its own, its width is left to `_check_widths`."""
        if self._has_one_space:
            return self._read(Y, name)
        return as_vectors(Y, name, allow_sparse=self._takes_sparse)

    def _encode_both(self, X: Any, Y: Any, names: tuple[str, str]) -> tuple[Any, Any]:
        self._require_model()
        first = self._read(X, names[0])
        second = first if Y is X else self._read_references(Y, names[1])
        self._check_widths(first, second, names)
        return self._encode(first, second)

    def _check_widths(self, X: Any, Y: Any, names: tuple[str, str]) -> None:
        check_columns(Y, names[1], X.shape[1], names[0])

    def _of_pairs(self, pairs: Any) -> Array:
        return without_names(self).paired(*self._read_tuples(pairs, 2))

    def _measure_scale(self, X: Any) -> float:
        """Return the median dissimilarity of a fixed sample of pairs of rows."""
        first, second = np.random.default_rng(0).integers(X.shape[0], size=(2, _SCALE_PAIRS))
        return typical_scale(self._compare_rows(*self._encode(X[first], X[second])))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        tags.input_tags.positive_only = not self._takes_negative
        return tags


def _between(metric: VectorMetric, u: Any, v: Any) -> float:
    u, v = (x.reshape(1, -1) if issparse(x) else np.asarray(x).reshape(1, -1) for x in (u, v))
    # scikit-learn calls this once for each pair, so plain vectors bypass the slow checks.
    shape = (1, getattr(metric, "n_features_in_", None))
    plain = all(not issparse(x) and x.dtype == float and x.shape == shape for x in (u, v))
    if plain and metric._takes_negative and metric._has_one_space and np.isfinite(np.vdot(u, v)):
        return float(metric._compare_rows(*metric._encode(u, v))[0])
    return float(metric.paired(u, v)[0])


class EmbeddingMetric(ClassNamePrefixFeaturesOutMixin, TransformerMixin, VectorMetric):
    """A metric that compares rows after mapping them to another space."""

    def transform(self, X: Any) -> Array:
        """Map rows to the space in which the metric compares them.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        self._require_model()
        return self._embed(self._read(X, "X"))

    @property
    def _n_features_out(self) -> int:
        return self._embed(np.ones((1, self.n_features_in_))).shape[1]


@stored(components=shaped("components_", "?d"))
class LinearMetric(EmbeddingMetric):
    """The Euclidean distance after the linear map `components_`."""

    components_: Array

    def get_mahalanobis_matrix(self) -> Array:
        """Return M, such that the squared distance is ``(x - y)' M (x - y)``.

        Returns
        -------
        ndarray of shape (n_features, n_features)
        """
        self._require_model()
        return self._components().T @ self._components()

    def _components(self) -> Array:
        return self.components_

    def _embed(self, X: Array) -> Array:
        return X @ self._components().T
