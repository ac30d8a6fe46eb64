"""Costs and scripts as HTML, for notebooks and pages. Users' text enters only through `text`."""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ._text import depths, fold, notable_symbols, printable, submatrix, symbol_name

if TYPE_CHECKING:
    from ..core._costs import EditCosts
    from ..core._script import EditOperation, EditScript

_SHOWN_SYMBOLS = 26
_SHOWN_STEPS = 1500
_DEEPEST_INDENT = 24

# Colours are translucent, so that they suit light and dark backgrounds alike.
STYLE = """
.el .note { opacity: .7; font-size: .9em; margin: .4em 0; }
.el .scroll { overflow-x: auto; }
.el .heat { border-collapse: collapse; font-size: 12px; font-variant-numeric: tabular-nums; }
.el .heat tr { background: none; }
.el .heat td, .el .heat th { padding: 4px 6px; text-align: center; white-space: pre; border: 0; }
.el .heat tbody th { text-align: right; }
.el .heat .upright { vertical-align: bottom; }
.el .heat .upright span { writing-mode: vertical-rl; transform: rotate(180deg); }
.el .heat .deep { color: #fff; }
.el .substitute { background: rgba(240, 170, 0, .3); }
.el .delete { background: rgba(225, 60, 50, .24); }
.el .insert { background: rgba(20, 160, 110, .26); }
.el .steps, .el .sides { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
.el .steps { display: flex; flex-wrap: wrap; row-gap: .6em; }
.el .steps span { white-space: pre; text-align: center; padding: 0 1px; }
.el .steps.tokens span { padding: 0 .4em; }
.el .steps .skipped { padding: 0 .8em; opacity: .6; align-self: center; }
.el .sides .row { display: grid; grid-template-columns: repeat(2, auto minmax(0, 1fr)); }
.el .sides .row > div { padding-right: .5em; white-space: pre-wrap; overflow-wrap: anywhere; }
.el .sides .line:not(:empty), .el .sides.numbered .line { width: 3.5em; padding-right: 1em; }
.el .sides .line { text-align: right; opacity: .5; user-select: none; }
.el .sides .absent { background: rgba(128, 128, 128, .08); }
.el .sides summary { padding: .1em 1em; cursor: pointer; background: rgba(33, 102, 172, .1); }
"""


def text(value: object) -> str:
    """Return a value as HTML that shows it, and does nothing else."""
    return html.escape(printable(str(value)))


def note(message: str) -> str:
    """Return a line of small print."""
    return f'<p class="note">{text(message)}</p>'


def for_notebook(body: str) -> str:
    """Wrap a fragment with its style, and keep MathJax from reading ``$a$`` as a formula."""
    return f'<div class="el tex2jax_ignore mathjax_ignore"><style>{STYLE}</style>{body}</div>'


def heat_table(names: Sequence[str], cells: Iterable[Iterable[tuple[str, float]]]) -> str:
    """Return a square table. Each cell is its text, and a depth of colour from 0 to 1."""
    upright = ' class="upright"' * (max(map(len, names)) > 5)
    head = "".join(f"<th{upright}><span>{text(name)}</span></th>" for name in names)
    rows = "".join(
        f"<tr><th>{text(name)}</th>{''.join(_heat_cell(*cell) for cell in row)}</tr>"
        for name, row in zip(names, cells, strict=True)
    )
    table = f"<thead><tr><th></th>{head}</tr></thead><tbody>{rows}</tbody>"
    return f'<div class="scroll"><table class="heat">{table}</table></div>'


def _heat_cell(content: str, depth: float) -> str:
    deep = ' class="deep"' if depth > 0.65 else ""
    return f'<td{deep} style="background:rgba(33,102,172,{depth:.2f})">{text(content)}</td>'


