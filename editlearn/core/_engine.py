"""What an engine answers for its kind of object. Verbs and learners know nothing else."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .._errors import InputError, Place
from ..runtime import _tiling
from ..runtime._advice import advice
from ..runtime._arrays import Array
from ._codebook import Codebook
from ._costs import UNIT, EditCosts
from ._encoded import Encoded
from ._scorer import MappingScorer, Scorer, ScriptScorer, SumScorer
from ._script import EditScript
from ._table import EMPTY, lookup_all
from ._wrappers import Normalized, Rescaled


class Draws(NamedTuple):
    """Random steps of a transducer; `None` is the empty symbol."""

    insertion: Callable[[], Hashable]  # a symbol to insert, or None to move on
    replacement: Callable[[Hashable], Hashable]  # what a symbol becomes, or None to delete it


class Engine(ABC):
    """The algorithms for one kind of object. It says what it can do, so none need test its type."""

    is_reversible = True  # whether source and target are treated alike, as far as the costs are
    has_sums = True  # whether costs can be learned from `sums`
    partial_side: Literal["source", "target"] | None = None  # of which a stretch is aligned
    is_normalised = False  # whether `sums` is a distribution over sources, given a target
    has_gap_open = False  # whether runs of gaps can have a cost
    has_context = False  # whether costs can have rules, swaps and context
    has_places = True  # whether like items have like symbols in a like order
    has_offsets = False  # whether a distance from either end is such a place

    @abstractmethod
    def encode(self, items: list[Any], name: str) -> Encoded:
        """Check and encode a collection; errors call item k ``Place(name, k)``."""

    @abstractmethod
    def distances(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> MappingScorer:
        """Return the edit distance; blocks may be computed in `dtype`."""

    def strands(self, sources: Encoded, targets: Encoded) -> list[Encoded]:
        """Return the sources in each way that they are read."""
        return [sources]

    def distance(self, a: Any, b: Any, costs: EditCosts) -> float:
        """Return the edit distance of one pair."""
        scorer = self.distances(self.encode([a], "a"), self.encode([b], "b"), costs)
        return float(_tiling.paired(scorer, 1)[0])

    def gap_costs(self, items: Encoded, costs: EditCosts, *, insert: bool) -> Array:
        """Return the cost of deleting all of each item, or of inserting it."""
        codes = items.translate(Codebook(costs))
        prices = lookup_all(costs._table, *((EMPTY, codes) if insert else (codes, EMPTY)))
        return items.totals(prices) + costs.gap_open * (items.sizes > 0)

    def normalized(self, scorer: Scorer, costs: EditCosts) -> Scorer:
        """Divide scores by the cost of deleting the source and inserting the target."""
        deleted = self.gap_costs(scorer.sources, costs, insert=False)
        inserted = self.gap_costs(scorer.targets, costs, insert=True)
        if np.isinf(deleted).any() or np.isinf(inserted).any():
            raise InputError(
                "normalize divides by the cost of deleting all of one item and inserting all of "
                "the other, which these costs forbid. Use finite gap costs, or normalize=False."
            )
        return Normalized(scorer, deleted, inserted)

    @abstractmethod
    def script(self, a: Any, b: Any, costs: EditCosts) -> EditScript:
        """Return the cheapest script of one pair."""

    def fixed_scripts(self, sources: Encoded, targets: Encoded, costs: EditCosts) -> ScriptScorer:
        """Return the cost of unit-cost scripts, and their operations."""
        return self.distances(sources, targets, UNIT).frozen(costs)

    def sums(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, end_cost: float
    ) -> SumScorer:
        """Return the sum over all alignments, and its expected counts, if it `has_sums`."""
        raise InputError(
            "There is no stochastic model of graphs or of unordered trees. Learn their costs "
            f"with {advice('GESL', '--method gesl')}."
        )

    def banded(self, sums: SumScorer) -> SumScorer:
        """Return one of our sums, kept near the cheapest alignment where that is much faster."""
        return sums

    def soft_distances(self, sources: Encoded, targets: Encoded, costs: EditCosts) -> SumScorer:
        """Return `distances` with a soft minimum, whose expected counts are its gradient."""
        return self.sums(sources, targets, costs, 0.0)

    def best_paths(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, end_cost: float
    ) -> Scorer:
        """Return the cost of the cheapest of the alignments that `sums` adds up."""
        return Rescaled(self.distances(sources, targets, costs), shift=end_cost)

    def transduce(self, item: Any, draws: Draws, name: Place) -> Any:
        """Edit an item at random, if the engine `is_normalised`."""
        raise NotImplementedError
