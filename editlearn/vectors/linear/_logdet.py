"""The prior and the distance bounds of the two LogDet learners, ITML and LEGO."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from ..._errors import InputError, brief, check_choice, check_number
from ...runtime._arrays import Array
from .._checks import as_psd_matrix, check_columns
from .._linalg import centred, factor, pair_distances

_SAMPLE = 10_000


def prior_factor(prior: Any, X: Array) -> Array:
    """Return a factor of the prior matrix, with as many rows as that has rank."""
    if isinstance(prior, str):
        check_choice("prior (unless a matrix)", prior, ("identity", "covariance"))
        return np.eye(X.shape[1]) if prior == "identity" else inverse_covariance_factor(X)
    matrix = as_psd_matrix(prior, "prior")
    check_columns(matrix, "prior", X.shape[1], "the data")
    return factor(matrix)


def inverse_covariance_factor(X: Array) -> Array:
    """Return the map that whitens `X`, and ignores the directions in which it does not vary."""
    X = centred(X)
    return factor(X.T @ X / max(len(X) - 1, 1), inverse=True)


def typical_distances(Z: Array, rng: np.random.Generator) -> Array:
    """Return the 5th, 50th and 95th percentiles of the distances between distinct rows."""
    squares = pair_distances(Z, rng.integers(len(Z), size=(_SAMPLE, 2)))
    if not squares.any():
        raise InputError(
            "The training vectors are all at distance 0 under the prior, so they give no scale."
        )
    return np.sqrt(np.percentile(squares[squares > 0], [5, 50, 95]))


def warn_if_idle(first_loss: float, bounds: Array) -> None:
    """Warn if the prior already meets every constraint, and so comes back unchanged."""
    if first_loss == 0:
        warnings.warn(
            f"Every pair already meets the bounds ({bounds[0]:.3g}, {bounds[1]:.3g}), so nothing "
            "was learned. Give tighter bounds, or dissimilar pairs too.",
            stacklevel=4,
        )


def as_bounds(bounds: Any) -> Array:
    """Check the distances that a user wants similar pairs within and dissimilar pairs beyond."""
    if np.shape(bounds) != (2,):
        raise InputError(f"bounds must be two distances, (near, far), not {brief(bounds)}.")
    near, far = (check_number("Each of bounds", bound, zero=False) for bound in bounds)
    if near > far:
        raise InputError(f"bounds is {brief(bounds)}, but the first must not exceed the second.")
    return np.array([near, far])
