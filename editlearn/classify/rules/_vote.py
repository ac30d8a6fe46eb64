"""The rule "neighbors"."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core._encoded import Encoded
from ...core._state import is_scale, needed, stored
from ...fitting._voting import tally
from ...learners.nca._soft_neighbors import chances, spread
from ...runtime._arrays import Array
from ...search._index import Index
from ._base import DecisionRule, Entry, TrainingSet, TrialSample
from ._constants import VOTERS


@stored(temperature=needed("temperature", is_scale))
@dataclass(eq=False)
class Vote(DecisionRule):
    """The nearest training items vote, the nearer with more weight."""

    temperature: float

    @classmethod
    def propose(cls, sample: TrialSample) -> list[Entry]:
        distances, voters = sample.neighbors
        vote = cls(spread(distances) / 2 or 1.0)
        scores = vote._shares(distances, sample.data.labels[voters], sample.n_classes)
        return [Entry(sample.best.name, scores, lambda rows: vote)]

    def prepare(self, known: TrainingSet) -> Index:
        return Index(known.items, known.measure)

    def scores(self, known: TrainingSet, items: Encoded) -> Array:
        distances, voters = known.prepared(self).nearest(items, VOTERS)
        return self._shares(distances, known.labels[voters], known.n_classes)

    def held_out_scores(self, known: TrainingSet, rows: Array) -> Array:
        distances, voters = known.prepared(self).nearest(known.encode(rows), VOTERS + 1)
        others = np.arange(len(rows))[:, None], np.argsort(voters == rows[:, None], kind="stable")
        distances, voters = distances[others][:, :VOTERS], voters[others][:, :VOTERS]
        return self._shares(distances, known.labels[voters], known.n_classes)

    def _shares(self, distances: Array, labels: Array, n_classes: int) -> Array:
        return tally(labels, chances(distances, self.temperature), n_classes)
