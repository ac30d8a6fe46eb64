"""Small jobs of every kind, which between them reach every kernel.

A kernel is compiled for the types that it is called with, so the way to build it ahead is to use
it. The jobs cross the options that choose a kernel with the sizes that choose a route.
`tests/cli/test_compile.py` names any kernel that they miss.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import editlearn as el

from .._engines import encode_two
from ..core._options import Options
from ..core._prices import replaced
from ..runtime import _tiling

_BASES = "ACGT"
_COSTS = "unit", "real", "8 bits", "16 bits"


def rehearsals() -> Iterator[Callable[[], None]]:
    """Yield the jobs. Each can be sent to another process, and neighbours share few kernels."""
    yield from (partial(_trees, method) for method in ("general", "selkow", "unordered"))
    yield _graphs
    yield _reads
    yield _tasks
    for kind, gap_open, method in product(_COSTS, (0.0, 0.5), (None, "infix")):
        yield partial(_sequences, kind, gap_open, method)
    for gap_open, method in product((0.0, 0.5), (None, "infix")):
        yield partial(_sums, gap_open, method)
    yield from (partial(_sequence_learners, method) for method in (None, "infix"))
    yield _local
    yield _context
    yield from (partial(_vectors, name) for name in el.vectors.__all__)


def _costs(kind: str, gap_open: float = 0.0) -> el.EditCosts | None:
    if kind == "unit" and not gap_open:
        return None
    matrix = np.random.default_rng(0).uniform(0.5, 1, (5, 5))
    if kind != "real":
        step = {"unit": 1, "8 bits": 2**-4, "16 bits": 2**-12}[kind]
        matrix = np.round(matrix / step) * step
    return el.EditCosts(_BASES, matrix * (1 - np.eye(5)), gap_open=gap_open)


def _words(count: int, length: int) -> list[str]:
    rng = np.random.default_rng(0)
    return ["".join(row) for row in rng.choice(list(_BASES), (count, length)).tolist()]


def _verbs(X: list[Any], costs: el.EditCosts | None, **options: Any) -> None:
    """Compare one pair, a list of pairs, and matrices that are wide, tall and in tiles."""
    el.distance(X[0], X[1], costs, normalize=True, **options)
    el.edit_script(X[0], X[1], costs, **options)
    el.paired_distances(X, X[::-1], costs, **options)
    for dtype, (rows, columns) in product((np.float64, np.float32), [(X[:3], X), (X, X[:3])]):
        for spare in 0, 1:  # a tile of a larger matrix is not contiguous
            out = np.empty((len(rows), len(columns) + spare), dtype)[:, : len(columns)]
            el.pairwise_distances(rows, columns, costs, out=out, **options)
    el.nearest(X[:3], X, costs, k=2, **options)


def _sequences(kind: str, gap_open: float, method: str | None) -> None:
    costs, corpus = _costs(kind, gap_open), _words(5000, 12)
    for X in _words(512, 40), corpus[:20], _words(4, 3000):
        _verbs(X, costs, method=method)
    el.distance(corpus[0], corpus[1], costs, method=method)
    index = el.Index(corpus, costs, method=method)
    index.nearest(corpus[:3])
    index.nearest(corpus[:3], shortlist=8)
    index.within(corpus[:3], 1)


def _sums(gap_open: float, method: str | None) -> None:
    """Sum over alignments in lanes, a pair at a time, in pieces, in a band and in logarithms."""
    usual = _costs("real", gap_open)
    assert usual is not None
    steep = replaced(usual, matrix=1000 * usual.matrix)
    for costs, X in product((usual, steep), (_words(80, 12), _words(3, 600))):
        engine, sources, targets = encode_two(X, None, Options(method))
        sums, rows = engine.sums(sources, targets, costs, 0.0), np.arange(len(X))
        for scorer in sums, engine.banded(sums):
            scorer.expected_counts(rows, rows[::-1].copy())
            scorer.rescore(rows, rows)
            _tiling.pairwise(scorer, 1)


def _learners(X: list[Any], **options: Any) -> None:
    y = np.arange(len(X)) % 2
    summed = el.StochasticEditDistance(max_iter=2, **options), el.EditNCA(max_iter=2, **options)
    for metric in (
        *(() if options["method"] == "unordered" else summed),
        el.GESL(**options),
        el.GESL("absolute", "fixed_script", **options),
        el.BEDL(max_iter=2, **options),
    ):
        metric.fit(X, y).paired(X, X[::-1])
        metric.pairwise(X[:3], X)
        metric.pairwise(X, X[:3])
    el.EditClassifier(**options).fit(X, y).explain(X[0])


def _sequence_learners(method: str | None) -> None:
    _learners(_words(80, 12), method=method)


def _local() -> None:
    X = _words(200, 40)
    for match in 2, 2 + 2**-8, 2.1:  # in lanes of 8 bits, of 16 and of floats
        metric = el.LocalAlignment((match, -3))
        metric.pairwise(X[:20], X)
        metric.paired(X, X[::-1])
    metric.align(*_words(2, 600))
    metric.set_params(max_iter=1).fit(X, np.arange(len(X)) % 2).paired(X, X[::-1])


def _context() -> None:
    X = _words(5000, 12)
    costs = el.EditCosts.from_dict({}, rules={("AC", "G"): 0.5}, swap=1)
    _verbs(X[:80], costs)
    el.Index(X, costs).nearest(X[:3])
    el.ContextEditDistance().fit_pairs([*zip(X[:40], X[40:80], strict=True)])
    el.ContextEditDistance().fit(X[:80], np.arange(80) % 2)


def _tasks() -> None:
    X = _words(80, 12)
    el.EditMatcher().fit_pairs([*zip(X[:40], X[40:], strict=True)]).dedupe(X)
    el.EditClustering(min_identity=0.5).fit(X)
    el.EditRegressor().fit(X, np.arange(80.0))
    el.median(X, el.ContextEditDistance().fit_pairs([*zip(X[:40], X[40:], strict=True)]))


def _reads() -> None:
    genes = _words(40, 100)
    el.EditClassifier("reads").fit(genes, np.arange(40) % 2).explain(genes[0][:50])


def _trees(method: str) -> None:
    rng = np.random.default_rng(0)

    def tree(size: int) -> el.Tree:
        parts = np.diff(np.unique([0, *rng.integers(size, size=2), size - 1]))
        return el.Tree(_BASES[rng.integers(4)], map(tree, parts.tolist()))

    crooked = el.Tree("A")
    for depth in range(60):
        crooked = el.Tree("A", [el.Tree("C"), crooked][:: 1 if depth % 2 else -1])
    X = [tree(40) for _ in range(80)]
    for kind in _COSTS:
        _verbs(X, _costs(kind), method=method)
        _verbs([crooked, crooked], _costs(kind), method=method)
        el.pairwise_distances(X, costs=_costs(kind), method=method)
    if method != "unordered":
        large = el.Tree("A", X)
        el.edit_script(large, large, method=method)  # in a corridor
    _learners([tree(6) for _ in range(24)], method=method)


def _graphs() -> None:
    import networkx as nx

    X = [make(size) for make in (nx.path_graph, nx.cycle_graph) for size in range(3, 7)]
    for graph in X:
        nx.set_node_attributes(graph, "A", "label")
    for method in "bipartite", "exact":
        _verbs(X, None, method=method)
    el.GESL().fit(X, np.arange(len(X)) % 2)


def _vectors(name: str) -> None:
    metric = getattr(el.vectors, name)()
    X = np.random.default_rng(0).dirichlet(np.ones(3), 40)  # histograms suit every metric
    quick = {"max_iter": 3, "max_trees": 2}
    metric.set_params(**{key: quick[key] for key in quick.keys() & metric.get_params().keys()})
    metric.fit(X, np.arange(len(X)) % 2).nearest(X[:3], X)
    metric.paired(X, X[::-1])
