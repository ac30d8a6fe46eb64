from functools import partial

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import editlearn as el
from editlearn import io
from editlearn.core._counts import split_parameters
from editlearn.core._options import Options
from editlearn.learners._supervision import from_labels
from editlearn.learners.nca import _soft_neighbors as soft
from editlearn.learners.nca._soft_neighbors import training_pairs
from tests.oracles import as_matrix, random_strings
from tests.trees.oracles import random_tree


def marked(rng, count=60):
    """Strings of noise in x and y, whose class is one letter that unit costs overlook."""
    y = np.arange(count) % 2
    noise = random_strings(rng, "xy", 2 * count, 3, 8)
    return [noise.pop() + "ab"[label] + noise.pop() for label in y], y


@pytest.mark.parametrize(
    ("kind", "gap_open"), [("strings", 0), ("strings", 0.7), ("general", 0), ("selkow", 0)]
)
@pytest.mark.parametrize("softness", [0.5, 1e-4])
def test_the_gradient_matches_finite_differences(kind, gap_open, softness, rng):
    """Exactly for the soft distance, and for the true one as the softness vanishes."""
    X = random_strings(rng, "ab", 12, 1, 6)
    X, method = (X, None) if kind == "strings" else ([random_tree(rng, 5, "ab") for _ in X], kind)
    data = from_labels(X, np.arange(12) % 2, Options(method), 1)
    sampler = soft.BatchSampler(data, training_pairs(data, rng), np.zeros(12, bool))
    matrix = rng.uniform(0.3, 2, (3, 3))
    matrix[0, 0] = gap_open

    def costs(matrix):
        return el.EditCosts("ab", matrix, gap_open=matrix[0, 0], unknown=1)

    def batch(matrix):
        hard = softness < 0.01
        compare = data.engine.distances if hard else data.engine.soft_distances
        factor = 1 if hard else softness
        drawn = sampler.draw(
            partial(compare, costs=costs(matrix / factor)), np.random.default_rng(0)
        )
        return drawn._replace(distances=factor * drawn.distances)

    slopes = soft.loss_and_slopes(batch(matrix), 0.8)[1]
    found = soft.gradient(data, batch(matrix), slopes, costs(matrix), softness)
    found = as_matrix(*split_parameters(found)[::-1])
    assert np.abs(found).max() > 0.01
    for step in 1e-6 * np.eye(9).reshape(9, 3, 3)[0 if gap_open else 1 :]:
        up, down = (soft.loss_and_slopes(batch(matrix + s * step), 0.8)[0] for s in (1, -1))
        assert np.sum(found * step) == pytest.approx((up - down) / 2, abs=1e-10)


def test_sampled_slopes_keep_their_expectation(rng):
    slopes = rng.normal(size=(4, 10)) ** 3
    samples = np.array([soft.sparsify(slopes, 8, rng) for _ in range(3000)])
    assert np.count_nonzero(samples, axis=(1, 2)).max() <= 8
    np.testing.assert_allclose(samples.mean(axis=0), slopes, atol=0.03 * np.abs(slopes).sum() / 8)


@pytest.mark.parametrize("learner", [el.EditNCA, el.BEDL])
@pytest.mark.parametrize("given", ["labels", "signed pairs", "triplets", "trees"])
def test_learners_find_the_symbol_that_matters(learner, given, rng):
    (X, y), (new, truth) = marked(rng), marked(rng, 100)
    if given == "trees":
        X, new = ([el.Tree("r", map(el.Tree, x)) for x in items] for items in (X, new))
    model = learner()
    if given == "signed pairs":
        model.fit_pairs([(X[i], X[i - k]) for k in (1, 2) for i in range(60)], [-1] * 60 + [1] * 60)
    elif given == "triplets":
        model.fit_triplets([(X[i], X[i - k], X[i - k - 1]) for k in (2, 4) for i in range(60)])
    else:
        model.fit(X, y)
    assert model.score(new, truth) > el.EditDistance().score(new, truth) + 0.05
    np.testing.assert_array_equal(model.pairwise(X), el.pairwise_distances(X, X, model.costs_))


@pytest.mark.parametrize("learner", [el.EditNCA, el.BEDL])
def test_similar_pairs_alone_teach_the_usual_slips(learner, rng):
    words = random_strings(rng, "abcd", 150, 5, 5)
    costs = learner().fit_pairs([(word.replace("a", "b", 2), word) for word in words]).costs_
    assert costs["b", "a"] < min(costs["b", "c"], costs["c", "d"])


