"""Items as vectors of their similarities to landmarks."""

from __future__ import annotations

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..core._errors import InputError, check_choice, check_integer, check_number
from ..core._metric import Metric, as_generator, typical_scale
from ..core._state import is_collection, is_scale, needed, stored
from ..runtime._arrays import Array
from ..runtime._limits import check_memory
from ._function import FunctionMetric
from ._landmarks import medoids, random_landmarks
from ._wrapper import MetricWrapper, count, join, take

_MEDOID_SAMPLE = 2000  # items, whose matrix of distances takes 32 MB
_SCALE_PAIRS = 128  # whose median is within about a tenth of a standard deviation of the true one
_MISFIT = 5  # this many scales away, a similarity is within 0.014 of -1
_SATURATED = 20  # and here within the tolerance of a solver


@stored(
    landmarks=needed("landmarks_", is_collection),
    scale=needed("scale_", lambda scale: scale is None or is_scale(scale)),
    landmark_indices="landmark_indices_",
)
class LandmarkModel(MetricWrapper):
    """An estimator that fits a metric, picks landmarks, and compares items with them."""

    n_landmarks: int | None
    landmarks: Any
    scale: float | Literal["auto"] | None
    landmarks_: Any
    landmark_indices_: Array
    scale_: float | None

    def _fit_landmarks(self, items: Any, y: Any, unlabeled: Any, rng: np.random.Generator) -> None:
        if self.n_landmarks is not None:
            check_integer("n_landmarks", self.n_landmarks, 1)
        if self.scale is not None and self.scale != "auto":
            check_number('scale (unless "auto" or None)', self.scale, zero=False)
        pool = self._pool(items, unlabeled)
        self._fit_metric(items, y)
        chosen = self._choose(pool, rng)
        self.landmarks_, self.landmark_indices_ = take(pool, chosen), chosen
        self.scale_ = self._choose_scale(items)

    def _pool(self, items: Any, unlabeled: Any) -> Any:
        """Return the items from which landmarks are picked."""
        if isinstance(self.landmarks, str):
            check_choice("landmarks (unless a collection)", self.landmarks, ("random", "medoids"))
            if unlabeled is None or getattr(unlabeled, "shape", ())[:1] == (0,):
                return items
            if isinstance(unlabeled, list | tuple) and not unlabeled:
                return items
            return join(items, self._read(unlabeled, "unlabeled"))
        if unlabeled is not None:
            raise InputError("The landmarks are given, so unlabeled items have no use. Drop one.")
        given = self._read(self.landmarks, "landmarks")
        if not count(given):
            raise InputError("landmarks is empty. Give at least one item, or 'random'.")
        return given

    def _choose(self, pool: Any, rng: np.random.Generator) -> Array:
        size, wanted = count(pool), self.n_landmarks or count(pool)
        if wanted >= size or not (isinstance(self.landmarks, str) and self.landmarks == "medoids"):
            return random_landmarks(size, wanted, rng)
        sample = random_landmarks(size, max(_MEDOID_SAMPLE, 2 * wanted), rng)
        return sample[medoids(self._comparer.pairwise(take(pool, sample)), wanted)]

    def _choose_scale(self, items: Any) -> float | None:
        metric = self._comparer
        has_its_own = getattr(metric.similarity, "__func__", None) is not Metric.similarity
        if self.scale is None or (self.scale == "auto" and has_its_own):
            return None
        shape = count(items), count(self.landmarks_)
        size = min(_SCALE_PAIRS, 4 * shape[0] * shape[1])
        first, second = np.random.default_rng(0).integers(shape, size=(size, 2)).T
        typical = typical_scale(metric.paired(take(items, first), take(self.landmarks_, second)))
        if self.scale == "auto":
            own = getattr(metric, "scale_", None)
            return float(own) if own and typical < _MISFIT * own else typical
        if typical > _SATURATED * self.scale:
            warnings.warn(
                f"Items are typically {typical:.3g} apart, so at scale={self.scale} most "
                "similarities are the constant -1. Use scale='auto'.",
                stacklevel=4,
            )
        return float(self.scale)

    def _similarities(self, items: Any) -> Array:
        """Compare checked items with `landmarks_`."""
        shape = count(items), count(self.landmarks_)
        if not all(shape):
            return np.zeros(shape)
        what = f"The similarities of {shape[0]:,} items to {shape[1]:,} landmarks"
        check_memory(8 * shape[0] * shape[1], what, "Set n_landmarks, or take fewer items.")
        metric = self._comparer
        is_function = isinstance(metric, FunctionMetric)
        if self.scale_ is None and not is_function:
            return metric.similarity(items, self.landmarks_)
        values = metric.pairwise(items, self.landmarks_)
        if is_function:
            _check_function_values(values, are_distances=self.scale_ is not None)
        if self.scale_ is not None:  # 2 exp(-d / scale) - 1, without a second matrix
            np.exp(np.divide(values, -self.scale_, out=values), out=values)
            np.subtract(np.multiply(values, 2, out=values), 1, out=values)
        return values


