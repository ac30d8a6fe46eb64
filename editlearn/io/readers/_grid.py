"""Rows of cells, and how delimited text is cut into them."""

from __future__ import annotations

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from ..._errors import InputError
from ._formats import suffix_of
from ._text import MAX_ITEM

DELIMITERS = "\t,;|"
HEAD_ROWS = 60  # in which the header must stand
_QUOTE_ROWS = 10_000  # from the first quote on, which show how a TSV file uses quotes

Rows = Iterator[tuple[int, list[str]]]


class HeadRow(NamedTuple):
    """One of the first rows of a table, as one delimiter cuts it. It may be the header."""

    line: int
    delimiter: str
    cells: list[str]
    height: int = 1  # in lines
    is_short: bool = False  # by a cell that we put first, though it lacks the quotes that show R


class Converted(str):
    """The text of a cell that a spreadsheet holds as something else."""

    kind: str  # "number" or "date"


class Grid(ABC):
    """A table whose header is yet to be found. Its rows can be read once."""

    name: str
    title = ""  # of a sheet
    unit: str  # what messages call a row

    @abstractmethod
    def head_rows(self) -> Iterator[HeadRow]:
        """Yield each reading of each of the first rows that is not blank, the likeliest first."""

    @abstractmethod
    def rows(self, header: HeadRow) -> Rows:
        """Yield the number and the cells of each row below a header."""

    def where(self, line: int) -> str:
        """Name a row in a message."""
        return f"{self.name}, {self.unit} {line}"


class TextGrid(Grid):
    """Lines of delimited text."""

    unit = "line"

    def __init__(self, name: str, lines: Iterable[str]) -> None:
        self.name, self._rest = name, iter(lines)
        self.head = list(islice(self._rest, HEAD_ROWS))

    def head_rows(self) -> Iterator[HeadRow]:
        rows = [row for delimiter in DELIMITERS for row in self._records(delimiter)]
        return iter(sorted(rows, key=lambda r: (r.line, -self.head[r.line - 1].count(r.delimiter))))

    def _records(self, delimiter: str) -> list[HeadRow]:
        """Read the first lines. A title may have a stray quote, which must not swallow the rest."""
        rows, done = [], 0
        while done < len(self.head):
            try:
                cells = next(reader := _reader(self.head[done:], delimiter, strict=True))
            except csv.Error:
                # The start of a longer cell is no header, so it is marked as cut off.
                line = self.head[done] + ("..." if self.head[done].count('"') % 2 else "")
                cells = next(reader := _reader([line], delimiter))
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(HeadRow(done + 1, delimiter, cells, reader.line_num))
            done += reader.line_num
        is_quoted = bool(rows) and self.head[rows[0].line - 1].startswith('"')
        if len(rows) > 1 and (delimiter == "\t" or is_quoted):
            top, below = rows[0], [row.cells for row in rows[1:]]
            is_short = all(len(cells) == len(top.cells) + 1 > 2 and cells[-1] for cells in below)
            if is_short and len({cells[0] for cells in below}) == len(below):
                rows[0] = top._replace(cells=["", *top.cells], is_short=not is_quoted)
        return rows

    def rows(self, header: HeadRow) -> Rows:
        number, is_quoted = header.line + header.height, '"' in self.head[max(header.line - 1, 0)]
        lines: Iterator[str] = islice(chain(self.head, self._rest), number - 1, None)
        if header.delimiter == "\t" and not is_quoted:
            for line in lines:
                if '"' in line:
                    window = [line, *islice(lines, _QUOTE_ROWS)]
                    lines = chain(window, lines)
                    if _is_quoted(window, len(header.cells), suffix_of(self.name) == "csv"):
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


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    # The limit is global, and by default too small for a long sequence.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ITEM))
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _split_at_tabs(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")] if line.strip(" ") else []


def _is_quoted(lines: list[str], width: int, is_csv: bool) -> bool:
    """Tell whether tab-separated lines use quotes as spreadsheets do; in most, a quote is text."""
    text = "\n".join(lines)
    if len(lines) > _QUOTE_ROWS and text.count('"') % 2:  # the window may end inside a value
        text += '"'
    cell = r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])'
    if '"' in re.sub(cell, "", text):
        return False
    if is_csv:  # of one column, so that its delimiter does not show
        return True
    values = re.findall(cell, text)
    if any("\t" in value or "\n" in value for value in values):  # or are these two stray quotes?
        return any(line.count("\t") != width - 1 for line in lines if line.strip())
    return any('"' in value or "," in value for value in values)
