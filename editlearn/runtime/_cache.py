"""Keeping compiled kernels on disk, such that no stale or damaged one is ever run."""

from __future__ import annotations

import inspect
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba.core.serialize import dumps

from ._jit import Kernel
from ._sources import checksum

_CONSTANT = int, float, complex, str, bytes, np.generic, np.dtype, type(None)


def keep_on_disk(dispatcher: Any, *settings: object) -> None:
    """Cache a kernel where possible; other `settings` of the build get another file."""
    function = dispatcher.py_func
    # numba names the cache file after the function, and watches only that function's own file.
    # With a digest in the name, a change that comes from another file also forces a fresh build.
    function.__qualname__ += f"_{_digest(function, settings):08x}"
    try:
        dispatcher.enable_caching()
    except (RuntimeError, OSError):  # no writable cache folder, as in a read-only installation
        return
    stamp = numba.__version__, checksum(inspect.getfile(function))
    dispatcher._cache._cache_file = _CheckedFiles(dispatcher._cache._cache_file, stamp)


class _CheckedFiles:
    """Stands before numba's cache files, so that a fault in them costs only a compilation.

    Each entry says what it was built for, since the index can name the wrong one: numba writes
    the index first, and two processes can give one name to different entries.
    """

    def __init__(self, files: Any, stamp: object) -> None:
        self._files, self._stamp = files, stamp

    def load(self, key: object) -> Any:
        try:
            if entry := self._files.load(key):
                built_for, code = pickle.loads(zlib.decompress(entry))
                return code if built_for == self._label(key) else None
        except Exception:  # a damaged pickle can raise anything
            self.flush()
        return None

    def save(self, key: object, code: object) -> None:
        entry = zlib.compress(dumps((self._label(key), code)), level=0)  # for its checksum
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            self._files.save(key, entry)

    def flush(self) -> None:
        with suppress(OSError):
            self._files.flush()

    def _label(self, key: Any) -> object:
        return self._stamp, key, _fields(key[0])


def _fields(kinds: Iterable[Any]) -> list[object]:
    """List the fields of named tuples among the arguments, whose order numba's key leaves out."""
    tuples = (kind for kind in kinds if isinstance(kind, numba.types.BaseTuple))
    return [(getattr(kind, "fields", None), _fields(kind)) for kind in tuples]


def _digest(function: Callable[..., Any], settings: object) -> int:
    """Digest the constants of each module that `function` can reach, and the others' source."""
    package = function.__module__.partition(".")[0]
    reached = [function.__globals__]
    constants = []
    for module in reached:  # which grows meanwhile
        for name, value in module.items():
            if name.startswith("__"):
                continue
            if inspect.ismodule(value) and value.__name__.partition(".")[0] == package:
                source = vars(value)
            elif isinstance(value, Kernel) or "_numba_type_" in getattr(value, "__dict__", ()):
                source = inspect.unwrap(value).__globals__
            else:
                constants += [(name, part) for part in _frozen(value)]
                continue
            if not any(source is known for known in reached):
                reached.append(source)
    sources = [checksum(module.get("__file__", "")) for module in reached[1:]]
    return zlib.crc32(repr([settings, constants, sources]).encode())


def _frozen(value: object) -> Iterator[object]:
    """Yield what numba would copy into compiled code from a global of this value."""
    if isinstance(value, _CONSTANT):
        yield value
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, zlib.crc32(value.tobytes())
    elif isinstance(value, tuple):
        yield [part for member in (type(value), *value) for part in _frozen(member)]
    elif isinstance(value, type):  # a type of number, or a named tuple
        yield value.__name__, getattr(value, "_fields", None)
