"""What every metric promises, whatever its method."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score, pairwise_distances
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from editlearn import InputError, NeighborsClassifier
from editlearn import vectors as v
from editlearn.runtime import _tiling
from editlearn.vectors._comparison import LazyMatrix
from tests.vectors.common import LEARNERS, METRICS, blobs, labelled_pairs, rough, suited

# The long checks are mostly of how input is read, so one estimator of each family takes them.
FAMILIES = v.Minkowski, v.ChiSquared, v.LMNN, v.OASIS, v.JSL, v.KernelizedMetric


@pytest.mark.filterwarnings("ignore:No landmark is in use")
@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_scikit_learns_checks(metric):
    if isinstance(metric, v.EarthMovers):
        metric = v.EarthMovers(normalize=True)  # the rows of the checks differ in mass
    in_full = type(metric) in FAMILIES
    results = check_estimator(rough(metric), legacy=in_full, on_skip=None, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed
    assert sum(r["status"] == "passed" for r in results) > (25 if in_full else 8)


@pytest.mark.oldest
@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_the_verbs_agree(metric):
    X, y = blobs(40, classes=3, gap=3)
    X = suited(metric, X)
    metric = rough(metric).fit(X[:30], y[:30])
    queries, corpus = X[30:], X[:10]
    D = metric.pairwise(queries, corpus)
    np.testing.assert_allclose(metric.paired(queries, corpus), np.diag(D))
    distances, indices = metric.nearest(queries, corpus, k=4)
    np.testing.assert_array_equal(indices, np.argsort(D, kind="stable")[:, :4])
    np.testing.assert_allclose(distances, np.sort(D)[:, :4])
    function = pickle.loads(pickle.dumps(metric.get_metric()))
    np.testing.assert_allclose(pairwise_distances(queries[:2], corpus, function), D[:2])

    similarities = {v.OASIS: -D, v.Bilinear: -D, v.JSL: -D, v.SLLC: -D, v.Cosine: 1 - D}
    expected = similarities.get(type(metric), 2 * np.exp(-D / metric.scale_) - 1)
    np.testing.assert_allclose(metric.similarity(queries, corpus), expected)
    if hasattr(metric, "transform"):
        plain = v.ChiSquared() if isinstance(metric, v.Chi2LMNN) else v.Minkowski()
        np.testing.assert_allclose(plain.pairwise(*map(metric.transform, (queries, corpus))), D)
        assert len(metric.get_feature_names_out()) == metric.transform(X).shape[1]
    if hasattr(metric, "get_mahalanobis_matrix"):
        Z, M = queries - corpus, metric.get_mahalanobis_matrix()
        np.testing.assert_allclose(np.einsum("ij,jk,ik->i", Z, M, Z), np.diag(D) ** 2)


@pytest.mark.oldest
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_three_neighbours_reach_92_percent_on_wine(learner):
    X, y = load_wine(return_X_y=True)
    X, test, y, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
    scaler = MinMaxScaler(clip=True) if isinstance(learner, v.Chi2LMNN) else StandardScaler()
    model = NeighborsClassifier(learner, 3).fit(scaler.fit_transform(X), y)
    assert model.metric_.converged_
    assert model.score(scaler.transform(test), truth) >= 0.92


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_the_same_seed_gives_the_same_model_on_any_number_of_threads(learner, monkeypatch, capfd):
    monkeypatch.setattr(_tiling, "_BAND_ROWS", 8)  # so that small data makes several blocks
    monkeypatch.setattr(LazyMatrix, "tile_shape", (8, 16))
    X, y = blobs(30, gap=3)
    X = suited(learner, X)
    one, three = (rough(learner).set_params(n_jobs=n, random_state=5).fit(X, y) for n in (1, 3))
    np.testing.assert_array_equal(one.pairwise(X), three.pairwise(X))
    np.testing.assert_array_equal(one.history_, three.history_)
    assert capfd.readouterr() == ("", "")


def test_another_seed_draws_other_constraints():
    first, second = (v.ITML(random_state=seed).fit(*blobs()).components_ for seed in (0, 1))
    assert not np.allclose(first, second)


@pytest.mark.parametrize("learner", [m for m in LEARNERS if hasattr(m, "max_iter")], ids=repr)
def test_a_fit_that_is_cut_short_warns_its_caller(learner):
    X, y = blobs()
    options = (
        {"max_iter": 1, "gamma": 1, "prior": "kl"}
        if isinstance(learner, v.JSL)
        else {"max_iter": 2}
    )
    with pytest.warns(ConvergenceWarning, match="did not converge") as caught:
        learner = clone(learner).set_params(**options).fit(suited(learner, X), y)
    assert not learner.converged_
    assert caught[0].filename == __file__


def test_verbose_draws_on_standard_error(capfd):
    v.LMNN(verbose=True).fit(*blobs())
    out, err = capfd.readouterr()
    assert not out
    assert "Fitting LMNN" in err


@pytest.mark.parametrize(
    ("strategy", "score"),
    [
        ("accuracy", accuracy_score),
        ("balanced_accuracy", balanced_accuracy_score),
        ("f1", f1_score),
    ],
)
def test_no_threshold_beats_the_calibrated_one(strategy, score):
    X, y = blobs(classes=3, gap=4)
    pairs, signs = labelled_pairs(X.round(), y, 60)
    metric = v.Minkowski().calibrate_threshold(pairs, signs, strategy=strategy)
    distances = metric.paired(pairs[:, 0], pairs[:, 1])
    best = max(score(signs, np.where(distances <= cut, 1, -1)) for cut in {-1, *distances})
    assert score(signs, metric.predict_pairs(pairs)) == pytest.approx(best)


def test_a_threshold_can_keep_a_precision_and_does_not_outlive_its_model():
    pairs, signs = [[[0], [d]] for d in range(1, 7)], [1, 1, -1, 1, 1, -1]
    metric = v.Minkowski()
    assert metric.calibrate_threshold(pairs, signs).threshold_ == 5.5
    assert metric.calibrate_threshold(pairs, signs, min_precision=0.9).threshold_ == 2.5
    with pytest.raises(InputError, match="No threshold reaches"):
        metric.calibrate_threshold(pairs, np.negative(signs), min_precision=0.9)
    with pytest.raises(InputError, match="both similar"):
        metric.calibrate_threshold(pairs, [1] * 6)
    with pytest.raises(NotFittedError, match="calibrate_threshold"):
        metric.fit([[0], [1]]).predict_pairs(pairs)


@pytest.mark.oldest
def test_tables_keep_their_names_and_pairs_need_none():
    X, y = blobs()
    table = pd.DataFrame(X, columns=["a", "b", "c"])
    metric = v.LMNN().set_output(transform="pandas").fit(table, pd.Series(y).map("xy".__getitem__))
    assert metric.transform(table).columns.tolist() == ["lmnn0", "lmnn1", "lmnn2"]
    assert metric.get_metric()(X[0], X[1]) == pytest.approx(metric.pairwise(table)[0, 1])
    assert metric.calibrate_threshold(*labelled_pairs(X, y, 20)).threshold_ > 0
    with pytest.raises(InputError, match="same order"):
        metric.pairwise(table[["c", "b", "a"]])


def test_the_callable_does_not_follow_later_learning():
    X, y = blobs()
    metric = v.OASIS().partial_fit(X, y)
    function = metric.get_metric()
    before = function(X[0], X[1])
    assert metric.partial_fit(X, y).get_metric()(X[0], X[1]) != before == function(X[0], X[1])


def test_a_kernelized_metric_transforms_only_if_its_learner_does():
    X, y = blobs()
    bilinear = v.KernelizedMetric(v.OASIS()).fit(X, y)
    for name in ("transform", "fit_transform", "get_feature_names_out", "set_output"):
        assert not hasattr(bilinear, name)
    table = v.KernelizedMetric(v.ITML()).set_output(transform="pandas").fit_transform(X, y)
    assert table.columns[0] == "kernelizedmetric0"
