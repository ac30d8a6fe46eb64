"""Files as text, however they were compressed and encoded."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from ..core._errors import InputError
from ..core._files import read_bytes

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_text(path: Path) -> str:
    """Return the text of a file."""
    return decode(read_bytes(path), path)


def decode(data: bytes, path: Path) -> str:
    """Decode a Unicode or Windows-1252 file, and end its lines in LF."""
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
