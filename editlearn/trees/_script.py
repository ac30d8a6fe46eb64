"""The script of two trees."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..core._scorer import PricedScorer
from ..core._script import EditOperation, EditScript, ends_of
from ..core._table import EMPTY, lookup_all
from ..runtime._arrays import Array
from ._flat import Flat
from ._tree import Tree


@dataclass(frozen=True)
class TreeOperation(EditOperation):
    """An operation on a node. `n_children` is how many children it ends with; 0 if deleted."""

    n_children: int


@dataclass(frozen=True)
class Move(EditOperation):
    """A node goes elsewhere with all that is under it. It has its match or substitution too."""

    @property
    def kind(self) -> Literal["move"]:
        return "move"

    def __str__(self) -> str:
        places = f"from {self.source_index} to {self.target_index}"
        return f"move {self.source!r} {places} (cost {self.cost:g})"


class TreeScript(EditScript):
    """The script of any one-to-one mapping of two trees, in the preorder of the target.

    A deletion or a move comes where its node was. `moves` has the cost of each node that moves.
    """

    def __init__(
        self,
        a: Tree,
        b: Tree,
        scorer: PricedScorer,
        partners: Array,
        moves: Mapping[int, float] | None = None,
    ) -> None:
        moves, kept = moves or {}, np.flatnonzero(partners >= 0)
        origins = np.full(len(b), -1)
        origins[partners[kept]] = kept
        gone = np.union1d(np.flatnonzero(partners < 0), np.fromiter(moves, int))
        order = np.argsort(
            np.r_[np.arange(len(b)), _left_behind(a._sizes, partners, moves)[gone]], kind="stable"
        )
        sources = np.r_[origins, gone][order]
        targets = np.r_[np.arange(len(b)), partners[gone]][order]
        prices = lookup_all(
            scorer.table,
            scorer.source_codes[np.append(scorer.sources.codes, EMPTY)[sources]],
            scorer.target_codes[np.append(scorer.targets.codes, EMPTY)[targets]],
        )
        children = [*np.bincount(b.parents[1:], minlength=len(b)).tolist(), 0]
        columns = sources, targets, prices, (order >= len(b)) & (targets >= 0)
        super().__init__(
            Move(*ends_of(a.labels, i, b.labels, j), moves[i])
            if is_move
            else TreeOperation(*ends_of(a.labels, i, b.labels, j), price, children[j])
            for i, j, price, is_move in zip(*(each.tolist() for each in columns), strict=True)
        )
        self._source, self._target = a, b

    @property
    def source_span(self) -> tuple[int, int]:
        return 0, len(self._source)

    @property
    def target_span(self) -> tuple[int, int]:
        return 0, len(self._target)

    def apply(self, source: Any) -> Tree:
        if source != self._source:
            raise self._wrong_source(source)
        flat, awaited = Flat(), []
        for step in self:
            if isinstance(step, TreeOperation) and step.target_index is not None:
                flat.open(step.target)
                awaited.append(step.n_children)
                while awaited and not awaited[-1]:
                    flat.close()
                    awaited.pop()
                    if awaited:
                        awaited[-1] -= 1
        return Tree._from_flat(flat)

    def repriced(self, costs: Mapping[EditOperation, float]) -> TreeScript:
        """Return the script with other costs for some of its operations."""
        script = copy(self)
        script._operations = tuple(
            replace(step, cost=costs[step]) if step in costs else step for step in self
        )
        return script

    def _html(self) -> str:
        from ..display._html import outlines

        return outlines(self, (self._source.parents, self._target.parents))


def _left_behind(sizes: Array, partners: Array, moves: Mapping[int, float]) -> Array:
    """Return the partner of the last node before each that did not leave it, or -1."""
    found, last = [], -1
    moved: list[tuple[int, int]] = []  # where each open subtree ends, and `last` before it
    for node, partner in enumerate(partners.tolist()):
        while moved and moved[-1][0] <= node:
            last = moved.pop()[1]
        found.append(last)
        if node in moves:
            moved.append((node + sizes[node], last))
        last = last if partner < 0 else partner
    return np.array(found)
