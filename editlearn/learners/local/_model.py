"""All that local alignment learns, as a scorer and as one vector of parameters."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from ...core._encoded import Encoded
from ...core._scorer import Scorer
from ...core._state import is_scale, needed, require, stored
from ...core._table import EMPTY
from ...core._wrappers import Rescaled
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings._strands import BothStrands, on_both
from ...strings.local._chance import TERMS, Chance, Corrected
from ...strings.local._scorers import BestScores, LocalScorer, SumScores
from ...strings.local._scores import Scores

FIFTH_BITS = 5 / math.log(2)  # in a nat. Whole scores in this unit still fit lanes of 8 bits.
_GAPS, _WEIGHTS, _MATRIX = slice(2), slice(2, 2 + TERMS), slice(2 + TERMS, None)
_SHARPNESS = 2.0  # of the sum whose gradient stands for that of the best alignment


@stored(
    scores=needed("scores", Scores),
    unit=needed("unit", lambda unit: unit is None or is_scale(unit)),
    is_sum=needed("is_sum", bool),
    chance=needed("chance", Chance | None),
)
class Model(NamedTuple):
    """Scores, and how they are made into a dissimilarity."""

    scores: Scores
    unit: Any = None  # the score of one nat, if they were learned
    is_sum: bool = False
    chance: Chance | None = None

    def _check_stored(self, axes: Any) -> None:
        require(self.unit or not (self.is_sum or self.chance), "learned scores have no unit")

    def scorer(self, sources: Encoded, targets: Encoded, both_strands: bool) -> Scorer:
        """Return minus the score."""
        if both_strands:
            return BothStrands(*on_both(self._one_strand, sources, targets))
        return self._one_strand(sources, targets)

    def _one_strand(self, sources: Encoded, targets: Encoded) -> Scorer:
        if self.is_sum:
            inner: LocalScorer = SumScores(sources, targets, self.scores.scaled(1 / self.unit))
        else:
            inner = BestScores(sources, targets, self.scores)
        unit = 1.0 if self.is_sum else self.unit
        scorer = Corrected(inner, self.chance, unit) if self.chance else inner
        return Rescaled(scorer, factor=self.unit) if self.is_sum else scorer

    def rounded(self) -> Model:
        """Return the model with whole scores, in fifths of a bit."""
        scores = self.scores.scaled(FIFTH_BITS / self.unit)
        whole = Scores(
            scores.alphabet,
            np.rint(scores.matrix) + 0.0,
            float(max(round(scores.gap), 1)),
            float(round(scores.gap_open)),
            scores.outside and (np.rint(scores.outside[0]), np.rint(scores.outside[1])),
        )
        return self._replace(scores=whole, unit=FIFTH_BITS)

    def gradient(self, sources: Encoded, targets: Encoded, weights: Array, n_jobs: Any) -> Array:
        """Return the slopes of ``weights @ dissimilarities`` of some pairs, if the unit is 1."""
        rows = np.arange(len(weights))
        sums = SumScores(sources, targets, self.scores.scaled(1.0 if self.is_sum else _SHARPNESS))

        def count(first: Array, second: Array) -> Array:
            counts = sums.expected_counts(first, second, weights[first])[1]
            gaps = counts.openings, counts.edits[EMPTY, EMPTY]
            return np.r_[gaps, np.zeros(TERMS), -counts.edits[1:, 1:].ravel()]

        zero = np.zeros(_MATRIX.start + self.scores.matrix.size)
        slopes = sum(_tiling.map_pairs(count, sums, rows, rows, n_jobs), zero)
        if self.chance:
            corrected = Corrected(BestScores(sources, targets, self.scores), self.chance, 1.0)
            slopes[_WEIGHTS], by_matrix = corrected.gradient(rows, rows, weights)
            slopes[_MATRIX] += by_matrix.ravel()
        return slopes


class ScoreForm(NamedTuple):
    """The constraints on a model in nats: its matrix is symmetric, and its mean odds are 1.

    Free scores would drift upwards, until every pair aligned from end to end.
    """

    like: Model
    shares: Array  # of each symbol in the training items
    unit: float = 1.0

    @property
    def start(self) -> Array:
        """The parameters of `like`."""
        scores, chance = self.like.scores, self.like.chance
        weights = chance.weights if chance else np.zeros(TERMS)
        return np.r_[scores.gap_open, scores.gap, weights, scores.matrix.ravel()]

    def model(self, parameters: Array) -> Model:
        """Return the model that some parameters stand for."""
        gap_open, gap = parameters[_GAPS].tolist()
        matrix, chance = self._matrix(parameters), self.like.chance
        return self.like._replace(
            scores=replace(self.like.scores, matrix=matrix, gap=gap, gap_open=gap_open),
            chance=chance and chance._replace(weights=parameters[_WEIGHTS]),
        )

    def _matrix(self, parameters: Array) -> Array:
        return parameters[_MATRIX].reshape(len(self.shares), -1)

    def free(self, parameters: Array) -> Array:
        """Mark the parameters that may move. A forbidden pair stays forbidden."""
        return np.isfinite(parameters)

    def tied(self, gradient: Array, parameters: Array) -> Array:
        """Return the slopes along the constraints."""
        slopes = self._matrix(gradient) + self._matrix(gradient).T
        slopes -= (
            slopes.sum() * np.outer(self.shares, self.shares) * np.exp(self._matrix(parameters))
        )
        return np.r_[gradient[: _MATRIX.start], slopes.ravel()]

    def project(self, parameters: Array) -> Array:
        """Return nearby parameters that meet the constraints."""
        matrix = (self._matrix(parameters) + self._matrix(parameters).T) / 2
        matrix -= np.log(self.shares @ np.exp(matrix) @ self.shares)
        gaps = np.maximum(parameters[_GAPS], [0.0, 1 / FIFTH_BITS])
        return np.r_[gaps, parameters[_WEIGHTS], matrix.ravel()]


def nats_a_score(matrix: Array, shares: Array) -> float:
    """Return Karlin and Altschul's lambda, at which the mean odds of a pair of symbols are 1.

    Scores that are too high to have one get 2 nats for the highest.
    """

    def excess(factor: float) -> float:
        return shares @ np.exp(factor * matrix) @ shares - 1

    low, high = np.array([0.05, 30]) / (np.abs(matrix.max()) or 1.0)
    return brentq(excess, low, high) if excess(low) < 0 < excess(high) else 40 * low
