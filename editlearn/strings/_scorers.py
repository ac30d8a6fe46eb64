"""The scores of sequences, each sending a tile to the fastest kernel that can take it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core._costs import UNIT, EditCosts
from ..core._encoded import Encoded
from ..core._scorer import MappingScorer, Operations, PricedScorer, Scorer, ScriptScorer
from ..core._table import EMPTY, lookup_all
from ..runtime._arrays import Array
from ..runtime._threads import LONG_SECONDS
from ._encoding import Strings, Texts, warn_of_tokens
from ._lanes import AffineLanes, IntegerLanes, Lanes, RealLanes, UnitLanes
from ._long_pairs import LongPair, alignment, is_long, pace
from .kernels import _bits as _bit_kernels
from .kernels import _pairs as _pair_kernels
from .kernels import _partners as _partner_kernels
from .kernels import _trace as _trace_kernels

_DENSE_ENTRIES = 2**22
_FEW_TARGETS = 16
_LONGEST_TRACED = 8192  # through bit vectors, which take a quarter of a byte a cell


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

    def _by_length(
        self,
        first: Array,
        second: Array,
        long: Array,
        short_pairs: Callable[[Array, Array], Array],
        long_pair: Callable[[Array, Array], float],
    ) -> Array:
        """Score the short pairs together, from their indices, and each long one from its codes."""
        if not long.any():
            return short_pairs(first, second)
        scores = np.empty(len(first))
        if not long.all():
            scores[~long] = short_pairs(first[~long], second[~long])
        for k in np.flatnonzero(long):
            scores[k] = long_pair(*self._pair(first[k], second[k]))
        return scores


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


class Distances(LaneScorer, MappingScorer):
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

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        if self._pairs_win(self.sources.sizes[rows], self.targets.sizes[columns]):
            Scorer.block(self, rows, columns, out)
        else:
            super().block(rows, columns, out)

    def _pairs_win(self, heights: Array, widths: Array) -> bool:
        """Tell whether lanes would stand idle on long pairs, or keep Ctrl-C waiting."""
        if (
            not is_long(heights.max(initial=0), widths.max(initial=0), self.costs)
            or not self._lanes
        ):
            return False
        long = is_long(heights[:, None], widths, self.costs)
        speeds = np.where(long, pace(self.costs).speed, self.pair_speed)
        by_pairs = (np.outer(heights, widths) / speeds).sum()
        sides = (widths, heights) if self._swapped else (heights, widths)
        return self._lanes.seconds(*sides) > min(by_pairs, LONG_SECONDS)

    def pairs(self, first: Array, second: Array) -> Array:
        long = is_long(self.sources.sizes[first], self.targets.sizes[second], self.costs)
        return self._by_length(first, second, long, self._short_pairs, self._long_pair)

    def partners(self, first: Array, second: Array) -> Array:
        cells = self.sources.sizes[first] * self.targets.sizes[second]
        if np.all(cells < pace(self.costs).fewest_cells):
            gap_open = self.costs.gap_open or None
            return _partner_kernels.partners(*self.strings, first, second, self.table, gap_open)
        found = []
        for source, target in zip(first.tolist(), second.tolist(), strict=True):
            x, y = self._pair(source, target)
            moves = alignment(x, y, self.costs, self.code_count)
            i, j = _trace_kernels.steps(x, y, self.table, self.costs.gap_open, moves)[0].T
            found.append(j[i >= 0])
        return np.concatenate(found)

    def _short_pairs(self, first: Array, second: Array) -> Array:
        if self.costs._is_unit:
            return _bit_kernels.distances(*self.strings, first, second, self.code_count)
        gap_open = self.costs.gap_open or None
        return _pair_kernels.distances(*self.strings, first, second, self.table, gap_open)

    def _long_pair(self, x: Array, y: Array) -> float:
        return LongPair(x, y, self.costs, self.code_count).distance()


class FixedScripts(_StringScorer, ScriptScorer):
    """The cost of the Levenshtein script, traced back through Myers' bit vectors."""

    pair_speed = 3e9

    def pairs(self, first: Array, second: Array) -> Array:
        long = self._are_long(first, second)
        return self._by_length(first, second, long, self._short_pairs, self._long_pair)

    def operations(self, first: Array, second: Array) -> Operations:
        long = self._are_long(first, second)
        short = first[~long], second[~long]
        most = self.sources.sizes[short[0]].sum() + self.targets.sizes[short[1]].sum()
        steps = _bit_kernels.script_operations(*self.strings, *short, self.code_count, most)
        if long.any():
            steps[:, 0] = np.flatnonzero(~long)[steps[:, 0]]
            parts = [steps]
            for k in np.flatnonzero(long):
                x, y = self._pair(first[k], second[k])
                i, j = self._long_steps(x, y)[0].T  # a gap is -1, where we put the empty symbol
                edits = np.full(len(i), k), np.append(x, EMPTY)[i], np.append(y, EMPTY)[j]
                parts.append(np.stack(edits, axis=1, dtype=steps.dtype))
            steps = np.concatenate(parts)
            steps = steps[np.argsort(steps[:, 0], kind="stable")]
        return Operations(*steps.T)

    def _are_long(self, first: Array, second: Array) -> Array:
        return np.maximum(self.sources.sizes[first], self.targets.sizes[second]) > _LONGEST_TRACED

    def _short_pairs(self, first: Array, second: Array) -> Array:
        return _bit_kernels.script_costs(
            *self.strings, first, second, self.code_count, self.table, self.costs.gap_open
        )

    def _long_pair(self, x: Array, y: Array) -> float:
        return float(self._long_steps(x, y)[1].sum())

    def _long_steps(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        moves = alignment(x, y, UNIT, self.code_count)
        return _trace_kernels.steps(x, y, self.table, self.costs.gap_open, moves)
