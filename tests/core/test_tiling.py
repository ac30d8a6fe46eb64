"""Matrices that are written in place, or mirrored."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import editlearn as el
from editlearn.runtime import _tiling
from editlearn.strings._scorers import Distances
from editlearn.vectors._comparison import LazyMatrix, squared_distances
from tests.oracles import random_costs, random_strings, textbook


def test_a_memory_map_is_filled_and_returned(rng, tmp_path):
    X, costs = random_strings(rng, "abc", 40, 0, 9), random_costs(rng, "abc")
    out = np.lib.format.open_memmap(tmp_path / "d.npy", "w+", np.float64, (40, 30))
    assert el.pairwise_distances(X, X[:30], costs, out=out) is out
    np.testing.assert_array_equal(np.load(tmp_path / "d.npy"), textbook(X, X[:30], costs))
    single = el.EditDistance(costs).pairwise(X, X[:30], out=np.empty((40, 30), np.float32))
    np.testing.assert_allclose(single, out, rtol=1e-6)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.empty((2, 3)), "shape"),
        (np.empty((2, 2), int), "float64 or float32"),
        (np.broadcast_to(0.0, (2, 2)), "read-only"),
        ("distances.npy", "open_memmap"),
    ],
)
def test_an_unusable_out_is_refused(out, message):
    with pytest.raises(el.InputError, match=message):
        el.pairwise_distances(["a", "b"], out=out)


def test_a_matrix_too_large_for_memory_is_refused_with_a_way_out():
    with pytest.raises(el.TooLargeError, match=r"nearest.*out"):
        el.pairwise_distances(["a"] * 10**6)


@pytest.mark.parametrize(("symmetric", "share"), [(True, 0.6), (False, 1)])
def test_half_is_computed_only_under_symmetric_costs(rng, monkeypatch, symmetric, share):
    X, matrix = random_strings(rng, "abc", 1100, 0, 6), random_costs(rng, "abc").matrix
    costs = el.EditCosts("abc", matrix + symmetric * matrix.T)
    expected, sizes, block = el.pairwise_distances(X, list(X), costs), [], Distances.block
    monkeypatch.setattr(_tiling, "_MAX_COLUMNS", 300)
    monkeypatch.setattr(Distances, "block", lambda *job: sizes.append(job[3].size) or block(*job))
    found = el.pairwise_distances(X, costs=costs, out=np.full(expected.shape, np.nan), n_jobs=2)
    np.testing.assert_array_equal(found, expected)
    assert sum(sizes) / expected.size == pytest.approx(share, abs=0.1)


def test_sparse_costs_are_not_mirrored_unless_symmetric():
    costs = el.EditCosts.from_dict({(k, k + 1): 0.5 for k in range(2000)})
    assert el.pairwise_distances([[1], [2]], costs=costs).tolist() == [[0, 0.5], [1, 0]]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_vectors_run_on_the_same_tiles_but_never_on_a_cluster(n_jobs, rng, monkeypatch):
    monkeypatch.setattr(LazyMatrix, "tile_shape", (7, 5))
    monkeypatch.setattr(_tiling, "find_client", lambda _: pytest.fail("asked for a cluster"))
    A, B = (rng.integers(3, size=(count, 2)).astype(float) for count in (20, 43))  # full of ties
    job, expected = LazyMatrix(squared_distances, A, B), cdist(A, B, "sqeuclidean")
    np.testing.assert_array_equal(_tiling.pairwise(job, n_jobs), expected)
    np.testing.assert_array_equal(_tiling.paired(job, n_jobs), expected.diagonal())
    order = np.argsort(expected, kind="stable")[:, :9]
    lowest = np.take_along_axis(expected, order, 1)
    scores, indices = _tiling.nearest(job, 9, n_jobs, max_distance=1)
    np.testing.assert_array_equal(scores, np.where(lowest <= 1, lowest, np.inf))
    np.testing.assert_array_equal(indices, np.where(lowest <= 1, order, -1))
