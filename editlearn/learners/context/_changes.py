"""Costs by the reference's neighbours and position, as parameters of `EditNCA`'s descent."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...core._context import Context
from ...core._costs import EditCosts
from ...core._prices import context_in, replaced, table_of, with_context
from ...core._table import EMPTY, lookup_all
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings.models._context import features_of
from .._supervision import Supervision
from ..nca._soft_neighbors import Batch

_GRID = 8  # steps to a nat, which keeps the costs in whole-number lanes
_SHARING = 6.0  # the weight of near positions in a slope, against its own


class ChangeForm(NamedTuple):
    """Changes by context to some plain costs. They are free, but their slopes are shared."""

    plain: EditCosts
    parts: int
    unit: float = 1.0

    @classmethod
    def of(cls, costs: list[EditCosts], parts: int) -> ChangeForm:
        """Start from the mean of some plain costs."""
        matrix, unknown = np.mean([each.matrix for each in costs], axis=0), float(costs[0].unknown)
        return cls(
            replaced(costs[0], matrix=_on_grid(matrix), unknown=float(_on_grid(unknown))), parts
        )

    @property
    def start(self) -> Array:
        """No change."""
        return np.zeros(self.shape).ravel()

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of the changes."""
        size = len(self.plain.alphabet) + 1
        return size, size, 2 * size + self.parts

    def costs(self, parameters: Array) -> EditCosts:
        """Return the costs, rounded."""
        changes = _on_grid(parameters.reshape(self.shape))
        return with_context(self.plain, Context(changes=changes if changes.any() else None))

    def free(self, parameters: Array) -> Array:
        """Mark all but deletions, which have no symbol in the reference."""
        free = np.ones(self.shape, bool)
        free[:, EMPTY] = False
        return free.ravel()

    def tied(self, gradient: Array, parameters: Array) -> Array:
        """Let an edit learn from the positions near its own."""
        slopes = gradient.reshape(self.shape).copy()
        places = slopes[..., -self.parts :]
        places += _SHARING * gaussian_filter1d(places, self.parts / 16, mode="nearest")
        return slopes.ravel()

    def project(self, parameters: Array) -> Array:
        """There is no constraint, as a cost stops at 0 of itself."""
        return parameters


def _on_grid(costs: Array | float) -> Array:
    return np.rint(_GRID * np.asarray(costs)) / _GRID + 0.0


def gradient(
    data: Supervision, batch: Batch, slopes: Array, costs: EditCosts, shape: tuple[int, ...]
) -> Array:
    """Carry slopes back to the changes: a distance has as much of each as its script uses."""
    used = slopes != 0
    x, y = data.sources.take(batch.first[used]), data.targets.take(batch.second[used])
    scorer: Any = data.engine.distances(x, y, costs)
    rows = np.arange(used.sum())
    partners = np.concatenate(
        [rows[:0], *_tiling.map_pairs(scorer.partners, scorer, rows, rows, data.n_jobs)]
    )
    a, kept = np.full(len(y.codes), EMPTY), partners >= 0
    a[y.offsets[x.owners[kept]] + partners[kept]] = scorer.source_codes[x.codes[kept]]
    b, features = features_of(y, scorer.target_codes, shape)
    weights = slopes[used][y.owners] * (np.maximum(a, b) < shape[0])
    prices = lookup_all(table_of(costs), a, b)
    a, b = np.minimum(a, shape[0] - 1), np.minimum(b, shape[0] - 1)
    total = np.zeros((*shape[:2], shape[2] + 1))  # the last feature stands for none
    if (changes := context_in(costs).changes) is not None:
        prices += np.pad(changes, [(0, 0), (0, 0), (0, 1)])[a, b, features].sum(axis=0)
    weights *= (prices > 0) | (weights < 0)  # a cost of 0 can only rise
    np.add.at(total, (a, b, features), np.broadcast_to(weights, features.shape))
    return total[..., :-1].ravel()
