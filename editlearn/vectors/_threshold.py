"""The dissimilarity that best parts similar pairs from dissimilar ones."""

from __future__ import annotations

import numpy as np

from .._errors import InputError, check_number
from ..runtime._arrays import Array

STRATEGIES = ("accuracy", "balanced_accuracy", "f1")


def best_threshold(
    distances: Array, similar: Array, strategy: str, min_precision: float | None
) -> float:
    """Score every cut between two distances, and return the middle of the best one."""
    positives, negatives = similar.sum(), (~similar).sum()
    if not positives or not negatives:
        raise InputError("A threshold needs both similar (+1) and dissimilar (-1) pairs in y.")
    values, places = np.unique(distances, return_inverse=True)
    cuts = np.concatenate([[-np.inf], (values[:-1] + values[1:]) / 2, values[-1:]])
    right = np.append(0, np.bincount(places, similar).cumsum())
    wrong = np.append(0, np.bincount(places, ~similar).cumsum())
    scores = {
        "accuracy": right - wrong,
        "balanced_accuracy": right / positives - wrong / negatives,
        "f1": right / (right + wrong + positives),
    }[strategy]
    if min_precision is not None:
        precisions = right / np.maximum(right + wrong, 1)
        allowed = precisions >= check_number("min_precision", min_precision)
        if not allowed.any():
            raise InputError(
                f"No threshold reaches min_precision={min_precision}; the best on these pairs "
                f"is {precisions.max():.3g}."
            )
        scores = np.where(allowed, scores, -np.inf)
    return float(cuts[scores.argmax()])
