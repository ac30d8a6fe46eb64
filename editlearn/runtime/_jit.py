"""The decorators that compile our kernels."""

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
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a serial function that Python calls, and cache it on disk where possible."""
    # numba names the cache file after the function, and watches only that function's own file.
    # With a digest in the name, an edit to a helper in another file also forces a fresh build.
    function.__qualname__ += f"_{_digest(function):08x}"
    try:
        return _compile(function, cache=True)
    except RuntimeError:  # no writable cache folder, as in a read-only installation
        return _compile(function)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that LLVM inlines into them."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def leaf(function: Function) -> Function:
    """Compile a `helper` that makes no array, and so need not count references to those it gets."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True, _nrt=False)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call, and that is too large to inline."""
    return _compile(function, no_cpython_wrapper=True)


def _compile(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    # Left alone, numba compiles a function anew for each constant that a kernel passes to it.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: resolve(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return dispatcher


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
