"""Classes from the votes of neighbours."""

from __future__ import annotations

import numpy as np

from .._errors import InputError
from ..runtime._arrays import Array


def tally(labels: Array, weights: Array, n_classes: int) -> Array:
    """Add up the weights of each row's voters by their labels, into a column for each class."""
    ballots = labels + n_classes * np.arange(len(labels))[:, None]
    totals = np.bincount(ballots.ravel(), weights.ravel(), len(labels) * n_classes)
    return totals.astype(float, copy=False).reshape(len(labels), n_classes)  # whole, if no rows


def vote(distances: Array, indices: Array, labels: Array, weights: str) -> tuple[Array, Array]:
    """Return each row's winning class, and each class's share of its votes.

    `labels` numbers the classes of the corpus from 0. A tie goes to the class with the nearest
    neighbour, whose share gains a last bit so that the argmax agrees. A row without neighbours
    takes the shares of the corpus.
    """
    found = indices >= 0
    votes = found.astype(float)
    if weights == "distance":
        if np.any(distances < 0):
            raise InputError(
                "weights='distance' needs dissimilarities of at least 0, and this metric gives "
                "negative ones. Use weights='uniform'."
            )
        exact = distances == 0
        inverse = 1 / np.where(exact, 1.0, distances)
        votes = np.where(exact.any(axis=1, keepdims=True), exact, inverse)
    rows, classes = np.arange(len(indices))[:, None], labels[indices]
    shares = tally(classes, votes, labels.max() + 1)
    shares[~found[:, 0]] = np.bincount(labels)

    first_best = np.argmax(shares[rows, classes], axis=1)
    winners = np.where(found[:, 0], classes[rows[:, 0], first_best], shares.argmax(axis=1))
    shares /= shares.sum(axis=1, keepdims=True)
    tied = np.flatnonzero(shares.argmax(axis=1) != winners)
    shares[tied, winners[tied]] = np.nextafter(shares[tied, winners[tied]], 1)
    return winners, shares
