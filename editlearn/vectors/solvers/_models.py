"""Squared distances as differentiable functions of a parameter array.

A Mahalanobis matrix is always held as a factor, ``M = L'L``, which keeps it positive semidefinite
without projections. For a square L, a convex problem in M gains no false local minimum,
but it does gain saddles where L loses rank, which the solver must step out of.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._errors import InputError
from ...runtime._arrays import Array
from .._checks import as_vectors, check_columns
from .._comparison import LazyMatrix, all_distances
from .._linalg import (
    centred,
    factor,
    laplacian_product,
    pair_distances,
    principal_axes,
    reciprocal,
    scatter,
    with_ridge,
)
from ._descent import Preconditioner

Pullback = Callable[[Array], Array]  # from the gradient in an output to that in the parameters

_RIDGE = 0.1  # for preconditioners and starting points; no optimum depends on it
_SEARCH_SLACK = 0.05  # in margins; the search for impostors looks further than it must
_START_DISTANCE = 4.0  # between a row and its targets, in margins


class DistanceModel(ABC):
    """Dissimilarities between the training rows."""

    X: Array

    @abstractmethod
    def distances(self, x: Array, pairs: Array) -> tuple[Array, Pullback]:
        """Return the dissimilarity of each pair under the parameters `x`."""

    @abstractmethod
    def comparison(self, x: Array) -> LazyMatrix:
        """Return the dissimilarities of all pairs, to be searched."""

    def penalty(self, x: Array) -> tuple[float, Array | float]:
        """Return the regulariser and its gradient."""
        return 0.0, 0.0

    @property
    def spreads(self) -> Array | None:
        """The standard deviation of each feature, if the parameters are factors."""
        return self.X.std(axis=0)

    def rescaled(self, x: Array, pairs: Array) -> Array:
        """Scale a factor so that `pairs` are a few margins apart, unless they join duplicates."""
        mean = self.distances(x, pairs)[0].mean()
        return x * np.sqrt(_START_DISTANCE / mean) if mean > 1e-12 else x


class Embedding(DistanceModel):
    """Squared Euclidean distances between images of the rows. Here, `x` is those images."""

    def embed(self, x: Array) -> tuple[Array, Pullback]:
        """Return the image of every training row."""
        return x, np.asarray

    def distances(self, x: Array, pairs: Array) -> tuple[Array, Pullback]:
        Z, pullback = self.embed(x)
        return pair_distances(Z, pairs), lambda w: 2 * pullback(laplacian_product(Z, pairs, w))

    def comparison(self, x: Array) -> LazyMatrix:
        return all_distances(self.embed(x)[0], _SEARCH_SLACK)


class LinearMap(Embedding):
    """The map ``row -> L row``. Any penalty on it curves about as ``tr(L curvature L')`` does."""

    def __init__(self, X: Array, curvature: Array | float = 0.0) -> None:
        self.X, self._curvature = centred(X), curvature

    def embed(self, x: Array) -> tuple[Array, Pullback]:
        return self.X @ x.T, lambda gradient: gradient.T @ self.X

    def standardizer(self) -> Array:
        """Return the parameters that give each feature unit variance."""
        return np.diag(reciprocal(self.X.std(axis=0)))

    def preconditioner(self, pairs: Array) -> Preconditioner:
        """Undo the scales and correlations of the differences within `pairs`."""
        return whitening(scatter(self.X, pairs), self.X, self._curvature)

    def components(self, x: Array) -> Array:
        """Return the matrix L."""
        return principal_axes(x)


class DiagonalMap(LinearMap):
    """The map that multiplies each feature by its own factor."""

    def embed(self, x: Array) -> tuple[Array, Pullback]:
        return self.X * x, lambda gradient: np.einsum("ij,ij->j", gradient, self.X)

    def standardizer(self) -> Array:
        return reciprocal(self.X.std(axis=0))

    def preconditioner(self, pairs: Array) -> Preconditioner:
        inverse_variances = self.standardizer() ** 2
        return lambda gradient: gradient * inverse_variances

    def components(self, x: Array) -> Array:
        return np.diag(np.abs(x))


def whitening(matrix: Array, X: Array, penalty: Array | float = 0.0) -> Preconditioner:
    """Precondition a problem that curves about as ``tr(L (matrix + penalty) L')`` does."""
    root = factor(with_ridge(matrix, X, _RIDGE) + penalty, inverse=True)
    inverse = root.T @ root
    return lambda gradient: gradient @ inverse


def frobenius_penalty(L: Array, prior: Array | float = 0.0) -> tuple[float, Array]:
    """Return ``||L'L - prior||^2`` and its gradient, summed if L is a stack of factors."""
    excess = L.swapaxes(-1, -2) @ L - prior
    return float(np.vdot(excess, excess)), 4 * L @ excess


def leading_directions(spread: Array, within: Array, X: Array, count: int) -> Array:
    """Return the `count` directions in which `spread` is largest against `within`."""
    root = factor(with_ridge(within, X, _RIDGE), inverse=True)
    _, vectors = np.linalg.eigh(root @ spread @ root.T)
    directions = vectors[:, ::-1][:, :count].T @ root
    return np.pad(directions, ((0, count - len(directions)), (0, 0)))


def discriminants(X: Array, labels: Array, count: int) -> Array:
    """Return the directions of shrunk LDA; beyond the number of classes, they follow PCA."""
    means = np.zeros((labels.max() + 1, X.shape[1]))
    np.add.at(means, labels, X)
    residuals = X - (means * reciprocal(np.bincount(labels))[:, None])[labels]
    return leading_directions(X.T @ X, residuals.T @ residuals, X, count)


def given_start(init: Any, n_features: int, n_components: int | None) -> Array:
    """Check the starting map that a user gave."""
    L = as_vectors(init, "init")
    check_columns(L, "init", n_features, "X")
    if n_components not in (None, len(L)):
        raise InputError(f"init has {len(L)} rows, but n_components is {n_components}.")
    if not L.any():
        raise InputError("init is all zeros, where the gradient vanishes. Give another start.")
    return L


def check_diagonal(diagonal: bool, **options: Any) -> None:
    """Refuse the options that only a full matrix can take."""
    for name, value in options.items():
        if diagonal and value is not None:
            raise InputError(f"{name} needs a full matrix. Leave it out, or set diagonal=False.")
