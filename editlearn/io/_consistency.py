"""Checks that the parts of a stored model fit each other, since kernels check no bounds.

Costs, trees and graphs are checked as they are built, and items again whenever they are encoded.
That leaves the arrays that estimators keep, whose shapes must agree.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core._costs import EditCosts
from ..core._errors import InputError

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
    "StochasticEditDistance": {"probabilities_": "ss"},
}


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
    shapes = [entry for base in sorted(bases) for entry in _SHAPES.get(base, {}).items()]
    if "KernelMetric" in bases and model.kernel != "precomputed":
        shapes.append(("_landmarks", "nd"))
    lengths = {"d": state.get("n_features_in_")}
    if "learner_" in state:
        lengths["k"] = getattr(state["learner_"], "n_features_in_", None)
    if "costs_" in state:
        require(isinstance(state["costs_"], EditCosts), f"the costs_ of {name} are no EditCosts")
        lengths["s"] = len(state["costs_"].alphabet) + 1
    for attribute, axes in shapes:
        if attribute in state:
            _check_shape(f"{name}.{attribute}", state[attribute], axes, lengths)
    if "GBLMNN" in bases:
        for tree in state.get("_trees", ()):
            _check_shape("a tree's values", tree.values, "?k", lengths)
            require(_are_indices(tree.features, lengths["d"]), "a tree splits on no feature")
    if "_labels" in state and "_items" in state:
        items, labels = state["_items"], state["_labels"]
        count = items.shape[0] if hasattr(items, "shape") else len(items)
        fits = _are_indices(labels, len(state["classes_"])) and labels.shape == (count,)
        require(fits, f"the labels of {name} do not fit its items and classes")


def check_record(name: str, record: Any) -> None:
    """Refuse a part of an estimator whose fields contradict each other."""
    if name == "Transducer":
        _check_shape("a transducer", record.c, "ss", {"s": len(record.alphabet) + 1})
    if name == "auto.Linear":
        fits = _are_indices(record.landmarks, np.inf) and len(record.coef) == len(record.landmarks)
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


def _check_shape(what: str, array: Any, axes: str, lengths: dict[str, Any]) -> None:
    is_real = isinstance(array, np.ndarray) and array.dtype.kind == "f"
    require(is_real and array.ndim == len(axes), f"{what} is no {len(axes)}-D array of numbers")
    for axis, length in zip(axes, array.shape, strict=True):
        fits = axis == "?" or lengths.setdefault(axis, length) == length
        require(fits, f"the shape {array.shape} of {what} does not fit the rest of the model")


def _are_indices(array: Any, count: Any) -> bool:
    is_whole = isinstance(array, np.ndarray) and array.dtype.kind in "iu"
    return is_whole and bool(np.all((array >= 0) & (array < count)))
