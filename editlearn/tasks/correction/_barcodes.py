"""Reads that hold a barcode on one strand, on both, or on neither.

Each strand's window is weighed by its odds: how much likelier it is with a noisy, flanked barcode
somewhere in it than as random bases. One more barcode, of wildcards, stands for those not listed.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ..._measure import Measure
from ...core._costs import EditCosts
from ...core._options import Options
from ...core._scorer import SumScorer
from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...search._index import Index
from ._channel import Edits, priors_of, scores_of
from ._layout import Layout

BASES, _ANY = "ACGT", "?"
CANDIDATES = 4  # of each strand
_ROUNDS, _MIXINGS = 4, 10
_SURE = 0.9  # a read that teaches the channel
_CHANCE = np.log(4)  # of a base, in nats
# The shares of reads with a barcode on neither strand, the forward, the reverse, both, and with two
# that differ; and last, the share of barcodes that are not listed.
FIRST_SHARES = np.array([0.3, 0.25, 0.25, 0.19, 0.01, 0.05])


def odds_costs(edits: Edits) -> EditCosts:
    """Return ``-ln`` of the channel's odds against random bases, plus ln 4 a base of a template."""
    c = edits.channel().c
    matrix = np.full((len(BASES) + 2,) * 2, _CHANCE - np.log(c[1, 1:].sum()))
    matrix[:-1, :-1] = -np.log(c.T)
    matrix[EMPTY, -1] = matrix[EMPTY, 1:-1].mean()
    matrix[EMPTY] += _CHANCE
    matrix[1:-1, EMPTY] -= _CHANCE
    matrix[EMPTY, EMPTY] = 0.0
    return EditCosts(BASES + _ANY, np.maximum(matrix, 0.0), unknown=_CHANCE + 1)


class Ends:
    """The two windows of each of some reads, and the barcodes that may be in them."""

    def __init__(
        self, reads: list[str], barcodes: list[str], layout: Layout, n_jobs: int | None
    ) -> None:
        unlisted = _ANY * int(np.median([*map(len, barcodes)]))
        masked = [re.sub(f"[^{BASES}]", _ANY, barcode) for barcode in barcodes]
        templates = [layout.before + barcode + layout.after for barcode in [*masked, unlisted]]
        self._unit = Measure(options=Options("contains"), n_jobs=n_jobs)
        self._windows, self._templates = self._unit.encode(layout.windows(reads), templates)
        self._listed = len(barcodes)

    def candidates(self, priors: Array, k: int = CANDIDATES) -> Array:
        """Return the nearest barcodes of both strands, each once, and then the unlisted one."""
        listed = self._templates.take(np.arange(self._listed))
        # A longer barcode may take more edits, and be the likelier all the same.
        weights = priors * np.exp(np.minimum(3.0 * (listed.sizes - listed.sizes.min()), 200))
        found = Index(listed, self._unit).nearest(self._windows, k, weights=weights)[1]
        found = np.sort(found.reshape(-1, 2 * k), axis=1)
        found[:, 1:][np.diff(found) == 0] = -1
        return np.c_[found, np.full(len(found), self._listed)]

    def sums(self, edits: Edits) -> SumScorer:
        """Return the sum over the places and alignments of a template in a window."""
        engine = self._unit.engine({"": self._templates})
        return engine.sums(self._windows, self._templates, odds_costs(edits), 0.0)

    def odds(self, edits: Edits, found: Array) -> Array:
        """Return the log-odds of each read, strand and candidate."""
        both = found.repeat(2, axis=0)
        sizes = self._templates.sizes[both]
        places = np.maximum(self._windows.sizes[:, None] - sizes, 0) + 1
        scores = scores_of(self.sums(edits), both, self._unit.n_jobs)
        return (_CHANCE * sizes - scores - np.log(places)).reshape(len(found), 2, found.shape[1])


class Posterior(NamedTuple):
    """What each read holds."""

    alone: Array  # (reads, 3, candidates): a barcode on the forward strand, the reverse or both
    kinds: Array  # (reads, 5), as in `FIRST_SHARES`

    @classmethod
    def of(cls, odds: Array, found: Array, priors: Array, shares: Array) -> Posterior:
        """Add the evidence of both strands."""
        weights = np.log(np.r_[priors * (1 - shares[-1]), shares[-1]])[found][:, None]
        one = odds + weights
        alone = np.concatenate([one, odds.sum(axis=1, keepdims=True) + weights], axis=1)
        alone += np.log(shares[1:4, None])
        earlier = np.logaddexp.accumulate(one, axis=2)  # each meets those before it, on the other
        differing = logsumexp(one[..., 1:] + earlier[:, ::-1, :-1], axis=(1, 2))
        neither = np.full(len(found), np.log(shares[0]))
        chances = softmax(
            np.c_[neither, alone.reshape(len(found), -1), differing + np.log(shares[4])], axis=1
        )
        alone = chances[:, 1:-1].reshape(alone.shape)
        return cls(alone, np.c_[chances[:, 0], alone.sum(axis=2), chances[:, -1]])

    @property
    def probabilities(self) -> Array:
        """The chance of each listed candidate."""
        return self.alone.sum(axis=1)[:, :-1]

    def shares(self) -> Array:
        """Return the likeliest shares, as in `FIRST_SHARES`, which count as a few reads."""
        kinds = self.kinds.sum(axis=0) + 5 * FIRST_SHARES[:-1]
        unlisted = (self.alone[..., -1].sum() + 5 * FIRST_SHARES[-1]) / (self.alone.sum() + 5)
        return np.r_[kinds / kinds.sum(), unlisted]


def learn(ends: Ends, base: Array, n_jobs: int | None) -> tuple[Edits, Array, Array, float]:
    """Run EM. Return the edits, the priors, the shares, and the share of reads left unassigned."""
    edits, priors, shares = Edits.none(BASES), base, FIRST_SHARES
    with stage("EM", _ROUNDS) as advance:
        for _ in range(_ROUNDS):
            found = ends.candidates(priors)
            odds = ends.odds(edits, found)
            for _ in range(_MIXINGS):
                last = Posterior.of(odds, found, priors, shares)
                votes, shares = last.probabilities, last.shares()
                priors = priors_of(found[:, :-1], votes, base, votes.max(axis=1) > _SURE)
            shown = (last.alone[:, :2] + last.alone[:, 2:])[..., :-1].reshape(2 * len(found), -1)
            edits = Edits.none(BASES).plus(
                ends.sums(edits), found[:, :-1].repeat(2, axis=0), shown, n_jobs
            )
            advance(1)
    return edits, priors, shares, float(1 - votes.sum(axis=1).mean())
