"""A script as lines for people: one for each edit, or for each subtree that comes or goes whole."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from ..core._script import EditOperation, EditScript
from ..display._text import printable, shorten
from ..display._words import Piece, changed_words
from ..io.readers._document import Document, TreeDocument

_MARKS = {
    "delete": ("-", "red"),
    "insert": ("+", "green"),
    "substitute": ("~", "yellow"),
    "move": (">", "cyan"),
}
_STEPS = 8  # of a path
_PREVIEW, _CONTEXT = 60, 30  # characters


def lines(script: EditScript, old: Document, new: Document) -> Iterator[Text]:
    """Yield the lines of a script."""
    edits = script.edits
    whole = {
        "delete": _whole(old, {edit.source_index for edit in edits if edit.kind == "delete"}),
        "insert": _whole(new, {edit.target_index for edit in edits if edit.kind == "insert"}),
    }
    for edit in edits:
        ends = [
            (name, document, index)
            for name, document, index in (
                ("A", old, edit.source_index),
                ("B", new, edit.target_index),
            )
            if index is not None
        ]
        _, document, index = ends[0]
        if not (size := whole.get(edit.kind, {}).get(index, 1)):
            continue
        mark, colour = _MARKS[edit.kind]
        places = [(name, *each.place(node, _STEPS)) for name, each, node in ends]
        numbers = " ".join(f"{name}:{line}" for name, _, line in places)
        line = Text.assemble((f"{mark} ", colour), (f"{numbers}  ", "dim"), printable(places[0][1]))
        if edit.kind == "move":
            line.append(printable(f" -> {places[1][1]}"), colour)
        line.append("  ")
        if not isinstance(document, TreeDocument):
            symbols = (repr(end) for end in (edit.source, edit.target) if end is not None)
            line.append(printable(" -> ".join(symbols)), colour)
        elif edit.kind == "substitute":
            line.append_text(_substitution(document, edit, colour))
        else:
            size = int(document.item._sizes[index]) if edit.kind == "move" else size
            line.append(printable(_subtree(document, index, size)), colour)
        yield line


def _whole(document: Document, nodes: set[int | None]) -> dict[int, int]:
    """Return the size of each largest subtree within some nodes, and 0 for the nodes in it."""
    if not isinstance(document, TreeDocument):
        return {}
    sizes, found, end = document.item._sizes, {}, 0
    ordered = sorted(node for node in nodes if node is not None)
    for k, node in enumerate(ordered):
        last = k + sizes[node] - 1
        if node < end:
            found[node] = 0
        elif last < len(ordered) and ordered[last] == node + sizes[node] - 1:
            found[node], end = int(sizes[node]), node + sizes[node]
    return found


def _subtree(document: TreeDocument, node: int, size: int) -> str:
    """Name a subtree by its root and its first leaves."""
    labels, sizes = document.item.labels, document.item._sizes
    root = document.short(labels[node])
    if size == 1:
        return root
    leaves = (k for k in range(node + 1, node + min(size, _PREVIEW)) if sizes[k] == 1)
    preview = shorten(" ".join(document.short(labels[k]) for k in leaves), _PREVIEW)
    return f"{root} {preview} ({size:,} nodes)"


def _substitution(document: TreeDocument, edit: EditOperation, colour: str) -> Text:
    old, new = document.shown(edit)
    if (pieces := changed_words(old, new)) is None:
        return Text(printable(f"{old} -> {new}"), colour)
    return Text.assemble(*_marked(pieces))


def _marked(pieces: list[Piece]) -> Iterator[str | tuple[str, str]]:
    """Mark words as git does, which needs no colour, and cut the middle out of what is the same."""
    for old, new in pieces:
        if old == new:
            is_long = len(old) > 3 * _CONTEXT
            yield printable(f"{old[:_CONTEXT]} … {old[-_CONTEXT:]}" if is_long else old)
            continue
        if old:
            yield f"[-{printable(old)}-]", "red"
        if new:
            yield f"{{+{printable(new)}+}}", "green"
