"""The probabilities of a memoryless transducer, and their estimation by EM.

``c[a, b]`` is the probability of writing b on reading a. Index 0 is the empty symbol, and
``c[0, 0]`` is the probability of stopping. A *joint* model sums to 1. In a *conditional* one, row
0 sums to 1 and every other row to ``c[0, 0]``, so that each row and the insertions sum to 1.
"""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from ..._errors import InputError, brief
from ...core._costs import EditCosts
from ...core._counts import Counts
from ...core._encoded import Encoded
from ...core._engine import Draws
from ...core._scorer import SumScorer
from ...core._state import Axes, require, stored
from ...core._table import EMPTY
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...strings.sums._totals import totals_of
from .._supervision import Supervision
from . import _affine


@stored(alphabet="alphabet", probabilities="c", gap_open="gap_open")
class Transducer(NamedTuple):
    """Edit probabilities over an alphabet."""

    alphabet: Sequence[Hashable]
    c: Array
    gap_open: float = 0.0  # with one, the model is that of `_affine`

    def _check_stored(self, axes: Axes) -> None:
        axes["s"] = len(self.alphabet) + 1
        axes.check("a transducer", self.c, "ss")
        require(self.c[EMPTY, EMPTY] > 0 and self.c.min() >= 0, "a transducer has no probabilities")

    @classmethod
    def initial(cls, alphabet: Sequence[Hashable], model: str) -> Transducer:
        """Return a model that inserts 10% of the time, and copies 80% of what it reads."""
        size = max(len(alphabet), 1)
        counts = np.full((len(alphabet) + 1,) * 2, 0.2 / size)
        np.fill_diagonal(counts, 0.8)
        counts[EMPTY] = (size + 1) / size / 9
        counts[EMPTY, EMPTY] = 1.0
        return cls(alphabet, maximise(counts, model))

    def opened(self) -> Transducer:
        """Return a joint model like this one, in which a run of gaps has two symbols on average."""
        gaps = self.c[EMPTY, 1:].sum() + self.c[1:, EMPTY].sum()
        return Transducer(self.alphabet, *_affine.maximise(self.c, gaps / 2))

    def conditional(self) -> Transducer:
        """Return the model of ``p(input, output) / p(input)`` that a joint model implies."""
        if self.gap_open:
            return self._replace(c=_affine.conditional(self.c, self.gap_open))
        return Transducer(self.alphabet, maximise(self.c, "conditional"))

    def exchanged(self) -> Transducer:
        """Return the weights of reading what this model writes, and of writing what it reads."""
        return self._replace(c=self.c.T)

    def given(self, side: str | None) -> Transducer:
        """Return a joint model's weights, given the "source" (its output) or else its input."""
        return (
            self.exchanged().conditional().exchanged() if side == "source" else self.conditional()
        )

    @property
    def end_cost(self) -> float:
        """The cost of terminating."""
        return -math.log(self.c[EMPTY, EMPTY])

    def costs(self, unknown: float | None = None) -> EditCosts:
        """Return ``-ln c`` as the costs of turning an output back into its input.

        An edit of a symbol outside the alphabet costs `unknown`, or the median of the other edits.
        """
        with np.errstate(divide="ignore"):
            matrix = np.maximum(-np.log(self.c.T), 0.0)
        matrix[EMPTY, EMPTY] = 0.0
        unknown = median_edit(matrix) if unknown is None else unknown
        return EditCosts(self.alphabet, matrix, gap_open=self.gap_open, unknown=unknown)

    def draws(self, rng: Generator) -> Draws:
        """Return random steps of a conditional model without `gap_open`."""
        symbols = [None, *self.alphabet]

        @cache
        def thresholds(symbol: Hashable) -> list[float]:
            totals = np.cumsum(self.c[EMPTY if symbol is None else self._row(symbol)])
            return (totals / totals[-1]).tolist()

        def draw(symbol: Hashable) -> Hashable:
            return symbols[bisect(thresholds(symbol), rng.random())]

        return Draws(lambda: draw(None), draw)

    def draws_in_runs(self, inputs: Encoded, rng: Generator) -> Draws:
        """Return random steps of a conditional model with `gap_open`, for these inputs in turn."""
        symbols, rows = [None, *self.alphabet], np.array([EMPTY, *map(self._row, inputs.symbols)])
        c, w = np.minimum(self.c, 1.0), math.exp(-self.gap_open)  # as no cost is negative
        codes, bonuses = rows[inputs.codes], totals_of(inputs, self.costs()).bonuses
        spans = map(inputs.span, range(len(inputs)))
        steps = (s for span in spans for s in _affine.steps(c, w, codes[span], bonuses[span], rng))
        return Draws(lambda: symbols[next(steps)], lambda _: symbols[next(steps)])

    def _row(self, symbol: Hashable) -> int:
        if symbol not in self.alphabet:
            raise InputError(
                f"The model has never read {brief(symbol)}, so it cannot say what follows. "
                f"Its alphabet is {brief(tuple(self.alphabet))}."
            )
        return self.alphabet.index(symbol) + 1

    def draw_inputs(self, count: int, rng: Generator) -> list[Any]:
        """Draw from a joint model's distribution of inputs, as text where the symbols allow."""
        reads = self.c[1:].sum(axis=1)
        stop = self.c[EMPTY, EMPTY]
        lengths = rng.geometric(stop / (stop + reads.sum()), count) - 1
        codes: Any = (
            rng.choice(len(reads), n, p=reads / reads.sum()) if n else [] for n in lengths
        )
        inputs: list[Any] = [[self.alphabet[code] for code in row] for row in codes]
        is_text = all(isinstance(symbol, str) and len(symbol) == 1 for symbol in self.alphabet)
        return list(map("".join, inputs)) if is_text else inputs


