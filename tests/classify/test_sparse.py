import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit

import editlearn as el
from editlearn.vectors import LRML, KernelizedMetric, Minkowski
from tests.io.models import LABELS, WORDS
from tests.vectors.common import blobs

X, Y = blobs(90, classes=3, gap=3)


def sparse_model(**options):
    return el.SparseSimilarityClassifier(Minkowski(), **options)


def test_prediction_compares_only_with_the_landmarks_in_use():
    seen = []

    def distance(a, b):
        seen.append(b)
        return abs(a - b)

    model = el.SparseSimilarityClassifier(distance, penalty=3).fit(range(40), np.arange(40) // 20)
    seen.clear()
    assert model.predict([3.5]).tolist() == [0]
    assert seen == model.landmarks_ == model.landmark_indices_.tolist()
    assert 0 < len(seen) == np.count_nonzero(model.coef_) < 20


@pytest.mark.parametrize("y", [Y, Y == 1], ids=["three classes", "two"])
def test_an_explanation_adds_up_to_the_score_of_the_predicted_class(y):
    model = sparse_model(penalty=0.3).fit(X, y)
    scores = model.decision_function(X)
    for row in range(3):
        why = model.explain(X[row])
        parts = [part.contribution for part in why.contributions]
        assert why.label == model.predict(X)[row]
        assert why.score == pytest.approx(scores[row].max() if y is Y else abs(scores[row]))
        assert why.score == pytest.approx(why.baseline + sum(parts))
        assert parts == sorted(parts, key=abs, reverse=True)
        first = why.contributions[0]
        assert first.similarity == pytest.approx(
            model.metric_.similarity([X[row]], [first.landmark]).item()
        )


def test_an_explanation_prints_no_control_characters():
    model = el.SparseSimilarityClassifier(solver="l1", penalty=0.1).fit(
        ["a\x1b[2J", "b\nbbb"], ["x\r", "y"]
    )
    assert all(line.isprintable() for line in str(model.explain("a\x1b[2J")).split("\n"))


def test_the_validated_model_is_the_one_of_its_penalty_and_of_its_norm():
    auto = sparse_model().fit(X, Y == 0)
    fixed = sparse_model(penalty=auto.penalty_).fit(X, Y == 0)
    assert fixed.objective_ == pytest.approx(auto.objective_)
    norm = np.abs(auto.coef_).sum()
    constrained = sparse_model(gamma=1 / norm).fit(X, Y == 0)
    assert constrained.objective_ + auto.penalty_ * norm == pytest.approx(auto.objective_)


def test_threads_do_not_change_the_model_and_a_budget_is_kept(capfd):
    X, Y = blobs(36, classes=3, gap=3)
    one, three = (sparse_model(n_jobs=n).fit(X, Y) for n in (1, 3))
    np.testing.assert_array_equal(one.coef_, three.coef_)
    budget = len(one.landmarks_) - 1
    assert 0 < len(sparse_model(max_landmarks=budget).fit(X, Y).landmarks_) <= budget
    assert capfd.readouterr() == ("", "")


def test_a_class_weight_is_a_repetition():
    y = (Y == 0).astype(int)
    options = {"landmarks": X[:30], "scale": 2, "penalty": 0.5}
    rows = np.r_[np.arange(len(y)), np.flatnonzero(y)]
    weighted = sparse_model(class_weight={1: 2}, **options).fit(X, y)
    repeated = sparse_model(**options).fit(X[rows], y[rows])
    assert weighted.objective_ == pytest.approx(repeated.objective_)


def test_two_items_prove_little_and_forbidden_gaps_are_not_normalised():
    assert el.SparseSimilarityClassifier().fit(["a", "b"], [0, 1]).predict_proba(["a"]).max() < 0.8
    hamming = el.EditDistance(
        el.EditCosts.from_dict({("a", "b"): 1, ("b", "a"): 1}, default=np.inf)
    )
    model = el.SparseSimilarityClassifier(hamming).fit(
        ["aa", "ab", "bb", "ba"] * 2, [0, 0, 1, 1] * 2
    )
    assert model.predict(["aa", "bb"]).tolist() == [0, 1]


@pytest.mark.parametrize("landmarks", ["random", X[:9]], ids=["drawn", "given"])
@pytest.mark.parametrize("metric", [LRML(), KernelizedMetric(LRML(), n_components=3)], ids=repr)
@pytest.mark.parametrize("wrapper", [el.SparseSimilarityClassifier, el.SimilarityMap])
def test_unlabelled_rows_reach_a_metric_that_learns_from_them(wrapper, metric, landmarks):
    model = wrapper(metric, landmarks=landmarks).fit(X[:30], Y[:30], unlabeled=X[30:])
    expected = clone(metric).fit(X[:30], Y[:30], unlabeled=X[30:]).pairwise(X)
    np.testing.assert_allclose(model.metric_.pairwise(X), expected)
    assert not np.allclose(clone(metric).fit(X[:30], Y[:30]).pairwise(X), expected)


def test_a_penalty_chooses_no_solver():
    def fit(**options):
        return el.SparseSimilarityClassifier(penalty=0.5, **options).fit(WORDS, LABELS)

    np.testing.assert_array_equal(fit().coef_, fit(solver="greedy").coef_)
    assert fit().penalty_ == 0.5
    assert fit(solver="l1").path_ is None is not fit().path_


def test_the_folds_can_be_given():
    model = sparse_model(cv=PredefinedSplit(np.where(np.arange(90) < 7, 0, -1))).fit(X, Y)
    np.testing.assert_allclose(7 * model.path_.accuracy, np.round(7 * model.path_.accuracy))


def test_a_model_without_landmarks_warns_and_predicts_the_commonest_class():
    with pytest.warns(UserWarning, match="No landmark is in use"):
        model = el.SparseSimilarityClassifier().fit(["same"] * 5, [0, 1, 1, 1, 0])
    assert model.predict(["other"]).tolist() == [1]
    assert model.explain("other").contributions == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": 0}, "positive"),
        ({"penalty": 1, "gamma": 1}, "not both"),
        ({"gamma": 1, "max_landmarks": 5}, "leave out"),
        ({"solver": "greedy", "gamma": 1}, "for solver='l1'"),
        ({"cv": 1}, "at least 2"),
        ({"cv": []}, "no splits"),
        ({"cv": [([0, 1], [90])]}, "Cannot use cv"),
        ({"class_weight": {0: -1}}, "must be positive"),
        ({"class_weight": "even"}, "Cannot use class_weight"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(el.InputError, match=message):
        sparse_model(**options).fit(X, Y)
