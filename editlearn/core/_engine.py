"""What an engine answers for its kind of object. Verbs and learners know nothing else."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ._costs import Codebook, EditCosts
from ._encoded import Encoded
from ._script import EditScript
from ._table import Array


class Scorer(ABC):
    """A dissimilarity between the items of two collections, computed a tile at a time.

    Tiles run on several threads at once, so their methods must not change shared state.
    """

    pair_speed = 3e8  # rough cells a second, by which tiles are sized

    def __init__(self, sources: Encoded, targets: Encoded) -> None:
        self.sources = sources
        self.targets = targets

    def block_speed(self) -> float:
        """Return the rough cells a second of `block`."""
        return self.pair_speed

    def extents(self) -> tuple[Array, Array]:
        """Return a number for each source and each target, whose product is a pair's cells."""
        return self.sources.sizes + 4.0, self.targets.sizes + 4.0

    @abstractmethod
    def pairs(self, first: Array, second: Array) -> Array:
        """Score ``sources[first[k]]`` against ``targets[second[k]]``."""

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        """Score ``sources[rows]`` against ``targets[columns]``, into `out`."""
        first, second = np.mgrid[rows, columns]
        out[:] = self.pairs(first.ravel(), second.ravel()).reshape(out.shape)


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


class SumScorer(PricedScorer):
    """``-ln`` of the sum, over every alignment of a pair, of ``exp(-cost)``.

    The cost of an alignment includes `stop` for each termination.
    """

    def __init__(self, sources: Encoded, targets: Encoded, costs: EditCosts, stop: float) -> None:
        super().__init__(sources, targets, costs)
        self.stop = stop

    @abstractmethod
    def expected_counts(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Return these pairs' scores, and how often their alignments use each edit.

        The counts are laid out as the costs' matrix, with terminations at [0, 0]. Edits that
        involve a symbol outside the alphabet are not counted.
        """


class Draws(NamedTuple):
    """Random steps of a transducer; `None` is the empty symbol."""

    insertion: Callable[[], Hashable]  # a symbol to insert, or None to move on
    replacement: Callable[[Hashable], Hashable]  # what a symbol becomes, or None to delete it


class Engine(ABC):
    """The algorithms for one kind of object."""

    @abstractmethod
    def encode(self, items: list[Any], name: str) -> Encoded:
        """Check and encode a collection; errors call item k ``name.format(k)``."""

    @abstractmethod
    def distances(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> Scorer:
        """Return the edit distance; blocks may be computed in `dtype`."""

    @abstractmethod
    def distance(self, a: Any, b: Any, costs: EditCosts) -> float:
        """Return the edit distance of one pair, with little overhead."""

    @abstractmethod
    def script(self, a: Any, b: Any, costs: EditCosts) -> EditScript:
        """Return the cheapest script of one pair."""

    @abstractmethod
    def fixed_scripts(self, sources: Encoded, targets: Encoded, costs: EditCosts) -> ScriptScorer:
        """Return the cost of unit-cost scripts, and their operations."""

    @abstractmethod
    def sums(self, sources: Encoded, targets: Encoded, costs: EditCosts, stop: float) -> SumScorer:
        """Return the sum over all alignments, and its expected counts."""

    @abstractmethod
    def transduce(self, item: Any, draws: Draws, name: str) -> Any:
        """Edit an item at random."""
