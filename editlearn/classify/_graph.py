"""The graph of nearest neighbours, for estimators that take precomputed distances."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError
from .._measure import is_edit_metric
from ..core._state import is_collection, needed, stored, whole
from ..fitting._collections import count, take
from ..fitting._estimator import Count, NonNegative, check_parameters, estimator
from ..learners._baseline import EditDistance
from ..runtime._arrays import Array
from ..similarity._wrapper import MetricWrapper

_BLOCK = 2**22  # distances held at once: 32 MiB
_SLACK = 1e-9  # of the radius, so that three edits of 0.1 are within 0.3


@stored(items=needed("_items", is_collection), n_samples_fit=needed("n_samples_fit_", whole()))
@estimator
class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MetricWrapper):
    """Turn items into a sparse graph of distances to their nearest training items.

    It suits estimators that take ``metric="precomputed"``, such as DBSCAN and t-SNE. Each row is
    sorted by distance, and a distance of 0 is stored, so duplicates stay neighbours.

    Parameters
    ----------
    metric : metric estimator or callable, optional
        As for `SimilarityMap`; unit costs by default.
    n_neighbors : int, default=5
        As in scikit-learn's `KNeighborsTransformer`, a row of distances has one more, because a
        training item is its own nearest neighbour. Items at an infinite distance are left out.
    radius : float, optional
        Keep every item up to this distance instead, as DBSCAN needs.
    mode : {"distance", "connectivity"}, default="distance"
        Store the distances, or ones.

    Attributes
    ----------
    metric_ : metric estimator
    n_samples_fit_ : int

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> graph = NeighborsTransformer(radius=1).fit_transform(["ab", "ab", "ac", "zzzz"])
    >>> DBSCAN(eps=1, min_samples=3, metric="precomputed").fit_predict(graph).tolist()
    [0, 0, 0, -1]
    """

    metric: Any = None
    n_neighbors: Count = 5
    _: KW_ONLY
    radius: NonNegative | None = None
    mode: Literal["distance", "connectivity"] = "distance"

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the metric, and keep the training items.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),), optional
            Class labels, if the metric learns from them.

        Returns
        -------
        self
        """
        check_parameters(self)
        items = self._read(X, "X", reset=True)
        self._fit_metric(items, y)
        self._items, self.n_samples_fit_ = items.copy(), count(items)
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        """Return the graph from each item to its neighbours among the training items.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        sparse matrix of shape (len(X), n_samples_fit_)
        """
        check_is_fitted(self, "n_samples_fit_")
        check_parameters(self)
        items = self._read(X, "X")
        shape = count(items), self.n_samples_fit_
        if not shape[0]:
            return sparse.csr_matrix(shape)
        radius = self.radius
        sizes, indices, values = (
            self._nearest(items) if radius is None else self._near(items, radius)
        )
        if self.mode == "connectivity":
            values = np.ones(len(values))
        elif values.min(initial=0) < -_SLACK:
            raise InputError(
                f"The metric gives dissimilarities down to {values.min():.3g}, but a graph of "
                "distances cannot hold negative ones. Use mode='connectivity'."
            )
        # Built from its arrays, because conversions drop zeros and sort rows by column.
        return sparse.csr_matrix((np.maximum(values, 0), indices, np.r_[0, sizes.cumsum()]), shape)

    def _nearest(self, items: Any) -> tuple[Array, ...]:
        """Return how many neighbours each item has, and all their indices and distances."""
        k = min(self.n_neighbors + (self.mode == "distance"), self.n_samples_fit_)
        distances, indices = self._comparer.nearest(items, self._items, k)
        found = indices >= 0
        return found.sum(axis=1), indices[found], distances[found]

    def _near(self, items: Any, radius: float) -> tuple[Array, ...]:
        """Do as `_nearest`, for the neighbours within a radius."""
        if is_edit_metric(self.metric_):  # whose index skips the pairs that a bound rules out
            graph = self._comparer.within(items, self._items, radius=radius * (1 + _SLACK))
            found = graph.tocoo()
            return _by_distance(count(items), found.row, found.col, found.data, radius)
        parts = []
        step = max(_BLOCK // self.n_samples_fit_, 1)
        for block in np.split(np.arange(count(items)), range(step, count(items), step)):
            D = self._comparer.pairwise(take(items, block), self._items)
            rows, columns = np.nonzero(radius * (1 + _SLACK) >= D)
            parts.append(_by_distance(len(D), rows, columns, D[rows, columns], radius))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _template(self) -> Any:
        return EditDistance() if self.metric is None else super()._template()

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_


def _by_distance(
    n_rows: int, rows: Array, columns: Array, values: Array, radius: float
) -> tuple[Array, ...]:
    """Return the length of each row, and its columns and values from the nearest on."""
    values = np.minimum(values, radius)  # DBSCAN allows no slack
    order = np.lexsort((columns, values, rows))
    return np.bincount(rows, minlength=n_rows), columns[order], values[order]
