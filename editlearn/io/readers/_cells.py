"""A file as a raw table: every cell as text, and no roles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..._errors import InputError, brief
from ...core._record import Record, record_of
from ...runtime._files import File, name_of
from ._collection import limit_rows, read_items, read_rows
from ._file import InputFile, Row
from ._formats import suffix_of
from ._grid import Grid
from ._header import find_header, is_remark, starts_columns
from ._hints import Hints
from ._lists import read_list
from ._records import read_json, read_json_lines
from ._roles import ITEMS, Header, plain
from ._schema import Dataset, Schema
from ._table import open_table, read_blocks


class RawTable(NamedTuple):
    """The header and the rows of a file."""

    name: str
    header: list[str]
    rows: list[tuple[str, ...]]

    def place(self, header: str) -> int:
        """Return the column that has some header."""
        found = [k for k, cell in enumerate(self.header) if plain(cell) == plain(header)]
        if len(found) != 1:
            raise InputError(
                f"{self.name} needs one column {brief(header)}, but has {brief(self.header, 200)}."
            )
        return found[0]

    def dataset(self, columns: Sequence[int], key: int | None) -> Dataset:
        """Return some columns as records, with the ids in another if there is one."""
        names = tuple(self.header[k] for k in columns)
        items = [record_of([row[k] for k in columns], names) for row in self.rows]
        ids = [] if key is None else [row[key] for row in self.rows]
        return Dataset(items=items, ids=ids, schema=Schema(self.name, kind="records"))


def read_cells(path: File, **hints: Any) -> RawTable:
    """Read a table or JSON records. Other text gives the columns "id" and "item"."""
    schema = Schema(name_of(path), Hints(**hints))
    rows = list(limit_rows(read_rows(path, schema, _whole_rows), schema.name))
    if isinstance(rows[0].item, Record):
        layouts = dict.fromkeys(row.item.names for row in rows)  # several, in JSON
        if len(layouts) == 1:
            return RawTable(schema.name, list(*layouts), [row.item.fields for row in rows])
        header = list(dict.fromkeys(name for names in layouts for name in names))
        cells = [tuple(r.item[n] if n in r.item.names else "" for n in header) for r in rows]
        return RawTable(schema.name, header, cells)
    if not isinstance(rows[0].item, str):
        raise InputError(f"{schema.name} holds no text. Look its items up with `match`.")
    schema.settle([])
    data = schema.dataset(rows)
    return RawTable(schema.name, ["id", "item"], [*zip(data.ids, data.items, strict=True)])


def _whole_rows(file: InputFile) -> Iterable[Row]:
    if file.format in ("json", "jsonl"):
        return (read_json if file.format == "json" else read_json_lines)(file, _whole_records)
    if file.format not in (None, "table"):
        return read_items(file)
    if not (table := open_table(file, lambda grid: _any_header(grid, file))):
        return read_list(file)
    names = tuple(map(str, table[1].row.cells))
    rows = (row for block in read_blocks(*table) for row in block.rows)
    return (Row(record_of([*map(str, row[: len(names)])], names)) for row in rows)


def _whole_records(records: Iterable[tuple[str, dict[str, Any]]], schema: Schema) -> Iterable[Row]:
    for _, record in records:
        cells = ["" if cell is None else str(cell) for cell in record.values()]
        yield Row(record_of(cells or [""], tuple(record) or ("item",)))


def _any_header(grid: Grid, file: InputFile) -> Header:
    """Return the first row of several columns, unless the hints say which row is meant."""
    head, suffix = [] if file.hints.columns else list(grid.head_rows()), suffix_of(file.name)
    rows = [row for row in head if not is_remark(row)]
    is_list = suffix == "txt" and not file.asked  # whose names have commas
    for row in rows:
        is_parted = row.delimiter == "\t" or not is_list
        if is_parted and starts_columns(row, head) and row.cells[1]:
            return Header(row, roles={"item": 0})
    if rows and (file.asked or file.is_workbook or suffix in ("csv", "tsv")):
        return Header(rows[0], roles={"item": 0})
    return find_header(grid, file.schema, ITEMS, True)
