"""Labels from outside a file's own columns: a side table, or a pattern on each header."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ..._errors import InputError, brief
from ...runtime._advice import option
from ...runtime._files import limited, name_of, read_chunks
from ._file import InputFile, Row
from ._formats import SEQUENCE_FORMATS
from ._grid import DELIMITERS, Grid, HeadRow
from ._header import NoHeader, choose_sheet, find_header
from ._hints import Hints
from ._numbers import is_number
from ._roles import BESIDE_ITEMS, Header, as_split, base_of
from ._schema import Schema
from ._table import read_blocks
from ._workbook import read_grids


def label_by_pattern(rows: Iterator[Row], name: str, pattern: Any) -> Iterator[Row]:
    """Label each row with the group "label" of a pattern, or its first group, or its match.

    A part named "group" gives the row's group instead.
    """
    try:
        compiled = re.compile(pattern)
    except (re.error, TypeError) as error:
        raise InputError(f"{brief(pattern)} is no regular expression: {error}.") from None
    others = (k for k in range(1, compiled.groups + 1) if k != compiled.groupindex.get("group"))
    group = "label" if "label" in compiled.groupindex else next(others, 0)
    for row in rows:
        if row.title is None:
            raise InputError(f"{name} has no headers, paths or ids in which to find a label.")
        found = compiled.search(row.title)
        if not (found and (label := (found[group] or "").strip())):
            raise InputError(
                f"{name}: the pattern {compiled.pattern} finds no label in {brief(row.title)}. "
                f"Change {option('label_pattern')}, or remove that record."
            )
        yield row._replace(label=label, group=found.groupdict().get("group") or row.group)


def label_by_table(rows: Iterator[Row], schema: Schema) -> Iterator[Row]:
    """Label each row from the row of a side table that has its id."""
    name, (side, known) = schema.name, _read_side_table(schema)
    missing = []
    for number, row in enumerate(rows, 1):
        row = row if row.id else row._replace(id=str(number))
        keys = map(composed, _keys(row, schema.format in SEQUENCE_FORMATS))
        if key := next((key for key in keys if key in known), None):
            label, split, group, _ = known[key]
            yield row._replace(label=label, split=split or row.split, group=group or row.group)
        else:
            missing.append(row.id)
    if missing:
        raise InputError(
            f"{side} has no row for {brief(missing[0])} of {name} ({len(missing):,} missing in "
            "all). Add them; the id of a FASTA record is the first word of its header, and that "
            "of a file is its path or name."
        )


def composed(text: str) -> str:
    """Spell accents in one way; macOS writes those of file names as separate characters."""
    return unicodedata.normalize("NFC", text)


def spelt_alike(labels: list[str], schema: Schema) -> list[str]:
    """Spell accents and numbers in one way, and learn from no "Plantae" beside a "plantae"."""
    spellings = {label: composed(label) for label in labels}
    if schema.hints.keep_case:
        return [spellings[label] for label in labels]
    seen, twins = dict[str, str](), []
    for label, spelling in spellings.items():
        key = unicodedata.normalize("NFKC", label).removesuffix(".0").rstrip(".")
        twin = seen.setdefault(key.casefold() if len(key) > 2 else key, spelling)
        if is_number(key):
            spellings[label] = twin
        elif twin != spelling:
            twins.append(f"{brief(twin)} and {brief(label)}")
    if twins:
        message = f"{schema.name} has the labels {twins[0]}. If they are one class, spell them "
        message += f"alike; if they are two, add {option('keep_case', True)}."
        if schema.purpose == "examples":
            raise InputError(message)
        warnings.warn(message, stacklevel=4)
    return [spellings[label] for label in labels]


def _keys(row: Row, is_record: bool) -> Iterator[str]:
    """Yield the names that a table may know a row by, the most exact first."""
    id = row.id or ""
    yield id
    if is_record:
        yield row.title or ""
        yield re.split(r";|/[-\d]+$", id)[0]  # without ";size=40", a mate's "/1" or a range "/3-80"
        yield re.sub(r"\.\d+$", "", id)  # an accession, without its version
        yield from re.findall(r"^(?:sp|tr)\|(\w+)\|", id)  # that of UniProt
    elif (path := PurePosixPath(id)).suffix[1:2].isalpha():
        yield from (id.replace("/", "\\"), path.name, path.stem)


def _side_header(grid: Grid, schema: Schema) -> Header:
    try:
        return find_header(grid, schema, [("id", "label")])
    except NoHeader:
        # Two columns need no header. An unknown one is a row that no item looks up.
        rows = [] if schema.hints.columns else list(grid.head_rows())
        parting = {row.delimiter for row in rows if row.cells[1:]}
        delimiter = next((sign for sign in DELIMITERS if sign in parting), "")
        if {len(row.cells) for row in rows if row.delimiter == delimiter} == {2}:
            return Header(HeadRow(0, delimiter, ["id", "label"]), roles={"id": 0, "label": 1})
        raise


def _read_side_table(schema: Schema) -> tuple[str, dict[str, tuple[str, Any, Any, int]]]:
    """Return the name of the table, and the label, split, group and line of each id."""
    hints = schema.hints
    file: Any = hints.labels
    columns = {
        role: header for role, header in hints.columns.items() if base_of(role) in BESIDE_ITEMS
    }
    name = name_of(file)
    side = schema.side = Schema(
        name,
        Hints(columns=columns, encoding=hints.encoding, taxonomy=hints.taxonomy),
        format="table",
    )
    grids = read_grids(InputFile(name, limited(read_chunks(file), name), side))
    grids = [grid for grid in grids if grid.title == hints.sheet] or grids
    grid, header = choose_sheet(grids, name, lambda grid: _side_header(grid, side))
    side.adopt(header)
    schema.has_lineages |= "label 2" in header.roles
    known: dict[str, tuple[str, Any, Any, int]] = {}
    for block in read_blocks(grid, header):
        ids, labels = block.filled("id"), block.labels()
        splits = block.meanings("split", as_split)
        values = zip(labels, splits, block.groups(), block.lines, strict=True)
        for row, (id, value) in enumerate(zip(ids, values, strict=True)):
            if (first := known.setdefault(composed(id.removeprefix(">")), value))[:3] != value[:3]:
                raise InputError(
                    f"{block.where(row)}: {brief(id)} is also on {grid.unit} {first[3]}, with "
                    "other values."
                )
    return name, {id.partition(";size=")[0]: known[id] for id in known if ";" in id} | known
