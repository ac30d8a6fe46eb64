"""A regression tree that model files can hold, since it predicts with NumPy alone."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..core._state import Axes, are_indices, require, stored
from ..runtime._arrays import Array


@stored(children="children", features="features", thresholds="thresholds", values="values")
class RegressionTree(NamedTuple):
    """A regression tree as arrays over its nodes. The children of a leaf are -1."""

    children: Array
    features: Array
    thresholds: Array
    values: Array

    def _check_stored(self, axes: Axes) -> None:
        children, count = self.children, len(self.values)
        require(
            children.shape == (count, 2)
            and are_indices(children + 1, count + 1)
            and self.features.shape == self.thresholds.shape == (count,)
            # Children come after their parent, or a walk from the root might never end.
            and np.all((children > np.arange(count)[:, None]) | (children[:, :1] < 0)),
            "a regression tree is malformed",
        )

    @classmethod
    def of(cls, tree: Any) -> RegressionTree:
        """Copy the `tree_` of one of scikit-learn's."""
        children = np.column_stack([tree.children_left, tree.children_right])
        values = tree.value[:, :, 0].copy()
        return cls(children, np.maximum(tree.feature, 0), tree.threshold.copy(), values)

    def predict(self, X: Array) -> Array:
        """Return the values of the leaf that each row reaches."""
        nodes = np.zeros(len(X), np.intp)
        while len(rows := np.flatnonzero(self.children[nodes, 0] >= 0)):
            at = nodes[rows]
            goes_right = X[rows, self.features[at]] > self.thresholds[at]
            nodes[rows] = self.children[at, goes_right.astype(np.intp)]
        return self.values[nodes]
