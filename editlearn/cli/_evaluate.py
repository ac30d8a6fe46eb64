"""The `evaluate` command: from files to a table of results."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table

from ..classify._evaluation import Classification, Matching, Result, Task, hold_out
from ..core._errors import InputError
from ..core._progress import show_progress
from ..io._dataset import Dataset, read_dataset
from ..learners._base import EditMetric
from ..learners._baseline import EditDistance
from ..learners._gesl import GESL
from ..learners._stochastic import StochasticEditDistance
from ._cost_view import cost_table
from ._terminal import console

_METRICS: dict[str, Callable[..., EditMetric]] = {
    "unit": lambda random_state, **options: EditDistance(**options),
    "em": StochasticEditDistance,
    "gesl": GESL,
    "gesl-paper": partial(GESL, "absolute", "fixed_script"),
}


def sample_path(name: str) -> Path:
    """Find a built-in data set: inside the installed package, or else in the checkout."""
    package = Path(__file__).parents[1]
    folders = package / "_samples", package.parent / "data"
    return next(path for folder in folders for path in folder.glob(f"{name}.*"))


def load_task(
    path: Path, test_path: Path | None, reading: dict[str, Any], test_size: float, seed: int
) -> Task:
    """Read the data, and choose the test rows: a second file, the split column, or at random."""
    data = _read(path, reading)
    if test_path is not None:
        extra = _read(test_path, reading)
        if bool(extra.pairs) != bool(data.pairs):
            raise InputError(f"Only one of {path} and {test_path} holds pairs; give two of a kind.")
        parts, held = [data, extra], np.arange(len(data) + len(extra)) >= len(data)
    elif data.split is not None:
        parts, held = [data], np.array(data.split) == "test"
        if held.all() or not held.any():
            side = "train" if held.all() else "test"
            raise InputError(f"No row of {path} has the split {side!r}. Mark some, or use --test.")
    else:
        parts, held = [data], hold_out(data.items, data.labels, test_size, seed)

    labels = [label for part in parts for label in part.labels or [1] * len(part)]
    train = np.flatnonzero(~held)
    if not data.pairs:
        items = [item for part in parts for item in part.items]
        return Classification(train, np.flatnonzero(held), items, labels)
    test = np.flatnonzero(held & (np.array(labels) > 0))
    if not len(test):
        raise InputError("The test rows hold no similar pair, so there is nothing to look up.")
    return Matching(train, test, [pair for part in parts for pair in part.pairs or []], labels)


def _read(path: Path, reading: dict[str, Any]) -> Dataset:
    data = read_dataset(path, **reading)
    if data.labels is None and data.pairs is None:
        raise InputError(
            f"{path} has items but no labels. Add a 'label' column, name one with "
            "--column label=HEADER, or give a table of id and label with --labels."
        )
    if not data.pairs and len(set(data.labels or ())) > len(data) / 2 > 5:
        warnings.warn(
            f"Most labels of {path} occur only once. If its rows are pairs, name the columns "
            "'source' and 'target', or use --column source=HEADER.",
            stacklevel=1,
        )
    return data


def run(task: Task, methods: Sequence[str], options: dict[str, Any], as_json: bool) -> None:
    """Evaluate each method once, and print the results."""
    with show_progress(sys.stderr.isatty()):
        results = [
            task.evaluate(str(name), _METRICS[name](**options)) for name in dict.fromkeys(methods)
        ]
    if as_json:
        sys.stdout.write(json.dumps(_as_json(task, results)) + "\n")
    else:
        _print(task, results)


def _as_json(task: Task, results: list[Result]) -> dict[str, Any]:
    rows = [
        {
            "method": result.name,
            "accuracy": result.accuracy,
            "interval": result.interval,
            "fit_seconds": result.fit_seconds,
            "test_seconds": result.test_seconds,
            "alphabet": result.metric.costs_.alphabet,
            "costs": result.metric.costs_.matrix.tolist(),
        }
        for result in results
    ]
    kind = "matching" if isinstance(task, Matching) else "classification"
    return {"task": kind, "train": len(task.train), "test": len(task.test), "results": rows}


def _print(task: Task, results: list[Result]) -> None:
    out = console()
    if isinstance(task, Matching):
        rows, measure = "pairs", "top-1"
        unused = len(task.pairs) - len(task.train) - len(task.test)
        detail = f" ({unused:,} held-out dissimilar pairs are not scored)" if unused else ""
    else:
        assert isinstance(task, Classification)
        rows, measure, detail = "items", "1-NN accuracy", f", in {len(set(task.labels)):,} classes"
    out.print(f"Trained on {len(task.train):,} {rows} and tested on {len(task.test):,}{detail}.\n")

    table = Table("costs", box=None, pad_edge=False)
    for heading in (measure, "95% interval", "errors", "fit", "test"):
        table.add_column(heading, justify="right")
    for result in results:
        table.add_row(
            result.name,
            f"{result.accuracy:.1%}",
            "{:.1%} - {:.1%}".format(*result.interval),
            f"{np.sum(~result.correct):,}",
            f"{result.fit_seconds:.1f} s",
            f"{result.test_seconds:.1f} s",
        )
    out.print(table)

    unit, *learned = results
    if not learned:
        return
    best = max(learned, key=lambda result: result.accuracy)
    caption, costs = cost_table(best.metric.costs_, out.width)
    out.print(f"\nCosts learned by {best.name}, {caption}:\n")
    out.print(costs)
    gain = 100 * (best.accuracy - unit.accuracy)
    won, lost, p = best.against(unit)
    verdict = f"beat unit costs by {gain:.1f} points" if gain > 0 else "did not beat unit costs"
    doubt = ", which could be chance" if p > 0.05 and won != lost else ""
    out.print(f"\nLearned costs ({best.name}) {verdict}.")
    out.print(f"They won {won:,} test rows and lost {lost:,}{doubt} (sign test, p = {p:.2g}).")
