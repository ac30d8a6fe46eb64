"""Running tiles of work on threads."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing.pool import ThreadPool
from numbers import Integral
from typing import TypeVar

from ._errors import InputError, brief
from ._progress import stage

Tile = TypeVar("Tile")
Result = TypeVar("Result")

TILE_SECONDS = 0.05  # Python notices Ctrl-C only between two tiles
LONG_SECONDS = 0.5


def count_workers(n_jobs: int | None) -> int:
    """Read `n_jobs` as joblib does, which is slow to import and not always needed."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"n_jobs must be None, a number of threads, or -1 for every core, not {brief(n_jobs)}."
        )
    if n_jobs is None and "joblib" not in sys.modules:
        return 1
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    import joblib

    return int(joblib.effective_n_jobs(n_jobs))


def run(
    work: Callable[[Tile], Result],
    tiles: Sequence[Tile],
    seconds: Sequence[float],
    n_jobs: int | None,
    description: str,
) -> Iterator[Result]:
    """Yield ``work(tile)`` for each tile, in order; `seconds` estimates how long each takes.

    The pool lives for one call, so that forked children and concurrent callers are safe. A
    tile that is too long to wait for (one huge pair) also goes to a thread: Ctrl-C then returns
    at once, and leaves that one tile to finish in the background.
    """
    workers = min(count_workers(n_jobs), len(tiles))
    with ExitStack() as stack:
        advance = stack.enter_context(stage(description, sum(seconds)))
        results: Iterator[Result] = map(work, tiles)
        if workers > 1 or max(seconds, default=0) > LONG_SECONDS:
            results = stack.enter_context(ThreadPool(workers)).imap(work, tiles)
        for result, amount in zip(results, seconds, strict=True):
            advance(amount)
            yield result


def run_one(work: Callable[[], Result], seconds: float) -> Result:
    """Call ``work()`` in such a way that Ctrl-C is not kept waiting."""
    if seconds <= LONG_SECONDS:
        return work()
    [result] = run(lambda _: work(), [None], [seconds], 1, "Comparing")
    return result
