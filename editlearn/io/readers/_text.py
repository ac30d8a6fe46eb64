"""Files as lines of text, however they were encoded."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterable, Iterator

from ...core._errors import InputError, TooLargeError, brief
from ...runtime._files import File, name_of, read_bytes

MAX_ITEM = 2**26  # characters in a line, cell or sequence

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WESTERN = "windows-1252"
# What other code pages look like when read as the Western one: whole words of accented letters
# (Cyrillic, Greek, East Asian), or signs inside a word (Central European).
_NOT_WESTERN = re.compile(
    rb"[\xc0-\xff]{4}|[\x80-\xff]{6}|[a-z][\xa3\xa5\xaf\xb3\xb9\xbe\xbf][a-z]"
)


def read_text(file: File) -> str:
    """Return the text of a file."""
    return decode(read_bytes(file), name_of(file))


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Return bytes as text whose lines end in LF."""
    return "\n".join(read_lines([data], name, encoding))


def read_lines(chunks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """Yield what splitting the text at each line end would give, a chunk at a time."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number, rest = 1, ""
    try:
        for piece in _decoded(iter(chunks), name, encoding):
            text = rest + newlines.decode(piece, final=not piece)
            if "\0" in text:
                number += text.count("\n", 0, text.index("\0"))
                raise InputError(f"{name}, line {number}: a NUL byte, so this is not a text file.")
            # Files that were joined have a byte-order mark at the start of each.
            *lines, rest = text.replace("\n\ufeff", "\n").lstrip("\ufeff").split("\n")
            if len(text) > MAX_ITEM:
                for offset, line in enumerate([*lines, rest]):
                    check_length(len(line), name, number + offset)
            number += len(lines)
            yield from lines
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{name}, line {number}: not valid {encoding or getattr(error, 'encoding', 'Unicode')} "
            "text. Save the file as UTF-8, or name its encoding with --encoding (encoding=)."
        ) from None
    yield rest.removesuffix("\x1a")


def check_length(length: int, name: str, line: int) -> None:
    """Refuse a line or an item that is too long."""
    if length > MAX_ITEM:
        raise TooLargeError(
            f"{name}, line {line}: over {MAX_ITEM:,} characters in one line or item. Split it."
        )


def check_encoding(encoding: str | None) -> None:
    """Refuse a name that is not that of a text encoding."""
    try:
        "a".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{brief(encoding)} is no encoding. Give one such as cp1251.") from None


def _decoded(chunks: Iterator[bytes], name: str, fallback: str | None) -> Iterator[str]:
    """Yield pieces of text, of which only the last is empty."""
    chunk = next(chunks, b"")
    if not (encoding := _wide_encoding(chunk, fallback)):
        while chunk and chunk.isascii():  # which leaves the question open
            yield chunk.decode()
            chunk = next(chunks, b"")
        chunk += (following := next(chunks, b""))
        encoding = _narrow_encoding(chunk, not following, name, fallback)
    decoder = codecs.getincrementaldecoder(encoding)()
    while chunk:
        yield from filter(None, [decoder.decode(chunk)])
        chunk = next(chunks, b"")
    yield from filter(None, [decoder.decode(b"", final=True)])
    yield ""


def _wide_encoding(data: bytes, given: str | None) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    if given and codecs.lookup(given).name.startswith(("utf", "iso2022")):
        return given
    head = data[:64]
    if len(head) > 3 and any(head[1::2]) != any(head[::2]):
        return "utf-16-le" if head[0] else "utf-16-be"
    return None


def _narrow_encoding(data: bytes, is_all: bool, name: str, fallback: str | None) -> str:
    try:
        codecs.utf_8_decode(data, "strict", is_all)
    except UnicodeDecodeError:
        if fallback:
            return fallback
        # A file with well-formed multibyte characters is damaged UTF-8, not a code page.
        if data.decode("utf-8", "ignore").isascii():
            if b"\0" not in data and (odd := _NOT_WESTERN.search(data)):
                raise InputError(
                    f"{name} is not UTF-8, and in {_WESTERN} it would hold "
                    f"{odd[0].decode(_WESTERN, 'replace')!r}. Name its code page with --encoding "
                    "(encoding=), such as cp1250, cp1251 or cp1252."
                ) from None
            return _WESTERN
    return "utf-8"
