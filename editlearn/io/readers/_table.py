"""The rows of a table, as items, pairs, trees or numbers."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice, product
from typing import Any

import numpy as np

from ..._errors import InputError, brief
from ...core._record import record_of
from ...runtime._advice import option
from ._counters import without_counters
from ._file import InputFile, Row, or_lines
from ._formats import suffix_of
from ._grid import DELIMITERS, HEAD_ROWS, Converted, Grid
from ._header import Finder, NoHeader, choose_sheet, find_header, is_comment
from ._lists import read_counted, read_list
from ._numbers import CODE, NumberReader
from ._ranks import lineages_of
from ._roles import (
    BESIDE_ITEMS,
    ITEMS,
    Header,
    as_count,
    as_sign,
    as_split,
    assign_roles,
    base_of,
    fields_of,
    plain,
)
from ._schema import Schema
from ._trees import tree_in_cell
from ._workbook import FORMULA, read_grids

_LIST_SUFFIXES = ("", "txt", "text", "lst", "list", "dic", "dict", "words")
_WORD = re.compile(r"(?!sequence\b)\w+", re.I)
_BLOCK_ROWS = 10_000
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d+|\d{16,}[.,]0+")
# What a spreadsheet leaves of a failed formula, such as a sequence that starts with "=" or "-".
_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}


class Block:
    """Some rows of a table, read a column at a time."""

    def __init__(self, grid: Grid, header: Header, rows: list[tuple[int, list[str]]]) -> None:
        self._grid, self.header = grid, header
        self.lines, self.rows = [line for line, _ in rows], [cells for _, cells in rows]

    def where(self, row: int) -> str:
        """Name a row in a message."""
        return self._grid.where(self.lines[row])

    def cells(self, role: str) -> list[str]:
        """Return a column."""
        return [cells[self.header.roles[role]] for cells in self.rows]

    def filled(self, role: str, *, optional: bool = False) -> list[str]:
        """Return a column in which every cell must have a value, unless that is optional."""
        cells = self.cells(role)
        for row, cell in enumerate(cells):
            if cell in _ERRORS or not (cell or optional):
                raise InputError(
                    f"{self.where(row)}: the {role} is {cell or 'empty'}. "
                    "Fill it in or remove the row."
                )
        return list(map(str, cells))

    def labels(self, *, optional: bool = False) -> list[str]:
        """Return the column of labels, or the lineages if there is a column for each rank."""
        if len(roles := fields_of(self.header.roles, "label")) == 1:
            return self.filled("label", optional=optional)
        headers = [self.header.names[self.header.roles[role]] for role in roles]
        columns = [self.filled(role, optional=True) for role in roles]
        for row, names in enumerate(zip(*columns, strict=True)):
            if not any(names):
                raise InputError(f"{self.where(row)}: every rank is empty. Write NA if that is so.")
        return lineages_of(headers, columns)

    def groups(self) -> list[str | None]:
        """Return the group of each row, or None if it has none."""
        if "group" not in self.header.roles:
            return [None] * len(self.rows)
        return [str(cell) or None for cell in self.cells("group")]

    def meanings(self, role: str, meaning: Callable[[str, str], Any]) -> list[Any]:
        """Return what each cell of a column means, or None for each if there is no such column."""
        if role not in self.header.roles:
            return [None] * len(self.rows)
        cells = self.filled(role)
        known = {
            cell: meaning(cell, self.where(cells.index(cell))) for cell in dict.fromkeys(cells)
        }
        return [known[cell] for cell in cells]


def read_blocks(
    grid: Grid, header: Header, queries: bool = False, keep_blank: bool = False
) -> Iterator[Block]:
    """Yield the rows below a header. Blank rows, comments and repeats of it are not data."""
    names, first = header.names, header.row.cells[0].casefold()
    # Numbers under no header would be features that went missing.
    unnamed = [k for k, name in enumerate(names) if k and not name and header.features]
    used = [*header.roles.values(), *header.features]
    # A side of a pair may be empty, but a line that ends before it is more likely cut short.
    target = header.roles.get("target", -1)
    last_side = max(target, header.roles.get("source", -1))
    # In a text of one column, "" is an empty cell and no blank line.
    keeps_empty = queries and len(names) == 1 and header.row.delimiter
    below = grid.rows(header.row)
    if keep_blank and header.row.delimiter:  # what follows the last line's end is no row
        *ended, last = [*below] or [(0, list[str]())]
        below = iter([*ended, last] if last[1] else ended)

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, cells in below:
            is_like = len(names) > 1 and cells and cells[0].casefold() == first
            if not any(cells):
                if keep_blank or (keeps_empty and len(cells) == 1):
                    yield line, [""] * len(names)
                continue
            if is_like and list(map(plain, cells)) == names:
                continue
            if cells[0][:1] in "#" and len(names) > 1 and is_comment(cells):  # or it is empty
                continue
            if header.row.delimiter and len(cells) <= last_side:
                raise InputError(
                    f"{grid.where(line)}: the {'target' if last_side == target else 'source'} is "
                    f"missing. If it is empty, end the line with {header.row.delimiter!r}."
                )
            cells += [""] * (len(names) - len(cells))
            if FORMULA in cells and any(cells[k] is FORMULA for k in used):
                raise InputError(
                    f"{grid.where(line)}: a formula was saved without its result. Open the "
                    "workbook in a spreadsheet program, and save it again."
                )
            if any(cells[len(names) :]) or (unnamed and any(cells[k] for k in unnamed)):
                delimiter = header.row.delimiter
                raise InputError(
                    f"{grid.where(line)}: {len(cells)} cells, but the header has "
                    f"{len(names) - len(unnamed)}. Name every column"
                    + (f", and quote a value that contains {delimiter!r}." if delimiter else ".")
                )
            yield line, cells

    remaining, is_empty = rows(), True
    while block := list(islice(remaining, _BLOCK_ROWS)):
        is_empty = False
        yield Block(grid, header, block)
    if is_empty:
        raise InputError(f"{grid.name} has a header but no rows.")


def read_table(file: InputFile) -> Iterator[Row]:
    """Find the header at once, and return the rows below it; or else the lines of a list."""
    if counted := read_counted(file):
        return counted
    schema = file.schema
    layouts = [("item", "id"), ("tree", "id")] if schema.hints.labels else ITEMS
    if not (table := open_table(file, lambda grid: find_header(grid, schema, layouts, True))):
        return read_list(file)
    grid, header = table
    features = [str(header.row.cells[k]) for k in header.features]
    is_first = not (schema.columns or schema.features)
    schema.adopt(header)
    schema.has_lineages |= {"label", "label 2"} <= header.roles.keys()
    numbers = NumberReader(schema.hints.decimal, header.row.delimiter)
    keep_blank = schema.hints.keep_blank and len(header.names) == 1  # so a row is only its item
    blocks = read_blocks(grid, header, schema.purpose == "queries", keep_blank)
    rows: Iterator[Row] = (row for block in blocks for row in _rows(block, numbers, schema))
    if features and not schema.hints.features and schema.purpose != "queries":
        features, rows = without_counters(features, list(rows), schema)
    if not is_first and features != (schema.features or []):
        raise InputError(f"The tables of {schema.name} differ in their columns. Make them alike.")
    if features:
        schema.features, schema.kind = features, "vectors"
    return rows


def open_table(file: InputFile, find: Finder) -> tuple[Grid, Header] | None:
    """Return a table and its header, or None for a list that cannot be mistaken for one."""
    head, is_table = [], False
    if not file.is_workbook:
        if not (head := [line.strip() for line in file.first_lines[:HEAD_ROWS] if line.strip()]):
            return None
        chosen = file.schema.chosen_columns([plain(head[0])])
        names_items = chosen.keys() - BESIDE_ITEMS and not file.hints.shared
        is_table = bool(file.format or file.hints.features or names_items or _has_columns(head))
        # A list of words may well start with "text" or "word".
        is_word = suffix_of(file.name) == "txt" and _WORD.fullmatch(head[0])
        if is_word and not (is_table or plain(head[0]) in map(plain, chosen.values())):
            return None
    try:
        table = choose_sheet(read_grids(file), file.name, find)
    except NoHeader as error:
        if file.is_workbook:
            raise
        if is_table:
            raise InputError(f"{error} {or_lines()}") from None
        _check_list(head, file.name)
        return None
    file.schema.format = "workbook" if file.is_workbook else "table"
    return table


def _has_columns(lines: list[str]) -> bool:
    """Tell whether nearly all lines have one delimiter, so that this may be a table."""
    counts = [sum(delimiter in line for line in lines) for delimiter in DELIMITERS]
    return counts[0] > len(lines) / 2 or max(counts) >= max(2, 0.8 * len(lines))


def _check_list(head: list[str], name: str) -> None:
    """Refuse a table that spaces part or a format that we do not know, and warn of odd suffixes."""
    words = list(map(plain, head[0].split()))
    if len(head) > 1 and assign_roles(name, words, {}, [lay for lay in ITEMS if lay[1:]]):
        raise InputError(f"{name} has spaces between its columns. Use tabs or commas. {or_lines()}")
    has_banner = re.match(r"[#!%;].*\w", head[0]) and not all(
        line[0] == head[0][0] for line in head
    )
    has_records = re.search(r"(?m)^>\w|^@.*\n.*\n\+|^//$", "\n".join(head))
    if has_banner or has_records:
        raise InputError(
            f"{name} is no plain list, and has no format that we know; it starts with "
            f"{brief(head[0])}. {or_lines()}"
        )
    if suffix_of(name).lstrip("0123456789") not in _LIST_SUFFIXES:
        message = f"{name} has no format that we know, so each line is an item"
        warnings.warn(f"{message}, such as {brief(head[0])}. {or_lines()}", stacklevel=2)


def _rows(block: Block, numbers: NumberReader, schema: Schema) -> Iterator[Row]:
    roles, columns = block.header.roles, block.header.features
    absent: list[Any] = [None] * len(block.rows)
    items: Any
    if columns:
        items = _numbers(block, numbers, schema)
    elif "tree" in roles:
        cells = enumerate(block.filled("tree", optional=schema.purpose == "queries"))
        items = [cell and tree_in_cell(cell, block.where(k), schema.hints) for k, cell in cells]
        if block.cells("tree")[0].startswith("("):
            schema.kind = schema.kind or "phylogenies"
    else:
        items = _items(block, "source" if "source" in roles else "item", numbers, schema)
    targets = _items(block, "target", numbers, schema) if "target" in roles else absent
    labels = block.meanings("label", as_sign) if "target" in roles else absent
    if "label" in roles and "target" not in roles:  # nobody said that an inferred one is complete
        labels = block.labels(optional="label" in block.header.guessed)
    ids = list(map(str, block.cells("id"))) if "id" in roles else absent
    splits = block.meanings("split", as_split)
    counts = absent if schema.purpose == "queries" else block.meanings("count", as_count)
    return map(Row, items, ids, labels, splits, targets, ids, counts, block.groups())


def _numbers(block: Block, numbers: NumberReader, schema: Schema) -> Any:
    columns, names = block.header.features, block.header.row.cells
    flat = [cells[k] for cells in block.rows for k in columns]
    codes = filter(CODE.fullmatch, filter(str.isdigit, flat))
    if not schema.hints.features and (code := next(codes, None)):
        row, column = divmod(flat.index(code), len(columns))
        name, other = names[columns[column]], names[columns[(column + 1) % len(columns)]]
        raise InputError(
            f"{block.where(row)}: {brief(name)} is {code}, a code and no quantity. Give it a "
            f"role, as in {option('columns', {'id': name})}, {option('columns', {'item': name})} "
            f"or {option('columns', {'source': name, 'target': other})}, or list the features "
            f"with {option('features')}."
        )
    numbers.settle(flat)
    if (values := numbers.read_plain(flat)) is not None:
        return values.reshape(-1, len(columns))
    advice = f"Correct it, or give that column a role with {option('columns')}, or list the "
    advice += f"features with {option('features')}."
    places = product(map(block.where, range(len(block.rows))), [brief(names[k]) for k in columns])
    is_needed = schema.purpose != "queries"
    read = [
        numbers.read(cell, ": ".join(place), advice) if cell or is_needed else np.nan
        for cell, place in zip(flat, places, strict=True)
    ]
    return np.reshape(read, (-1, len(columns)))


def _items(block: Block, role: str, numbers: NumberReader, schema: Schema) -> list[Any]:
    """Return a column of text, or records if several columns have this role."""
    if len(roles := fields_of(block.header.roles, role)) == 1:
        return _sequences(block, role, role != "item" or schema.purpose in ("items", "queries"))
    names = tuple(str(block.header.row.cells[block.header.roles[each]]) for each in roles)
    fields, advice = list[Any](), "Correct it, or leave the cell empty if it is missing."
    for each, name in zip(roles, names, strict=True):
        if base_of(each) != "number":
            fields.append([str(c) if c and c not in _ERRORS else None for c in block.cells(each)])
            continue
        numbers.settle(cells := block.cells(each))
        places = (f"{block.where(row)}: {brief(name)}" for row in range(len(cells)))
        found = zip(cells, places, strict=True)
        fields.append([numbers.read(*cell, advice) if cell[0] else None for cell in found])
    return [record_of(row, names) for row in zip(*fields, strict=True)]


def _sequences(block: Block, role: str, optional: bool) -> list[str]:
    """Return a column of text, unless a spreadsheet has made something else of it."""
    cells = block.cells(role)
    # A long string of digits becomes 1.2E+40, or loses all but its first 15.
    long = [row for row, cell in enumerate(cells) if len(cell) > 20 and cell.isdigit()]
    damaged = long if len(long) > 2 and not any(cells[k][15:].strip("0") for k in long) else []
    damaged += [row for row, cell in enumerate(cells) if _ROUNDED.fullmatch(cell)]
    advice = "Go back to the original, and import that column as text."
    if damaged:
        raise InputError(
            f"{block.where(damaged[0])}: {brief(cells[damaged[0]])} is a string of digits that a "
            f"spreadsheet has rounded as a number. {advice}"
        )
    kinds = [cell.kind if isinstance(cell, Converted) else "" for cell in cells]
    if "date" in kinds:
        row = kinds.index("date")
        raise InputError(
            f"{block.where(row)}: a spreadsheet has turned the {role} into the date "
            f"{cells[row]}. {advice}"
        )
    if "number" in kinds:
        row = kinds.index("number")
        warnings.warn(
            f"{block.where(row)}: the {role} {cells[row]} is stored as a number, so any leading "
            "zeros are lost. If it had some, import that column as text.",
            stacklevel=2,
        )
    return block.filled(role, optional=optional)
