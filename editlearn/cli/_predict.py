"""The `predict` command: the class of each item, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier

from ..classify._neighbors import NeighborsClassifier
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
    path: Path, data: Path, reading: Reading, every_class: bool, explain: bool, as_json: bool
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

    header = ["id", "label", *["probability"] * graded]
    header += [f"p({label})" for label in model.classes_] if every_class else []
    header += ["example", "distance", "edits"] if explain else []

    def rows(batch: Dataset) -> Iterator[list[list[Any]]]:
        items = items_for(model, batch)
        shares: Any = model.predict_proba(items) if graded or every_class else None
        # One pass over the items is enough where the likeliest class is the answer.
        labels = model.classes_[shares.argmax(axis=1)] if graded else model.predict(items)
        for k, (name, label) in enumerate(zip(batch.ids, labels.tolist(), strict=True)):
            row = [name, label]
            row += [round(float(shares[k].max()), 6)] if graded else []
            row += shares[k].round(6).tolist() if every_class else []
            yield [row + (_explanation(model, batch.items[k]) if explain else [])]

    batches = stream(data, BATCH, reading.keywords(stored))
    write_rows(header, answers(rows, batches, data, len(header)), as_json)


def _explanation(model: Any, item: Any) -> list[Any]:
    explanation = model.explain(item, n_neighbors=1)
    example = next(e for e in explanation.examples if e.label == explanation.label)
    edits = (f"{symbol_name(e.source)}>{symbol_name(e.target)}" for e in example.script.edits)
    return [spelling(example.item), float(example.distance), " ".join(edits)]
