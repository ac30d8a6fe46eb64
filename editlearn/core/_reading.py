"""How a model's training file was read, and the refusal of items that were read otherwise."""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple

from .._errors import InputError, brief

ATTRIBUTE = "_reading"  # of a model; a file keeps it beside the model, and not in its state


class ModelReading(NamedTuple):
    """The hints that a model keeps, and the defaults of its day where those say nothing."""

    stored: dict[str, Any]
    defaults: dict[str, Any]

    @property
    def hints(self) -> dict[str, Any]:
        """The hints by which a file is read for the model."""
        return self.defaults | self.stored


class Origin(NamedTuple):
    """How some items were read."""

    stored: dict[str, Any]  # what a model that is fitted on them keeps
    asked: dict[str, Any]  # the options that shape items, as they were given
    applied: dict[str, Any]  # and the defaults that made a difference


class ReadItems(list[Any]):
    """The items of a file. A plain list could not be told again, as it has no weak references."""


_ORIGINS: dict[int, Origin] = {}


def with_origin(items: Any, origin: Origin) -> Any:
    """Return a list or an array whose origin is known for as long as it lives."""
    items = ReadItems(items) if isinstance(items, list) else items
    _ORIGINS[id(items)] = origin
    weakref.finalize(items, _ORIGINS.pop, id(items))
    return items


def reading_of(model: Any) -> ModelReading:
    """Return how the training items of a model, or of a pipeline's first step, were read."""
    if found := getattr(model, ATTRIBUTE, None):
        return found
    return reading_of(model.steps[0][1]) if hasattr(model, "steps") else ModelReading({}, {})


def keep_reading(model: Any, reading: ModelReading) -> None:
    """Replace the reading of a model; of a pipeline, in the step that items reach."""
    if hasattr(model, "steps") and hasattr(model.steps[0][1], "fit"):
        keep_reading(model.steps[0][1], reading)
    elif reading.hints:
        setattr(model, ATTRIBUTE, reading)
    else:
        vars(model).pop(ATTRIBUTE, None)


def check_reading(model: Any, X: Any, *, reset: bool = False) -> None:
    """Refuse items from `read_dataset` that a model's were not read like. `reset` notes how."""
    origin = _ORIGINS.get(id(X))
    if reset:
        keep_reading(model, ModelReading(origin.stored if origin else {}, {}))
        return
    if origin is None:
        return
    stored, defaults = reading_of(model)
    # Whoever overrides a default that was only assumed may know better.
    hints = {name: value for name, value in defaults.items() if name not in origin.asked} | stored
    if "keep_case" in hints:
        hints["ignore_case"] = False
    for name, value in (origin.applied | origin.asked).items():
        expected = hints.get(name, value)
        is_renamed = name == "features" and sorted(expected) != sorted(value)
        if expected != value and not is_renamed:
            raise InputError(
                f"These items were read with {name}={brief(value)}, but the model's with "
                f"{name}={brief(expected)}. Read them with read_dataset(path, like=model)."
            )
