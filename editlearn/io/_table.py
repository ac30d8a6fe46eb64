"""Delimited text: finding the delimiter, the header and the columns that we need."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core._errors import InputError, brief
from ..core._files import MAX_BYTES

# The headers that we recognise for each role. The first of each wins over the others.
HEADERS = {
    "item": ("sequence", "seq", "string", "text", "word", "item"),
    "tree": ("tree",),
    "label": ("label", "class", "category", "match"),
    "source": ("source", "observed", "query", "variant"),
    "target": ("target", "reference"),
    "split": ("split",),
    "id": ("id", "name", "accession"),
}
_DELIMITERS = "\t,;|"
_HEADER_LINES = 50

Roles = dict[str, int]


@dataclass
class TextTable:
    """The cells of a table by the role of their column, and the line of each row."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def error(self, row: int, message: str) -> InputError:
        """Make an error that names the line of a row."""
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")

    def filled(self, role: str) -> list[str]:
        """Return a column in which every cell must have a value."""
        cells = self.columns[role]
        if "" in cells:
            raise self.error(cells.index(""), f"the {role} is empty. Fill it in or remove the row.")
        return cells


def read_table(
    path: Path, text: str, names: Mapping[str, str], layouts: list[tuple[str, ...]]
) -> TextTable:
    """Read a table that has all the roles of one of `layouts`; `names` are the user's headers.

    The header is the first line that names those columns. Titles above it, blank rows, repeats
    of the header, and spaces round a cell are not data.
    """
    lines = text.split("\n")
    start, delimiter, header, roles = _find_header(path, lines, names, layouts)
    table = TextTable(path, {role: [] for role in roles}, [])
    for line, cells in _rows(path, lines, start, delimiter):
        is_header = line == start + 1 or (len(roles) > 1 and list(map(_plain, cells)) == header)
        if is_header or not any(cells):
            continue
        table.lines.append(line)
        if any(cells[len(header) :]):
            raise table.error(
                -1,
                f"{len(cells)} cells, but the header has {len(header)}. "
                f"Put quotes round a value that contains {delimiter!r}.",
            )
        for role, column in roles.items():
            table.columns[role].append(cells[column] if column < len(cells) else "")
    if not table.lines:
        raise InputError(f"{path} has a header but no rows.")
    return table


def _plain(cell: str) -> str:
    return cell.strip().strip('"').lstrip("#").strip().casefold()


def _find_header(
    path: Path, lines: list[str], names: Mapping[str, str], layouts: list[tuple[str, ...]]
) -> tuple[int, str, list[str], Roles]:
    allowed = layouts
    for number, line in enumerate(lines[:_HEADER_LINES]):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            try:
                header = list(map(_plain, next(_reader([line], delimiter), [])))
            except csv.Error:
                continue
            if roles := _assign_roles(f"{path}, line {number + 1}", header, names, allowed):
                return number, delimiter, header, roles
        if line.strip() and not line.startswith("#"):
            # Further down, one word such as "text" is more likely data than a header.
            allowed = [layout for layout in layouts if len(layout) > 1]
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        raise InputError(f"{path} is empty.")
    wanted = ", or ".join(
        " and ".join(repr(names.get(role, HEADERS[role][0])) for role in layout)
        for layout in layouts
        if len(layout) > 1
    )
    raise InputError(
        f"{path} needs a header that names the columns {wanted}, but it starts with "
        f"{brief(first)}. Add one, or name the columns with --column ROLE=HEADER "
        f"(columns= in Python); the roles are {', '.join(HEADERS)}."
    )


def _assign_roles(
    where: str, header: list[str], names: Mapping[str, str], layouts: list[tuple[str, ...]]
) -> Roles | None:
    """Return the column of each role, or None if this line is not a header."""
    chosen = {role: _plain(name) for role, name in names.items()}
    found = {role: [k for k, cell in enumerate(header) if cell == chosen[role]] for role in chosen}
    if not all(found.values()):
        return None
    for role in HEADERS.keys() - chosen.keys():
        free = [name for name in HEADERS[role] if name not in chosen.values()]
        free = free[:1] if HEADERS[role][0] in header else free
        found[role] = [k for k, cell in enumerate(header) if cell in free]
    if found["item"] and found["target"] and not (found["source"] or found["label"]):
        found["label"], found["target"] = found["target"], []  # "text,target" is a labelled table

    fitting = [layout for layout in layouts if all(found[role] for role in layout)]
    if not fitting:
        return None
    layout = max(fitting, key=lambda layout: (len(chosen.keys() & layout), len(layout)))
    kinds = {layout[0]: repr(header[found[layout[0]][0]]) for layout in fitting}
    if len(kinds) > 1 and layout[0] not in chosen:
        options = " or ".join(f"--column {role}={name}" for role, name in kinds.items())
        raise InputError(
            f"{where}: the columns {' and '.join(kinds.values())} could each hold the items. "
            f"Choose with {options} (columns= in Python)."
        )
    roles = [role for role in (*layout, "label", "split", "id") if found[role]]
    for role in roles:
        if len(found[role]) > 1 and (role != "id" or role in layout):
            rivals = " and ".join(repr(header[k]) for k in found[role])
            raise InputError(
                f"{where}: the columns {rivals} could each be the {role}. Rename one, or choose "
                f"with --column {role}=HEADER (columns= in Python)."
            )
    return {role: found[role][0] for role in roles}


def _reader(lines: list[str], delimiter: str, strict: bool = False) -> Any:
    # The limit is global, and by default too small for a long sequence.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _rows(
    path: Path, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and its cells."""
    lines = lines[start:]
    if delimiter == "\t" and not _is_quoted(lines):
        for number, line in enumerate(lines, start + 1):
            yield number, [cell.strip() for cell in line.split("\t")]
        return
    reader, number = _reader([line.rstrip(" ") for line in lines], delimiter, True), start + 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a quoted value does not end properly ({error}). "
            'Close the quotes, and write a quote inside a value as "".'
        ) from None


def _is_quoted(lines: list[str]) -> bool:
    """Tell whether tab-separated lines use quotes as spreadsheets do; in most, a quote is text."""
    text = "\n".join(lines)
    cell = r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])'
    if '"' not in text or '"' in re.sub(cell, "", text):
        return False
    values = re.findall(cell, text)
    needed = any('"' in value or "," in value for value in values)
    if any("\t" in value or "\n" in value for value in values):  # or are these two stray quotes?
        needed = len({line.count("\t") for line in lines if line.strip()}) > 1
    return needed or '"' in lines[0]
