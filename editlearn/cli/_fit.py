"""The `fit` command: from files to a saved model."""

from __future__ import annotations

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError
from ..fitting._collections import take
from ..io.model_file._container import save
from ..io.readers._dataset import Dataset
from ..io.readers._numbers import NumberReader, is_number
from ..runtime._progress import stage
from ._inputs import read
from ._options import Learning
from ._settings import Settings


def read_examples(path: Path, reading: dict[str, Any], regression: bool = False) -> Dataset:
    """Read data that can be learned from: labelled items, or pairs."""
    data = read(path, {"outlines": "all"} | reading, "examples")
    if data.labels is None and data.pairs is None:
        raise InputError(
            f"{path} has items but no labels. Add a 'label' column, name one with --column "
            "label=HEADER, give a table of id and label with --labels, or use --label-pattern."
        )
    are_plain = not (data.pairs or data.schema.has_lineages)
    distinct = dict.fromkeys(data.labels or ()) if are_plain else {}
    is_scattered = len(distinct) > len(data) / 2 > 5
    if regression:
        return replace(data, labels=_numbers(data, path, reading.get("decimal")))
    has_decimals = any(re.search(r"[.,]\d*[1-9]", label) for label in distinct)
    if (has_decimals or is_scattered) and all(map(is_number, distinct)):
        warnings.warn(
            f"The labels of {path} are numbers, and each is taken for a class. To predict a "
            "number, add --regression.",
            stacklevel=1,
        )
    elif is_scattered:
        warnings.warn(
            f"Most labels of {path} occur only once. If its rows are pairs, name the columns "
            "'source' and 'target', or use --column source=HEADER.",
            stacklevel=1,
        )
    return data


def _numbers(data: Dataset, path: Path, decimal: str | None) -> list[float]:
    if data.pairs or data.features or not data.labels:
        raise InputError("--regression is for labelled sequences, trees, graphs or records.")
    numbers, advice = NumberReader(decimal, ""), "Correct it, or leave out --regression."
    numbers.settle(data.labels)
    return [
        numbers.read(label, f"{path}: the label of item {name}", advice)
        for name, label in zip(data.ids, data.labels, strict=True)
    ]


def run(
    path: Path, output: Path, method: str | None, learning: Learning
) -> tuple[Any, dict[str, Any], tuple[int, int]]:
    """Fit and save a model; return it, its reading options, and the rows used and left out."""
    settings, regression = Settings.of(learning), learning.regression
    data = read_examples(path, learning.reading.keywords(), regression)
    rows = np.flatnonzero(np.array(data.split or ["train"] * len(data)) != "test")
    if not len(rows):
        raise InputError(f"Every row of {path} has the split 'test'. Mark some as 'train'.")
    settings, labels = settings.suited_to(data, regression), data.labels and take(data.labels, rows)
    name = (method or ("auto" if settings.costs is None or regression else "given")).lower()
    if name == "auto" and data.pairs and labels and min(labels) < 0 and not settings.is_local:
        name = "gesl"  # EM would have no use for the dissimilar pairs
    elif name == "auto" and settings.takes_context(data.items[0]):
        name = "context"  # which is EM, unless rules do better
    settings.check([name])
    model = settings.build(name)
    with stage("Fitting"):
        if data.pairs:
            model.fit_pairs(take(data.pairs, rows), labels)
        else:
            model.fit(take(data.items, rows), labels)
    stored = data.schema.stored()
    if getattr(model, "rule_", None) == "reads":  # to which U is T, and a gap sign is nothing
        stored = {k: v for k, v in stored.items() if k != "known_bases"} | {"drop_gaps": True}
    save(model, output, reading=stored)
    return model, stored, (len(rows), len(data) - len(rows))
