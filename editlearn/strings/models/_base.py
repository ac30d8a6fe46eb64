"""What an edit model of sequences must answer, and what it may answer faster."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import DTypeLike

from ..._errors import InputError
from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._options import FreeEnds
from ...core._scorer import LowerBound, PricedScorer, SumScorer
from ...runtime._arrays import Array
from ...runtime._tiled import Tiled
from .._encoding import CodedPairs
from .._script import Steps
from ..unit._shortcut import WordRoute, no_route
from ..weighted._lane_tables import Lanes, Sides


class EditModel(ABC):
    """Which alignments there are and what they cost, with the routes that find the cheapest.

    `distance` and `trace` are enough for every verb, thread, search and cluster. They take two
    arrays of the costs' codes, all below `code_count`. Every other route must give the same bits.
    """

    pair_speed = Tiled.pair_speed
    is_reversible = False  # whether symmetric costs make the distance of whole items symmetric
    is_bounded = False  # whether it is at least the plain edit distance under the costs' matrix
    is_plain = False  # whether it is just that distance

    def __init__(self, costs: EditCosts, free_ends: FreeEnds | None) -> None:
        self.costs, self.free_ends = costs, free_ends

    @abstractmethod
    def distance(self, x: Array, y: Array, code_count: int) -> float:
        """Return the cost of the cheapest alignment."""

    @abstractmethod
    def trace(self, x: Array, y: Array, code_count: int) -> Steps:
        """Return the cheapest alignment."""

    def distances(self, pairs: CodedPairs) -> Array:
        """Return the distance of each pair."""
        return np.array([self.distance(x, y, pairs.code_count) for x, y in pairs.each()], float)

    def partners(self, pairs: CodedPairs) -> Array:
        """Answer `MappingScorer.partners`."""
        places = [self.trace(x, y, pairs.code_count).places for x, y in pairs.each()]
        i, j = np.vstack([np.zeros((0, 2), np.int64), *places]).T
        return j[i >= 0]

    def lanes(self, sides: Sides, dtype: DTypeLike) -> Lanes | None:
        """Return a way to fill blocks of a matrix with a pair in each lane, if there is one."""
        return None

    def lower_bound(self, scorer: PricedScorer) -> LowerBound | None:
        """Return plain costs for search to screen a scorer's pairs with."""
        bound = LowerBound(scorer, is_tight=self.is_plain, free_ends=self.free_ends)
        return bound if self.is_bounded else None

    def word_route(self) -> WordRoute:
        """Return a short cut for one pair of short texts, with no free end."""
        return no_route

    def seconds_if_long(self, heights: Array, widths: Array) -> float | None:
        """Estimate a block's time a pair at a time, if some are long enough for a faster route."""
        return None

    def sums(self, sources: Encoded, targets: Encoded, end_cost: float) -> SumScorer:
        """Return the sum over all alignments, which EM and `EditNCA` learn from."""
        raise InputError("These costs have no sum over alignments. Learn with GESL.")
