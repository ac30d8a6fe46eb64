import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from editlearn import InputError
from editlearn import vectors as v
from tests.vectors.common import LEARNERS, METRICS, VARIANTS, blobs, labelled_pairs, rough, suited

X, Y = blobs(20, gap=4)
PAIRS, SIGNS = labelled_pairs(X, Y, 20)
PAIR_LEARNERS = [v.MMC(), v.ITML(), v.LEGO(), v.LRML(), v.KernelizedMetric(v.ITML())]

AWKWARD = {
    "constant column": (np.column_stack([X, np.full(20, 0.1)]), Y),
    "collinear columns": (np.column_stack([X, X[:, 0] - 2 * X[:, 1]]), Y),
    "every row four times": (np.repeat(X[:6], 4, axis=0), np.repeat(Y[:6], 4)),
    "each class one point": (X[Y], Y),
    "duplicates across classes": (np.vstack([X, X[:4]]), np.append(Y, 1 - Y[:4])),
    "more features than rows": blobs(8, d=20),
    "classes smaller than k": (X[:6], [0, 0, 0, 1, 1, 2]),
    "one feature": (X[:, :1], Y),
    "wild units": (X * [1e-6, 1, 1e6] + [0, 1e6, 0], Y),
}
SMALLER = {v.GBLMNN: {"max_trees": 3}, v.PLML: {"n_anchors": 3}, v.DAML: {"n_components": 5}}


@pytest.mark.filterwarnings("ignore:MLR found no metric", "ignore:Every pair already meets")
@pytest.mark.parametrize("learner", [*LEARNERS, *VARIANTS, v.Mahalanobis()], ids=repr)
def test_awkward_data_gives_a_finite_model(learner):
    for name, (rows, y) in AWKWARD.items():
        rows = suited(learner, rows)
        if isinstance(learner, v.MMC) and name == "each class one point":
            with pytest.raises(InputError, match="similar pairs of distinct vectors"):
                clone(learner).fit(rows, y)
            continue
        metric = clone(learner).set_params(**SMALLER.get(type(learner), {})).fit(rows, y)
        assert np.isfinite(metric.pairwise(rows, rows + 0.5)).all(), name
        assert np.isfinite(getattr(metric, "history_", 0)).all(), name


@pytest.mark.parametrize("learner", [v.ITML, v.LEGO])
def test_a_singular_covariance_is_a_usable_prior(learner):
    rows, y = AWKWARD["constant column"]
    M = learner(prior="covariance").fit(rows, y).get_mahalanobis_matrix()
    np.testing.assert_allclose(M[3], 0, atol=1e-12)
    expected = learner(prior="covariance").fit(X, y).get_mahalanobis_matrix()
    np.testing.assert_allclose(M[:3, :3], expected, rtol=1e-3)


@pytest.mark.parametrize("learner", PAIR_LEARNERS, ids=repr)
def test_identical_points_labelled_dissimilar_are_named_and_left_out(learner):
    pairs, signs = np.vstack([PAIRS, [[PAIRS[0, 0]] * 2]]), np.append(SIGNS, -1)
    with pytest.warns(UserWarning, match=r"pairs \[20\] are labelled dissimilar"):
        found = clone(learner).fit_pairs(pairs, signs).pairwise(X)
    np.testing.assert_allclose(found, clone(learner).fit_pairs(PAIRS, SIGNS).pairwise(X))
    with pytest.raises(InputError, match="identical"):
        clone(learner).fit_pairs([[[1, 1], [1, 1]]], [-1])


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_bad_values_and_shapes_are_located(metric):
    rows = suited(metric, X)
    fitted = rough(metric).fit(rows, Y)
    for value in (np.nan, np.inf, 1e200):
        bad = rows.copy()
        bad[7, 2] = value
        with pytest.raises(InputError, match=r"X\[7, 2\] is"):
            clone(metric).fit(bad, Y)
        with pytest.raises(InputError, match=r"corpus\[7, 2\] is"):
            fitted.nearest(rows, bad)
    with pytest.raises(InputError, match="expecting 3 features"):
        fitted.pairwise(rows, rows[:, :2])
    with pytest.raises(InputError, match="20 rows but Y has 5"):
        fitted.paired(rows, rows[:5])


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_labels_that_teach_nothing_are_refused(learner):
    cases = [([1] * 20, "only one class"), (Y[:5], "5 labels")]
    if not hasattr(learner, "predict"):
        cases.append((range(20), "only 1 sample"))
    for y, message in cases:
        with pytest.raises(InputError, match=message):
            clone(learner).fit(suited(learner, X), y)


