"""The `evaluate` command: from files to a table of results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table
from rich.text import Text

import editlearn as el

from .._errors import InputError
from ..fitting._collections import take
from ..runtime._files import write_atomically
from ..shapes._strokes import is_drawing
from ..tasks._evaluation import (
    SVM,
    Classification,
    Result,
    Retrieval,
    Task,
    best_costs,
    verdict,
)
from ..tasks._ngram_svm import NgramSVM
from ..tasks._scores import decisions, errors
from ._cost_view import cost_table, costs_as_json
from ._examples import check_marks
from ._rows import print_json
from ._settings import Settings
from ._terminal import console, tell

Scores = dict[str, dict[str, float]]  # by method


def compare(
    task: Task, first: Any, methods: Sequence[str], settings: Settings
) -> tuple[list[Result], Scores]:
    """Evaluate unit costs, and then each method once; on signed pairs, their decisions too."""
    usual = [name for name, method in settings.offered().items() if method.is_usual]
    if settings.aligning.get("method") == "unordered" and "em" in usual:
        usual.remove("em")  # which sums over the mappings of ordered trees
    if settings.takes_context(first):
        usual.append("context")
    if is_drawing(first):  # the others would start without its geometry
        usual = ["auto"]
    given = [] if settings.costs is None else ["given"]
    names = list(dict.fromkeys(["unit", *(name.lower() for name in methods or usual), *given]))
    has_grams = isinstance(task, Classification) and isinstance(first, str | list | el.Tree)
    is_asked = has_grams and SVM in names  # otherwise it is refused as any unknown name is
    names = [name for name in names if not (is_asked and name == SVM)]
    settings.check(names)
    check_marks(task.labels if isinstance(task, Classification) else None, names)
    results = [task.evaluate(name, settings.build(name)) for name in names if name != "matcher"]
    if is_asked or (has_grams and not methods and _suits_svm(task, settings)):
        results.append(task.evaluate(SVM, NgramSVM(settings.learning["random_state"])))
    if not (isinstance(task, Retrieval) and len(task.held) > len(task.test)):
        if "matcher" in names:
            raise InputError("To evaluate a matcher, give dissimilar pairs too, labelled 0.")
        return results, {}
    models = {result.name: result.model for result in results}
    is_text = isinstance(first, str | el.Record) and not settings.aligning
    if "matcher" in names or (is_text and not methods):
        task.fit(models.setdefault("matcher", settings.build("matcher")))
    return results, {name: decisions(task, model) for name, model in models.items()}


def _suits_svm(task: Any, settings: Settings) -> bool:
    if settings.aligning.get("strand") == "both":  # n-grams know one strand
        return False
    if not (is_quick := NgramSVM.affords(take(task.items, task.train), task.labels)):
        tell(f"Left out the n-gram SVM, as it would be slow. For it, add --method {SVM}.")
    return is_quick


def regress(task: Any, settings: Settings, as_json: bool) -> None:
    """Print how well a regressor predicts, beside the mean of five neighbours under unit costs."""
    from sklearn.neighbors import KNeighborsRegressor
    from sklearn.pipeline import make_pipeline

    settings.check(["auto"])
    k, model = min(5, len(task.train)), settings.build("auto")
    graph = el.NeighborsTransformer(settings.make("EditDistance"), k)
    unit = make_pipeline(graph, KNeighborsRegressor(k, metric="precomputed"))
    scores = {"auto": errors(task, model)}
    scores = {"unit": errors(task, unit)} | scores
    if as_json:
        print_json({"task": "regression", **_sizes(task), "results": _listed(scores)})
        return
    out = console()
    out.print(task.describe() + "\n")
    out.print(_score_table(scores, "{:.4g}"))


def _sizes(task: Task) -> dict[str, int]:
    return {"train": len(task.train), "test": len(task.test), "repeats": len(task.repeats)}


def _listed(scores: Scores) -> list[dict[str, Any]]:
    return [{"method": name, **own} for name, own in scores.items()]


def _score_table(scores: Scores, form: str) -> Table:
    table = Table("method", box=None, pad_edge=False)
    for heading in next(iter(scores.values())):
        table.add_column(heading.upper() if len(heading) < 5 else heading, justify="right")
    for name, own in scores.items():
        table.add_row(name, *map(form.format, own.values()))
    return table


def write_report(
    path: Path, title: str, task: Task, results: list[Result], ids: Sequence[str]
) -> None:
    """Write the results as a page."""
    from ..plot._report import report

    content = report(f"Evaluation of {title}", task, results, ids)
    with write_atomically(path) as file:
        file.write(content.encode())


def print_results(task: Task, results: list[Result], decided: Scores, as_json: bool) -> None:
    """Print the results, the best learner's costs, and whether its gain is more than chance."""
    if as_json:
        print_json(_as_json(task, results) | ({"decisions": _listed(decided)} if decided else {}))
        return
    out = console()
    out.print(task.describe() + "\n")
    table = Table("method", "rule", box=None, pad_edge=False)
    measure = "top-1" if isinstance(task, Retrieval) else "accuracy"
    repeats = ["on repeats"] if len(task.repeats) else []
    for heading in (measure, "95% interval", "errors", *repeats, "fit", "test"):
        table.add_column(heading, justify="right", no_wrap=True)
    for result in results:
        table.add_row(
            result.name,
            Text(result.rule),
            f"{result.accuracy:.1%}",
            "{:.1%} - {:.1%}".format(*result.interval),
            f"{np.sum(~result.correct):,}",
            *(f"{result.on_repeats:.1%}" for _ in repeats),
            f"{result.fit_seconds:.1f} s",
            f"{result.test_seconds:.1f} s",
        )
    out.print(table)
    if decided:
        out.print("\nMatch or not, on all the held-out pairs:\n")
        out.print(_score_table(decided, "{:.1%}"))
    if len(results) == 1:
        return
    if best := best_costs(results):
        name, costs = best
        caption, view = cost_table(costs, out.width)
        out.print(f"\nCosts of {name}, {caption}:\n")
        out.print(view)
    out.print("\n" + "\n".join(verdict(results)))


def _as_json(task: Task, results: list[Result]) -> dict[str, Any]:
    rows = [
        {
            "method": result.name,
            "rule": result.rule,
            "accuracy": result.accuracy,
            "interval": result.interval,
            "on_repeats": result.on_repeats,
            "fit_seconds": result.fit_seconds,
            "test_seconds": result.test_seconds,
            **costs_as_json(result.costs),
        }
        for result in results
    ]
    kind = "matching" if isinstance(task, Retrieval) else "classification"
    return {"task": kind, **_sizes(task), "results": rows}
