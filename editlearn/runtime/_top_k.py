"""The k lowest scores of each row, with ties going to the lower index."""

from __future__ import annotations

import math
import sys
from typing import NamedTuple

import numpy as np

from ._arrays import Array
from ._jit import kernel, leaf, scalar_kernel
from ._limits import check_memory


class Hits(NamedTuple):
    """Some entries of a matrix."""

    rows: Array
    columns: Array
    values: Array

    @classmethod
    def join(cls, parts: list[Hits]) -> Hits:
        """Lay some entries end to end."""
        none = np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def where(self, chosen: Array) -> Hits:
        """Return the entries that a mask or some indices choose."""
        return Hits(*(part[chosen] for part in self))


class TopK(NamedTuple):
    """For each row, a heap of (score, index) with the worst on top; a free place is (inf, -1)."""

    scores: Array
    indices: Array

    @classmethod
    def empty(cls, rows: int, k: int) -> TopK:
        """Make heaps that hold nothing yet."""
        check_memory(16 * rows * k, f"{k:,} neighbours of {rows:,} items", "Ask for fewer.")
        return cls(np.full((rows, k), math.inf), np.full((rows, k), -1, np.intp))

    @classmethod
    def of(cls, scores: Array, first_index: int, k: int, limits: Array) -> TopK:
        """Keep the best scores, up to each row's limit, of a block that starts at `first_index`."""
        best = cls.empty(len(scores), min(k, scores.shape[1]))
        _select(scores, first_index, limits, *best)
        return best

    def limits(self, rows: slice, most: float) -> Array:
        """Return the highest finite score, up to `most`, that each of some rows could take in."""
        return np.minimum(self.scores[rows, 0], min(float(most), sys.float_info.max))

    def merge(self, rows: slice, other: TopK) -> None:
        """Take in what another search found for some of our rows."""
        _merge(*other, self.scores[rows], self.indices[rows])

    def add(self, hits: Hits) -> None:
        """Take in some finite scores."""
        _add(*hits, *self)

    def sorted(self) -> tuple[Array, Array]:
        """Return scores and indices, best first. They are sorted in place, and so heaps no more."""
        order = np.lexsort((self.indices, self.scores))
        for part in self:
            part[:] = np.take_along_axis(part, order, 1)
        return self.scores, self.indices


@leaf
def offer(score: float, index: int, scores: Array, indices: Array) -> None:
    """Replace the top of one heap if the newcomer is better, and sift it down."""
    place, child = -1, 0
    while child < len(scores):
        if score > scores[child] or (score == scores[child] and index > indices[child]):
            break
        if place >= 0:
            scores[place], indices[place] = scores[child], indices[child]
        place, child = child, 2 * child + 1
        if child + 1 < len(scores) and (
            scores[child + 1] > scores[child]
            or (scores[child + 1] == scores[child] and indices[child + 1] > indices[child])
        ):
            child += 1
    if place >= 0:
        scores[place], indices[place] = score, index


@scalar_kernel(lambda block, *rest: block.size + 20 * rest[-1].size)
def _select(block: Array, first_index: int, limits: Array, scores: Array, indices: Array) -> None:
    for row in range(len(block)):
        bound = np.nextafter(limits[row], np.inf)
        for column in range(block.shape[1]):
            if block[row, column] < bound:  # indices rise, so a tie never wins
                offer(float(block[row, column]), first_index + column, scores[row], indices[row])
                bound = min(bound, scores[row, 0])


@scalar_kernel(lambda scores, *_: 10 * scores.size)
def _merge(new_scores: Array, new_indices: Array, scores: Array, indices: Array) -> None:
    for row in range(len(scores)):
        for k in range(new_scores.shape[1]):
            if new_indices[row, k] >= 0:
                offer(new_scores[row, k], new_indices[row, k], scores[row], indices[row])


@kernel
def _add(rows: Array, columns: Array, values: Array, scores: Array, indices: Array) -> None:
    for k in range(len(rows)):
        offer(values[k], columns[k], scores[rows[k]], indices[rows[k]])
