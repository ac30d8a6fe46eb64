"""The codes that costs give to the symbols of a job."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from .._errors import InputError, Place, brief
from ..runtime._advice import advice
from ..runtime._arrays import Array

if TYPE_CHECKING:
    from ._costs import EditCosts


class Codebook:
    """The codes of one job: those of the costs' alphabet, then a new one for each other symbol."""

    def __init__(self, costs: EditCosts) -> None:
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
