"""The two decorators that compile our kernels."""

from __future__ import annotations

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

from ._simd import VECTOR_BYTES

Function = TypeVar("Function", bound=Callable[..., Any])

# IEEE division, not ZeroDivisionError. Never fastmath: forbidden edits cost inf.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a serial function that Python calls, and cache it on disk where possible."""
    # numba names the cache file after the function, and watches only that function's own file.
    # With a digest in the name, an edit to a helper in another file also forces a fresh build.
    function.__qualname__ += f"_{_digest(function):08x}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder, as in a read-only installation
        return numba.njit(**_OPTIONS)(function)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that LLVM inlines into them."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(
        function
    )


def _digest(function: Callable[..., Any]) -> int:
    """Digest the build options and every file whose compiled code `function` can reach."""
    files = {str(Path(__file__).with_name("_simd.py")), __file__}
    pending = [function]
    while pending:
        for value in pending.pop().__globals__.values():
            if numba.extending.is_jitted(value) and inspect.getfile(value.py_func) not in files:
                files.add(inspect.getfile(value.py_func))
                pending.append(value.py_func)
    files.discard(inspect.getfile(function))
    options = VECTOR_BYTES, numba.config.BOUNDSCHECK
    return zlib.crc32(repr([options, sorted(map(_checksum, files))]).encode())


@cache
def _checksum(path: str) -> int:
    try:
        return zlib.crc32(Path(path).read_bytes())
    except OSError:  # a frozen application has no source to edit
        return 0
