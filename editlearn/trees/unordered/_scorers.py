"""The constrained distance between two collections of unordered trees."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...core._encoded import offsets_of
from ...core._scorer import MappingScorer, PricedScorer
from ...runtime._advice import advice
from ...runtime._arrays import Array
from ...runtime._limits import check_memory
from ...runtime._threads import checkpoint, stop_flag
from .._forest import Forest
from ._kernels import Side, map_trees

_CELL = 200  # an ordered cell's share of a reach, which holds the tables to under 1 GB


class UnorderedForest(Forest):
    """Trees in which the order of siblings means nothing."""

    def chains(self, longest: int) -> list[tuple[Array, int]]:
        """Walk only from parent to child."""
        return super().chains(longest)[:1]

    @cached_property
    def side(self) -> Side:
        """The arrays for the kernel, in our own codes."""
        # A subtree has a higher number than its children.
        keys = self.owners * (np.int64(self.numbers.max(initial=0)) + 1) + self.numbers
        _, nodes, distinct = np.unique(keys, return_index=True, return_inverse=True)
        starts = offsets_of(np.bincount(self.owners[nodes], minlength=len(self)))
        return Side(
            self.codes,
            self.spans,
            self.offsets,
            distinct - starts[self.owners],
            nodes,
            starts,
            np.argsort(self.parents, kind="stable"),
            np.cumsum(np.bincount(self.parents + 1, minlength=len(keys) + 1)),
        )


class UnorderedDistances(PricedScorer, MappingScorer):
    """The cost of the cheapest constrained mapping."""

    sources: UnorderedForest
    targets: UnorderedForest
    pair_speed = 1e8

    @property
    def is_symmetric(self) -> bool:
        return self._is_reversible

    def admit(self, first: Array, second: Array) -> None:
        x, y = self.sources, self.targets
        cells = np.diff(x.side.starts)[first] * np.diff(y.side.starts)[second].astype(float)
        check_memory(
            16 * cells.max(initial=0) + 8.0 * x.widest * y.widest,
            f"Comparing unordered trees of up to {max(x.longest, y.longest):,} nodes",
            f"{advice('el.diff', 'editlearn diff')} takes any size.",
        )

    def mapping_within(self, cells: float, at_most: float = np.inf) -> Array | None:
        return super().mapping_within(cells / _CELL, at_most)

    def pairs(self, first: Array, second: Array) -> Array:
        # Summed from the edits, as the difference of two large totals would lose digits.
        return self.frozen(self.costs).pairs(first, second)

    def partners(self, first: Array, second: Array) -> Array:
        partners = map_trees(*self._sides, first, second, self.table, self._dearest, stop_flag())
        checkpoint()
        return partners

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        x, y = self.sources.side, self.targets.side
        return (
            x._replace(codes=self.source_codes[x.codes]),
            y._replace(codes=self.target_codes[y.codes]),
        )

    @cached_property
    def _dearest(self) -> float:
        """What stands in for a forbidden gap: more than any script that has none."""
        table = self.table
        costs = np.r_[table.core.ravel(), table.values, table.other, 1.0]
        return float(
            costs[costs < np.inf].max() * (self.sources.longest + self.targets.longest + 1)
        )
