"""One reader for data sets, whatever their format."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal

import numpy as np

from ..core._errors import InputError, TooLargeError, brief, check_integer
from ..core._files import File, name_of
from ._collection import read_rows
from ._labels import composed, label_by_pattern, label_by_table, warn_of_twins
from ._row import FORMATS as FORMATS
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
    rows, reading = _read(path, options, whole=True)
    found = list(islice(rows, MAX_ROWS))
    if next(rows, None):
        raise TooLargeError(f"{name_of(path)} has over {MAX_ROWS:,} rows. Use a sample.")
    data = _collect(found, name_of(path), reading)
    if data.labels and not data.pairs:
        data.labels[:] = map(composed, data.labels)
        warn_of_twins(data.labels, name_of(path))
    return data


def read_batches(
    path: File, size: int = 10_000, *, columns: Mapping[str, str] | None = None, **options: Any
) -> Iterator[Dataset]:
    """Yield the items of a file of any length, `size` at a time at most, without their labels."""
    check_integer("size", size, 1)
    options |= {"labels": None, "label_pattern": None, "labelled": False}
    names = {role: name for role, name in (columns or {}).items() if role not in ("label", "split")}
    rows, reading = _read(path, Options(columns=names, **options), whole=False)
    batch, symbols = [], 0
    for row in rows:
        batch.append(row)
        symbols += len(row.item)
        if len(batch) == size or symbols > _BATCH_SYMBOLS:
            yield _collect(batch, name_of(path), reading)
            batch, symbols = [], 0
    if batch:
        yield _collect(batch, name_of(path), reading)


def _read(path: File, options: Options, *, whole: bool) -> tuple[Iterator[Row], dict[str, Any]]:
    """Return the finished rows of a file, and the options that would give another the same form."""
    rows = read_rows(path, options, whole=whole)
    rows = (row if row.id else row._replace(id=str(k)) for k, row in enumerate(rows, 1))
    if options.label_pattern:
        rows = label_by_pattern(rows, name_of(path), options.label_pattern)
    elif options.labels:
        rows = label_by_table(rows, name_of(path), options)
    sample = list(islice(rows, _CASE_ROWS))
    rows = chain(sample, rows)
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
    if upper or options.tokens or options.unicode_form:
        rows = (_reshaped(row, upper, options) for row in rows)
    return rows, {name: value for name, value in reading.items() if value}


def _is_dna(texts: list[str]) -> bool:
    """Tell nucleotides from words, of which no long one has all four bases and nothing else."""
    letters = "".join(text[:1000] for text in texts).upper().replace("U", "T")
    return (
        max(map(len, texts), default=0) >= 8
        and {*"ACGT"} <= {*letters} <= {*"ACGTNRYKMSWBDHV-.*"}
        and sum(map(letters.count, "ACGTN-")) >= 0.9 * len(letters)
    )


def _reshaped(row: Row, upper: bool, options: Options) -> Row:
    def respell(text: str) -> str:
        text = text.upper() if upper else text
        return unicodedata.normalize(options.unicode_form, text) if options.unicode_form else text

    def reshape(item: Any) -> Any:
        if isinstance(item, list):
            return [respell(token) if isinstance(token, str) else token for token in item]
        if isinstance(item, str):
            return respell(item).split() if options.tokens else respell(item)
        return item

    return row._replace(item=reshape(row.item), target=reshape(row.target))


def _collect(rows: list[Row], name: str, reading: dict[str, Any]) -> Dataset:
    def column(part: str) -> Any:
        values = [getattr(row, part) for row in rows]
        absent = [row.id for row, value in zip(rows, values, strict=True) if value is None]
        if 0 < len(absent) < len(rows):
            raise InputError(f"{name}: {brief(absent[0])} has no {part}, though others have.")
        return None if absent else values

    items, targets, features = column("item"), column("target"), rows[0].features
    if odd := next((row for row in rows if row.features != features), None):
        raise InputError(f"{name}: {brief(odd.id)} has other columns than {brief(rows[0].id)}.")
    return Dataset(
        items=np.array(items) if features else items,
        ids=column("id"),
        labels=column("label"),
        pairs=targets and list(zip(items, targets, strict=True)),
        split=column("split"),
        features=list(features) if features else None,
        reading=dict(reading),
    )
