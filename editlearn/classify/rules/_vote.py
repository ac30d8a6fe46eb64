"""The rule "neighbors"."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core._encoded import Encoded
from ...core._scorer import Scorer
from ...core._state import is_scale, needed, stored
from ...fitting._voting import tally
from ...learners.nca._soft_neighbors import chances, spread
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...search._index import Index
from ._base import DecisionRule, Entry, TrainingSet, TrialSample
from ._constants import VOTERS


def rescored(scorer: Scorer, shortlist: Array, n_jobs: int | None) -> Array:
    """Score each source against the targets in its row of a shortlist, in which -1 pads."""
    scores, listed = np.full(shortlist.shape, np.inf), shortlist >= 0
    parts = _tiling.map_pairs(
        scorer.rescore, scorer, listed.nonzero()[0], shortlist[listed], n_jobs
    )
    scores[listed] = np.concatenate([np.zeros(0), *parts])
    return scores


@stored(temperature=needed("temperature", is_scale), shortlists="shortlists")
@dataclass(eq=False)
class Vote(DecisionRule):
    """The nearest training items vote, the nearer with more weight."""

    temperature: float
    shortlists: bool = False  # whether rounded costs find the voters, as the metric's sums are slow

    @classmethod
    def propose(cls, sample: TrialSample) -> list[Entry]:
        distances, voters = sample.neighbors
        vote = cls(spread(distances) / 2 or 1.0, sample.best.soft)
        scores = vote._shares(distances, sample.data.labels[voters], sample.n_classes)
        return [Entry(sample.best.name, scores, lambda rows: vote)]

    def prepare(self, known: TrainingSet) -> tuple[Index, Encoded | None]:
        if not (self.shortlists and (costs := known.measure.costs)):
            return Index(known.items, known.measure), None
        fast = known.measure.but(prices=costs.rounded(), scoring="distance")
        return Index(known.items, fast), known.encode(np.arange(len(known.items)))

    def scores(self, known: TrainingSet, items: Encoded) -> Array:
        distances, voters = self._voters(known, items, VOTERS)
        return self._shares(distances, known.labels[voters], known.n_classes)

    def held_out_scores(self, known: TrainingSet, rows: Array) -> Array:
        distances, voters = self._voters(known, known.encode(rows), VOTERS + 1)
        others = np.arange(len(rows))[:, None], np.argsort(voters == rows[:, None], kind="stable")
        distances, voters = distances[others][:, :VOTERS], voters[others][:, :VOTERS]
        return self._shares(distances, known.labels[voters], known.n_classes)

    def _voters(self, known: TrainingSet, items: Encoded, count: int) -> tuple[Array, Array]:
        index, targets = known.prepared(self)
        distances, voters = index.nearest(items, count)
        if targets is not None:
            distances = rescored(known.measure.scorer(items, targets), voters, known.n_jobs)
        return distances, voters

    def _shares(self, distances: Array, labels: Array, n_classes: int) -> Array:
        return tally(labels, chances(distances, self.temperature), n_classes)
