"""The script of two documents: exact where that can be had, and with moves on request."""

from __future__ import annotations

import math
import warnings
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._engines import engine_for
from ..core._costs import EditCosts, check_costs
from ..core._errors import InputError, InputTypeError, brief
from ..core._options import Options
from ..core._script import EditScript
from ..core._table import EMPTY, lookup_all
from ..runtime._advice import option
from ..runtime._arrays import Array
from ..trees._engine import TreeEngine
from ..trees._script import TreeScript
from ..trees._tree import Tree
from ._anchors import anchor, drop_coincidences, move_leftovers
from ._gaps import settle
from ._matching import Matching
from ._sides import Book, Side

# The plain recurrence's cells that are within reach: a minute's worth for an exact script, and
# some seconds' to check that one with moves is the cheaper.
_REACH, _REACH_BESIDE_MOVES = 1e10, 2e9


def diff(
    a: Any,
    b: Any,
    costs: EditCosts | None = None,
    *,
    moves: bool = False,
    key: str | Iterable[str] | None = None,
    unordered: bool | str | Iterable[str] = False,
    method: str | None = None,
) -> EditScript:
    """Return a short script that turns one document into another, whatever their size.

    With no options it is `edit_script`, except that two trees too large and unlike for that get
    a warning and a script with moves.

    Parameters
    ----------
    a, b : Tree or sequence
        The options are for trees.
    costs : EditCosts, optional
    moves : bool, default=False
        Let a subtree move, for the mean of what deleting and inserting its root cost. The script
        is found in near-linear time, and need not be the cheapest with moves. It costs no more
        than the exact one without them, wherever that takes only seconds to find.
    key : str or collection of str, optional
        The name of the attribute, child element or JSON key that identifies a record. Records are
        then paired if their keys are equal, and never otherwise. It implies `moves`.
    unordered : bool, str or collection of str, default=False
        Ignore the order of children: everywhere, as ``method="unordered"`` does, or in the
        elements and JSON arrays of these names.
    method : {"general", "selkow", "unordered"}, optional
        The exact distance to use.

    Returns
    -------
    EditScript
        ``apply(a)`` gives `b`. A node that moves has an operation of the kind "move".

    Examples
    --------
    >>> from editlearn import Tree
    >>> a, b = map(Tree.from_brackets, ["{r{a{x}{y}}{b{z}{w}{v}}}", "{r{b{z}{w}{v}}{a{x}{y}}}"])
    >>> print(diff(a, b, moves=True))
    move 'a' from 1 to 5 (cost 1)
    >>> diff(a, b).cost
    6.0
    """
    if unordered is True and method not in (None, "unordered"):
        raise InputError(
            f"{option('unordered', True)} is a method of its own; leave out the other."
        )
    is_set = unordered is True or method == "unordered"
    names = _names("unordered", None if isinstance(unordered, bool) else unordered)
    keys, costs = _names("key", key), check_costs(costs)
    are_trees = isinstance(a, Tree)
    engine = engine_for(
        {"a": [a], "b": [b]}, Options("unordered" if is_set and are_trees else method)
    )
    if not isinstance(engine, TreeEngine):
        if moves or keys or names or is_set:
            raise InputError("Moves, keys and free order are for trees, such as XML or JSON.")
        return engine.script(a, b, costs)
    pair = _Pair(a, b, engine, costs)
    if not (moves or keys or names) and (exact := pair.exact(_REACH)) is not None:
        return pair.script(exact)

    book: Book = {}
    sides = [Side.of(tree, is_set or names).canonical(book) for tree in (a, b)]
    matching = Matching(sides[0], sides[1], keys)
    if keys and not (matching.a.keys or matching.b.keys):
        _warn(f"Nothing in either document has the key {_listed(keys)}.")
    if names and not any(sides[0].unordered + sides[1].unordered):
        _warn(f"Nothing in either document is named {_listed(names)}.")
    best = pair.with_moves(matching)
    if keys:
        return pair.script(best)
    if moves or names:
        reach, at_most = (_REACH_BESIDE_MOVES, best.cost) if moves else (_REACH, math.inf)
        exact = pair.in_order(best, Side.of(b, names), reach, at_most)
        if exact is not None and exact.cost <= at_most:
            return pair.script(exact)
    if not moves:
        _warn(
            f"Trees of {len(a):,} and {len(b):,} nodes that differ this much are too large for "
            "the cheapest script. This one may move subtrees, and may not be the cheapest; "
            f"{option('moves', True)} gives it at once."
        )
    return pair.script(best)


