"""How an estimator declares its parameters: each once, with the values that it may take.

@estimator
class Learner(BaseEstimator):
loss: Literal["hinge", "logistic"] = "hinge"
_: KW_ONLY
penalty: Positive | Literal["auto"] = "auto"
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._errors import InputError, brief, check_choice, check_integer, check_number
from ..runtime._threads import check_jobs

Class = TypeVar("Class", bound=type)


def at_least(minimum: int) -> Callable[[str, Any], None]:
    """Return the check of an integer, for ``Annotated[int, at_least(2)]``."""
    return partial(check_integer, minimum=minimum)


def check_fraction(name: str, value: Any) -> None:
    """Refuse a value that is not strictly between 0 and 1."""
    if check_number(name, value, zero=False) >= 1:
        raise InputError(f"{name} must be between 0 and 1, not {brief(value)}.")


Count = Annotated[int, at_least(1)]
NonNegative = Annotated[float, check_number]
Positive = Annotated[float, partial(check_number, zero=False)]
Fraction = Annotated[float, check_fraction]


@dataclass_transform(eq_default=False)
def estimator(cls: Class) -> Class:
    """Write the `__init__` that scikit-learn asks for, which only stores the annotated options.

    A class also takes the options of its bases that have this decorator.
    """
    own = inspect.get_annotations(cls, eval_str=True)
    for field in fields(dataclass(eq=False, repr=False)(cls)):
        field.type = own.get(field.name, field.type)
    return cls


def check_parameters(model: Any) -> None:
    """Refuse a parameter that its annotation rules out, by listing choices or naming a check."""
    for field in fields(model):
        value = getattr(model, field.name)
        if field.name == "n_jobs":
            check_jobs(value)
        elif field.name != "verbose":  # for which scikit-learn's users pass numbers
            _check(field.name, value.item() if isinstance(value, np.generic) else value, field.type)


def _check(name: str, value: Any, annotation: Any) -> None:
    is_union = get_origin(annotation) in (Union, UnionType)
    kinds = get_args(annotation) if is_union else [annotation]
    choices = [choice for kind in kinds for choice in _choices(kind)]
    if all(map(_choices, kinds)):
        check_choice(name, value, choices)
    elif not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        if choices not in ([], [None]):
            name += f" (unless {' or '.join(map(repr, choices))})".replace("'", '"')
        for kind in kinds:
            if get_origin(kind) is Annotated:
                get_args(kind)[1](name, value)


def _choices(kind: Any) -> tuple[Any, ...]:
    """Return the values of a type, if it has only a few."""
    if get_origin(kind) is Literal:
        return get_args(kind)
    return (False, True) if kind is bool else (None,) if kind is NoneType else ()


def forget_fit(model: Any) -> None:
    """Delete the public attributes of an earlier fit, so that none outlasts the next."""
    for attribute in [key for key in vars(model) if key.endswith("_")]:
        delattr(model, attribute)


class ItemEstimator(BaseEstimator):
    """An estimator that takes a collection of sequences, trees, graphs or records."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags
