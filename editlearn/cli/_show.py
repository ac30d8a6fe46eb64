"""The `show` command: what a model is, and what it learned."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

import editlearn as el

from .._errors import InputError
from .._measure import is_edit_metric, metric_in, steps_of
from ..core._costs import EditCosts
from ..core._prices import context_in
from ..core._state import fields_of
from ..display._text import printable, shorten
from ..fitting._collections import count
from ..io.cost_tables._log_odds import notes_on, to_log_odds
from ..io.model_file._classes import stored_name
from ..io.model_file._container import read_model
from ..learners._bases import bases_in
from ..runtime._files import write_atomically
from . import _landmarks
from ._cost_view import cost_table, costs_as_json, rule_table
from ._models import parts_of
from ._rows import print_json
from ._terminal import console, tell

_PICTURES = ("png", "svg", "pdf")
_TURNED = "turned to the strand of the training items"
_OF_ITEMS = ("items", "landmarks", "medoids", "rows")  # the stored fields that hold training items


def run(
    path: Path,
    picture: Path | None,
    table: Path | None,
    matrix: Path | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Describe a saved model, and write its costs to the files asked for."""
    saved = read_model(path)
    costs = _costs(saved.model)
    if costs is None and (picture or table):
        raise InputError(f"{path} has no edit costs. Leave out --plot and --save-costs.")
    landmarks = _landmarks.of(saved.model)
    if report and not landmarks:
        raise InputError(f"{path} has no landmarks. Leave out --report, or fit --method sparse.")
    if matrix:
        metric = metric_in(saved.model)[1] or costs
        if costs is None and not is_edit_metric(metric):
            raise InputError(f"{path} has no edit costs or scores. Leave out --save-matrix.")
        scores = to_log_odds(metric)
        scores.write(matrix)
        for note in notes_on(scores):
            tell(f"{matrix}: {note}")
    if costs is not None and picture:
        if not costs.alphabet:
            raise InputError(f"{path} prices all symbols alike, so there is nothing to --plot.")
        _draw(costs, picture)
    if costs is not None and table:
        el.io.write_costs(costs, table)
    if report:
        _landmarks.write_page(report, path, landmarks, costs)
    facts: dict[str, Any] = _facts(saved.model, saved.reading) | {
        "saved_by": f"editlearn {saved.editlearn_version}"
    }
    if as_json:
        print_json(facts | costs_as_json(costs) | _landmarks.as_json(landmarks))
        return
    out = console()
    for name, fact in facts.items():
        if name not in ("summary", "rules"):
            heading = name.replace("_", " ").ljust(12)
            out.print(Text.assemble((heading, "bold"), printable(_phrase(fact))), soft_wrap=True)
    _print_summary(out, facts)
    for line in _landmarks.lines(landmarks):
        out.print(Text(line), soft_wrap=True)
    if costs is not None and costs.alphabet:
        caption, view = cost_table(costs, out.width)
        out.print(f"\nCosts, {caption}:\n")
        out.print(view)
    if "rules" in facts:
        out.print("\nThe strongest rules:\n")
        out.print(rule_table(facts["rules"]))


def print_fitted(
    model: Any, reading: dict[str, Any], rows: tuple[int, int], path: Path, as_json: bool
) -> None:
    """Say what `fit` has made, from so many rows and without so many test rows."""
    facts = _facts(model, reading)
    if as_json:
        print_json({"output": str(path), "train": rows[0], "test": rows[1], **facts})
        return
    unused = f", leaving out the {rows[1]:,} marked as test" if rows[1] else ""
    what = " with ".join(facts[part] for part in ("model", "metric") if part in facts)
    out = console()
    out.print(f"Trained on {rows[0]:,} rows{unused}.")
    out.print(printable(f"Saved {path}: {what}."), soft_wrap=True)
    if "holds" in facts:
        out.print(
            f"The file holds {facts['holds']}; share it as you would the data.", soft_wrap=True
        )
    if "strand" in facts:
        out.print(f"Items are {_TURNED}. For none, add --strand forward.", soft_wrap=True)
    _print_summary(out, facts)


def _costs(model: Any) -> EditCosts | None:
    if isinstance(model, EditCosts):
        return model
    return getattr(metric_in(model)[1] or model, "costs_", None)


def _facts(model: Any, reading: dict[str, Any] | None) -> dict[str, Any]:
    steps, costs = steps_of(model), _costs(model)
    metric = metric_in(model)[1]
    iterations = int(np.max(getattr(metric, "n_iter_", 0)))
    converged = getattr(metric, "converged_", None) if iterations else None
    shown = {k.removeprefix("known_"): v for k, v in (reading or {}).items() if k != "known_bases"}
    facts = {
        "model": " + ".join(str(stored_name(type(step))).split(".")[-1] for step in steps),
        "metric": None if metric in (None, model) else type(metric).__name__,
        "rule": getattr(steps[-1], "rule_", None),
        "classes": np.asarray(getattr(model, "classes_", [])).tolist() or None,
        "iterations": iterations or None,
        "converged": None if converged is None else bool(converged),
        "reading": {key: value for key, value in shown.items() if value} or None,
        "strand": _TURNED if _turns(model) else None,
        "holds": _holdings(model),
        "context": costs and (str(context_in(costs)) or None),
        "rules": _rules(metric) or None,
        "summary": steps[-1].summary() if hasattr(steps[-1], "summary") else None,
    }
    return {name: fact for name, fact in facts.items() if fact is not None}


def _turns(model: Any) -> bool:
    return any(bases and bases.has_strand for bases in map(bases_in, parts_of(model)))


def _holdings(model: Any) -> str | None:
    """Say what a model keeps of its training items."""
    kept = [
        getattr(part, field.attribute, None)
        for estimator in parts_of(model)
        for part in (estimator, getattr(estimator, "_junk", None))
        for name, field in fields_of(type(part)).items()
        if name in _OF_ITEMS
    ]
    if most := max((count(items) for items in kept if items is not None), default=0):
        return "1 training item" if most == 1 else f"{most:,} training items"
    return None


def _rules(metric: Any) -> list[dict[str, Any]]:
    strongest = metric.strongest_rules(12) if hasattr(metric, "strongest_rules") else []
    return [
        {"source": a, "target": b, "applies": [*at, "anywhere"][0], "seen": seen, "cost": cost}
        for (a, b, *at), seen, cost in strongest
    ]


def _print_summary(out: Console, facts: dict[str, Any]) -> None:
    if "summary" in facts:
        out.print("\n".join(["", *map(printable, facts["summary"].splitlines())]), soft_wrap=True)


def _phrase(fact: Any) -> str:
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    if isinstance(fact, list):
        return shorten(f"{len(fact):,}: {', '.join(map(str, fact))}", 66)
    if isinstance(fact, dict):
        return ", ".join(key if v is True else f"{key} {_phrase(v)}" for key, v in fact.items())
    return str(fact)


def _draw(costs: EditCosts, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _PICTURES:
        raise InputError(f"Cannot tell how to draw {path}. End its name in .png, .svg or .pdf.")
    from matplotlib import pyplot

    pyplot.switch_backend("agg")  # there may be no screen
    figure: Any = el.plot.costs(costs).figure
    drawn = io.BytesIO()
    figure.savefig(drawn, format=kind, dpi=150)
    pyplot.close(figure)
    with write_atomically(path) as file:
        file.write(drawn.getvalue())
