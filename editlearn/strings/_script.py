"""The script of two sequences."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from .._errors import Place
from ..core._script import EditOperation, EditScript, ends_of
from ..runtime._arrays import Array
from ._encoding import is_sequence, rebuild, symbols_of

_SOURCE = Place("source")


class Steps(NamedTuple):
    """An alignment, from left to right."""

    places: Array  # the positions of each step in the source and in the target; -1 is a gap
    prices: Array
    changes: Array  # whether it is other than a match
    target_span: tuple[int, int]
    lengths: Array | None = None  # the symbols of each step on either side, if there may be several
    source_span: tuple[int, int] | None = None  # unless it is the whole source


class StringScript(EditScript):
    """Runs from left to right. Its operations take longer to make than to find, so they wait.

    `kind` is the type of the target.
    """

    def __init__(
        self,
        source: Sequence[Hashable],
        target: Sequence[Hashable],
        steps: Steps,
        kind: type,
    ) -> None:
        self._source, self._target, self._kind = source, target, kind
        self._places, self._prices, self._changes, self._target_span, self.lengths, span = steps
        self._source_span = span or (0, len(source))
        self._forward: Sequence[Hashable] | None = None  # if the source is its reverse complement

    def on_reverse_of(self, forward: Any) -> Self:
        """Note that the source is the reverse complement of the item that was given."""
        self._forward = symbols_of(forward, _SOURCE)
        return self

    @property
    def source_span(self) -> tuple[int, int]:
        return self._source_span

    @property
    def target_span(self) -> tuple[int, int]:
        return self._target_span

    @property
    def strand(self) -> Literal["+", "-"]:
        return "+" if self._forward is None else "-"

    @cached_property
    def _operations(self) -> tuple[EditOperation, ...]:  # type: ignore[override]
        return self._make(slice(None))

    def _make(self, chosen: Array | slice) -> tuple[EditOperation, ...]:
        steps = zip(*self._places[chosen].T.tolist(), self._prices[chosen].tolist(), strict=True)
        made = [
            EditOperation(*ends_of(self._source, i, self._target, j), price)
            for i, j, price in steps
        ]
        for k, (m, n) in enumerate(() if self.lengths is None else self.lengths[chosen].tolist()):
            if max(m, n) > 1:
                source = _run(self._source, made[k].source_index, m)
                target = _run(self._target, made[k].target_index, n)
                made[k] = replace(made[k], source=source, target=target)
        return tuple(made)

    @property
    def cost(self) -> float:
        with np.errstate(over="ignore"):  # sum() would round differently from the kernels
            return float(self._prices.cumsum()[-1]) if len(self) else 0.0

    @property
    def edits(self) -> tuple[EditOperation, ...]:
        return self._make(self._changes)

    def apply(self, source: Any) -> Any:
        given = self._source if self._forward is None else self._forward
        if not is_sequence(source) or list(symbols_of(source, _SOURCE)) != list(given):
            raise self._wrong_source(source)
        return rebuild(self._target[slice(*self._target_span)], self._kind)

    def __len__(self) -> int:
        return len(self._prices)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StringScript):
            return False
        return all(
            getattr(self, name) == getattr(other, name)
            for name in ("_kind", "_source_span", "_target_span", "strand", "_operations")
        )

    __hash__ = EditScript.__hash__


def _run(symbols: Sequence[Hashable], start: int | None, length: int) -> Hashable:
    """Return one side of a rule: text, or a tuple of tokens."""
    if start is None:
        return None
    run = symbols[start : start + length]
    return run if isinstance(run, str) else tuple(run)
