"""Refusal of jobs that cannot fit in memory."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from .._errors import TooLargeError
from ._advice import advice

# The type of file system, and the file that holds a group's limit.
_CGROUP_V1 = "cgroup", "memory.limit_in_bytes"
_CGROUP_V2 = "cgroup2", "memory.max"


def memory_limit() -> int:
    """Return the most bytes that one table may take: half of what this process may have."""
    return min([_capacity(), *_left_by_ulimit()]) // 2


def check_memory(
    needed: float,
    what: str,
    way_out: str,
    limit: int | None = None,
    *,
    shell: str = "Use fewer or smaller items.",
) -> None:
    """Refuse a table of `needed` bytes if it is over the limit."""
    limit = memory_limit() if limit is None else limit
    if needed > limit:
        raise TooLargeError(
            f"{what} would take {needed / 2**30:,.1f} GiB, and the limit is "
            f"{limit / 2**30:,.1f} GiB. {advice(way_out, shell)}"
        )


@cache
def _capacity() -> int:
    """Return the memory of the machine, or of the container or batch job if that is less."""
    if sys.platform == "linux":  # psutil takes longer to import than a small job to run
        machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        return min([machine, *_cgroup_limits(Path("/proc/self"))])
    import psutil

    return psutil.virtual_memory().total


def _left_by_ulimit() -> Iterator[int]:
    """Yield the room under ``ulimit -v`` and ``-d``, of which libraries alone take a great deal."""
    if sys.platform == "linux":
        import resource

        for kind, used in (resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data"):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                import psutil

                yield max(limit - getattr(psutil.Process().memory_info(), used), 0)


def _cgroup_limits(process: Path) -> Iterator[int]:
    """Yield the limits of a process's control group, v1 or v2, and of the groups around it."""
    for membership in _lines(process / "cgroup"):
        _, controllers, name = membership.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        system, file = _CGROUP_V1 if controllers else _CGROUP_V2
        group = Path(name)
        for mount in _lines(process / "mountinfo"):
            if f" - {system} " in mount:
                root, folder = mount.split()[3:5]  # a container mounts only its own subtree
                inner = group.relative_to(root) if group.is_relative_to(root) else Path()
                for level in inner, *inner.parents:
                    yield from (int(n) for n in _lines(folder / level / file) if n.isdigit())


def _lines(path: Path) -> list[str]:
    with suppress(OSError):
        return path.read_text(errors="surrogateescape").splitlines()
    return []
