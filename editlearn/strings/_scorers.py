"""The scores of sequences, each sending a tile to the fastest route that can take it."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._options import FreeEnds
from ..core._scorer import LowerBound, MappingScorer, PricedScorer, Scorer
from ..runtime._arrays import Array
from ..runtime._jit import fits_python
from ..runtime._threads import LONG_SECONDS
from ._encoding import CodedPairs, Recoded, Texts, warn_of_tokens
from .weighted._lane_tables import Lanes, Sides

if TYPE_CHECKING:
    from .models._base import EditModel


class StringScorer(PricedScorer):
    """A scorer of two collections of sequences."""

    free_ends: FreeEnds | None

    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts, *rest: Any) -> None:
        super().__init__(sources, targets, costs, *rest)
        if isinstance(sources, Texts) or isinstance(targets, Texts):
            other = targets if isinstance(sources, Texts) else sources
            warn_of_tokens(() if isinstance(other, Texts) else other.symbols, costs)

    @cached_property
    def _recoded(self) -> tuple[Recoded, Recoded]:
        return Recoded(self.sources, self.source_codes), Recoded(self.targets, self.target_codes)

    def _coded(self, first: Array, second: Array) -> CodedPairs:
        """Return some pairs in the costs' codes."""
        (xs, i), (ys, j) = self._recoded[0].pick(first), self._recoded[1].pick(second)
        return CodedPairs(xs, ys, i, j, self.code_count)


class LaneScorer(StringScorer):
    """Fills blocks with lane kernels where it can, and a pair at a time otherwise."""

    @abstractmethod
    def _make_lanes(self, sides: Sides) -> Lanes | None: ...

    @cached_property
    def _lanes(self) -> Lanes | None:
        codes = self.source_codes, self.target_codes
        return self._make_lanes(
            Sides(self.sources, self.targets, *codes, self.table, self.free_ends)
        )

    def block_speed(self) -> float:
        return self._lanes.speed if self._lanes else self.pair_speed


class Distances(LaneScorer, MappingScorer):
    """The edit distance of a model."""

    def __init__(
        self, sources: Encoded, targets: Encoded, model: EditModel, dtype: DTypeLike
    ) -> None:
        super().__init__(sources, targets, model.costs)
        self.model, self.dtype, self.pair_speed = model, dtype, model.pair_speed
        self.free_ends = model.free_ends

    @property
    def is_symmetric(self) -> bool:
        return self.model.is_reversible and not self.free_ends and self._is_reversible

    def lower_bounds(self) -> list[LowerBound]:
        is_exact = np.dtype(self.dtype) == np.float64  # sums in single precision may round down
        return [self._bound] if is_exact and self._bound else []

    @cached_property
    def _bound(self) -> LowerBound | None:
        return self.model.lower_bound(self)

    def pairs(self, first: Array, second: Array) -> Array:
        return self.model.distances(self._coded(first, second))

    def partners(self, first: Array, second: Array) -> Array:
        return self.model.partners(self._coded(first, second))

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        lanes = None if self._is_tiny(rows, columns) else self._lanes
        if not lanes or self._pairs_win(lanes, rows, columns) or not lanes.fill(rows, columns, out):
            Scorer.block(self, rows, columns, out)

    def _make_lanes(self, sides: Sides) -> Lanes | None:
        return self.model.lanes(sides, self.dtype)

    def _is_tiny(self, rows: slice, columns: slice) -> bool:
        """Tell whether Python is done with the pairs before lanes could be loaded."""
        cells = self.sources.extents[rows].sum() * self.targets.extents[columns].sum()
        return fits_python(2 * cells) and np.dtype(self.dtype) == np.float64

    def _pairs_win(self, lanes: Lanes, rows: slice, columns: slice) -> bool:
        """Tell whether lanes would stand idle on long pairs, or keep Ctrl-C waiting."""
        seconds = self.model.seconds_if_long(self.sources.sizes[rows], self.targets.sizes[columns])
        return seconds is not None and lanes.seconds(rows, columns) > min(seconds, LONG_SECONDS)
