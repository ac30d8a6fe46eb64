import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import editlearn as el
from editlearn.similarity._constants import SELECTION_RIDGE
from editlearn.similarity._discriminant import discriminants, select
from tests.oracles import SAMPLES
from tests.vectors.common import blobs


def test_each_landmark_is_the_best_addition_to_a_ridge_regression(rng):
    K, labels = rng.normal(size=(40, 12)), rng.integers(3, size=40)
    F, Y = K - K.mean(axis=0), np.eye(3)[labels]
    ridge = SELECTION_RIDGE * K.var(axis=0).mean()

    def loss(columns):
        A = F[:, columns]
        coef = np.linalg.solve(A.T @ A + ridge * np.eye(len(columns)), A.T @ Y)
        return np.sum((Y - A @ coef) ** 2) + ridge * np.sum(coef**2)

    expected = []
    for _ in range(6):
        expected.append(min({*range(1, 12)} - {*expected}, key=lambda j: loss([*expected, j])))
    assert select(K, labels, np.ones(40), np.arange(12) > 0, 6).tolist() == expected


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


def test_a_quarter_of_the_items_beat_all_as_neighbours_and_explain_themselves(digits):
    X, y = digits
    model = el.SparseSimilarityClassifier().fit(X[:300], y[:300])
    assert len(model.landmarks_) <= 75
    nearest = el.NeighborsClassifier().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > nearest.score(X[300:], y[300:])
    for x in X[300:310]:
        why = model.explain(x)
        lead = why.score - why.baseline
        assert 0.8 * lead <= sum(part.contribution for part in why.main)
        assert len(why.main) < len(why.contributions) / 2
        assert why.main[0].script.apply(x) == why.main[0].landmark
        assert "|||" in str(why)
