"""GESL against its definition, written out again here and given to cvxpy."""

import math

import cvxpy as cp
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import editlearn as el
from tests.oracles import random_costs, random_strings
from tests.trees.oracles import random_tree

CODES = {None: 0, "a": 1, "b": 2, "c": 3}


@pytest.fixture
def data(rng):
    X = [*random_strings(rng, "aab", 12, 2, 9), *random_strings(rng, "abcc", 12, 2, 9)]
    X = list(dict.fromkeys(X))
    return X, np.array(["c" in x for x in X], int)


def script_cost(C, x, y, symmetric=False, chosen_by=None):
    counts = np.zeros((4, 4))
    for a, b in [(x, y), (y, x)] if symmetric else [(x, y)]:
        for step in el.edit_script(a, b, chosen_by):
            counts[CODES[step.source], CODES[step.target]] += 0.5 if symmetric else 1
    return cp.sum(cp.multiply(C, counts))


def partners(X, y, i, k, farthest=False):
    d = el.pairwise_distances([X[i]], X)[0]
    same = [j for j in np.argsort(d, kind="stable") if y[j] == y[i] and j != i]
    other = [j for j in np.argsort(-d if farthest else d, kind="stable") if y[j] != y[i]]
    return same[:k], other[:k], d


def check_optimum(model, objective, constraints, C):
    best = cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)
    assert model.converged_
    assert model.objective_ == pytest.approx(best, rel=2e-6)
    assert np.abs(C.value - np.round(C.value)).max() > 0.05  # not a trivial optimum
    np.testing.assert_allclose(model.costs_.matrix, C.value, atol=5e-3)


@pytest.mark.parametrize("solver", ["lbfgs", "cvxpy"])
@pytest.mark.parametrize(
    "options",
    [
        {"beta": 1e-3},
        {"beta": 0.02, "pairing": "nearest", "gamma": 0.2},
        {"beta": 0.01, "symmetric": True},
        {"beta": 0.01, "zero_diagonal": True, "loss": "logistic"},
    ],
)
def test_the_absolute_problem(data, solver, options):
    X, y = data
    model = el.GESL("absolute", n_neighbors=2, solver=solver, **options).fit(X, y)
    C, B1, B2 = cp.Variable((4, 4), nonneg=True), cp.Variable(), cp.Variable()
    violations = []
    for i, x in enumerate(X):
        same, other, _ = partners(X, y, i, 2, farthest=model.pairing is None)
        violations += [script_cost(C, x, X[j], model.symmetric) - B2 for j in same]
        violations += [B1 - script_cost(C, x, X[j], model.symmetric) for j in other]
    loss = cp.pos if model.loss == "hinge" else cp.logistic
    objective = cp.mean(loss(cp.hstack(violations))) + model.beta * cp.sum_squares(C)
    constraints = [2 * math.atanh(model.gamma) == B1 - B2, math.log(2) <= B1, B2 >= 0]
    constraints += [math.log(2) >= B2]
    if model.symmetric:
        constraints.append(C == C.T)
    if model.zero_diagonal:
        constraints.append(cp.diag(C) == 0)
    check_optimum(model, objective, constraints, C)
    assert model.thresholds_ == pytest.approx((float(B1.value), float(B2.value)), abs=0.01)
    assert model.scale_ == 1
    assert model.n_iter_ < model.max_iter / 10


@pytest.mark.oldest
@pytest.mark.parametrize("solver", ["lbfgs", "cvxpy"])
@pytest.mark.parametrize("symmetric", [False, True])
def test_the_relative_problem(data, solver, symmetric):
    X, y = data
    model = el.GESL(beta=0.01, n_neighbors=2, symmetric=symmetric, solver=solver).fit(X, y)
    C = cp.Variable((4, 4), nonneg=True)
    gaps, spreads = [], []
    for i, x in enumerate(X):
        same, other, d = partners(X, y, i, 2)
        e = {j: script_cost(C, x, X[j], symmetric) for j in same + other}
        gaps += [e[j] - e[k] for j in same for k in other]
        spreads.append(d[same + other].std())
    z = 1 + cp.hstack(gaps) / max(np.median(spreads) / 2, 0.5)
    objective = cp.mean(cp.huber(cp.pos(z))) / 2 + 0.01 * cp.sum_squares(C - 1 + np.eye(4))
    check_optimum(model, objective, [cp.diag(C) == 0] + [C == C.T] * symmetric, C)


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("kind", ["strings", "affine", "trees"])
def test_the_scripts_of_given_costs(data, rng, kind, symmetric, tmp_path):
    X, y = data
    if kind == "trees":
        trees = {random_tree(rng, 4 + k % 3, "abcc" if c else "aab"): c for k, c in enumerate(y)}
        X, y = list(trees), np.array(list(trees.values()))
    unit = 1 - np.eye(4)
    given = el.EditCosts(
        "abc", rng.uniform(0.1, 2, (4, 4)) * unit, gap_open=0.5 * (kind == "affine")
    )
    options = {"beta": 0.01, "n_neighbors": 2, "symmetric": symmetric}
    model = el.GESL(scoring="fixed_script", script_costs=given, **options).fit(X, y)

    C = cp.Variable((4, 4), nonneg=True)
    gaps, spreads = [], []
    for i, x in enumerate(X):
        same, other, _ = partners(X, y, i, 2)
        e = {j: script_cost(C, x, X[j], symmetric, given) for j in same + other}
        gaps += [e[j] - e[k] for j in same for k in other]
        spreads.append(np.std([script_cost(unit, x, X[j], symmetric, given).value for j in e]))
    z = 1 + cp.hstack(gaps) / max(np.median(spreads) / 2, 0.5)
    objective = cp.mean(cp.huber(cp.pos(z))) / 2 + 0.01 * cp.sum_squares(C - unit)
    check_optimum(model, objective, [cp.diag(C) == 0] + [C == C.T] * symmetric, C)
    assert model.objective_ != pytest.approx(el.GESL(**options).fit(X, y).objective_, rel=1e-4)

    found = model.pairwise(X)
    expected = [script_cost(model.costs_.matrix, X[0], x, symmetric, given).value for x in X]
    np.testing.assert_allclose(found[0], expected)
    np.testing.assert_allclose(model.nearest(X, X, 3)[0], np.sort(found)[:, :3])
    el.save(model, tmp_path / "m")
    np.testing.assert_array_equal(el.load(tmp_path / "m").pairwise(X), found)


