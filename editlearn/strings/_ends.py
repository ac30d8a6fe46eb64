"""Free ends: the source is aligned with a stretch of the target, and the rest costs nothing.

A free start makes ``E[0, j] = 0``, and a free end takes the least ``E[m, j]`` for the result.
Kernels take `free` as a `FreeEnds`, or as None, which compiles them without these cases.
"""

from __future__ import annotations

from ..core._options import FreeEnds
from ..runtime._jit import helper
from ..runtime._simd import Vector


@helper
def starts_free(free: FreeEnds | None) -> bool:
    """Tell whether an alignment may start anywhere in the target."""
    if free is None:
        return False
    return free.start


@helper
def ends_free(free: FreeEnds | None) -> bool:
    """Tell whether an alignment may end anywhere in the target."""
    if free is None:
        return False
    return free.end


@helper
def follow(excess: Vector, gain: Vector, rise: Vector, fall: Vector) -> tuple[Vector, Vector]:
    """Take a step of ``rise - fall`` along the last row, in lanes that hold no negative number.

    `gain` is how far the least E so far lies below ``E[m, 0]``, and `excess` how far the
    current one lies above that least.
    """
    excess = excess + rise
    repaid = min(excess, fall)
    return excess - repaid, gain + (fall - repaid)
