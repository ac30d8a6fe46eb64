"""Refusal of jobs that cannot fit in memory."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..core._errors import TooLargeError


@cache
def memory_limit() -> int:
    """Return the most bytes that one table may take: half the memory of machine or container."""
    try:
        total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError, OSError):  # Windows has no sysconf
        total = 16 * 2**30
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total // 2


def check_memory(needed: float, what: str, way_out: str, limit: int | None = None) -> None:
    """Refuse a table of `needed` bytes if it is over the limit."""
    limit = memory_limit() if limit is None else limit
    if needed > limit:
        raise TooLargeError(
            f"{what} would take {needed / 2**30:,.1f} GiB, and the limit is "
            f"{limit / 2**30:,.1f} GiB. {way_out}"
        )
