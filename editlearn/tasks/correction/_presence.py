"""Whether a query has a reference at all, calibrated on decoys.

A query's runner-up is what its best match would be if its own reference were not listed. So the
runners-up show how the queries without a reference score, with no labels.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp

from ...runtime._arrays import Array

if TYPE_CHECKING:
    from ._whole import Candidates

# Chosen on the sets that `benchmarks/corrector.py --tuning` names. The log-odds weigh a constant,
# the best match's lead, its likelihood, the query's length, and the number of edits.
WEIGHTS, _OF_SHARE = np.array([-0.09, 0.3, 0.45, 1.28, -0.37]), 0.77
_HOLD = 15.0  # how firmly the decoys' fit is held to those weights
_CAUTION = 1.25  # on the absent share, since a runner-up of an absent query scores too low
_USUALLY_ABSENT, _USUAL_QUERIES, _MOST_ABSENT = 0.3, 10, 0.95


def features(last: Candidates, rank: int = 0) -> Array:
    """Return what `WEIGHTS` weigh, as if the matches before this rank were not listed."""
    scores, by_chance = last.rivalry, last.by_chance + np.log(last.listed)
    rivals = np.logaddexp(logsumexp(scores[:, rank + 1 :], axis=1), by_chance)
    nats = np.maximum([scores[:, rank] - rivals, last.fits[:, rank]], -1e6)
    counts = last.lengths, np.minimum(last.edits[:, rank], 1e6)
    return np.c_[np.ones(len(rivals)), 4 * np.arcsinh(nats.T / 4), np.log1p(counts).T]


def absent_share(last: Candidates) -> float:
    """Estimate the share of queries that have no reference (Storey 2002).

    Half of those fit no better than the median runner-up, and few of the others.
    """
    best, decoys = (features(last, rank)[:, 2:4] @ [1.0, 1.25] for rank in (0, 1))
    poor = 2 * np.sum(best <= np.median(decoys)) + _USUALLY_ABSENT * _USUAL_QUERIES
    return float(min(poor / (len(best) + _USUAL_QUERIES), _MOST_ABSENT))


def usual_weights(absent: float) -> Array:
    """Return the weights that suit most lists, when this share is absent."""
    return WEIGHTS - _OF_SHARE * logit(absent) * np.eye(len(WEIGHTS))[0]


def fitted_weights(last: Candidates) -> Array:
    """Return the weights that best tell the best matches from the runners-up.

    With log-odds z of being present, the odds of a match against a decoy are ``absent (1 + e^z)``.
    """
    absent, best, decoys = absent_share(last), features(last), features(last, 1)
    usual, base = usual_weights(absent), np.log(min(_CAUTION * absent, _MOST_ABSENT))
    hold = _HOLD * np.maximum(best.var(axis=0), 0.1)

    def loss(weights: Array, trust: Array) -> tuple[float, Array]:
        z, odd = best @ weights, decoys @ weights
        real, decoy = base + np.logaddexp(0, z), base + np.logaddexp(0, odd)
        value = np.logaddexp(0, -real).sum() + trust @ np.logaddexp(0, decoy)
        slope = (trust * expit(decoy) * expit(odd)) @ decoys - (expit(-real) * expit(z)) @ best
        return value + hold @ (weights - usual) ** 2 / 2, slope + hold * (weights - usual)

    weights = usual
    for _ in range(3):  # a runner-up is a decoy only if the best match is right
        trust = expit(best @ weights) * last.shares()[:, 0] + 1e-12
        weights = minimize(loss, weights, (trust / trust.mean(),), "L-BFGS-B", True).x
    return weights
