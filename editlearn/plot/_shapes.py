"""Codes of glyphs and strokes, drawn for matplotlib and for pages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import InputError
from ..core._record import Record
from ..core._script import EditScript
from ..runtime._arrays import Array
from ..shapes._paths import corners
from ..shapes._strokes import directions_of, is_drawing
from ._style import BLUE, legend, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKS = {"substitute": "#e69f00", "delete": "#d6322a", "insert": "#009e73"}
_LIFTED = "#9ca3af"


def contour(
    code: str | Record | Iterable[int], *, script: EditScript | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the outlines or strokes that a code describes, with a dot where it starts.

    Parameters
    ----------
    code : str, Record or iterable of int
        The code or the record of a glyph or of strokes. A lifted pen is dotted.
    script : EditScript, optional
        A script from or to this code. The steps that it edits are marked.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    points, drawn, marks = _traced(code, script)
    if ax is None:
        ax = new_axes(2.5, 2.5)
    if drawn.all() and np.allclose(points[-1], 0):
        ax.fill(*points.T, color=BLUE, alpha=0.12, linewidth=0)
    for k, (is_drawn, run) in enumerate(_runs(points, drawn.tolist() or [True])):
        style: Any = {"color": BLUE} if is_drawn else {"color": _LIFTED, "ls": ":", "zorder": 1.5}
        ax.plot(*run.T, **style, marker="" if k else "o", markevery=[0])
    wide: dict[str, Any] = {"linewidth": 6, "alpha": 0.7, "zorder": 1, "solid_capstyle": "butt"}
    lines = {
        kind: ax.plot(*run.T, color=_MARKS[kind], **wide)[0]
        for kind, run in _runs(points, marks)
        if kind in _MARKS
    }
    if lines:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": 2, "fontsize": 9}
        legend(ax, [*lines.values()], [*lines], **place)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def as_svg(code: str | Record, script: EditScript | None) -> str:
    """Draw a code for a page."""
    points, drawn, marks = _traced(code, script)
    points = points * (1, -1)
    (x, y), (width, height) = points.min(axis=0) - 1, np.ptp(points, axis=0) + 2
    styles = [
        (f"stroke:{_MARKS[kind]};stroke-width:5", run)
        for kind, run in _runs(points, marks)
        if kind in _MARKS
    ]
    dotted = f"stroke:{_LIFTED};stroke-dasharray:1 2"
    runs = sorted(_runs(points, drawn.tolist()), key=lambda each: each[0])  # ink on top
    styles += (("" if down else dotted, run) for down, run in runs)
    lines = (
        f'<polyline style="{style}" points="{" ".join(f"{a:.1f},{b:.1f}" for a, b in run)}"/>'
        for style, run in styles
    )
    return f'<svg viewBox="{x:.1f} {y:.1f} {width:.1f} {height:.1f}">{"".join(lines)}</svg>'


def _traced(code: Any, script: Any) -> tuple[Array, Array, list[str]]:
    """Return the corners of a code, which steps are drawn, and what a script does to each."""
    steps = [*directions_of(code)]
    points, drawn = corners(steps)
    if is_drawing(code):
        script = script and [step for step in script if getattr(step, "field", 0) == 0]
        points = points * (code["log_size"] is not None)  # a dot has a step, but no extent
    return points, drawn, _marks(steps, script)


def _marks(code: Iterable[Any], script: EditScript | None) -> list[str]:
    """Return what a script does to each step of a code, which is its source or else its target."""
    for side in ("source", "target") if script is not None else ():
        steps = [step for step in script or () if getattr(step, f"{side}_index") is not None]
        if [str(getattr(step, side)) for step in steps] == [*map(str, code)]:
            return [step.kind for step in steps]
    if script is not None:
        raise InputError("This script is neither from nor to the whole of this code.")
    return []


def _runs(points: Array, kinds: list[Any]) -> Iterator[tuple[Any, Array]]:
    start = 0
    for kind, steps in groupby(kinds):
        stop = start + len([*steps])
        yield kind, points[start : stop + 1]
        start = stop
