"""Stochastic gradient steps on edit costs, which stay of the form that was asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ...core._costs import EditCosts
from ...core._counts import join_parameters, split_parameters
from ...core._prices import with_parameters
from ...core._table import EMPTY
from ...runtime._arrays import Array

_MOMENTUM = 0.8
_MEMORY = 0.99  # of the squared gradients
_AVERAGING = 0.85  # of the iterates
_STEPS = 10  # between two looks at the held-out rows
_LEAST = 1e-3  # what stands for a positive cost, in units


class Form(Protocol):
    """The constraints on a vector of parameters; `CostForm` describes each member."""

    @property
    def unit(self) -> float: ...

    def free(self, parameters: Array) -> Array: ...

    def tied(self, gradient: Array, parameters: Array) -> Array: ...

    def project(self, parameters: Array) -> Array: ...


class CostForm(NamedTuple):
    """The constraints on the parameters of some costs."""

    like: EditCosts  # which gives the alphabet, and all else that is no parameter
    unit: float  # the size of one nat: a typical edit costs about 4 more than a match
    symmetric: bool = False
    true_metric: bool = False
    learns_gap_open: bool = False
    rounded: bool = False

    def free(self, parameters: Array) -> Array:
        """Mark the parameters that may move. A forbidden edit stays forbidden."""
        edits = np.isfinite(split_parameters(parameters)[1])
        edits[EMPTY, EMPTY] = False
        if self.true_metric:
            np.fill_diagonal(edits, False)
        return join_parameters(self.learns_gap_open, edits)

    def tied(self, gradient: Array, parameters: Array) -> Array:
        """Add up the slopes of parameters that must stay equal."""
        if not (self.symmetric or self.true_metric):
            return gradient
        gap_open, matrix = split_parameters(gradient)
        return gradient + join_parameters(gap_open, matrix.T)

    def project(self, parameters: Array) -> Array:
        """Return nearby parameters that meet every constraint but the triangle inequality."""
        gap_open, matrix = split_parameters(parameters)
        if self.symmetric or self.true_metric:
            matrix = (matrix + matrix.T) / 2
        if self.true_metric:
            # Charge each symbol's other edits for its match; this keeps which script is cheapest.
            halves = np.nan_to_num(np.r_[0.0, matrix.diagonal()[1:]], posinf=0.0) / 2
            matrix = np.maximum(matrix - (halves[:, None] + halves), _LEAST * self.unit)
            np.fill_diagonal(matrix, 0.0)
        matrix = np.maximum(matrix, 0.0)
        matrix[EMPTY, EMPTY] = 0.0
        # At 0, openings are no longer counted.
        least = _LEAST * self.unit if self.learns_gap_open else 0.0
        return join_parameters(max(gap_open, least), matrix)

    def costs(self, parameters: Array) -> EditCosts:
        """Return the costs that projected parameters stand for."""
        costs = with_parameters(self.like, parameters)
        costs = costs.rounded() if self.rounded else costs
        return costs.closure() if self.true_metric else costs


class Descent:
    """Adam, with a pull to the start and a running mean of the iterates.

    Plain Adam moves an edit that one pair used as fast as one that all use. Adding the mean size
    of the gradients to each divisor slows the rare ones, which are those that overfit.
    """

    def __init__(self, form: Form, start: Array, rate: float, penalty: float) -> None:
        self._form, self._rate, self._penalty = form, rate, penalty
        self.current = self.mean = self._start = form.project(start)
        self._free = form.free(self._start)
        self._first, self._second = np.zeros((2, self._free.sum()))
        self._steps = 0

    def step(self, gradient: Array) -> None:
        """Move against a gradient."""
        slopes, free = self._form.tied(gradient, self.current)[self._free], self._free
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


def descend(
    descents: list[Descent],
    step: Callable[[int], None],
    judge: Callable[[list[Array]], float],
    max_iter: int,
    patience: int,
    slight: float = 0.0,
) -> tuple[list[float], int, list[Array]]:
    """Step the descent of each fold until the held-out rows gain no more than what is `slight`.

    Return the score of each iteration from the start, the best iteration, and its parameters.
    """
    best, gained, ends = 0, 0, [descent.mean for descent in descents]
    history = [judge(ends)]
    while len(history) <= min(max_iter, gained + patience):
        for fold in np.arange(len(descents)).repeat(_STEPS).tolist():
            step(fold)
        means = [descent.mean for descent in descents]
        history.append(judge(means))
        if history[-1] > history[best] + slight:
            gained = len(history) - 1
        if history[-1] > history[best]:
            best, ends = len(history) - 1, means
    return history, best, ends
