"""What learners are told (classes, pairs or triplets), turned into the pairs that they train on."""

from __future__ import annotations

import math
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.metrics import roc_auc_score

from .._engines import encode, encode_two
from .._errors import InputError
from ..core._costs import UNIT, EditCosts
from ..core._encoded import Encoded
from ..core._engine import Engine
from ..core._items import as_columns, as_labels, as_signs, in_order, require_two_classes
from ..core._options import Options
from ..core._scorer import Scorer
from ..core._wrappers import Rescaled
from ..fitting._splits import Splitter, across_classes, as_groups, groups_at
from ..runtime import _tiling
from ..runtime._arrays import Array
from ..search import _find
from . import _budget, _partners

Compare = Callable[[Encoded, Encoded], Scorer]

_FOLDS = 3
# Validation takes at most this many rows a fold, and labelled neighbours for them. More would
# cost much and tell little.
_HELD_OUT = 500
_MOST_NEIGHBORS = 1500
_FEWEST_ROWS = 32  # that a budget may leave
_REAL = EditCosts.from_dict({}, default=math.pi)  # costs that take no short cut


class Rankings(NamedTuple):
    """Pairs ``(sources[first], targets[second])``, and which should be nearer than which.

    In each row, the pairs numbered in `near` should be nearer than those in `far`; -1 pads.
    """

    first: Array
    second: Array
    similar: Array
    near: Array
    far: Array

    @classmethod
    def of_partners(cls, anchors: Array, positives: Array, negatives: Array) -> Rankings:
        """Rank each anchor's similar targets above its dissimilar ones."""
        partners = np.hstack([positives, negatives])
        rows, columns = np.nonzero(partners >= 0)
        numbers = np.full(partners.shape, -1)
        numbers[rows, columns] = np.arange(len(rows))
        similar = columns < positives.shape[1]
        near, far = np.hsplit(numbers, [positives.shape[1]])
        return cls(anchors[rows], partners[rows, columns], similar, near, far)


@dataclass
class Supervision(ABC):
    """Observed items (`sources`), references (`targets`), and what is known about them."""

    engine: Engine
    sources: Encoded
    targets: Encoded
    n_jobs: int | None
    effort: float = field(default=1.0, kw_only=True)
    groups: Array | None = field(default=None, kw_only=True)  # of the sources, by `as_groups`

    @property
    def bundles(self) -> Array:
        """For each source, the first that is held out with it: of its group, or else its copies."""
        return self.sources.originals if self.groups is None else self.groups

    def affords(self, cells: float, *, sums: bool = False) -> float:
        """Return how many average pairs a budget pays for: their distances, or their sums."""
        job = self.sources, self.targets, _REAL
        scorer = self.engine.sums(*job, 0.0) if sums else self.engine.distances(*job)
        return self.effort * cells / _budget.pair_cells(scorer)

    def sample_size(self, most: float) -> int:
        """Return how many items can all be compared with each other, up to `most`."""
        return int(min(max(math.sqrt(self.affords(_budget.MATRIX)), _FEWEST_ROWS), most))

    def similar_pairs(self, k: int) -> tuple[Array, Array]:
        """Return indices of sources and targets that belong together, `k` an item if we choose."""
        return (np.arange(len(self.sources)),) * 2

    @abstractmethod
    def rankings(self, k: int, pairing: str, rng: Generator) -> Rankings:
        """Return similar and dissimilar pairs, `k` of each an item where we choose them."""

    @abstractmethod
    def judge(self, held: Array, compare: Compare) -> float:
        """Score a dissimilarity from 0 to 1 on the sources that the mask `held` marks."""

    def judge_folds(self, masks: list[Array], compares: Iterable[Compare]) -> float:
        """Return the mean score of each fold's dissimilarity on the rows that it held out."""
        return float(np.mean([*map(self.judge, masks, compares)]))

    def unheld(self, held: Array, pairs: Rankings) -> Array:
        """Mark the pairs that may be trained on while some sources are held out."""
        return ~held[pairs.first]

    def candidates(self, held: Array) -> Array | None:
        """Return the targets that any source may be compared with, or None if pairs are given."""
        return None

    def signs(self, first: Array, second: Array) -> Array:
        """Mark sources and `candidates` as similar (1), dissimilar (-1) or teaching nothing (0)."""
        raise NotImplementedError

    def thinned(self, most: int, rng: Generator) -> Supervision:
        """Return a sample, where work would otherwise grow with the square of the items."""
        return self

    def folds(self, rng: Generator) -> list[Array]:
        """Return masks of sources to hold out in turn. Each of the `bundles` stays together."""
        firsts = rng.permutation(np.unique(self.bundles))
        most = _FOLDS * _HELD_OUT * len(firsts) // len(np.unique(self.sources.originals))
        folds = Splitter(self._strata(), firsts[: max(most, _FOLDS)], self.bundles).folds(_FOLDS)
        return [held for held in folds if not held.all()]

    def _strata(self) -> Array:
        return np.zeros(len(self.sources))

    def alphabet(self, most: int) -> list[Hashable]:
        """Return the `most` commonest symbols, sorted if they can be."""
        tally: Counter[Hashable] = Counter()
        for items in (self.sources, self.targets):
            counts = np.bincount(items.codes, minlength=len(items.symbols) + 1)[1:]
            tally.update(dict(zip(items.symbols, counts.tolist(), strict=True)))
        return in_order(symbol for symbol, count in tally.most_common(most) if count)

    def _unit(self, sources: Encoded, targets: Encoded) -> Scorer:
        return self.engine.distances(sources, targets, UNIT)


