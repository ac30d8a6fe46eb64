"""The decorators that compile our kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from ._cache import checksum, keep_on_disk
from ._simd import VECTOR_BYTES

Function = TypeVar("Function", bound=Callable[..., Any])

# IEEE division, not ZeroDivisionError. Never fastmath: forbidden edits cost inf.
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a serial function that Python calls, and cache it on disk where possible."""
    dispatcher = _compile(function)
    keep_on_disk(dispatcher, VECTOR_BYTES, numba.config.BOUNDSCHECK, checksum(__file__))
    return dispatcher


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that LLVM inlines into them."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def leaf(function: Function) -> Function:
    """Compile a `helper` that makes no array, and so need not count references to those it gets."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True, _nrt=False)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call, and that is too large to inline."""
    return _compile(function, no_cpython_wrapper=True)


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    # Our vectors exist only in compiled code, so NUMBA_DISABLE_JIT must not reach the kernels.
    # Under it, `numba.njit` would give back the plain function.
    dispatcher = CPUDispatcher(function, targetoptions=_OPTIONS | options)
    if numba.config.DISABLE_JIT:
        dispatcher.compile = _jit_enabled()(dispatcher.compile)
    # Left alone, numba compiles a function anew for each constant that a kernel passes to it.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: resolve(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return dispatcher


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """Lift NUMBA_DISABLE_JIT for one compilation, in which numba builds its own parts too."""
    with global_compiler_lock:
        before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = before
