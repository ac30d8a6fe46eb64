"""The state of scikit-learn's estimators, which declare nothing. Most store their attributes."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from scipy import sparse

from ...core._state import are_indices, require
from ._classes import stored_class

_SEARCHES = ("sklearn.GridSearchCV", "sklearn.RandomizedSearchCV")


def state_of(name: str, model: Any, attributes: dict[str, Any]) -> dict[str, Any]:
    """Return what to store of a step, leaving out what `rebuild` makes again."""
    if name == "sklearn.KNeighborsClassifier" and hasattr(model, "classes_"):
        require(not model.outputs_2d_, "it predicts several labels for each row")
        names = getattr(model, "feature_names_in_", None)
        rows = {"X": model._fit_X, "y": model.classes_[model._y], "names": names}
        return rows | _requests(attributes)
    if name == "sklearn.IsotonicRegression" and hasattr(model, "f_"):
        rows = {"X": model.X_thresholds_, "y": model.y_thresholds_, "names": None}
        return rows | _requests(attributes)
    if name in _SEARCHES and "cv_results_" in attributes:
        # A file may hold masks here alone: elsewhere one could hide bad values from a check.
        results = {
            key: (column.filled(), np.ma.getmaskarray(column)) if np.ma.isMA(column) else column
            for key, column in model.cv_results_.items()
        }
        kept = {k: v for k, v in attributes.items() if k not in ("scorer_", "_checked_cv_orig")}
        return kept | {"cv_results_": results}
    return attributes


def present_name(name: str, parameters: dict[str, Any], state: dict[str, Any]) -> str:
    """Return the name of the class that answers today as a stored step did."""
    if "multi_class" not in parameters or "Logistic" not in name or "classes_" not in state:
        return name
    if "multi_class" in inspect.signature(stored_class(name)).parameters:
        return name
    way = parameters["multi_class"]
    is_against_rest = way == "ovr" or parameters["solver"] == "liblinear"
    has_changed = is_against_rest if len(state["classes_"]) > 2 else way == "multinomial"
    return name.replace("sklearn.", "sklearn.Older") if has_changed else name


def without_retired(parameters: dict[str, Any]) -> dict[str, Any]:
    """Leave to their defaults the parameters of a step that its release was retiring."""
    return {k: v for k, v in parameters.items() if not (isinstance(v, str) and v == "deprecated")}


def rebuild(name: str, model: Any, state: dict[str, Any]) -> dict[str, Any]:
    """Make the parts of a step that are code, and return the attributes that are left to set."""
    if name in ("sklearn.KNeighborsClassifier", "sklearn.IsotonicRegression") and "X" in state:
        model.fit(state["X"], state["y"])  # for the search tree, or the interpolating function
        names = {} if state["names"] is None else {"feature_names_in_": state["names"]}
        return names | _requests(state)
    if name in _SEARCHES and "cv_results_" in state:
        results = {
            key: np.ma.MaskedArray(*column) if isinstance(column, tuple) else column
            for key, column in state["cv_results_"].items()
        }
        return state | {"cv_results_": results, "scorer_": _scorer(model)}
    if name == "sklearn.SimpleImputer" and "_fit_dtype" in state:
        # Since scikit-learn 1.8, values are cast when they are filled in, and no longer in the fit.
        state = {"_fill_dtype": state["_fit_dtype"]} | state
        if model.strategy == "constant" and state["_fill_dtype"].kind == "f":
            return state | {"statistics_": state["statistics_"].astype(state["_fill_dtype"])}
    if name.startswith("sklearn.RidgeClassifier") and "_label_binarizer" in state:
        # A property before scikit-learn 1.8, and an attribute since.
        return state | {"classes_": state["_label_binarizer"].classes_}
    return state


def check_step(name: str, model: Any) -> None:
    """Refuse a step that is not safe to use."""
    if name == "sklearn.FrozenEstimator":
        require(hasattr(model.estimator, "fit"), "a FrozenEstimator holds no estimator")
    if name == "sklearn.SVC" and "_n_support" in vars(model):  # which each call of libsvm takes
        _check_svc(model)


def _requests(attributes: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in attributes.items() if key == "_metadata_request"}


def _scorer(search: Any) -> Any:
    from sklearn.metrics import check_scoring

    scoring = search.scoring
    if scoring is None or isinstance(scoring, str):
        return check_scoring(search.estimator, scoring)
    named = scoring if isinstance(scoring, dict) else dict(zip(scoring, scoring, strict=True))
    return {key: check_scoring(search.estimator, score) for key, score in named.items()}


def _check_svc(model: Any) -> None:
    """Check every length and index that libsvm takes on trust."""
    state = vars(model)

    def fits(attribute: str, condition: Any) -> None:
        require(condition, f"SVC.{attribute} does not fit the rest of the model")

    for attribute in state:  # such as `_impl`, which says how libsvm reads the arrays
        fits(attribute, not hasattr(type(model), attribute))
    kernels = "linear", "poly", "rbf", "sigmoid", "precomputed"
    fits("kernel", isinstance(model.kernel, str) and model.kernel in kernels)
    is_sparse, is_precomputed = state["_sparse"], model.kernel == "precomputed"
    fits("_sparse", isinstance(is_sparse, bool) and not (is_sparse and is_precomputed))
    counts, width = state["_n_support"], state["n_features_in_"]
    fits("_n_support", are_indices(counts, 2**31) and counts.ndim == 1 and len(counts) > 1)
    n_classes, n_vectors = len(counts), int(counts.sum(dtype=np.int64))
    n_pairs = n_classes * (n_classes - 1) // 2

    # In some releases the default of `probability` is the text "deprecated".
    asked = model.probability != "deprecated" and model.probability
    has_sigmoids = asked or state.get("_effective_probability") or np.size(state["_probA"])
    shapes = {
        "support_": (n_vectors,),
        "support_vectors_": (0, 0) if is_precomputed else (n_vectors, width),
        "_dual_coef_": (n_classes - 1, n_vectors),
        "_intercept_": (n_pairs,),
        "_probA": (n_pairs if has_sigmoids else 0,),
        "_probB": (n_pairs if has_sigmoids else 0,),
    }
    for attribute, shape in shapes.items():
        array = state[attribute]
        is_rows = is_sparse and len(shape) == 2
        is_array = sparse.issparse(array) if is_rows else isinstance(array, np.ndarray)
        fits(attribute, is_array and array.shape == shape)
    if is_sparse:  # libsvm reads the stored entries as a dense matrix
        fits("_dual_coef_", len(state["_dual_coef_"].data) == (n_classes - 1) * n_vectors)
    if is_precomputed:  # these then index each row of the input
        fits("support_", type(width) is int and are_indices(state["support_"], width))
