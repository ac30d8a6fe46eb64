"""Comparing models on held-out rows."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from .._engines import encode_two
from .._measure import Measure, as_measure, is_edit_metric, metric_in, require_metric, steps_of
from ..core._costs import EditCosts
from ..core._items import as_labels
from ..fitting._collections import take
from ..fitting._splits import group_options
from ..runtime._arrays import Array
from ..runtime._progress import stage
from ._test_rows import effective_size, wilson

SVM = "svm"  # the name of the baseline that is no edit distance


class Result(NamedTuple):
    """How a fitted model did. Its answers are classes, or the rows of the references found."""

    task: Task
    name: str
    model: Any
    correct: Array
    answers: Array
    fit_seconds: float
    test_seconds: float
    on_repeats: float | None = None  # its accuracy on the task's repeats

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
    def worth(self) -> float:
        """How many independent rows the test rows are worth, given their copies and groups."""
        task = self.task
        groups = None if task.groups is None else task.groups[task.test]
        return effective_size(self.correct, task.copies[task.test], groups)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        return wilson(self.accuracy, self.worth)

    def against(self, other: Result) -> tuple[int, int, float]:
        """Return the test rows won and lost against another result, and a sign test's p-value.

        In that test a group, or else an item with all its copies, counts once.
        """
        task, gains = self.task, self.correct.astype(int) - other.correct
        net = np.bincount((task.copies if task.groups is None else task.groups)[task.test], gains)
        p = binomtest(np.sum(net > 0), np.count_nonzero(net)).pvalue if net.any() else 1.0
        return int(np.sum(gains > 0)), int(np.sum(gains < 0)), p


def best_learner(results: Sequence[Result]) -> Result:
    """Return the most accurate result but for the baselines: the first, and the SVM."""
    learners = [result for result in results[1:] if result.name != SVM]
    return max(learners or results[:1], key=lambda result: result.accuracy)


def best_costs(results: Sequence[Result]) -> tuple[str, EditCosts] | None:
    """Return the name and costs of the most accurate result whose costs are worth showing."""
    for result in sorted(results, key=lambda result: -result.accuracy):
        if result.costs is not None and result.costs.alphabet:
            return result.name, result.costs
    return None


def verdict(results: Sequence[Result]) -> list[str]:
    """Say in a few sentences how the best learner did against each baseline."""
    baseline, best = results[0], best_learner(results)
    if baseline.measure is None:
        rival = "the Euclidean distance"
    else:
        rival = "the given scores" if baseline.measure.is_local else "unit costs"
    sentences = []
    if best is not baseline:
        which = "best other" if sum(result.name != SVM for result in results) > 2 else "other"
        sentences += _duel(f"The {which} method, {best.name},", best, rival, baseline)
    for svm in (result for result in results if result.name == SVM):
        sentences += _duel(
            "It" if sentences else f"The method {best.name}", best, "the n-gram SVM", svm
        )
    return sentences


def _duel(subject: str, ours: Result, rival: str, theirs: Result) -> list[str]:
    gain, (won, lost, p) = 100 * (ours.accuracy - theirs.accuracy), ours.against(theirs)
    test = "sign test" if ours.task.groups is None else "sign test by groups"
    outcome = f"beat {rival} by {gain:.1f} points" if gain > 0 else f"did not beat {rival}"
    doubt = ", which could be chance" if p > 0.05 and won != lost else ""
    return [
        f"{subject} {outcome}.",
        f"Of the test rows it won {won:,} and lost {lost:,}{doubt} ({test}, p = {p:.2g}).",
    ]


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
    """Rows to learn from, rows to be tested on, and held-out rows that are not new."""

    train: Array
    test: Array
    _: KW_ONLY
    repeats: Array  # held out, but copies of training rows or of their groups
    copies: Array  # for every row, the first with the same item
    groups: Array | None  # and the first of its group

    def describe(self) -> str:
        """Say how the rows were used."""
        sentences = [self._sizes()]
        if self.groups is not None:
            ours, new = (len(np.unique(self.groups[rows])) for rows in (self.train, self.test))
            if ours < len(self.train) and new < len(self.test):  # or else a side may name none
                sentences.append(
                    f"Groups were kept apart: {ours:,} to train on and {new:,} to test on."
                )
        if len(self.repeats):
            seen = "a training row" if self.groups is None else "a training row or its group"
            sentences.append(f"Test rows that repeat {seen}, scored apart: {len(self.repeats):,}.")
        return "\n".join(sentences)

    @abstractmethod
    def _sizes(self) -> str:
        """Say in a sentence how many rows each side has."""

    def _options(self, model: Any) -> dict[str, Any]:
        return group_options(model, None if self.groups is None else self.groups[self.train])

    @abstractmethod
    def fit(self, model: Any) -> None:
        """Fit on the training rows."""

    @abstractmethod
    def check(self, model: Any, rows: Array) -> tuple[Array, Array]:
        """Return whether each of some rows is answered rightly, and the answers."""

    @abstractmethod
    def _mistakes(self, result: Result, places: Array) -> Iterator[Mistake]:
        """Describe the wrong answers at some places among the test rows."""

    def evaluate(self, name: str, model: Any) -> Result:
        """Fit and test a model."""
        with stage(f"{name}: fitting"):
            fit_seconds, _ = _timed(lambda: self.fit(model))
        with stage(f"{name}: testing"):
            test_seconds, (correct, answers) = _timed(lambda: self.check(model, self.test))
            repeated = (
                float(self.check(model, self.repeats)[0].mean()) if len(self.repeats) else None
            )
        return Result(self, name, model, correct, answers, fit_seconds, test_seconds, repeated)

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

    def _sizes(self) -> str:
        classes = (
            "" if isinstance(self.labels[0], float) else f", in {len({*self.labels}):,} classes"
        )
        return f"Trained on {len(self.train):,} items and tested on {len(self.test):,}{classes}."

    def fit(self, model: Any) -> None:
        model.fit(
            take(self.items, self.train), take(self.labels, self.train), **self._options(model)
        )

    def check(self, model: Any, rows: Array) -> tuple[Array, Array]:
        answers = model.predict(take(self.items, rows))
        return answers == np.array(take(self.labels, rows)), answers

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
    held: Array  # the test rows, and the new dissimilar pairs that were held out with them

    def _sizes(self) -> str:
        unused = len(self.held) - len(self.test)
        detail = f" ({unused:,} held-out dissimilar pairs are not looked up)" if unused else ""
        return f"Trained on {len(self.train):,} pairs and tested on {len(self.test):,}{detail}."

    def fit(self, model: Any) -> None:
        model.fit_pairs(
            take(self.pairs, self.train), take(self.signs, self.train), **self._options(model)
        )

    def check(self, model: Any, rows: Array) -> tuple[Array, Array]:
        observed, references = map(list, zip(*self.pairs, strict=True))
        sources, targets = (items.originals for items in encode_two(observed, references)[1:])
        # Sorted, so that ties do not depend on the order of the rows.
        distinct = np.array(sorted(np.unique(targets), key=lambda row: str(references[row])))
        found = model.nearest(take(observed, rows), take(references, distinct))[1][:, 0]
        links = (sources * len(targets) + targets)[np.array(self.signs) > 0]
        linked = np.isin(sources[rows] * len(targets) + distinct[found], links)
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


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """Time a call, less what numba spends on compiling and loading kernels."""
    from numba.core import event

    compiling: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        result = call()
    return max(time.perf_counter() - start - sum(compiling), 0.0), result