def test_a_learned_opening_reflects_how_gaps_come(rng):
    words = random_strings(rng, "abcdefgh", 60, 12, 12)
    run = [word[:4] + word[8:] for word in words]
    apart = [word[1:5] + word[6:11] for word in words]
    long, short = (
        el.EditNCA(el.EditCosts.from_dict({}), gap_open="learn").fit_triplets(
            zip(words, *sides, strict=True)
        )
        for sides in ((run, apart), (apart, run))
    )
    assert long.costs_.gap_open > 2 * short.costs_.gap_open
    assert np.mean(long.paired(words, run) < long.paired(words, apart)) > 0.9
    fixed = el.EditNCA(gap_open=2).fit_triplets(zip(words, run, apart, strict=True))
    assert fixed.costs_.gap_open == pytest.approx(2)


@pytest.mark.parametrize("gap_open", [None, "learn"])
def test_constraints_hold(gap_open, rng):
    X, y = marked(rng)
    matrix = el.EditNCA(symmetric=True, gap_open=gap_open).fit(X, y).costs_.matrix
    np.testing.assert_array_equal(matrix, matrix.T)
    model = el.EditNCA(true_metric=True, gap_open=gap_open).fit(X, y)
    assert model.best_iteration_ is not None
    assert model.costs_.is_metric()
    d = model.pairwise([*X[:20], "z", "azb"])
    assert np.all(d[:, None] <= d[:, :, None] + d + 1e-9)


def test_a_prior_keeps_its_scale_and_its_forbidden_edits(rng):
    X, y = marked(rng)
    matrix = 1 - np.eye(5)
    matrix[3, 1] = np.inf
    one, many = (el.EditNCA(el.EditCosts("abxy", k * matrix)).fit(X, y) for k in (1, 64))
    assert one.best_iteration_ > 0
    assert one.costs_["x", "a"] == np.inf
    np.testing.assert_allclose(many.costs_.matrix, 64 * one.costs_.matrix, atol=1e-6)
    with pytest.raises(el.InputError, match="has 'y'"):
        el.EditNCA(el.EditCosts("abx", matrix[:4, :4])).fit(X, y)
    with pytest.raises(el.InputError, match="forbids no edit"):
        el.EditNCA(el.EditCosts("abxy", matrix), true_metric=True).fit(X, y)


def test_rare_symbols_with_cheap_gaps_leave_the_sums_of_the_common_ones_scaled(monkeypatch):
    matrix = np.ones((8, 8)) - np.eye(8)
    matrix[0, 1:3] = matrix[1:3, 0] = 40
    monkeypatch.setattr("editlearn.strings.sums._scorer.LogSum", None)
    X = [end + "ab" * (20 + k) + end for k in range(10) for end in "cd"]
    model = el.EditNCA(el.EditCosts("abcdefg", matrix), gap_open=1).fit(X, [0, 0, 1, 1] * 5)
    assert model.n_iter_ > 0


def test_a_perfect_start_is_kept():
    prior = io.from_substitution_matrix("BLOSUM62", gap=4)
    X = [a * 8 + b + c for a in "WD" for b in "ACEG" for c in "HIK"]
    model = el.EditNCA(prior).fit(X, [x[0] for x in X])
    assert model.best_iteration_ == 0
    np.testing.assert_allclose(model.costs_.matrix, prior.matrix)


def test_unit_costs_are_kept_when_learning_does_harm(rng, monkeypatch):
    X = [a * 6 + x for a in "ab" for x in random_strings(rng, "xy", 15, 4, 4)]
    blind = el.EditCosts.from_dict({("a", "b"): 0, ("x", "y"): 9}, symmetric=True)
    monkeypatch.setattr("editlearn.learners.nca._estimator._fit_em", lambda *_: [blind] * 3)
    model = el.EditNCA(learning_rate=1e-300).fit(X, [x[0] for x in X])
    assert model.best_iteration_ is None
    np.testing.assert_array_equal(model.pairwise(X), el.pairwise_distances(X))


@pytest.mark.parametrize("model", [el.EditNCA(max_iter=1), el.BEDL(max_iter=1)], ids=str)
def test_stopping_early_warns(model, rng):
    with pytest.warns(ConvergenceWarning):
        assert not model.fit(*marked(rng)).converged_
