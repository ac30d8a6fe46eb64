"""Explanations, and the landmarks of a sparse classifier, as HTML pages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._errors import TooLargeError
from ..classify._explanation import Explanation, Landmark, balance, described, introduction, verdict
from ..core._cost_views import heat_map
from ..core._costs import EditCosts
from ..display._html import note, text
from ..display._text import depths, sketch, symbol_name
from ..trees._tree import Tree
from ._page import KEY, page
from ._pairs import are_codes, compared, is_code
from ._shapes import as_svg

_SHOWN_NODES = 40
_HOW_TO_READ = (
    "The model compares an item with a few training items, its landmarks. Being nearer to one than "
    'is typical ("like") speaks for some classes, and being further ("unlike") for others. Each '
    "percentage is a landmark's share of all that speaks for the class."
)


def explanation_page(title: str, cases: Sequence[tuple[str, Any, Explanation]], total: int) -> str:
    """Return a page with a card for each case: an id, an item and why it got its class."""
    known = [example.item for *_, why in cases for example in why.examples]
    glyphs = bool(known) and are_codes(known[:20])
    body = f"<p>{text(_HOW_TO_READ)}</p>" if any(why.contributions for *_, why in cases) else ""
    first = f"The first {len(cases)} of {total:,} items. " if len(cases) < total else ""
    body += note(f"{first}In each pair, the new item is above or on the left.") + KEY
    return page(title, body + "".join(_card(*case, glyphs) for case in cases))


def _card(name: str, item: Any, why: Explanation, glyphs: bool) -> str:
    spelled = None if glyphs or isinstance(item, Tree) else sketch(item, 40)
    heading = f"Item {name}" + (f" ({spelled})" if spelled and spelled != name else "")
    parts = [f"<h3>{text(heading)}. {text(verdict(why))}</h3><p>{text(introduction(why))}</p>"]
    for example in why.examples:
        caption = text(described(example, spelled=spelled is not None))
        if why.contributions:
            share = example.contribution / why.evidence
            bar = f'<span class="share" style="width:{20 * share:.1f}em"></span>'
            caption = f"<b>{share:.0%}</b>{bar}{caption}"
        try:
            script = example.script
        except TooLargeError:
            script, caption = None, caption + note("The two are too large to align.")
        parts.append(compared(item, example.item, script, f"<div>{caption}</div>", glyphs))
    return f'<div class="card">{"".join([*parts, *map(note, balance(why))])}</div>'


def model_page(
    title: str, summary: str, groups: dict[Any, list[Landmark]], costs: EditCosts | None
) -> str:
    """Return a page with every landmark under its class, and then the costs."""
    glyphs = are_codes([landmark.item for group in groups.values() for landmark in group][:20])
    body = f"<p>{text(summary)}</p>"
    for label, group in groups.items():
        cards = "".join(
            f'<div class="card"><b>{landmark.weights[label]:+z.2f}</b>'
            f"{_drawn(landmark.item, glyphs)}{note(f'id {landmark.id}')}</div>"
            for landmark in group
        )
        cards = cards or note("It has no landmark, and is known by those of other classes.")
        body += f'<h2>Class {text(label)}</h2><div class="landmarks">{cards}</div>'
    if costs is not None and costs.alphabet:
        body += f"<h2>Costs</h2>{heat_map(costs)}"
    return page(title, body)


def _drawn(item: Any, glyphs: bool) -> str:
    if glyphs and is_code(item):
        return as_svg(item, None)
    if isinstance(item, Tree):
        return "<pre>{}</pre>".format("\n".join(map(text, _branches(item))))
    return f"<div>{text(sketch(item, 300) or '')}</div>"


def _branches(tree: Tree) -> list[str]:
    """Draw a tree as lines of text, a node on each."""
    last = {parent: node for node, parent in enumerate(tree.parents)}
    lines, stems = [], list[str]()
    for node, depth in enumerate(depths(tree.parents)[:_SHOWN_NODES]):
        fork, stem = ("└ ", "  ") if last[tree.parents[node]] == node else ("├ ", "│ ")
        lines.append("".join([*stems[:depth], fork][1:]) + symbol_name(tree.labels[node]))
        stems[depth:] = [stem]
    return lines + [f"and {len(tree) - len(lines):,} more nodes"] * (len(lines) < len(tree))
