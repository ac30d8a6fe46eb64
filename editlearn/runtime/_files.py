"""The bytes of a file: read within a limit, and written all or not at all."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import select
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from .._errors import InputError, InputTypeError, TooLargeError, brief

MAX_BYTES = 2**30
_CHUNK = 2**20
_HEAD = 4096  # bytes that suffice to tell a format
_PATIENCE = 0.5  # seconds to wait for a pipe to fill a chunk
_COMPRESSIONS: dict[str, tuple[bytes, str, Any]] = {  # the start, the suffix and the module
    "gzip": (rb"\x1f\x8b", ".gz", gzip),
    "bzip2": (rb"BZh[1-9]1AY&SY", ".bz2", bz2),
    "xz": (rb"\xfd7zXZ\x00", ".xz", lzma),
}

File = str | os.PathLike[str] | IO[bytes]


def name_of(file: File) -> str:
    """Return what messages call a path or a stream."""
    if isinstance(file, str | os.PathLike):
        return "standard input" if os.fspath(file) == "-" else os.fspath(file)
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise InputTypeError(f"Give a path, or a file opened in mode 'rb', not {brief(file)}.")
    name = getattr(file, "name", None)
    return name if isinstance(name, str) and name else "the stream"


def read_bytes(file: File) -> bytes:
    """Return the content of a file, decompressed."""
    return join(limited(read_chunks(file), name_of(file)))


def read_chunks(file: File, name: str | None = None) -> Iterator[bytes]:
    """Yield the decompressed content of a path, of a stream, or of standard input for "-"."""
    name = name or name_of(file)
    chunks = _stored_chunks(file, name)
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    for kind, (magic, _, module) in _COMPRESSIONS.items():
        if re.match(magic, head):
            try:
                with module.open(_Stream(chunks)) as stream:
                    yield from iter(lambda: stream.read(_CHUNK), b"")
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                message = f"{name} is a damaged {kind} file ({error}). Get a new copy."
                raise InputError(message) from None
            return
    yield from chunks


def limited(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Pass chunks on until there have been too many to hold in memory."""
    total = 0
    for chunk in chunks:
        check_size(total := total + len(chunk), name)
        yield chunk


def check_size(size: int, name: str) -> None:
    """Refuse content that is too large to hold in memory."""
    if size > MAX_BYTES:
        raise TooLargeError(
            f"{name} holds over {MAX_BYTES >> 20:,} MiB when decompressed. Use a sample."
        )


def join(chunks: Iterator[bytes]) -> bytes:
    """Join chunks, without holding them twice as `bytes.join` would."""
    buffer = io.BytesIO()
    buffer.writelines(chunks)
    return buffer.getvalue()


def _stored_chunks(file: File, name: str) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            stream: Any = file
            if isinstance(file, str | os.PathLike):
                is_stdin = os.fspath(file) == "-"
                stream = sys.stdin.buffer if is_stdin else stack.enter_context(open(file, "rb"))
            if isinstance(stream, io.RawIOBase):  # which may return a few bytes at a time
                stream = io.BufferedReader(stream)
                stack.callback(stream.detach)
            # Windows cannot ask a pipe whether it has more.
            if os.name == "posix" and _is_pipe(stream):
                yield from _pipe_chunks(stream)
            else:
                yield from iter(lambda: stream.read(_CHUNK), b"")
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot read {name}: {cause}. Check the path.") from None


def _is_pipe(stream: Any) -> bool:
    is_file = isinstance(stream, io.BufferedReader) and isinstance(stream.raw, io.FileIO)
    return is_file and stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)


def _pipe_chunks(pipe: io.BufferedReader) -> Iterator[bytes]:
    """Yield whole chunks from a pipe that keeps up, and from a slow one what has come so far."""
    watch = select.poll()
    watch.register(pipe, select.POLLIN)
    chunk, deadline = bytearray(pipe.read(_HEAD)), time.monotonic() + _PATIENCE
    while True:
        left = deadline - time.monotonic()
        if chunk and (len(chunk) >= _CHUNK or left < 0 or not watch.poll(1000 * left)):
            yield bytes(chunk)
            chunk, deadline = bytearray(), time.monotonic() + _PATIENCE
        if not (piece := pipe.read1(_CHUNK)):
            break
        chunk += piece
    if chunk:
        yield bytes(chunk)


class _Stream(io.RawIOBase):
    """Chunks as a file, for the decompressors."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = chunks, io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        data = self._current.read(size)
        while len(data) < size and (chunk := next(self._chunks, b"")):
            self._current = io.BytesIO(chunk)
            data += self._current.read(size - len(data))
        return data


def write_file(path: Path, content: bytes, *, in_place: bool = False) -> None:
    """Write a file, compressed as its suffix says or, if it is changed `in_place`, as it was."""
    head = next(_stored_chunks(path, name_of(path)), b"") if in_place else b""
    for magic, suffix, module in _COMPRESSIONS.values():
        if re.match(magic, head) if in_place else path.suffix.lower() == suffix:
            content = module.compress(content)
    with write_atomically(path) as file:
        file.write(content)


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is complete and on the disk."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"Give the path to write to, not {brief(path)}.")
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name[:40]}.{os.urandom(4).hex()}.part"
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe must not be replaced
            with open(path, "wb") as file:
                yield file
            return
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
