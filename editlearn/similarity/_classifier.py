"""What classifiers share that are linear in the similarities to landmarks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from sklearn.base import ClassifierMixin

from ..runtime._arrays import Array
from ._path import winners


class HyperplaneClassifier(ClassifierMixin, ABC):
    """Has a hyperplane for each class, or one for two classes."""

    classes_: Array

    @abstractmethod
    def _scores(self, X: Any) -> Array:
        """Check some items, and return a column of their scores for each hyperplane."""

    def decision_function(self, X: Any) -> Array:
        """Return each item's score for each class.

        Parameters
        ----------
        X : collection of items
            For vectors, an array-like of shape (n_rows, n_features).

        Returns
        -------
        ndarray of shape (len(X), len(classes_))
            With two classes, of shape (len(X),): the score for ``classes_[1]``.
        """
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Array:
        """Return the class of each item.

        Parameters
        ----------
        X : collection of items
            For vectors, an array-like of shape (n_rows, n_features).

        Returns
        -------
        ndarray of shape (len(X),)
        """
        found = winners(self._scores(X))
        return self.classes_[found]
