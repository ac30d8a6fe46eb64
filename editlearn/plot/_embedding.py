"""Items as points in the plane, before and after learning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import InputError, check_integer
from .._measure import as_measure, is_edit_metric, metric_in
from ..core._costs import UNIT
from ..core._items import as_labels, as_list, take_rows
from ..runtime._arrays import Array
from ._style import legend, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "os^DvP"
_NAMED_CLASSES = 40


def embedding(
    metric: Any,
    X: Any,
    y: Any,
    *,
    max_items: int = 1000,
    random_state: Any = 0,
    axes: Sequence[Axes] | None = None,
) -> tuple[Axes, Axes]:
    """Draw two t-SNE maps of labelled items: before learning, and under a fitted metric.

    The first uses unit costs, or for vectors the Euclidean distance. t-SNE keeps neighbours
    together but not the distances between clusters, so each title also gives the share of
    items whose nearest other item is of their class. Held-out items give the fairer picture.

    Parameters
    ----------
    metric : fitted metric, or a fitted classifier that has one as ``metric_``
    X : collection of items
    y : array-like of shape (len(X),)
    max_items : int, default=1000
        Of more items, a random sample is drawn.
    random_state : int, RandomState or Generator, default=0
    axes : two matplotlib.axes.Axes, optional

    Returns
    -------
    before, after : matplotlib.axes.Axes
    """
    from ..fitting._metric import as_generator
    from ..vectors._fixed import Minkowski

    check_integer("max_items", max_items, 4)
    rng, model = as_generator(random_state), metric
    prepare, metric = metric_in(model)
    if metric is None:
        raise InputError(f"This {type(model).__name__} has no metric to draw. Fit it first.")
    X, is_vectors = prepare(X) if prepare else X, not is_edit_metric(metric)
    items = X if is_vectors and hasattr(X, "shape") else as_list(X, "X")
    classes, labels = as_labels(y, len(items) if isinstance(items, list) else items.shape[0])
    if len(labels) < 4:
        raise InputError(f"A map needs at least 4 items, and X has {len(labels)}.")
    rows = np.sort(rng.permutation(len(labels))[:max_items])
    labels = labels[rows]
    items = [items[k] for k in rows] if isinstance(items, list) else take_rows(X, rows)
    plain: Any = Minkowski()
    if not is_vectors:
        own = as_measure(metric)
        plain = as_measure(None, own.options, n_jobs=own.n_jobs)
        plain = plain.but(prices=UNIT, method=None) if own.is_local else plain
    matrices = plain.pairwise(items), metric.pairwise(items)

    before, after = new_axes(10.5, 4.6, 2) if axes is None else axes
    titles = "Euclidean" if is_vectors else "Unit costs", "Learned"
    seed, present = int(rng.integers(2**31)), np.unique(labels)
    for ax, title, matrix in zip((before, after), titles, matrices, strict=True):
        across, up = _layout(matrix, seed).T
        handles = [
            ax.scatter(across[own], up[own], 14, f"C{k}", marker=_MARKERS[k // 10 % 6], lw=0)
            for k, own in enumerate(labels == present[:, None])
        ]
        np.fill_diagonal(matrix, np.inf)
        share = np.mean(labels[matrix.argmin(axis=1)] == labels)
        ax.set(title=f"{title}: {share:.1%} nearest to a classmate", xticks=[], yticks=[])
        ax.spines[:].set_color("#d1d5db")
    if len(present) <= _NAMED_CLASSES:
        place = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "ncols": 1 + (len(present) > 20)}
        legend(after, handles, list(classes[present]), fontsize=8, markerscale=1.5, **place)
    return before, after


def _layout(matrix: Array, seed: int) -> Array:
    """Place items by dissimilarities, which may be asymmetric, negative or infinite."""
    from sklearn.manifold import TSNE

    finite = np.isfinite(matrix)
    matrix = np.where(finite, matrix, 2 * np.abs(matrix[finite]).max(initial=1.0))
    # For -x.y this gives half the squared Euclidean distance; a distance is left as it is.
    own = matrix.diagonal()
    distances = np.maximum((matrix + matrix.T - own - own[:, None]) / 2, 0)
    perplexity = min(30, (len(matrix) - 1) / 3)
    tsne = TSNE(metric="precomputed", init="random", perplexity=perplexity, random_state=seed)
    return tsne.fit_transform(distances)
