"""The scores of local alignment: log-odds for pairs of symbols, and two penalties for gaps."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ..._errors import InputError, brief, check_number
from ...core._encoded import Encoded
from ...core._matrices import as_scores
from ...core._state import is_number, needed, require, stored
from ...core._table import EMPTY, Table, lookup_all
from ...runtime._advice import advice, option
from ...runtime._arrays import Array
from .._nucleotides import are_mostly_bases

BLASTN = {"matrix": (2, -3), "gap_open": 5, "gap": 2}
BLASTP = {"matrix": "BLOSUM62", "gap_open": 11, "gap": 1}
_RESIDUES = frozenset("ACDEFGHIKLMNPQRSTVWYBZXUOJ*")
_ODD_SHARE = 0.1  # of other signs, which BLOSUM62 then refuses by name


def usual_scores(items: Encoded) -> dict[str, Any]:
    """Return the arguments of `Scores.of` for some sequences: blastp's or else blastn's."""
    heads = (items.item(k)[:500] for k in range(min(len(items), 200)))
    letters = [letter for head in heads for letter in items.spell(head)]
    odd = [letter for letter in letters if letter not in _RESIDUES]
    are_residues = len(odd) <= _ODD_SHARE * len(letters) and " " not in odd
    return BLASTP if are_residues and not are_mostly_bases("".join(map(str, letters))) else BLASTN


def _is_penalty(value: Any) -> bool:
    return is_number(value) and value >= 0


@stored(
    alphabet=needed("alphabet", tuple),
    matrix=needed("matrix", np.ndarray, "ss"),
    gap=needed("gap", _is_penalty),
    gap_open=needed("gap_open", _is_penalty),
    outside=needed("outside", tuple | None),
)
@dataclass(frozen=True, eq=False)
class Scores:
    """A gap of k symbols scores ``-(gap_open + k * gap)``."""

    alphabet: tuple[Hashable, ...]
    matrix: Array
    gap: float
    gap_open: float
    outside: tuple[float, float] | None  # a match and a mismatch of other symbols; None refuses

    @classmethod
    def of(cls, matrix: Any, gap: float, gap_open: float, unknown: Any = "error") -> Scores:
        """Check and read the arguments of `LocalAlignment`."""
        gaps = check_number("gap, a penalty,", gap), check_number("gap_open, a penalty,", gap_open)
        outside = None
        if not (isinstance(unknown, str) and unknown == "error"):
            outside = (-check_number('unknown (unless "error")', unknown),) * 2
        if not isinstance(matrix, tuple | list) or not all(isinstance(s, Real) for s in matrix):
            alphabet, values = as_scores(matrix)
            return cls(tuple(alphabet), values, *gaps, outside)
        if len(matrix) != 2 or not 0 < matrix[0] < math.inf or not matrix[1] < matrix[0]:
            raise InputError(
                f"matrix is {brief(matrix)}. Give the positive score of a match and the lower one "
                "of a mismatch, such as (2, -3)."
            )
        return cls((), np.zeros((0, 0)), *gaps, (float(matrix[0]), float(matrix[1])))

    def _check_stored(self, axes: Any) -> None:
        size, others = len(set(self.alphabet)), np.array(self.outside or (0, 0), float)
        require(self.matrix.shape == (size, size), "the scores do not fit their alphabet")
        is_valid = others.shape == (2,) and np.all(np.append(self.matrix, others) < math.inf)
        require(is_valid and size == len(self.alphabet), "the scores are invalid")

    @property
    def gaps(self) -> tuple[float, float]:
        """The penalties of a gap's first symbol, and of each later one."""
        return float(self.gap_open + self.gap), float(self.gap)

    @cached_property
    def table(self) -> Table:
        """The scores by the codes of `translate`."""
        same, other = map(float, self.outside or (0, 0))
        core = np.pad(self.matrix.astype(float), (1, 0), constant_values=other)
        return Table.dense(core, other)._replace(same=same)

    @property
    def values(self) -> Array:
        """Every score that a pair of symbols can have."""
        return np.append(self.matrix, self.outside or ())

    def scaled(self, factor: float) -> Scores:
        """Return the same scores in another unit."""
        outside = self.outside and (factor * self.outside[0], factor * self.outside[1])
        gap, gap_open = factor * self.gap, factor * self.gap_open
        return Scores(self.alphabet, factor * self.matrix, gap, gap_open, outside)

    def listing(self, symbols: list[Hashable]) -> Scores:
        """Return the same scores, with a row and a column for these symbols too."""
        alphabet = tuple(dict.fromkeys([*self.alphabet, *symbols]))
        codes = np.arange(1, len(alphabet) + 1)
        return replace(
            self, alphabet=alphabet, matrix=lookup_all(self.table, codes[:, None], codes)
        )

    def translate(self, *collections: Encoded) -> list[Array]:
        """Return our code for each code of each collection, refusing symbols that have no score."""
        book = {symbol: code for code, symbol in enumerate(self.alphabet, 1)}
        for items in collections if self.outside is None else ():
            for code, symbol in enumerate(items.symbols, 1):
                if symbol not in book:
                    raise self._refusal(symbol, *items.locate(code))
        return [
            np.array([EMPTY, *(book.setdefault(s, len(book) + 1) for s in items.symbols)], np.int32)
            for items in collections
        ]

    def _refusal(self, symbol: Hashable, item: Any, where: str) -> InputError:
        hint = ""
        if isinstance(symbol, str) and symbol.upper() in self.alphabet:
            hint = advice("Letter case counts. ", "Try --ignore-case. ")
        elif symbol in ("-", ".", "~"):
            hint = advice("Remove the signs of gaps. ", "Try --drop-gaps. ")
        letters = self.alphabet
        is_text = all(isinstance(letter, str) and len(letter) == 1 for letter in letters)
        return InputError(
            item,
            f" has {brief(symbol)}{where}, but the matrix covers only "
            f"{brief(''.join(map(str, letters)) if is_text else letters)}. {hint}"
            f"To align other symbols at a penalty of 1, add {option('unknown', 1)}.",
        )
