"""Each convex learner reaches the optimum that cvxpy finds for the problem as documented."""

from itertools import combinations, permutations

import cvxpy as cp
import numpy as np
import pytest

from editlearn import vectors as v
from editlearn.vectors.solvers import _margins
from tests.vectors.common import blobs, labelled_pairs, nearest_of, targets_of, triplets_of

TIGHT = {"tol": 1e-7, "max_iter": 20_000}


def psd(d, diagonal=False):
    return cp.diag(cp.Variable(d, nonneg=True)) if diagonal else cp.Variable((d, d), PSD=True)


def d2(Z, M):
    return cp.sum(cp.multiply(Z @ M, Z), axis=1)


def least(objective, constraints=()):
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    problem.solve(solver="CLARABEL")
    assert problem.status == "optimal"
    return problem.value


def assert_optimal(objective, variables, found, reported, rel=2e-4):
    """`objective` takes cvxpy variables, or the constants that a learner found."""
    reached = objective(*map(cp.Constant, found)).value
    assert reported == pytest.approx(reached, rel=1e-6)
    assert reached == pytest.approx(least(objective(*variables)), rel=rel)


def lmnn_loss(X, y, k, mu, distance, targets=None):
    """`distance(first, second)` gives the squared distances between two lists of rows."""
    i, j = (targets_of(X, y, k) if targets is None else targets).T
    t, m = np.nonzero(y[i][:, None] != y)
    hinges = cp.pos(1 + distance(i[t], j[t]) - distance(i[t], m))
    return (1 - mu) * cp.sum(distance(i, j)) + mu * cp.sum(hinges)


def under(X, M):
    return lambda i, j: d2(X[i] - X[j], M)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize(("seed", "mu", "classes"), [(0, 0.5, 2), (1, 0.8, 3), (2, 0.2, 4)])
def test_lmnn(seed, mu, classes, diagonal):
    X, y = blobs(classes=classes, seed=seed)
    metric = v.LMNN(2, mu=mu, diagonal=diagonal, **TIGHT).fit(X, y)
    assert_optimal(
        lambda M: lmnn_loss(X, y, 2, mu, under(X, M)),
        [psd(3, diagonal)],
        [metric.get_mahalanobis_matrix()],
        metric.objective_,
    )


def test_lmnn_finds_every_impostor_when_each_search_may_add_only_one(monkeypatch):
    X, y = blobs(60, classes=3)
    optimum = least(lmnn_loss(X, y, 3, 0.5, under(X, psd(3))))
    assert v.LMNN().fit(X, y).objective_ == pytest.approx(optimum, rel=5e-3)
    monkeypatch.setattr(_margins, "_NEW_IMPOSTORS", 1)
    assert v.LMNN(**TIGHT).fit(X, y).objective_ == pytest.approx(optimum, rel=2e-4)


@pytest.mark.parametrize("diagonal", [False, True])
def test_mmc(diagonal):
    pairs, signs = labelled_pairs(*blobs(), 40)
    similar, dissimilar = (np.diff(pairs[signs == sign], axis=1)[:, 0] for sign in (1, -1))
    M = psd(3, diagonal)
    best = -least(-cp.sum(cp.sqrt(d2(dissimilar, M))), [cp.sum(d2(similar, M)) <= 1])
    metric = v.MMC(diagonal=diagonal, ridge=1e-9, **TIGHT).fit_pairs(pairs, signs)
    distances = metric.paired(pairs[:, 0], pairs[:, 1])
    assert (distances[signs == 1] ** 2).sum() == pytest.approx(1, rel=1e-6)
    assert distances[signs == -1].sum() == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("form", ["full", "diagonal", "basis"])
def test_schultz_joachims(form):
    X, y = blobs()
    i, j, m = triplets_of(X, y, 2, 3).T
    A = np.random.default_rng(0).normal(size=(5, 3)) if form == "basis" else np.eye(3)
    options = {"C": 2, "diagonal": form != "full", "basis": A if form == "basis" else None}
    for metric in (
        v.SchultzJoachims(n_neighbors=2, n_impostors=3, **options, **TIGHT).fit(X, y),
        v.SchultzJoachims(**options, **TIGHT).fit_triplets(X[np.column_stack([i, j, m])]),
    ):
        assert_optimal(
            lambda M: (
                cp.sum_squares(M) + 2 * cp.sum(cp.pos(1 + d2(X[i] - X[j], M) - d2(X[i] - X[m], M)))
            ),
            [A.T @ psd(len(A), form != "full") @ A],
            [metric.get_mahalanobis_matrix()],
            metric.objective_,
        )