@dataclass
class Classes(Supervision):
    """Items with class labels; sources and targets are the same collection."""

    labels: Array

    @property
    def left_out(self) -> Array:
        """A number for each row, shared by those that a leave-one-out score leaves out with it."""
        return np.arange(len(self.labels)) if self.groups is None else self.groups

    def nearest_classmates(self, k: int) -> tuple[Array, Array]:
        """Pair each item with its `k` nearest classmates under unit costs."""
        positives = _partners.nearest_positives(
            self.sources, self.labels, k, self._unit, self._pool_size(k), self.n_jobs
        )
        return np.nonzero(positives >= 0)[0], positives[positives >= 0]

    def similar_pairs(self, k: int) -> tuple[Array, Array]:
        first, second = self.nearest_classmates(k)
        if not self.engine.is_reversible:  # a read lies in a gene, but not the gene in the read
            return first, second
        return np.r_[first, second], np.r_[second, first]

    def rankings(self, k: int, pairing: str, rng: Generator) -> Rankings:
        if pairing == "random":
            positives, negatives = _partners.random_partners(self.labels, k, rng)
        else:
            items, labels, most = self.sources, self.labels, self._pool_size(k)
            positives = _partners.nearest_positives(items, labels, k, self._unit, most, self.n_jobs)
            pool = _partners.sample_of_classes(labels, most, rng)
            scorer = self._unit(items, items.take(pool))
            if pairing == "levenshtein":
                scorer = Rescaled(scorer, factor=-1.0)
            found = _tiling.nearest(scorer, k, self.n_jobs, unless_equal=(labels, labels[pool]))[1]
            negatives = np.append(pool, -1)[found]
        return Rankings.of_partners(np.arange(len(self.labels)), positives, negatives)

    def _pool_size(self, k: int) -> int:
        """Return among how many items each may seek `k` partners."""
        count = len(self.labels)
        return int(min(max(self.affords(_budget.SEARCH) / count, _FEWEST_ROWS * k), count))

    def judge(self, held: Array, compare: Compare) -> float:
        queries = np.flatnonzero(held)
        rest = _partners.evenly(np.flatnonzero(~held), _MOST_NEIGHBORS)
        share = math.sqrt(self.affords(_budget.VALIDATION) / (len(queries) * len(rest)))
        queries, rest = (
            _partners.evenly(rows, max(share * len(rows), _FEWEST_ROWS)) for rows in (queries, rest)
        )
        scorer = compare(self.sources.take(queries), self.sources.take(rest))
        found = _tiling.nearest(scorer, 1, self.n_jobs)[1][:, 0]
        return float(np.mean(self.labels[rest[found]] == self.labels[queries]))

    def unheld(self, held: Array, pairs: Rankings) -> Array:
        return ~held[pairs.first] & ~held[pairs.second]

    def candidates(self, held: Array) -> Array:
        return np.flatnonzero(~held)

    def signs(self, first: Array, second: Array) -> Array:
        originals = self.sources.originals
        by_class = np.where(self.labels[first] == self.labels[second], 1, -1)
        return by_class * (originals[first] != originals[second])

    def thinned(self, most: int, rng: Generator) -> Classes:
        return self.take(_partners.sample_of_classes(self.labels, most, rng))

    def take(self, rows: Array) -> Classes:
        """Return some of the items; classes keep their numbers."""
        items, groups = self.sources.take(rows), groups_at(self.groups, rows)
        return replace(self, sources=items, targets=items, labels=self.labels[rows], groups=groups)

    def _strata(self) -> Array:
        return self.labels


