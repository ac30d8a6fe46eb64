"""Classification by nearest neighbours under any metric."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import KW_ONLY
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np
from joblib import parallel_config
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_array, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from .._errors import InputError, InputTypeError
from .._measure import is_edit_metric
from ..core._items import as_list, check_column, take_rows, without_unlabelled
from ..core._state import Axes, is_collection, is_vector, needed, require_labels, stored
from ..fitting._collections import count, take
from ..fitting._estimator import Count, check_parameters, estimator
from ..fitting._metric import is_metric, thawed
from ..fitting._voting import vote
from ..learners._baseline import EditDistance
from ..learners._bases import conformed
from ..learners._partners import evenly
from ..learners.nca._soft_neighbors import chances
from ..runtime._arrays import Array
from ..runtime._threads import check_jobs
from ..search._index import Index
from ..similarity._wrapper import as_metric, read_classes
from ._explanation import Example, script_under
from ._junk import JunkGate, fit_gate, no_junk
from .rules._constants import VOTERS

_CALIBRATED = 300  # rows, each of which takes a search
_TEMPERATURES = 2.0 ** np.arange(-4, 3.1, 0.5)  # times the spread of an item's voters
_UNCALIBRATED = 0.25  # the temperature if no class has two items


@stored(
    metric=needed("metric_", is_metric),
    classes=needed("classes_", is_vector),
    items=needed("_items", is_collection),
    labels=needed("_labels", is_vector),
    column="_column",
)
@estimator
class NeighborsClassifier(ClassifierMixin, BaseEstimator):
    """Classify each item as its nearest training items are, under a learned metric.

    Parameters
    ----------
    metric : metric estimator, optional
        A clone of it is fitted on the training data; unit costs by default. To use a metric
        that is already trained, wrap it in `sklearn.frozen.FrozenEstimator`.
    n_neighbors : int, default=1
    weights : {"uniform", "distance"}, default="uniform"
        Give the neighbours equal votes, or votes of one over their distance. A tied vote goes
        to the class with the nearest neighbour.
    n_jobs : int, optional
        Threads to fit and search with, as in scikit-learn, unless the metric has its own `n_jobs`.

    Attributes
    ----------
    metric_ : metric estimator
    classes_ : ndarray
    n_features_in_ : int
        Only if the items are vectors.

    Examples
    --------
    >>> X, y = ["rouge", "bleu", "red", "blue"], ["fr", "fr", "en", "en"]
    >>> model = NeighborsClassifier().fit(X, y)
    >>> model.predict(["rouges", "reds"]).tolist()
    ['fr', 'en']
    """

    metric: Any = None
    n_neighbors: Count = 1
    _: KW_ONLY
    weights: Literal["uniform", "distance"] = "uniform"
    n_jobs: int | None = None

    def _check_stored(self, axes: Axes) -> None:
        require_labels(self._labels, count(self._items), len(self.classes_))

    @property
    def n_features_in_(self) -> int:
        """The number of features, if the items are vectors."""
        return self.metric_.n_features_in_

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        """Fit the metric, and keep the training items.

        Parameters
        ----------
        X : collection of items
        y : array-like of shape (len(X),)
            If the metric takes unlabelled rows, -1 marks them, and they do not vote.
        **options
            For the metric's `fit`, such as `unlabeled`, `target` or `tasks`; with metadata routing
            on, those that it requests. Only the items of `X` vote, whatever their task.

        Returns
        -------
        self
        """
        check_parameters(self)
        metric = self._template()
        if get_config()["enable_metadata_routing"]:
            options = process_routing(self, "fit", **options)["metric"]["fit"]
        _check_options(metric, options)
        is_vectors = get_tags(metric).input_tags.two_d_array
        items: Any = check_array(X, accept_sparse="csr") if is_vectors else as_list(X, "X")
        known, labelled, others = y, np.arange(count(items)), np.arange(0)
        if metric.takes_unlabeled:
            known, labelled, others = without_unlabelled(y, count(items))
        n_items = len(labelled)
        classes, labels = read_classes(known, n_items)
        if self.n_neighbors > n_items:
            raise InputError(
                f"n_neighbors is {self.n_neighbors}, but there are only {n_items} training items."
            )
        if is_vectors and hasattr(X, "columns"):
            items = deepcopy(X)  # so that the metric knows the names of the features
        with self._threads():
            self.metric_ = clone(metric).fit(
                items, y if len(others) else classes[labels], **options
            )
        if len(others):
            items = take_rows(items, labelled) if is_vectors else take(items, labelled)
        if is_vectors and not hasattr(self.metric_, "feature_names_in_"):
            items = check_array(items, accept_sparse="csr")
        self.classes_, self._items, self._labels = classes, items, labels
        for name in "_index", "_junk", "_temperature":
            self.__dict__.pop(name, None)
        check_column(self, X, reset=True)
        return self

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[Array, Array]:
        """Find the nearest training items.

        Parameters
        ----------
        X : collection of items
        n_neighbors : int, optional
            By default, the classifier's.

        Returns
        -------
        distances, indices : ndarray of shape (len(X), n_neighbors)
        """
        check_is_fitted(self)
        check_column(self, X)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        with self._threads():
            if not is_edit_metric(self.metric_):
                return self.metric_.nearest(X, self._items, k)
            X = conformed(thawed(self.metric_), X)
            return self._index.nearest(X, k, progress=self.metric_.verbose)

    def _template(self) -> Any:
        return EditDistance() if self.metric is None else as_metric(self.metric, None)

    def _threads(self) -> AbstractContextManager[Any]:
        """Set the default number of threads, which reaches even a frozen or a nested metric."""
        check_jobs(self.n_jobs)
        return nullcontext() if self.n_jobs is None else parallel_config(n_jobs=self.n_jobs)

    @cached_property
    def _index(self) -> Index:
        return Index(conformed(thawed(self.metric_), self._items), self.metric_)

    def predict(self, X: Any) -> Array:
        """Return the class of each item.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X),)
        """
        winners, _ = vote(*self.kneighbors(X), self._labels, self.weights)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Array:
        """Return each class's share of the votes. The winner of a tie is ahead by a last bit.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X), len(classes_))
        """
        return vote(*self.kneighbors(X), self._labels, self.weights)[1]

    def predict_confidence(self, X: Any) -> Array:
        """Return the probability that each answer of `predict` is right, which is low for junk.

        The nearest items vote, the nearer with more weight. The first call calibrates those weights
        by searching for up to 300 training items.

        Parameters
        ----------
        X : collection of items

        Returns
        -------
        ndarray of shape (len(X),)
        """
        return confident_answers(self, X)[1]

    @cached_property
    def _junk(self) -> JunkGate | None:
        return fit_gate(self.metric_, self._items, self._labels)

    @cached_property
    def _temperature(self) -> float:
        """The temperature of least Brier score, on rows that have a classmate to find."""
        rows = evenly(np.flatnonzero(np.bincount(self._labels)[self._labels] > 1), _CALIBRATED)
        if not len(rows):
            return _UNCALIBRATED
        pick = take if isinstance(self._items, list) else take_rows
        distances, voters = self._voters(pick(self._items, rows), 1)
        others = np.argsort(voters == rows[:, None], kind="stable")[:, :-1]
        distances, voters = (np.take_along_axis(each, others, 1) for each in (distances, voters))
        shares = partial(self._shares, distances, voters)
        # As in Platt's scaling, rows that are all right do not prove certainty.
        targets = (len(rows) * (shares(1.0)[0] == self._labels[rows]) + 1) / (len(rows) + 2)
        return min(_TEMPERATURES, key=lambda t: np.sum((shares(t)[1] - targets) ** 2))

    def _voters(self, X: Any, more: int = 0) -> tuple[Array, Array]:
        return self.kneighbors(X, min(max(self.n_neighbors, VOTERS) + more, len(self._labels)))

    def _shares(self, distances: Array, voters: Array, temperature: float) -> tuple[Array, Array]:
        """Return the class that `predict` gives, and its share of a vote that favours the near."""
        k = self.n_neighbors
        winners, _ = vote(distances[:, :k], voters[:, :k], self._labels, self.weights)
        agree = self._labels[voters] == winners[:, None]
        spreads = np.ma.masked_invalid(distances).std(axis=1, keepdims=True).filled(0.0)
        weights = chances(distances / np.where(spreads > 0, spreads, 1.0), temperature)
        return winners, np.sum(weights, axis=1, where=agree)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the route by which the options of `fit` reach the metric.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
        """
        router = MetadataRouter(type(self).__name__).add_self_request(self)
        calls = MethodMapping().add(caller="fit", callee="fit")
        return router.add(metric=self.metric, method_mapping=calls)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._template()).input_tags
        return tags


