"""The codes that costs give to the symbols of a job."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Protocol

import numpy as np

from .._errors import InputError, Place, brief
from ..runtime._advice import advice
from ..runtime._arrays import Array
from ._table import EMPTY, Table


class Coded(Protocol):
    """What the modules below `EditCosts` read of it."""

    _codes: dict[Hashable, int]
    _strict: bool
    _table: Table

    @property
    def alphabet(self) -> tuple[Hashable, ...]: ...
    @property
    def gap_open(self) -> float: ...


class Codebook:
    """The codes of one job: those of the costs' alphabet, then a new one for each other symbol."""

    def __init__(self, costs: Coded) -> None:
        self._costs = costs
        self._known = costs._codes
        self._others: dict[Hashable, int] = {}

    def __len__(self) -> int:
        return 1 + len(self._known) + len(self._others)

    @property
    def refused(self) -> list[Hashable]:
        """The symbols met so far that the costs cannot price."""
        return list(self._others) if self._costs._strict else []

    def code(self, symbol: Hashable) -> int:
        """Return the code of one symbol."""
        return self._known.get(symbol) or self._others.setdefault(symbol, len(self))

    def codes(self, symbols: Iterable[Hashable]) -> Array:
        """Return the codes of several symbols."""
        known, others, first = self._known.get, self._others, 1 + len(self._known)
        codes = [known(s) or others.setdefault(s, first + len(others)) for s in symbols]
        return np.array(codes, np.int32)

    def sides(self, symbols: Iterable[Hashable]) -> list[int]:
        """Return the codes of the sides of a user's edits, of which None is the empty symbol."""
        codes = [EMPTY if symbol is None else self.code(symbol) for symbol in symbols]
        if self.refused:
            raise self.refusal(self.refused[0], "The edit", "")
        return codes

    def refusal(self, symbol: Hashable, item: Place | str, where: str) -> InputError:
        """Make the error for a refused symbol."""
        flipped = isinstance(symbol, str) and symbol.swapcase() in self._known
        case = "--ignore-case" if str(symbol).islower() else "--keep-case"
        flag = "--drop-gaps" if symbol in ("-", ".", "~") else case if flipped else ""
        return InputError(
            item,
            f" has {brief(symbol)}{where}, but the costs cover only "
            f"{brief(self._costs.alphabet)}. {'Letter case counts. ' if flipped else ''}",
            advice(
                "Add it to the alphabet, or price other symbols with EditCosts(..., unknown=COST).",
                (f"Try {flag}, or price" if flag else "Price")
                + " other symbols with --unknown COST beside --costs.",
            ),
        )
