"""The `predict` command: the class of each item, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from .._errors import InputError
from .._measure import steps_of
from ..classify._explanation import Example
from ..classify._junk import no_junk
from ..classify._neighbors import NeighborsClassifier, confident_answers, leading_voters
from ..classify._sparse import SparseSimilarityClassifier, leading_landmark
from ..classify._taxonomy import Ranks, Taxonomy
from ..display._text import edit_list, spelling
from ..io.readers._dataset import Dataset
from ..runtime._arrays import Array
from ..shapes._strokes import is_drawing
from ..tasks.matching._estimator import EditMatcher
from ._compare import BATCH, answers
from ._inputs import stream
from ._models import items_for, open_model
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
    _check_model(model, path, explain or least is not None, every_class)
    model = getattr(model, "best_estimator_", model)
    *before, last = steps_of(model)
    if explain and not (hasattr(last, "explain") or isinstance(last, NeighborsClassifier)):
        raise InputError(f"{path} cannot explain its answers. Fit with --method auto or sparse.")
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
    if explain:
        header += ["example", "distance", "edits"]
        if isinstance(last, SparseSimilarityClassifier):
            header += ["score", "baseline", "landmarks", "others"]

    def rows(batch: Dataset) -> Iterator[list[list[Any]]]:
        items = items_for(model, batch)
        items = model[:-1].transform(items) if before else items
        shares: Any = last.predict_proba(items) if is_summed or every_class else None
        if graded or least is not None:
            ranks = _ranks(last, items, shares if is_summed else None, taxonomy)
            cells = _graded(ranks, least or 0.0, by_rank, as_json)
        else:
            cells = ([label] for label in last.predict(items).tolist())
        why: Any = _explanations(last, items, as_json) if explain else [[]] * len(batch)
        for k, (name, answer, reasons) in enumerate(zip(batch.ids, cells, why, strict=True)):
            row = [name, *answer, *(shares[k].round(6).tolist() if every_class else [])]
            yield [row + reasons]

    batches = stream(data, BATCH, reading.keywords(stored))
    write_rows(header, answers(rows, batches, data, len(header)), as_json)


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


def _explanations(model: Any, items: Any, as_json: bool) -> Iterator[list[Any]]:
    """Yield, for each item, the training item that most speaks for its class, and how."""
    if isinstance(model, NeighborsClassifier):
        yield from map(_cells, leading_voters(model, items))
    elif isinstance(model, SparseSimilarityClassifier):
        yield from (_by_landmarks(model, item, as_json) for item in items)
    else:
        for why in (model.explain(item, n_neighbors=1) for item in items):
            yield _cells(next(example for example in why.examples if example.label == why.label))


def _cells(example: Example | None) -> list[Any]:
    if example is None:
        return [None, None, None]
    edits = None if example.script is None else edit_list(example.script)
    if example.script and is_drawing(example.item):  # nearly every place differs a little
        steps: Any = example.script
        costs = np.bincount([step.field for step in steps], [step.cost for step in steps], 3)
        edits = ", ".join(map("{} {:.1f}".format, example.item.names, costs))
    return [_name(example.item, example.index), example.distance, edits]


def _name(example: Any, row: int) -> str:
    text = None if is_drawing(example) else spelling(example)
    return f"training row {row + 1}" if text is None else text


def _by_landmarks(model: Any, item: Any, as_json: bool) -> list[Any]:
    why = model.explain(item)
    main = why.main
    parts = [(p.relation, _name(p.landmark, p.row), round(p.contribution, 4)) for p in main]
    rest = why.score - why.baseline - sum(part.contribution for part in main)
    listed = parts if as_json else "; ".join("{} {} {:+z.2f}".format(*part) for part in parts)
    evidence = _cells(leading_landmark(model, item, why))
    return [*evidence, why.score, why.baseline, listed, round(rest, 4)]
