"""With few features a factor easily loses rank, and its gradient vanishes too early."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest

from editlearn import vectors as v
from tests.vectors.common import squares, targets_of, triplets_of
from tests.vectors.test_optima import d2, least, lmnn_loss, psd, under

pytestmark = pytest.mark.filterwarnings("ignore:MLR found no metric")

LINE, SIDES = np.array([[0.0], [1], [5], [6], [8]]), np.array([0, 0, 1, 1, 1])
CLOSE = {"tol": 1e-6, "max_iter": 20_000}


def problem(seed):
    """A few rows of one to three features, in units and at a gap that vary widely."""
    rng = np.random.default_rng(seed)
    n, d = rng.integers(6, 13), 1 + seed % 3
    y = np.arange(n) % 2
    X = rng.normal(size=(n, d)) + rng.uniform(1, 6) * y[:, None] * rng.normal(size=d)
    return X * 10 ** rng.uniform(-1, 1, d), y


def lmnn(X, y, diagonal=False, **options):
    found = v.LMNN(2, diagonal=diagonal, **options, **CLOSE).fit(X, y).objective_
    return found, least(lmnn_loss(X, y, 2, 0.5, under(X, psd(X.shape[1], diagonal))))


def schultz_joachims(X, y, diagonal=False):
    metric = v.SchultzJoachims(C=2, diagonal=diagonal, n_neighbors=2, n_impostors=2, **CLOSE)
    (i, j, m), M = triplets_of(X, y, 2, 2).T, psd(X.shape[1], diagonal)
    hinges = cp.pos(1 + d2(X[i] - X[j], M) - d2(X[i] - X[m], M))
    return metric.fit(X, y).objective_, least(cp.sum_squares(M) + 2 * cp.sum(hinges))


def mmlmnn(X, y):
    matrices = [psd(X.shape[1]) for _ in range(2)]

    def distance(i, j):
        return sum(d2((X[i] - X[j]) * (y[j] == c)[:, None], M) for c, M in enumerate(matrices))

    found = v.MMLMNN(2, validation_fraction=None, **CLOSE).fit(X, y).objective_
    return found, least(lmnn_loss(X, y, 2, 0.5, distance))


def multi_task(X, y):
    shared, own = psd(X.shape[1]), psd(X.shape[1])
    penalty = cp.sum_squares(shared - np.eye(X.shape[1])) + cp.sum_squares(own)
    found = v.MultiTaskLMNN(2, **CLOSE).fit(X, y).objective_
    return found, least(penalty + lmnn_loss(X, y, 2, 0.5, under(X, shared + own)))


def plml(X, y):
    X = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum())
    metric = v.PLML(2, n_impostors=2, n_anchors=2, **CLOSE).fit(X, y)
    matrices, (i, j, m) = [psd(X.shape[1]) for _ in range(2)], triplets_of(X, y, 2, 2).T

    def distance(i, j):
        shares = metric.weights_[i].T
        return sum(
            cp.multiply(w, d2(X[i] - X[j], M)) for w, M in zip(shares, matrices, strict=True)
        )

    pull = cp.sum(distance(*targets_of(X, y, 2).T))
    hinges = cp.sum(cp.pos(1 + distance(i, j) - distance(i, m)))
    return metric.objective_, least(0.1 * sum(map(cp.sum_squares, matrices)) + pull + hinges)


def daml(X, y):
    metric = v.DAML(2, kernel="linear", **CLOSE).fit(X, y)
    return metric.objective_, least(lmnn_loss(X, y, 2, 0.5, under(X, psd(X.shape[1]))))


def mlr(X, y):
    """Under the AUC loss, each pair of a relevant and an irrelevant row is swapped on its own."""
    same, M = y[:, None] == y, psd(X.shape[1])
    q, i, j = np.nonzero((same & ~np.eye(len(y), dtype=bool))[:, :, None] & ~same[:, None])
    hinges = cp.pos(1 + 2 * (d2(X[q] - X[i], M) - d2(X[q] - X[j], M)))
    optimum = least(cp.trace(M) + 100 / len(y) * hinges @ (1 / np.bincount(q)[q]))
    return v.MLR(**CLOSE).fit(X, y).objective_, optimum


def all_pairs(X, y):
    i, j = np.triu_indices(len(y), 1)
    return np.stack([X[i], X[j]], 1), X[i] - X[j], np.where(y[i] == y[j], 1, -1)


def mmc(X, y, diagonal=False):
    (pairs, Z, signs), M = all_pairs(X / X.std(axis=0), y), psd(X.shape[1], diagonal)
    metric = v.MMC(diagonal=diagonal, ridge=1e-9, **CLOSE).fit_pairs(pairs, signs)
    best = -least(-cp.sum(cp.sqrt(d2(Z[signs < 0], M))), [cp.sum(d2(Z[signs > 0], M)) <= 1])
    return metric.paired(*pairs[signs < 0].swapaxes(0, 1)).sum(), best


def itml(X, y):
    (pairs, Z, signs), d = all_pairs(X / X.std(axis=0), y), X.shape[1]
    M, ratios, bounds = psd(d), cp.Variable(len(Z)), np.where(signs == 1, 1.0, 9.0)
    optimum = least(
        cp.trace(M) - cp.log_det(M) - d + cp.sum(ratios - cp.log(ratios) - 1),
        [cp.multiply(signs, d2(Z, M) - cp.multiply(bounds, ratios)) <= 0],
    )
    return v.ITML(bounds=(1, 3), **CLOSE).fit_pairs(pairs, signs).objective_, optimum


CASES = [
    *[(f, {}) for f in (lmnn, schultz_joachims, mmlmnn, multi_task, plml, daml, mlr, mmc, itml)],
    *[(f, {"diagonal": True}) for f in (lmnn, schultz_joachims, mmc)],
]


@pytest.mark.parametrize(("case", "options"), CASES)
def test_convex_learners_reach_the_optimum_of_cvxpy(case, options):
    for X, y in [(LINE, SIDES), *map(problem, range(6))]:
        found, optimum = case(X, y, **options)
        assert found == pytest.approx(optimum, rel=2e-3, abs=1e-4)  # a hinge counts 1


@pytest.mark.parametrize("options", [{}, {"diagonal": True}, {"n_components": 1}])
@pytest.mark.parametrize("X", [LINE, np.column_stack([LINE, np.ones(5)])])
def test_lmnn_does_not_stop_at_the_zero_matrix(X, options):
    metric = v.LMNN(2, **options).fit(X, SIDES)
    assert metric.converged_
    assert metric.objective_ == pytest.approx(19 / 15, rel=5e-3)


def test_lmnn_leaves_a_start_of_low_rank():
    found, optimum = lmnn(*problem(2), init=np.diag([1.0, 0, 0]))
    assert found == pytest.approx(optimum, rel=1e-3)


def nca(X, y):
    """The problem is not convex, so with several features only their common weight is scanned."""

    def error(weight):
        d = weight * squares(X) + np.diag(np.full(len(y), np.inf))
        odds = np.exp(d.min(axis=1, keepdims=True) - d)
        return np.mean((odds * (y[:, None] != y)).sum(axis=1) / odds.sum(axis=1))

    scan = min(map(error, np.geomspace(1e-3, 1e7, 400) / X.var()))
    return v.NCA(**CLOSE).fit(X, y).objective_, scan


def test_nca_reaches_the_least_of_a_scan():
    for X, y in [(LINE, SIDES), *map(problem, [*range(0, 30, 3), 1, 2, 4, 5, 7, 8])]:
        found, scan = nca(X, y)
        assert found <= scan + 2e-3


@pytest.mark.parametrize("seed", range(4))
def test_chi2_lmnn_reaches_the_least_of_a_scan(seed):
    rng, y, bins = np.random.default_rng(seed), np.arange(10) % 2, 2 + seed % 2
    X = np.array([rng.dirichlet(3 + 4 * np.eye(bins)[label]) for label in y])
    metric, same = v.Chi2LMNN(2, n_components=2, **CLOSE).fit(X, y), y[:, None] == y

    def chi2(H):
        return ((H[:, None] - H) ** 2 / (H[:, None] + H + 1e-300)).sum(axis=2) / 2

    targets = np.argsort(np.where(same, chi2(X), np.inf))[:, 1:3]

    def loss(shares):
        d = chi2(np.column_stack([X @ shares, X @ (1 - shares)])) / metric.margin_
        near = np.take_along_axis(d, targets, axis=1)
        hinges = np.maximum(1 + near[:, :, None] - d[:, None], 0) * ~same[:, None]
        return (near.sum() + hinges.sum()) / 2

    assert metric.objective_ == pytest.approx(loss(metric.components_[0]))
    scan = min(map(loss, np.array([*product(np.linspace(0, 1, 13), repeat=bins)])))
    assert metric.objective_ <= scan


def test_boosting_starts_from_the_optimum_of_lmnn():
    for X, y in [(LINE, SIDES), *map(problem, range(3))]:
        assert v.GBLMNN(2).fit(X, y).objective_ <= 1.005 * lmnn(X, y)[1]
