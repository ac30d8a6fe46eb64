"""The `match` command: the nearest references under a model, given costs or unit costs."""

from __future__ import annotations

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
from ..runtime._arrays import Array, firsts_of
from ..runtime._progress import stage
from ..search._index import Index
from ..shapes._strokes import directions_of
from ._alignments import check_lengths, lengths
from ._choices import differ_in_case, refuse_excerpts
from ._comparer import Comparer
from ._hits import LOCATION, Blast, location
from ._inputs import is_empty, read, stream
from ._rows import write_rows
from ._work import require_files

BATCH = 2000  # items that are read and answered at a time
BLOCK_CELLS = 2**20
# The queries that a choice is made from. A file may be sorted by length, so many sequences count.
_HEAD, _HEAD_OF_SEQUENCES, _HEAD_SYMBOLS = 1000, 100_000, 2**26
_FEWEST_FOR_CASE = 100
_RIVALS = 20  # the nearest references, among which a probability is shared

Rows = list[list[Any]]
Layout = Literal["full", "ids", "blast"]  # of the rows of `match`


class Wanted(NamedTuple):
    """Which neighbours `match` is to find."""

    k: int
    max_distance: float | None
    shortlist: int | None


class Sides(NamedTuple):
    """The references and the queries, and a comparer that suits them."""

    comparer: Comparer
    corpus: Dataset
    batches: Iterator[Dataset]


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
    comparer: Comparer,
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
    k, max_distance, shortlist = wanted
    if shortlist is not None and shortlist < k:
        raise InputError(f"--shortlist {shortlist} cannot hold -k {k} matches. Make it longer.")
    if (max_distance or 0) < 0 and not comparer.measure.is_local:
        raise InputError("--max-distance can be negative only for local alignment.")
    comparer, corpus, batches = sides_of(comparer, queries, corpus_path, k, literal)
    comparer, batches = _settled(comparer, batches, corpus)
    comparer.announce()
    references = comparer.items(corpus, as_references=True)
    rivals = min(_RIVALS, shortlist or _RIVALS) if graded else 0
    with naming(corpus.ids, corpus_path, "corpus"):
        sought = wanted._replace(k=min(max(k, rivals), len(corpus)))
        search = _searcher(comparer, references, corpus.counts, sought)

    if (graded or corpus.counts) and comparer.vectors:
        raise InputError("Counts and --probabilities are for edit costs, and not for numbers.")
    if graded and comparer.edits.normalize:
        raise InputError("--probabilities needs distances that are not normalised.")
    blast = Blast.of(comparer.kind, references) if layout == "blast" else None
    nat = comparer.edits.nat if graded else 1.0
    presence = _presence(comparer.edits, references, corpus.counts) if graded else None
    located = _located(comparer.measure)
    header = ["query_id", "query", "rank", "match_id", "match", "distance"]
    if layout != "full":
        header = [name for name in header if name not in ("query", "match")]
    if corpus.labels:
        header.append("label")
    header += [*located, "probability"] if graded else located

    equals: dict[str, int] = {}
    if comparer.choices and not corpus.counts and isinstance(corpus.items[0], str):
        equals = {item: row for row, item in reversed([*enumerate(corpus.items)])}

    def named(name: str, item: Any) -> list[Any]:
        return [name, spelling(directions_of(item))] if layout == "full" else [name]

    def hit(query: Any, row: int, distance: float) -> list[Any] | None:
        name = corpus.ids[row]
        if blast:
            columns = blast.columns(comparer.edits.script(query, references[row]), len(query))
            return columns and [name, *columns]
        cells = [*named(name, corpus.items[row]), distance]
        if corpus.labels:
            cells.append(corpus.labels[row])
        if located:
            script = comparer.edits.script(query, references[row])
            cells += location(script, len(query))[: len(located)]
        return cells

    def rows(batch: Dataset) -> Iterator[Rows]:
        compared = comparer.items(batch)
        distances, indices = search(compared)
        present = presence(compared, indices) if presence else np.ones(len(batch))
        for name, item, query, values, found, is_listed in zip(
            batch.ids,
            batch.items,
            compared,
            distances.tolist(),
            indices.tolist(),
            present,
            strict=True,
        ):
            # Of those that tie once case, strand and ends are ignored, the equal one comes first.
            if isinstance(item, str) and values[0] == 0 and item in equals:
                others = [
                    pair for pair in zip(found, values, strict=True) if pair[0] != equals[item]
                ]
                found, values = zip(
                    *[(equals[item], values[0]), *others][: len(found)], strict=True
                )
            best = zip(found[:k], values, strict=False)
            hits = [cells for row, d in best if row >= 0 and (cells := hit(query, row, d))]
            if graded and hits:
                odds = np.exp((values[0] - np.array(values)) / nat)
                chances = (is_listed * odds / odds.sum()).round(6).tolist()
                hits = [[*cells, chance] for cells, chance in zip(hits, chances, strict=False)]
            if layout == "blast":
                yield [[name, *cells] for cells in hits]
                continue
            own = named(name, item)
            ranked = [[*own, rank, *cells] for rank, cells in enumerate(hits, 1)]
            yield ranked or [own + [None] * (len(header) - len(own))]

    found = rows(next(batches)) if literal else answers(rows, batches, queries, len(header))
    with naming(["1"], queries, "X", "queries"):
        if layout == "blast":  # which has no header, and no row for an empty query
            write_rows([], ([r for r in batch if r[1] is not None] for batch in found), False)
        else:
            write_rows(header, found, as_json)


