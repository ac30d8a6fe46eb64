"""Model files that hold scikit-learn's composite estimators and SVC."""

import json
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse, stats
from sklearn import calibration
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    PredefinedSplit,
    RandomizedSearchCV,
    StratifiedGroupKFold,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import editlearn as el
from tests.io import steps
from tests.io.models import LABELS, MOTIFS, WORDS
from tests.io.test_model import forged, npy

pytestmark = pytest.mark.oldest

X, Y = (part[::3] for part in load_iris(return_X_y=True))
METHODS = ["sigmoid", "isotonic"] + ["temperature"] * hasattr(calibration, "_TemperatureScaling")
OLDER = Path(__file__).with_name("steps_1.6")  # saved by the last release, under scikit-learn 1.6.1
ANSWERS = dict(map(json.loads, (OLDER / "outputs.jsonl").read_text().splitlines()))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ANSWERS)
def test_steps_of_an_older_scikit_learn_answer_as_they_did(name, tmp_path):
    el.save(model := el.load(OLDER / f"{name}.model"), tmp_path / "again")
    for found in map(steps.answers, (model, el.load(tmp_path / "again"))):
        assert found.keys() == ANSWERS[name].keys()
        for method, values in found.items():
            assert np.allclose(values, ANSWERS[name][method], atol=1e-8)


@pytest.mark.filterwarnings("ignore")  # of parameters that scikit-learn is retiring
def test_an_older_logistic_regression_can_be_fitted_again():
    model = el.load(OLDER / "24.LogisticRegression.model")
    assert isinstance(model, LogisticRegression)
    fresh = LogisticRegression(**model.get_params()).fit(X, Y)
    assert np.allclose(model.fit(X, Y).predict_proba(X), fresh.predict_proba(X))


@pytest.fixture
def again(tmp_path):
    def again(model, items):
        el.save(model, tmp_path / "m")
        loaded = el.load(tmp_path / "m")
        for method in ("predict", "predict_proba", "decision_function"):
            assert hasattr(loaded, method) == hasattr(model, method)
            if hasattr(model, method):
                assert np.array_equal(getattr(loaded, method)(items), getattr(model, method)(items))
        return loaded

    return again


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of the remainder, in scikit-learn 1.6
@pytest.mark.parametrize("columns", [["x"], [1], slice("x", "y"), np.arange(4) == 1])
def test_a_table_of_words_and_numbers(columns, again):
    table = pd.DataFrame({"word": WORDS, "x": X[:12, 0], "y": X[:12, 1], "z": X[:12, 2]})
    parts = (el.SimilarityMap(el.EditDistance(), 4), "word"), (StandardScaler(), columns)
    model = make_pipeline(make_column_transformer(*parts, remainder="passthrough"), SVC())
    loaded = again(model.fit(table, LABELS), table)
    assert np.array_equal(loaded[0].get_feature_names_out(), model[0].get_feature_names_out())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("frozen", [False, True])
def test_a_calibrated_classifier(method, frozen, again):
    words, labels = MOTIFS["motifs0"], LABELS * 6
    inner = el.SparseSimilarityClassifier(n_landmarks=10, penalty=0.01)
    inner = FrozenEstimator(inner.fit(words, labels)) if frozen else inner
    model = CalibratedClassifierCV(inner, method=method, cv=2).fit(words, labels)
    assert np.ptp(again(model, MOTIFS["motifs2"]).predict_proba(words)[:, 0]) > 0