@dataclass
class Matches(Supervision):
    """Similar pairs only: source k belongs with target k, and not with other references."""

    def rankings(self, k: int, pairing: str, rng: Generator) -> Rankings:
        rows = np.arange(len(self.sources))
        # An item may have several references, none of which is a negative.
        spare = min(np.bincount(self._known_links // len(rows)).max(), 10 * k)
        found = self._nearest_references(rows, k + spare, self._unit)
        found[self._belongs(rows[:, None], found)] = -1
        negatives = np.take_along_axis(found, np.argsort(found < 0, kind="stable")[:, :k], 1)
        if negatives.max() < 0:
            raise InputError(
                "Every item matches every reference, so there is nothing to tell apart. "
                "Give pairs with different references, or dissimilar pairs (y = -1)."
            )
        return Rankings.of_partners(rows, rows[:, None], negatives)

    def judge(self, held: Array, compare: Compare) -> float:
        rows = np.flatnonzero(held)
        return float(np.mean(self._belongs(rows, self._nearest_references(rows, 1, compare)[:, 0])))

    def candidates(self, held: Array) -> Array:
        return np.unique(self.targets.originals)

    def signs(self, first: Array, second: Array) -> Array:
        return np.where(self._belongs(first, second), 1, -1)

    def _nearest_references(self, rows: Array, k: int, compare: Compare) -> Array:
        distinct = np.unique(self.targets.originals)
        scorer = compare(self.sources.take(rows), self.targets.take(distinct))
        return np.append(distinct, -1)[_find.nearest(scorer, k, self.n_jobs)[1]]

    def _links(self, first: Array, second: Array) -> Array:
        return self.sources.originals[first] * len(self.targets) + self.targets.originals[second]

    def _belongs(self, first: Array, second: Array) -> Array:
        links, known = self._links(first, second), self._known_links
        return known[np.minimum(np.searchsorted(known, links), len(known) - 1)] == links

    @cached_property
    def _known_links(self) -> Array:
        rows = np.arange(len(self.sources))
        return np.unique(self._links(rows, rows))


@dataclass
class SignedPairs(Supervision):
    """Source k and target k are similar or dissimilar, and there are pairs of both kinds."""

    similar: Array

    def similar_pairs(self, k: int) -> tuple[Array, Array]:
        return (np.flatnonzero(self.similar),) * 2

    def rankings(self, k: int, pairing: str, rng: Generator) -> Rankings:
        rows = np.arange(len(self.similar))
        opposites = _partners.opposite_pairs(self.sources.originals, self.similar, k, rng)
        own = np.pad(rows[:, None], ((0, 0), (0, k - 1)), constant_values=-1)
        is_near = self.similar[:, None]
        near, far = np.where(is_near, own, opposites), np.where(is_near, opposites, own)
        return Rankings(rows, rows, self.similar, near, far)

    def judge(self, held: Array, compare: Compare) -> float:
        rows = np.flatnonzero(held)
        if np.ptp(self.similar[rows].astype(int)) == 0:
            return 0.5
        scores = _tiling.paired(compare(self.sources, self.targets), self.n_jobs, (rows, rows))
        return float(roc_auc_score(self.similar[rows], -scores))

    def _strata(self) -> Array:
        return self.similar


@dataclass
class Triplets(Supervision):
    """Of n sources, source k is nearer to target k than to target n + k."""

    def rankings(self, k: int, pairing: str, rng: Generator) -> Rankings:
        rows = np.arange(len(self.sources))
        return Rankings.of_partners(rows, rows[:, None], len(rows) + rows[:, None])

    def judge(self, held: Array, compare: Compare) -> float:
        rows, scorer = np.flatnonzero(held), compare(self.sources, self.targets)
        near, far = (_tiling.paired(scorer, self.n_jobs, (rows, rows + k)) for k in (0, len(held)))
        return float(np.mean(np.sign(far - near) + 1) / 2)


def from_labels(
    X: Any, y: Any, options: Options, n_jobs: int | None, groups: Any = None
) -> Classes:
    """Check and encode the arguments of `fit`."""
    engine, items, _ = encode_two(X, None, options)
    classes, labels = as_labels(y, len(items))
    require_two_classes(classes)
    if len(classes) == len(labels):
        raise InputError(
            "No two training items share a class, so there is nothing to learn from. Give more "
            "items, check that the labels are not identifiers, or learn from pairs instead."
        )
    _warn_of_conflicts(items.originals, labels)
    groups = across_classes(as_groups(groups, len(items)), labels)
    return Classes(engine, items, items, n_jobs, labels, groups=groups)


def _warn_of_conflicts(originals: Array, labels: Array) -> None:
    """Warn if no model could avoid even half of the errors of naming the commonest class."""
    (items, _), counts = np.unique([originals, labels], axis=1, return_counts=True)
    at_best = np.maximum.reduceat(counts, np.flatnonzero(np.diff(items, prepend=-1))).sum()
    if 2 * (len(labels) - at_best) > len(labels) - np.bincount(labels).max():
        warnings.warn(
            f"Equal items have different labels, so no model can get more than {at_best:,} of "
            f"the {len(labels):,} training rows right. Check that the labels belong to these "
            "items, and give each item one label.",
            stacklevel=4,
        )


def from_pairs(
    pairs: Any, y: Any, options: Options, n_jobs: int | None, groups: Any = None
) -> Supervision:
    """Check and encode the arguments of `fit_pairs`."""
    observed, references = as_columns(pairs, 2, "pairs")
    columns = {"pairs[{}][0]": observed, "pairs[{}][1]": references}
    engine, (sources, targets) = encode(columns, options)
    similar, groups = as_signs(y, len(sources)), as_groups(groups, len(sources))
    if similar.all():
        return Matches(engine, sources, targets, n_jobs, groups=groups)
    if not similar.any():
        raise InputError("Every pair is dissimilar (y = -1). Give similar pairs (y = +1) too.")
    return SignedPairs(engine, sources, targets, n_jobs, similar, groups=groups)


def from_triplets(triplets: Any, options: Options, n_jobs: int | None) -> Triplets:
    """Check and encode the argument of `fit_triplets`."""
    columns = as_columns(triplets, 3, "triplets")
    named = {f"triplets[{{}}][{place}]": column for place, column in enumerate(columns)}
    engine, (sources, _, _) = encode(named, options)
    targets = engine.encode(columns[1] + columns[2], "Reference {} of the triplets")
    return Triplets(engine, sources, targets, n_jobs)
