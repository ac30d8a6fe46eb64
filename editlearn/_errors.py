"""The errors that editlearn raises, and checks of simple arguments."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral, Real


@dataclass(frozen=True)
class Place:
    """An item as errors name it: ``Place("X[{}]", 3)`` reads ``X[3]``."""

    pattern: str
    index: int = 0

    @property
    def argument(self) -> str:
        """The name of the argument that holds the item."""
        return self.pattern.partition("[")[0]

    def __str__(self) -> str:
        return self.pattern.format(self.index)


class InputError(ValueError):
    """An argument, item or file cannot be used; the message says which, and what to do.

    Attributes
    ----------
    argument : str or None
        If the fault lies in an item, the argument that holds it, such as "X" or "queries".
    index : int or None
        That item's index, if the argument is a collection.
    """

    argument: str | None = None
    index: int | None = None

    def __init__(self, *parts: object) -> None:
        """Join the parts of a message. The first `Place` among them is the item at fault."""
        super().__init__("".join(map(str, parts)))
        self._parts = parts
        if place := next((part for part in parts if isinstance(part, Place)), None):
            self.argument = place.argument
            self.index = int(place.index) if "{}" in place.pattern else None


def renamed(error: InputError, rename: Callable[[Place], str | Place]) -> InputError:
    """Return the same error, with other names for the items that it speaks of."""
    if error.argument is None:
        return error
    return type(error)(*(rename(p) if isinstance(p, Place) else p for p in error._parts))


class InputTypeError(InputError, TypeError):
    """An input is of the wrong type."""


class TooLargeError(InputError):
    """A job was refused before it started, because it would not fit in memory."""


class TimeLimitError(TimeoutError):
    """An exact search ran out of time, so its result is not known to be the least."""


@contextmanager
def input_errors(name: str) -> Iterator[None]:
    """Raise the complaints of scikit-learn and NumPy about an input as our own errors."""
    try:
        yield
    except TypeError as error:
        raise InputTypeError(f"Cannot use {name}. {error}") from None
    except (ValueError, IndexError) as error:
        raise InputError(f"Cannot use {name}. {error}") from None


@contextmanager
def parse_errors(trouble: str, way_out: str) -> Iterator[None]:
    """Raise the failures of a library's parser as our own errors, and mute its warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and notes, which we skip
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # parsers raise whatever a malformed part happens to cause
        raise InputError(f"{trouble} ({brief(str(error) or error, 150)}). {way_out}") from None


def brief(value: object, limit: int = 60) -> str:
    """Quote a user's value in a message, cut to a readable length."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of `choices`."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        options = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {options}, not {brief(value)}.")


def check_integer(name: str, value: object, minimum: int) -> None:
    """Refuse a value that is not a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}, not {brief(value)}.")


def check_number(name: str, value: object, *, zero: bool = True, infinite: bool = False) -> float:
    """Return a non-negative number as a float; zero and infinity pass only where allowed."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (number >= 0 if zero else number > 0) or (math.isinf(number) and not infinite):
        wanted = ("" if infinite else "finite ") + ("non-negative" if zero else "positive")
        raise InputError(f"{name} must be a {wanted} number, not {brief(value)}.")
    return number