def test_itml_solves_the_problem_with_slack_variables():
    pairs, signs = labelled_pairs(*blobs(), 30)
    Z, bounds = pairs[:, 0] - pairs[:, 1], np.where(signs == 1, 1.0, 9.0)
    prior = np.array([[2, 0.5, 0], [0.5, 1, 0], [0, 0, 0.5]])
    M, ratios = psd(3), cp.Variable(30)
    divergence = cp.trace(M @ np.linalg.inv(prior)) - cp.log_det(M) + np.log(np.linalg.det(prior))
    optimum = least(
        divergence - 3 + 2 * cp.sum(ratios - cp.log(ratios) - 1),
        [cp.multiply(signs, d2(Z, M) - cp.multiply(bounds, ratios)) <= 0],
    )
    metric = v.ITML(gamma=2, prior=prior, bounds=(1, 3), **TIGHT).fit_pairs(pairs, signs)
    assert metric.objective_ == pytest.approx(optimum, rel=1e-6)
    np.testing.assert_allclose(metric.get_mahalanobis_matrix(), M.value, atol=1e-3)


@pytest.mark.parametrize("n_clusters", [None, 3])
def test_mmlmnn(n_clusters):
    X, y = blobs(classes=2, d=2)
    metric = v.MMLMNN(2, validation_fraction=None, n_clusters=n_clusters, **TIGHT).fit(X, y)
    parts = metric.weights_.argmax(axis=1) if n_clusters else y
    if n_clusters:
        centres = np.array([X[parts == c].mean(axis=0) for c in range(3)])
        np.testing.assert_array_equal(
            ((X[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1), parts
        )

    def objective(*matrices):
        def distance(i, j):
            return sum(
                d2((X[i] - X[j]) * (parts[j] == c)[:, None], M) for c, M in enumerate(matrices)
            )

        return lmnn_loss(X, y, 2, 0.5, distance)

    found = metric.get_mahalanobis_matrices()
    assert_optimal(objective, [psd(2) for _ in range(n_clusters or 2)], found, metric.objective_)
    Z = X[:, None] - X
    expected = np.einsum("ijk,jkl,ijl->ij", Z, found[parts], Z)
    np.testing.assert_allclose(metric.pairwise(X) ** 2, expected, atol=1e-9)


def graph_of(X, k):
    everyone = np.ones(len(X), bool)
    edges = {(min(i, j), max(i, j)) for i in range(len(X)) for j in nearest_of(X, i, everyone, k)}
    return np.array(sorted(edges)).T


@pytest.mark.parametrize("from_triplets", [False, True])
def test_both_stages_of_plml(from_triplets):
    X, y = blobs()
    X = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum())
    options = {"n_anchors": 3, "locality": 0.5, "smoothness": 0.2, "alpha": 0.05, "pull": 0.3}
    metric = v.PLML(2, n_impostors=2, **options, **TIGHT)
    if from_triplets:
        X, rng = np.unique(X, axis=0), np.random.default_rng(0)
        triplets = np.vstack([rng.permutation(24).reshape(-1, 3) for _ in range(5)])
        metric.fit_triplets(X[triplets])
    else:
        triplets = triplets_of(X, y, 2, 2)
        metric.fit(X, y)
    U, W, (a, b) = metric.anchors_, metric.weights_, graph_of(X, 6)

    def first(W):
        locality = cp.sum(cp.multiply(W, ((X[:, None] - U) ** 2).sum(axis=2)))
        return cp.sum_squares(X - W @ U) + 0.5 * locality + 0.2 * cp.sum_squares(W[a] - W[b])

    free = cp.Variable(W.shape, nonneg=True)
    assert W.min() >= 0
    np.testing.assert_allclose(W.sum(axis=1), 1)
    assert first(W).value == pytest.approx(least(first(free), [cp.sum(free, 1) == 1]), rel=1e-5)

    def second(*matrices):
        def distance(i, j):
            return sum(cp.multiply(W[i, c], d2(X[i] - X[j], M)) for c, M in enumerate(matrices))

        i, j, m = triplets.T
        norms = sum(map(cp.sum_squares, matrices))
        hinges = cp.sum(cp.pos(1 + distance(i, j) - distance(i, m)))
        return 0.05 * norms + 0.3 * cp.sum(distance(*np.unique(triplets[:, :2], axis=0).T)) + hinges

    found = metric.get_mahalanobis_matrices()
    assert_optimal(second, [psd(3) for _ in U], found, metric.objective_)
    Z = X[:, None] - X
    expected = np.einsum("ib,ijk,bkl,ijl->ij", W, Z, found, Z)
    np.testing.assert_allclose(metric.pairwise(X) ** 2, expected, atol=1e-9)


@pytest.mark.parametrize("weights", [0.5, {1: 8, 0: 0.1}])
def test_multi_task_lmnn(weights):
    X, y = blobs(28)
    tasks = np.arange(28) // 16
    metric = v.MultiTaskLMNN(2, shared_penalty=2, task_penalty=weights, **TIGHT).fit(
        X, y, tasks=tasks
    )

    def objective(shared, *own):
        total = 2 * cp.sum_squares(shared - np.eye(3))
        for task, M in enumerate(own):
            rows, labels = X[tasks == task], y[tasks == task]
            total += (weights[task] if isinstance(weights, dict) else weights) * cp.sum_squares(M)
            total += lmnn_loss(rows, labels, 2, 0.5, under(rows, shared + M))
        return total

    shared = metric.get_mahalanobis_matrix()
    own = [metric.for_task(task).get_mahalanobis_matrix() - shared for task in (0, 1)]
    assert_optimal(objective, [psd(3) for _ in range(3)], [shared, *own], metric.objective_)


def ranking_loss(hits, loss, k):
    hits = np.array(hits)
    if loss == "auc":
        return np.cumsum(~hits)[hits].sum() / (hits.sum() * (~hits).sum())
    if loss == "map":
        return 1 - np.mean(np.cumsum(hits)[hits] / (np.flatnonzero(hits) + 1))
    return 1 - hits[: min(k, hits.sum(), (~hits).sum())].mean()


@pytest.mark.parametrize("loss", ["auc", "precision_at_k", "map"])
def test_mlr_against_every_ranking(loss):
    X, y = blobs(6, d=2, gap=4, seed=3)

    def objective(M):
        total = 0
        for q in range(6):
            losses, slopes = [], np.zeros((120, 6))
            for r, order in enumerate(permutations(set(range(6)) - {q})):
                losses.append(ranking_loss([y[j] == y[q] for j in order], loss, 2))
                for j, i in combinations(order, 2):
                    if y[i] == y[q] != y[j]:
                        slopes[r, [i, j]] += [2 / 6, -2 / 6]
            total += cp.max(losses + slopes @ d2(X - X[q], M))
        return cp.trace(M) + 20 * total / 6

    metric = v.MLR(loss, k=2, C=20, **TIGHT).fit(X, y)
    found = metric.get_mahalanobis_matrix()
    assert_optimal(objective, [psd(2)], [found], metric.objective_, rel=1e-3)
    assert np.trace(found) > 0.01


def test_lrml():
    everything, y = blobs(30)
    X, y = everything[:10], y[:10]
    i, j = np.triu_indices(10, 1)
    a, b = graph_of(everything, 4)
    same = y[i] == y[j]

    def objective(M):
        among = d2(X[i] - X[j], M)
        neighbours = cp.mean(d2(everything[a] - everything[b], M))
        return neighbours + 2 * cp.mean(among[same]) - 0.1 * cp.mean(among[~same]) - cp.log_det(M)

    metric = v.LRML(4, similar_weight=2, dissimilar_weight=0.1, ridge=1e-10)
    M = metric.fit(X, y, unlabeled=everything[10:]).get_mahalanobis_matrix()
    assert_optimal(objective, [psd(3)], [M], metric.objective_, rel=1e-6)
    metric.fit_pairs(np.stack([X[i], X[j]], 1), np.where(same, 1, -1), unlabeled=everything[10:])
    np.testing.assert_allclose(metric.get_mahalanobis_matrix(), M)


def test_daml():
    X, y = blobs()
    target = blobs(10, seed=1)[0] + 1
    metric = v.DAML(2, alignment=0.2, n_components=4, **TIGHT).fit(X, y, target=target)
    kernel_only = v.KernelizedMetric(v.Mahalanobis(np.eye(4)), gamma=metric.gamma_, n_components=4)
    features = kernel_only.fit_transform(np.vstack([X, target]), np.arange(34) % 2)
    source, gap = features[:24], features[:24].mean(axis=0) - features[24:].mean(axis=0)
    assert_optimal(
        lambda M: lmnn_loss(source, y, 2, 0.5, under(source, M)) + 0.2 * 48 * gap @ M @ gap,
        [psd(4)],
        [metric.kernel_components_.T @ metric.kernel_components_],
        metric.objective_,
    )
