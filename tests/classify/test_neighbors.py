import math

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

import editlearn as el
from editlearn.runtime._threads import count_workers
from tests.oracles import random_costs, random_strings


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_votes_equal_scikit_learns(rng, weights):
    costs, y = random_costs(rng, "abc"), rng.integers(3, size=60)
    X, queries = random_strings(rng, "abc", 60, 10, 20), random_strings(rng, "abc", 30, 10, 20)
    ours = el.NeighborsClassifier(el.EditDistance(costs), 5, weights=weights).fit(X, y)
    theirs = KNeighborsClassifier(5, metric="precomputed", weights=weights)
    theirs.fit(el.pairwise_distances(X, X, costs), y)
    expected = theirs.predict_proba(el.pairwise_distances(queries, X, costs))
    np.testing.assert_allclose(ours.predict_proba(queries), expected)
    np.testing.assert_allclose(expected[range(30), ours.predict(queries)], expected.max(axis=1))


def test_a_tied_vote_goes_to_the_nearest_neighbour():
    model = el.NeighborsClassifier(n_neighbors=2).fit(["aaaa", "bbbb"], ["A", "B"])
    assert model.predict(["abbb", "aaab"]).tolist() == ["B", "A"]


def test_an_exact_match_takes_every_weighted_vote():
    model = el.NeighborsClassifier(n_neighbors=3, weights="distance").fit(
        ["a", "b", "c"], [0, 1, 1]
    )
    assert model.predict_proba(["a"]).tolist() == [[1, 0]]


def test_an_unreachable_item_takes_the_commonest_class():
    metric = el.EditDistance(el.EditCosts.from_dict({}, default=math.inf))
    model = el.NeighborsClassifier(metric).fit(["a", "b", "c"], [1, 1, 0])
    assert model.predict(["z", "c"]).tolist() == [1, 0]


@pytest.mark.oldest
def test_a_frozen_metric_is_not_fitted_again():
    trained = el.StochasticEditDistance().fit_pairs([("0", "o"), ("l", "l"), ("o", "o")])
    model = el.NeighborsClassifier(FrozenEstimator(trained)).fit(["ll", "lo"], ["LL", "LO"])
    assert model.metric_.costs_ is trained.costs_
    assert model.predict(["l0"]).tolist() == ["LO"]


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        el.NeighborsClassifier().predict(["a"])
    with pytest.raises(el.InputError, match="only 2 training items"):
        el.NeighborsClassifier(n_neighbors=3).fit(["a", "b"], [0, 1])
    with pytest.raises(el.InputError, match="must be an estimator"):
        el.NeighborsClassifier("levenshtein").fit(["a", "b"], [0, 1])
    with pytest.raises(el.InputError, match="only one class"):
        el.NeighborsClassifier().fit(["a", "b"], [0, 0])


def test_negative_dissimilarities_cannot_weigh_votes():
    model = el.NeighborsClassifier(el.vectors.Bilinear(), 2).fit(np.eye(2), [0, 1])
    assert model.predict([[0.0, 3.0]]).tolist() == [1]
    with pytest.raises(el.InputError, match="weights='uniform'"):
        model.set_params(weights="distance").predict([[0.0, 3.0]])


def test_a_vector_metric_checks_the_columns_of_a_table():
    table = pd.DataFrame({"a": [0.0, 1.0], "b": [1.0, 0.0]})
    model = el.NeighborsClassifier(el.vectors.Minkowski()).fit(table, [0, 1])
    assert model.predict(table).tolist() == [0, 1]
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[["b", "a"]])


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("k", [2, 3, 4])
def test_the_prediction_is_the_likeliest_class_even_in_a_tie(k, weights):
    words = [f"{number:b}" for number in range(1, 60)]
    model = el.NeighborsClassifier(n_neighbors=k, weights=weights)
    shares = model.fit(words[::2], np.arange(30) % 3).predict_proba(words)
    assert model.predict(words).tolist() == shares.argmax(axis=1).tolist()
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-15)


@pytest.mark.parametrize(("own", "expected"), [(None, 3), (2, 2)])
def test_threads_reach_a_metric_that_has_no_number_of_its_own(own, expected):
    seen = []

    class Spy(el.vectors.Minkowski):
        def _encode(self, X, Y):
            seen.append(count_workers(self.n_jobs))
            return X, Y

    model = el.NeighborsClassifier(Spy(n_jobs=own), n_jobs=3).fit([[0], [5]], ["a", "b"])
    assert model.predict([[4]]).tolist() == ["b"]
    assert seen == [expected, expected]
    assert count_workers(None) == 1


def test_any_number_of_threads_gives_the_same_neighbours(rng):
    X, y = random_strings(rng, "abc", 60, 10, 20), rng.integers(3, size=60)
    one, two = (el.NeighborsClassifier(None, 3, n_jobs=n).fit(X, y).kneighbors(X) for n in (1, 2))
    np.testing.assert_array_equal(one, two)
    with pytest.raises(el.InputError, match="n_jobs"):
        el.NeighborsClassifier(n_jobs=0).fit(X, y)


def test_scikit_learns_checks():
    model = el.NeighborsClassifier(el.vectors.Minkowski())
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
