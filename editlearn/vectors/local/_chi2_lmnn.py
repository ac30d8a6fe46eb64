"""LMNN for histograms."""

from __future__ import annotations

from dataclasses import KW_ONLY

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import softmax

from ...core._state import shaped, stored
from ...fitting._estimator import Count, Positive, estimator
from ...fitting._metric import typical_scale
from ...runtime._arrays import Array
from .._base import EmbeddingMetric
from .._checks import count_components
from .._comparison import LazyMatrix
from .._constraints import target_pairs
from .._histograms import ChiSquaredMetric, chi2_gradient, chi2_matrix, chi2_pairs
from .._linalg import centred, reciprocal
from ..linear._lmnn import LargeMarginLearner
from ..solvers._descent import SolverResult
from ..solvers._models import DistanceModel, Pullback

_MARGIN_SHARE = 0.25
_START_ODDS = 10.0  # of a bin's mass staying in its own output


@stored(components=shaped("components_", "?d"), margin="margin_")
@estimator
class Chi2LMNN(LargeMarginLearner, ChiSquaredMetric, EmbeddingMetric):
    """Chi-squared LMNN (Kedem, Tyree, Weinberger, Sha and Lanckriet 2012).

    It minimises the objective of `LMNN` with ``d = ChiSquared(L x, L y) / margin``. The columns
    of L are non-negative and sum to 1, so L shares out the mass of each bin, and maps histograms
    to histograms. The problem is not convex. Compare the output of `transform` by `ChiSquared`.

    Parameters
    ----------
    n_neighbors, mu
        As for `LMNN`. The targets are the nearest classmates by the chi-squared distance.
    n_components : int, optional
        The number of output bins. To start with, input bins that vary together share one.
    margin : float, optional
        By default, a quarter of the median distance from a row to its targets.
    max_iter, tol, n_jobs, random_state, verbose
        As for `LMNN`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    margin_ : float
    scale_, objective_, history_, n_iter_, converged_
        As for `LMNN`.

    Examples
    --------
    >>> X = [[0.6, 0, 0.4], [0, 0.6, 0.4], [0.4, 0, 0.6], [0, 0.4, 0.6]]
    >>> Chi2LMNN(1, n_components=2).fit(X, [0, 0, 1, 1]).transform(X).sum(axis=1)
    array([1., 1., 1., 1.])
    """

    _: KW_ONLY
    n_components: Count | None = None
    margin: Positive | None = None

    def _fit(self, X: Array, labels: Array, rng: np.random.Generator) -> SolverResult:
        targets = target_pairs(LazyMatrix(chi2_matrix, X, X), labels, self.n_neighbors, self.n_jobs)
        self.margin_ = self.margin or _MARGIN_SHARE * typical_scale(chi2_pairs(X, targets))
        count = count_components(self.n_components, X)
        start = np.log(_START_ODDS * count) * np.eye(count)[:, _group_bins(X, count)]
        # The distance grows as the mass does, so dividing the rows makes the margin 1.
        solution = self._solve(_Redistribution(X / self.margin_), start, targets, labels)
        self.components_ = softmax(solution.x, axis=0)
        return solution

    def _embed(self, X: Array) -> Array:
        return X @ self.components_.T


class _Redistribution(DistanceModel):
    """Chi-squared distances after the map whose columns are the softmax of those of `x`."""

    spreads = None

    def __init__(self, X: Array) -> None:
        self.X = X

    def distances(self, x: Array, pairs: Array) -> tuple[Array, Pullback]:
        L = softmax(x, axis=0)
        H = self.X @ L.T

        def pullback(slopes: Array) -> Array:
            gradient = chi2_gradient(H, pairs, slopes).T @ self.X
            return L * (gradient - (L * gradient).sum(axis=0))

        return chi2_pairs(H, pairs), pullback

    def comparison(self, x: Array) -> LazyMatrix:
        H = self.X @ softmax(x, axis=0).T
        return LazyMatrix(chi2_matrix, H, H)


def _group_bins(X: Array, count: int) -> Array:
    """Cluster the columns of `X` by their correlation."""
    from scipy.cluster.hierarchy import cut_tree, ward

    if count == X.shape[1]:
        return np.arange(count)
    return cut_tree(ward(pdist((centred(X) * reciprocal(X.std(axis=0))).T)), count).ravel()
