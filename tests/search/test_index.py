"""The public face of search: `Index`, `within`, and the metrics' own."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

import editlearn as el
from editlearn._measure import Measure
from editlearn.core._wrappers import Rescaled
from editlearn.runtime import _limits
from editlearn.search import _find
from tests.oracles import random_costs, random_strings

PAIRS = [("abd", "abc"), ("dda", "cda"), ("bb", "bab"), ("cab", "cab")]


@pytest.fixture(scope="module")
def corpus():
    return random_strings(np.random.default_rng(1), "abcd", 5000, 2, 9)


def assert_nearest(found, matrix):
    order = np.argsort(matrix, kind="stable")[:, : found[1].shape[1]]
    np.testing.assert_array_equal(found[1], order)
    np.testing.assert_array_equal(found[0], np.take_along_axis(matrix, order, 1))


def entries(matrix):
    return {(i, j): d for i, j, d in zip(*matrix.tocoo().coords, matrix.data, strict=True)}


def test_a_distance_of_zero_is_stored():
    found = el.within(["ab", "ab", "ac", "zzzz"], radius=1)
    above = {pair: d for pair, d in entries(found).items() if pair[0] < pair[1]}
    assert above == {(0, 1): 0, (0, 2): 1, (1, 2): 1}
    assert found.nnz == 10
    clusters = DBSCAN(eps=0.5, min_samples=2, metric="precomputed").fit_predict(found)
    assert clusters.tolist() == [0, 0, -1, -1]


def test_the_edge_of_a_radius_is_the_float_that_distance_returns(corpus):
    costs = el.EditCosts.from_dict({("x", None): 0.1})
    for items in (["yz"], ["yz", *corpus]):
        index = el.Index(items, costs)
        assert index.within(["yzxxx"], 0.3).nnz == 0
        assert entries(index.within(["yzxxx"], 0.1 + 0.1 + 0.1)) == {(0, 0): 0.1 + 0.1 + 0.1}


class NegatedMeasure(Measure):
    def scorer(self, sources, targets, dtype=float):
        return Rescaled(super().scorer(sources, targets), factor=-1.0, shift=20.0)


class Negated(el.EditDistance):
    """A metric that search knows nothing about."""

    def _measure(self):
        return NegatedMeasure()


@pytest.mark.parametrize(
    "metric",
    [
        el.StochasticEditDistance(smoothing=0.1),
        el.StochasticEditDistance(scoring="viterbi", smoothing=0.1),
        el.GESL(scoring="fixed_script", symmetric=True, beta=0.01),
        Negated(),
    ],
    ids=repr,
)
def test_an_index_searches_as_its_metric_scores(corpus, metric):
    metric.fit_pairs(PAIRS)
    queries = ["abcabc", "", "ddxa", *corpus[:5]]
    matrix, index = metric.pairwise(queries, corpus), el.Index(corpus, FrozenEstimator(metric))
    assert_nearest(index.nearest(queries, 4), matrix)
    assert_nearest(metric.nearest(queries, corpus, 4), matrix)
    radius = np.quantile(matrix, 0.01)
    expected = {pair: matrix[pair] for pair in zip(*np.nonzero(matrix <= radius), strict=True)}
    assert entries(index.within(queries, radius)) == expected
    assert entries(metric.within(queries, corpus, radius=radius)) == expected
    assert metric.nearest(queries, corpus, max_distance=0)[0].min() in (0, np.inf)


def test_an_index_is_laid_out_once_and_survives_threads_and_pickling(rng, corpus, monkeypatch):
    costs, items = random_costs(rng, "abcd"), list(corpus)
    index, matrix = el.Index(items, costs), el.pairwise_distances(corpus[:12], corpus, costs)
    items.clear()
    assert_nearest(pickle.loads(pickle.dumps(index)).nearest(corpus[:12], 3), matrix)
    monkeypatch.delattr("editlearn.search._layout._lay_out")
    with ThreadPoolExecutor(4) as callers:
        found = list(callers.map(lambda query: index.nearest([query], 3), corpus[:12]))
    assert_nearest([np.vstack(part) for part in zip(*found, strict=True)], matrix)


def test_a_bound_that_leaves_every_pair_gives_way_to_a_scan(monkeypatch):
    scans, scan = [], _find._tiling.nearest
    monkeypatch.setattr(_find._tiling, "nearest", lambda *a, **k: scans.append(1) or scan(*a, **k))
    assert el.Index(["abcd"] * 5000).nearest(["abc"] * 300, 2)[1].tolist() == [[0, 1]] * 300
    assert scans == [1]


def test_memory_does_not_grow_with_queries_times_corpus(corpus):
    Negated().nearest(corpus[:20], corpus)
    tracemalloc.start()
    Negated().nearest(corpus, corpus)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(corpus) ** 2 / 10


def test_empty_collections_and_other_kinds_of_item():
    tree, graph = el.Tree("a"), nx.Graph()
    graph.add_node(0, label="a")
    for item in ("a", tree, graph):
        assert el.Index([]).nearest([item])[1].tolist() == [[-1]]
        assert el.Index([item]).nearest([], 2)[0].shape == (0, 2)
        assert el.Index([item]).nearest([item], 2)[1].tolist() == [[0, -1]]
        assert el.within([item], [], radius=1).shape == (1, 0)
    assert el.Index([""] * 5000).nearest(["", "ab"])[0].tolist() == [[0], [2]]


def test_the_classifier_forgets_its_index_when_refitted():
    model = el.NeighborsClassifier()
    assert model.fit(["aa", "bb"], [0, 1]).predict(["ab", "bbb"]).tolist() == [0, 1]
    assert model.fit(["cc", "aa", "bb"], [0, 1, 2]).predict(["bbb"]).tolist() == [2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: el.Index("abc"), "single string"),
        (lambda: el.Index(["a", None]), r"corpus\[1\] is missing"),
        (lambda: el.Index(["a"], {"a": 1}), "fitted edit metric"),
        (lambda: el.Index(["a"], el.GESL), "fitted edit metric"),
        (lambda: el.Index(["a"], el.EditDistance(), method="selkow"), "leave out method"),
        (lambda: el.Index(["a"], n_jobs=0), "n_jobs"),
        (lambda: el.Index(["a", "b"], el.EditCosts("a", np.ones((2, 2)))), r"corpus\[1\] has 'b'"),
        (lambda: el.Index(["a"]).nearest([el.Tree("a")]), "of one kind"),
        (lambda: el.Index(["a"]).nearest(["a"], 0), "k must"),
        (lambda: el.Index(["a"]).within(["a"], -1), "radius must"),
        (lambda: el.within(["a"], radius=np.nan), "radius must"),
        (lambda: el.within(["a"], el.EditCosts.from_dict({}), radius=1), "second argument"),
        (
            lambda: el.nearest(["a"], ["a"] * 5000 + ["b"], el.EditCosts("a", np.ones((2, 2)))),
            r"corpus\[5000\] has 'b'",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(el.InputError, match=message):
        call()


def test_k_may_be_a_narrow_numpy_integer(corpus):
    index = el.Index(corpus)
    np.testing.assert_equal(index.nearest(corpus[:9], np.int8(100)), index.nearest(corpus[:9], 100))


def test_an_unfitted_metric_is_refused():
    with pytest.raises(NotFittedError):
        el.Index(["a"], el.GESL())


def test_a_radius_that_takes_in_too_much_is_refused(corpus, monkeypatch):
    monkeypatch.setattr(_limits, "memory_limit", lambda: 10**6)
    with pytest.raises(el.TooLargeError, match="smaller radius"):
        el.within(corpus, radius=100)
