"""How much work a fit may do, at an `effort` of 1.

Work is counted in cells and never timed, so that a seed gives one model on any machine. A cell is
one of the plain recurrence on strings; those of trees, graphs and sums count for as much more as
their `pair_speed` is lower.
"""

from __future__ import annotations

import math

from ..core._scorer import Scorer
from ..runtime._tiled import Tiled

# These run on lanes, at tens of thousands of millions of cells a second.
SEARCH = 1e12  # for each item's partners, under unit costs
MATRIX = 4.5e10  # all pairs of a sample: 1,500 strings of about 140 symbols
VALIDATION = 2.5e9  # of one model on one fold
NEIGHBORS = 1.5e8  # of a batch, in a step of descent

# These take a pair at a time.
GRADIENT = 3e7  # in a step of descent
QUICK_GRADIENT = 1.5e6  # in a step of the classifier's descents
LOCAL_DESCENT = 2e9  # in all the gradients of a local alignment
EXPECTATION = 3e8  # in a step of the EM that descent starts from


def pair_cells(scorer: Scorer) -> float:
    """Return the work of an average pair."""
    cells = math.prod(float(extents.mean()) for extents in scorer.extents())
    return cells * Tiled.pair_speed / scorer.pair_speed
