"""What a decision rule is, and the training items that it answers from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..._measure import Measure
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._script import EditScript
from ...runtime._arrays import Array
from .._taxonomy import Ranks, Taxonomy
from ._sample import Entry, Sample

TRAINING = "Training item {}"


@dataclass
class TrainingSet:
    """Labelled items, how the chosen metric compares them, and what rules prepared from them."""

    items: list[Any]
    labels: Array
    taxonomy: Taxonomy
    measure: Measure
    _prepared: dict[Rule, Any] = field(default_factory=dict)

    @property
    def n_classes(self) -> int:
        """The number of columns that scores have."""
        return len(self.taxonomy.classes)

    @property
    def n_jobs(self) -> int | None:
        """The threads to work with."""
        return self.measure.n_jobs

    @cached_property
    def engine(self) -> Engine:
        """The engine for such items."""
        return self.measure.engine({TRAINING: self.items[:1]})

    def encode(self, rows: Array) -> Encoded:
        """Encode some of the items."""
        return self.engine.encode([self.items[row] for row in rows], TRAINING)

    def prepared(self, rule: Rule) -> Any:
        """Return what a rule's `prepare` gives, which is kept for all later predictions."""
        if rule not in self._prepared:
            self._prepared[rule] = rule.prepare(self)
        return self._prepared[rule]


class Rule(ABC):
    """Scores every class for an item.

    A rule is a dataclass, with ``eq=False``, of what was learned, which `stored` declares. It needs
    only `propose` and `scores`, and a line in `RULES`. Several threads may use one at once.
    """

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        """Tell whether to try the rule unasked."""
        return True

    @classmethod
    def propose(cls, sample: Sample) -> list[Entry]:
        """Return the forms of the rule that compete for a place in the blend."""
        return []

    def fits(self, n_items: int, taxonomy: Taxonomy) -> bool:
        """Tell whether a rule from a model file can be used with such training data."""
        return True

    def prepare(self, known: TrainingSet) -> Any:
        """Return whatever is worth making only once, for ``known.prepared(self)``."""
        return None

    def encode(self, known: TrainingSet, items: list[Any]) -> Encoded:
        """Encode items to score, if they are of the kind of the training items."""
        engine = known.measure.engine({"X[{}]": items, TRAINING: known.items[:1]})
        return engine.encode(items, "X[{}]")

    @abstractmethod
    def scores(self, known: TrainingSet, items: Encoded) -> Array:
        """Score each class for each item. A rule that answers alone gives probabilities."""

    def held_out_scores(self, known: TrainingSet, rows: Array) -> Array:
        """Score training rows that were kept from the fit, as if they were new."""
        return self.scores(known, known.encode(rows))

    def ranks(self, known: TrainingSet, items: Encoded) -> Ranks:
        """Return each item's likeliest class, and the probability of each of its ranks."""
        return known.taxonomy.summed(self.scores(known, items))

    def nearest(self, known: TrainingSet, item: Any) -> Array:
        """Return the training rows that may explain an answer, the nearest first."""
        return np.argsort(known.measure.pairwise([item], known.items)[0], kind="stable")

    def compare(self, known: TrainingSet, item: Any, example: Any) -> tuple[float, EditScript]:
        """Return how far an item is from a training item, and the edits between them."""
        return known.measure.distance(item, example), known.measure.script(item, example)
