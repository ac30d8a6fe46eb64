"""What a decision rule is: the sample that it competes on, and the items that it answers from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..._measure import Measure
from ...core._costs import EditCosts
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._script import EditScript
from ...learners._base import EditMetric
from ...learners._supervision import Classes
from ...runtime._arrays import Array
from .._taxonomy import Ranks, Taxonomy
from ._views import Edits, View, among_themselves

TRAINING = "Training item {}"


@dataclass
class TrainingSet:
    """Labelled items, how the chosen metric compares them, and what rules prepared from them."""

    items: list[Any]
    labels: Array
    taxonomy: Taxonomy
    measure: Measure
    _prepared: dict[DecisionRule, Any] = field(default_factory=dict)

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

    @cached_property
    def encoded(self) -> Encoded:
        """All the items."""
        return self.engine.encode(self.items, TRAINING)

    def encode(self, rows: Array) -> Encoded:
        """Encode some of the items."""
        return self.engine.encode([self.items[row] for row in rows], TRAINING)

    def prepared(self, rule: DecisionRule) -> Any:
        """Return what a rule's `prepare` gives, which is kept for all later predictions."""
        if rule not in self._prepared:
            self._prepared[rule] = rule.prepare(self)
        return self._prepared[rule]


class DecisionRule(ABC):
    """Scores every class for an item.

    A rule is a dataclass, with ``eq=False``, of what was learned, which `stored` declares. It needs
    only `propose` and `scores`, and a line in `RULES`. Several threads may use one at once.
    """

    @classmethod
    def suits(cls, sample: TrialSample) -> bool:
        """Tell whether to try the rule unasked."""
        return True

    @classmethod
    def propose(cls, sample: TrialSample) -> list[Entry]:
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
        distances = known.measure.matrix(self.encode(known, [item]), known.encoded)
        return np.argsort(distances[0], kind="stable")

    def compare(self, known: TrainingSet, item: Any, example: Any) -> tuple[float, EditScript]:
        """Return how far an item is from a training item, and the edits between them."""
        return known.measure.distance(item, example), known.measure.script(item, example)


class CrossFitted(NamedTuple):
    """A fitted metric, and masks of rows with costs that were learned without them."""

    name: str
    metric: EditMetric
    folds: list[tuple[Array, EditCosts]]
    soft: bool = False  # whether it sums over all alignments
    rounded: bool = False
    flatters: bool = True  # whether the metric's own costs would favour the rows that they saw

    @property
    def masks(self) -> list[Array]:
        """The rows that each fold holds out."""
        return [held for held, _ in self.folds]

    def view(self, costs: EditCosts | None = None) -> Edits:
        """Return what the linear rules see, under the metric's costs or a fold's."""
        view = Edits.of(costs or self.metric.costs_, self.soft)
        return replace(view, costs=view.costs.rounded()) if self.rounded else view


class FitRows(NamedTuple):
    """The training data, and which of its rows the chosen rules may be fitted on."""

    data: Classes
    sample: Array  # those of the `TrialSample`
    needed: int  # the first landmarks, which are the sample's or stand for a class that it lacks
    landmarks: Array  # distinct items, few enough to compare with all the rest
    others: Array

    def narrowed(self) -> FitRows:
        """Keep only the landmarks that are needed."""
        landmarks, spare = np.split(self.landmarks, [self.needed])
        return self._replace(landmarks=landmarks, others=np.r_[spare, self.others])


class Entry(NamedTuple):
    """A form of a rule, the scores that it gave each row while that was held out, and its fit."""

    compared_by: str
    scores: Array  # of shape (rows of the sample, classes)
    fit: Callable[[FitRows], DecisionRule]


@dataclass
class TrialSample:
    """Training rows, few enough for all their pairs to be compared, and the costs tried on them."""

    data: Classes
    items: list[Any]
    n_classes: int  # of which the sample may lack some
    is_whole: bool  # whether it holds every training row
    unit: Array  # the distances under unit costs
    metrics: list[CrossFitted]  # unit costs first, and then those that suit a kernel best
    best: CrossFitted
    neighbors: tuple[Array, Array]  # of each row while held out, under the best: how far, and which
    rng: Generator

    def distances(self, view: View) -> Array:
        """Compare all the rows with each other."""
        data = self.data
        return view.against(data.engine, data.sources, data.n_jobs)(data.sources)

    def fold_distances(self, fitted: CrossFitted) -> Iterator[tuple[Array, Array]]:
        """Yield masks of rows, and all distances under costs that do not flatter those rows."""
        every_row = np.ones(len(self.items), bool)
        if fitted is self.metrics[0]:
            yield every_row, among_themselves(self.unit, self.data.sources)
        elif not fitted.flatters:
            yield every_row, self.distances(fitted.view())
        else:
            yield from ((held, self.distances(fitted.view(costs))) for held, costs in fitted.folds)
