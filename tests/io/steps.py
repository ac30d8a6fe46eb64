"""A model for each class of scikit-learn that a file can hold.

`python tests/io/steps.py FOLDER` saves them with their answers, under the installed releases.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn import linear_model, model_selection, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC, LinearSVC

import editlearn as el

X, Y = (part[::5] for part in load_iris(return_X_y=True))
GAPPED = np.where(np.arange(X.size).reshape(X.shape) % 7, X, np.nan)
METHODS = "predict", "predict_proba", "decision_function", "transform"
SPLITTERS = "KFold ShuffleSplit StratifiedKFold StratifiedShuffleSplit GroupKFold"


def transformers():
    yield from (PCA(2), PCA(2, whiten=True), TruncatedSVD(2), VarianceThreshold(0.3))
    yield from (SimpleImputer(), SimpleImputer(strategy="most_frequent"))
    yield SimpleImputer(strategy="constant", fill_value=2)
    for name in [
        "FunctionTransformer",
        "MaxAbsScaler",
        "MinMaxScaler",
        "Normalizer",
        "RobustScaler",
    ]:
        yield getattr(preprocessing, name)()
    yield make_union(preprocessing.StandardScaler(), PCA(1))
    for remainder in ("drop", "passthrough"):
        yield make_column_transformer((PCA(1), [0, 1]), ("passthrough", [2]), remainder=remainder)


def models(y):
    yield from (make_pipeline(step, KNeighborsClassifier()) for step in transformers())
    for name in ["LinearRegression", "Ridge", "RidgeCV", "RidgeClassifier", "RidgeClassifierCV"]:
        yield getattr(linear_model, name)()
    yield from (LogisticRegression(), linear_model.LogisticRegressionCV(Cs=2, cv=2))
    if y.max() == 1 or "multi_class" in LogisticRegression().get_params():
        yield LogisticRegression(solver="liblinear")
        yield linear_model.LogisticRegressionCV(Cs=2, cv=2, solver="liblinear")
    if "multi_class" in LogisticRegression().get_params():
        yield from (LogisticRegression(multi_class=way) for way in ("ovr", "multinomial"))
    yield from (LinearDiscriminantAnalysis(solver) for solver in ("svd", "eigen"))
    yield from (LinearSVC(), SVC(), SVC(probability=True, random_state=0))
    for method in ("sigmoid", "isotonic"):
        yield CalibratedClassifierCV(RidgeClassifier(), method=method, cv=2)
    yield CalibratedClassifierCV(FrozenEstimator(LinearSVC().fit(X, y)), cv=2)
    yield model_selection.RandomizedSearchCV(SVC(), {"C": [1, 2]}, n_iter=2, cv=2)
    splitters = [getattr(model_selection, name)(2) for name in SPLITTERS.split()]
    splitters += [model_selection.StratifiedGroupKFold(2), model_selection.LeaveOneOut()]
    for cv in [*splitters, model_selection.PredefinedSplit(np.arange(len(X)) % 2)]:
        if y.max() == 2:
            yield model_selection.GridSearchCV(RidgeClassifier(), {"alpha": [1.0]}, cv=cv)


def rows_for(model):
    return GAPPED if "SimpleImputer" in repr(model) else X


def answers(model):
    rows = rows_for(model)
    found = {name: getattr(model, name)(rows) for name in METHODS if hasattr(model, name)}
    if hasattr(model, "steps"):
        found["features"] = model[0].transform(rows)
    return {name: values[::4].round(10).tolist() for name, values in found.items()}


def write(folder):
    outputs = {}
    for y in (Y, Y % 2):
        for model in models(y):
            if y is not Y and hasattr(model, "steps"):
                continue
            groups = {"groups": np.arange(len(X)) % 4} if "Group" in repr(model) else {}
            name = f"{len(outputs):02}.{type(getattr(model, 'steps', [[model]])[0][-1]).__name__}"
            el.save(model.fit(rows_for(model), y, **groups), folder / f"{name}.model")
            outputs[name] = answers(model)
    lines = (json.dumps([name, found]) + "\n" for name, found in outputs.items())
    (folder / "outputs.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
