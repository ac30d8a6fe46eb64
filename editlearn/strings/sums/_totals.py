"""The sum over all alignments of a target with every source, which makes sums probabilities.

It goes by the target's symbols, from the last. What is left weighs ``growth`` times more with each,
and ``bonus`` times more again if the symbol before has no partner, since that gap may go on.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...core._codebook import Codebook
from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._prices import table_of
from ...core._table import EMPTY, lookup_all
from ...runtime._arrays import Array
from ...runtime._jit import scalar_kernel


class Totals(NamedTuple):
    """Of each target, ln of its total; and the bonus of a gap at each of its symbols."""

    logs: Array
    bonuses: Array
    ending: float  # ln of the total of an empty target


def totals_of(targets: Encoded, costs: EditCosts) -> Totals:
    """Sum over all the sources that the costs' alphabet can spell."""
    codes, known = targets.translate(Codebook(costs)), np.arange(len(costs.alphabet) + 1)
    weights = np.exp(-lookup_all(table_of(costs), known[:, None], codes))
    kept = weights[1:].sum(axis=0) + (codes >= len(known))  # another symbol matches for free
    w, extra = math.exp(-costs.gap_open), kept[EMPTY]
    runs = 1 + w * extra / (1 - extra) if extra < 1 else math.inf  # of the source's gaps, or none
    found = _backward(targets.codes, targets.offsets, kept, weights[EMPTY], w, runs)
    return Totals(*found, math.log(runs))


@scalar_kernel(lambda codes, offsets, *_: 3 * len(codes) + len(offsets))
def _backward(
    codes: Array, offsets: Array, kept: Array, lost: Array, w: float, runs: float
) -> tuple[Array, Array]:
    logs, bonuses = np.empty(len(offsets) - 1), np.empty(len(codes))
    for k in range(len(logs)):
        logs[k], bonus = math.log(runs), 1.0
        for j in range(offsets[k + 1] - 1, offsets[k] - 1, -1):
            bonuses[j], gap = bonus, lost[codes[j]] * bonus
            growth = runs * (kept[codes[j]] + w * gap)
            logs[k] += np.log(growth)
            bonus = 1 + (1 - w) * gap / growth
    return logs, bonuses
