"""The `cluster` command: a group for each item."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

import editlearn as el

from .._errors import InputError
from ..display._text import spelling
from ..fitting._collections import take
from ..io.readers._dataset import Dataset
from ..shapes._strokes import is_drawing
from ..strings._nucleotides import GAP_SIGNS
from ._alignments import are_alike
from ._choices import Choice, has_runs_of_n, with_runs_as
from ._compare import naming
from ._comparer import Comparer
from ._consensus import write_consensus
from ._inputs import read
from ._models import open_model
from ._options import Comparing
from ._rows import write_rows
from ._terminal import tell

_OTU_IDENTITY = 0.97
_SHORTEST_READ = 20  # bases; shorter sequences are barcodes, in which 97% allows no edit
_UNMASKED = Choice("without their runs of N", "--keep-n")
_FRAGMENTS = Choice("each within its centroid", "--align global")


def run(
    path: Path,
    comparing: Comparing,
    goal: dict[str, Any],
    shortlist: int | None,
    seed: int,
    as_json: bool,
    consensus: Path | None,
) -> None:
    """Print the cluster of each item, and the item at its centre."""
    goal = {name: value for name, value in goal.items() if value is not None}
    if len(goal) > 1:
        raise InputError("Give only one of -k, --max-distance and --identity.")
    saved, stored = open_model(comparing.model) if comparing.model else (None, {})
    if isinstance(saved, el.EditMatcher):
        if goal or not comparing.is_plain:
            raise InputError(
                f"{comparing.model} finds duplicates by itself. Leave out the options."
            )
        data = _read(path, comparing.reading.keywords(stored))
        return _duplicates(saved, data, shortlist, as_json, consensus)
    comparer = Comparer.of(comparing, (saved, stored))
    comparer = comparer.like(data := _read(path, comparer.reading))
    if not goal:
        first = None if comparing.model else data.items[0]
        if first is not None and comparer.kind == "dna" and _are_reads(data.items):
            goal = {"min_identity": _OTU_IDENTITY}
            tell(f"Grouping at {_OTU_IDENTITY:.0%} identity, unless you give --identity.")
        elif comparing.is_plain and isinstance(first, str | el.Record) and not is_drawing(first):
            return _duplicates(el.EditMatcher(), data, shortlist, as_json, consensus)
        else:
            raise InputError("Say how to group: by a number with -k, or by --max-distance.")
    comparer, items = comparer.on_both_strands(), comparer.items(data)
    if comparer.ignores_runs_of_n and has_runs_of_n(items):
        comparer, items = comparer.choosing(_UNMASKED), with_runs_as("", items)
    parts = [(comparer.edits, np.arange(len(data)))]
    is_open = comparer.model is None and not comparer.measure.method
    if is_open and comparer.kind == "dna" and "min_identity" in goal:
        sizes = np.array([*map(len, items)])
        is_read = sizes >= _SHORTEST_READ  # a shorter one would be found within any centroid
        if is_read.any() and not are_alike(sizes[is_read], sizes[is_read]):
            whole, comparer = comparer.edits, comparer.choosing(_FRAGMENTS, method="infix")
            parts = [(comparer.edits, np.flatnonzero(is_read)), (whole, np.flatnonzero(~is_read))]
    if masked := [row for row, item in enumerate(items) if data.items[row] and not len(item)]:
        parts = [(measure, np.setdiff1d(rows, masked)) for measure, rows in parts]
        parts += [(parts[-1][0], np.array([row])) for row in masked]  # each is like no other
    comparer.announce()
    counts = None if "n_clusters" in goal or not data.counts else np.array(data.counts)
    labels, distances, centres = np.zeros(len(data), int), np.zeros(len(data)), list[int]()
    for measure, rows in (part for part in parts if len(part[1])):
        found = el.EditClustering(measure, **goal, shortlist=shortlist, random_state=seed)
        with naming(take(data.ids, rows), path, "X"):
            found.fit(take(items, rows), counts=None if counts is None else counts[rows])
        labels[rows], distances[rows] = found.labels_ + len(centres), found.distances_
        centres += rows[found.medoid_indices_].tolist()
    last = (
        {"identity": (1 - distances).round(4)}
        if "min_identity" in goal
        else {"distance": distances}
    )
    if consensus:
        write_consensus(consensus, data, labels, np.array(centres), comparer.measure.options)
    _write(data, labels, np.array(centres), last, as_json)


def _are_reads(items: list[str]) -> bool:
    sample = items[:: len(items) // 200 + 1]
    sizes = [len(item) - sum(map(item.count, GAP_SIGNS)) for item in sample]
    return bool(np.median(sizes) >= _SHORTEST_READ)


def _read(path: Path, reading: dict[str, Any]) -> Dataset:
    data = read(path, reading, "items")
    if data.pairs or data.features:
        raise InputError(
            f"{path} holds {'pairs' if data.pairs else 'numbers'}. Name what to group, with "
            "--column item=HEADER for each field."
        )
    return data


def _duplicates(
    matcher: Any, data: Dataset, shortlist: int | None, as_json: bool, consensus: Path | None
) -> None:
    labels = matcher.set_params(shortlist=shortlist or matcher.shortlist).dedupe(data.items)
    order = np.argsort(-np.array(data.counts or [1] * len(data)), kind="stable")
    firsts = order[np.unique(labels[order], return_index=True)[1]]
    if consensus:
        write_consensus(consensus, data, labels, firsts)
    _write(
        data, labels, firsts, {"item": np.array(list(map(spelling, data.items)), object)}, as_json
    )


def _write(data: Dataset, labels: Any, centres: Any, last: dict[str, Any], as_json: bool) -> None:
    sizes = np.bincount(labels, data.counts)[labels].tolist()
    columns = {
        "id": data.ids,
        "cluster": (labels + 1).tolist(),
        "size": [int(size) if size == int(size) else size for size in sizes],
        "centre_id": [data.ids[row] for row in centres[labels]],
        **{name: values.tolist() for name, values in last.items()},
        **({"label": data.labels} if data.labels else {}),
    }
    write_rows(list(columns), [zip(*columns.values(), strict=True)], as_json)
