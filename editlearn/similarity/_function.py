"""A plain function of two items, as a metric."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from .._errors import InputError, brief
from ..fitting._estimator import estimator
from ..fitting._metric import Metric
from ..runtime._arrays import Array


@estimator
class FunctionMetric(Metric):
    """Calls ``function(a, b)`` for every pair, in both directions: it may be asymmetric."""

    function: Callable[[Any, Any], float]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn nothing."""
        return self

    def pairwise(self, X: Any, Y: Any = None) -> Array:
        """Return the function of each item of `X` and each item of `Y`."""
        Y = X if Y is None else Y
        values = (self._between(a, b) for a in X for b in Y)
        return np.fromiter(values, float, len(X) * len(Y)).reshape(len(X), len(Y))

    def paired(self, X: Any, Y: Any) -> Array:
        """Return the function of ``X[k]`` and ``Y[k]``, for each k."""
        return np.array([self._between(a, b) for a, b in zip(X, Y, strict=True)])

    def nearest(self, queries: Any, corpus: Any, k: int = 1) -> tuple[Array, Array]:
        """Return the values and indices of each query's `k` nearest items, or (inf, -1)."""
        values, indices = np.full((len(queries), k), np.inf), np.full((len(queries), k), -1)
        for row, query in enumerate(queries):
            found = self.pairwise([query], corpus)[0]
            order = np.argsort(found, kind="stable")[: min(k, np.sum(found < np.inf))]
            values[row, : len(order)], indices[row, : len(order)] = found[order], order
        return values, indices

    def _between(self, a: Any, b: Any) -> float:
        value = self.function(a, b)
        if not isinstance(value, Real | np.bool_) or math.isnan(value):
            raise InputError(
                f"The metric function returned {brief(value)} for {brief(a, 30)} and "
                f"{brief(b, 30)}, but it must return a number."
            )
        return float(value)

    def __sklearn_clone__(self) -> Self:
        return self  # whose function a clone would copy deeply

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.requires_fit = False
        return tags


class DistanceFunction(FunctionMetric):
    """A function from which similarities are made, and which so may not be negative."""

    def _between(self, a: Any, b: Any) -> float:
        if (value := super()._between(a, b)) < -1e-9:
            raise InputError(
                f"The metric function returned {value:.3g}, but a distance cannot be negative. "
                "If it returns similarities, pass scale=None."
            )
        return value


class SimilarityFunction(FunctionMetric):
    """A function whose values are the similarities themselves."""

    def similarity(self, X: Any, Y: Any = None) -> Array:
        """Return the function of each item of `X` and each item of `Y`."""
        if not np.isfinite(values := self.pairwise(X, Y)).all():
            raise InputError(
                "With scale=None the function gives similarities, which must be finite."
            )
        return values
