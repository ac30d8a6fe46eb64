import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsTransformer

import editlearn as el
from editlearn.classify import _graph
from editlearn.vectors import Bilinear, Minkowski

WORDS = ["ab", "ab", "ac", "zzzz"]


def stored(graph):
    entries = graph.tocoo()
    return dict(zip(zip(entries.row, entries.col, strict=True), entries.data, strict=True))


@pytest.mark.parametrize("metric", [None, el.distance])
def test_a_distance_of_zero_is_stored(metric, monkeypatch):
    monkeypatch.setattr(_graph, "_BLOCK", 12)
    within = stored(el.NeighborsTransformer(metric, radius=1).fit_transform(WORDS))
    assert {p: d for p, d in within.items() if p[0] < p[1]} == {(0, 1): 0, (0, 2): 1, (1, 2): 1}
    graph = el.NeighborsTransformer(metric, 1).fit_transform(WORDS)
    assert stored(graph)[0, 1] == 0
    clusters = DBSCAN(0.5, min_samples=2, metric="precomputed").fit_predict(graph)
    assert clusters.tolist() == [0, 0, -1, -1]


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_the_graph_is_that_of_scikit_learn(rng, mode):
    X, queries = rng.normal(size=(2, 20, 3))
    ours = el.NeighborsTransformer(Minkowski(), 4, mode=mode).fit(X).transform(queries)
    theirs = KNeighborsTransformer(n_neighbors=4, mode=mode).fit(X).transform(queries)
    np.testing.assert_array_equal(ours.indices, theirs.indices)
    np.testing.assert_allclose(ours.data, theirs.data)


def test_tsne_takes_the_graph():
    graph = el.NeighborsTransformer(n_neighbors=8).fit_transform(WORDS * 3)
    tsne = TSNE(perplexity=2, metric="precomputed", init="random", max_iter=250, random_state=0)
    assert np.isfinite(tsne.fit_transform(graph)).all()


def test_the_edge_of_the_radius_and_forbidden_edits():
    costs = el.EditCosts.from_dict({("a", None): 0.1}, default=np.inf)
    for options in ({"radius": 0.3}, {"n_neighbors": 9}):
        graph = el.NeighborsTransformer(el.EditDistance(costs), **options).fit(["", "b"])
        assert stored(graph.transform(["aaa"])) == {(0, 0): pytest.approx(0.3)}


def test_negative_dissimilarities_give_only_connectivity():
    with pytest.raises(el.InputError, match="mode='connectivity'"):
        el.NeighborsTransformer(Bilinear()).fit_transform(np.eye(3))
    graph = el.NeighborsTransformer(Bilinear(), 1, mode="connectivity").fit_transform(np.eye(3))
    np.testing.assert_array_equal(graph.toarray(), np.eye(3))


def test_a_pruned_search_gives_the_graph_of_a_full_scan(rng, monkeypatch):
    X = ["".join(rng.choice(["a", "b"], size)) for size in rng.integers(6, size=15)]
    scanned = el.NeighborsTransformer(el.distance, radius=2).fit_transform(X)
    monkeypatch.setattr(el.EditDistance, "pairwise", None)
    pruned = el.NeighborsTransformer(radius=2).fit_transform(X)
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(pruned, part), getattr(scanned, part))
