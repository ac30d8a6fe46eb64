"""Choosing costs and rules on a sample, and fitting those chosen on all the rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

import numpy as np
from numpy.random import Generator

from ..._errors import InputError
from ..._measure import as_measure
from ...fitting._splits import are_alone
from ...learners._partners import sample_of_classes
from ...learners._supervision import Classes, from_labels
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...similarity._calibration import blend
from ..rules import RULES
from ..rules._base import DecisionRule, Entry, FitRows, TrainingSet, TrialSample
from ..rules._blend import Blend
from ..rules._constants import (
    CHECKED,
    LEADING,
    MOST_ALONE,
    MOST_WORTH,
    SAMPLE,
    SAMPLES_A_FIT,
    WORTH,
)
from ..rules._request import Choice, FitRequest, Trial
from ._costs import best_costs, held_out_neighbors, learn_costs, unit_distances


def choose_blend(request: FitRequest) -> Choice:
    """Try the rule that is asked for, or all, and fit a blend of the forms that help."""
    items, rng = request.items, request.rng
    data = from_labels(
        items, request.taxonomy.classes[request.labels], request.options, request.n_jobs
    )
    data = replace(data, effort=request.effort, groups=request.groups)
    size = data.sample_size(SAMPLE * np.clip(data.effort, 1e-3, 1) ** (1 / 3))
    rows = sample_of_classes(data.labels, size, rng)
    part = data.take(rows)
    asked = _narrowed(request.rule, part)
    with stage("Learning costs"):
        unit = unit_distances(part)
        metrics = learn_costs(part, unit, request.options, request.rounded, rng)
    with stage("Trying decision rules"):
        neighbors = held_out_neighbors(part, unit, metrics)
        nearest = [float(np.mean(part.labels[near[:, 0]] == part.labels)) for _, near in neighbors]
        best = best_costs(metrics, nearest, request.rounded)
        sample = TrialSample(
            data=part,
            items=[items[row] for row in rows],
            n_classes=len(request.taxonomy.classes),
            is_whole=len(rows) == len(items),
            unit=unit,
            metrics=metrics,
            best=metrics[best],
            neighbors=neighbors[best],
            rng=rng,
        )
        names, entries = zip(*_proposals(sample, asked), strict=True)
    scores, truth = np.array([entry.scores for entry in entries]), part.labels
    accuracies = np.mean(scores.argmax(axis=2) == truth, axis=1)
    weights = _lean_blend(scores, truth, WORTH * min(len(items) / len(rows), MOST_WORTH))
    used, compared_by = np.flatnonzero(weights), [entry.compared_by for entry in entries]
    fits, scores = {k: entries[k].fit for k in used}, scores[used]
    del entries  # whose spectra take room

    with stage("Fitting the chosen rules"):
        fitted, checked = share_out(data, rows, rng)
        leads = 1 - accuracies <= LEADING * (1 - accuracies.max())
        rules = {k: fits.pop(k)(fitted if leads[k] else fitted.narrowed()) for k in used}
        if len(checked):  # more rows help some rules more than others
            measure = as_measure(sample.best.metric)
            known = TrainingSet(items, data.labels, request.taxonomy, measure)
            scores = np.array([rule.held_out_scores(known, checked) for rule in rules.values()])
            truth = data.labels[checked]
            weights[used] = blend(scores, truth)[0]

    tried = [Trial(c.name, "nearest", a, 0.0) for c, a in zip(metrics, nearest, strict=True)]
    tried += map(Trial, compared_by, names, accuracies.tolist(), weights.tolist())
    accuracy = np.mean(np.tensordot(weights[used], scores, 1).argmax(axis=1) == truth)
    rule = Blend([rules[k] for k in np.flatnonzero(weights)], weights[weights > 0])
    return Choice(sample.best.metric, tried, float(accuracy), rule)


def _narrowed(asked: str, sample: Classes) -> str:
    """Leave the answer to the neighbours, where no other rule can be trusted."""
    if not sample.engine.is_reversible:  # the linear rules take distances for a symmetric kernel
        if asked not in ("auto", "neighbors"):
            raise InputError(
                f"The {asked} rule compares whole items on one strand. Use rule='neighbors'."
            )
        return "neighbors"
    # The only row or group of a class is wrong when it is held out, so a blend would neglect it.
    alone = np.sum(are_alone(sample.labels, sample.left_out))
    return "neighbors" if asked == "auto" and alone > MOST_ALONE * len(sample.labels) else asked


def _proposals(sample: TrialSample, asked: str) -> Iterator[tuple[str, Entry]]:
    """Yield the forms of the rules that are tried, each with the name of its rule."""
    for name, (module, title) in RULES.items():
        rule: type[DecisionRule] = getattr(import_module(f"..{module}", __package__), title)
        if asked == name or (asked == "auto" and rule.suits(sample)):
            yield from ((name, entry) for entry in rule.propose(sample))


def _lean_blend(scores: Array, labels: Array, worth: float) -> Array:
    """Blend, but give no weight to the rules that the others can do without."""
    used = np.ones(len(scores), bool)
    weights, least = blend(scores, labels)
    for rule in 1 + np.argsort(weights[1:], kind="stable"):
        used[rule] = False
        used[rule] = blend(scores[used], labels)[1] > least + worth
    weights[:] = 0.0
    weights[used] = blend(scores[used], labels)[0]
    return weights


def share_out(data: Classes, sample: Array, rng: Generator) -> tuple[FitRows, Array]:
    """Return as many rows to fit on as pays and, if there are plenty, others to check on."""
    labels, size = data.labels, len(sample)
    outside = np.setdiff1d(np.arange(len(labels)), sample)
    # A class without a landmark could hardly win, so each that the sample lacks gives a row.
    shuffled = rng.permutation(outside)
    classes, firsts = np.unique(labels[shuffled], return_index=True)
    representatives = rng.permutation(shuffled[firsts][~np.isin(classes, labels[sample])])[:size]
    spare = rng.permutation(np.setdiff1d(outside, representatives))

    is_plenty = len(spare) >= 3 * CHECKED and data.groups is None  # the fit sees most groups
    checked, spare = np.split(spare, [CHECKED if is_plenty else 0])
    most = int(SAMPLES_A_FIT * max(data.effort, 1)) * size
    rows = np.r_[sample, representatives, spare[sample_of_classes(labels[spare], most - size, rng)]]

    # The landmarks are the first rows but for copies, and every row is compared with each.
    firsts = np.sort(np.unique(data.sources.originals[rows[: 2 * size]], return_index=True)[1])
    needed = int(np.sum(firsts < size + len(representatives)))
    return FitRows(data, sample, needed, rows[firsts], np.delete(rows, firsts)), checked
