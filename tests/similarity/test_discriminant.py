import numpy as np
import pytest
from scipy.stats import sem
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import editlearn as el
from editlearn.similarity._constants import SELECTION_RIDGE
from editlearn.similarity._discriminant import discriminants, select
from editlearn.similarity._path import paired_errors
from tests.oracles import SAMPLES
from tests.vectors.common import blobs


@pytest.mark.parametrize("are_labelled", [False, True])
def test_each_landmark_is_the_best_addition_to_a_ridge_regression(rng, are_labelled):
    K, labels = rng.normal(size=(40, 40)), rng.integers(3, size=40)
    owners = labels if are_labelled else np.full(40, -1)
    F, Y = K - K.mean(axis=0), np.eye(3)[labels]
    ridge = SELECTION_RIDGE * K.var(axis=0).mean()

    def fit(columns):
        """Return the loss, and the class for which the last column speaks most."""
        A = F[:, columns]
        coef = np.linalg.solve(A.T @ A + ridge * np.eye(len(columns)), A.T @ Y)
        return np.sum((Y - A @ coef) ** 2) + ridge * np.sum(coef**2), coef[-1].argmax()

    expected = []
    for _ in range(6):
        fits = {j: fit([*expected, j]) for j in {*range(1, 40)} - {*expected}}
        expected.append(min((j for j in fits if owners[j] in (-1, fits[j][1])), key=fits.get))
    assert select(K, labels, np.ones(40), np.arange(40) > 0, 6, owners).tolist() == expected


def test_the_error_of_a_lag_is_that_of_a_paired_test(rng):
    hits = rng.random((3, 200)) < [[0.6], [0.9], [0.8]]
    expected = sem(1.0 * hits[1] - hits, axis=1, ddof=0)
    np.testing.assert_allclose(paired_errors(hits, np.full(200, 2.0)), expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_without_a_ridge_the_discriminant_is_scikit_learns(classes):
    X, y = blobs(60, classes=classes, gap=1)
    [ours] = discriminants(X, y, np.ones(len(y)), np.arange(X.shape[1]), [1e-12])
    theirs = LinearDiscriminantAnalysis("lsqr").fit(X, y).decision_function(X).reshape(len(y), -1)
    scores = ours.scores(X)
    np.testing.assert_allclose(
        scores - scores[:, :1] * (classes > 2), theirs - theirs[:, :1] * (classes > 2), atol=1e-6
    )


@pytest.fixture(scope="module")
def digits():
    data = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    return data.items[:900], np.array(data.labels[:900])


@pytest.mark.parametrize("options", [{}, {"penalty": 1.0}], ids=["greedy", "l1"])
def test_confidence_is_near_accuracy(digits, options):
    X, y = digits
    model = el.SparseSimilarityClassifier(**options).fit(X[:300], y[:300])
    chances = model.predict_proba(X[300:])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[chances.argmax(axis=1)], model.predict(X[300:]))
    assert chances.max(axis=1).mean() == pytest.approx(model.score(X[300:], y[300:]), abs=0.07)


def test_a_few_items_beat_all_as_neighbours_and_explain_themselves(digits):
    X, y = digits
    model = el.SparseSimilarityClassifier(el.StochasticEditDistance()).fit(X[:300], y[:300])
    assert len(model.landmarks_) <= 55
    nearest = el.NeighborsClassifier().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > nearest.score(X[300:], y[300:])
    whys = [model.explain(x) for x in X[300:330]]
    assert np.median([why.share for why in whys]) > 0.5
    assert np.mean([why.examples[0].label == why.label for why in whys]) > 0.8
    for x, why in zip(X[300:], whys, strict=False):
        assert why.examples[0].script.apply(x) == why.examples[0].landmark
        assert "|||" in str(why)
