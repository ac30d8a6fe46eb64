"""The loss of neighbourhood components analysis, and its gradient in the edit costs.

An item picks a target with a chance proportional to ``exp(-distance / temperature)``. Its loss is
``-ln(floor + the chance that the pick is a similar one)``; the floor caps what an outlier can pull.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._codebook import Codebook
from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._prices import parameters_of, with_parameters
from ...runtime import _tiling
from ...runtime._arrays import Array
from .. import _budget
from .._supervision import Compare, Rankings, Supervision

_FLOOR = 0.1
_NEAREST = 12  # the neighbours whose spread sets the temperature
_LOG_ODDS_A_MATCH = 32  # sums over sequences rescale after 16 rows, and a float holds exp(709)
_SYMBOLS = 2000  # that show what a match typically saves
_PARTNERS = 5  # pairs of the other sign, for each given pair
_LEAST_BATCH, _MOST_BATCH = 16, 256
_PAIRS_AN_ITEM = 8  # that are aligned for a gradient
_FEWEST_CANDIDATES = 64
_MOST_CANDIDATES = 4096


class Batch(NamedTuple):
    """For each source, a row of the pairs that it may pick. An infinite distance rules one out."""

    first: Array
    second: Array
    similar: Array
    distances: Array


class BatchSampler:
    """Draws mini-batches from the training rows that are not held out.

    Where any two items can be compared, a batch of sources meets all the targets, or a sample and
    their own partners. Neighbours are so found afresh under the costs of each step: a list kept
    from earlier costs would teach the costs to undo the way in which it was chosen.
    """

    def __init__(
        self, data: Supervision, pairs: Rankings, held: Array, most: int = 0, *, quick: bool = False
    ) -> None:
        self.data, self._pairs = data, pairs
        self._usable = data.unheld(held, pairs)
        self._candidates = data.candidates(held)
        self._rows = np.flatnonzero(~held)
        # A batch meets its own partners, so its pairs grow with the square of its size.
        affordable = data.affords(_budget.NEIGHBORS)
        most = most or int(np.clip(math.sqrt(affordable / 3), _LEAST_BATCH, _MOST_BATCH))
        self._size = min(max(len(self._rows) // 10, _LEAST_BATCH), most, len(self._rows))
        self._pool_size = affordable / self._size
        paid = data.affords(_budget.QUICK_GRADIENT if quick else _budget.GRADIENT, sums=True)
        self.aligned = int(np.clip(paid, self._size, _PAIRS_AN_ITEM * self._size))

    def similar_pairs(self) -> tuple[Array, Array]:
        """Return the similar pairs that may be trained on."""
        chosen = self._usable & self._pairs.similar
        return self._pairs.first[chosen], self._pairs.second[chosen]

    def draw(self, compare: Compare, rng: Generator) -> Batch:
        """Return the pairs of some random sources."""
        rows = rng.choice(self._rows, self._size, replace=False)
        if self._candidates is None:
            return self._given(rows, compare)
        return self._mined(rows, self._candidates, compare, rng)

    def slopes(self, compare: Compare, unit: float, rng: Generator) -> tuple[Batch, Array]:
        """Return a batch, and as many slopes of its loss as a gradient can afford."""
        batch = self.draw(compare, rng)
        slopes = loss_and_slopes(batch, spread(batch.distances) or unit)[1]
        return batch, sparsify(slopes, self.aligned, rng)

    def _given(self, rows: Array, compare: Compare) -> Batch:
        data, pairs = self.data, self._pairs
        numbers = np.hstack([pairs.near[rows], pairs.far[rows]])
        first, second = pairs.first[numbers], pairs.second[numbers]
        present = (numbers >= 0) & self._usable[numbers]
        distances = np.full(numbers.shape, np.inf)
        scorer = compare(data.sources.take(first[present]), data.targets.take(second[present]))
        distances[present] = _tiling.paired(scorer, data.n_jobs)
        return Batch(first, second, pairs.similar[numbers], distances)

    def _mined(self, rows: Array, pool: Array, compare: Compare, rng: Generator) -> Batch:
        data = self.data
        size = int(np.clip(self._pool_size, _FEWEST_CANDIDATES, _MOST_CANDIDATES))
        if size < len(pool):
            first, second = self.similar_pairs()
            partners = data.targets.originals[second[np.isin(first, rows)]]
            pool = np.union1d(rng.choice(pool, size, replace=False), partners)
        scorer = compare(data.sources.take(rows), data.targets.take(pool))
        signs = data.signs(rows[:, None], pool)
        distances = np.where(signs == 0, np.inf, _tiling.pairwise(scorer, data.n_jobs))
        first, second = np.broadcast_arrays(rows[:, None], pool)
        return Batch(first, second, signs > 0, distances)


def training_pairs(data: Supervision, rng: Generator) -> Rankings:
    """Return the given pairs, or only the similar ones if each step finds its own negatives."""
    if data.candidates(np.zeros(len(data.sources), bool)) is None:
        return data.rankings(_PARTNERS, "nearest", rng)
    first, second = data.similar_pairs(1)
    none = np.zeros((0, 0), int)
    return Rankings(first, second, np.ones(len(first), bool), none, none)


def spread(distances: Array) -> float:
    """Return the typical standard deviation of the least distances in a row; 0 if there is none."""
    nearest = np.sort(distances, axis=1)[:, :_NEAREST]
    nearest = nearest[np.isfinite(nearest).any(axis=1)]
    spreads = nearest.std(axis=1, where=np.isfinite(nearest))
    return float(np.median(spreads[spreads > 0])) if spreads.any() else 0.0


def chances(distances: Array, temperature: float) -> Array:
    """Return the chance of picking each entry of a row; all are 0 if none is finite."""
    least = distances.min(axis=1, keepdims=True)
    odds = np.exp((np.where(np.isfinite(least), least, 0.0) - distances) / temperature)
    return odds / np.maximum(odds.sum(axis=1, keepdims=True), 1.0)


def loss_and_slopes(batch: Batch, temperature: float) -> tuple[float, Array]:
    """Return the mean loss, and its derivative in each distance."""
    p = chances(batch.distances, temperature)
    right = np.sum(p * batch.similar, axis=1, keepdims=True)
    slopes = p * (batch.similar - right) / (_FLOOR + right)
    return -float(np.log(_FLOOR + right).mean()), slopes / (temperature * len(p))


def sparsify(slopes: Array, count: int, rng: Generator) -> Array:
    """Keep about `count` slopes, the steep ones likelier, so that each keeps its expectation."""
    ends = np.cumsum(np.abs(slopes))
    if ends[-1] == 0 or np.count_nonzero(slopes) <= count:
        return slopes
    stride = ends[-1] / count
    hits = np.diff(np.floor(ends / stride + rng.random()), prepend=0.0)
    return np.sign(slopes) * hits.reshape(slopes.shape) * stride


def least_softness(costs: EditCosts, items: Encoded) -> float:
    """Return a softness at which sums seldom overflow, and so need no slow logarithms."""
    matrix, codes = costs.matrix, items.translate(Codebook(costs))[items.codes[:_SYMBOLS]]
    with np.errstate(invalid="ignore"):
        savings = (matrix[:, 0] + matrix[0] - matrix.diagonal())[codes[codes < len(matrix)]]
    savings = savings[np.isfinite(savings)]
    return float(np.median(savings)) / _LOG_ODDS_A_MATCH if len(savings) else 0.0


def gradient(
    data: Supervision, batch: Batch, slopes: Array, costs: EditCosts, softness: float
) -> Array:
    """Carry slopes back to the costs' parameters.

    The derivative of a distance in a cost is how often its script uses that edit. We average over
    all scripts, weighted by ``exp(-cost / softness)``, so that a near tie counts too.
    """
    unknown = float(costs.unknown) / softness
    sharp = with_parameters(costs, parameters_of(costs) / softness, unknown=unknown)
    used = slopes != 0
    weights, rows = slopes[used], np.arange(used.sum())
    items = data.sources.take(batch.first[used]), data.targets.take(batch.second[used])
    scorer = data.engine.banded(data.engine.soft_distances(*items, sharp))

    def count(first: Array, second: Array) -> Array:
        return scorer.expected_counts(first, second, weights[first])[1].flat()

    parts = _tiling.map_pairs(count, scorer, rows, rows, data.n_jobs)
    return sum(parts, np.zeros_like(parameters_of(costs)))
