"""A collection of items as flat arrays."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ._costs import Codebook
from ._table import EMPTY, Array


@dataclass(frozen=True, eq=False)
class Encoded:
    """Items as codes plus offsets: item k is ``codes[offsets[k]:offsets[k + 1]]``.

    Code c stands for ``symbols[c - 1]``. The codes are the collection's own, so that it is
    encoded once whatever costs it meets; `translate` relates them to those of some costs.
    """

    name: str  # how errors refer to item k: name.format(k)
    symbols: tuple[Hashable, ...]
    codes: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> Array:
        """The number of symbols in each item."""
        return np.diff(self.offsets)

    def span(self, index: int) -> slice:
        """Return where one item lies in `codes`."""
        return slice(self.offsets[index], self.offsets[index + 1])

    def take(self, indices: Array) -> Self:
        """Return the chosen items, with the same symbols and codes."""
        sizes = self.sizes[indices]
        offsets = offsets_of(sizes)
        positions = np.arange(offsets[-1]) + np.repeat(self.offsets[indices] - offsets[:-1], sizes)
        return self._select(positions, offsets)

    def _select(self, positions: Array, offsets: Array) -> Self:
        return replace(self, codes=self.codes[positions], offsets=offsets)

    def _content(self, index: int) -> Hashable:
        return self.codes[self.span(index)].tobytes()

    @cached_property
    def originals(self) -> Array:
        """For each item, the index of the first item that equals it."""
        first: dict[Hashable, int] = {}
        return np.array([first.setdefault(self._content(k), k) for k in range(len(self))], np.intp)

    def totals(self, values: Array) -> Array:
        """Sum ``values[code]`` over each item."""
        owners = np.repeat(np.arange(len(self)), self.sizes)
        return np.bincount(owners, values[self.codes], len(self)).astype(float)

    def translate(self, book: Codebook) -> Array:
        """Return the book's code for each of ours, refusing symbols that have no price."""
        codes = np.concatenate([[EMPTY], book.codes(self.symbols)], dtype=np.int32)
        for symbol in book.refused[:1]:
            position = int(np.argmax(self.codes == self.symbols.index(symbol) + 1))
            item = int(np.searchsorted(self.offsets, position, side="right")) - 1
            place = f" at position {position - self.offsets[item]}"
            raise book.refusal(symbol, self.name.format(item), place)
        return codes


def offsets_of(sizes: Array) -> Array:
    """Return where items of these sizes start when laid end to end, and where the last ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets
