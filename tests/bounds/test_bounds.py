import math

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

import editlearn as el
from editlearn.bounds import goodness, rademacher_bound, robustness_bound, stability_bound
from editlearn.vectors import JSL, SLLC, Mahalanobis, Minkowski
from tests.vectors.common import blobs, squares

# The example of Bellet (2013): eight items against the reasonable A, B and E.
K = np.array(
    [
        [1, 0.40, 0.50, 0.22, 0.42, 0.46, 0.39, 0.28],
        [0.40, 1, 0.22, 0.50, 0.42, 0.46, 0.22, 0.37],
        [0.42, 0.42, 0.70, 0.70, 1, 0.95, 0.78, 0.86],
    ]
).T
SIGNS = np.repeat([1, -1], 4)
WORDS, LABELS = ["axa", "aya", "axxa", "ayya", "bxa", "bya", "bxxa", "byyya"], [0] * 4 + [1] * 4


def in_the_ball(*args, **options):
    X, y = blobs(*args, **options)
    return X / np.linalg.norm(X, axis=1).max(), y


def test_the_worked_example_of_goodness():
    found = goodness(
        "precomputed", K, SIGNS, gamma=[0.006, 0.009], reasonable=[0, 1, 4], count_self=True
    )
    margins = [0.3267, 0.3267, 0.0067, 0.0067, 0.0533, 0.0100, 0.0567, 0.0700]
    np.testing.assert_allclose(found.margins, margins, atol=5e-5)
    assert (found.epsilon.tolist(), found.tau, found.bounded) == ([0, 2 / 8], 3 / 8, True)
    np.testing.assert_allclose(found.hinge, [0, 2 / 8 * (1 - 0.02 / 3 / 0.009)])
    without_self = goodness("precomputed", 2 * K, SIGNS, reasonable=[0, 1, 4])
    assert without_self.margins[0] == pytest.approx(0.40 - 0.42)
    assert not without_self.bounded


def test_goodness_of_several_classes_is_the_gap_to_the_nearest_rival():
    X, y = blobs(12, classes=3, gap=4)
    metric = Minkowski().fit(X)
    found, S = goodness(metric, X, y), metric.similarity(X)
    means = [S[0, 1:][y[1:] == label].mean() for label in range(3)]
    assert found.margins[0] == pytest.approx((means[0] - max(means[1:])) / 2)
    assert (np.diff(found.epsilon) >= 0).all()


def test_hinge_goodness_limits_the_loss_of_the_programme():
    options = {"gamma": 0.5, "fit_intercept": False}
    model = el.SparseSimilarityClassifier(**options).fit(WORDS, LABELS)
    found = goodness(model.metric_, WORDS, LABELS, gamma=0.5, count_self=True)
    assert 0 < model.objective_ / len(WORDS) <= found.hinge[0]


def test_the_worked_bound_of_sllc():
    X, y = in_the_ball(1000)
    model = SLLC(0.1, 0.1, normalize=False).fit(X, y)
    bound = stability_bound(FrozenEstimator(model), X, y)
    assert bound.constants["kappa"] == pytest.approx(1020)
    assert bound.gap == pytest.approx(80.01, abs=5e-3)
    assert bound.empirical == pytest.approx(goodness(model, X, y, gamma=0.1, count_self=True).hinge)
    assert bound.vacuous
    assert bound.applies
    with pytest.raises(el.InputError, match="training data"):
        stability_bound(model, X[:500], y[:500])
    assert "norm 2, over 1" in str(stability_bound(model.fit(2 * X, y), 2 * X, y))


def test_the_worked_bound_of_jsl():
    X, y = in_the_ball(15, d=4)
    model = JSL(gamma=0.1, normalize=False, fit_intercept=False).fit(X, y)
    bound = rademacher_bound(model, X, y)
    assert bound.gap == pytest.approx(66.59, abs=5e-3)
    assert bound.vacuous
    assert bound.applies
    drawn = rademacher_bound(model, X, y, n_draws=500).constants["Rad"]
    assert 0.8 < drawn / (np.linalg.norm(X) / 15) < 1  # Jensen's inequality
    assert len(rademacher_bound(JSL().fit(X, y), X, y).violations) == 2


