"""L-BFGS, with a way out of the saddles at which a factor loses rank."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...runtime._arrays import Array
from ...runtime._limits import check_memory
from ...runtime._progress import stage

Objective = Callable[[Array], tuple[float, Array]]  # the value and the gradient
Preconditioner = Callable[[Array], Array]  # multiplies by a guess at the inverse Hessian

_MEMORY = 10
_WINDOW = 5
_TRIALS = 30
_FLOOR = 0.01
_NUDGE = 1e-5


class SolverResult(NamedTuple):
    """Where a solver stopped, and the objective at its start and after each iteration."""

    x: Array
    history: list[float]
    converged: bool


def is_small(change: float, value: float, tol: float, floor: float = _FLOOR) -> bool:
    """Compare a change with an objective, or with `floor` if the objective is on its way to 0."""
    return bool(change <= tol * max(abs(value), floor))


def minimize(
    objective: Objective,
    x: Array,
    *,
    tol: float,
    max_iter: int,
    precondition: Preconditioner = np.copy,
    floor: float = _FLOOR,
    spreads: Array | None = None,
) -> SolverResult:
    """Run L-BFGS from `x` until five iterations gain less than a fraction `tol`.

    SciPy's version takes no preconditioner, and its strong Wolfe search gives up at the kinks
    of hinge and ranking losses, which a weak Wolfe search steps over.

    If `x` is a factor, give the `spreads` of its features. It then stops only where `_grow` fails.
    """
    check_memory(
        3 * _MEMORY * x.nbytes,
        f"Optimising {x.size:,} parameters",
        "Reduce the features first, for example with PCA.",
    )
    value, gradient = objective(x)
    history = [float(value)]
    memory: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    stalled = False
    with stage("Optimising") as advance:
        while stalled or len(history) <= max_iter:
            if stalled:
                least = tol * max(abs(value), floor)
                found = None if spreads is None else _grow(objective, x, value, spreads, least)
                if found is None or len(history) > max_iter:
                    return SolverResult(x, history, found is None and math.isfinite(value))
                memory.clear()
            else:
                direction = -_inverse_hessian_times(gradient, memory, precondition)
                if not memory and direction.any():
                    direction *= 0.1 * np.linalg.norm(x) / np.linalg.norm(direction)
                found = _line_search(objective, x, value, gradient, direction)
                if found is None:
                    stalled = not memory  # not even the gradient leads down
                    if stalled:
                        history.append(history[-1])
                    memory.clear()
                    continue
                step, change = found[0] - x, found[2] - gradient
                if (curvature := float(np.vdot(step, change))) > 0:
                    memory.append((step, change, curvature))
            x, value, gradient = found
            history.append(float(value))
            advance(1)
            gain = history[-1 - _WINDOW] - value if len(history) > _WINDOW else math.inf
            stalled = is_small(gain, value, tol, floor)
    return SolverResult(x, history, False)


def _grow(
    objective: Objective, x: Array, value: float, spreads: Array, least: float
) -> tuple[Array, float, Array] | None:
    """Gain more than `least` by a step in ``M = L'L`` itself, or return None.

    With G the gradient in M, that in L is ``2 L G``. It vanishes wherever L has lost rank, and
    wholly at L = 0, even if M ought to grow there. So this finds G, from a factor of full rank
    next to L, and adds to M a multiple of the positive part of -G. `x` is a factor, a stack of
    factors, or the diagonal of one, which is a stack of factors of one entry.
    """
    units = np.where(spreads > 0, spreads, 1.0)
    L, units = (x[:, None, None], units[:, None, None]) if x.ndim == 1 else (x, units)
    L, (height, width) = L * units, L.shape[-2:]

    def at(more_rows: Array, count: int) -> tuple[Array, tuple[Array, float, Array]]:
        rows = np.concatenate([L, more_rows], axis=-2)
        _, sizes, axes = np.linalg.svd(rows, full_matrices=False)
        factor = np.zeros((*L.shape[:-2], count, width))
        factor[..., :width, :] = (sizes[..., None] * axes)[..., :count, :]
        point = (factor / units).reshape(-1) if x.ndim == 1 else factor / units
        return factor, (point, *objective(point))

    nudge = _NUDGE * (np.linalg.norm(L) + _NUDGE) * np.eye(width)
    probe, (_, _, gradient) = at(np.broadcast_to(nudge, (*L.shape[:-2], width, width)), width)
    G = np.linalg.solve(probe, gradient.reshape(probe.shape) / units) / 2
    slopes, axes = np.linalg.eigh((G + G.swapaxes(-1, -2)) / 2)
    falls = np.maximum(-slopes, 0)
    if not falls.any():
        return None
    rows = (axes * np.sqrt(falls / np.vdot(falls, falls))[..., None, :]).swapaxes(-1, -2)
    gain = max(abs(value), 4 * least)  # at the slope of G, which a convex objective cannot beat
    for _ in range(_TRIALS):
        found = at(math.sqrt(gain) * rows, height)[1]
        if found[1] < value - least:
            return found
        if (gain := gain / 4) <= least:
            break
    return None


def _inverse_hessian_times(
    gradient: Array, memory: deque[tuple[Array, Array, float]], precondition: Preconditioner
) -> Array:
    result, shares = gradient.copy(), []
    for step, change, curvature in reversed(memory):
        shares.append(np.vdot(step, result) / curvature)
        result -= shares[-1] * change
    result = precondition(result)
    if memory:
        _, change, curvature = memory[-1]
        result *= curvature / np.vdot(change, precondition(change))
    for (step, change, curvature), share in zip(memory, reversed(shares), strict=True):
        result += (share - np.vdot(change, result) / curvature) * step
    return result


def _line_search(
    objective: Objective, x: Array, value: float, gradient: Array, direction: Array
) -> tuple[Array, float, Array] | None:
    """Find a lower point at which the slope has flattened, by doubling and bisection."""
    slope = np.vdot(gradient, direction)
    low, length, high, best = 0.0, 1.0, math.inf, None
    for _ in range(_TRIALS if slope < 0 else 0):
        point = x + length * direction
        new_value, new_gradient = objective(point)
        if new_value < value + 1e-4 * length * slope:
            low, best = length, (point, new_value, new_gradient)
            if np.vdot(new_gradient, direction) >= 0.9 * slope:
                break
        else:
            high = length
        length = min(2 * length, (low + high) / 2)
    return best
