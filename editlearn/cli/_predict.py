"""The `predict` command: the class of each item, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from .._errors import InputError
from .._measure import steps_of
from ..classify._junk import no_junk
from ..classify._neighbors import NeighborsClassifier, confident_answers
from ..classify._taxonomy import Ranks, Taxonomy
from ..io.readers._dataset import Dataset
from ..runtime._arrays import Array
from ..tasks.matching._estimator import EditMatcher
from ._compare import BATCH, answers
from ._inputs import stream
from ._models import items_for, open_model
from ._options import Reading
from ._reasons import Reasons
from ._rows import write_rows


def run(
    path: Path,
    data: Path,
    reading: Reading,
    least: float | None,
    every_class: bool,
    explain: bool,
    report: Path | None,
    as_json: bool,
) -> None:
    """Classify the items of a file."""
    model, stored = open_model(path)
    _check_model(model, path, explain or bool(report) or least is not None, every_class)
    model = getattr(model, "best_estimator_", model)
    *before, last = steps_of(model)
    reasons = Reasons(last, path, explain, report, as_json)
    # The votes of a few neighbours are no probability, and it takes a wider search to get one.
    has_votes = isinstance(last, NeighborsClassifier)
    graded = hasattr(model, "predict_proba") and not has_votes
    if least is not None and not (graded or has_votes):
        raise InputError(f"{path} is not calibrated for --min-probability. Fit with --method auto.")
    is_own = getattr(model, "taxonomy", False)
    by_rank = graded and bool(is_own or stored.get("taxonomy") or reading.taxonomy)
    is_summed = graded and not (getattr(model, "rule_", "") == "reads" and is_own == by_rank)
    taxonomy: Any = graded and Taxonomy(
        model.classes_, by_rank and isinstance(model.classes_[0], str)
    )

    header = ["id", "label"]
    if graded or least is not None:
        header.append("probability")
    if by_rank:
        header += ["lineage", "rank_probabilities"]
    if every_class:
        header += [f"p({label})" for label in model.classes_]
    header += reasons.header

    def rows(batch: Dataset) -> Iterator[list[list[Any]]]:
        items = items_for(model, batch)
        items = model[:-1].transform(items) if before else items
        shares: Any = last.predict_proba(items) if is_summed or every_class else None
        if graded or least is not None:
            ranks = _ranks(last, items, shares if is_summed else None, taxonomy)
            cells = _graded(ranks, least or 0.0, by_rank, as_json)
        else:
            cells = ([label] for label in last.predict(items).tolist())
        why = reasons.cells(batch.ids, items)
        for k, (name, answer, more) in enumerate(zip(batch.ids, cells, why, strict=True)):
            row = [name, *answer, *(shares[k].round(6).tolist() if every_class else [])]
            yield [row + more]

    batches = stream(data, BATCH, reading.keywords(stored))
    write_rows(header, answers(rows, batches, data, len(header)), as_json)
    reasons.write_page()


def _check_model(model: Any, path: Path, needs_classes: bool, every_class: bool) -> None:
    """Refuse a model that does not predict, or not what is asked of it."""
    if isinstance(model, EditMatcher):
        raise InputError(f"{path} holds a matcher. Use it in `editlearn link A B --model {path}`.")
    if is_regressor(model) and (needs_classes or every_class):
        raise InputError(f"{path} predicts numbers, without probabilities or examples.")
    if not hasattr(model, "predict") or not (is_classifier(model) or is_regressor(model)):
        raise InputError(
            f"{path} holds a {type(model).__name__}, which has no classes. Look items up with "
            f"`editlearn match QUERIES CORPUS --model {path}`, or fit on labelled items."
        )
    if every_class and not hasattr(model, "predict_proba"):
        raise InputError(f"{path} gives no probabilities. Fit with --method auto.")


def _ranks(model: Any, items: Any, shares: Array | None, taxonomy: Taxonomy) -> Ranks:
    """Return labels and probabilities that allow for junk, from the classes' `shares` if given."""
    if isinstance(model, NeighborsClassifier):
        winners, chances = confident_answers(model, items)
        return Ranks(model.classes_[winners], chances[:, None])
    if shares is None:
        return model.predict_ranks(items)
    labels, chances = taxonomy.summed(shares)
    return Ranks(labels, chances * no_junk(model, items, shares.argmax(axis=1))[:, None])


def _graded(ranks: Ranks, least: float, by_rank: bool, as_json: bool) -> Iterator[list[Any]]:
    """Yield each label down to the last rank that is sure enough, and what else is known of it."""
    for label, row in zip(ranks.labels.tolist(), ranks.probabilities.round(6), strict=True):
        chances, depth = row[~np.isnan(row)].tolist(), int(np.sum(row >= least))
        if by_rank:
            sure = ";".join(str(label).split(";")[:depth]).rstrip(";") or None
            each = chances if as_json else ";".join(f"{chance:.3f}" for chance in chances)
            yield [sure, chances[max(depth - 1, 0)], label, each]
        else:
            yield [label if depth else None, chances[0]]
