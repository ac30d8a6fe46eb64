"""The sum over all alignments of sequences with affine gaps."""

from __future__ import annotations

import math

from ..core._encoded import Encoded
from ..runtime._arrays import Array
from ._lanes import AffineSumLanes, Lanes
from ._sums import Sums
from .kernels import _affine_sums as _affine_sum_kernels


class AffineSums(Sums):
    """Has the expected number of openings at ``counts[0, 0]``, in place of terminations.

    Every count is then the derivative of the score in a cost, with [0, 0] for `gap_open`.
    """

    pair_speed = 2e8

    @property
    def _longest_short(self) -> int:
        return 512  # the whole table is kept

    def _lanes_of(self, sources: Encoded, targets: Encoded, matrix: Array) -> Lanes:
        return AffineSumLanes(sources, targets, matrix, self.costs.gap_open)

    def _short_logs(self, first: Array, second: Array, weights: Array, counts: Array) -> Array:
        w = math.exp(-self.costs.gap_open)
        return _affine_sum_kernels.scaled_sums(
            *self.strings, first, second, self._weights, w, self.code_count, weights, counts
        )
