"""Two documents side by side, as an HTML page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from ..core._script import EditOperation, EditScript
from ..diffs._document import Document, SequenceDocument, TreeDocument
from ..display._html import outlines, side_by_side, text
from ._page import KEY, page

_LONGEST_WORD = 50  # so DNA comes in rows of this length
_LONGEST_LINE = 200


def diff_page(old: Document, new: Document, script: EditScript) -> str:
    """Return a page that shows the script of two documents."""
    if isinstance(old, TreeDocument) and isinstance(new, TreeDocument):
        sides = outlines(
            script,
            (old.item.parents, new.item.parents),
            (old.lines, new.lines),
            partial(_names, old),
            limit=None,
            place=partial(_place, old, new),
        )
    else:
        assert isinstance(old, SequenceDocument)
        assert isinstance(new, SequenceDocument)
        pieces = list(_pieces(script))
        changed = [any(step.kind != "match" for step in piece) for piece in pieces]
        sides = side_by_side(
            lambda k: _cells(old, pieces[k], 0) + _cells(new, pieces[k], 1),
            changed,
            "rows",
            numbered=True,
        )
    counts = Counter(step.kind for step in script)
    names = old.schema.name, new.schema.name
    moved = f"{counts['move']:,} moved, " if "move" in counts else ""
    summary = (
        f"Distance {script.cost:g}: {moved}{counts['substitute']:,} substituted, "
        f"{counts['delete']:,} deleted, {counts['insert']:,} inserted and "
        f"{counts['match']:,} unchanged."
    )
    headings = "".join(f"<h3>{text(name)}</h3>" for name in names)
    documents = f'<div class="documents"><header>{headings}</header>{sides}</div>'
    key = KEY.replace("</p>", '<span class="move">moved</span></p>') if moved else KEY
    return page(" → ".join(names), f"<p>{summary}</p>{key}{documents}")


def _place(old: TreeDocument, new: TreeDocument, step: EditOperation) -> str:
    if step.source_index is None:
        return new.short_path(step.target_index or 0)
    return old.short_path(step.source_index)


def _names(document: TreeDocument, step: EditOperation) -> tuple[str, str]:
    """Write elements as tags."""
    is_markup = document.format in ("xml", "html")
    old, new = (
        f"<{label}>" if is_markup and not label.startswith(("@", '"', "<", "#")) else label
        for label in document.shown(step)
    )
    return old, new


def _pieces(script: EditScript) -> Iterator[list[EditOperation]]:
    """Cut a script into rows, at each line break of either text and where a line is long."""
    piece: list[EditOperation] = []
    word = 0
    for step in script:
        piece.append(step)
        word = 0 if " " in (step.source, step.target) else word + 1
        is_long = word == _LONGEST_WORD or (not word and len(piece) > _LONGEST_LINE)
        if is_long or "\n" in (step.source, step.target):
            yield piece
            piece, word = [], 0
    if piece:
        yield piece


def _cells(document: SequenceDocument, piece: list[EditOperation], side: int) -> str:
    """Return one side of a row: its line number, and its symbols with the edits marked."""
    ends = [
        (step.kind, index)
        for step in piece
        if (index := (step.source_index, step.target_index)[side]) is not None
    ]
    if not ends:
        return '<div class="line"></div><div class="absent"></div>'
    marked = []
    for kind, run in groupby(ends, key=lambda end: end[0]):
        symbols = "".join(document.item[index] for _, index in run)
        if kind == "match":
            marked.append("\t".join(map(text, symbols.rstrip("\r\n").split("\t"))))
        else:
            marked.append(f'<span class="{kind}">{text(symbols)}</span>')
    return f'<div class="line">{document.line(ends[0][1])}</div><div>{"".join(marked)}</div>'
