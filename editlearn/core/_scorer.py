"""Dissimilarities between two encoded collections, as engines hand them to the tiling layer."""

from __future__ import annotations

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from ..runtime import _tiling
from ..runtime._arrays import Array
from ..runtime._tiled import Tiled
from ._costs import Codebook, EditCosts
from ._encoded import Encoded
from ._table import EMPTY, lookup_all


class Scorer(Tiled):
    """A dissimilarity between the items of two collections."""

    def __init__(self, sources: Encoded, targets: Encoded) -> None:
        self.sources = sources
        self.targets = targets

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), len(self.targets)

    def extents(self) -> tuple[Array, Array]:
        return self.sources.sizes + 4.0, self.targets.sizes + 4.0

    def admit_all(self) -> None:
        self.admit(*(np.argmax(side.sizes, keepdims=True) for side in (self.sources, self.targets)))


class PricedScorer(Scorer):
    """A scorer under some costs, with both collections translated into the costs' codes."""

    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts) -> None:
        super().__init__(sources, targets)
        self.costs = costs
        self.table = costs._table
        book = Codebook(costs)
        self.source_codes = sources.translate(book)
        self.target_codes = targets.translate(book)
        self.code_count = len(book)


class Operations(NamedTuple):
    """Scripts laid end to end: step k turns ``source[k]`` into ``target[k]`` for ``pair[k]``."""

    pair: Array
    source: Array
    target: Array


class ScriptScorer(PricedScorer):
    """What the *unit-cost* script of a pair costs under other costs."""

    @abstractmethod
    def operations(self, first: Array, second: Array) -> Operations:
        """Return the unit-cost scripts of these pairs, matches included, in the costs' codes."""

    def pairs(self, first: Array, second: Array) -> Array:
        steps = self.operations(first, second)
        prices = lookup_all(self.table, steps.source, steps.target)
        return np.bincount(steps.pair, prices, len(first)).astype(float)


class SumScorer(PricedScorer):
    """``-ln`` of the sum, over every alignment of a pair, of ``exp(-cost)``.

    The cost of an alignment includes `stop` for each termination.
    """

    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts, stop: float) -> None:
        super().__init__(sources, targets, costs)
        self.stop = stop

    @abstractmethod
    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Array]:
        """Return these pairs' scores, and how often their alignments use each edit.

        The counts are laid out as the costs' matrix, with terminations at [0, 0]. Edits that
        involve a symbol outside the alphabet are not counted. Each pair counts `weights` times,
        which may be negative, so the counts are the gradient of ``weights @ scores`` in the costs.
        """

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

    @abstractmethod
    def partners(self, first: Array, second: Array) -> Array:
        """Return the position in its target of each source symbol's partner, or -1, end to end."""

    def only_mapping(self) -> Array:
        """Return the partners of the only source in the only target."""
        only = np.zeros(1, np.intp)
        [partners] = _tiling.map_pairs(self.partners, self, only, only, 1)
        return partners


class FrozenMappings(ScriptScorer):
    """Unit-cost scripts, from a scorer that finds mappings under unit costs."""

    def __init__(self, unit: MappingScorer, costs: EditCosts) -> None:
        super().__init__(unit.sources, unit.targets, costs)
        self._unit = unit
        self.pair_speed = unit.pair_speed / 2

    def admit(self, first: Array, second: Array) -> None:
        self._unit.admit(first, second)

    def extents(self) -> tuple[Array, Array]:
        return self._unit.extents()

    def operations(self, first: Array, second: Array) -> Operations:
        x, y = self.sources.take(first), self.targets.take(second)
        partners = self._unit.partners(first, second)
        kept = partners >= 0
        matched = y.offsets[x.owners[kept]] + partners[kept]
        becomes, inserted = np.full(len(partners), EMPTY), np.ones(len(y.codes), bool)
        becomes[kept], inserted[matched] = y.codes[matched], False
        return Operations(
            np.r_[x.owners, y.owners[inserted]],
            self.source_codes[np.r_[x.codes, np.full(inserted.sum(), EMPTY)]],
            self.target_codes[np.r_[becomes, y.codes[inserted]]],
        )
