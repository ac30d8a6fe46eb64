"""A collection of items as flat arrays."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from .._errors import Place
from ..runtime._arrays import Array, firsts_of, owners_of
from ..runtime._jit import kernel, scalar_kernel
from ..runtime._tiled import Reusable
from ._costs import Codebook
from ._table import EMPTY


@dataclass(frozen=True, eq=False)
class Encoded(Reusable):
    """Items as codes plus offsets: item k is ``codes[offsets[k]:offsets[k + 1]]``.

    Code c stands for ``symbols[c - 1]``. The codes are the collection's own, so that it is
    encoded once whatever costs it meets; `translate` relates them to those of some costs.
    """

    name: str  # how errors refer to the items, such as "X[{}]"
    symbols: tuple[Hashable, ...]
    codes: Array
    offsets: Array

    part: ClassVar[str] = "position"  # what errors call a place within an item

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # no caches

    @cached_property
    def sizes(self) -> Array:
        """The number of symbols in each item."""
        return np.diff(self.offsets)

    @cached_property
    def largest(self) -> Array:
        """The index of the largest item, in an array that is empty if there is none."""
        return np.argmax(self.sizes, keepdims=True) if len(self) else np.zeros(0, np.intp)

    @property
    def longest(self) -> int:
        """The size of the largest item."""
        return int(self.sizes[self.largest].sum())

    @cached_property
    def extents(self) -> Array:
        """The sizes, and a few cells more for what a pair takes to set up."""
        return self.sizes + 4.0

    @property
    def owners(self) -> Array:
        """The item that each code belongs to."""
        return owners_of(self.offsets)

    @property
    def amounts(self) -> Array:
        """How much of its symbol each code stands for."""
        return np.ones(len(self.codes))

    def chains(self, longest: int) -> list[tuple[Array, int]]:
        """List the ways to walk along the items, for runs of up to `longest` symbols.

        Each is the position before every symbol, or -1, and the longest run that suits it.
        """
        positions = np.arange(len(self.codes))
        return [(np.where(positions > self.offsets[self.owners], positions - 1, -1), longest)]

    def span(self, index: int) -> slice:
        """Return where one item lies in `codes`."""
        return slice(self.offsets[index], self.offsets[index + 1])

    def item(self, index: int) -> Array:
        """Return the codes of one item."""
        return self.codes[self.span(index)]

    def spell(self, codes: Array) -> list[Any]:
        """Return the symbols that some of our codes stand for."""
        return [self.symbols[code - 1] for code in codes.tolist()]

    def take(self, indices: Array) -> Self:
        """Return the chosen items, with the same symbols and codes."""
        return self.stretches(self.offsets[indices], self.sizes[indices])

    def stretches(self, starts: Array, sizes: Array) -> Self:
        """Return runs of `codes` as items. Only sequences may be cut within an item."""
        offsets = offsets_of(sizes)
        positions = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)
        return self._select(positions, offsets)

    def _select(self, positions: Array, offsets: Array) -> Self:
        return replace(self, codes=self.codes[positions], offsets=offsets)

    def _content(self, index: int) -> Hashable:
        return self.item(index).tobytes()

    @cached_property
    def originals(self) -> Array:
        """For each item, the index of the first item that equals it."""
        return firsts_of(map(self._content, range(len(self))))

    def totals(self, values: Array, chosen: Array | None = None) -> Array:
        """Sum ``values[code]`` over each item, or over each of those chosen."""
        chosen = np.arange(len(self)) if chosen is None else np.array(chosen, np.intp)
        return _totals(self.codes, self.offsets, chosen, np.array(values, float))

    def occurrences(self, chosen: Array, weights: Array) -> Array:
        """Count each code in the chosen items, where item ``chosen[k]`` counts ``weights[k]``."""
        counts = np.zeros(len(self.symbols) + 1)
        _count(
            self.codes, self.offsets, np.array(chosen, np.intp), np.array(weights, float), counts
        )
        return counts

    def translate(self, book: Codebook) -> Array:
        """Return the book's code for each of ours, refusing symbols that have no price."""
        codes = np.concatenate([[EMPTY], book.codes(self.symbols)], dtype=np.int32)
        for symbol in book.refused[:1]:
            raise book.refusal(symbol, *self.locate(self.symbols.index(symbol) + 1))
        return codes

    def locate(self, code: int) -> tuple[Place, str]:
        """Name the item in which a code first occurs, and the place."""
        position = int(np.argmax(self.codes == code))
        item = int(np.searchsorted(self.offsets, position, side="right")) - 1
        return Place(self.name, item), f" at {self.part} {position - self.offsets[item]}"


def number_symbols(items: Iterable[Iterable[Hashable]]) -> tuple[tuple[Hashable, ...], Array]:
    """Return the distinct symbols of some items, and the codes of all their symbols end to end."""
    book: dict[Hashable, int] = {}
    codes = [book.setdefault(symbol, len(book) + 1) for item in items for symbol in item]
    return tuple(book), np.array(codes, np.int32)


def offsets_of(sizes: Array) -> Array:
    """Return where items of these sizes start when laid end to end, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


# These two run at every step of EM, where NumPy's versions would keep the other threads waiting.
@scalar_kernel(lambda codes, offsets, chosen, _: np.sum(offsets[chosen + 1] - offsets[chosen] + 2))
def _totals(codes: Array, offsets: Array, chosen: Array, values: Array) -> Array:
    totals = np.empty(len(chosen))
    for k in range(len(chosen)):
        total = 0.0
        for position in range(offsets[chosen[k]], offsets[chosen[k] + 1]):
            total += values[codes[position]]
        totals[k] = total
    return totals


@kernel
def _count(codes: Array, offsets: Array, chosen: Array, weights: Array, counts: Array) -> None:
    for k in range(len(chosen)):
        for position in range(offsets[chosen[k]], offsets[chosen[k] + 1]):
            counts[codes[position]] += weights[k]
