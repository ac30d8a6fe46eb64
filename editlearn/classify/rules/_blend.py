"""Several rules as one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...core._encoded import Encoded
from ...core._state import Axes, is_vector, list_of, needed, stored
from ...runtime._arrays import Array
from .._taxonomy import Taxonomy
from ._base import DecisionRule, TrainingSet


@stored(rules=needed("rules", list_of(DecisionRule)), weights=needed("weights", is_vector, "r"))
@dataclass(eq=False)
class Blend(DecisionRule):
    """The softmax of a weighted sum of some rules' scores."""

    rules: list[DecisionRule]
    weights: Array

    def _check_stored(self, axes: Axes) -> None:
        axes["r"] = len(self.rules)

    def fits(self, n_items: int, taxonomy: Taxonomy) -> bool:
        # A rule that encodes items in its own way cannot share them.
        share_items = all(type(rule).encode is DecisionRule.encode for rule in self.rules)
        return share_items and all(rule.fits(n_items, taxonomy) for rule in self.rules)

    def scores(self, known: TrainingSet, items: Encoded) -> Array:
        total = np.zeros((len(items), known.n_classes))
        for rule, weight in zip(self.rules, self.weights, strict=True):
            total += weight * rule.scores(known, items)
        return softmax(total, axis=1) if len(total) else total
