"""The sheets of an xlsx workbook, as rows of cells."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ..._errors import InputError, brief, parse_errors
from ._archive import is_workbook, open_zip, other_workbook
from ._file import OLD_WORKBOOK, InputFile
from ._grid import HEAD_ROWS, Converted, Grid, HeadRow, Rows, TextGrid

FORMULA = "a formula without its result"  # as programs other than spreadsheets write them

_SHEET_ROWS = 2**20  # Excel's own limit
# openpyxl tells neither of these, unless it holds the whole workbook as objects.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*"str")[^>]*+><f\b[^<]*+(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


class SheetGrid(Grid):
    """One sheet of a workbook."""

    unit = "row"

    def __init__(self, file: str, sheet: Any, xml: bytes) -> None:
        from openpyxl.utils import coordinate_to_tuple, range_boundaries

        self.title, self.name = sheet.title, f"{file}, sheet {brief(sheet.title)}"
        self._file, self._sheet = file, sheet
        self._formulas = defaultdict[int, list[int]](list)  # the columns in each row
        self._merged = [range_boundaries(cells.decode()) for cells in _MERGED.findall(xml)]
        for row, column in (coordinate_to_tuple(c.decode()) for c in _FORMULA.findall(xml)):
            self._formulas[row].append(column - 1)
        sheet.reset_dimensions()  # some programs state too few rows
        self._head = list(islice(self._rows(), HEAD_ROWS))

    def head_rows(self) -> Iterator[HeadRow]:
        return (HeadRow(number, "", cells) for number, cells in self._head if any(cells))

    def rows(self, header: HeadRow) -> Rows:
        """Yield the rows below a header. A cell that is merged downwards stands in each."""
        ends = {(top, left - 1): bottom for left, top, _, bottom in self._merged}
        spans: dict[int, tuple[int, str]] = {}  # the last row and the text, in each column
        for number, cells in islice(self._rows(), header.line, None):
            if ends and any(cells):
                cells += [""] * (len(header.cells) - len(cells))
                for k, cell in enumerate(cells):
                    if (number, k) in ends:
                        spans[k] = ends[number, k], cell
                    elif k in spans and number <= spans[k][0]:
                        cells[k] = spans[k][1]
            yield number, cells

    def _rows(self) -> Rows:
        rows, number = self._sheet.iter_rows(), 1
        while number <= _SHEET_ROWS + 1:
            with _workbook_errors(self._file):
                block = [list(map(_cell_text, row)) for row in islice(rows, HEAD_ROWS)]
                for row, cells in enumerate(block, number):
                    for column in self._formulas.get(row, ()):
                        cells[column] = FORMULA
            if not block:
                return
            yield from enumerate(block, number)
            number += len(block)
        raise InputError(f"{self.name} has more rows than a workbook can. Save it as CSV.")


def read_grids(file: InputFile) -> Sequence[Grid]:
    """Open a file that must be a table: the sheets of a workbook, or else its lines."""
    if not file.is_workbook:
        return [TextGrid(file.name, file.lines())]
    if file.head.startswith(OLD_WORKBOOK):
        raise other_workbook(file.name)
    if not is_workbook(open_zip(data := file.data(), file.name), file.name):
        raise InputError(f"{file.name} is a zip archive, but a table is needed here. Unpack it.")
    return _sheets(data, file.name, file.hints.sheet)


def _sheets(data: bytes, name: str, title: str | None) -> list[SheetGrid]:
    """Return the named sheet of an xlsx workbook, or else all that are visible and not empty."""
    from openpyxl.reader.excel import ExcelReader

    with _workbook_errors(name):
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True)
        reader.read()
        sheets = reader.wb.worksheets
        paths = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    if title is None:
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    elif not (chosen := [s for s in sheets if s.title.casefold() == str(title).casefold()]):
        titles = [sheet.title for sheet in sheets]
        raise InputError(f"{name} has no sheet {brief(title)}. It has {brief(titles, 200)}.")
    with _workbook_errors(name):
        grids = [SheetGrid(name, s, reader.archive.read(paths[s.title])) for s in chosen]
    if not (grids := [grid for grid in grids if any(grid.head_rows())]):
        raise InputError(f"{name} is empty.")
    return grids


def _workbook_errors(name: str) -> Any:
    return parse_errors(f"{name} is a damaged workbook", "Save it again, or as CSV.")


def _cell_text(cell: Any) -> str:
    """Spell a cell much as the spreadsheet shows it."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        # Excel escapes control characters, such as the carriage return of a pasted line.
        text = re.sub("_x(00[01][0-9A-Fa-f]|005[Ff])_", lambda code: chr(int(code[1], 16)), value)
        return re.sub("\r\n?", "\n", text).strip()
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
