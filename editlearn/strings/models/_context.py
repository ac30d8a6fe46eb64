"""Rules of several symbols, swaps, and costs by the reference's neighbours and position."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from ..._errors import InputError
from ...core._context import ANCHORS
from ...core._costs import EditCosts
from ...core._encoded import Encoded, offsets_of
from ...core._options import FreeEnds
from ...core._prices import codes_of, context_in, table_of
from ...core._scorer import LowerBound, PricedScorer, SumScorer
from ...core._table import EMPTY, Table, lookup_all
from ...runtime._arrays import Array
from ...runtime._limits import check_memory
from ...runtime._threads import checkpoint, run_one, stop_flag
from .._encoding import CodedPairs, Strings
from .._script import Steps
from ..rules import _rules
from ..rules._rule_bounds import plain_bound
from ..rules._rules import END, START, Rules
from ..weighted import _partners
from ..weighted._lane_tables import Lanes, Sides
from ._base import EditModel
from ._linear import LinearModel

_MOST_ENTRIES = 2**25  # of a table of source symbols by contexts
_MOST_DENSE = 2**20  # entries of a trie, which is else searched by halves


class ContextModel(EditModel):
    """Without rules it is the plain recurrence, in which each context is a symbol of its own."""

    pair_speed = 1e8

    def __init__(self, costs: EditCosts, free_ends: FreeEnds | None) -> None:
        super().__init__(costs, free_ends)
        self._free = 0  # as bits, which the rules' anchors are too
        if free_ends and free_ends.start:
            self._free |= START
        if free_ends and free_ends.end:
            self._free |= END
        self.rules = compile_rules(costs)

    def distance(self, x: Array, y: Array, code_count: int) -> float:
        xs, ys = (Strings(each, np.array([0, len(each)])) for each in (x, y))
        only = np.zeros(1, np.intp)
        work = partial(self.distances, CodedPairs(xs, ys, only, only, code_count))
        return float(run_one(work, len(x) * len(y) / self.pair_speed)[0])

    def distances(self, pairs: CodedPairs) -> Array:
        found = _rules.distances(self.rules, *pairs.arrays, self._free, stop_flag())
        checkpoint()
        return found

    def trace(self, x: Array, y: Array, code_count: int) -> Steps:
        what = f"The script of {len(x):,} and {len(y):,} symbols, under costs with context,"
        check_memory(24.0 * len(x) * len(y), what, "Align smaller parts, or ask for the distance.")
        steps, start, end = run_one(
            lambda: _rules.trace(self.rules, x, y, self._free, stop_flag()),
            len(x) * len(y) / self.pair_speed,
        )
        checkpoint()
        lengths, prices = steps[::-1, :2].astype(np.int64), steps[::-1, 2].copy()
        places = np.where(lengths > 0, np.cumsum(lengths, axis=0) - lengths + (0, start), -1)
        changes = np.append(x, -1)[places[:, 0]] != np.append(y, -2)[places[:, 1]]
        for k in np.flatnonzero(lengths.max(axis=1, initial=0) > 1):
            (i, j), (m, n) = places[k], lengths[k]
            changes[k] = not np.array_equal(x[i : i + m], y[j : j + n])
        return Steps(places, prices, changes, (start, end), lengths)

    def partners(self, pairs: CodedPairs) -> Array:
        context, codes = context_in(self.costs), np.arange(pairs.code_count)
        too_large = pairs.widths.sum() * len(codes) > _MOST_ENTRIES or np.any(
            pairs.heights * pairs.widths > _MOST_ENTRIES
        )
        if context.changes is None or context.has_rules or self.free_ends or too_large:
            return super().partners(pairs)
        # Each symbol of the targets gets a row of costs. As rows, they break ties as `trace` does.
        ys = Encoded("", (), *pairs.ys).take(pairs.second)
        symbols, features = features_of(ys, codes, context.changes.shape)
        table = Table.dense(self._prices(symbols, features, codes), 0.0)
        rows = Strings(np.arange(1, len(symbols) + 1, dtype=np.int32), ys.offsets)
        job = rows, pairs.xs, np.arange(len(ys)), pairs.first, table
        theirs = _partners.partners(*job, None, None)
        starts, (kept,) = offsets_of(pairs.heights), np.nonzero(theirs >= 0)
        ours, owners = np.full(starts[-1], -1), ys.owners[kept]
        ours[starts[owners] + theirs[kept]] = kept - ys.offsets[owners]
        return ours

    def lanes(self, sides: Sides, dtype: DTypeLike) -> Lanes | None:
        changes = context_in(self.costs).changes
        if changes is None or context_in(self.costs).has_rules:
            return None
        contexts, symbols, features = _in_context(sides.targets, sides.target_codes, changes.shape)
        if len(sides.source_codes) * len(symbols) > _MOST_ENTRIES:
            return None
        matrix = self._prices(symbols, features, sides.source_codes).T
        given = _ContextSides(**vars(replace(sides, targets=contexts)), costs=matrix)
        return LinearModel(self.costs, self.free_ends).lanes(given, dtype)

    def lower_bound(self, scorer: PricedScorer) -> LowerBound | None:
        bound = plain_bound(scorer, self.rules)
        return bound and bound._replace(free_ends=self.free_ends)

    def sums(self, sources: Encoded, targets: Encoded, end_cost: float) -> SumScorer:
        raise InputError("Rules and context have no sum over alignments.")

    def _prices(self, symbols: Array, features: Array, sources: Array) -> Array:
        """Return what it costs to delete some `sources`, and to make each symbol from them."""
        changes = np.pad(self.rules.changes, [(0, 1)] * 3)  # zeros for symbols outside the alphabet
        changes = np.moveaxis(changes[np.minimum(sources, len(changes) - 1)], 0, 2).copy()
        targets = np.arange(symbols.max(initial=0) + 1)[:, None]
        matrix = lookup_all(self.rules.table, sources, targets)[np.r_[EMPTY, symbols]]
        for feature in features:
            matrix[1:] += changes[np.minimum(symbols, len(changes) - 1), feature]
        matrix[EMPTY, EMPTY] = 0.0
        return np.maximum(matrix, 0.0, out=matrix)


@dataclass(frozen=True)
class _ContextSides(Sides):
    costs: Array = field(kw_only=True)

    def matrix(self) -> Array:
        return self.costs.T if self.swapped else self.costs


def features_of(items: Encoded, codes: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the code and the three features of each symbol; one past the last stands for none."""
    size, none, symbols = shape[0], shape[2], codes[items.codes].astype(np.int64)
    lengths = items.sizes[items.owners]
    places = np.arange(len(symbols)) - items.offsets[items.owners]
    before = np.where(places > 0, np.roll(symbols, 1), EMPTY)
    after = np.where(places < lengths - 1, np.roll(symbols, -1), EMPTY)
    features = [np.where(before < size, before, none), np.where(after < size, size + after, none)]
    return symbols, np.array([*features, 2 * size + places * (none - 2 * size) // lengths])


def _in_context(
    items: Encoded, codes: Array, shape: tuple[int, ...]
) -> tuple[Encoded, Array, Array]:
    """Give each symbol in each context a code, with what `features_of` gives for each code."""
    symbols, features = features_of(items, codes, shape)
    keys = np.ravel_multi_index((*features, symbols), (*[shape[2] + 1] * 3, codes.max() + 1))
    distinct, own = np.unique(keys, return_inverse=True)
    firsts = np.empty(len(distinct), np.intp)
    firsts[own] = np.arange(len(own))
    contexts = replace(items, symbols=range(len(firsts)), codes=(own + 1).astype(np.int32))  # type: ignore[arg-type]
    return contexts, symbols[firsts], features[:, firsts]


def compile_rules(costs: EditCosts) -> Rules:
    """Return costs for the kernels."""
    context = context_in(costs)
    if "tries" not in context.compiled:
        (sources, ours), (targets, theirs) = (
            _trie([codes_of(costs)[symbol] for symbol in rule[side]] for rule in context.rules)  # type: ignore[attr-defined]
            for side in (0, 1)
        )
        order = np.argsort(ours, kind="stable")
        context.compiled["order"] = order
        context.compiled["tries"] = (
            sources,
            targets,
            offsets_of(np.bincount(ours, minlength=len(sources.starts))),
            theirs[order],
            np.array([ANCHORS.index(rule.anchor) for rule in context.rules], np.int64)[order],
            np.array([*context.rules.values()], float)[order],
            max((len(rule.target) for rule in context.rules), default=0),
        )
    changes = np.zeros((0, 0, 0)) if context.changes is None else context.changes
    return Rules(table_of(costs), changes, context.swap, *context.compiled["tries"])


def _trie(sides: Iterable[list[int]]) -> tuple[Table, Array]:
    """Read sides backwards. Return the next node by (node, code), and the node of each side."""
    edges: dict[tuple[int, int], int] = {}
    ends = []
    for side in sides:
        node = 0
        for code in reversed(side):
            node = edges.setdefault((node, code), len(edges) + 1)
        ends.append(node)
    rows, codes, nodes = (
        np.array(sorted((*k, v) for k, v in edges.items()), np.int64).reshape(-1, 3).T
    )
    starts = np.searchsorted(rows, np.arange(len(edges) + 2))
    width = codes.max(initial=0) + 1
    core = np.zeros((len(edges) + 1, width) if len(edges) * width < _MOST_DENSE else (0, 0))
    if core.size:
        core[rows, codes] = nodes
    table = Table(core, starts, codes.copy(), nodes.astype(float), 0.0, 0.0)
    return table, np.array(ends, np.int64)
