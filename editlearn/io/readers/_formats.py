"""Handing a file to the reader for its format."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee
from typing import Any

from ...core._errors import InputError, TooLargeError, brief
from ...runtime._advice import option
from ...runtime._files import join, limited
from ...trees._flat import ParseError, TooLargeDocument
from ...trees._tree import Tree
from ...trees.formats._brackets import split_brackets
from ...trees.formats._json import read_json
from ...trees.formats._newick import split_newick
from ._archive import open_zip
from ._biopython import FLAT_FILES, read_flat_file, read_nexus, read_phylogenies, read_sequences
from ._graphs import read_graphml
from ._grid import DELIMITERS, HEAD_ROWS, Grid, TextGrid
from ._header import NoHeader
from ._images import read_glyph
from ._records import is_record, parse, read_json_lines, read_records
from ._roles import ITEMS, assign_roles, plain
from ._row import Options, Row
from ._sequences import read_fasta, read_fastq
from ._signatures import (
    BINARY_FORMATS,
    SEQUENCE_FORMATS,
    XML_FORMATS,
    format_of_bytes,
    format_of_name,
    format_of_text,
    is_html,
    suffix_of,
)
from ._strokes import read_inkml
from ._table import read_table
from ._text import read_lines
from ._workbook import is_workbook, other_workbook, read_sheets

MAX_ROWS = 10_000_000
_SAMPLE_LINES = 200
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_LIST_SUFFIXES = ("", "txt", "text", "lst", "list", "dic", "dict", "words")
# What stands at most once in each row, so that rows can be counted before they are parsed.
_ROW_MARKS: dict[str | None, bytes] = {
    **dict.fromkeys([None, "table"], rb'(?:[^\s,;|"]|"[^"]*+")(?:[^\n"]++|"[^"]*+")*+'),
    **dict.fromkeys(["lines", "jsonl"], rb"\S.*+"),
    **{"fasta": rb"\n>", "fastq": rb"\n\+[^\n]*+\n.*+\n@", "newick": rb";\n"},
}


def limit_rows(rows: Iterator[Any], name: str) -> Iterator[Any]:
    """Pass rows on until there have been too many to hold in memory."""
    yield from islice(rows, MAX_ROWS)
    if next(rows, None):
        raise TooLargeError(f"{name} has over {MAX_ROWS:,} rows. Use a sample.")


def read_grids(chunks: Iterator[bytes], name: str, options: Options) -> list[Grid]:
    """Open a file that must be a table: the sheets of a workbook, or else its lines."""
    head = next(chunks, b"")
    if head.startswith(_OLD_WORKBOOK):
        raise other_workbook(name)
    if not head.startswith(b"PK\x03\x04"):
        return [TextGrid(name, read_lines(chain([head], chunks), name, options.encoding))]
    data = join(limited(chain([head], chunks), name))
    if not is_workbook(open_zip(data, name).namelist(), name):
        raise InputError(f"{name} is a zip archive, but a table is needed here. Unpack it.")
    return list(read_sheets(data, name, options.sheet))


def read_file(chunks: Iterator[bytes], name: str, options: Options) -> Iterator[Row]:
    """Yield the rows of one file, which is no archive."""
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if head.startswith((b"PK\x03\x04", _OLD_WORKBOOK)):
        yield from read_table(read_grids(chunks, name, options), name, options)
        return
    format = is_named = options.format or format_of_name(name)
    if not options.format and format in (None, "xml", "html"):
        format = format_of_bytes(head) or format
        if format in XML_FORMATS - {"graphml"} and (options.attributes or options.text):
            format = "xml"
    try:
        if format in XML_FORMATS or format in BINARY_FORMATS:
            options.source.format = format
            yield from _read_bytes(join(limited(chunks, name)), name, format, options)
            return
        chunks, counted = (chunks, iter(())) if options.queries else tee(chunks)
        lines = read_lines(chunks, name, options.encoding)
        sample = list(islice(lines, _SAMPLE_LINES))
        format = options.format or format_of_text(sample, format)
        _count_rows(list(counted), name, format)
        del counted
        yield from read_text(chain(sample, lines), name, format, options)
    except ParseError as error:
        if is_named or isinstance(error, TooLargeDocument):
            raise error.within(name) from None
        raise ParseError(f"{error.cause} {_or_lines()}", error.line, error.column, name) from None
    except InputError as error:
        if is_named or format not in SEQUENCE_FORMATS or isinstance(error, TooLargeError):
            raise
        raise InputError(f"{error} {_or_lines()}") from None


def read_text(
    lines: Iterator[str], name: str, format: str | None, options: Options
) -> Iterable[Row]:
    """Return the rows of a text, which without a format is a table or a list."""
    options.source.format = format or "lines"
    if format in ("fasta", "fastq"):
        return (read_fasta if format == "fasta" else read_fastq)(name, lines, options)
    if format in FLAT_FILES:
        return read_flat_file(name, lines, format, options)
    if format == "jsonl":
        return read_json_lines(name, lines, options)
    if format == "brackets":
        return _trees(split_brackets(lines), Tree.from_brackets)
    if format == "lines":
        return _lines(lines)
    if format in (None, "table"):
        return _table_or_lines(TextGrid(name, lines), format, options)
    text = join(limited((f"{line}\n".encode() for line in lines), name)).decode()
    if format == "json":
        return _read_json(text, name, options)
    if format in ("nexus", "newick") and (format == "nexus" or re.match(r"(?i)\s*#NEXUS", text)):
        return read_nexus(text, name, options)
    if format == "newick":
        return _trees(split_newick(text), Tree.from_newick)
    return read_sequences(text, name, str(format), options)


def _count_rows(chunks: list[bytes], name: str, format: str | None) -> None:
    """Refuse too many rows in a fraction of the time that parsing them would take."""
    ends = sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in chunks)
    if format in _ROW_MARKS and ends > MAX_ROWS:
        text = join(c.replace(b"\0", b"").replace(b"\r\n", b"\n") for c in chunks)  # of UTF-16 too
        marks = re.finditer(_ROW_MARKS[format], text.replace(b"\r", b"\n"))
        all(limit_rows(islice(marks, HEAD_ROWS, None), name))


def _read_bytes(data: bytes, name: str, format: str, options: Options) -> Iterable[Row]:
    if format == "graphml":
        return read_graphml(data, name, options)
    if format == "image":
        return [Row(read_glyph(data, name, options))]
    if format == "inkml":
        return read_inkml(data, name, options)
    if format == "html" or (
        format == "xml" and not options.format and is_html(data, name, options.huge)
    ):
        options.source.format = "html"
        return [Row(Tree.from_html(data, **options.xml))]
    if format == "xml":
        return [Row(Tree.from_xml(data, **options.xml))]
    if format in SEQUENCE_FORMATS:
        return read_sequences(data, name, format, options)
    return read_phylogenies(data, name, format, options)


def _table_or_lines(grid: TextGrid, format: str | None, options: Options) -> Iterator[Row]:
    """Read a table if there is a header, and else one item a line if that cannot be mistaken."""
    head = [line.strip() for line in grid.head if line.strip()]
    if not head:
        return _lines(grid.lines())
    names = options.names([plain(head[0])])
    names_items = options.features or (
        names.keys() - {"id", "label", "split"} and not options.shared
    )
    is_table = format or names_items or _has_columns(head)
    # A list of words may well start with "text" or "word".
    is_word = re.fullmatch(r"(?!sequence\b)\w+", head[0], re.I)
    if (
        not (is_table or plain(head[0]) in map(plain, names.values()))
        and is_word
        and suffix_of(grid.name) == "txt"
    ):
        return _lines(grid.lines())
    try:
        return read_table([grid], grid.name, options)
    except NoHeader as error:
        if is_table:
            raise InputError(f"{error} {_or_lines()}") from None
    words = list(map(plain, head[0].split()))
    if len(head) > 1 and assign_roles(grid.name, words, {}, [lay for lay in ITEMS if lay[1:]]):
        raise InputError(
            f"{grid.name} has spaces between its columns. Use tabs or commas. {_or_lines()}"
        )
    has_banner = re.match("[#!%;]", head[0]) and not all(line[0] == head[0][0] for line in head)
    has_records = re.search(r"(?m)^>\w|^@.*\n.*\n\+|^//$", "\n".join(head))
    if has_banner or has_records or suffix_of(grid.name).lstrip("0123456789") not in _LIST_SUFFIXES:
        message = f"{grid.name} has no format that we know, so each line is an item"
        warnings.warn(f"{message}, such as {brief(head[0])}. {_or_lines()}", stacklevel=2)
    return _lines(grid.lines())


def _or_lines() -> str:
    return f"If each whole line is an item, add {option('format', 'lines')}."


def _lines(lines: Iterator[str]) -> Iterator[Row]:
    return (Row(line) for line in map(str.strip, lines) if line)


def _has_columns(lines: list[str]) -> bool:
    """Tell whether nearly all lines have one delimiter, so that this may be a table."""
    counts = [sum(delimiter in line for line in lines) for delimiter in DELIMITERS]
    return counts[0] > len(lines) / 2 or max(counts) >= max(2, 0.8 * len(lines))


def _read_json(text: str, name: str, options: Options) -> Iterator[Row]:
    """Read a list of records or one graph; or else a document, or one on each line, as a tree."""
    if not options.format:
        try:
            value = parse(text, name)
        except InputError:  # our own parser takes any depth, and says more
            value = None
        is_graph = isinstance(value, dict) and "nodes" in value and {"edges", "links"} & {*value}
        records = [value] if is_graph else None if options.in_folder else value
        if isinstance(records, list) and records and is_record(records[0], options):
            places = ((f"{name}, record {k}", record) for k, record in enumerate(records, 1))
            return read_records(places, options)
        if value is not None and not options.in_folder:
            options.source.note(
                [],
                f"It is one tree. If that is meant, add {option('format', 'json')}. Items must be "
                f"in a list of records, whose key you name: {option('columns', {'item': 'KEY'})}.",
            )
    is_lines = format_of_text(text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES], None) == "jsonl"
    pieces = enumerate(text.split("\n") if is_lines else [text], 1)
    documents = (piece for piece in pieces if piece[1].strip())
    return _trees(documents, lambda piece: Tree._from_flat(read_json(piece)))


def _trees(pieces: Iterator[tuple[int, str]], read: Callable[[str], Tree]) -> Iterator[Row]:
    for line, text in pieces:
        try:
            yield Row(read(text))
        except ParseError as error:
            raise type(error)(error.cause, line + max(error.line - 1, 0), error.column) from None
