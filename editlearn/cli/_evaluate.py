"""The `evaluate` command: from files to a table of results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from operator import ne
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table
from rich.text import Text

import editlearn as el

from .._errors import InputError
from ..io.readers._schema import Dataset
from ..runtime._files import write_atomically
from ..tasks._evaluation import (
    Classification,
    Result,
    Retrieval,
    Task,
    best_costs,
    hold_out,
    verdict,
)
from ..tasks._scores import decisions, errors
from ._cost_view import cost_table, costs_as_json
from ._examples import (
    bases_for,
    check_marks,
    is_regression,
    read_examples,
    settings_for,
    with_helpful_parts,
)
from ._options import Learning
from ._rows import print_json
from ._settings import Settings
from ._terminal import console, tell

_TEST_SIZE = 0.25

Scores = dict[str, dict[str, float]]  # by method


def load_task(
    path: Path, test_path: Path | None, test_size: float | None, learning: Learning
) -> tuple[Task, Dataset, Settings]:
    """Return a task, all its rows and their settings; test on a file, by a column, or at random."""
    settings, data = Settings.of(learning), read_examples(path, learning)
    if test_size is not None and (test_path or data.split):
        named = "--test" if test_path else f"The split column of {path}"
        raise InputError(f"{named} names the test rows. Leave out --test-size.")
    if test_path is not None:
        held = np.zeros(len(data), bool)
    elif data.split is not None:
        held = np.array(data.split) == "test"
        if held.all() or not held.any():
            side = "train" if held.all() else "test"
            raise InputError(f"No row of {path} has the split {side!r}. Mark some, or use --test.")
    else:
        classes = None if is_regression(data) else data.labels
        held = hold_out(data.items, classes, test_size or _TEST_SIZE, learning.seed)
    train = np.flatnonzero(~held)
    parts = [data := with_helpful_parts(data, path, train, learning)]
    if test_path is not None:
        parts.append(extra := read_examples(test_path, learning, like=data))
        if bool(extra.pairs) != bool(data.pairs):
            raise InputError(f"Only one of {path} and {test_path} holds pairs; give two of a kind.")
        if bool(extra.features) != bool(data.features):
            raise InputError(f"Only one of {path} and {test_path} is a table of numbers.")
        held = np.r_[held, np.ones(len(extra), bool)]

    settings = settings_for(data, train, settings)
    labels = [label for part in parts for label in part.labels or [1] * len(part)]
    items = [item for part in parts for item in part.items]
    if (bases := bases_for(data, train, settings)) is not None:
        given, items = items, bases.conform(items)
        if turned := sum(map(ne, given, items)):
            tell(f"Read {turned:,} items on their other strand. For none, add --strand forward.")
    ids = [name for part in parts for name in part.ids]
    data = replace(data, items=np.array(items) if data.features else items, ids=ids)
    if not data.pairs:
        return Classification(train, np.flatnonzero(held), data.items, labels), data, settings
    test = np.flatnonzero(held & (np.array(labels) > 0))
    if not len(test):
        raise InputError("The test rows hold no similar pair, so there is nothing to look up.")
    pairs = [pair for part in parts for pair in part.pairs or []]
    return Retrieval(train, test, pairs, labels), data, settings


def compare(
    task: Task, first: Any, methods: Sequence[str], settings: Settings
) -> tuple[list[Result], Scores]:
    """Evaluate unit costs, and then each method once; on signed pairs, their decisions too."""
    usual = [name for name, method in settings.offered().items() if method.is_usual]
    if settings.aligning.get("method") == "unordered" and "em" in usual:
        usual.remove("em")  # which sums over the mappings of ordered trees
    if settings.takes_context(first):
        usual.append("context")
    given = [] if settings.costs is None else ["given"]
    names = list(dict.fromkeys(["unit", *(name.lower() for name in methods or usual), *given]))
    settings.check(names)
    check_marks(task.labels if isinstance(task, Classification) else None, names)
    results = [task.evaluate(name, settings.build(name)) for name in names if name != "matcher"]
    if not (isinstance(task, Retrieval) and len(task.held) > len(task.test)):
        if "matcher" in names:
            raise InputError("To evaluate a matcher, give dissimilar pairs too, labelled 0.")
        return results, {}
    models = {result.name: result.model for result in results}
    is_text = isinstance(first, str | el.Record) and not settings.aligning
    if "matcher" in names or (is_text and not methods):
        task.fit(models.setdefault("matcher", settings.build("matcher")))
    return results, {name: decisions(task, model) for name, model in models.items()}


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
        sizes = {"train": len(task.train), "test": len(task.test)}
        print_json({"task": "regression", **sizes, "results": _listed(scores)})
        return
    out = console()
    out.print(f"Trained on {len(task.train):,} items and tested on {len(task.test):,}.\n")
    out.print(_score_table(scores, "{:.4g}"))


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
    for heading in (measure, "95% interval", "errors", "fit", "test"):
        table.add_column(heading, justify="right", no_wrap=True)
    for result in results:
        table.add_row(
            result.name,
            Text(result.rule),
            f"{result.accuracy:.1%}",
            "{:.1%} - {:.1%}".format(*result.interval),
            f"{np.sum(~result.correct):,}",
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
            "fit_seconds": result.fit_seconds,
            "test_seconds": result.test_seconds,
            **costs_as_json(result.costs),
        }
        for result in results
    ]
    kind = "matching" if isinstance(task, Retrieval) else "classification"
    return {"task": kind, "train": len(task.train), "test": len(task.test), "results": rows}
