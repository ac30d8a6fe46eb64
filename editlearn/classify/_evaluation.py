"""Comparing metrics on held-out rows."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.core import event
from scipy.stats import binomtest

from .._engines import encode_two
from ..core._errors import InputError
from ..core._items import as_labels
from ..core._progress import stage
from ..core._table import Array
from ..learners._base import EditMetric


class Result(NamedTuple):
    """How a fitted metric did on the test rows."""

    name: str
    metric: EditMetric
    correct: Array
    fit_seconds: float
    test_seconds: float

    @property
    def accuracy(self) -> float:
        """The share of test rows that were right."""
        return float(self.correct.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        p, spread = self.accuracy, 1.959964**2 / len(self.correct)
        half = math.sqrt(spread * p * (1 - p) + spread**2 / 4)
        low, high = ((p + spread / 2 + sign * half) / (1 + spread) for sign in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    def against(self, other: Result) -> tuple[int, int, float]:
        """Return the test rows won and lost against another result, and a sign test's p-value."""
        won, lost = int(sum(self.correct & ~other.correct)), int(sum(~self.correct & other.correct))
        return won, lost, binomtest(won, won + lost).pvalue if won + lost else 1.0


@dataclass
class Task(ABC):
    """Rows to learn from, and rows to be tested on."""

    train: Array
    test: Array

    @abstractmethod
    def fit(self, metric: EditMetric) -> None:
        """Fit on the training rows."""

    @abstractmethod
    def check(self, metric: EditMetric) -> Array:
        """Tell for each test row whether its nearest candidate is right."""

    def evaluate(self, name: str, metric: EditMetric) -> Result:
        """Fit and test a metric."""
        with stage(f"{name}: fitting"):
            fit_seconds, _ = _timed(lambda: self.fit(metric))
        with stage(f"{name}: testing"):
            test_seconds, correct = _timed(lambda: self.check(metric))
        return Result(name, metric, correct, fit_seconds, test_seconds)


@dataclass
class Classification(Task):
    """Each test item takes the class of its nearest training item."""

    items: list[Any]
    labels: list[Any]

    def fit(self, metric: EditMetric) -> None:
        metric.fit(_rows(self.items, self.train), _rows(self.labels, self.train))

    def check(self, metric: EditMetric) -> Array:
        labels = as_labels(self.labels, len(self.items))[1]
        found = metric.nearest(_rows(self.items, self.test), _rows(self.items, self.train))[1][:, 0]
        return (found >= 0) & (labels[self.train[found]] == labels[self.test])


@dataclass
class Matching(Task):
    """Each observed test item is looked up among the distinct references of all the pairs.

    It is right if the nearest is one that any similar pair gives it. Test rows are similar pairs.
    """

    pairs: list[tuple[Any, Any]]
    signs: list[int]

    def fit(self, metric: EditMetric) -> None:
        metric.fit_pairs(_rows(self.pairs, self.train), _rows(self.signs, self.train))

    def check(self, metric: EditMetric) -> Array:
        observed, references = map(list, zip(*self.pairs, strict=True))
        sources, targets = (items.originals for items in encode_two(observed, references, None)[1:])
        # Sorted, so that ties do not depend on the order of the rows.
        distinct = np.array(sorted(np.unique(targets), key=lambda row: str(references[row])))
        found = metric.nearest(_rows(observed, self.test), _rows(references, distinct))[1][:, 0]
        links = (sources * len(targets) + targets)[np.array(self.signs) > 0]
        return (found >= 0) & np.isin(sources[self.test] * len(targets) + distinct[found], links)


def hold_out(items: list[Any], labels: list[Any] | None, share: float, seed: int) -> Array:
    """Mark about `share` of the distinct items of each class, and their copies, as test rows."""
    originals = encode_two(items, None, None)[1].originals
    strata = as_labels(labels, len(items))[1] if labels else np.zeros(len(items), int)
    distinct = np.random.default_rng(seed).permutation(np.unique(originals))
    chosen = []
    for stratum in np.unique(strata):
        members = distinct[strata[distinct] == stratum]
        chosen.append(members[: min(max(round(share * len(members)), 1), len(members) - 1)])
    held = np.isin(originals, np.concatenate(chosen))
    if not held.any():
        raise InputError("There are too few distinct items to hold any out. Give more rows.")
    return held


def _rows(values: list[Any], rows: Array) -> list[Any]:
    return [values[row] for row in rows]


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Time a call, less what numba spends on compiling and loading kernels."""
    compiling: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        result = call()
    return max(time.perf_counter() - start - sum(compiling), 0.0), result
