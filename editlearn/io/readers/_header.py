"""Finding a table's header."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

from ..._errors import InputError, brief
from ...runtime._advice import option
from ._grid import Grid, HeadRow
from ._numbers import is_number
from ._ranks import PREFIXES, RANKS
from ._roles import (
    BESIDE_ITEMS,
    COUNT_HEADERS,
    HEADERS,
    Header,
    Layouts,
    assign_roles,
    choose_columns,
    columns_of,
    fields_of,
    group_headers,
    guess_roles,
    is_identifier,
    numbered,
    plain,
)
from ._schema import Schema
from ._workbook import FORMULA

_NO_DATA = re.compile(r"(?is)#q2:.*|# [^\t]*\t*|(?:\t:?-{3,}:?){2,}\t")

Finder = Callable[[Grid], Header]


class NoHeader(InputError):
    """No row names the columns that we need."""


def choose_sheet(grids: Sequence[Grid], name: str, find: Finder) -> tuple[Grid, Header]:
    """Return the one grid in which `find` finds a header, and that header."""
    found, errors = [], []
    for grid in grids:
        try:
            found.append((grid, find(grid)))
        except NoHeader as error:
            errors.append(error)
    if len(found) > 1:
        titles = brief([grid.title for grid, _ in found], 200)
        raise InputError(
            f"{name} has tables on the sheets {titles}. Choose with {option('sheet')}."
        )
    if not found:
        raise errors[0]
    return found[0]


def find_header(grid: Grid, schema: Schema, layouts: Layouts, numeric: bool = False) -> Header:
    """Return the first row that has all the roles of a layout, or that heads rows of numbers.

    Failing that, return the first row of a table whose roles can be inferred.
    """
    if not (head := list(grid.head_rows())):
        raise InputError(f"{grid.name} is empty.")
    header = next(filter(None, _readings(grid, head, schema, layouts, numeric)), None)
    if header is None:
        raise _no_header(grid, head, schema, layouts, numeric)
    if above := _as_wide_above(header.row, head):  # as in a sorted file
        raise InputError(
            f"{header.where} is the header, but {grid.unit} {above[0]} above it has as many "
            "cells. If that is data, move the header to the top; if not, start it with '#'."
        )
    is_chosen = schema.hints.features or schema.chosen_columns(header.names)
    if header.row.is_short and not (is_chosen or _has_row_names(header)):
        roles = {role: header.row.cells[k] for role, k in header.roles.items()}
        way = option("features") if header.features else option("columns", roles)
        raise InputError(
            f"{header.where}: the header is one cell short. Name every column; or, if the first "
            f"holds the names of rows as in R, confirm that with {way}."
        )
    return header


def _has_row_names(header: Header) -> bool:
    """Tell whether it is the first column that a short header leaves out, and not the last."""
    names = header.values(0)
    if header.features:
        return not any(map(is_number, names)) or all(map(str.isdigit, names))
    return "id" not in header.roles and all(re.fullmatch(r"[1-9]\d{0,5}", name) for name in names)


def is_comment(cells: list[str]) -> bool:
    """Tell a row below the header that is a remark, QIIME's types, or Markdown's rule."""
    return bool(_NO_DATA.fullmatch("\t".join(cells)))


def is_remark(row: HeadRow) -> bool:
    """Tell a row above the header that is a comment, or Excel's note of the delimiter."""
    return bool(re.match("#|sep=", row.cells[0]))


def starts_columns(row: HeadRow, head: list[HeadRow]) -> bool:
    """Tell whether a row has several cells, as all below it have and none above."""
    rows = [row.cells, *_below(row, head)]
    return len(rows) > 1 and min(map(len, rows)) > 1 and not _as_wide_above(row, head)


