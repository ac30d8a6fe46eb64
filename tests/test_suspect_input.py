"""Input that would give a wrong model in silence gives a warning or an error instead."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

import editlearn as el
from editlearn import vectors as v
from tests.vectors.common import blobs

WORDS, LABELS = ["rouge", "bleu", "vert", "red", "blue", "green"], ["fr"] * 3 + ["en"] * 3
TABLES = [pd.DataFrame, pl.DataFrame, pa.table]
SEMI_SUPERVISED = [
    v.JSL(),
    v.LRML(),
    el.NeighborsClassifier(v.LRML()),
    el.SimilarityMap(v.LMNN()),
    el.SparseSimilarityClassifier(v.Minkowski(), penalty=0.1),
    el.SparseSimilarityClassifier(v.LRML(), penalty=0.1),
]


@pytest.mark.parametrize("model", SEMI_SUPERVISED)
def test_minus_one_marks_unlabelled_rows(model):
    X, y = blobs(classes=3, gap=6)
    X, y = X[np.argsort(-y, kind="stable")], np.sort(y)[::-1]
    apart = clone(model).fit(X[y > 0], y[y > 0] - 1, unlabeled=X[y == 0])
    names = np.array(["", "a", "b"], object)[y]
    for labels in (y - 1, list(y - 1.0), np.where(y, names, -1)):
        marked = clone(model).fit(X, labels)
        if hasattr(model, "predict"):
            assert len(marked.classes_) == 2
            assert np.array_equal(marked.predict(X) == labels[0], apart.predict(X) == 1)
        else:
            assert np.allclose(marked.transform(X), apart.transform(X))
    signed = clone(model).fit(X, np.where(y, 1, -1))
    assert list(getattr(signed, "classes_", [-1, 1])) == [-1, 1]


def test_minus_one_reaches_a_learner_within_another():
    X, y = blobs(classes=3, gap=6)
    marked = np.where(np.arange(len(y)) % 4, -1, y)
    for metric in (v.LRML(), v.KernelizedMetric(v.LRML())):
        model = el.NeighborsClassifier(metric).fit(pd.DataFrame(X).add_prefix("x"), marked)
        assert list(model.classes_) == [0, 1, 2]
        assert model.score(pd.DataFrame(X).add_prefix("x"), y) > 0.8


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "model",
    [
        el.EditClassifier(),
        el.NeighborsClassifier(),
        el.SparseSimilarityClassifier(penalty=0.1),
        make_pipeline(el.SimilarityMap(el.EditDistance()), LogisticRegression()),
        make_pipeline(el.NeighborsTransformer(), LogisticRegression()),
    ],
)
def test_another_column_than_that_of_the_fit_is_refused(model, table, tmp_path):
    model = clone(model).fit(table({"sequence": WORDS}), LABELS)
    el.save(model, tmp_path / "model")
    for copy in (model, el.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        with pytest.raises(ValueError, match=r"column is 'label', but .* fitted on 'sequence'"):
            copy.predict(table({"label": LABELS}))
        assert list(copy.predict(table({"sequence": WORDS}))) == list(copy.predict(WORDS))
    assert len(model.fit(WORDS, LABELS).predict(table({"label": LABELS}))) == 6


@pytest.mark.parametrize("metric", [el.EditDistance(), el.StochasticEditDistance(), el.GESL()])
def test_a_metric_checks_the_column_of_its_queries(metric):
    table = pd.DataFrame({"sequence": WORDS, "label": LABELS})
    metric = clone(metric).fit(table[["sequence"]], LABELS)
    with pytest.raises(ValueError, match="fitted on 'sequence'"):
        metric.score(table[["label"]], LABELS)
    assert metric.pairwise(table[["sequence"]], table[["label"]]).shape == (6, 6)
    assert metric.fit_pairs(table).pairwise(table[["label"]]).shape == (6, 6)


@pytest.mark.parametrize("table", [*TABLES[1:], pa.record_batch])
def test_models_that_keep_arrow_data_are_saved(table, tmp_path):
    X, y = blobs()
    rows, landmarks = table({"a": X[:, 0], "b": X[:, 1]}), table({"word": WORDS[:4]})
    for model, items, labels in [
        (el.NeighborsClassifier(v.Minkowski(), 3), rows, y),
        (el.SparseSimilarityClassifier(landmarks=landmarks, penalty=0.1), WORDS, LABELS),
        (el.SparseSimilarityClassifier(landmarks=landmarks["word"], penalty=0.1), WORDS, LABELS),
    ]:
        el.save(model.fit(items, labels), tmp_path / "model")
        assert list(el.load(tmp_path / "model").predict(items)) == list(model.predict(items))


@pytest.mark.parametrize(
    "items",
    [
        [[tuple(point) for point in path] for path in np.random.default_rng(0).random((3, 5, 2))],
        list(np.random.default_rng(0).random((3, 5))),
        [[1.5, 2.5], [1.51, 2.5]],
        [[(3, 4), (4, 4), (5, 6)], [(3, 5), (4, 6)]],
        np.random.default_rng(0).normal(size=(2, 500)).round(1).tolist(),
    ],
)
def test_measurements_are_refused(items):
    for call in (
        lambda: el.pairwise_distances(items),
        lambda: el.nearest(items[:1], items),
        lambda: el.distance(*items[:2]),
        lambda: el.edit_script(*items[:2]),
        lambda: el.Index(items),
        lambda: el.NeighborsClassifier(n_neighbors=1).fit(items, range(len(items))),
    ):
        with pytest.raises(el.InputError, match="Symbolizer"):
            call()


def test_numbers_that_costs_price_are_symbols():
    assert el.distance([0.5], [1.5], el.EditCosts.from_dict({(0.5, 1.5): 0.25})) == 0.25


def test_records_are_said_to_be_opaque():
    items = [(f"Bakery number {k}", f"{k} Station Road") for k in range(4)]
    with pytest.warns(UserWarning, match="compared as one opaque symbol"):
        el.pairwise_distances(items)


def test_ordinary_tokens_are_not_called_opaque():
    assert el.pairwise_distances([[0.5, 1.5, 2.5, 3.5] * 3, [0.5, 1.5] * 6])[0, 1] == 6
    assert el.pairwise_distances([(word, "is", "short") for word in WORDS]).max() == 1


@pytest.mark.filterwarnings("ignore:No landmark is in use")
@pytest.mark.parametrize("count", [3, 20])
@pytest.mark.parametrize(
    "model",
    [
        el.EditClassifier(),
        el.EditClassifier("sparse"),
        el.SparseSimilarityClassifier(el.GESL()),
        el.NeighborsClassifier(el.EditNCA()),
    ],
)
def test_each_item_under_both_labels_gives_a_model_at_chance(model, count):
    words = ["recreating", "dynamisai", "unwrapped", *(f"{k * 7919:b}" for k in range(17))][:count]
    X, y = words * 2, ["a"] * count + ["b"] * count
    with pytest.warns(UserWarning, match=f"different labels.* {count} of the {2 * count}"):
        model = clone(model).fit(X, y)
    assert model.score(X, y) == 0.5


def test_overlapping_fits_give_blas_its_threads_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    inside, leave = threading.Event(), threading.Event()

    class First(v.LMNN):
        def _fit(self, *arguments):
            inside.set()
            leave.wait(30)
            return super()._fit(*arguments)

    class Second(v.LMNN):
        def _fit(self, *arguments):
            leave.set()
            first.join(30)
            self.threads_ = threads()
            return super()._fit(*arguments)

    def limit(counts):  # on a thread that ends, as threadpoolctl may heed no other until then
        with ThreadPoolExecutor(1) as pool:
            pool.submit(threadpool_limits, counts).result()

    first, original = threading.Thread(target=First().fit, args=blobs()), threadpool_info()
    limit({"blas": 2})
    try:
        before = threads()
        first.start()
        assert inside.wait(30)
        assert Second().fit(*blobs()).threads_ == {1}
        assert threads() == before
    finally:
        limit(original)
