"""The verbs that give edit distances and scripts under given costs or a fitted metric."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import InputError
from ._measure import as_measure, is_edit_metric
from .core._costs import EditCosts
from .core._options import Options, Strand
from .core._script import EditScript
from .runtime import _tiling
from .runtime._progress import show_progress
from .search._index import Index
from .strings._engine import add_word_route, word_routes

__all__ = ["distance", "edit_script", "nearest", "paired_distances", "pairwise_distances"]


def distance(
    a: Any,
    b: Any,
    costs: Any = None,
    *,
    method: str | None = None,
    strand: Strand = "forward",
    normalize: bool = False,
    edge_costs: EditCosts | None = None,
    time_limit: float | None = None,
) -> float:
    """Return the least cost of turning `a` into `b`, editing each symbol at most once.

    Parameters
    ----------
    a, b : sequence, Record, Tree or networkx graph
        A sequence is a `str` (compared by code point), `bytes` (read as Latin-1), a Biopython
        `Seq` or `SeqRecord`, or a list or tuple of hashable tokens. A graph has a ``label``
        attribute on its nodes and, optionally, its edges.
    costs : EditCosts or fitted edit metric, optional
        By default each edit costs 1, which is the Levenshtein distance. A metric compares as its
        own `paired` does, and brings its own `method`, `strand` and `n_jobs`. A classifier or a
        pipeline stands for the edit metric in it.
    method : str, optional
        For sequences, "global" (the default) compares all of `a` with all of `b`. "infix"
        compares it with the stretch of `b` that costs least, "prefix" with the best start of `b`,
        and "suffix" with its best end; the rest of `b` is free. "contains" compares all of `b` with
        the best stretch of `a`, as a barcode with a read. "local" gives minus the score of
        the best two stretches: under blastp's scores if `b` is a protein, and else under blastn's.
        For other scores, pass a `LocalAlignment` as `costs`.
        For trees, "general" (the default); "selkow", which inserts and deletes only whole
        subtrees; or "unordered", Zhang's constrained distance, which ignores the order of children.
        For graphs, "bipartite" (the default), which is an upper bound, or "exact".
    strand : {"forward", "both"}, default="forward"
        For DNA and RNA, "both" takes the better of `a` and its reverse complement. Only IUPAC's
        nucleotide codes and the gap signs "-" and "." are then allowed.
    normalize : bool, default=False
        Divide by the cost of deleting all of `a` and inserting all of `b`, which must be
        finite. The result is between 0 and 1, and 0 when both are empty. Where the rest of `b`
        is free, only the deletions count, and with "contains" only the insertions.
    edge_costs : EditCosts, optional
        For graphs, the costs of edge labels, where an edge without one has the label "". By
        default edges cost what `costs` says of `Edge` symbols if it has any, and otherwise 1.
    time_limit : float, optional
        Seconds allowed for each pair of graphs with ``method="exact"``; 60 by default. Past it,
        `TimeLimitError` is raised.

    Returns
    -------
    float
        The distance; ``inf`` if every way uses a forbidden edit.

    Examples
    --------
    >>> distance("kitten", "sitting")
    3.0
    >>> distance("kitten", "sitting", EditCosts.from_dict({("k", "s"): 0.25}))
    2.25
    >>> distance("GATT", "CCAATCCC", method="infix", strand="both")
    0.0
    >>> distance("CCGATTCC", "GACT", method="contains")
    1.0
    """
    if type(a) is str and type(b) is str and method is None and strand == "forward":  # noqa: SIM102
        if not normalize and edge_costs is None and time_limit is None:
            route = word_routes.get(id(costs)) or add_word_route(costs)
            try:
                if route and (value := route((a + b).encode(), len(a))) >= 0.0:
                    return value
            except UnicodeEncodeError:  # half of a surrogate pair, which the engine can take
                pass
    options = Options(method, strand, edge_costs, time_limit)
    return as_measure(costs, options, bool(normalize)).distance(a, b)


def edit_script(
    a: Any,
    b: Any,
    costs: Any = None,
    *,
    method: str | None = None,
    strand: Strand = "forward",
    edge_costs: EditCosts | None = None,
    time_limit: float | None = None,
) -> EditScript:
    """Return the cheapest operations that turn `a` into `b`.

    At each step a tie goes to a match or substitution if one lies on a cheapest path, else to a
    deletion, else to an insertion. Sequences are walked from their ends backwards, and trees in
    document order. Paths tie when their floating-point sums are equal. Of several cheapest
    stretches of `b`, one that ends first is taken, and of two strands the forward one. With
    "contains" the same holds of stretches of `a`, and an insertion goes before a deletion.

    Parameters
    ----------
    a, b, costs, method, strand, edge_costs, time_limit
        As for `distance`.

    Returns
    -------
    EditScript
        Its `cost` is the distance, and ``apply(a)`` gives `b`, or the stretch of it in
        `target_span`. Of a metric, it is the cheapest script under its `costs_`, even if the
        metric adds up all scripts. Of local alignment, it is as from `LocalAlignment.align`.

    Examples
    --------
    >>> [step.kind for step in edit_script("aab", "abc")]
    ['match', 'substitute', 'substitute']
    >>> edit_script("sit", "a kitten", method="infix").target_span
    (2, 5)
    >>> edit_script("a kitten", "sit", method="contains").source_span
    (2, 5)
    """
    return as_measure(costs, Options(method, strand, edge_costs, time_limit)).script(a, b)


def pairwise_distances(
    X: Any,
    Y: Any = None,
    costs: Any = None,
    *,
    method: str | None = None,
    strand: Strand = "forward",
    dtype: DTypeLike = np.float64,
    out: NDArray[Any] | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
    edge_costs: EditCosts | None = None,
    time_limit: float | None = None,
    normalize: bool = False,
) -> NDArray[Any]:
    """Return the distance from each item of `X` to each item of `Y`.

    Parameters
    ----------
    X, Y : collection of items
        A list, tuple, 1-D array or Series. `Y` defaults to `X`; under symmetric costs only
        half the matrix is then computed, except for graphs.
    costs, method, strand, edge_costs, time_limit, normalize
        As for `distance`.
    dtype : {numpy.float64, numpy.float32}, default=numpy.float64
        For sequences with real costs, float32 is about twice as fast. It is good to about six
        digits at lengths of 100, and four at 10,000.
    out : ndarray of shape (len(X), len(Y)), optional
        An array or memory map to fill and return, for a matrix that does not fit in memory.
        Its type, float64 or float32, takes the place of `dtype`.
    n_jobs : int, optional
        Threads, as in scikit-learn: one by default, and -1 for every core. Under
        ``joblib.parallel_config("dask")``, any value but 1 sends the work to the cluster.
    progress : bool, default=False
        Draw a progress bar on standard error.

    Returns
    -------
    ndarray of shape (len(X), len(Y))

    Examples
    --------
    >>> pairwise_distances(["cat", "cart"], ["cut", "art", ""])
    array([[1., 2., 3.],
           [2., 1., 4.]])
    """
    if not _is_float(dtype):
        raise InputError(f"dtype must be float64 or float32, not {dtype!r}.")
    _tiling.check_out(out)
    dtype = dtype if out is None else out.dtype
    if isinstance(Y, EditCosts) or is_edit_metric(Y):
        raise InputError("The second argument is Y. Write pairwise_distances(X, costs=costs).")
    measure = as_measure(costs, Options(method, strand, edge_costs, time_limit), normalize, n_jobs)
    with show_progress(progress):
        return measure.pairwise(X, Y, dtype, out)


def paired_distances(
    X: Any,
    Y: Any,
    costs: Any = None,
    *,
    method: str | None = None,
    strand: Strand = "forward",
    n_jobs: int | None = None,
    progress: bool = False,
    edge_costs: EditCosts | None = None,
    time_limit: float | None = None,
    normalize: bool = False,
) -> NDArray[np.float64]:
    """Return the distance from ``X[k]`` to ``Y[k]``, for each k.

    Parameters
    ----------
    X, Y : collection of items
        Of equal length.
    costs, method, strand, n_jobs, progress, edge_costs, time_limit, normalize
        As for `pairwise_distances`.

    Returns
    -------
    ndarray of shape (len(X),)

    Examples
    --------
    >>> paired_distances(["cat", "cart"], ["cut", ""])
    array([1., 4.])
    """
    measure = as_measure(costs, Options(method, strand, edge_costs, time_limit), normalize, n_jobs)
    with show_progress(progress):
        return measure.paired(X, Y)


def nearest(
    queries: Any,
    corpus: Any,
    costs: Any = None,
    *,
    k: int = 1,
    max_distance: float | None = None,
    method: str | None = None,
    strand: Strand = "forward",
    n_jobs: int | None = None,
    progress: bool = False,
    edge_costs: EditCosts | None = None,
    time_limit: float | None = None,
    shortlist: int | None = None,
    weights: Any = None,
    normalize: bool = False,
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Find the items of `corpus` that each query is cheapest to turn into.

    The search is exact unless given a `shortlist`, and never holds the whole matrix of distances.
    To search one corpus again and again, use an `Index`.

    Parameters
    ----------
    queries, corpus : collection of items
    costs, method, strand, n_jobs, progress, edge_costs, time_limit, normalize
        As for `pairwise_distances`.
    k : int, default=1
        How many neighbours to find.
    max_distance : float, optional
        Keep a neighbour only if ``distance <= max_distance``, for the very float that
        `distance` returns. Three edits of 0.1 come to a little more than 0.3.
    shortlist : int, optional
        Measure each query only against so many items, those that share most k-mers with it. The
        distances are exact, but a nearer item may be missed.
    weights : array-like of shape (len(corpus),), optional
        How common each reference is, such as its count. A reference is further by
        ``ln(max(weights) / weight)`` nats, where a typical edit is 7 unless the model is in nats.

    Returns
    -------
    distances, indices : ndarray of shape (len(queries), k)
        Nearest first, with ties going to the lower index. Where there are fewer than `k`
        neighbours at a finite distance, the rest are (inf, -1).

    Examples
    --------
    >>> nearest(["teh"], ["tea", "the", "zebra"], k=3, max_distance=2)
    (array([[ 1.,  2., inf]]), array([[ 0,  1, -1]]))
    """
    measure = as_measure(costs, Options(method, strand, edge_costs, time_limit), normalize, n_jobs)
    sources, targets = measure.encode(queries, corpus, ("queries", "corpus"))
    return Index(targets, measure).nearest(
        sources,
        k,
        max_distance=max_distance,
        progress=progress,
        shortlist=shortlist,
        weights=weights,
    )


def _is_float(dtype: DTypeLike) -> bool:
    try:
        return np.dtype(dtype) in (np.float64, np.float32)
    except TypeError:
        return False