def _readings(
    grid: Grid, head: list[HeadRow], schema: Schema, layouts: Layouts, numeric: bool
) -> Iterator[Header | None]:
    """Try each row as a header that names its roles, and then each as one that suggests them."""
    top = next((row.line for row in head if not is_remark(row)), 0)
    wide = []
    for row in head:
        header = Header(row, grid.where(row.line), _below(row, head))
        chosen, is_wide = schema.chosen_columns(header.names), starts_columns(row, head)
        if not schema.hints.features:
            named = rank_columns(header, chosen, schema) | chosen
            # Further down, one word such as "text" is more likely data than a header.
            allowed = [layout for layout in layouts if layout[1:] or row.line <= top or is_wide]
            yield _named(header, named, allowed)
            if is_wide:
                wide.append((header, named))
        if numeric:
            yield _numeric(header, chosen, schema.hints.features)
    for header, chosen in wide:
        yield _inferred(header, chosen, layouts, {role for layout in layouts for role in layout})
    if wide and schema.purpose == "items" and ("item",) in layouts:
        yield _whole_records(wide[0][0], schema.chosen_columns(wide[0][0].names))


def rank_columns(header: Header, chosen: dict[str, str], schema: Schema) -> dict[str, str]:
    """Return the parts of the label, if several columns are each a rank of a taxonomy."""
    taken = {*map(plain, chosen.values())}
    ranks = [name for name in header.names if name[2:] and name in PREFIXES and name not in taken]
    is_free = schema.has_own_labels and "label" not in (*chosen, *header.names)
    if not is_free or len({*ranks}) < (2 if schema.hints.taxonomy else 3):
        return {}
    if not (schema.hints.taxonomy or {"kingdom", "phylum", "genus", "species"} & {*ranks}):
        return {}  # domain, class, order and family are ordinary words too
    cells = dict(zip(header.names, header.row.cells, strict=True))
    by_rank = {PREFIXES[name]: cells[name] for name in ranks}
    return numbered({"label": [by_rank[rank] for rank in RANKS if rank in by_rank]})


def _named(header: Header, chosen: dict[str, str], layouts: Layouts) -> Header | None:
    if not (roles := assign_roles(header.where, header.names, chosen, layouts)):
        return None
    if chosen.keys() - {"group"} or roles.keys() & {"label", "target"}:
        return replace(header, roles=roles)
    counts = [k for k, name in enumerate(header.names) if name in COUNT_HEADERS]
    are_positive = counts and all(
        re.fullmatch(r"0*[1-9]\d*|\d*\.\d*[1-9]\S*", str(v)) for v in header.values(counts[0])
    )
    if len(counts) == 1 and len(header.names) == len(roles) + 1 and are_positive:
        return replace(header, roles=roles | {"count": counts[0]})
    # A column may be the label of items, even if they can be read without one.
    return _inferred(header, chosen, layouts, {"label"})


def _inferred(
    header: Header, chosen: dict[str, str], layouts: Layouts, wanted: Collection[str]
) -> Header | None:
    guess = guess_roles(header, chosen)
    guessed = {role: header.row.cells[k] for role, k in guess.items() if role in wanted}
    if "item" in guessed and _numeric_columns(header, ())[1:]:
        return None  # either the text or the numbers could be meant
    roles = assign_roles(header.where, header.names, guessed | chosen, layouts)
    return replace(header, roles=roles, guessed=guessed) if roles else None


def _whole_records(header: Header, chosen: dict[str, str]) -> Header | None:
    """Take each column without a role for a field, if this row is plainly a header."""
    names, cells = header.names, header.row.cells
    ids = [k for k, name in enumerate(names) if name == "id" or is_identifier(cells[k])]
    is_header = chosen or ids or any(name.endswith("name") for name in names)
    if not is_header or chosen.keys() - BESIDE_ITEMS:
        return None
    if (found := columns_of(names, chosen)) is None:
        return None
    found["id"] = found["id"] if "id" in chosen else ids[:1]
    roles = {role: found[role][0] for role in ("id", "label", "split", "group") if found[role]}
    fields = [k for k, name in enumerate(names) if name and k not in roles.values()]
    return replace(header, roles=numbered({"item": fields}) | roles) if fields else None


