"""The `match` and `distance` commands: items compared under a model, given costs or unit costs."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from .._errors import InputError, Place, renamed
from .._measure import Measure
from ..core._options import STRETCHES
from ..display._text import spelling
from ..fitting._collections import take
from ..io.readers._dataset import Dataset
from ..runtime._arrays import Array
from ..runtime._progress import stage
from ..runtime._tiling import slices
from ..search._index import Index
from ._comparer import Comparer, VectorMeasure
from ._hits import LOCATION, as_blast, location
from ._inputs import is_empty, read, stream
from ._options import Comparing
from ._rows import cell, phylip_names, to_json, write_phylip, write_rows
from ._work import require_files

BATCH = 2000  # items that are read and answered at a time
_BLOCK_CELLS = 2**20
_RIVALS = 20  # the nearest references, among which a probability is shared

Rows = list[list[Any]]
Layout = Literal["full", "ids", "blast"]  # of the rows of `match`


class Wanted(NamedTuple):
    """Which neighbours `match` is to find."""

    k: int
    max_distance: float | None
    shortlist: int | None


@contextmanager
def naming(ids: Sequence[str], path: object, *arguments: str) -> Iterator[None]:
    """Reword an error about ``argument[k]`` as one about an item of a file."""

    def rename(place: Place) -> str | Place:
        return f"{path}, item {ids[place.index]}," if place.argument in arguments else place

    try:
        yield
    except InputError as error:
        raise renamed(error, rename) from None


def answers(
    answer: Callable[[Dataset], Iterable[Rows]],
    batches: Iterable[Dataset],
    path: object,
    width: int,
) -> Iterator[Rows]:
    """Yield the finished rows for each batch of a file. An empty item has one with its id alone."""
    for batch in batches:
        kept = np.flatnonzero([not is_empty(item) for item in batch.items])
        asked = replace(batch, items=take(batch.items, kept), ids=take(batch.ids, kept))
        with naming(asked.ids, path, "X", "queries"):
            found = dict(zip(kept.tolist(), answer(asked) if len(kept) else (), strict=True))
        blank = [None] * (width - 1)
        yield [row for k, id in enumerate(batch.ids) for row in found.get(k, [[id, *blank]])]


def match(
    comparing: Comparing,
    queries: str,
    corpus_path: str,
    wanted: Wanted,
    layout: Layout,
    *,
    literal: bool,
    graded: bool,
    as_json: bool,
) -> None:
    """Print the nearest references of each query; a query with none still has a row."""
    comparer, (k, max_distance, shortlist) = Comparer.of(comparing), wanted
    if shortlist is not None and shortlist < k:
        raise InputError(f"--shortlist {shortlist} cannot hold -k {k} matches. Make it longer.")
    if (max_distance or 0) < 0 and not comparer.measure.is_local:
        raise InputError("--max-distance can be negative only for local alignment.")
    require_files(None if literal else queries)
    data = read(corpus_path, comparer.reading | {"shared": not literal})
    corpus, comparer = _references(data), comparer.like(data)
    rivals = min(_RIVALS, shortlist or _RIVALS) if graded else 0
    with naming(corpus.ids, corpus_path, "corpus"):
        sought = wanted._replace(k=min(max(k, rivals), len(corpus)))
        search = _searcher(comparer, corpus, sought)

    if (graded or corpus.counts) and comparer.vectors:
        raise InputError("Counts and --probabilities are for edit costs, and not for numbers.")
    if graded and comparer.edits.normalize:
        raise InputError("--probabilities needs distances that are not normalised.")
    if layout == "blast" and not isinstance(corpus.items[0], str | list):
        raise InputError("--blast is for sequences. Leave it out.")
    nat = comparer.edits.nat if graded else 1.0
    located = _located(comparer.measure)
    header = ["query_id", "query", "rank", "match_id", "match", "distance"]
    if layout != "full":
        header = [name for name in header if name not in ("query", "match")]
    if corpus.labels:
        header.append("label")
    header += [*located, "probability"] if graded else located

    def named(name: str, item: Any) -> list[Any]:
        return [name, spelling(item)] if layout == "full" else [name]

    def hit(query: Any, row: int, distance: float) -> list[Any]:
        name, item = corpus.ids[row], corpus.items[row]
        if layout == "blast":
            return [name, *as_blast(comparer.edits.script(query, item), len(query), distance)]
        cells = [*named(name, item), distance]
        if corpus.labels:
            cells.append(corpus.labels[row])
        if located:
            cells += location(comparer.edits.script(query, item), len(query))[: len(located)]
        return cells

    def rows(batch: Dataset) -> Iterator[Rows]:
        distances, indices = (found.tolist() for found in search(comparer.items(batch)))
        for name, item, values, found in zip(
            batch.ids, batch.items, distances, indices, strict=True
        ):
            best = zip(found[:k], values, strict=False)
            hits = [hit(item, row, d) for row, d in best if row >= 0]
            if graded and hits:
                odds = np.exp((values[0] - np.array(values)) / nat)
                chances = (odds / odds.sum()).round(6).tolist()
                hits = [[*cells, chance] for cells, chance in zip(hits, chances, strict=False)]
            if layout == "blast":
                yield [[name, *cells] for cells in hits]
                continue
            own = named(name, item)
            ranked = [[*own, rank, *cells] for rank, cells in enumerate(hits, 1)]
            yield ranked or [own + [None] * (len(header) - len(own))]

    size = max(min(BATCH, _BLOCK_CELLS // k), 1)
    reading = comparer.unlabelled | {"shared": bool(data.schema.columns)}
    batches = iter([comparer.literal(queries)]) if literal else stream(queries, size, reading)
    comparer.warn_of_misfits(first := next(batches), corpus)
    found = rows(first) if literal else answers(rows, chain([first], batches), queries, len(header))
    with naming(["1"], queries, "X", "queries"):
        if layout == "blast":  # which has no header, and no row for an empty query
            write_rows([], ([r for r in batch if r[1] is not None] for batch in found), False)
        else:
            write_rows(header, found, as_json)


def _located(measure: Measure) -> list[str]:
    """Return the columns that say where a match lies."""
    if measure.is_local or measure.method == "contains":
        return LOCATION
    return LOCATION[:4] if measure.method in STRETCHES or measure.strand == "both" else []


def _references(data: Dataset) -> Dataset:
    """Return the items of a corpus, which for pairs are the distinct targets."""
    if not data.pairs:
        return data
    if data.counts:
        raise InputError("Counts are for a list of references, and not for pairs.")
    firsts: dict[Any, int] = {}
    for row, (_, target) in enumerate(data.pairs):
        firsts.setdefault(tuple(target) if isinstance(target, list) else target, row)
    rows = list(firsts.values())
    return Dataset(items=[data.pairs[row][1] for row in rows], ids=[data.ids[row] for row in rows])


def _searcher(comparer: Comparer, corpus: Dataset, wanted: Wanted) -> Callable[[Any], Any]:
    references, vectors = comparer.items(corpus), comparer.vectors
    if not vectors:
        with stage("Indexing"):
            index = Index(references, comparer.measure)
        return partial(index.nearest, **wanted._asdict(), weights=corpus.counts)
    if wanted.shortlist:
        raise InputError("A table of numbers has no k-mers. Leave out --shortlist.")
    references = vectors.prepare(references)
    limit = np.inf if wanted.max_distance is None else wanted.max_distance

    def search(queries: Any) -> Any:
        distances, indices = vectors.metric.nearest(vectors.prepare(queries), references, wanted.k)
        return distances, np.where(distances <= limit, indices, -1)

    return search


def distance(
    comparing: Comparing, a: str, b: str | None, *, paired: bool, literal: bool, as_json: bool
) -> None:
    """Print one distance for two texts, a column for pairs, and otherwise a matrix."""
    comparer = Comparer.of(comparing)
    if literal:
        if b is None:
            raise InputError("--text compares two texts. Give B as well as A.")
        first = comparer.literal(a)
        comparer = comparer.like(first)
        texts = map(comparer.items, (first, comparer.literal(b)))
        with naming(["A"], "--text", "X"), naming(["B"], "--text", "Y"):
            value = float((comparer.vectors or comparer.measure).paired(*texts)[0])
        sys.stdout.write((to_json({"distance": value}) if as_json else cell(value)) + "\n")
        return
    require_files(a, b)
    first = read(a, comparer.unlabelled | {"shared": b is not None}, "items")
    comparer = comparer.like(first)
    if b is None and first.pairs:
        second, paired = replace(first, items=[target for _, target in first.pairs]), True
    elif b is None and paired:
        raise InputError(f"--paired needs B, or the columns source and target in {a}.")
    else:
        reading = comparer.unlabelled | {"shared": bool(first.schema.columns)}
        second = first if b is None else read(b, reading, "items")
    X, Y = comparer.items(first), comparer.items(second)
    comparer.warn_of_misfits(first, second)
    measure = comparer.vectors or comparer.measure
    if not paired:
        with naming(second.ids, b or a, "Y"):
            _write_matrix(_blocks(measure, X, Y, first.ids, a), second.ids, as_json)
        return
    if len(first) != len(second):
        raise InputError(
            f"{a} has {len(first):,} items and {b} has {len(second):,}, but --paired compares "
            "row with row. Give as many of each."
        )
    with naming(first.ids, a, "X"), naming(second.ids, b or a, "Y"):
        rows = zip(first.ids, second.ids, measure.paired(X, Y).tolist(), strict=True)
    write_rows(["a", "b", "distance"], [rows], as_json)


def symmetric_matrix(comparing: Comparing, path: str, *, as_phylip: bool, as_json: bool) -> None:
    """Print the distances among the items of a file as tree builders take them."""
    comparer = Comparer.of(comparing)
    require_files(path)
    data = read(path, comparer.unlabelled, "items")
    comparer = comparer.like(data)
    names = phylip_names(data.ids, path) if as_phylip else data.ids
    with naming(data.ids, path, "X"):
        D = comparer.edits.but(symmetric=True).pairwise(comparer.items(data))
    if as_phylip:
        write_phylip(names, D)
        return
    _write_matrix((([name], row[None]) for name, row in zip(names, D, strict=True)), names, as_json)


def _blocks(
    measure: Measure | VectorMeasure, X: Any, Y: Any, ids: list[str], path: str
) -> Iterator[tuple[list[str], Array]]:
    """Yield a matrix some rows at a time, with their ids, so that it need not fit in memory."""
    for rows in slices(len(ids), max(_BLOCK_CELLS // len(Y), 1)):
        with naming(ids[rows], path, "X"):
            block = measure.pairwise(X[rows], Y)
        yield ids[rows], block


def _write_matrix(
    blocks: Iterable[tuple[list[str], Array]], columns: list[str], as_json: bool
) -> None:
    named = (zip(ids, block.tolist(), strict=True) for ids, block in blocks)
    rows = ([[id, row] if as_json else [id, *row] for id, row in block] for block in named)
    write_rows(["id", "distances"] if as_json else ["id", *columns], rows, as_json)