def confident_answers(model: NeighborsClassifier, X: Any) -> tuple[Array, Array]:
    """Return the number of each item's class, and the probability that it is right."""
    X = list(X) if isinstance(X, Iterator) else X  # as it is read twice
    winners, shares = model._shares(*model._voters(X), model._temperature)
    return winners, np.minimum(shares, 1.0) * no_junk(model, X, winners)


def leading_voters(model: NeighborsClassifier, X: Any) -> Iterator[Example | None]:
    """Yield each item's nearest neighbour of the class that wins, if it has any."""
    X = conformed(thawed(model.metric_), X)
    distances, rows = model.kneighbors(X)
    winners, _ = vote(distances, rows, model._labels, model.weights)
    places = np.argmax(model._labels[rows] == winners[:, None], axis=1)
    for k, (place, label) in enumerate(zip(places, model.classes_[winners].tolist(), strict=True)):
        if (row := int(rows[k, place])) < 0:
            yield None
        else:
            item = model._items[row] if isinstance(model._items, list) else None
            script = script_under(model.metric_, X[k], item)
            yield Example(row, item, label, float(distances[k, place]), script)


def _check_options(metric: Any, options: dict[str, Any]) -> None:
    signature = inspect.signature(metric.fit)
    for name in options:
        try:
            signature.bind_partial(**{name: None})
        except TypeError:
            raise InputTypeError(
                f"The metric {type(metric).__name__} takes no {name}=. Leave it out, or choose a "
                "metric that does: LRML and JSL take unlabeled=, DAML target= and MultiTaskLMNN "
                "tasks=."
            ) from None
