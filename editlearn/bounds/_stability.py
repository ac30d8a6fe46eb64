"""Bounds from uniform stability, for the two learners with a strongly convex penalty."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._errors import InputError
from .._measure import as_measure
from ..core._items import as_labels
from ..learners.gesl._estimator import GESL
from ..vectors import SLLC
from ._bound import Bound, fitted, scaled_sample, unit_ball_assumptions, violations


def stability_bound(model: Any, X: Any, y: Any, *, delta: float = 0.05) -> Bound:
    """Bound the expected loss of `SLLC` or `GESL` by how little one item can move it.

    For SLLC the loss is its hinge goodness at its own gamma. With a the share of rows that are
    reasonable (Bellet, Habrard and Sebban 2012)::

        kappa = (1 / (beta gamma) + 2 / a) / gamma
        gap   = kappa / n + (2 kappa + 1) sqrt(ln(1 / delta) / 2n)

    With several classes it bounds the mean loss of their problems, which share delta.

    For GESL with ``margin="absolute"`` it is the loss of a pair. With a the partners of an item
    over n, W twice the size of the largest item, and g the largest loss at zero costs::

        kappa = 2 (2 + a) W^2 / (a beta),     B = 2 W sqrt(g / beta) + 3 g
        gap   = 2 kappa / n + (2 kappa + B) sqrt(ln(2 / delta) / 2n)

    Bellet (2013) prints that kappa without the a below the line, but one item can touch a share
    ``(1 + a) / (a n)`` of the pairs. The relative margin has no such theorem: its gap is ``inf``.

    Parameters
    ----------
    model : SLLC or GESL
        Fitted from class labels.
    X, y
        Its training data. SLLC's is verified. GESL keeps no record of its own, so other data
        would give a wrong bound without a complaint.
    delta : float, default=0.05
        The chance that the bound fails.

    Returns
    -------
    Bound
    """
    model = fitted(model, SLLC | GESL, "a fitted SLLC or GESL", delta)
    return (_of_sllc if isinstance(model, SLLC) else _of_gesl)(model, X, y, delta)


def _of_sllc(model: SLLC, X: Any, y: Any, delta: float) -> Bound:
    rows, signs = scaled_sample(model, X, y)
    n, chosen, gamma, beta = len(rows), model.reasonable_, model.gamma, model.beta
    loss = math.nan
    if chosen.max() < n:
        centres = signs[:, chosen] @ rows[chosen] / len(chosen)
        margins = signs * (np.einsum("cij,cj->ci", model.matrices_, centres) @ rows.T)
        loss = np.maximum(1 - margins / gamma, 0).mean(axis=1).sum()
    if not math.isclose(loss + beta * np.sum(model.matrices_**2), model.objective_, rel_tol=1e-6):
        raise InputError("X and y must be the model's training data, in the same order.")
    a = len(chosen) / n
    kappa = (1 / (beta * gamma) + 2 / a) / gamma
    gap = kappa / n + (2 * kappa + 1) * math.sqrt(math.log(len(signs) / delta) / (2 * n))
    broken = violations(unit_ball_assumptions(model, np.linalg.norm(rows, axis=1).max()))
    return Bound(float(loss / len(signs)), gap, delta, broken, {"n": n, "a": a, "kappa": kappa})


def _of_gesl(model: GESL, X: Any, y: Any, delta: float) -> Bound:
    items = as_measure(model).encode(X)[1]
    n, beta, costs = len(items), model.beta_, model.costs_.matrix
    labels = as_labels(y, n)[1]
    prior = 1 - np.eye(len(costs)) if model.thresholds_ is None else 0
    squares = float(np.sum((costs - prior) ** 2))
    loss = float(model.objective_ - (beta * squares if squares else 0))
    if model.thresholds_ is None:
        return Bound(loss, math.inf, delta, ("the theorem is for margin='absolute'",), {"n": n})

    k, sizes = model.n_neighbors or 10, np.bincount(labels)[labels]
    a = float(np.mean(np.minimum(k, sizes - 1) + np.minimum(k, n - sizes))) / n
    W = 2.0 * int(items.sizes.max())
    g = max(model.thresholds_[0] - model.thresholds_[1], math.log(2))
    if model.loss == "logistic":
        g = float(np.logaddexp(0, g))
    kappa, B = 2 * (2 + a) * W**2 / (a * beta), 2 * W * math.sqrt(g / beta) + 3 * g
    gap = 2 * kappa / n + (2 * kappa + B) * math.sqrt(math.log(2 / delta) / (2 * n))
    assumptions = {
        "beta was chosen on the same data (beta='auto')": model.beta == "auto",
        "partners were not drawn at random (pairing='random')": model.pairing != "random",
        "the loss is that of scoring='fixed_script'": model.scoring != "fixed_script",
        "the scripts follow costs that may come from the same data (script_costs)": (
            model.script_costs is not None
        ),
        "the fit did not reach its optimum": not model.converged_,
    }
    constants = {"n": n, "a": a, "W": W, "kappa": kappa, "B": B}
    return Bound(loss, gap, delta, violations(assumptions), constants)
