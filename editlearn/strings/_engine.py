"""The engine for text and token sequences."""

from __future__ import annotations

import weakref
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._errors import Place
from ..core._codebook import Codebook
from ..core._costs import EditCosts, check_costs
from ..core._encoded import Encoded
from ..core._engine import Draws, Engine
from ..core._options import FreeEnds
from ..core._prices import context_in
from ..core._scorer import SumScorer
from ..core._table import EMPTY
from ..runtime._arrays import Array
from ..runtime._threads import run_here
from ._encoding import encode, kind_of, number_text, rebuild, symbols_of, warn_of_tokens
from ._scorers import Distances
from ._script import StringScript
from .models import model_for
from .sums._banded_sums import BandedSums
from .unit._fixed_scorer import FixedScripts
from .unit._shortcut import WordRoute

_A, _B = Place("a"), Place("b")
_LONG_ASCII, _LONG_TEXT = 300, 20_000  # beyond these lengths NumPy encodes faster than a loop

word_routes: dict[int, WordRoute] = {}  # by the id of the costs, which is the quickest key


class StringEngine(Engine):
    """Edit distances between sequences."""

    has_context = has_gap_open = has_offsets = True

    def __init__(self, free_ends: FreeEnds | None) -> None:
        self._free_ends = free_ends
        self.is_reversible = self.is_normalised = self.has_places = free_ends is None
        self.partial_side = "target" if free_ends else None

    def encode(self, items: list[Any], name: str) -> Encoded:
        return encode(items, name)

    def distances(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> Distances:
        return Distances(sources, targets, model_for(costs, self._free_ends), dtype)

    def distance(self, a: Any, b: Any, costs: EditCosts) -> float:
        _, _, x, y, code_count = encode_pair(a, b, costs)
        return model_for(costs, self._free_ends).distance(x, y, code_count)

    def gap_costs(self, items: Encoded, costs: EditCosts, *, insert: bool) -> Array:
        if insert and self._free_ends:  # none of a target need be inserted
            return np.zeros(len(items))
        if context_in(costs).changes is None:
            return super().gap_costs(items, costs, insert=insert)
        # A gap costs more or less by its neighbours.
        nothing, rows = encode([[]], ""), np.arange(len(items))
        if insert:
            return self.distances(nothing, items, costs).pairs(0 * rows, rows)
        return self.distances(items, nothing, costs).pairs(rows, 0 * rows)

    def script(self, a: Any, b: Any, costs: EditCosts) -> StringScript:
        source, target, x, y, code_count = encode_pair(a, b, costs)
        steps = run_here(model_for(costs, self._free_ends).trace, x, y, code_count)
        return StringScript(source, target, steps, kind_of(b))

    def fixed_scripts(self, sources: Encoded, targets: Encoded, costs: EditCosts) -> FixedScripts:
        return FixedScripts(sources, targets, costs, self._free_ends)

    def sums(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, end_cost: float
    ) -> SumScorer:
        return model_for(costs, self._free_ends).sums(sources, targets, end_cost)

    def banded(self, sums: Any) -> SumScorer:
        return BandedSums(sums)

    def transduce(self, item: Any, draws: Draws, name: Place) -> Any:
        output: list[Hashable] = []
        for symbol in symbols_of(item, name):
            output.extend(iter(draws.insertion, None))
            if (replacement := draws.replacement(symbol)) is not None:
                output.append(replacement)
        output.extend(iter(draws.insertion, None))
        kind = kind_of(item)
        is_text = all(isinstance(symbol, str) and len(symbol) == 1 for symbol in output)
        return rebuild(output, kind if is_text or kind is tuple else list)


def add_word_route(costs: object) -> WordRoute | None:
    """Return the short cut for None or some costs, and keep it for as long as those live."""
    if not isinstance(costs, EditCosts | None):
        return None
    route = word_routes[id(costs)] = model_for(check_costs(costs), None).word_route()
    if costs is not None:
        weakref.finalize(costs, word_routes.pop, id(costs), None)
    return route


def encode_pair(
    a: Any, b: Any, costs: EditCosts
) -> tuple[Sequence[Hashable], Sequence[Hashable], Array, Array, int]:
    """Return the symbols of two sequences, the costs' codes for each, and the number of codes."""
    a, b = symbols_of(a, _A), symbols_of(b, _B)
    if isinstance(a, str) or isinstance(b, str):
        other = b if isinstance(a, str) else a
        warn_of_tokens(() if isinstance(other, str) else other, costs)
    book = Codebook(costs)
    return a, b, _codes(a, book, _A), _codes(b, book, _B), len(book)


def _codes(symbols: Sequence[Hashable], book: Codebook, name: Place) -> Array:
    if isinstance(symbols, str) and len(symbols) > (
        _LONG_ASCII if symbols.isascii() else _LONG_TEXT
    ):
        distinct, own_codes = number_text(symbols)
        codes = np.concatenate([[EMPTY], book.codes(distinct)], dtype=np.int32).take(own_codes)
    else:
        codes = book.codes(symbols)
    for symbol in book.refused[:1]:
        raise book.refusal(symbol, name, f" at position {symbols.index(symbol)}")
    return codes
