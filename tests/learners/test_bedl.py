import numpy as np
import pytest
from scipy.spatial.distance import cdist

import editlearn as el
from editlearn.core._options import Options
from editlearn.learners._supervision import Rankings, from_labels
from editlearn.learners.bedl import _prototypes
from editlearn.learners.bedl._embedding import FrozenScripts, as_costs, first_points
from tests.oracles import random_strings
from tests.trees.oracles import random_tree


@pytest.mark.parametrize("trees", [False, True])
def test_frozen_scripts_cost_the_distance_and_give_the_gradient(trees, rng):
    X = [random_tree(rng, 6, "abcz") for _ in range(12)]
    X = X if trees else random_strings(rng, "abcz", 12, 2, 7)
    data = from_labels(X, np.arange(12) % 2, Options(), 1)
    pairs, points = data.rankings(2, "random", rng), rng.normal(size=(3, 2))
    costs = as_costs("abc", points)
    scripts = FrozenScripts.of(data, pairs, costs, 3, rng)
    prices = np.linalg.norm(scripts.ends @ points, axis=1)
    expected = el.pairwise_distances(X, X, costs)[pairs.first, pairs.second]
    np.testing.assert_allclose(scripts.counts @ prices + scripts.fixed, expected)
    gradient = scripts.loss(points)[1]
    for step in 1e-6 * np.eye(6).reshape(6, 3, 2):
        change = (scripts.loss(points + step)[0] - scripts.loss(points - step)[0]) / 2
        assert np.sum(gradient * step) == pytest.approx(change, abs=1e-12)


def test_tied_scripts_are_averaged(rng):
    """Two substitutions turn ab into ba, as does moving either letter."""
    data = from_labels(["ab", "ba", "ba"], [0, 1, 1], Options(), 1)
    pairs = Rankings.of_partners(np.array([0]), np.array([[1]]), np.array([[2]]))
    scripts = FrozenScripts.of(data, pairs, as_costs("ab", first_points(2, 2, rng)), 40, rng)
    counts = scripts.counts.toarray()[0]
    assert counts.sum() == pytest.approx(2)
    assert len(counts) == 3
    assert counts.min() > 0.2


def test_no_swap_improves_the_prototypes(rng):
    points, labels = rng.normal(size=(30, 2)), np.arange(30) % 3
    d = cdist(points, points)

    def loss(prototypes):
        alike = labels[:, None] == labels[prototypes]
        near, far = (np.where(side, d[:, prototypes], np.inf).min(1) for side in (alike, ~alike))
        return np.sum((near - far) / (near + far + 1e-5))

    found = _prototypes.improve(d, labels, _prototypes.spread_out(d, labels, 2))
    assert np.bincount(labels[np.unique(found)]).tolist() == [2, 2, 2]
    for slot, old in enumerate(found):
        for new in np.flatnonzero(labels == labels[old]):
            assert loss(np.r_[found[:slot], new, found[slot + 1 :]]) >= loss(found) - 1e-9


def test_the_start_is_unit_costs(rng):
    np.testing.assert_allclose(as_costs("abcd", first_points(4, 9, rng)).matrix, 1 - np.eye(5))
    near = as_costs(range(300), first_points(300, 64, rng)).matrix[~np.eye(301, dtype=bool)]
    assert abs(near.mean() - 1) < 0.01
    assert near.std() < 0.1


@pytest.mark.parametrize("dimensions", [1, 2, 64])
def test_costs_are_distances_between_the_points(dimensions, rng):
    X = [*random_strings(rng, "aabe", 15, 3, 7), *random_strings(rng, "bcde", 15, 3, 7)]
    model = el.BEDL(2, n_components=dimensions).fit(X, [0] * 15 + [1] * 15)
    assert model.embedding_.shape == (5, min(dimensions, 5))
    points = np.vstack([0 * model.embedding_[0], model.embedding_])
    np.testing.assert_allclose(model.costs_.matrix, cdist(points, points))
    assert model.costs_.is_metric()
    assert model.history_.min() < model.history_[0]
    assert (model.prototypes_ < 15).tolist() == [True, True, False, False]
