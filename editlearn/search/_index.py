"""The one search. Its candidates come from a scan, from the screen or from a shortlist."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._combinations import check_use
from .._errors import InputError, brief, check_integer, check_number
from .._measure import Measure, as_measure, is_edit_metric
from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._options import Options, Strand
from ..core._wrappers import WithPriors
from ..runtime._arrays import Array
from ..runtime._progress import show_progress
from ..runtime._threads import check_jobs
from ..runtime._tiling import Keys
from . import _find, _shortlist

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_QUERIES, _CORPUS = "queries[{}]", "corpus[{}]"


class Index:
    """A corpus that is encoded and laid out once, so that each search of it starts at once.

    Searches without a `shortlist` are exact: they return what the full matrix would. An index can
    be pickled, and searched from several threads.

    Parameters
    ----------
    corpus : collection of items
        The references. Later changes to it do not reach the index.
    costs : EditCosts or fitted edit metric, optional
        Unit costs by default. A metric scores as its own `pairwise` does when the index is built.
    method, strand, edge_costs, time_limit
        As for `distance`. A metric brings its own.
    n_jobs : int, optional
        As for `pairwise_distances`; by default a metric's own. Workers share out the queries.
    normalize : bool, default=False
        As for `distance`.

    Examples
    --------
    >>> index = Index(["tea", "the", "zebra", "teh"])
    >>> index.nearest(["teh"], k=2)
    (array([[0., 1.]]), array([[3, 0]]))
    >>> index.within(["zebu"], 2).indices.tolist()
    [2]
    """

    def __init__(
        self,
        corpus: Any,
        costs: Any = None,
        *,
        method: str | None = None,
        strand: Strand = "forward",
        n_jobs: int | None = None,
        edge_costs: EditCosts | None = None,
        time_limit: float | None = None,
        normalize: bool = False,
    ) -> None:
        check_jobs(n_jobs)
        options = Options(method, strand, edge_costs, time_limit)
        measure, self._costs = as_measure(costs, options, normalize, n_jobs), costs
        # The verbs and tasks pass both sides encoded, and search too seldom to repay a layout.
        self._is_reused = not isinstance(corpus, Encoded)
        if self._is_reused:
            items = measure.items(corpus, "corpus")
            corpus = measure.engine({_CORPUS: items}).encode(items, _CORPUS)
        self._corpus, self._measure = corpus, measure.suited_to(corpus)
        if self._is_reused and len(corpus):  # which also refuses now what the costs cannot price
            _find.prepare(self._measure.scorer(*self._sides([])))

    def __len__(self) -> int:
        return len(self._corpus)

    def __repr__(self) -> str:
        costs = "unit costs" if self._costs is None else brief(self._costs)
        return f"<Index of {len(self):,} items under {costs}>"

    def nearest(
        self,
        queries: Any,
        k: int = 1,
        *,
        max_distance: float | None = None,
        progress: bool = False,
        shortlist: int | None = None,
        weights: Any = None,
        unless_equal: tuple[Any, Any] | None = None,
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Find the `k` nearest items of the corpus for each query.

        Parameters
        ----------
        queries : collection of items
        k, max_distance, progress, shortlist, weights
            As for `editlearn.nearest`.
        unless_equal : (array-like, array-like), optional
            A whole number for each query, and one for each item of the corpus. A query passes over
            the items that have its number, such as itself or its own group.

        Returns
        -------
        distances, indices : ndarray of shape (len(queries), k)
            Nearest first, with ties going to the lower index, and padded with (inf, -1).
        """
        check_integer("k", k, 1)
        if shortlist is not None:
            check_integer(f"shortlist, from which k={k} are to be found,", shortlist, k)
        measure, k = self._measure, int(k)
        limit = math.inf if max_distance is None else self._limit("max_distance", max_distance)
        sources, targets = self._sides(queries)
        priors = None if weights is None else _priors(weights, measure, targets)
        keys = None if unless_equal is None else _keys(unless_equal, len(sources), len(targets))
        with show_progress(progress):
            if shortlist is not None and shortlist < len(targets):
                return _shortlist.nearest(
                    measure, sources, targets, int(shortlist), k, limit, priors, keys
                )
            scorer = measure.scorer(sources, targets)
            if priors is not None:
                scorer = WithPriors(scorer, priors)
            return _find.nearest(
                scorer,
                k,
                measure.n_jobs,
                max_distance=limit,
                unless_equal=keys,
                reused=self._is_reused,
            )

    def within(self, queries: Any, radius: float, *, progress: bool = False) -> csr_array:
        """Find every item of the corpus within `radius` of each query.

        Parameters
        ----------
        queries : collection of items
        radius, progress
            As for `editlearn.within`.

        Returns
        -------
        scipy.sparse.csr_array of shape (len(queries), len(self))
            As from `editlearn.within`.
        """
        radius, scorer = self._limit("radius", radius), self._measure.scorer(*self._sides(queries))
        with show_progress(progress):
            return _find.within(scorer, radius, self._measure.n_jobs, reused=self._is_reused)

    def _sides(self, queries: Any) -> tuple[Encoded, Encoded]:
        if isinstance(queries, Encoded):
            return queries, self._corpus
        items = self._measure.items(queries, "queries")
        engine = self._measure.engine({_QUERIES: items, _CORPUS: self._corpus or []})
        return engine.encode(items, _QUERIES), self._corpus or engine.encode([], _CORPUS)

    def _limit(self, name: str, value: Any) -> float:
        """Return a limit on dissimilarities, which may be negative if they can be."""
        if self._measure.is_local and isinstance(value, Real) and value < 0:
            return float(value)
        return check_number(name, value, infinite=True)


