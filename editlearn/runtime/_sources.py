"""Checksums of source files, by which compiled code on disk is known to be current."""

from __future__ import annotations

import zlib
from functools import cache


@cache
def checksum(path: str) -> int:
    """Return the checksum that a source file had when it was first asked for."""
    try:
        with open(path, "rb") as file:
            return zlib.crc32(file.read())
    except OSError:  # a frozen application has no source to edit
        return 0
