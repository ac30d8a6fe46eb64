"""The engines for trees."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._errors import InputError, Place
from ..core._costs import EditCosts, without_gap_open
from ..core._engine import Draws, Engine
from ..core._scorer import ScriptScorer
from ._flat import grow
from ._forest import Forest
from ._script import TreeScript
from ._tree import Tree
from .general._scorers import GeneralDistances, GeneralSums
from .selkow._scorers import SelkowDistances, SelkowSums, SoftSelkowDistances
from .unordered._scorers import UnorderedDistances, UnorderedForest

_ATTEMPTS = 1000
_LARGEST_SAMPLE = 10**6


class TreeEngine(Engine):
    """What the distances of trees share."""

    forest = Forest
    scorer: type[GeneralDistances | SelkowDistances | UnorderedDistances]

    def encode(self, items: list[Any], name: str) -> Forest:
        return self.forest.of(items, name)

    def distances(
        self, sources: Any, targets: Any, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> GeneralDistances | SelkowDistances | UnorderedDistances:
        return self.scorer(sources, targets, _linear(costs))

    def script(self, a: Tree, b: Tree, costs: EditCosts) -> TreeScript:
        scorer = self.distances(self.encode([a], "a"), self.encode([b], "b"), costs)
        return TreeScript(a, b, scorer, scorer.only_mapping())

    def fixed_scripts(self, sources: Any, targets: Any, costs: EditCosts) -> ScriptScorer:
        return super().fixed_scripts(sources, targets, _linear(costs))


class GeneralEngine(TreeEngine):
    """Any node may be deleted, and its children then move up to its parent."""

    scorer = GeneralDistances

    def sums(self, sources: Any, targets: Any, costs: EditCosts, end_cost: float) -> GeneralSums:
        return GeneralSums(sources, targets, _linear(costs), end_cost)


class SelkowEngine(TreeEngine):
    """The roots are matched, and only whole subtrees are inserted or deleted."""

    is_normalised = True
    scorer = SelkowDistances

    def sums(self, sources: Any, targets: Any, costs: EditCosts, end_cost: float) -> SelkowSums:
        return SelkowSums(sources, targets, _linear(costs), end_cost, soft=True)

    def soft_distances(self, sources: Any, targets: Any, costs: EditCosts) -> SoftSelkowDistances:
        return SoftSelkowDistances(sources, targets, _linear(costs))

    def best_paths(
        self, sources: Any, targets: Any, costs: EditCosts, end_cost: float
    ) -> SelkowSums:
        return SelkowSums(sources, targets, _linear(costs), end_cost, soft=False)

    def transduce(self, item: Tree, draws: Draws, name: Place) -> Tree:
        """Draw until the output is one tree: the model can also write none, or several."""
        sizes, written = item._sizes.tolist(), 0

        def write(start: int, end: int) -> Iterator[tuple[Hashable, int, int]]:
            """Edit the siblings within a range, yielding each new node and its input's range."""
            while True:
                yield from ((label, 0, 0) for label in iter(draws.insertion, None))
                if start == end:
                    return
                if (label := draws.replacement(item.labels[start])) is not None:
                    yield label, start + 1, start + sizes[start]
                start += sizes[start]

        def expand(node: tuple[Hashable, int, int]) -> tuple[Hashable, int, Any]:
            nonlocal written
            if (written := written + 1) > len(item) + _LARGEST_SAMPLE:
                raise InputError("This model inserts so often that its trees may never end.")
            return node[0], 0, write(node[1], node[2])

        for _ in range(_ATTEMPTS):
            if len(roots := list(write(0, len(item)))) == 1:
                return Tree._from_flat(grow(roots[0], expand))
        raise InputError("This model almost never turns ", name, " into a single tree.")


class UnorderedEngine(TreeEngine):
    """Children are a set, and subtrees that are apart in one tree stay apart in the other."""

    has_sums = has_places = False
    forest = UnorderedForest
    scorer = UnorderedDistances


def _linear(costs: EditCosts) -> EditCosts:
    return without_gap_open(costs, "trees")