def within(
    queries: Any,
    corpus: Any = None,
    costs: Any = None,
    *,
    radius: float,
    method: str | None = None,
    strand: Strand = "forward",
    n_jobs: int | None = None,
    progress: bool = False,
    edge_costs: EditCosts | None = None,
    time_limit: float | None = None,
    normalize: bool = False,
) -> csr_array:
    """Find every item of `corpus` that a query turns into for at most `radius`.

    The search is exact, and never holds the whole matrix of distances.

    Parameters
    ----------
    queries, corpus : collection of items
        `corpus` defaults to `queries`, and each item is then compared with itself too.
    radius : float
        Keep a pair if ``distance <= radius``, for the very float that `distance` returns, and
        if that is finite.
    costs, method, strand, n_jobs, progress, edge_costs, time_limit, normalize
        As for `pairwise_distances`.

    Returns
    -------
    scipy.sparse.csr_array of shape (len(queries), len(corpus))
        The distances, by rising index in each row. A distance of 0 is stored, whereas a pair
        that is too far is not. Read the pairs from ``tocoo()``, or from `indices` and `indptr`:
        ``toarray()`` and ``nonzero()`` cannot tell the two apart.

    Examples
    --------
    >>> found = within(["ab"], ["zzzz", "ac", "ab"], radius=1)
    >>> found.indices.tolist(), found.data.tolist()
    ([1, 2], [1.0, 0.0])
    """
    if isinstance(corpus, EditCosts) or is_edit_metric(corpus):
        raise InputError("The second argument is the corpus. Write within(X, costs=costs, ...).")
    measure = as_measure(costs, Options(method, strand, edge_costs, time_limit), normalize, n_jobs)
    sources, targets = measure.encode(queries, corpus, ("queries", "corpus"))
    return Index(targets, measure).within(sources, radius, progress=progress)


def _keys(given: tuple[Any, Any], *counts: int) -> Keys:
    sides = [np.asarray(side) for side in given]
    are_whole = all(side.dtype.kind in "iu" or not side.size for side in sides)
    if not are_whole or [side.shape for side in sides] != [(count,) for count in counts]:
        raise InputError(
            f"unless_equal must be {counts[0]:,} whole numbers for the queries and {counts[1]:,} "
            f"for the corpus, not {brief(given)}."
        )
    return sides[0].astype(np.int64), sides[1].astype(np.int64)


def _priors(weights: Any, measure: Measure, corpus: Encoded) -> Array:
    """Return what each reference costs for being rarer than the commonest."""
    check_use("weights", measure)
    values = check_weights(weights, len(corpus))
    return measure.nat * (np.log(values.max(initial=1e-300)) - np.log(values))


def check_weights(weights: Any, count: int, name: str = "weights") -> Array:
    """Return a positive number for each of so many references."""
    try:
        values = np.asarray(weights, float)
    except (TypeError, ValueError):
        values = np.zeros(())
    if values.ndim != 1:
        raise InputError(f"{name} must be a number for each reference, not {brief(weights)}.")
    for index in np.flatnonzero(~((values > 0) & (values < np.inf)))[:1]:
        raise InputError(
            f"{name}[{index}] is {values[index]:g}, but must be positive. Add 1 to every count."
        )
    if len(values) != count:
        raise InputError(
            f"There are {len(values):,} {name} for {count:,} references. Give one each."
        )
    return values
