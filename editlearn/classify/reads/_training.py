"""Fitting the rule for reads on fragments of the references."""

from __future__ import annotations

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._costs import EditCosts
from ...core._errors import Place
from ...runtime._arrays import Array
from ._costs import costs_from, count_edits, plain_costs
from ._fragments import Fragments, draw
from ._references import Alignments, References, as_text
from ._rule import ReadRule, count_votes, weights_of

GENE_LENGTH = 400  # shorter references are likelier to be trimmed as their queries are
_FRAGMENTS = 400, 25, 8000  # the fewest, so many for each reference, and the most
_MANY_REFERENCES = 5000  # from which the shortlist is twice as long
_VOTINGS = list(product((0.1, 0.15, 0.22, 0.33, 0.5), (0.0, 0.5, 1.0, 2.0)))
_UNRELATED = 0.3  # edits a base, where random sequences have about 0.45


class Candidate(NamedTuple):
    """Some costs, and how they did on fragments of known classes."""

    name: str
    costs: EditCosts
    loss: float
    accuracy: float


class Training(NamedTuple):
    """The costs that were tried, the best first; the rule; and its accuracy on known classes."""

    candidates: list[Candidate]
    rule: ReadRule
    accuracy: float


def are_nucleotides(items: list[Any], length: int) -> bool:
    """Tell whether a sample of items is DNA or RNA, with at least this median length."""
    rows = range(0, len(items), len(items) // 200 + 1)
    texts = [as_text(items[row], Place("X[{}]", row)) or "?" for row in rows]
    texts = [text.upper().replace("-", "").replace(".", "") for text in texts]
    letters = "".join(text[:10_000] for text in texts)
    counts = [sum(map(letters.count, base)) for base in ("A", "C", "G", "TU", "N")]
    is_long = np.median([len(text) for text in texts]) >= length
    return bool(is_long and all(counts[:4]) and sum(counts) >= 0.95 * len(letters))


class Trainer:
    """Labelled references, and fragments of them."""

    def __init__(
        self,
        references: References,
        labels: Array,
        taxa: Array,
        effort: float,
        n_jobs: int | None,
        rng: Generator,
    ) -> None:
        self._references, self._labels, self._taxa, self._n_jobs = references, labels, taxa, n_jobs
        self._shortlist = 32 if len(labels) < _MANY_REFERENCES else 64
        fewest, each, most = _FRAGMENTS
        count = max(round(effort * min(each * len(labels), most)), fewest)
        groups = np.c_[taxa[labels], references.whole.originals]
        self._fragments = draw(references.whole, groups, count, rng)
        self._sample = self._fragments[0].first(count // 6)
        self._plain = self._align(self._sample, plain_costs())

    @property
    def are_related(self) -> bool:
        """Whether classmates align, as genes do and as promoters, say, do not."""
        rates = self._plain.costs.min(axis=1) / np.maximum(self._plain.lengths, 1)
        return bool(np.median(rates) < _UNRELATED)

    def train(self, rounded: bool) -> Training:
        """Choose the costs, then the vote, and then calibrate each rank."""
        counted = self._sample.first(len(self._sample.reads) // 4 + 1)
        learned = costs_from(
            1 + count_edits(self._references.place(counted.reads, 1, counted.keys))
        )
        learned = learned.rounded() if rounded else learned
        candidates = [
            self._try("unit costs", plain_costs(), self._plain),
            self._try("counted costs", learned, self._align(self._sample, learned)),
        ]
        candidates.sort(key=lambda candidate: candidate.loss)

        parts = [self._align(fragments, candidates[0].costs) for fragments in self._fragments]
        _, accuracy, voting = self._best_voting(parts[0], self._fragments[0])
        rule = ReadRule(self._shortlist, *voting, np.zeros(0))
        votes, signs = rule.weigh(Alignments.join(parts), self._labels, self._taxa)
        origins = np.concatenate([fragments.origins for fragments in self._fragments])
        is_right = (self._taxa[votes.winners] == self._taxa[self._labels[origins]]).T
        calibration = np.array(list(map(_calibrate, signs, is_right & (origins >= 0))))
        return Training(candidates, rule._replace(calibration=calibration), accuracy)

    def _align(self, fragments: Fragments, costs: EditCosts) -> Alignments:
        job = fragments.reads, self._shortlist, costs, self._n_jobs, fragments.keys
        return Alignments.join(self._references.align(*job))

    def _try(self, name: str, costs: EditCosts, found: Alignments) -> Candidate:
        return Candidate(name, costs, *self._best_voting(found, self._sample)[:2])

    def _best_voting(
        self, found: Alignments, fragments: Fragments
    ) -> tuple[float, float, tuple[float, float]]:
        """Return the loss, the accuracy and the parameters of the vote that has the least loss."""
        voters, truth = self._labels[found.references], self._labels[fragments.origins]

        def loss(voting: tuple[float, float]) -> float:
            shares = np.sum(weights_of(found, *voting), axis=1, where=voters == truth[:, None])
            return float(-np.log(shares + 0.01).mean())  # a mislabelled reference must not rule

        best = min(_VOTINGS, key=loss)
        winners = count_votes(weights_of(found, *best), voters).winners
        return loss(best), float(np.mean(winners == truth)), best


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
