"""A fitted rule for reads, with its references at hand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core._costs import EditCosts
from ...runtime._arrays import Array
from .._taxonomy import Ranks, Taxonomy
from ._references import Alignments, References, encode_bases
from ._rule import ReadRule, Votes, over_classes


class ReadClassifier(NamedTuple):
    """What `EditClassifier` answers with, under the rule "reads"."""

    rule: ReadRule
    costs: EditCosts
    references: References
    labels: Array
    taxonomy: Taxonomy

    def ranks(self, reads: list[Any], n_jobs: int | None) -> Ranks:
        """Return each read's class and confidences, with no matrix of reads by classes."""
        winners, chances = [np.zeros(0, np.intp)], [np.zeros((0, len(self.rule.calibration)))]
        for votes, found in self._decisions(reads, n_jobs):
            winners.append(votes.winners)
            chances.append(found)
        return self.taxonomy.ranks(np.concatenate(winners), np.concatenate(chances))

    def probabilities(self, reads: list[Any], n_jobs: int | None) -> Array:
        """Return the probability of each class."""
        count, decisions = len(self.taxonomy.classes), self._decisions(reads, n_jobs)
        parts = [over_classes(votes, chances[:, -1], count) for votes, chances in decisions]
        return np.concatenate([np.zeros((0, count)), *parts])

    def voters(self, read: Any) -> Array:
        """Return the references that are shortlisted for one read, the nearest first."""
        [found] = self._alignments([read], 1)
        return found.references[0, np.argsort(found.costs[0], kind="stable")]

    def _alignments(self, reads: list[Any], n_jobs: int | None) -> Iterator[Alignments]:
        encoded = encode_bases(reads, "X[{}]")
        return self.references.align(encoded, self.rule.shortlist, self.costs, n_jobs)

    def _decisions(self, reads: list[Any], n_jobs: int | None) -> Iterator[tuple[Votes, Array]]:
        for found in self._alignments(reads, n_jobs):
            yield self.rule.decide(found, self.labels, self.taxonomy.taxa)
