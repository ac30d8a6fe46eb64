"""Pen strokes as strings of directions."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._errors import InputError, brief, check_integer
from ..runtime._arrays import Array
from ._paths import SIZE, code_paths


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
    given = [*strokes] if np.iterable(strokes) and not isinstance(strokes, str) else []
    if hasattr(strokes, "columns") or not given or _is_point(given[0]):
        given = [strokes]
    paths = [_path(stroke, number) for number, stroke in enumerate(given)]
    return code_paths(paths, size)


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
    if not np.isfinite(points[:, :2]).all():
        row = np.argwhere(~np.isfinite(points[:, :2]))[0, 0]
        raise InputError(
            f"Point {row} of stroke {number} is {brief(points[row].tolist())}. Leave it out, or "
            "if the pen was lifted there, start another stroke."
        )
    return points[:, 1::-1]
