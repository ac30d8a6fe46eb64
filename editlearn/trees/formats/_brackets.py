"""Bracket notation: ``{a{b}{c}}`` is a with the children b and c."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator

from ..._errors import brief
from .._flat import Cursor, Flat

# A label ends at a brace, or at a line break that only lays out the braces after it.
_TOKEN = re.compile(
    r"\{((?:\\.|[^{}\\\r\n]++|[\r\n]\s*+(?![{}]))*+)|(\})|\s+|([^{}]+)", flags=re.DOTALL
)


def read_brackets(text: str) -> Flat:
    """Parse one tree."""
    flat, cursor = Flat(), Cursor(text)
    for token in _TOKEN.finditer(text):
        label, closing, stray = token.groups()
        if stray is not None:
            cause = f"{brief(stray.strip(), 20)} is outside a node. Write each as {{label...}}."
            raise cursor.error(token.start(), cause)
        if closing and not flat.path:
            raise cursor.error(token.start(), r"this '}' closes nothing. In a label, write \}.")
        if closing:
            flat.close()
        elif label is not None:
            if flat.labels and not flat.path:
                raise cursor.error(token.start(), "a second tree starts. Give them a common root.")
            if "\\" in label:
                label = re.sub(r"\\([{}\\\r\n])", r"\1", label)
            flat.open(label, cursor.line(token.start()))
    if flat.path:
        label = brief(flat.labels[flat.path[-1]], 20)
        raise cursor.error(len(text.rstrip()), f"the node {label} is never closed. Add a '}}'.")
    if not flat.labels:
        raise cursor.error(0, "there is no tree. The smallest is {a}.")
    return flat


def write_brackets(labels: Iterable[Hashable], sizes: Iterable[int]) -> str:
    """Write nodes that are given in preorder."""
    pieces: list[str] = []
    ends: list[int] = []
    for node, (label, size) in enumerate(zip(labels, sizes, strict=True)):
        pieces.append("{" + re.sub(r"[{}\\\r\n]", r"\\\g<0>", str(label)))
        ends.append(node + size)
        while ends and ends[-1] == node + 1:
            ends.pop()
            pieces.append("}")
    return "".join(pieces)


def split_brackets(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the first line and the text of each tree: a run of lines whose braces balance."""
    pieces: list[str] = []
    depth = start = 0
    for number, line in enumerate(lines, 1):
        if pieces or line.strip():
            start = start if pieces else number
            pieces.append(line)
            bare = re.sub(r"\\.", "", line)
            if (depth := depth + bare.count("{") - bare.count("}")) <= 0:
                yield start, "\n".join(pieces)
                pieces, depth = [], 0
    if pieces:
        yield start, "\n".join(pieces)
