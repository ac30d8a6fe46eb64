"""What estimators share that hold a metric of any kind, and items of its kind."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, check_array, column_or_1d, get_tags
from sklearn.utils.validation import validate_data

from .._errors import InputError, InputTypeError, brief, input_errors
from ..core._items import as_labels, as_list, check_column, require_two_classes
from ..core._state import needed, stored
from ..fitting._collections import count
from ..fitting._estimator import forget_fit
from ..fitting._metric import is_metric, without_names
from ..runtime._arrays import Array
from ._function import FunctionMetric


@stored(
    metric=needed("metric_", is_metric),
    n_features_in="n_features_in_",
    feature_names_in="feature_names_in_",
    column="_column",
)
class MetricWrapper(BaseEstimator):
    """Holds items as a list, or as a matrix if they are vectors."""

    metric: Any
    metric_: Any

    def _template(self) -> Any:
        return as_metric(self.metric)

    def _read(self, X: Any, name: str, *, reset: bool = False) -> Any:
        """Check a collection. With `reset`, forget the last fit and note the features."""
        if reset:
            forget_fit(self)
        if name == "X":
            check_column(self, X, reset=reset)
        tags = get_tags(self._template()).input_tags
        if tags.string and tags.two_d_array and len(getattr(X, "shape", ())) == 2:  # a function's
            rows = np.asarray(X.toarray() if sparse.issparse(X) else X)
            if rows.shape[1] == 1 and rows.dtype.kind not in "fiub":
                return as_list(X, name)
            with input_errors(name):
                validate_data(self, X, reset=reset, skip_check_array=True)
            return list(rows)
        if tags.string or not tags.two_d_array:
            return as_list(X, name)
        with input_errors(name):
            rows = check_array(X, "csr" if tags.sparse else False, dtype=float, input_name=name)
            named = X if hasattr(X, "columns") else rows
            validate_data(self, named, reset=reset, skip_check_array=True)
        return rows

    def _fit_metric(self, items: Any, y: Any, **options: Any) -> None:
        if not count(items):
            raise InputError("X is empty, so there is nothing to learn from.")
        self.metric_ = clone(self._template()).fit(items, y, **options)
        ours, its = (getattr(owner, "feature_names_in_", None) for owner in (self, self.metric_))
        if ours is not None and its is not None and not np.array_equal(ours, its):
            raise InputError(
                f"X has the columns {brief(list(ours))}, but the metric was trained on "
                f"{brief(list(its))}. Give the same ones, in the same order."
            )

    @property
    def _comparer(self) -> Any:
        """The fitted metric. `_read` drops column names, which a frozen one would ask for."""
        has_names = hasattr(self.metric_, "feature_names_in_")
        return without_names(self.metric_) if has_names else self.metric_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        try:
            inner = get_tags(self._template())
        except InputError:  # fit will say so
            return tags
        tags.input_tags = inner.input_tags
        tags.target_tags.required |= inner.target_tags.required
        return tags


def as_metric(metric: Any, wrap: type[FunctionMetric] | None = FunctionMetric) -> Any:
    """Return a metric as it is, and a function of two items in `wrap`, if there is one."""
    if is_metric(metric):
        return metric
    if wrap and callable(metric) and not isinstance(metric, type):
        return wrap(metric)
    others = ", or a function of two items" if wrap else ""
    raise InputTypeError(
        f"metric must be an estimator such as GESL() or EditDistance(costs){others}, not "
        f"{brief(metric)}."
    )


def read_classes(y: Any, n_items: int) -> tuple[Array, Array]:
    """Return the classes and each item's number among them, as scikit-learn's classifiers do."""
    if y is None:
        raise InputError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = column_or_1d(y, warn=True)
    is_opaque = hasattr(y, "__array__") and not hasattr(y, "__len__")
    classes, labels = as_labels(np.asarray(y) if is_opaque else y, n_items)
    require_two_classes(classes)
    return classes, labels


def join(first: Any, second: Any) -> Any:
    """Return the items of two collections."""
    if isinstance(first, list):
        return first + second
    if sparse.issparse(first) or sparse.issparse(second):
        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], "csr")
    return np.vstack([first, second])
