"""The vocabulary that every metric shares, whatever it compares."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .._errors import InputError
from ..runtime._advice import advice
from ..runtime._arrays import Array


class UnfittedError(InputError, NotFittedError):
    """A learner was given where a fitted metric is needed."""


class Metric(BaseEstimator, ABC):
    """A dissimilarity that is a scikit-learn estimator. Smaller is nearer."""

    scale_: float

    @property
    def known_scale(self) -> float | None:
        """The `scale_` of a fit, or None if there has been no fit that measured one."""
        return vars(self).get("scale_")

    @property
    def has_own_similarity(self) -> bool:
        """Whether `similarity` is anything but the usual function of the dissimilarity."""
        return type(self).similarity is not Metric.similarity

    @property
    def takes_unlabeled(self) -> bool:
        """Whether `fit` learns from items without labels too."""
        return has_fit_parameter(self, "unlabeled")

    @abstractmethod
    def pairwise(self, X: Any, Y: Any = None) -> Array:
        """Return the dissimilarity from each item of `X` to each item of `Y`."""

    @abstractmethod
    def paired(self, X: Any, Y: Any) -> Array:
        """Return the dissimilarity from ``X[k]`` to ``Y[k]``, for each k."""

    @abstractmethod
    def nearest(self, queries: Any, corpus: Any, k: int = 1) -> tuple[Array, Array]:
        """Return the dissimilarities and indices of each query's `k` nearest items."""

    def similarity(self, X: Any, Y: Any = None) -> Array:
        """Return ``2 exp(-d / scale_) - 1`` for each item of `X` and each item of `Y`.

        It suits use as features. It is not a kernel: its matrix can have negative eigenvalues.

        Parameters
        ----------
        X, Y : collection of items
            `Y` defaults to `X`.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        check_is_fitted(self, "scale_")
        return 2 * np.exp(-self.pairwise(X, Y) / self.scale_) - 1


def thawed(model: Any) -> Any:
    """Return the estimator within a `FrozenEstimator`, and any other as it is."""
    return model.estimator if isinstance(model, FrozenEstimator) else model


def is_metric(value: Any) -> bool:
    """Tell whether a value is a metric, frozen or not."""
    return isinstance(thawed(value), Metric)


def without_names(metric: Any) -> Any:
    """Return a shallow copy of a metric, for vectors that cannot name their features."""
    twin = copy(thawed(metric))
    vars(twin).pop("feature_names_in_", None)
    return twin


def as_generator(random_state: Any) -> np.random.Generator:
    """Read a `random_state` as scikit-learn does, or take a NumPy generator as it is."""
    if isinstance(random_state, np.random.Generator):
        return random_state
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def fixed_pairs(n_rows: int, n_columns: int, count: int) -> Array:
    """Return the rows and the columns of some random pairs, which are the same in every fit."""
    return np.random.default_rng(0).integers((n_rows, n_columns), size=(count, 2)).T.copy()


def typical_scale(dissimilarities: Array) -> float:
    """Return the median of the positive, finite values, or 1 if there are none."""
    usable = dissimilarities[(dissimilarities > 0) & np.isfinite(dissimilarities)]
    return float(np.median(usable)) if len(usable) else 1.0


def warn_unless_converged(learner: Any, way_out: str = "Raise max_iter or tol.") -> None:
    """Warn the caller of `fit` if the fit stopped early."""
    if not learner.converged_:
        message = f"{type(learner).__name__} did not converge in {learner.n_iter_} iterations."
        way_out = advice(way_out, "The model is usable, but another --method may do better.")
        warnings.warn(f"{message} {way_out}", ConvergenceWarning, stacklevel=4)
