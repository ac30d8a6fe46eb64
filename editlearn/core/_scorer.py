"""Dissimilarities between two encoded collections, as engines hand them to the other layers.

A scorer says what holds for it, so that no other layer need know its type. The defaults are the
safe ones: not symmetric, and no bound for search.
"""

from __future__ import annotations

import copy
from abc import abstractmethod
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .._errors import TooLargeError
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._tiled import Tiled
from ._codebook import Codebook
from ._costs import EditCosts
from ._counts import Counts
from ._encoded import Encoded
from ._options import FreeEnds
from ._table import EMPTY, Table, lookup_all


class LowerBound(NamedTuple):
    """No score is under ``factor * d + shift``, where d aligns the symbols as plain sequences.

    d is the edit distance without `gap_open`, or with `is_sum` the sum over all alignments.
    Last of all, that is divided as `Normalized` divides by `sizes`, and `priors` are added.
    """

    priced: PricedScorer  # whose items and costs d takes
    is_sum: bool = False
    is_tight: bool = False  # whether the scores equal the bound
    factor: float = 1.0
    shift: float = 0.0
    free_ends: FreeEnds | None = None
    empties: Array | None = None  # a code for EMPTY in each source, if no two share any code
    sizes: tuple[Array, Array] | None = None  # of the sources and of the targets
    priors: Array | None = None  # of the targets


class Scorer(Tiled):
    """A dissimilarity between the items of two collections.

    Making one takes time for the alphabets, but should take none for each target: an index makes
    one for every search.
    """

    def __init__(self, sources: Encoded, targets: Encoded) -> None:
        self.sources = sources
        self.targets = targets

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), len(self.targets)

    @property
    def is_symmetric(self) -> bool:
        """Whether the matrix of scores is known to equal its transpose."""
        return False

    def lower_bounds(self) -> list[LowerBound]:
        """Return bounds of which at least one holds for each pair, or none if none is known."""
        return []

    def rescore(self, first: Array, second: Array) -> Array:
        """Score pairs, sorted by source, to the very bits that `block` gives them."""
        return self.pairs(first, second)

    def extents(self) -> tuple[Array, Array]:
        return self.sources.extents, self.targets.extents

    def admit_all(self) -> None:
        self.admit(self.sources.largest, self.targets.largest)


class PricedScorer(Scorer):
    """A scorer under some costs, with both alphabets translated into the costs' codes."""

    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts) -> None:
        super().__init__(sources, targets)
        self.costs = costs
        self.table = costs._table
        book = Codebook(costs)
        self.source_codes = sources.translate(book)
        self.target_codes = targets.translate(book)
        self.code_count = len(book)

    def repriced(self, sources: Encoded, targets: Encoded, matrix: Array) -> PricedScorer:
        """Return other items with costs by their own codes, for a `LowerBound` and not to score."""
        other = copy.copy(self)
        other.sources, other.targets, other.table = sources, targets, Table.dense(matrix, 0.0)
        other.source_codes, other.target_codes = map(np.arange, matrix.shape)
        return other

    @property
    def _is_reversible(self) -> bool:
        """Whether exchanging sources and targets changes neither the items nor the costs."""
        return self.sources is self.targets and self.costs._is_symmetric


class Operations(NamedTuple):
    """Scripts laid end to end: step k turns ``source[k]`` into ``target[k]`` for ``pair[k]``."""

    pair: Array
    source: Array
    target: Array


class ScriptScorer(Scorer):
    """What the script of a pair costs under other costs than those that chose it."""

    @abstractmethod
    def operations(self, first: Array, second: Array) -> Operations:
        """Return the scripts of these pairs, matches included, in the costs' codes."""


class SumScorer(Scorer):
    """``-ln`` of the sum, over every alignment of a pair, of ``exp(-cost)``."""

    @abstractmethod
    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        """Return these pairs' scores, and how often their alignments use each cost.

        Each pair counts `weights` times, which may be negative, so the counts are the gradient
        of ``weights @ scores``.
        """


