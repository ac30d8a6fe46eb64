"""Pictures of items: two sequences aligned, two trees mapped, and the outline of a glyph."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import InputTypeError, TooLargeError, brief, check_integer
from .._measure import as_measure
from ..core._script import EditScript
from ..display._text import depths, printable, shorten
from ..strings._encoding import is_sequence
from ..trees._tree import Tree
from ._style import BLUE, FILLS, PLAIN, legend, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_STEPS = 3000
_MOST_NODES = 400
_LETTER = 0.085  # the width in inches of a character


def alignment(
    a: Any, b: Any, costs: Any = None, *, width: int = 60, ax: Axes | None = None
) -> Axes:
    """Draw sequence `a` above sequence `b`, with the edits of a cheapest script in colour.

    Parameters
    ----------
    a, b : sequence
        Their alignment may have up to 3,000 columns.
    costs : EditCosts, or a fitted edit metric or classifier, optional
        Unit costs by default. A model aligns by its own `method` and `strand`.
    width : int, default=60
        The columns in one row of the picture; fewer if the symbols are words.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    check_integer("width", width, 1)
    if not is_sequence(a):
        raise InputTypeError(f"a is {brief(a)}, not a sequence. For trees, use tree_mapping.")
    script = as_measure(costs).script(a, b)
    _check_size(len(script), _MOST_STEPS, "columns")
    pairs = [
        ["-" if s is None else _name(s) for s in (step.source, step.target)] for step in script
    ]
    cell = 1 + max((len(name) for pair in pairs for name in pair), default=1)
    columns = max(min(2 * width // cell, len(script)), 1)
    rows = max(math.ceil(len(script) / columns), 1)
    if ax is None:
        ax = new_axes(max(columns * cell * _LETTER + 0.2, 4.5), 0.65 * rows + 0.7)
    row, column = np.divmod(np.arange(len(script)), columns)
    fills = [FILLS[step.kind] for step in script]
    ax.bar(column, 2, 1, 3 * row - 0.5, color=fills, edgecolor="white", linewidth=0.5)
    for x, y, pair in zip(column, 3 * row, pairs, strict=True):
        for offset, name in enumerate(pair):
            ax.text(x, y + offset, name, ha="center", va="center", family="monospace", **PLAIN)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(3 * rows - 1.2, -0.8))
    _caption(ax, script)
    return ax


def tree_mapping(
    a: Tree, b: Tree, costs: Any = None, *, method: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw two trees facing each other, with a line from each node of `a` to the one it becomes.

    Parameters
    ----------
    a, b : Tree
        Of up to 400 nodes together.
    costs : EditCosts, or a fitted edit metric or classifier, optional
        Unit costs by default.
    method : {"general", "selkow", "unordered"}, optional
        By default that of the metric, or else "general".
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not isinstance(a, Tree) or not isinstance(b, Tree):
        raise InputTypeError("a and b must be Trees. For sequences, use alignment.")
    _check_size(len(a) + len(b), _MOST_NODES, "nodes")
    measure = as_measure(costs)
    script: Any = measure.but(method=method or measure.method).script(a, b)
    # Each step of the script has a row, so the lines of the mapping are level and never cross.
    names = [[_name(label) for label in tree.labels] for tree in (a, b)]
    indents = [3 * np.array(depths(tree.parents)) for tree in (a, b)]
    left, right = (max(indents[k] + list(map(len, names[k]))) + 2 for k in (0, 1))
    total = max(left + right + 8, 48)
    if ax is None:
        ax = new_axes(min(total * _LETTER + 0.2, 24), 0.26 * len(script) + 0.8)
    ends = [(step.source_index, step.target_index) for step in script]
    xs = indents[0], total - indents[1]
    for side, tree in enumerate((a, b)):
        rows = [row for row, nodes in enumerate(ends) if nodes[side] is not None]
        inwards = -1 if side else 1
        for node, (x, y, parent) in enumerate(zip(xs[side], rows, tree.parents, strict=True)):
            if parent >= 0:
                stem = xs[side][parent] + 0.5 * inwards
                ax.plot([stem, stem, x], [rows[parent], y, y], color="#6b7280", linewidth=1)
            box = {"boxstyle": "round,pad=0.25", "fc": FILLS[script[y].kind], "ec": "#9ca3af"}
            label = ax.text(x, y, names[side][node] or " ", bbox=box, size=9, **PLAIN)
            label.set(ha="right" if side else "left", va="center", family="monospace")
    mapped = [(row, xs[0][i], xs[1][j]) for row, (i, j) in enumerate(ends) if None not in (i, j)]
    ax.hlines(*np.reshape(mapped, (-1, 3)).T, color=BLUE, linestyle=":", linewidth=1)
    ax.set(xlim=(-1, total + 1), ylim=(len(script) - 0.3, -0.7))
    _caption(ax, script)
    return ax


def _name(symbol: object) -> str:
    return shorten(printable(str(symbol)), 24)


def _check_size(size: int, most: int, unit: str) -> None:
    if size > most:
        raise TooLargeError(
            f"The picture would have {size:,} {unit}, and the limit is {most:,}. Draw a part, or "
            "write a page with `editlearn diff --html`."
        )


def _caption(ax: Axes, script: EditScript) -> None:
    from matplotlib.patches import Patch

    ax.set_axis_off()
    ax.set_title(f"distance {script.cost:.4g}", loc="left", size=10)
    kinds = ["substitute", "delete", "insert"]
    swatches = [Patch(color=FILLS[kind]) for kind in kinds]
    place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    legend(ax, swatches, kinds, ncols=3, fontsize=9, handlelength=1, columnspacing=1, **place)
