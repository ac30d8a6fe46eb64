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
)
from ._costs import costs_from, count_edits, plain_costs
from ._fragments import Fragments, draw
from ._references import Alignments, References, as_text, encode_bases, respelt
from ._rule import ReadRule, count_votes, weights_of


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
    bundles = references.whole.originals if request.groups is None else request.groups
    drawn = draw(references.whole, np.c_[taxa[labels], bundles], count, request.rng)
    sample = drawn[0].first(count // 6)
    plain = align(sample, plain_costs())
    rates = plain.costs.min(axis=1) / np.maximum(plain.lengths, 1)
    if (
        request.rule == "auto"
        and not request.taxonomy.are_lineages
        and np.median(rates) >= UNRELATED
    ):
        return None  # classmates do not align, as genes do and as promoters, say, do not

    counted = sample.first(len(sample.reads) // 4 + 1)
    learned = costs_from(1 + count_edits(references.place(counted.reads, 1, counted.keys)))
    learned = learned.rounded() if request.rounded else learned
    tried = [
        ("unit costs", plain_costs(), _best_voting(plain, sample, labels)),
        ("counted costs", learned, _best_voting(align(sample, learned), sample, labels)),
    ]
    tried.sort(key=lambda candidate: candidate[2].loss)
    best, costs, _ = tried[0]

    parts = [align(fragments, costs) for fragments in drawn]
    voting = _best_voting(parts[0], drawn[0], labels)
    rule = ReadRule(shortlist, voting.temperature, voting.kmer_weight, np.zeros(0))
    votes, signs = rule.weigh(Alignments.join(parts), labels, taxa)
    origins = np.concatenate([fragments.origins for fragments in drawn])
    is_right = (taxa[votes.winners] == taxa[labels[origins]]).T & (origins >= 0)
    rule = replace(rule, calibration=np.array(list(map(_calibrate, signs, is_right))))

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


def _calibrate(signs: Array, is_right: Array) -> Array:
    """Return the weights of the signs, of which the last, the number of voters, may only help.

    If classes are of one size, one with a voter fewer only betrays that a reference was held out.
    """
    weights = _logistic(signs, is_right)
    return weights if weights[-1] >= 0 else np.r_[_logistic(signs[:, :-1], is_right), 0.0]


def _logistic(signs: Array, is_right: Array) -> Array:
    """Return the weights of the signs, of which the first is constant."""
    from sklearn.linear_model import LogisticRegression

    mean, spread = signs[:, 1:].mean(axis=0), np.maximum(signs[:, 1:].std(axis=0), 0.01)
    # One average read of each outcome keeps the fit finite, should either be missing.
    X = np.vstack([(signs[:, 1:] - mean) / spread, np.zeros((2, len(mean)))])
    model = LogisticRegression(solver="newton-cholesky").fit(X, np.r_[is_right, False, True])
    weights = model.coef_[0] / spread
    return np.r_[model.intercept_[0] - weights @ mean, weights]
