"""What every reader takes and gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from ...runtime._advice import option
from ...runtime._files import join, limited
from ._formats import FORMATS, format_of_bytes, format_of_name, format_of_text
from ._schema import Schema
from ._text import read_lines

SAMPLE_LINES = 200  # that show a format
ZIP, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    """One item, and whatever its file says about it."""

    item: Any
    id: str | None = None
    label: Any = None
    split: str | None = None
    target: Any = None  # the reference, if this is a pair
    title: str | None = None  # the header or path, in which a pattern finds the label
    times: float | None = None  # how common it is
    group: str | None = None  # its patient or writer, say
    verbatim: str | None = None  # the record of a query, as its file has it


@dataclass
class InputFile:
    """One file, which is no archive. Past its first lines, it can be read only once."""

    name: str
    chunks: Iterator[bytes]
    schema: Schema  # of the data set that it is, or is a part of
    asked: str | None = None  # the format, if it is not to be found
    in_folder: bool = False

    def __post_init__(self) -> None:
        self.hints, self.head = self.schema.hints, next(self.chunks, b"")
        self.chunks = chain([self.head], self.chunks)
        self.is_workbook = self.head.startswith((ZIP, OLD_WORKBOOK))

    @cached_property
    def format(self) -> str | None:
        """The format that was asked for or shows. Text without one is a table or a list."""
        if self.is_workbook or self.asked:
            return "table" if self.is_workbook else self.asked
        format = format_of_name(self.name)
        if format in (None, "xml", "html"):
            format = format_of_bytes(self.head) or format
            is_dialect = format and format != "graphml" and FORMATS[format].root
            if is_dialect and (self.hints.attributes or self.hints.text):
                return "xml"
        if format and not FORMATS[format].is_text:
            return format
        return format_of_text(self.first_lines, format)

    @cached_property
    def first_lines(self) -> list[str]:
        """The start of a text."""
        self._rest = read_lines(self.chunks, self.name, self.hints.encoding)
        return list(islice(self._rest, SAMPLE_LINES))

    def lines(self) -> Iterator[str]:
        """Yield the lines of a text of any length, without their ends."""
        return chain(self.first_lines, self._rest)

    def text(self) -> str:
        """Return a whole text."""
        return join(limited((f"{line}\n".encode() for line in self.lines()), self.name)).decode()

    def data(self) -> bytes:
        """Return all the bytes."""
        return join(limited(self.chunks, self.name))


def or_lines() -> str:
    """Name the way out for a list that was taken for something else."""
    return f"If each whole line is an item, add {option('format', 'lines')}."
