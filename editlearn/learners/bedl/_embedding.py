"""Symbols as points, and GLVQ's loss on scripts whose edits cost the distances between them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from ...core._costs import EditCosts
from ...core._prices import replaced
from ...runtime import _tiling
from ...runtime._arrays import Array
from .._supervision import Rankings, Supervision
from ._prototypes import contrast, contrast_slopes

_NUDGE = 1e-9


def first_points(count: int, dimensions: int, rng: Generator) -> Array:
    """Place symbols a unit from each other and from the origin: exactly, if there is room."""
    if dimensions >= count:
        return np.linalg.cholesky((np.eye(count) + 1) / 2)
    if dimensions == 1:
        return rng.uniform(-1, 1, (count, 1))
    directions = rng.normal(size=(count, dimensions - 1))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return np.pad(directions, ((0, 0), (0, 1)), constant_values=1.0) / np.sqrt(2)


def as_costs(alphabet: Sequence[Hashable], points: Array) -> EditCosts:
    """Return the distances between points, the empty symbol being the origin."""
    between = pdist(np.pad(points, ((1, 0), (0, 0)))) if len(points) else np.zeros(0)
    # No cheaper than half the dearest edit, or two edits through it would be a short cut.
    unknown = max(between.mean(), between.max() / 2) if len(between) else 1.0
    return EditCosts(alphabet, squareform(between), unknown=unknown)


class FrozenScripts(NamedTuple):
    """The edits of some pairs' cheapest scripts, so that their cost follows the points."""

    pairs: Rankings
    counts: sparse.csr_array  # a row for each pair and a column for each edit
    ends: sparse.csr_array  # for each edit, +1 and -1 at its symbols
    fixed: Array  # what each pair pays for symbols outside the alphabet

    @classmethod
    def of(
        cls, data: Supervision, pairs: Rankings, costs: EditCosts, draws: int, rng: Generator
    ) -> FrozenScripts:
        """Average `draws` cheapest scripts, each with its ties broken at random."""
        size, steps = len(costs.matrix), []
        for _ in range(draws):
            matrix = costs.matrix * (1 + _NUDGE * rng.random((size, size)))
            steps.append(_edits(data, pairs, replaced(costs, matrix=matrix)))
        pair, low, high = np.hstack(steps)
        inside = high < size
        edits, columns = np.unique((low * size + high)[inside], return_inverse=True)
        shares = np.full(len(columns), 1 / draws)
        counts = sparse.csr_array((shares, (pair[inside], columns)), (len(pairs.first), len(edits)))
        pick = sparse.eye_array(size, format="csr")[:, 1:]
        fixed = np.bincount(pair[~inside], minlength=len(pairs.first)) * float(costs.unknown)
        return cls(pairs, counts, pick[edits // size] - pick[edits % size], fixed / draws)

    def loss(self, points: Array) -> tuple[float, Array]:
        """Return the mean contrast of each row's nearest near and far pairs, and its gradient."""
        differences = self.ends @ points
        prices = np.linalg.norm(differences, axis=1)
        d = np.append(self.counts @ prices + self.fixed, np.inf)
        rows = np.arange(len(self.pairs.near))
        near, far = (side[rows, d[side].argmin(axis=1)] for side in self.pairs[-2:])
        near, far = near[(near >= 0) & (far >= 0)], far[(near >= 0) & (far >= 0)]
        slopes = np.bincount(np.r_[near, far], np.hstack(contrast_slopes(d[near], d[far])), len(d))
        pulls = (slopes[:-1] @ self.counts) / np.where(prices > 0, prices, np.inf)
        gradient = self.ends.T @ (pulls[:, None] * differences)
        return float(contrast(d[near], d[far]).mean()), gradient / len(near)


def _edits(data: Supervision, pairs: Rankings, costs: EditCosts) -> Array:
    """Return rows of the pair, the lower code and the higher code of each edit but the matches."""
    items = data.sources.take(pairs.first), data.targets.take(pairs.second)
    scorer = data.engine.distances(*items, costs).frozen(costs)
    rows = np.arange(len(pairs.first))

    def edits(first: Array, second: Array) -> Array:
        pair, a, b = scorer.operations(first, second)
        return np.array([first[pair], np.minimum(a, b), np.maximum(a, b)], np.int64)[:, a != b]

    return np.hstack(list(_tiling.map_pairs(edits, scorer, rows, rows, data.n_jobs)))
