"""What `EditClassifier.fit` asks for, and what it gets back."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy.random import Generator

from ...core._options import Options
from ...core._state import is_number, needed, stored
from ...learners._base import EditMetric
from ...runtime._arrays import Array
from .._taxonomy import Taxonomy
from ._base import DecisionRule


class FitRequest(NamedTuple):
    """Labelled items, and the classifier's parameters."""

    items: list[Any]
    labels: Array
    taxonomy: Taxonomy
    rule: str
    options: Options
    rounded: bool
    effort: float
    n_jobs: int | None
    rng: Generator
    groups: Array | None = None


def is_accuracy(value: Any) -> bool:
    """Test for a held-out score, which is None where no row could be held out."""
    return value is None or is_number(value)


@stored(
    metric=needed("metric", str),
    rule=needed("rule", str),
    accuracy=needed("accuracy", is_accuracy),
    weight=needed("weight", is_number),
)
class Trial(NamedTuple):
    """A rule that was tried, its held-out accuracy, and its weight in the blend."""

    metric: str
    rule: str
    accuracy: float | None
    weight: float


class Choice(NamedTuple):
    """What `EditClassifier` keeps."""

    metric: EditMetric
    trials: list[Trial]
    accuracy: float | None
    rule: DecisionRule
