"""The type of arrays in annotations, and some arrays of indices. No numba is imported here."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def owners_of(offsets: Array) -> Array:
    """Return the run that each entry lies in, given where the runs start and the last ends."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def numbered(keys: Iterable[Hashable], book: dict[Any, int] | None = None) -> Array:
    """Number keys from 0 as they first come. A `book` of those met before gains the new ones."""
    book = {} if book is None else book
    return np.array([book.setdefault(key, len(book)) for key in keys], np.intp)


def firsts_of(keys: Iterable[Hashable]) -> Array:
    """Give each key the index of the first that equals it."""
    firsts: dict[Hashable, int] = {}
    return np.array([firsts.setdefault(key, k) for k, key in enumerate(keys)], np.intp)