@pytest.mark.parametrize("metric", [v.ChiSquared(), v.EarthMovers(), v.Chi2LMNN()], ids=repr)
def test_negative_histograms_are_refused(metric):
    with pytest.raises(InputError, match=r"X\[1, 0\] is -1.*histogram"):
        metric.fit([[1, 0], [-1, 2]], [0, 1])


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (v.LMNN(0), "n_neighbors must be an integer"),
        (v.LMNN(None), "n_neighbors must be an integer"),
        (v.LMNN(mu=1), "between 0 and 1"),
        (v.LMNN(n_components=4), "n_features = 3"),
        (v.LMNN(diagonal=True, n_components=2), "needs a full matrix"),
        (v.LMNN(init=np.eye(2)), "2 columns"),
        (v.NCA(init=np.zeros((2, 3))), "all zeros"),
        (v.NCA(1, init=np.eye(3)), "3 rows"),
        (v.NCA(n_jobs=0), "n_jobs"),
        (v.ITML(prior="random"), "'identity', 'covariance'"),
        (v.ITML(prior=np.zeros((3, 3))), "distance 0 under the prior"),
        (v.ITML(bounds=(3, 1)), "must not exceed"),
        (v.SchultzJoachims(basis=np.eye(3)), "diagonal=True"),
        (v.MLR("ndcg"), "loss must be one of"),
        (v.LRML(dissimilar_weight=100), "unbounded.*must be below"),
        (v.KernelizedMetric("lmnn"), "learner must be a metric"),
        (v.KernelizedMetric(kernel="precomputed"), "must be square"),
        (v.KernelizedMetric(kernel=v.Minkowski().pairwise), "no positive eigenvalue"),
        (v.DAML(kernel="precomputed"), "cannot take a precomputed"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_bad_options_are_refused(learner, message):
    with pytest.raises(InputError, match=message):
        learner.fit(X, Y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: v.LMNN().fit(np.ones((20, 3)), Y), "identical"),
        (lambda: v.ITML().fit_pairs([[0, 1], [2, 3]]), r"pass X\[indices\]"),
        (lambda: v.ITML().fit_pairs([[[0, 1], [2]]]), "Cannot use pairs"),
        (lambda: v.ITML().fit_pairs(PAIRS, SIGNS > 0), r"\+1 and a dissimilar one -1"),
        (lambda: v.MMC().fit_pairs(PAIRS[:1]), "needs dissimilar pairs"),
        (lambda: v.OASIS().fit_triplets([sparse.eye_array(3)] * 2), "3 matrices with as many rows"),
        (lambda: v.OASIS().fit(sparse.csr_array([[0, 1], [np.nan, 0]]), [0, 1]), r"X\[1, 0\]"),
        (lambda: v.LRML().fit(X, Y, unlabeled=X[:, :2]), "unlabeled.*2 features"),
        (lambda: v.MultiTaskLMNN().fit(X, Y, tasks=Y), "Task 0 needs at least two classes"),
        (lambda: v.MultiTaskLMNN().fit(X, Y, tasks=[0]), "Cannot use tasks"),
        (lambda: v.MultiTaskLMNN().fit(X, Y).for_task("a"), "no task 'a'"),
    ],
)
def test_bad_supervision_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("unit", [1e-4, 1e8])
@pytest.mark.parametrize(
    "learner", [v.SchultzJoachims(), v.SchultzJoachims(diagonal=True), v.MultiTaskLMNN()], ids=repr
)
def test_a_column_in_odd_units_does_not_stall_a_penalised_fit(learner, unit):
    """The optimum can ignore the column, so it cannot be much worse than that of plain noise."""
    noise = np.random.default_rng(0).normal(size=len(X))
    odd, plain = (clone(learner).fit(np.c_[X, noise * s], Y).objective_ for s in (unit, unit**0.5))
    assert odd < 1.5 * plain


def test_a_tiny_column_does_not_move_the_optimum_of_plml():
    tiny = np.c_[X, 1e-4 * np.random.default_rng(0).normal(size=len(X))]
    assert v.PLML().fit(tiny, Y).objective_ == pytest.approx(
        v.PLML().fit(X, Y).objective_, rel=0.05
    )


@pytest.mark.parametrize("learner", [v.ITML(), v.LEGO()], ids=repr)
def test_pairs_that_teach_nothing_warn(learner):
    with pytest.warns(UserWarning, match="nothing was learned"):
        learner.fit_pairs(np.stack([X, X + 1e-3], axis=1))


def test_a_kernelized_learner_maps_the_unlabelled_rows_of_pairs():
    pairs = np.stack([X, X[::-1]], axis=1)
    metric = v.KernelizedMetric(v.LRML()).fit_pairs(pairs, unlabeled=X + 0.1)
    assert np.isfinite(metric.pairwise(X)).all()
