"""The edit distance under given costs, as an estimator."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from .._engines import encode_two
from .._measure import Measure
from ..core._costs import EditCosts, check_costs
from ..core._encoded import Encoded
from ..core._options import Strand
from ..fitting._estimator import estimator
from ._base import EditMetric
from ._supervision import Supervision


@estimator
class EditDistance(EditMetric):
    """The edit distance under fixed costs: the baseline that learners should beat.

    It compares items without being fitted. Fitting only sets the scale of `similarity`.

    Parameters
    ----------
    costs : EditCosts, optional
        Unit costs by default.
    method, strand
        As for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    verbose : bool, default=False
        Draw progress bars on standard error.
    normalize : bool, default=False
        Divide dissimilarities as `distance` does, so that they lie between 0 and 1.

    Attributes
    ----------
    costs_ : EditCosts
    scale_ : float
        The median distance between training items.
    history_, n_iter_, converged_
        Empty, 0 and True, as nothing is learned.

    Examples
    --------
    >>> EditDistance().paired(["flaw"], ["lawn"])
    array([2.])
    """

    costs: EditCosts | None = None
    _: KW_ONLY
    method: str | None = None
    strand: Strand = "forward"
    n_jobs: int | None = None
    verbose: bool = False
    normalize: bool = False

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Measure the scale of the training items.

        Parameters
        ----------
        X : collection of items
        y, groups : ignored

        Returns
        -------
        self
        """
        items = encode_two(X, None, self._options)[1]
        self._record(items, items)
        self._note_items(X, items, items)
        return self

    def _fit(self, data: Supervision) -> None:
        self._record(data.sources, data.targets)

    def _record(self, sources: Encoded, targets: Encoded) -> None:
        self.scale_ = self._measure_scale(sources, targets)
        self.costs_ = check_costs(self.costs)
        self.history_, self.n_iter_, self.converged_ = np.zeros(0), 0, True

    def _measure(self) -> Measure:
        return self._under(check_costs(self.costs))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.target_tags.required = False
        return tags
