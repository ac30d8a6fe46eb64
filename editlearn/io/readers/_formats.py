"""Telling a file's format, and handing the file to the reader for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import PurePath

from ...core._errors import InputError
from ...runtime._files import join, limited
from ...trees._flat import ParseError, TooLargeDocument
from ...trees._tree import Tree
from ...trees.formats._json import read_json
from ...trees.formats._newick import split_newick
from ._archive import open_zip
from ._graphs import read_graphml
from ._grid import DELIMITERS, Grid, TextGrid, read_sheets
from ._header import NoHeader
from ._images import read_glyph
from ._records import is_record, parse, read_json_lines, read_records
from ._row import Options, Row
from ._sequences import is_fasta, read_fasta, read_fastq, read_genbank
from ._table import read_table
from ._text import read_lines

_SUFFIXES = {
    suffix: format
    for format, suffixes in {
        "xml": "xml",
        "json": "json",
        "jsonl": "jsonl ndjson",
        "newick": "nwk newick new dnd nhx",
        "brackets": "brackets",
        "graphml": "graphml",
        "image": "png jpg jpeg gif bmp tif tiff webp pbm pgm ppm pnm",
        "fasta": "fa fasta faa fna fas ffn frn",
        "fastq": "fq fastq",
        "genbank": "gb gbk gbff genbank gp",
        "table": "csv tsv tab xlsx xlsm",
    }.items()
    for suffix in suffixes.split()
}
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0", re.S)
_SIGNATURES = {
    "fasta": r"(?:.*+\n){1,5}>.*+\n[A-Za-z]{20}",  # below a title, which its reader will point out
    "fastq": r"\s*+@.*+\n(?:[^+@\n].*+\n|\n)++\+",
    "genbank": r"(?:.*+\n)*?LOCUS {2}.* (?:bp|aa)\b",
    "jsonl": r'\s*+\{\s*"(?:[^"\\\n]|\\.)*+"\s*:.*\}[ \t]*(?:\n\s*+\{|\s*\Z)',
    "json": r'\s*+(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*+"\s*:',
    "brackets": r"\s*+\{",
    "newick": r"\s*+(?:\[[^\]]*+\]\s*+)*+\d*\((?:[^;]*+;|[^;]*+\Z(?<=[\s\S]{2000}))",
}
_SEQUENCES = {"fasta": read_fasta, "fastq": read_fastq, "genbank": read_genbank}
_SAMPLE_LINES = 200


def format_of(name: str) -> str | None:
    """Return the format that a file's suffix stands for."""
    return _SUFFIXES.get(PurePath(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix[1:])


def read_grids(chunks: Iterator[bytes], name: str, options: Options) -> list[Grid]:
    """Open a file that must be a table: the sheets of a workbook, or else its lines."""
    head = next(chunks, b"")
    _refuse_old_workbook(head, name)
    if not head.startswith(b"PK\x03\x04"):
        return [TextGrid(name, read_lines(chain([head], chunks), name, options.encoding))]
    data = join(limited(chain([head], chunks), name))
    if not is_workbook(open_zip(data, name).namelist(), name):
        raise InputError(f"{name} is a zip archive, but a table is needed here. Unpack it.")
    return list(read_sheets(data, name, options.sheet))


def is_workbook(members: list[str], name: str) -> bool:
    """Tell an xlsx workbook from other zip archives."""
    if {"content.xml", "mimetype"} <= {*members} or "xl/workbook.bin" in members:
        raise _other_workbook(name)
    if "[Content_Types].xml" in members and not any(m.startswith("xl/") for m in members):
        raise InputError(f"{name} is an office document, but no workbook. Save it as text.")
    return "[Content_Types].xml" in members


def read_file(chunks: Iterator[bytes], name: str, options: Options) -> Iterator[Row]:
    """Yield the rows of one file, which is no archive."""
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    _refuse_old_workbook(head, name)
    if head.startswith(b"PK\x03\x04"):
        yield from read_table(read_grids(chunks, name, options), name, options)
        return
    format = options.format or format_of(name) or _binary_format(head)
    try:
        if format in ("xml", "graphml", "image"):
            yield from _read_bytes(join(limited(chunks, name)), name, format, options)
        else:
            yield from _read_text(read_lines(chunks, name, options.encoding), name, format, options)
    except ParseError as error:
        if options.format or format_of(name) or isinstance(error, TooLargeDocument):
            raise error.within(name) from None
        advice = "If the file is a plain list of items, add --format lines (format=)."
        raise ParseError(f"{error.cause} {advice}", error.line, error.column, name) from None


def _binary_format(head: bytes) -> str | None:
    start = head[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    if start.startswith(b"<"):  # XML declares its own encoding
        return "graphml" if b"<graphml" in start else "xml"
    return "image" if _IMAGE.match(head) else None


def _read_bytes(data: bytes, name: str, format: str, options: Options) -> Iterator[Row]:
    if format == "graphml":
        yield from read_graphml(data, name, options)
    elif format == "image":
        yield Row(read_glyph(data, name, options.ink))
    else:
        xml = {"attributes": options.attributes, "text": options.text, "huge": options.huge}
        yield Row(Tree.from_xml(data, **xml))


def _read_text(
    lines: Iterator[str], name: str, format: str | None, options: Options
) -> Iterator[Row]:
    sample = list(islice(lines, _SAMPLE_LINES))
    lines, text = chain(sample, lines), "\n".join(sample)
    if not options.format and is_fasta(text):
        format = "fasta"
    elif not options.format and format == "json" and re.match(_SIGNATURES["jsonl"], text):
        format = "jsonl" if len(list(filter(str.strip, sample))) > 1 else "json"
    elif not options.format and format == "jsonl" and re.match(r"\s*\[\s*\{", text):
        format = "json"
    format = format or next((f for f, start in _SIGNATURES.items() if re.match(start, text)), None)
    if format in _SEQUENCES:
        if options.tokens:
            raise InputError(
                f"{name} is {format.upper()}, which has no words to split. Leave out tokens."
            )
        return _SEQUENCES[format](name, lines)
    if format == "jsonl":
        return read_json_lines(name, lines, options)
    if format == "json":
        return _read_json(_whole(lines, name), name, options)
    if format == "newick":
        return _trees(split_newick(_whole(lines, name)), Tree.from_newick)
    if format == "brackets":
        return _trees(_split_brackets(lines), Tree.from_brackets)
    if format == "lines":
        return _lines(lines)
    return _table_or_lines(TextGrid(name, lines), format, options)


def _table_or_lines(grid: TextGrid, format: str | None, options: Options) -> Iterator[Row]:
    """Read a table if there is a header, and else one item a line if that cannot be mistaken."""
    names_items = options.features or options.columns.keys() - {"id", "label", "split"}
    is_table = format or names_items or _has_columns(grid.head)
    # A list of words may well start with "text" or "word".
    is_word = re.fullmatch(r"\s*(?!sequence\b)\w+\s*", next(filter(str.strip, grid.head), ""), re.I)
    if not is_table and is_word and re.search(r"\.txt(\.\w+)?$", grid.name, re.I):
        return _lines(grid.lines())
    try:
        return read_table([grid], grid.name, options)
    except NoHeader as error:
        if is_table:
            advice = "If each whole line is an item, add --format lines (format=)."
            raise InputError(f"{error} {advice}") from None
    return _lines(grid.lines())


def _lines(lines: Iterator[str]) -> Iterator[Row]:
    return (Row(line) for line in map(str.strip, lines) if line)


def _has_columns(lines: list[str]) -> bool:
    """Tell whether nearly all lines have one delimiter, so that this may be a table."""
    lines = [line.strip() for line in lines if line.strip()]
    counts = [sum(delimiter in line for line in lines) for delimiter in DELIMITERS]
    return counts[0] > len(lines) / 2 or max(counts) >= max(2, 0.8 * len(lines))


def _whole(lines: Iterator[str], name: str) -> str:
    return join(limited((f"{line}\n".encode() for line in lines), name)).decode()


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
    is_lines = re.match(_SIGNATURES["jsonl"], text)
    pieces = enumerate(text.split("\n") if is_lines else [text], 1)
    documents = (piece for piece in pieces if piece[1].strip())
    return _trees(documents, lambda piece: Tree._from_flat(read_json(piece)))


def _split_brackets(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Yield the first line and the text of each tree: a run of lines whose braces balance."""
    pieces: list[str] = []
    depth = start = 0
    for number, line in enumerate(lines, 1):
        if pieces or line.strip():
            start = start if pieces else number
            pieces.append(line)
            bare = re.sub(r"\\.", "", line)
            if (depth := depth + bare.count("{") - bare.count("}")) <= 0:
                yield start, "\n".join(pieces)
                pieces, depth = [], 0
    if pieces:
        yield start, "\n".join(pieces)


def _trees(pieces: Iterator[tuple[int, str]], read: Callable[[str], Tree]) -> Iterator[Row]:
    for line, text in pieces:
        try:
            yield Row(read(text))
        except ParseError as error:
            raise type(error)(error.cause, line + max(error.line - 1, 0), error.column) from None


def _refuse_old_workbook(head: bytes, name: str) -> None:
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise _other_workbook(name)


def _other_workbook(name: str) -> InputError:
    return InputError(
        f"{name} is an old, encrypted or OpenDocument workbook. Save it as xlsx or CSV."
    )
