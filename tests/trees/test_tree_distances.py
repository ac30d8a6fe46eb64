import json
import math

import numpy as np
import pytest
import zss

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from editlearn.runtime import _tiling
from editlearn.trees.general import _heavy_path
from editlearn.trees.general import _scorers as _general
from editlearn.trees.selkow import _scorers as _selkow
from tests.oracles import price_list, random_costs
from tests.trees.oracles import caterpillar, is_mapping, mappings, random_tree

tree = el.Tree.from_brackets


@pytest.fixture(params=["left", "right", "heavy"])
def strategy(request, monkeypatch):
    """Force one strategy of the general distance on every pair."""

    def sides(self, first, second):
        return np.full(len(first), request.param == "right"), np.full(len(first), math.inf)

    monkeypatch.setattr(_general, "_PLAIN_CELLS", 0 if request.param == "heavy" else math.inf)
    monkeypatch.setattr(_general._GeneralScorer, "_side", int(request.param == "right"))
    monkeypatch.setattr(_general._GeneralScorer, "_sides", sides)


def check_script(a, b, costs, method, expected):
    script = el.edit_script(a, b, costs, method=method)
    assert script.cost == pytest.approx(expected, rel=1e-12)
    assert script.apply(a) == b
    assert [s.source_index for s in script if s.kind != "insert"] == list(range(len(a)))
    assert [s.target_index for s in script if s.kind != "delete"] == list(range(len(b)))
    kept = [(s.source_index, s.target_index) for s in script if s.kind in ("match", "substitute")]
    assert is_mapping(a, b, kept, method)


def check_against_enumeration(rng, method):
    X, Y = ([random_tree(rng, size, "ab") for size in (1, 2, 3, 4, 5, 5, 6)] for _ in range(2))
    every = [[list(mappings(a, b, method)) for b in Y] for a in X]
    for options in ({}, {"forbidden": 0.3, "free": 0.2}):
        costs = random_costs(rng, "ab", **options)
        price = price_list(costs).get
        expected = [[min(sum(map(price, e)) for e in cell) for cell in row] for row in every]
        np.testing.assert_allclose(el.pairwise_distances(X, Y, costs, method=method), expected)
        for (i, j), value in np.ndenumerate(expected):
            assert el.distance(X[i], Y[j], costs, method=method) == pytest.approx(value)
            check_script(X[i], Y[j], costs, method, value)


def test_every_strategy_equals_enumeration(rng, strategy):
    check_against_enumeration(rng, "general")


def test_selkow_equals_enumeration(rng):
    check_against_enumeration(rng, "selkow")


@pytest.mark.parametrize("entries", [2**22, 60])
@pytest.mark.parametrize("options", [{}, {"forbidden": 0.3, "free": 0.2}])
def test_selkow_by_levels_has_the_bits_of_single_pairs(rng, monkeypatch, options, entries):
    monkeypatch.setattr(_selkow, "_FEWEST_FOR_LEVELS", 0)
    monkeypatch.setattr(_selkow, "_LEVEL_ENTRIES", entries)
    X = [random_tree(rng, rng.integers(1, 30), reach=reach) for reach in (None, 2, 4) * 8]
    X += [X[0], tree("{a}"), tree("{a{a{a{a}}}}"), caterpillar(rng, 40, "zigzag")]
    costs = random_costs(rng, "abc", **options)
    for rows, columns in (X, X[::2]), (X[-3:-2], X), (X, X[-3:-2]):
        pairs = zip(*((a, b) for a in rows for b in columns), strict=True)
        found = el.pairwise_distances(rows, columns, costs, method="selkow")
        np.testing.assert_array_equal(
            found.ravel(), el.paired_distances(*pairs, costs, method="selkow")
        )


def by_zss(a, b, costs):
    price = price_list(costs)
    nodes = []
    for root in (a, b):
        built = [zss.Node(label) for label in root.labels]
        for node, parent in zip(built[1:], root.parents[1:], strict=True):
            built[parent].addkid(node)
        nodes.append(built[0])
    insert, delete = (lambda n: price[None, n.label]), (lambda n: price[n.label, None])
    return zss.distance(
        *nodes, zss.Node.get_children, insert, delete, lambda m, n: price[m.label, n.label]
    )


def test_every_strategy_equals_zss_on_larger_trees(rng, strategy):
    costs = random_costs(rng, "abc")
    X = [random_tree(rng, rng.integers(1, 40), reach=reach) for reach in (None, None, 2, 4, 8)]
    X.append(caterpillar(rng, 9, "zigzag"))
    expected = [[by_zss(a, b, costs) for b in X[::2]] for a in X]
    np.testing.assert_allclose(el.pairwise_distances(X, X[::2], costs), expected)
    for (i, j), value in np.ndenumerate(expected):
        check_script(X[i], X[2 * j], costs, "general", value)


def test_the_cases_of_apted(extra_data, strategy):
    cases = json.loads((extra_data / "ted_cases_apted.json").read_text())
    assert len(cases) == 77
    for case in cases:
        a, b = tree(case["t1"]), tree(case["t2"])
        assert el.distance(a, b) == el.distance(b, a) == case["d"]
        check_script(a, b, None, "general", case["d"])


