"""Kernel ridge regression on the similarities to landmarks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh

from ..fitting import _splits
from ..runtime import _tiling
from ..runtime._arrays import Array

Batches = Iterable[tuple[Array, Any]]

_JITTER = 1e-10  # outweighs the rounding of a sum of products
_LARGE = 500  # rows, from which eigenvectors take most of a fit; single precision halves that


def spectrum(K: Array) -> tuple[Array, Array]:
    """Return the part of a similarity matrix that is a kernel: the positive eigenvalues."""
    dtype, least = (np.float64, 1e-9) if len(K) < _LARGE else (np.float32, 1e-7)
    K = K.astype(dtype)
    values, vectors = eigh(((K + K.T) / 2).T, driver="evd", check_finite=False, overwrite_a=True)
    first = np.searchsorted(values, least * values[-1], side="right")
    return values[first:].astype(float), vectors[:, first:].astype(float)


def variance(K: Array) -> float:
    """Return the variance of the features whose products are `K`."""
    return max(float(K.diagonal().mean() - K.mean()), 1e-3)


class Basis(NamedTuple):
    """The spectrum of the similarities among some rows, which serves every target and ridge."""

    values: Array
    vectors: Array  # with a row for each row
    originals: Array
    variance: float  # of the features

    @classmethod
    def of(cls, K: Array, originals: Array | None = None) -> Basis:
        """Decompose K. `originals` gives each row the first that equals it, which stands for it."""
        originals = np.arange(len(K)) if originals is None else originals
        distinct, which, counts = np.unique(originals, return_inverse=True, return_counts=True)
        if len(distinct) == len(K):
            return cls(*spectrum(K), originals, variance(K))
        roots = np.sqrt(counts)[:, None]
        values, vectors = spectrum(roots * K[distinct][:, distinct] * roots.T)
        return cls(values, (vectors / roots)[which], originals, variance(K))

    def whitening(self) -> Array:
        """Return the map from the similarities to the distinct rows, to orthogonal features."""
        distinct, counts = np.unique(self.originals, return_counts=True)
        return self.vectors[distinct] * counts[:, None] / np.sqrt(self.values)


def left_out_scores(
    basis: Basis, targets: Array, rows: Array, ridges: Sequence[float], groups: Array | None = None
) -> Iterator[Array]:
    """Yield what a fit without it predicts for each of some rows, for each ridge over the variance.

    With `groups`, of which `rows` must hold whole ones, the fit is without the row's group.
    """
    mean, vectors = targets.mean(axis=0), basis.vectors[rows]
    projected, centred = basis.vectors.T @ (targets - mean), targets[rows] - mean
    squares = vectors**2
    for ridge in basis.variance * np.array(ridges):
        kept = basis.values / (basis.values + ridge)
        leverage = (squares @ kept)[:, None]
        fitted = vectors @ (kept[:, None] * projected)
        scores = (fitted - leverage * centred) / (1 - leverage)
        for own in () if groups is None else _splits.groups(groups[rows]):
            hat = vectors[own] * kept @ vectors[own].T
            scores[own] = np.linalg.solve(np.eye(len(own)) - hat, fitted[own] - hat @ centred[own])
        yield scores + mean


def nystrom_ridge(
    basis: Basis, targets: Any, more: Batches, mean: Any, ridge: float, n_jobs: int | None = None
) -> Array:
    """Return the coefficients of the distinct rows of a basis that predict ``targets - mean``.

    With `more` batches of rows, each given as similarities to those and targets, this is Nystrom's
    approximation to the regression on them all. Targets may be sparse.
    """

    def whitened(similarities: Array) -> Array:
        bands = _tiling.map_bands(lambda k: similarities[k] @ whiten, len(similarities), n_jobs)
        return np.vstack([*bands])

    # The rows' own features are orthogonal.
    whiten, diagonal = basis.whitening(), basis.values + ridge
    moments = (_moments(basis.vectors, targets, mean).T * np.sqrt(basis.values)).T
    features = ((whitened(similarities), theirs) for similarities, theirs in more)
    if (first := next(features, None)) is None:
        return whiten @ (moments.T / diagonal).T
    return whiten @ _solve(np.diag(diagonal), moments, chain([first], features), mean, n_jobs)


def cholesky_ridge(
    K: Array, targets: Any, more: Batches, mean: Any, ridge: float, n_jobs: int | None = None
) -> Array:
    """Do what `nystrom_ridge` does without a basis, which a positive definite K can spare."""
    return _solve(ridge * K, 0.0, chain([(K, targets)], more), mean, n_jobs)


def _moments(features: Array, targets: Any, mean: Any) -> Array:
    return (targets.T @ features).T - np.multiply.outer(features.sum(axis=0), mean)


def _solve(gram: Array, moments: Any, batches: Batches, mean: Any, n_jobs: int | None) -> Array:
    """Add batches of features to the normal equations, in their lower half, and solve those."""

    def add(features: Array, band: slice) -> None:
        gram[band, : band.stop] += features[:, band].T @ features[:, : band.stop]

    for features, targets in batches:
        list(_tiling.map_bands(partial(add, features), len(gram), n_jobs))
        moments = moments + _moments(features, targets, mean)
    np.fill_diagonal(gram, gram.diagonal() * (1 + _JITTER))
    return cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), moments)
