"""The rule for reads: shortlisted references vote, and each rank's winner gets a confidence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ...core._encoded import Encoded
from ...core._script import EditScript
from ...core._state import Axes, is_number, is_scale, needed, require, stored, whole
from ...fitting._voting import tally
from ...runtime._arrays import Array
from ...runtime._tiling import cut
from .._taxonomy import Ranks, Taxonomy
from ..rules._base import TRAINING, DecisionRule, TrainingSet
from ._constants import SURE
from ._references import Alignments, References, encode_bases, respelt
from ._signs import COUNTS, are_repeats, signs_of

_BASES_AT_ONCE = 2**20


class Votes(NamedTuple):
    """For each read, the class of each voter, that class's share, and the class that wins."""

    labels: Array
    shares: Array
    winners: Array


def weights_of(found: Alignments, temperature: float, kmer_weight: float) -> Array:
    """Return the weight of each voter.

    Shared k-mers count beside the cost, as edits in one cluster tell less than scattered ones.
    Chance differences between voters grow as the square root of their costs.
    """
    spread = temperature * (1 + kmer_weight) * np.sqrt(1 + found.costs.min(axis=1, keepdims=True))
    return softmax((kmer_weight * found.shared - found.costs) / spread, axis=1)


def count_votes(weights: Array, labels: Array) -> Votes:
    """Add up the weights of the voters of each class."""
    # Classes may be far more than voters, so each is numbered by its first voter.
    firsts = np.argmax(labels[:, :, None] == labels[:, None, :], axis=2)
    shares = np.take_along_axis(tally(firsts, weights, labels.shape[1]), firsts, axis=1)
    is_best = shares == shares.max(axis=1, keepdims=True)
    return Votes(labels, shares, np.where(is_best, labels, labels.max() + 1).min(axis=1))


@stored(
    shortlist=needed("shortlist", whole(1, 2**13)),
    temperature=needed("temperature", is_scale),
    kmer_weight=needed("kmer_weight", is_number),
    calibration=needed("calibration", np.ndarray, "??"),
)
@dataclass(eq=False)
class ReadRule(DecisionRule):
    """How references vote, and for each rank a logistic model of being right."""

    shortlist: int
    temperature: float
    kmer_weight: float
    calibration: Array  # of shape (ranks, signs)

    def _check_stored(self, axes: Axes) -> None:
        has_signs = self.calibration.shape[1:] in [(count,) for count in COUNTS]
        fits = has_signs and np.isfinite(self.calibration).all()
        require(fits and self.kmer_weight >= 0, "the rule for reads is invalid")

    def fits(self, n_items: int, taxonomy: Taxonomy) -> bool:
        return len(self.calibration) == taxonomy.taxa.shape[1]

    def prepare(self, known: TrainingSet) -> References:
        return References(encode_bases(known.items, TRAINING, quiet=True))

    def encode(self, known: TrainingSet, items: list[Any]) -> Encoded:
        return encode_bases(items, "X[{}]")

    def scores(self, known: TrainingSet, items: Encoded) -> Array:
        count, decisions = known.n_classes, self._decisions(known, items)
        parts = [_over_classes(votes, chances[:, -1], count) for votes, chances in decisions]
        return np.concatenate([np.zeros((0, count)), *parts])

    def ranks(self, known: TrainingSet, items: Encoded) -> Ranks:
        winners, chances = [np.zeros(0, np.intp)], [np.zeros((0, len(self.calibration)))]
        for votes, found in self._decisions(known, items):
            winners.append(votes.winners)
            chances.append(found)
        ranks = known.taxonomy.ranks(np.concatenate(winners), np.concatenate(chances))
        if self.calibration.shape[1] > COUNTS[0]:  # earlier models answer as they did
            for part in cut(items.sizes + 1, _BASES_AT_ONCE, len(items)):
                rows = np.arange(part.start, part.stop)
                ranks.probabilities[rows[are_repeats(items.take(rows))]] *= SURE
        return ranks

    def nearest(self, known: TrainingSet, item: Any) -> Array:
        [found] = self._align(known, self.encode(known, [item]))
        return found.references[0, np.argsort(found.costs[0], kind="stable")]

    def compare(self, known: TrainingSet, item: Any, example: Any) -> tuple[float, EditScript]:
        script = known.measure.script(*respelt([item, example]))
        return script.cost, script

    def weigh(self, found: Alignments, labels: Array, taxa: Array) -> tuple[Votes, Array]:
        """Return the votes, and the signs of each rank of the winner, as (ranks, reads, signs)."""
        weights = weights_of(found, self.temperature, self.kmer_weight)
        votes = count_votes(weights, labels[found.references])
        signs, kin = [], np.ones(weights.shape, bool)
        for rank in taxa.T:
            agrees = rank[votes.labels] == rank[votes.winners, None]
            signs.append(signs_of(found, weights, rank[votes.labels], agrees, kin))
            kin = agrees
        return votes, np.stack(signs)

    def _align(self, known: TrainingSet, reads: Encoded) -> Iterator[Alignments]:
        return known.prepared(self).align(reads, self.shortlist, known.measure.costs, known.n_jobs)

    def _decisions(self, known: TrainingSet, reads: Encoded) -> Iterator[tuple[Votes, Array]]:
        """Yield each tile's votes, and the probability that each rank of a winner is right."""
        for found in self._align(known, reads):
            votes, signs = self.weigh(found, known.labels, known.taxonomy.taxa)
            signs = signs[:, :, : self.calibration.shape[1]]
            chances = expit(np.sum(signs * self.calibration[:, None], axis=2)).T
            chances = np.clip(np.where(found.lengths[:, None] > 0, chances, 0), SURE, 1 - SURE)
            yield votes, np.minimum.accumulate(chances, axis=1)  # no taxon is surer than its parent


def _over_classes(votes: Votes, confidence: Array, count: int) -> Array:
    """Return a probability for each class. What no voter can claim is shared evenly by all."""
    rows, share = np.arange(len(confidence)), votes.shares.max(axis=1)
    scale = np.minimum(confidence / share, (1 - confidence) / np.maximum(1 - share, SURE))
    chances = np.zeros((len(rows), count))
    chances[rows[:, None], votes.labels] = votes.shares * scale[:, None]
    chances[rows, votes.winners] = confidence * (1 + 1e-9)  # so that it stays ahead in a tie
    return chances + np.maximum(1 - chances.sum(axis=1, keepdims=True), 0) / count
