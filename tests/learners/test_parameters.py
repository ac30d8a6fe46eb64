"""Parameters are stored as given, and checked against their annotations in `fit`."""

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import DistanceMetric

import editlearn as el
from tests.io.models import ITEMS, LABELS, WORDS


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (el.GESL(margin="wide"), "margin must be one of 'relative', 'absolute', not 'wide'"),
        (el.GESL(zero_diagonal="no"), "zero_diagonal must be one of False, True, None"),
        (el.GESL(gamma=1), "gamma must be between 0 and 1"),
        (el.GESL(n_neighbors=0), "n_neighbors must be an integer of at least 1, not 0"),
        (el.GESL(max_iter=None), "max_iter must be an integer of at least 1, not None"),
        (el.BEDL(penalty="none"), r'penalty \(unless "auto"\) must be a finite non-negative'),
        (el.EditNCA(max_items=9), "max_items must be an integer of at least 10"),
        (el.EditClassifier(effort=0), "effort must be a finite positive number"),
        (el.SimilarityMap(el.EditDistance(), scale=0), r'scale \(unless "auto" or None\)'),
        (el.NeighborsClassifier(n_jobs=0), "n_jobs must be None"),
    ],
)
def test_a_value_out_of_range_is_refused_by_fit(model, message):
    with pytest.raises(el.InputError, match=message):
        model.fit(WORDS, LABELS)


def test_numbers_from_a_grid_of_numpy_pass():
    plain = el.GESL(beta=0.5, n_neighbors=2, symmetric=True).fit(WORDS, LABELS)
    grid = el.GESL(beta=np.float64(0.5), n_neighbors=np.int64(2), symmetric=np.True_, verbose=0)
    assert grid.fit(WORDS, LABELS).costs_ == plain.costs_


def test_what_only_looks_like_a_metric_is_refused():
    model = el.NeighborsClassifier(DistanceMetric.get_metric("euclidean"))
    with pytest.raises(el.InputError, match="metric must be an estimator such as GESL"):
        model.fit(ITEMS["vectors"], LABELS)


def test_unlabelled_rows_reach_a_learner_within_a_kernel_but_no_frozen_metric():
    X, more = ITEMS["vectors"], ITEMS["vectors"][:6, ::-1]
    metric = el.vectors.KernelizedMetric(el.vectors.LRML())
    features = el.SimilarityMap(metric).fit(X, LABELS, unlabeled=more)
    expected = metric.fit(X, LABELS, unlabeled=more).pairwise(X)
    np.testing.assert_array_equal(features.metric_.pairwise(X), expected)
    frozen = el.SimilarityMap(FrozenEstimator(metric)).fit(X, LABELS, unlabeled=X[:3] + 1)
    np.testing.assert_array_equal(frozen.metric_.pairwise(X), expected)