def test_a_second_round_brings_the_frozen_scripts_nearer_to_the_cheapest(rng):
    X = [*random_strings(rng, "aaxyz", 30, 6, 12), *random_strings(rng, "bbxyz", 30, 6, 12)]
    y = [0] * 30 + [1] * 30

    def excess(model):
        return np.mean(model.pairwise(X) - el.pairwise_distances(X, costs=model.costs_))

    first = el.GESL(scoring="fixed_script", beta=0.01).fit(X, y)
    second = el.GESL(scoring="fixed_script", beta=0.01, script_costs=first.costs_).fit(X, y)
    assert 0 <= excess(second) < excess(first) / 2


def test_search_by_the_scripts_of_given_costs_misses_nothing(data, rng):
    model = el.GESL(scoring="fixed_script", script_costs=random_costs(rng, "abc")).fit(*data)
    queries, corpus = random_strings(rng, "abc", 5, 4, 12), random_strings(rng, "abc", 3000, 4, 12)
    expected = np.sort(model.pairwise(queries, corpus))[:, :2]
    np.testing.assert_allclose(el.Index(corpus, model).nearest(queries, 2)[0], expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (el.GESL(), "script_costs must be an EditCosts"),
        (el.EditCosts.from_dict({}, swap=1), "For script_costs, give plain costs"),
        (el.EditCosts("ab", 1 - np.eye(3)), "'c'"),
    ],
)
def test_costs_that_cannot_choose_the_scripts(data, given, message):
    with pytest.raises(el.InputError, match=message):
        el.GESL(script_costs=given).fit(*data)


def test_scorings(data):
    X, y = data
    model = el.GESL(beta=0.01, symmetric=True).fit(X, y)
    optimal = model.pairwise(X)
    np.testing.assert_array_equal(optimal, el.pairwise_distances(X, costs=model.costs_))
    fixed = model.set_params(scoring="fixed_script").pairwise(X)
    np.testing.assert_array_equal(fixed, fixed.T)
    assert np.all(fixed >= optimal - 1e-12)
    expected = [script_cost(model.costs_.matrix, X[0], x, True).value for x in X]
    np.testing.assert_allclose(fixed[0], expected)


def noisy_copies(rng, count):
    """References, and copies in which x and y are confused at random."""
    references = random_strings(rng, "abxy", count, 6, 6)
    blur = {"x": "xy", "y": "xy"}
    return ["".join(rng.choice(list(blur.get(s, s))) for s in r) for r in references], references


@pytest.mark.parametrize("margin", ["relative", "absolute"])
@pytest.mark.parametrize("supervision", ["matches", "signed", "unrelated", "triplets"])
def test_weak_supervision_finds_the_harmless_edit(rng, margin, supervision):
    observed, references = noisy_copies(rng, 200)
    good = list(zip(observed, references, strict=True))
    rivals = [r.replace("a", "b", 1) if "a" in r else "a" + r[1:] for r in references]
    model = el.GESL(margin)
    if supervision == "matches":
        model.fit_pairs(good)
    elif supervision == "triplets":
        model.fit_triplets(np.array([observed, references, rivals]).T)
    else:
        bad = zip(observed if supervision == "signed" else references, rivals, strict=True)
        model.fit_pairs([*good, *bad], [1] * 200 + [-1] * 200)
    assert model.costs_["x", "y"] < model.costs_["a", "b"]
    assert model.validation_scores_[model.beta_] == max(model.validation_scores_.values())


def test_other_true_references_are_not_taken_as_dissimilar():
    pairs = [("ab", "ax"), ("ab", "ay"), ("cccc", "cccc")]
    assert el.GESL(beta=0.01).fit_pairs(pairs).costs_["b", "x"] <= 1
    with pytest.raises(el.InputError, match="nothing to tell apart"):
        el.GESL().fit_pairs(pairs[:2])


def test_validation_keeps_unit_costs_when_they_cannot_be_beaten(rng):
    X = [*random_strings(rng, "ab", 15, 8, 9), *random_strings(rng, "cd", 15, 8, 9)]
    model = el.GESL().fit(X, [0] * 15 + [1] * 15)
    assert model.beta_ == math.inf
    np.testing.assert_array_equal(model.pairwise([*X, "new"]), el.pairwise_distances([*X, "new"]))


def test_rare_symbols_share_one_learned_cost(rng):
    X = [[k % 2, 7, *range(100 * k + 100, 100 * k + 100 + k // 2)] for k in range(40)]
    model = el.GESL(beta=0.01, max_symbols=3).fit(X, np.arange(40) % 2)
    assert model.costs_.alphabet == (0, 1, 7)
    assert model.costs_[0, 1] > model.costs_[101, 102] == model.costs_.unknown != 1


def test_a_fit_that_stops_early_warns(data):
    with pytest.warns(ConvergenceWarning, match="GESL did not converge in 2 iterations"):
        model = el.GESL("absolute", beta=1e-3, max_iter=2).fit(*data)
    assert not model.converged_