def _numeric(
    header: Header, chosen: dict[str, str], features: Sequence[str] | None
) -> Header | None:
    names, cells, guessed = header.names, header.row.cells, []
    if chosen.keys() - BESIDE_ITEMS or (found := columns_of(names, chosen)) is None:
        return None
    found["label"] = found["label"] or [k for k, name in enumerate(names) if name == "target"]
    if features:
        places = {name: k for k, name in enumerate(names)}
        if not {*map(plain, features)} <= places.keys():
            return None
        columns = [places[plain(name)] for name in features]
        found = {role: [k for k in found[role] if k not in columns] for role in found}
    else:
        # pandas and R write the names of rows in a first column without a header.
        taken = {k for role in BESIDE_ITEMS for k in found[role]}
        free = [k for k, name in enumerate(names) if name and k not in taken]
        is_data = not found["label"] and _is_data([names[k] for k in free])
        # Not only the next row, which may hold units or missing values.
        if is_data or not any(_are_numbers(row, names, free) for row in header.below[:3]):
            return None
        columns = [k for k in _numeric_columns(header, taken) if not is_identifier(cells[k])]
        columns = [k for k in columns if not group_headers([cells[k]])]
        guess = guess_roles(header, chosen) if columns != free else {}
        if not columns or (guess.get("item") in free and guess["item"] not in columns):
            return None
        if not found["label"] and guess.get("label") in {*free} - {*columns}:
            found["label"], guessed = [guess["label"]], ["label"]
    counts = Counter(names)
    if twins := [cells[k] for k in columns if counts[names[k]] > 1]:
        raise InputError(f"{header.where}: two columns are called {brief(twins[0])}. Rename one.")
    roles = choose_columns(header.where, names, found, ())
    return replace(header, roles=roles, features=columns, guessed=guessed)


def _no_header(
    grid: Grid, head: list[HeadRow], schema: Schema, layouts: Layouts, numeric: bool
) -> InputError:
    seen = {plain(cell) for row in head for cell in row.cells}
    names = schema.chosen_columns(list(seen) if "item 2" in schema.hints.known_columns else [])
    absent = [name for name in names.values() if plain(name) not in seen]
    if features := schema.hints.features:
        absent = [name for name in features if plain(name) not in seen] + absent
        wanted = brief(absent or features, 200)
        return InputError(f"{grid.name} needs a header that names the columns {wanted}.")
    if absent and (len(fields_of(names, "item")) > 1 or "source 2" in names):
        return NoHeader(f"{grid.name} needs a header that names the columns {brief(absent)}.")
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
    return NoHeader(
        f"{grid.name} needs a header that names the columns {wanted}, but {grid.unit} "
        f"{likeliest.line} has {start}. Add one, or give the columns their roles "
        f"({', '.join(HEADERS)}), as in {option('columns', {layouts[0][0]: 'HEADER'})}"
        + (f", or list columns of numbers with {option('features')}." if numeric else ".")
    )


def _numeric_columns(header: Header, taken: Collection[int]) -> list[int]:
    """Return the columns that are not plainly text, so that one bad cell drops no feature."""

    def has_numbers(k: int) -> bool:
        cells = header.values(k)
        numbers = (cell for cell in cells if cell.isdigit() or _is_numeric(cell))
        return any(islice(numbers, min(len({*cells}) // 3, 3), None))

    return [k for k, name in enumerate(header.names) if name and k not in taken and has_numbers(k)]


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


def _below(row: HeadRow, head: list[HeadRow]) -> list[list[str]]:
    rows = (c.cells for c in head if c.line > row.line and c.delimiter == row.delimiter)
    return [cells for cells in rows if not is_comment(cells)]


def _as_wide_above(row: HeadRow, head: list[HeadRow]) -> list[int]:
    """Return the lines above a row that have as many cells, as data has and a title seldom."""
    above = (c for c in head if c.line < row.line and c.delimiter == row.delimiter)
    width = sum(map(bool, row.cells))
    return [c.line for c in above if sum(map(bool, c.cells)) >= width and not is_remark(c)]
