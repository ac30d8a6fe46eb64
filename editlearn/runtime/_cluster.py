"""Running tiles of work on a Dask cluster.

A job's function is pickled once, and each collection in it once for as long as it lives. They go
as tasks, not as scattered data, so the scheduler can rebuild them whichever workers die.
"""

from __future__ import annotations

import io
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any
from weakref import WeakKeyDictionary

from .._errors import InputError, brief
from ._threads import Result, Tile, Timed, ahead, check_jobs
from ._tiled import Reusable

_TASK_SECONDS = 0.5  # long beside the scheduler's millisecond, short enough to cancel
_TASKS_A_CORE = 4
_PIECE_BYTES = 2**23  # Dask warns of larger tasks

# For each collection, the future that holds it on each client.
_sent: WeakKeyDictionary[Reusable, WeakKeyDictionary[Any, Any]] = WeakKeyDictionary()
_inherited: list[Any] = []  # clients that came through a fork, without the thread that runs them


@contextmanager
def connect(address: str) -> Iterator[None]:
    """Send the work of this block to the Dask scheduler at `address`."""
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'editlearn[dask]'.") from None
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answered at {brief(address)}: {error}. Start one with "
            "'dask scheduler', and give the address that it prints."
        ) from None
    with client, joblib.parallel_config("dask"):
        yield


def find_client(n_jobs: int | None) -> Any:
    """Return the Dask client that joblib is set to use, or None if the work is to stay here."""
    check_jobs(n_jobs)
    client, default = _active_client()
    if client is None or (n_jobs or default) == 1 or client in _inherited or _in_task():
        return None
    return client


def on_cluster(
    client: Any, work: Callable[[Tile], Result], tiles: Timed[Tile], total: float
) -> Iterator[tuple[Result, float]]:
    """Yield ``work(tile)`` and its estimate for each tile, in order, as `on_threads` does."""
    threads = client.nthreads()
    places = [worker for worker, count in threads.items() for _ in range(count)] or [None]
    parcels = _send_work(client, work)
    running = set()

    def start(batch: list[tuple[Tile, float]], place: str | None) -> tuple[Any, list[float]]:
        # Unless it is given a hint, Dask keeps every task on the worker that has the parcels.
        hint = {"workers": [place], "allow_other_workers": True} if place else {}
        packed = pickle.dumps([tile for tile, _ in batch])
        future = client.submit(editlearn_tiles, packed, *parcels, pure=False, **hint)
        running.add(future)
        return future, [seconds for _, seconds in batch]

    window = _TASKS_A_CORE * len(places)
    batches = _batches(tiles, min(_TASK_SECONDS, total / window))
    try:
        for future, seconds in ahead(map(start, batches, cycle(places)), max(window, 32)):
            results = future.result()
            running.remove(future)
            yield from zip(results, seconds, strict=True)
    finally:
        for future in running:
            future.release()


class _Parcel:
    """A pickle that each worker opens once, and that travels between workers unopened."""

    def __init__(self, *pieces: bytes) -> None:
        self._data = b"".join(pieces)
        self._contents: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._data,)

    def open(self, *collections: _Parcel) -> Any:
        """Unpickle the contents, given the parcels of the collections that they refer to."""

        class Opener(pickle.Unpickler):
            def persistent_load(self, number: int) -> Any:
                return collections[number].open()

        if self._contents is None:
            self._contents = Opener(io.BytesIO(self._data)).load()
        return self._contents


def editlearn_tiles(tiles: bytes, work: _Parcel, *collections: _Parcel) -> list[Any]:
    """Do one task; Dask shows it under this name."""
    return list(map(work.open(*collections), pickle.loads(tiles)))


def _send_work(client: Any, work: Callable[..., Any]) -> list[Any]:
    """Return the futures of a parcel of `work`, and of each collection that it refers to."""
    import cloudpickle  # type: ignore[import-untyped]

    numbers: dict[Reusable, int] = {}

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return numbers.setdefault(value, len(numbers)) if isinstance(value, Reusable) else None

    Packer(stream := io.BytesIO()).dump(work)
    parcels = [_send(client, stream.getvalue())]
    for items in numbers:
        futures = _sent.setdefault(items, WeakKeyDictionary())
        if client not in futures or futures[client].status in ("cancelled", "error"):
            futures[client] = _send(client, cloudpickle.dumps(items))
        parcels.append(futures[client])
    return parcels


def _send(client: Any, data: bytes) -> Any:
    if len(data) <= _PIECE_BYTES:
        return client.submit(_Parcel, data, pure=False)
    starts = range(0, len(data), _PIECE_BYTES)
    pieces = [client.submit(bytes, data[k : k + _PIECE_BYTES], pure=False) for k in starts]
    return client.submit(_Parcel, *pieces, pure=False)


def _batches(tiles: Timed[Tile], budget: float) -> Iterator[list[tuple[Tile, float]]]:
    batch, spent = [], 0.0
    for tile, seconds in tiles:
        batch.append((tile, seconds))
        spent += seconds
        if spent >= budget:
            yield batch
            batch, spent = [], 0.0
    if batch:
        yield batch


def _active_client() -> tuple[Any, int | None]:
    """Return the client of joblib's backend if it is Dask's, and the default `n_jobs`."""
    if "distributed" not in sys.modules or "joblib" not in sys.modules:
        return None, None
    from joblib.parallel import get_active_backend

    backend, default = get_active_backend()
    return getattr(backend, "client", None), default


def _in_task() -> bool:
    """Tell whether this is a task, which would hold a worker's thread while it waited for more."""
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return False
    return True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.append(_active_client()[0]))
