"""Probabilities from the scores of a linear classifier."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from ..runtime._arrays import Array

_FACTORS = np.geomspace(0.02, 50, 100)  # over the mean lead of the best class


def probabilities(scores: Array, sharpness: float) -> Array:
    """Return a softmax of the scores. Two classes share one column of them."""
    scores = scores * [-0.5, 0.5] if scores.shape[1] == 1 else scores
    return softmax(sharpness * scores, axis=1) if len(scores) else scores


def fit_sharpness(scores: list[Array], labels: list[Array]) -> float:
    """Return the sharpness of least Brier score on some held-out rows.

    The likelihood would let one wild mistake make every answer timid.
    """
    held, truth = np.vstack(scores), np.concatenate(labels)
    width = max(held.shape[1], 2)
    # As in Platt's scaling, rows that are all right do not prove certainty.
    targets = (len(truth) * np.eye(width)[truth] + 2 / width) / (len(truth) + 2)
    top = np.sort(np.c_[held, -held] if width > held.shape[1] else held)[:, -2:]
    factors = _FACTORS / (float(np.mean(top[:, 1] - top[:, 0])) or 1.0)
    return float(min(factors, key=lambda f: np.sum((probabilities(held, f) - targets) ** 2)))
