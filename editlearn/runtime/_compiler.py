"""Handing the functions that `_jit` has marked to numba, which compiles them in its usual way.

This module and `_cache` attach to private parts of numba's dispatcher, which is why
pyproject.toml bounds numba's version. `test_jit` and `test_kernels` in tests/core cover them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target

from . import _jit, _vector_type  # noqa: F401 (which teaches numba our vectors)
from ._cache import DiskCache
from ._processor import FEATURES
from ._progress import compiling
from ._sources import checksum

# IEEE division, not ZeroDivisionError. Never fastmath: forbidden edits cost inf.
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SETTINGS = FEATURES, numba.config.BOUNDSCHECK
_PARTS = "_compiler", "_jit", "_processor", "_vector_type"
_BUILD = [checksum(str(Path(__file__).with_name(f"{part}.py"))) for part in _PARTS]


@global_compiler_lock
def dispatcher_of(kernel: _jit.Kernel) -> Any:
    """Return what compiles, caches and runs a kernel."""
    if kernel.dispatcher is None:
        dispatcher = _dispatcher(kernel.function, {})
        dispatcher._compiler.compile = _compiling()(dispatcher._compiler.compile)
        dispatcher._cache = DiskCache(kernel.function, _SETTINGS, _BUILD)
        kernel.dispatcher = dispatcher
    return kernel.dispatcher


def entry_point(kernel: _jit.Kernel, arguments: tuple[Any, ...]) -> Any:
    """Return a kernel's compiled code for the types of some arguments."""
    return dispatcher_of(kernel).compile(tuple(map(numba.typeof, arguments)))


def callee_type(function: Callable[..., Any], options: dict[str, bool]) -> Any:
    """Return the type by which numba knows a function that only kernels call."""
    # Unless it is told to count references, a function does as its first caller does.
    dispatcher = _dispatcher(function, {"no_cpython_wrapper": True, "_nrt": True} | options)
    vars(function)["dispatcher"] = dispatcher  # which the type does not keep alive
    return dispatcher._numba_type_


def intrinsic_type(definition: Callable[..., Any]) -> Any:
    """Return the type by which numba knows an operation that is written in LLVM's terms."""
    operation = numba.extending.intrinsic(definition)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(operation)


def _dispatcher(function: Callable[..., Any], options: dict[str, bool]) -> Any:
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
def _compiling() -> Iterator[None]:
    """Surround the compilation of a kernel. Loading one needs none of this."""
    with compiling():
        for function, make_type in list(_jit.callees.items()):
            if not hasattr(function, "_numba_type_"):
                function._numba_type_ = make_type()
        yield


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """Lift NUMBA_DISABLE_JIT for one compilation, in which numba builds its own parts too."""
    with global_compiler_lock:
        before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = before
