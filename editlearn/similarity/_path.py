"""Sparse classifiers of several classes, and the choice of their penalty by cross-validation."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core._state import stored
from ..fitting._splits import Splitter, are_alone
from ..runtime._arrays import Array
from ..runtime._progress import stage
from ..runtime._threads import run
from ._constants import ENOUGH_HELD, MAX_STEPS, MORE_LANDMARKS, PATIENCE, SHORTEST_STEP, STEP
from ._programme import Programme, Separator

_SOLVE_SECONDS = 0.1  # nominal: under `LONG_SECONDS`, so it only shares out the progress bar


class Hyperplanes(NamedTuple):
    """One row of coefficients for two classes, and otherwise one for each class."""

    coef: Array
    intercept: Array
    loss: float

    @property
    def used(self) -> Array:
        """The landmarks that any class needs."""
        return np.flatnonzero(self.coef.any(axis=0))

    def scores(self, K: Array) -> Array:
        """Score rows of similarities to all the landmarks."""
        used = self.used
        return K[:, used] @ self.coef[:, used].T + self.intercept


class Split(NamedTuple):
    """Masks of the items to train on and of those to score."""

    kept: Array
    held: Array

    def allows(self, rows: Array) -> Array:
        """Mark the landmarks that are not held out, given the item that each is, or -1."""
        return ~np.append(self.held, False)[rows]


@stored(penalties="penalties", n_landmarks="n_landmarks", accuracy="accuracy")
class LandmarkPath(NamedTuple):
    """Ever larger models: the penalty of each, its landmarks, and its held-out accuracy."""

    penalties: Array
    n_landmarks: Array
    accuracy: Array


def class_signs(labels: Array) -> Array:
    """Return a row of +1 and -1 for each one-against-the-rest problem; labels count from 0."""
    count = labels.max() + 1
    return np.where(labels == np.arange(count == 2, count)[:, None], 1.0, -1.0)


def winners(scores: Array) -> Array:
    """Return each row's class, from a column of scores for each row of `class_signs`."""
    return (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)


