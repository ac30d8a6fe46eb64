"""The bytes of a file, within a limit."""

from __future__ import annotations

import gzip
import zlib
from pathlib import Path

from ._errors import InputError, TooLargeError

MAX_BYTES = 2**30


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
