"""Rules, swaps and costs by context, against a recursion over their definition."""

import io
import math
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from rapidfuzz.distance import OSA

import editlearn as el
from editlearn._engines import encode_two
from editlearn.search import _find
from tests.oracles import random_costs, random_strings

ANCHORS = [(), (), ("start",), ("end",), ("whole",)]


def rich_costs(rng, kinds, alphabet="abc", **options):
    plain, given = random_costs(rng, alphabet, **options), {}
    if "rules" in kinds:
        sides = zip(*(random_strings(rng, alphabet, 25, 0, 3) for _ in range(2)), strict=True)
        given["rules"] = {
            (a, b, *ANCHORS[rng.integers(5)]): rng.random() for a, b in sides if a or b
        }
    if "swap" in kinds:
        given["swap"] = rng.random()
    if "context" in kinds:
        features = [(side, s) for side in ("after", "before") for s in (None, *alphabet)]
        features += [("at", (k, 3)) for k in (1, 2, 3)]
        edits = [(a, b, *f) for a in (None, *alphabet) for b in alphabet for f in features]
        given["context"] = {edit: rng.normal(0, 0.3) for edit in edits if rng.random() < 0.5}
    return el.EditCosts(alphabet, plain.matrix, unknown=1.5, **given), given


@pytest.mark.parametrize("has_ties", [False, True])
def test_partners_in_a_batch_are_those_of_the_scripts(rng, has_ties):
    costs = rich_costs(rng, "context")[0]
    if has_ties:
        costs = el.EditCosts("abc", 1 - np.eye(4), unknown=1, context={("a", "b", "after", "c"): 1})
    X, Y = (random_strings(rng, "aabbcz", 40, 0, 9) for _ in range(2))
    engine, sources, targets = encode_two(X, Y)
    first, second = rng.integers(40, size=(2, 60))
    steps = [
        s for i, j in zip(first, second, strict=True) for s in el.edit_script(X[i], Y[j], costs)
    ]
    expected = [s.target_index if s.target else -1 for s in steps if s.source]
    assert engine.distances(sources, targets, costs).partners(first, second).tolist() == expected


