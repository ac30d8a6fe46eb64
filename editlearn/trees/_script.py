"""The script of two trees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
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
        x = scorer.source_codes[np.append(scorer.sources.codes, EMPTY)[sources]]
        y = scorer.target_codes[np.append(scorer.targets.codes, EMPTY)[targets]]
        self._source, self._target, self._ends = a, b, (sources, targets)
        self._prices = lookup_all(scorer.table, x, y)
        self._is_move = (order >= len(b)) & (targets >= 0)
        self._prices[self._is_move] = [moves[i] for i in sources[self._is_move].tolist()]
        self._edited = np.flatnonzero((x != y) | self._is_move)

    def _made(self, steps: Array | slice) -> tuple[EditOperation, ...]:
        """Make some of the operations. Those of a large tree take longer than its diff."""
        a, b = self._source.labels, self._target.labels
        children = [*np.bincount(self._target.parents[1:], minlength=len(b)).tolist(), 0]
        columns = (each[steps].tolist() for each in (*self._ends, self._prices, self._is_move))
        return tuple(
            Move(*ends_of(a, i, b, j), price)
            if is_move
            else TreeOperation(*ends_of(a, i, b, j), price, children[j])
            for i, j, price, is_move in zip(*columns, strict=True)
        )

    @cached_property
    def _operations(self) -> tuple[EditOperation, ...]:  # type: ignore[override]
        return self._made(slice(None))

    @cached_property
    def edits(self) -> tuple[EditOperation, ...]:
        return self._made(self._edited)

    @property
    def cost(self) -> float:
        return float(np.cumsum(self._prices)[-1])  # in order, as the kernels add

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
        """Return the script with other costs for some of its edits."""
        script = object.__new__(type(self))
        vars(script).update(
            {k: v for k, v in vars(self).items() if k not in ("edits", "_operations")}
        )
        script._prices = self._prices.copy()
        script._prices[self._edited] = [costs.get(step, step.cost) for step in self.edits]
        return script

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TreeScript) and (self._source, *self) == (other._source, *other)

    __hash__ = EditScript.__hash__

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
