"""One reader for data sets, whatever their format."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from ...core._errors import InputError, TooLargeError, brief, check_integer
from ...runtime._files import File, name_of
from ._collection import read_rows
from ._labels import composed, label_by_pattern, label_by_table, warn_of_twins
from ._row import Options, Row

MAX_ROWS = 10_000_000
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
    reading: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.items)

    def __eq__(self, other: object) -> bool:
        return self._content() == other._content() if isinstance(other, Dataset) else NotImplemented

    def __repr__(self) -> str:
        rows = "pairs" if self.pairs else "labelled items" if self.labels else "items"
        return f"<Dataset of {len(self):,} {rows}>"

    def _content(self) -> tuple[Any, ...]:
        items = self.items.tolist() if isinstance(self.items, np.ndarray) else self.items
        return items, self.ids, self.labels, self.pairs, self.split, self.features


def read_dataset(
    path: File,
    *,
    format: str | None = None,
    labels: str | os.PathLike[str] | None = None,
    label_pattern: str | re.Pattern[str] | None = None,
    columns: Mapping[str, str] | None = None,
    features: Sequence[str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    tokens: bool = False,
    keep_case: bool = False,
    ignore_case: bool = False,
    unicode_form: Literal["NFC", "NFKC", "NFD", "NFKD"] | None = None,
    attributes: bool = False,
    text: bool = False,
    huge: bool = False,
    ink: Literal["auto", "light", "dark"] | None = None,
) -> Dataset:
    """Read sequences, pairs, trees, graphs or vectors from a file, a folder or an archive.

    The format, the delimiter and the encoding are found from the suffix and the content, and files
    may be compressed. Text stays text, and a row that cannot be used is an error that names its
    line. docs/formats.md describes each format.

    Parameters
    ----------
    path : path-like or binary file
        "-" is standard input. A table has a header, with the columns ``sequence`` or ``tree``,
        or ``source`` and ``target``, or else numbers; and optionally ``label``, ``split`` and
        ``id``. A folder, zip or tar archive holds documents or images as ``<label>/<file>``.
    format : str, optional
        One of "table", "lines", "jsonl", "fasta", "fastq", "genbank", "newick", "brackets",
        "xml", "json", "image" and "graphml".
    labels : path-like, optional
        A table of ``id`` and ``label``, and optionally ``split``, that labels the items.
    label_pattern : str, optional
        A regular expression whose first group is the label, in each record's header or file's path.
    columns : mapping of str to str, optional
        Other headers for the roles "item", "tree", "label", "source", "target", "split" and "id".
    features : list of str, optional
        The columns of a numeric table to read, in this order. By default, all that have no role.
    encoding : str, optional
        The code page of a file that is not Unicode. By default Windows-1252, if that is plausible.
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
    attributes, text, huge : bool, default=False
        As for `Tree.from_xml`. By default documents are read as their tags alone.
    ink : {"auto", "light", "dark"}, optional
        As for `chain_code`, which turns each image into a string.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> digits = read_dataset("data/digits_freeman.tsv")
    >>> digits, digits.labels[0], digits.items[0][:10]
    (<Dataset of 5,000 labelled items>, '5', '6665767666')
    """
    options = Options(
        format=format,
        labels=labels,
        label_pattern=label_pattern,
        columns=columns or {},
        features=features,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        tokens=tokens,
        keep_case=keep_case,
        ignore_case=ignore_case,
        unicode_form=unicode_form,
        attributes=attributes,
        text=text,
        huge=huge,
        ink=ink,
    )
    name = name_of(path)
    rows, reading = _read(path, options, whole=True)
    found = list(islice(rows, MAX_ROWS))
    if next(rows, None):
        raise TooLargeError(f"{name} has over {MAX_ROWS:,} rows. Use a sample.")
    data = _collect(found, 0, name, reading)
    if data.labels and not data.pairs:
        data.labels[:] = map(composed, data.labels)
        warn_of_twins(data.labels, name)
    return data


def read_batches(
    path: File, size: int = 10_000, *, columns: Mapping[str, str] | None = None, **options: Any
) -> Iterator[Dataset]:
    """Yield the items of a file of any length, `size` at a time at most, without their labels."""
    check_integer("size", size, 1)
    options |= {"labels": None, "label_pattern": None, "labelled": False}
    names = {role: name for role, name in (columns or {}).items() if role not in ("label", "split")}
    rows, reading = _read(path, Options(columns=names, **options), whole=False)
    done = 0
    while batch := list(_take(rows, size)):
        yield _collect(batch, done, name_of(path), reading)
        done += len(batch)


def _take(rows: Iterator[Row], size: int) -> Iterator[Row]:
    symbols = 0
    for row in islice(rows, size):
        yield row
        if (symbols := symbols + len(row.item)) > _BATCH_SYMBOLS:
            return


def _read(path: File, options: Options, *, whole: bool) -> tuple[Iterator[Row], dict[str, Any]]:
    """Return the labelled rows of a file, and the options by which to shape their items."""
    rows = read_rows(path, options, whole=whole)
    if options.label_pattern:
        rows = label_by_pattern(rows, name_of(path), options.label_pattern)
    elif options.labels:
        rows = label_by_table(rows, name_of(path), options)
    sample = list(_take(rows, _CASE_ROWS))
    if options.features and not sample[0].features:
        raise InputError(
            f"{name_of(path)} must be a table of numbers, with the columns "
            f"{brief(options.features, 200)}."
        )
    texts = [side for row in sample for side in (row.item, row.target) if isinstance(side, str)]
    has_masks = sample[0].has_masks or (not options.tokens and _is_dna(texts))
    upper = options.ignore_case or (has_masks and not options.keep_case)
    reading = {
        "tokens": options.tokens,
        # A model that knows lower-case letters must see them, even in a query that looks like DNA.
        "keep_case": options.keep_case or (not upper and any(t != t.upper() for t in texts)),
        "ignore_case": upper,
        "unicode_form": options.unicode_form,
        "attributes": options.attributes,
        "text": options.text,
        "ink": options.ink,
        "features": sample[0].features,
    }
    return chain(sample, rows), {name: value for name, value in reading.items() if value}


def _is_dna(texts: list[str]) -> bool:
    """Tell nucleotides from words, of which no long one has all four bases and nothing else."""
    letters = "".join(text[:1000] for text in texts).upper().replace("U", "T")
    return (
        max(map(len, texts), default=0) >= 8
        and {*"ACGT"} <= {*letters} <= {*"ACGTNRYKMSWBDHV-.*"}
        and sum(map(letters.count, "ACGTN-")) >= 0.9 * len(letters)
    )


def _shaped(items: list[Any], reading: dict[str, Any]) -> list[Any]:
    """Respell and split the text among some items, as the options say."""

    def apply(change: Callable[[str], str], item: Any) -> Any:
        if isinstance(item, list):
            return [apply(change, token) for token in item]
        return change(item) if isinstance(item, str) else item

    if "ignore_case" in reading:
        items = apply(str.upper, items)
    if "unicode_form" in reading:
        items = apply(partial(unicodedata.normalize, reading["unicode_form"]), items)
    if "tokens" in reading:
        items = [item.split() if isinstance(item, str) else item for item in items]
    return items


def _collect(rows: list[Row], done: int, name: str, reading: dict[str, Any]) -> Dataset:
    """Make a data set of the rows that follow the first `done` of a file."""
    ids = [row.id or str(number) for number, row in enumerate(rows, done + 1)]

    def column(part: str) -> Any:
        values = list(map(attrgetter(part), rows))
        if 0 < (absent := values.count(None)) < len(rows):
            odd = brief(ids[values.index(None)])
            raise InputError(f"{name}: {odd} has no {part}, though other rows have.")
        return None if absent else values

    features = reading.get("features")
    if odd := next((id for id, row in zip(ids, rows, strict=True) if row.features != features), ""):
        raise InputError(f"{name}: {brief(odd)} has other columns than the first row.")
    items, targets = _shaped([row.item for row in rows], reading), column("target")
    return Dataset(
        items=np.array(items) if features else items,
        ids=ids,
        labels=column("label"),
        pairs=targets and list(zip(items, _shaped(targets, reading), strict=True)),
        split=column("split"),
        features=features and list(features),
        reading=dict(reading),
    )
