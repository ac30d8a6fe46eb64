"""The `diff` command: the script of two documents, with the place of each edit."""

from __future__ import annotations

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .._engines import STRETCHES, engine_for
from ..core._costs import EditCosts
from ..core._errors import InputError
from ..core._options import Options
from ..diffs._diff import diff
from ..diffs._texts import changed_text_costs
from ..io.readers._document import (
    Document,
    SequenceDocument,
    TreeDocument,
    parse_document,
    read_document,
)
from ..io.readers._row import Options as ReadingOptions
from ..io.readers._row import Source
from ..io.readers._spelling import settle_spelling, shaped
from ..runtime._files import name_of, write_atomically
from ..runtime._progress import show_progress
from ._changes import lines
from ._given import given_costs, refuse_with_model
from ._inputs import report
from ._options import Pricing, Reading
from ._rows import print_json
from ._terminal import console
from ._work import require_files


def prices(
    model: Path | None, pricing: Pricing, method: str | None, reading: Reading
) -> tuple[EditCosts | None, str | None, dict[str, Any]]:
    """Return the costs, the tree method, and the way that a model's items were read."""
    if model is None:
        return given_costs(pricing, reading), method, {}
    from ..tasks._evaluation import split_model
    from ._methods import open_model

    refuse_with_model(pricing, method)
    loaded, stored = open_model(model)
    metric = split_model(loaded)[1]
    if not hasattr(metric, "costs_"):
        raise InputError(f"{model} has no edit costs. Give a model of sequences or of trees.")
    if stored.get("tokens"):
        raise InputError(f"{model} prices words, but diff compares characters. Use `distance`.")
    method = None if metric.method in STRETCHES else metric.method  # a diff is of whole documents
    return metric.costs_, method, stored


def load(a: str, b: str, reading: dict[str, Any], *, literal: bool) -> tuple[Document, Document]:
    """Read the two sides, which must be of one format, and say what they are."""
    if not literal:
        require_files(a, b)
    format, documents = reading.get("format"), []
    sources = [Source(name) for name in (("A", "B") if literal else map(name_of, (a, b)))]
    for given, source in zip((a, b), sources, strict=True):
        shared: dict[str, Any] = reading | {"format": None if format == "sequence" else format}
        options = ReadingOptions(**(sources[0].known() | shared), source=source)
        if literal:
            document = parse_document(given, format or "sequence", options)
        else:
            document = read_document(given, format, options)
        if isinstance(document, SequenceDocument):
            settle_spelling([document.item], options)  # for its warnings
            document = replace(document, pieces=shaped(document.pieces, reading))
        documents.append(document)
    old, new = documents
    if old.format != new.format:
        raise InputError(
            f"{a} reads as {old.format} but {b} as {new.format}. Name one format with --format."
        )
    for source in () if literal else sources:
        report(source, None)
    return old, new


def of_texts(old: Document, new: Document, letters: EditCosts | None) -> EditCosts:
    """Return the costs of `--text-costs`."""
    if not (isinstance(old, TreeDocument) and isinstance(new, TreeDocument)):
        raise InputError("--text-costs is for the texts in XML, HTML and JSON; leave it out.")
    return changed_text_costs(old.item, new.item, letters)


class Outputs(NamedTuple):
    """What to write, and whether a patch may be of `--huge` XML."""

    as_json: bool
    html: Path | None
    patch: Path | None
    huge: bool


def run(
    names: tuple[str, str],
    old: Document,
    new: Document,
    costs: EditCosts | None,
    options: dict[str, Any],
    outputs: Outputs,
) -> int:
    """Print the differences, and return the exit status. The options are those of `diff`."""
    as_json, html, patch, huge = outputs
    if patch and old.format not in ("xml", "json"):
        raise InputError(f"--patch is for XML and JSON, and these read as {old.format}.")
    script, same = None, old.item == new.item
    if not same or costs is not None or html or patch:
        with show_progress(sys.stderr.isatty(), transient=True):
            script = diff(old.item, new.item, costs, **options)
    edits, distance = ((), 0.0) if script is None else (script.edits, script.cost)
    if script and patch and isinstance(old, TreeDocument) and isinstance(new, TreeDocument):
        from ..io.patches._patch import make_patch

        with write_atomically(patch) as file:
            file.write(make_patch(old, new, script, huge))
    if script is not None and html:
        from ..plot._diff_page import diff_page

        content = diff_page(names, old, new, script)
        with write_atomically(html) as file:
            file.write(content.encode())
    most = float(len(old.item) + len(new.item))  # what replacing everything costs
    if costs is not None:
        engine = engine_for({"A": [old.item], "B": [new.item]}, Options(options["method"]))
        sides = engine.encode([old.item], "A"), engine.encode([new.item], "B")
        most = sum(engine.gap_costs(side, costs, insert=bool(k))[0] for k, side in enumerate(sides))
    score = distance / most if distance < most else float(distance > 0)
    is_unordered = options["unordered"] or options["method"] == "unordered"
    status = int(bool(edits) if is_unordered else not same)
    if as_json:
        operations = [
            {
                "kind": edit.kind,
                "cost": edit.cost,
                "source": _side(old, edit.source, edit.source_index),
                "target": _side(new, edit.target, edit.target_index),
            }
            for edit in edits
        ]
        print_json({"distance": distance, "score": score, "operations": operations})
        return status
    out = console()
    out.print(f"distance {distance:g}, score {score:.3g}", style="bold")
    for line in () if script is None else lines(script, old, new):
        out.print(line, soft_wrap=True)
    could_move = isinstance(old, TreeDocument) and not (options["moves"] or options["key"])
    if could_move and len(edits) > 2 and not any(edit.kind == "move" for edit in edits):
        with warnings.catch_warnings(action="ignore"):  # they have been given
            options = options | {"moves": True}
            shorter = diff(old.item, new.item, costs, **options).cost
        if 2 * shorter <= distance > 0:
            out.print(f"With --moves, the distance is {shorter:g}.", style="bold")
    return status


def _side(document: Document, label: Any, index: int | None) -> dict[str, Any] | None:
    if index is None:
        return None
    path, line = document.place(index)
    return {"label": label, "path": path, "line": line}
