"""Where a pen was, as a string of a fixed alphabet: a square, a heading, and pen up or down.

"c4/12" is ink on square c4 of a board of 7 by 7, heading for 12 o'clock. "b2~3" is a lifted pen on
its way to the right, and "d4." is a dot. The constants were chosen on the training rows of the two
sets of strokes in docs/benchmarks.md. Stored models rely on the codes.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from ..runtime._arrays import Array

POINTS = 40
_FILES, _HOURS = "abcdefg", 12
_SIDE = len(_FILES)
_LIFTED = 1, 3, 5  # the only rows and columns for a lifted pen, whose way is not so exact
_WIDTH = 2.6  # of the board, in root mean square distances of the ink from its centre
_STRETCH = 0.3  # how far towards a square a narrow shape is widened
_NARROWEST = 0.2  # of the spread, so that a line's wobble is not taken for its shape
_LEAST = 1.2 / POINTS  # of the whole path, for which even a dot counts
_STILL = 0.25  # of a step: a pen that moves less has no heading


def place_code(paths: Sequence[Array]) -> tuple[str, ...]:
    """Code some strokes, whose points are (row, column) with rows down."""
    places, moves, lifted = resample(paths)
    inked = places if lifted.all() else places[~lifted]
    spreads = inked.std(axis=0)
    if (whole := np.hypot(*spreads)) > 1e-9:
        each = np.sqrt(2) * np.maximum(spreads / whole, _NARROWEST)
        places = (places - inked.mean(axis=0)) / (_WIDTH * whole * each**_STRETCH)
    # Rounded first, so that a line of symmetry stays on one side of a border at any scale.
    board = np.round(_SIDE * (places * (-1, 1) + 0.5), 6)
    fine = np.clip(board, 0, _SIDE - 1).astype(int)
    coarse = np.take(_LIFTED, np.digitize(board, (2.5, 4.5)))
    turns = np.round(np.arctan2(moves[:, 1], -moves[:, 0]) / (2 * np.pi) * _HOURS, 6)
    hours = (np.rint(turns).astype(int) - 1) % _HOURS + 1
    hours[(np.hypot(*moves.T) < _STILL) & ~lifted] = 0
    squares = np.where(lifted[:, None], coarse, fine)
    return tuple(map(_name, *squares.T.tolist(), hours.tolist(), lifted.tolist()))


def resample(paths: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Cut a path into equal steps. Return their middles, their moves, and whether they are lifted.

    The middles are in units of the whole path, from its start, and the moves in those of a step.
    """
    points = np.concatenate([np.r_[path[:1], path] for path in paths])  # so a dot has a segment
    lengths = np.hypot(*np.diff(points, axis=0).T)
    total = lengths.sum() or 1.0
    points, lengths = (points - points[0]) / total, lengths / total
    starts = np.cumsum([0, *(len(path) + 1 for path in paths[:-1])])
    lifted = np.zeros(len(lengths), bool)
    lifted[starts[1:] - 1] = True
    lengths[starts] = np.maximum(_LEAST - np.add.reduceat(lengths * ~lifted, starts), 0)
    reached = np.r_[0, np.cumsum(lengths)]
    wanted = np.linspace(0, reached[-1], 2 * POINTS + 1)
    found = np.transpose([np.interp(wanted, reached, axis) for axis in points.T])
    segments = np.searchsorted(reached, wanted[1::2] + 1e-9) - 1
    return found[1::2], np.diff(found[::2], axis=0) / wanted[2], lifted[segments]


@cache
def _name(row: int, column: int, hour: int, is_lifted: bool) -> str:
    heading = f"{'~' if is_lifted else '/'}{hour}" if hour else "."
    return f"{_FILES[column]}{row + 1}{heading}"


@cache
def meanings() -> dict[str, tuple[complex, complex, bool]]:
    """Return each symbol's place on a board of side 1, its heading, and whether it is lifted."""
    inked = product(range(_SIDE), range(_SIDE), range(_HOURS + 1), [False])
    lifted = product(_LIFTED, _LIFTED, range(1, _HOURS + 1), [True])
    return {
        _name(row, column, hour, is_lifted): (
            complex(column, row) / _SIDE,
            1j * np.exp(-2j * np.pi * hour / _HOURS) if hour else 0j,
            is_lifted,
        )
        for row, column, hour, is_lifted in (*inked, *lifted)
    }
