"""One reader for data sets, whatever their format."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, Literal

from ..._errors import InputError, InputTypeError, brief, check_integer
from ...core._costs import EditCosts
from ...core._reading import with_origin
from ...runtime._advice import option
from ...runtime._files import File, name_of
from ._collection import limit_rows, read_rows
from ._file import Row
from ._hints import Hints, hints_like
from ._labels import label_by_pattern, label_by_table, spelt_alike
from ._lineages import label_by_lineage
from ._schema import Dataset as Dataset
from ._schema import Purpose, Schema

_SAMPLE_ROWS = 1000  # that show what the items are
_BATCH_SYMBOLS = 2**26


def read_dataset(
    path: File,
    *,
    like: Any = None,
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
    unicode_form: Literal["NFC", "NFKC", "NFD", "NFKD", "none"] | None = None,
    plain_spaces: bool | None = None,
    drop_gaps: bool | None = None,
    u_as_t: bool | None = None,
    ignore_sizes: bool = False,
    attributes: bool = False,
    text: bool = False,
    huge: bool = False,
    ink: Literal["auto", "light", "dark"] | None = None,
    taxonomy: bool = False,
    outlines: Literal["largest", "all"] | None = None,
    shapes: Literal["directions", "record"] | None = None,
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
        or ``source`` and ``target``, or else numbers; and optionally ``label``, ``split``, ``id``
        and a group such as ``patient``. A folder, zip or tar archive holds documents or images as
        ``<label>/<file>``.
    like : model, path-like or Dataset, optional
        Read as this model's training file was read, or this data set: with the same columns in the
        same order, and the same options for items. Other keywords add to those. A model knows its
        reading if it is from ``editlearn fit``, or was fitted on `Dataset.items` or saved with
        `Dataset.reading`; it then refuses a data set's items if they were read otherwise.
    format : str, optional
        Such as "table", "lines", "jsonl", "fasta", "clustal", "newick", "xml", "image" or "inkml".
    labels : path-like, optional
        A table of ``id`` and ``label``, and optionally ``split`` and a group, for the items.
    label_pattern : str, optional
        A regular expression whose first group is the label, in each record's header or file's path.
    columns : mapping of str to str or list of str, optional
        Other headers for the roles "item", "tree", "label", "source", "target", "split", "id" and
        "group" (or "" for none), and the header of a "count". A list of headers for an item, a
        source or a target gives a `Record` of those fields; an item's numeric ones have the role
        "number".
    features : list of str, optional
        The columns of a numeric table to read, in this order. By default, all its numbers.
    encoding : str, optional
        The code page of a file that is not Unicode. By default it is guessed, with a warning.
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
    unicode_form : {"NFC", "NFKC", "NFD", "NFKD", "none"}, optional
        How to normalise text. By default it is composed (NFC), so that an accented letter is the
        same however it was encoded.
    plain_spaces : bool, optional
        Read no-break spaces as spaces. By default they are, unless `unicode_form` is "none".
    drop_gaps : bool, optional
        Remove the signs ``-``, ``.`` and ``~``, which mark gaps in alignments. By default they
        are removed from DNA, RNA and proteins.
    u_as_t : bool, optional
        Read U as T, so that RNA and DNA can be compared. By default this is done in nucleotides.
    ignore_sizes : bool, default=False
        Do not take `Dataset.counts` from the ``;size=`` of headers.
    attributes, text, huge : bool, default=False
        As for `Tree.from_xml`. By default documents are read as their tags alone.
    ink : {"auto", "light", "dark"}, optional
        As for `chain_code`, which turns each image into a string.
    taxonomy : bool, default=False
        Read labels as lineages, and give them as names joined by ";". Without other labels, they
        come from headers in the form of SINTAX, QIIME, SILVA or UNITE.
    outlines : {"all", "largest"}, optional
        As for `chain_code`; by default, all.
    shapes : {"record", "directions"}, optional
        Give a glyph or what a pen drew as a `glyph_record` or `stroke_record`, by default,
        or as a `chain_code` or `stroke_code`. The largest outline alone is always a code.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> digits = read_dataset("data/digits_freeman.tsv")
    >>> digits, digits.labels[0], digits.items[0][:10]
    (<Dataset of 5,000 labelled items>, '5', '6665767666')
    """
    hints: dict[str, Any] = dict(locals(), columns=columns or {})
    del hints["path"], hints["like"]
    stored = {} if like is None else _hints_of(like)
    # A model's lineages say how to read labels, of which a new file need have none.
    purpose: Purpose = "examples" if stored.pop("taxonomy", False) else "data"
    data = read_whole(path, purpose, **_over(stored, hints))
    for schema in (data.schema, data.schema.side):
        if schema and schema.advice:
            warnings.warn(schema.summary(), stacklevel=2)
    return replace(data, items=with_origin(data.items, data.schema.origin()))


