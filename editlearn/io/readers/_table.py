"""The rows of a table, as items, pairs, trees or numbers."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from ...core._errors import InputError, brief
from ...trees._flat import ParseError, TooLargeDocument
from ...trees._tree import Tree
from ._grid import Converted, Grid
from ._header import ITEMS, Header, NoHeader, find_header, plain
from ._numbers import Numbers
from ._row import Options, Row, as_sign, as_split

_BLOCK_ROWS = 10_000
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d+|\d{16,}[.,]0+")
# What a spreadsheet leaves of a failed formula, such as a sequence that starts with "=" or "-".
_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}

Found = TypeVar("Found")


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

    def filled(self, role: str) -> list[str]:
        """Return a column in which every cell must have a value."""
        cells = self.cells(role)
        for row, cell in enumerate(cells):
            if not cell or cell in _ERRORS:
                raise InputError(
                    f"{self.where(row)}: the {role} is {cell or 'empty'}. "
                    "Fill it in or remove the row."
                )
        return list(map(str, cells))

    def meanings(self, role: str, meaning: Callable[[str, str], Any]) -> list[Any]:
        """Return what each cell of a column means, or None for each if there is no such column."""
        if role not in self.header.roles:
            return [None] * len(self.rows)
        cells = self.filled(role)
        known: dict[str, Any] = {}
        for row, cell in enumerate(cells):
            if cell not in known:
                known[cell] = meaning(cell, self.where(row))
        return [known[cell] for cell in cells]


def choose_sheet(
    grids: Sequence[Grid], name: str, find: Callable[[Grid], Found]
) -> tuple[Grid, Found]:
    """Return the one grid in which `find` finds a header, and that header."""
    found, errors = [], []
    for grid in grids:
        try:
            found.append((grid, find(grid)))
        except NoHeader as error:
            errors.append(error)
    if len(found) > 1:
        titles = brief([getattr(grid, "title", "") for grid, _ in found], 200)
        raise InputError(f"{name} has tables on the sheets {titles}. Choose with --sheet (sheet=).")
    if not found:
        raise errors[0]
    return found[0]


def read_blocks(grid: Grid, header: Header) -> Iterator[Block]:
    """Yield the rows below a header. Blank rows and repeats of the header are not data."""
    names, first = list(map(plain, header.row.cells)), header.row.cells[0].casefold()
    # Numbers under no header would be features that went missing.
    unnamed = [k for k, name in enumerate(names) if k and not name and header.features]

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, cells in grid.rows(header.row):
            is_like = len(names) > 1 and cells and cells[0].casefold() == first
            if not any(cells) or (is_like and list(map(plain, cells)) == names):
                continue
            cells += [""] * (len(names) - len(cells))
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


def read_table(grids: Sequence[Grid], name: str, options: Options) -> Iterator[Row]:
    """Find the header at once, and return the rows below it."""
    names, layouts = dict(options.columns), ITEMS
    if options.labels:
        names = {role: names[role] for role in names.keys() - {"label", "split"}}
        layouts = [("item", "id"), ("tree", "id")]
    grid, header = choose_sheet(
        grids, name, lambda grid: find_header(grid, names, layouts, True, options.features)
    )
    if not options.own_labels:
        header.roles.pop("label", None)
    if not options.labelled:
        header.roles.pop("split", None)
    numbers = Numbers(options.decimal, header.row.delimiter)
    return (row for block in read_blocks(grid, header) for row in _rows(block, numbers, options))


def tree_of(cell: str, where: str, options: Options) -> Tree:
    """Read a tree that stands in one cell, in brackets, Newick or XML."""
    try:
        if cell.startswith("<"):
            xml = {"attributes": options.attributes, "text": options.text, "huge": options.huge}
            return Tree.from_xml(cell, **xml)
        is_newick = cell.startswith("(") or (cell.endswith(";") and not cell.startswith("{"))
        return Tree.from_newick(cell) if is_newick else Tree.from_brackets(cell)
    except TooLargeDocument as error:
        raise error.within(where) from None
    except ParseError as error:
        raise InputError(
            f"{where}: at character {error.column} of the tree, {error.cause}"
        ) from None


def _rows(block: Block, numbers: Numbers, options: Options) -> Iterator[Row]:
    roles, columns = block.header.roles, block.header.features
    absent = [None] * len(block.rows)
    features = [str(block.header.row.cells[k]) for k in columns] or None
    items: Any
    if columns:
        items = _numbers(block, numbers)
    elif "tree" in roles:
        items = [tree_of(c, block.where(k), options) for k, c in enumerate(block.filled("tree"))]
    else:
        items = _sequences(block, "source" if "source" in roles else "item")
    targets = _sequences(block, "target") if "target" in roles else absent
    labels = block.meanings("label", as_sign if "target" in roles else lambda cell, _: cell)
    ids = map(str, block.cells("id")) if "id" in roles else absent
    parts = zip(items, ids, labels, block.meanings("split", as_split), targets, strict=True)
    return (Row(*part, title=part[1], features=features) for part in parts)


def _numbers(block: Block, numbers: Numbers) -> Any:
    columns, names = block.header.features, block.header.row.cells
    flat = [cells[k] for cells in block.rows for k in columns]
    numbers.settle(flat)
    if (values := numbers.read_plain(flat)) is not None:
        return values.reshape(-1, len(columns))
    advice = "Correct it, or if that column is no feature, name it with --column label=HEADER or "
    advice += "--column id=HEADER, or list the features (features= in Python)."
    values = np.empty((len(block.rows), len(columns)))
    labels = [f": {brief(names[k])}" for k in columns]
    for row, cells in enumerate(block.rows):
        where = block.where(row)
        values[row] = [
            numbers.read(cells[k], where + label, advice)
            for k, label in zip(columns, labels, strict=True)
        ]
    return values


def _sequences(block: Block, role: str) -> list[str]:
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
    return block.filled(role)
