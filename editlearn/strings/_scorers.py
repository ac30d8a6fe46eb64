"""The scores of sequences, each sending a tile to the fastest kernel that can take it."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

from numpy.typing import DTypeLike

from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._limits import check_memory
from ..core._scorer import Operations, PricedScorer, ScriptScorer
from ..core._table import EMPTY, Array, lookup_all
from . import _bit_kernels, _pair_kernels
from ._encoding import Strings, Texts, warn_of_tokens
from ._lanes import AffineLanes, IntegerLanes, Lanes, RealLanes, UnitLanes

_DENSE_ENTRIES = 2**22
_FEW_TARGETS = 16


def check_table(height: int, width: int, bytes_a_cell: float) -> None:
    """Refuse to align a pair whose table would not fit in memory."""
    what = f"Aligning {height:,} symbols with {width:,}"
    way_out = "Compare shorter pieces; the distance alone needs no such table."
    check_memory(float(height) * width * bytes_a_cell, what, way_out)


class _StringScorer(PricedScorer):
    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts, *rest: Any) -> None:
        super().__init__(sources, targets, costs, *rest)
        if isinstance(sources, Texts) or isinstance(targets, Texts):
            other = targets if isinstance(sources, Texts) else sources
            warn_of_tokens(() if isinstance(other, Texts) else other.symbols, costs)

    @cached_property
    def strings(self) -> tuple[Strings, Strings]:
        """Both collections, in the costs' codes."""
        return (
            Strings(self.source_codes[self.sources.codes], self.sources.offsets),
            Strings(self.target_codes[self.targets.codes], self.targets.offsets),
        )

    def _pair(self, source: int, target: int) -> tuple[Array, Array]:
        xs, ys = self.strings
        return xs.codes[self.sources.span(source)], ys.codes[self.targets.span(target)]

    def _check_tables(self, first: Array, second: Array, bytes_a_cell: float) -> None:
        height, width = self.sources.sizes[first], self.targets.sizes[second]
        check_table(height.max(initial=0), width.max(initial=0), bytes_a_cell)


class LaneScorer(_StringScorer):
    """Fills blocks with lane kernels where it can, and a pair at a time otherwise."""

    @abstractmethod
    def _make_lanes(self, sources: Encoded, targets: Encoded) -> Lanes | None: ...

    @cached_property
    def _swapped(self) -> bool:
        """Whether the targets are too few to fill the lanes, so that the sources go there."""
        return len(self.targets) < min(_FEW_TARGETS, len(self.sources))

    @cached_property
    def _lanes(self) -> Lanes | None:
        if self._swapped:
            return self._make_lanes(self.targets, self.sources)
        return self._make_lanes(self.sources, self.targets)

    def _matrix(self) -> Array | None:
        """Return the costs by the lanes' own codes, unless the alphabets are too large."""
        if len(self.source_codes) * len(self.target_codes) > _DENSE_ENTRIES:
            return None
        matrix = lookup_all(self.table, self.source_codes[:, None], self.target_codes)
        matrix[EMPTY, EMPTY] = 0.0
        return matrix.T if self._swapped else matrix

    def block_speed(self) -> float:
        return self._lanes.speed if self._lanes else self.pair_speed

    def _fill_by_lanes(self, rows: slice, columns: slice, out: Array) -> bool:
        """Fill a block, or return False if lanes do not suit it."""
        block = (columns, rows, out.T) if self._swapped else (rows, columns, out)
        return self._lanes is not None and self._lanes.fill(*block)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if not self._fill_by_lanes(rows, columns, out):
            super().block(rows, columns, out)


class Distances(LaneScorer):
    """The edit distance."""

    def __init__(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, dtype: DTypeLike
    ) -> None:
        super().__init__(sources, targets, costs)
        self.dtype = dtype
        if costs._is_unit:
            self.pair_speed = 5e9

    def _make_lanes(self, sources: Encoded, targets: Encoded) -> Lanes | None:
        if self.costs._is_unit:
            return UnitLanes(sources, targets)
        if (matrix := self._matrix()) is None:
            return None
        if self.costs.gap_open:
            return AffineLanes(sources, targets, matrix, self.dtype, self.costs.gap_open)
        exact = IntegerLanes.of(sources, targets, matrix)
        return exact or RealLanes(sources, targets, matrix, self.dtype)

    def pairs(self, first: Array, second: Array) -> Array:
        if self.costs._is_unit:
            return _bit_kernels.distances(*self.strings, first, second, self.code_count)
        gap_open = self.costs.gap_open or None
        return _pair_kernels.distances(*self.strings, first, second, self.table, gap_open)


class FixedScripts(_StringScorer, ScriptScorer):
    """The cost of the Levenshtein script, traced back through Myers' bit vectors."""

    pair_speed = 3e9

    def admit(self, first: Array, second: Array) -> None:
        self._check_tables(first, second, 1 / 4)

    def pairs(self, first: Array, second: Array) -> Array:
        return _bit_kernels.script_costs(
            *self.strings, first, second, self.code_count, self.table, self.costs.gap_open
        )

    def operations(self, first: Array, second: Array) -> Operations:
        most = self.sources.sizes[first].sum() + self.targets.sizes[second].sum()
        steps = _bit_kernels.script_operations(*self.strings, first, second, self.code_count, most)
        return Operations(*steps.T)
