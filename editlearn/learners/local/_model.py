"""All that local alignment learns, as one vector of parameters."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core._encoded import Encoded
from ...core._table import EMPTY
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings.local._chance import TERMS, Corrected
from ...strings.local._model import LocalModel
from ...strings.local._scorers import BestScores, SumScores
from ...strings.local._scores import Scores

FIFTH_BITS = 5 / math.log(2)  # in a nat. Whole scores in this unit still fit lanes of 8 bits.
_GAPS, _WEIGHTS, _MATRIX = slice(2), slice(2, 2 + TERMS), slice(2 + TERMS, None)
_SHARPNESS = 2.0  # of the sum whose gradient stands for that of the best alignment


def rounded(model: LocalModel) -> LocalModel:
    """Return the model with whole scores, in fifths of a bit."""
    scores = model.scores.scaled(FIFTH_BITS / model.unit)
    whole = Scores(
        scores.alphabet,
        np.rint(scores.matrix) + 0.0,
        float(max(round(scores.gap), 1)),
        float(round(scores.gap_open)),
        scores.outside and (np.rint(scores.outside[0]), np.rint(scores.outside[1])),
    )
    return model._replace(scores=whole, unit=FIFTH_BITS)


def gradient(
    model: LocalModel, sources: Encoded, targets: Encoded, weights: Array, n_jobs: Any
) -> Array:
    """Return the slopes of ``weights @ dissimilarities`` of some pairs, if the unit is 1."""
    rows = np.arange(len(weights))
    sums = SumScores(sources, targets, model.scores.scaled(1.0 if model.is_sum else _SHARPNESS))

    def count(first: Array, second: Array) -> Array:
        counts = sums.expected_counts(first, second, weights[first])[1]
        gaps = counts.openings, counts.edits[EMPTY, EMPTY]
        return np.r_[gaps, np.zeros(TERMS), -counts.edits[1:, 1:].ravel()]

    zero = np.zeros(_MATRIX.start + model.scores.matrix.size)
    slopes = sum(_tiling.map_pairs(count, sums, rows, rows, n_jobs), zero)
    if model.chance:
        corrected = Corrected(BestScores(sources, targets, model.scores), model.chance, 1.0)
        slopes[_WEIGHTS], by_matrix = corrected.gradient(rows, rows, weights)
        slopes[_MATRIX] += by_matrix.ravel()
    return slopes


class ScoreForm(NamedTuple):
    """The constraints on a model in nats: its matrix is symmetric, and its mean odds are 1.

    Free scores would drift upwards, until every pair aligned from end to end.
    """

    like: LocalModel
    shares: Array  # of each symbol in the training items
    unit: float = 1.0

    @property
    def start(self) -> Array:
        """The parameters of `like`."""
        scores, chance = self.like.scores, self.like.chance
        weights = chance.weights if chance else np.zeros(TERMS)
        return np.r_[scores.gap_open, scores.gap, weights, scores.matrix.ravel()]

    def model(self, parameters: Array) -> LocalModel:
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
