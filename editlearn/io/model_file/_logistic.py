"""Logistic regressions that were fitted with a `multi_class`, which scikit-learn 1.8 removed."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from ...runtime._arrays import Array


class _AsFitted:
    """Gives the probabilities that scikit-learn no longer does, until it is fitted again."""

    decision_function: Any

    def fit(self, X: Any, y: Any, **options: Any) -> Any:
        self.__class__ = type(self).__bases__[-1]
        return self.fit(X, y, **options)

    def predict_proba(self, X: Any) -> Array:
        scores = self.decision_function(X)
        if scores.ndim == 1:  # multinomial, though there are two classes
            return softmax(np.c_[-scores, scores], axis=1)
        return expit(scores) / expit(scores).sum(axis=1, keepdims=True)  # each against the rest


class OlderLogisticRegression(_AsFitted, LogisticRegression):
    """A `LogisticRegression` of scikit-learn 1.7 or earlier."""


class OlderLogisticRegressionCV(_AsFitted, LogisticRegressionCV):
    """A `LogisticRegressionCV` of scikit-learn 1.7 or earlier."""
