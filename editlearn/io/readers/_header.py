"""Finding a table's header."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Collection
from itertools import islice, product, zip_longest

from ...core._errors import InputError, brief
from ...runtime._advice import option
from ._grid import Grid, HeadRow
from ._numbers import is_number
from ._roles import (
    HEADERS,
    Header,
    Layouts,
    assign_roles,
    choose_columns,
    columns_of,
    fields_of,
    guess_roles,
    is_identifier,
    plain,
    values_of,
)
from ._row import Options
from ._signatures import suffix_of
from ._workbook import FORMULA

_NO_DATA = re.compile(r"(?is)#q2:.*|# [^\t]*\t*|(?:\t:?-{3,}:?){2,}\t")


class NoHeader(InputError):
    """No row names the columns that we need."""


def find_header(grid: Grid, options: Options, layouts: Layouts, numeric: bool = False) -> Header:
    """Return the first row that has all the roles of a layout, or that heads rows of numbers.

    Failing that, return the first row of a table whose roles can be inferred.
    """
    head = list(grid.head_rows())
    if not head:
        raise InputError(f"{grid.name} is empty.")
    top = next((row.line for row in head if not _is_remark(row)), 0)
    if options.whole_rows and not options.columns:
        is_list = suffix_of(grid.name) == "txt" and not options.format  # whose names have commas
        wide = [
            row
            for row in head
            if _starts_columns(row, head) and not (_is_remark(row) or "" in row.cells[1:2])
            if row.delimiter == "\t" or not is_list
        ]
        is_table = options.format or not head[0].delimiter or suffix_of(grid.name) in ("csv", "tsv")
        for row in wide or [row for row in head if row.line == top and is_table]:
            return Header(row, {"item": 0})
    for is_inferring, row in product((False, True), head):
        where, below = grid.where(row.line), _below(row, head)
        starts_columns = _starts_columns(row, head)
        # Further down, one word such as "text" is more likely data than a header.
        allowed = [lay for lay in layouts if len(lay) > 1 or row.line <= top or starts_columns]
        header = None
        if not options.features and (starts_columns or not is_inferring):
            header = _item_header(where, row, below, options, allowed, is_inferring)
        if numeric and not (header or is_inferring):
            header = _numeric_header(where, row, below, options)
        if header:
            if row.line - 1 in _as_wide_above(row, head):  # as in a file that was sorted
                warnings.warn(
                    f"{where} is the header, so the {row.line - 1} lines above it were not read. "
                    "If they are data, move the header to the top.",
                    stacklevel=2,
                )
            return header._replace(below=below)
    seen = {plain(cell) for row in head for cell in row.cells}
    names = options.names(list(seen) if "item 2" in options.known_columns else [])
    if options.features:
        absent = [n for n in (*options.features, *names.values()) if plain(n) not in seen]
        wanted = brief(absent or options.features, 200)
        raise InputError(f"{grid.name} needs a header that names the columns {wanted}.")
    absent = [name for name in names.values() if plain(name) not in seen]
    if absent and (len(fields_of(names, "item")) > 1 or "source 2" in names):
        raise NoHeader(f"{grid.name} needs a header that names the columns {brief(absent)}.")
    wanted = ", or ".join(
        " and ".join(repr(names.get(role, HEADERS[role][0])) for role in layout)
        for layout in layouts
        if len(layout) > 1
    )
    # The first row of several cells, as a title has only one.
    likeliest = max(head[:20], key=lambda row: sum(map(bool, row.cells)) > 1)
    start = brief((likeliest.delimiter or ", ").join(likeliest.cells), 100)
    is_spaced = likeliest.delimiter and not likeliest.cells[1:] and " " in start
    start += ", and only tabs, commas, semicolons or '|' part columns" if is_spaced else ""
    raise NoHeader(
        f"{grid.name} needs a header that names the columns {wanted}, but {grid.unit} "
        f"{likeliest.line} has {start}. Add one, or give the columns their roles "
        f"({', '.join(HEADERS)}), as in {option('columns', {layouts[0][0]: 'HEADER'})}"
        + (f", or list columns of numbers with {option('features')}." if numeric else ".")
    )


def is_comment(cells: list[str]) -> bool:
    """Tell a row below the header that is a remark, QIIME's types, or Markdown's rule."""
    return bool(_NO_DATA.fullmatch("\t".join(cells)))


def _item_header(
    where: str,
    row: HeadRow,
    below: list[list[str]],
    options: Options,
    layouts: Layouts,
    is_inferring: bool,
) -> Header | None:
    header = list(map(plain, row.cells))
    names = options.names(header)
    roles = assign_roles(where, header, names, layouts)
    # A column may be the label of items, even if they can be read without one.
    lacks_label = roles and not (names or roles.keys() & {"label", "target"})
    if not (lacks_label or (is_inferring and not roles)):
        return Header(row, roles) if roles else None
    guess = guess_roles(row.cells, below, names)
    wanted = {"label"} if roles else {role for layout in layouts for role in layout}
    guessed = {role: row.cells[k] for role, k in guess.items() if role in wanted}
    if not roles and _numeric_columns(header, below, ())[1:] and "item" in guessed:
        return None  # either the text or the numbers could be meant
    roles = assign_roles(where, header, guessed | names, layouts)
    return Header(row, roles, (), guessed) if roles else None


def _numeric_header(
    where: str, row: HeadRow, below: list[list[str]], options: Options
) -> Header | None:
    header = list(map(plain, row.cells))
    names, guessed = options.names(header), []
    if names.keys() - {"id", "label", "split"} or (found := columns_of(header, names)) is None:
        return None
    found["label"] = found["label"] or [k for k, cell in enumerate(header) if cell == "target"]
    if options.features:
        places = {name: k for k, name in enumerate(header)}
        if not {*map(plain, options.features)} <= places.keys():
            return None
        columns = [places[plain(name)] for name in options.features]
        found = {role: [k for k in found[role] if k not in columns] for role in found}
    else:
        # pandas and R write the names of rows in a first column without a header.
        taken = {*found["id"], *found["label"], *found["split"]}
        free = [k for k, cell in enumerate(header) if cell and k not in taken]
        is_data = not found["label"] and _is_data([header[k] for k in free])
        # Not only the next row, which may hold units or missing values.
        if is_data or not any(_are_numbers(cells, header, free) for cells in below[:3]):
            return None
        columns = [
            k for k in _numeric_columns(header, below, taken) if not is_identifier(row.cells[k])
        ]
        guess = guess_roles(row.cells, below, names) if columns != free else {}
        if not columns or (guess.get("item") in free and guess["item"] not in columns):
            return None
        if not found["label"] and guess.get("label") in {*free} - {*columns}:
            found["label"], guessed = [guess["label"]], ["label"]
    counts = Counter(header)
    if twins := [row.cells[k] for k in columns if counts[header[k]] > 1]:
        raise InputError(f"{where}: two columns are called {brief(twins[0])}. Rename one.")
    return Header(row, choose_columns(where, header, found, ()), columns, guessed)


def _numeric_columns(
    header: list[str], below: list[list[str]], taken: Collection[int]
) -> list[int]:
    """Return the columns that are not plainly text, so that one bad cell drops no feature."""

    def has_numbers(k: int) -> bool:
        cells = values_of(below, k)
        numbers = (cell for cell in cells if cell.isdigit() or _is_numeric(cell))
        return any(islice(numbers, min(len({*cells}) // 3, 3), None))

    return [k for k, name in enumerate(header) if name and k not in taken and has_numbers(k)]


def _are_numbers(cells: list[str], header: list[str], columns: list[int]) -> bool:
    """Tell whether a row fits under a header, and has numbers in most of some columns."""
    if any(cell and not name for cell, name in zip_longest(cells[1:], header[1:])):
        return False
    return sum(_is_numeric(cells[k]) for k in columns if k < len(cells)) >= max(2, len(columns) / 2)


def _is_numeric(cell: str) -> bool:
    return cell is FORMULA or is_number(cell)


def _is_data(cells: list[str]) -> bool:
    """Tell numbers from the names of features, which may be 0, 1, 2 and so on."""
    return any(map(is_number, cells)) and cells != [str(k) for k in range(max(len(cells), 3))]


def _is_remark(row: HeadRow) -> bool:
    return bool(re.match("#|sep=", row.cells[0]))


def _below(row: HeadRow, head: list[HeadRow]) -> list[list[str]]:
    rows = (c.cells for c in head if c.line > row.line and c.delimiter == row.delimiter)
    return [cells for cells in rows if not is_comment(cells)]


def _as_wide_above(row: HeadRow, head: list[HeadRow]) -> list[int]:
    """Return the lines above a row that have as many cells, as data has and a title seldom."""
    above = (c for c in head if c.line < row.line and c.delimiter == row.delimiter)
    width = sum(map(bool, row.cells))
    return [c.line for c in above if sum(map(bool, c.cells)) >= width and not _is_remark(c)]


def _starts_columns(row: HeadRow, head: list[HeadRow]) -> bool:
    """Tell whether a row has several cells, as all below it have and none above."""
    rows = [row.cells, *_below(row, head)]
    return len(rows) > 1 and min(map(len, rows)) > 1 and not _as_wide_above(row, head)