def _hints_of(like: Any) -> dict[str, Any]:
    if isinstance(like, Dataset):
        return like.schema.stored() | like.reading
    if isinstance(like, str | os.PathLike):
        from ..model_file._container import load

        return hints_like(load(like), os.fspath(like))
    if not (hasattr(like, "fit") or isinstance(like, EditCosts)):
        raise InputTypeError(f"like must be a model, its file or a Dataset, not {brief(like)}.")
    return hints_like(like, "The model")


def _over(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Lay the keywords that were given over stored ones."""
    defaults = vars(Hints())
    given = {name: value for name, value in given.items() if value is not defaults[name]}
    if given.keys() & {"keep_case", "ignore_case"}:
        stored = stored | {"keep_case": False, "ignore_case": False}
    return stored | given


def infer_schema(path: File, hints: Hints, purpose: Purpose) -> tuple[Schema, Iterator[Row]]:
    """Decide from the head of a file what it holds; return that, and all its labelled rows."""
    schema = Schema(name_of(path), hints, purpose)
    rows = read_rows(path, schema)
    if hints.label_pattern:
        rows = label_by_pattern(rows, schema.name, hints.label_pattern)
    elif hints.labels:
        rows = label_by_table(rows, schema)
    if hints.taxonomy or purpose == "examples":
        rows = label_by_lineage(rows, schema)
    sample = list(_take(rows, _SAMPLE_ROWS))
    if hints.features and not schema.features:
        wanted = brief(hints.features, 200)
        raise InputError(f"{schema.name} must be a table of numbers, with the columns {wanted}.")
    schema.settle([side for row in sample for side in (row.item, row.target) if side is not None])
    return schema, chain(sample, rows)


def read_whole(path: File, purpose: Purpose = "data", **hints: Any) -> Dataset:
    """Read as `read_dataset` does, with any field of `Hints`. The caller reports."""
    schema, rows = infer_schema(path, Hints(**hints), purpose)
    data = schema.dataset(list(limit_rows(rows, schema.name)))
    if data.labels and "" in data.labels:  # in a column that we only took for the labels
        column = schema.columns.pop("label", "")
        schema.unused.append(column)
        schema.advice = f"{brief(column)} has empty cells, so is no label."
        data = replace(data, labels=None)
    if (group := schema.hints.columns.get("group")) and not data.groups:
        raise InputError(
            f"No row of {schema.name} has a {brief(group)} to be its group. Check the name in "
            f"{option('columns', {'group': group})}."
        )
    if data.labels and not data.pairs:
        data.labels[:] = spelt_alike(data.labels, schema)
    return data


def read_batches(path: File, size: int = 10_000, **hints: Any) -> Iterator[Dataset]:
    """Yield the items of a file of any length, `size` at a time at most, without their labels.

    An empty read or cell gives the item "", and a missing number NaN.
    """
    check_integer("size", size, 1)
    hints |= {"labels": None, "label_pattern": None, "taxonomy": False}
    schema, rows = infer_schema(path, Hints(**hints), "queries")
    done = 0
    while batch := list(_take(rows, size)):
        yield schema.dataset(batch, done)
        done += len(batch)


def _take(rows: Iterator[Row], size: int) -> Iterator[Row]:
    symbols = 0
    for row in islice(rows, size):
        yield row
        if (symbols := symbols + len(row.item)) > _BATCH_SYMBOLS:
            return
