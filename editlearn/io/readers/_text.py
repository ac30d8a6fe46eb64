"""Files as lines of text, however they were encoded."""

from __future__ import annotations

import codecs
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain

from ...core._errors import InputError, TooLargeError, brief
from ...runtime._advice import option

MAX_ITEM = 2**26  # characters in a line, cell or sequence

_UNMARKED = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32", *_UNMARKED)
_CODE_PAGE = "cp1252"  # the only choice, as a few accents cannot tell one code page from another


def encoding_of(sample: bytes) -> str | None:
    """Return the form of Unicode that some bytes are in, or the code page; None if not text."""
    import chardet

    sample *= 1 if len(sample) > 16 else 8  # a few bytes are too little for chardet
    choices = [*_UNICODE, _CODE_PAGE]
    return chardet.detect(sample, include_encodings=choices, compat_names=False)["encoding"]


def read_lines(chunks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """Yield what splitting the text at each line end would give, a chunk at a time."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number, rest = 1, ""
    try:
        for piece in chain(filter(None, _decoded(iter(chunks), name, encoding)), [""]):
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
        codec = getattr(error, "encoding", encoding)
        codec = (encoding or _CODE_PAGE) if codec == "charmap" else codec
        raise InputError(f"{name}, line {number}: not valid {codec} text. {_advice()}") from None
    yield rest.removesuffix("\x1a")


def check_length(length: int, name: str, line: int) -> None:
    """Refuse a line or an item that is too long."""
    if length > MAX_ITEM:
        raise TooLargeError(
            f"{name}, line {line}: over {MAX_ITEM:,} characters in one line or item. Split it."
        )


def _decoded(chunks: Iterator[bytes], name: str, given: str | None) -> Iterator[str]:
    plain = codecs.getincrementaldecoder(given or "ascii")()
    for chunk in chunks:
        if chunk.isascii() and b"\0" not in chunk:  # which leaves the question open
            yield plain.decode(chunk)
            continue
        chunk += next(chunks, b"")
        # The rest of one line settles it, so that damage further down a UTF-8 file is an error.
        line = next(re.finditer(rb"\0|[\x80-\xff][\t -\xff]*", chunk))
        found = encoding_of(chunk if given or b"\0" in chunk else line[0])
        # One code page is given for all the files of a command, of which some may be Unicode.
        is_kept = given and (found not in _UNICODE or codecs.lookup(given).name in _UNMARKED)
        if not (encoding := given if is_kept else found):
            raise InputError(f"{name} is not a text file, or not in Unicode. {_advice()}")
        if encoding == _CODE_PAGE and not given:
            near = chunk[: line.end()].splitlines()[-1][-len(line[0]) - 20 :][:40]
            message = f"Windows-1252 was assumed, as in {brief(near.decode(encoding, 'replace'))}"
            warnings.warn(f"{name} is not UTF-8, so {message}. {_advice()}", stacklevel=2)
        yield from codecs.iterdecode(chain([chunk], chunks), encoding)


def _advice() -> str:
    return f"Save it as UTF-8, or name its encoding, such as cp1250, with {option('encoding')}."
