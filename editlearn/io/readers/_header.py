"""Finding a table's header, and the role of each column."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ...core._errors import InputError, brief
from ._grid import Candidate, Grid
from ._numbers import is_number
from ._row import HEADERS

Roles = dict[str, int]
Layouts = Sequence[tuple[str, ...]]

ITEMS = [("item", "label"), ("tree", "label"), ("source", "target"), ("item",), ("tree",)]


class Header(NamedTuple):
    """A header, the column of each role, and the columns of a numeric table's features."""

    row: Candidate
    roles: Roles
    features: list[int]


class NoHeader(InputError):
    """No row names the columns that we need."""


def plain(cell: str) -> str:
    """Spell a header in one way."""
    words = unicodedata.normalize("NFC", cell).strip().strip('"').lstrip("#").split()
    return " ".join(words).casefold()


def find_header(
    grid: Grid,
    names: Mapping[str, str],
    layouts: Layouts,
    numeric: bool = False,
    features: Sequence[str] | None = None,
) -> Header:
    """Return the first row that has all the roles of a layout, or that heads rows of numbers.

    `names` are the user's headers for some roles. With `features`, only those columns will do.
    """
    candidates = list(grid.candidates())
    if not candidates:
        raise InputError(f"{grid.name} is empty.")
    top = next((row.line for row in candidates if not _is_remark(row)), 0)
    for row in candidates:
        where, header = grid.where(row.line), list(map(plain, row.cells))
        # Further down, one word such as "text" is more likely data than a header.
        is_first = row.line <= top or _starts_columns(row, candidates)
        allowed = [layout for layout in layouts if len(layout) > 1 or is_first]
        if not features and (roles := assign_roles(where, header, names, allowed)):
            _warn_of_rows_above(where, row, candidates)
            return Header(row, roles, [])
        if numeric and (found := _numeric_header(where, row, candidates, names, features)):
            _warn_of_rows_above(where, row, candidates)
            return found
    if features:
        seen = {plain(cell) for row in candidates for cell in row.cells}
        absent = [n for n in (*features, *names.values()) if plain(n) not in seen]
        wanted = brief(absent or features, 200)
        raise InputError(f"{grid.name} needs a header that names the columns {wanted}.")
    wanted = ", or ".join(
        " and ".join(repr(names.get(role, HEADERS[role][0])) for role in layout)
        for layout in layouts
        if len(layout) > 1
    )
    # The first row of several cells, as a title has only one.
    likeliest = max(candidates[:20], key=lambda row: sum(map(bool, row.cells)) > 1)
    start = brief((likeliest.delimiter or ", ").join(likeliest.cells), 100)
    raise NoHeader(
        f"{grid.name} needs a header that names the columns {wanted}, but {grid.unit} "
        f"{likeliest.line} has {start}. Add one, or name the "
        "columns with --column ROLE=HEADER (columns= in Python); the roles are "
        f"{', '.join(HEADERS)}."
    )


def assign_roles(
    where: str, header: list[str], names: Mapping[str, str], layouts: Layouts
) -> Roles | None:
    """Return the column of each role, or None if these cells are not a header."""
    if (found := _columns(header, names)) is None:
        return None
    if found["item"] and found["target"] and not (found["source"] or found["label"]):
        found["label"], found["target"] = found["target"], []  # "text,target" is a labelled table
    if found["source"] and len(header) == 1 + bool(found["id"]):
        found["item"] = found["source"]  # a list of queries
    if "name" in header and not names and {*header} <= {"id", "name"} and ("item",) in layouts:
        found["item"] = [header.index("name")]  # a list of names
        found["id"] = [k for k, cell in enumerate(header) if cell == "id"]

    fitting = [layout for layout in layouts if all(found[role] for role in layout)]
    if not fitting:
        return None
    layout = max(fitting, key=lambda layout: (len(names.keys() & layout), len(layout)))
    kinds = {layout[0]: repr(header[found[layout[0]][0]]) for layout in fitting}
    if len(kinds) > 1 and layout[0] not in names:
        options = " or ".join(f"--column {role}={name}" for role, name in kinds.items())
        raise InputError(
            f"{where}: the columns {' and '.join(kinds.values())} could each hold the items. "
            f"Choose with {options} (columns= in Python)."
        )
    return _choose(where, header, found, layout)


