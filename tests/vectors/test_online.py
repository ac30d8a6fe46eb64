import numpy as np
import pytest
from scipy import sparse

from editlearn import InputError, TooLargeError
from editlearn.vectors import LEGO, OASIS
from tests.vectors.common import accuracy, blobs, one_useful_feature


@pytest.mark.parametrize("learning_rate", [1e-12, 0.1, 50])
def test_each_lego_step_meets_its_optimality_condition(learning_rate):
    rng = np.random.default_rng(0)
    metric, before = LEGO(learning_rate=learning_rate), np.eye(4)
    for pair, distance in zip(rng.normal(size=(10, 2, 4)), 4 * rng.random(10), strict=True):
        M = metric.partial_fit_pairs([pair], distances=[distance]).get_mahalanobis_matrix()
        z = pair[0] - pair[1]
        step = metric.eta_ * (z @ M @ z - distance**2) * np.outer(z, z)
        np.testing.assert_allclose(np.linalg.inv(M), np.linalg.inv(before) + step, atol=1e-9)
        assert metric.history_ == pytest.approx([(z @ before @ z - distance**2) ** 2])
        before = M


def test_lego_steps_only_for_a_broken_bound():
    metric = LEGO(bounds=(2, 3))
    metric.partial_fit_pairs([[[0, 0], [1, 0]], [[0, 0], [0, 4]]], [1, -1])
    np.testing.assert_array_equal(metric.get_mahalanobis_matrix(), np.eye(2))
    metric.partial_fit_pairs([[[0, 0], [1, 0]], [[0, 0], [0, 4]]], [-1, 1])
    weights = np.diag(metric.get_mahalanobis_matrix())
    assert weights[1] < 1 < weights[0]


def test_legos_regret_grows_sublinearly():
    rng = np.random.default_rng(0)
    truth, regrets = np.diag([3.0, 1.0, 0.2]), []
    for count in (400, 6400, 102_400):
        pairs = rng.uniform(-1, 1, size=(count, 2, 3))
        Z = pairs[:, 0] - pairs[:, 1]
        targets = np.einsum("ij,jk,ik->i", Z, truth, Z) * rng.uniform(0.5, 1.5, count)
        outers = (Z[:, :, None] * Z[:, None]).reshape(count, -1)
        # The best of all matrices in hindsight is at least as good as the best PSD one.
        hindsight = np.sum((outers @ np.linalg.lstsq(outers, targets)[0] - targets) ** 2)
        metric = LEGO(learning_rate=count**-0.5).partial_fit_pairs(pairs, distances=targets**0.5)
        regrets.append(count * metric.objective_ - hindsight)
    assert min(regrets) > 0
    assert max(np.divide(regrets[1:], regrets[:-1])) < 16**0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1], "distances": [1]}, "not both"),
        ({"distances": [1, 2]}, "one for each"),
        ({"distances": [-1]}, "never negative"),
        ({"distances": [np.nan]}, "NaN"),
    ],
)
def test_lego_refuses_impossible_distances(options, message):
    with pytest.raises(InputError, match=message):
        LEGO().fit_pairs([[[0, 0], [1, 1]]], **options)


def sparse_triplets(count, width=12, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, 3, width)) * (rng.random((count, 3, width)) < 0.3)


@pytest.mark.parametrize("C", [0.02, 100])
def test_oasis_takes_the_passive_aggressive_step_on_dense_and_sparse_rows(C):
    triplets, M = sparse_triplets(200), np.eye(12)
    for x, near, far in triplets:
        V, loss = np.outer(x, near - far), 1 - x @ M @ (near - far)
        if loss > 0 and V.any():
            M += min(C, loss / (V**2).sum()) * V
    dense = OASIS(C=C, normalize=False).partial_fit_triplets(triplets)
    streamed = OASIS(C=C, normalize=False)
    for batch in np.split(triplets, 4):
        streamed.partial_fit_triplets([sparse.coo_matrix(batch[:, place]) for place in range(3)])
    np.testing.assert_allclose(dense.matrix_, M, rtol=1e-8, atol=1e-10)
    np.testing.assert_array_equal(streamed.matrix_, dense.matrix_)
    assert streamed.n_seen_ == 200


def test_an_uncapped_oasis_step_leaves_a_margin_of_exactly_one():
    x, near, far = triplet = np.random.default_rng(1).normal(size=(3, 5))
    metric = OASIS(C=1e9).partial_fit_triplets([triplet])
    assert metric.objective_ > 0
    assert np.subtract(*metric.similarity([x], [near, far])[0]) == pytest.approx(1)


def test_oasis_learns_a_similarity_that_no_distance_can_express():
    # Rock is nearest to paper, paper to scissors and scissors to rock.
    hands = np.eye(3)
    triplets = [hands[[a, (a + 1) % 3, b]] for a in range(3) for b in (a, (a + 2) % 3)]
    metric = OASIS().fit_triplets(triplets)
    assert metric.nearest(hands, hands)[1].ravel().tolist() == [1, 2, 0]


def test_oasis_gives_the_same_answers_for_sparse_labelled_rows():
    X, y = sparse_triplets(40)[:, 0], np.arange(40) % 2
    rows = sparse.csr_array(X)
    dense, other = OASIS().fit(X, y), OASIS().fit(rows, y)
    np.testing.assert_allclose(other.pairwise(rows, X), dense.pairwise(X, rows))
    np.testing.assert_allclose(other.paired(rows, rows[::-1]), dense.paired(X, X[::-1]))


def test_oasis_refuses_a_matrix_that_cannot_fit():
    with pytest.raises(TooLargeError, match="10,000,000 features"):
        OASIS().fit(sparse.eye_array(4, 10**7), [0, 0, 1, 1])


@pytest.mark.parametrize("learner", [LEGO, OASIS])
def test_labelled_batches_add_up_and_a_new_fit_starts_afresh(learner):
    X, y = one_useful_feature(600)
    X[:, 0] -= 1
    metric = learner()
    for batch in np.split(np.arange(500), 10):
        metric.partial_fit(X[batch], y[batch])
    assert accuracy(metric, X[:500], y[:500], X[500:], y[500:]) > 0.95
    X, y = blobs()
    np.testing.assert_array_equal(metric.fit(X, y).pairwise(X), learner().fit(X, y).pairwise(X))


@pytest.mark.parametrize("learner", [LEGO, OASIS])
def test_batches_of_one_class_are_learned_with_earlier_rows(learner):
    X, y = blobs(40)
    first, second = X[y == 0], X[y == 1]
    metric = learner().partial_fit(first, ["a"] * 20).partial_fit(second[:10], ["b"] * 10)
    together = learner().partial_fit(np.r_[first, second[:10]], ["a"] * 20 + ["b"] * 10)
    np.testing.assert_array_equal(metric.pairwise(X), together.pairwise(X))
    assert metric.partial_fit(second[10:11], ["b"]).n_seen_ > together.n_seen_
