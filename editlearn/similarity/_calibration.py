"""Probabilities from the scores of a linear classifier."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from ..runtime._arrays import Array
from ._constants import FACTORS, LEAST_WEIGHT, SHRINKAGE


def blend(scores: Array, labels: Array) -> tuple[Array, float]:
    """Return weights that make ``softmax(weights @ scores)`` likeliest, and the loss in nats.

    `scores` has the shape (rules, items, classes), and must come from held-out rows.
    """
    of_truth = scores[:, np.arange(len(labels)), labels].sum(axis=1)
    flat = scores.transpose(0, 2, 1).reshape(len(scores), -1)  # sums over few classes are then fast

    def loss(weights: Array) -> tuple[float, Array]:
        total = (weights @ flat).reshape(-1, len(labels))
        most = total.max(axis=0)
        odds = np.exp(np.subtract(total, most, out=total), out=total)
        sums = odds.sum(axis=0)
        slopes = flat @ np.divide(odds, sums, out=odds).ravel() - of_truth + 2 * SHRINKAGE * weights
        return np.sum(most + np.log(sums)) + weights @ (SHRINKAGE * weights - of_truth), slopes

    bounds = [(LEAST_WEIGHT, None)] + [(0.0, None)] * (len(scores) - 1)
    found = minimize(loss, np.ones(len(scores)), jac=True, bounds=bounds, method="L-BFGS-B")
    return found.x, float(found.fun)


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
    factors = FACTORS / (float(np.mean(top[:, 1] - top[:, 0])) or 1.0)
    return float(min(factors, key=lambda f: np.sum((probabilities(held, f) - targets) ** 2)))
