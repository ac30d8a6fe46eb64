"""A corpus that is prepared once for many searches, and radius queries."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engines import compare, encode, encode_two, engine_for
from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._engine import Engine
from ..core._errors import InputError, InputTypeError, brief, check_integer, check_number
from ..core._items import as_list
from ..core._options import Options, Strand
from ..core._scorer import Scorer
from ..core._wrappers import WithPriors
from ..runtime._arrays import Array
from ..runtime._progress import show_progress
from ..runtime._threads import check_jobs
from ..runtime._top_k import Hits, TopK
from . import _find, _shortlist
from ._priors import priors_of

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
        Unit costs by default. A metric scores as its own `pairwise` does, and is not copied.
    method, strand, edge_costs, time_limit
        As for `distance`. A metric brings its own.
    n_jobs : int, optional
        As for `pairwise_distances`; by default a metric's own. Workers share out the queries.
    normalize : bool, default=False
        As for `distance`. Each search then measures every item, unless it has a `shortlist`.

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
        if costs is not None and not isinstance(costs, EditCosts):
            options = _options_of(costs, options)
            costs = costs._normalized(normalize)
        self._normalize = normalize
        self._costs, self._options, self._n_jobs = costs, options, n_jobs
        items = as_list(corpus, "corpus")
        _, [self._corpus] = encode({_CORPUS: items}, options)
        self._example = items[:1]  # of the kind that queries must be
        if items:  # which also refuses now what the costs cannot price
            _find.prepare(self._scorer(*self._sides([])))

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
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Find the `k` nearest items of the corpus for each query.

        Parameters
        ----------
        queries : collection of items
        k, max_distance, progress, shortlist, weights
            As for `editlearn.nearest`.

        Returns
        -------
        distances, indices : ndarray of shape (len(queries), k)
            Nearest first, with ties going to the lower index, and padded with (inf, -1).
        """
        search = Search.of(k, max_distance, shortlist, self._costs, weights, self._normalize)
        with show_progress(progress):
            return search.run(self._scorer, *self._sides(queries), self._workers(), reused=True)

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
        radius = check_limit("radius", radius, self._costs)
        with show_progress(progress):
            return _find.within(
                self._scorer(*self._sides(queries)), radius, self._workers(), reused=True
            )

    def _sides(self, queries: Any) -> tuple[Engine, Encoded, Encoded]:
        items = as_list(queries, "queries")
        engine = engine_for({_QUERIES: items, _CORPUS: self._example}, self._options)
        sources = engine.encode(items, _QUERIES)
        return engine, sources, self._corpus if len(self) else engine.encode([], _CORPUS)

    def _scorer(self, engine: Engine, sources: Encoded, corpus: Encoded) -> Scorer:
        if hasattr(self._costs, "_measure"):
            return self._costs._measure(engine, sources, corpus)
        return compare(self._costs, self._normalize, engine, sources, corpus)

    def _workers(self) -> int | None:
        return getattr(self._costs, "n_jobs", None) if self._n_jobs is None else self._n_jobs


def within(
    queries: Any,
    corpus: Any = None,
    costs: EditCosts | None = None,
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
    radius = check_limit("radius", radius, costs)
    if isinstance(corpus, EditCosts):
        raise InputError("The second argument is the corpus. Write within(X, costs=costs, ...).")
    options = Options(method, strand, edge_costs, time_limit)
    scorer = compare(costs, normalize, *encode_two(queries, corpus, options, ("queries", "corpus")))
    with show_progress(progress):
        return _find.within(scorer, radius, n_jobs)


class Search(NamedTuple):
    """The options of a search for neighbours."""

    k: int
    max_distance: float
    shortlist: int | None
    priors: Array | None = None

    @classmethod
    def of(
        cls,
        k: int,
        max_distance: float | None,
        shortlist: int | None = None,
        metric: Any = None,
        weights: Any = None,
        normalize: bool = False,
    ) -> Search:
        """Check the arguments of `nearest`."""
        check_integer("k", k, 1)
        if shortlist is not None:
            check_integer(f"shortlist, from which k={k} are to be found,", shortlist, k)
        limit = math.inf if max_distance is None else max_distance
        if weights is not None and (normalize or getattr(metric, "normalize", False)):
            raise InputError("How common a reference is adds to no normalised distance. Drop one.")
        priors = None if weights is None else priors_of(weights, metric)
        return cls(k, check_limit("max_distance", limit, metric), shortlist, priors)

    def run(
        self,
        compare: Callable[[Engine, Encoded, Encoded], Scorer],
        engine: Engine,
        sources: Encoded,
        targets: Encoded,
        n_jobs: int | None,
        reused: bool = False,
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Find the nearest targets of each source."""
        k, limit, shortlist, priors = self
        if priors is not None and len(priors) != len(targets):
            raise InputError(
                f"There are {len(priors):,} weights for {len(targets):,} references. Give one each."
            )
        if shortlist is None or shortlist >= len(targets):
            scorer = compare(engine, sources, targets)
            scorer = scorer if priors is None else WithPriors(scorer, priors)
            return _find.nearest(scorer, k, n_jobs, max_distance=limit, reused=reused)
        job = partial(compare, engine), engine, sources, targets, int(shortlist)
        if priors is None:
            return _shortlist.nearest(*job, int(k), limit, n_jobs)
        distances, indices = _shortlist.nearest(*job, int(shortlist), limit, n_jobs)
        distances, best = distances + priors[indices], TopK.empty(len(sources), int(k))
        i, j = np.nonzero((indices >= 0) & (distances <= limit))
        best.add(Hits(i, indices[i, j], distances[i, j]))
        return best.sorted()


def check_limit(name: str, value: Any, metric: Any) -> float:
    """Return a limit on dissimilarities, which may be negative if the metric's can be."""
    sign = (
        -1 if getattr(metric, "_is_signed", False) and isinstance(value, Real) and value < 0 else 1
    )
    return sign * check_number(name, -value if sign < 0 else value, infinite=True)


def _options_of(metric: Any, given: Options) -> Options:
    """Return the options of a fitted metric, unless others were given."""
    if isinstance(metric, type) or not hasattr(metric, "_scorer"):
        raise InputTypeError(
            f"costs must be an EditCosts, a fitted edit metric such as GESL().fit(X, y), or None, "
            f"not {brief(metric)}."
        )
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(metric)
    for name, value, own, default in zip(
        Options._fields, given, metric._options, Options(), strict=True
    ):
        if value not in (own, default):
            raise InputError(
                f"A metric compares items in its own way; leave out {name}, or pass its costs_."
            )
    return metric._options
