"""The decorators of our kernels. numba is imported only when the first of them must be compiled.

Importing it and loading a kernel take most of a second, and compiling one takes longer. So scalar
kernels begin by running their own source in Python, until they have lost about as much time.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper, wraps
from importlib import import_module
from typing import Any, TypeVar, cast

import numpy as np

from ._sources import checksum

Function = TypeVar("Function", bound=Callable[..., Any])

# What kernels may call, with the way to make numba's type for each.
callees: dict[Any, Callable[[], Any]] = {}

# The work that scalar kernels may still do in Python, in steps of about a microsecond.
steps_left: float = 500_000
_STEPS_A_CALL = 30


class LazyModule:
    """A module that is imported when one of its names is first read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # such as doctest and pickle look for
            raise AttributeError(name)
        return getattr(import_module(self._name, __package__), name)


_compiler = LazyModule("._compiler")


class Kernel:
    """A function that Python calls, and that is compiled or loaded from disk at its first call."""

    # As a slot, `__call__` can become numba's dispatcher itself, with no frame of ours between.
    __slots__ = ("__call__", "__dict__")
    __call__: Callable[..., Any]
    __qualname__: str

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, routine(function), updated=())
        self.function, self.dispatcher = function, None
        self.__call__ = self._first_call

    def __reduce__(self) -> str:
        return self.__qualname__

    @property
    def _numba_type_(self) -> Any:
        return self.function._numba_type_  # type: ignore[attr-defined]

    def _first_call(self, *arguments: Any, **named: Any) -> Any:
        global steps_left
        steps_left = 0  # numba is here now
        self.__call__ = _compiler.dispatcher_of(self)
        return self(*arguments, **named)


class _ScalarKernel(Kernel):
    def __init__(
        self, function: Callable[..., Any], steps: Callable[..., float], fixed_types: bool
    ) -> None:
        super().__init__(function)
        self._steps, self._fixed_types = steps, fixed_types

    def _first_call(self, *arguments: Any) -> Any:  # type: ignore[override]
        global steps_left
        if steps_left and fits_python(steps := self._steps(*arguments)):
            steps_left -= steps + _STEPS_A_CALL
            with np.errstate(all="ignore"):
                return _plain(self.function(*arguments))
        result = super()._first_call(*arguments)
        if self._fixed_types:
            self.__call__ = _compiler.entry_point(self, arguments)
        return result


def fits_python(steps: float) -> bool:
    """Tell whether a scalar kernel would run a call of so many steps in Python."""
    return steps + _STEPS_A_CALL <= steps_left


def _plain(result: Any) -> Any:
    """Turn NumPy's scalars into Python's, as numba does."""
    if isinstance(result, tuple):
        return tuple(map(_plain, result))
    return result.item() if isinstance(result, np.generic) else result


def kernel(function: Function) -> Function:
    """Compile a serial function that Python calls, and cache it on disk where possible."""
    return cast(Function, Kernel(function))


def scalar_kernel(
    steps: Callable[..., float], *, fixed_types: bool = False
) -> Callable[[Function], Function]:
    """Make a `kernel` whose source gives the same bits in Python, where small jobs then run.

    `steps` takes the kernel's arguments, and estimates its microseconds in Python. With
    `fixed_types` every call must have the types of the first, which spares looking them up.
    """
    return lambda function: cast(Any, _ScalarKernel(function, steps, fixed_types))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that LLVM inlines into them."""
    return _callee(function, forceinline=True)


def leaf(function: Function) -> Function:
    """Compile a `helper` that counts no references to arrays, which is slow in a hot loop.

    It may neither make an array nor return one, not even a view.
    """
    return _callee(function, forceinline=True, _nrt=False)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call, and that is too large to inline."""
    return _callee(function)


def intrinsic(definition: Callable[..., Any], in_python: Callable[..., Any] | None = None) -> Any:
    """Define an operation of kernels in LLVM's terms, as `numba.extending.intrinsic` does."""

    @wraps(_noted(definition))
    def operation(*arguments: Any) -> Any:
        if in_python is None:
            raise NotImplementedError(f"{definition.__name__} exists only in compiled code.")
        return in_python(*arguments)

    callees[operation] = lambda: _compiler.intrinsic_type(definition)
    return operation


def _callee(function: Function, **options: bool) -> Function:
    callees[_noted(function)] = lambda: _compiler.callee_type(function, options)
    return function


def _noted(function: Function) -> Function:
    """Take the checksum of a function's file now: by the time we compile, it may have changed."""
    checksum(function.__code__.co_filename)
    return function
