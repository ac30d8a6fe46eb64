"""Edit metrics that learn which of two items is nearer, and so can learn from triplets."""

from __future__ import annotations

from typing import Any, Self

from ..runtime._arrays import Array
from ._base import EditMetric
from ._supervision import from_triplets

# Any change of the costs turns a few near ties, so a loss must pass both of these.
_SLIGHT, _FEW_ROWS = 0.005, 2.5


class RankingMetric(EditMetric):
    """An edit metric that learns from classes, from pairs of either sign, or from triplets."""

    def fit_triplets(self, triplets: Any) -> Self:
        """Learn from triplets, in which the first item is nearer the second than the third.

        Parameters
        ----------
        triplets : collection of (item, item, item), or a table of three columns

        Returns
        -------
        self
        """
        return self._fit_to(from_triplets(triplets, self._options, self.n_jobs))


def slight(masks: list[Array]) -> float:
    """Return the change in the score of some held-out rows that chance would explain."""
    return max(_SLIGHT, _FEW_ROWS / sum(held.sum() for held in masks))


def loses(before: float, after: float, masks: list[Array]) -> bool:
    """Tell whether a change scores worse on the held-out rows than chance would explain."""
    return before - after > slight(masks)
