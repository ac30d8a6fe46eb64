"""The script of two documents: the change as a person would name it, or else the cheapest."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from .._engines import engine_for
from .._errors import InputError, InputTypeError, TooLargeError, brief
from ..core._costs import EditCosts, check_costs
from ..core._options import Options
from ..core._script import EditScript
from ..core._table import EMPTY, lookup_all
from ..runtime._advice import option
from ..runtime._arrays import Array
from ..trees._engine import TreeEngine
from ..trees._script import TreeScript
from ..trees._tree import Tree
from ._anchors import anchor, drop_coincidences, pair_leftovers
from ._gaps import settle
from ._matching import Matching
from ._version import Book, Version

# The plain recurrence's cells that are within reach: a minute's worth for an exact script, and
# some seconds' to check that one with moves is the cheaper.
_REACH, _REACH_BESIDE_MOVES = 1e10, 2e9


def diff(
    a: Any,
    b: Any,
    costs: EditCosts | None = None,
    *,
    exact: bool = False,
    moves: bool | None = None,
    key: str | Iterable[str] | None = None,
    unordered: bool | str | Iterable[str] = False,
    method: str | None = None,
) -> EditScript:
    """Return the change from one document to another, as a person would name it.

    Subtrees move, for the mean of what deleting and inserting their root cost. In XML, HTML and
    JSON, a node is replaced only by one of its own kind, an attribute only by one of its name, and
    records are paired by the field that identifies them. The time is near linear at any size.

    Parameters
    ----------
    a, b : pathlib.Path, Tree or sequence
        A path is read as the command reads it, so that all that can change its meaning counts;
        ``Tree.from_xml(text, faithful=True)`` does that for a text. The options are for trees.
    costs : EditCosts, optional
    exact : bool, default=False
        Return the cheapest ordered script, as `edit_script` does. Two large trees that differ
        much are then refused.
    moves : bool, optional
        Whether subtrees may move. They do unless `exact` or `method` is given, and False is the
        same as `exact`.
    key : str or collection of str, optional
        The name of the attribute, child element or JSON key that identifies a record, in place of
        the one that is found. Records are then paired if their keys are equal, and never otherwise.
    unordered : bool, str or collection of str, default=False
        Ignore the order of children: everywhere, or in the elements and JSON arrays of these names.
    method : {"general", "selkow", "unordered"}, optional
        The exact distance to use. With `moves` or `key`, it settles what lies between anchors.

    Returns
    -------
    EditScript
        ``apply(a)`` gives `b`. A node that moves has an operation of the kind "move".

    Examples
    --------
    >>> from editlearn import Tree
    >>> a, b = map(Tree.from_brackets, ["{r{a{x}{y}}{b{z}{w}{v}}}", "{r{b{z}{w}{v}}{a{x}{y}}}"])
    >>> print(diff(a, b))
    move 'a' from 1 to 5 (cost 1)
    >>> diff(a, b, exact=True).cost
    6.0
    """
    if unordered is True and method not in (None, "unordered"):
        raise InputError(
            f"{option('unordered', True)} is a method of its own; leave out the other."
        )
    is_set = unordered is True or method == "unordered"
    names = _names("unordered", None if isinstance(unordered, bool) else unordered)
    keys, costs = _names("key", key), check_costs(costs)
    if exact and (moves or keys):
        other = option("moves", True) if moves else option("key")
        raise InputError(f"An exact script has no moves or keys. Leave out {other}, or exact.")
    if isinstance(a, os.PathLike) and isinstance(b, os.PathLike):
        from ._reading import DocumentReader

        a, b = (document.item for document in DocumentReader().read(os.fspath(a), os.fspath(b)))
    options = Options("unordered" if is_set and isinstance(a, Tree) else method)
    engine = engine_for({"a": [a], "b": [b]}, options)
    if not isinstance(engine, TreeEngine):
        if moves or keys or names or is_set:
            raise InputError("Moves, keys and free order are for trees, such as XML or JSON.")
        return engine.script(a, b, costs)

    pair, exact = _Trees(a, b, engine, costs), is_exact(exact, moves, keys, method)
    if exact and not names and (found := pair.exact(_REACH)) is not None:
        return pair.script(found)
    book: Book = {}
    old, new = (Version.of(tree, is_set or names).canonical(book) for tree in (a, b))
    matching = Matching(old, new, keys)
    if keys and not (matching.a.keys or matching.b.keys):
        _warn(f"Nothing in either document has the key {_listed(keys)}.")
    if names and not any(old.unordered + new.unordered):
        _warn(f"Nothing in either document is named {_listed(names)}.")
    best = pair.complete(matching, options.method)
    if exact and best.cost:
        found = pair.in_order(best, Version.of(b, names), _REACH, math.inf) if names else None
        if found is None:
            way = f"Leave out {option('exact', True)}"
            raise TooLargeError(
                f"Trees of {len(a):,} and {len(b):,} nodes that differ this much are too large for "
                f"the cheapest script. {way}, or add {option('moves', True)} to a method or model."
            )
        return pair.script(found)
    if best.cost and not (keys or matching.has_kinds):
        found = pair.in_order(best, Version.of(b, names), _REACH_BESIDE_MOVES, best.cost)
        if found is not None and found.cost < best.cost:
            return pair.script(found)
    return pair.script(best)


def is_exact(exact: bool, moves: bool | None, key: object, method: str | None) -> bool:
    """Tell whether some options of `diff` ask for the cheapest script."""
    return exact or not (key or (method is None if moves is None else moves))


class _Mapping(NamedTuple):
    cost: float
    partners: Array
    moves: dict[int, float]


class _Trees:
    """Two trees under some costs, and the ways to map one onto the other."""

    def __init__(self, a: Tree, b: Tree, engine: TreeEngine, costs: EditCosts) -> None:
        self.a, self.b, self.engine, self.costs = a, b, engine, costs
        scorer = engine.distances(engine.encode([a], "a"), engine.encode([b], "b"), costs)
        self.scorer, self.table = scorer, scorer.table
        self.x = scorer.source_codes[scorer.sources.codes]
        self.y = scorer.target_codes[scorer.targets.codes]

    def script(self, mapping: _Mapping) -> TreeScript:
        return TreeScript(self.a, self.b, self.scorer, mapping.partners, mapping.moves)

    def gaps(self, sources: Array, targets: Array) -> Array:
        """Return what it costs to delete some nodes and to insert others, which broadcast."""
        deleted = lookup_all(self.table, self.x[sources], EMPTY)
        return deleted + lookup_all(self.table, EMPTY, self.y[targets])

    def savings(self, sources: Array, targets: Array) -> Array:
        """Return the share of the `gaps` that substitutions save."""
        with np.errstate(invalid="ignore", divide="ignore"):
            costs = lookup_all(self.table, self.x[sources], self.y[targets])
            return np.where(costs > 0, np.nan_to_num(1 - costs / self.gaps(sources, targets)), 1)

    def priced(self, partners: Array, moves: Any = ()) -> _Mapping:
        inserted, moved = np.ones(len(self.b) + 1, bool), np.array(moves, int)
        inserted[partners] = False
        prices = self.gaps(moved, partners[moved]) / 2
        edits = (
            lookup_all(self.table, self.x, np.append(self.y, EMPTY)[partners]).sum()
            + lookup_all(self.table, EMPTY, self.y[inserted[:-1]]).sum()
        )
        return _Mapping(
            edits + prices.sum(), partners, dict(zip(moved.tolist(), prices.tolist(), strict=True))
        )

    def exact(self, reach: float, at_most: float = math.inf) -> _Mapping | None:
        """Return the cheapest mapping, unless it is out of reach or known to cost too much."""
        partners = self.scorer.mapping_within(reach, at_most)
        return None if partners is None else self.priced(partners)

    def in_order(
        self, guide: _Mapping, b: Version, reach: float, at_most: float
    ) -> _Mapping | None:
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
        found = _Trees(self.a, b.tree, self.engine, self.costs).exact(reach, at_most)
        return found and found._replace(partners=np.append(b.origins, -1)[found.partners])

    def complete(self, m: Matching, method: str | None) -> _Mapping:
        """Complete a matching."""
        a, b = m.a.version.origins, m.b.version.origins
        anchor(m)
        drop_coincidences(m)
        settle(m, lambda xs, ys: self.savings(a[xs, None], b[ys]), method)
        drop_coincidences(m)
        pair_leftovers(m)
        drop_coincidences(m)
        changed = [(x, y) for x, y in m.containers.items() if m.a.labels[x] != m.b.labels[y]]
        xs, ys = np.array([pair for pair in changed if pair[0] >= 0], int).reshape(-1, 2).T
        for x in xs[self.savings(a[xs], b[ys]) < 0].tolist():
            if m.a.partners[x] >= 0:
                m.release(x)
        partners = np.empty(len(a), np.int64)
        partners[a] = np.append(b, -1)[m.partners]
        return self.priced(partners, a[m.moves()])


def _names(argument: str, given: str | Iterable[str] | None) -> Collection[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
    if given is not None and not all(isinstance(name, str) for name in names):
        raise InputTypeError(f"{argument} takes a name or a list of names, not {brief(given)}.")
    return frozenset(name.removeprefix("@") for name in names if name is not None)


def _listed(names: Collection[str]) -> str:
    return " or ".join(map(repr, sorted(names)))


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
