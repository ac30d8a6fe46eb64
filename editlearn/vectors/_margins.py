"""Large-margin problems on any model: LMNN's, and that of a fixed list of triplets."""

from __future__ import annotations

import numpy as np

from ..core._jit import kernel
from ..core._limits import check_memory
from ..core._table import Array
from ._constraints import classes_and_others
from ._models import Model
from ._solvers import HingeProblem, smooth_hinge

_REACH = 1.5  # the margin, and half the widest rounding
_ADD_WITHIN, _KEEP_WITHIN = 1.1, 1.4  # multiples of the distance at which a hinge wakes
_NEW_IMPOSTORS = 24  # for each row in one search, which bounds memory far from the optimum
_BYTES_A_PAIR = 80


class LargeMargin(HingeProblem):
    """``(1 - mu) sum d(i, j) + mu sum [1 + d(i, j) - d(i, l)]+``, plus the model's penalty.

    The sums are over the `targets` (i, j), sorted by i, and every l of another class in i's task.
    The working set is the impostors (i, l) that have been seen near enough to matter.
    """

    def __init__(
        self,
        model: Model,
        targets: Array,
        labels: Array,
        mu: float,
        n_jobs: int | None,
        tasks: Array | None = None,
    ) -> None:
        self.model, self.targets, self.mu = model, targets, float(mu)
        self._labels, self._tasks, self._n_jobs = labels, tasks, n_jobs
        self._starts = np.searchsorted(targets[:, 0], np.arange(len(labels) + 1))
        self._pairs = targets  # and after them the impostors

    def objective(self, x: Array, width: float) -> tuple[float, Array]:
        distances, pullback = self.model.distances(x, self._pairs)
        loss, weights = _large_margin(distances, self._pairs, self._starts, self.mu, width)
        penalty, gradient = self.model.penalty(x)
        return loss + penalty, pullback(weights) + gradient

    def extend(self, x: Array) -> None:
        count = len(self._labels)
        radii, impostors, distances = self._survey(x)
        active = impostors[distances <= radii[impostors[:, 0]], 0]
        room = np.bincount(active, minlength=count) + _NEW_IMPOSTORS
        check_memory(
            _BYTES_A_PAIR * (room.sum() + len(impostors)),
            "The impostors of these overlapping classes",
            "Remove duplicate rows, or fit on a sample.",
        )
        comparison = self.model.comparison(x)
        keys = [impostors[:, 0] * count + impostors[:, 1]]
        for rows, others in classes_and_others(self._labels, self._tasks):
            found = comparison.between(rows, others).within(
                _ADD_WITHIN * radii[rows], room[rows], self._n_jobs
            )
            keys.append(rows[found[:, 0]] * count + others[found[:, 1]])
        merged = np.sort(np.concatenate(keys))
        distinct = merged[np.diff(merged, prepend=-1) > 0]
        self._pairs = np.vstack([self.targets, np.column_stack(np.divmod(distinct, count))])

    def prune(self, x: Array) -> None:
        radii, impostors, distances = self._survey(x)
        kept = impostors[distances <= _KEEP_WITHIN * radii[impostors[:, 0]]]
        self._pairs = np.vstack([self.targets, kept])

    def _survey(self, x: Array) -> tuple[Array, Array, Array]:
        """Return how near an impostor must come to each row, the known ones and their distances."""
        distances, count = self.model.distances(x, self._pairs)[0], len(self.targets)
        radii = np.full(len(self._labels), -1.0)  # a row without targets has no impostors
        np.maximum.at(radii, self.targets[:, 0], distances[:count] + _REACH)
        return radii, self._pairs[count:], distances[count:]


@kernel
def _large_margin(
    distances: Array, pairs: Array, starts: Array, mu: float, width: float
) -> tuple[float, Array]:
    """Return the loss, and its slope in each distance. Row i's targets begin at ``starts[i]``."""
    n_targets = starts[-1]
    weights = np.zeros(len(pairs))
    weights[:n_targets] = 1 - mu
    push = 0.0
    for impostor in range(n_targets, len(pairs)):
        row = pairs[impostor, 0]
        for target in range(starts[row], starts[row + 1]):
            loss, slope = smooth_hinge(1 + distances[target] - distances[impostor], width)
            push += loss
            weights[target] += mu * slope
            weights[impostor] -= mu * slope
    return (1 - mu) * distances[:n_targets].sum() + mu * push, weights


class TripletMargin(HingeProblem):
    """``pull sum d(i, j) + C sum [1 + d(i, j) - d(i, l)]+``, plus the model's penalty.

    The hinges are over the `triplets` (i, j, l), and the pull over their distinct (i, j).
    """

    def __init__(self, model: Model, triplets: Array, C: float, pull: float = 0.0) -> None:
        self.model, self._C = model, float(C)
        count = triplets.max() + 1
        keys, places = np.unique(triplets[:, :1] * count + triplets[:, 1:], return_inverse=True)
        self.pairs = np.column_stack(np.divmod(keys, count))
        self._places = places.reshape(-1, 2)
        self._pull = np.zeros(len(keys))
        self._pull[self._places[:, 0]] = pull

    def objective(self, x: Array, width: float) -> tuple[float, Array]:
        distances, pullback = self.model.distances(x, self.pairs)
        loss, weights = _triplet_margin(distances, self._places, width)
        penalty, gradient = self.model.penalty(x)
        value = self._pull @ distances + self._C * loss + penalty
        return value, pullback(self._pull + self._C * weights) + gradient


@kernel
def _triplet_margin(distances: Array, places: Array, width: float) -> tuple[float, Array]:
    total, weights = 0.0, np.zeros(len(distances))
    for t in range(len(places)):
        near, far = places[t, 0], places[t, 1]
        loss, slope = smooth_hinge(1 + distances[near] - distances[far], width)
        total += loss
        weights[near] += slope
        weights[far] -= slope
    return total, weights
