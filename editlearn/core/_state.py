"""How an estimator, or a record within one, declares what a model file holds of it.

    @stored(coef=shaped("coef_", "cd"), classes=needed("classes_", is_vector), loss="loss_")
    class Model: ...

Each keyword is a name in the file, which only a migration may change. The attribute that it stands
for can be renamed at will. A class also stores what its bases declare.

Kernels check no bounds, so a model is checked whenever it is saved or loaded. A class checks how
its fields relate in a method ``_check_stored(self, axes)``; those of its bases run before it.
Costs, trees and graphs are checked as they are built, and items whenever they are encoded.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral, Real
from types import UnionType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._errors import InputError

Class = TypeVar("Class", bound=type)
Test = type | UnionType | Callable[[Any], Any]  # a class of values, or a predicate


class Field(NamedTuple):
    """An attribute that is stored, and what must hold of it."""

    attribute: str
    test: Test | None = None
    shape: str | None = None


def needed(attribute: str, test: Test, shape: str | None = None) -> Field:
    """Declare a field that passes a test. A model has all such fields or, if unfitted, none."""
    return Field(attribute, test, shape)


def shaped(attribute: str, shape: str) -> Field:
    """Declare an array of real numbers, if there is one, with a letter for each of its `Axes`."""
    return Field(attribute, None, shape)


def stored(**fields: Field | str) -> Callable[[Class], Class]:
    """Declare the fields that a class adds. A bare attribute is optional and unchecked."""

    def declare(cls: Any) -> Any:
        cls._stored = {name: Field(f) if isinstance(f, str) else f for name, f in fields.items()}
        return cls

    return declare


def fields_of(cls: type) -> dict[str, Field]:
    """Return the fields that a class and its bases declare, by their names in a file."""
    return {name: field for own in _of_each_base(cls, "_stored") for name, field in own.items()}


def check_stored(model: Any) -> None:
    """Refuse an estimator or a record whose fields are invalid or contradict each other."""
    cls, axes = type(model), Axes()
    fields = fields_of(cls).values()
    tests = {field.attribute: field.test for field in fields if field.test}
    if not tests or any(hasattr(model, attribute) for attribute in tests):
        for attribute, test in tests.items():
            is_valid = hasattr(model, attribute) and _passes(getattr(model, attribute), test)
            require(is_valid, f"{cls.__name__}.{attribute} is missing or invalid")
        for check in _of_each_base(cls, "_check_stored"):
            check(model, axes)
    for attribute, _, shape in fields:
        if shape and hasattr(model, attribute):
            axes.check(f"{cls.__name__}.{attribute}", getattr(model, attribute), shape)


class Axes(dict[str, Any]):
    """The length that each letter stands for throughout a model; "?" is any length."""

    def check(self, what: str, array: Any, shape: str) -> None:
        """Refuse all but an array of real numbers that fits, and note the lengths of new axes."""
        is_real = isinstance(array, np.ndarray) and array.dtype.kind == "f"
        require(
            is_real and array.ndim == len(shape), f"{what} is no {len(shape)}-D array of numbers"
        )
        for axis, length in zip(shape, array.shape, strict=True):
            fits = axis == "?" or self.setdefault(axis, length) == length
            require(fits, f"the shape {array.shape} of {what} does not fit the rest of the model")


def require(condition: Any, fault: str) -> None:
    """Refuse a model that has a fault."""
    if not condition:
        raise InputError(fault)


def require_labels(labels: Any, n_items: int, n_classes: int) -> None:
    """Refuse all but the number of a class for each item."""
    fits = are_indices(labels, n_classes) and labels.shape == (n_items,)
    require(fits, "the labels of a classifier do not fit its items and classes")


def are_indices(array: Any, count: int) -> bool:
    """Tell whether a value is an array of integers in ``range(count)``."""
    is_whole = isinstance(array, np.ndarray) and array.dtype.kind in "iu"
    return is_whole and bool(np.all((array >= 0) & (array < count)))


def list_of(test: Test) -> Test:
    """Test for a list whose entries all pass."""
    return lambda values: isinstance(values, list) and all(_passes(v, test) for v in values)


def whole(low: int = 0, high: int = 2**62) -> Test:
    """Test for an integer from `low` to `high`."""
    return lambda value: isinstance(value, Integral) and low <= int(value) <= high


def is_number(value: Any) -> bool:
    """Test for a finite number."""
    return isinstance(value, Real) and math.isfinite(value)


def is_scale(value: Any) -> bool:
    """Test for a finite, positive number."""
    return is_number(value) and value > 0


def is_vector(value: Any) -> bool:
    """Test for a 1-D array of any type."""
    return isinstance(value, np.ndarray) and value.ndim == 1


def is_collection(value: Any) -> bool:
    """Test for a list of items, or a matrix of vectors."""
    return isinstance(value, list) or len(getattr(value, "shape", ())) > 0


def _passes(value: Any, test: Test) -> bool:
    return isinstance(value, test) if isinstance(test, type | UnionType) else bool(test(value))


def _of_each_base(cls: type, name: str) -> list[Any]:
    return [vars(base)[name] for base in reversed(cls.__mro__) if name in vars(base)]
