"""A linear classifier on similarities to a few landmarks."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Any, Literal, Self

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError, brief, check_integer, input_errors
from .._measure import as_measure, is_edit_metric
from ..core._items import without_unlabelled
from ..core._state import Axes, is_scale, is_vector, needed, require, stored
from ..fitting._collections import count, take
from ..fitting._estimator import Count, Positive, check_parameters, estimator
from ..fitting._metric import as_generator
from ..fitting._splits import across_classes, as_groups, groups_at
from ..learners._baseline import EditDistance
from ..runtime._advice import advice
from ..runtime._arrays import Array
from ..runtime._blas import one_thread
from ..runtime._progress import show_progress
from ..similarity._calibration import fit_sharpness, probabilities
from ..similarity._classifier import HyperplaneClassifier
from ..similarity._constants import BUDGETS, CANDIDATES, PENALTIES, REACH
from ..similarity._discriminant import fit_greedy
from ..similarity._model import LandmarkModel
from ..similarity._path import (
    Hyperplanes,
    LandmarkPath,
    OneVsRest,
    Split,
    deal_folds,
    fit_validated,
    fold_programmes,
)
from ..similarity._wrapper import read_classes
from ._explanation import Explanation
from ._junk import KnowsJunk, fit_gate, no_junk
from ._landmarks import explained


@stored(
    classes=needed("classes_", is_vector),
    coef=needed("coef_", np.ndarray, "cl"),
    intercept=needed("intercept_", is_vector, "c"),
    means=needed("_means", is_vector, "l"),
    landmark_labels="landmark_labels_",
    landmark_ids="landmark_ids_",
    penalty="penalty_",
    path="path_",
    objective="objective_",
    sharpness=needed("_sharpness", lambda sharpness: sharpness is None or is_scale(sharpness)),
)
@estimator
class SparseSimilarityClassifier(KnowsJunk, HyperplaneClassifier, LandmarkModel):
    """Classify by a linear function of the similarities to a few landmarks.

    With K the features of a `SimilarityMap`, there are two ways to choose the landmarks. "greedy"
    adds them one at a time, each the best for all classes together of those that speak for their
    own, and fits a linear discriminant on them. "l1" solves the programme of Balcan, Blum and
    Srebro (2008), for each class against the rest if there are more than two::

        minimise  sum_i [1 - y_i (sum_j alpha_j K(x_i, landmark j) + b)]+  +  penalty |alpha|_1

    Prediction compares an item only with the landmarks in use.

    Parameters
    ----------
    metric : metric estimator or callable, optional
        As for `SimilarityMap`; unit costs by default.
    n_landmarks : int, optional
        The most candidates for landmarks. By default every training item is one, or for "greedy"
        4,000 of them.
    penalty : float or "auto", default="auto"
        "auto" keeps the smallest model whose cross-validated accuracy is within a standard error of
        the best. For "greedy" it is a ridge, relative to the variance within classes.
    gamma : float, optional
        Solve the constrained form instead: no penalty, and ``|alpha|_1 <= 1 / gamma``.
    max_landmarks : int, optional
        With ``penalty="auto"``, the most landmarks that the model may use. For "greedy" the default
        is the sum of the square roots of the classes' sizes. That is held to a quarter of the items
        and to between 10 and 1,000, but is at least one for each class.
    landmarks, scale
        As for `SimilarityMap`. For "greedy", normalised distances get four times the usual scale.
    fit_intercept : bool, default=True
        Learn b, which is not penalised. The paper has none.
    class_weight : dict or "balanced", optional
        Weights of the classes, in the loss and in the validated accuracy.
    cv : int, "auto", splitter or iterable of splits, default="auto"
        The folds that choose the model and calibrate it: by default 5, or for "l1" 3. Only as many
        run as it takes to hold out 1,500 items; for a given penalty or gamma of "l1", only one.
    n_jobs : int, optional
        Threads, over the classes. The metric has its own.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the candidates and the folds.
    verbose : bool, default=False
        Draw progress bars on standard error.
    normalize : bool or "auto", default="auto"
        As for `SimilarityMap`. "auto" normalises an edit metric for "greedy", unless `scale` is
        given.
    solver : {"auto", "greedy", "l1"}, default="auto"
        "auto" is "greedy" for an edit metric, and "l1" for any other. Only "l1" has a constrained
        form or can drop the intercept, so it is also taken for `gamma` or ``fit_intercept=False``.

    Attributes
    ----------
    landmarks_ : list of items, or a matrix of vectors
        Only those in use.
    landmark_indices_ : ndarray of shape (len(landmarks_),)
        Their places in `X` followed by `unlabeled`, or in the given `landmarks`.
    landmark_labels_, landmark_ids_ : list
        The class of each, or None; and its id, or else its row, from 1.
    coef_ : ndarray of shape (1 or len(classes_), len(landmarks_))
        With two classes there is one row, and positive scores mean ``classes_[1]``.
    intercept_ : ndarray of shape (len(coef_),)
    penalty_ : float or None
        None in the constrained form.
    path_ : named tuple or None
        Unless "l1" is given its penalty or gamma, the arrays `penalties`, `n_landmarks` and
        `accuracy`. The metric is fitted once, on all items, so this flatters a learned one.
    objective_ : float
        For "l1", the optimum, summed over the classes; for "greedy", minus the log-likelihood.
    metric_, scale_, classes_

    Examples
    --------
    >>> X = ["walking", "talking", "singing", "ringing", "walked", "talked", "jumped", "banged"]
    >>> model = SparseSimilarityClassifier(solver="l1", penalty=0.5)
    >>> model = model.fit(X, ["ing"] * 4 + ["ed"] * 4)
    >>> model.predict(["jumping", "ringed"]).tolist()
    ['ing', 'ed']
    """

    metric: Any = None
    n_landmarks: Count | None = None
    _: KW_ONLY
    penalty: Positive | Literal["auto"] = "auto"
    gamma: Positive | None = None
    max_landmarks: Count | None = None
    landmarks: Any = "random"
    scale: Positive | Literal["auto"] | None = "auto"
    fit_intercept: bool = True
    class_weight: Any = None
    cv: Any = "auto"
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False
    normalize: bool | Literal["auto"] = "auto"
    solver: Literal["auto", "greedy", "l1"] = "auto"

    def _check_stored(self, axes: Axes) -> None:
        size, classes = count(self.landmarks_), self.classes_.tolist()
        axes.update(c=1 if len(classes) == 2 else len(classes), l=size)
        labels = getattr(self, "landmark_labels_", [None] * size)
        ids = getattr(self, "landmark_ids_", [""] * size)
        fits = all(isinstance(each, list) and len(each) == size for each in (labels, ids))
        fits = fits and all(label is None or label in classes for label in labels)
        require(fits and all(isinstance(id, str) for id in ids), "the landmarks are misnamed")

    def fit(
        self, X: Any, y: Any, unlabeled: Any = None, *, groups: Any = None, ids: Any = None
    ) -> Self:
        """Fit the metric, choose the landmarks, and calibrate the scores.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)
            -1 marks an item as unlabelled, unless the only other label is +1.
        unlabeled : collection of items, optional
            Further candidates for landmarks. A metric whose `fit` takes them, as `LRML`'s does,
            gets them too.
        groups : array-like of shape (len(X),), optional
            The patient, writer or other source of each item. Validation holds groups out whole.
        ids : array-like of shape (len(X),), optional
            The name of each item, by which explanations call the landmarks.

        Returns
        -------
        self

        Raises
        ------
        RuntimeError
            If HiGHS stops short of the optimum. The message gives its status.
        """
        self._check_parameters()
        items = self._read(X, "X", reset=True)
        ids = [] if ids is None else [*map(str, ids)]
        if ids and len(ids) != count(items):
            raise InputError(f"There are {len(ids)} ids for {count(items)} items. Give one each.")
        known, labelled, others = without_unlabelled(y, count(items))
        classes, labels = read_classes(known, len(labelled))
        weights = self._weights(classes[labels])
        rng, groups = as_generator(self.random_state), as_groups(groups, count(items))
        with show_progress(self.verbose):
            self._fit_landmarks(
                items, y if len(others) else classes[labels], unlabeled, groups, rng
            )
            items = take(items, labelled) if len(others) else items
            K = self._similarities(items)
            groups = across_classes(groups_at(groups, labelled), labels)
            folds = self._folds(K, labels, groups, rng)
            places, is_drawn = self.landmark_indices_, isinstance(self.landmarks, str)
            are_rows = is_drawn & np.isin(places, labelled)
            rows = np.where(are_rows, np.searchsorted(labelled, places), -1)
            found = self._solve(K, rows, labels, weights, folds)

        self._junk = fit_gate(self.metric_, items, labels)
        used = found.used
        self.landmarks_ = take(self.landmarks_, used)
        self.landmark_indices_, names = places[used], classes.tolist()
        self.landmark_labels_ = [names[labels[row]] if row >= 0 else None for row in rows[used]]
        self.landmark_ids_ = [
            ids[place] if is_drawn and place < len(ids) else str(place + 1)
            for place in places[used]
        ]
        self.classes_, self._means = classes, K[:, used].mean(axis=0)
        self.coef_, self.intercept_ = found.coef[:, used], found.intercept
        penalty = 0 if self._is_greedy else self.penalty_ or 0
        self.objective_ = float(found.loss + penalty * np.abs(self.coef_).sum())
        if not len(used):
            warnings.warn(
                "No landmark is in use, so every item gets the same class. "
                + advice("Lower the penalty, raise max_landmarks, or try another metric."),
                stacklevel=2,
            )
        return self

    @available_if(lambda self: getattr(self, "_sharpness", 1.0) is not None)
    def predict_proba(self, X: Any) -> Array:
        """Return the probability of each class: a softmax of the scores, fitted on held-out rows.

        A model that was saved without that calibration has none until it is fitted again.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X), len(classes_))
        """
        return probabilities(self._scores(X), self._sharpness)

    @available_if(lambda self: hasattr(self, "predict_proba"))
    def predict_confidence(self, X: Any) -> Array:
        """Return the probability that each answer of `predict` is right, which is low for junk.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X),)
        """
        X = list(X) if isinstance(X, Iterator) else X  # as it is read twice
        chances = self.predict_proba(X)
        return chances.max(axis=1) * no_junk(self, X, chances.argmax(axis=1))

    def explain(self, x: Any) -> Explanation:
        """Show the landmarks that decide the class of one item. The result prints as text.

        A landmark contributes its weight times the amount by which `x` is more similar to it than
        a typical item is: one with the mean score, and as far from the landmarks in general as `x`.

        Parameters
        ----------
        x : item

        Returns
        -------
        Explanation
            The predicted `label`; its `probability`, as of `predict_confidence`; as `examples`, the
            five landmarks that speak most for it; and their `share` of all that does. The `score`
            is the `baseline`, which is the mean score of the training items, plus all the
            `contributions`, largest first. Each has a `landmark` with its `id` and `label`, a
            `weight`, a `contribution`, and the `similarity`, `distance` and `script` from `x`.
        """
        check_is_fitted(self, "coef_")
        if isinstance(self.landmarks_, list):
            X = [x]
        elif hasattr(x, "to_frame"):  # a row of a table, which names its features
            X = x.to_frame().T
        else:
            X = x if len(np.shape(x)) == 2 else [x]
        if len(K := self._features(X)) != 1:
            raise InputError(f"explain takes one item, but x has {len(K)} rows.")
        probability = None
        if self._sharpness is not None:
            chances = probabilities(K @ self.coef_.T + self.intercept_, self._sharpness)
            probability = float(chances.max() * no_junk(self, X, chances.argmax(axis=1))[0])
        return explained(self, x, K[0], probability)

    def _template(self) -> Any:
        return EditDistance() if self.metric is None else super()._template()

    @property
    def _is_greedy(self) -> bool:
        is_open = self.gamma is None and self.fit_intercept
        is_suited = is_open and is_edit_metric(self._template())
        return self.solver == "greedy" or (self.solver == "auto" and is_suited)

    @property
    def _normalizes(self) -> bool:
        if self.normalize != "auto":
            return bool(self.normalize)
        is_suited = self._is_greedy and self.scale == "auto" and is_edit_metric(self.metric_)
        return is_suited and as_measure(self.metric_).can_normalize

    def _choose(self, pool: Any, wanted: int | None, rng: np.random.Generator) -> Array:
        is_limited = self._is_greedy and isinstance(self.landmarks, str)
        return super()._choose(pool, wanted or (CANDIDATES if is_limited else None), rng)

    def _choose_scale(self, items: Any) -> float | None:
        scale = super()._choose_scale(items)
        is_widened = self._is_greedy and self._normalizes and self.scale == "auto"
        return REACH * scale if scale and is_widened else scale

    def _features(self, X: Any) -> Array:
        check_is_fitted(self, "coef_")
        with show_progress(self.verbose):
            return self._similarities(self._read(X, "X"))

    def _scores(self, X: Any) -> Array:
        return self._features(X) @ self.coef_.T + self.intercept_

    def _check_parameters(self) -> None:
        check_parameters(self)
        if self.solver == "greedy" and (self.gamma is not None or not self.fit_intercept):
            raise InputError("gamma and fit_intercept=False are for solver='l1'.")
        if self.gamma is not None and self.penalty != "auto":
            raise InputError("Give a penalty or, for the constrained form, gamma; not both.")
        if self.max_landmarks is not None and (self.penalty != "auto" or self.gamma is not None):
            raise InputError("max_landmarks chooses the penalty, so leave out penalty and gamma.")
        if self.cv is None or (np.isscalar(self.cv) and self.cv != "auto"):
            check_integer("cv (unless a splitter)", self.cv, 2)

    def _weights(self, y: Array) -> Array:
        with input_errors("class_weight"):
            weights = compute_sample_weight(self.class_weight, y)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError(f"class_weight must be positive, not {brief(self.class_weight)}.")
        return weights

    def _solve(
        self, K: Array, rows: Array, labels: Array, weights: Array, folds: list[Split]
    ) -> Hyperplanes:
        """Solve the form that was asked for, and set `penalty_`, `path_` and `_sharpness`."""
        self.penalty_: float | None
        self.path_: LandmarkPath | None
        options: dict[str, Any] = {"intercept": self.fit_intercept, "n_jobs": self.n_jobs}
        if self._is_greedy:
            sizes = np.bincount(labels)
            usual = np.clip(min(np.sqrt(sizes).sum(), len(K) // 4), *BUDGETS)
            budget = int(self.max_landmarks or max(usual, len(sizes)))
            penalties = PENALTIES if self.penalty == "auto" else [float(self.penalty)]
            with one_thread():
                result = fit_greedy(K, labels, folds, weights, rows, budget, penalties)
            found, self.penalty_, self.path_, scores = result
        elif self.penalty == "auto" and self.gamma is None:
            options |= {"weights": weights, "rows": rows, "max_landmarks": self.max_landmarks}
            found, self.penalty_, self.path_, scores = fit_validated(K, labels, folds, **options)
        else:
            self.penalty_, self.path_ = None if self.gamma else float(self.penalty), None
            found, folds = self._given(OneVsRest(K, labels, weights, **options), 1.0), folds[:1]
            used, scores = K[:, found.used], []  # among which a fold is solved quickly
            for fold in folds if used.size else ():
                part = fold_programmes(used, labels, fold, weights, rows[found.used], **options)
                scores.append(self._given(part, fold.kept.mean()).scores(used[fold.held]))
        truths = [labels[held] for _, held in folds]
        if not sum(map(len, scores)):  # no row could be held out
            scores, truths = [found.scores(K)], [labels]
        self._sharpness = fit_sharpness(scores, truths)
        return found

    def _given(self, programmes: OneVsRest, share: float) -> Hyperplanes:
        """Solve for the given penalty or gamma, on a share of the items."""
        if self.gamma is not None:
            return programmes.constrained(1 / self.gamma)
        return programmes.penalised(share * float(self.penalty))

    def _folds(
        self, K: Array, labels: Array, groups: Array | None, rng: np.random.Generator
    ) -> list[Split]:
        if isinstance(self.cv, int | np.integer | str):
            usual = 5 if self._is_greedy else 3  # the programme is slow
            return deal_folds(labels, usual if self.cv == "auto" else int(self.cv), rng, groups)
        rows = np.arange(len(K))
        with input_errors("cv"):
            splits = check_cv(self.cv).split(K, labels, groups)
            folds = [Split(*(np.isin(rows, rows[part]) for part in split)) for split in splits]
        if not folds:
            raise InputError("cv gives no splits. If it is a generator, an earlier fit used it up.")
        return folds
