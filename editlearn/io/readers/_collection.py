"""The rows of whatever a path leads to: one file, or the many files of a folder or archive."""

from __future__ import annotations

import os
import re
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

from ..._errors import InputError, TooLargeError
from ...runtime._advice import option
from ...runtime._files import File, check_size, join, limited, read_chunks
from ...trees._flat import ParseError, TooLargeDocument
from . import _archive
from ._archive import MemberFile
from ._file import ZIP, InputFile, Row, or_lines
from ._formats import FORMATS, SEQUENCE_FORMATS, format_of_bytes, format_of_name, is_html
from ._grid import HEAD_ROWS
from ._roles import SPLITS
from ._schema import Schema

MAX_LINES = 50_000_000
MAX_ROWS = 10_000_000

Meter = Callable[[Iterator[bytes]], Iterator[bytes]]
Reader = Callable[[InputFile], Iterable[Row]]


def read_items(file: InputFile) -> Iterable[Row]:
    """Hand a file to the reader of its format."""
    return FORMATS[file.format or "table"].read(file)


def read_rows(file: File, schema: Schema, read: Reader = read_items) -> Iterator[Row]:
    """Yield every row. Unless they are queries, the caller keeps them, so their size is limited."""
    name, asked, whole = schema.name, schema.hints.format, schema.purpose != "queries"
    meter = _meter(name) if whole else iter
    path = Path(file) if isinstance(file, str | os.PathLike) and os.fspath(file) != "-" else None
    if path and os.path.isdir(path):
        members = _archive.payload(_archive.folder_members(path))
        return _read_members(members, schema, read, meter, is_archive=False)
    if whole and path and os.path.isfile(path):
        deque(_meter(name)(read_chunks(file)), 0)  # so that a refusal takes no memory
    chunks = read_chunks(file)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        members = _archive.tar_members(join(_meter(name)(chunks)), name)
    elif head.startswith((ZIP, b"PK\x05\x06")):
        archive = _archive.open_zip(data := join(_meter(name)(chunks)), name)
        if _archive.is_workbook(archive, name):
            return _read_file(InputFile(name, iter([data]), schema), read)
        members = _archive.zip_members(archive, name)
    else:
        return _read_file(InputFile(name, meter(chunks), schema, asked), read)
    if len(members := _archive.payload(members)) == 1:  # a file that was zipped to be sent
        [(_, where, content)] = members
        return _read_file(InputFile(where, _meter(name)(content()), schema, asked), read)
    return _read_members(members, schema, read, _meter(name), is_archive=True)


def limit_rows(rows: Iterator[Any], name: str) -> Iterator[Any]:
    """Pass rows on until there have been too many to hold in memory."""
    yield from islice(rows, MAX_ROWS)
    if next(rows, None):
        raise TooLargeError(f"{name} has over {MAX_ROWS:,} rows. Use a sample.")


def _read_file(file: InputFile, read: Reader) -> Iterator[Row]:
    """Yield the rows of one file. If its format was only a guess, errors say so."""
    name, schema, counted = file.name, file.schema, iter(list[bytes]())
    if schema.purpose != "queries":
        file.chunks, counted = tee(file.chunks)
    format = FORMATS[file.format or "table"]
    if format.row_mark and not file.is_workbook:
        _count_rows(list(counted), name, format.row_mark)
    del counted
    schema.format, schema.kind = file.format or "lines", schema.kind or format.kind
    is_named = file.asked or format_of_name(name)
    try:
        rows = iter(read(file))
        first = list(islice(rows, 1))
        yield from chain(first, rows)
    except ParseError as error:
        if is_named or isinstance(error, TooLargeDocument):
            raise error.within(name) from None
        raise ParseError(f"{error.cause} {or_lines()}", error.line, error.column, name) from None
    except InputError as error:
        if is_named or format.name not in SEQUENCE_FORMATS or isinstance(error, TooLargeError):
            raise
        raise InputError(f"{error} {or_lines()}") from None
    if not first:
        raise InputError(f"{name} is empty, or has no record of its format.")


def _count_rows(chunks: list[bytes], name: str, mark: bytes) -> None:
    """Refuse too many rows in a fraction of the time that parsing them would take."""
    ends = sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in chunks)
    if ends > MAX_ROWS:
        text = join(c.replace(b"\0", b"").replace(b"\r\n", b"\n") for c in chunks)  # of UTF-16 too
        marks = re.finditer(mark, text.replace(b"\r", b"\n"))
        all(limit_rows(islice(marks, HEAD_ROWS, None), name))


