"""Sums of hinges on linear scores under three penalties, solved exactly for JSL and SLLC.

JSL's steps minimise ``sum_i [shortfall_i - G_i . u]+ + penalty |u|``, with ``|prior + u| <= 1``.
"""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from ...runtime._arrays import Array
from ...similarity._programme import new_model, packed, run

# The solution stops changing as an SVM's C grows, and beyond this the solver loses its digits.
_HARD_MARGIN = 1e8


def l1_step(G: Array, shortfall: Array, prior: Array, penalty: float) -> Array:
    """Return the best ``prior + u`` under the L1 norm, which is a linear programme."""
    count, size = G.shape
    highs = new_model()
    highs.addRows(count, shortfall, np.full(count, np.inf), 0, [], [], [])
    # The columns are the rises, the falls and the hinges.
    room = np.r_[1 - prior, 1 + prior]
    costs = np.full(2 * size, penalty)
    highs.addCols(2 * size, costs, 0 * room, room, *packed(np.vstack([G.T, -G.T])))
    ones, each = np.ones(count), np.arange(count)
    highs.addCols(count, ones, 0 * ones, np.inf * ones, count, each, each, ones)
    values = run(highs)[0]
    return np.clip(prior + values[:size] - values[size : 2 * size], -1, 1)


def l2_step(G: Array, shortfall: Array, prior: Array, penalty: float) -> Array:
    """Return the best ``prior + u`` under the L2 norm, which is a second-order cone programme."""
    count, size = G.shape
    # Variables: the hinges h, the norm t, and u. Rows, each as b - A x in a cone: h + G u over
    # the shortfall; h positive; u under its ceiling; u over its floor; and (t, u).
    h, u = np.arange(count), np.arange(size)
    box, cone = 2 * count, 2 * (count + size)
    hinge_rows = np.c_[h, count + h]
    u_rows = np.c_[np.tile(h, (size, 1)), box + u, box + size + u, cone + 1 + u]
    u_values = np.c_[-G.T, np.tile([1.0, -1.0, -1.0], (size, 1))]
    values = np.r_[-np.ones(2 * count + 1), u_values.ravel()]
    starts = np.r_[0, np.full(count, 2), 1, np.full(size, count + 3)].cumsum()
    A = sparse.csc_matrix((values, np.r_[hinge_rows.ravel(), cone, u_rows.ravel()], starts))
    b = np.r_[-shortfall, np.zeros(count), 1 - prior, 1 + prior, np.zeros(size + 1)]
    costs = np.r_[np.ones(count), penalty, np.zeros(size)]
    x = _solve_cones(0 * costs, costs, A, b, size + 1)
    return np.clip(prior + x[count + 1 :], -1, 1)


def support_vector_machine(Z: Array, ridge: float) -> Array:
    """Return the w that minimises ``mean_i [1 - Z_i . w]+ + ridge |w|^2``."""
    (count, size), unit = Z.shape, np.linalg.norm(Z, axis=1).max()
    C = min(unit**2 / (2 * count * ridge), _HARD_MARGIN)
    minus = -sparse.eye(count)
    A = sparse.bmat([[sparse.csc_matrix(-Z / unit), minus], [None, minus]], "csc")
    is_w = np.arange(size + count) < size
    x = _solve_cones(1.0 * is_w, C * ~is_w, A, np.repeat([-1.0, 0.0], count))
    return x[:size] / unit


def _solve_cones(squares: Array, costs: Array, A: Any, b: Array, cone: int = 0) -> Array:
    """Minimise ``squares . x^2 / 2 + costs . x`` with ``b - A x >= 0``, by Clarabel.

    The last `cone` rows lie in a second-order cone instead.
    """
    import clarabel

    cones = [clarabel.NonnegativeConeT(len(b) - cone)]
    cones += [clarabel.SecondOrderConeT(cone)] if cone else []
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.direct_solve_method = False, "qdldl"  # the others use threads
    P = sparse.diags(squares, format="csc")
    found = clarabel.DefaultSolver(P, costs, A, b, cones, settings).solve()
    if str(found.status) != "Solved":  # its long steps can, rarely, circle the optimum
        settings.max_step_fraction = 0.8
        found = clarabel.DefaultSolver(P, costs, A, b, cones, settings).solve()
    stopped = f"Clarabel stopped with the status {str(found.status)!r}"
    if str(found.status) == "AlmostSolved":
        warnings.warn(f"{stopped}, so a step is only approximate.", ConvergenceWarning, 2)
    elif str(found.status) != "Solved":
        raise RuntimeError(f"{stopped}, so there is no model. Raise gamma, or scale the features.")
    return np.array(found.x)
