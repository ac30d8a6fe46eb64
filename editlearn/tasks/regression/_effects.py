"""What each symbol adds to a number, and the views of items that follow from that."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeCV

from ...classify.auto._views import Edits, Grams, Measure, Places, View
from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._engine import Engine
from ...core._items import in_order
from ...core._state import Axes, is_number, is_vector, needed, stored
from ...runtime._arrays import Array

_SYMBOLS = 300  # the commonest, which have effects
_LEAST_EDIT = 1.0  # beside differences of effect, which are 2 on average
_REACH, _PRIOR_ITEMS = 500, 5


@stored(
    symbols=needed("symbols", list),
    values=needed("values", is_vector, "s"),
    intercept=needed("intercept", is_number),
)
class Effects(NamedTuple):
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
        common = np.argsort(-tally, kind="stable")[: min(_SYMBOLS, np.count_nonzero(tally))]
        symbols = in_order(items.symbols[k] for k in common)
        if not symbols or len(y) < 2:
            return cls([], np.zeros(0), float(y.mean()))
        model = RidgeCV(np.geomspace(0.01, 1e4, 13)).fit(_amounts(items, symbols).toarray(), y)
        return cls(symbols, model.coef_, float(model.intercept_))

    def predict(self, items: Encoded) -> Array:
        """Add up the effects of each item's symbols."""
        return _amounts(items, self.symbols) @ self.values + self.intercept

    def costs(self) -> EditCosts:
        """Return costs under which an edit is the dearer the more it changes the number."""
        values = np.r_[0.0, 2 * self.values / (np.abs(self.values).sum() or 1) * len(self.values)]
        matrix = np.abs(values[:, None] - values) + _LEAST_EDIT * (1 - np.eye(len(values)))
        return EditCosts(self.symbols, matrix, unknown=_LEAST_EDIT + 2)

    def against(self, engine: Engine, landmarks: Encoded, n_jobs: int | None) -> Measure:
        """Prepare to measure items against some landmarks."""
        known = self.predict(landmarks)
        return lambda items, n_jobs: (self.predict(items)[:, None] - known) ** 2


def views(
    engine: Engine, items: Encoded, references: list[Any], y: Array, n_jobs: int | None
) -> Iterator[tuple[str, View | Effects]]:
    """Yield the views that suit some items, fitted to their numbers. The first is the `Effects`."""
    effects = Effects.fit(items, y)
    yield "sum of effects", effects
    yield "learned costs", Edits(effects.costs(), engine.has_sums)
    yield "unit costs", Edits(UNIT, False)
    yield "short runs", Grams()
    places = {"aligned places": Places(references, UNIT, 0, np.zeros(0))}
    if engine.has_offsets:
        reach = min(int(np.median(items.sizes)), _REACH)
        places["offsets"] = Places([], UNIT, reach, np.zeros(0))
    residuals = y - effects.predict(items)
    for name, view in places.items() if engine.has_places else ():
        columns = view.read(engine, items, {}, n_jobs).T
        yield name, view._replace(weights=np.array([_gain(c, residuals) for c in columns]))


def _gain(symbols: Array, y: Array) -> float:
    """Return how much the mean of the other items with the same symbol lowers the squared error."""
    others = np.bincount(symbols)[symbols] - 1 + _PRIOR_ITEMS
    guesses = (np.bincount(symbols, y)[symbols] - y) / others
    return max(float(y @ y - np.sum((y - guesses) ** 2)), 0.0)


def _amounts(items: Encoded, symbols: list[Hashable]) -> sparse.csr_array:
    columns = {symbol: k for k, symbol in enumerate(symbols)}
    found = np.array([-1, *(columns.get(symbol, -1) for symbol in items.symbols)])[items.codes]
    known = found >= 0
    entries = items.amounts[known], (items.owners[known], found[known])
    return sparse.csr_array(entries, (len(items), len(symbols)))
