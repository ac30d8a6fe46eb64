"""The results of `evaluate`, as an HTML page."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._errors import TooLargeError
from ..core._cost_views import cheapest_edits, heat_map
from ..core._costs import EditCosts
from ..display._html import heat_table, note, text
from ..display._text import printable, shorten, symbol_name
from ..runtime._arrays import Array
from ..tasks._evaluation import (
    Classification,
    Mistake,
    Neighbor,
    Result,
    Task,
    best_costs,
    best_learner,
    verdict,
)
from ..tasks._scores import Reliability, confidences
from ._page import KEY, page
from ._pairs import are_codes, compared
from ._reliability import as_chart

_SHOWN_CLASSES = 32
_SHOWN_EDITS = 10
_SHOWN_MISTAKES = 8


def report(title: str, task: Task, results: Sequence[Result], ids: Sequence[str]) -> str:
    """Return a page that compares the results, and looks into the best learner's."""
    best = best_learner(results)
    summary = [*task.describe().splitlines(), *verdict(results)]
    sections = {"Comparison": _comparison(results, best)}
    if priced := best_costs(results):
        name, costs = priced
        sections[f"Costs of {name}"] = _costs(costs)
    if isinstance(task, Classification):
        sections[f"Confusion matrix of {best.name}"] = _confusion(*task.confusion(best))
        for result in (r for r in results if r is best or r.name == "auto"):  # which `fit` gives
            if (chances := confidences(task, result.model)) is not None:
                sections[f"Probabilities of {result.name}"] = _reliability(result, chances)
    if not best.correct.all():
        sections[f"Worst mistakes of {best.name}"] = _mistakes(task, best, ids)
    body = "".join(f"<h2>{text(heading)}</h2>{part}" for heading, part in sections.items())
    return page(title, f"<p>{text(' '.join(summary))}</p>{body}")


