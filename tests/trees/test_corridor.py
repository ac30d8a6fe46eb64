"""Large trees that are alike. Most tests call every tree large, to compare with the plain way."""

import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from editlearn.trees import _corridor
from editlearn.trees._script import TreeScript
from editlearn.trees.general import _scorers
from editlearn.trees.selkow import _scorers as selkow_scorers
from tests.oracles import random_costs
from tests.trees.oracles import caterpillar, edited, random_tree

METHODS = "general", "selkow"


@pytest.fixture
def scorer(monkeypatch):
    monkeypatch.setattr(_corridor, "_SHARE", 1e9)
    monkeypatch.setattr(_corridor, "_BLOCK", 1)

    def make(a, b, costs, method):
        engine, x, y = encode_two([a], [b], Options(method))
        return engine.distances(x, y, costs or el.EditCosts.from_dict({}))

    return make


def pairs(rng, count):
    for k in range(count):
        a = random_tree(rng, rng.integers(1, 70), reach=[None, 2, 5][k % 3])
        yield a, edited(rng, a, rng.integers(6)) if k % 4 else random_tree(rng, rng.integers(1, 50))


def records(count, **changed):
    rows = (changed.get(f"r{k}", f"<r><id>{k}</id><n>{k % 7}</n></r>") for k in range(count))
    return el.Tree.from_xml(f"<all>{''.join(rows)}</all>")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["random", "costly matches", "forbidden"])
def test_near_and_far_pairs_get_the_plain_distance(scorer, rng, method, kind):
    for a, b in pairs(rng, 120):
        matrix = rng.uniform(0.1, 3, (4, 4))
        np.fill_diagonal(matrix, rng.uniform(0, 1.5, 4) * (kind == "costly matches"))
        matrix[1:, 1:][(rng.random((3, 3)) < 0.5) & ~np.eye(3, dtype=bool)] *= (
            np.inf if kind == "forbidden" else 1
        )
        costs = el.EditCosts("abc", matrix)
        both = scorer(a, b, costs, method)
        found, distance = both.alike(0, 0), el.distance(a, b, costs, method=method)
        if distance == np.inf:
            assert found is None
        else:
            assert found.distance == pytest.approx(distance)
            assert TreeScript(a, b, both, found.partners).cost == pytest.approx(distance)


@pytest.mark.parametrize("method", METHODS)
def test_ties_fall_as_they_do_for_small_trees(scorer, rng, method):
    for a, b in pairs(rng, 200):
        both = scorer(a, b, None, method)
        np.testing.assert_array_equal(both.alike(0, 0).partners, both.only_mapping())


@pytest.mark.parametrize("method", METHODS)
def test_a_limit_is_told_apart_from_the_distance(scorer, rng, method):
    for a, b in pairs(rng, 40):
        both, distance = scorer(a, b, None, method), el.distance(a, b, method=method)
        assert both.alike(0, 0, distance).distance == distance
        assert both.alike(0, 0, distance - 0.5).distance == np.inf


@pytest.mark.parametrize("method", METHODS)
def test_all_routes_agree_among_large_and_small_trees(rng, monkeypatch, method):
    costs, first = random_costs(rng, "abc", free=0.1), random_tree(rng, 60)
    X = [edited(rng, first, k) for k in range(5)] + [random_tree(rng, n) for n in (5, 9, 55)]
    expected = el.pairwise_distances(X, X[::-1], costs, method=method)
    for module in (_corridor, _scorers, selkow_scorers):
        monkeypatch.setattr(module, "LARGE", 20)
    monkeypatch.setattr(_corridor, "_SHARE", 2)
    found = el.pairwise_distances(X, X[::-1], costs, method=method)
    np.testing.assert_allclose(found, expected)
    assert [[el.distance(a, b, costs, method=method) for b in X[::-1]] for a in X] == found.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_a_wide_document_that_no_table_could_hold(method):
    a, b = records(40_000), records(40_000, r7="<r><id>7</id><n>new</n></r>", r30001="")
    script = el.edit_script(a, b, method=method)
    assert [step.kind for step in script.edits] == ["substitute"] + 5 * ["delete"]
    assert el.pairwise_distances([a, b], method=method).tolist() == [[0, 6], [6, 0]]


@pytest.mark.parametrize("shape", ["left", "right", "zigzag"])
def test_deep_trees(rng, shape):
    a = caterpillar(rng, 30_000, shape)
    labels = list(a.labels)
    labels[10], labels[40_000] = "x", "y"
    assert el.distance(a, el.Tree._of(labels, a._sizes)) == 2