def sides_of(comparer: Comparer, queries: str, corpus_path: str, k: int, literal: bool) -> Sides:
    """Read the references, and open the queries in batches that suit `k` matches of each."""
    require_files(None if literal else queries)
    comparer = comparer.showing_text()
    data = read(corpus_path, comparer.reading | {"shared": not literal})
    corpus, comparer = _references(data), comparer.like(data)
    size = max(min(BATCH, BLOCK_CELLS // k), 1)
    reading = beside(corpus, comparer)
    batches = iter([comparer.literal(queries)]) if literal else stream(queries, size, reading)
    return Sides(comparer, corpus, batches)


def beside(corpus: Dataset, comparer: Comparer) -> dict[str, Any]:
    """Return the options with which the queries of a corpus are read."""
    return comparer.unlabelled | {"shared": bool(corpus.schema.columns)}


def head_of(batches: Iterator[Dataset], wanted: int) -> list[Dataset]:
    """Take batches until there are so many items, or too many symbols to hold."""
    head, count, symbols = [], 0, 0
    for batch in batches:
        head.append(batch)
        count, symbols = count + len(batch), symbols + sum(map(len, batch.items))
        if count >= wanted or symbols >= _HEAD_SYMBOLS:
            break
    return head


def _settled(
    comparer: Comparer, batches: Iterator[Dataset], corpus: Dataset
) -> tuple[Comparer, Iterator[Dataset]]:
    """Choose once, from the first queries, how all are compared. The batches are given back."""
    is_open = comparer.model is None and not comparer.measure.method
    wanted = _HEAD_OF_SEQUENCES if is_open and comparer.kind in ("dna", "protein") else _HEAD
    head = head_of(batches, wanted)
    items = [item for batch in head for item in batch.items]
    comparer = comparer.between(replace(head[0], items=items[:wanted]), corpus)
    method, are_molecules = comparer.measure.method, comparer.kind in ("dna", "protein")
    if is_open and comparer.kind == "text":
        refuse_excerpts(items[:wanted], corpus.items)
    elif is_open and are_molecules and method:
        batches = _suiting(method, batches, lengths(corpus.items))
    if comparer.may_ignore_case:
        batches = _of_one_case(batches, corpus.items)
    return comparer, chain(head, batches)


def _of_one_case(batches: Iterator[Dataset], references: list[Any]) -> Iterator[Dataset]:
    """Pass on batches until a large one differs from the references in case."""
    for batch in batches:
        if len(batch) >= _FEWEST_FOR_CASE and differ_in_case(batch.items, references):
            raise InputError(
                f"From item {batch.ids[0]} on, the queries differ from the references in case. "
                "Give --ignore-case, or --keep-case."
            )
        yield batch


def _suiting(method: str, batches: Iterator[Dataset], references: Array) -> Iterator[Dataset]:
    """Pass on batches until one needs another alignment than the first queries did."""
    for batch in batches:
        check_lengths(method, lengths(batch.items), references, max(len(batch), BATCH))
        yield batch


def _presence(measure: Measure, references: Any, counts: Any) -> Callable[..., Array] | None:
    """Return what tells whether a query has a reference, if whole sequences are compared."""
    from ..tasks.correction._whole import Presence

    is_whole = measure.method in (None, "global") and isinstance(references[0], str | list)
    return Presence(references, counts, measure) if is_whole else None


def _located(measure: Measure) -> list[str]:
    """Return the columns that say where a match lies."""
    if measure.is_local or measure.method == "contains":
        return LOCATION
    return LOCATION[:4] if measure.method in STRETCHES or measure.strand == "both" else []


def _references(data: Dataset) -> Dataset:
    """Return the items of a corpus, which for pairs are the distinct targets."""
    if not data.pairs:  # a reference is no likelier for the reads that it was made from
        return replace(data, counts=None) if data.schema.has_sizes else data
    if data.counts:
        raise InputError("Counts are for a list of references, and not for pairs.")
    targets = [target for _, target in data.pairs]
    rows = np.unique(firsts_of(tuple(t) if isinstance(t, list) else t for t in targets))
    return Dataset(items=take(targets, rows), ids=take(data.ids, rows), schema=data.schema)


def _searcher(
    comparer: Comparer, references: Any, counts: list[float] | None, wanted: Wanted
) -> Callable[[Any], Any]:
    if not (vectors := comparer.vectors):
        with stage("Indexing"):
            index = Index(references, comparer.measure)
        return partial(index.nearest, **wanted._asdict(), weights=counts)
    if wanted.shortlist:
        raise InputError("A table of numbers has no k-mers. Leave out --shortlist.")
    references = vectors.prepare(references)
    limit = np.inf if wanted.max_distance is None else wanted.max_distance

    def search(queries: Any) -> Any:
        distances, indices = vectors.metric.nearest(vectors.prepare(queries), references, wanted.k)
        return distances, np.where(distances <= limit, indices, -1)

    return search
