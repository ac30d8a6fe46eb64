"""The L1 linear programme of Balcan, Blum and Srebro (2008), on a plain matrix."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..runtime._arrays import Array

_TOL = 1e-6  # ten times that of HiGHS, so that nothing it has accepted looks violated
_ROUNDING = 1e-9  # a mean correlation below this is the noise of sums that cancel
_SMALL = 2000  # entries of a model that is quicker to hold whole than to search or prune
_BATCH = 10  # landmarks that a round may add, beyond a third of those in the model
_PRUNING_ROUNDS = 200  # after these the working sets only grow, so the loop must end
_CLEAR_MARGIN = 1.3
_TIE_PENALTIES = (1e-3, 1e-5, 1e-7)
_HIGHS_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "solver": "simplex",
    "presolve": "off",
    "simplex_scale_strategy": 0,
}


class Separator(NamedTuple):
    """The scores ``K @ coef + intercept``, and their weighted sum of hinge losses."""

    coef: Array
    intercept: float
    loss: float


class Programme:
    """Minimise ``sum_i c_i [1 - y_i (K_i . alpha + b)]+`` with a penalty or a limit on |alpha|_1.

    HiGHS is given the dual, whose basis has one row for each landmark rather than each item::

        maximise  sum w - radius t,    0 <= w <= c,    +-K_j . (y w) <= t,    y . w = 0

    The multipliers of those rows are alpha and b; in the penalised form t is the penalty. The
    model holds only the landmarks that were found violated (the column generation of the primal)
    and the items near or inside the margin. Every change leaves the basis dual feasible, so each
    round, and each further penalty, starts from the last.

    Items of weight 0 and landmarks that are not `allowed` take no part, so folds can share `K`.
    """

    def __init__(
        self,
        K: Array,
        signs: Array,
        weights: Array | None = None,
        *,
        intercept: bool = False,
        allowed: Array | None = None,
    ) -> None:
        self._K, self._signs, self._intercept = K, signs, intercept
        self._allowed = np.ones(K.shape[1], bool) if allowed is None else allowed
        self._weights = np.ones(len(K)) if weights is None else weights
        self._centre = K.mean(axis=0) if intercept else np.zeros(K.shape[1])
        # HiGHS drops entries under 1e-9, so it sees the matrix in units of the largest.
        spread = np.maximum(K.max(axis=0) - self._centre, self._centre - K.min(axis=0)).max()
        self._unit = float(spread) or 1.0
        self._highs = new_model()
        # Column 0 is t and row 0 is the intercept's. The others follow these arrays.
        self._items = np.zeros(0, int)
        self._landmarks, self._sides = np.zeros(0, int), np.zeros(0)
        self._highs.addVar(0.0, 0.0)
        slack = 0.0 if intercept else np.inf
        self._highs.addRow(-slack, slack, 0, [], [])
        self._cap = 1.0
        self._add_items(np.flatnonzero(self._weights))
        if K.size <= _SMALL:
            every = np.flatnonzero(self._allowed)
            self._add_landmarks(np.tile(every, 2), np.repeat([1.0, -1.0], len(every)))

    def largest_penalty(self) -> float:
        """Return a penalty above which no landmark is used; with an intercept, not the least."""
        w = self._weights
        if self._intercept:  # a constant score leaves equal weight on the two sides
            sides = np.bincount(self._signs > 0, w, 2)
            w = w * sides.min() / np.maximum(sides, sides.min() or 1)[(self._signs > 0) * 1]
        pull = np.abs(self._correlations(w)).max()
        return float(pull * self._unit) if pull > _ROUNDING * w.sum() else 0.0

    def penalised(self, penalty: float) -> Separator:
        """Minimise the loss plus ``penalty * |alpha|_1``."""
        # With w in units of the penalty, the tolerances of HiGHS suit a penalty of any size.
        return self._solve(self._unit / penalty, 0.0, (1.0, 1.0))[0]

    def constrained(self, radius: float) -> Separator:
        """Minimise the loss with ``|alpha|_1 <= radius``; among ties, take the least norm."""
        best, multiplier = self._solve(1.0, radius * self._unit, (0.0, np.inf))
        if multiplier > _TOL:  # every solution has the norm `radius`
            return best
        # A small enough penalty breaks the ties of a linear programme without moving its optimum.
        for penalty in _TIE_PENALTIES:
            found = self.penalised(penalty * self._unit)
            if found.loss <= best.loss + _TOL * max(best.loss, 1):
                return min(found, best, key=lambda separator: np.abs(separator.coef).sum())
        return best

    def _solve(
        self, cap: float, price: float, limits: tuple[float, float]
    ) -> tuple[Separator, float]:
        """Return the optimum and its t, given ``w <= cap * c`` and the price and limits of t."""
        highs, count = self._highs, len(self._items)
        self._cap = cap
        highs.changeColCost(0, price)
        highs.changeColsBounds(
            count + 1,
            np.arange(count + 1),
            np.append(limits[0], np.zeros(count)),
            np.append(limits[1], cap * self._weights[self._items]),
        )
        rounds = 0
        while True:
            values, multipliers = run(highs)
            t, w = values[0], np.zeros(len(self._K))
            w[self._items] = values[1:]
            found, margins = self._separator(multipliers)
            pulls = self._correlations(w)
            landmarks = self._violated(pulls, t)
            missing = (margins < 1 - _TOL) & (self._weights > 0)
            missing[self._items] = False
            if not len(landmarks) and not missing.any():
                return found, t
            rounds += 1
            if rounds <= _PRUNING_ROUNDS and len(self._items) * len(self._sides) > _SMALL:
                self._prune(margins, pulls, t)
            if missing.any():
                self._add_items(np.flatnonzero(missing))
            self._add_landmarks(landmarks, np.sign(pulls[landmarks]))

    def _separator(self, multipliers: Array) -> tuple[Separator, Array]:
        sizes = np.where(multipliers[1:] < -1e-9, -multipliers[1:], 0.0)
        coef = np.bincount(self._landmarks, self._sides * sizes, self._K.shape[1]) / self._unit
        intercept = float(-multipliers[0] - self._centre @ coef)
        margins = self._signs * (self._K @ coef + intercept)
        return Separator(coef, intercept, float(self._weights @ np.fmax(1 - margins, 0))), margins

    def _correlations(self, w: Array) -> Array:
        signed = self._signs * w
        return (signed @ self._K - signed.sum() * self._centre) * self._allowed / self._unit

    def _violated(self, pulls: Array, t: float) -> Array:
        """Return a batch of the landmarks that would lower the objective fastest."""
        excess = np.abs(pulls) - t
        excess[self._landmarks[self._sides * pulls[self._landmarks] > 0]] = 0
        found = np.flatnonzero(excess > _TOL * max(t, 0.2))
        return found[np.argsort(-excess[found], kind="stable")[: _BATCH + len(self._sides) // 3]]

    def _prune(self, margins: Array, pulls: Array, t: float) -> None:
        """Drop landmarks and items that are far from mattering, which leaves the basis valid."""
        idle = self._sides * pulls[self._landmarks] < 0.8 * t - _TOL
        self._highs.deleteRows(idle.sum(), np.flatnonzero(idle) + 1)
        self._landmarks, self._sides = self._landmarks[~idle], self._sides[~idle]
        clear = margins[self._items] > _CLEAR_MARGIN
        self._highs.deleteCols(clear.sum(), np.flatnonzero(clear) + 1)
        self._items = self._items[~clear]

    def _block(self, items: Array, landmarks: Array, sides: Array) -> Array:
        block = self._K[items[:, None], landmarks] - self._centre[landmarks]
        return block * self._signs[items, None] * (sides / self._unit)

    def _add_items(self, items: Array) -> None:
        block = self._block(items, self._landmarks, self._sides)
        block = np.column_stack([self._signs[items], block])
        ones, upper = np.ones(len(items)), self._cap * self._weights[items]
        self._highs.addCols(len(items), -ones, 0 * ones, upper, *packed(block))
        self._items = np.append(self._items, items)

    def _add_landmarks(self, landmarks: Array, sides: Array) -> None:
        ones = np.ones(len(landmarks))
        block = np.column_stack([-ones, self._block(self._items, landmarks, sides).T])
        self._highs.addRows(len(landmarks), -np.inf * ones, 0 * ones, *packed(block))
        self._landmarks = np.append(self._landmarks, landmarks)
        self._sides = np.append(self._sides, sides)


def new_model() -> Any:
    """Return an empty, silent HiGHS model."""
    import highspy

    highs = highspy.Highs()
    for name, value in _HIGHS_OPTIONS.items():
        highs.setOptionValue(name, value)
    return highs


def packed(block: Array) -> tuple[int, Array, Array, Array]:
    """Return the rows of a dense block in the compressed form that HiGHS reads."""
    count, width = block.shape
    return block.size, np.arange(count) * width, np.tile(np.arange(width), count), block.ravel()


def run(highs: Any) -> tuple[Array, Array]:
    """Solve a model to optimality, and return its variables and the multipliers of its rows."""
    highs.run()
    if highs.getModelStatus().name != "kOptimal":  # a warm start can end on a singular basis
        highs.clearSolver()
        highs.run()
    status = highs.getModelStatus()
    if status.name != "kOptimal":
        raise RuntimeError(
            f"HiGHS stopped with the status {highs.modelStatusToString(status)!r}, so there is "
            "no model. A larger penalty or margin makes the programme easier."
        )
    solution = highs.getSolution()
    return np.array(solution.col_value), np.array(solution.row_dual)
