"""What every view of costs and scripts shares, in a terminal, a page or a plot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Any, Protocol

GAP = "gap"


class Step(Protocol):
    """What a view reads of an `EditOperation`."""

    @property
    def kind(self) -> str: ...
    @property
    def source(self) -> Hashable: ...
    @property
    def target(self) -> Hashable: ...
    @property
    def source_index(self) -> int | None: ...
    @property
    def target_index(self) -> int | None: ...


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that a reader could not see."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shorten(text: str, limit: int) -> str:
    """Cut text to `limit` characters, and show that it was cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def spelling(item: Any) -> str | None:
    """Write an item in one cell; a graph or a vector has no such form."""
    if isinstance(item, list | tuple):
        return " ".join(map(str, item))
    if hasattr(item, "fields"):
        fields = (f"{f:.15g}" if isinstance(f, float) else f for f in item.fields)
        return "|".join("" if f is None else spelling(f) or str(f) for f in fields)
    if hasattr(item, "to_brackets"):
        return item.to_brackets()
    return item if isinstance(item, str) else None


def sketch(item: Any, limit: int) -> str | None:
    """Spell an item in about `limit` characters. Of a tree, the deepest nodes are left out."""
    if (text := spelling(item)) is None:
        return None
    if len(text) <= limit or not hasattr(item, "to_brackets"):
        return shorten(printable(text), limit)
    names, levels = [symbol_name(label) for label in item.labels], depths(item.parents)
    kept, room = set[int](), limit
    for node in sorted(range(len(names)), key=levels.__getitem__):
        if (room := room - len(names[node]) - 2) < 0 and kept:
            break
        kept.add(node)
    cut = {parent for node, parent in enumerate(item.parents) if node not in kept}
    written: dict[int, str] = {}
    for node in sorted(kept, reverse=True):  # children come before their parent
        whole = "{" + names[node] + written.pop(node, "") + "…" * (node in cut) + "}"
        written[item.parents[node]] = whole + written.get(item.parents[node], "")
    return written.popitem()[1]


def symbol_name(symbol: Hashable, limit: int = 24) -> str:
    """Name a symbol so that it can be seen, and cannot be taken for the empty one."""
    if symbol is None:
        return GAP
    text = printable(str(symbol))
    return shorten(repr(text) if text == GAP or not text.strip() else text, limit)


def edit_list(script: Sequence[Step]) -> str:
    """Write the edits of a script on one line."""
    return " ".join(_edits(script))


def _edits(script: Sequence[Step]) -> list[str]:
    edits = (step for step in script if step.kind != "match")
    return [f"{symbol_name(e.source)}>{symbol_name(e.target)}" for e in edits]


def _tally(script: Sequence[Step], width: int) -> str:
    """Count the commonest edits, as many as fit on a line."""
    line, counts = "edits:", Counter(_edits(script))
    for edit, times in counts.most_common():
        if len(line) + len(edit) > width - 20:
            return f"{line} and {counts.total():,} more"
        line += f" {edit}," if times == 1 else f" {times} {edit},"
        del counts[edit]
    return line[:-1] if line.endswith(",") else "no edits"


def alignment_lines(script: Sequence[Step], width: int = 80) -> list[str]:
    """Write text over text, with bars at the matches; of other symbols, count the edits."""
    rows, field = ["", "", ""], 0
    for step in script:
        if field != (field := getattr(step, "field", 0)):
            rows = [row + "  " for row in rows]
        sides = ["-" if side is None else side for side in (step.source, step.target)]
        if not all(isinstance(side, str) and len(side) == 1 for side in sides):
            return [_tally(script, width)]
        top, bottom = (side if side.isprintable() else "?" for side in map(str, sides))
        bar = "|" if step.kind == "match" else " "
        rows = [rows[0] + top, rows[1] + bar, rows[2] + bottom]
    return [shorten(row, width).rstrip() for row in rows]


def fold(changed: Sequence[bool], context: int) -> list[tuple[bool, range]]:
    """Cut rows into runs, as (hidden, rows); those far from any change are hidden."""
    runs, start = [], 0
    for is_change, members in groupby(changed):
        stop = start + sum(1 for _ in members)
        low = start + (context if start else 0)
        high = stop - (context if stop < len(changed) else 0)
        if is_change or high - low <= context:
            runs.append((False, range(start, stop)))
        else:
            runs += [(False, range(start, low)), (True, range(low, high))]
            runs.append((False, range(high, stop)))
        start = stop
    return [(hidden, rows) for hidden, rows in runs if rows]


def depths(parents: Sequence[int]) -> list[int]:
    """Return the depth of each node of a tree, from the parents in preorder."""
    found: list[int] = []
    for parent in parents:
        found.append(found[parent] + 1 if parent >= 0 else 0)
    return found
