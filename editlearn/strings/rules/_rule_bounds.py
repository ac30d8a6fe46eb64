"""Plain costs under which no pair is further than under costs with rules and context.

Wherever a rule could apply in a query, the cheapest single edits that do its work are made cheap
enough to add up to no more than the rule. Cheap rules go first, since they often do the work of
dearer ones. Each position of a query is a symbol of its own, and so is its empty symbol, so the
rules of one query do not weaken the bound of another.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core._context import LONGEST_SIDE
from ...core._prices import codes_of, context_in
from ...core._scorer import LowerBound, PricedScorer
from ...core._table import EMPTY, lookup_all
from ...runtime._arrays import Array
from ...runtime._jit import kernel, routine
from .._encoding import Strings
from ._rules import Rules, find_rules

_MOST_ENTRIES = 2**24
_DELETION = 10.0  # its share of a rule: it suits any target, where other edits need one symbol


def plain_bound(scorer: PricedScorer, rules: Rules) -> LowerBound | None:
    """Return the bound, unless its costs would take too much memory."""
    x, size = scorer.sources, scorer.code_count
    own = np.arange(1, len(x.codes) + 1, dtype=np.int32)
    empties = len(own) + np.arange(1, len(x) + 1)
    if is_shared := (len(own) + len(x)) * size > _MOST_ENTRIES:
        own, empties = x.codes, np.full(len(x), EMPTY)
    codes = np.zeros(max(own.max(initial=0), empties.max(initial=0)) + 1, np.int32)
    codes[own] = scorer.source_codes[x.codes]
    if len(codes) * size > _MOST_ENTRIES:
        return None
    matrix = lookup_all(scorer.table, codes[:, None], np.arange(size))
    if known := len(rules.changes):
        groups = np.split(rules.changes, [known, 2 * known], axis=2)
        least = sum(group.min(axis=2, initial=0.0) for group in groups)
        rows = np.flatnonzero(codes < known)
        matrix[rows, :known] = np.maximum(matrix[rows, :known] + least[codes[rows]], 0.0)  # type: ignore[index]
    if (context := context_in(scorer.costs)).has_rules:
        if "sides" not in context.compiled:
            sides = [[codes_of(scorer.costs)[s] for s in rule.target] for rule in context.rules]
            padded = [side + [EMPTY] * (rules.longest - len(side)) for side in sides]
            sides_of_rules = np.array(padded, np.int32).reshape(len(sides), rules.longest)
            context.compiled["sides"] = sides_of_rules[context.compiled["order"]]
        xs = Strings(codes[own], x.offsets)
        _lower(rules, context.compiled["sides"], xs, own, empties, matrix)
    sources = replace(x, symbols=range(len(codes) - 1), codes=own)  # type: ignore[arg-type]
    priced = scorer.repriced(sources, scorer.targets, matrix[:, scorer.target_codes])
    return LowerBound(priced, empties=None if is_shared else empties)


@kernel
def _lower(r: Rules, sides: Array, xs: Strings, own: Array, empties: Array, matrix: Array) -> None:
    """Lower the costs in `matrix`. `own` has the row of each symbol, and `empties` of each item."""
    heads, lengths = np.full(len(r.targets.starts), -1), (sides != EMPTY).sum(axis=1)
    d, steps = (
        np.empty((LONGEST_SIDE + 1, sides.shape[1] + 1)),
        np.empty((2 * LONGEST_SIDE, 2), np.int64),
    )
    for item in range(len(xs.offsets) - 1):
        start, stop, empty = xs.offsets[item], xs.offsets[item + 1], empties[item]
        for i in range(start, stop - 1):
            one, other = (own[i], xs.codes[i + 1]), (own[i + 1], xs.codes[i])
            matrix[one] = min(matrix[one], r.swap / 2)
            matrix[other] = min(matrix[other], r.swap / 2)
        entries = find_rules(r, xs.codes[start:stop], heads).entries
        for entry in entries[np.argsort(r.costs[entries[:, 1]])]:
            rule, m = entry[1], entry[3]
            heads[r.nodes[rule]] = -1
            x, y, n = own[start + entry[2] - m :], sides[rule], lengths[rule]
            for i in range(m + 1):  # the cheapest single edits so far
                for j in range(n + 1):
                    best = np.inf if i or j else 0.0
                    if i:
                        best = min(best, d[i - 1, j] + matrix[x[i - 1], EMPTY])
                    if j:
                        best = min(best, d[i, j - 1] + matrix[empty, y[j - 1]])
                    if i and j:
                        best = min(best, d[i - 1, j - 1] + matrix[x[i - 1], y[j - 1]])
                    d[i, j] = best
            if d[m, n] <= r.costs[rule]:
                continue
            i, j, count = m, n, 0
            while i or j:
                a, b = x[i - 1] if i else empty, y[j - 1] if j else EMPTY
                if i and j and d[i, j] != d[i - 1, j - 1] + matrix[a, b]:
                    is_deleted = d[i, j] == d[i - 1, j] + matrix[a, EMPTY]
                    a, b = a if is_deleted else empty, EMPTY if is_deleted else b
                steps[count, 0], steps[count, 1], count = a, b, count + 1
                i, j = i - (a != empty), j - (b != EMPTY)
            _cap(matrix, steps[:count], r.costs[rule])


@routine
def _cap(matrix: Array, steps: Array, total: float) -> None:
    """Cut some edits down to their shares of one level, at which they add up to `total`."""
    level = 0.0
    for _ in range(len(steps)):
        cheap = shares = 0.0
        for step in steps:
            cost, share = matrix[step[0], step[1]], _DELETION if step[1] == EMPTY else 1.0
            if cost < level * share:
                cheap += cost
            else:
                shares += share
        level = (total - cheap) / max(shares, 1.0)
    for step in steps:
        share = _DELETION if step[1] == EMPTY else 1.0
        matrix[step[0], step[1]] = min(matrix[step[0], step[1]], level * share)
