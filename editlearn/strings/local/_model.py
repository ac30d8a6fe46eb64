"""Local scores, and how they are made into a dissimilarity."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...core._encoded import Encoded
from ...core._scorer import Scorer
from ...core._state import is_scale, needed, require, stored
from ...core._wrappers import Rescaled
from ...runtime._arrays import Array
from .._strands import BothStrands, on_both
from ._chance import Chance, Corrected
from ._scorers import BestInPieces, LocalScorer, SumScores
from ._scores import Scores


@stored(
    scores=needed("scores", Scores),
    unit=needed("unit", lambda unit: unit is None or is_scale(unit)),
    is_sum=needed("is_sum", bool),
    chance=needed("chance", Chance | None),
)
class LocalModel(NamedTuple):
    """Scores, and how they are made into a dissimilarity."""

    scores: Scores
    unit: Any = None  # the score of one nat, if they were learned
    is_sum: bool = False
    chance: Chance | None = None

    def _check_stored(self, axes: Any) -> None:
        require(self.unit or not (self.is_sum or self.chance), "learned scores have no unit")

    @property
    def nat(self) -> float:
        """The score of one nat; of given scores, that at which symbols are equally common."""
        matrix = self.scores.listing([] if self.scores.alphabet else [*"ACGT"]).matrix
        return self.unit or 1 / nats_a_score(matrix, np.full(len(matrix), 1 / len(matrix)))

    def scorer(self, sources: Encoded, targets: Encoded, both_strands: bool) -> Scorer:
        """Return minus the score."""
        if both_strands:
            return BothStrands(*on_both(self._one_strand, sources, targets))
        return self._one_strand(sources, targets)

    def _one_strand(self, sources: Encoded, targets: Encoded) -> Scorer:
        if self.is_sum:
            inner: LocalScorer = SumScores(sources, targets, self.scores.scaled(1 / self.unit))
        else:
            inner = BestInPieces(sources, targets, self.scores)
        unit = 1.0 if self.is_sum else self.unit
        scorer = Corrected(inner, self.chance, unit) if self.chance else inner
        return Rescaled(scorer, factor=self.unit) if self.is_sum else scorer


def nats_a_score(matrix: Array, shares: Array) -> float:
    """Return Karlin and Altschul's lambda, at which the mean odds of a pair of symbols are 1.

    Scores that are too high to have one get 2 nats for the highest.
    """
    from scipy.optimize import brentq

    def excess(factor: float) -> float:
        return shares @ np.exp(factor * matrix) @ shares - 1

    low, high = np.array([0.05, 30]) / (np.abs(matrix.max()) or 1.0)
    return brentq(excess, low, high) if excess(low) < 0 < excess(high) else 40 * low