@pytest.mark.parametrize("method", ["general", "selkow"])
@pytest.mark.parametrize("budget", [2**20, 64])
def test_sharing_subtrees_changes_nothing(rng, monkeypatch, method, budget):
    monkeypatch.setattr(_general, "_SHARED_ENTRIES", 50 * budget)
    monkeypatch.setattr(_selkow, "_CACHED_PAIRS", budget)
    parts = [random_tree(rng, rng.integers(1, 12), "ab") for _ in range(12)]
    X = [
        el.Tree("c", [parts[k] for k in rng.integers(12, size=rng.integers(9))]) for _ in range(40)
    ]
    X += [*parts, X[0], *(caterpillar(rng, 40, shape) for shape in ("left", "right", "zigzag"))]
    costs = random_costs(rng, "abc")
    expected = [[el.distance(a, b, costs, method=method) for b in X] for a in X[::-5]]
    found = el.pairwise_distances(X, costs=costs, method=method, n_jobs=2)
    np.testing.assert_allclose(found[::-5], expected, rtol=1e-12)
    nearest = el.nearest(X, X, costs, method=method, k=2)[1]
    np.testing.assert_array_equal(nearest, np.argsort(found, kind="stable")[:, :2])


def test_the_work_on_zigzags_is_cubic(rng):
    cells = []
    for levels in (100, 200, 400):
        shape = caterpillar(rng, levels, "zigzag")
        engine, forest, _ = encode_two([shape], None)
        scorer, only = (
            engine.distances(forest, forest, el.EditCosts.from_dict({})),
            np.zeros(1, int),
        )
        assert scorer._heavy_may_win(only, only, scorer._sides(only, only)[1])
        cells.append(_heavy_path.plan(forest.spans, forest.spans)[1])
    np.testing.assert_allclose(np.diff(np.log2(cells)), 3, atol=0.05)


def test_chains_are_strings(rng):
    costs, x, y = random_costs(rng, "abc"), "abcabbac", "cabbbc"
    a, b = (tree("".join("{" + s for s in text) + "}" * len(text)) for text in (x, y))
    assert el.distance(a, b, costs) == pytest.approx(el.distance(x, y, costs))


@pytest.mark.parametrize(
    ("a", "b", "general", "selkow"),
    [
        ("{f{g{a}{b}{c}}}", "{f{a}{g{b}{c}}}", 2, 2),  # equal in postorder, but not in ancestry
        ("{f{a}{b}}", "{f{b}{a}}", 2, 2),
        ("{f{g{a}}}", "{g{a}}", 1, 3),
        ("{f{g{a}}}", "{f{a}}", 1, 2),
        ("{r}", "{r{a}{b}}", 2, 2),
        ("{r}", "{r{b{a}}}", 2, 2),
        ("{a{b{c{d}}}}", "{w{x}{y}{z}}", 6, 6),
    ],
)
def test_worked_examples(a, b, general, selkow):
    for method, expected in (("general", general), ("selkow", selkow)):
        assert el.distance(tree(a), tree(b), method=method) == expected
        check_script(tree(a), tree(b), None, method, expected)


def test_scripts_hold_the_shape_and_refuse_another_source():
    flat, deep = (el.edit_script(tree("{r}"), tree(b)) for b in ("{r{a}{b}}", "{r{a{b}}}"))
    assert [[step.n_children for step in script] for script in (flat, deep)] == [
        [2, 0, 0],
        [1, 1, 0],
    ]
    with pytest.raises(el.InputError, match="not made for"):
        flat.apply(tree("{s}"))


@pytest.mark.parametrize("method", ["general", "selkow"])
def test_ties_go_to_a_match_in_document_order(method):
    script = el.edit_script(tree("{r{a}{a}}"), tree("{r{a}}"), method=method)
    assert [step.kind for step in script] == ["match", "match", "delete"]


def test_the_normalised_distance_stays_under_one():
    assert el.distance(tree("{a{b{c{d}}}}"), tree("{w{x}{y}{z}}"), normalize=True) == 0.75


@pytest.mark.parametrize("method", ["general", "selkow"])
def test_deep_trees(method):
    chain, leaf = tree("{a" * 3000 + "}" * 3000), el.Tree("a")
    assert el.distance(chain, leaf, method=method) == 2999
    other = tree("{a" * 1500 + "{b" + "{a" * 1499 + "}" * 3000)
    script = el.edit_script(chain, other, method=method)
    assert (script.cost, script.apply(chain)) == (1, other)


def test_a_pair_too_large_is_refused_but_selkow_takes_it():
    row = el.Tree("row", [el.Tree("cell")] * 499)
    a, b = el.Tree("table", [row] * 1000), el.Tree("table", [row] * 999)
    for call in (el.distance, el.edit_script, lambda a, b: el.pairwise_distances([row, a], [b])):
        with pytest.raises(el.TooLargeError, match=r"500,001 and 499,501 nodes.*GiB.*selkow"):
            call(a, b)
    assert el.distance(a, b, method="selkow") == 500


@pytest.mark.parametrize("method", ["general", "selkow"])
def test_fixed_scripts_price_the_unit_script(rng, method):
    X, costs = [random_tree(rng, rng.integers(1, 15)) for _ in range(8)], random_costs(rng, "abc")
    X.append(caterpillar(rng, 60, "zigzag"))
    engine, forest, _ = encode_two(X, None, Options(method))
    price = price_list(costs)
    expected = [
        [sum(price[s.source, s.target] for s in el.edit_script(a, b, method=method)) for b in X]
        for a in X
    ]
    found = _tiling.pairwise(engine.fixed_scripts(forest, forest, costs), 1)
    np.testing.assert_allclose(found, expected)


def test_bad_input_is_named():
    leaf = el.Tree("a")
    with pytest.raises(el.InputError, match=r"X\[0\] is a tree but Y\[0\] is a sequence"):
        el.pairwise_distances([leaf], ["a"])
    with pytest.raises(el.InputError, match="b has 'z' at node 1"):
        el.distance(leaf, tree("{a{z}}"), el.EditCosts("a", np.ones((2, 2))))
    with pytest.raises(el.InputError, match="For trees, method"):
        el.distance(leaf, leaf, method="exact")
    with pytest.raises(el.InputError, match="not a Tree"):
        el.pairwise_distances(leaf)