def test_the_bound_of_gesl():
    options = {"beta": 0.5, "pairing": "random"}
    model = el.GESL("absolute", "fixed_script", **options).fit(WORDS, LABELS)
    bound = stability_bound(model, WORDS, LABELS)
    # Classes this small make every other item a partner.
    e, (far, near) = model.pairwise(WORDS), model.thresholds_
    losses = np.maximum(np.where(np.equal.outer(LABELS, LABELS), e - near, far - e), 0)
    assert bound.empirical == pytest.approx(losses[~np.eye(8, dtype=bool)].mean())
    kappa = 2 * (2 + 7 / 8) * 10**2 / (7 / 8 * 0.5)
    B = 20 * math.sqrt(2 * math.log(3)) + 3 * math.log(3)
    assert bound.gap == pytest.approx(kappa / 4 + (2 * kappa + B) * math.sqrt(math.log(40) / 16))
    assert np.linalg.norm(model.costs_.matrix) <= math.sqrt(math.log(3) / 0.5)
    assert bound.applies
    assert (
        len(stability_bound(el.GESL("absolute").fit(WORDS, LABELS), WORDS, LABELS).violations) == 3
    )
    relative = stability_bound(el.GESL().fit(WORDS, LABELS), WORDS, LABELS)
    assert (relative.gap, relative.vacuous, relative.applies) == (math.inf, True, False)


def test_the_robustness_bound():
    X, y = in_the_ball(40, d=1)
    bound = robustness_bound(Mahalanobis([[3.0]]).fit(X), X, y, radius=1)
    D = 3 * squares(X)
    assert bound.empirical == pytest.approx(np.where(y[:, None] == y, D, (2 - D).clip(0)).mean())
    rho = bound.constants["rho"]
    logs = 2 * (1 + 4 / rho) * math.log(2) + math.log(16 / 0.05)
    assert bound.gap == pytest.approx(8 * rho * 3 + 2 * 12 * math.sqrt(2 * logs / 40))
    assert bound.applies
    X, y = blobs(4, d=700)
    wide = robustness_bound(Mahalanobis(np.eye(700)).fit(X), X, y)
    assert (wide.gap, wide.applies) == (math.inf, False)


@pytest.mark.parametrize("bound", [stability_bound, rademacher_bound, robustness_bound])
def test_a_bound_refuses_other_models(bound):
    with pytest.raises(el.InputError, match="model must be"):
        bound(el.EditDistance(), WORDS, LABELS)


def test_bad_arguments_are_refused():
    with pytest.raises(NotFittedError):
        stability_bound(SLLC(), K, SIGNS)
    with pytest.raises(el.InputError, match="delta must be between"):
        stability_bound(SLLC(), K, SIGNS, delta=1)
    for options, message in [
        ({}, "a column for each item"),
        ({"reasonable": [0, 0, 1]}, "each once"),
        ({"reasonable": [0, 1, 9]}, "among 8 items"),
        ({"reasonable": [0, 1, 4], "gamma": 0}, "positive"),
        ({"reasonable": [0, 1, 4], "gamma": "wide"}, "Cannot use gamma"),
    ]:
        with pytest.raises(el.InputError, match=message):
            goodness("precomputed", K, SIGNS, **options)


def test_the_bound_of_jsl_needs_similarities_between_minus_one_and_one():
    X, y = np.array([[-1.0], [-0.8], [0.8], [1.0]]), [0, 0, 1, 1]
    model = JSL("mahalanobis", gamma=0.01, normalize=False, fit_intercept=False)
    bound = rademacher_bound(model.fit(X, y), X, y)
    assert bound.violations == ("a similarity is -3, outside [-1, 1]",)  # 1 - 2 ** 2
    assert rademacher_bound(model.fit(X / 2, y), X / 2, y).applies
