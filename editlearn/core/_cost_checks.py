"""Checks of the arguments that costs are made from."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._errors import InputError, InputTypeError, brief, check_number
from ..runtime._arrays import Array
from ._items import is_missing


def check_cost(name: str, cost: object) -> float:
    """Return a cost, which may be infinite."""
    return check_number(name, cost, infinite=True)


def number_symbols(alphabet: Iterable[Hashable]) -> dict[Hashable, int]:
    """Return the code of each symbol, from 1."""
    if isinstance(alphabet, bytes | bytearray):
        alphabet = alphabet.decode("latin-1")
    elif isinstance(alphabet, np.ndarray):
        alphabet = alphabet.tolist()
    elif isinstance(alphabet, set | frozenset) or not isinstance(alphabet, Iterable):
        raise InputTypeError(
            f"The alphabet must list its symbols in the matrix's order, not be {brief(alphabet)}."
        )
    codes: dict[Hashable, int] = {}
    for symbol in alphabet:
        if type(symbol) is not str and (not isinstance(symbol, Hashable) or is_missing(symbol)):
            raise InputError(
                f"The alphabet has {brief(symbol)}, which cannot be a symbol. List hashable "
                "symbols, and leave out the empty one: it is always index 0 of the matrix."
            )
        if symbol in codes:
            raise InputError(f"The alphabet has {brief(symbol)} twice; list each symbol once.")
        codes[symbol] = len(codes) + 1
    return codes


def check_matrix(matrix: ArrayLike, alphabet: tuple[Hashable, ...]) -> Array:
    """Return a copy of a matrix that fits the alphabet."""
    try:
        values = np.array(matrix, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"The cost matrix must be a square table of numbers: {error}") from None
    scores = (
        " Costs say how bad an edit is; a score matrix such as BLOSUM62 must be converted first."
        if np.any(values < 0)
        else ""
    )
    size = len(alphabet) + 1
    if values.shape != (size, size):
        raise InputError(
            f"The cost matrix has shape {values.shape}, but {size - 1} symbols need "
            f"({size}, {size}): row and column 0 are the empty symbol.{scores}"
        )
    if not np.all(values >= 0):
        a, b = np.argwhere(~(values >= 0))[0]
        names = (None, *alphabet)
        raise InputError(
            f"The cost of {brief(names[a])} -> {brief(names[b])} (matrix[{a}, {b}]) is "
            f"{values[a, b]}. Costs cannot be negative or NaN; inf forbids an edit.{scores}"
        )
    return values


def check_edits(costs: Mapping[Any, float], symmetric: bool) -> dict[tuple[Any, Any], float]:
    """Return the listed edits, with their reverses if `symmetric`."""
    if not isinstance(costs, Mapping):
        raise InputTypeError(f"Give a dict such as {{('a', 'b'): 0.5}}, not {brief(costs)}.")
    listed: dict[tuple[Any, Any], float] = {}
    for edit, value in costs.items():
        if not isinstance(edit, tuple) or len(edit) != 2 or edit == (None, None):
            raise InputError(
                f"The key {brief(edit)} is not an edit. Write (source, target), "
                "(source, None) for a deletion or (None, target) for an insertion."
            )
        cost = check_cost(f"The cost of {brief(edit[0])} -> {brief(edit[1])}", value)
        for key in (edit, edit[::-1]) if symmetric else (edit,):
            if listed.setdefault(key, cost) != cost:
                raise InputError(
                    f"{brief(edit)} and its reverse have different costs; "
                    "list only one of them, or pass symmetric=False."
                )
    return listed
