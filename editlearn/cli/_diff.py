"""The `diff` command: the script of two documents, with the place of each edit."""

from __future__ import annotations

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.text import Text

from .._engines import STRETCHES, engine_for
from ..core._costs import EditCosts
from ..core._errors import InputError, TooLargeError
from ..core._options import Options
from ..core._script import EditOperation
from ..display._text import printable
from ..distances import edit_script
from ..io.readers._document import (
    Document,
    SequenceDocument,
    TreeDocument,
    parse_document,
    read_document,
)
from ..runtime._files import write_atomically
from ..runtime._limits import memory_limit
from ..runtime._progress import show_progress
from ._options import Pricing
from ._rows import print_json
from ._terminal import console
from ._work import require_files

_MARKS = {"delete": ("-", "red"), "insert": ("+", "green"), "substitute": ("~", "yellow")}


def prices(
    model: Path | None, pricing: Pricing, method: str | None
) -> tuple[EditCosts | None, str | None, dict[str, Any]]:
    """Return the costs, the tree method, and the way that a model's items were read."""
    if model is None and pricing == Pricing():
        return None, method, {}
    from ..tasks._evaluation import split_model
    from ._methods import given_costs, open_model, refuse_with_model

    if model is None:
        return given_costs(pricing), method, {}
    refuse_with_model(pricing, method)
    loaded, stored = open_model(model)
    metric = split_model(loaded)[1]
    if not hasattr(metric, "costs_"):
        raise InputError(f"{model} has no edit costs. Give a model of sequences or of trees.")
    if stored.get("tokens"):
        raise InputError(f"{model} prices words, but diff compares characters. Use `distance`.")
    method = None if metric.method in STRETCHES else metric.method  # a diff is of whole documents
    return metric.costs_, method, stored


def load(
    a: str, b: str, format: str | None, xml: dict[str, bool], *, literal: bool
) -> tuple[Document, Document]:
    """Read the two sides, which must be of one format."""
    if literal:
        old = parse_document(a, format or "sequence", Path("A"), xml)
        return old, parse_document(b, format or "sequence", Path("B"), xml)
    require_files(a, b)
    old, new = read_document(Path(a), format, xml), read_document(Path(b), format, xml)
    if old.format != new.format:
        raise InputError(
            f"{a} reads as {old.format} but {b} as {new.format}. Name one format with --format."
        )
    return old, new


def as_in_training(document: Document, stored: dict[str, Any]) -> Document:
    """Respell text as a model's items were, such as in its letter case."""
    if not stored or not isinstance(document, SequenceDocument):
        return document
    from ..io.readers._dataset import _shaped

    return replace(document, pieces=_shaped(document.pieces, stored))


def run(
    names: tuple[str, str],
    old: Document,
    new: Document,
    costs: EditCosts | None,
    method: str | None,
    as_json: bool,
    html: Path | None,
) -> int:
    """Print the differences, and return the exit status."""
    edits: tuple[EditOperation, ...] = ()
    distance, same = 0.0, old.item == new.item
    if not same or costs is not None or html:
        try:
            with show_progress(sys.stderr.isatty(), transient=True):
                script = edit_script(old.item, new.item, costs, method=method)
        except TooLargeError:
            if isinstance(old, TreeDocument) and isinstance(new, TreeDocument):
                raise _too_large(old, new, method) from None
            raise
        edits, distance = script.edits, script.cost
    if html:
        from ..plot._diff_page import diff_page

        content = diff_page(names, old, new, script)
        with write_atomically(html) as file:
            file.write(content.encode())
    operations = [
        {
            "kind": edit.kind,
            "cost": edit.cost,
            "source": _side(old, edit.source, edit.source_index),
            "target": _side(new, edit.target, edit.target_index),
        }
        for edit in edits
    ]
    most = float(len(old.item) + len(new.item))  # what replacing everything costs
    if costs is not None:
        engine = engine_for({"A": [old.item], "B": [new.item]}, Options(method))
        most = engine.replacement_cost(old.item, new.item, costs)
    score = distance / most if distance < most else float(distance > 0)
    if as_json:
        print_json({"distance": distance, "score": score, "operations": operations})
    else:
        out, quoted = console(), isinstance(old, SequenceDocument)
        out.print(f"distance {distance:g}, score {score:.3g}", style="bold")
        for operation in operations:
            out.print(_line(operation, quoted), soft_wrap=True)
    return int(not same)


def _too_large(old: TreeDocument, new: TreeDocument, method: str | None) -> TooLargeError:
    """Name a way of comparing two trees that does fit in memory."""
    widths = [max(Counter(side.item.parents).values()) for side in (old, new)]
    way_out = "Compare them as text, with --format sequence"
    # Selkow's distance needs a table only for the children of two nodes.
    if method != "selkow" and 16 * widths[0] * widths[1] <= memory_limit():
        way_out = "Edit only whole subtrees, with --method selkow"
    return TooLargeError(
        f"Trees of {len(old.item):,} and {len(new.item):,} nodes, with up to {max(widths):,} "
        f"children, are too large to compare in this machine's memory. {way_out}."
    )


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
