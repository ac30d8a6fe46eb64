"""Items as vectors of their similarities to landmarks."""

from __future__ import annotations

from collections import Counter
from dataclasses import KW_ONLY
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError
from ..core._state import Axes, needed, require, shaped, stored
from ..display._text import printable, shorten, spelling
from ..fitting._collections import count
from ..fitting._estimator import Count, Positive, check_parameters, estimator
from ..fitting._metric import as_generator
from ..fitting._splits import as_groups
from ..runtime._arrays import Array
from ..runtime._blas import one_thread
from ._constants import COMPONENTS
from ._model import LandmarkModel

_NAME_LENGTH = 60


@stored(
    others=needed("_others", list),
    mean=shaped("mean_", "f"),
    components=shaped("components_", "?f"),
)
@estimator
class SimilarityMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, LandmarkModel):
    """Describe each item by its similarities to landmarks (Balcan, Blum and Srebro 2008).

    Feature j of x is ``2 exp(-d(x, landmark j) / scale_) - 1``. Unlike a kernel, d need be neither
    symmetric nor positive definite, so any vector learner can follow it in a `Pipeline`.

    Parameters
    ----------
    metric : metric estimator, callable, or list of those
        An edit or vector metric, of which a clone is fitted; a trained one, wrapped in
        `sklearn.frozen.FrozenEstimator`; or a function that returns the distance of two items.
        Several metrics share the landmarks, and their features stand side by side.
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
    normalize : bool, default=False
        Normalise an edit metric's distances as `distance` does, so that long items are not far
        from everything. A `scale` is then on that range, from 0 to 1.
    whiten : bool or int, default=False
        Give the leading components of the landmarks' similarities to each other, each divided by
        the root of its eigenvalue (Nystrom's features). Euclidean distances then follow those of
        the metric, as vector learners expect. A number limits the components; True means 100.
    feature_names : {"numbers", "landmarks"}, default="numbers"
        What `get_feature_names_out` names the features after. Components have only numbers.

    Attributes
    ----------
    metric_ : metric estimator
        Of several, the first.
    landmarks_ : list of items, or a matrix of vectors
    landmark_indices_ : ndarray of shape (n_landmarks,)
        Their places in `X` followed by `unlabeled`, or in the given `landmarks`.
    scale_ : float or None
        None if the similarity is not made from a distance, as a bilinear one is not.
    mean_, components_ : ndarray
        With `whiten`, the features are ``(similarities - mean_) @ components_.T``.

    Examples
    --------
    >>> from editlearn import EditDistance
    >>> features = SimilarityMap(EditDistance(), landmarks=["cat", "horse"], scale=2)
    >>> features.fit_transform(["cat", "cart", "house"]).round(2)
    array([[ 1.  , -0.84],
           [ 0.21, -0.73],
           [-0.84,  0.21]])
    """

    metric: Any
    n_landmarks: Count | None = None
    _: KW_ONLY
    landmarks: Any = "random"
    scale: Positive | Literal["auto"] | None = "auto"
    random_state: Any = 0
    normalize: bool = False
    whiten: bool | Count = False
    feature_names: Literal["numbers", "landmarks"] = "numbers"

    def _check_stored(self, axes: Axes) -> None:
        maps = self._maps
        require(all(isinstance(each, SimilarityMap) for each in maps), "a joined map is no map")
        axes["f"] = sum(count(each.landmarks_) for each in maps)

    def fit(self, X: Any, y: Any = None, unlabeled: Any = None, *, groups: Any = None) -> Self:
        """Fit the metric, and choose the landmarks and the scale.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),), optional
            Class labels, if the metric learns from them. -1 marks an item as unlabelled, unless the
            only other label is +1.
        unlabeled : collection of items, optional
            Further candidates for landmarks. A metric whose `fit` takes them, as `LRML`'s does,
            gets them too.
        groups : array-like of shape (len(X),), optional
            For a metric that validates on held-out rows.

        Returns
        -------
        self
        """
        check_parameters(self)
        if self.whiten and self.feature_names == "landmarks":
            raise InputError("Whitened features mix the landmarks. Use feature_names='numbers'.")
        items = self._read(X, "X", reset=True)
        groups = as_groups(groups, count(items))
        self._fit_landmarks(items, y, unlabeled, groups, as_generator(self.random_state))
        shared = {"landmarks": self.landmarks_, "scale": self.scale, "normalize": self.normalize}
        self._others = [SimilarityMap(other, **shared) for other in self._metrics[1:]]
        for other in self._others:
            other.fit(X, y, unlabeled if other._template().takes_unlabeled else None, groups=groups)
        if self.whiten:
            self._whiten(int(self.whiten) if self.whiten is not True else COMPONENTS)
        return self

    def transform(self, X: Any) -> Array:
        """Return the similarity of each item to each landmark, or the whitened components.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X), features)
        """
        check_is_fitted(self, "scale_")
        items = self._read(X, "X")
        parts = [each._similarities(items) for each in self._maps]
        K = np.hstack(parts) if parts[1:] else parts[0]
        return (K - self.mean_) @ self.components_.T if hasattr(self, "components_") else K

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return a distinct name for each feature, as `feature_names` says.

        Parameters
        ----------
        input_features : array-like of str, optional
            Only checked against the names seen in `fit`.

        Returns
        -------
        ndarray of str
        """
        numbered = super().get_feature_names_out(input_features)
        if self.feature_names != "landmarks" or hasattr(self, "components_"):
            return numbered
        names = [*map(_name, self.landmarks_, self.landmark_indices_)]
        if len(self._maps) > 1:
            names = [f"{type(m.metric_).__name__}: {name}" for m in self._maps for name in names]
        uses = Counter(names)
        return np.array([n if uses[n] == 1 else f"{n} ({k})" for k, n in enumerate(names)], object)

    @property
    def _metrics(self) -> list[Any]:
        return list(self.metric) if isinstance(self.metric, list | tuple) else [self.metric]

    @property
    def _maps(self) -> list[SimilarityMap]:
        """One for each metric."""
        return [self, *self._others]

    def _template(self) -> Any:
        return self._as_metric((self._metrics or [self.metric])[0])

    def _whiten(self, most: int) -> None:
        parts = [each._similarities(self.landmarks_) for each in self._maps]
        # 2 exp(-d) - 1 is a kernel only once that 1 is taken away, which centring does.
        centring = np.eye(len(parts[0])) - 1 / len(parts[0])
        K = centring @ np.mean(parts, axis=0) @ centring
        with one_thread():
            values, vectors = np.linalg.eigh((K + K.T) / 2)
        kept = np.flatnonzero(values > max(1e-6 * values[-1], 1e-12))[::-1][:most]
        if not len(kept):
            raise InputError("The landmarks are all alike, so there is nothing to whiten.")
        axes = vectors[:, kept] / np.sqrt(values[kept])
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))])
        self.mean_ = np.hstack(parts).mean(axis=0)
        self.components_ = np.tile(axes.T, len(parts)) / len(parts)

    @property
    def _n_features_out(self) -> int:
        if hasattr(self, "components_"):
            return len(self.components_)
        return len(self._maps) * len(self.landmark_indices_)


def _name(landmark: Any, index: int) -> str:
    text = spelling(landmark)
    return shorten(printable(text), _NAME_LENGTH) if text else f"landmark {index}"
