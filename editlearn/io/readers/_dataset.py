"""One reader for data sets, whatever their format."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from ...core._errors import InputError, brief, check_integer
from ...runtime._advice import option
from ...runtime._files import File, name_of
from ._collection import read_rows
from ._formats import limit_rows
from ._labels import composed, label_by_pattern, label_by_table, warn_of_twins
from ._lineages import label_by_lineage
from ._row import Options, Row, Source
from ._spelling import settle_spelling, shaped

_CASE_ROWS = 1000  # that show whether a file holds DNA
_BATCH_SYMBOLS = 2**26


@dataclass(frozen=True, repr=False, kw_only=True)
class Dataset:
    """The rows of a file, as `read_dataset` returns them.

    Attributes
    ----------
    items : list or ndarray
        One item a row; of a pair, the observed item. A numeric table gives a 2-D array.
    ids : list of str
        Identifiers of records, paths within a folder, the id column, or else row numbers from 1.
    labels : list or None
        Classes, as text. Pairs, if they are labelled, have +1 (similar) or -1.
    pairs : list of (observed, reference) or None
    split : list of {"train", "validation", "test"} or None
    features : list of str or None
        The headers of a numeric table's columns.
    counts : list of float or None
        How common each item is, if `columns` names a "count".
    reading : dict
        The options that shaped the items: ``read_dataset(other, **data.reading)`` shapes those of
        another file in the same way. `save` can store them with a model.
    """

    items: Any
    ids: list[str]
    labels: list[Any] | None = None
    pairs: list[tuple[Any, Any]] | None = None
    split: list[str] | None = None
    features: list[str] | None = None
    counts: list[float] | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    _source: Source = field(default_factory=Source)

    def __len__(self) -> int:
        return len(self.items)

    def __eq__(self, other: object) -> bool:
        return self._content() == other._content() if isinstance(other, Dataset) else NotImplemented

    def __repr__(self) -> str:
        rows = "pairs" if self.pairs else "labelled items" if self.labels else "items"
        return f"<Dataset of {len(self):,} {rows}>"

    def _content(self) -> tuple[Any, ...]:
        items = self.items.tolist() if isinstance(self.items, np.ndarray) else self.items
        return items, self.ids, self.labels, self.pairs, self.split, self.features, self.counts


def read_dataset(
    path: File,
    *,
    format: str | None = None,
    labels: str | os.PathLike[str] | None = None,
    label_pattern: str | re.Pattern[str] | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    features: Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    tokens: bool = False,
    keep_case: bool = False,
    ignore_case: bool = False,
    unicode_form: Literal["NFC", "NFKC", "NFD", "NFKD"] | None = None,
    drop_gaps: bool = False,
    u_as_t: bool = False,
    attributes: bool = False,
    text: bool = False,
    huge: bool = False,
    ink: Literal["auto", "light", "dark"] | None = None,
    taxonomy: bool = False,
    outlines: Literal["largest", "all"] | None = None,
) -> Dataset:
    """Read sequences, pairs, trees, graphs or vectors from a file, a folder or an archive.

    The format, the delimiter and the encoding are found from the suffix and the content, and files
    may be compressed. Text stays text, and a row that cannot be used is an error that names its
    line. A warning names a column whose role is inferred, or that is left out but could have one.
    docs/formats.md describes each format.

    Parameters
    ----------
    path : path-like or binary file
        "-" is standard input. A table has a header, with the columns ``sequence`` or ``tree``,
        or ``source`` and ``target``, or else numbers; and optionally ``label``, ``split`` and
        ``id``. A folder, zip or tar archive holds documents or images as ``<label>/<file>``.
    format : str, optional
        Such as "table", "lines", "jsonl", "fasta", "clustal", "newick", "xml", "image" or "inkml".
    labels : path-like, optional
        A table of ``id`` and ``label``, and optionally ``split``, that labels the items.
    label_pattern : str, optional
        A regular expression whose first group is the label, in each record's header or file's path.
    columns : mapping of str to str or list of str, optional
        Other headers for the roles "item", "tree", "label", "source", "target", "split" and "id",
        and the header of a "count". A list of headers for an item, a source or a target gives a
        `Record` of those fields; an item's numeric ones have the role "number".
    features : list of str, optional
        The columns of a numeric table to read, in this order. By default, all its numbers.
    encoding : str, optional
        The code page of a file that is not Unicode. By default Windows-1252, with a warning.
    sheet : str, optional
        The sheet of a workbook that has tables on several.
    decimal : {".", ","}, optional
        The decimal mark of a numeric table in which no number settles it.
    tokens : bool, default=False
        Split text at white space, and compare words instead of characters.
    keep_case : bool, default=False
        Keep the lower-case letters of sequence files, and of DNA or RNA in any file. By default
        they are read as upper case, as they only mark masked regions.
    ignore_case : bool, default=False
        Read all text as upper case.
    unicode_form : {"NFC", "NFKC", "NFD", "NFKD"}, optional
        Normalise text, so that an accented letter is the same however it was encoded.
    drop_gaps : bool, default=False
        Remove the signs ``-``, ``.`` and ``~``, which mark gaps in aligned sequences.
    u_as_t : bool, default=False
        Read U as T, so that RNA and DNA can be compared.
    attributes, text, huge : bool, default=False
        As for `Tree.from_xml`. By default documents are read as their tags alone.
    ink : {"auto", "light", "dark"}, optional
        As for `chain_code`, which turns each image into a string.
    taxonomy : bool, default=False
        Read labels as lineages, and give them as names joined by ";". Without other labels, they
        come from headers in the form of SINTAX, QIIME, SILVA or UNITE.
    outlines : {"largest", "all"}, optional
        As for `chain_code`.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> digits = read_dataset("data/digits_freeman.tsv")
    >>> digits, digits.labels[0], digits.items[0][:10]
    (<Dataset of 5,000 labelled items>, '5', '6665767666')
    """
    options: dict[str, Any] = dict(locals(), columns=columns or {})
    data = read_whole(options.pop("path"), **options)
    for source in (data._source, data._source.side):
        if source and source.advice:
            warnings.warn(source.summary(), stacklevel=2)
    return data


def read_whole(path: File, **options: Any) -> Dataset:
    """Read as `read_dataset` does, with any field of `Options`. The caller reports."""
    rows, reading, source = _read(path, Options(**options))
    data = _collect(list(limit_rows(rows, source.name)), 0, source, reading)
    if data.labels and "" in data.labels:  # in a column that we only took for the labels
        column = source.columns.pop("label", "")
        source.unused.append(column)
        source.advice = f"{brief(column)} has empty cells, so is no label."
        data = replace(data, labels=None)
    if data.labels and not data.pairs:
        data.labels[:] = map(composed, data.labels)
        warn_of_twins(data.labels, source.name)
    if data.features and not options.get("features"):
        _warn_of_counters(data)
    return data


def read_batches(path: File, size: int = 10_000, **options: Any) -> Iterator[Dataset]:
    """Yield the items of a file of any length, `size` at a time at most, without their labels.

    An empty read or cell gives the item "", and a missing number NaN.
    """
    check_integer("size", size, 1)
    options |= {"labels": None, "label_pattern": None, "taxonomy": False, "queries": True}
    rows, reading, source = _read(path, Options(**options))
    done = 0
    while batch := list(_take(rows, size)):
        yield _collect(batch, done, source, reading)
        done += len(batch)


def _take(rows: Iterator[Row], size: int) -> Iterator[Row]:
    symbols = 0
    for row in islice(rows, size):
        yield row
        if (symbols := symbols + len(row.item)) > _BATCH_SYMBOLS:
            return


def _read(path: File, options: Options) -> tuple[Iterator[Row], dict[str, Any], Source]:
    """Return the labelled rows of a file, the options that shape their items, and their source."""
    source = options.source
    source.name = name_of(path)
    rows = read_rows(path, options)
    if options.label_pattern:
        rows = label_by_pattern(rows, source.name, options.label_pattern)
    elif options.labels:
        rows = label_by_table(rows, source.name, options)
    if options.taxonomy or options.needs_labels:
        rows = label_by_lineage(rows, source.name, options)
    sample = list(_take(rows, _CASE_ROWS))
    if options.features and not source.features:
        wanted = brief(options.features, 200)
        raise InputError(f"{source.name} must be a table of numbers, with the columns {wanted}.")
    sides = (side for row in sample for side in (row.item, row.target))
    return chain(sample, rows), settle_spelling(sides, options), source


def _warn_of_counters(data: Dataset) -> None:
    """Warn of a feature that numbers the rows, and so gives away the classes of a sorted table."""
    for name, column in zip(data.features or (), data.items.T, strict=True):
        is_count = len(column) >= 5 and (np.diff(np.sort(column)) == 1).all()
        is_sorted = {*np.unique(np.sign(np.diff(column)))} in ({1}, {-1})
        is_serial = len(column) >= 15 and is_sorted and not (column % 1).any()
        if is_count or is_serial:
            warnings.warn(
                f"{data._source.name}: the feature {brief(name)} counts or identifies the rows. "
                f"If it is no measurement, add {option('columns', {'id': name})}; if it is, list "
                f"the features with {option('features')}.",
                stacklevel=4,
            )


def _collect(rows: list[Row], done: int, source: Source, reading: dict[str, Any]) -> Dataset:
    """Make a data set of the rows that follow the first `done` of a file."""
    ids = [row.id or str(number) for number, row in enumerate(rows, done + 1)]

    def column(part: str) -> Any:
        values = list(map(attrgetter(part), rows))
        if 0 < (absent := values.count(None)) < len(rows):
            odd = brief(ids[values.index(None)])
            raise InputError(f"{source.name}: {odd} has no {part}, though other rows have.")
        return None if absent else values

    features = reading.get("features")
    items, targets = shaped([row.item for row in rows], reading), column("target")
    return Dataset(
        items=np.array(items) if features else items,
        ids=ids,
        labels=column("label"),
        pairs=targets and list(zip(items, shaped(targets, reading), strict=True)),
        split=column("split"),
        features=features and list(features),
        counts=column("times"),
        reading=dict(reading),
        _source=source,
    )
