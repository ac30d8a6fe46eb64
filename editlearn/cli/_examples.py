"""The examples of `fit` and `evaluate`, and what their training rows call for."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError
from ..distances import paired_distances
from ..fitting._collections import take
from ..io.readers._dataset import Dataset, read_whole
from ..io.readers._numbers import NumberReader, is_number
from ..learners._bases import Bases, learn_bases
from ..learners._gain import neighbors_gain
from ..runtime._arrays import Array
from ..shapes._strokes import is_drawing
from ..strings._nucleotides import other_strand
from ._inputs import read
from ._options import Learning
from ._settings import Settings
from ._terminal import tell

_XML_PARTS = {
    "tags and attributes": {"attributes": True},
    "tags and text": {"text": True},
    "tags, attributes and text": {"attributes": True, "text": True},
}
_TRIED_NODES, _TRIED_ROWS = 20_000, (20, 400)  # in all, and the fewest and most documents
_TRIED_PAIRS, _PLAINLY_NEARER = 500, 0.6


def read_examples(path: Path, learning: Learning, like: Dataset | None = None) -> Dataset:
    """Read labelled items or pairs, perhaps as others were. A regression's labels are floats."""
    reading = learning.reading.keywords()
    data = read(path, reading | like.reading | like.schema.known() if like else reading, "examples")
    if data.labels is None and data.pairs is None:
        raise InputError(
            f"{path} has items but no labels. Add a 'label' column, name one with --column "
            "label=HEADER, give a table of id and label with --labels, or use --label-pattern."
        )
    if learning.regression and learning.classes:
        raise InputError("Give either --regression or --classes, not both.")
    if like is not None:
        are_numbers = is_regression(like)
    else:
        are_numbers = learning.regression or (not learning.classes and _are_measured(data, path))
    return (
        replace(data, labels=_numbers(data, path, reading.get("decimal"))) if are_numbers else data
    )


def is_regression(data: Dataset) -> bool:
    """Tell whether the labels of some examples are numbers to predict."""
    return isinstance((data.labels or [None])[0], float)


def with_helpful_parts(data: Dataset, path: Path, train: Array, learning: Learning) -> Dataset:
    """Read XML again with its attributes or text, if they help on held-out training rows."""
    if data.schema.kind != "documents" or learning.reading.settles_xml or not data.labels:
        return data
    if not (path.is_file() or path.is_dir()):
        tell(
            "Read the tags alone, as a stream comes only once. Try --xml-attributes or --xml-text."
        )
        return data
    order = np.random.default_rng(learning.seed).permutation(train)
    chosen, best = "tags alone", data
    for parts, hints in _XML_PARTS.items():
        richer = read_whole(path, "examples", **learning.reading.keywords() | hints)
        affordable = math.floor(_TRIED_NODES / np.mean([len(richer.items[row]) for row in order]))
        rows, method = order[: min(affordable, _TRIED_ROWS[1])], learning.aligning.tree_method
        if len(rows) < min(_TRIED_ROWS[0], len(order)):
            continue
        sides = take(best.items, rows), take(richer.items, rows)
        groups = data.groups and take(data.groups, rows)
        if neighbors_gain(*sides, np.array(data.labels)[rows], groups, method=method) > 1:
            chosen, best = parts, replace(richer, labels=data.labels)
    flags = "--xml-tags, --xml-attributes or --xml-text"
    tell(f"Read the {chosen}, as held-out training rows suggest. To choose, add {flags}.")
    return best


def settings_for(data: Dataset, train: Array, settings: Settings) -> Settings:
    """Return the settings for some examples, with the way of comparing that they call for."""
    aligning: dict[str, Any] = {}
    if data.schema.kind == "phylogenies" and "method" not in settings.aligning:
        aligning["method"] = "unordered"
        tell("Read phylogenies as unordered. To keep their order, add --tree-method general.")
    if "strand" not in settings.aligning and _are_opposed(data, train):
        aligning["strand"] = "both"
        tell("Read both strands, as some pairs are opposed. For one, add --strand forward.")
    settings = replace(settings, aligning=settings.aligning | aligning)
    return settings.suited_to(data, is_regression(data))


def bases_for(data: Dataset, train: Array, settings: Settings) -> Bases | None:
    """Learn the strand of labelled nucleotides, unless a flag says which strands count."""
    if data.schema.kind != "dna" or data.pairs or "strand" in settings.aligning:
        return None
    return learn_bases(take(data.items, train), np.array(data.labels)[train], True, None)


def check_marks(labels: Any, methods: list[str]) -> None:
    """Refuse a label of -1 where a method could take it either for a class or for none."""
    distinct = set(labels or ())
    for name in {"jsl", "lrml"}.intersection(methods):
        if "-1" in distinct and not distinct <= {"-1", "1", "+1"}:
            raise InputError(
                f"To {name}, the label -1 marks a row as unlabelled, and the command takes only "
                "labelled rows. Leave those out, rename the class, or use another --method."
            )


def _are_opposed(data: Dataset, train: Array) -> bool:
    """Tell whether some similar pairs of nucleotides are plainly of opposite strands."""
    if data.schema.kind != "dna" or not data.pairs:
        return False
    rows = [row for row in train if not data.labels or data.labels[row] > 0]
    pairs = [data.pairs[row] for row in rows[:: len(rows) // _TRIED_PAIRS + 1]]
    sources, targets = [a[:1000] for a, _ in pairs], [b[:1000] for _, b in pairs]
    turned = [other_strand(source) for source in sources]
    # Every script pays for the difference in length.
    least = np.array([abs(len(a) - len(b)) for a, b in zip(sources, targets, strict=True)])
    forward, reverse = (paired_distances(side, targets) - least for side in (sources, turned))
    return bool(np.sum(reverse + 2 < _PLAINLY_NEARER * forward) > 0.02 * len(pairs))


def _are_measured(data: Dataset, path: Path) -> bool:
    """Tell measurements from classes, and refuse labels that may be neither."""
    if data.pairs or data.schema.has_lineages:
        return False
    distinct = set(data.labels or ())
    numbers = set(filter(is_number, distinct))
    are_numbers = len(numbers) > 0.75 * len(distinct)  # the others may mark missing values
    has_decimals = are_numbers and any(re.search(r"[.,]\d*[1-9]|[eE]-", n) for n in numbers)
    are_rare = len(distinct) > len(data) / 2
    if is_drawing(data.items[0]) and not has_decimals:  # which may be one example a class
        return False
    if has_decimals and are_rare and not data.features:
        tell("Read the labels as numbers, for a regression. For classes, add --classes.")
        return True
    if has_decimals or (are_rare and len(data) > 10):
        found = f"The labels of {path} are numbers"
        ways = "To predict a number, add --regression."
        if not are_numbers:
            found = f"Most labels of {path} occur only once"
            ways = "If its rows are pairs, name their first column with --column source=HEADER."
        elif data.features:
            ways = "A table of numbers has no regression."
        raise InputError(f"{found}. {ways} If each label is a class, add --classes.")
    return False


def _numbers(data: Dataset, path: Path, decimal: str | None) -> list[float]:
    if data.pairs or data.features or not data.labels:
        raise InputError("--regression is for labelled sequences, trees, graphs or records.")
    numbers, advice = NumberReader(decimal, ""), "Correct it, or take labels for --classes."
    numbers.settle(data.labels)
    return [
        float(numbers.read(label, f"{path}: the label of item {name}", advice))
        for name, label in zip(data.ids, data.labels, strict=True)
    ]
