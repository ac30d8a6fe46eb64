"""Rows of cells, from delimited text or from a workbook."""

from __future__ import annotations

import csv
import io
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

from ...core._errors import InputError, brief
from ._text import MAX_ITEM

DELIMITERS = "\t,;|"
_HEAD_ROWS = 60  # in which the header must stand
_QUOTE_ROWS = 10_000  # from the first quote on, which show how a TSV file uses quotes
_SHEET_ROWS = 2**20  # Excel's own limit

Rows = Iterator[tuple[int, list[str]]]


class Candidate(NamedTuple):
    """A row that might be the header, if cells are parted by this delimiter."""

    line: int
    delimiter: str
    cells: list[str]


class Converted(str):
    """The text of a cell that a spreadsheet holds as something else."""

    kind: str  # "number" or "date"


class Grid(ABC):
    """A table whose header is yet to be found. Its rows can be read once."""

    name: str
    unit: str  # what messages call a row

    @abstractmethod
    def candidates(self) -> Iterator[Candidate]:
        """Yield each reading of each of the first rows that is not blank, the likeliest first."""

    @abstractmethod
    def rows(self, header: Candidate) -> Rows:
        """Yield the number and the cells of each row below a header."""

    def where(self, line: int) -> str:
        """Name a row in a message."""
        return f"{self.name}, {self.unit} {line}"


class TextGrid(Grid):
    """Lines of delimited text."""

    unit = "line"

    def __init__(self, name: str, lines: Iterable[str]) -> None:
        self.name, self._rest = name, iter(lines)
        self.head = list(islice(self._rest, _HEAD_ROWS))

    def lines(self) -> Iterator[str]:
        """Yield every line, for a file that has turned out to be no table."""
        return chain(self.head, self._rest)

    def candidates(self) -> Iterator[Candidate]:
        for number, line in enumerate(self.head, 1):
            for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
                try:
                    cells = [cell.strip() for cell in next(_reader([line], delimiter), [])]
                except csv.Error:
                    continue
                if any(cells):
                    yield Candidate(number, delimiter, cells)

    def rows(self, header: Candidate) -> Rows:
        number = header.line + 1
        lines: Iterator[str] = islice(self.lines(), header.line, None)
        if header.delimiter == "\t" and '"' not in self.head[header.line - 1]:
            for line in lines:
                if '"' in line:
                    window = [line, *islice(lines, _QUOTE_ROWS)]
                    lines = chain(window, lines)
                    if _is_quoted(window, len(header.cells)):
                        break
                    yield from enumerate(map(_split_at_tabs, lines), number)
                    return
                yield number, _split_at_tabs(line)
                number += 1
        first, reader = number, _reader((s.rstrip(" ") for s in lines), header.delimiter, True)
        try:
            for cells in reader:
                yield number, [cell.strip() for cell in cells]
                number = first + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.where(number)}: a quoted value does not end properly ({error}). "
                'Close the quotes, and write a quote inside a value as "".'
            ) from None


class SheetGrid(Grid):
    """One sheet of a workbook."""

    unit = "row"

    def __init__(self, file: str, sheet: Any) -> None:
        self.title, self.name = sheet.title, f"{file}, sheet {brief(sheet.title)}"
        self._file, self._sheet = file, sheet
        sheet.reset_dimensions()  # some programs state too few rows
        self._head = list(islice(self._rows(), _HEAD_ROWS))

    def candidates(self) -> Iterator[Candidate]:
        return (Candidate(number, "", cells) for number, cells in self._head if any(cells))

    def rows(self, header: Candidate) -> Rows:
        return islice(self._rows(), header.line, None)

    def _rows(self) -> Rows:
        rows, number = self._sheet.iter_rows(), 1
        while number <= _SHEET_ROWS + 1:
            with _workbook_errors(self._file):
                block = [list(map(_cell_text, row)) for row in islice(rows, _HEAD_ROWS)]
            if not block:
                return
            yield from enumerate(block, number)
            number += len(block)
        raise InputError(f"{self.name} has more rows than a workbook can. Save it as CSV.")


def read_sheets(data: bytes, name: str, title: str | None) -> list[SheetGrid]:
    """Return the named sheet of an xlsx workbook, or else all that are visible and not empty."""
    from openpyxl import load_workbook

    with _workbook_errors(name):
        sheets = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    if title is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    elif not (chosen := [s for s in sheets if s.title.casefold() == str(title).casefold()]):
        titles = [sheet.title for sheet in sheets]
        raise InputError(f"{name} has no sheet {brief(title)}. It has {brief(titles, 200)}.")
    grids = [SheetGrid(name, sheet) for sheet in chosen]
    if not (grids := [grid for grid in grids if any(grid.candidates())]):
        raise InputError(f"{name} is empty.")
    return grids


@contextmanager
def _workbook_errors(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and charts, which we skip
            yield
    except Exception as error:  # openpyxl has no error of its own for a malformed part
        message = f"{name} is a damaged workbook ({brief(error)}). Save it again, or as CSV."
        raise InputError(message) from None


def _cell_text(cell: Any) -> str:
    """Spell a cell much as the spreadsheet shows it."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return value.strip()
    if not isinstance(value, int | float):
        text, kind = str(value).removesuffix(" 00:00:00"), "date"
    elif abs(value) >= 1e15:  # which has lost digits
        text, kind = f"{value:.14E}", "number"
    elif value == int(value):
        width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        text, kind = str(int(value)).zfill(width), "number"
    else:
        text, kind = repr(value), "number"
    converted = Converted(text)
    converted.kind = kind
    return converted


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    # The limit is global, and by default too small for a long sequence.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ITEM))
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _split_at_tabs(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")]


def _is_quoted(lines: list[str], width: int) -> bool:
    """Tell whether tab-separated lines use quotes as spreadsheets do; in most, a quote is text."""
    text = "\n".join(lines)
    if len(lines) > _QUOTE_ROWS and text.count('"') % 2:  # the window may end inside a value
        text += '"'
    cell = r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])'
    if '"' in re.sub(cell, "", text):
        return False
    values = re.findall(cell, text)
    if any("\t" in value or "\n" in value for value in values):  # or are these two stray quotes?
        return any(line.count("\t") != width - 1 for line in lines if line.strip())
    return any('"' in value or "," in value for value in values)
