"""Saved models, as the commands use them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import editlearn as el

from .._errors import InputError, brief
from .._measure import is_edit_metric, metric_in, steps_of
from ..core._costs import EditCosts
from ..io.model_file._container import read_model
from ..io.readers._hints import hints_like
from ..io.readers._schema import Dataset


def open_model(path: Path) -> tuple[Any, dict[str, Any]]:
    """Return a saved model, set to work wherever the command does, and how its items were read."""
    saved = read_model(path)
    model = el.EditDistance(saved.model) if isinstance(saved.model, EditCosts) else saved.model
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"{path} holds a model that was never fitted. Fit it first.") from None
    for part in parts_of(model):
        state = vars(part)
        state.update({k: v for k, v in (("n_jobs", None), ("verbose", False)) if k in state})
    return model, hints_like(saved.model, str(path))


def parts_of(model: Any) -> Iterator[BaseEstimator]:
    """Yield an estimator, and all those within it."""
    if isinstance(model, BaseEstimator):
        yield model
        for part in [*vars(model).values(), *(step for _, step in vars(model).get("steps", ()))]:
            yield from parts_of(part)


def items_for(model: Any, data: Dataset) -> Any:
    """Return the items of a file as a model takes them, unless it was fitted on another kind."""
    width = getattr(model, "n_features_in_", None)
    metric = metric_in(steps_of(model)[0])[1]
    takes_vectors = width is not None or not (metric is None or is_edit_metric(metric))
    if bool(data.features) != takes_vectors:
        raise InputError(
            "A table of numbers goes only with other such tables, and with a model fitted on "
            "one. To read a column of numbers as text, add --column item=HEADER."
        )
    if data.features and width not in (None, len(data.features)):
        raise InputError(
            f"The model takes {width} columns of numbers, not the {len(data.features)} of "
            f"{brief(data.features)}. Name each with --feature, in the order of training."
        )
    if hasattr(model, "feature_names_in_"):
        # They were put in order by name; scikit-learn would warn that an array has none.
        warnings.filterwarnings("ignore", "X does not have valid feature names")
    return data.items
