"""Fitting the rule for reads on fragments of the references."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..._errors import InputError, Place, brief
from ...core._costs import EditCosts
from ...learners._baseline import EditDistance
from ...runtime._arrays import Array
from ...strings import _nucleotides
from ..rules._request import Choice, FitRequest, Trial
from ._constants import (
    FRAGMENTS,
    GENE_LENGTH,
    KMER_WEIGHTS,
    MANY_REFERENCES,
    SHORTLIST,
    TEMPERATURES,
    UNRELATED,
    USUAL,
    WORTH,
)
from ._costs import affine_costs, costs_from, count_edits, plain_costs
from ._fragments import Fragments, draw
from ._references import Alignments, References, as_text, encode_bases, respelt
from ._rule import ReadRule, count_votes, weights_of
from ._signs import OF_SIZE, VOTERS


class Voting(NamedTuple):
    """How a vote did on fragments of known classes, and its parameters."""

    loss: float
    temperature: float
    kmer_weight: float
    accuracy: float


def choose_for_reads(request: FitRequest) -> Choice | None:
    """Fit the rule for reads, if it is asked for or suits the items."""
    if not _may_be_references(request):
        return None
    labels, taxa = request.labels, request.taxonomy.taxa
    references = References(encode_bases(request.items, "X[{}]"))
    shortlist = SHORTLIST if len(labels) < MANY_REFERENCES else 2 * SHORTLIST

    def align(fragments: Fragments, costs: EditCosts) -> Alignments:
        job = fragments.reads, shortlist, costs, request.n_jobs, fragments.keys
        return Alignments.join(references.align(*job))

    fewest, each, most = FRAGMENTS
    count = max(round(request.effort * min(each * len(labels), most)), fewest)
    groups = np.arange(len(labels)) if request.groups is None else request.groups
    drawn = draw(references.whole, taxa[labels], groups, count, request.rng)
    # Long reads take most of the time, and are right under any costs.
    is_long = drawn[0].reads.sizes > max(USUAL[1], drawn[0].reads.sizes.min())
    sample = drawn[0].take(np.flatnonzero(~is_long)[: count // 8])
    plain = align(sample, plain_costs())
    rates = plain.costs.min(axis=1) / np.maximum(plain.lengths, 1)
    if (
        request.rule == "auto"
        and not request.taxonomy.are_lineages
        and np.median(rates) >= UNRELATED
    ):
        return None  # classmates do not align, as genes do and as promoters, say, do not

    counted = sample.take(np.arange(0, len(sample.reads), 3))
    learned = costs_from(1 + count_edits(references.place(counted.reads, 1, counted.keys)))
    learned = learned.rounded() if request.rounded else learned
    affine = affine_costs()
    tried = [
        ("unit costs", plain_costs(), _best_voting(plain, sample, labels)),
        ("counted costs", learned, _best_voting(align(sample, learned), sample, labels)),
        ("affine gaps", affine, _best_voting(align(sample, affine), sample, labels)),
    ]
    tried.sort(key=lambda candidate: candidate[2].loss + WORTH * (candidate[1] is affine))
    best, costs, _ = tried[0]

    parts = [align(fragments, costs) for fragments in drawn]
    voting = _best_voting(parts[0], drawn[0], labels)
    rule = ReadRule(shortlist, voting.temperature, voting.kmer_weight, np.zeros(0))
    votes, signs = rule.weigh(Alignments.join(parts), labels, taxa)
    origins = np.concatenate([fragments.origins for fragments in drawn])
    is_right = (taxa[votes.winners] == taxa[labels[origins]]).T & (origins >= 0)
    weights = np.concatenate([fragments.weights for fragments in drawn])
    calibration = [_calibrate(*rank, weights) for rank in zip(signs, is_right, strict=True)]
    rule = replace(rule, calibration=np.array(calibration))

    metric = EditDistance(costs, method="infix", strand="both", n_jobs=request.n_jobs)
    metric.fit([item[:GENE_LENGTH] for item in respelt(request.items[:8])])
    trials = [Trial(name, "reads", how.accuracy, float(name == best)) for name, _, how in tried]
    return Choice(metric, trials, voting.accuracy, rule)


def _may_be_references(request: FitRequest) -> bool:
    """Tell whether the options and the items allow the rule, and refuse if it is asked in vain."""
    method, items = request.options.method, request.items
    if request.rule == "reads":
        if method not in (None, "infix"):
            raise InputError(f"Reads are aligned as infixes. Leave out the method {method!r}.")
        if not _are_genes(items, 0):
            raise InputError(f"The rule for reads takes DNA or RNA, not {brief(items[0], 30)}.")
        return True
    length = 0 if request.taxonomy.are_lineages else GENE_LENGTH
    return request.rule == "auto" and method in (None, "infix") and _are_genes(items, length)


def _are_genes(items: list[Any], length: int) -> bool:
    """Tell whether a sample of items is DNA or RNA, with at least this median length."""
    rows = range(0, len(items), len(items) // 200 + 1)
    texts = [as_text(items[row], Place("X[{}]", row)) or "?" for row in rows]
    if not _nucleotides.are_nucleotides(texts):
        return False
    return bool(np.median(encode_bases(texts, "X[{}]", quiet=True).sizes) >= length)


def _best_voting(found: Alignments, fragments: Fragments, labels: Array) -> Voting:
    """Return the vote that has the least loss."""
    voters, truth = labels[found.references], labels[fragments.origins]

    def loss(parameters: tuple[float, float]) -> float:
        shares = np.sum(weights_of(found, *parameters), axis=1, where=voters == truth[:, None])
        return float(-np.log(shares + 0.01).mean())  # a mislabelled reference must not rule

    best = min(product(TEMPERATURES, KMER_WEIGHTS), key=loss)
    winners = count_votes(weights_of(found, *best), voters).winners
    return Voting(loss(best), *best, float(np.mean(winners == truth)))


def _calibrate(signs: Array, is_right: Array, weights: Array) -> Array:
    """Return the coefficients of the signs. Those of a taxon's size count only if more is better.

    If classes are of one size, one with a voter fewer only betrays that a reference was held out.
    """
    blind = np.delete(np.arange(signs.shape[1]), OF_SIZE)
    if _logistic(signs[:, [*blind, VOTERS]], is_right, weights)[-1] > 0:
        return _logistic(signs, is_right, weights)
    coefficients = np.zeros(signs.shape[1])
    coefficients[blind] = _logistic(signs[:, blind], is_right, weights)
    return coefficients


def _logistic(signs: Array, is_right: Array, weights: Array) -> Array:
    """Return the coefficients of the signs, of which the first is constant."""
    from sklearn.linear_model import LogisticRegression

    mean, spread = signs[:, 1:].mean(axis=0), np.maximum(signs[:, 1:].std(axis=0), 0.01)
    # One average read of each outcome keeps the fit finite, should either be missing.
    X = np.vstack([(signs[:, 1:] - mean) / spread, np.zeros((2, len(mean)))])
    model = LogisticRegression(solver="newton-cholesky")
    model.fit(X, np.r_[is_right, False, True], np.r_[weights, 1, 1])
    slopes = model.coef_[0] / spread
    return np.r_[model.intercept_[0] - slopes @ mean, slopes]
