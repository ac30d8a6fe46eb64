"""The only classes that a model file can name, under names that outlast their modules."""

from __future__ import annotations

import inspect
from importlib import import_module

from sklearn.base import BaseEstimator

from ..._errors import InputError, brief
from ...classify.rules import RULES
from ...core._state import fields_of
from ._scaler import TableScaler

PACKAGE = __name__.partition(".")[0]

# Stored name: module and class. A class may move or be renamed, but its stored name may not.
PARTS = {
    "Bases": (f"{PACKAGE}.learners._bases", "Bases"),
    "Edge": (PACKAGE, "Edge"),
    "JunkGate": (f"{PACKAGE}.classify._junk", "JunkGate"),
    "LandmarkPath": (f"{PACKAGE}.similarity._path", "LandmarkPath"),
    "local.Chance": (f"{PACKAGE}.strings.local._chance", "Chance"),
    "local.Model": (f"{PACKAGE}.strings.local._model", "LocalModel"),
    "local.Scores": (f"{PACKAGE}.strings.local._scores", "Scores"),
    "Transducer": (f"{PACKAGE}.learners.em._transducer", "Transducer"),
    "auto.Edits": (f"{PACKAGE}.classify.rules._views", "Edits"),
    "auto.Grams": (f"{PACKAGE}.classify.rules._views", "Grams"),
    "auto.Ink": (f"{PACKAGE}.classify.rules._ink", "Ink"),
    "auto.Places": (f"{PACKAGE}.classify.rules._views", "Places"),
    "auto.Trial": (f"{PACKAGE}.classify.rules._request", "Trial"),
    "auto.Blend": (f"{PACKAGE}.classify.rules._blend", "Blend"),
    "auto.KernelModel": (f"{PACKAGE}.classify.rules._linear", "KernelModel"),
    "auto.Similarity": (f"{PACKAGE}.classify.rules._linear", "Similarity"),
    "matching.Hashed": (f"{PACKAGE}.tasks.matching._corpus", "Hashed"),
    "matching.Judge": (f"{PACKAGE}.tasks.matching._training", "MatchModel"),
    "matching.Letters": (f"{PACKAGE}.tasks.matching._training", "LetterCosts"),
    "matching.Rarity": (f"{PACKAGE}.tasks.matching._corpus", "Rarity"),
    "correction.Edits": (f"{PACKAGE}.tasks.correction._channel", "Edits"),
    "correction.Layout": (f"{PACKAGE}.tasks.correction._layout", "Layout"),
    "regression.Effects": (f"{PACKAGE}.tasks.regression._effects", "Effects"),
    "vectors.RegressionTree": (f"{PACKAGE}.fitting._regression_tree", "RegressionTree"),
} | {f"rule.{name}": (f"{PACKAGE}.classify.{home}", cls) for name, (home, cls) in RULES.items()}

# These predict with NumPy alone, which checks its bounds, or else `_steps` checks them or fits them
# again on loading. Forests hand their arrays to compiled code as they are.
_SCIKIT_LEARN = {
    "calibration": "CalibratedClassifierCV",
    "compose": "ColumnTransformer",
    "decomposition": "PCA TruncatedSVD",
    "discriminant_analysis": "LinearDiscriminantAnalysis",
    "feature_selection": "VarianceThreshold",
    "frozen": "FrozenEstimator",
    "impute": "SimpleImputer",
    "isotonic": "IsotonicRegression",
    "linear_model": "LinearRegression LogisticRegression LogisticRegressionCV Ridge RidgeCV "
    "RidgeClassifier RidgeClassifierCV",
    "model_selection": "GridSearchCV RandomizedSearchCV GroupKFold KFold LeaveOneOut "
    "PredefinedSplit ShuffleSplit StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit",
    "neighbors": "KNeighborsClassifier",
    "pipeline": "FeatureUnion Pipeline",
    "preprocessing": "FunctionTransformer LabelBinarizer MaxAbsScaler MinMaxScaler Normalizer "
    "RobustScaler StandardScaler",
    "svm": "LinearSVC SVC",
}
# A fitted CalibratedClassifierCV is made of these, which have no public names.
_CALIBRATION = {
    "sklearn.calibration.Fold": ("sklearn.calibration", "_CalibratedClassifier"),
    "sklearn.calibration.Sigmoid": ("sklearn.calibration", "_SigmoidCalibration"),
    "sklearn.calibration.Temperature": ("sklearn.calibration", "_TemperatureScaling"),
}
_OLDER = {
    f"sklearn.{name}": (f"{PACKAGE}.io.model_file._logistic", name)
    for name in ("OlderLogisticRegression", "OlderLogisticRegressionCV")
}
_LISTED = (
    PARTS
    | _CALIBRATION
    | _OLDER
    | {
        f"sklearn.{name}": (f"sklearn.{module}", name)
        for module, names in _SCIKIT_LEARN.items()
        for name in names.split()
    }
)

ARRAY_KINDS = "biufSU"  # of the NumPy arrays that a file holds as they are


def stored_name(cls: type) -> str | None:
    """Return the name under which a class is stored, or None if it cannot be."""
    if cls is TableScaler:
        return "sklearn.StandardScaler"
    listed = [stored for stored, (_, name) in _LISTED.items() if name == cls.__name__]
    candidates = [*listed, cls.__name__, f"vectors.{cls.__name__}"]
    return next((name for name in candidates if _find(name) is cls), None)


def stored_class(name: str) -> type:
    """Return the class that a file names."""
    if (cls := _find(name)) is None:
        raise InputError(f"it names the class {brief(name)}, which model files cannot hold")
    return cls


def is_data_name(cls: type, name: str) -> bool:
    """Tell whether an attribute can be data: one that hides a method or a constant cannot."""
    if cls.__module__.startswith("sklearn."):
        return not name.startswith("__") and not callable(getattr(cls, name, None))
    return not hasattr(cls, name)


def record_attributes(cls: type) -> dict[str, str]:
    """Return the attribute for each field of a record: those declared, or its public parameters."""
    declared = {name: field.attribute for name, field in fields_of(cls).items()}
    return declared or {name: name for name in inspect.signature(cls).parameters}


def _find(stored: str) -> type | None:
    if stored in _LISTED:
        module, name = _LISTED[stored]
        return getattr(import_module(module), name, None)  # an older scikit-learn may lack it
    # Public estimators are stored under their public names.
    name = stored.removeprefix("vectors.")
    home = import_module(PACKAGE if name == stored else f"{PACKAGE}.vectors")
    found = getattr(home, name) if name in home.__all__ else None
    return found if isinstance(found, type) and issubclass(found, BaseEstimator) else None
