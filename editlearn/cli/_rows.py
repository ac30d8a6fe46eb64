"""Rows of results on standard output, as TSV or JSON, written as they come."""

from __future__ import annotations

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._errors import InputError
from ..display._text import printable

# What ends a cell, or gives orders to a terminal; other invisible characters belong to words.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*(?![-+]\d*\.?\d*$)[-+=@].")
_NAME_WIDTH = 10  # in PHYLIP's format


def write_rows(
    header: Sequence[str], batches: Iterable[Iterable[Sequence[Any]]], as_json: bool
) -> None:
    """Write a table, or a JSON array with an object for each row, and flush after each batch.

    Nothing is written before the first batch is ready, so an early error leaves no output.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    for text in (_as_json if as_json else as_tsv)(header, batches):
        sys.stdout.write(text)
        sys.stdout.flush()


def as_tsv(header: Sequence[str], batches: Iterable[Iterable[Sequence[Any]]]) -> Iterator[str]:
    """Yield the text of a table, a batch at a time."""
    opening = _lines([header] if header else [])
    for rows in batches:
        yield opening + _lines(rows)
        opening = ""
    yield opening


def _lines(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def _as_json(header: Sequence[str], batches: Iterable[Iterable[Sequence[Any]]]) -> Iterator[str]:
    opening = "[\n"
    for rows in batches:
        if objects := [to_json(dict(zip(header, row, strict=True))) for row in rows]:
            yield opening + ",\n".join(objects)
            opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def phylip_names(ids: Sequence[str], path: object, relaxed: bool) -> list[str]:
    """Return distinct names, without the spaces and signs that would break a Newick tree."""
    names: dict[str, str] = {}
    for id in ids:
        if (name := re.sub(r"[\s()\[\]:;,']", "_", printable(id))) in names:
            raise InputError(
                f"{path}: {names[name]!r} and {id!r} would have one name in a tree. Rename one."
            )
        if len(name.encode()) > _NAME_WIDTH and not relaxed:
            raise InputError(
                f"{path}: PHYLIP's own programs take names of {_NAME_WIDTH} bytes at most, unlike "
                f"{id!r}. Shorten the names, or for programs that take longer ones, give "
                "--relaxed-phylip."
            )
        names[name] = id
    return list(names)


def write_phylip(names: Sequence[str], distances: Any) -> None:
    """Write a square matrix."""
    if distances.max() == math.inf:
        raise InputError("Some distances are infinite, which PHYLIP cannot hold. Allow all edits.")
    sys.stdout.write(f"{len(names):5}\n")
    for name, row in zip(names, distances, strict=True):
        padded = name + " " * (_NAME_WIDTH - len(name.encode()))
        sys.stdout.write(" ".join([padded, *(f"{d:.6f}" for d in row.tolist())]) + "\n")


def cell(value: Any) -> str:
    """Write a value so that neither a terminal nor a spreadsheet takes it for an order."""
    if isinstance(value, float):
        return f"{value:.10g}"
    text = _CONTROL.sub(lambda found: printable(found[0]), "" if value is None else str(value))
    return "'" + text if _FORMULA.match(text) else text


def to_json(value: Any) -> str:
    """Write strict JSON, which has no infinity: that becomes null."""
    try:
        return json.dumps(value, allow_nan=False, default=str)
    except ValueError:
        return json.dumps(_finite(value), default=str)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: Any) -> None:
    """Write one value as a line of JSON."""
    sys.stdout.write(to_json(value) + "\n")
