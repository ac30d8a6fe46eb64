"""Large-margin problems on any model: LMNN's, and that of a fixed list of triplets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._limits import check_memory
from ...runtime._threads import run_here
from .._comparison import LazyMatrix
from .._constraints import classes_and_others
from ._descent import Preconditioner, SolverResult, is_small, minimize
from ._models import DistanceModel

_REACH = 1.5  # the margin, and half the widest rounding
_ADD_WITHIN, _KEEP_WITHIN = 1.1, 1.2  # multiples of the distance at which a hinge wakes
_NEW_IMPOSTORS = 24  # for each row in one search, which bounds memory far from the optimum
_BYTES_A_PAIR = 32
_FIRST_ROUND, _LONGEST_ROUND = 8, 128
_NARROWING = 1e-5  # of the width, for a finite difference


@helper
def smooth_hinge(t: float, width: float) -> tuple[float, float]:
    """Return ``max(t, 0)`` and its slope, with the corner rounded over `width`, which may be 0."""
    if t <= -width / 2:
        return 0.0, 0.0
    if t >= width / 2:
        return t, 1.0
    slope = t / width + 0.5
    return slope * slope * width / 2, slope


class HingeProblem(ABC):
    """A sum of hinges on the distances of a model. Only a working set need be known at a time."""

    model: DistanceModel

    @abstractmethod
    def objective(self, x: Array, width: float) -> tuple[float, Array]:
        """Return the value and gradient on the working set, with hinges rounded over `width`."""

    def extend(self, x: Array) -> None:  # noqa: B027
        """Add to the working set the hinges that are active at `x`, or nearly so."""

    def prune(self, x: Array) -> None:  # noqa: B027
        """Forget hinges that are far from active at `x`."""

    def solve(
        self, x: Array, precondition: Preconditioner, tol: float, max_iter: int
    ) -> SolverResult:
        """Run rounds of L-BFGS, sharpening the hinges and renewing the working set between rounds.

        It has converged when the iterations, the rounding and the hinges that the last round did
        not know each account for less than `tol`. The history ends with the unrounded objective.
        """
        width, length = 1.0, _FIRST_ROUND
        descend = partial(minimize, tol=tol, precondition=precondition, spreads=self.model.spreads)
        self.extend(x)
        history = [self.objective(x, 0.0)[0]]
        while len(history) <= max_iter:
            objective = partial(self.objective, width=width)
            budget = min(length, max_iter + 1 - len(history))
            run = descend(objective, x, max_iter=budget)
            self.extend(run.x)
            value = objective(run.x)[0]
            complete = is_small(value - run.history[-1], value, tol)
            if complete or value < objective(x)[0]:  # or else it only exploited unknown hinges
                x, length = run.x, min(2 * length, _LONGEST_ROUND)
                self.prune(x)
            history += run.history[1:] if complete else history[-1:] * (len(run.history) - 1)
            history[-1] = self.objective(x, 0.0)[0]
            if run.converged and complete:
                # The least value is convex in the width, so its tangent bounds the true optimum.
                fall = (value - self.objective(x, width * (1 - _NARROWING))[0]) / _NARROWING
                if is_small(history[-1] - (value - fall), value, tol):
                    return SolverResult(x, history, True)
                width /= 4
        return SolverResult(x, history, False)


class LargeMargin(HingeProblem):
    """``(1 - mu) sum d(i, j) + mu sum [1 + d(i, j) - d(i, l)]+``, plus the model's penalty.

    The sums are over the `targets` (i, j), sorted by i, and every l of another class in i's task.
    The working set is the impostors (i, l) that have been seen near enough to matter.
    """

    def __init__(
        self,
        model: DistanceModel,
        targets: Array,
        labels: Array,
        mu: float,
        n_jobs: int | None,
        tasks: Array | None = None,
    ) -> None:
        self.model, self.targets, self.mu = model, targets, float(mu)
        self._labels, self._tasks, self._n_jobs = labels, tasks, n_jobs
        self._starts = np.searchsorted(targets[:, 0], np.arange(len(labels) + 1))
        self._pairs = targets.astype(np.int32)  # and after them the impostors

    def objective(self, x: Array, width: float) -> tuple[float, Array]:
        distances, pullback = self.model.distances(x, self._pairs)
        loss, weights = run_here(
            _large_margin, distances, self._pairs, self._starts, self.mu, width
        )
        penalty, gradient = self.model.penalty(x)
        return loss + penalty, pullback(weights) + gradient

    def extend(self, x: Array) -> None:
        count = len(self._labels)
        radii, active = self._impostors_within(x, 1.0)
        room = np.bincount(active[:, 0], minlength=count) * 5 // 4 + _NEW_IMPOSTORS
        del active
        check_memory(
            _BYTES_A_PAIR * (room.sum() + len(self._pairs)),
            "The impostors of these overlapping classes",
            "Remove duplicate rows, or fit on a sample.",
        )
        comparison, known = self.model.comparison(x), self._pairs[len(self.targets) :]
        parts = [self.targets]
        for rows, others in classes_and_others(self._labels, self._tasks):
            to_others = comparison.between(rows, others)
            found = _within(to_others, _ADD_WITHIN * radii[rows], room[rows], self._n_jobs)
            found[:, 0], found[:, 1] = rows[found[:, 0]], others[found[:, 1]]
            parts.append(_union(found, known[np.isin(known[:, 0], rows, kind="table")]))
        self._pairs = np.vstack(parts, dtype=np.int32)

    def prune(self, x: Array) -> None:
        _, kept = self._impostors_within(x, _KEEP_WITHIN)
        self._pairs = np.vstack([self.targets, kept], dtype=np.int32)

    def _impostors_within(self, x: Array, multiple: float) -> tuple[Array, Array]:
        """Return the distance at which each row's hinges wake, and the impostors near enough."""
        distances, count = self.model.distances(x, self._pairs)[0], len(self.targets)
        radii = np.full(len(self._labels), -1.0)  # a row without targets has no impostors
        np.maximum.at(radii, self.targets[:, 0], distances[:count] + _REACH)
        impostors = self._pairs[count:]
        return radii, impostors[distances[count:] <= (multiple * radii)[impostors[:, 0]]]


