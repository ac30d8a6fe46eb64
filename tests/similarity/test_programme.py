import cvxpy as cp
import numpy as np
import pytest

from editlearn.similarity import _programme
from editlearn.similarity._landmarks import medoids
from editlearn.similarity._path import Split, deal_folds, fit_validated, winners
from editlearn.similarity._programme import Programme


def problem(n, m, noise=0.5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    K = 2 * np.exp(-np.linalg.norm(X[:, None] - rng.normal(size=(m, 3)), axis=2) / 2) - 1
    return K, np.sign(X[:, 0] + 0.4 + noise * rng.normal(size=n)), rng.uniform(0.5, 2, n)


def reference(K, signs, weights, intercept):
    """Return cvxpy's loss and norm."""
    alpha, b = cp.Variable(K.shape[1]), cp.Variable() if intercept else 0
    return weights @ cp.pos(1 - cp.multiply(signs, K @ alpha + b)), cp.norm1(alpha)


def minimum(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)


def loss_of(found, K, signs, weights):
    return weights @ np.maximum(1 - signs * (K @ found.coef + found.intercept), 0)


@pytest.mark.oldest
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(30, 20), (120, 90)], ids=["whole", "generated"])
def test_one_warm_model_matches_cvxpy_in_both_forms(shape, intercept):
    data = problem(*shape)
    programme = Programme(*data, intercept=intercept)
    loss, norm = reference(*data, intercept)
    for penalty, radius in [(1.0, 40), (0.02, 3)]:
        found = programme.penalised(penalty)
        value = loss_of(found, *data) + penalty * np.abs(found.coef).sum()
        assert value == pytest.approx(minimum(loss + penalty * norm), rel=1e-6)
        assert 0 < np.count_nonzero(found.coef) < shape[1]
        found = programme.constrained(radius)
        assert np.abs(found.coef).sum() <= radius * (1 + 1e-7)
        assert found.loss == pytest.approx(loss_of(found, *data))
        assert found.loss == pytest.approx(minimum(loss, norm <= radius), rel=1e-6)


@pytest.mark.parametrize(("m", "noise"), [(80, 0), (3, 1)], ids=["separable", "overlapping"])
def test_a_slack_constraint_gives_the_least_norm(m, noise):
    K, signs, weights = problem(40, m, noise)
    K = np.c_[K, K[:, :2] / 2]  # dearer copies, which tie in the loss
    found = Programme(K, signs, weights).constrained(1e4)
    loss, norm = reference(K, signs, weights, False)
    assert found.loss == pytest.approx(minimum(loss), abs=1e-6)
    least = minimum(norm, loss <= found.loss + 1e-9)
    assert np.abs(found.coef).sum() == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("intercept", [False, True])
def test_no_landmark_survives_the_largest_penalty(intercept):
    programme = Programme(*problem(60, 50), intercept=intercept)
    largest = programme.largest_penalty()
    assert not programme.penalised(1.001 * largest).coef.any()
    assert programme.penalised((0.3 if intercept else 0.99) * largest).coef.any()


def test_similarities_under_the_solvers_tolerance_still_count():
    K, signs, _ = problem(40, 30)
    tiny = Programme(1e-11 * K, signs).penalised(1e-12)
    np.testing.assert_allclose(1e-11 * tiny.coef, Programme(K, signs).penalised(0.1).coef, 1e-6)


def test_a_solver_that_stops_early_raises_with_its_status(monkeypatch):
    monkeypatch.setitem(_programme._HIGHS_OPTIONS, "simplex_iteration_limit", 1)
    with pytest.raises(RuntimeError, match="Iteration limit"):
        Programme(*problem(30, 20)[:2]).penalised(0.01)


def test_the_path_reports_models_that_never_saw_their_held_out_items():
    K, signs, _ = problem(60, 60)
    held = np.arange(60) % 3 == 0
    labels = (signs > 0).astype(int)
    model, penalty, path, _ = fit_validated(K, labels, [Split(~held, held)], rows=np.arange(60))
    [step] = np.flatnonzero(path.penalties == penalty)
    alone = Programme(K[~held][:, ~held], signs[~held], intercept=True).penalised(penalty * 2 / 3)
    scores = K[held][:, ~held] @ alone.coef + alone.intercept
    assert path.accuracy[step] == np.mean(winners(scores[:, None]) == labels[held])
    assert path.n_landmarks[0] == 0 < path.n_landmarks[step] == len(model.used)


def test_folds_share_out_each_class_and_spare_its_only_item(rng):
    labels = np.repeat([0, 1, 2], [6, 3, 1])
    folds = deal_folds(labels, 3, rng)
    assert [np.bincount(labels[held]).tolist() for _, held in folds] == [[2, 1]] * 3
    assert sum(held for _, held in folds).tolist() == [1] * 9 + [0]


def test_medoids_are_the_middles_of_clusters():
    x = np.array([0, 1, 2, 50, 51, 52, 100, 101, 102.0])
    D = np.abs(x[:, None] - x)
    D[0, 8] = np.inf
    assert medoids(D, 3).tolist() == [1, 4, 7]
    assert len(set(medoids(np.zeros((4, 4)), 3))) == 3
