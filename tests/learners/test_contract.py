"""What every estimator promises. scikit-learn's own checks skip estimators of strings."""

import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import editlearn as el
from tests.oracles import SAMPLES, random_strings

LEARNERS = [
    el.StochasticEditDistance(),
    el.StochasticEditDistance("joint", "viterbi"),
    el.GESL(),
    el.GESL("absolute", "fixed_script", beta=0.01, pairing="random", symmetric=True),
    el.EditNCA(n_iter_no_change=1),
    el.BEDL(),
]
METRICS = [el.EditDistance(el.EditCosts.from_dict({("a", "b"): 0.5})), *LEARNERS]
every_metric = pytest.mark.parametrize("metric", METRICS, ids=str)
every_learner = pytest.mark.parametrize("metric", LEARNERS, ids=str)


@pytest.fixture
def data(rng):
    X = [*random_strings(rng, "aaab", 20, 4, 10), *random_strings(rng, "abcc", 20, 4, 10)]
    return X, ["left"] * 20 + ["right"] * 20


@pytest.mark.oldest
@every_metric
def test_clone_refit_and_pickle(metric, data):
    X, y = data
    before = copy.deepcopy(data)
    model = clone(metric)
    assert model.fit(X, y) is model
    assert (data, model.get_params()) == (before, metric.get_params())
    expected = model.pairwise(X)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).pairwise(X), expected)
    model.fit(["xx", "xy", "z", "zz"], [0, 0, 1, 1]).fit(
        pd.Series(X, range(40, 0, -1)), np.array(y)
    )
    np.testing.assert_array_equal(model.pairwise(X), expected)


@every_metric
def test_the_vocabulary_agrees_with_itself(metric, data, capsys):
    X, y = data
    model = clone(metric).fit(X, y)
    queries = [*X[:5], "", "never seen"]
    d = model.pairwise(queries, X)
    assert np.isfinite(d).all()
    np.testing.assert_allclose(model.paired(queries, X[:7]), d.diagonal(), rtol=1e-12)
    np.testing.assert_allclose(model.similarity(queries, X), 2 * np.exp(-d / model.scale_) - 1)
    distances, indices = model.nearest(queries, X, k=3)
    np.testing.assert_array_equal(indices, np.argsort(d, kind="stable")[:, :3])
    np.testing.assert_array_equal(distances, np.sort(d)[:, :3])
    assert el.distance("never", "seen", model.costs_) < math.inf
    assert model.converged_
    assert capsys.readouterr() == ("", "")


@every_learner
def test_the_model_does_not_depend_on_threads(metric):
    digits = el.read_dataset(SAMPLES / "digits_freeman.tsv")
    X, y = digits.items[:200], digits.labels[:200]
    one, two = (clone(metric).set_params(n_jobs=n, random_state=3).fit(X, y) for n in (1, 2))
    assert one.costs_ == two.costs_


@every_metric
def test_tokens_learn_what_letters_learn(metric, data):
    X, y = data
    tokens = [[(s, 1) if s == "c" else s for s in x] for x in X]
    found = clone(metric).fit(tokens, y).pairwise(tokens)
    if getattr(metric, "pairing", None) != "random":
        np.testing.assert_allclose(found, clone(metric).fit(X, y).pairwise(X), atol=1e-3)
    assert np.isfinite(found).all()


@every_metric
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (["aa", "aa", "bb", "bb"], [0, 0, 1, 1]),
        (["a", "ab", "c"], [0, 0, 1]),
        (["", "", "", ""], [0, 0, 1, 1]),
        (["a", "a", "a", "a"], [True, False, True, False]),
    ],
)
@pytest.mark.filterwarnings("ignore:Equal items have different labels")
def test_tiny_and_degenerate_data_give_a_finite_model(metric, X, y):
    assert np.isfinite(clone(metric).fit(X, y).similarity([*X, "z"])).all()


@pytest.mark.oldest
@every_metric
@pytest.mark.parametrize("routing", [False, True])
def test_pipeline_and_grid_search(metric, data, routing):
    X, y = data
    lower = FunctionTransformer(lambda items: [item.lower() for item in items])
    pipeline = make_pipeline(lower, el.NeighborsClassifier(metric))
    grid = {"neighborsclassifier__n_neighbors": [1, 3], "neighborsclassifier__metric__n_jobs": [1]}
    with sklearn.config_context(enable_metadata_routing=routing):
        search = GridSearchCV(pipeline, grid, cv=2).fit([x.upper() for x in X], y)
        assert search.best_score_ > 0.7
        assert (
            cross_val_score(metric, X, y, cv=sklearn.model_selection.StratifiedKFold(2)).min() > 0.5
        )


@every_learner
def test_unfitted_learners_say_so(metric):
    with pytest.raises(NotFittedError):
        clone(metric).pairwise(["a"])


@every_learner
@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("fit", (["a", "b"], ["x", "x"]), "only one class, 'x'"),
        ("fit", (["a", "b"], [0, 1]), "No two training items share a class"),
        ("fit", (["a", math.nan], [0, 1]), r"X\[1\] is missing"),
        ("fit", (["a", "b"], ["x", None]), r"y\[1\] is missing"),
        ("fit", (["a", "b"], ["x", 1]), r"y\[1\] is 1"),
        ("fit", (["a", "b"], [0.5, 1]), "continuous"),
        ("fit", (["a", "b"], [0]), "2 items but 1 labels"),
        ("fit", ("ab", [0, 1]), "single string"),
        ("fit", ([], []), "no items"),
        ("fit_pairs", (["ab", "cd"],), r"pairs\[0\] must be a tuple of 2"),
        ("fit_pairs", ([("a", "b"), ("a", None)],), r"pairs\[1\]\[1\] is missing"),
        ("fit_pairs", ([("a", "b")], [0]), r"y\[0\] is 0.*-1"),
        ("fit_pairs", ([("a", "b")], [-1]), "Every pair is dissimilar"),
        ("fit_pairs", ([],), "empty"),
    ],
)
def test_bad_training_data_is_named(metric, method, arguments, message):
    with pytest.raises(el.InputError, match=message):
        getattr(clone(metric), method)(*arguments)


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        (el.StochasticEditDistance("both"), "model"),
        (el.StochasticEditDistance(smoothing=-1), "smoothing"),
        (el.GESL(scoring="best"), "scoring"),
        (el.GESL(beta=0), "beta"),
        (el.GESL("absolute", gamma=1), "gamma"),
        (el.EditNCA(gap_open="yes"), "gap_open"),
        (el.EditNCA("BLOSUM62"), "prior"),
        (el.BEDL(0), "n_prototypes"),
        (el.GESL(max_iter=0.5), "max_iter"),
    ],
)
def test_bad_parameters_are_named(metric, name, data):
    with pytest.raises(el.InputError, match=f"^{name}"):
        metric.fit(*data)
