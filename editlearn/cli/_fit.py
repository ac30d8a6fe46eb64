"""The `fit` command: from files to a saved model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from .._errors import InputError
from .._measure import metric_in, steps_of
from ..fitting._collections import take
from ..fitting._splits import group_options
from ..io.model_file._container import save
from ..io.readers._dataset import Dataset
from ..learners._bases import keep_bases
from ..runtime._progress import stage
from ._examples import bases_for, check_marks, read_examples, settings_for, with_helpful_parts
from ._options import Learning
from ._settings import Settings


def run(
    path: Path, output: Path, method: str | None, learning: Learning
) -> tuple[Any, dict[str, Any], tuple[int, int]]:
    """Fit and save a model; return it, its reading options, and the rows used and left out."""
    settings, data = Settings.of(learning), read_examples(path, learning)
    rows = np.flatnonzero(np.array(data.split or ["train"] * len(data)) != "test")
    if not len(rows):
        raise InputError(f"Every row of {path} has the split 'test'. Mark some as 'train'.")
    data = with_helpful_parts(data, path, rows, learning)
    settings, labels = settings_for(data, rows, settings), data.labels and take(data.labels, rows)
    name = _method_for(data, labels, (method or "").lower(), settings)
    settings.check([name])
    check_marks(labels, [name])
    model = settings.build(name)
    options = group_options(model, data.groups and take(data.groups, rows))
    if has_fit_parameter(model, "ids"):
        options |= {"ids": take(data.ids, rows)}
    with stage("Fitting"):
        if data.pairs:
            model.fit_pairs(take(data.pairs, rows), labels, **options)
        elif getattr(model, "strand", None) == "auto":  # which turns nucleotides by itself
            model.fit(take(data.items, rows), labels, **options)
        else:
            items, bases = take(data.items, rows), bases_for(data, rows, settings)
            model.fit(bases.conform(items) if bases else items, labels, **options)
            if bases:
                keep_bases(metric_in(model)[1], bases)
    if np.shape(getattr(steps_of(model)[-1], "coef_", ()))[1:] == (0,):
        raise InputError(
            f"{name} found no landmark that helps, and would give every item the same class. "
            "Try another --method."
        )
    stored = data.schema.stored()
    if getattr(model, "rule_", None) == "reads":  # to which a gap sign is nothing
        stored |= {"drop_gaps": True}
    save(model, output, reading=stored)
    return model, stored, (len(rows), len(data) - len(rows))


def _method_for(data: Dataset, labels: Any, asked: str, settings: Settings) -> str:
    """Return the name of the method that was asked for, or else of the one that suits."""
    is_given = settings.costs is not None and settings.examples != "regression"
    name = asked or ("given" if is_given else "auto")
    if name == "auto" and data.pairs and labels and min(labels) < 0 and not settings.is_local:
        return "gesl"  # EM would have no use for the dissimilar pairs
    if name == "auto" and settings.takes_context(data.items[0]):
        return "context"  # which is EM, unless rules do better
    return name
