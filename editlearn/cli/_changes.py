"""A script as lines for people: one for each edit, or for each subtree that comes or goes whole."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from ..core._script import EditOperation, EditScript
from ..diffs._document import STEPS, Document, TreeDocument
from ..diffs._kinds import key_rank
from ..display._text import printable, shorten
from ..display._words import Piece, changed_words

_MARKS = {
    "delete": ("-", "red"),
    "insert": ("+", "green"),
    "substitute": ("~", "yellow"),
    "move": (">", "cyan"),
}
_PREVIEW, _CONTEXT = 100, 30  # characters


def lines(script: EditScript, old: Document, new: Document, *, by_records: bool) -> Iterator[Text]:
    """Yield the lines of a script. `by_records` names records by their keys, in shorter paths."""
    edits = script.edits
    whole = {
        "delete": _whole(old, {edit.source_index for edit in edits if edit.kind == "delete"}),
        "insert": _whole(new, {edit.target_index for edit in edits if edit.kind == "insert"}),
    }

    def path(document: Document, node: int) -> str:
        if by_records and isinstance(document, TreeDocument):
            return printable(document.short_path(node))
        return printable(document.path(node, STEPS))

    for edit in edits:
        sides = ("A", old, edit.source_index), ("B", new, edit.target_index)
        ends = [(name, document, index) for name, document, index in sides if index is not None]
        _, document, index = ends[0]
        if not (size := whole.get(edit.kind, {}).get(index, 1)):
            continue
        mark, colour = _MARKS[edit.kind]
        numbers = " ".join(f"{name}:{each.line(node)}" for name, each, node in ends)
        line = Text.assemble((f"{mark} ", colour), (f"{numbers}  ", "dim"), path(document, index))
        if edit.kind == "move":
            line.append(f" -> {path(new, ends[1][2])}", colour)
        line.append("  ")
        if not isinstance(document, TreeDocument):
            symbols = (repr(end) for end in (edit.source, edit.target) if end is not None)
            line.append(printable(" -> ".join(symbols)), colour)
        elif edit.kind == "substitute":
            line.append_text(_substitution(document, edit, colour))
        else:
            size = document.version.sizes[index] if edit.kind == "move" else size
            line.append(printable(_subtree(document, index, size)), colour)
        yield line


def _whole(document: Document, nodes: set[int | None]) -> dict[int, int]:
    """Return how many of some nodes each line stands for, with 0 for those on another's line.

    That is a largest subtree within them, or else an element and its attributes.
    """
    if not isinstance(document, TreeDocument):
        return {}
    version, found, end = document.version, {}, 0
    ordered = sorted(node for node in nodes if node is not None)
    for k, node in enumerate(ordered):
        if node < end:
            found[node] = 0
            continue
        size = version.sizes[node]
        if k + size > len(ordered) or ordered[k + size - 1] != node + size - 1:
            size = 1
            while node + size in nodes and version.kind(node + size)[0] == "@":
                size += 1
        found[node], end = size, node + size
    return found


def _subtree(document: TreeDocument, node: int, size: int) -> str:
    """Name a subtree by its root and its first leaves, of which a key comes first."""
    version = document.version
    root = document.short(version.labels[node])
    if size == 1:
        return root
    leaves = [k for k in range(node + 1, node + min(size, _PREVIEW)) if version.sizes[k] == 1]
    leaves.sort(key=lambda k: key_rank(version.kind(k)) not in (0, 1))
    preview = shorten(" ".join(document.short(version.labels[k]) for k in leaves), _PREVIEW)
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
