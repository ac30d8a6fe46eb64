"""What geometry says of the edits of a drawing, before any example is seen."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..core._costs import EditCosts
from ..runtime._arrays import Array
from ._paths import DOWN, LIFTED
from ._places import meanings

# In sides of the board. Chosen as the constants of `_places` were.
_HEADING = _LIFT = _GAP = 0.35  # of a place: for a turn of 60 degrees, for the pen, and its gap
_STEP = 0.125  # of a direction: the same three
_SIZE = 5.0
_GRID = 2.0**-8  # on which the lanes of 8 bits can hold each field


def stroke_costs() -> EditCosts:
    """Return the costs that geometry gives the records of `stroke_record`.

    To exchange two places or directions costs more the further apart they are. Size counts for
    little: twice the size costs about as much as two gaps in 40 places.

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
    return geometric_costs(_SIZE)


@cache
def geometric_costs(size: float) -> EditCosts:
    """Return `stroke_costs` with some price for the size."""
    place, heading, lifted = map(np.array, zip(*meanings().values(), strict=True))
    steps = np.arange(len(DOWN + LIFTED))
    fields = [
        (DOWN + LIFTED, _STEP * _apart(np.exp(0.25j * np.pi * steps), steps >= len(DOWN)), _STEP),
        (meanings(), _apart(place, _HEADING * heading, _LIFT * lifted), _GAP),
        (["number"], np.zeros((1, 1)), size),
    ]
    alphabet = [(k, symbol) for k, (symbols, _, _) in enumerate(fields) for symbol in symbols]
    gaps = _on_grid(np.concatenate([[0], *([gap] * len(symbols) for symbols, _, gap in fields)]))
    matrix, start = gaps[:, None] + gaps, 1  # fields are never aligned with each other
    for symbols, substitutions, _ in fields:
        own = slice(start, start := start + len(symbols))
        matrix[own, own] = np.minimum(_on_grid(substitutions), matrix[own, own])
    return EditCosts(alphabet, matrix)


def _apart(*axes: Array) -> Array:
    """Return the Euclidean distances between points, of which some axes may be complex."""
    return np.sqrt(sum(np.abs(np.subtract.outer(1.0 * axis, axis)) ** 2 for axis in axes))


def _on_grid(costs: Array) -> Array:
    return _GRID * np.rint(costs / _GRID)
