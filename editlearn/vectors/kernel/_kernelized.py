"""Any vector learner, in the feature space of a kernel."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Annotated, Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if

from ..._errors import InputError, InputTypeError, brief
from ...core._items import without_unlabelled
from ...core._state import Axes, stored
from ...fitting._estimator import Count, Positive, at_least, estimator
from ...runtime._arrays import Array
from .._base import EmbeddingMetric, VectorMetric
from .._checks import check_scaled
from .._constraints import index_tuples
from .._learner import Learner
from ..linear._lmnn import LMNN
from ._map import KernelMetric


def _learner_has(method: str) -> Callable[[KernelizedMetric], bool]:
    return lambda self: hasattr(LMNN if self.learner is None else self.learner, method)


class _TransformsIfItsLearnerDoes:
    """Kept apart, because scikit-learn rewraps a transformer's own methods as always present."""

    @available_if(_learner_has("transform"))
    def transform(self: Any, X: Any) -> Array:
        """Map rows to their kernel components, and those by the learner's `transform`."""
        return EmbeddingMetric.transform(self, X)

    @available_if(_learner_has("transform"))
    def fit_transform(self: Any, X: Any, y: Any = None, **options: Any) -> Array:
        """Call `fit`, and then `transform` on the same rows."""
        return self.fit(X, y, **options).transform(X)

    @available_if(_learner_has("transform"))
    def get_feature_names_out(self: Any, input_features: Any = None) -> Array:
        """Name the columns of `transform`."""
        return EmbeddingMetric.get_feature_names_out(self, input_features)


