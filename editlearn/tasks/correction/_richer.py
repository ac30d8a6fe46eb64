"""Channels with a gap opening or with rules, taken where held-out queries are likelier so."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp

from ..._measure import Measure, as_measure
from ...core._encoded import Encoded
from ...learners._base import EditMetric
from ...learners._supervision import Matches
from ...learners.context._estimator import with_rules
from ...learners.context._windows import Windows
from ...learners.em._estimator import StochasticEditDistance, of_joint
from ...learners.em._transducer import estimate
from ...runtime._arrays import Array
from ._channel import Edits
from ._whole import Candidates, log_likelihoods

_FEWEST_PAIRS, _LONGEST = 200, 256
_STEPS = 10  # of EM with a gap opening
_ERRORS, _LEAST_GAIN = 2.0, 0.2  # for a richer channel: standard errors, and nats a query


def best(
    edits: Edits,
    last: Candidates,
    queries: Encoded,
    references: Encoded,
    unit: Measure,
    priors: Array,
    rng: Generator,
) -> tuple[EditMetric, Candidates]:
    """Return the channel that best foretells half of the sure queries from the other half."""
    chances = last.probabilities()[:, 0]
    sure = np.flatnonzero((chances > 0.5) & (queries.sizes <= _LONGEST))
    if len(sure) < _FEWEST_PAIRS or unit.strand == "both":
        return edits.metric(strand=unit.strand), last
    engine, answers = unit.engine({"": queries}), last.found[sure, 0]
    data = Matches(engine, queries.take(sure), references.take(answers), unit.n_jobs)
    plain = edits.metric()
    windows, prior = Windows(data, plain.costs_), edits.smoothed() - edits.counts

    def linear(used: Array) -> EditMetric:
        sums = engine.sums(data.sources, data.targets, plain.costs_, edits.channel().end_cost)
        own = np.arange(len(used))[:, None]
        return Edits.none(edits.alphabet).plus(sums, own, 1.0 * used[:, None], unit.n_jobs).metric()

    def affine(used: Array) -> EditMetric:
        start = edits.channel("joint").opened()
        pairs = (np.flatnonzero(used),) * 2
        return of_joint(estimate(start, "joint", data, pairs, prior, _STEPS, 0.0)[0])

    def rules(used: Array) -> EditMetric:
        return with_rules(plain, *windows.costs(used))

    # All queries of a reference are held out together, or rules could learn its spelling.
    is_held = np.unique(last.found[:, 0], return_inverse=True)[1] % 2 == 1
    held, found = queries.take(np.flatnonzero(is_held)), last.found[is_held]

    def likelihoods(learn: Callable[[Array], EditMetric]) -> Array:
        measure = as_measure(learn(~is_held[sure]), n_jobs=unit.n_jobs)
        fits = log_likelihoods(held, references, found, measure)
        if measure.scoring != "sum":
            fits -= _log_total(measure, plain, references.take(found[:, 0]), rng)
        return np.logaddexp(logsumexp(fits + np.log(priors[found]), 1), last.by_chance[is_held])

    usual = likelihoods(linear)
    for winner in affine, rules:  # the first to gain, as the estimate for rules flatters them
        gains = likelihoods(winner) - usual
        if gains.sum() > max(_ERRORS * np.sqrt(gains @ gains), _LEAST_GAIN * len(gains)):
            break
    else:
        return plain, last
    metric = winner(np.ones(len(sure), bool))
    if winner is affine:
        measure = as_measure(metric, n_jobs=unit.n_jobs)
        last = Candidates.scored(queries, references, last.found, measure, priors)
    return metric, last


def _log_total(
    measure: Measure, plain: StochasticEditDistance, right: Encoded, rng: Generator
) -> float:
    """Estimate ln of the weight of all that a reference can become, by importance sampling."""
    known, spelt = {*plain.costs_.alphabet}, (right.spell(right.item(k)) for k in range(len(right)))
    given = [item for item in spelt if known.issuperset(item)] * 2
    if not given:  # as with thousands of symbols; the rules then cannot be judged, and lose
        return np.inf
    drawn = plain.sample(given, random_state=rng)
    ratios = plain.paired(drawn, given) - measure.paired(drawn, given)
    return float(logsumexp(ratios) - np.log(len(ratios)))


def within_reads(edits: Edits) -> EditMetric:
    """Return the channel as a metric that finds a reference on either strand of a read."""
    return of_joint(edits.channel("joint"), method="contains", strand="both")
