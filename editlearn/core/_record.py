"""An item with several fields."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

import numpy as np

from .._errors import InputError


class Record:
    """An item with fields, such as a name and a city, or the two chains of a receptor.

    The distance of two records is the sum of those of their fields, taken in order. Learners give
    each field costs of its own, whose size is that field's weight: their symbols are tuples of
    (field number, symbol). Costs of plain symbols, such as BLOSUM62's, apply to every field.

    A row of a DataFrame with several columns is a record too.

    Parameters
    ----------
    *fields : sequence, number or None
        Text, or a list of tokens, is compared by edits. Two numbers are ``ln(1 + |a - b|)`` edits
        of the symbol "number" apart. A missing field (None, NaN or "") is no evidence: in the
        first record it costs next to nothing, and in the second half of deleting the first's.
    **named
        Fields with names, which explanations then use.

    Attributes
    ----------
    fields : tuple
    names : tuple of str or None

    Examples
    --------
    >>> from editlearn import distance
    >>> distance(Record("Cafe Rouge", "Leeds"), Record("Cafe Rogue", "Leds"))
    3.0
    """

    __slots__ = ("fields", "names")

    def __init__(self, /, *fields: Any, **named: Any) -> None:
        if bool(fields) == bool(named):
            raise InputError("A record needs at least one field. Name all its fields, or none.")
        self.fields: tuple[Any, ...] = tuple(map(_plain, fields or named.values()))
        self.names: tuple[str, ...] | None = tuple(named) or None

    def __getitem__(self, field: int | str) -> Any:
        if isinstance(field, str):
            return dict(zip(self.names or (), self.fields, strict=False))[field]
        return self.fields[field]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        """Be one element of an array, and not a row of it."""
        box = np.empty((), object)
        box.fill(self)
        return box

    def __eq__(self, other: object) -> bool:
        return self.fields == other.fields if isinstance(other, Record) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.fields)

    def __repr__(self) -> str:
        keys = [f"{name}=" for name in self.names] if self.names else [""] * len(self)
        return f"Record({', '.join(f'{k}{v!r}' for k, v in zip(keys, self, strict=True))})"


def record_of(fields: Iterable[Any], names: tuple[str, ...] | None) -> Record:
    """Make a record whose names are headers, which unlike keywords may repeat."""
    record = Record(*fields)
    record.names = names
    return record


def is_record(item: object) -> bool:
    """Tell a record, or one row of a DataFrame."""
    return isinstance(item, Record) or (hasattr(item, "iloc") and getattr(item, "ndim", 0) == 1)


def as_record(item: Any) -> Record:
    """Return a record, or the row of a DataFrame as one."""
    return item if isinstance(item, Record) else record_of(item, tuple(map(str, item.index)))


def is_missing(value: object) -> bool:
    """Tell whether a value is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _plain(field: Any) -> Any:
    if type(field) is str:
        return field
    if isinstance(field, np.ndarray | np.generic):
        field = (field.astype("M8[us]") if field.dtype.kind == "M" else field).tolist()
    if is_missing(field):
        return None
    if isinstance(field, bool | datetime.date | datetime.time):
        return str(field).removesuffix(" 00:00:00")  # pandas has dates only with a time
    if isinstance(field, Number) and not isinstance(field, int | complex):
        return float(field)  # type: ignore[arg-type]
    return tuple(field) if isinstance(field, list) else field
