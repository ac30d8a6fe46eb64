"""The script of two trees."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core._scorer import PricedScorer
from ..core._script import EditOperation, EditScript
from ..core._table import EMPTY, lookup_all
from ..runtime._arrays import Array
from ._flat import Flat
from ._tree import Tree


@dataclass(frozen=True)
class TreeOperation(EditOperation):
    """An operation on a node. `n_children` is how many children it ends with; 0 if deleted."""

    n_children: int


class TreeScript(EditScript):
    """The script of two trees, in the preorder of both."""

    def __init__(self, a: Tree, b: Tree, scorer: PricedScorer, partners: Array) -> None:
        # A mapping keeps the preorder, so it is an alignment of the two lists of nodes.
        steps, j = [], 0
        for i, partner in enumerate([*partners.tolist(), len(b)]):
            steps += [(-1, inserted) for inserted in range(j, partner)]
            steps.append((i, partner))
            j = max(j, partner + 1)
        sources, targets = np.array(steps[:-1]).T
        prices = lookup_all(
            scorer.table,
            scorer.source_codes[np.append(scorer.sources.codes, EMPTY)[sources]],
            scorer.target_codes[np.append(scorer.targets.codes, EMPTY)[targets]],
        )
        children = [*np.bincount(b.parents[1:], minlength=len(b)).tolist(), 0]
        super().__init__(
            TreeOperation(*EditOperation._ends(a.labels, i, b.labels, j), price, children[j])
            for (i, j), price in zip(steps, prices.tolist(), strict=False)
        )
        self._source = a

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

    def _html(self) -> str:
        from ..display._html import outlines

        return outlines(self, (self._source.parents, self.apply(self._source).parents))
