"""Ways to tell how far items are from landmarks, each blind to something that another sees.

A view holds only what was learned. `against` prepares it for some landmarks.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._state import Axes, is_vector, needed, stored, whole
from ...core._table import EMPTY
from ...runtime import _tiling
from ...runtime._arrays import Array
from ._constants import PLACES, PRIOR_ITEMS, REACH
from ._grams import Products, RunCounts, renumber

# From items to a row for each. Several threads may call one at once.
Prepared = Callable[[Encoded], Array]


class View(ABC):
    """A way to compare items with landmarks."""

    is_definite = False  # whether ``exp(-distance)`` is sure to be a positive definite kernel

    @abstractmethod
    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Prepared:
        """Prepare to give the distances from items to some landmarks."""


@stored(costs=needed("costs", EditCosts), soft=needed("soft", bool))
@dataclass(eq=False)
class Edits(View):
    """The edit distance for each symbol, less what the two items cost against themselves."""

    costs: EditCosts
    soft: bool  # sum over all alignments, which rewards items that are alike in many ways

    @classmethod
    def of(cls, costs: EditCosts, soft: bool) -> Edits:
        """Make costs symmetric, as a kernel must be, and halve them to soften the sum further.

        Their rules and context are left out, as those have no symmetric form.
        """
        factor = 0.5 if soft else 1.0
        matrix = factor * (costs.matrix + costs.matrix.T) / 2
        unknown, gap_open = factor * float(costs.unknown), factor * costs.gap_open
        return cls(EditCosts(costs.alphabet, matrix, gap_open=gap_open, unknown=unknown), soft)

    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Prepared:
        compare = engine.soft_distances if self.soft else engine.distances

        def halves(items: Encoded) -> Array:
            return _tiling.paired(compare(items, items, self.costs), n_jobs) / 2

        own = cache(partial(halves, landmarks))

        def distances(items: Encoded) -> Array:
            scorer = compare(items, landmarks, self.costs)
            if items is landmarks:
                d = _tiling.pairwise(scorer, n_jobs, symmetric=self.soft or scorer.is_symmetric)
                return among_themselves(d, items)
            d = _tiling.pairwise(scorer, n_jobs) - (halves(items)[:, None] + own())
            return _by_symbol(d, items, landmarks)

        return distances


def among_themselves(d: Array, items: Encoded) -> Array:
    """Turn the edit distances between all of some items into what `Edits` measures."""
    halves = d.diagonal() / 2
    return _by_symbol(d - (halves[:, None] + halves), items, items)


def _by_symbol(d: Array, items: Encoded, landmarks: Encoded) -> Array:
    sizes = np.add.outer(items.sizes, landmarks.sizes, dtype=float)
    return np.divide(np.maximum(d, 0.0, out=d), np.maximum(sizes, 1.0, out=sizes), out=d)


@stored(longest=needed("longest", whole(1, 100)))
@dataclass(eq=False)
class Grams(View):
    """One minus the cosine of TF-IDF counts of short runs, wherever in the items they lie."""

    longest: int = 5
    is_definite = True

    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Prepared:
        counts = RunCounts(landmarks, self.longest)
        return lambda items: 1 - counts.cosines(items, n_jobs)


@stored(
    references=needed("references", list),
    costs=needed("costs", EditCosts),
    reach=needed("reach", whole(0, 10**6)),
    weights=needed("weights", is_vector, "p"),
)
@dataclass(eq=False)
class Places(View):
    """A Hamming distance between the symbols at given places, weighted by what each place tells.

    These are substitution costs that depend on position. A place is a symbol of a reference item,
    and holds whatever is aligned with it; with no references it is an offset from either end.
    """

    references: list[Any]
    costs: EditCosts
    reach: int  # the number of offsets from each end
    weights: Array
    is_definite = True

    def _check_stored(self, axes: Axes) -> None:
        axes["p"] = sum(map(len, self.references)) if self.references else 2 * self.reach

    @classmethod
    def of(
        cls, engine: Engine, items: Encoded, references: list[Any], costs: EditCosts
    ) -> Iterator[tuple[str, Places]]:
        """Yield the kinds of place that some items have, by name and without weights."""
        if engine.has_places:
            yield "aligned places", cls(references, costs, 0, np.zeros(0))
            if engine.has_offsets:
                yield "offsets", cls([], UNIT, min(int(np.median(items.sizes)), REACH), np.zeros(0))

    def read(
        self, engine: Engine, items: Encoded, book: dict[Hashable, int], n_jobs: int | None
    ) -> Array:
        """Return each item's symbol at each place, by its number in a `book` that may grow."""
        codes = np.append(renumber(items, book), EMPTY)
        if self.references:
            positions = np.hstack(
                [self._aligned(engine, r, items, n_jobs) for r in self.references]
            )
        else:
            steps, sizes = np.arange(self.reach), items.sizes[:, None]
            positions = np.hstack([np.where(steps < sizes, steps, -1), sizes - 1 - steps])
        return codes[np.where(positions >= 0, items.offsets[:-1, None] + positions, -1)]

    def _aligned(self, engine: Engine, reference: Any, items: Encoded, n_jobs: int | None) -> Array:
        scorer = engine.distances(engine.encode([reference], "A reference"), items, self.costs)
        rows = np.arange(len(items))
        found = _tiling.map_pairs(scorer.partners, scorer, 0 * rows, rows, n_jobs)
        return np.concatenate(list(found)).reshape(len(items), scorer.sources.sizes[0])

    def for_classes(self, symbols: Array, labels: Array) -> Places:
        """Weight the places by how well their `symbols` predict the class of an item left out."""
        shares = (np.bincount(labels) / len(labels))[labels]
        keys = symbols.T + (symbols.max(initial=0) + 1) * np.arange(symbols.shape[1])[:, None]
        _, keys, holders = np.unique(keys, return_inverse=True, return_counts=True)
        with_class = keys * (labels.max() + 1) + labels
        _, which, alike = np.unique(with_class, return_inverse=True, return_counts=True)
        guesses = (alike[which] - 1 + PRIOR_ITEMS * shares) / (holders[keys] - 1 + PRIOR_ITEMS)
        gains = np.maximum(np.log(guesses / shares).mean(axis=1), 0.0)
        gains[np.argsort(-gains, kind="stable")[PLACES:]] = 0.0
        # Several references show the same places, most of them idle, so those need sharper weights.
        return replace(self, weights=gains**2 if self.references else gains)

    def for_numbers(self, symbols: Array, y: Array) -> Places:
        """Weight the places by how much their `symbols` lower the error of an item left out."""
        gains = np.zeros(symbols.shape[1])
        for place, column in enumerate(symbols.T):
            others = np.bincount(column)[column] - 1 + PRIOR_ITEMS
            guesses = (np.bincount(column, y)[column] - y) / others
            gains[place] = max(y @ y - np.sum((y - guesses) ** 2), 0.0)
        return replace(self, weights=gains)

    def between(self, first: Array, second: Array, n_jobs: int | None = None) -> Array:
        """Return the distances between rows of symbols."""
        used = self.weights > 0
        if not used.any():
            return np.zeros((len(first), len(second)))
        count, shares = max(first.max(), second.max()) + 1, self.weights[used] / self.weights.sum()

        def one_hot(symbols: Array, values: Array) -> sparse.csr_array:
            columns = symbols[:, used] + count * np.arange(len(values))
            starts = len(values) * np.arange(len(symbols) + 1)
            shape = len(symbols), count * len(values)
            return sparse.csr_array((np.tile(values, len(symbols)), columns.ravel(), starts), shape)

        d = 1 - Products(one_hot(second, np.ones(len(shares)))).of(one_hot(first, shares), n_jobs)
        return np.where(d > 1e-12, d, 0.0)

    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Prepared:
        book: dict[Hashable, int] = {}
        known = self.read(engine, landmarks, book, n_jobs)

        def distances(items: Encoded) -> Array:
            if items is landmarks:
                return self.between(known, known, n_jobs)
            return self.between(self.read(engine, items, book.copy(), n_jobs), known, n_jobs)

        return distances
