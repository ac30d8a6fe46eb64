"""The empirical goodness of a similarity (Balcan, Blum and Srebro 2008)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError, InputTypeError, brief, input_errors
from ..core._items import as_labels, as_list, require_two_classes, take_rows
from ..fitting._collections import count
from ..fitting._metric import is_metric
from ..runtime._arrays import Array

_POINTS = 100


class Goodness(NamedTuple):
    """A similarity is ``(epsilon[k], gamma[k], tau)``-good on a sample, for each k.

    Attributes
    ----------
    gamma : ndarray
    epsilon : ndarray
        The share of items whose margin is under each gamma.
    hinge : ndarray
        Epsilon in hinge loss: the mean of ``[1 - margin / gamma]+``.
    tau : float
        The share of items that are reasonable.
    margins : ndarray of shape (n_items,)
    bounded : bool
        Whether the similarities were all in [-1, 1], as the theory assumes.
    """

    gamma: Array
    epsilon: Array
    hinge: Array
    tau: float
    margins: Array
    bounded: bool


def goodness(
    metric: Any,
    X: Any,
    y: Any,
    *,
    gamma: Any = None,
    reasonable: Any = None,
    count_self: bool = False,
) -> Goodness:
    """Measure how much more similar items are to their own class, as a curve in the margin.

    With two classes, the margin of x is the mean of ``y y' K(x, x')`` over the reasonable items
    x'. With more, it is half the gap between its mean similarity to those of its own class and
    to those of the most similar other class, which is the same for two classes of equal size.

    Parameters
    ----------
    metric : fitted metric, or "precomputed"
        Its `similarity` is K.
    X : collection of items
        Preferably not those that the metric learned from. With "precomputed", the similarity of
        each item (a row) to every item, or to each reasonable item.
    y : array-like of shape (len(X),)
    gamma : float or array-like, optional
        The margins to report. By default 100 even steps up to the largest in the sample.
    reasonable : array-like of indices or booleans, optional
        The items that the others are compared with; all by default.
    count_self : bool, default=False
        Let a reasonable item count in its own margin, which flatters a small sample.

    Returns
    -------
    Goodness

    Examples
    --------
    >>> from editlearn import EditDistance
    >>> X, y = ["aaaa", "aaab", "aaba", "bbbb", "bbba", "abab"], [0, 0, 0, 1, 1, 1]
    >>> goodness(EditDistance().fit(X), X, y, gamma=[0.01, 0.5]).epsilon.round(2)
    array([0.17, 1.  ])
    """
    X = X if hasattr(X, "shape") else as_list(X, "X")
    size = count(X)
    classes, labels = as_labels(y, size)
    require_two_classes(classes)
    chosen = _as_indices(reasonable, size)
    K = _similarities(metric, X, size, chosen)
    margins = _margins(K, labels, chosen, count_self)
    if gamma is None:
        gamma = np.linspace(0, max(margins.max(), 0) or 1, _POINTS + 1)[1:]
    with input_errors("gamma"):
        gammas = np.array(gamma, float, ndmin=1)
    if gammas.ndim > 1 or not (np.isfinite(gammas) & (gammas > 0)).all():
        raise InputError(f"gamma must be a positive number or a list of them, not {brief(gamma)}.")
    return Goodness(
        gammas,
        np.array([np.mean(margins < margin) for margin in gammas]),
        np.array([np.mean(np.maximum(1 - margins / margin, 0)) for margin in gammas]),
        len(chosen) / size,
        margins,
        bool(max(K.max(), -K.min()) <= 1 + 1e-9),
    )


def _as_indices(reasonable: Any, size: int) -> Array:
    try:
        chosen = np.arange(size)[slice(None) if reasonable is None else np.asarray(reasonable)]
    except IndexError as error:
        raise InputError(f"reasonable must pick among {size} items: {error}.") from None
    if chosen.ndim != 1 or not 0 < len(chosen) == len(set(chosen)):
        raise InputError(f"reasonable must list items, each once, not {brief(reasonable)}.")
    return chosen


def _similarities(metric: Any, X: Any, size: int, chosen: Array) -> Array:
    """Return the similarity of each item to each reasonable one."""
    if is_metric(metric):
        rows = take_rows(X, chosen) if hasattr(X, "shape") else [X[j] for j in chosen]
        return metric.similarity(X, rows)
    if not isinstance(metric, str) or metric != "precomputed":
        raise InputTypeError(
            f"metric must be a fitted metric or 'precomputed', not {brief(metric)}."
        )
    K = np.asarray(X, float)
    if K.shape not in [(size, size), (size, len(chosen))] or not np.isfinite(K).all():
        raise InputError(
            f"Precomputed similarities must be finite, with a column for each item or for each "
            f"of the {len(chosen)} reasonable ones. X has the shape {K.shape}."
        )
    return K[:, chosen] if K.shape[1] == size else K


def _margins(K: Array, labels: Array, chosen: Array, count_self: bool) -> Array:
    own = labels[:, None] == np.arange(labels.max() + 1)
    sums, counts = K @ own[chosen], np.tile(own[chosen].sum(axis=0), (len(K), 1))
    if not count_self:
        sums[chosen, labels[chosen]] -= K[chosen, np.arange(len(chosen))]
        counts[chosen, labels[chosen]] -= 1
    if own.shape[1] == 2:
        return (sums[own] - sums[~own]) / np.maximum(counts.sum(axis=1), 1)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), min(K.min(), -1))
    return (means[own] - np.where(own, -np.inf, means).max(axis=1)) / 2
