"""Normalised and symmetric dissimilarities, in every verb and metric."""

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone

import editlearn as el
from tests.oracles import random_strings

COSTS = el.EditCosts.from_dict({("a", None): 0.3, (None, "c"): 1.7, ("a", "b"): 0.4})


def as_tree(word):
    return el.Tree.from_brackets("{a" + "".join(f"{{{letter}}}" for letter in word) + "}")


def as_graph(word):
    graph = nx.path_graph(len(word))
    nx.set_node_attributes(graph, dict(enumerate(word)), "label")
    return graph


@pytest.mark.parametrize("costs", [None, COSTS, COSTS._replace(gap_open=0.5)])
@pytest.mark.parametrize("method", [None, "infix"])
def test_every_verb_divides_by_the_cost_of_replacing_everything(rng, costs, method):
    X, Y = ["", *random_strings(rng, "abc", 8, 1, 9)], ["", *random_strings(rng, "abc", 90, 1, 30)]
    options = {"costs": costs, "method": method}
    most = el.pairwise_distances(X, [""], **options) + el.pairwise_distances([""], Y, **options)
    expected = el.pairwise_distances(X, Y, **options) / np.where(most > 0, most, 1)
    options["normalize"] = True
    D = el.pairwise_distances(X, Y, **options)
    np.testing.assert_allclose(D, expected, rtol=1e-12)
    assert [el.distance(a, Y[5], **options) for a in X] == D[:, 5].tolist()
    np.testing.assert_array_equal(el.paired_distances(X, Y[:9], **options), D.diagonal())
    for found in el.nearest(X, Y, k=4, **options), el.Index(Y, **options).nearest(X, 4):
        np.testing.assert_array_equal(found[1], np.argsort(D, kind="stable")[:, :4])
    assert el.within(X, Y, radius=0.3, **options).nnz == np.sum(D <= 0.3)
    distances, indices = el.nearest(X, Y, k=2, shortlist=10, **options)
    np.testing.assert_array_equal(distances, np.take_along_axis(D, indices, 1))


@pytest.mark.parametrize("make", [as_tree, as_graph])
def test_trees_and_graphs_are_normalised_by_their_sizes(make):
    X = [make(word) for word in ("a", "abc", "bbca")]
    sizes = np.array([len(x) + len(getattr(x, "edges", ())) for x in X])
    expected = el.pairwise_distances(X) / (sizes[:, None] + sizes)
    np.testing.assert_allclose(el.pairwise_distances(X, normalize=True), expected)


METRICS = [
    el.EditDistance(COSTS),
    el.StochasticEditDistance(),
    el.GESL("absolute", "fixed_script", beta=0.01),
    el.EditNCA(n_iter_no_change=1),
    el.BEDL(),
    el.ContextEditDistance(),
    el.LocalAlignment(max_iter=0),
]


@pytest.fixture
def data(rng):
    X = [*random_strings(rng, "AAAC", 15, 4, 12), *random_strings(rng, "ACGG", 15, 4, 12)]
    return X, [0] * 15 + [1] * 15


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: type(metric).__name__)
def test_a_metric_normalises_always_or_when_asked(metric, data, tmp_path):
    X, y = data
    plain, always = (clone(metric).set_params(normalize=n).fit(X, y) for n in (False, True))
    D = always.pairwise(X)
    assert 0 <= D.min() < D.max() <= 1
    np.testing.assert_array_equal(plain.pairwise(X, normalize=True), D)
    np.testing.assert_allclose(plain.paired(X, X[::-1], normalize=True), D[:, ::-1].diagonal())
    index = el.Index(X, plain, normalize=True)
    for found in (
        always.nearest(X, X, 3),
        plain.nearest(X, X, 3, normalize=True),
        index.nearest(X, 3),
    ):
        np.testing.assert_allclose(found[0], np.sort(D)[:, :3], atol=1e-12)
    assert plain.within(X, radius=0.2001, normalize=True).nnz == np.sum(D <= 0.2001)
    assert not plain.normalize
    assert always.scale_ == pytest.approx(np.median(D[D > 0]), rel=0.3)
    el.save(always, tmp_path / "model")
    np.testing.assert_array_equal(el.load(tmp_path / "model").pairwise(X), D)


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: type(metric).__name__)
def test_a_symmetric_matrix_suits_tree_builders(metric, data):
    X, y = data
    model = clone(metric).fit(X, y)
    raw, D = model.pairwise(X := [*X, X[0]]), model.pairwise(X, symmetric=True)
    own = raw.diagonal()
    np.testing.assert_allclose(D, np.maximum(raw + raw.T - own - own[:, None], 0) / 2, atol=1e-7)
    np.testing.assert_array_equal(D, D.T)
    assert not D.diagonal().any()
    assert D[0, -1] == 0
    np.testing.assert_allclose(model.pairwise(X[:4], X, symmetric=True), D[:4], atol=1e-7)


def test_weights_do_not_go_with_normalize():
    with pytest.raises(el.InputError, match="normalised"):
        el.nearest(["a"], ["a"], weights=[1], normalize=True)
