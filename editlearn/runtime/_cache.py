"""Keeping compiled kernels on disk, such that no stale or damaged one is ever run."""

from __future__ import annotations

import inspect
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import AppDirs

from .._errors import InputError
from ._files import write_atomically
from ._jit import Kernel, callees
from ._sources import checksum

_CONSTANT = int, float, complex, str, bytes, np.generic, np.dtype, type(None)

# The files that this process has loaded or written, and why any others could not be written.
files: set[Path] = set()
faults: list[str] = []


class DiskCache(NullCache):
    """The compiled forms of one kernel, in a file each that says what it was built from.

    numba's own cache watches only the kernel's source file, ignores a folder that it cannot
    write to, and has an index that processes can spoil for each other.
    """

    def __init__(self, function: Callable[..., Any], settings: object, build: object) -> None:
        """Other `settings` get other files, and another `build` replaces them."""
        source = Path(inspect.getfile(function))
        self._name, self._settings = f"{source.stem}.{function.__name__}", settings
        self._build = numba.__version__, checksum(str(source)), _digest(function), build
        self._folders, self._writable = [], None
        for folder in _folders(source.parent):
            self._folders.append(folder)
            if _make_writable(folder):
                self._writable = folder
                break

    @property
    def cache_path(self) -> Path | None:
        return self._writable

    def load_overload(self, kinds: Any, context: Any) -> Any:
        name, label = self._entry(kinds, context)
        for folder in self._folders:
            try:
                built_for, code = pickle.loads(zlib.decompress((folder / name).read_bytes()))
            except Exception:  # there is no such file, or it is damaged
                continue
            if built_for == label:
                files.add(folder / name)
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, kinds: Any, result: Any) -> None:
        if self._writable is None:
            faults.append(f"Cannot write to {' or '.join(map(str, self._folders))}.")
        elif not result.library.has_dynamic_globals:  # whose addresses hold only in this process
            name, label = self._entry(kinds, result.target_context)
            entry = pickle.dumps((label, dumps(result._reduce())))
            try:
                with write_atomically(self._writable / name) as file:
                    file.write(zlib.compress(entry, level=0))  # for its checksum
                files.add(self._writable / name)
            except InputError as error:
                faults.append(str(error))

    def _entry(self, kinds: Any, context: Any) -> tuple[str, str]:
        """Return the name of the file for some types of arguments, and the label inside it."""
        machine = sys.implementation.cache_tag, context.codegen().magic_tuple()
        key = repr([kinds, _fields(kinds), machine, self._settings])
        return f"{self._name}.{zlib.crc32(key.encode()):08x}.kernel", repr([key, self._build])


def _folders(package: Path) -> Iterator[Path]:
    """Yield the places for a package's kernels. They are read up to the first that is writable."""
    name = f"{package.name}_{zlib.crc32(os.fsencode(package)):08x}"
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, name)
    yield package / "__pycache__"
    yield Path(AppDirs("numba", appauthor=False).user_cache_dir, name)


def _make_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _fields(kinds: Iterable[Any]) -> list[object]:
    """List the fields of named tuples among the arguments, which their types' names omit."""
    tuples = (kind for kind in kinds if isinstance(kind, numba.types.BaseTuple))
    return [(getattr(kind, "fields", None), _fields(kind)) for kind in tuples]


def _digest(function: Callable[..., Any]) -> int:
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
            elif isinstance(value, Kernel) or (inspect.isfunction(value) and value in callees):
                source = inspect.unwrap(value).__globals__
            else:
                constants += [(name, part) for part in _frozen(value)]
                continue
            if not any(source is known for known in reached):
                reached.append(source)
    sources = [checksum(module.get("__file__", "")) for module in reached[1:]]
    return zlib.crc32(repr([constants, sources]).encode())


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
