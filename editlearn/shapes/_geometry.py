"""What geometry says of two drawings, before any example is seen."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..core._costs import EditCosts
from ..runtime._arrays import Array
from ._paths import DOWN, LIFTED
from ._places import meanings

_LIFT = _GAP = 0.35  # in sides of the board
_GRID = 2.0**-8  # on which lanes of 8 bits can hold each field


class Prices(NamedTuple):
    """What edits cost, in sides of the board. Chosen as the constants of `_places` were."""

    size: float = 3.0  # for each unit of ln(1 + the difference in log_size)
    directions: float = 0.125  # for a gap, a lift or a turn of 60 degrees
    heading: float = 0.35  # for a turn of 60 degrees in a place

    def costs(self) -> EditCosts:
        """Return the costs of the symbols of each field."""
        place, heading, lifted = _meanings()
        steps = np.arange(len(DOWN + LIFTED))
        turns = _apart(np.exp(0.25j * np.pi * steps), steps >= len(DOWN))
        fields = [
            (DOWN + LIFTED, self.directions * turns, self.directions),
            (meanings(), _apart(place, self.heading * heading, _LIFT * lifted), _GAP),
            (["number"], np.zeros((1, 1)), self.size),
        ]
        alphabet = [(k, symbol) for k, (symbols, _, _) in enumerate(fields) for symbol in symbols]
        gaps = _on_grid(np.array([0, *(fields[k][2] for k, _ in alphabet)]))
        matrix, start = gaps[:, None] + gaps, 1  # no substitution is dearer than its two gaps
        for symbols, substitutions, _ in fields:
            own = slice(start, start := start + len(symbols))
            matrix[own, own] = np.minimum(_on_grid(substitutions), matrix[own, own])
        return EditCosts(alphabet, matrix)


@cache
def stroke_costs() -> EditCosts:
    """Return the costs that geometry gives the records of `stroke_record` and `glyph_record`.

    To exchange two places or directions costs more the further apart they are. Size counts for
    little: twice the size costs about as much as two gaps among the 40 places.

    Returns
    -------
    EditCosts
        They serve as they are, or as the `prior` of `EditNCA`.

    Examples
    --------
    >>> from editlearn import nearest, stroke_record
    >>> known = [stroke_record([(0, 0), (0, 9)]), stroke_record([(0, 0), (8, 0), (3, 9)])]
    >>> nearest([stroke_record([(1, 2), (9, 1), (5, 12)])], known, stroke_costs())[1].tolist()
    [[1]]
    """
    return Prices().costs()


def blurred(reach: float, turn: float) -> dict[Hashable, Array]:
    """Spread each inked symbol over the squares and slopes near its own. A slope has no sense."""
    place, heading, lifted = _meanings()
    slope = np.round(heading**2 / 2, 9)
    _, cells = np.unique(np.c_[place, slope][~lifted], axis=0, return_index=True)
    shares = np.exp(-(_apart(place[~lifted] / reach, slope[~lifted] / turn)[:, cells] ** 2) / 2)
    symbols = [(1, name) for name, (_, _, is_lifted) in meanings().items() if not is_lifted]
    return dict(zip(symbols, shares, strict=True))


def _meanings() -> list[Array]:
    return [*map(np.array, zip(*meanings().values(), strict=True))]


def _apart(*axes: Array) -> Array:
    """Return the Euclidean distances between points, of which some axes may be complex."""
    return np.sqrt(sum(np.abs(np.subtract.outer(1.0 * axis, axis)) ** 2 for axis in axes))


def _on_grid(costs: Array) -> Array:
    return _GRID * np.rint(costs / _GRID)
