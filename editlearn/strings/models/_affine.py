"""Affine gaps: each run of deletions or of insertions costs `gap_open` more."""

from __future__ import annotations

from numpy.typing import DTypeLike

from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._options import FreeEnds
from ...core._scorer import SumScorer
from ...runtime._arrays import Array
from ..sums._scorer import AffineSums
from ..weighted._lane_tables import AffineLanes, Lanes, Sides
from ..weighted._stretch_lanes import AffineStretchLanes
from ._linear import LinearModel


class AffineModel(LinearModel):
    """Gotoh's three states. The kernels of single pairs add them when they get an `opening`."""

    is_plain = False

    def __init__(self, costs: EditCosts, free_ends: FreeEnds | None) -> None:
        super().__init__(costs, free_ends)
        self.opening = costs.gap_open

    def _real_lanes(self, sides: Sides, matrix: Array, dtype: DTypeLike) -> Lanes:
        kind = AffineStretchLanes if self.free_ends else AffineLanes
        return kind(sides, matrix, dtype, self.costs.gap_open)

    def sums(self, sources: Encoded, targets: Encoded, end_cost: float) -> SumScorer:
        return AffineSums(sources, targets, self.costs, end_cost, self.free_ends)
