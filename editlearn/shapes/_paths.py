"""Paths of a pen as strings of directions, and back. Points are (row, column), with rows down."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from .._errors import InputError, brief
from ..runtime._arrays import Array

STEPS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))  # from the east
DOWN, LIFTED = "01234567", "abcdefgh"
SIZE = 20  # steps along the longer side of a shape's box
_NEARLY_CLOSED = 0.15  # of its length, by which rounded directions may leave an outline open


def code_paths(paths: Sequence[Array], size: int = SIZE) -> str:
    """Draw some paths in turn, lifting the pen from each to the next."""
    extent = np.ptp(np.concatenate(paths), axis=0).max()
    scale = size / extent if extent > 1e-150 else 0.0  # a dot has none
    pieces = [_walk(scale * paths[0])]
    for before, path in pairwise(paths):
        pieces += _lift(scale * (path[0] - before[-1])), _walk(scale * path)
    return "".join(pieces)


def _walk(path: Array) -> str:
    """Return the directions of steps of about 1, of which there is at least one."""
    for step in 0.25, 0.5, 1.0:  # each pass takes out jitter, which would add to the length
        lengths = np.r_[0, np.cumsum(np.hypot(*np.diff(path, axis=0).T))]
        places = np.linspace(0, lengths[-1], max(round(lengths[-1] / step), 1) + 1)
        path = np.transpose([np.interp(places, lengths, axis) for axis in path.T])
    return "".join(DOWN[k] for k in _directions(np.diff(path, axis=0)))


def _lift(way: Array) -> str:
    """Head for a place anew at each step, so as to end near it."""
    steps = ""
    for _ in range(max(round(np.hypot(*way)), 1)):
        steps += LIFTED[direction := _directions(way)]
        way = way - STEPS[direction] / np.hypot(*STEPS[direction])
    return steps


def _directions(moves: Array) -> Array:
    return np.rint(np.arctan2(-moves[..., 0], moves[..., 1]) / (np.pi / 4)).astype(int)


def corners(code: str | Iterable[int]) -> tuple[Array, Array]:
    """Return the points (x, y) of a code, with y upwards, and mark the steps that are drawn."""
    moves = {s: (x, -y) for row in (DOWN, LIFTED) for s, (y, x) in zip(row, STEPS, strict=True)}
    steps = [str(step) for step in code]
    for position, step in enumerate(steps):
        if step not in moves:
            raise InputError(
                f"The code has {brief(step)} at position {position}, but directions are 0 to 7, "
                "or a to h with the pen lifted."
            )
    drawn = np.array([step in DOWN for step in steps], bool)
    ways = np.array([*map(moves.__getitem__, steps)], float).reshape(-1, 2)
    if ways.sum(axis=0).any() or not drawn.all():  # the steps are equal, and not those of pixels
        ways /= np.hypot(*ways.T)[:, None]
        for run in np.split(ways, np.flatnonzero(np.diff(drawn)) + 1):
            if np.hypot(*run.mean(axis=0)) < _NEARLY_CLOSED:
                run -= run.mean(axis=0)
    return np.cumsum(np.r_[[(0, 0)], ways], axis=0), drawn
