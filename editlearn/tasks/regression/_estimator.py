"""The regressor that chooses its own costs and views."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from ..._engines import encode_two, engine_for
from ...classify.auto._rules import batches, nystrom_ridge, spectrum
from ...classify.auto._views import View
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._errors import InputError, Place, brief, check_number
from ...core._items import as_list, as_values, check_column
from ...core._metric import as_generator, typical_scale
from ...core._options import Options
from ...core._state import Axes, is_number, is_scale, is_vector, list_of, needed, stored
from ...learners._baseline import EditDistance
from ...learners._supervision import Matches
from ...runtime._arrays import Array
from ...runtime._blas import one_thread
from ...runtime._progress import show_progress, stage
from ...runtime._threads import checkpoint
from ._effects import Effects, views

_SAMPLE, _LANDMARKS = 1200, 2000  # the most rows that choose the views; that the final fit keeps
_REFERENCES = 3  # with whose symbols the items are aligned
_SHARPNESS = 1.5  # similarity is exp(-this) at the median distance
_RIDGES = np.geomspace(1e-3, 100, 11)
_WEIGHTS = (0.1, 1.0)  # that a view may have, beside 0
_WORTH = 0.99  # of the held-out squared error, that a change must get below


@stored(
    name=needed("name", str),
    view=needed("view", View | Effects),
    scale=needed("scale", is_scale),
    weight=needed("weight", is_number),
)
class Term(NamedTuple):
    """A view, whose similarity ``exp(-distance / scale)`` has some weight in the kernel."""

    name: str
    view: View | Effects
    scale: float
    weight: float


@stored(
    metric=needed("metric_", EditDistance),
    effects=needed("_effects", Effects),
    terms=needed("_terms", list_of(Term)),
    landmarks=needed("_landmarks", list),
    coef=needed("_coef", is_vector, "l"),
    validation_score="validation_score_",
    column="_column",
)
class EditRegressor(RegressorMixin, BaseEstimator):
    """Predict a number for sequences, trees, graphs or records.

    A ridge regression on the counts of symbols gives each symbol an effect, and edits then cost
    the more the more they change the sum of effects. What that sum leaves is fitted by kernel
    ridge regression. Its kernel adds up the views of `EditClassifier` (edit distances, short runs,
    and the symbols at given places) with the weights that do best on held-out training rows.

    Parameters
    ----------
    method : str, optional
        For trees and graphs, as for `distance`.
    effort : float, default=1.0
        Multiplies the budget of work, which long items meet with fewer than 2,000 landmarks.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the held-out rows and the landmarks.
    verbose : bool, default=False
        Draw progress bars on standard error.

    Attributes
    ----------
    metric_ : EditDistance
        Under the learned costs.
    effects_ : dict
        What each symbol adds to the number.
    weights_ : dict
        The weight of each view that is in use.
    validation_score_ : float
        R squared on the held-out rows, which chose the weights, so it is a little high.

    Examples
    --------
    >>> X = ["a", "aa", "ab", "aab", "aaab", "abb", "aaaa", "bb"]
    >>> model = EditRegressor().fit(X, [2 * x.count("a") - x.count("b") for x in X])
    >>> model.predict(["aaabb"]).round(1)
    array([4.])
    """

    def __init__(
        self,
        *,
        method: str | None = None,
        effort: float = 1.0,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.effort = effort
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_stored(self, axes: Axes) -> None:
        axes["l"] = len(self._landmarks)

    @property
    def effects_(self) -> dict[Any, float]:
        """What each symbol adds to the number."""
        return dict(zip(self._effects.symbols, self._effects.values.tolist(), strict=True))

    @property
    def weights_(self) -> dict[str, float]:
        """The weight of each view that is in use."""
        return {term.name: term.weight for term in self._terms}

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the costs, choose the views, and fit on all the rows.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)

        Returns
        -------
        self
        """
        effort, items = check_number("effort", self.effort, zero=False), as_list(X, "X")
        engine, encoded, _ = encode_two(items, None, Options(self.method))
        y = _as_numbers(y, len(items))
        if not engine.is_reversible:
            raise InputError(f"A regressor compares whole items. Leave out {self.method!r}.")
        budget = Matches(engine, encoded, encoded, self.n_jobs, effort=effort)
        rows = as_generator(self.random_state).permutation(np.unique(encoded.originals))
        if len(rows) < 3:
            raise InputError("There are too few distinct items to learn from. Give three or more.")
        with show_progress(self.verbose), one_thread():
            with stage("Trying views"):
                sample = rows[: budget.sample_size(_SAMPLE)]
                weights, ridge, score = self._choose(engine, encoded, items, y, sample)
            # Without views, one landmark still shows what kind of item to expect.
            chosen = rows[: min(2 * budget.sample_size(_LANDMARKS), _LANDMARKS) if weights else 1]
            landmarks = [items[row] for row in chosen]
            found: Any = dict(
                views(engine, encoded, [items[r] for r in rows[:_REFERENCES]], y, self.n_jobs)
            )
            effects = found["sum of effects"]
            terms = [Term(name, found[name], *weights[name]) for name in weights]
            with stage("Fitting the regression"):
                kernel = self._kernel(engine, terms, encoded.take(chosen))
                residuals, coef = y - effects.predict(encoded), np.zeros(1)
                if terms:
                    coef = _nystrom(kernel, encoded, chosen, residuals, ridge)
        self.metric_ = EditDistance(effects.costs(), method=self.method).fit(items[:_SAMPLE])
        self._effects, self._terms, self._landmarks, self._coef = effects, terms, landmarks, coef
        self.validation_score_ = score
        check_column(self, X, reset=True)
        return self

    def predict(self, X: Any) -> Array:
        """Return the number of each item.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X),)
        """
        check_is_fitted(self, "metric_")
        check_column(self, X)
        sides = {"X[{}]": as_list(X, "X"), "Landmark {}": self._landmarks}
        engine = engine_for(sides, Options(self.method))
        items, landmarks = (engine.encode(side, name) for name, side in sides.items())
        engine.distances(items, landmarks, self.metric_.costs_)  # refuses fields that do not fit
        found = self._effects.predict(items)
        with show_progress(self.verbose):
            kernel = self._kernel(engine, self._terms, landmarks)
            for rows in batches(np.arange(len(items))) if self._terms else ():
                found[rows] += kernel(items.take(rows)) @ self._coef
        return found

    def _kernel(
        self, engine: Engine, terms: list[Term], landmarks: Encoded
    ) -> Callable[[Encoded], Any]:
        prepared = [(term, term.view.against(engine, landmarks, self.n_jobs)) for term in terms]
        return lambda items: sum(
            term.weight * np.exp(-measure(items, self.n_jobs) / term.scale)
            for term, measure in prepared
        )

    def _choose(
        self, engine: Engine, encoded: Encoded, items: list[Any], y: Array, sample: Array
    ) -> tuple[dict[str, tuple[float, float]], float, float]:
        """Return the scale and weight of each useful view, the ridge, and the held-out score."""
        size, everything = len(sample) * 2 // 3, encoded.take(sample)
        kept, y = encoded.take(sample[:size]), y[sample]
        found: Any = dict(
            views(engine, kept, [items[r] for r in sample[:_REFERENCES]], y[:size], self.n_jobs)
        )
        residuals = y - found["sum of effects"].predict(everything)
        scales, kernels = {}, {}
        for name, view in found.items():
            d = view.against(engine, kept, self.n_jobs)(everything, self.n_jobs)
            scales[name] = typical_scale(d) / _SHARPNESS
            kernels[name] = np.exp(-d / scales[name])

        def error(weights: dict[str, float]) -> tuple[float, float]:
            checkpoint()
            K: Any = sum(weight * kernels[name] for name, weight in weights.items())
            values, vectors = spectrum(K[:size])
            coef = (residuals[:size] @ vectors)[:, None] / (values[:, None] + _RIDGES)
            errors = np.mean((K[size:] @ vectors @ coef - residuals[size:, None]) ** 2, axis=0)
            return float(errors.min()), float(_RIDGES[errors.argmin()])

        weights, best = dict[str, float](), (float(np.mean(residuals[size:] ** 2)), 1.0)
        for name in kernels:
            for weight in _WEIGHTS:
                if (tried := error(weights | {name: weight}))[0] < _WORTH * best[0]:
                    weights, best = weights | {name: weight}, tried
        score = 1 - best[0] / (float(y[size:].var()) or 1.0)
        return {name: (scales[name], weight) for name, weight in weights.items()}, best[1], score

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(EditDistance()).input_tags
        return tags


def _nystrom(
    kernel: Callable[[Encoded], Array], items: Encoded, landmarks: Array, y: Array, ridge: float
) -> Array:
    """Return the coefficients on some landmarks of a kernel ridge regression on all the items."""
    others = batches(np.delete(np.arange(len(items)), landmarks))
    more = ((kernel(items.take(rows)), y[rows]) for rows in others)
    return nystrom_ridge(kernel(items.take(landmarks)), y[landmarks], more, ridge)


def _as_numbers(y: Any, count: int) -> Array:
    if y is None:
        raise InputError("This regressor requires y to be passed, but the target y is None.")
    values = as_values(y, count, "items")
    for index, value in enumerate(values):
        if not (isinstance(value, Real) and np.isfinite(float(value))):
            raise InputError._about(
                Place("y[{}]", index), f" is {brief(value)}, but must be a finite number."
            )
    return np.array(values, float)
