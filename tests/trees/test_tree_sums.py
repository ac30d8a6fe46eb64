"""The two stochastic models of trees."""

from collections import Counter

import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.core._options import Options
from editlearn.runtime import _tiling
from tests.oracles import as_matrix, price_list, random_costs
from tests.trees.oracles import caterpillar, derivations, mappings, random_tree

tree = el.Tree.from_brackets
CODES = {None: 0, "a": 1, "b": 2}
NOISE = [[0.9, 0.07, 0.03], [0.02, 0.83, 0.05], [0.12, 0.18, 0.6]]


def sums(X, Y, costs, method, stop=0.0):
    engine, sources, targets = encode_two(X, Y, Options(method))
    return engine.sums(sources, targets, costs, stop)


@pytest.mark.parametrize("method", ["general", "selkow"])
@pytest.mark.parametrize("kind", ["plain", "forbidden", "overflowing"])
def test_scores_and_counts_equal_enumeration(rng, method, kind):
    matrix = random_costs(rng, "ab", forbidden=0.3 * (kind == "forbidden")).matrix.copy()
    if kind == "overflowing":
        matrix[0], matrix[:, 0] = 100, 110
    costs = el.EditCosts("ab", matrix)
    price = price_list(costs) | {(None, None): 0.3}
    X = [random_tree(rng, size, "ab") for size in (1, 2, 3, 4, 5)] + [tree("{a{a{b}}{a{b}}}")]
    engine, forest, _ = encode_two(X, None, Options(method))
    scorer = engine.sums(forest, forest, costs, 0.3)
    block = _tiling.pairwise(scorer, 1)
    best = _tiling.pairwise(engine.best_paths(forest, forest, costs, 0.3), 1)
    for i, j in np.ndindex(block.shape):
        if method == "general":
            ways = [[*edits, (None, None)] for edits in mappings(X[i], X[j])]
        else:
            ways = list(derivations([X[i]], [X[j]]))
        totals = np.array([sum(map(price.get, edits)) for edits in ways])
        score, expected = -np.logaddexp.reduce(-totals), np.zeros((3, 3))
        for edits, total in zip(ways, totals, strict=True):
            for a, b in edits if total < np.inf else ():
                expected[CODES[a], CODES[b]] += np.exp(score - total)
        [found], counts = scorer.expected_counts(np.array([i]), np.array([j]))
        counts = as_matrix(counts.edits, counts.endings)
        assert (found, block[i, j], best[i, j]) == pytest.approx((score, score, totals.min()))
        np.testing.assert_allclose(counts, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "count"),
    [
        ("{a}", "{a}", 2),
        ("{a{a{a}}}", "{a{a{a}}}", 20),
        ("{a{a}{a}}", "{a{a}{a}}", 16),
        ("{a{a}{a}}", "{a{a{a}}}", 16),
    ],
)
def test_each_mapping_counts_once(a, b, count):
    scorer = sums([tree(a)], [tree(b)], el.EditCosts("a", np.zeros((2, 2))), "general")
    assert np.exp(-_tiling.paired(scorer, 1)) == pytest.approx(count)


@pytest.mark.parametrize("method", ["general", "selkow"])
def test_counts_of_large_trees_are_the_gradient(rng, method):
    X = [
        random_tree(rng, 150, "ab"),
        caterpillar(rng, 30, "right", "ab"),
        random_tree(rng, 9, "ab"),
    ]
    matrix, rows = 4 + random_costs(rng, "ab").matrix - 4 * np.eye(3), np.arange(3)

    def expect(matrix):
        scores, counts = sums(X, X, el.EditCosts("ab", matrix), method).expected_counts(rows, rows)
        return scores, counts.edits

    step = 1e-5 * rng.normal(size=(3, 3))
    step[0, 0] = 0
    change = (expect(matrix + step)[0] - expect(matrix - step)[0]).sum() / 2
    assert change == pytest.approx((expect(matrix)[1] * step).sum(), rel=1e-5)


def test_selkow_samples_follow_the_probabilities_of_single_trees():
    model = el.StochasticEditDistance.from_probabilities("ab", NOISE, method="selkow")
    given = tree("{b{a}}")
    tally = Counter(model.sample([given] * 20_000, random_state=0))
    p = np.exp(model.log_probability(list(tally), [given] * len(tally)))
    # The outer list holds one tree: the root is kept, or it is deleted and one tree is inserted.
    single = 0.9 * (0.78 + 2 * 0.12 * 0.1)
    assert 0 < single - p.sum() < 0.01  # what is left is in trees too rare to have been drawn
    np.testing.assert_allclose(np.array(list(tally.values())) / 20_000, p / single, atol=0.01)


def test_selkow_em_recovers_a_known_model(rng):
    given = [random_tree(rng, 25, "ab") for _ in range(500)]
    truth = el.StochasticEditDistance.from_probabilities("ab", NOISE, method="selkow")
    pairs = zip(truth.sample(given, random_state=0), given, strict=True)
    model = el.StochasticEditDistance(method="selkow").fit_pairs(pairs)
    np.testing.assert_allclose(model.probabilities_, NOISE, atol=0.03)


def test_the_general_model_gives_no_probabilities():
    leaf = el.Tree("a")
    model = el.StochasticEditDistance.from_probabilities("ab", NOISE)
    for call in (lambda: model.sample([leaf]), lambda: model.log_probability([leaf], [leaf])):
        with pytest.raises(el.InputError, match="method='selkow'"):
            call()
