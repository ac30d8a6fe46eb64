"""Curves that compare models: by iterations, training items, landmarks and margin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import InputError
from .._measure import metric_in
from ..core._items import as_list, plain
from ._style import frame, legend, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def history(models: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the objective of a fitted learner at each iteration.

    Parameters
    ----------
    models : fitted learner, or a mapping from names to several
        Each has ``history_``, or is a classifier whose ``metric_`` has.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    curves = {}
    for name, model in _named(models).items():
        values = getattr(metric_in(model)[1] or model, "history_", ())
        if not len(values):
            raise InputError(f"{name} has no history: it was not fitted, or had nothing to learn.")
        curves[name] = np.arange(len(values)), values
    ax = _draw(curves, "iteration", "objective", ax)
    ax.locator_params("x", integer=True)
    return ax


def learning_curve(
    models: Any,
    X: Any,
    y: Any,
    *,
    train_sizes: Sequence[float] = (0.1, 0.2, 0.5, 1.0),
    cv: Any = 3,
    random_state: Any = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw cross-validated accuracy against the number of training items.

    A clone of each model is fitted for each size and fold. Bands span the folds.

    Parameters
    ----------
    models : classifier or metric, or a mapping from names to several
        A metric classifies by the nearest neighbour.
    X : collection of items
    y : array-like of shape (len(X),)
    train_sizes, cv, random_state
        As for `sklearn.model_selection.learning_curve`: sizes are shares or numbers of items.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    from sklearn import model_selection
    from sklearn.base import is_classifier

    from ..classify._neighbors import NeighborsClassifier

    X, y = plain(X), as_list(y, "y")
    items = X if hasattr(X, "shape") else as_list(X, "X")
    folds = list(model_selection.check_cv(cv, y, classifier=True).split(np.zeros(len(y)), y))
    curves, bands = {}, []
    for name, model in _named(models).items():
        sizes, _, scores = model_selection.learning_curve(
            model if is_classifier(model) else NeighborsClassifier(model),
            items,
            y,
            train_sizes=train_sizes,
            cv=folds,
            shuffle=True,
            random_state=random_state,
            error_score="raise",
        )
        curves[name] = sizes, scores.mean(axis=1)
        bands.append((sizes, scores.min(axis=1), scores.max(axis=1)))
    ax = _draw(curves, "training items", "accuracy", ax, percent=True)
    for line, band in zip(ax.lines[-len(bands) :], bands, strict=True):
        ax.fill_between(*band, color=line.get_color(), alpha=0.15, linewidth=0)
    return ax


def landmark_curve(models: Any, *, ax: Axes | None = None) -> Axes:
    """Draw cross-validated accuracy against the number of landmarks in use.

    The curve is the ``path_`` of the fit, so it costs nothing to draw, and it flatters a metric
    that was learned on the same items.

    Parameters
    ----------
    models : fitted SparseSimilarityClassifier, or a mapping from names to several
        With ``penalty="auto"``.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    curves = {}
    for name, model in _named(models).items():
        if (path := getattr(model, "path_", None)) is None:
            raise InputError(
                f"{name} has no path. Fit a SparseSimilarityClassifier with penalty='auto'."
            )
        order = np.argsort(path.n_landmarks, kind="stable")
        curves[name] = path.n_landmarks[order], path.accuracy[order]
    return _draw(curves, "landmarks", "accuracy", ax, percent=True)


def goodness_curve(metrics: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the share of items that miss a margin, against that margin. Lower is better.

    Parameters
    ----------
    metrics : fitted metric, or a mapping from names to several
    X, y
        As for `editlearn.bounds.goodness`; preferably held-out items.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    from ..bounds import goodness

    curves = {}
    for name, metric in _named(metrics).items():
        prepare, inner = metric_in(metric)
        found = goodness(inner or metric, prepare(X) if prepare else X, y)
        curves[name] = found.gamma, found.epsilon
    return _draw(
        curves, r"margin $\gamma$", r"items under the margin, $\epsilon$", ax, percent=True
    )


def _named(models: Any) -> Mapping[Any, Any]:
    if isinstance(models, list | tuple) or (isinstance(models, Mapping) and not models):
        raise InputError("Give one model, or name several in a dict: {'EM': first, ...}.")
    return models if isinstance(models, Mapping) else {type(models).__name__: models}


def _draw(
    curves: Mapping[Any, tuple[Any, Any]], x: str, y: str, ax: Axes | None, *, percent: bool = False
) -> Axes:
    from matplotlib.ticker import PercentFormatter

    if ax is None:
        ax = new_axes(5.5, 3.6)
    lines = [ax.plot(*xy, ".-" if len(xy[0]) < 40 else "-")[0] for xy in curves.values()]
    frame(ax, x, y)
    if percent:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, lines, list(curves))
    return ax
