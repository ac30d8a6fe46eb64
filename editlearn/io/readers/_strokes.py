"""Pen strokes from JSON, and the items that strokes make."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from ..._errors import InputError
from ...core._record import Record
from ...shapes._strokes import stroke_code, stroke_record
from ._hints import Hints

STROKE_KEYS = ("strokes", "drawing")


def of_json(value: Any, key: str, where: str, hints: Hints) -> str | Record:
    """Code strokes whose points are lists or objects. Quick Draw's "drawing" lists axes."""

    def plain(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        x, y = part.get("x"), part.get("y")
        are_axes = isinstance(x, list) and isinstance(y, list)
        return [*zip_longest(x, y)] if are_axes else [x, y]  # type: ignore[arg-type]

    strokes = [[*map(plain, each)] if isinstance(each, list) else plain(each) for each in value]
    if key == "drawing":
        try:
            strokes = [[*zip(*axes[:2], strict=True)] for axes in strokes]
        except (TypeError, ValueError):
            raise InputError(
                f"{where}: each stroke of a drawing must be [[x...], [y...]]."
            ) from None
    return coded(strokes, where, hints)


def coded(strokes: Any, where: str, hints: Hints) -> str | Record:
    """Return the item for some strokes."""
    try:
        return (stroke_code if hints.shapes == "directions" else stroke_record)(strokes)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
