"""What all edit metrics share: reading their training data, and comparing items."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from sklearn.utils import Tags, get_tags

from .._errors import check_choice
from .._measure import Measure, as_measure
from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._items import as_labels, check_column
from ..core._options import Options, Strand
from ..core._state import is_scale, needed, stored, whole
from ..distances import nearest
from ..fitting._estimator import ItemEstimator, check_parameters
from ..fitting._metric import Metric, UnfittedError, fixed_pairs, typical_scale
from ..fitting._splits import WITH_GROUPS
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._progress import show_progress
from ..runtime._threads import keep_threads
from ..search._index import Index, within
from ._bases import bases_in, bases_of, keep_bases
from ._supervision import Supervision, from_labels, from_pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

AnyMetric = TypeVar("AnyMetric", bound="EditMetric")

_SCALE_PAIRS = 128  # whose median is within about a tenth of a standard deviation of the true one
# A budget for long items, which get fewer pairs. It is estimated from the scorer's `pair_speed` and
# never timed, so that `scale_` is the same on any machine.
_SCALE_SECONDS = 0.3


@stored(
    costs=needed("costs_", EditCosts),
    scale=needed("scale_", is_scale),
    n_iter=needed("n_iter_", whole()),
    history="history_",
    converged="converged_",
    column="_column",
    bases="_bases",
    skips_missing="_skips_missing",
)
class EditMetric(ItemEstimator, Metric):
    """A metric made of edit costs. A subclass learns them in `_fit`; `_measure` says their use."""

    method: str | None
    strand: Strand
    n_jobs: int | None
    verbose: bool
    costs_: EditCosts
    effort = 1.0
    normalize = False

    __metadata_request__fit = WITH_GROUPS

    @abstractmethod
    def _fit(self, data: Supervision) -> None:
        """Set `costs_`, `scale_`, `history_`, `n_iter_` and `converged_`."""

    def _check_parameters(self) -> None:
        """Refuse invalid parameters. A subclass adds what its annotations cannot say."""
        check_parameters(self)

    def _measure(self) -> Measure:
        """Return how the fitted metric compares items."""
        return self._under(self.costs_)

    def _under(self, prices: Any, **how: Any) -> Measure:
        """Return a measure of some prices, with this metric's options."""
        check_choice("normalize", self.normalize, (False, True))
        # Learners, kernels and models of earlier formats take a missing field for an empty one.
        how["skips_missing"] = hasattr(self, "_skips_missing") or not hasattr(self, "costs_")
        return Measure(prices, self._options, self.normalize, self.n_jobs, self.verbose, **how)

    def __measure__(self) -> Measure:
        """Answer `as_measure`."""
        if not hasattr(self, "costs_") and get_tags(self).requires_fit:
            raise UnfittedError(
                f"This {type(self).__name__} is not fitted yet, and has no costs until it has been "
                "fitted. Call fit or fit_pairs first."
            )
        return self._measure()

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Learn from items and their classes.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)
            Class labels, of at least two classes.
        groups : array-like of shape (len(X),), optional
            The patient, writer or other source of each item. Validation holds groups out whole.

        Returns
        -------
        self
        """
        return self._fit_to(from_labels(X, y, self._options, self.n_jobs, groups), X)

    def fit_pairs(self, pairs: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Learn from pairs of items.

        Parameters
        ----------
        pairs : collection of (observed, reference), or a table of two columns
            The observed item comes first: the query, the read, the misspelling.
        y : array-like of shape (len(pairs),), optional
            +1 for a similar pair and -1 for a dissimilar one. By default all are similar.
        groups : array-like of shape (len(pairs),), optional
            As for `fit`.

        Returns
        -------
        self
        """
        return self._fit_to(from_pairs(pairs, y, self._options, self.n_jobs, groups))

    def _fit_to(self, data: Supervision, X: Any = None) -> Self:
        self._check_parameters()
        with show_progress(self.verbose), keep_threads():
            self._fit(replace(data, effort=float(self.effort)))
        self._note_items(X, data.sources, data.targets)
        return self

    def _note_items(self, X: Any, sources: Encoded, targets: Encoded) -> None:
        """Remember how the training items were named and written."""
        check_column(self, X, reset=True)
        self._skips_missing = True
        costs = self._measure().costs
        keep_bases(self, bases_of(sources, targets, priced=costs.alphabet if costs else ()))

    def pairwise(
        self,
        X: Any,
        Y: Any = None,
        *,
        out: Array | None = None,
        normalize: bool = False,
        symmetric: bool = False,
    ) -> Array:
        """Return the dissimilarity from each item of `X` to each item of `Y`.

        Parameters
        ----------
        X, Y : collection of items
            Observed items and references. `Y` defaults to `X`.
        out : ndarray of shape (len(X), len(Y)), optional
            An array or memory map of float64 or float32, to fill and return.
        normalize : bool, default=False
            Normalise, even if the metric's own `normalize` is False.
        symmetric : bool, default=False
            Return ``(d(x, y) + d(y, x) - d(x, x) - d(y, y)) / 2``, or 0 if that is less. The
            matrix of `X` is then symmetric with a zero diagonal, as tree builders need.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        _tiling.check_out(out)
        check_choice("symmetric", symmetric, (False, True))
        with show_progress(self.verbose):
            return self._measure_for(X, normalize).but(symmetric=symmetric).pairwise(X, Y, out=out)

    def paired(self, X: Any, Y: Any, *, normalize: bool = False) -> Array:
        """Return the dissimilarity from ``X[k]`` to ``Y[k]``, for each k.

        Parameters
        ----------
        X, Y : collection of items
            Observed items and references, as many of each.
        normalize : bool, default=False
            As for `pairwise`.

        Returns
        -------
        ndarray of shape (len(X),)
        """
        with show_progress(self.verbose):
            return self._measure_for(X, normalize).paired(X, Y)

    def nearest(
        self,
        queries: Any,
        corpus: Any,
        k: int = 1,
        *,
        max_distance: float | None = None,
        shortlist: int | None = None,
        weights: Any = None,
        normalize: bool = False,
    ) -> tuple[Array, Array]:
        """Find the `k` nearest items of `corpus` for each query.

        Parameters
        ----------
        queries, corpus : collection of items
        k : int, default=1
        max_distance : float, optional
            Keep only neighbours whose dissimilarity is at most this.
        shortlist, weights : optional
            As for `editlearn.nearest`.
        normalize : bool, default=False
            As for `pairwise`.

        Returns
        -------
        distances, indices : ndarray of shape (len(queries), k)
            As from `editlearn.nearest`.
        """
        measure = self._measure_for(queries, normalize)
        limits = {"k": k, "max_distance": max_distance, "shortlist": shortlist, "weights": weights}
        return nearest(queries, corpus, measure, progress=self.verbose, **limits)

    def within(
        self, queries: Any, corpus: Any = None, *, radius: float, normalize: bool = False
    ) -> csr_array:
        """Find every item of `corpus` whose dissimilarity from a query is at most `radius`.

        Parameters
        ----------
        queries, corpus : collection of items
            `corpus` defaults to `queries`.
        radius : float
        normalize : bool, default=False
            As for `pairwise`.

        Returns
        -------
        scipy.sparse.csr_array of shape (len(queries), len(corpus))
            As from `editlearn.within`, with zeros stored.
        """
        measure = self._measure_for(queries, normalize)
        return within(queries, corpus, measure, radius=radius, progress=self.verbose)

    def score(self, X: Any, y: Any) -> float:
        """Return the share of items whose nearest other item in `X` is of their class.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)

        Returns
        -------
        float
        """
        measure = self._measure_for(X)
        items = measure.encode(X)[0]
        labels = as_labels(y, len(items))[1]
        rows = np.arange(len(labels))
        found = Index(items, measure).nearest(items, unless_equal=(rows, rows))[1][:, 0]
        return float(np.mean((found >= 0) & (labels[found] == labels)))

    @property
    def _options(self) -> Options:
        return Options(self.method, self.strand)

    def _measure_for(self, X: Any, normalize: bool = False) -> Measure:
        measure = as_measure(self, normalize=normalize)
        check_column(self, X)
        return measure.but(prepare=bases.conform) if (bases := bases_in(self)) else measure

    def _measure_scale(self, sources: Encoded, targets: Encoded) -> float:
        """Return the median dissimilarity of a fixed sample of training pairs."""
        if not len(sources):
            return 1.0
        scorer = self._measure().scorer(sources, targets)
        first, second = fixed_pairs(len(sources), len(targets), _SCALE_PAIRS)
        heights, widths = scorer.extents()
        seconds = np.cumsum(heights[first] * widths[second]) / scorer.pair_speed
        count = max(np.searchsorted(seconds, _SCALE_SECONDS), 3)
        sample = first[:count], second[:count]
        return typical_scale(_tiling.paired(scorer, self.n_jobs, sample))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def fit_encoded(metric: AnyMetric, data: Supervision) -> AnyMetric:
    """Fit a learner to data that is checked and encoded already, at that data's effort."""
    metric._fit(data)
    return metric
