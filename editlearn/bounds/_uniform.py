"""Bounds that hold for every model of a class, however it was found."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._errors import check_integer, check_number
from ..core._items import as_labels
from ..fitting._metric import as_generator
from ..runtime._arrays import Array
from ..runtime._tiling import slices
from ..vectors import JSL
from ..vectors._base import LinearMetric
from ..vectors._checks import as_vectors
from ..vectors._comparison import squared_distances
from ..vectors.linear._jsl import similarities
from ._bound import Bound, fitted, scaled, scaled_sample, unit_ball_assumptions, violations

_ADMISSIBLE = {"bilinear": (0, 1), "mahalanobis": (1, 4)}
_CELL_SIZES = 2.0 ** np.arange(1, -15, -1)  # diameters, in units of the radius
_BLOCK = 2**22  # distances held at once: 32 MiB


def rademacher_bound(
    model: Any,
    X: Any,
    y: Any,
    *,
    delta: float = 0.05,
    n_draws: int | None = None,
    random_state: Any = 0,
) -> Bound:
    """Bound the expected hinge loss of `JSL` (Nicolae, Gaussier, Habrard and Sebban 2015).

    With n labelled rows of d features, X* the square of the longest row or 1 if that is more, and
    (b, c) = (0, 1) for the bilinear form and (1, 4) for the other::

        gap = 4 Rad c d / gamma + (b + c X* d) sqrt(2 ln(1 / delta) / n) / gamma

    With several classes it bounds the mean loss of their problems, which share delta. It
    applies only if every similarity is in [-1, 1], which the second form seldom is.

    Parameters
    ----------
    model : JSL
    X, y
        Its labelled training data.
    delta : float, default=0.05
        The chance that the bound fails.
    n_draws : int, optional
        Estimate the Rademacher complexity Rad from this many draws of signs. By default it is
        given its upper limit, ``X* / sqrt(n)``.
    random_state : int, Generator, RandomState or None, default=0

    Returns
    -------
    Bound
    """
    model = fitted(model, JSL, "a fitted JSL", delta)
    rows, signs = scaled_sample(model, X, y)
    (n, d), (b, c) = rows.shape, _ADMISSIBLE[model.form]
    points = np.vstack([rows, scaled(model, model.landmarks_)])
    radius = max(float(np.linalg.norm(points, axis=1).max()), 1.0)
    rademacher = radius**2 / math.sqrt(n)
    if n_draws is not None:
        check_integer("n_draws", n_draws, 1)
        rng = as_generator(random_state)
        means = [rng.choice([-1, 1], n) @ rows / n for _ in range(n_draws)]
        rademacher = radius * float(np.linalg.norm(means, axis=1).mean())
    deviation = math.sqrt(2 * math.log(len(signs) / delta) / n)
    gap = (4 * rademacher * c * d + (b + c * radius**2 * d) * deviation) / model.gamma
    scores = model.decision_function(X).reshape(n, -1)
    loss = float(np.maximum(1 - signs.T * scores, 0).mean())
    assumptions = unit_ball_assumptions(model, radius)
    assumptions["the intercept is not limited (fit_intercept=True)"] = model.fit_intercept
    extreme = _most_extreme_similarity(model, points)
    assumptions[f"a similarity is {extreme:.3g}, outside [-1, 1]"] = abs(extreme) > 1 + 1e-9
    constants = {"n": n, "d": d, "b": b, "c": c, "X*": radius**2, "Rad": rademacher}
    return Bound(loss, gap, delta, violations(assumptions), constants)


def _most_extreme_similarity(model: JSL, points: Array) -> float:
    parts = slices(len(points), _BLOCK // len(points) + 1)
    blocks = (
        similarities(model.form, points[p], points, A) for p in parts for A in model.matrices_
    )
    return float(max((K.flat[np.abs(K).argmax()] for K in blocks), key=abs))


def robustness_bound(
    model: Any,
    X: Any,
    y: Any,
    *,
    radius: float | None = None,
    threshold: float = 1.0,
    delta: float = 0.05,
) -> Bound:
    """Bound the expected pair loss of a Mahalanobis metric (Bellet and Habrard 2012).

    With D the squared distance over `threshold`, a pair of one class loses D and any other pair
    ``[2 - D]+``. Cut each class into cells of diameter rho, K in all. Pairs from the same two cells
    have nearly the same loss, whatever the penalty was, so this covers sparse metrics too::

        gap = 8 radius rho ||M|| / threshold + 2 B sqrt((2 K ln 2 + 2 ln(1 / delta)) / n)

    B is the largest loss, and ``K = classes * (1 + 4 radius / rho)^d``, which makes the bound
    vacuous beyond about three features. It takes the fitted spectral norm where the paper has the
    limit that a penalty puts on it, and the best of 16 values of rho, which share delta.

    Parameters
    ----------
    model : fitted vector metric
        Any with `get_mahalanobis_matrix`.
    X, y
        Its training data.
    radius : float, optional
        A limit on the norm of every possible row. Without it the longest in `X` is taken, and
        the bound is flagged.
    threshold : float, default=1.0
        The squared distance at which a pair is neither similar nor dissimilar.
    delta : float, default=0.05
        The chance that the bound fails.

    Returns
    -------
    Bound
    """
    model = fitted(model, LinearMetric, "a Mahalanobis metric, like LMNN", delta)
    threshold = check_number("threshold", threshold, zero=False)
    mapped, rows = np.asarray(model.transform(X)), as_vectors(X, "X")
    classes, labels = as_labels(y, len(rows))
    (n, d), longest = rows.shape, float(np.linalg.norm(rows, axis=1).max())
    r = longest if radius is None else check_number("radius", radius, zero=False)
    norm = float(np.linalg.norm(model.get_mahalanobis_matrix(), 2))
    B = max(2, 4 * r**2 * norm / threshold)
    with np.errstate(over="ignore"):  # so many cells give an infinite gap
        cells = len(classes) * (1 + 4 / _CELL_SIZES) ** d
        deviation = np.sqrt(2 * (cells * math.log(2) + math.log(len(cells) / delta)) / n)
    gaps = 8 * r**2 * _CELL_SIZES * norm / threshold + 2 * B * deviation
    best = gaps.argmin()
    assumptions = {
        "the radius was measured on the data (pass radius=)": radius is None,
        f"a row has the norm {longest:.3g}, over the radius": longest > r * (1 + 1e-9),
    }
    constants = {"n": n, "B": B, "rho": float(r * _CELL_SIZES[best]), "K": float(cells[best])}
    loss = _mean_pair_loss(mapped / math.sqrt(threshold), labels)
    return Bound(loss, float(gaps[best]), delta, violations(assumptions), constants)


def _mean_pair_loss(Z: Array, labels: Array) -> float:
    total = 0.0
    for part in slices(len(Z), _BLOCK // len(Z) + 1):
        D = squared_distances(Z[part], Z)
        total += np.where(labels[part, None] == labels, D, np.maximum(2 - D, 0)).sum()
    return float(total / len(Z) ** 2)