class PricedSums(PricedScorer, SumScorer):
    """A sum in which each ending costs `end_cost`."""

    def __init__(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, end_cost: float
    ) -> None:
        super().__init__(sources, targets, costs)
        self.end_cost = end_cost

    def _new_counts(self) -> Array:
        """Return zero counts, with one more row and column for symbols outside the alphabet."""
        return np.zeros((len(self.costs.alphabet) + 2,) * 2)

    def _count_gaps(self, first: Array, second: Array, weights: Array, counts: Array) -> None:
        """Fill in deletions and insertions: each symbol that was not substituted was one."""
        last, least = len(counts) - 1, 0.0 if np.all(weights >= 0) else -np.inf
        for own, codes, side in (
            (self.sources.occurrences(first, weights), self.source_codes, counts),
            (self.targets.occurrences(second, weights), self.target_codes, counts.T),
        ):
            occurrences = np.bincount(np.minimum(codes, last), own, len(counts))
            side[1:, EMPTY] = np.maximum(occurrences[1:] - side[1:, 1:].sum(axis=1), least)


class MappingScorer(Scorer):
    """An edit distance that can also say which parts of two items it matches."""

    free_ends: FreeEnds | None = None

    @abstractmethod
    def partners(self, first: Array, second: Array) -> Array:
        """Return the position in its target of each source symbol's partner, or -1, end to end."""

    def only_mapping(self) -> Array:
        """Return the partners of the only source in the only target."""
        only = np.zeros(1, np.intp)
        [partners] = _tiling.map_pairs(self.partners, self, only, only, 1)
        return partners

    def mapping_within(self, cells: float, at_most: float = np.inf) -> Array | None:
        """Return the `only_mapping`, or None if it takes too much memory or over so many cells.

        It may also be None if it costs over `at_most`.
        """
        if float(self.sources.longest) * self.targets.longest <= cells:
            with suppress(TooLargeError):
                return self.only_mapping()
        return None

    def frozen(self, costs: EditCosts) -> ScriptScorer:
        """Return what our cheapest scripts cost under other costs."""
        return FrozenMappings(self, costs)


class FrozenMappings(PricedScorer, ScriptScorer):
    """The scripts that follow from the mappings of another scorer."""

    def __init__(self, mappings: MappingScorer, costs: EditCosts) -> None:
        super().__init__(mappings.sources, mappings.targets, costs)
        self._mappings = mappings
        self.pair_speed = mappings.pair_speed / 2

    def admit(self, first: Array, second: Array) -> None:
        self._mappings.admit(first, second)

    def extents(self) -> tuple[Array, Array]:
        return self._mappings.extents()

    def lower_bounds(self) -> list[LowerBound]:
        """No script costs less than the cheapest."""
        return [LowerBound(self, free_ends=b.free_ends) for b in self._mappings.lower_bounds()]

    def pairs(self, first: Array, second: Array) -> Array:
        steps = self.operations(first, second)
        prices = lookup_all(self.table, steps.source, steps.target)
        return np.bincount(steps.pair, prices, len(first)).astype(float)

    def operations(self, first: Array, second: Array) -> Operations:
        x, y = self.sources.take(first), self.targets.take(second)
        partners = self._mappings.partners(first, second)
        kept = partners >= 0
        matched = y.offsets[x.owners[kept]] + partners[kept]
        becomes, inserted = np.full(len(partners), EMPTY), np.ones(len(y.codes), bool)
        becomes[kept], inserted[matched] = y.codes[matched], False
        if free := self._mappings.free_ends:  # what lies beyond the outermost partners is left out
            seen = np.r_[0, np.cumsum(~inserted)]
            starts, ends = (
                np.repeat(seen[side], y.sizes) for side in (y.offsets[:-1], y.offsets[1:])
            )
            inserted &= ~(free.start & (seen[1:] == starts)) & ~(free.end & (seen[1:] == ends))
        return Operations(
            np.r_[x.owners, y.owners[inserted]],
            self.source_codes[np.r_[x.codes, np.full(inserted.sum(), EMPTY)]],
            self.target_codes[np.r_[becomes, y.codes[inserted]]],
        )
