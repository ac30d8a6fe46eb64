"""Decision rules, which score every class for an item, and the blend of their scores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import eigh, solve
from scipy.optimize import minimize
from scipy.special import log_softmax

from ...core._encoded import Encoded
from ...core._state import Axes, is_scale, is_vector, needed, require, stored
from ...learners.nca._soft_neighbors import chances
from ...runtime._arrays import Array
from ._views import Measure, View

VOTERS = 32
_BATCH = 2048  # rows, whose similarities to the most landmarks (3,000) take 50 MB
RIDGES = (1e-3, 1e-2, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_LARGE = 500  # rows, from which eigenvectors take most of a fit; single precision halves that
_SHRINKAGE = 0.05  # of the weights of a blend
_LEAST_WEIGHT = 0.05  # of the first rule in a blend, so that there always is an answer
_WORTH = 1.0  # nats that a rule must add to the held-out log-likelihood


@stored(temperature=needed("temperature", is_scale))
class Vote(NamedTuple):
    """The nearest training items vote, the nearer with more weight."""

    temperature: float

    def scores(self, distances: Array, labels: Array, n_classes: int) -> Array:
        """Return each class's share, given the distances and the labels of the voters."""
        shares = np.zeros((len(labels), n_classes))
        voters = np.arange(len(labels))[:, None], labels
        np.add.at(shares, voters, chances(distances, self.temperature))
        return shares


@stored(
    view=needed("view", View),
    scale=needed("scale", is_scale),
    landmarks=needed("landmarks", is_vector),
    coef="coef",
    intercept="intercept",
)
class Linear(NamedTuple):
    """Scores that are linear in the similarities ``exp(-distance / scale)`` to landmarks."""

    view: View
    scale: float
    landmarks: Array  # rows of the training items
    coef: Array  # of shape (landmarks, classes)
    intercept: Array

    def _check_stored(self, axes: Axes) -> None:
        require(len(self.coef) == len(self.landmarks), "a linear rule does not fit its landmarks")

    def scores(self, measure: Measure, items: Encoded, n_jobs: int | None) -> Array:
        """Score each class for each item, by the view as prepared `against` the landmarks."""
        scores = np.tile(self.intercept, (len(items), 1))
        for rows in batches(np.arange(len(items))):
            scores[rows] += np.exp(-measure(items.take(rows), n_jobs) / self.scale) @ self.coef
        return scores


def batches(rows: Array) -> list[Array]:
    """Cut rows into runs whose similarities to the landmarks take little memory."""
    return [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]


def spectrum(K: Array) -> tuple[Array, Array]:
    """Return the part of a similarity matrix that is a kernel: the positive eigenvalues."""
    dtype, least = (np.float64, 1e-9) if len(K) < _LARGE else (np.float32, 1e-7)
    values, vectors = eigh(((K + K.T) / 2).astype(dtype), driver="evd", check_finite=False)
    kept = values > least * values[-1]
    return values[kept].astype(float), vectors[:, kept].astype(float)


def _spectrum_with_copies(K: Array, originals: Array) -> tuple[Array, Array]:
    """Return the same, from one row of each set of equal ones."""
    distinct, which, counts = np.unique(originals, return_inverse=True, return_counts=True)
    roots = np.sqrt(counts)[:, None]
    values, vectors = spectrum(roots * K[np.ix_(distinct, distinct)] * roots.T)
    return values, (vectors / roots)[which]


def ridge_paths(
    K: Array, labels: Array, rows: Array, n_classes: int, originals: Array
) -> Iterator[Array]:
    """Yield the scores of some rows under kernel ridge regression without them, for each ridge."""
    values, vectors = _spectrum_with_copies(K, originals)
    shares = np.bincount(labels, minlength=n_classes) / len(labels)
    targets = (labels[:, None] == np.arange(n_classes)) - shares
    projected, vectors = vectors.T @ targets, vectors[rows]
    for ridge in _variance(K) * np.array(RIDGES):
        kept = values / (values + ridge)
        leverage = (vectors**2 @ kept)[:, None]
        fitted = vectors @ (kept[:, None] * projected)
        yield (fitted - leverage * targets[rows]) / (1 - leverage) + shares


def fit_ridge(
    K: Array, labels: Array, more: Iterable[tuple[Array, Array]], shares: Array, step: int
) -> Array:
    """Return the coefficients of the `step`-th ridge on landmarks whose similarities are `K`.

    This is the model of `ridge_paths`. With `more` batches of rows, each given as similarities to
    the landmarks and labels, it is that model's Nystrom approximation.
    """

    def moments_of(features: Array, truth: Array) -> Array:
        rows = np.arange(len(truth))
        classes = sparse.csr_array((np.ones(len(rows)), (truth, rows)), (len(shares), len(rows)))
        return (classes @ features).T - np.outer(features.sum(axis=0), shares)

    return nystrom_ridge(K, labels, more, RIDGES[step] * _variance(K), moments_of)


def nystrom_ridge(
    K: Array,
    y: Array,
    more: Iterable[tuple[Array, Array]],
    ridge: float,
    moments_of: Callable[[Array, Array], Array] = lambda features, y: y @ features,
) -> Array:
    """Return the coefficients on some landmarks of a kernel ridge regression on them and `more`.

    `moments_of` multiplies some rows' features by their targets, which are by default their `y`.
    """
    values, vectors = spectrum(K)
    whiten = vectors / np.sqrt(values)
    # The landmarks' own features are orthogonal.
    gram, moments = np.diag(values + ridge), moments_of(whiten * values, y)
    for similarities, truth in more:
        features = similarities @ whiten
        gram += features.T @ features
        moments += moments_of(features, truth)
    return whiten @ solve(gram, moments, assume_a="pos")


def _variance(K: Array) -> float:
    return max(float(K.diagonal().mean() - K.mean()), 1e-3)


def blend(scores: Array, labels: Array) -> tuple[Array, float]:
    """Return weights that make ``softmax(weights @ scores)`` likeliest, and the loss in nats.

    `scores` has the shape (rules, items, classes), and must come from held-out rows.
    """
    rows = np.arange(len(labels))
    of_truth = scores[:, rows, labels].sum(axis=1)

    def loss(weights: Array) -> tuple[float, Array]:
        log_p = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        slopes = np.tensordot(scores, np.exp(log_p), 2) - of_truth + 2 * _SHRINKAGE * weights
        return _SHRINKAGE * weights @ weights - log_p[rows, labels].sum(), slopes

    bounds = [(_LEAST_WEIGHT, None)] + [(0.0, None)] * (len(scores) - 1)
    found = minimize(loss, np.ones(len(scores)), jac=True, bounds=bounds, method="L-BFGS-B")
    return found.x, float(found.fun)


def lean_blend(scores: Array, labels: Array) -> Array:
    """Blend, but give no weight to the rules that the others can do without."""
    used = np.ones(len(scores), bool)
    weights, least = blend(scores, labels)
    for rule in 1 + np.argsort(weights[1:], kind="stable"):
        used[rule] = False
        used[rule] = blend(scores[used], labels)[1] > least + _WORTH
    weights[:] = 0.0
    weights[used] = blend(scores[used], labels)[0]
    return weights
