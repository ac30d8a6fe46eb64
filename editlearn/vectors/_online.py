"""What the learners that take one constraint at a time share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ..core._progress import stage
from ..core._table import Array
from ._learner import Learner
from ._search import slices
from ._solvers import Solution

Pass = Callable[[np.random.Generator], float]  # learns from some constraints; their mean loss

_PATIENCE = 3
_CHUNK_WORK = 5e7  # multiplications between two chances for Python to notice Ctrl-C


class OnlineLearner(Learner):
    """A learner that can also go on from where it is, a batch at a time."""

    max_iter: int
    tol: float
    n_seen_: int

    _history_has_start = False

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Go on learning, in one pass over constraints drawn from a batch of labelled rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            Each batch needs two classes or more.
        classes : ignored
            Accepted as scikit-learn's classifiers take it.

        Returns
        -------
        self
        """
        with self._fitting() as rng:
            X, labels = self._read_labelled(X, y, reset=not self._started)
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

    def _fit(self, X: Any, labels: Array, rng: np.random.Generator) -> Solution:
        return self._pass_until_settled(self._labelled_pass(X, labels), X, rng)

    def _pass_until_settled(self, one_pass: Pass, X: Any, rng: np.random.Generator) -> Solution:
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
        return Solution(np.empty(0), losses, settled)

    def _pass_once(self, one_pass: Pass, X: Any, rng: np.random.Generator) -> Self:
        if not self._started:
            self._start(X, rng)
            self.n_seen_ = 0
        # An integer random_state would otherwise make the same draws for every batch.
        loss = one_pass(np.random.default_rng([int(rng.integers(2**31)), self.n_seen_]))
        self._record(Solution(np.empty(0), [loss], False))
        if not self._started:
            self.scale_ = self._measure_scale(X)
        return self

    def _stream(self, update: Callable[[slice], float], count: int, work: float) -> float:
        """Run `update` on `count` constraints that each take `work`, and return the mean loss."""
        total = sum(map(update, slices(count, int(_CHUNK_WORK / max(work, 1)) + 1)))
        self.n_seen_ += count
        return total / max(count, 1)
