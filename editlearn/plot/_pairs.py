"""An item beside another on a page: aligned, and drawn if they are shapes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core._script import EditScript, as_html
from ..shapes._paths import DOWN, LIFTED, corners
from ..shapes._strokes import is_drawing
from ._shapes import as_svg


def compared(item: Any, other: Any, script: EditScript | None, caption: str, glyphs: bool) -> str:
    """Return two items and the script between them, under a caption that is already HTML."""
    view = caption + ("" if script is None or is_drawing(item) else as_html(script))
    shapes = [each for each in (item, other) if glyphs and is_code(each)]
    is_whole = script and shapes and (is_drawing(item) or _covers(script, item, other))
    drawn = "".join(as_svg(shape, script if is_whole else None) for shape in shapes)
    return f'<div class="comparison">{drawn}<div>{view}</div></div>'


def _covers(script: EditScript, item: str, other: str) -> bool:
    return (script.source_span, script.target_span) == ((0, len(item)), (0, len(other)))


def is_code(item: Any) -> bool:
    return is_drawing(item) or (
        isinstance(item, str) and len(item) > 3 and not item.strip(DOWN + LIFTED)
    )


def are_codes(items: Any) -> bool:
    """Tell the codes of shapes from other digits: they close, or seldom turn sharply."""
    if is_drawing(items[0]):
        return True
    if not all(map(is_code, items)):
        return False
    paths = [corners(item) for item in items]
    steps = np.concatenate([np.diff(points, axis=0)[drawn] for points, drawn in paths])
    is_smooth = len(steps) > 20 and np.mean(np.sum(steps[1:] * steps[:-1], axis=1) > 0.3) > 0.75
    return is_smooth or all(np.array_equal(p, p.round()) and not p[-1].any() for p, _ in paths)
