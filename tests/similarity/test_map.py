"""`SimilarityMap`, and what it shares with the other estimators that wrap any metric."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import editlearn as el
from editlearn import vectors as v

STEMS = ["walk", "talk", "jump", "sing", "ring", "bang", "look", "cook", "park"]
WORDS = [stem + ending for stem in STEMS for ending in ("ing", "ed")]
Y = np.array([0, 1] * len(STEMS))
ROWS = np.random.default_rng(0).normal(size=(len(Y), 3)) + 3 * Y[:, None] - 1.5
TABLE = pd.DataFrame(ROWS, columns=["a", "b", "c"])
WRAPPERS = [el.SimilarityMap, el.SparseSimilarityClassifier, el.NeighborsTransformer]


def length_gap(a, b):
    return abs(len(a) - len(b))


def path_graph(word):
    graph = nx.path_graph(len(word))
    nx.set_node_attributes(graph, dict(enumerate(word)), "label")
    return graph


KINDS = {
    "strings": lambda: (el.EditDistance(), pd.Series(WORDS, index=range(50, 68))),
    "tokens": lambda: (FrozenEstimator(el.EditDistance()), [list(word) for word in WORDS]),
    "trees": lambda: (el.EditDistance(), [el.Tree("w", map(el.Tree, word)) for word in WORDS]),
    "graphs": lambda: (el.EditDistance(), [path_graph(word[-4:]) for word in WORDS]),
    "function": lambda: (length_gap, WORDS),
    "function of rows": lambda: (lambda a, b: np.abs(a - b).sum(), TABLE),
    "vectors": lambda: (v.Minkowski(), ROWS),
    "sparse": lambda: (v.Cosine(), sparse.csr_array(ROWS)),
    "frozen with names": lambda: (FrozenEstimator(v.Mahalanobis(np.eye(3)).fit(TABLE)), TABLE),
}


@pytest.mark.oldest
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_any_metric_works_in_a_pipeline(wrapper, kind):
    metric, X = KINDS[kind]()
    model = wrapper(metric)
    if wrapper is el.NeighborsTransformer:
        model.set_params(mode="connectivity")
    with pytest.raises(NotFittedError):
        getattr(model, "predict" if hasattr(model, "predict") else "transform")(X)
    if not hasattr(model, "predict"):
        model = make_pipeline(model, RidgeClassifier(0.01))
    assert clone(model).fit(X, Y).score(X, Y) > 0.85
    if kind in ("strings", "frozen with names", "function"):
        assert cross_val_score(model, X, Y, cv=2, error_score="raise").shape == (2,)
        copy = pickle.loads(pickle.dumps(model.fit(X, Y)))
        np.testing.assert_array_equal(copy.decision_function(X), model.decision_function(X))


@pytest.mark.filterwarnings("ignore:No landmark is in use")
@pytest.mark.parametrize(
    "model",
    [
        el.SimilarityMap(v.Minkowski(), 5),
        el.SparseSimilarityClassifier(v.Minkowski(), penalty=0.5),
        el.NeighborsTransformer(v.Minkowski()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_checks(model):
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.oldest
@pytest.mark.parametrize(
    ("metric", "X"), [(el.GESL(beta=0.1), WORDS), (v.ITML(), ROWS), (v.Bilinear(), ROWS)], ids=repr
)
def test_features_are_the_similarities_of_a_fitted_clone(metric, X):
    features = el.SimilarityMap(metric, 5).fit(X, Y)
    assert not hasattr(metric, "scale_")
    landmarks = [X[j] for j in features.landmark_indices_]
    np.testing.assert_allclose(features.transform(X), features.metric_.similarity(X, landmarks))
    assert features.get_feature_names_out()[-1] == "similaritymap4"


def test_long_strings_do_not_saturate():
    X = ["a" * 50, "b" * 50, "a" * 10 + "b" * 40]
    short = FrozenEstimator(el.EditDistance().fit(["a", "b"]))
    for metric in (el.EditDistance(), short, el.distance):
        K = el.SimilarityMap(metric).fit_transform(X)
        assert -0.6 < K[0, 1] < K[0, 2] - 0.05
    with pytest.warns(UserWarning, match="constant -1"):
        K = el.SimilarityMap(el.EditDistance(), scale=1).fit_transform(X)
    assert K[0, 1] == K[0, 2] == -1


def test_a_similarity_that_is_no_kernel_serves_as_features():
    X = ["aa", "bb", "cc"]
    K = el.SimilarityMap(el.EditDistance(), scale=1).fit_transform(X)
    assert np.linalg.eigvalsh(K)[0] == pytest.approx(-0.459, abs=5e-4)
    model = el.SparseSimilarityClassifier(scale=1, solver="l1", penalty=0.1).fit(X, [0, 1, 2])
    assert model.predict(X).tolist() == [0, 1, 2]


def test_landmarks_are_random_medoids_given_or_unlabelled():
    def chosen(*args, X=WORDS, unlabeled=None, **options):
        return el.SimilarityMap(length_gap, *args, **options).fit(X, None, unlabeled).landmarks_

    assert chosen(4) == chosen(4) != chosen(4, random_state=1)
    assert chosen(99) == WORDS
    assert chosen(unlabeled=iter(["new"])) == [*WORDS, "new"]
    assert chosen(unlabeled=[]) == WORDS
    assert chosen(landmarks=np.array(["x", "yy"])) == ["x", "yy"]
    sizes = ["a" * size for size in (1, 2, 3, 21, 22, 23)]
    assert chosen(2, X=sizes[:3], unlabeled=sizes[3:], landmarks="medoids") == sizes[1::3]


def test_a_function_of_rows_is_not_given_columns_in_another_order():
    features = el.SimilarityMap(lambda a, b: np.abs(a - b).sum(), 2).fit(TABLE)
    with pytest.raises(el.InputError, match="same order"):
        features.transform(TABLE[["c", "b", "a"]])


def test_a_function_goes_from_item_to_landmark_and_may_be_a_similarity():
    features = el.SimilarityMap(lambda a, b: len(a) - len(b), landmarks=["abc"], scale=None)
    assert features.fit_transform(["a", "abcd"]).tolist() == [[-2], [1]]


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (el.SimilarityMap("levenshtein"), WORDS, "metric must be an estimator"),
        (el.SimilarityMap(el.GESL), WORDS, "metric must be an estimator"),
        (el.SimilarityMap(el.GESL()), WORDS, "class labels are needed"),
        (el.SimilarityMap(length_gap, 0), WORDS, "n_landmarks must be"),
        (el.SimilarityMap(length_gap, scale=0), WORDS, "positive number"),
        (el.SimilarityMap(length_gap, landmarks="all"), WORDS, "'random', 'medoids'"),
        (el.SimilarityMap(length_gap, landmarks=[]), WORDS, "landmarks is empty"),
        (el.SimilarityMap(length_gap), [], "X is empty"),
        (el.SimilarityMap(length_gap), "word", "single string"),
        (el.SimilarityMap(lambda a, b: np.nan), WORDS, "returned nan"),
        (el.SimilarityMap(lambda a, b: -1), WORDS, "pass scale=None"),
        (el.SimilarityMap(el.EditDistance()), ["a", None], r"X\[1\]"),
        (el.SimilarityMap(v.Minkowski(), landmarks=ROWS[:, :2]), ROWS, "Cannot use landmarks"),
        (el.SimilarityMap(KINDS["frozen with names"]()[0]), TABLE[["c", "b", "a"]], "same order"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused(model, X, message):
    with pytest.raises(el.InputError, match=message):
        model.fit_transform(X)


def test_normalised_features_come_from_normalised_distances():
    X = ["a", "abab", "bbbbbbbb", "abba"]
    for metric in el.EditDistance(), FrozenEstimator(el.EditDistance().fit(X)):
        features = el.SimilarityMap(metric, normalize=True).fit(X)
        expected = 2 * np.exp(-el.pairwise_distances(X, normalize=True) / features.scale_) - 1
        np.testing.assert_allclose(features.transform(X), expected)
        assert features.scale_ < 1
        assert not metric.normalize
    with pytest.raises(el.InputError, match="only an edit metric"):
        el.SimilarityMap(length_gap, normalize=True).fit(X)


def test_whitened_features_of_landmarks_are_their_kernel_components(rng):
    from sklearn.decomposition import KernelPCA

    X = rng.normal(size=(30, 3))
    plain, white = (el.SimilarityMap(v.Minkowski(), whiten=w).fit(X[:20]) for w in (False, 5))
    oracle = KernelPCA(5, kernel="precomputed").fit(plain.transform(X[:20]))
    expected = oracle.transform(plain.transform(X))
    np.testing.assert_allclose(np.abs(white.transform(X)), np.abs(expected), atol=1e-9)
    assert len(white.get_feature_names_out()) == 5


def test_several_metrics_share_landmarks_that_can_name_the_features(tmp_path):
    X, y = ["cat", "cart", "dog", "dot", "cat"], [0, 0, 1, 1, 0]
    metrics = [el.EditDistance(), el.StochasticEditDistance()]
    joined = el.SimilarityMap(metrics, feature_names="landmarks").fit(X, y)
    parts = [el.SimilarityMap(metric).fit_transform(X, y) for metric in metrics]
    np.testing.assert_allclose(joined.transform(X), np.hstack(parts))
    names = joined.get_feature_names_out().tolist()
    assert names[:2] == ["EditDistance: cat (0)", "EditDistance: cart"]
    assert len({*names}) == 10
    joined.set_params(whiten=True, feature_names="numbers").fit(X, y)
    el.save(joined, tmp_path / "model")
    np.testing.assert_array_equal(el.load(tmp_path / "model").transform(X), joined.transform(X))