@pytest.mark.parametrize(
    "options",
    [
        {"cv": 2},
        {"cv": GroupKFold(2), "scoring": "f1_macro"},
        {"cv": StratifiedGroupKFold(2), "scoring": ["f1_macro", "accuracy"], "refit": "f1_macro"},
        {"cv": PredefinedSplit(np.arange(12) // 6), "scoring": {"f": "f1_macro"}, "refit": "f"},
        {"cv": [(np.arange(6), np.arange(6, 12))]},
    ],
)
def test_a_search_comes_back_whole(options, again):
    grid = [{"n_neighbors": np.array([1, 3])}, {"metric": [el.GESL(beta=0.1)]}]
    groups = np.arange(12) // 6 if "Group" in repr(options["cv"]) else None
    search = GridSearchCV(el.NeighborsClassifier(), grid, **options)
    loaded = again(search.fit(WORDS, LABELS, groups=groups), WORDS)
    wrong = ["a"] * 3 + LABELS[3:]
    assert loaded.score(WORDS, wrong) == search.score(WORDS, wrong) < 1
    assert repr(loaded.best_params_) == repr(search.best_params_)
    assert loaded.cv_results_["param_n_neighbors"].tolist() == [1, 3, None]
    assert repr(pd.DataFrame(loaded.cv_results_)) == repr(pd.DataFrame(search.cv_results_))
    again(search.best_estimator_, WORDS)


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (RandomizedSearchCV(SVC(), {"C": stats.uniform(1)}, n_iter=2), "best_estimator_ instead"),
        (
            GridSearchCV(SVC(), {"C": [1]}, scoring=make_scorer(f1_score, average="macro")),
            r"model\.scoring.*best_estimator_ instead",
        ),
        (GridSearchCV(RandomForestClassifier(2), {"max_depth": [1]}), "Use one of those"),
        (make_column_transformer((FunctionTransformer(np.log), [0])), "no code"),
        (SVC(kernel=lambda A, B: A @ B.T), r"model\.kernel.*no code"),
    ],
)
def test_code_is_refused_with_a_way_out(search, message, tmp_path):
    with pytest.raises(el.InputError, match=message):
        el.save(search.fit(X, Y), tmp_path / "m")


def test_requests_for_metadata_are_kept(again):
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        for last in (
            RidgeClassifier().set_fit_request(sample_weight="trust"),
            KNeighborsClassifier().set_score_request(sample_weight=True),
        ):
            model = make_pipeline(scaler, last).fit(X, Y)
            loaded = clone(again(model, X))
            assert repr(loaded.get_metadata_routing()) == repr(model.get_metadata_routing())


def fitted_svc(kind, classes=3):
    rows = {"sparse": sparse.csr_array(X), "precomputed": X @ X.T}.get(kind, X)
    options = {"precomputed": {"kernel": kind}, "sparse": {"probability": True}}
    model = SVC(random_state=0, **options.get(kind, {"probability": kind == "probability"}))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of `probability`
        return model.fit(rows, Y % classes), rows


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", ["plain", "probability", "precomputed", "sparse"])
def test_each_kind_of_svc(kind, classes, again):
    model, rows = fitted_svc(kind, classes)
    assert again(model, rows).score(rows, Y % classes) > 0.6


@pytest.mark.parametrize(
    ("kind", "attribute", "change"),
    [
        ("plain", "_n_support", lambda counts: counts + 1),
        ("plain", "_n_support", lambda counts: counts + np.int32([-99, 99, 0])),
        ("plain", "_n_support", lambda counts: np.append(counts, np.int32(0))),
        ("plain", "support_", lambda rows: np.tile(rows, 2)),
        ("plain", "support_vectors_", lambda rows: rows[:0]),
        ("plain", "support_vectors_", lambda rows: rows[:, :1]),
        ("plain", "_dual_coef_", lambda rows: rows[:1]),
        ("plain", "_intercept_", lambda values: values[:1]),
        ("plain", "_probA", lambda _: np.ones(1)),
        ("plain", "_impl", lambda _: "one_class"),
        ("plain", "_sparse", lambda _: True),
        ("plain", "kernel", lambda _: "precomputed"),
        ("probability", "_probB", lambda values: values[:0]),
        ("precomputed", "support_", lambda rows: rows + len(X)),
        ("precomputed", "support_", lambda rows: -1 - rows),
        ("precomputed", "kernel", lambda _: "rbf"),
        ("sparse", "_probA", lambda values: values[:0]),
        ("sparse", "_dual_coef_", lambda rows: rows.toarray()),
    ],
)
def test_an_svc_whose_arrays_do_not_fit_never_reaches_libsvm(kind, attribute, change, tmp_path):
    model, _ = fitted_svc(kind)
    el.save(model, tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        members = {entry: archive.read(entry) for entry in archive.namelist()}
    manifest, value = json.loads(members.pop("model.json")), change(getattr(model, attribute))
    if isinstance(value, np.ndarray):
        members["arrays/99.npy"], value = npy(value), {"array": 99}
    part = "parameters" if attribute == "kernel" else "state"
    manifest["model"]["estimator"][part][attribute] = value
    with pytest.raises(el.InputError, match=r"SVC\.\w+ does not fit"):
        el.load(forged(manifest, members))


def test_a_sparse_svc_needs_every_coefficient(tmp_path):
    model, _ = fitted_svc("sparse")
    model._dual_coef_.data[0] = 0
    model._dual_coef_.eliminate_zeros()
    with pytest.raises(el.InputError, match=r"Cannot save model: SVC\._dual_coef_"):
        el.save(model, tmp_path / "m")
