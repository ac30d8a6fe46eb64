"""Both strands of nucleotides: each score is the better of a source and its reverse complement."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._errors import InputError, brief
from ..core._costs import UNIT, EditCosts
from ..core._counts import Counts
from ..core._encoded import Encoded
from ..core._engine import Engine
from ..core._scorer import LowerBound, MappingScorer, Operations, Scorer, ScriptScorer, SumScorer
from ..core._script import EditScript
from ..core._wrappers import Wrapper
from ..runtime._advice import advice
from ..runtime._arrays import Array
from ._contains import ContainsEngine
from ._encoding import Texts
from ._engine import StringEngine
from ._nucleotides import GAP_SIGNS, PARTNERS, UNKNOWN_BASES

_COMPLEMENTS: dict[Any, str] = {sign: sign for sign in GAP_SIGNS + UNKNOWN_BASES} | PARTNERS


def reverse_complement(sources: Encoded, targets: Encoded) -> Encoded:
    """Return the other strand of each source.

    A pairs with U in a source that has U and no T. A source with neither goes by the targets.
    """
    book: dict[Hashable, int] = {}
    ends = sources.offsets[:-1] + sources.offsets[1:] - 1
    codes = sources.codes[np.repeat(ends, sources.sizes) - np.arange(len(sources.codes))]

    def hold(base: str) -> Array:
        is_base = np.array([0, *(symbol in base for symbol in map(str, sources.symbols))])
        return sources.totals(is_base) > 0 if is_base.any() else np.zeros(len(sources), bool)

    seen = {str(symbol).upper() for symbol in targets.symbols}
    is_rna = hold("Uu") | ("U" in seen and "T" not in seen)
    count = len(sources.symbols) + 1
    if is_rna.any():
        codes = codes + count * np.repeat(is_rna & ~hold("Tt"), sources.sizes)
    renumbered = np.zeros(2 * count, np.int32)
    for used in np.flatnonzero(np.bincount(codes)).tolist():
        in_rna, code = divmod(used, count)
        other = _COMPLEMENTS[sources.symbols[code - 1]]
        other = other.replace("T", "U").replace("t", "u") if in_rna else other
        renumbered[used] = book.setdefault(other, len(book) + 1)
    name = sources.name + ", reversed and complemented,"
    return replace(sources, name=name, symbols=tuple(book), codes=renumbered[codes])


class BothStrands(Wrapper):
    """The lesser of two scorers, for the forward and the reverse strand. A tie goes forward."""

    inner: Any

    def __init__(self, forward: Scorer, reverse: Scorer) -> None:
        super().__init__(forward)
        self.reverse: Any = reverse
        self.pair_speed /= 2

    def lower_bounds(self) -> list[LowerBound]:
        forward, reverse = self.inner.lower_bounds(), self.reverse.lower_bounds()
        return forward + reverse if forward and reverse else []

    def block_speed(self) -> float:
        return self.inner.block_speed() / 2

    def pairs(self, first: Array, second: Array) -> Array:
        return np.minimum(self.inner.pairs(first, second), self.reverse.pairs(first, second))

    def rescore(self, first: Array, second: Array) -> Array:
        return np.minimum(self.inner.rescore(first, second), self.reverse.rescore(first, second))

    def block(self, rows: slice, columns: slice, out: Array) -> None:
        self.inner.block(rows, columns, out)
        self.reverse.block(rows, columns, other := np.empty_like(out))
        np.minimum(out, other, out=out)

    def are_reversed(self, first: Array, second: Array) -> Array:
        """Mark the pairs whose reverse strand is the better."""
        return self.reverse.pairs(first, second) < self.inner.pairs(first, second)


class StrandDistances(BothStrands, MappingScorer):
    """The edit distance."""

    def partners(self, first: Array, second: Array) -> Array:
        turned, sizes = self.are_reversed(first, second), self.sources.sizes[first]
        partners, of_turned = np.empty(sizes.sum(), np.int64), np.repeat(turned, sizes)
        partners[~of_turned] = self.inner.partners(first[~turned], second[~turned])
        # Backwards twice: the pairs come in order, and each from the end of its reverse strand.
        backwards = first[turned][::-1].copy(), second[turned][::-1].copy()
        partners[of_turned] = self.reverse.partners(*backwards)[::-1]
        return partners

    def frozen(self, costs: EditCosts) -> StrandScripts:
        return StrandScripts(self.inner.frozen(costs), self.reverse.frozen(costs), self)


class StrandScripts(BothStrands, ScriptScorer):
    """Frozen scripts, on the strand that the distance which froze them prefers."""

    def __init__(self, forward: Scorer, reverse: Scorer, distances: BothStrands) -> None:
        super().__init__(forward, reverse)
        self._distances = distances

    block = Scorer.block
    rescore = Scorer.rescore

    def pairs(self, first: Array, second: Array) -> Array:
        turned, scores = self._distances.are_reversed(first, second), np.empty(len(first))
        for scorer, own in ((self.inner, ~turned), (self.reverse, turned)):
            scores[own] = scorer.pairs(first[own], second[own])
        return scores

    def operations(self, first: Array, second: Array) -> Operations:
        turned, parts = self._distances.are_reversed(first, second), []
        for scorer, own in ((self.inner, ~turned), (self.reverse, turned)):
            steps = scorer.operations(first[own], second[own])
            parts.append(steps._replace(pair=np.flatnonzero(own)[steps.pair]))
        return Operations(*map(np.concatenate, zip(*parts, strict=True)))


class StrandSums(BothStrands, SumScorer):
    """The sum over the alignments of the likelier strand."""

    def expected_counts(
        self, first: Array, second: Array, weights: Array | None = None
    ) -> tuple[Array, Counts]:
        weights = np.ones(len(first)) if weights is None else weights
        turned, scores, counts = self.are_reversed(first, second), np.empty(len(first)), []
        for scorer, own in ((self.inner, ~turned), (self.reverse, turned)):
            scores[own], found = scorer.expected_counts(first[own], second[own], weights[own])
            counts.append(found)
        return scores, counts[0] + counts[1]


class StrandEngine(Engine):
    """Runs an engine for sequences on both strands."""

    has_gap_open = True
    is_reversible = has_places = False

    def __init__(self, one_strand: StringEngine | ContainsEngine) -> None:
        self._one, self.has_sums = one_strand, one_strand.has_sums
        self.partial_side = one_strand.partial_side

    def encode(self, items: list[Any], name: str) -> Encoded:
        encoded = self._one.encode(items, name)
        foreign = [code for code, s in enumerate(encoded.symbols, 1) if s not in _COMPLEMENTS]
        if foreign:
            code = encoded.codes[np.isin(encoded.codes, foreign).argmax()]
            item, where = encoded.locate(code)
            raise InputError(
                item,
                f" has {brief(encoded.symbols[code - 1])}{where}, which is no nucleotide and has "
                "no complement. Both strands are for DNA and RNA; compare other items on one"
                + advice(".", ", with --strand forward."),
            )
        return encoded

    def strands(self, sources: Encoded, targets: Encoded) -> list[Encoded]:
        return [sources, reverse_complement(sources, targets)]

    def distances(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, dtype: DTypeLike = np.float64
    ) -> StrandDistances:
        compare = partial(self._one.distances, costs=costs, dtype=dtype)
        return StrandDistances(*on_both(compare, sources, targets))

    def gap_costs(self, items: Encoded, costs: EditCosts, *, insert: bool) -> Array:
        return self._one.gap_costs(items, costs, insert=insert)

    def script(self, a: Any, b: Any, costs: EditCosts) -> EditScript:
        scorer = self.distances(self.encode([a], "a"), self.encode([b], "b"), costs)
        if not scorer.are_reversed(*np.zeros((2, 1), np.intp))[0]:
            return self._one.script(a, b, costs)
        other = scorer.reverse.sources
        symbols = other.spell(other.codes)
        reverse = "".join(symbols) if isinstance(other, Texts) else symbols
        return self._one.script(reverse, b, costs).on_reverse_of(a)

    def fixed_scripts(self, sources: Encoded, targets: Encoded, costs: EditCosts) -> StrandScripts:
        unit = self.distances(sources, targets, UNIT)
        strands = unit.inner, unit.reverse
        forward, reverse = (self._one.fixed_scripts(s.sources, targets, costs) for s in strands)
        return StrandScripts(forward, reverse, unit)

    def sums(
        self, sources: Encoded, targets: Encoded, costs: EditCosts, end_cost: float
    ) -> StrandSums:
        compare = partial(self._one.sums, costs=costs, end_cost=end_cost)
        return StrandSums(*on_both(compare, sources, targets))

    def banded(self, sums: Any) -> StrandSums:
        return StrandSums(self._one.banded(sums.inner), self._one.banded(sums.reverse))


def on_both(
    compare: Callable[[Encoded, Encoded], Scorer], sources: Encoded, targets: Encoded
) -> tuple[Scorer, Scorer]:
    """Return a scorer for each strand of the sources."""
    return compare(sources, targets), compare(reverse_complement(sources, targets), targets)
