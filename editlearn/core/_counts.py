"""How often alignments use each thing that has a cost, and all such things as one vector."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..runtime._arrays import Array


@dataclass(frozen=True)
class Counts:
    """Expected counts. Each is also the derivative of a sum over alignments in one cost."""

    edits: Array  # laid out as the costs' matrix; symbols outside the alphabet are left out
    openings: float = 0.0  # of runs of gaps; counted only if they have a cost
    endings: float = 0.0  # of a sequence, or of a list of children

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            self.edits + other.edits, self.openings + other.openings, self.endings + other.endings
        )

    def flat(self) -> Array:
        """Return the count of each of the costs' parameters."""
        return join_parameters(self.openings, self.edits)


def join_parameters(gap_open: float, matrix: Array) -> Array:
    """Lay out a value for each parameter of some costs, as learners see them."""
    return np.append(gap_open, matrix)


def split_parameters(values: Array) -> tuple[float, Array]:
    """Undo `join_parameters`."""
    return values[0], values[1:].reshape(math.isqrt(len(values) - 1), -1)
