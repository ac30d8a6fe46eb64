"""The figures, colours and plain text that all plots share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..display._text import printable, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # for any text of a user's
FILLS = {"match": "#f3f4f6", "substitute": "#fbe0a0", "delete": "#f6c3bf", "insert": "#b5e3d2"}
BLUE = "#2166ac"


def new_axes(width: float, height: float, columns: int = 1) -> Any:
    """Return the axes of a new figure, whose size is in inches."""
    from matplotlib import pyplot

    return pyplot.subplots(1, columns, figsize=(width, height), layout="constrained")[1]


def legend(owner: Any, handles: Sequence[Any], names: Sequence[object], **options: Any) -> None:
    """Add a legend. Names go in afterwards, as matplotlib may drop one that starts with ``_``."""
    box = owner.legend(handles, ["?"] * len(handles), frameon=False, **options)
    for label, name in zip(box.get_texts(), names, strict=True):
        label.set(text=shorten(printable(str(name)), 40), **PLAIN)


def frame(ax: Axes, x: str, y: str) -> None:
    """Give a chart its axis titles and a light grid."""
    ax.set(xlabel=x, ylabel=y, axisbelow=True)
    ax.grid(color="#e5e7eb")
    ax.spines[["top", "right"]].set_visible(False)