def _table(headings: Sequence[str], words: int, rows: Iterable[Sequence[str]]) -> str:
    """Return a table of cells in HTML; the columns after the first `words` hold numbers."""

    def row(tag: str, cells: Sequence[str]) -> str:
        kinds = ["" if k < words else ' class="number"' for k in range(len(cells))]
        tagged = (f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(tagged)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f'<div class="scroll"><table class="list">{row("th", headings)}{body}</table></div>'


def _comparison(results: Sequence[Result], best: Result) -> str:
    most = max(np.sum(~result.correct) for result in results) or 1
    rows, repeats = [], ["on repeats"] if len(best.task.repeats) else []
    for result in results:
        errors = np.sum(~result.correct)
        colour = "#2f7ac6" if result is best else "#9ca3af"
        bar = f'<rect width="{200 * errors / most:.0f}" height="12" rx="2" fill="{colour}"/>'
        cells = [
            text(result.name),
            text(result.rule),
            f"{result.accuracy:.1%}",
            "{:.1%} &ndash; {:.1%}".format(*result.interval),
            *(f"{result.on_repeats:.1%}" for _ in repeats),
            f"{result.fit_seconds:.1f} s",
            f"{result.test_seconds:.1f} s",
            f"{errors:,}",
        ]
        cells = [f'<span class="best">{c}</span>' for c in cells] if result is best else cells
        rows.append([*cells, f'<svg width="200" height="12" aria-hidden="true">{bar}</svg>'])
    headings = ["method", "rule", "accuracy", "95% interval", *repeats, "fit", "test", "errors", ""]
    accounts = (
        f"<details><summary>What {text(result.name)} tried on the training rows</summary>"
        f"<pre>{html.escape(_lines(result.model.summary()))}</pre></details>"
        for result in results
        if hasattr(result.model, "summary")
    )
    caveat = note(
        "Intervals are Wilson's, widened for copies and groups. "
        "The test makes no allowance for picking the best."
    )
    return _table(headings, 2, rows) + caveat + "".join(accounts)


def _lines(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


def _costs(costs: EditCosts) -> str:
    rows = [
        [text(symbol_name(a)), text(symbol_name(b)), f"{cost:.2f}"]
        for a, b, cost in cheapest_edits(costs, _SHOWN_EDITS)
    ]
    cheapest = _table(["from", "to", "cost"], 2, rows) + note("The cheapest edits.")
    return f'<div class="columns"><div>{heat_map(costs)}</div><div>{cheapest}</div></div>'


def _confusion(classes: Any, counts: Any) -> str:
    wrong = counts - np.diag(counts.diagonal())
    involved = wrong.sum(axis=0) + wrong.sum(axis=1)
    shown = np.sort(np.argsort(-involved, kind="stable")[:_SHOWN_CLASSES])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    cells = [
        [(f"{counts[a, b]:,}" if counts[a, b] else "", 0.9 * shares[a, b] ** 0.4) for b in shown]
        for a in shown
    ]
    caption = "Rows are the true class, and columns the answer."
    if len(shown) < len(classes):
        caption += f" Of {len(classes):,} classes, the {len(shown)} most confused are shown."
    names = [shorten(printable(str(label)), 28) for label in classes]
    pairs = Counter({(a, b): wrong[a, b] for a, b in np.argwhere(wrong).tolist()})
    rows = [
        [text(names[a]), text(names[b]), f"{count:,}"]
        for (a, b), count in pairs.most_common(_SHOWN_EDITS)
    ]
    matrix = heat_table([names[k] for k in shown], cells) + note(caption)
    if not rows:
        return matrix
    commonest = _table(["class", "taken for", "times"], 2, rows) + note("The commonest mistakes.")
    return f'<div class="columns"><div>{matrix}</div><div>{commonest}</div></div>'


def _reliability(result: Result, chances: Array) -> str:
    found = Reliability.of(chances, result.correct)
    rows = [
        [f"{claimed:.1%}", f"{right:.1%}", f"{count:,}"]
        for claimed, right, count in zip(*found, strict=True)
    ]
    table = _table(["claimed", "right", "test rows"], 0, rows)
    table += note(f"The mean gap is {100 * found.error:.1f} points.")
    chart = as_chart(found, result.worth) + note(
        "Below the line is too sure. Bars are 95% intervals."
    )
    return f'<div class="columns"><div>{chart}</div><div>{table}</div></div>'


def _mistakes(task: Task, result: Result, ids: Sequence[str]) -> str:
    mistakes = task.worst_mistakes(result, _SHOWN_MISTAKES)
    glyphs = isinstance(task, Classification) and are_codes(task.items[:20])
    cards = []
    for mistake in mistakes:
        if isinstance(task, Classification):
            heading = (
                f"Item {ids[mistake.row]} is of class {task.labels[mistake.row]}, "
                f"and was taken for {mistake.wrong.label}"
            )
            roles = "Nearest of the class given", "Nearest of its own class"
        else:
            heading, roles = f"Pair {ids[mistake.row]}", ("Found", "Wanted")
        views = "".join(
            _against(mistake, neighbor, role, result, glyphs)
            for neighbor, role in zip((mistake.wrong, mistake.right), roles, strict=True)
        )
        cards.append(f'<div class="card"><h3>{text(heading)}</h3>{views}</div>')
    order = "those whose wrong reference is nearer than the right one by the most"
    caption = f"{len(mistakes)} of {np.sum(~result.correct):,}: {order}."
    if result.costs is None:
        return note(caption) + "".join(cards)
    return note(f"{caption} The test item is above, or on the left.") + KEY + "".join(cards)


def _against(
    mistake: Mistake, neighbor: Neighbor | None, role: str, result: Result, glyphs: bool
) -> str:
    """Show a test item against one reference."""
    if neighbor is None:
        return note("No training item is of its class.")
    view, script = note(f"{role}, at {neighbor.distance:.4g}"), None
    if (measure := result.measure) and not measure.is_local:
        try:
            script = measure.script(mistake.item, neighbor.item)
        except TooLargeError:
            view += note("The two are too large to align.")
    return compared(mistake.item, neighbor.item, script, view, glyphs)
