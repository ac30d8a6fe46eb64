"""What the learners that take one constraint at a time share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np

from ...core._items import as_labels
from ...core._state import stored
from ...fitting._estimator import Count, NonNegative, estimator
from ...fitting._splits import groups
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...runtime._tiling import slices
from ...similarity._wrapper import join
from .._learner import Learner
from ..solvers._descent import SolverResult

Pass = Callable[[np.random.Generator], float]  # learns from some constraints; their mean loss

_PATIENCE = 3
_KEPT_OF_A_CLASS, _KEPT = 16, 512  # recent rows, for batches that cannot teach alone
# Multiplications between two chances to notice Ctrl-C: `TILE_SECONDS` at about one a nanosecond.
_CHUNK_WORK = 5e7


@stored(n_seen="n_seen_", earlier="_earlier_")
@estimator
class OnlineLearner(Learner):
    """A learner that can also go on from where it is, a batch at a time."""

    _: KW_ONLY
    n_constraints: Count | None = None
    max_iter: Count = 200
    tol: NonNegative = 1e-3

    _history_has_start = False

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Go on learning, in one pass over constraints drawn from a batch of labelled rows.

        A batch without both classmates and a second class is joined with recent rows of earlier
        batches. If that is still not enough, it waits for the next batch; until a first pass has
        been made, there is no model.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        classes : ignored
            Accepted as scikit-learn's classifiers take it.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            old_X, old_y, waiting = getattr(self, "_earlier_", (None, [], False))
            X = self._read(X, "X", reset=not self._started and old_X is None)
            classes, labels = self._read_labels(y, X.shape[0])
            all_X, all_y = X if old_X is None else join(old_X, X), old_y + classes[labels].tolist()
            all_labels = as_labels(all_y, len(all_y))[1]
            if waiting or not _can_teach(labels):
                X, labels = all_X, all_labels
            if not _can_teach(labels):
                self._earlier_ = all_X.copy(), all_y, True
                return self
            if not self._started:
                self._check_trainable(X)
            kept = _latest(all_labels)
            self._earlier_ = all_X[kept], [all_y[row] for row in kept], False
            return self._pass_once(self._labelled_pass(X, labels), X, rng)

    @abstractmethod
    def _start(self, X: Any, rng: np.random.Generator) -> None:
        """Set the model that learning starts from."""

    @abstractmethod
    def _labelled_pass(self, X: Any, labels: Array) -> Pass:
        """Return a pass that draws new constraints each time."""

    @property
    def _started(self) -> bool:
        return hasattr(self, "scale_")

    def _fit(self, X: Any, labels: Array, rng: np.random.Generator) -> SolverResult:
        return self._pass_until_settled(self._labelled_pass(X, labels), X, rng)

    def _pass_until_settled(self, one_pass: Pass, X: Any, rng: np.random.Generator) -> SolverResult:
        """Stop when three passes fail to beat the best loss by `tol` times the first loss."""
        self._start(X, rng)
        self.n_seen_ = 0
        losses: list[float] = []
        settled = False
        with stage("Streaming") as advance:
            while len(losses) < self.max_iter and not settled:
                losses.append(one_pass(rng))
                earlier, recent = losses[:-_PATIENCE], losses[-_PATIENCE:]
                settled = bool(earlier) and min(earlier) - min(recent) <= self.tol * losses[0]
                advance(1)
        return SolverResult(np.empty(0), losses, settled)

    def _pass_once(self, one_pass: Pass, X: Any, rng: np.random.Generator) -> Self:
        if not self._started:
            self._start(X, rng)
            self.n_seen_ = 0
        # An integer random_state would otherwise make the same draws for every batch.
        loss = one_pass(np.random.default_rng([int(rng.integers(2**31)), self.n_seen_]))
        self._record(SolverResult(np.empty(0), [loss], False))
        if not self._started:
            self.scale_ = self._measure_scale(X)
        return self

    def _stream(self, update: Callable[[slice], float], count: int, work: float) -> float:
        """Run `update` on `count` constraints that each take `work`, and return the mean loss."""
        total = sum(map(update, slices(count, int(_CHUNK_WORK / max(work, 1)) + 1)))
        self.n_seen_ += count
        return total / max(count, 1)


def _can_teach(labels: Array) -> bool:
    return bool(labels.max() > 0 and np.bincount(labels).max() > 1)


def _latest(labels: Array) -> Array:
    """Return the last few rows of each class."""
    return np.sort(np.concatenate([rows[-_KEPT_OF_A_CLASS:] for rows in groups(labels)]))[-_KEPT:]
