"""Telling junk from items like the training items, whatever then classifies them.

An item is junk if its symbols are guessed better without the training items than with them. With
them, each symbol is guessed from those before it, by a Markov chain of several orders. This takes
one pass over the symbols, and tells random letters from words as no distance does.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._measure import Measure, as_measure, is_edit_metric
from ..core._encoded import Encoded
from ..core._items import as_list
from ..core._options import PARTIAL
from ..core._state import Axes, is_vector, needed, require, stored
from ..fitting._metric import thawed
from ..learners._bases import conformed
from ..learners._partners import sample_of_classes
from ..records._encoding import Records
from ..runtime._arrays import Array
from ..strings._strands import reverse_complement
from .rules._grams import renumber

# Chosen on the training rows of the sets of strings and trees in docs/benchmarks.md.
SYMBOLS = 40_000  # in the sample that the chain is counted on
LONGEST = 7  # the most symbols that a guess looks back on
CONCENTRATIONS = 2.0 ** np.arange(-2, 11)  # how many counts the guess of a lower order is worth
DOUBTED = 0.03  # the share of real items that may fall short of a bar
ENOUGH = 5.0  # nats of evidence that leave no doubt
FEW = 20.0  # nats by which the bars are lowered, over the number of items that they were set on
POORER, SLACK = 0.2, 3.0  # a class's bars are at least so many nats under this quantile of its own
CUT = 10.0  # nats that a stretch of an item may lose for starting and ending where none does

_MIX = np.uint64(0x9E3779B97F4A7C15)  # a context is known by a 64-bit hash
_KINDS = 4  # of junk, which `_Chain._evidence` lists


@stored(
    items=needed("items", list),
    concentrations=needed("concentrations", is_vector, "?"),
    bars=needed("bars", np.ndarray, "??"),
)
@dataclass(eq=False)
class JunkGate:
    """Some training items, how their chain is smoothed, and the evidence that real items reach."""

    items: list[Any]
    concentrations: Array  # for each order
    bars: Array  # of shape (classes, kinds of junk), in nats

    def _check_stored(self, axes: Axes) -> None:
        are_valid = len(self.concentrations) > 0 and np.all(self.concentrations > 0)
        are_valid &= self.bars.shape[1] == _KINDS and np.isfinite(self.bars).all()
        require(are_valid and self.items, "the test for junk is invalid")

    @classmethod
    def fit(cls, items: list[Any], labels: Array, measure: Measure) -> JunkGate | None:
        """Count a sample, and see how each of its items fares with its own counts left out."""

        def draw(count: int) -> tuple[Array, Encoded]:
            rows = sample_of_classes(labels, count, np.random.default_rng(0))
            return rows, measure.encode([items[row] for row in rows])[0]

        rows, sample = draw(max(int(SYMBOLS / (draw(50)[1].sizes.mean() + 1)), 10))
        if not sample.longest:
            return None
        distinct = np.unique(sample.originals)
        rows = rows[distinct]
        concentrations, evidence = _Chain(sample.take(distinct)).left_out()

        # Each bar passes over equally many items, and all together over the share that is allowed.
        lowest = np.sort(evidence.argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1))
        usual = np.sort(evidence, axis=0)[lowest[int(DOUBTED * len(rows))]] - FEW / len(rows)
        bars = np.tile(np.minimum(usual, ENOUGH), (labels.max() + 1, 1))
        for label in np.unique(labels[rows]):  # a rare class may itself look like junk
            poorer = np.quantile(evidence[labels[rows] == label], POORER, axis=0, method="lower")
            bars[label] = np.minimum(bars[label], poorer - SLACK)
        bars -= CUT if measure.method in (*PARTIAL, "local") else 0.0
        return cls([items[row] for row in rows], concentrations, bars)

    def chances(self, items: list[Any], winners: Array, measure: Measure) -> Array:
        """Return the chance that each item is no junk, given the class that it would get."""
        if "_chain" not in vars(self):
            self._chain = _Chain(measure.encode(self.items)[0])
        strands = [measure.encode(items)[0]]
        if measure.strand == "both":
            strands.append(reverse_complement(strands[0], self._chain.items))
        found = [self._chain.evidence(each, self.concentrations) for each in strands]
        chances = np.exp(np.minimum(found - self.bars[winners], 0).min(axis=2).max(axis=0))
        # An empty item has no symbol to give it away.
        return chances * ((strands[0].sizes > 0) | (self._chain.items.sizes.min() == 0))


@stored(junk="_junk")
class KnowsJunk:
    """A classifier that keeps a `JunkGate`, unless it is of vectors or from an earlier release."""

    _junk: JunkGate | None
    classes_: Array

    def _check_stored(self, axes: Axes) -> None:
        if (gate := getattr(self, "_junk", None)) is not None:
            fits = isinstance(gate, JunkGate) and len(gate.bars) == len(self.classes_)
            require(fits, "the test for junk does not fit the classes")


def fit_gate(metric: Any, items: Any, labels: Array) -> JunkGate | None:
    """Return a gate for training items, if a fitted metric compares them by their symbols."""
    if not is_edit_metric(metric := thawed(metric)):
        return None
    return JunkGate.fit(conformed(metric, items), labels, as_measure(metric))


def no_junk(model: Any, X: Any, winners: Array) -> Array:
    """Return the chance that each item is no junk to a classifier, and 1 if it cannot tell."""
    if (gate := getattr(model, "_junk", None)) is None or not len(winners):
        return np.ones(len(winners))
    metric = thawed(model.metric_)
    items = conformed(metric, conformed(model, as_list(X, "X")))
    return gate.chances(items, winners, as_measure(metric))


class _Symbols:
    """The symbols of some items end to end, and what comes before each."""

    def __init__(self, items: Encoded, book: dict[Hashable, int]) -> None:
        self.count, self.owners, self._ways = len(items), items.owners, items.chains(LONGEST)
        if isinstance(items, Records):  # each field starts afresh, as another may be missing
            [(before, steps)], fields = self._ways, np.searchsorted(items.starts, items.codes)
            self._ways = [(np.where(fields[before] == fields, before, -1), steps)]
        self.plain = renumber(items, book).astype(np.uint64)
        self.ends = np.ones(len(self.plain), bool)  # of a sequence, or the leaves of a tree
        for before, _ in self._ways[:1]:
            self.ends[before[before >= 0]] = False
        self.marked = 2 * self.plain + self.ends

    def contexts(self) -> Iterator[Array]:
        """Yield a hash of ever more of what comes before each symbol, starting with nothing."""
        yield (contexts := np.zeros_like(self.plain))
        for earlier in chain.from_iterable(zip_longest(*(self._walk(*w) for w in self._ways))):
            if earlier is not None:
                yield (contexts := _joined(contexts, earlier))

    def _walk(self, before: Array, steps: int) -> Iterator[Array]:
        earlier = self.plain
        for _ in range(steps):
            yield (earlier := np.append(earlier, np.uint64(0))[before])


class _Chain:
    """How often each symbol follows each context in some items."""

    def __init__(self, items: Encoded) -> None:
        self._book: dict[Hashable, int] = {}
        self.items, self._known = items, (known := _Symbols(items, self._book))
        self._share = 1 / len(np.unique(known.plain))  # of any symbol, before the counts
        self._ending = (known.ends.sum() + 1) / (len(known.ends) + 2)
        count = partial(np.unique, return_counts=True)
        self._tables = [(count(c), count(_joined(c, known.marked))) for c in known.contexts()]

    def left_out(self) -> tuple[Array, Array]:
        """Return the best concentration for each order, and each item's evidence from the rest."""
        known, concentrations = self._known, []
        guesses = [self._share * self._of_ends(known)]
        for contexts in known.contexts():
            total, same = (
                _repeats(keys) - _repeats(_joined(keys, known.owners))
                for keys in (contexts, _joined(contexts, known.marked))
            )
            tried = _smoothed(same, total, guesses[-1], CONCENTRATIONS[:, None])
            best = np.log(tried).sum(axis=1).argmax()
            concentrations.append(CONCENTRATIONS[best])
            guesses.append(tried[best].copy())
        return np.array(concentrations), self._evidence(known, guesses)

    def evidence(self, items: Encoded, concentrations: Array) -> Array:
        """Return the log-odds of each item under the chain, against each kind of junk."""
        new = _Symbols(items, self._book.copy())  # as threads may share the book
        guesses = [self._share * self._of_ends(new)]
        orders = zip(new.contexts(), self._tables, concentrations, strict=False)
        for contexts, (of_contexts, of_pairs), concentration in orders:
            same = _look_up(_joined(contexts, new.marked), *of_pairs)
            total = _look_up(contexts, *of_contexts)
            guesses.append(_smoothed(same, total, guesses[-1], concentration))
        return self._evidence(new, guesses)

    def _evidence(self, symbols: _Symbols, guesses: list[Array]) -> Array:
        """Junk has random symbols, or shuffled ones, or repeats its own symbols or their pairs."""
        junk, ends = [np.log(guesses[0]), np.log(guesses[1])], np.log(self._of_ends(symbols))
        junk += [ends + self._from_itself(symbols, c) for c in islice(symbols.contexts(), 2)]
        junk += junk[-1:] * (_KINDS - len(junk))  # the nodes of a graph have no pairs
        real = np.log(guesses[-1])
        return np.column_stack([np.bincount(symbols.owners, real - j, symbols.count) for j in junk])

    def _from_itself(self, symbols: _Symbols, contexts: Array) -> Array:
        """Share out an item's log-probability under a chain that learns from that item alone."""
        contexts = _joined(contexts, symbols.owners)
        total, same = _repeats(contexts), _repeats(_joined(contexts, symbols.plain))
        of_same = gammaln(same + self._share) - gammaln(self._share)
        return of_same / same - gammaln(total + 1) / total

    def _of_ends(self, symbols: _Symbols) -> Array:
        return np.where(symbols.ends, self._ending, 1 - self._ending)


def _joined(first: Array, second: Array) -> Array:
    return (first ^ (first >> np.uint64(29))) * _MIX + second.astype(np.uint64) + np.uint64(1)


def _repeats(keys: Array) -> Array:
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[which]


def _look_up(keys: Array, known: Array, counts: Array) -> Array:
    places = np.searchsorted(known, keys) % len(known)
    return np.where(known[places] == keys, counts[places], 0)


def _smoothed(same: Array, total: Array, guesses: Array, concentration: Any) -> Array:
    return (same + concentration * guesses) / (total + concentration)
