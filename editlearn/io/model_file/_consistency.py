"""Checks that the parts of a stored model fit each other, since kernels check no bounds.

Costs, trees and graphs are checked as they are built, and items again whenever they are encoded.
That leaves what estimators keep: it must all be there, with the right types and with shapes that
agree.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...core._errors import InputError

ARRAY_KINDS = "biufSU"

# For a class or base class, a letter for each axis of its arrays of real numbers. One letter is one
# length throughout an estimator, "d" is n_features_in_, and "?" is any length.
_SHAPES = {
    "Chi2LMNN": {"components_": "?d"},
    "DAML": {"kernel_components_": "?k"},
    "GBLMNN": {"linear_components_": "kd"},
    "KernelMetric": {"_projection": "nk", "_origin": "k", "eigenvalues_": "k"},
    "LEGO": {"components_": "dd", "bounds_": "?"},
    "LinearMetric": {"components_": "?d"},
    "LocalMetric": {"local_components_": "m?d", "weights_": "nm", "_rows": "nd"},
    "MultiTaskLMNN": {"task_components_": "t?d", "_task_scales": "t"},
    "OASIS": {"matrix_": "dd"},
    "SparseSimilarityClassifier": {"coef_": "cl", "intercept_": "c", "_means": "l"},
    "StochasticEditDistance": {"probabilities_": "ss"},
}


Test = Callable[[Any], Any]


def _is(*names: str) -> Test:
    """Test for a class by its name, so that no learner need be imported."""
    return lambda value: any(base.__name__ in names for base in type(value).__mro__)


def _list_of(test: Test) -> Test:
    return lambda values: isinstance(values, list) and all(map(test, values))


def _whole(low: int, high: int) -> Test:
    return lambda value: isinstance(value, Integral) and low <= int(value) <= high


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _is_scale(value: Any) -> bool:
    return _is_number(value) and value > 0


def _is_vector(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1


def _is_metric(value: Any) -> bool:
    return hasattr(value, "pairwise") or callable(value)


def _is_collection(value: Any) -> bool:
    return isinstance(value, list) or len(getattr(value, "shape", ())) > 0


# For a class or base class, what it needs once it is fitted; for a record, its fields.
_CONTENT: dict[str, dict[str, Test]] = {
    "EditClassifier": {
        "classes_": _is_vector,
        "metric_": lambda metric: _is("EditMetric")(metric) and hasattr(metric, "costs_"),
        "rule_": _is("str"),
        "trials_": _list_of(_is("Trial")),
        "validation_score_": _is_number,
        "_items": _is("list"),
        "_labels": _is_vector,
        "_rules": _list_of(_is("Linear", "Vote")),
        "_weights": _is_vector,
    },
    "EditMetric": {"costs_": _is("EditCosts"), "n_iter_": _whole(0, 2**62), "scale_": _is_scale},
    "NeighborsClassifier": {
        "classes_": _is_vector,
        "metric_": _is_metric,
        "_items": _is_collection,
        "_labels": _is_vector,
    },
    "NeighborsTransformer": {
        "metric_": _is_metric,
        "n_samples_fit_": _whole(0, 2**62),
        "_items": _is_collection,
    },
    "SimilarityMap": {
        "landmarks_": _is_collection,
        "metric_": _is_metric,
        "scale_": lambda scale: scale is None or _is_scale(scale),
    },
    "StochasticEditDistance": {"_conditional": _is("Transducer"), "_is_joint": _is("bool")},
    "auto.Edits": {"costs": _is("EditCosts"), "soft": _is("bool")},
    "auto.Grams": {"longest": _whole(1, 100)},
    "auto.Linear": {"view": _is("Edits", "Grams", "Places"), "scale": _is_scale},
    "auto.Places": {
        "costs": _is("EditCosts"),
        "reach": _whole(0, 10**6),
        "references": _is("list"),
        "weights": _is_vector,
    },
    "auto.Trial": {
        "metric": _is("str"),
        "rule": _is("str"),
        "accuracy": _is_number,
        "weight": _is_number,
    },
    "auto.Vote": {"temperature": _is_scale},
}
_CONTENT["SparseSimilarityClassifier"] = (
    _CONTENT["SimilarityMap"]
    | dict.fromkeys(["classes_", "intercept_", "_means"], _is_vector)
    | {"coef_": _is("ndarray")}
)


def require(condition: bool, fault: str) -> None:
    """Refuse a model that has a fault."""
    if not condition:
        raise InputError(fault)


def is_state_name(cls: type, name: str) -> bool:
    """Tell whether an attribute can be data: one that hides a method or a constant cannot."""
    if cls.__module__.startswith("sklearn."):
        return not name.startswith("__") and not callable(getattr(cls, name, None))
    return not hasattr(cls, name)


def check_estimator(model: Any) -> None:
    """Refuse an estimator whose fitted attributes contradict each other."""
    state, name = vars(model), type(model).__name__
    bases = {base.__name__ for base in type(model).__mro__}
    needs = {key: test for base in sorted(bases) for key, test in _CONTENT.get(base, {}).items()}
    if needs.keys() & state.keys():
        _check_content(name, state, needs)
    shapes = [entry for base in sorted(bases) for entry in _SHAPES.get(base, {}).items()]
    if "KernelMetric" in bases and model.kernel != "precomputed":
        shapes.append(("_landmarks", "nd"))
    lengths = {"d": state.get("n_features_in_")}
    if "learner_" in state:
        lengths["k"] = getattr(state["learner_"], "n_features_in_", None)
    if "costs_" in state:
        lengths["s"] = len(state["costs_"].alphabet) + 1
    if "SparseSimilarityClassifier" in bases and "coef_" in state:
        classes = len(state["classes_"])
        lengths |= {"l": _count(state["landmarks_"]), "c": 1 if classes == 2 else classes}
    for attribute, axes in shapes:
        if attribute in state:
            _check_shape(f"{name}.{attribute}", state[attribute], axes, lengths)
    if "GBLMNN" in bases:
        for tree in state.get("_trees", ()):
            _check_shape("a tree's values", tree.values, "?k", lengths)
            require(_are_indices(tree.features, lengths["d"]), "a tree splits on no feature")
    if "_labels" in state and "_items" in state:
        count, labels = _count(state["_items"]), state["_labels"]
        fits = _are_indices(labels, len(state["classes_"])) and labels.shape == (count,)
        require(fits, f"the labels of {name} do not fit its items and classes")
    if "FrozenEstimator" in bases:
        require(hasattr(model.estimator, "fit"), "a FrozenEstimator holds no estimator")
    if "_rules" in state:
        lengths = {"r": len(state["_rules"]), "c": len(state["classes_"])}
        _check_shape("the weights of the rules", state["_weights"], "r", lengths)
        for rule in filter(_is("Linear"), state["_rules"]):
            _check_shape("a rule's coefficients", rule.coef, "?c", lengths)
            _check_shape("a rule's intercept", rule.intercept, "c", lengths)
            require(_are_indices(rule.landmarks, len(state["_items"])), "a landmark is no item")


def check_record(name: str, record: Any) -> None:
    """Refuse a part of an estimator whose fields contradict each other."""
    if name in _CONTENT:
        _check_content(name, record._asdict(), _CONTENT[name])
    if name == "Transducer":
        _check_shape("a transducer", record.c, "ss", {"s": len(record.alphabet) + 1})
        require(record.c[0, 0] > 0 and record.c.min() >= 0, "a transducer has no probabilities")
    if name == "auto.Places":
        places = sum(map(len, record.references)) if record.references else 2 * record.reach
        _check_shape("the weights of places", record.weights, "p", {"p": places})
    if name == "auto.Linear":
        fits = _is_vector(record.landmarks) and len(record.coef) == len(record.landmarks)
        require(fits, "a linear rule does not fit its landmarks")
    if name == "vectors.RegressionTree":
        children, count = record.children, len(record.values)
        fits = children.shape == (count, 2) and _are_indices(children + 1, count + 1)
        # Children come after their parent, or a walk from the root might never end.
        require(
            fits
            and record.features.shape == record.thresholds.shape == (count,)
            and bool(np.all((children > np.arange(count)[:, None]) | (children[:, :1] < 0))),
            "a regression tree is malformed",
        )


def _check_content(name: str, values: dict[str, Any], tests: dict[str, Test]) -> None:
    for key, test in tests.items():
        require(key in values and test(values[key]), f"{name}.{key} is missing or invalid")


def _count(items: Any) -> int:
    return items.shape[0] if hasattr(items, "shape") else len(items)


def _check_shape(what: str, array: Any, axes: str, lengths: dict[str, Any]) -> None:
    is_real = isinstance(array, np.ndarray) and array.dtype.kind == "f"
    require(is_real and array.ndim == len(axes), f"{what} is no {len(axes)}-D array of numbers")
    for axis, length in zip(axes, array.shape, strict=True):
        fits = axis == "?" or lengths.setdefault(axis, length) == length
        require(fits, f"the shape {array.shape} of {what} does not fit the rest of the model")


def _are_indices(array: Any, count: Any) -> bool:
    is_whole = isinstance(array, np.ndarray) and array.dtype.kind in "iu"
    return is_whole and bool(np.all((array >= 0) & (array < count)))
