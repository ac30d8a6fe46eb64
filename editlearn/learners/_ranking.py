"""Edit metrics that learn which of two items is nearer, and so can learn from triplets."""

from __future__ import annotations

from typing import Any, Self

from ..runtime._progress import show_progress
from ._base import EditMetric
from ._supervision import from_triplets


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
        with show_progress(self.verbose):
            self._fit(from_triplets(triplets, self._options, self.n_jobs))
        return self
