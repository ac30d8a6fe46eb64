"""Sources and targets exchanged: x turns into y as y turns into x under the transposed costs."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ..runtime._arrays import Array, owners_of
from ..runtime._threads import TILE_SECONDS
from ._context import Context, Rule
from ._costs import EditCosts
from ._counts import Counts
from ._encoded import offsets_of
from ._scorer import MappingScorer, Operations, Scorer, ScriptScorer, SumScorer

_MOST_PAIRS = 2**19  # of a tile, whose scores should stay in the cache
_FEWEST_ROWS, _USUAL_ROWS, _MOST_ROWS = 32, 256, 2048
_USUAL_COLUMNS = 32  # which repay laying out the rows


@lru_cache(maxsize=4)  # a loop over single pairs asks for the same costs again and again
def transposed(costs: EditCosts) -> EditCosts:
    """Return the costs that price each edit as these price its reverse."""
    if costs._is_symmetric:
        return costs
    table, context = costs._table, costs._context
    assert context.changes is None  # they go by the target's neighbours, and have no reverse
    sources = owners_of(table.starts)
    order = np.lexsort((sources, table.targets))
    table = table._replace(
        core=np.ascontiguousarray(table.core.T),
        starts=np.searchsorted(table.targets[order], np.arange(len(table.starts))),
        targets=sources[order],
        values=table.values[order],
    )
    rules = {Rule(b, a, anchor): cost for (a, b, anchor), cost in context.rules.items()}
    return costs._with_table(table, costs.gap_open)._in_context(Context(rules, context.swap))


class Exchanged(Scorer):
    """The transpose of another scorer's matrix."""

    def __init__(self, inner: Scorer) -> None:
        super().__init__(inner.targets, inner.sources)
        self.inner: Any = inner
        self.pair_speed = inner.pair_speed
        if all(self.shape):
            self.tile_shape = self._tall_tile()

    def _tall_tile(self) -> tuple[int, int]:
        """Tiles are wide as a rule, since targets fill the lanes. Here our sources do."""
        heights, widths = self.extents()
        pairs = TILE_SECONDS * self.block_speed() / (heights.mean() * widths.mean())
        pairs = min(pairs, _MOST_PAIRS)
        rows = min(max(pairs / _USUAL_COLUMNS, _USUAL_ROWS), max(4 * pairs, _FEWEST_ROWS))
        bands = np.ceil(len(heights) / min(rows, _MOST_ROWS))
        rows = int(np.ceil(len(heights) / bands))
        return rows, max(int(pairs / rows), 1)

    def admit(self, first: Array, second: Array) -> None:
        self.inner.admit(second, first)

    def block_speed(self) -> float:
        return self.inner.block_speed()

    def pairs(self, first: Array, second: Array) -> Array:
        return self.inner.pairs(second, first)

    def rescore(self, first: Array, second: Array) -> Array:
        order, scores = np.argsort(second, kind="stable"), np.empty(len(first))
        scores[order] = self.inner.rescore(second[order], first[order])
        return scores

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        out[:] = self.inner.new_block(columns, rows, out.dtype).T


class ExchangedDistances(Exchanged, MappingScorer):
    """The edit distance."""

    def partners(self, first: Array, second: Array) -> Array:
        theirs = self.inner.partners(second, first)  # of each symbol of our targets
        starts, sizes = offsets_of(self.sources.sizes[first]), self.targets.sizes[second]
        positions = np.arange(len(theirs)) - np.repeat(offsets_of(sizes)[:-1], sizes)
        partners, kept = np.full(starts[-1], -1), theirs >= 0
        partners[(np.repeat(starts[:-1], sizes) + theirs)[kept]] = positions[kept]
        return partners

    def frozen(self, costs: EditCosts) -> ExchangedScripts:
        return ExchangedScripts(self.inner.frozen(transposed(costs)))


class ExchangedScripts(Exchanged, ScriptScorer):
    """Frozen scripts."""

    def operations(self, first: Array, second: Array) -> Operations:
        steps = self.inner.operations(second, first)
        return Operations(steps.pair, steps.target, steps.source)


class ExchangedSums(Exchanged, SumScorer):
    """The sum over all alignments."""

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        scores, counts = self.inner.expected_counts(second, first, weights)
        return scores, replace(counts, edits=counts.edits.T)
