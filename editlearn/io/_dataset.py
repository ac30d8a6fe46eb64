"""One reader for data sets, whatever their format."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..core._errors import InputError, brief, check_choice
from ..trees._flat import ParseError
from ..trees._tree import Tree
from ._fasta import is_fasta, read_fasta
from ._table import HEADERS, TextTable, read_table
from ._text import read_text

_LAYOUTS = [("item", "label"), ("tree", "label"), ("source", "target"), ("item",), ("tree",)]
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SIGNS = {
    **dict.fromkeys(["1", "+1", "1.0", "true", "yes", "similar"], 1),
    **dict.fromkeys(["0", "-1", "0.0", "-1.0", "false", "no", "dissimilar"], -1),
}


@dataclass(frozen=True, repr=False, kw_only=True)
class Dataset:
    """The rows of a file, as `read_dataset` returns them.

    Attributes
    ----------
    items : list
        One item a row; of a pair, the observed item.
    ids : list of str
        FASTA identifiers, paths within a folder, the id column, or else row numbers from 1.
    labels : list or None
        Classes, as text. Pairs, if they are labelled, have +1 (similar) or -1.
    pairs : list of (observed, reference) or None
    split : list of {"train", "validation", "test"} or None
    """

    items: list[Any]
    ids: list[str]
    labels: list[Any] | None = None
    pairs: list[tuple[Any, Any]] | None = None
    split: list[str] | None = None

    def __len__(self) -> int:
        return len(self.items)

    def __repr__(self) -> str:
        rows = "pairs" if self.pairs else "labelled items" if self.labels else "items"
        return f"<Dataset of {len(self):,} {rows}>"


def read_dataset(
    path: str | os.PathLike[str],
    *,
    labels: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    tokens: bool = False,
    keep_case: bool = False,
    attributes: bool = False,
    text: bool = False,
    huge: bool = False,
) -> Dataset:
    """Read items or pairs from a TSV, CSV or FASTA file, or from a folder of XML.

    The format, the delimiter and the encoding are found from the content, and files may be
    gzipped. Every value stays text, and a row that cannot be used is an error that names its line.

    Parameters
    ----------
    path : path-like
        A table has a header, with the columns ``sequence`` and ``label``, or ``source`` and
        ``target``, and optionally ``split`` and ``id``. A column ``tree`` in place of ``sequence``
        holds trees in bracket notation. A folder holds documents as ``<label>/<file>.xml``.
    labels : path-like, optional
        A table of ``id`` and ``label``, and optionally ``split``, that labels the items.
    columns : mapping of str to str, optional
        Other headers for the roles "item", "tree", "label", "source", "target", "split" and "id".
    tokens : bool, default=False
        Split each item of a table at white space, and compare words instead of characters.
    keep_case : bool, default=False
        Keep the lower-case letters of FASTA. By default they are read as upper case, as they
        only mark masked regions.
    attributes, text, huge : bool, default=False
        As for `Tree.from_xml`. By default documents are read as their tags alone.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> digits = read_dataset("data/digits_freeman.tsv")
    >>> digits, digits.labels[0], digits.items[0][:10]
    (<Dataset of 5,000 labelled items>, '5', '6665767666')
    """
    path, names = Path(path), dict(columns or {})
    for role in names:
        check_choice("A column's role", role, HEADERS)
    if path.is_dir():
        data = _from_folder(path, {"attributes": attributes, "text": text, "huge": huge})
    elif is_fasta(content := read_text(path)):
        if tokens:
            raise InputError(f"{path} is FASTA, which has no words to split. Leave out tokens.")
        records = read_fasta(path, content)
        items = [record.sequence if keep_case else record.sequence.upper() for record in records]
        data = Dataset(items=items, ids=[record.id for record in records])
    elif labels:
        own = {role: names[role] for role in names.keys() - {"label", "split"}}
        data = _from_table(read_table(path, content, own, [("item", "id"), ("tree", "id")]), tokens)
    else:
        data = _from_table(read_table(path, content, names, _LAYOUTS), tokens)
    return _join_labels(data, path, Path(labels), names) if labels else data


def _from_table(table: TextTable, tokens: bool) -> Dataset:
    def items(role: str) -> list[Any]:
        _refuse_spreadsheet_numbers(table, role)
        return [cell.split() for cell in table.filled(role)] if tokens else table.filled(role)

    ids = table.columns.get("id") or [str(row + 1) for row in range(len(table.lines))]
    split = _translate(table, "split", _SPLITS, "train, validation or test")
    if "source" in table.columns:
        signs = _translate(table, "label", _SIGNS, "1 (similar) or 0 (dissimilar), for a pair")
        sources = items("source")
        pairs = list(zip(sources, items("target"), strict=True))
        return Dataset(items=sources, ids=ids, labels=signs, pairs=pairs, split=split)
    labels = table.filled("label") if "label" in table.columns else None
    found = _trees(table) if "tree" in table.columns else items("item")
    return Dataset(items=found, ids=ids, labels=labels, split=split)


def _trees(table: TextTable) -> list[Tree]:
    trees = []
    for row, cell in enumerate(table.filled("tree")):
        try:
            trees.append(Tree.from_brackets(cell))
        except ParseError as error:
            raise table.error(
                row, f"at character {error.column} of the tree, {error.cause}"
            ) from None
    return trees


def _from_folder(folder: Path, options: dict[str, bool]) -> Dataset:
    """Read each XML document, as ``[<split>/]<label>/<file>.xml``."""
    files = sorted(path.relative_to(folder) for path in _visible_files(folder, ()))
    documents = [file for file in files if file.name.lower().endswith((".xml", ".xml.gz"))]
    if not documents:
        raise InputError(f"{folder} holds no .xml file. Lay documents out as <label>/<file>.xml.")
    loose = [file for file in documents if len(file.parts) == 1]
    if 0 < len(loose) < len(documents):
        raise InputError(f"{folder / loose[0]} has no label. Move it into the folder of its class.")
    if others := sorted(set(files) - set(documents)):
        message = (
            f"Files that are not .xml were left out: {len(others):,}, such as {folder / others[0]}."
        )
        warnings.warn(message, stacklevel=3)
    is_split = all(
        len(file.parts) > 2 and file.parts[0].casefold() in _SPLITS for file in documents
    )
    return Dataset(
        items=[Tree.from_xml(folder / file, **options) for file in documents],
        ids=[file.as_posix() for file in documents],
        labels=None if loose else [file.parts[is_split] for file in documents],
        split=[_SPLITS[file.parts[0].casefold()] for file in documents] if is_split else None,
    )


def _visible_files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Walk a folder, following links."""
    if folder.resolve() in above:
        raise InputError(f"{folder} links to a folder that holds it. Remove the link.")
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    for path in paths:
        yield from _visible_files(path, (*above, folder.resolve())) if path.is_dir() else [path]


