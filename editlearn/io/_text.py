"""Files as text, however they were compressed and encoded."""

from __future__ import annotations

import codecs
import gzip
import re
import zlib
from pathlib import Path

from ..core._errors import InputError, TooLargeError

MAX_BYTES = 2**30

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_bytes(path: Path) -> bytes:
    """Return the content of a file, decompressed if it is gzip."""
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            data = bytearray()
            while len(data) <= MAX_BYTES and (chunk := stream.read(2**24)):
                data += chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Get a new copy.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"{path} holds over {MAX_BYTES >> 20:,} MiB of text. Use a sample.")
    return bytes(data)


def read_text(path: Path) -> str:
    """Return the text of a Unicode or Windows-1252 file, with lines that end in LF."""
    data = read_bytes(path)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or a zip archive. Save it as CSV or TSV.")
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "ignore").count("\n") + 1
        raise InputError(
            f"{path}, line {line}: not valid {encoding} text. Save the file as UTF-8."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL byte, so this is not a text file.")
    # Files that were joined have a byte-order mark at the start of each.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:64]
    if len(head) > 3 and not (any(head[1::2]) and any(head[::2])):
        return "utf-16-le" if head[0] else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # A file with well-formed multibyte characters is damaged UTF-8, not a code page.
        if not re.search(r"[^\x00-\x7f]", data.decode("utf-8", "ignore")):
            return "windows-1252"
    return "utf-8"
