"""The rows of whatever a path leads to: one file, or the many files of a folder or archive."""

from __future__ import annotations

import os
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from ...core._errors import InputError, TooLargeError
from ...runtime._advice import option
from ...runtime._files import File, check_size, join, limited, name_of, read_chunks
from ._archive import (
    Member,
    folder_members,
    open_zip,
    payload,
    tar_members,
    without_wrapping,
    zip_members,
)
from ._formats import read_file
from ._row import SPLITS, Options, Row
from ._signatures import format_of_bytes, format_of_name, is_html
from ._workbook import is_workbook

MAX_LINES = 50_000_000

Meter = Callable[[Iterator[bytes]], Iterator[bytes]]


def read_rows(file: File, options: Options) -> Iterator[Row]:
    """Yield every row. Unless they are queries, the caller keeps them, so their size is limited."""
    name, whole = name_of(file), not options.queries
    meter = _meter(name) if whole else iter
    path = Path(file) if isinstance(file, str | os.PathLike) and os.fspath(file) != "-" else None
    if path and os.path.isdir(path):
        return _read_members(folder_members(path), name, options, meter, is_archive=False)
    if whole and path and os.path.isfile(path):
        deque(_meter(name)(read_chunks(file)), 0)  # so that a refusal takes no memory
    chunks = read_chunks(file)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        members = tar_members(join(_meter(name)(chunks)), name)
    elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = open_zip(data := join(_meter(name)(chunks)), name)
        if is_workbook(archive.namelist(), name):
            return read_file(iter([data]), name, options)
        members = zip_members(archive, name)
    else:
        return _not_empty(read_file(meter(chunks), name, options), name)
    return _read_members(members, name, options, _meter(name), is_archive=True)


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
    members: list[Member], name: str, options: Options, meter: Meter, *, is_archive: bool
) -> Iterator[Row]:
    """Read files that are laid out as ``[<split>/]<label>/<file>``, or as ``<file>``."""
    members = payload(members)
    if is_archive and len(members) == 1:  # a file that was zipped to be sent
        [(_, where, chunks)] = members
        yield from _not_empty(read_file(meter(chunks()), where, options), where)
        return
    if options.labels:
        side = Path(options.labels).name
        members = [member for member in members if member.path.name != side]
    documents, options = _documents(sorted(members, key=lambda member: member.path), name, options)
    others = sorted({member.name for member in members} - {member.name for member in documents})
    documents = without_wrapping(documents) if is_archive else documents
    paths = [member.path.parts for member in documents]
    is_split = all(len(parts) > 1 and parts[0].casefold() in SPLITS for parts in paths)
    # Folders "train" and "test" that hold bare files are classes, unless labels are elsewhere.
    is_split = is_split and (not options.own_labels or all(len(parts) > 2 for parts in paths))
    loose = [member for member in documents if len(member.path.parts) == 1 + is_split]
    if {parts[0] for parts in paths} == {"data"}:  # where a project keeps its files, and no class
        loose = documents
    if options.own_labels and 0 < len(loose) < len(documents):
        raise InputError(f"{loose[0].name} has no label. Move it into the folder of its class.")
    if others:
        message = f"Files of other formats were left out: {len(others):,}, such as {others[0]}."
        warnings.warn(message, stacklevel=2)
    for path, where, chunks in documents:
        is_kept = is_archive or format_of_name(where) != "image"  # a contour is far smaller
        rows = _not_empty(
            read_file(meter(chunks()) if is_kept else chunks(), where, options), where
        )
        first = list(islice(rows, 2))
        for number, row in enumerate(chain(first, rows), 1):
            yield row._replace(
                id=row.id or (f"{path}:{number}" if len(first) > 1 else str(path)),
                title=f"{path} {row.title}" if row.title else str(path),
                label=path.parts[is_split] if options.own_labels and not loose else row.label,
                split=SPLITS[path.parts[0].casefold()] if is_split else row.split,
            )


def _documents(members: list[Member], name: str, options: Options) -> tuple[list[Member], Options]:
    """Return the files of the format asked for, or else of the commonest; and how to read them."""

    def sniff(member: Member) -> str | None:
        return format_of_bytes(next(member.chunks(), b""))

    formats = [format_of_name(member.path.name) for member in members]
    if not options.format and {*formats} <= {None, "table"}:  # such as .pom files, which are XML
        formats = list(map(sniff, members))
    counts = Counter(format for format in formats if format not in (None, "table"))
    format = options.format or max(counts, key=lambda f: (counts[f], f == "xml"), default=None)
    if not members or not format:
        raise InputError(
            f"{name} holds no .xml file, image or other document that we know. Lay documents out "
            f"as <label>/<file>.xml, or name their format with {option('format')}."
        )
    if format in formats:
        members = [m for m, found in zip(members, formats, strict=True) if found == format]
    if format in ("xml", "html") and not options.format:  # one parser must read them all
        pages = (m for m in members if format_of_name(m.path.name) != "xml")
        if any(is_html(join(limited(m.chunks(), m.name)), m.name, options.huge) for m in pages):
            return members, replace(options, format="html", in_folder=True)
        first = sniff(members[0])  # XML may be of one dialect, or a mixture
        if first in ("xml", "graphml") or any(sniff(member) != first for member in members):
            options = replace(options, format="xml")
    return members, replace(options, in_folder=True)


def _not_empty(rows: Iterator[Row], name: str) -> Iterator[Row]:
    if (first := next(rows, None)) is None:
        raise InputError(f"{name} is empty, or has no record of its format.")
    return chain([first], rows)