def cost_table(costs: EditCosts, symbols: Sequence[Hashable] | None = None) -> str:
    """Return a heat map of costs, in which cheap edits stand out."""
    symbols = notable_symbols(costs, _SHOWN_SYMBOLS) if symbols is None else symbols
    matrix = submatrix(costs, symbols)
    coloured = np.isfinite(matrix) & ~np.eye(len(matrix), dtype=bool)
    depth = np.zeros(matrix.shape)
    if coloured.any() and (spread := np.ptp(matrix[coloured])):
        depth[coloured] = 0.9 * ((matrix[coloured].max() - matrix[coloured]) / spread) ** 1.5
    digits = 2 if len(symbols) < 16 else 1
    cells = [
        [("" if math.isnan(cost) else f"{cost:.{digits}f}", shade) for cost, shade in row]
        for row in np.dstack([matrix, depth]).tolist()
    ]
    caption = "The cost of turning the row's symbol into the column's; darker is cheaper."
    if len(symbols) < len(costs.alphabet):
        caption += f" Of {len(costs.alphabet):,} symbols, {len(symbols)} are shown."
    if costs.gap_open:
        caption += f" Opening a gap costs {costs.gap_open:.3g} more."
    return heat_table([symbol_name(s) for s in (None, *symbols)], cells) + note(caption)


def alignment(script: EditScript) -> str:
    """Return the source above the target, with long runs of matches counted and not shown."""
    changed = [step.kind != "match" for step in script]
    parts: list[str] = []
    for hidden, run in fold(changed, 20 if len(script) > 400 else len(script)):
        room = _SHOWN_STEPS - len(parts)
        if hidden:
            parts.append(f'<span class="skipped">{len(run):,} matches</span>')
        else:
            parts += (_column(script[k]) for k in run[: max(room, 0)])
            if len(run) > room:
                left = len(script) - run.start - max(room, 0)
                parts.append(f'<span class="skipped">and {left:,} more steps</span>')
                break
    ends = (end for step in script[:_SHOWN_STEPS] for end in (step.source, step.target))
    tokens = " tokens" * any(end is not None and len(str(end)) > 1 for end in ends)
    return f'<div class="steps{tokens}">{"".join(parts)}</div>'


def _column(step: EditOperation) -> str:
    top, bottom = ("&ndash;" if end is None else text(end) for end in (step.source, step.target))
    title = f' title="{text(step)}"' * (step.kind != "match")
    return f'<span class="{step.kind}"{title}>{top}<br>{bottom}</span>'


def outlines(
    script: EditScript,
    parents: tuple[Sequence[int], Sequence[int]],
    lines: tuple[Sequence[int], Sequence[int]] | None = None,
    names: Callable[[EditOperation], tuple[str, str]] | None = None,
    limit: int | None = _SHOWN_STEPS,
) -> str:
    """Return two trees side by side, indented, with the two ends of each step on one row."""
    levels = [depths(side) for side in parents]
    steps, rows = script[:limit], []
    for step in steps:
        cells, labels = [], names(step) if names else (step.source, step.target)
        for side, node in enumerate((step.source_index, step.target_index)):
            if node is None:
                cells.append('<div class="line"></div><div class="absent"></div>')
                continue
            indent = 0.5 + 1.2 * min(levels[side][node], _DEEPEST_INDENT)
            cells.append(
                f'<div class="line">{lines[side][node] or "" if lines else ""}</div>'
                f'<div class="{step.kind}" style="padding-left:{indent:.1f}em">'
                f"{text(labels[side])}</div>"
            )
        rows.append("".join(cells))
    changed = [step.kind != "match" for step in steps]
    rest = note(f"And {len(script) - len(steps):,} more steps.") * (len(steps) < len(script))
    return side_by_side(rows, changed, "nodes", numbered=lines is not None) + rest


def side_by_side(rows: Sequence[str], changed: Sequence[bool], unit: str, *, numbered: bool) -> str:
    """Lay out rows of four cells (a number and content, twice), and fold those far from changes."""
    parts = []
    for hidden, run in fold(changed, 4 if len(rows) > 30 else len(rows)):
        block = "".join(f'<div class="row">{rows[k]}</div>' for k in run)
        summary = f"<summary>{len(run):,} unchanged {unit}</summary>"
        parts.append(f"<details>{summary}{block}</details>" if hidden else block)
    return f'<div class="sides{" numbered" * numbered}">{"".join(parts)}</div>'