def by_recursion(x, y, costs, given, method=None):
    changes = given.get("context", {})

    def price(a, j):
        features = ("after", y[j - 1] if j else None), ("before", y[j + 1 : j + 2] or None)
        features += (("at", (3 * j // len(y) + 1, 3)),)
        return max(costs[a, y[j]] + sum(changes.get((a, y[j], *f), 0) for f in features), 0)

    @cache
    def rest(i, j):
        ways = [0 if i == len(x) and (j == len(y) or method in ("infix", "prefix")) else math.inf]
        if i < len(x):
            ways.append(costs[x[i], None] + rest(i + 1, j))
        if j < len(y):
            ways.append(price(None, j) + rest(i, j + 1))
        if i < len(x) and j < len(y):
            ways.append(price(x[i], j) + rest(i + 1, j + 1))
        if len({*x[i : i + 2]}) == 2 and x[i : i + 2] == y[j : j + 2][::-1]:
            ways.append(given.get("swap", math.inf) + rest(i + 2, j + 2))
        for (a, b, *at), cost in given.get("rules", {}).items():
            starts = not {"start", "whole"} & {*at} or i == j == 0
            ends = not {"end", "whole"} & {*at} or (x[i:], y[j:]) == (a, b)
            if starts and ends and x.startswith(a, i) and y.startswith(b, j):
                ways.append(cost + rest(i + len(a), j + len(b)))
        return min(ways)

    return min(rest(0, j) for j in range(1 + len(y) * (method in ("infix", "suffix"))))


@pytest.mark.parametrize("method", [None, "infix", "prefix", "suffix"])
@pytest.mark.parametrize("kinds", ["rules", "context", "rules swap context"])
def test_every_verb_equals_the_definition(rng, kinds, method):
    X, Y = (random_strings(rng, "aabbcz", count, 0, 7) for count in (9, 20))
    for options in {}, {"forbidden": 0.4}:
        costs, given = rich_costs(rng, kinds, **options)
        expected = np.array([[by_recursion(x, y, costs, given, method) for y in Y] for x in X])
        found = el.pairwise_distances(X, Y, costs, method=method)
        np.testing.assert_allclose(found, expected, atol=1e-12)
        np.testing.assert_array_equal(
            el.pairwise_distances(X, Y[:4], costs, method=method), found[:, :4]
        )
        for (i, j), value in np.ndenumerate(found[:, :8]):
            script = el.edit_script(X[i], Y[j], costs, method=method)
            assert script.cost == value == el.distance(X[i], Y[j], costs, method=method)
            assert "".join(step.source or "" for step in script) == X[i]
            made = "".join(step.target or "" for step in script)
            assert made == script.apply(X[i]) == Y[j][slice(*script.target_span)]


def test_swaps_equal_optimal_string_alignment(rng):
    X, costs = random_strings(rng, "abcd", 60, 0, 12), el.EditCosts.from_dict({}, swap=1)
    expected = [[OSA.distance(a, b) for b in X] for a in X]
    np.testing.assert_array_equal(el.pairwise_distances(X, costs=costs), expected)


@pytest.mark.parametrize("method", [None, "infix"])
@pytest.mark.parametrize("kinds", ["rules", "swap", "context", "rules swap context"])
def test_pruned_search_equals_the_matrix(rng, monkeypatch, kinds, method):
    monkeypatch.setattr(_find, "_is_short", lambda scorer: False)
    monkeypatch.setattr(_find, "_scan_seconds", lambda scorer: np.full(scorer.shape[0], 1e9))
    monkeypatch.setattr(_find._tiling, "nearest", None)
    queries, corpus = (random_strings(rng, "aabbccz", count, 0, 9) for count in (30, 500))
    costs, weights = rich_costs(rng, kinds)[0], rng.integers(1, 99, 500)
    matrix = el.pairwise_distances(queries, corpus, costs, method=method)
    distances, _ = el.nearest(queries, corpus, costs, k=3, method=method)
    np.testing.assert_array_equal(distances, np.sort(matrix)[:, :3])
    assert el.within(queries, corpus, costs, radius=1.5, method=method).nnz == np.sum(matrix <= 1.5)
    edits = np.r_[costs.matrix[~np.eye(4, dtype=bool)], 1.5]
    matrix += np.median(edits) / 7 * np.log(weights.max() / weights)
    distances, _ = el.nearest(queries, corpus, costs, k=3, method=method, weights=weights)
    np.testing.assert_allclose(distances, np.sort(matrix)[:, :3], atol=1e-12)


def test_a_rule_is_one_operation_and_a_long_key_is_a_token():
    costs = el.EditCosts.from_dict({}, rules={("rn", "m"): 0.2}, swap=0.5, symmetric=True)
    assert (
        str(el.edit_script("rnodem", "omdern", costs).edits[-1])
        == "substitute 'm' by 'rn' at 5 (cost 0.2)"
    )
    assert [(e.source, e.target) for e in el.edit_script("teh", "the", costs).edits] == [
        ("eh", "he")
    ]
    assert "'rn' -> 'm': 0.2" in str(costs)
    assert "2 rules, swap=0.5" in repr(costs)
    assert "rn" in el.edit_script("rn", "m", costs)._repr_html_()
    tokens = el.EditCosts.from_dict({("St", "Saint"): 0.1}, rules={(("NY",), ("New", "York")): 0.2})
    assert el.distance(["St", "NY"], ["Saint", "New", "York"], tokens) == pytest.approx(0.3)


def test_rounded_context_keeps_its_values_and_runs_to_the_same_bits(rng):
    costs, X = rich_costs(rng, "context")[0], random_strings(rng, "abc", 40, 5, 30)
    rounded = el.pairwise_distances(X, costs=costs.rounded())
    np.testing.assert_allclose(rounded, el.pairwise_distances(X, costs=costs), atol=0.1)
    np.testing.assert_array_equal(rounded[0], el.paired_distances(X[:1] * 40, X, costs.rounded()))


def test_tables_and_model_files_hold_everything(rng, tmp_path):
    tokens = el.EditCosts.from_dict({}, rules={(("a b", 1), None, "end"): 0.5, ("=", "12"): 1})
    strict = el.EditCosts("ab", 1 - np.eye(3), swap=2)
    for costs in rich_costs(rng, "rules swap context", " ,a")[0], tokens, strict:
        el.io.write_costs(costs, tmp_path / "c.csv")
        el.save(costs, tmp_path / "m")
        assert el.load(tmp_path / "m") == costs != costs._in_context(type(costs._context)())
        again = el.io.read_costs(tmp_path / "c.csv")
        for name in "rules", "swap", "context", "unknown":
            assert getattr(again, name) == getattr(costs, name)
        np.testing.assert_array_equal(again.matrix[1:], costs.matrix[1:])
    with pytest.raises(el.InputError, match="line 2: applies is 'middle'"):
        el.io.read_costs(io.BytesIO(b"source,target,cost,applies\nrn,m,1,middle"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rules": {("", ""): 1}}, "is no rule"),
        ({"rules": {("a", "b", "middle"): 1}}, "is no rule"),
        ({"rules": {("a", "b"): -1}}, "non-negative"),
        ({"rules": {("a" * 101, "b"): 1}}, "over 100"),
        ({"swap": 1, "gap_open": 1}, "do not go with gap_open"),
        ({"context": {("a", None, "after", "b"): 1}}, "write a rule"),
        ({"context": {("a", "b", "at", (1, 2)): 1, ("a", "b", "at", (1, 3)): 1}}, "same n"),
    ],
)
def test_bad_costs_are_explained(options, cause):
    with pytest.raises(el.InputError, match=cause):
        el.EditCosts.from_dict({}, **options)


def test_what_cannot_use_rules_refuses_them():
    costs = el.EditCosts("ab", 1 - np.eye(3), swap=1)
    for use in (
        lambda: el.distance(el.Tree("a"), el.Tree("b"), costs),
        lambda: el.EditNCA(costs).fit(["a", "b"] * 2, [0, 1] * 2),
        lambda: el.io.to_aligner(costs),
    ):
        with pytest.raises(el.InputError, match="have swap=1"):
            use()
    assert not costs.is_metric()
    assert costs.closure().swap == 1


def test_common_references_win_and_matches_have_probabilities(editlearn):
    words, counts = ["thy", "the", "tho"], [10, 5000, 40]
    assert el.nearest(["thx"], words, k=3, weights=counts)[1].tolist() == [[1, 2, 0]]
    assert el.nearest(["thx"], words, weights=counts, shortlist=2)[1].item() in (1, 2)
    for weights, cause in ([1, 0, 2], r"weights\[1\] is 0"), ([1], "1 weights for 3"):
        with pytest.raises(el.InputError, match=cause):
            el.EditDistance().fit(words).nearest(["a"], words, weights=weights)
    Path("words.csv").write_text("word,n\nthy,10\nthe,5000\ntho,40\n")
    model = el.StochasticEditDistance(smoothing=1).fit_pairs([("thx", word) for word in words])
    el.save(model, "m")
    options = "--column", "count=n", "--model", "m", "--probabilities", "-k", 2
    rows = [
        row.split("\t")
        for row in editlearn("match", "--text", "thx", "words.csv", *options)[1].splitlines()
    ]
    assert [row[4] for row in rows] == ["match", "the", "tho"]
    first, second = (float(row[-1]) for row in rows[1:])
    assert 0.5 < first < 1 - second
    assert first / second == pytest.approx(5000 / 40, rel=1e-3)


def test_a_rule_takes_several_columns_of_a_blast_row(editlearn):
    Path("c.csv").write_text("source,target,cost,applies\nAAA,A,0.1,anywhere\n")
    Path("r.txt").write_text("GCTCGTTACGCTGC\n")
    options = "--costs", "c.csv", "--blast", "--align", "global", "--strand", "forward"
    row = editlearn("match", "--text", "GCTCGTTAAACGCTGC", "r.txt", *options)[1].split()
    assert row[2:8] == ["87.500", "16", "0", "1", "1", "16"]
