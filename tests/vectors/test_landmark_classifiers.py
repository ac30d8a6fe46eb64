"""JSL and SLLC against cvxpy, on their problems as the papers state them."""

from itertools import product

import clarabel
import cvxpy as cp
import numpy as np
import pytest

from editlearn import InputError, SparseSimilarityClassifier
from editlearn.vectors import JSL, SLLC, Bilinear
from editlearn.vectors.linear._jsl import kl_prior
from tests.vectors.common import blobs

X, Y = blobs(16, gap=1)
X = X / np.linalg.norm(X, axis=1).max()
SIGNS = 2.0 * Y - 1
VARIANTS = list(product(["bilinear", "mahalanobis"], ["l1", "l2"], [True, False]))


def factors(form, rows, landmarks):
    """Return c and F such that ``K[i, j] = c + F[i, j] . vec(A)``."""
    if form == "bilinear":
        return 0, np.array([[np.outer(x, z).ravel() for z in landmarks] for x in rows])
    return 1, np.array([[-np.outer(x - z, x - z).ravel() for z in landmarks] for x in rows])


def hinges(scores):
    return cp.sum(cp.pos(1 - cp.multiply(SIGNS, scores)))


def minimum(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)


@pytest.mark.parametrize(("form", "norm", "diagonal"), VARIANTS)
def test_each_step_of_jsl_matches_cvxpy(form, norm, diagonal):
    model = JSL(form, norm=norm, diagonal=diagonal, gamma=0.2, penalty=0.05, fit_intercept=diagonal)
    landmarks, R = X[::2] * 0.9, np.diag([0.6, 1, 0.3])
    constant, F = factors(form, X, landmarks)

    found = model._alpha_step(X, SIGNS, landmarks, R)
    alpha, b = cp.Variable(8), cp.Variable() if diagonal else 0
    best = minimum(hinges((constant + F @ R.ravel()) @ alpha + b), cp.norm1(alpha) <= 5)
    assert found.loss == pytest.approx(best, rel=1e-6)

    a = cp.Variable(9)
    scores = constant * found.coef.sum() + (found.coef @ F) @ a + found.intercept
    objective = hinges(scores) + 0.05 * cp.norm(a - R.ravel(), int(norm[1]))
    best = minimum(objective, cp.abs(a) <= (np.eye(3).ravel() if diagonal else 1))
    a.value = model._matrix_step(X, SIGNS, landmarks, found, R).ravel()
    assert np.abs(a.value).max() <= 1
    assert objective.value == pytest.approx(best, rel=1e-6)
    assert best < found.loss - 0.01


@pytest.mark.parametrize(("form", "norm", "diagonal"), VARIANTS)
def test_the_objective_of_jsl_falls_and_is_that_of_the_model(form, norm, diagonal):
    options = {"norm": norm, "diagonal": diagonal, "prior": "kl", "normalize": False, "tol": 1e-2}
    model = JSL(form, gamma=0.2, **options).fit(X, Y)
    assert (np.diff(model.history_) <= 0).all()
    assert model.history_[-1] < model.history_[0]
    constant, F = factors(form, X, model.landmarks_)
    K = constant + F @ model.matrices_.ravel()
    np.testing.assert_allclose(model.similarity(X, model.landmarks_), K, atol=1e-12)
    np.testing.assert_allclose(model.paired(X, X[::-1]), np.diag(model.pairwise(X, X[::-1])))
    moved = (model.matrices_ - np.diag(kl_prior(X, SIGNS))).ravel()
    loss = np.maximum(1 - SIGNS * model.decision_function(X), 0).sum()
    assert model.objective_ == pytest.approx(loss + 0.1 * np.linalg.norm(moved, int(norm[1])))


def test_under_a_huge_penalty_jsl_is_the_plain_programme():
    model = JSL(gamma=0.2, penalty=1e6, normalize=False).fit(X, Y, unlabeled=3 * X[:4])
    plain = SparseSimilarityClassifier(Bilinear(), gamma=0.2).fit(X, Y, unlabeled=3 * X[:4])
    np.testing.assert_array_equal(model.matrices_[0], np.eye(3))
    assert model.objective_ == pytest.approx(plain.objective_)
    assert np.linalg.norm(model.landmarks_, axis=1).max() > 1  # so it is an unlabelled row


def test_the_kl_prior_is_the_divergence_of_gaussians():
    rows = np.array([[-1, 1, 7], [1, 3, 7], [-2, -1, 7], [2, 1, 7.0]])
    divergences = np.array([np.log(2) + 1 / 8 - 1 / 2, 2, 0])
    np.testing.assert_allclose(kl_prior(rows, np.array([1, 1, -1, -1])), divergences / 2)


@pytest.mark.parametrize("model", [JSL(), JSL("mahalanobis", n_landmarks=6), SLLC()], ids=repr)
def test_units_and_offsets_do_not_matter(model):
    rows, y = blobs(30, classes=3, gap=1.5)  # separable classes have many optima of zero loss
    scores = model.fit(rows, y).decision_function(rows)
    rows = rows * [1e-3, 1, 1e4] + 50
    np.testing.assert_allclose(model.fit(rows, y).decision_function(rows), scores, atol=1e-6)
    assert len(model.landmarks_) <= (getattr(model, "n_landmarks", 3) or 30)


def test_a_cone_solver_that_stops_early_raises_with_its_status(monkeypatch):
    settings = clarabel.DefaultSettings()
    settings.max_iter = 1
    monkeypatch.setattr(clarabel, "DefaultSettings", lambda: settings)
    with pytest.raises(RuntimeError, match="MaxIterations"):
        JSL(norm="l2", gamma=0.2).fit(X, Y)


@pytest.mark.parametrize(("gamma", "beta", "size"), [(0.1, 0.1, None), (1e-3, 1e-2, 7)])
def test_sllc_reaches_the_optimum_over_all_matrices_with_one_landmark(gamma, beta, size):
    model = SLLC(gamma, beta, n_reasonable=size, normalize=False).fit(X, Y)
    M, R = cp.Variable((3, 3)), model.reasonable_
    objective = hinges(X @ M @ X[R].T @ SIGNS[R] / len(R) / gamma) / 16 + beta * cp.sum_squares(M)
    best = minimum(objective)
    M.value = model.matrices_[0]
    assert model.objective_ == pytest.approx(objective.value)
    assert model.objective_ == pytest.approx(best, rel=1e-4)

    alpha = cp.Variable(16)
    best = minimum(
        hinges(model.similarity(X) @ alpha + cp.Variable()), cp.norm1(alpha) <= 1 / gamma
    )
    assert hinges(model.decision_function(X)).value == pytest.approx(best, rel=1e-5)
    assert len(model.landmarks_) == 1


def test_sllc_refuses_classes_with_the_same_sum():
    with pytest.raises(InputError, match="same sum"):
        SLLC().fit([[1, 1], [-1, -1], [1, -1], [-1, 1]], [0, 0, 1, 1])


@pytest.mark.parametrize("model", [JSL(), SLLC()], ids=repr)
def test_one_label_a_class_is_enough(model):
    rows = 3 * np.eye(3)
    assert model.fit(rows, [0, 1, 2]).predict(rows + 0.2).tolist() == [0, 1, 2]


def test_a_model_without_landmarks_warns():
    with pytest.warns(UserWarning, match="No landmark is in use"):
        model = JSL().fit([[-1], [1], [0], [0], [0]], [0, 0, 1, 1, 1])
    assert model.predict([[1]]).tolist() == [1]