def _translate(table: TextTable, role: str, meanings: dict[str, Any], wanted: str) -> Any:
    """Return what each cell of a column means, or None if there is no such column."""
    if role not in table.columns:
        return None
    for row, cell in enumerate(table.filled(role)):
        if cell.casefold() not in meanings:
            raise table.error(row, f"the {role} is {brief(cell)}, but must be {wanted}.")
    return [meanings[cell.casefold()] for cell in table.columns[role]]


def _refuse_spreadsheet_numbers(table: TextTable, role: str) -> None:
    """Spreadsheets turn a long string of digits into 1.2E+40, or zero all but its first 15."""
    cells = table.columns[role]
    long = [row for row, cell in enumerate(cells) if len(cell) > 20 and cell.isdigit()]
    damaged = long if len(long) > 2 and not any(cells[k][15:].strip("0") for k in long) else []
    damaged += [k for k, cell in enumerate(cells) if re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d\d+", cell)]
    if damaged:
        raise table.error(
            damaged[0],
            f"{brief(cells[damaged[0]])} is a string of digits that a spreadsheet has rounded as "
            "a number. Go back to the original, and import that column as text.",
        )


def _join_labels(data: Dataset, path: Path, side: Path, names: dict[str, str]) -> Dataset:
    """Label each item from the row of a side table that has its id."""
    names = {role: names[role] for role in names.keys() & {"id", "label", "split"}}
    table = read_table(side, read_text(side), names, [("id", "label")])
    labels = table.filled("label")
    splits = _translate(table, "split", _SPLITS, "train, validation or test")
    rows: dict[str, int] = {}
    for row, name in enumerate(table.filled("id")):
        first = rows.setdefault(name.removeprefix(">"), row)
        if labels[first] != labels[row] or (splits and splits[first] != splits[row]):
            raise table.error(
                row, f"{brief(name)} is also on line {table.lines[first]}, with other values."
            )
    if missing := [name for name in data.ids if name not in rows]:
        raise InputError(
            f"{side} has no row for {brief(missing[0])} of {path} ({len(missing):,} missing in "
            "all). Add them; the id of a FASTA record is the first word of its header."
        )
    order = [rows[name] for name in data.ids]
    split = [splits[row] for row in order] if splits else data.split
    return replace(data, labels=[labels[row] for row in order], split=split)
