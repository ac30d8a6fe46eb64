"""The files of a folder, or of a zip or tar archive, which is read in memory."""

from __future__ import annotations

import io
import os
import tarfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ..._errors import InputError, TooLargeError, parse_errors
from ...runtime._files import check_size, read_chunks
from ._roles import SPLITS
from ._text import encoding_of

MAX_FILES = 1_000_000
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Python inflates others without a limit
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")


class MemberFile(NamedTuple):
    """A file's path within its folder, its name in messages, and a way to read it."""

    path: PurePosixPath
    name: str
    chunks: Callable[[], Iterator[bytes]]


def folder_members(folder: Path) -> list[MemberFile]:
    """List the visible files below a folder."""
    return [
        MemberFile(PurePosixPath(file.relative_to(folder)), str(file), partial(read_chunks, file))
        for file in _visible_files(folder, ())
    ]


def open_zip(data: bytes, name: str) -> zipfile.ZipFile:
    """Open a zip archive or a workbook, unless it states that it holds too much."""
    with _damage(name, "workbook or zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(entry.file_size for entry in archive.infolist()), name)
    _check_count(len(archive.infolist()), name)
    for entry in archive.infolist():
        if entry.flag_bits & 1 or entry.compress_type not in _METHODS:
            raise InputError(f"{name} is encrypted or unusually compressed. Unpack it first.")
    return archive


def is_workbook(archive: zipfile.ZipFile, name: str) -> bool:
    """Tell an xlsx workbook from other zip archives."""
    members = archive.namelist()
    if {"content.xml", "mimetype"} <= {*members} or "xl/workbook.bin" in members:
        raise other_workbook(name)
    if "[Content_Types].xml" in members and not any(m.startswith("xl/") for m in members):
        raise InputError(f"{name} is an office document, but no workbook. Save it as text.")
    return "[Content_Types].xml" in members


def other_workbook(name: str) -> InputError:
    """Make the error for a workbook that is not xlsx."""
    return InputError(
        f"{name} is an old, encrypted or OpenDocument workbook. Save it as xlsx or CSV."
    )


def zip_members(archive: zipfile.ZipFile, name: str) -> list[MemberFile]:
    """List the visible files of a zip archive."""
    # Many programs write names in UTF-8 without saying so, which zipfile takes for DOS's code page.
    unmarked = [e for e in archive.infolist() if not (e.flag_bits & 0x800 or e.filename.isascii())]
    spelt = {entry: entry.filename.encode("cp437") for entry in unmarked}
    if spelt and encoding_of(b"\n".join(spelt.values())) != "utf-8":
        message = f"{name}: code page 437 was assumed for names such as {unmarked[0].filename!r}."
        warnings.warn(f"{message} If that is wrong, unpack it first.", stacklevel=2)
        spelt = {}
    entries = [
        # PowerShell writes backslashes.
        ((spelt[e].decode(errors="replace") if e in spelt else e.filename).replace("\\", "/"), e)
        for e in archive.infolist()
    ]
    return _members([pair for pair in entries if not pair[0].endswith("/")], archive.open, name)


def tar_members(data: bytes, name: str) -> list[MemberFile]:
    """List the visible files of a tar archive. A link can reach only another member."""
    entries = []
    with _damage(name, "archive"):
        archive = tarfile.TarFile(fileobj=io.BytesIO(data))
        for count, entry in enumerate(archive, 1):
            _check_count(count, name)
            if not entry.isdir():
                entries.append((entry.name, entry))
        # tarfile takes a damaged or missing header for the end, which is blocks of zeros.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it ends early")
    return _members(entries, archive.extractfile, name)


def _members(entries: list[tuple[str, Any]], open_entry: Any, name: str) -> list[MemberFile]:
    def chunks(entry: Any, where: str) -> Iterator[bytes]:
        with _damage(where, "member of an archive"):
            if (file := open_entry(entry)) is None:
                raise InputError(f"{where} is not a file. Remove it from the archive.")
        with file:
            pieces = read_chunks(file, where)
            # Guarded a piece at a time, as the warnings of whoever reads them must get out.
            yield from iter(_damage(where, "member of an archive")(lambda: next(pieces, b"")), b"")

    members = []
    for text, entry in entries:
        path, where = PurePosixPath(text.lstrip("/")), f"{name}/{text}"
        if path.parts and not any(map(_is_hidden, path.parts)):
            members.append(MemberFile(path, where, partial(chunks, entry, where)))
    return members


def payload(members: list[MemberFile]) -> list[MemberFile]:
    """Return the data of a QIIME 2 artefact or a BagIt bag, and otherwise every member."""
    roots = [m.path.parent for m in members if m.path.name in ("metadata.yaml", "bagit.txt")]
    root = min(roots, key=lambda path: len(path.parts), default=None)
    if root is None or not all(member.path.is_relative_to(root) for member in members):
        return members
    inside = [member for member in members if member.path.is_relative_to(root / "data")]
    return [m._replace(path=m.path.relative_to(root / "data")) for m in inside] or members


def without_wrapping(members: list[MemberFile]) -> list[MemberFile]:
    """Leave out of each path the folder that was archived, and those that only lead to it."""
    least = 2  # the first may hold the documents themselves; below it, one folder is one class
    while len(tops := {member.path.parts[0] for member in members}) == 1:
        if tops.pop().casefold() in SPLITS and least > 2:
            break
        if min(len(member.path.parts) for member in members) < least:
            break
        members, least = [m._replace(path=PurePosixPath(*m.path.parts[1:])) for m in members], 3
    return members


def _is_hidden(part: str) -> bool:
    return (part.startswith((".", "~$")) and part != "..") or part.casefold() in _CLUTTER


def _visible_files(folder: Path, above: tuple[str, ...]) -> Iterator[Path]:
    """Walk a folder, following links."""
    if (real := os.path.realpath(folder)) in above:
        raise InputError(f"{folder} links to a folder that holds it. Remove the link.")
    try:
        paths = [path for path in folder.iterdir() if not _is_hidden(path.name)]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    for path in paths:
        yield from _visible_files(path, (*above, real)) if os.path.isdir(path) else [path]


def _check_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise TooLargeError(f"{name} holds over {MAX_FILES:,} files. Use a sample.")


def _damage(name: str, kind: str) -> Any:
    return parse_errors(f"{name} is a damaged {kind}", "Get a new copy.")
