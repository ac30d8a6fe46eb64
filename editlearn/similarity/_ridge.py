"""Kernel ridge regression on the similarities to landmarks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.linalg import eigh, solve

from ..fitting import _splits
from ..runtime._arrays import Array

_LARGE = 500  # rows, from which eigenvectors take most of a fit; single precision halves that


def spectrum(K: Array) -> tuple[Array, Array]:
    """Return the part of a similarity matrix that is a kernel: the positive eigenvalues."""
    dtype, least = (np.float64, 1e-9) if len(K) < _LARGE else (np.float32, 1e-7)
    values, vectors = eigh(((K + K.T) / 2).astype(dtype), driver="evd", check_finite=False)
    kept = values > least * values[-1]
    return values[kept].astype(float), vectors[:, kept].astype(float)


def variance(K: Array) -> float:
    """Return the variance of the features whose products are `K`."""
    return max(float(K.diagonal().mean() - K.mean()), 1e-3)


def left_out_scores(
    K: Array,
    targets: Array,
    rows: Array,
    originals: Array,
    ridges: Sequence[float],
    groups: Array | None = None,
) -> Iterator[Array]:
    """Yield what a fit without it predicts for each of some rows, for each multiple of `variance`.

    `originals` gives each row the first that equals it, and only those are decomposed. With
    `groups`, of which `rows` must hold whole ones, the fit is without the row's group.
    """
    distinct, which, counts = np.unique(originals, return_inverse=True, return_counts=True)
    roots = np.sqrt(counts)[:, None]
    values, vectors = spectrum(roots * K[np.ix_(distinct, distinct)] * roots.T)
    vectors, mean = (vectors / roots)[which], targets.mean(axis=0)
    projected, vectors, centred = vectors.T @ (targets - mean), vectors[rows], targets[rows] - mean
    for ridge in variance(K) * np.array(ridges):
        kept = values / (values + ridge)
        leverage = (vectors**2 @ kept)[:, None]
        fitted = vectors @ (kept[:, None] * projected)
        scores = (fitted - leverage * centred) / (1 - leverage)
        for own in () if groups is None else _splits.groups(groups[rows]):
            hat = vectors[own] * kept @ vectors[own].T
            scores[own] = np.linalg.solve(np.eye(len(own)) - hat, fitted[own] - hat @ centred[own])
        yield scores + mean


def nystrom_ridge(
    K: Array, targets: Any, more: Iterable[tuple[Array, Any]], mean: Any, ridge: float
) -> Array:
    """Return the coefficients that predict ``targets - mean`` on landmarks whose kernel is `K`.

    With `more` batches of rows, each given as similarities to the landmarks and targets, this is
    Nystrom's approximation to the regression on them all. Targets may be sparse.
    """

    def moments_of(features: Array, targets: Any) -> Array:
        return (targets.T @ features).T - np.multiply.outer(features.sum(axis=0), mean)

    values, vectors = spectrum(K)
    whiten = vectors / np.sqrt(values)
    # The landmarks' own features are orthogonal.
    gram, moments = np.diag(values + ridge), moments_of(whiten * values, targets)
    for similarities, their_targets in more:
        features = similarities @ whiten
        gram += features.T @ features
        moments += moments_of(features, their_targets)
    return whiten @ solve(gram, moments, assume_a="pos")