class OneVsRest:
    """A programme for each class, all with the same penalty or radius."""

    def __init__(
        self,
        K: Array,
        labels: Array,
        weights: Array | None = None,
        *,
        intercept: bool = True,
        allowed: Array | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._n_jobs = n_jobs
        self._programmes = [
            Programme(K, signs, weights, intercept=intercept, allowed=allowed)
            for signs in class_signs(labels)
        ]

    def largest_penalty(self) -> float:
        """Return a penalty above which no landmark is used."""
        return max(programme.largest_penalty() for programme in self._programmes)

    def penalised(self, penalty: float) -> Hyperplanes:
        """Solve each class's `Programme.penalised`."""
        return self._each(lambda programme: programme.penalised(penalty))

    def constrained(self, radius: float) -> Hyperplanes:
        """Solve each class's `Programme.constrained`."""
        return self._each(lambda programme: programme.constrained(radius))

    def _each(self, solve: Callable[[Programme], Separator]) -> Hyperplanes:
        seconds = [_SOLVE_SECONDS / len(self._programmes)] * len(self._programmes)
        found = run(solve, self._programmes, seconds, self._n_jobs, "Solving")
        coef, intercept, losses = zip(*found, strict=True)
        return Hyperplanes(np.array(coef), np.array(intercept), sum(losses))


def deal_folds(
    labels: Array, count: int, rng: np.random.Generator, groups: Array | None = None
) -> list[Split]:
    """Deal each class out among the folds. The only item or group of a class is never held out."""
    groups = np.arange(len(labels)) if groups is None else groups
    order = np.argsort(rng.random(len(labels)), kind="stable")
    is_shared = ~are_alone(labels, groups)
    order = order[np.isin(order, groups[is_shared])]
    masks = [held & is_shared for held in Splitter(labels, order, groups).folds(count)]
    enough = math.ceil(ENOUGH_HELD * len(masks) / max(is_shared.sum(), 1))
    return [Split(~held, held) for held in masks[:enough]]


def fold_programmes(
    K: Array, labels: Array, fold: Split, weights: Array, rows: Array | None, **options: Any
) -> OneVsRest:
    """Return the programmes without a fold's held-out items, as items or as landmarks."""
    allowed = None if rows is None else fold.allows(rows)
    return OneVsRest(K, labels, weights * fold.kept, allowed=allowed, **options)


def fit_validated(
    K: Array,
    labels: Array,
    folds: Sequence[Split],
    *,
    weights: Array | None = None,
    rows: Array | None = None,
    intercept: bool = True,
    max_landmarks: int | None = None,
    n_jobs: int | None = None,
) -> tuple[Hyperplanes, float, LandmarkPath, list[Array]]:
    """Lower the penalty until held-out accuracy stops rising, and keep the best model.

    `rows` gives the item that each landmark is, or -1, so that no fold has its held-out items
    for landmarks. Returns the model, its penalty, the whole path, and each fold's held-out scores.
    """
    weights = np.ones(len(K)) if weights is None else weights
    whole = OneVsRest(K, labels, weights, intercept=intercept, n_jobs=n_jobs)
    options = {"intercept": intercept, "n_jobs": n_jobs}
    parts = [fold_programmes(K, labels, fold, weights, rows, **options) for fold in folds]
    scores: list[list[Array]] = []
    total = sum(weights[held].sum() for _, held in folds)

    def accuracy(penalty: float) -> float:
        right = 0.0
        scores.append([])
        for part, (kept, held) in zip(parts, folds, strict=True):
            scores[-1].append(part.penalised(penalty * kept.mean()).scores(K)[held])
            right += weights[held] @ (winners(scores[-1][-1]) == labels[held])
        return right / total if total else math.nan

    penalty, step = 1.01 * whole.largest_penalty() or 1.0, STEP
    n_held = sum(int(held.sum()) for _, held in folds)
    models: list[Hyperplanes] = []
    steps: list[tuple[float, int, float]] = []
    with stage("Validating the penalty") as advance:
        for _ in range(MAX_STEPS):
            model = whole.penalised(penalty)
            if models and max_landmarks is not None and len(model.used) > max_landmarks:
                step = math.sqrt(step)  # close in on the budget
                if step > SHORTEST_STEP:
                    break
                penalty = steps[-1][0] * step
                continue
            models.append(model)
            steps.append((penalty, len(model.used), accuracy(penalty)))
            path = LandmarkPath(*map(np.array, zip(*steps, strict=True)))
            best = sparsest_good(path, _half_error(path.accuracy.max(), n_held))
            advance(1)
            if model.loss < 1e-6 * weights.sum() or _is_settled(path, best, len(K)):
                break
            penalty *= step
    return models[best], float(path.penalties[best]), path, scores[best]


def _half_error(accuracy: float, n_held: int) -> float:
    return math.sqrt(max(accuracy * (1 - accuracy), 0) / max(n_held, 1)) / 2


def paired_errors(hits: Array, weights: Array) -> Array:
    """Return the standard error of each model's lag behind the best, from the rows each got right.

    All are tried on the same rows, so only those on which two differ tell them apart.
    """
    shares = weights / weights.sum()
    lags = hits[np.argmax(hits @ shares)] - hits.astype(float)
    return np.linalg.norm((lags - (lags @ shares)[:, None]) * shares, axis=1)


def sparsest_good(path: LandmarkPath, slack: Array | float) -> int:
    """Return the first step whose accuracy is within `slack` of the best, or else the last."""
    close = path.accuracy >= path.accuracy.max() - slack
    close &= path.n_landmarks > 0
    return int(np.argmax(close)) if close.any() else len(close) - 1


def _is_settled(path: LandmarkPath, best: int, n_items: int) -> bool:
    """Tell whether enough steps and landmarks have been added since the best, to no avail."""
    beats_a_constant = path.accuracy[best] > path.accuracy[0]
    enough = path.n_landmarks[best] + (MORE_LANDMARKS if beats_a_constant else n_items / 5)
    return len(path.accuracy) - 1 - best >= PATIENCE and path.n_landmarks[-1] >= enough
