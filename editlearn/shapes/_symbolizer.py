"""Series of numbers or vectors as strings."""

from __future__ import annotations

from dataclasses import KW_ONLY
from itertools import islice
from string import ascii_letters
from typing import Annotated, Any, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError, InputTypeError, Place, brief
from ..core._costs import EditCosts
from ..core._state import Axes, needed, require, stored
from ..fitting._estimator import at_least, check_parameters, estimator
from ..fitting._metric import as_generator
from ..runtime._arrays import Array
from ..runtime._blas import one_thread

_SAMPLE = 20_000  # points, from which the centres are found
_MOST_SYMBOLS = 1000
_GAP = 0.4  # of the mean substitution


@stored(
    costs=needed("costs_", EditCosts),
    centres=needed("_centres", np.ndarray, "sf"),
    scales=needed("_scales", np.ndarray, "f"),
)
@estimator
class Symbolizer(TransformerMixin, BaseEstimator):
    """Turns series into strings, with a symbol for each point, by a codebook from k-means.

    Each channel counts in units of its spread in training. Series are not normalised one by one:
    do that first if their level or size means nothing.

    Parameters
    ----------
    n_symbols : int, default=52
        The size of the alphabet, up to 1,000; fewer if there are fewer distinct points. The first
        52 are letters.
    random_state : int, Generator, RandomState or None, default=0

    Attributes
    ----------
    costs_ : EditCosts
        A substitution costs the distance between two centres, over the mean of such distances,
        and a gap 0.4. They serve as they are, or as the `prior` of `EditNCA`.
    centers_ : ndarray of shape (n_symbols, n_channels)
        The values of each symbol of ``costs_.alphabet``, in order of the first channel.

    Examples
    --------
    >>> symbolizer = Symbolizer(3).fit([[0.0, 0.1, 5.0], [5.1, 9.0]])
    >>> symbolizer.transform([[9.2, 4.8, 0.3, 0.0]])
    ['cbaa']
    """

    n_symbols: Annotated[int, at_least(2)] = 52
    _: KW_ONLY
    random_state: Any = 0

    def _check_stored(self, axes: Axes) -> None:
        axes["s"] = len(self.costs_.alphabet)
        require(np.all(self._scales > 0), "the scales are invalid")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the codebook.

        Parameters
        ----------
        X : collection of array-like of shape (length,) or (length, n_channels)
            Series of any lengths, such as the rows of a table. Time is the first axis of each,
            except that a series of one channel may have the shape (1, length).
        y : ignored

        Returns
        -------
        self
        """
        check_parameters(self)
        if self.n_symbols > _MOST_SYMBOLS:
            raise InputError(f"n_symbols may be at most {_MOST_SYMBOLS:,}, not {self.n_symbols:,}.")
        rng = as_generator(self.random_state)
        if not (series := _as_series(X, None)):
            raise InputError("X has no series to learn from.")
        if getattr(X, "ndim", 0) == 3 and 1 < X.shape[1] < X.shape[2]:
            raise InputError(
                f"X has shape {X.shape}, so more channels than steps. If time is its last axis, "
                "pass X.swapaxes(1, 2); if it is not, pass list(X)."
            )
        points = np.concatenate(series)
        varies = np.ptp(points, axis=0) > 1e-9 * np.abs(points).max(axis=0)
        self._scales = 1 / np.where(varies, points.std(axis=0), 1.0)
        sample = points[rng.permutation(len(points))[:_SAMPLE]] * self._scales
        count = min(self.n_symbols, len(np.unique(sample, axis=0)))
        with one_thread():
            means = KMeans(count, n_init=3, random_state=int(rng.integers(2**31))).fit(sample)
        self._centres = means.cluster_centers_[np.lexsort(means.cluster_centers_.T[::-1])]
        matrix = np.full((count + 1, count + 1), _GAP)
        matrix[1:, 1:] = cdist(self._centres, self._centres) / (
            pdist(self._centres).mean() if count > 1 else 1
        )
        matrix[0, 0] = 0.0
        ideographs = map(chr, range(0x4E00, 0x9FFF))  # which have no case, and print
        self.costs_ = EditCosts([*ascii_letters, *islice(ideographs, count)][:count], matrix)
        return self

    @property
    def centers_(self) -> Array:
        """The values that each symbol stands for."""
        return self._centres / self._scales

    def transform(self, X: Any) -> list[str]:
        """Return the string of each series.

        Parameters
        ----------
        X : collection of array-like of shape (length,) or (length, n_channels)

        Returns
        -------
        list of str
        """
        check_is_fitted(self)
        symbols = np.array(self.costs_.alphabet)
        points = (each * self._scales for each in _as_series(X, len(self._scales)))
        return ["".join(symbols[cdist(each, self._centres).argmin(axis=1)]) for each in points]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _as_series(X: Any, channels: int | None) -> list[Array]:
    """Check some series, and give each a column for each channel."""
    if isinstance(X, str | bytes) or not np.iterable(X):
        raise InputTypeError(f"X must be a collection of series, not {brief(X)}.")
    found = []
    for index, item in enumerate(np.asarray(X) if hasattr(X, "columns") else X):
        place = Place("X[{}]", index)
        try:
            series = np.asarray(item, float)
        except (TypeError, ValueError):
            series = np.zeros(0)
        if series.ndim not in (1, 2) or not series.size:
            raise InputError(
                place, f" is {brief(item)}. Give a series of numbers, or of vectors of one length."
            )
        found.append(series.reshape(len(series), -1))
    if channels in (None, 1) and all(len(series) == 1 for series in found):
        found = [series.T for series in found]  # one channel, as aeon and sktime hold it
    for index, series in enumerate(found):
        place = Place("X[{}]", index)
        if not np.isfinite(series).all():
            step = np.argwhere(~np.isfinite(series))[0, 0]
            raise InputError(
                place, f" is not finite at step {step}. Fill the gap, or cut the padding off."
            )
        if series.shape[1] != (channels := channels or series.shape[1]):
            raise InputError(
                place,
                f" has {series.shape[1]} channels, and the others have {channels}. Time must be "
                "the first axis of a series.",
            )
    return found