def _check_function_values(values: Array, *, are_distances: bool) -> None:
    if are_distances and values.min() < -1e-9:
        raise InputError(
            f"The metric function returned {values.min():.3g}, but a distance cannot be negative. "
            "If it returns similarities, pass scale=None."
        )
    if not are_distances and not np.isfinite(values).all():
        raise InputError("With scale=None the function gives similarities, which must be finite.")


class SimilarityMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, LandmarkModel):
    """Describe each item by its similarities to landmarks (Balcan, Blum and Srebro 2008).

    Feature j of x is ``2 exp(-d(x, landmark j) / scale_) - 1``. Unlike a kernel, d need be neither
    symmetric nor positive definite, so any vector learner can follow it in a `Pipeline`.

    Parameters
    ----------
    metric : metric estimator or callable
        An edit or vector metric, of which a clone is fitted; a trained one, wrapped in
        `sklearn.frozen.FrozenEstimator`; or a function that returns the distance of two items.
    n_landmarks : int, optional
        The most landmarks. By default every candidate is one.
    landmarks : {"random", "medoids"} or collection of items, default="random"
        Draw them from the training items, spread them over those items by k-medoids (on a sample,
        if there are over 2,000), or take these. They need no labels.
    scale : "auto", float or None, default="auto"
        "auto" keeps the metric's own `similarity`, unless it has no scale or one so small that
        most features would be near -1; it then takes the median distance from the training items
        to the landmarks. None keeps the metric's in any case, and takes the values of a function
        as the similarities themselves.
    random_state : int, Generator, RandomState or None, default=0

    Attributes
    ----------
    metric_ : metric estimator
    landmarks_ : list of items, or a matrix of vectors
    landmark_indices_ : ndarray of shape (n_landmarks,)
        Their places in `X` followed by `unlabeled`, or in the given `landmarks`.
    scale_ : float or None
        None if the similarity is not made from a distance, as a bilinear one is not.

    Examples
    --------
    >>> from editlearn import EditDistance
    >>> features = SimilarityMap(EditDistance(), landmarks=["cat", "horse"], scale=2)
    >>> features.fit_transform(["cat", "cart", "house"]).round(2)
    array([[ 1.  , -0.84],
           [ 0.21, -0.73],
           [-0.84,  0.21]])
    """

    def __init__(
        self,
        metric: Any,
        n_landmarks: int | None = None,
        *,
        landmarks: Any = "random",
        scale: float | Literal["auto"] | None = "auto",
        random_state: Any = 0,
    ) -> None:
        self.metric = metric
        self.n_landmarks = n_landmarks
        self.landmarks = landmarks
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, unlabeled: Any = None) -> Self:
        """Fit the metric, and choose the landmarks and the scale.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),), optional
            Class labels, if the metric learns from them.
        unlabeled : collection of items, optional
            Further candidates for landmarks.

        Returns
        -------
        self
        """
        items = self._read(X, "X", reset=True)
        self._fit_landmarks(items, y, unlabeled, as_generator(self.random_state))
        return self

    def transform(self, X: Any) -> Array:
        """Return the similarity of each item to each landmark.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X), n_landmarks)
        """
        check_is_fitted(self, "scale_")
        return self._similarities(self._read(X, "X"))

    @property
    def _n_features_out(self) -> int:
        return len(self.landmark_indices_)
