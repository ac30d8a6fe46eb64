"""What all edit metrics share: reading their training data, and comparing items."""

from __future__ import annotations

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._engines import encode_two, engine_for
from ..core._costs import UNIT, EditCosts
from ..core._encoded import Encoded
from ..core._engine import Engine
from ..core._errors import check_choice, check_number
from ..core._items import as_labels, check_column
from ..core._metric import Metric, typical_scale
from ..core._options import Options, Strand
from ..core._scorer import Scorer
from ..core._script import EditScript
from ..core._state import is_scale, needed, stored, whole
from ..core._wrappers import Symmetrized
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._progress import show_progress
from ..runtime._threads import keep_threads
from ..search import _find
from ..search._index import Search, check_limit
from ._supervision import Supervision, from_labels, from_pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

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
)
class EditMetric(Metric):
    """A metric made of edit costs. A subclass learns them in `_fit` and uses them in `_scorer`."""

    method: str | None
    strand: Strand
    n_jobs: int | None
    verbose: bool
    costs_: EditCosts
    effort = 1.0
    normalize = False

    @abstractmethod
    def _fit(self, data: Supervision) -> None:
        """Set `costs_`, `scale_`, `history_`, `n_iter_` and `converged_`."""

    @abstractmethod
    def _scorer(self, engine: Engine, sources: Encoded, targets: Encoded) -> Scorer:
        """Return the fitted dissimilarity between two collections, before `normalize`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from items and their classes.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)
            Class labels, of at least two classes.

        Returns
        -------
        self
        """
        return self._fit_to(from_labels(X, y, self._options, self.n_jobs), X)

    def fit_pairs(self, pairs: Any, y: Any = None) -> Self:
        """Learn from pairs of items.

        Parameters
        ----------
        pairs : collection of (observed, reference), or a table of two columns
            The observed item comes first: the query, the read, the misspelling.
        y : array-like of shape (len(pairs),), optional
            +1 for a similar pair and -1 for a dissimilar one. By default all are similar.

        Returns
        -------
        self
        """
        return self._fit_to(from_pairs(pairs, y, self._options, self.n_jobs))

    def _fit_to(self, data: Supervision, X: Any = None) -> Self:
        effort = check_number("effort", self.effort, zero=False)
        with show_progress(self.verbose), keep_threads():
            self._fit(replace(data, effort=effort))
        check_column(self, X, reset=True)
        return self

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
        metric = self._normalized(normalize)
        with show_progress(self.verbose):
            scorer = (metric._symmetric if symmetric else metric._measure)(*self._sides(X, Y))
            D = _tiling.pairwise(scorer, self.n_jobs, out=out, symmetric=scorer.is_symmetric)
        if symmetric and scorer.is_symmetric:  # to the last bit, whatever the tiles
            for row in range(len(D)):
                D[row, :row], D[row, row] = D[:row, row], 0.0
        return D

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
            scorer = self._normalized(normalize)._compare(X, Y, paired=True)
            return _tiling.paired(scorer, self.n_jobs)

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
        metric = self._normalized(normalize)
        search = Search.of(k, max_distance, shortlist, metric, weights)
        sides = self._sides(queries, corpus, names=("queries", "corpus"))
        with show_progress(self.verbose):
            return search.run(metric._measure, *sides, self.n_jobs)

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
        radius = check_limit("radius", radius, self)
        scorer = self._normalized(normalize)._compare(queries, corpus, names=("queries", "corpus"))
        with show_progress(self.verbose):
            return _find.within(scorer, radius, self.n_jobs)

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
        scorer = self._compare(X, None)
        labels = as_labels(y, len(scorer.sources))[1]
        rows = np.arange(len(labels))
        found = _find.nearest(scorer, 1, self.n_jobs, unless_equal=(rows, rows))[1][:, 0]
        return float(np.mean((found >= 0) & (labels[found] == labels)))

    @property
    def _options(self) -> Options:
        return Options(self.method, self.strand)

    def _compare(self, X: Any, Y: Any, **encoding: Any) -> Scorer:
        return self._measure(*self._sides(X, Y, **encoding))

    def _measure(self, engine: Engine, sources: Encoded, targets: Encoded) -> Scorer:
        """Return the dissimilarity that the public methods give."""
        check_choice("normalize", self.normalize, (False, True))
        scorer = self._scorer(engine, sources, targets)
        return self._divided(engine, scorer) if self.normalize else scorer

    def _divided(self, engine: Engine, scorer: Scorer) -> Scorer:
        return engine.normalized(scorer, self.costs_)

    @property
    def _can_normalize(self) -> bool:
        """Whether every item can be deleted and inserted, and so has a size to divide by."""
        table = (costs := getattr(self, "costs_", UNIT))._table
        others = [] if costs._strict else [table.other]
        return bool(np.isfinite(np.r_[table.core[0], table.core[:, 0], table.values, others]).all())

    def _normalized(self, wanted: bool = True) -> Self:
        """Return a metric that normalises if that is wanted. A copy lacks a `scale_` to suit."""
        check_choice("normalize", wanted, (False, True))
        if self.normalize or not wanted:
            return self
        twin = copy(self)
        twin.normalize = True
        return twin

    def _symmetric(self, engine: Engine, sources: Encoded, targets: Encoded) -> Scorer:
        """Return the dissimilarity made symmetric, and zero between equal items."""
        among = [self._measure(engine, items, items) for items in dict.fromkeys((sources, targets))]
        own = [_tiling.paired(scorer, self.n_jobs) for scorer in among]
        forward = self._measure(engine, sources, targets)
        if among[0].is_symmetric and not any(map(np.any, own)):
            return forward  # which keeps its bounds for search
        return Symmetrized(forward, self._measure(engine, targets, sources), (own[0], own[-1]))

    def _sides(self, X: Any, Y: Any, **encoding: Any) -> tuple[Engine, Encoded, Encoded]:
        check_is_fitted(self)
        check_column(self, X)
        return encode_two(X, Y, self._options, **encoding)

    def _script(self, a: Any, b: Any) -> EditScript:
        """Return the cheapest script of a pair under `costs_`."""
        return engine_for({"a": [a], "b": [b]}, self._options).script(a, b, self.costs_)

    def _measure_scale(self, engine: Engine, sources: Encoded, targets: Encoded) -> float:
        """Return the median dissimilarity of a fixed sample of training pairs."""
        if not len(sources):
            return 1.0
        scorer = self._measure(engine, sources, targets)
        shape = len(sources), len(targets)
        first, second = np.random.default_rng(0).integers(shape, size=(_SCALE_PAIRS, 2)).T
        heights, widths = scorer.extents()
        seconds = np.cumsum(heights[first] * widths[second]) / scorer.pair_speed
        count = max(np.searchsorted(seconds, _SCALE_SECONDS), 3)
        sample = first[:count].copy(), second[:count].copy()
        return typical_scale(_tiling.paired(scorer, self.n_jobs, sample))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags
