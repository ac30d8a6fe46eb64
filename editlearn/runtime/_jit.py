"""The decorators of our kernels. numba is imported only when the first of them must be compiled."""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper, wraps
from importlib import import_module
from typing import Any, TypeVar, cast

from ._sources import checksum

Function = TypeVar("Function", bound=Callable[..., Any])

# What kernels call, with the way to make numba's type for each, until `_compiler` takes them.
callees: list[tuple[Any, Callable[[], Any]]] = []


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
        self.__call__ = _compiler.dispatcher_of(self)
        return self(*arguments, **named)


def kernel(function: Function) -> Function:
    """Compile a serial function that Python calls, and cache it on disk where possible."""
    return cast(Function, Kernel(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, and that LLVM inlines into them."""
    return _callee(function, forceinline=True)


def leaf(function: Function) -> Function:
    """Compile a `helper` that makes no array, and so need not count references to those it gets."""
    return _callee(function, forceinline=True, _nrt=False)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call, and that is too large to inline."""
    return _callee(function)


def intrinsic(definition: Callable[..., Any]) -> Any:
    """Define an operation of kernels in LLVM's terms, as `numba.extending.intrinsic` does."""

    @wraps(_noted(definition))
    def operation(*_: Any) -> Any:
        raise NotImplementedError(f"{definition.__name__} exists only in compiled code.")

    callees.append((operation, lambda: _compiler.intrinsic_type(definition)))
    return operation


def _callee(function: Function, **options: bool) -> Function:
    callees.append((_noted(function), lambda: _compiler.callee_type(function, options)))
    return function


def _noted(function: Function) -> Function:
    """Take the checksum of a function's file now: by the time we compile, it may have changed."""
    checksum(function.__code__.co_filename)
    return function
