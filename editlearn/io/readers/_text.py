"""Files as lines of text, however they were encoded."""

from __future__ import annotations

import codecs
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain

from ..._errors import InputError, TooLargeError, brief
from ...runtime._advice import option

MAX_ITEM = 2**26  # characters in a line, cell or sequence

_UNMARKED = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32", *_UNMARKED)
_ONE_BYTE = (
    "cp1250",
    "cp1251",
    "cp1252",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
    "cp1257",
    "koi8-r",
)
_TWO_BYTES = ("cp932", "cp949", "gb18030", "big5hkscs")
# A few accents fit many code pages about as well, and then the commonest is the likeliest. A sign
# and the next letter, as in "20°C", also make a character of two bytes.
_PRIOR: dict[str | None, float] = {"cp1252": 2, **dict.fromkeys(_TWO_BYTES, 0.05)}


def encoding_of(sample: bytes) -> str | None:
    """Return the likeliest form of Unicode or code page of some bytes; None if they are no text."""
    import chardet

    if b"\0" in sample and len(sample) <= 16:  # too little UTF-16 for chardet
        sample *= 8
    choices = _UNICODE + _ONE_BYTE + _TWO_BYTES
    guesses = chardet.detect_all(sample, True, include_encodings=choices, compat_names=False)
    best = max(guesses, key=lambda guess: guess["confidence"] * _PRIOR.get(guess["encoding"], 1))
    return best["encoding"]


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
        codec = (encoding or "code page") if codec == "charmap" else codec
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
        first = next(re.finditer(rb"\0|[\x80-\xff][\t -\xff]*", chunk))  # to the end of its line
        # chardet would take "BMW" at the start for a bitmap, and DOS's end mark for binary data.
        accented = b"\n" + chunk[max(first.start() - 100, 0) :].removesuffix(b"\x1a")
        found = encoding_of(chunk if b"\0" in chunk or first.start() == 0 else accented)
        # One code page is given for all the files of a command, of which some may be Unicode.
        if given and (found not in _UNICODE or codecs.lookup(given).name in _UNMARKED):
            found = given
        elif found is None:
            raise InputError(f"{name} is not a text file, or not in Unicode. {_advice()}")
        elif found not in _UNICODE and first[0] == first[0].decode(errors="ignore").encode():
            found = "utf-8"  # with damage further down, which is an error and no code page
        elif found not in _UNICODE:
            near = chunk[: first.end()].splitlines()[-1][-len(first[0]) - 20 :][:40]
            page, shown = found.replace("cp125", "Windows-125"), near.decode(found, "replace")
            guess = f"{page} was assumed, as in {brief(shown)}"
            warnings.warn(f"{name} is not UTF-8, so {guess}. {_advice()}", stacklevel=2)
        yield from codecs.iterdecode(chain([chunk], chunks), found)


def _advice() -> str:
    return f"Save it as UTF-8, or name its encoding, such as cp1250, with {option('encoding')}."