@dataclass(eq=False)
class _Excess(LazyMatrix):
    """By how much each entry exceeds the radius of its row."""

    radii: Array

    def new_block(self, rows: slice, columns: slice, dtype: DTypeLike = np.float64) -> Array:
        block = super().new_block(rows, columns)
        block -= self.radii[rows, None].astype(block.dtype)
        return block


def _within(matrix: LazyMatrix, radii: Array, room: Array, n_jobs: int | None) -> Array:
    """Return (row, column) of the lowest entries up to each row's radius, as far as its `room`."""

    def search(rows: slice) -> Array:  # by bands, or every row would need the largest room
        band = _Excess(matrix.compare, matrix.queries[rows], matrix.references, radii[rows])
        _, columns = _tiling.nearest(band, room[rows].max(), 1, max_distance=0.0)
        row, rank = np.nonzero(columns >= 0)
        found = np.column_stack([row + rows.start, columns[row, rank]]).astype(np.int32)
        return found[rank < room[rows][row]]

    return np.vstack(list(_tiling.map_bands(search, len(radii), n_jobs)))


def _union(first: Array, second: Array) -> Array:
    """Return the distinct pairs of two lists, sorting each pair as one 64-bit number."""
    # The first row goes in the high half, so that its pairs stay together and in the cache.
    keys = np.vstack([first[:, ::-1], second[:, ::-1]], dtype=np.int32).view(np.int64).ravel()
    keys.sort()
    return keys[np.diff(keys, prepend=-1) > 0].view(np.int32).reshape(-1, 2)[:, ::-1]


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

    def __init__(self, model: DistanceModel, triplets: Array, C: float, pull: float = 0.0) -> None:
        self.model, self._C = model, float(C)
        count = triplets.max() + 1
        keys, places = np.unique(triplets[:, :1] * count + triplets[:, 1:], return_inverse=True)
        self.pairs = np.column_stack(np.divmod(keys, count))
        self._places = places.reshape(-1, 2)
        self._pull = np.zeros(len(keys))
        self._pull[self._places[:, 0]] = pull

    def objective(self, x: Array, width: float) -> tuple[float, Array]:
        distances, pullback = self.model.distances(x, self.pairs)
        loss, weights = run_here(_triplet_margin, distances, self._places, width)
        penalty, gradient = self.model.penalty(x)
        value = self._pull @ distances + self._C * loss + penalty
        return float(value), pullback(self._pull + self._C * weights) + gradient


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
