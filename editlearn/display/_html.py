"""Tables and scripts as HTML, for notebooks and pages. Users' text enters only through `text`."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

from ._text import Step, depths, fold, printable
from ._words import changed_words

_SHOWN_STEPS = 1500
_DEEPEST_INDENT = 24
_FOLDED_ROWS = 5000  # that a page holds; a browser lays out no more in a moment
_OPEN_SUBTREE = 12  # nodes; a larger one that comes or goes whole is folded under its root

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
.el .move { background: rgba(90, 110, 230, .24); }
.el .sides del { background: rgba(225, 60, 50, .35); text-decoration: none; }
.el .sides ins { background: rgba(20, 160, 110, .4); text-decoration: none; }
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
.el .sides summary, .el .sides .omitted { padding: .1em 1em; background: rgba(33, 102, 172, .1); }
.el .sides summary { cursor: pointer; }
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
    upright = ' class="upright"' if max(map(len, names)) > 5 else ""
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


def alignment(script: Sequence[Step]) -> str:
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
    tokens = " tokens" if any(end is not None and len(str(end)) > 1 for end in ends) else ""
    return f'<div class="steps{tokens}">{"".join(parts)}</div>'


def _column(step: Step) -> str:
    top, bottom = ("&ndash;" if end is None else text(end) for end in (step.source, step.target))
    title = f' title="{text(step)}"' if step.kind != "match" else ""
    return f'<span class="{step.kind}"{title}>{top}<br>{bottom}</span>'


def outlines(
    script: Sequence[Step],
    parents: tuple[Sequence[int], Sequence[int]],
    lines: tuple[Sequence[int], Sequence[int]] | None = None,
    names: Callable[[Any], tuple[str, str]] | None = None,
    limit: int | None = _SHOWN_STEPS,
    place: Callable[[Any], str] | None = None,
) -> str:
    """Return two trees side by side, indented, with the two ends of each step on one row.

    A subtree that moves is shown where it arrives, and its root also where it was. A fold
    names the `place` of the change that follows it.
    """
    levels, steps = [depths(side) for side in parents], script[:limit]
    moved = {step.source_index for step in script if step.kind == "move"}
    kinds = [
        "move" if step.kind == "match" and step.source_index in moved else step.kind
        for step in steps
    ]

    def cell(side: int, node: int | None, kind: str, label: str) -> str:
        if node is None:
            return '<div class="line"></div><div class="absent"></div>'
        indent = 0.5 + 1.2 * min(levels[side][node], _DEEPEST_INDENT)
        return (
            f'<div class="line">{lines[side][node] or "" if lines else ""}</div>'
            f'<div class="{kind}" style="padding-left:{indent:.1f}em">{label}</div>'
        )

    def row(k: int) -> str:
        step, ends = steps[k], [steps[k].source_index, steps[k].target_index]
        labels = _labels(step, *(names(step) if names else (str(step.source), str(step.target))))
        if step.kind == "move":
            to = f"line {lines[1][j]}" if lines and (j := ends[1]) and lines[1][j] else "elsewhere"
            labels[0], ends[1] = f"{labels[0]} <i>moves to {to}</i>", None
        return "".join(cell(side, ends[side], kinds[k], labels[side]) for side in (0, 1))

    changed = [kind != "match" for kind in kinds]
    inner = _inside_subtrees(steps, levels)
    rest = note(f"And {len(script) - len(steps):,} more steps.") if len(steps) < len(script) else ""
    return (
        side_by_side(
            row,
            changed,
            "nodes",
            numbered=lines is not None,
            inner=inner,
            place=place and (lambda k: place(steps[k])),
        )
        + rest
    )


def _labels(step: Step, old: str, new: str) -> list[str]:
    """Return the two labels of a step, with the words that change marked."""
    pieces = changed_words(old, new) if step.kind == "substitute" else None
    if pieces is None:
        return [text(old), text(new)]
    return [
        "".join(
            f"<{tag}>{text(piece[side])}</{tag}>" if piece[0] != piece[1] else text(piece[side])
            for piece in pieces
        )
        for side, tag in enumerate(["del", "ins"])
    ]


def _inside_subtrees(steps: Sequence[Step], levels: list[list[int]]) -> list[range]:
    """Return the long runs of steps that delete or insert the descendants of the step before."""
    runs, start, top = [], 0, None
    for k, step in enumerate([*steps, None]):
        place = None
        if step is not None and step.kind in ("delete", "insert"):
            side = int(step.kind == "insert")
            place = side, levels[side][(step.source_index, step.target_index)[side] or 0]
        if not (place and top and place[0] == top[0] and place[1] > top[1]):
            if k - start > _OPEN_SUBTREE:
                runs.append(range(start + 1, k))
            start, top = k, place
    return runs


def side_by_side(
    row: Callable[[int], str],
    changed: Sequence[bool],
    unit: str,
    *,
    numbered: bool,
    inner: Sequence[range] = (),
    place: Callable[[int], str] | None = None,
) -> str:
    """Lay out rows of four cells (a number and content, twice).

    Those far from changes are folded, and so are the `inner` runs. The longest folds of a large
    document are only counted.
    """
    far = fold(changed, 4 if len(changed) > 30 else len(changed))
    folds = {run: "unchanged" for hidden, run in far if hidden} | dict.fromkeys(inner, "more")
    by_length = sorted(folds, key=lambda run: (folds[run] == "unchanged", len(run)))
    totals = zip(by_length, accumulate(map(len, by_length)), strict=True)
    held = {run for run, total in totals if total <= _FOLDED_ROWS}

    def block(run: range) -> str:
        return "".join(f'<div class="row">{row(k)}</div>' for k in run)

    parts, start = [], 0
    for run in sorted(folds, key=lambda run: run.start):
        summary = f"{len(run):,} {folds[run]} {unit}"
        if place and folds[run] == "unchanged" and run.stop < len(changed):
            summary += f", and then {text(place(changed.index(True, run.stop)))}"
        parts.append(block(range(start, run.start)))
        if run in held:
            parts.append(f"<details><summary>{summary}</summary>{block(run)}</details>")
        else:
            parts.append(f'<div class="omitted">{summary}</div>')
        start = run.stop
    parts.append(block(range(start, len(changed))))
    return f'<div class="sides{" numbered" if numbered else ""}">{"".join(parts)}</div>'
