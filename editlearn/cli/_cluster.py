"""The `cluster` command: a group for each item."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

import editlearn as el

from .._errors import InputError
from ..display._text import spelling
from ..io.readers._dataset import Dataset
from ..strings._nucleotides import GAP_SIGNS, are_nucleotides
from ._compare import naming
from ._comparer import Comparer
from ._inputs import read
from ._models import open_model
from ._options import Comparing
from ._rows import write_rows
from ._terminal import tell

_OTU_IDENTITY = 0.97
_SHORTEST_READ = 20  # bases; shorter sequences are barcodes, in which 97% allows no edit


def run(
    path: Path,
    comparing: Comparing,
    goal: dict[str, Any],
    shortlist: int | None,
    seed: int,
    as_json: bool,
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
        return _duplicates(saved, data, shortlist, as_json)
    comparer = Comparer.of(comparing, (saved, stored))
    comparer = comparer.like(data := _read(path, comparer.reading))
    if not goal:
        first = None if comparing.model else data.items[0]
        if isinstance(first, str) and _are_reads(data.items):
            goal = {"min_identity": _OTU_IDENTITY}
            tell(f"Grouping at {_OTU_IDENTITY:.0%} identity, unless you give --identity.")
        elif comparing.is_plain and isinstance(first, str | el.Record):
            return _duplicates(el.EditMatcher(), data, shortlist, as_json)
        else:
            raise InputError("Say how to group: by a number with -k, or by --max-distance.")
    with naming(data.ids, path, "X"):
        found = el.EditClustering(comparer.edits, **goal, shortlist=shortlist, random_state=seed)
        found.fit(comparer.items(data))
    if "min_identity" in goal:
        last = {"identity": (1 - found.distances_).round(4)}
    else:
        last = {"distance": found.distances_}
    _write(data, found.labels_, found.medoid_indices_, last, as_json)


def _are_reads(items: list[str]) -> bool:
    sample = items[:: len(items) // 200 + 1]
    lengths = [len(item) - sum(map(item.count, GAP_SIGNS)) for item in sample]
    return are_nucleotides(items) and bool(np.median(lengths) >= _SHORTEST_READ)


def _read(path: Path, reading: dict[str, Any]) -> Dataset:
    data = read(path, reading, "items")
    if data.pairs or data.features:
        raise InputError(
            f"{path} holds {'pairs' if data.pairs else 'numbers'}. Name what to group, with "
            "--column item=HEADER for each field."
        )
    return data


def _duplicates(matcher: Any, data: Dataset, shortlist: int | None, as_json: bool) -> None:
    labels = matcher.set_params(shortlist=shortlist or matcher.shortlist).dedupe(data.items)
    firsts = np.unique(labels, return_index=True)[1]
    _write(
        data, labels, firsts, {"item": np.array(list(map(spelling, data.items)), object)}, as_json
    )


def _write(data: Dataset, labels: Any, centres: Any, last: dict[str, Any], as_json: bool) -> None:
    columns = {
        "id": data.ids,
        "cluster": (labels + 1).tolist(),
        "size": np.bincount(labels)[labels].tolist(),
        "centre_id": [data.ids[row] for row in centres[labels]],
        **{name: values.tolist() for name, values in last.items()},
        **({"label": data.labels} if data.labels else {}),
    }
    write_rows(list(columns), [zip(*columns.values(), strict=True)], as_json)