def _columns(header: list[str], names: Mapping[str, str]) -> dict[str, list[int]] | None:
    """Return the columns that could have each role, or None if one of `names` is not there."""
    chosen = {role: plain(name) for role, name in names.items()}
    found = {role: [k for k, cell in enumerate(header) if cell == chosen[role]] for role in chosen}
    if not all(found.values()):
        return None
    for role in HEADERS.keys() - chosen.keys():
        free = [name for name in HEADERS[role] if name not in chosen.values()]
        free = free[:1] if free[:1] == [HEADERS[role][0]] and free[0] in header else free
        found[role] = [k for k, cell in enumerate(header) if cell in free]
    return found


def _choose(
    where: str, header: list[str], found: dict[str, list[int]], layout: tuple[str, ...]
) -> Roles:
    roles = [role for role in (*layout, "label", "split", "id") if found[role]]
    for role in roles:
        if len(found[role]) > 1 and (role != "id" or role in layout):
            rivals = " and ".join(repr(header[k]) for k in found[role])
            raise InputError(
                f"{where}: the columns {rivals} could each be the {role}. Rename one, or choose "
                f"with --column {role}=HEADER (columns= in Python)."
            )
    return {role: found[role][0] for role in roles}


def _numeric_header(
    where: str,
    row: Candidate,
    candidates: list[Candidate],
    names: Mapping[str, str],
    features: Sequence[str] | None,
) -> Header | None:
    header = list(map(plain, row.cells))
    if names.keys() - {"id", "label", "split"} or (found := _columns(header, names)) is None:
        return None
    found["label"] = found["label"] or [k for k, cell in enumerate(header) if cell == "target"]
    if features:
        places = {name: k for k, name in enumerate(header)}
        if not {*map(plain, features)} <= places.keys():
            return None
        columns = [places[plain(name)] for name in features]
        found = {role: [k for k in found[role] if k not in columns] for role in found}
    else:
        # pandas and R write the names of rows in a first column without a header.
        taken = {*found["id"], *found["label"], *found["split"]}
        columns = [k for k, cell in enumerate(header) if cell and k not in taken]
        is_data = not found["label"] and _is_data([header[k] for k in columns])
        # Not only the next row, which may hold units or missing values.
        below = _below(row, candidates)[:3]
        if is_data or not any(_are_numbers(cells, header, columns) for cells in below):
            return None
    counts = Counter(header)
    if twins := [row.cells[k] for k in columns if counts[header[k]] > 1]:
        raise InputError(f"{where}: two columns are called {brief(twins[0])}. Rename one.")
    return Header(row, _choose(where, header, found, ()), columns)


def _are_numbers(cells: list[str], header: list[str], columns: list[int]) -> bool:
    """Tell whether a row fits under a header, and has numbers in most of some columns."""
    if any(cell and not name for cell, name in zip_longest(cells[1:], header[1:])):
        return False
    return sum(is_number(cells[k]) for k in columns if k < len(cells)) >= max(2, len(columns) / 2)


def _is_data(cells: list[str]) -> bool:
    """Tell numbers from the names of features, which may be 0, 1, 2 and so on."""
    return any(map(is_number, cells)) and cells != [str(k) for k in range(max(len(cells), 3))]


def _is_remark(row: Candidate) -> bool:
    return bool(re.match("#|sep=", row.cells[0]))


def _below(row: Candidate, candidates: list[Candidate]) -> list[list[str]]:
    return [c.cells for c in candidates if c.line > row.line and c.delimiter == row.delimiter]


def _as_wide_above(row: Candidate, candidates: list[Candidate]) -> list[int]:
    """Return the lines above a row that have as many cells, as data has and a title seldom."""
    above = (c for c in candidates if c.line < row.line and c.delimiter == row.delimiter)
    width = sum(map(bool, row.cells))
    return [c.line for c in above if sum(map(bool, c.cells)) >= width and not _is_remark(c)]


def _starts_columns(row: Candidate, candidates: list[Candidate]) -> bool:
    """Tell whether a row has several cells, as all below it have and none above."""
    rows = [row.cells, *_below(row, candidates)]
    return len(rows) > 1 and min(map(len, rows)) > 1 and not _as_wide_above(row, candidates)


def _warn_of_rows_above(where: str, row: Candidate, candidates: list[Candidate]) -> None:
    """Say so if what we skip as a title looks like data, as in a file that has been sorted."""
    if row.line - 1 in _as_wide_above(row, candidates):
        message = f"{where} is the header, so the {row.line - 1} lines above it were not read."
        warnings.warn(f"{message} If they are data, move the header to the top.", stacklevel=2)
