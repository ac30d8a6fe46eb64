"""Affine gaps against enumeration and Biopython."""

import pickle
from itertools import product

import networkx as nx
import numpy as np
import pytest
from Bio.Align import PairwiseAligner
from Bio.Align.substitution_matrices import Array

import editlearn as el
from editlearn._engines import encode_two
from editlearn.runtime import _tiling
from tests.oracles import alignments, price_list, random_costs, random_strings, words
from tests.strings.common import mutate, step_costs, with_gap_open


@pytest.mark.parametrize(("steps", "gap_open"), [(3, 1), (1024, 300)])
def test_script_is_the_first_cheapest_alignment(rng, steps, gap_open):
    matrix = rng.integers(0, steps, (3, 3)) / 64  # sums are exact
    costs = el.EditCosts("ab", matrix, gap_open=gap_open / 64)
    prices, X, Y = price_list(costs), words("ab", 4), words("ab", 3)
    found = el.pairwise_distances(X, Y, costs)
    for (i, x), (j, y) in product(enumerate(X), enumerate(Y)):
        best = min(alignments(x, y), key=lambda e: sum(step_costs(e, prices, costs.gap_open)))
        script = el.edit_script(x, y, costs)
        assert [(step.source, step.target) for step in script] == best
        assert [step.cost for step in script] == step_costs(best, prices, costs.gap_open)
        assert script.cost == el.distance(x, y, costs) == found[i, j]


@pytest.mark.parametrize(("forbidden", "free"), [(0, 0), (0.3, 0), (0, 0.3), (0.3, 0.3), (0.8, 0)])
def test_lanes_pairs_and_scripts_agree_to_the_last_bit(rng, forbidden, free):
    costs = with_gap_open(random_costs(rng, "abcd", forbidden=forbidden, free=free), 0.7)
    [base] = random_strings(rng, "abcd", 1, 200, 200)
    Y = ["", *(mutate(rng, base, 0.03) for _ in range(35))]
    X = [*Y[:5], base[40:] + base[:40], base, base[:90], base * 2, "a", mutate(rng, base, 0.5)]
    expected = el.paired_distances(np.repeat(X, len(Y)), Y * len(X), costs).reshape(len(X), -1)
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs), expected)
    np.testing.assert_array_equal(el.pairwise_distances(X, Y[:4], costs), expected[:, :4])
    np.testing.assert_allclose(el.pairwise_distances(X, Y, costs, dtype="f4"), expected, rtol=1e-4)
    np.testing.assert_array_equal(el.nearest(X, Y, costs, k=3)[0], np.sort(expected)[:, :3])
    assert [el.edit_script(x, Y[1], costs).cost for x in X] == expected[:, 1].tolist()


def test_agrees_with_biopython(rng):
    matrix = rng.uniform(0.2, 1.8, (5, 5))
    matrix[0], matrix[:, 0] = 0.3, 0.3
    aligner = PairwiseAligner(mode="global", open_gap_score=-1.4, extend_gap_score=-0.3)
    aligner.substitution_matrix = Array("ACGT", 2, -matrix[1:, 1:])
    X = random_strings(rng, "ACGT", 20, 30, 200)
    found = el.pairwise_distances(X, costs=el.EditCosts("ACGT", matrix, gap_open=1.1))
    np.testing.assert_allclose(found, [[-aligner.score(a, b) for b in X] for a in X], rtol=1e-12)


def test_fixed_scripts_pay_for_their_runs(rng):
    costs = with_gap_open(random_costs(rng, "abc"), 0.7)
    X, Y = (["", *random_strings(rng, "abc", 8, 0, 30)] for _ in range(2))
    engine, sources, targets = encode_two(X, Y)
    found = _tiling.pairwise(engine.fixed_scripts(sources, targets, costs), 1)
    for (i, x), (j, y) in product(enumerate(X), enumerate(Y)):
        edits = [(step.source, step.target) for step in el.edit_script(x, y)]
        assert found[i, j] == pytest.approx(sum(step_costs(edits, price_list(costs), 0.7)))


def test_normalize_counts_one_run_for_each_side():
    costs = el.EditCosts.from_dict({}, gap_open=2)
    assert el.distance("abc", "a", costs, normalize=True) == 4 / 8
    assert el.distance("abc", "", costs, normalize=True) == 1
    assert el.distance("", "", costs, normalize=True) == 0


def test_gap_open_is_part_of_the_costs():
    costs = el.EditCosts.from_dict({("a", "b"): 0.5}, gap_open=2)
    copy = pickle.loads(pickle.dumps(costs))
    assert (copy, hash(copy), copy.gap_open) == (costs, hash(costs), 2)
    assert costs != el.EditCosts.from_dict({("a", "b"): 0.5})
    assert "gap_open=2" in repr(costs)
    assert str(costs).endswith("gap_open: 2")


def test_the_closure_of_symmetric_costs_is_a_metric():
    matrix = [[0, 0.25, 9, 0.25], [0.25, 0, 1, 7], [9, 1, 0, 7], [0.25, 7, 7, 0]]
    costs = el.EditCosts("abc", matrix, gap_open=1)
    closed = costs.closure()
    assert (closed["b", None], closed["a", "c"], closed.gap_open) == (1.25, 2.5, 1)
    assert (costs.is_metric(), closed.is_metric()) == (False, True)
    d = el.pairwise_distances(words("abc", 3), costs=closed)
    assert np.all(d[:, None, :] <= d[:, :, None] + d)


@pytest.mark.parametrize("verb", [el.distance, el.edit_script])
def test_trees_and_graphs_refuse_it(verb):
    costs, tree, graph = el.EditCosts.from_dict({}, gap_open=1), el.Tree("a"), nx.Graph()
    for method in ("general", "selkow"):
        with pytest.raises(el.InputError, match=r"gap_open=1.*trees"):
            verb(tree, tree, costs, method=method)
    for option in ("costs", "edge_costs"):
        with pytest.raises(el.InputError, match=r"gap_open=1.*graphs"):
            verb(graph, graph, **{option: costs})
