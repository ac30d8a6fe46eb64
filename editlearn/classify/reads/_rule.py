"""The rule for reads: shortlisted references vote, and each rank's winner gets a confidence."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from ...core._state import Axes, is_number, is_scale, needed, require, stored, whole
from ...runtime._arrays import Array
from ._references import Alignments

_SIGNS = 13  # that `signs_of` gives
_SURE = 1e-6  # no probability is nearer than this to 0 or 1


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
    rows = np.arange(len(labels))
    _, ballots = np.unique(labels * len(rows) + rows[:, None], return_inverse=True)
    shares = np.bincount(ballots.ravel(), weights.ravel())[ballots.reshape(labels.shape)]
    is_best = shares == shares.max(axis=1, keepdims=True)
    return Votes(labels, shares, np.where(is_best, labels, labels.max() + 1).min(axis=1))


def signs_of(found: Alignments, weights: Array, agrees: Array) -> Array:
    """Return the signs of whether a taxon is right, given which voters are of that taxon."""
    bases, is_real = np.maximum(found.lengths, 1), found.references >= 0
    own = found.costs.min(axis=1, where=agrees, initial=np.inf)
    farthest = found.costs.max(axis=1, where=is_real, initial=0)  # little, in a conserved region
    rival = found.costs.min(axis=1, where=~agrees, initial=np.inf)
    margin = np.arcsinh(np.minimum(rival, farthest) - own)
    is_alone, share = rival == np.inf, np.sum(weights, axis=1, where=agrees)
    odds, rate = logit(np.clip(share, 1e-3, 1 - 1e-3)), np.minimum(own / bases, 1)
    about_fit = np.log(bases), bases**-0.5, rate, np.sqrt(rate), (own + 1) / (farthest + 1)
    about_rivals = is_alone, margin * is_alone, margin * ~is_alone, odds, odds * np.sqrt(rate)
    ours, theirs = (1 + found.shared.max(axis=1, where=w, initial=0) for w in (agrees, ~agrees))
    voters = np.log(np.sum(agrees & is_real, axis=1))  # a large taxon is likelier, and wider
    return np.column_stack([np.ones(len(own)), *about_fit, *about_rivals, theirs / ours, voters])


@stored(
    shortlist=needed("shortlist", whole(1, 2**13)),
    temperature=needed("temperature", is_scale),
    kmer_weight=needed("kmer_weight", is_number),
    calibration=needed("calibration", np.ndarray, "??"),
)
class ReadRule(NamedTuple):
    """How references vote, and for each rank a logistic model of being right."""

    shortlist: int
    temperature: float
    kmer_weight: float
    calibration: Array  # of shape (ranks, signs)

    def _check_stored(self, axes: Axes) -> None:
        fits = self.calibration.shape[1:] == (_SIGNS,) and np.isfinite(self.calibration).all()
        require(fits and self.kmer_weight >= 0, "the rule for reads is invalid")

    def weigh(self, found: Alignments, labels: Array, taxa: Array) -> tuple[Votes, Array]:
        """Return the votes, and the signs of each rank of the winner, as (ranks, reads, signs)."""
        weights = weights_of(found, self.temperature, self.kmer_weight)
        votes = count_votes(weights, labels[found.references])
        agreements = (rank[votes.labels] == rank[votes.winners, None] for rank in taxa.T)
        return votes, np.stack([signs_of(found, weights, agrees) for agrees in agreements])

    def decide(self, found: Alignments, labels: Array, taxa: Array) -> tuple[Votes, Array]:
        """Return the votes, and the probability that each rank of the winner is right."""
        votes, signs = self.weigh(found, labels, taxa)
        chances = expit(np.sum(signs * self.calibration[:, None], axis=2)).T
        chances = np.clip(chances * (found.lengths[:, None] > 0), _SURE, 1 - _SURE)
        return votes, np.minimum.accumulate(chances, axis=1)  # no taxon is surer than its parent


def over_classes(votes: Votes, confidence: Array, count: int) -> Array:
    """Return a probability for each class. What no voter can claim is shared evenly by all."""
    rows, share = np.arange(len(confidence)), votes.shares.max(axis=1)
    scale = np.minimum(confidence / share, (1 - confidence) / np.maximum(1 - share, _SURE))
    chances = np.zeros((len(rows), count))
    chances[rows[:, None], votes.labels] = votes.shares * scale[:, None]
    chances[rows, votes.winners] = confidence * (1 + 1e-9)  # so that it stays ahead in a tie
    return chances + np.maximum(1 - chances.sum(axis=1, keepdims=True), 0) / count
