"""GESL's convex problem, and two solvers for it."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from ...runtime._arrays import Array

_FIRST_SHARPNESS = 1.0
_LAST_SHARPNESS = 1e6  # under a low limit, the slopes creep wherever the hinges nearly tie


class MarginSolution(NamedTuple):
    """A point, the objective at the start and after each iteration, and whether it is optimal."""

    x: Array
    history: list[float]
    converged: bool


@dataclass
class MarginProblem:
    """Minimise ``mean(loss(mix @ features @ x + offset)) + beta * sum(weight * (x - prior)**2)``.

    x lies between `lower` and `upper`, which is finite wherever the weight is 0. The matrices
    stay apart because their product has many more entries. "huber" is the hinge, rounded over a
    width of 1.
    """

    features: sparse.csr_array
    mix: sparse.csr_array
    offset: Array
    loss: Literal["hinge", "huber", "logistic"]
    weight: Array
    prior: Array
    lower: Array
    upper: Array

    def violations(self, x: Array) -> Array:
        """Return the arguments of the loss."""
        return self.mix @ (self.features @ x) + self.offset

    def penalty(self, x: Array, beta: float) -> float:
        """Return the regulariser; it is 0 at the prior, also when beta is infinite."""
        squares = float(self.weight @ (x - self.prior) ** 2)
        return beta * squares if squares else 0.0

    def mean_loss(self, z: Array) -> float:
        """Return the mean loss of some violations."""
        if self.loss == "logistic":
            return float(np.logaddexp(0, z).mean())
        slope = np.clip(z, 0, 1)
        return float(np.mean(np.maximum(z, 0) if self.loss == "hinge" else slope * (z - slope / 2)))

    def objective(self, x: Array, beta: float) -> float:
        """Return the objective."""
        return self.mean_loss(self.violations(x)) + self.penalty(x, beta)

    def descent_left(self, x: Array, slope: Array, beta: float) -> float:
        """Return how far ``slope @ x + penalty`` can still fall within the bounds."""
        with np.errstate(divide="ignore", invalid="ignore"):
            free = np.where(slope == 0, self.prior, self.prior - slope / (2 * beta * self.weight))
        best = np.clip(free, self.lower, self.upper)
        return float(slope @ (x - best)) + self.penalty(x, beta) - self.penalty(best, beta)


def solve(
    problem: MarginProblem, beta: float, max_iter: int, tol: float, start: Array | None = None
) -> MarginSolution:
    """Solve until the duality gap is at most `tol` times the objective.

    Smooth losses go straight to L-BFGS-B. The hinge goes through the method of multipliers: each
    round minimises a hinge that is rounded about the last round's slopes, and these converge to
    the dual solution of the exact problem.
    """
    x = np.clip(problem.prior if start is None else start, problem.lower, problem.upper)
    history = [problem.objective(x, beta)]
    if np.isinf(beta) or not len(x):
        return MarginSolution(x, history, True)
    rounds = _Rounds(problem, beta, history, tol)
    stalls = 0
    while True:
        rounds.evaluate(x)
        if rounds.solved() or len(history) > max_iter or stalls > 20:
            return MarginSolution(x, history, rounds.solved())
        before = len(history)
        x = rounds.minimise(x, max_iter + 1 - before)
        stalls = stalls + 1 if len(history) - before < 2 else 0
        if problem.loss == "hinge":
            rounds.recentre()


class _Rounds:
    """The smooth problem of one round, and the duality gap at the last point evaluated."""

    def __init__(self, problem: MarginProblem, beta: float, history: list[float], tol: float):
        self.problem, self.beta, self.history, self.tol = problem, beta, history, tol
        self.centre = np.zeros(len(problem.offset))
        self.sharpness = _FIRST_SHARPNESS
        self.mix_t, self.features_t = problem.mix.T.tocsr(), problem.features.T.tocsr()
        # Common and rare edits differ in curvature by orders of magnitude.
        uses = problem.mix.power(2).sum(axis=0) / len(self.centre)
        self.curvature = problem.features.power(2).T @ uses

    def evaluate(self, x: Array) -> tuple[float, Array]:
        problem = self.problem
        z, penalty = problem.violations(x), problem.penalty(x, self.beta)
        loss = problem.mean_loss(z)
        if problem.loss == "logistic":
            self.slopes, smooth = special.expit(z), loss
        else:
            self.slopes = np.clip(self.centre + self.sharpness * z, 0, 1)
            moved = self.slopes - self.centre
            smooth = (self.slopes @ z - moved @ moved / (2 * self.sharpness)) / len(z)
        slope = self.features_t @ (self.mix_t @ self.slopes) / len(z)
        self.objective = loss + penalty
        self.smooth_gap = problem.descent_left(x, slope, self.beta)
        self.rounding_gap = loss - self.slopes @ z / len(z) if problem.loss == "hinge" else 0.0
        return smooth + penalty, slope + 2 * self.beta * problem.weight * (x - problem.prior)

    def solved(self) -> bool:
        return bool(self.smooth_gap + self.rounding_gap <= self.tol * self.objective + 1e-14)

    def minimise(self, x: Array, max_iter: int) -> Array:
        problem = self.problem
        step = (0.1 * self.sharpness * self.curvature + 2 * self.beta * problem.weight) ** -0.5

        def evaluate(u: Array) -> tuple[float, Array]:
            value, gradient = self.evaluate(u * step)
            return value, gradient * step

        def record(_: Array) -> None:
            self.history.append(self.objective)
            if self.solved() or self.smooth_gap < self.rounding_gap:
                raise StopIteration

        found = optimize.minimize(
            evaluate,
            x / step,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(problem.lower / step, problem.upper / step),
            callback=record,
            options={"maxiter": max_iter, "maxfun": 2**30, "ftol": 0, "gtol": 0, "maxcor": 20},
        )
        return np.clip(found.x * step, problem.lower, problem.upper)

    def recentre(self) -> None:
        if not self.solved():
            self.centre = self.slopes
            self.sharpness = min(2 * self.sharpness, _LAST_SHARPNESS)


def solve_with_cvxpy(problem: MarginProblem, beta: float, max_iter: int) -> MarginSolution:
    """Solve with Clarabel, as a reference for small problems."""
    import cvxpy as cp

    if np.isinf(beta) or not len(problem.prior):
        return solve(problem, beta, tol=0, max_iter=0)
    x = cp.Variable(len(problem.prior))
    z = (problem.mix @ problem.features) @ x + problem.offset
    losses = {"hinge": cp.pos(z), "huber": cp.huber(cp.pos(z)) / 2, "logistic": cp.logistic(z)}
    objective = cp.mean(losses[problem.loss]) + beta * problem.weight @ cp.square(x - problem.prior)
    capped = np.flatnonzero(np.isfinite(problem.upper))
    bounds = [x >= problem.lower] + [x[k] <= problem.upper[k] for k in capped]
    programme = cp.Problem(cp.Minimize(objective), bounds)
    try:
        with warnings.catch_warnings():  # the caller warns of an inaccurate solution
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            programme.solve(cp.CLARABEL, max_iter=max_iter, tol_gap_abs=1e-9, tol_gap_rel=1e-9)
    except cp.SolverError as error:
        raise RuntimeError(f"cvxpy failed: {error} Try solver='lbfgs'.") from error
    if x.value is None:
        raise RuntimeError(f"cvxpy ended with status {programme.status!r}. Try solver='lbfgs'.")
    found = np.clip(x.value, problem.lower, problem.upper)
    history = [problem.objective(point, beta) for point in (problem.prior, found)]
    return MarginSolution(found, history, programme.status == cp.OPTIMAL)
