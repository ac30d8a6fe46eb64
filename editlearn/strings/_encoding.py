"""Sequences as symbols and as codes."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError, InputTypeError, Place, brief
from ..core._costs import EditCosts
from ..core._encoded import Encoded, number_symbols, offsets_of
from ..core._items import is_biopython, is_missing, long_symbol
from ..core._opaque import warn_of_records
from ..core._prices import long_symbol_in
from ..runtime._arrays import Array

_FEW = 64  # under one item in so many is cheaper to pick out than to translate with all the rest


class Strings(NamedTuple):
    """Sequences as kernels take them: string k is ``codes[offsets[k]:offsets[k + 1]]``."""

    codes: Array
    offsets: Array


class CodedPairs(NamedTuple):
    """The pairs of ``xs[first[k]]`` and ``ys[second[k]]``, whose codes are below `code_count`."""

    xs: Strings
    ys: Strings
    first: Array
    second: Array
    code_count: int

    @property
    def arrays(self) -> tuple[Strings, Strings, Array, Array]:
        """The first arguments of every kernel that takes a list of pairs."""
        return self[:4]

    @property
    def heights(self) -> Array:
        """The length of each pair's source."""
        return self.xs.offsets[1:][self.first] - self.xs.offsets[self.first]

    @property
    def widths(self) -> Array:
        """The length of each pair's target."""
        return self.ys.offsets[1:][self.second] - self.ys.offsets[self.second]

    def each(self) -> Iterator[tuple[Array, Array]]:
        """Yield the codes of each pair."""
        (xs, x_starts), (ys, y_starts) = self.xs, self.ys
        for i, j in zip(self.first.tolist(), self.second.tolist(), strict=True):
            yield xs[x_starts[i] : x_starts[i + 1]], ys[y_starts[j] : y_starts[j + 1]]

    def where(self, mask: Array) -> CodedPairs:
        """Return the pairs that a mask marks."""
        return self._replace(first=self.first[mask], second=self.second[mask])

    def by_length(self, long: Array, if_short: Route, if_long: Route) -> Array:
        """Score the pairs that are marked `long` by one route, and the others by another."""
        if not long.any():
            return if_short(self)
        scores = np.empty(len(long))
        scores[long] = if_long(self.where(long))
        if not long.all():
            scores[~long] = if_short(self.where(~long))
        return scores


Route = Callable[[CodedPairs], Array]


class Recoded:
    """A collection in other codes, which `codes` gives for each of its own."""

    def __init__(self, items: Encoded, codes: Array) -> None:
        self._items, self._codes = items, codes

    def pick(self, chosen: Array) -> tuple[Strings, Array]:
        """Return strings that include the chosen ones, and where those are among them."""
        if len(chosen) * _FEW > len(self._items):
            return self._whole, chosen
        some = self._items.take(chosen)  # a few of a large corpus, as in a search
        return Strings(self._codes[some.codes], some.offsets), np.arange(len(chosen))

    @cached_property
    def _whole(self) -> Strings:
        return Strings(self._codes[self._items.codes], self._items.offsets)


class Texts(Encoded):
    """A collection that was given as text, not as tokens."""


def warn_of_tokens(others: Iterable[Hashable], costs: EditCosts) -> None:
    """Warn if text, which is read by character, meets symbols that no character can equal."""
    if (symbol := long_symbol(others)) is not None:
        found, advice = f"the token {brief(symbol)}", "Split the text too."
    elif (symbol := long_symbol_in(costs)) is not None:
        found = f"costs for the symbol {brief(symbol)}"
        advice = "Pass lists of tokens, or price single characters, with None for a gap."
    else:
        return
    warnings.warn(f"Text is compared by character, but here meets {found}. {advice}", stacklevel=5)


def is_sequence(item: object) -> bool:
    """Tell whether an item is of a type that holds a sequence."""
    if isinstance(item, np.ndarray):
        return item.ndim == 1
    return isinstance(item, str | bytes | bytearray | list | tuple) or is_biopython(item)


def symbols_of(item: Any, name: Place) -> Sequence[Hashable]:
    """Return the symbols of a sequence: a `str` for any kind of text, else a list of tokens."""
    if isinstance(item, str):
        return item
    if isinstance(item, bytes | bytearray):
        return item.decode("latin-1")
    if is_biopython(item):
        try:
            return symbols_of(bytes(getattr(item, "seq", item)), name)
        except (TypeError, ValueError):
            raise InputError(name, " is a record without letters; leave it out.") from None
    tokens = item.tolist() if isinstance(item, np.ndarray) else list(item)
    try:
        suspects = any(map(is_missing, set(tokens)))
    except TypeError:
        suspects = True
    for position, token in enumerate(tokens if suspects else ()):
        if is_missing(token):
            raise InputError(
                name,
                f" has a missing value, {token!r}, at position {position}. "
                "Remove it, or replace it with a token of its own.",
            )
        try:
            hash(token)
        except TypeError:
            raise InputTypeError(
                name,
                f" has {brief(token)} at position {position}, which is not hashable. "
                "Use tokens such as strings, numbers or tuples.",
            ) from None
    return tokens


def rebuild(symbols: Sequence[Any], kind: type) -> Any:
    """Make symbols into a sequence of the kind that `kind_of` named."""
    if kind is bytes:
        return "".join(symbols).encode("latin-1")
    return "".join(symbols) if kind is str else kind(symbols)


def kind_of(item: Any) -> type:
    """Return the plain type that stands for a sequence in results."""
    if isinstance(item, bytes | bytearray):
        return bytes
    if isinstance(item, tuple | list | np.ndarray):
        return tuple if isinstance(item, tuple) else list
    return str


def encode(items: list[Any], name: str) -> Encoded:
    """Encode a collection of sequences."""
    if set(map(type, items)) != {str}:
        items = [symbols_of(item, Place(name, index)) for index, item in enumerate(items)]
    offsets = offsets_of(np.fromiter(map(len, items), np.int64, len(items)))
    try:
        text = "".join(items)
    except TypeError:
        _refuse_text_among_tokens(items, name)
        tokens = Encoded(name, *number_symbols(items), offsets)
        warn_of_records(tokens)
        return tokens
    if not items:
        return Encoded(name, (), np.zeros(0, np.int32), offsets)
    return Texts(name, *number_text(text), offsets)


def number_text(text: str) -> tuple[tuple[str, ...], Array]:
    """Return the distinct characters of a text, and its codes, which count them from 1."""
    codec, kind = ("ascii", "u1") if text.isascii() else ("utf-32-le", "<u4")
    points = np.frombuffer(text.encode(codec, "surrogatepass"), kind)
    present = np.zeros(int(points.max(initial=0)) + 1, bool)
    present[points] = True
    symbols = tuple(map(chr, np.flatnonzero(present).tolist()))
    return symbols, np.cumsum(present, dtype=np.int32)[points]


def _refuse_text_among_tokens(items: list[Any], name: str) -> None:
    """Text is read by character, so beside lists of longer tokens it is a forgotten split."""
    text = next((k for k, item in enumerate(items) if item and isinstance(item, str)), None)
    if text is None:
        return
    for index, item in enumerate(items):
        if isinstance(item, list) and not all(isinstance(t, str) and len(t) == 1 for t in item):
            raise InputTypeError(
                Place(name, text),
                f" is text, {brief(items[text], 30)}, but ",
                Place(name, index),
                f" is a list of tokens, {brief(item, 30)}. Make every item the same kind.",
            )
