"""The `predict` command: the class of each item, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ..classify._neighbors import NeighborsClassifier
from ..classify._taxonomy import Ranks, Taxonomy
from ..classify.auto._estimator import EditClassifier
from ..core._errors import InputError
from ..display._text import symbol_name
from ..io.readers._dataset import Dataset
from ..tasks._evaluation import steps_of
from ._compare import BATCH, answers, spelling
from ._inputs import stream
from ._methods import items_for, open_model
from ._options import Reading
from ._rows import write_rows


def run(
    path: Path,
    data: Path,
    reading: Reading,
    least: float | None,
    every_class: bool,
    explain: bool,
    as_json: bool,
) -> None:
    """Classify the items of a file."""
    model, stored = open_model(path)
    if not hasattr(model, "predict") or not is_classifier(model):
        raise InputError(
            f"{path} holds a {type(model).__name__}, which has no classes. Look items up with "
            f"`editlearn match QUERIES CORPUS --model {path}`, or fit on labelled items."
        )
    if every_class and not hasattr(model, "predict_proba"):
        raise InputError(f"{path} gives no probabilities. Fit with --method auto.")
    if explain and not isinstance(model, EditClassifier):
        raise InputError(f"{path} cannot explain its answers. Fit with --method auto.")
    # The votes of a few neighbours are no probability to act on.
    last = steps_of(model)[-1]
    graded = hasattr(model, "predict_proba") and not isinstance(last, NeighborsClassifier)
    if least is not None and not graded:
        raise InputError(f"{path} is not calibrated for --min-probability. Fit with --method auto.")
    is_own = getattr(model, "taxonomy", False)
    by_rank = graded and bool(is_own or stored.get("taxonomy") or reading.taxonomy)
    is_summed = graded and not (getattr(model, "rule_", "") == "reads" and is_own == by_rank)
    taxonomy = Taxonomy(model.classes_, by_rank and isinstance(model.classes_[0], str))

    header = ["id", "label", *["probability"] * graded]
    header += ["lineage", "rank_probabilities"] * by_rank
    header += [f"p({label})" for label in model.classes_] if every_class else []
    header += ["example", "distance", "edits"] if explain else []

    def rows(batch: Dataset) -> Iterator[list[list[Any]]]:
        items = items_for(model, batch)
        shares: Any = model.predict_proba(items) if is_summed or every_class else None
        if graded:  # one pass over the items is enough
            ranks = taxonomy.summed(shares) if is_summed else model.predict_ranks(items)
            cells = _graded(ranks, least or 0.0, by_rank, as_json)
        else:
            cells = ([label] for label in model.predict(items).tolist())
        for k, (name, answer) in enumerate(zip(batch.ids, cells, strict=True)):
            row = [name, *answer, *(shares[k].round(6).tolist() if every_class else [])]
            yield [row + (_explanation(model, batch.items[k]) if explain else [])]

    batches = stream(data, BATCH, reading.keywords(stored))
    write_rows(header, answers(rows, batches, data, len(header)), as_json)


def _graded(ranks: Ranks, least: float, by_rank: bool, as_json: bool) -> Iterator[list[Any]]:
    """Yield each label down to the last rank that is sure enough, and what else is known of it."""
    for label, row in zip(ranks.labels.tolist(), ranks.probabilities.round(6), strict=True):
        chances, depth = row[~np.isnan(row)].tolist(), int(np.sum(row >= least))
        if by_rank:
            sure = ";".join(str(label).split(";")[:depth]) or None
            each = chances if as_json else ";".join(f"{chance:.3f}" for chance in chances)
            yield [sure, chances[max(depth - 1, 0)], label, each]
        else:
            yield [label if depth else None, chances[0]]


def _explanation(model: Any, item: Any) -> list[Any]:
    explanation = model.explain(item, n_neighbors=1)
    example = next(e for e in explanation.examples if e.label == explanation.label)
    edits = (f"{symbol_name(e.source)}>{symbol_name(e.target)}" for e in example.script.edits)
    return [spelling(example.item), float(example.distance), " ".join(edits)]