def _meter(name: str) -> Meter:
    """Return a filter that counts any number of files against the limits of one."""
    total = lines = 0

    def meter(chunks: Iterator[bytes]) -> Iterator[bytes]:
        nonlocal total, lines
        for chunk in chunks:
            check_size(total := total + len(chunk), name)
            if (lines := lines + chunk.count(b"\n")) > MAX_LINES:
                raise TooLargeError(f"{name} has over {MAX_LINES:,} lines. Use a sample.")
            yield chunk

    return meter


def _read_members(
    members: list[MemberFile], schema: Schema, read: Reader, meter: Meter, *, is_archive: bool
) -> Iterator[Row]:
    """Read files that are laid out as ``[<split>/]<label>/<file>``, or as ``<file>``."""
    if schema.hints.labels:
        side = Path(schema.hints.labels).name
        members = [member for member in members if member.path.name != side]
    documents, asked = _documents(sorted(members, key=lambda member: member.path), schema)
    others = sorted({*members} - {*documents}, key=lambda member: member.path)
    if not schema.hints.format:
        _refuse_mixture(documents, others)
    documents = _archive.without_wrapping(documents) if is_archive else documents
    paths = [member.path.parts for member in documents]
    is_split = all(len(parts) > 1 and parts[0].casefold() in SPLITS for parts in paths)
    # Folders "train" and "test" that hold bare files are classes, unless labels are elsewhere.
    is_split = is_split and (not schema.has_own_labels or all(len(parts) > 2 for parts in paths))
    loose = [member for member in documents if len(member.path.parts) == 1 + is_split]
    if {parts[0] for parts in paths} == {"data"}:  # where a project keeps its files, and no class
        loose = documents
    if schema.has_own_labels and 0 < len(loose) < len(documents):
        raise InputError(f"{loose[0].name} has no label. Move it into the folder of its class.")
    if others:
        message = (
            f"Files of other formats were left out: {len(others):,}, such as {others[0].name}."
        )
        warnings.warn(message, stacklevel=2)
    for path, where, chunks in documents:
        is_kept = is_archive or format_of_name(where) != "image"  # a contour is far smaller
        content = meter(chunks()) if is_kept else chunks()
        rows = _read_file(InputFile(where, content, schema, asked, in_folder=True), read)
        first = list(islice(rows, 2))
        for number, row in enumerate(chain(first, rows), 1):
            yield row._replace(
                id=row.id or (f"{path}:{number}" if len(first) > 1 else str(path)),
                title=f"{path} {row.title}" if row.title else str(path),
                label=path.parts[is_split] if schema.has_own_labels and not loose else row.label,
                split=SPLITS[path.parts[0].casefold()] if is_split else row.split,
            )


def _refuse_mixture(documents: list[MemberFile], others: list[MemberFile]) -> None:
    """Refuse to leave out a document of another format, or all the files of a class."""
    folders = {member.path.parent for member in documents}
    depth = min(len(folder.parts) for folder in folders)
    classes = {folder.parts[:depth] for folder in folders}
    for other in others:
        if len(parts := other.path.parent.parts) < depth:  # about the data set, and no part of it
            continue
        format = format_of_name(other.path.name) if other.path.suffix else _sniff(other)
        if format not in (None, "table") or parts[:depth] not in classes:
            raise InputError(
                f"{other.name} is not in the format of {documents[0].name}, and would be left out. "
                f"Convert or move it, or name the one format to read with {option('format')}."
            )


def _sniff(member: MemberFile) -> str | None:
    return format_of_bytes(next(member.chunks(), b""))


def _documents(members: list[MemberFile], schema: Schema) -> tuple[list[MemberFile], str | None]:
    """Return the files of the format asked for, or else of the commonest; and any to insist on."""
    asked, huge = schema.hints.format, schema.hints.huge
    formats = [format_of_name(member.path.name) for member in members]
    if not asked and {*formats} <= {None, "table"}:  # such as .pom files, which are XML
        formats = list(map(_sniff, members))
    counts = Counter(format for format in formats if format not in (None, "table"))
    format = asked or max(counts, key=lambda f: (counts[f], f == "xml"), default=None)
    if not members or not format:
        raise InputError(
            f"{schema.name} holds no .xml file, image or other document that we know. Lay "
            f"documents out as <label>/<file>.xml, or name their format with {option('format')}."
        )
    if format in formats:
        members = [m for m, found in zip(members, formats, strict=True) if found == format]
    if format in ("xml", "html") and not asked:  # one parser must read them all
        pages = (m for m in members if format_of_name(m.path.name) != "xml")
        if any(is_html(join(limited(m.chunks(), m.name)), m.name, huge) for m in pages):
            return members, "html"
        first = _sniff(members[0])  # XML may be of one dialect, or a mixture
        if first in ("xml", "graphml") or any(_sniff(member) != first for member in members):
            return members, "xml"
    return members, asked
