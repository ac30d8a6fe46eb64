"""The learners of strings, on trees."""

import pickle

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import editlearn as el
from tests.oracles import SAMPLES
from tests.trees.oracles import random_tree

every_method = pytest.mark.parametrize("method", ["general", "selkow"])


@pytest.fixture(scope="module")
def glycans():
    data = el.read_dataset(SAMPLES / "glycans_kingdom.trees.tsv")
    return data.items[:150], data.labels[:150]


@every_method
@pytest.mark.parametrize("model", ["conditional", "joint"])
def test_em_never_falls(glycans, method, model):
    fitted = el.StochasticEditDistance(model, method=method).fit(*glycans)
    assert np.diff(fitted.history_).min() > 0
    X = glycans[0][:20]
    forward = fitted.pairwise(X)
    viterbi = fitted.set_params(scoring="viterbi").pairwise(X)
    assert np.all(forward <= viterbi + 1e-9)
    if method == "general":
        assert np.ptp(viterbi - el.pairwise_distances(X, costs=fitted.costs_)) < 1e-9


@every_method
def test_gesl_reaches_the_optimum_and_exports_its_costs(glycans, method):
    X, y = glycans[0][:60], glycans[1][:60]
    ours, reference = (
        el.GESL(beta=0.01, method=method, solver=s).fit(X, y) for s in ("lbfgs", "cvxpy")
    )
    assert ours.objective_ == pytest.approx(reference.objective_, rel=2e-6)
    assert ours.objective_ < 0.95 * ours.history_[0]
    exported = el.pairwise_distances(X, costs=ours.costs_, method=method)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).pairwise(X), exported)


@every_method
@pytest.mark.parametrize("learner", [el.StochasticEditDistance, el.GESL])
def test_cross_validation_and_threads(glycans, learner, method):
    one, two = (learner(method=method, n_jobs=n) for n in (1, 2))
    assert cross_val_score(el.NeighborsClassifier(one), *glycans, cv=2).min() > 0.5
    assert one.fit(*glycans).costs_ == two.fit(*glycans).costs_


@pytest.mark.parametrize(
    "learner", [el.StochasticEditDistance(tol=0.01), el.GESL(beta=0.1)], ids=str
)
def test_20000_labels_are_pooled(rng, learner):
    X = [el.Tree("_", map(el.Tree, range(50 * k, 50 * k + 50))) for k in range(400)]
    model = learner.fit_pairs(zip(X, X[::-1], strict=True))
    assert len(model.costs_.alphabet) == 1000
    assert np.isfinite(model.pairwise([random_tree(rng, 5), X[0]], X[-3:])).all()
