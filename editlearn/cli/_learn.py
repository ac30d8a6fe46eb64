"""`match --learn` and `fit --references`: errors learned from the queries themselves."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from .._measure import Measure
from ..core._options import Options
from ..display._text import spelling
from ..fitting._collections import take
from ..io.model_file._container import save
from ..io.readers._dataset import Dataset, read_batches
from ..runtime._progress import stage
from ..tasks.correction._estimator import EditCorrector, relisted
from ._compare import BATCH, Rows, beside, head_of, naming, sides_of
from ._comparer import Comparer
from ._options import Comparing, Learning
from ._rows import write_rows
from ._split import Splitter
from ._terminal import tell

_HELD, _HELD_SYMBOLS = 100_000, 2**26  # of the queries that a corrector draws its sample from
_OF_BARCODES = 0.5  # the least probability at which a read is given one, or a file


class Calls(NamedTuple):
    """Which matches are given, and where."""

    k: int
    max_distance: float | None
    min_probability: float | None
    split: Path | None
    with_items: bool
    as_json: bool


def match(comparer: Comparer, queries: str, corpus_path: str, calls: Calls, literal: bool) -> None:
    """Print the likeliest references of each query, under a saved corrector or a new one."""
    if (calls.max_distance or 0) < 0:
        raise InputError("--max-distance counts edits here, and cannot be negative.")
    sides = sides_of(comparer, queries, corpus_path, calls.k, literal)
    calls = calls._replace(k=min(calls.k, len(sides.corpus)))
    corpus, splitter = sides.corpus, calls.split and Splitter(calls.split, sides.corpus.ids)
    with naming(corpus.ids, corpus_path, "references"):
        if comparer.model is None:
            taught: Iterable[Dataset]
            if queries != "-" and (os.path.isfile(queries) or os.path.isdir(queries)):
                taught = read_batches(queries, BATCH, **beside(corpus, sides.comparer))
            else:  # a pipe can be read only once
                taught = head_of(sides.batches, _HELD)
                sides = sides._replace(batches=chain(taught, sides.batches))
            corrector, comparer, _ = _learned(sides.comparer, corpus, taught, {})
            sides = sides._replace(comparer=comparer)
            for line in corrector.summary().splitlines():
                tell(line)
        elif comparer.given.is_plain:
            corrector = relisted(comparer.model, sides.comparer.items(corpus))
        else:
            raise InputError("This model says how to compare. Leave out the options that do.")
    header = ["query_id", "query", "rank", "match_id", "match", "distance", "label", "probability"]
    left_out = ["label"] * (not corpus.labels) + ["query", "match"] * (not calls.with_items)
    shown = [place for place, name in enumerate(header) if name not in left_out]

    def batches() -> Iterator[Rows]:
        for batch in sides.batches:
            chances, found, edits = _matches(corrector, sides.comparer.items(batch), calls)
            if splitter:
                splitter.write(batch, found[:, 0])
            yield [[row[k] for k in shown] for row in _rows(batch, corpus, chances, found, edits)]

    rows = batches()
    try:
        write_rows([header[place] for place in shown], rows, calls.as_json)
    except BrokenPipeError:
        deque(rows if splitter else (), 0)  # the files must be whole, whoever reads the table
        raise
    if splitter:
        tell(splitter.summary())


def fit(
    queries: Path, corpus: Path, output: Path, method: str | None, learning: Learning
) -> tuple[Any, dict[str, Any], tuple[int, int]]:
    """Learn and save a corrector; return it, its reading options, and the queries that it saw."""
    if method or learning.regression or learning.classes or learning.full_precision:
        raise InputError("--references has one method, which takes no labels and rounds no costs.")
    given = Comparing(
        aligning=learning.aligning, pricing=learning.pricing, reading=learning.reading
    )
    comparer, listed, batches = sides_of(Comparer.of(given), str(queries), str(corpus), 1, False)
    options = {"random_state": learning.seed, "effort": learning.keywords()["effort"]}
    with naming(listed.ids, corpus, "references"):
        corrector, comparer, count = _learned(comparer, listed, batches, options)
    stored = listed.schema.stored() | comparer.spelling
    for name in "columns", "attributes", "text":  # of one side alone, and of documents
        stored.pop(name, None)
    save(corrector, output, reading=stored)
    return corrector, stored, (count, 0)


def _learned(
    comparer: Comparer, corpus: Dataset, batches: Iterable[Dataset], options: dict[str, Any]
) -> tuple[EditCorrector, Comparer, int]:
    """Return a fitted corrector, how its items are spelt, and how many queries it was given."""
    given, asked = comparer.given, comparer.given.aligning.keywords()
    if given.pricing.keywords() or given.normalize or given.keep_n:
        raise InputError("The costs are learned here. Leave out the options that set them.")
    if asked.get("method") not in (None, "global", "contains"):
        raise InputError("Errors are learned from whole items, or with --align contains.")
    if comparer.kind not in (None, "text", "dna", "protein"):
        raise InputError(f"Errors are learned from text and sequences, not from {comparer.kind}.")
    queries = _sampled(batches)
    if comparer.kind == "text":
        comparer = comparer.spelt_alike(queries, corpus)
        comparer.announce()
    corrector = EditCorrector(comparer.items(corpus), counts=corpus.counts, **asked, **options)
    with stage("Learning"):
        corrector.fit(comparer.items(queries))
    return corrector, comparer, len(queries.items)


def _sampled(batches: Iterable[Dataset]) -> Dataset:
    """Return queries from all over a file, which may be sorted by sample or by spelling."""
    rng, items, share = np.random.default_rng(0), list[Any](), 1.0
    for batch in batches:
        items += compress(batch.items, rng.random(len(batch)) < share)
        if len(items) > _HELD or sum(map(len, items)) > _HELD_SYMBOLS:
            items, share = [*compress(items, rng.random(len(items)) < 0.5)], share / 2
    return replace(batch, items=items)


def _matches(corrector: EditCorrector, items: list[Any], calls: Calls) -> tuple[Any, Any, Any]:
    """Return the probabilities, the indices and the edits of the matches that are to be given."""
    chances, found = corrector.nearest(items, calls.k)
    least = calls.min_probability
    if least is None:
        least = _OF_BARCODES if corrector.layout_ or calls.split else 0.0
    found[chances < least] = -1
    rows, ranks = np.nonzero(found >= 0)
    edits, metric = np.zeros(found.shape), corrector.metric_
    if len(rows):
        unit = Measure(options=Options(metric.method, metric.strand))
        references = take(corrector.references, found[rows, ranks])
        edits[rows, ranks] = unit.paired(take(items, rows), references)
    if calls.max_distance is not None:
        found[edits > calls.max_distance] = -1
    return chances, found, edits


def _rows(batch: Dataset, corpus: Dataset, *matches: Any) -> Iterator[list[Any]]:
    """Yield every column of each match. A query with none has the probability of its best."""
    for name, item, *own in zip(
        batch.ids, batch.items, *(m.tolist() for m in matches), strict=True
    ):
        query = [name, spelling(item)]
        hits = [hit for hit in zip(*own, strict=True) if hit[1] >= 0]
        for rank, (chance, row, edits) in enumerate(hits, 1):
            reference = corpus.ids[row], spelling(corpus.items[row])
            label = corpus.labels and corpus.labels[row]
            yield [*query, rank, *reference, edits, label, round(chance, 6)]
        if not hits:
            yield [*query, *[None] * 5, round(own[0][0], 6)]
