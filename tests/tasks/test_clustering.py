import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV

import editlearn as el
from editlearn.similarity import _landmarks
from editlearn.tasks import _clustering
from tests.oracles import random_strings


def mutated(rng, text, edits):
    for _ in range(edits):
        place = rng.integers(len(text))
        text = text[:place] + rng.choice([*"ACGT", "", text[place] + "A"]) + text[place + 1 :]
    return text


@pytest.fixture
def families(rng):
    ancestors, y = random_strings(rng, "ACGT", 4, 40, 50), rng.integers(4, size=120)
    return [mutated(rng, ancestors[k], rng.integers(5)) for k in y], y


@pytest.mark.parametrize("goal", [{"distance_threshold": 3}, {"min_identity": 0.92}])
def test_greedy_clusters_are_those_of_the_definition(families, goal, monkeypatch):
    monkeypatch.setattr(_clustering, "_BATCH", 16)
    X, centres, expected = families[0], [], {}
    for x in sorted(dict.fromkeys(X), key=lambda x: (-len(x), -X.count(x))):
        d = [
            Levenshtein.distance(x, c) / (len(c) if "min_identity" in goal else 1) for c in centres
        ]
        if min(d, default=np.inf) <= goal.get("distance_threshold", 0.08):
            expected[x] = int(np.argmin(d))
        else:
            expected[x] = len(centres)
            centres.append(x)
    model = el.EditClustering(**goal).fit(X)
    assert model.labels_.tolist() == [expected[x] for x in X]
    assert model.medoids_ == centres == [X[row] for row in model.medoid_indices_]
    assert model.predict([centres[2], "G"]).tolist() == [2, -1]
    assert adjusted_rand_score(model.labels_, model.set_params(shortlist=8).fit_predict(X)) > 0.9


def test_medoids_are_the_best_of_their_clusters_even_from_a_sample(families, monkeypatch):
    X, y = families
    model, D = el.EditClustering(n_clusters=4).fit(X), el.pairwise_distances(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    for cluster, medoid in enumerate(model.medoid_indices_):
        members = model.labels_ == cluster
        assert D[members, medoid].sum() == D[members][:, members].sum(axis=0).min()
    np.testing.assert_array_equal(model.distances_, D[:, model.medoid_indices_].min(axis=1))
    monkeypatch.setattr(_landmarks, "_SAMPLE", 30)
    assert adjusted_rand_score(y, model.fit_predict(X)) == 1


def test_a_learned_metric_is_used_as_it_is_and_made_symmetric(families, tmp_path):
    X, y = families
    metric = el.StochasticEditDistance().fit(X[:40], y[:40])
    model = el.EditClustering(metric, 4).fit(X)
    expected = metric.pairwise(X, model.medoids_, symmetric=True).min(axis=1)
    np.testing.assert_allclose(model.distances_, expected, atol=1e-9)
    el.save(model, tmp_path / "model")
    np.testing.assert_array_equal(el.load(tmp_path / "model").predict(X), model.labels_)


@pytest.mark.parametrize("has_classes", [False, True])
def test_a_search_finds_the_number_of_families(families, has_classes):
    search = GridSearchCV(el.EditClustering(), {"n_clusters": [2, 4, 9]}, cv=2)
    assert search.fit(*families[: 1 + has_classes]).best_params_ == {"n_clusters": 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give one of"),
        ({"n_clusters": 3}, "too few for 3 clusters"),
        ({"min_identity": 97}, "such as 0.97"),
        ({"metric": el.GESL(), "n_clusters": 1}, "Fit it first"),
        ({"metric": el.GESL(), "min_identity": 0.9}, "counts edits"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(el.InputError, match=message):
        el.EditClustering(**options).fit(["a", "b"])
