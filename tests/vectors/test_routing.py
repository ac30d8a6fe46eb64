"""Unlabelled rows, a target and tasks reach their learner, through whatever holds it."""

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import editlearn as el
from editlearn import vectors as v
from tests.oracles import random_strings
from tests.vectors.common import rough

pytestmark = pytest.mark.oldest

ROWS, LABELS = load_wine(return_X_y=True)
X, Y, MORE, TEST = ROWS[::4], LABELS[::4], ROWS[1::2], ROWS[2::4]
SCALE = StandardScaler().fit(X).transform
OPTIONS = {"unlabeled": MORE, "target": MORE * 1.1, "tasks": np.arange(len(X)) % 2}
LEARNERS = [
    (v.LRML(), "unlabeled"),
    (v.JSL(n_landmarks=10), "unlabeled"),
    (rough(v.DAML(n_components=5)), "target"),
    (rough(v.MultiTaskLMNN()), "tasks"),
    (v.KernelizedMetric(v.LRML(), n_components=5), "unlabeled"),
    (v.KernelizedMetric(rough(v.MultiTaskLMNN()), n_components=5), "tasks"),
]


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def scaled(name):
    return {name: OPTIONS[name] if name == "tasks" else SCALE(OPTIONS[name])}


def by_hand(learner, name):
    """Return the distances that a learner should give, which its option must change."""
    found = clone(learner).fit(SCALE(X), Y, **scaled(name)).pairwise(SCALE(TEST))
    assert not np.allclose(found, clone(learner).fit(SCALE(X), Y).pairwise(SCALE(TEST)))
    return found


def assert_saves(model, items, path):
    el.save(model, path)
    loaded = el.load(path)
    np.testing.assert_array_equal(loaded.predict(items), model.predict(items))
    return loaded


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize(("learner", "name"), LEARNERS, ids=repr)
def test_a_plain_keyword_reaches_the_metric(learner, name, routed):
    with sklearn.config_context(enable_metadata_routing=routed):
        model = el.NeighborsClassifier(learner).fit(SCALE(X), Y, **scaled(name))
    np.testing.assert_allclose(model.metric_.pairwise(SCALE(TEST)), by_hand(learner, name))


@pytest.mark.parametrize(("learner", "name"), LEARNERS, ids=repr)
def test_a_routed_pipeline_scales_the_rows_and_can_be_saved(learner, name, routing, tmp_path):
    expected, rows = by_hand(learner, name), [] if name == "tasks" else [name]
    endings = [[el.NeighborsClassifier(learner)]]
    endings += [[clone(learner), KNeighborsClassifier()]] * hasattr(learner, "transform")
    for steps in endings:
        model = make_pipeline(StandardScaler(), *steps, transform_input=rows)
        loaded = assert_saves(model.fit(X, Y, **{name: OPTIONS[name]}), TEST, tmp_path / "m")
        for each in (model, clone(loaded).fit(X, Y, **{name: OPTIONS[name]})):
            metric = getattr(each[1], "metric_", each[1])
            np.testing.assert_allclose(metric.pairwise(SCALE(TEST)), expected)


@pytest.mark.parametrize("learner", [v.JSL(), v.LRML()], ids=repr)
def test_unlabelled_strings_pass_through_a_similarity_map(learner, routing, rng, tmp_path):
    def draw(count):
        return [
            *random_strings(rng, "aabc", count, 8, 12),
            *random_strings(rng, "bcdd", count, 8, 12),
        ]

    words, labels, more, test = draw(4), [0] * 4 + [1] * 4, draw(20), draw(20)
    features = el.SimilarityMap(el.EditDistance(), 12).set_fit_request(unlabeled=True)
    last = clone(learner) if isinstance(learner, v.JSL) else el.NeighborsClassifier(learner)
    model = make_pipeline(features, last, transform_input=["unlabeled"])
    loaded = assert_saves(model.fit(words, labels, unlabeled=more), test, tmp_path / "m")
    assert loaded.score(test, [0] * 20 + [1] * 20) > 0.9

    for each in (model, clone(loaded).fit(words, labels, unlabeled=more)):
        mapped, metric = each[0].transform, getattr(each[1], "metric_", each[1])
        assert len(each[0].landmarks_) == 12  # more than the labelled words
        expected = clone(learner).fit(mapped(words), labels, unlabeled=mapped(more))
        np.testing.assert_allclose(metric.pairwise(mapped(test)), expected.pairwise(mapped(test)))


def test_an_alias_a_search_and_cross_validation(routing, tmp_path):
    classifier = el.NeighborsClassifier(v.LRML().set_fit_request(unlabeled="pool"))
    model = make_pipeline(StandardScaler(), classifier, transform_input=["pool"])
    search = GridSearchCV(model, {"neighborsclassifier__n_neighbors": [1, 3]}, cv=2)
    loaded = assert_saves(search.fit(X, Y, pool=MORE), TEST, tmp_path / "m")
    found = loaded.best_estimator_[1].metric_.pairwise(SCALE(TEST))
    np.testing.assert_allclose(found, by_hand(v.LRML(), "unlabeled"))
    model = make_pipeline(StandardScaler(), el.NeighborsClassifier(rough(v.MultiTaskLMNN())))
    folds = cross_validate(
        model, X, Y, cv=2, params={"tasks": OPTIONS["tasks"]}, return_estimator=True
    )
    assert [fold[1].metric_.tasks_.tolist() for fold in folds["estimator"]] == [[0, 1]] * 2


def test_weights_still_reach_the_score(routing):
    model = make_pipeline(el.NeighborsClassifier().set_score_request(sample_weight=True))
    model.fit(["aa", "bb"], [0, 1])
    assert model.score(["aa", "bb"], [0, 0], sample_weight=[3, 1]) == 0.75


@pytest.mark.parametrize(("learner", "name"), [c for c in LEARNERS if c[1] != "tasks"], ids=repr)
def test_rows_that_a_pipeline_left_unscaled_are_refused(learner, name):
    model = make_pipeline(StandardScaler(), el.NeighborsClassifier(learner))
    with pytest.raises(el.InputError, match=rf"column 12 .* transform_input=\['{name}'\]"):
        model.fit(X, Y, **{f"neighborsclassifier__{name}": MORE})


def test_without_routing_a_frozen_scaler_serves():
    scaler = FrozenEstimator(StandardScaler().fit(X))
    model = make_pipeline(scaler, el.NeighborsClassifier(v.LRML()))
    model.fit(X, Y, neighborsclassifier__unlabeled=scaler.transform(MORE))
    found = model[1].metric_.pairwise(SCALE(TEST))
    np.testing.assert_allclose(found, by_hand(v.LRML(), "unlabeled"))


def test_an_option_that_the_metric_lacks_is_refused():
    with pytest.raises(el.InputError, match="LMNN takes no unlabeled="):
        el.NeighborsClassifier(v.LMNN()).fit(X, Y, unlabeled=MORE)
    for model in (el.NeighborsClassifier(), v.KernelizedMetric()):
        with (
            sklearn.config_context(enable_metadata_routing=True),
            pytest.raises(TypeError, match="unlabeled"),
        ):
            model.fit(X, Y, unlabeled=MORE)
