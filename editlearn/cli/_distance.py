"""The `distance` command: one distance, a column of them, or a matrix."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError, brief
from .._measure import Measure
from ..core._options import PARTIAL
from ..fitting._collections import take
from ..io.readers._dataset import Dataset
from ..io.readers._formats import SEQUENCE_FORMATS
from ..runtime._arrays import Array
from ..runtime._tiling import slices
from ._compare import BLOCK_CELLS, naming
from ._comparer import Comparer, VectorMeasure
from ._inputs import read
from ._options import Comparing
from ._rows import cell, phylip_names, to_json, write_phylip, write_rows
from ._terminal import tell
from ._work import require_files


class WholeIfEmpty(NamedTuple):
    """A measure with free ends, but not for an empty sequence, which would be 0 from any."""

    measure: Measure

    def pairwise(self, X: list[str], Y: list[str]) -> Array:
        """Return the distance from each item of `X` to each item of `Y`."""
        D, whole = self.measure.pairwise(X, Y), self.measure.but(method=None)
        if not all(X):
            D[[not x for x in X]] = whole.pairwise([""], Y)
        if not all(Y):
            D[:, [not y for y in Y]] = whole.pairwise(X, [""])
        return D

    def paired(self, X: list[str], Y: list[str]) -> Array:
        """Return the distances row by row."""
        distances = self.measure.paired(X, Y)
        rows = np.flatnonzero([not (x and y) for x, y in zip(X, Y, strict=True)])
        distances[rows] = self.measure.but(method=None).paired(take(X, rows), take(Y, rows))
        return distances


def of_texts(comparing: Comparing, a: str, b: str | None, *, as_json: bool) -> None:
    """Print the distance between two arguments."""
    comparer = Comparer.of(comparing)
    if b is None:
        raise InputError("--text compares two texts. Give B as well as A.")
    first = comparer.literal(a)
    comparer = comparer.like(first)
    comparer.announce()
    texts = map(comparer.items, (first, comparer.literal(b)))
    with naming(["A"], "--text", "X"), naming(["B"], "--text", "Y"):
        value = float((comparer.vectors or comparer.measure).paired(*texts)[0])
    sys.stdout.write((to_json({"distance": value}) if as_json else cell(value)) + "\n")


def of_files(
    comparing: Comparing, a: str, b: str | None, *, paired: bool, by_row: bool, as_json: bool
) -> None:
    """Print a column of distances for pairs, and otherwise a matrix."""
    comparer = Comparer.of(comparing)
    require_files(a, b)
    layout = {"keep_blank": paired, "shared": b is not None}
    first = second = read(a, comparer.unlabelled | layout, "items")
    comparer = comparer.like(first)
    if b is not None:
        layout["shared"] = bool(first.schema.columns)
        second = read(b, comparer.unlabelled | layout, "items")
        if paired:
            second = _partners(first, second, by_row)
    elif first.pairs:
        second, paired = replace(first, items=[target for _, target in first.pairs]), True
    elif paired:
        raise InputError(f"--paired needs B, or the columns source and target in {a}.")
    if second is not first:
        comparer = comparer.between(first, second, paired=paired)
    comparer.announce()
    X, Y = comparer.items(first), comparer.items(second, as_references=True)
    measure: Measure | VectorMeasure | WholeIfEmpty = comparer.vectors or comparer.measure
    if comparer.measure.method in PARTIAL and not (comparing.model or comparing.aligning.align):
        measure = WholeIfEmpty(comparer.measure)
    if not paired:
        with naming(second.ids, b or a, "Y"):
            _write_matrix(_blocks(measure, X, Y, first.ids, a), second.ids, as_json)
        return
    with naming(first.ids, a, "X"), naming(second.ids, b or a, "Y"):
        rows = zip(first.ids, second.ids, measure.paired(X, Y).tolist(), strict=True)
    write_rows(["a", "b", "distance"], [rows], as_json)


def _partners(first: Dataset, second: Dataset, by_row: bool) -> Dataset:
    """Return the second file in the order of the first: by id, if they have ids in common."""
    a, b = first.schema.name, second.schema.name
    ours, theirs = ([re.sub(r";size=\d+;?", "", id) for id in d.ids] for d in (first, second))
    are_named = _has_ids(first) and _has_ids(second) and not {*ours}.isdisjoint(theirs)
    if by_row or not are_named or ours == theirs:
        if len(first) != len(second):
            raise InputError(
                f"{a} has {len(first):,} items and {b} has {len(second):,}, but --paired compares "
                "row with row. Give as many of each; a blank line is an item too."
            )
        return second
    for data, ids, others, name in (first, ours, {*theirs}, b), (second, theirs, {*ours}, a):
        for id, count in Counter(ids).items():
            if count > 1 or id not in others:
                fault = f"is there {count} times" if count > 1 else f"is not in {name}"
                raise InputError(
                    f"{data.schema.name}: the id {brief(id)} {fault}, so the files cannot be "
                    "paired by id. Correct that, or give --by-row to pair them in order."
                )
    tell(f"Read {b} in the order of the ids of {a}. To change that: --by-row.")
    places = {id: row for row, id in enumerate(theirs)}
    rows = np.array([places[id] for id in ours])
    return replace(second, items=take(second.items, rows), ids=take(second.ids, rows))


def _has_ids(data: Dataset) -> bool:
    """Tell a file's own ids from the numbers that its rows were given."""
    if "id" in data.schema.columns or data.schema.format in SEQUENCE_FORMATS:
        return True
    return any(id != str(number) for number, id in enumerate(data.ids, 1))


def symmetric_matrix(
    comparing: Comparing, path: str, *, as_phylip: bool, relaxed: bool, as_json: bool
) -> None:
    """Print the distances among the items of a file as tree builders take them."""
    comparer = Comparer.of(comparing)
    require_files(path)
    data = read(path, comparer.unlabelled, "items")
    comparer = comparer.like(data)
    comparer.announce()
    names = phylip_names(data.ids, path, relaxed) if as_phylip else data.ids
    with naming(data.ids, path, "X"):
        D = comparer.edits.but(symmetric=True).pairwise(comparer.items(data))
    if as_phylip:
        write_phylip(names, D)
        return
    _write_matrix((([name], row[None]) for name, row in zip(names, D, strict=True)), names, as_json)


def _blocks(
    measure: Measure | VectorMeasure | WholeIfEmpty, X: Any, Y: Any, ids: list[str], path: str
) -> Iterator[tuple[list[str], Array]]:
    """Yield a matrix some rows at a time, with their ids, so that it need not fit in memory."""
    for rows in slices(len(ids), max(BLOCK_CELLS // len(Y), 1)):
        with naming(ids[rows], path, "X"):
            block = measure.pairwise(X[rows], Y)
        yield ids[rows], block


def _write_matrix(
    blocks: Iterable[tuple[list[str], Array]], columns: list[str], as_json: bool
) -> None:
    named = (zip(ids, block.tolist(), strict=True) for ids, block in blocks)
    rows = ([[id, row] if as_json else [id, *row] for id, row in block] for block in named)
    write_rows(["id", "distances"] if as_json else ["id", *columns], rows, as_json)
