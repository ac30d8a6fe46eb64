"""What each symbol adds to a number, and the views of items that follow from that."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeCV

from ...classify.rules._views import Edits, Grams, Places, Prepared, View
from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._items import in_order
from ...core._state import Axes, is_number, is_vector, needed, stored
from ...learners._supervision import Supervision
from ...runtime._arrays import Array
from ._constants import EFFECT_RIDGES, LEAST_EDIT, SYMBOLS


@stored(
    symbols=needed("symbols", list),
    values=needed("values", is_vector, "s"),
    intercept=needed("intercept", is_number),
)
@dataclass(eq=False)
class Effects(View):
    """A ridge regression on the counts of symbols. As a view, it compares its predictions."""

    symbols: list[Hashable]
    values: Array
    intercept: float

    def _check_stored(self, axes: Axes) -> None:
        axes["s"] = len(self.symbols)

    @classmethod
    def fit(cls, items: Encoded, y: Array) -> Effects:
        """Fit, with the ridge that predicts each item best without it."""
        tally = np.bincount(items.codes, minlength=len(items.symbols) + 1)[1:]
        common = np.argsort(-tally, kind="stable")[: min(SYMBOLS, np.count_nonzero(tally))]
        symbols = in_order(items.symbols[k] for k in common)
        if not symbols or len(y) < 2:
            return cls([], np.zeros(0), float(y.mean()))
        model = RidgeCV(EFFECT_RIDGES).fit(_amounts(items, symbols).toarray(), y)
        return cls(symbols, model.coef_, float(model.intercept_))

    def predict(self, items: Encoded) -> Array:
        """Add up the effects of each item's symbols."""
        return _amounts(items, self.symbols) @ self.values + self.intercept

    def costs(self) -> EditCosts:
        """Return costs under which an edit is the dearer the more it changes the number."""
        values = np.r_[0.0, 2 * self.values / (np.abs(self.values).sum() or 1) * len(self.values)]
        matrix = np.abs(values[:, None] - values) + LEAST_EDIT * (1 - np.eye(len(values)))
        return EditCosts(self.symbols, matrix, unknown=LEAST_EDIT + 2)

    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Prepared:
        known = self.predict(landmarks)
        return lambda items: (self.predict(items)[:, None] - known) ** 2


def views(
    data: Supervision, effects: Effects, residuals: Array, references: list[Any]
) -> Iterator[tuple[str, View]]:
    """Yield the views that suit some items, fitted to what the effects leave of their numbers."""
    yield "sum of effects", effects
    yield "learned costs", Edits(effects.costs(), data.engine.has_sums)
    yield "unit costs", Edits(UNIT, False)
    yield "short runs", Grams()
    for name, view in Places.of(data.engine, data.sources, references, UNIT):
        yield (
            name,
            view.for_numbers(view.read(data.engine, data.sources, {}, data.n_jobs), residuals),
        )


def _amounts(items: Encoded, symbols: list[Hashable]) -> sparse.csr_array:
    columns = {symbol: k for k, symbol in enumerate(symbols)}
    found = np.array([-1, *(columns.get(symbol, -1) for symbol in items.symbols)])[items.codes]
    known = found >= 0
    entries = items.amounts[known], (items.owners[known], found[known])
    return sparse.csr_array(entries, (len(items), len(symbols)))