def median_edit(matrix: Array) -> float:
    """Return the median cost of the edits that are allowed and no match, or 1 if there are none."""
    edits = matrix[~np.eye(len(matrix), dtype=bool) & np.isfinite(matrix)]
    return float(np.median(edits)) if len(edits) else 1.0


def maximise(counts: Array, model: str) -> Array:
    """Return the probabilities that maximise ``sum(counts * ln c)``: the M-step."""
    c = counts / counts.sum()
    if model == "conditional":
        # Not counts[0, 0] / total: stopping takes all that insertions leave.
        c[EMPTY, EMPTY] = stop = 1 - c[EMPTY, 1:].sum()
        rows = np.where(counts[1:].any(axis=1, keepdims=True), counts[1:], 1.0)
        c[1:] = stop * rows / rows.sum(axis=1, keepdims=True)
    return c


def pseudo_counts(symbols: int, each: float, matches: float) -> Array:
    """Return what to add to the expected counts: some for `each` edit, and more for `matches`."""
    return each + np.diag(np.r_[0.0, np.full(symbols, matches)])


def estimate(
    start: Transducer,
    model: str,
    data: Supervision,
    pairs: tuple[Array, Array],
    smoothing: float | Array,
    max_iter: int,
    tol: float,
    *,
    banded: bool = False,
) -> tuple[Transducer, list[float], bool]:
    """Run EM. Return the model, the objective before each step, and whether it converged."""
    current, unknown, side = start, None, data.engine.partial_side
    history: list[float] = []
    with stage("EM", max_iter) as advance:
        for _ in range(max_iter):
            # A joint model pays for each symbol of a stretch, and so would learn to align none.
            weights = current.given(side) if side and model == "joint" else current
            # Symbols beyond the alphabet keep one price, or the objective could fall.
            costs = weights.costs(unknown)
            unknown = float(costs.unknown)
            scorer = data.engine.sums(data.sources, data.targets, costs, weights.end_cost)
            scorer = data.engine.banded(scorer) if banded else scorer
            likelihood, counts, openings = _expect(scorer, pairs, start.c.shape, data.n_jobs)
            history.append(likelihood + xlogy(smoothing, weights.c).sum())
            if start.gap_open:
                current = Transducer(
                    start.alphabet, *_affine.maximise(counts + smoothing, openings)
                )
            else:
                current = Transducer(start.alphabet, maximise(counts + smoothing, model))
            advance(1)
            if len(history) > 1 and history[-1] - history[-2] <= tol * abs(history[-1]):
                return current, history, True
    return current, history, False


def _expect(
    scorer: SumScorer, pairs: tuple[Array, Array], shape: tuple[int, ...], n_jobs: int | None
) -> tuple[float, Array, float]:
    """Return the log-likelihood, the counts laid out as c, and the openings: the E-step."""
    likelihood, total = 0.0, Counts(np.zeros(shape))
    for scores, counts in _tiling.map_pairs(scorer.expected_counts, scorer, *pairs, n_jobs):
        likelihood -= scores.sum()
        total += counts
    if not np.isfinite(likelihood):
        raise InputError(
            "A training pair is impossible under the model that EM starts from. "
            "Give every edit some probability, or fit with warm_start=False."
        )
    counts_of_c = total.edits.T
    counts_of_c[EMPTY, EMPTY] = total.endings
    return likelihood, counts_of_c, total.openings