@stored(learner="learner_")
@estimator
class KernelizedMetric(_TransformsIfItsLearnerDoes, Learner, KernelMetric):
    """The KPCA trick (Chatpatanasiri et al. 2010).

    It maps rows to their kernel principal components, and runs a learner on those unchanged. It
    can fit from pairs or triplets, and `transform`, if that learner can.

    Parameters
    ----------
    learner : vector metric, optional
        A clone of it is fitted; `LMNN()` by default. It keeps its own options.
    kernel : str or callable, default="rbf"
        "rbf", "laplacian", "linear", "poly" or "cosine", as in scikit-learn; or a function of
        two 2-D arrays that returns their kernel matrix; or "precomputed", for which each row
        holds an item's similarities to the training items. A matrix that is not symmetric is
        averaged with its transpose, and negative eigenvalues are left out.
    gamma : float, optional
        The coefficient of the kernel. By default, "rbf" and "laplacian" take the median distance
        for their width, and "poly" takes ``1 / n_features``.
    n_components : int or None, default=30
        The most components to keep. None keeps all, which lets most learners overfit.
    n_landmarks : int or None, default=2000
        If there are more rows, the components are those of a random sample of this size. Memory
        is quadratic in it, and time cubic. None uses every row.
    n_jobs, random_state, verbose
        As for `LMNN`. `random_state` draws the landmarks.

    Attributes
    ----------
    learner_ : vector metric
    gamma_ : float or None
    eigenvalues_ : ndarray of shape (n_components,)
    scale_, objective_, history_, n_iter_, converged_
        Those of `learner_`.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from editlearn.vectors import NCA
    >>> X, y = make_circles(100, factor=0.5, noise=0.05, random_state=0)
    >>> radii = KernelizedMetric(NCA(n_components=1)).fit(X, y).transform(X)
    >>> bool(abs(np.corrcoef(radii[:, 0], y)[0, 1]) > 0.9)
    True
    """

    learner: Any = None
    kernel: Any = "rbf"
    _: KW_ONLY
    gamma: Positive | None = None
    n_components: Count | None = 30
    n_landmarks: Annotated[int, at_least(2)] | None = 2000

    @property
    def takes_unlabeled(self) -> bool:
        """Whether the learner's `fit` learns from rows without labels too."""
        return self._clone().takes_unlabeled

    def _check_stored(self, axes: Axes) -> None:
        if hasattr(self, "learner_"):
            axes["k"] = getattr(self.learner_, "n_features_in_", None)

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        """Learn from class labels.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            With a precomputed kernel, the square matrix between the training items.
        y : array-like of shape (n_rows,)
        **options
            Passed on to the learner, or with metadata routing on, routed to it. The rows of
            `unlabeled` and `target` are mapped first.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            learner = self._clone()
            if get_config()["enable_metadata_routing"]:
                options = process_routing(self, "fit", **options)["learner"]["fit"]
            X = self._read(X, "X", reset=True)
            labels = self._marked_labels(X, y) if self.takes_unlabeled else self._labelled(X, y)[1]
            self._fit_map(X, rng)
            return self._adopt(learner.fit(self._features(X), labels, **self._mapped(options, X)))

    @available_if(_learner_has("fit_pairs"))
    def fit_pairs(self, pairs: Any, y: Any = None, **options: Any) -> Self:
        """Learn from similar and dissimilar pairs.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
        y : array-like of shape (n_pairs,), optional
            +1 for a similar pair, -1 for a dissimilar one. By default all are similar.
        **options
            Passed on to the learner, as `distances` is to `LEGO`.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            mapped = self._map_tuples(pairs, 2, rng)
            return self._adopt(self._clone().fit_pairs(mapped, y, **self._mapped(options)))

    @available_if(_learner_has("fit_triplets"))
    def fit_triplets(self, triplets: Any) -> Self:
        """Learn from triplets, in which the first vector is nearer the second than the third.

        Parameters
        ----------
        triplets : array-like of shape (n_triplets, 3, n_features)

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            mapped = self._map_tuples(triplets, 3, rng)
            return self._adopt(self._clone().fit_triplets(mapped))

    def similarity(self, X: Any, Y: Any = None) -> Array:
        """Return the learner's similarity between each row of `X` and each row of `Y`.

        Parameters
        ----------
        X, Y : array-like of shape (n_rows, n_features)
            `Y` defaults to `X`.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        self._require_model()
        mapped = self._features(self._read(X, "X"))
        return self.learner_.similarity(
            mapped, None if Y is None else self._features(self._read(Y, "Y"))
        )

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the route by which the options of `fit` reach the learner.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
        """
        calls = MethodMapping().add(caller="fit", callee="fit")
        calls.add(caller="fit_transform", callee="fit")
        return MetadataRouter(type(self).__name__).add(learner=self.learner, method_mapping=calls)

    def _marked_labels(self, X: Array, y: Any) -> Array:
        """Number the classes from 0, and keep -1 for the rows that it marks as unlabelled."""
        y, labelled, _ = without_unlabelled(y, len(X))
        labels = np.full(len(X), -1)
        labels[labelled] = self._labelled(X[labelled], y)[1]
        return labels

    def _mapped(self, options: dict[str, Any], X: Array | None = None) -> dict[str, Any]:
        """Map the rows among a learner's fit options, which should be scaled as `X` is."""
        mapped = dict(options)
        for name in ("unlabeled", "target"):
            if options.get(name) is not None:
                rows = self._read(options[name], name)
                if X is not None:
                    check_scaled(X, rows, name)
                mapped[name] = self._features(rows)
        return mapped

    def _clone(self) -> Any:
        if self.learner is not None and not isinstance(self.learner, VectorMetric):
            raise InputTypeError(
                f"learner must be a metric of editlearn.vectors, such as LMNN(), not "
                f"{brief(self.learner)}."
            )
        return LMNN(n_jobs=self.n_jobs) if self.learner is None else clone(self.learner)

    def _map_tuples(self, tuples: Any, size: int, rng: np.random.Generator) -> Array:
        if self.kernel == "precomputed":
            raise InputError(
                "Pairs and triplets do not say which item each column of a precomputed kernel "
                "is. Fit from labels, or pass a function as the kernel."
            )
        X, indices = index_tuples(self._read_tuples(tuples, size, reset=True))
        self._check_trainable(X)
        self._fit_map(X, rng)
        return self._features(X)[indices]

    def _adopt(self, learner: Any) -> Self:
        self.learner_ = learner
        for name in ("scale_", "objective_", "history_", "n_iter_", "converged_"):
            if hasattr(learner, name):  # a fixed metric has only the first
                setattr(self, name, getattr(learner, name))
        return self

    def _embed(self, X: Array) -> Array:
        return self.learner_._embed(self._features(X))

    def _encode(self, X: Array, Y: Array) -> tuple[Any, Any]:
        mapped = self._features(X)
        return self.learner_._encode(mapped, mapped if Y is X else self._features(Y))

    def _compare(self, A: Any, B: Any) -> Array:
        return self.learner_._compare(A, B)

    def _compare_rows(self, A: Any, B: Any) -> Array:
        return self.learner_._compare_rows(A, B)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
