"""Comparing models on held-out rows."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from .._engines import encode_two
from .._errors import InputError
from .._measure import Measure, as_measure, is_edit_metric, metric_in, require_metric, steps_of
from ..core._costs import EditCosts
from ..core._items import as_labels
from ..fitting._collections import take
from ..fitting._splits import Splitter
from ..runtime._arrays import Array
from ..runtime._progress import stage


class Result(NamedTuple):
    """How a fitted model did. Its answers are classes, or the rows of the references found."""

    name: str
    model: Any
    correct: Array
    answers: Array
    fit_seconds: float
    test_seconds: float

    @property
    def measure(self) -> Measure | None:
        """How the model compares items, unless they are vectors."""
        return as_measure(self.model) if is_edit_metric(metric_in(self.model)[1]) else None

    @property
    def costs(self) -> EditCosts | None:
        """The model's edit costs, if it has any."""
        return self.measure.costs if self.measure else None

    @property
    def rule(self) -> str:
        """How the model turns distances into an answer."""
        last = steps_of(self.model)[-1]
        vote = f"{getattr(last, 'n_neighbors', 1) if hasattr(last, 'kneighbors') else 1}-NN"
        return getattr(last, "rule_", "linear" if hasattr(last, "decision_function") else vote)

    @property
    def accuracy(self) -> float:
        """The share of test rows that were right."""
        return float(self.correct.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        test = binomtest(int(self.correct.sum()), len(self.correct))
        low, high = test.proportion_ci(method="wilson")
        return low, high

    def against(self, other: Result) -> tuple[int, int, float]:
        """Return the test rows won and lost against another result, and a sign test's p-value."""
        won, lost = int(sum(self.correct & ~other.correct)), int(sum(~self.correct & other.correct))
        return won, lost, binomtest(won, won + lost).pvalue if won + lost else 1.0


def best_learner(results: Sequence[Result]) -> Result:
    """Return the most accurate result after the first, which is the baseline."""
    return max(results[1:] or results, key=lambda result: result.accuracy)


def best_costs(results: Sequence[Result]) -> tuple[str, EditCosts] | None:
    """Return the name and costs of the most accurate result whose costs are worth showing."""
    for result in sorted(results, key=lambda result: -result.accuracy):
        if result.costs is not None and result.costs.alphabet:
            return result.name, result.costs
    return None


def verdict(results: Sequence[Result]) -> tuple[str, str]:
    """Say in two sentences how the best learner did against the baseline."""
    baseline, best = results[0], best_learner(results)
    gain = 100 * (best.accuracy - baseline.accuracy)
    won, lost, p = best.against(baseline)
    if baseline.measure is None:
        rival = "the Euclidean distance"
    else:
        rival = "the given scores" if baseline.measure.is_local else "unit costs"
    outcome = f"beat {rival} by {gain:.1f} points" if gain > 0 else f"did not beat {rival}"
    doubt = ", which could be chance" if p > 0.05 and won != lost else ""
    return (
        f"The {'best other' if len(results) > 2 else 'other'} method, {best.name}, {outcome}.",
        f"Of the test rows it won {won:,} and lost {lost:,}{doubt} (sign test, p = {p:.2g}).",
    )


class Neighbor(NamedTuple):
    """A reference that a test item was compared with, and its class if it has one."""

    item: Any
    distance: float
    label: Any = None


class Mistake(NamedTuple):
    """A test row, the reference that drew it, and the nearest right one if there is any."""

    row: int
    item: Any
    wrong: Neighbor
    right: Neighbor | None


@dataclass
class Task(ABC):
    """Rows to learn from, and rows to be tested on."""

    train: Array
    test: Array

    @abstractmethod
    def describe(self) -> str:
        """Say in a sentence how the rows were used."""

    @abstractmethod
    def fit(self, model: Any) -> None:
        """Fit on the training rows."""

    @abstractmethod
    def check(self, model: Any) -> tuple[Array, Array]:
        """Return whether each test row is answered rightly, and the answers."""

    @abstractmethod
    def _mistakes(self, result: Result, places: Array) -> Iterator[Mistake]:
        """Describe the wrong answers at some places among the test rows."""

    def evaluate(self, name: str, model: Any) -> Result:
        """Fit and test a model."""
        with stage(f"{name}: fitting"):
            fit_seconds, _ = _timed(lambda: self.fit(model))
        with stage(f"{name}: testing"):
            test_seconds, (correct, answers) = _timed(lambda: self.check(model))
        return Result(name, model, correct, answers, fit_seconds, test_seconds)

    def worst_mistakes(self, result: Result, count: int) -> list[Mistake]:
        """Return the mistakes whose wrong reference is nearer than a right one by the most."""
        mistakes = self._mistakes(result, np.flatnonzero(~result.correct))
        return sorted(
            mistakes, key=lambda m: m.wrong.distance - m.right.distance if m.right else math.inf
        )[:count]


@dataclass
class Classification(Task):
    """A classifier gives each test item a class."""

    items: Any
    labels: list[Any]

    def describe(self) -> str:
        sizes = f"{len(self.train):,} items and tested on {len(self.test):,}"
        return f"Trained on {sizes}, in {len(set(self.labels)):,} classes."

    def fit(self, model: Any) -> None:
        model.fit(take(self.items, self.train), take(self.labels, self.train))

    def check(self, model: Any) -> tuple[Array, Array]:
        answers = model.predict(take(self.items, self.test))
        return answers == np.array(take(self.labels, self.test)), answers

    def confusion(self, result: Result) -> tuple[Array, Array]:
        """Return the classes, and how often each (a row) was taken for each (a column)."""
        classes, truths = as_labels(self.labels, len(self.labels))
        found = np.searchsorted(classes, result.answers)
        return classes, confusion_matrix(truths[self.test], found, labels=range(len(classes)))

    def _mistakes(self, result: Result, places: Array) -> Iterator[Mistake]:
        rows, labels = self.test[places], np.array(self.labels)
        wrong = self._nearest_of_class(result.model, rows, result.answers[places])
        right = self._nearest_of_class(result.model, rows, labels[rows])
        for row in rows.tolist():
            if row in wrong:
                yield Mistake(row, self.items[row], wrong[row], right.get(row))

    def _nearest_of_class(self, model: Any, rows: Array, classes: Array) -> dict[int, Neighbor]:
        prepare, metric = require_metric(model, last=True)
        labels, nearest = np.array(self.labels)[self.train], {}
        for label in np.intersect1d(classes, labels).tolist():
            queries, members = rows[classes == label], self.train[labels == label]
            sides = [prepare(take(self.items, side)) for side in (queries, members)]
            distances, found = metric.nearest(*sides)
            for row, distance, k in zip(queries, distances[:, 0], found[:, 0], strict=True):
                nearest[int(row)] = Neighbor(self.items[members[k]], distance, label)
        return nearest


@dataclass
class Retrieval(Task):
    """A metric looks up each observed test item among the distinct references of all the pairs.

    It is right if the nearest is one that any similar pair gives it. Test rows are similar pairs.
    """

    pairs: list[tuple[Any, Any]]
    signs: list[int]

    @property
    def held(self) -> Array:
        """The test rows, and the dissimilar pairs that were held out with them."""
        return np.delete(np.arange(len(self.pairs)), self.train)

    def describe(self) -> str:
        unused = len(self.held) - len(self.test)
        detail = f" ({unused:,} held-out dissimilar pairs are not looked up)" if unused else ""
        return f"Trained on {len(self.train):,} pairs and tested on {len(self.test):,}{detail}."

    def fit(self, model: Any) -> None:
        model.fit_pairs(take(self.pairs, self.train), take(self.signs, self.train))

    def check(self, model: Any) -> tuple[Array, Array]:
        observed, references = map(list, zip(*self.pairs, strict=True))
        sources, targets = (items.originals for items in encode_two(observed, references)[1:])
        # Sorted, so that ties do not depend on the order of the rows.
        distinct = np.array(sorted(np.unique(targets), key=lambda row: str(references[row])))
        found = model.nearest(take(observed, self.test), take(references, distinct))[1][:, 0]
        links = (sources * len(targets) + targets)[np.array(self.signs) > 0]
        linked = np.isin(sources[self.test] * len(targets) + distinct[found], links)
        return (found >= 0) & linked, distinct[found]

    def _mistakes(self, result: Result, places: Array) -> Iterator[Mistake]:
        rows = self.test[places].tolist()
        observed = [self.pairs[row][0] for row in rows]
        wrong, right = (
            map(Neighbor, references, result.model.paired(observed, references))
            for chosen in (result.answers[places], rows)
            for references in [[self.pairs[row][1] for row in chosen]]
        )
        return map(Mistake, rows, observed, wrong, right)


def hold_out(items: Any, labels: list[Any] | None, share: float, seed: int) -> Array:
    """Mark about `share` of the distinct items of each class, and their copies, as test rows."""
    if isinstance(items, np.ndarray):
        _, firsts, copies = np.unique(items, axis=0, return_index=True, return_inverse=True)
        originals = firsts[copies.ravel()]
    else:
        originals = encode_two(items, None)[1].originals
    strata = as_labels(labels, len(items))[1] if labels else np.zeros(len(items), int)
    distinct = np.random.default_rng(seed).permutation(np.unique(originals))
    splitter = Splitter(strata, distinct, originals)
    held = splitter.share(lambda n: min(max(round(share * n), 1), n - 1))
    if not held.any():
        raise InputError("There are too few distinct items to hold any out. Give more rows.")
    return held


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Time a call, less what numba spends on compiling and loading kernels."""
    from numba.core import event

    compiling: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        result = call()
    return max(time.perf_counter() - start - sum(compiling), 0.0), result
