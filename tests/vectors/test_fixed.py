import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import additive_chi2_kernel

from editlearn import InputError
from editlearn.vectors import Bilinear, ChiSquared, Cosine, EarthMovers, Mahalanobis, Minkowski

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(9, 4)), RNG.normal(size=(7, 4))
COUNTS = RNG.multinomial(6, [0.1, 0.2, 0.3, 0.4], size=5).astype(float)


@pytest.mark.parametrize("p", [1, 2, 3.5, np.inf])
def test_minkowski(p):
    expected = np.linalg.norm(X[:, None] - Y, p, axis=2)
    np.testing.assert_allclose(Minkowski(p).pairwise(X, Y), expected)
    np.testing.assert_allclose(Minkowski(p).paired(X[:7], Y), np.diag(expected))


def test_mahalanobis_takes_a_matrix_or_inverts_the_covariance():
    inverse = np.linalg.inv(np.cov(X.T))
    expected = cdist(X, Y, "mahalanobis", VI=inverse)
    np.testing.assert_allclose(Mahalanobis(inverse).pairwise(X, Y), expected)
    units = [1e-8, 1, 1e8, 1]
    np.testing.assert_allclose(
        Mahalanobis().fit(X * units).pairwise(X * units, Y * units), expected
    )
    with pytest.raises(NotFittedError):
        Mahalanobis().pairwise(X)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_cosine(form):
    np.testing.assert_allclose(Cosine().pairwise(form(X), form(Y)), cdist(X, Y, "cosine"))
    assert Cosine().similarity(form(np.zeros((1, 4))), Y).tolist() == [[0] * 7]


def test_bilinear_compares_vectors_of_two_spaces():
    M = RNG.normal(size=(4, 2))
    np.testing.assert_allclose(Bilinear(M).similarity(X, Y[:, :2]), X @ M @ Y[:, :2].T)
    np.testing.assert_allclose(Bilinear(M).paired(X, X[:, :2]), -np.diag(X @ M @ X[:, :2].T))


def test_chi_squared():
    np.testing.assert_allclose(ChiSquared().pairwise(COUNTS), -additive_chi2_kernel(COUNTS) / 2)


def test_earth_movers_on_a_line():
    rows = np.abs(X)
    expected = [[wasserstein_distance(range(4), range(4), a, b) for b in rows] for a in rows]
    np.testing.assert_allclose(EarthMovers(normalize=True).pairwise(rows), expected, atol=1e-12)


@pytest.mark.parametrize("unit", [1e-12, 1])
def test_earth_movers_matches_grains_of_mass_at_least_cost(unit):
    ground = np.random.default_rng(1).random((4, 4))
    found = EarthMovers(ground * unit).pairwise(COUNTS * unit) / unit**2
    for i, j in np.ndindex(5, 5):
        costs = ground[np.ix_(*(np.repeat(range(4), COUNTS[row].astype(int)) for row in (i, j)))]
        assert found[i, j] == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_nearest_breaks_ties_by_index_across_tiles_and_pads():
    corpus = np.random.default_rng(0).integers(4, size=(5000, 3)) + 1e6
    expected = np.argsort(cdist(corpus[:300], corpus), axis=1, kind="stable")[:, :100]
    np.testing.assert_array_equal(Minkowski().nearest(corpus[:300], corpus, 100)[1], expected)
    distances, indices = Minkowski().nearest([[0]], [[3]], k=2)
    assert (distances.tolist(), indices.tolist()) == ([[3, np.inf]], [[0, -1]])


@pytest.mark.parametrize(
    ("metric", "rows", "message"),
    [
        (Minkowski(0.5), X, "at least 1"),
        (Mahalanobis(-np.eye(4)), X, "positive semidefinite"),
        (Mahalanobis(np.tri(4)), X, "symmetric"),
        (Mahalanobis(np.eye(3)), X, "4 columns, but matrix has 3"),
        (Bilinear(np.ones((4, 2))), X, "4 columns, but a row of matrix has 2"),
        (EarthMovers(), [[1, 0], [1, 1]], r"X\[1\] sums to 2.*normalize=True"),
        (EarthMovers(normalize=True), [[1, 0], [0, 0]], "no mass"),
        (EarthMovers(np.ones((2, 2))), COUNTS, "4 bins"),
    ],
)
def test_unusable_options_are_refused(metric, rows, message):
    with pytest.raises(InputError, match=message):
        metric.pairwise(rows)
