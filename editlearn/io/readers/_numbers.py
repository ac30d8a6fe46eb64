"""Numbers as people write them: with a decimal point or a decimal comma."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from ..._errors import InputError, brief
from ...runtime._advice import option
from ...runtime._arrays import Array
from ._grid import Converted

CODE = re.compile(r"0\d+|\d{16,}")  # digits that name something, and count nothing
_SPACES = " \u00a0\u202f'\u2019"  # which group thousands, whatever the decimal mark
_PLAIN = str.maketrans("\u2212", "-", "," + _SPACES)
_FORMS = {
    mark: re.compile(
        rf"[-+\u2212]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number under either mark. 007 and long codes are not."""
    return not CODE.fullmatch(cell) and any(form.fullmatch(cell) for form in _FORMS.values())


class NumberReader:
    """Reads the numbers of one table, in which one cell such as 0,5 settles what 1,234 means."""

    def __init__(self, mark: str | None, delimiter: str) -> None:
        self._mark = mark
        # Semicolons part cells where the comma is the decimal mark, so 1.234 is in doubt there.
        self._doubtful = ",." if delimiter == ";" else ","

    def settle(self, cells: Iterable[str]) -> None:
        """Take the decimal mark from the first cell that can be read in only one way."""
        for cell in () if self._mark else (cell for cell in cells if "." in cell or "," in cell):
            marks = [mark for mark, form in _FORMS.items() if form.fullmatch(cell)]
            if len(marks) == 1 and not isinstance(cell, Converted):
                self._mark = marks[0]
                return

    def read_plain(self, cells: list[str]) -> Array | None:
        """Read many cells at once, or return None if one of them needs a closer look."""
        point = "." if self._mark == "." or (not self._mark and "." not in self._doubtful) else ""
        if re.fullmatch(f"[-+0-9eE{point}]*+", "".join(cells)):
            with suppress(ValueError):
                values = np.fromiter(map(float, cells), float, len(cells))
                return values if np.isfinite(values).all() else None
        return None

    def read(self, cell: str, what: str, advice: str) -> float:
        """Return the finite value of a cell; an error starts with `what`."""
        mark = "." if isinstance(cell, Converted) else self._mark
        if mark is None and is_number(cell) and any(sign in cell for sign in self._doubtful):
            raise InputError(
                f"{what} is {brief(cell)}, which could have decimals or thousands. Name the "
                f"decimal mark with {option('decimal')}."
            )
        if _FORMS[mark or "."].fullmatch(cell):
            if mark == ",":
                cell = cell.replace(".", "").replace(",", ".")
            if math.isfinite(value := float(cell.translate(_PLAIN))):
                return value
        elif is_number(cell):
            advice = f"The decimal mark of this table is {mark!r}; use one mark throughout."
        raise InputError(f"{what} is {brief(cell) if cell else 'empty'}, not a number. {advice}")
