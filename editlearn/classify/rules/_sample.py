"""What a rule is given to compete on, what it enters, and the rows that it is then fitted on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.random import Generator

from ...core._costs import UNIT, EditCosts
from ...learners._base import EditMetric
from ...learners._supervision import Classes
from ...runtime._arrays import Array
from ._views import Edits, View, among_themselves

if TYPE_CHECKING:
    from ._base import Rule


class CrossFitted(NamedTuple):
    """A fitted metric, and masks of rows with costs that were learned without them."""

    name: str
    metric: EditMetric
    folds: list[tuple[Array, EditCosts]]
    soft: bool = False  # whether it sums over all alignments
    rounded: bool = False
    has_context: bool = False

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
    sample: Array  # those of the `Sample`
    landmarks: Array  # distinct items, few enough to compare with all the rest
    others: Array


class Entry(NamedTuple):
    """A form of a rule, the scores that it gave each row while that was held out, and its fit."""

    compared_by: str
    scores: Array  # of shape (rows of the sample, classes)
    fit: Callable[[FitRows], Rule]
    scored: Array | bool = True  # a mask of rows, if it was given up early


@dataclass
class Sample:
    """Training rows, few enough for all their pairs to be compared, and the costs tried on them."""

    data: Classes
    items: list[Any]
    n_classes: int  # of which the sample may lack some
    is_whole: bool  # whether it holds every training row
    unit: Array  # the distances under unit costs
    metrics: list[CrossFitted]  # unit costs first
    best: CrossFitted
    neighbors: tuple[Array, Array]  # of each row while held out, under the best: how far, and which
    rng: Generator
    entries: list[Entry] = field(default_factory=list)  # of the rules that were tried before

    def distances(self, view: View) -> Array:
        """Compare all the rows with each other."""
        data = self.data
        return view.against(data.engine, data.sources, data.n_jobs)(data.sources)

    def fold_distances(self, fitted: CrossFitted) -> Iterator[tuple[Array, Array]]:
        """Yield the rows of each fold, and all distances under the costs learned without them."""
        for held, costs in fitted.folds:
            if costs is UNIT:
                yield held, among_themselves(self.unit, self.data.sources)
            else:
                yield held, self.distances(fitted.view(costs))