class _Mapping(NamedTuple):
    cost: float
    partners: Array
    moves: dict[int, float]


class _Pair:
    """Two trees under some costs, and the ways to map one onto the other."""

    def __init__(self, a: Tree, b: Tree, engine: TreeEngine, costs: EditCosts) -> None:
        self.a, self.b, self.engine, self.costs = a, b, engine, costs
        self.scorer = engine.distances(engine.encode([a], "a"), engine.encode([b], "b"), costs)

    def script(self, mapping: _Mapping) -> TreeScript:
        return TreeScript(self.a, self.b, self.scorer, mapping.partners, mapping.moves)

    def priced(self, partners: Array, moves: Any = ()) -> _Mapping:
        scorer, table = self.scorer, self.scorer.table
        x = scorer.source_codes[scorer.sources.codes]
        y = np.append(scorer.target_codes[scorer.targets.codes], EMPTY)
        inserted, moved = np.setdiff1d(np.arange(len(self.b)), partners), np.array(moves, int)
        prices = (
            lookup_all(table, x[moved], EMPTY) + lookup_all(table, EMPTY, y[partners[moved]])
        ) / 2
        edits = (
            lookup_all(table, x, y[partners]).sum() + lookup_all(table, EMPTY, y[inserted]).sum()
        )
        return _Mapping(
            edits + prices.sum(), partners, dict(zip(moved.tolist(), prices.tolist(), strict=True))
        )

    def exact(self, reach: float, at_most: float = math.inf) -> _Mapping | None:
        """Return the cheapest mapping, unless it is out of reach or known to cost too much."""
        partners = self.scorer.mapping_within(reach, at_most)
        return None if partners is None else self.priced(partners)

    def in_order(self, guide: _Mapping, b: Side, reach: float, at_most: float) -> _Mapping | None:
        """Return the `exact` mapping, once the sets of children in `b` are in a guide's order."""
        if not any(b.unordered):
            return self.exact(reach, at_most)
        ranks, kept = np.full(len(self.b), -1), np.flatnonzero(guide.partners >= 0)
        ranks[guide.partners[kept]] = kept
        for node in np.flatnonzero(b.unordered).tolist():  # a new child follows its elder sibling
            last = -1
            for child in b.children(node):
                ranks[child] = last = last if ranks[child] < 0 else ranks[child]
        b = b.sorted(ranks.__getitem__)
        found = _Pair(self.a, b.tree, self.engine, self.costs).exact(reach, at_most)
        return found and found._replace(partners=np.append(b.origins, -1)[found.partners])

    def with_moves(self, matching: Matching) -> _Mapping:
        """Complete a matching."""
        anchor(matching)
        drop_coincidences(matching)
        settle(matching, self.engine, self.costs)
        move_leftovers(matching)
        a, b = matching.a.side.origins, matching.b.side.origins
        partners = np.empty(len(a), np.int64)
        partners[a] = np.append(b, -1)[matching.partners]
        return self.priced(partners, a[matching.moves()])


def _names(argument: str, given: str | Iterable[str] | None) -> Collection[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
    if given is not None and not all(isinstance(name, str) for name in names):
        raise InputTypeError(f"{argument} takes a name or a list of names, not {brief(given)}.")
    return frozenset(name.removeprefix("@") for name in names if name is not None)


def _listed(names: Collection[str]) -> str:
    return " or ".join(map(repr, sorted(names)))


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
