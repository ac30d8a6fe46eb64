"""Pen strokes from JSON, as codes."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from ..._errors import InputError
from ...shapes._strokes import stroke_code

STROKE_KEYS = ("strokes", "drawing")


def of_json(value: Any, key: str, where: str) -> str:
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
    return coded(strokes, where)


def coded(strokes: Any, where: str) -> str:
    """Return the item for some strokes."""
    try:
        return stroke_code(strokes)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
