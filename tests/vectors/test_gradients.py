"""Every gradient that a fit hands to the solver agrees with finite differences."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone

from editlearn import vectors as v
from editlearn.vectors.linear import _itml, _mlr, _mmc, _nca
from editlearn.vectors.linear._rankings import LOSSES, worst_rankings
from editlearn.vectors.solvers import _descent, _margins
from editlearn.vectors.solvers._margins import LargeMargin
from editlearn.vectors.solvers._models import Embedding
from tests.vectors.common import LEARNERS, VARIANTS, blobs, squares, suited, targets_of
from tests.vectors.test_optima import ranking_loss

NO_SOLVER = (v.LEGO, v.OASIS, v.LRML, v.JSL, v.SLLC)
OPTIMISED = [
    *(metric for metric in LEARNERS + VARIANTS if not isinstance(metric, NO_SOLVER)),
    v.MLR("map"),
    v.MLR("precision_at_k"),
    v.MMLMNN(validation_fraction=None),
    v.SchultzJoachims(diagonal=True, basis=[[1, 2, 0], [0, 1, 1]]),
]


def assert_gradient(objective, x):
    rng = np.random.default_rng(0)
    x = x + 0.05 * np.abs(x).max() * rng.normal(size=x.shape)
    gradient, step = objective(x)[1], 1e-7 * np.abs(x).max()
    assert np.abs(gradient).max() > 0
    for direction in rng.normal(size=(4, *x.shape)):
        change = objective(x + step * direction)[0] - objective(x - step * direction)[0]
        assert change / (2 * step) == pytest.approx(np.vdot(gradient, direction), rel=1e-4)


@pytest.mark.filterwarnings("ignore:MLR found no metric")
@pytest.mark.parametrize("metric", OPTIMISED, ids=repr)
def test_gradient(metric, monkeypatch):
    if isinstance(metric, v.Chi2LMNN) and metric.n_components:
        metric = v.Chi2LMNN(n_components=2)  # one bin leaves nothing to learn
    checked, minimize = set(), _descent.minimize

    def checking(objective, x, **options):
        if x.shape not in checked:
            assert_gradient(objective, x)
            checked.add(x.shape)
        return minimize(objective, x, **options)

    for module in (_margins, _itml, _mlr, _mmc, _nca):
        monkeypatch.setattr(module, "minimize", checking)
    X, y = blobs(30, classes=3)
    extras = {v.MultiTaskLMNN: {"tasks": np.arange(30) // 15}, v.DAML: {"target": X[:9] + 1}}
    clone(metric).fit(suited(metric, X), y, **extras.get(type(metric), {}))
    assert checked


def test_gradient_that_boosting_fits_trees_to():
    X, y = blobs()
    problem = LargeMargin(Embedding(), targets_of(X, y, 2), y, 0.3, None)
    problem.extend(X)
    assert_gradient(lambda Z: problem.objective(Z, 1.0), X)


def test_nca_reports_the_probability_of_error_across_several_blocks():
    X, y = blobs(600, classes=3)
    metric = v.NCA().fit(X, y)
    p = softmax(-squares(metric.transform(X)) - np.diag(np.full(600, np.inf)), axis=1)
    assert metric.objective_ == pytest.approx((p * (y[:, None] != y)).sum() / 600, rel=1e-9)
    assert metric.objective_ < metric.history_[0]


@pytest.mark.parametrize("loss", LOSSES)
def test_most_violated_ranking_beats_every_interleaving(loss):
    rng = np.random.default_rng(0)
    for _ in range(40):
        P, N = rng.integers(1, 6, size=2)
        near, far = (np.sort(rng.random(n).round(1)) * 10 ** rng.uniform(-1, 0.3) for n in (P, N))
        violations = []
        for places in combinations(range(P + N), P):
            swaps = [near[a] - far[b] for a, place in enumerate(places) for b in range(place - a)]
            lost = ranking_loss(np.isin(range(P + N), places), loss, 3)
            violations.append(lost + 2 * sum(swaps) / (P * N))
        row, labels = np.concatenate([[0], near, far])[None], np.repeat([0, 1], [P + 1, N])
        found, _ = worst_rankings(row, row.argsort(), labels, 0, LOSSES.index(loss), 3)
        assert found == pytest.approx(max(violations), abs=1e-12)
