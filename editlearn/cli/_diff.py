"""The `diff` command: the script of two documents, with the place of each edit."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from rich.text import Text

from ..core._errors import InputError
from ..core._progress import show_progress
from ..core._script import EditOperation
from ..distances import edit_script
from ..io._document import Document, SequenceDocument, parse_document, read_document
from ._terminal import console, printable

_MARKS = {"delete": ("-", "red"), "insert": ("+", "green"), "substitute": ("~", "yellow")}


def load(
    a: str, b: str, format: str | None, xml: dict[str, bool], *, literal: bool
) -> tuple[Document, Document]:
    """Read the two sides, which must be of one format."""
    if literal:
        old = parse_document(a, format or "sequence", Path("A"), xml)
        return old, parse_document(b, format or "sequence", Path("B"), xml)
    for name in (a, b):
        if not Path(name).exists():
            raise InputError(
                f"There is no file {name}. To compare the words themselves, add --text."
            )
    old, new = read_document(Path(a), format, xml), read_document(Path(b), format, xml)
    if old.format != new.format:
        raise InputError(
            f"{a} reads as {old.format} but {b} as {new.format}. Name one format with --format."
        )
    return old, new


def run(old: Document, new: Document, method: str | None, as_json: bool) -> int:
    """Print the differences, and return the exit status."""
    edits: tuple[EditOperation, ...] = ()
    if old.item != new.item:
        with show_progress(sys.stderr.isatty(), transient=True):
            edits = edit_script(old.item, new.item, method=method).edits
    operations = [
        {
            "kind": edit.kind,
            "cost": edit.cost,
            "source": _side(old, edit.source, edit.source_index),
            "target": _side(new, edit.target, edit.target_index),
        }
        for edit in edits
    ]
    distance = float(sum(edit.cost for edit in edits))
    score = distance / max(len(old.item) + len(new.item), 1)  # what replacing everything costs
    if as_json:
        report = {"distance": distance, "score": score, "operations": operations}
        sys.stdout.write(json.dumps(report) + "\n")
    else:
        out, quoted = console(), isinstance(old, SequenceDocument)
        out.print(f"distance {distance:g}, score {score:.3g}", style="bold")
        for operation in operations:
            out.print(_line(operation, quoted), soft_wrap=True)
    return int(bool(edits))


def _side(document: Document, label: Any, index: int | None) -> dict[str, Any] | None:
    if index is None:
        return None
    path, line = document.place(index)
    return {"label": label, "path": path, "line": line}


def _line(operation: dict[str, Any], quoted: bool) -> Text:
    mark, colour = _MARKS[operation["kind"]]
    sides = {
        name: operation[key] for name, key in (("A", "source"), ("B", "target")) if operation[key]
    }
    path = next(iter(sides.values()))["path"]
    lines = " ".join(f"{name}:{side['line']}" for name, side in sides.items())
    labels = (side["label"] for side in sides.values())
    change = " -> ".join(repr(label) if quoted or not label else label for label in labels)
    return Text.assemble(
        (f"{mark} ", colour),
        (f"{lines}  ", "dim"),
        f"{printable(path)}  ",
        (printable(change), colour),
    )
