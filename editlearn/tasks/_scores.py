"""Held-out scores of answers that are not classes: match or not, numbers, and probabilities."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics

from .._measure import as_measure, is_edit_metric, steps_of
from ..fitting._collections import take
from ..runtime._arrays import Array
from ._evaluation import Classification, Retrieval


def decisions(task: Retrieval, model: Any) -> dict[str, float]:
    """Return the precision, recall and F1 of a fitted model on all the held-out pairs.

    A metric calls a match whatever is within the normalised distance of best training F1.
    """
    held, similar = task.held, np.array(task.signs) > 0
    if not is_edit_metric(model):
        found = model.predict(take(task.pairs, held)) > 0
    else:
        sides = map(list, zip(*task.pairs, strict=True))
        nearness = -np.nan_to_num(model.paired(*sides, normalize=as_measure(model).can_normalize))
        found = nearness[held] >= _best_cut(similar[task.train], nearness[task.train])
    scores = metrics.precision_recall_fscore_support(
        similar[held], found, average="binary", zero_division=0.0
    )
    return dict(zip(("precision", "recall", "f1"), map(float, scores), strict=False))


def _best_cut(similar: Array, nearness: Array) -> float:
    precision, recall, cuts = metrics.precision_recall_curve(similar, nearness)
    return cuts[np.argmax((precision * recall / np.maximum(precision + recall, 1e-9))[:-1])]


def errors(task: Classification, model: Any) -> dict[str, float]:
    """Fit a regressor to the labels of the training rows, and score it on the test rows."""

    def answer(rows: Array) -> tuple[list[float], Array]:
        return take(task.labels, rows), model.predict(take(task.items, rows))

    task.fit(model)
    truth, found = answer(task.test)
    scores = {
        "r2": float(metrics.r2_score(truth, found)),
        "rmse": float(metrics.root_mean_squared_error(truth, found)),
        "mae": float(metrics.mean_absolute_error(truth, found)),
    }
    if len(task.repeats):
        scores["rmse on repeats"] = float(metrics.root_mean_squared_error(*answer(task.repeats)))
    return scores


class Reliability(NamedTuple):
    """Answers in ten bands of probability, but for the empty: what each claims, and what it got."""

    claimed: Array
    right: Array
    counts: Array

    @classmethod
    def of(cls, probabilities: Any, is_right: Any) -> Reliability:
        """Sort answers into the bands."""
        bands = np.minimum(10 * np.asarray(probabilities), 9).astype(int)
        _, bands, counts = np.unique(bands, return_inverse=True, return_counts=True)
        claimed, right = (np.bincount(bands, each) / counts for each in (probabilities, is_right))
        return cls(claimed, right, counts)

    @property
    def error(self) -> float:
        """The calibration error: the gap between the two, on average over the answers."""
        return float(np.average(np.abs(self.claimed - self.right), weights=self.counts))


def confidences(task: Classification, model: Any) -> Array | None:
    """Return the probability that `predict` prints for each test row, if a classifier has any."""
    (*before, last), items = steps_of(model), take(task.items, task.test)
    if not hasattr(last, "predict_confidence"):
        return None
    return last.predict_confidence(model[:-1].transform(items) if before else items)
