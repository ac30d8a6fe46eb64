"""What the variants of MMLMNN, PLML, MultiTaskLMNN and OASIS are for, and that they save."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.frozen import FrozenEstimator

import editlearn as el
from editlearn import vectors as v
from tests.vectors.common import accuracy, blobs, one_useful_feature


@pytest.fixture
def again(tmp_path):
    def again(metric, *sides):
        el.save(metric, tmp_path / "m")
        loaded = el.load(tmp_path / "m")
        np.testing.assert_array_equal(loaded.pairwise(*sides), metric.pairwise(*sides))
        return loaded

    return again


def two_regions(n, seed):
    """In each region another feature tells the classes, and the other is loud noise."""
    rng = np.random.default_rng(seed)
    y, region = np.arange(n) % 2, np.arange(n) // 2 % 2
    X = np.column_stack([rng.uniform(-10, 10, (n, 2)), 40.0 * region])
    X[np.arange(n), region] = 0.3 * y + 0.03 * rng.normal(size=n)
    return X, y, region


def test_a_metric_for_each_cluster_follows_regions_that_classes_do_not(again):
    (X, y, region), (test, truth, _) = two_regions(60, 0), two_regions(400, 1)
    by_cluster, by_class = (
        v.MMLMNN(n_clusters=n, validation_fraction=None).fit(X, y) for n in (2, None)
    )
    assert abs(np.corrcoef(by_cluster.weights_[:, 0], region)[0, 1]) == pytest.approx(1)
    assert accuracy(again(by_cluster, test), X, y, test, truth) > 0.97
    assert accuracy(by_class, X, y, test, truth) < 0.85
    assert accuracy(v.MMLMNN(n_clusters=2).fit(X, y), X, y, test, truth) > 0.9


def test_more_clusters_than_rows():
    X, y = blobs(12)
    assert v.MMLMNN(n_clusters=50, tol=0.1).fit(X, y).weights_.shape == (12, 12)


def test_plml_learns_local_relevance_from_triplets(again):
    def judgements(n, seed):
        X, _, region = two_regions(n, seed)
        X[:, :2] = np.random.default_rng(seed).normal(size=(n, 2))
        X[:, 2] /= 5
        rng = np.random.default_rng(seed)
        rows = np.vstack([rng.choice(np.flatnonzero(region == r), (400, 3)) for r in (0, 1)])
        told = X[rows, region[rows]]
        gaps = abs(told[:, 0] - told[:, 2]) - abs(told[:, 0] - told[:, 1])
        rows[gaps < 0] = rows[gaps < 0][:, [0, 2, 1]]
        return X[rows[abs(gaps) > 0.2]]

    train, (x, near, far) = judgements(80, 0), judgements(80, 1).swapaxes(0, 1)
    local = again(v.PLML(n_anchors=2, pull=0).fit_triplets(train), x)
    one = v.SchultzJoachims().fit_triplets(train)
    assert np.mean(local.paired(x, near) < local.paired(x, far)) > 0.97
    assert np.mean(one.paired(x, near) < one.paired(x, far)) < 0.85


def test_a_task_with_a_heavy_weight_keeps_to_the_shared_metric(again):
    X, y = one_useful_feature(80, d=3)
    tasks = np.where(np.arange(80) < 40, "held", "free")
    X[40:] = X[40:, ::-1]
    metric = v.MultiTaskLMNN(task_penalty={"held": 1e5, "free": 0.01}, shared_penalty=0.1)
    metric = again(metric.fit(X, y, tasks=tasks), X)
    shared = metric.get_mahalanobis_matrix()
    held, free = (metric.for_task(t).get_mahalanobis_matrix() - shared for t in ("held", "free"))
    assert np.linalg.norm(held) < 0.01 * np.linalg.norm(free)
    assert free.diagonal().argmax() == 2


def two_views(n, seed, widths=(6, 4)):
    """The same things, seen through two unrelated sets of features."""
    rng = np.random.default_rng(seed)
    things, maps = rng.normal(size=(n, 4)), np.random.default_rng(9)
    return [things @ np.linalg.qr(maps.normal(size=(d, 4)))[0].T for d in widths]


@pytest.mark.parametrize("widths", [(6, 4), (4, 7)])
def test_each_rectangular_step_solves_its_problem(widths):
    Q, R = two_views(12, 0, widths)
    metric, M = v.OASIS(C=0.05, normalize=False), np.zeros(widths)
    for x, near, far in zip(Q[:6], R[:6], R[6:], strict=True):
        new = cp.Variable(widths)
        objective = cp.sum_squares(new - M) / 2 + 0.05 * cp.pos(1 - x @ new @ (near - far))
        cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
        M = metric.partial_fit_triplets([(x, near, far)]).matrix_.copy()
        np.testing.assert_allclose(M, new.value, atol=1e-4)
    assert abs(M).max() > 0.05


def test_each_step_on_a_pair_solves_its_problem():
    rng = np.random.default_rng(0)
    # Queries with no feature in common move separate rows of M, so their order does not count.
    Q, R, signs = np.diag([0.3, 1.0, 2.0, 3.0]), rng.normal(size=(4, 3)), np.array([1, -1, -1, 1])
    with pytest.warns(UserWarning, match="did not converge"):
        metric = v.OASIS(C=0.5, normalize=False, max_iter=1).fit_pairs(
            [*zip(Q, R, strict=True)], signs
        )
    M = cp.Variable((4, 3))
    hinges = cp.pos(1 - cp.multiply(signs, cp.diag(Q @ M @ R.T)))
    cp.Problem(cp.Minimize(cp.sum_squares(M) / 2 + 0.5 * cp.sum(hinges))).solve(cp.CLARABEL)
    np.testing.assert_allclose(metric.matrix_, M.value, atol=1e-4)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("supervision", ["triplets", "matches", "signed"])
def test_oasis_retrieves_across_two_spaces(supervision, is_sparse, again):
    (Q, R), (queries, corpus) = two_views(400, 0), two_views(20, 1)

    def tuples(*sides):
        return [*map(sparse.csr_array, sides)] if is_sparse else [*zip(*sides, strict=True)]

    metric = v.OASIS()
    if supervision == "triplets":
        metric.fit_triplets(tuples(Q, R, R[::-1]))
    elif supervision == "matches":
        metric.fit_pairs(tuples(Q, R))
    else:
        metric.fit_pairs(tuples(np.vstack([Q, Q]), np.vstack([R, R[::-1]])), [1] * 400 + [-1] * 400)
    metric = again(metric, queries, corpus)
    assert metric.matrix_.shape == (6, 4)
    assert np.mean(metric.nearest(queries, corpus)[1][:, 0] == np.arange(20)) >= 0.85
    model = el.NeighborsClassifier(FrozenEstimator(metric)).fit(R, R[:, 0] > 0)
    np.testing.assert_array_equal(
        model.predict(queries), R[metric.nearest(queries, R)[1][:, 0], 0] > 0
    )


def test_a_fixed_rectangular_matrix_has_every_verb(again):
    (Q, R), M = two_views(30, 0), np.random.default_rng(0).normal(size=(6, 4))
    pairs, K = [*zip(Q, R, strict=True)], Q @ M @ R.T
    signs = np.where(K.diagonal() > 0, 1, -1)
    metric = again(v.Bilinear(M).fit_pairs(pairs).calibrate_threshold(pairs, signs), Q, R)
    np.testing.assert_allclose(metric.similarity(Q, pd.DataFrame(R, columns=list("abcd"))), K)
    np.testing.assert_array_equal(metric.nearest(Q, R)[1][:, 0], K.argmax(axis=1))
    np.testing.assert_array_equal(metric.predict_pairs(pairs), signs)
    assert metric.get_metric()(Q[0], R[1]) == pytest.approx(-K[0, 1])


Q, R = two_views(8, 0)
TRIPLETS = [*zip(Q, R, R[::-1], strict=True)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.pairwise(Q), "Y has 6 columns, but a row of matrix has 4"),
        (lambda m: m.pairwise(R, R), "4 features"),
        (lambda m: m.get_metric()(Q[0], Q[1]), "6 columns"),
        (lambda m: m.partial_fit(Q, [0, 1] * 4), "two spaces"),
        (lambda m: m.partial_fit_triplets(np.stack([Q, Q, Q], 1)), r"triplets\[:, 1\] has 6"),
        (lambda m: m.fit_triplets([*zip(Q, R, Q, strict=True)]), r"triplets\[:, 2\] has 6"),
        (lambda m: m.fit_triplets((Q, R, R)), r"list\(zip"),
        (lambda m: m.fit_pairs(TRIPLETS), "each must be 2 vectors"),
        (lambda m: m.fit_pairs([TRIPLETS[0][:2]]), "two pairs or more"),
        (lambda _: v.PLML().fit_triplets(TRIPLETS), r"triplets\[:, 1\].*4 features"),
        (lambda _: v.MMLMNN(n_clusters=0).fit(*blobs()), "n_clusters"),
        (lambda _: v.MultiTaskLMNN(task_penalty={1: 1}).fit(*blobs()), r"for the tasks \[0\]"),
        (lambda _: v.MultiTaskLMNN(task_penalty={0: -1}).fit(*blobs()), r"task_penalty\[0\]"),
    ],
)
def test_what_does_not_fit_is_refused(call, message):
    with pytest.raises(el.InputError, match=message):
        call(v.OASIS().partial_fit_triplets(TRIPLETS))
