"""The `match` and `distance` commands: items compared under a model, given costs or unit costs."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np

import editlearn as el

from .._engines import STRETCHES
from ..core._errors import InputError, Place
from ..core._options import DEFAULTS
from ..display._text import spelling
from ..io.readers._dataset import Dataset, read_whole
from ..io.readers._row import Options as ReadingOptions
from ..io.readers._row import Source
from ..io.readers._spelling import settle_spelling, shaped
from ..runtime._progress import stage
from ..search._index import Index, Search
from ..search._priors import nat_of
from ..tasks._evaluation import split_model, take
from ._given import NO_EDIT_COSTS, GivenMetric, given_costs, is_edit_metric, refuse_with_model
from ._hits import LOCATION, as_blast, location
from ._inputs import is_empty, read, stream
from ._local import local_scores
from ._misfits import warn_if_reversed, warn_if_shorter
from ._options import Aligning, Pricing, Reading
from ._rows import cell, phylip_names, to_json, write_phylip, write_rows
from ._work import require_files

BATCH = 2000  # items that are read and answered at a time
_BLOCK_CELLS = 2**20
_RIVALS = 20  # the nearest references, among which a probability is shared
_BY_VECTORS = "This needs edit costs, and not a table of numbers or a vector learner's model."

Rows = list[list[Any]]
Layout = Literal["full", "ids", "blast"]  # of the rows of `match`


@dataclass
class Comparer:
    """A metric, with the way that items must be read and prepared for it."""

    metric: Any
    prepare: Callable[[Any], Any]
    reading: dict[str, Any]
    model: Any = None
    asked: dict[str, Any] = field(default_factory=dict)  # by --align and --strand
    local: Pricing | None = None  # the scores of --align local, which wait for the first items

    def __post_init__(self) -> None:
        costs = getattr(self.metric, "costs_", getattr(self.metric, "costs", None))
        if {*"TU"} <= {*getattr(costs, "alphabet", ())} and costs["U", "T"] == 0:  # type: ignore[index]
            warnings.filterwarnings("ignore", "U meets T")

    @classmethod
    def of(
        cls,
        model: Path | None,
        pricing: Pricing,
        aligning: Aligning,
        reading: Reading,
        normalize: bool = False,
    ) -> Comparer:
        """Read the options."""
        self = cls._of(model, pricing, aligning, reading)
        if normalize:
            if not is_edit_metric(self.metric):
                raise InputError(_BY_VECTORS)
            self.metric.normalize = True
        return self

    @classmethod
    def _of(
        cls, model: Path | None, pricing: Pricing, aligning: Aligning, reading: Reading
    ) -> Comparer:
        if model is not None:
            from ._methods import open_model

            refuse_with_model(pricing, aligning.tree_method)
            return cls.of_saved(model, *open_model(model), aligning, reading)
        if aligning.keywords().get("method") == "local":
            strand: dict[str, Any] = {"strand": str(aligning.strand)} if aligning.strand else {}
            return cls(el.LocalAlignment(**strand), list, reading.keywords(), None, strand, pricing)
        metric = GivenMetric(given_costs(pricing, reading), aligning.keywords())
        return cls(metric, lambda items: items, reading.keywords(), None, metric.keywords)

    @classmethod
    def of_saved(
        cls, model: Path, loaded: Any, stored: dict[str, Any], aligning: Aligning, reading: Reading
    ) -> Comparer:
        """Compare as a model does that is already open."""
        is_local = aligning.keywords().get("method") == "local"
        prepare, metric = split_model(loaded, last=not aligning.keywords())
        if getattr(loaded, "normalize", None) == "auto" and is_edit_metric(metric):
            metric.normalize = False  # which only served the sparse classifier
        if asked := aligning.keywords():  # costs learned from whole items also serve for stretches
            if not is_edit_metric(metric):
                raise InputError(NO_EDIT_COSTS)
            if aligning.align and is_local != _is_local(metric):
                raise InputError(
                    f"{model} has {'edit costs' if is_local else 'local scores'}, which do not "
                    f"serve for --align {aligning.align}. Give that option to fit."
                )
            if asked.keys() - metric.get_params().keys() and not _is_local(metric):
                metric = el.EditDistance(metric.costs_).fit([])
            metric.set_params(**{k: value for k, value in asked.items() if value != "local"})
        return cls(metric, prepare, reading.keywords(stored), loaded, asked)

    @property
    def unlabelled(self) -> dict[str, Any]:
        """The reading options, without those that only say where labels are."""
        options = {k: v for k, v in self.reading.items() if k not in ("labels", "label_pattern")}
        columns = {
            k: v for k, v in options.get("columns", {}).items() if k not in ("label", "count")
        }
        return options | {"columns": columns}

    def like(self, data: Dataset) -> Comparer:
        """Return one that reads other files as this data was read: in case, and in columns."""
        metric = self.metric
        if self.local:
            metric.set_params(**local_scores(self.local, data.items))
        elif data.features and self.model is None:
            from ..vectors import Minkowski

            if metric.costs is not None or metric._options != DEFAULTS or metric.normalize:
                raise InputError(NO_EDIT_COSTS)
            metric = Minkowski()  # what unit costs are to vectors
        reading = data._source.known() | self.reading | data.reading
        return replace(self, metric=metric, reading=reading)

    def warn_of_misfits(self, queries: Dataset, references: Dataset) -> None:
        """Warn of fragments and of reverse strands, unless the options have settled those."""
        if is_edit_metric(self.metric):
            if self.metric._options.method is None and not _is_local(self.metric):
                warn_if_shorter(queries.items, references.items)
            if self.metric._options.strand != "both" and "strand" not in self.asked:
                warn_if_reversed(queries.items, references.items)

    def estimator(self) -> Any:
        """Return the metric as an edit estimator, which commands otherwise do without."""
        metric = self.metric
        if isinstance(metric, GivenMetric):
            return el.EditDistance(metric.costs, **metric.keywords, normalize=metric.normalize)
        if not is_edit_metric(metric):
            raise InputError(_BY_VECTORS)
        return metric

    def literal(self, text: str) -> Dataset:
        """Return an argument as one item."""
        if self.reading.get("format") not in (None, "lines", "table"):
            return read_whole(io.BytesIO(os.fsencode(text)), **self.unlabelled)
        options = ReadingOptions(**self.unlabelled, source=Source("--text"))
        settle_spelling([text], options)  # for its warnings; the case of an argument is kept
        return Dataset(items=shaped([text], self.reading), ids=["1"], _source=options.source)

    def items(self, data: Dataset) -> Any:
        """Return items as the metric takes them."""
        if (self.local or isinstance(self.metric, GivenMetric)) and not data.features:
            return data.items
        from ._methods import items_for

        return self.prepare(items_for(self.metric if self.model is None else self.model, data))


@contextmanager
def naming(ids: Sequence[str], path: object, *arguments: str) -> Iterator[None]:
    """Reword an error about ``argument[k]`` as one about an item of a file."""

    def rename(place: Place) -> str | Place:
        return f"{path}, item {ids[place.index]}," if place.argument in arguments else place

    try:
        yield
    except InputError as error:
        raise error._renamed(rename) from None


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


def search_of(
    comparer: Comparer, k: int, max_distance: float | None, shortlist: int | None
) -> Search:
    """Read the options of `match`."""
    if shortlist is not None and shortlist < k:
        raise InputError(f"--shortlist {shortlist} cannot hold -k {k} matches. Make it longer.")
    if (max_distance or 0) < 0 and not _is_local(comparer.metric):
        raise InputError("--max-distance can be negative only for local alignment.")
    return Search.of(k, max_distance, shortlist, comparer.metric)


def match(
    comparer: Comparer,
    queries: str,
    corpus_path: str,
    wanted: Search,
    layout: Layout,
    *,
    literal: bool,
    graded: bool,
    as_json: bool,
) -> None:
    """Print the nearest references of each query; a query with none still has a row."""
    require_files(None if literal else queries)
    data = read(corpus_path, comparer.reading | {"shared": not literal})
    corpus, comparer = _references(data), comparer.like(data)
    with naming(corpus.ids, corpus_path, "corpus"):
        sought = wanted._replace(
            k=max(wanted.k, min(_RIVALS, wanted.shortlist or _RIVALS) * graded)
        )
        search = _searcher(comparer, corpus, sought._replace(k=min(sought.k, len(corpus))))

    metric = comparer.metric
    located = _located(metric)
    if (graded or corpus.counts) and not is_edit_metric(metric):
        raise InputError("Counts and --probabilities are for edit costs, and not for numbers.")
    if graded and metric.normalize:
        raise InputError("--probabilities needs distances that are not normalised.")
    if layout == "blast" and not isinstance(corpus.items[0], str | list):
        raise InputError("--blast is for sequences. Leave it out.")
    nat = nat_of(metric) if graded else 1.0
    spelt = [spelling] * (layout == "full")
    header = ["query_id", *["query"] * len(spelt), "rank", "match_id", *["match"] * len(spelt)]
    header += ["distance", *["label"] * bool(corpus.labels), *located, *["probability"] * graded]

    def hit(query: Any, row: int, distance: float) -> list[Any]:
        name, item = corpus.ids[row], corpus.items[row]
        if layout == "blast":
            return [name, *as_blast(metric._script(query, item), len(query), distance)]
        cells = [name, *(spell(item) for spell in spelt), distance]
        cells += (corpus.labels or [])[row : row + 1]
        return cells + (
            located and location(metric._script(query, item), len(query))[: len(located)]
        )

    def rows(batch: Dataset) -> Iterator[Rows]:
        distances, indices = (found.tolist() for found in search(comparer.items(batch)))
        for name, item, values, found in zip(
            batch.ids, batch.items, distances, indices, strict=True
        ):
            best = zip(found[: wanted.k], values, strict=False)
            hits = [hit(item, row, d) for row, d in best if row >= 0]
            if graded and hits:
                odds = np.exp((values[0] - np.array(values)) / nat)
                chances = (odds / odds.sum()).round(6).tolist()
                hits = [[*cells, chance] for cells, chance in zip(hits, chances, strict=False)]
            if layout == "blast":
                yield [[name, *cells] for cells in hits]
                continue
            own: list[Any] = [name, *(spell(item) for spell in spelt)]
            ranked = [[*own, rank, *cells] for rank, cells in enumerate(hits, 1)]
            yield ranked or [own + [None] * (len(header) - len(own))]

    size = max(min(BATCH, _BLOCK_CELLS // wanted.k), 1)
    reading = comparer.unlabelled | {"shared": bool(data._source.columns)}
    batches = iter([comparer.literal(queries)]) if literal else stream(queries, size, reading)
    comparer.warn_of_misfits(first := next(batches), corpus)
    found = rows(first) if literal else answers(rows, chain([first], batches), queries, len(header))
    with naming(["1"], queries, "X", "queries"):
        if layout == "blast":  # which has no header, and no row for an empty query
            write_rows([], ([r for r in batch if r[1] is not None] for batch in found), False)
        else:
            write_rows(header, found, as_json)


def _is_local(metric: Any) -> bool:
    return hasattr(metric, "align")


def _located(metric: Any) -> list[str]:
    """Return the columns that say where a match lies."""
    if _is_local(metric):
        return LOCATION
    options = metric._options if is_edit_metric(metric) else DEFAULTS
    return LOCATION[:4] if options.method in STRETCHES or options.strand == "both" else []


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


def _searcher(comparer: Comparer, corpus: Dataset, wanted: Search) -> Callable[[Any], Any]:
    references, metric = comparer.items(corpus), comparer.metric
    if is_edit_metric(metric):
        with stage("Indexing"):
            if isinstance(metric, GivenMetric):
                index = Index(
                    references, metric.costs, **metric.keywords, normalize=metric.normalize
                )
            else:
                index = Index(references, metric)
        k, limit, shortlist, _ = wanted
        return partial(
            index.nearest, k=k, max_distance=limit, shortlist=shortlist, weights=corpus.counts
        )
    if wanted.shortlist:
        raise InputError("A table of numbers has no k-mers. Leave out --shortlist.")

    def search(queries: Any) -> Any:
        distances, indices = metric.nearest(queries, references, wanted.k)
        return distances, np.where(distances <= wanted.max_distance, indices, -1)

    return search


def distance(
    comparer: Comparer, a: str, b: str | None, *, paired: bool, literal: bool, as_json: bool
) -> None:
    """Print one distance for two texts, a column for pairs, and otherwise a matrix."""
    if literal:
        if b is None:
            raise InputError("--text compares two texts. Give B as well as A.")
        first = comparer.literal(a)
        texts = map(comparer.items, (first, comparer.like(first).literal(b)))
        with naming(["A"], "--text", "X"), naming(["B"], "--text", "Y"):
            value = float(comparer.metric.paired(*texts)[0])
        sys.stdout.write((to_json({"distance": value}) if as_json else cell(value)) + "\n")
        return
    require_files(a, b)
    first = read(a, comparer.unlabelled | {"shared": b is not None, "keep_empty": True})
    comparer = comparer.like(first)
    if b is None and first.pairs:
        second, paired = replace(first, items=[target for _, target in first.pairs]), True
    elif b is None and paired:
        raise InputError(f"--paired needs B, or the columns source and target in {a}.")
    else:
        shared = {"shared": bool(first._source.columns), "keep_empty": True}
        second = first if b is None else read(b, comparer.unlabelled | shared)
    X, Y = comparer.items(first), comparer.items(second)
    comparer.warn_of_misfits(first, second)
    if not paired:
        with naming(second.ids, b or a, "Y"):
            _print_matrix(comparer.metric, X, Y, (first.ids, second.ids), a, as_json)
        return
    if len(first) != len(second):
        raise InputError(
            f"{a} has {len(first):,} items and {b} has {len(second):,}, but --paired compares "
            "row with row. Give as many of each."
        )
    with naming(first.ids, a, "X"), naming(second.ids, b or a, "Y"):
        rows = zip(first.ids, second.ids, comparer.metric.paired(X, Y).tolist(), strict=True)
    write_rows(["a", "b", "distance"], [rows], as_json)


def symmetric_matrix(comparer: Comparer, path: str, *, as_phylip: bool, as_json: bool) -> None:
    """Print the distances among the items of a file as tree builders take them."""
    require_files(path)
    data = read(path, comparer.unlabelled | {"keep_empty": True})
    comparer = comparer.like(data)
    names = phylip_names(data.ids, path) if as_phylip else data.ids
    with naming(data.ids, path, "X"):
        D = comparer.estimator().pairwise(comparer.items(data), symmetric=True)
    if as_phylip:
        write_phylip(names, D)
        return
    rows = (
        [[n, d.tolist()] if as_json else [n, *d.tolist()]] for n, d in zip(names, D, strict=True)
    )
    write_rows(["id", "distances"] if as_json else ["id", *names], rows, as_json)


def _print_matrix(
    metric: Any, X: Any, Y: Any, ids: tuple[list[str], list[str]], path: str, as_json: bool
) -> None:
    """Write a matrix a block of rows at a time, so that it need not fit in memory."""
    rows, columns = ids
    height = max(_BLOCK_CELLS // len(columns), 1)

    def blocks() -> Iterator[list[list[Any]]]:
        for start in range(0, len(rows), height):
            with naming(rows[start:], path, "X"):
                values = metric.pairwise(X[start : start + height], Y).tolist()
            yield [
                [name, row] if as_json else [name, *row]
                for name, row in zip(rows[start:], values, strict=False)
            ]

    write_rows(["id", "distances"] if as_json else ["id", *columns], blocks(), as_json)
