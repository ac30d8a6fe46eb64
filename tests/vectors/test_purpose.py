"""Each method does the thing that it exists for."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score, average_precision_score, roc_auc_score
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.model_selection import cross_val_score

from editlearn import NeighborsClassifier
from editlearn import vectors as v
from tests.vectors.common import (
    accuracy,
    blobs,
    held_out_accuracy,
    labelled_pairs,
    one_useful_feature,
    squares,
)


@pytest.mark.parametrize("diagonal", [False, True])
def test_mmc_improves_k_means(diagonal):
    X, y = one_useful_feature(200)
    mapped = v.MMC(diagonal=diagonal).fit_pairs(*labelled_pairs(X, y, 60)).transform(X)
    before, after = (KMeans(2, random_state=0).fit_predict(rows) for rows in (X, mapped))
    assert adjusted_rand_score(y, before) < 0.1
    assert adjusted_rand_score(y, after) > 0.9


@pytest.mark.parametrize("learner", [v.MMC(), v.ITML(), v.LEGO(), v.LRML()], ids=repr)
def test_similar_pairs_alone_teach_what_to_ignore(learner):
    rng = np.random.default_rng(0)
    references = rng.normal(size=(200, 4))
    observed = references + rng.normal(size=(200, 4)) * [3, 0.01, 0.01, 0.01]
    metric = clone(learner).fit_pairs(np.stack([observed, references], axis=1)[:100])
    before, after = (
        np.mean(m.nearest(observed[100:], references[100:])[1].ravel() == np.arange(100))
        for m in (v.Minkowski(), metric)
    )
    assert after > before + 0.2


@pytest.mark.parametrize(
    "learner",
    [v.LMNN(), v.LMNN(diagonal=True), v.LMNN(n_components=1), v.NCA(), v.NCA(1), v.ITML()],
    ids=repr,
)
def test_neighbours_improve_when_noise_hides_the_useful_feature(learner):
    X, y = one_useful_feature(200)
    assert held_out_accuracy(v.Minkowski(), X, y) < 0.75
    assert held_out_accuracy(learner, X, y) > 0.9


def test_lmnn_does_not_depend_on_the_unit_or_the_origin():
    X, y = blobs(60, gap=3)
    moved = 1e6 * (X + 1e4)
    expected = v.LMNN().fit(X, y).pairwise(X)
    np.testing.assert_allclose(v.LMNN().fit(moved, y).pairwise(moved), expected, rtol=0.02)


@pytest.mark.parametrize("learner", [v.LMNN(tol=0.1), v.NCA(tol=0.5), v.LRML()], ids=repr)
def test_no_n_by_n_array_is_made(learner):
    X, y = blobs(4000, d=4, gap=12)
    clone(learner).fit(X[:20], y[:20])  # loads the kernels
    tracemalloc.start()
    clone(learner).fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * 4000**2 / 4


def test_schultz_joachims_recovers_a_judges_ordering():
    triplets = np.random.default_rng(0).normal(size=(600, 3, 4))
    judged = v.Mahalanobis(np.diag([9, 1, 0, 0]))

    def agrees(metric, rows):
        return metric.paired(rows[:, 0], rows[:, 1]) < metric.paired(rows[:, 0], rows[:, 2])

    triplets = np.where(agrees(judged, triplets)[:, None, None], triplets, triplets[:, [0, 2, 1]])
    assert agrees(v.Minkowski(), triplets[300:]).mean() < 0.8
    assert agrees(v.SchultzJoachims().fit_triplets(triplets[:300]), triplets[300:]).mean() > 0.95


def test_a_kernel_lets_a_linear_learner_part_two_rings():
    X, y = make_circles(200, factor=0.5, noise=0.05, random_state=0)
    assert held_out_accuracy(v.MMC(n_components=1), X, y) < 0.85
    assert held_out_accuracy(v.KernelizedMetric(v.MMC(n_components=1)), X, y) > 0.98
    assert held_out_accuracy(v.KernelizedMetric(v.OASIS(), n_landmarks=30), X, y) > 0.98


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "linear", "poly", "cosine"])
def test_kernel_components_keep_the_distances_of_the_feature_space(kernel):
    X, y = blobs()
    metric = v.KernelizedMetric(v.Minkowski(), kernel, n_components=None).fit(X, y)
    K = pairwise_kernels(X, metric=kernel, gamma=metric.gamma_, filter_params=True)
    expected = np.diag(K)[:, None] + np.diag(K) - 2 * K
    np.testing.assert_allclose(metric.pairwise(X) ** 2, expected, atol=1e-7)


def test_a_precomputed_kernel_or_a_function_gives_the_same_model():
    X, y = blobs(40, gap=3)
    K, learner = rbf_kernel(X, gamma=1 / 3), v.LRML()
    expected = v.KernelizedMetric(learner, gamma=1 / 3).fit(X[:30], y[:30]).pairwise(X[30:], X)
    function = v.KernelizedMetric(learner, rbf_kernel).fit(X[:30], y[:30])
    matrix = v.KernelizedMetric(learner, "precomputed").fit(K[:30, :30], y[:30])
    np.testing.assert_allclose(function.pairwise(X[30:], X), expected, atol=1e-6)
    np.testing.assert_allclose(matrix.pairwise(K[30:, :30], K[:, :30]), expected, atol=1e-6)
    scores = [
        cross_val_score(NeighborsClassifier(metric), rows, y, cv=2)
        for metric, rows in ((matrix, K), (function, X))
    ]
    np.testing.assert_array_equal(*scores)


def test_an_indefinite_similarity_keeps_its_positive_part():
    X, y = blobs()
    K, H = np.tanh(X @ X.T), np.eye(24) - 1 / 24
    values = np.linalg.eigvalsh(H @ K @ H)
    metric = v.KernelizedMetric(v.Minkowski(), "precomputed").fit(K, y)
    assert values[0] < -0.1
    np.testing.assert_allclose(metric.eigenvalues_, values[values > 1e-9][::-1])


def crossed_stripes(n, seed=0):
    """On the left only the first feature tells the class, and on the right only the second."""
    rng = np.random.default_rng(seed)
    y, side = rng.integers(2, size=(2, n))
    X = np.column_stack([3 * rng.normal(size=(n, 4)), 20.0 * side])
    X[np.arange(n), side] = y - 0.5 + 0.1 * rng.normal(size=n)
    return X, y


def test_plml_solves_what_one_global_metric_cannot():
    X, y = crossed_stripes(300)
    local = held_out_accuracy(v.PLML(n_anchors=4, alpha=1e-5), X, y)
    assert local > 0.97 > 0.9 > held_out_accuracy(v.LMNN(), X, y)


def test_mmlmnn_solves_what_one_global_metric_cannot():
    rng = np.random.default_rng(0)
    y = np.arange(240) % 3
    X = rng.normal(size=(240, 6)) * np.where(np.arange(6) // 2 == y[:, None], 0.03, 1)
    assert held_out_accuracy(v.MMLMNN(), X, y) > held_out_accuracy(v.LMNN(), X, y) + 0.1


def test_boosted_trees_solve_what_a_linear_map_cannot():
    X, y = crossed_stripes(400)
    assert held_out_accuracy(v.GBLMNN(), X, y) > 0.9 > 0.75 > held_out_accuracy(v.LMNN(), X, y)


def test_boosting_starts_at_lmnn_and_only_lowers_its_objective():
    X, y = blobs(40)
    linear = v.LMNN().fit(X, y)
    np.testing.assert_allclose(v.GBLMNN(max_trees=0).fit(X, y).pairwise(X), linear.pairwise(X))
    metric = v.GBLMNN(max_trees=15, validation_fraction=None).fit(X, y)
    assert (np.diff(metric.history_[linear.n_iter_ :]) < 0).sum() == metric.n_trees_ == 15
    D, same = squares(metric.transform(X)), y[:, None] == y
    targets = np.argsort(np.where(same, squares(X), np.inf))[:, 1:4]
    pulls = np.take_along_axis(D, targets, axis=1)
    pushes = np.maximum(1 + pulls[:, :, None] - D[:, None], 0) * ~same[:, None]
    assert metric.objective_ == pytest.approx((pulls.sum() + pushes.sum()) / 2)


def test_related_tasks_help_each_other_on_scarce_data():
    data = [one_useful_feature(110, d=12, seed=task) for task in range(8)]
    X, y = (np.concatenate([task[part][:10] for task in data]) for part in (0, 1))
    joint = v.MultiTaskLMNN(task_penalty=1e5).fit(X, y, tasks=np.repeat(range(8), 10))
    together, apart = [], []
    for task, (X, y) in enumerate(data):
        together.append(accuracy(joint.for_task(task), X[:10], y[:10], X[10:], y[10:]))
        apart.append(accuracy(v.LMNN().fit(X[:10], y[:10]), X[:10], y[:10], X[10:], y[10:]))
    assert np.mean(together) > np.mean(apart) + 0.1


@pytest.mark.parametrize(
    ("loss", "score"),
    [
        ("auc", roc_auc_score),
        ("map", average_precision_score),
        ("precision_at_k", lambda relevant, scores: relevant[np.argsort(-scores)[:3]].mean()),
    ],
)
def test_mlr_improves_the_ranking_score_that_it_is_given(loss, score):
    X, y = one_useful_feature(100)
    before, after = (
        np.mean(
            [score(y[:80] == y[q], -metric.pairwise(X[[q]], X[:80])[0]) for q in range(80, 100)]
        )
        for metric in (v.Minkowski(), v.MLR(loss).fit(X[:80], y[:80]))
    )
    assert before < 0.7 < 0.95 < after


def test_mlr_warns_when_the_trace_wins():
    with pytest.warns(UserWarning, match="Raise C"):
        v.MLR(C=0.01).fit(*blobs())


@pytest.mark.parametrize("n_components", [None, 2])
def test_chi2_lmnn_merges_interchangeable_bins_and_keeps_histograms(n_components):
    rng = np.random.default_rng(0)
    y = np.arange(160) % 2
    shares = 0.4 + 0.2 * y[:, None]
    X = np.hstack([share * rng.dirichlet([0.5] * 5, 160) for share in (shares, 1 - shares)])
    learner = v.Chi2LMNN(n_components=n_components)
    assert held_out_accuracy(learner, X, y) > held_out_accuracy(v.ChiSquared(), X, y) + 0.15
    mapped = learner.fit_transform(X[:40], y[:40])
    assert mapped.min() >= 0
    np.testing.assert_allclose(mapped.sum(axis=1), 1)
    assert (learner.pairwise(X) <= v.ChiSquared().pairwise(X) + 1e-12).all()


def test_unlabelled_rows_help_lrml():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = np.column_stack([6 * y + 0.1 * rng.normal(size=400), 6 * rng.normal(size=(400, 2))])
    X = X @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    alone, helped = (
        accuracy(v.LRML().fit(X[:3], y[:3], unlabeled=U), X[:3], y[:3], X[3:], y[3:], k=1)
        for U in (None, X[3:])
    )
    assert helped > alone + 0.1


def test_daml_shrinks_the_gap_between_domains():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    source, target = y[:, None] * [1.5, 3] + 0.3 * rng.normal(size=(2, 100, 2))
    target += [0, 3]  # the feature that serves the source best is the one that drifts
    fits = [
        v.DAML(alignment=a, kernel="linear").fit(source, y, target=target) for a in (0, 0.01, 10)
    ]
    assert fits[0].discrepancy_ > fits[1].discrepancy_ > 10 * fits[2].discrepancy_
    means = [fits[1].transform(rows).mean(axis=0) for rows in (source, target)]
    assert fits[1].discrepancy_ == pytest.approx(np.linalg.norm(np.subtract(*means)))
    assert accuracy(fits[0], source, y, target, y) < 0.7
    assert accuracy(fits[2], source, y, target, y) > 0.95
    unaligned = v.DAML().fit(source, y).pairwise(target)
    np.testing.assert_allclose(unaligned, v.KernelizedMetric().fit(source, y).pairwise(target))
