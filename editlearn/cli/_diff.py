"""The `diff` command: the script of two documents, with the place of each edit."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any, NamedTuple

from .._errors import InputError
from .._measure import Measure
from ..core._costs import EditCosts
from ..core._options import Options
from ..core._script import EditScript
from ..diffs._diff import diff, is_exact
from ..diffs._document import Document, TreeDocument, spelt
from ..diffs._ignored import left_out, spellings
from ..diffs._reading import DocumentReader
from ..diffs._texts import changed_text_costs, priced_by_texts
from ..runtime._files import write_file
from ..runtime._progress import show_progress
from ..trees._script import TreeScript
from ._changes import lines
from ._given import given_costs, refuse_with_model
from ._inputs import report
from ._options import Pricing, Reading
from ._rows import print_json
from ._terminal import console


def prices(
    model: Path | None, pricing: Pricing, method: str | None, reading: Reading
) -> tuple[EditCosts | None, str | None, dict[str, Any]]:
    """Return the costs, the tree method, and the way that a model's items were read."""
    if model is None:
        return given_costs(pricing, reading), method, {}
    from .._measure import as_measure, is_edit_metric, metric_in
    from ..core._options import PARTIAL
    from ._models import open_model

    refuse_with_model(pricing, method)
    loaded, stored = open_model(model)
    if not is_edit_metric(metric_in(loaded)[1]) or (measure := as_measure(loaded)).costs is None:
        raise InputError(f"{model} has no edit costs. Give a model of sequences or of trees.")
    if stored.get("tokens"):
        raise InputError(f"{model} prices words, but diff compares characters. Use `distance`.")
    method = None if measure.method in PARTIAL else measure.method  # a diff is of whole documents
    return measure.costs, method, stored


class Job(NamedTuple):
    """What to compare, how, and what to write. The `options` are those of `diff`."""

    reader: DocumentReader
    costs: EditCosts | None
    by_texts: bool
    options: dict[str, Any]
    as_json: bool
    html: Path | None
    patch: Path | None


def run(job: Job, old: Document, new: Document) -> int:
    """Print the differences, and return the exit status."""
    if job.patch and old.format not in ("xml", "json"):
        raise InputError(f"--patch is for XML and JSON, and these read as {old.format}.")
    if job.by_texts and not isinstance(old, TreeDocument):
        raise InputError("--text-costs is for the texts in XML, HTML and JSON; leave it out.")
    script, is_same = None, old.item == new.item
    with show_progress(sys.stderr.isatty(), transient=True):
        if not is_same or job.costs is not None or job.html or job.patch:
            script = _script(job, old, new)
        if script is not None:
            _write(job, old, new, script)
    edits, distance = ((), 0.0) if script is None else (script.edits, script.cost)
    most = _cost_of_all(job, old, new)
    score = distance / most if distance < most else float(distance > 0)
    is_same |= not edits and bool(job.options["unordered"] or job.options["method"] == "unordered")
    ignored = _ignored(job, old, new) if is_same else []
    if job.as_json:
        operations = [
            {
                "kind": edit.kind,
                "cost": edit.cost,
                "source": _end(old, edit.source, edit.source_index),
                "target": _end(new, edit.target, edit.target_index),
            }
            for edit in edits
        ]
        result = {"distance": distance, "score": score, "operations": operations}
        print_json(result | {"ignored": ignored} if ignored else result)
        return int(not is_same)
    out = console()
    out.print(f"distance {distance:g}, score {score:.3g}", style="bold")
    for line in () if script is None else lines(script, old, new, by_records=not _is_exact(job)):
        out.print(line, soft_wrap=True)
    if ignored:
        out.print(f"The files differ only in {', and in '.join(ignored)}.", soft_wrap=True)
    return int(not is_same)


def say_what_was_read(*documents: Document) -> None:
    """Name the format of each file."""
    for document in documents:
        report(document.schema, None)


def _is_exact(job: Job) -> bool:
    return is_exact(*(job.options[name] for name in ("exact", "moves", "key", "method")))


def _script(job: Job, old: Document, new: Document) -> EditScript:
    a, b = old.item, new.item
    if not job.by_texts or isinstance(a, str) or isinstance(b, str):
        return diff(a, b, job.costs, **job.options)
    if _is_exact(job):
        return diff(a, b, changed_text_costs(a, b, job.costs), **job.options)
    script = diff(a, b, **job.options)
    assert isinstance(script, TreeScript)
    return priced_by_texts(script, job.costs)


def _whole(job: Job, old: Document, new: Document) -> tuple[Any, Any]:
    """Return the documents with nothing left out."""
    if job.reader.whole == job.reader:
        return old, new
    return job.reader.whole.pair((old.schema.name, old.data), (new.schema.name, new.data))


def _write(job: Job, old: Document, new: Document, script: EditScript) -> None:
    """Write the patch and the page, once both are made."""
    contents = {}
    if job.patch:
        from ..diffs.patches._patch import make_patch

        a, b = _whole(job, old, new)
        is_plain = a is old and not (_is_exact(job) or job.options["unordered"] or job.costs)
        followed = script if is_plain else diff(a.item, b.item, key=job.options["key"])
        keys = [name.removeprefix("@") for name in job.options["key"] or ()]
        contents[job.patch] = make_patch(a, b, followed, keys)
    if job.html:
        from ..plot._diff_page import diff_page

        contents[job.html] = diff_page(old, new, script).encode()
    for path, content in contents.items():
        write_file(path, content)


def _cost_of_all(job: Job, old: Document, new: Document) -> float:
    """Return what replacing everything costs."""
    if job.costs is None or job.by_texts:
        return float(len(old.item) + len(new.item))
    measure = Measure(job.costs, Options(job.options["method"]))
    engine = measure.engine({"A": [old.item], "B": [new.item]})
    a, b = engine.encode([old.item], "A"), engine.encode([new.item], "B")
    deleted = engine.gap_costs(a, job.costs, insert=False)[0]
    return deleted + engine.gap_costs(b, job.costs, insert=True)[0]


def _ignored(job: Job, old: Document, new: Document) -> list[str]:
    """Say in what two files differ, though they are the same document."""
    if isinstance(old, TreeDocument) and old.data != new.data:
        try:
            a, b = _whole(job, old, new)
        except InputError:  # such as an entity that only their text needs
            return ["what was left out"]
        if a.item != b.item:
            return left_out(a.item, b.item)
    return spellings(old, new)


def _end(document: Document, label: Any, index: int | None) -> dict[str, Any] | None:
    if index is None:
        return None
    return {"label": spelt(label), "path": document.path(index), "line": document.line(index)}
