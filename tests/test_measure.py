"""Every verb takes a fitted metric, or local alignment, where it takes costs."""

import numpy as np
import pytest
from Bio.Align import PairwiseAligner
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import editlearn as el
from editlearn._measure import is_edit_metric

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

COSTS = el.EditCosts.from_dict({("A", "C"): 0.3, ("G", None): 0.7})
METRICS = [
    el.EditDistance(COSTS),
    el.EditDistance(method="infix", strand="both", normalize=True),
    el.StochasticEditDistance(max_iter=3),
    el.StochasticEditDistance("joint", "viterbi", max_iter=3),
    el.StochasticEditDistance(gap_open="learn", max_iter=2),
    el.GESL(beta=0.1),
    el.GESL("absolute", "fixed_script", beta=0.1),
    el.GESL(scoring="fixed_script", symmetric=True, beta=0.1, script_costs=COSTS),
    el.EditNCA(max_iter=1),
    el.BEDL(max_iter=1),
    el.ContextEditDistance(),
    el.LocalAlignment((2, -3), max_iter=2),
    el.LocalAlignment((2, -3), max_iter=0, strand="both", normalize=True),
]


def families(letters, count=18):
    """Return noisy copies of three sequences, and which each is a copy of."""
    rng, labels = np.random.default_rng(0), np.arange(count) % 3
    roots, noise = (rng.choice([*letters], (rows, 20)) for rows in (3, count))
    copies = np.where(rng.random(noise.shape) < 0.15, noise, roots[labels])
    return ["".join(row[rng.random(20) < 0.9]) for row in copies], labels


def assert_verbs_give(expected, X, Y, costs=None, **options):
    close = {"rtol": 1e-12, "atol": 1e-12}  # a block and a pair add up in different orders
    np.testing.assert_array_equal(el.pairwise_distances(X, Y, costs, **options), expected)
    paired = el.paired_distances(X, Y[: len(X)], costs, **options)
    np.testing.assert_allclose(paired, expected.diagonal(), **close)
    np.testing.assert_allclose(el.distance(X[0], Y[1], costs, **options), expected[0, 1], **close)
    best = np.argsort(expected, kind="stable")[:, :2]
    np.testing.assert_array_equal(el.nearest(X, Y, costs, k=2, **options)[1], best)
    np.testing.assert_array_equal(el.Index(Y, costs, **options).nearest(X, 2)[1], best)
    radius = np.median(expected)
    found = el.within(X, Y, costs, radius=radius, **options).tocoo()
    np.testing.assert_array_equal(found.coords, np.nonzero(expected <= radius))


def test_every_edit_metric_is_tried():
    public = [getattr(el, name) for name in el.__all__]
    classes = {cls for cls in public if isinstance(cls, type) and hasattr(cls, "fit_pairs")}
    assert {cls for cls in classes if is_edit_metric(cls())} == set(map(type, METRICS))


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_the_verbs_compare_as_a_metric_does(metric):
    X, y = families("ACGT")
    metric.fit(X, y)
    assert_verbs_give(metric.pairwise(X[:4], X[4:]), X[:4], X[4:], metric)
    normalised = metric.pairwise(X, normalize=True)
    np.testing.assert_array_equal(
        el.pairwise_distances(X, None, metric, normalize=True), normalised
    )
    if isinstance(metric, el.LocalAlignment):
        expected = metric.align(X[0], X[3])
    else:
        expected = el.edit_script(
            X[0], X[3], metric.costs_, method=metric.method, strand=metric.strand
        )
    assert el.edit_script(X[0], X[3], metric) == expected


def test_a_classifier_or_a_pipeline_stands_for_its_metric():
    X, y = families("ACGT")
    metric = el.StochasticEditDistance(max_iter=3).fit(X, y)
    expected = metric.pairwise(X[:4], X[4:])
    classifier = el.NeighborsClassifier(FrozenEstimator(metric)).fit(X, y)
    assert_verbs_give(expected, X[:4], X[4:], classifier)
    lower = [text.lower() for text in X]
    upper = FunctionTransformer(lambda texts: [text.upper() for text in texts])
    pipeline = make_pipeline(upper, classifier).fit(lower, y)
    assert_verbs_give(expected, lower[:4], lower[4:], pipeline)
    assert el.edit_script(*lower[:2], pipeline) == el.edit_script(*X[:2], metric.costs_)


@pytest.mark.parametrize(
    ("letters", "scoring"), [("ACGT", "blastn"), ("ACDEFGHIKLMNPQRSTVWY", "blastp")]
)
def test_local_alignment_has_the_scores_of_blast(letters, scoring):
    X, _ = families(letters)
    aligner = PairwiseAligner(scoring, mode="local")
    expected = np.array([[-aligner.score(a, b) for b in X[4:]] for a in X[:4]])
    assert_verbs_give(expected, X[:4], X[4:], method="local")
    assert el.edit_script(X[0], X[6], method="local").score == -expected[0, 2]
    found = el.nearest(X[:4], X[4:], method="local", shortlist=6)[0]
    np.testing.assert_array_equal(found[:, 0], expected.min(axis=1))


def test_the_references_choose_the_local_scores_once():
    corpus = ["GATTACA", *families("ACDEFGHIKLMNPQRSTVWY")[0]]
    score = PairwiseAligner("blastp", mode="local").score("GATTACA", "GATTACA")
    assert el.nearest(["GATTACA"], corpus, method="local", shortlist=1)[0] == -score


def test_a_median_under_a_metric_is_no_further_than_any_item():
    X, y = families("ACGT")
    metric = el.StochasticEditDistance(max_iter=3).fit(X, y)
    totals = metric.pairwise(X[::3], [el.median(X[::3], metric), *X[::3]]).sum(axis=0)
    assert totals[0] < totals[1:].min()


@pytest.mark.parametrize("options", [{}, {"strand": "both"}])
@pytest.mark.parametrize("shortlist", [None, 17])
def test_an_index_passes_over_a_querys_own_group(options, shortlist):
    X, y = families("ACGT")
    matrix = np.where(y[:, None] == y, np.inf, el.pairwise_distances(X, **options))
    index = el.Index(X, **options)
    distances, indices = index.nearest(X, 14, shortlist=shortlist, unless_equal=(y, y))
    np.testing.assert_array_equal(distances, np.sort(matrix)[:, :14])
    np.testing.assert_array_equal(indices[:, :12], np.argsort(matrix, kind="stable")[:, :12])
    with pytest.raises(el.InputError, match="18 whole numbers"):
        index.nearest(X, unless_equal=(y, y[1:]))


@pytest.mark.parametrize(
    ("costs", "options", "error", "message"),
    [
        (el.GESL(), {}, NotFittedError, "Call fit"),
        (el.GESL, {}, TypeError, "must be an EditCosts"),
        (el.vectors.Minkowski(), {}, TypeError, "fitted edit metric"),
        (el.EditDistance(), {"method": "infix"}, el.InputError, "leave out method"),
        (el.EditDistance(method="local"), {}, el.InputError, "LocalAlignment"),
        (COSTS, {"method": "local"}, el.InputError, "LocalAlignment"),
    ],
)
def test_what_gives_no_measure_is_refused(costs, options, error, message):
    with pytest.raises(error, match=message):
        el.distance("AC", "AG", costs, **options)
