"""Stochastic gradient steps on edit costs, which stay of the form that was asked for.

Costs are held as one matrix, with `gap_open` at [0, 0], where no edit is.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ...core._costs import EditCosts
from ...core._table import EMPTY
from ...runtime._arrays import Array

_MOMENTUM = 0.8
_MEMORY = 0.99  # of the squared gradients
_AVERAGING = 0.85  # of the iterates
_LEAST = 1e-3  # what stands for a positive cost, in units


class CostForm(NamedTuple):
    """The alphabet of some costs, and the constraints on them."""

    alphabet: Sequence[Hashable]
    unknown: float
    unit: float  # the size of one nat: a typical edit costs about 4 more than a match
    symmetric: bool = False
    true_metric: bool = False
    learns_gap_open: bool = False

    def project(self, matrix: Array) -> Array:
        """Return nearby costs that meet every constraint but the triangle inequality."""
        if self.symmetric or self.true_metric:
            matrix = (matrix + matrix.T) / 2
        if self.true_metric:
            # Charge each symbol's other edits for its match; this keeps which script is cheapest.
            halves = np.nan_to_num(np.r_[0.0, matrix.diagonal()[1:]], posinf=0.0) / 2
            gap_open = matrix[EMPTY, EMPTY]
            matrix = np.maximum(matrix - (halves[:, None] + halves), _LEAST * self.unit)
            np.fill_diagonal(matrix, 0.0)
            matrix[EMPTY, EMPTY] = gap_open
        matrix = np.maximum(matrix, 0.0)
        if self.learns_gap_open:  # at 0 the openings would no longer be counted
            matrix[EMPTY, EMPTY] = max(matrix[EMPTY, EMPTY], _LEAST * self.unit)
        return matrix

    def costs(self, matrix: Array) -> EditCosts:
        """Return the costs that a projected matrix stands for."""
        edits, gap_open = matrix.copy(), matrix[EMPTY, EMPTY]
        edits[EMPTY, EMPTY] = 0.0
        costs = EditCosts(self.alphabet, edits, gap_open=gap_open, unknown=self.unknown)
        return costs.closure() if self.true_metric else costs


class Descent:
    """Adam, with a pull to the start and a running mean of the iterates.

    Plain Adam moves an edit that one pair used as fast as one that all use. Adding the mean size
    of the gradients to each divisor slows the rare ones, which are those that overfit.
    """

    def __init__(self, form: CostForm, start: Array, rate: float, penalty: float) -> None:
        self._form, self._rate, self._penalty = form, rate, penalty
        self.current = self.mean = self._start = form.project(start)
        self._free = np.isfinite(self._start)  # a forbidden edit stays forbidden
        self._free[EMPTY, EMPTY] = form.learns_gap_open
        if form.true_metric:
            self._free[1:, 1:] &= ~np.eye(len(start) - 1, dtype=bool)
        self._first, self._second = np.zeros((2, self._free.sum()))
        self._steps = 0

    def step(self, gradient: Array) -> None:
        """Move against a gradient."""
        if self._form.symmetric or self._form.true_metric:
            gradient = gradient + gradient.T
        slopes, free = gradient[self._free], self._free
        if not slopes.any():
            return
        self._steps += 1
        self._first = _MOMENTUM * self._first + (1 - _MOMENTUM) * slopes
        self._second = _MEMORY * self._second + (1 - _MEMORY) * slopes**2
        sizes = np.sqrt(self._second / (1 - _MEMORY**self._steps))
        direction = 2 * self._first / (1 - _MOMENTUM**self._steps) / (sizes + sizes.mean() + 1e-12)
        pull = min(self._rate * self._penalty, 1.0) * (self.current[free] - self._start[free])
        moved = self.current.copy()
        moved[free] -= self._rate * self._form.unit * direction + pull
        self.current = self._form.project(moved)
        self.mean = _AVERAGING * self.mean + (1 - _AVERAGING) * self.current
