"""Running tiles of work on threads, and stopping them."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from numbers import Integral
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from .._errors import InputError, brief
from ._arrays import Array
from ._progress import stage

Tile = TypeVar("Tile")
Result = TypeVar("Result")
Timed = Iterable[tuple[Tile, float]]  # tiles, each with a rough estimate of its seconds

TILE_SECONDS = 0.05  # Python notices Ctrl-C only between two tiles
LONG_SECONDS = 0.5
_AHEAD = 8  # tiles under way for each thread: their results wait in memory for their turn

# In a thread of one of our pools, `stop` is that pool's flag. Within `keep_threads`, `kept` holds
# the idle pools, by process and size: a forked child has none of its parent's threads.
_thread = threading.local()
_NEVER = np.zeros(1, np.uint8)


class _Abandoned(Exception):
    """Unwinds a tile whose result nobody waits for."""


def stop_flag() -> Array:
    """Return an array whose only entry turns 1 when the caller of this tile has gone.

    A kernel that can run for long tests it now and then, and returns early. Its result is then
    meaningless, so `checkpoint` must come before any use of it.
    """
    return getattr(_thread, "stop", _NEVER)


def checkpoint() -> None:
    """End the current tile if its caller has gone, as after Ctrl-C."""
    if stop_flag()[0]:
        raise _Abandoned


def check_jobs(n_jobs: int | None) -> None:
    """Refuse an `n_jobs` that joblib would not take."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"n_jobs must be None, a number of threads, or -1 for every core, not {brief(n_jobs)}."
        )


def count_workers(n_jobs: int | None) -> int:
    """Read `n_jobs` as joblib does, which is slow to import and not always needed."""
    check_jobs(n_jobs)
    if n_jobs is None and "joblib" not in sys.modules:
        return 1
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    import joblib

    if hasattr(joblib.parallel.get_active_backend()[0], "client"):
        return 1  # Dask would count the cores of the whole cluster, and these threads are local
    return int(joblib.effective_n_jobs(n_jobs))


def on_threads(
    work: Callable[[Tile], Result], tiles: Timed[Tile], workers: int
) -> Iterator[tuple[Result, float]]:
    """Yield ``work(tile)`` and its estimate for each tile, in order, taking few tiles ahead.

    A pool serves one call at a time, so that concurrent callers are safe. A tile that is too long
    to wait for (one huge pair) goes to a thread even if there is one worker: Ctrl-C then returns
    at once, and the tile ends at its next `checkpoint`.
    """
    tiles = iter(tiles)
    first = list(islice(tiles, workers))
    if len(first) > 1:
        with _pool(work, workers) as submit:
            started = ((submit(tile), seconds) for tile, seconds in chain(first, tiles))
            for task, seconds in ahead(started, _AHEAD * workers):
                yield _wait_for(task), seconds
        return
    with ExitStack() as stack:
        aside = None
        for tile, seconds in chain(first, tiles):
            checkpoint()
            if seconds <= LONG_SECONDS or hasattr(_thread, "stop"):
                yield run_here(work, tile), seconds
            else:
                aside = aside or stack.enter_context(_pool(work, 1))
                yield _wait_for(aside(tile)), seconds


def ahead(items: Iterator[Result], count: int) -> Iterator[Result]:
    """Yield some items, having already drawn the next `count`."""
    window = deque(islice(items, count))
    while window:
        window.extend(islice(items, 1))
        yield window.popleft()


def tracked(
    results: Iterator[tuple[Result, float]], total: float, description: str
) -> Iterator[Result]:
    """Yield results, and move a progress bar by the amount that comes with each."""
    with stage(description, total) as advance:
        for result, amount in results:
            advance(amount)
            yield result


def run(
    work: Callable[[Tile], Result],
    tiles: Sequence[Tile],
    seconds: Sequence[float],
    n_jobs: int | None,
    description: str,
) -> Iterator[Result]:
    """Yield ``work(tile)`` for each tile, in order; `seconds` estimates how long each takes."""
    results = on_threads(work, zip(tiles, seconds, strict=True), count_workers(n_jobs))
    return tracked(results, sum(seconds), description)


def run_one(work: Callable[[], Result], seconds: float) -> Result:
    """Call ``work()`` in such a way that Ctrl-C is not kept waiting."""
    if seconds <= LONG_SECONDS:
        return run_here(work)
    [result] = run(lambda _: work(), [None], [seconds], 1, "Comparing")
    return result


def run_here(work: Callable[..., Result], *arguments: Any) -> Result:
    """Call `work` on this thread, and let Ctrl-C come out as itself.

    If it is pressed during a kernel that returns several arrays, numba meets it while building
    the tuple, and wraps it in a SystemError for each.
    """
    try:
        return work(*arguments)
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise


def _wait_for(task: Future[Result]) -> Result:
    """Wait in short spells: one endless wait would miss a Ctrl-C that came just as it began."""
    while not task.done():
        with suppress(TimeoutError):
            task.exception(timeout=0.1)
    return task.result()


@contextmanager
def keep_threads() -> Iterator[None]:
    """Share threads among the jobs that this thread starts in a block: the steps of a fit."""
    if hasattr(_thread, "kept"):
        yield
        return
    _thread.kept = {}
    try:
        yield
    finally:
        for pool in vars(_thread).pop("kept").values():
            pool.close()


@contextmanager
def _pool(
    work: Callable[[Tile], Result], workers: int
) -> Iterator[Callable[[Tile], Future[Result]]]:
    """Give a function that starts ``work(tile)`` on a thread. Leaving waits for no tile."""
    key = os.getpid(), workers
    pool = getattr(_thread, "kept", {}).pop(key, None) or _Pool(workers)
    try:
        yield partial(pool.submit, work)
    except BaseException:  # its tiles may still be running
        pool.close()
        raise
    if getattr(_thread, "kept", {key: None}).setdefault(key, pool) is not pool:
        pool.close()


class _Pool:
    """Daemon threads, which start as tiles come.

    Python would wait at exit for those of a `ThreadPoolExecutor`, and one that is compiling, or is
    inside another library, reaches no checkpoint for a long time.
    """

    def __init__(self, workers: int) -> None:
        self._workers, self._started = workers, 0
        self._stop = np.zeros(1, np.uint8)
        self._tasks: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()

    def submit(self, work: Callable[[Tile], Result], tile: Tile) -> Future[Result]:
        if self._started < self._workers:
            self._started += 1
            threading.Thread(target=self._serve, name="editlearn", daemon=True).start()
        task: Future[Result] = Future()
        self._tasks.put((task, partial(work, tile)))
        return task

    def close(self) -> None:
        self._stop[0] = 1
        for _ in range(self._started):
            self._tasks.put(None)

    def _serve(self) -> None:
        _thread.stop = self._stop
        for task, work in iter(self._tasks.get, None):
            try:
                checkpoint()
                task.set_result(work())
            except BaseException as error:
                task.set_exception(error)
            del task, work  # an idle thread must not keep a job's arrays
