"""A collection of records as flat arrays, and each of its fields as a collection of sequences."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from .._errors import InputError, InputTypeError, Place, brief
from ..core._costs import EditCosts
from ..core._encoded import Encoded, offsets_of
from ..core._record import Record, as_record
from ..runtime._arrays import Array
from ..strings._encoding import encode, is_sequence

NUMBER = "number"  # the one symbol of a numeric field


@dataclass(frozen=True, eq=False)
class Records(Encoded):
    """Each record as its fields end to end, in symbols that are (field number, symbol)."""

    starts: Array  # in `symbols`, of each field's own, and their end
    numbers: Array  # by record and field; 0 where there is none
    kinds: tuple[str | None, ...]  # of each field: "text", "a number", or None if always missing
    names: tuple[str, ...] | None

    @classmethod
    def of(cls, items: list[Any], name: str) -> Records:
        """Check and encode some records."""
        records = as_records(items, name)
        columns = [
            [record.fields[k] for record in records]
            for k in range(len(records[0]) if records else 0)
        ]
        kinds = tuple(_kind(column, k, name) for k, column in enumerate(columns))
        numbers, fields = np.zeros((len(records), len(columns))), []
        for k, column in enumerate(columns):
            if kinds[k] == "a number":
                numbers[:, k] = [value or 0 for value in column]
                column = [None if value in (None, "") else [NUMBER] for value in column]
            fields.append(encode(["" if value is None else value for value in column], name))
        symbols = tuple((k, symbol) for k, field in enumerate(fields) for symbol in field.symbols)
        starts, none = offsets_of(np.array([len(f.symbols) for f in fields])), np.zeros(0, int)
        codes = np.concatenate([none, *(f.codes + starts[k] for k, f in enumerate(fields))])
        owners = np.concatenate([none, *(field.owners for field in fields)])
        codes = codes[np.argsort(owners, kind="stable")].astype(np.int32)
        offsets = offsets_of(np.bincount(owners, minlength=len(records)))
        names = records[0].names if records else None
        return cls(name, symbols, codes, offsets, starts, numbers, kinds, names)

    @cached_property
    def _fields(self) -> list[Encoded]:
        owners, found = self.owners, []
        for start, end in pairwise(self.starts.tolist()):
            own = (self.codes > start) & (self.codes <= end)
            offsets = offsets_of(np.bincount(owners[own], minlength=len(self)))
            found.append(
                Encoded(self.name, self.symbols[start:end], self.codes[own] - start, offsets)
            )
        return found

    def field(self, k: int, costs: EditCosts) -> Encoded:
        """Return one field of each record, in the symbols that these costs know it by."""
        if not len(self):
            return encode([], self.name)
        field: Any = self._fields[k]
        return field if by_field(costs) else replace(field, symbols=[s[1] for s in field.symbols])

    def lack(self, k: int) -> Array:
        """Mark the records in which a field is missing."""
        return self._fields[k].sizes == 0 if len(self) else np.zeros(0, bool)

    def values(self, k: int) -> Array:
        """Return one numeric field of each record."""
        return self.numbers[:, k] if len(self) else np.zeros(0)

    @property
    def amounts(self) -> Array:
        fields = np.searchsorted(self.starts, self.codes) - 1
        is_number = np.array([kind == "a number" for kind in self.kinds], bool)[fields]
        return np.where(is_number, self.numbers[self.owners, fields], 1.0)

    def take(self, indices: Array) -> Self:
        return replace(super().take(indices), numbers=self.numbers[indices])

    def _content(self, index: int) -> Hashable:
        return super()._content(index), self.numbers[index].tobytes()


def by_field(costs: EditCosts) -> bool:
    """Tell whether costs price the symbols of each field apart, or else all fields alike."""
    return all(isinstance(s, tuple) and len(s) == 2 and type(s[0]) is int for s in costs.alphabet)


def as_records(items: list[Any], name: str) -> list[Record]:
    """Return records that all have the same fields."""
    records = list(map(as_record, items))
    for index, record in enumerate(records):
        if len(record.fields) != len(records[0].fields) or record.names != records[0].names:
            sides = ((len(each), each.names) for each in (record, records[0]))
            check_fields(Place(name, index), Place(name, 0), *sides)
    return records


def check_fields(one: Place | str, other: Place | str, *sides: tuple[int, Any]) -> None:
    """Refuse records, given by their widths and names, whose fields cannot be taken in order."""
    (width, names), (other_width, other_names) = sides
    if width != other_width:
        problem = f" has {width} field{'' if width == 1 else 's'} but ", f" has {other_width}."
    elif any(n in (other_names or ()) and other_names[k] != n for k, n in enumerate(names or ())):
        problem = f" has the fields {brief(names)} but ", f" has {brief(other_names)}."
    else:
        return
    advice = " Give the same fields in the same order, with None for one that is missing."
    raise InputError(one, problem[0], other, problem[1] + advice)


def common_kinds(sources: Records, targets: Records) -> list[str | None]:
    """Return the kind of each field of two collections, which must agree."""
    if not (len(sources) and len(targets)):
        return list(sources.kinds or targets.kinds)
    one, other = Place(sources.name, 0), Place(targets.name, 0)
    check_fields(one, other, *((len(side.kinds), side.names) for side in (sources, targets)))
    pairs = list(zip(sources.kinds, targets.kinds, strict=True))
    for k, (ours, theirs) in enumerate(pairs):
        if ours and theirs and ours != theirs:
            raise _mixed(k, one, ours, other, theirs)
    return [ours or theirs for ours, theirs in pairs]


def _kind(column: Sequence[Any], k: int, name: str) -> str | None:
    if set(map(type, column)) <= {str, type(None)}:
        return "text" if any(column) else None
    firsts: dict[str, Place] = {}
    for index, value in enumerate(column):
        if isinstance(value, int | float) and math.isfinite(value):
            firsts.setdefault("a number", Place(name, index))
        elif not (value is None or is_sequence(value)):
            raise InputTypeError(
                Place(name, index),
                f" has {brief(value)} in field {k}, but a field is text, a list of tokens, a "
                "finite number or None.",
            )
        elif value and "text" not in firsts:
            firsts["text"] = Place(name, index)
    if len(firsts) > 1:
        raise _mixed(k, firsts["text"], "text", firsts["a number"], "a number")
    return next(iter(firsts), None)


def _mixed(k: int, one: Place, kind: str, other: Place, other_kind: str) -> InputError:
    return InputTypeError(
        f"Field {k} is {kind} in ",
        one,
        f" but {other_kind} in ",
        other,
        ". Make it the same in all; read codes such as postcodes as text.",
    )
