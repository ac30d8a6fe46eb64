"""The scores of records, which add up those of their fields."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, cast

import numpy as np

from .._errors import InputError
from ..core._codebook import Codebook
from ..core._costs import UNIT, EditCosts
from ..core._counts import Counts
from ..core._encoded import Encoded
from ..core._prices import table_of, typical_edit
from ..core._scorer import (
    LowerBound,
    MappingScorer,
    Operations,
    PricedSums,
    Scorer,
    ScriptScorer,
    SumScorer,
)
from ..core._table import EMPTY, lookup_all
from ..core._wrappers import Wrapper
from ..runtime._arrays import Array
from ..strings._engine import StringEngine
from ._bounds import joined_bound
from ._encoding import NUMBER, Records, by_field

TEXT = StringEngine(None)
_UNCHECKED = 0.1  # of an edit: little, but enough that only equal records are 0 apart


class NumberDistances(ScriptScorer, SumScorer):
    """A numeric field: a match, and ``ln(1 + |a - b|)`` deletions if a is larger, else insertions.

    That is a metric, and it grows slowly enough for years and prices to stand beside text.
    """

    pair_speed = 1e12

    def __init__(self, sources: Records, targets: Records, k: int, costs: EditCosts) -> None:
        super().__init__(sources, targets)
        self._k, self._values = k, (sources.values(k), targets.values(k))
        self.costs = costs = costs if by_field(costs) else UNIT
        book = Codebook(costs)
        self._code = code = book.code((k, NUMBER))
        for symbol in book.refused:
            raise book.refusal(symbol, "A record", "")
        edits = np.array([[code, code, EMPTY], [code, EMPTY, code]])
        self.match, self.delete, self.insert = lookup_all(table_of(costs), *edits)

    @property
    def is_symmetric(self) -> bool:
        return self.sources is self.targets and self.delete == self.insert

    def pairs(self, first: Array, second: Array) -> Array:
        deleted, inserted = self._gaps(first, second)
        price = np.where(deleted > 0, self.delete, np.where(inserted > 0, self.insert, 0.0))
        return self.match + price * (deleted + inserted)

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        weights = np.ones(len(first)) if weights is None else weights
        edits, code = np.zeros((len(self.costs.alphabet) + 1,) * 2), self._code
        if code < len(edits):
            edits[code, code] = weights.sum()
            edits[code, EMPTY], edits[EMPTY, code] = (
                weights @ g for g in self._gaps(first, second)
            )
        return self.pairs(first, second), Counts(edits)

    def operations(self, first: Array, second: Array) -> Operations:
        """Return the match, and the nearest whole number of gaps."""
        times = np.concatenate([np.ones(len(first)), *self._gaps(first, second)]).round()
        kind, pair = np.divmod(np.repeat(np.arange(len(times)), times.astype(int)), len(first) or 1)
        return Operations(pair, *(np.where(kind == gap, EMPTY, self._code) for gap in (2, 1)))

    def frozen(self, costs: EditCosts) -> NumberDistances:
        """Return the same edits under other costs."""
        return NumberDistances(self.sources, self.targets, self._k, costs)  # type: ignore[arg-type]

    def _gaps(self, first: Array, second: Array) -> tuple[Array, Array]:
        excess = self._values[0][first] - self._values[1][second]
        return np.log1p(np.maximum(excess, 0)), np.log1p(np.maximum(-excess, 0))


class WhereKnown(Wrapper):
    """One field, of which a missing value is no evidence.

    If the source lacks it, all values are alike. If only the target does, it is halfway between an
    equal value and an unrelated one: were it free, the emptiest record would be nearest to all.
    """

    def __init__(self, inner: Any, sources: Records, targets: Records, k: int) -> None:
        super().__init__(inner)
        self._field = sources, targets, k
        self._lacks = sources.lack(k), targets.lack(k)
        self._unchecked = _UNCHECKED * typical_edit(inner.costs)
        if isinstance(inner, NumberDistances):
            self._halfway = np.full(len(sources), inner.match + inner.delete)
        else:
            self._halfway = TEXT.gap_costs(inner.sources, inner.costs, insert=False) / 2

    def block_speed(self) -> float:
        return self.inner.block_speed()

    def pairs(self, first: Array, second: Array) -> Array:
        return self._mend(self.inner.pairs(first, second), first, second)

    def rescore(self, first: Array, second: Array) -> Array:
        return self._mend(self.inner.rescore(first, second), first, second)

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        self.inner.block(rows, columns, out)
        out[:] = self._mend(out, (rows, None), columns)

    def frozen(self, costs: EditCosts) -> WhereKnown:
        """Return the same edits under other costs."""
        return WhereKnown(self.inner.frozen(costs), *self._field)  # type: ignore[attr-defined]

    def _mend(self, scores: Array, first: Any, second: Any) -> Array:
        ours, theirs = self._lacks[0][first], self._lacks[1][second]
        scores = np.where(theirs, self._halfway[first], scores)
        return np.where(ours, self._unchecked * ~theirs, scores)


class Fields(MappingScorer, ScriptScorer, SumScorer):
    """The sum of a scorer for each field. It can answer whatever those can."""

    def __init__(
        self, sources: Encoded, targets: Encoded, parts: Sequence[Any], costs: EditCosts
    ) -> None:
        super().__init__(sources, targets)
        self.parts, self.costs = parts, costs
        self.pair_speed = min((part.pair_speed for part in parts), default=Scorer.pair_speed)

    @property
    def is_symmetric(self) -> bool:
        return self.sources is self.targets and all(part.is_symmetric for part in self.parts)

    def lower_bounds(self) -> list[LowerBound]:
        sources, targets = cast(Records, self.sources), cast(Records, self.targets)
        bounds, halved = {}, {k for k, p in enumerate(self.parts) if isinstance(p, WhereKnown)}
        for k, part in enumerate(self.parts if all(self.shape) else []):
            field = part.inner if k in halved else part
            found = [] if k in halved and sources.lack(k).any() else field.lower_bounds()
            if found and found[0].priced is field:
                bounds[k] = found[0]
            elif isinstance(field, PricedSums):  # which may be negative
                return []
        joined = joined_bound(sources, targets, bounds, halved) if bounds else None
        return [joined] if joined else []

    def admit(self, first: Array, second: Array) -> None:
        for part in self.parts:
            part.admit(first, second)

    def block_speed(self) -> float:
        return min((part.block_speed() for part in self.parts), default=self.pair_speed)

    def pairs(self, first: Array, second: Array) -> Array:
        return sum((part.pairs(first, second) for part in self.parts), np.zeros(len(first)))

    def rescore(self, first: Array, second: Array) -> Array:
        return sum((part.rescore(first, second) for part in self.parts), np.zeros(len(first)))

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        out[:] = 0
        for part in self.parts:
            out += part.new_block(rows, columns, out.dtype)

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        found = [part.expected_counts(first, second, weights) for part in self.parts]
        return reduce(add, (scores for scores, _ in found)), reduce(add, (c for _, c in found))

    def operations(self, first: Array, second: Array) -> Operations:
        found = (part.operations(first, second) for part in self.parts)
        return Operations(*map(np.concatenate, zip(*found, strict=True)))

    def frozen(self, costs: EditCosts) -> Fields:
        if by_field(costs) != by_field(self.costs):
            raise InputError("To learn on records, give costs of (field number, symbol).")
        return Fields(self.sources, self.targets, [p.frozen(costs) for p in self.parts], costs)

    def partners(self, first: Array, second: Array) -> Array:
        raise InputError("Records are aligned field by field. Use edit_script, or pass one field.")
