"""The engine for records, which hands each field to that for sequences."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._errors import Place
from ..core._costs import EditCosts
from ..core._encoded import Encoded
from ..core._engine import Engine
from ..core._record import Record, as_record, is_record
from ..core._scorer import Scorer
from ..core._script import EditOperation, EditScript
from ..runtime._arrays import Array
from ..strings._encoding import symbols_of
from ._encoding import Records, by_field, common_kinds
from ._scorers import TEXT, Fields, NumberDistances, WhereKnown


@dataclass(frozen=True)
class FieldOperation(EditOperation):
    """An operation within the `field` of that number, from whose start its indices count."""

    field: int

    def __str__(self) -> str:
        return f"field {self.field}: {super().__str__()}"


class RecordScript(EditScript):
    """The scripts of the fields, one after another. A number or a missing field takes one step."""

    def __init__(self, source: Record, target: Record, operations: list[FieldOperation]) -> None:
        super().__init__(operations)
        self._source, self._target = source, target

    @property
    def cost(self) -> float:
        total = 0.0
        for _, steps in groupby(self._operations, lambda step: vars(step)["field"]):
            total += np.cumsum([step.cost for step in steps])[-1]  # as the kernels round
        return float(total)

    def apply(self, source: Any) -> Record:
        if not is_record(source) or as_record(source) != self._source:
            raise self._wrong_source(source)
        return self._target


@dataclass(frozen=True)
class RecordEngine(Engine):
    """The sum of the distances of the fields."""

    skips_missing: bool  # or else a missing field is empty, which keeps distances symmetric
    has_places = False

    def encode(self, items: list[Any], name: str) -> Records:
        return Records.of(items, name)

    def distances(
        self, sources: Any, targets: Any, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> Fields:
        return self._each(partial(TEXT.distances, dtype=dtype), sources, targets, costs)

    def fixed_scripts(self, sources: Any, targets: Any, costs: EditCosts) -> Fields:
        return self._each(TEXT.fixed_scripts, sources, targets, costs)

    def sums(self, sources: Any, targets: Any, costs: EditCosts, end_cost: float) -> Fields:
        return self._each(partial(TEXT.sums, end_cost=end_cost), sources, targets, costs)

    def gap_costs(self, items: Any, costs: EditCosts, *, insert: bool) -> Array:
        total = np.zeros(len(items))
        for k, kind in enumerate(items.kinds):
            if kind == "a number":
                prices = NumberDistances(items, items, k, costs)
                price = prices.insert if insert else prices.delete
                total += price * np.log1p(np.abs(items.values(k))) if price < np.inf else price
            else:
                total += TEXT.gap_costs(items.field(k, costs), costs, insert=insert)
        return total

    def script(self, a: Any, b: Any, costs: EditCosts) -> RecordScript:
        a, b, only = as_record(a), as_record(b), np.zeros(1, np.intp)
        parts = self.distances(self.encode([a], "a"), self.encode([b], "b"), costs).parts
        steps, are_own = [], by_field(costs)
        for k, part in enumerate(parts):
            if isinstance(part, NumberDistances | WhereKnown):
                ours, theirs = (None if side[k] in ("", ()) else side[k] for side in (a, b))
                i, j = (None if value is None else 0 for value in (ours, theirs))
                if (cost := float(part.pairs(only, only)[0])) or (i, j) != (None, None):
                    steps.append(FieldOperation(ours, theirs, i, j, cost, k))
                continue
            x, y = (symbols_of(side[k] or "", Place("a record")) for side in (a, b))
            tokens = ([(k, s) if are_own else s for s in side] for side in (x, y))
            for step in TEXT.script(next(tokens), next(tokens), costs):
                if are_own:
                    step = replace(step, source=_bare(step.source), target=_bare(step.target))
                steps.append(FieldOperation(**vars(step), field=k))
        return RecordScript(a, b, steps)

    def _each(
        self,
        compare: Callable[[Encoded, Encoded, EditCosts], Scorer],
        sources: Records,
        targets: Records,
        costs: EditCosts,
    ) -> Fields:
        parts: list[Scorer] = []
        for k, kind in enumerate(common_kinds(sources, targets)):
            if kind == "a number":
                parts.append(NumberDistances(sources, targets, k, costs))
            else:
                x = sources.field(k, costs)
                y = x if targets is sources else targets.field(k, costs)
                parts.append(compare(x, y, costs))
            if self.skips_missing and (sources.lack(k).any() or targets.lack(k).any()):
                parts[k] = WhereKnown(parts[k], sources, targets, k)
        return Fields(sources, targets, parts, costs)


def _bare(symbol: Any) -> Any:
    return None if symbol is None else symbol[1]
