"""Pen strokes as items: a string of directions, or a record of that, their places and size."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._errors import InputError, brief, check_integer
from ..core._record import Record, record_of
from ..runtime._arrays import Array
from ._paths import SIZE, code_paths
from ._places import place_code

FIELDS = "directions", "places", "log_size"
_FARTHEST = 1e150  # so that no length overflows


def stroke_code(strokes: Any, *, size: int = SIZE) -> str:
    """Describe what a pen drew as a string of directions, whatever its size, place and speed.

    The path is cut into steps of equal length. Each is a digit, as in `chain_code`: 0 east,
    1 north-east, and so on to 7 south-east. From one stroke to the next the pen is lifted, and its
    steps are the letters a to h instead. The order and direction of the strokes count.

    Parameters
    ----------
    strokes : array-like of shape (n, 2), or a list of them
        The positions (x, y) of the pen, with y downwards as on a screen. Further columns, such as
        time or pressure, are not used. A stroke of one point is a dot.
    size : int, default=20
        The steps along the longer side of the box round all the strokes. A whole word needs more.

    Returns
    -------
    str

    Examples
    --------
    >>> stroke_code([[(0, 0), (9, 0)], [(4.5, 0), (4.5, 9)]], size=4)  # a T
    '0000ee6666'
    """
    check_integer("size", size, 1)
    return code_paths(_as_paths(strokes), size)


def stroke_record(strokes: Any) -> Record:
    """Describe what a pen drew by its directions, its places and its size, as `read_dataset` does.

    `EditClassifier` knows such records. To compare them elsewhere, pass `stroke_costs`.

    Parameters
    ----------
    strokes : array-like of shape (n, 2), or a list of them
        As for `stroke_code`.

    Returns
    -------
    Record
        Its "directions" are the `stroke_code`. Its "places" are 40 points along the path, on a
        board of 7 by 7 squares round the ink: "c4/12" is on square c4 and heads for 12 o'clock,
        "b2~3" goes to the right with the pen lifted, and "d4." is a dot. Its "log_size" is the
        decimal logarithm of its longer side, or None for a single point.

    Examples
    --------
    >>> seven = stroke_record([(0, 0), (80, 0), (30, 100)])
    >>> seven["places"][::13], seven["log_size"]
    (('a6/3', 'e6/3', 'e3/7', 'c1/7'), 2.0)
    """
    return record_paths(_as_paths(strokes))


def record_paths(paths: list[Array], unit: float = 1.0) -> Record:
    """Return the record of some paths, whose points are (row, column)."""
    extent = unit * np.ptp(np.concatenate(paths), axis=0).max()
    fields = code_paths(paths), place_code(paths), round(np.log10(extent), 2) if extent else None
    return record_of(fields, FIELDS)


def is_drawing(item: object) -> bool:
    """Tell a record from `stroke_record` or `glyph_record`."""
    return isinstance(item, Record) and item.names == FIELDS


def directions_of(item: Any) -> Any:
    """Return the `stroke_code` of a drawing, which is short enough to show, or any other item."""
    return item["directions"] if is_drawing(item) else item


def _as_paths(strokes: Any) -> list[Array]:
    """Check a user's strokes, and return each as (row, column) points."""
    given = [*strokes] if np.iterable(strokes) and not isinstance(strokes, str) else []
    if hasattr(strokes, "columns") or not given or _is_point(given[0]):
        given = [strokes]
    return [_path(stroke, number) for number, stroke in enumerate(given)]


def _is_point(first: Any) -> bool:
    return not np.iterable(first) or not np.iterable(next(iter(first), ()))


def _path(stroke: Any, number: int) -> Array:
    try:
        points = np.asarray(stroke, float)
    except (TypeError, ValueError):
        points = np.zeros(0)
    if points.ndim != 2 or points.shape[1] < 2 or not len(points):
        raise InputError(f"Stroke {number} is {brief(stroke)}. Give a row (x, y) for each point.")
    if len(points) <= 3 and points.shape[1] > 4:
        raise InputError(f"Stroke {number} has a row for each axis. Give a row for each point.")
    if not (is_place := np.abs(points[:, :2]) < _FARTHEST).all():
        row = np.argwhere(~is_place)[0, 0]
        raise InputError(
            f"Point {row} of stroke {number} is {brief(points[row].tolist())}. Leave it out, or "
            "if the pen was lifted there, start another stroke."
        )
    return points[:, 1::-1]
