"""The regressor that chooses its own costs and views."""

from __future__ import annotations

from dataclasses import KW_ONLY, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..._engines import encode_two, engine_for
from ..._errors import InputError, Place, brief
from ...classify.rules._linear import KernelModel, Similarity
from ...core._items import as_list, as_values, check_column
from ...core._options import Options
from ...core._state import Axes, needed, stored
from ...fitting._estimator import ItemEstimator, Positive, check_parameters, estimator
from ...fitting._metric import as_generator
from ...fitting._splits import WITH_GROUPS, as_groups, groups_at
from ...learners._baseline import EditDistance
from ...learners._bases import conformed, keep_bases, learn_bases
from ...learners._supervision import Matches
from ...runtime._arrays import Array
from ...runtime._blas import one_thread
from ...runtime._progress import show_progress, stage
from ...runtime._threads import checkpoint
from ...similarity._ridge import spectrum
from ._constants import LANDMARKS, REFERENCES, RIDGES, SAMPLE, WEIGHTS, WORTH
from ._effects import Effects, views


@stored(
    metric=needed("metric_", EditDistance),
    effects=needed("_effects", Effects),
    landmarks=needed("_landmarks", list),
    model=needed("_model", KernelModel),
    weights=needed("weights_", dict),
    validation_score="validation_score_",
    column="_column",
    bases="_bases",
)
@estimator
class EditRegressor(RegressorMixin, ItemEstimator):
    """Predict a number for sequences, trees, graphs or records.

    A ridge regression on the counts of symbols gives each symbol an effect, and edits then cost
    the more the more they change the sum of effects. What that sum leaves is fitted by kernel
    ridge regression. Its kernel adds up the views of `EditClassifier` (edit distances, short runs,
    and the symbols at given places) with the weights that do best on held-out training rows.

    Parameters
    ----------
    method : str, optional
        For trees and graphs, as for `distance`.
    strand : {"auto", "forward"}, default="auto"
        "auto" turns DNA and RNA to the strand of the training items, as `EditClassifier` does.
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

    _: KW_ONLY
    method: str | None = None
    strand: Literal["auto", "forward"] = "auto"
    effort: Positive = 1.0
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False

    __metadata_request__fit = WITH_GROUPS

    def _check_stored(self, axes: Axes) -> None:
        axes["l"] = len(self._landmarks)
        axes.check("the coefficients of a regressor", self._model.coef, "l")

    @property
    def effects_(self) -> dict[Any, float]:
        """What each symbol adds to the number."""
        return dict(zip(self._effects.symbols, self._effects.values.tolist(), strict=True))

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Learn the costs, choose the views, and fit on all the rows.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)
        groups : array-like of shape (len(X),), optional
            The patient, writer or other source of each item. Validation holds groups out whole.

        Returns
        -------
        self
        """
        check_parameters(self)
        items = as_list(X, "X")
        y, groups = _as_numbers(y, len(items)), as_groups(groups, len(items))
        bases = learn_bases(items, y, self.strand == "auto", self.n_jobs)
        items = bases.conform(items) if bases else items
        engine, encoded, _ = encode_two(items, None, Options(self.method))
        if not engine.is_reversible:
            raise InputError(f"A regressor compares whole items. Leave out {self.method!r}.")
        data = Matches(engine, encoded, encoded, self.n_jobs, effort=self.effort)
        rows = as_generator(self.random_state).permutation(np.unique(encoded.originals))
        if len(rows) < 3:
            raise InputError("There are too few distinct items to learn from. Give three or more.")
        references = [items[row] for row in rows[:REFERENCES]]
        with show_progress(self.verbose), one_thread():
            with stage("Trying views"):
                sample, size = _held_last(rows[: data.sample_size(SAMPLE)], groups)
                kernel, ridge, score = _weigh_views(data, y, sample, size, references)
            with stage("Fitting the regression"):
                effects = Effects.fit(encoded, y)
                # Without views, one landmark still shows what kind of item to expect.
                landmarks, model = rows[:1], KernelModel([], np.zeros(1), 0.0)
                if kernel:
                    residuals = y - effects.predict(encoded)
                    fitted = dict(views(data, effects, residuals, references))
                    terms = [each._replace(view=fitted[name]) for name, each in kernel.items()]
                    landmarks = rows[: min(2 * data.sample_size(LANDMARKS), LANDMARKS)]
                    others = np.delete(np.arange(len(items)), landmarks)
                    model = KernelModel.by_ridge(
                        terms, data, landmarks, others, residuals, 0.0, ridge
                    )
        self.metric_ = EditDistance(effects.costs(), method=self.method).fit(items[:SAMPLE])
        self._effects, self._model = effects, model
        self._landmarks = [items[row] for row in landmarks]
        self.weights_ = {name: each.weight for name, each in kernel.items()}
        self.validation_score_ = score
        check_column(self, X, reset=True)
        keep_bases(self, bases)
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
        sides = {"X[{}]": conformed(self, as_list(X, "X")), "Landmark {}": self._landmarks}
        engine = engine_for(sides, Options(self.method))
        items, landmarks = (engine.encode(side, name) for name, side in sides.items())
        engine.distances(items, landmarks, self.metric_.costs_)  # refuses fields that do not fit
        with show_progress(self.verbose):
            rest = self._model.against(engine, landmarks, self.n_jobs)(items)
        return self._effects.predict(items) + rest


def _held_last(sample: Array, groups: Array | None) -> tuple[Array, int]:
    """Order shuffled rows so that a third, in whole groups, come last; and count the others."""
    size, own = len(sample) * 2 // 3, groups_at(groups, sample)
    if own is None:
        return sample, size
    starts = np.flatnonzero(np.diff(np.sort(own))) + 1
    return sample[np.argsort(own, kind="stable")], int(starts[np.abs(starts - size).argmin()])


def _weigh_views(
    data: Matches, y: Array, sample: Array, size: int, references: list[Any]
) -> tuple[dict[str, Similarity], float, float]:
    """Return the views that help on the rows of a sample past `size`, the ridge, and the score."""
    items, y = data.sources.take(sample), y[sample]
    kept = data.sources.take(sample[:size])
    effects = Effects.fit(kept, y[:size])
    residuals = y - effects.predict(items)

    kernel: dict[str, Similarity] = {}
    K, ridge, error = np.zeros((len(sample), size)), 1.0, np.mean(residuals[size:] ** 2)
    for name, view in views(replace(data, sources=kept), effects, residuals[:size], references):
        d, before = view.against(data.engine, kept, data.n_jobs)(items), K
        similarity = Similarity.spanning(view, d)
        for weight in WEIGHTS:
            checkpoint()
            tried = before + weight * similarity.of(d)
            values, vectors = spectrum(tried[:size])
            coef = (residuals[:size] @ vectors)[:, None] / (values[:, None] + RIDGES)
            errors = np.mean((tried[size:] @ vectors @ coef - residuals[size:, None]) ** 2, axis=0)
            if errors.min() < WORTH * error:
                K, ridge, error = tried, RIDGES[errors.argmin()], errors.min()
                kernel[name] = similarity._replace(weight=weight)
    return kernel, float(ridge), float(1 - error / (y[size:].var() or 1.0))


def _as_numbers(y: Any, count: int) -> Array:
    if y is None:
        raise InputError("This regressor requires y to be passed, but the target y is None.")
    values = as_values(y, count, "items")
    for index, value in enumerate(values):
        if not (isinstance(value, Real) and np.isfinite(float(value))):
            raise InputError(
                Place("y[{}]", index), f" is {brief(value)}, but must be a finite number."
            )
    return np.array(values, float)
