"""Keeping BLAS and OpenMP to one thread, so that sums do not depend on the machine."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # finding them takes longer than a small fit
_SHARED_POOLS = ("pthreads", "windows")  # their limits hold for the process, not for one thread
_lock = threading.Lock()
_found: list[list[int]] = []  # an entry for each fit under way: the limits before the first


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit both for a while. Of fits that overlap, the last to end lifts the shared limits."""
    libraries = _libraries().lib_controllers
    with _lock:
        before = [library.num_threads for library in libraries]
        _found.append(_found[0] if _found else before)
        _set_limits([1] * len(libraries))
    try:
        yield
    finally:
        with _lock:
            first = _found.pop()
            shared = [getattr(each, "threading_layer", "") in _SHARED_POOLS for each in libraries]
            own = [1 if is_shared else n for is_shared, n in zip(shared, before, strict=True)]
            _set_limits(own if _found else first)


def _set_limits(limits: list[int]) -> None:
    # threadpoolctl lets no other thread change a limit until this one has left a `with`.
    with _libraries().select(user_api=[]).limit():
        for library, limit in zip(_libraries().lib_controllers, limits, strict=True):
            library.set_num_threads(limit)
