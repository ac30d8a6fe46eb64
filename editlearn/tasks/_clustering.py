"""Groups of items around medoids or centroids."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin, clone
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .._combinations import check_use
from .._errors import InputError, InputTypeError, brief
from .._measure import Measure, as_measure, is_edit_metric
from ..core._encoded import Encoded
from ..core._items import as_list, check_column
from ..core._state import Axes, is_vector, needed, require_labels, stored
from ..fitting._estimator import (
    Count,
    ItemEstimator,
    NonNegative,
    Positive,
    check_parameters,
    estimator,
)
from ..fitting._metric import as_generator, thawed
from ..learners._base import EditMetric
from ..learners._baseline import EditDistance
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._progress import show_progress, stage
from ..search._index import Index
from ..similarity._landmarks import sampled_medoids

_BATCH = 512
_SLACK = 1e-9  # so that 3 edits in 100 are an identity of 0.97


@stored(
    metric=needed("metric_", EditMetric),
    labels=needed("labels_", is_vector),
    medoids=needed("medoids_", list),
    medoid_indices=needed("medoid_indices_", is_vector),
    distances=needed("distances_", is_vector),
    column="_column",
)
@estimator
class EditClustering(ClusterMixin, ItemEstimator):
    """Group sequences, trees, graphs or records around some of themselves.

    Given `n_clusters`, it finds k-medoids. Given a `distance_threshold` or `min_identity`, it takes
    the items from the longest to the shortest, as OTU pickers do: each joins the nearest centroid
    so far that is near enough, or else becomes one. Neither holds the matrix of all distances.

    Parameters
    ----------
    metric : edit metric, optional
        Unit costs by default. One that is fitted is used as it is; of another, a clone is fitted.
        Its distances are those of ``pairwise(symmetric=True)``.
    n_clusters : int, optional
        Medoids are sought among 2,000 items at most, or twice this number.
    distance_threshold : float, optional
        The greatest distance from an item to its centroid.
    min_identity : float, optional
        The least ``1 - edits / length of the centroid``, such as 0.97; for unit costs. If the
        metric aligns infixes or the like, the length is the item's own.
    shortlist : int, optional
        Compare each item only with so many centroids, as `nearest` does. That is far faster once
        there are thousands.
    random_state : int, Generator, RandomState or None, default=0
        Draws the sample for k-medoids.

    Attributes
    ----------
    labels_ : ndarray of shape (len(X),)
    medoid_indices_ : ndarray of shape (clusters,)
        The place in `X` of each cluster's medoid or centroid.
    medoids_ : list of items
    distances_ : ndarray of shape (len(X),)
        From each item to its own; with `min_identity`, one minus the identity.
    metric_ : edit metric

    Examples
    --------
    >>> EditClustering(distance_threshold=1).fit_predict(["grey", "colour", "gray", "color"])
    array([1, 0, 1, 0])
    """

    metric: Any = None
    n_clusters: Count | None = None
    distance_threshold: NonNegative | None = None
    _: KW_ONLY
    min_identity: Positive | None = None
    shortlist: int | None = None
    random_state: Any = 0

    def _check_stored(self, axes: Axes) -> None:
        require_labels(self.labels_, len(self.distances_), len(self.medoids_))

    def fit(self, X: Any, y: Any = None, *, counts: Any = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),), optional
            Classes, only for a metric that is still to learn from them.
        counts : array-like of shape (len(X),), optional
            How often each item was seen. Items are then taken from the commonest to the rarest,
            so that a centroid is not a rare misreading. Not for `n_clusters`.

        Returns
        -------
        self
        """
        limit, items = self._limit, as_list(X, "X")
        if len(items) < (self.n_clusters or 1):
            wanted = f"{self.n_clusters:,} clusters" if self.n_clusters else "a cluster"
            raise InputError(f"There are {len(items):,} items, which is too few for {wanted}.")
        counts = None if counts is None else self._checked_counts(counts, len(items))
        self.metric_ = self._fit_metric(X, y)
        encoded = as_measure(self.metric_).encode(items)[0]
        measure = self._measure(encoded)
        with show_progress(measure.verbose):
            if self.n_clusters is None:
                centres, labels, distances = self._greedy(measure, encoded, limit, counts)
            else:
                centres, labels, distances = self._k_medoids(measure, encoded, self.n_clusters)
        labels[centres], distances[centres] = np.arange(len(centres)), 0.0
        self.medoid_indices_, self.medoids_ = centres, [items[row] for row in centres]
        self.labels_, self.distances_ = labels, distances
        check_column(self, X, reset=True)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Find the clusters, and return `labels_`.

        Parameters
        ----------
        X, y
            As for `fit`.

        Returns
        -------
        ndarray of shape (len(X),)
        """
        return self.fit(X, y).labels_

    def predict(self, X: Any) -> Array:
        """Return the cluster of each item's nearest medoid, or -1 if none is near enough.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X),)
        """
        return self._to_medoids(X, 1, self._limit)[1][:, 0]

    def score(self, X: Any, y: Any = None) -> float:
        """Return the adjusted Rand index with some classes, or else the medoid silhouette.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),), optional

        Returns
        -------
        float
            Without `y`, the mean of ``1 - a / b``, for the distances to the two nearest medoids.
        """
        if y is not None:
            found = self.predict(X)
            return adjusted_rand_score(y, np.where(found < 0, -1 - np.arange(len(found)), found))
        a, b = self._to_medoids(X, 2, np.inf)[0].T
        usable = (b > 0) & (b < np.inf)
        return float(np.mean(1 - np.divide(a, b, out=np.ones(len(a)), where=usable)))

    @property
    def _limit(self) -> float:
        given = self.n_clusters, self.distance_threshold, self.min_identity
        if sum(value is not None for value in given) != 1:
            raise InputError("Give one of n_clusters, distance_threshold and min_identity.")
        check_parameters(self)
        if self.distance_threshold is not None:
            return float(self.distance_threshold) * (1 + _SLACK)
        if self.min_identity is None:
            return np.inf
        if self.min_identity > 1:
            raise InputError(
                f"An identity is a share, such as 0.97, and not {self.min_identity:g}."
            )
        return (1 - float(self.min_identity)) * (1 + _SLACK)

    def _checked_counts(self, given: Any, size: int) -> Array:
        if self.n_clusters is not None:
            raise InputError("counts order the centroids, and k-medoids has none. Leave them out.")
        counts = np.asarray(given)
        if counts.shape != (size,) or counts.dtype.kind not in "iuf" or not np.all(counts >= 0):
            raise InputError(
                f"counts must be {size:,} numbers, none of them negative, not {brief(given)}."
            )
        return counts

    def _fit_metric(self, X: Any, y: Any) -> Any:
        metric: Any = EditDistance() if self.metric is None else self.metric
        if isinstance(metric, Measure):  # as the command passes
            return metric
        metric = thawed(metric)
        if not is_edit_metric(metric):
            raise InputTypeError(
                f"metric must be an edit metric such as EditDistance(costs), not {brief(metric)}."
            )
        if metric.known_scale:
            check_column(metric, X)
            return metric
        if self.min_identity is not None and get_tags(metric).requires_fit:
            raise InputError(f"An identity counts edits, so {brief(metric)} has nothing to learn.")
        if y is None and get_tags(metric).requires_fit:
            raise InputError(
                f"{type(metric).__name__} has learned no costs. Fit it first, or pass classes as "
                "y; in a search, wrap a fitted metric in sklearn.frozen.FrozenEstimator."
            )
        return clone(metric).fit(X, y)

    def _measure(self, items: Encoded) -> Measure:
        measure = as_measure(self.metric_).suited_to(items)
        if self.min_identity is None:
            return measure.but(symmetric=True)
        check_use("identity", measure)
        return measure.but(normalize="length")

    def _nearest(
        self, measure: Measure, items: Encoded, centres: Encoded, k: int, limit: float
    ) -> tuple[Array, Array]:
        index = Index(centres, measure)
        return index.nearest(items, k, max_distance=limit, shortlist=self.shortlist)

    def _to_medoids(self, X: Any, k: int, limit: float) -> tuple[Array, Array]:
        check_is_fitted(self, "labels_")
        check_column(self, X)
        items, medoids = as_measure(self.metric_).encode(X, self.medoids_, ("X", "medoids_"))
        return self._nearest(self._measure(medoids), items, medoids, k, limit)

    def _k_medoids(self, measure: Measure, items: Encoded, count: int) -> tuple[Array, ...]:
        def among(rows: Array) -> Array:
            sample = items.take(rows)
            scorer = measure.scorer(sample, sample)
            return _tiling.pairwise(scorer, measure.n_jobs, symmetric=scorer.is_symmetric)

        centres = sampled_medoids(len(items), count, among, as_generator(self.random_state))
        distances, labels = self._nearest(measure, items, items.take(centres), 1, np.inf)
        return centres, np.maximum(labels[:, 0], 0), distances[:, 0]

    def _greedy(
        self, measure: Measure, items: Encoded, limit: float, counts: Array | None
    ) -> tuple[Array, ...]:
        originals, centres = items.originals, list[int]()
        distinct, copies = np.unique(originals, return_counts=True)
        order = distinct[np.lexsort((-copies, -items.sizes[distinct]))]  # then the commonest
        if counts is not None:
            order = order[np.argsort(-np.bincount(originals, counts)[order], kind="stable")]
        labels, distances = np.zeros(len(items), np.intp), np.zeros(len(items))
        with stage("Clustering", len(order)) as advance:
            for rows in (order[part] for part in _tiling.slices(len(order), _BATCH)):
                batch, known = items.take(rows), items.take(np.array(centres, np.intp))
                nearest, found = (a[:, 0] for a in self._nearest(measure, batch, known, 1, limit))
                # Only those that are left over can be centroids for the later ones of this batch.
                left = np.flatnonzero(found < 0)
                for k, d in zip(left, measure.matrix(batch, batch.take(left)).T, strict=True):
                    if found[k] < 0:
                        joins = (np.arange(len(rows)) > k) & (d <= limit) & (d < nearest)
                        joins[k], d[k] = True, 0.0
                        found[joins], nearest[joins] = len(centres), d[joins]
                        centres.append(rows[k])
                labels[rows], distances[rows] = found, nearest
                advance(len(rows))
        return np.array(centres), labels[originals], distances[originals]
