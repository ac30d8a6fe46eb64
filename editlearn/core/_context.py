"""What costs may have beyond a matrix: rules, a swap, and changes by context.

`changes[a, b, f]` is added to the cost of the edit a -> b if the reference's b has the feature f.
With s codes, the empty one included, f is the code before it, s plus the code after it, or 2 s
plus the part of the reference that it is in. The empty code stands for an end.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError, InputTypeError, brief
from ..runtime._arrays import Array
from ..runtime._limits import check_memory
from ._cost_checks import check_cost
from ._table import EMPTY

ANCHORS = ("anywhere", "start", "end", "whole")  # as bits: 1 for the start, and 2 for the end
LONGEST_SIDE = 100
_MOST_BYTES = 2**28

Codes = Mapping[Hashable, int]


class Rule(NamedTuple):
    """An edit of any number of symbols."""

    source: tuple[Hashable, ...]
    target: tuple[Hashable, ...]
    anchor: str = "anywhere"

    @property
    def key(self) -> tuple[Any, ...]:
        """The rule as users write it."""
        is_text = all(isinstance(s, str) and len(s) == 1 for s in self.source + self.target)
        sides = ["".join(map(str, side)) if is_text else side for side in self[:2]]  # type: ignore[call-overload]
        return tuple(sides) if self.anchor == "anywhere" else (*sides, self.anchor)


@dataclass(frozen=True, eq=False)
class Context:
    """It is false if it holds nothing."""

    rules: dict[Rule, float] = field(default_factory=dict)
    swap: float = math.inf
    changes: Array | None = None

    def __bool__(self) -> bool:
        return self.has_rules or self.changes is not None

    def __eq__(self, other: object) -> bool:
        is_like = isinstance(other, Context) and (self.rules, self.swap) == (
            other.rules,
            other.swap,
        )
        return is_like and np.array_equal(self.changes, other.changes)  # type: ignore[attr-defined, arg-type]

    def __str__(self) -> str:
        parts = []
        if self.rules:
            parts.append(f"{len(self.rules):,} rules" if len(self.rules) > 1 else "1 rule")
        if self.swap < math.inf:
            parts.append(f"swap={self.swap:.3g}")
        if self.changes is not None and (changed := np.count_nonzero(self.changes)):
            parts.append(f"{changed:,} changes by context")
        return ", ".join(parts)

    @property
    def has_rules(self) -> bool:
        """Whether an edit may span several symbols."""
        return bool(self.rules) or self.swap < math.inf

    @cached_property
    def compiled(self) -> dict[str, Any]:
        """A place for an engine to keep what it derives from these."""
        return {}


def check_rules(rules: Any) -> dict[Rule, float]:
    """Read the argument `rules`."""
    if not isinstance(rules, Mapping):
        raise InputTypeError(
            f"rules must be a dict such as {{('rn', 'm'): 0.2}}, not {brief(rules)}."
        )
    found: dict[Rule, float] = {}
    for key, cost in rules.items():
        is_valid = isinstance(key, tuple) and key[2:] in [(), *((a,) for a in ANCHORS)]
        sides = [() if side is None else side for side in key[:2]] if is_valid else []
        if len(sides) < 2 or not all(isinstance(s, str | tuple) for s in sides) or not any(sides):
            raise InputError(
                f"{brief(key)} is no rule. Write (source, target), each as text or a tuple of "
                "tokens, and perhaps then 'start', 'end' or 'whole'."
            )
        if max(map(len, sides)) > LONGEST_SIDE:
            raise InputError(f"A side of {brief(key)} has over {LONGEST_SIDE} symbols. Split it.")
        rule, price = (
            Rule(tuple(sides[0]), tuple(sides[1]), *key[2:]),
            check_cost("A rule's cost", cost),
        )
        if found.setdefault(rule, price) != price:
            raise InputError(f"The rule {brief(key)} has two costs. Keep one.")
    return found


def check_changes(context: Any) -> dict[tuple[Any, ...], float]:
    """Check the argument `context`."""
    if not isinstance(context, Mapping):
        raise InputTypeError(f"context must be a dict, not {brief(context)}.")
    for key, change in context.items():
        is_edit = isinstance(key, tuple) and len(key) == 4 and key[1] is not None
        if not is_edit or not (
            key[2] in ("after", "before") or (key[2] == "at" and _is_part(key[3]))
        ):
            raise InputError(
                f"{brief(key)} is no edit in context. Write (source, target, 'after', symbol), "
                "(source, target, 'before', symbol) or (source, target, 'at', (k, n)), with k from "
                "1 to n. For a deletion in context, write a rule."
            )
        if not (isinstance(change, Real) and math.isfinite(change)):
            raise InputError(f"The change of {brief(key)} must be finite, not {brief(change)}.")
    if len({key[3][1] for key in context if key[2] == "at"}) > 1:
        raise InputError("All positions (k, n) must cut the reference into the same n parts.")
    return dict(context)


def _is_part(place: Any) -> bool:
    is_pair = isinstance(place, tuple) and len(place) == 2
    return is_pair and all(isinstance(n, Integral) for n in place) and 1 <= place[0] <= place[1]


def symbols_in(rules: Mapping[Rule, float], changes: Mapping[Any, float]) -> Iterator[Hashable]:
    """Yield the symbols that some checked arguments name."""
    for rule in rules:
        yield from rule.source + rule.target
    for source, target, feature, other in changes:
        yield from (
            s for s in (source, target, None if feature == "at" else other) if s is not None
        )


def no_changes(size: int, parts: int) -> Array:
    """Return zero changes for so many codes and parts."""
    shape, what = (size, size, 2 * size + parts), f"Context for {size - 1:,} symbols"
    check_memory(8.0 * math.prod(shape), what, "Use rules, or fewer symbols.", _MOST_BYTES)
    return np.zeros(shape)


def context_of(codes: Codes, rules: Any, swap: Any, context: Any) -> Context:
    """Read the arguments of `EditCosts`."""
    found, listed = check_rules({} if rules is None else rules), check_changes(context or {})
    for symbol in symbols_in(found, listed):
        if symbol not in codes:
            raise InputError(f"A rule or a context has {brief(symbol)}. Add it to the alphabet.")
    size, changes = len(codes) + 1, None
    if any(listed.values()):
        changes = no_changes(size, max(key[3][1] if key[2] == "at" else 1 for key in listed))
        for (a, b, feature, other), change in listed.items():
            place = 2 * size + other[0] - 1 if feature == "at" else codes.get(other, EMPTY)
            if feature == "before":
                place += size
            changes[codes.get(a, EMPTY), codes[b], place] = change
    return Context(found, math.inf if swap is None else check_cost("swap", swap), changes)


def listed_changes(codes: Codes, changes: Array | None) -> dict[tuple[Any, ...], float]:
    """Undo `context_of`."""
    if changes is None:
        return {}
    names, parts = [None, *codes], changes.shape[2] - 2 * len(changes)
    features: list[Any] = [(side, name) for side in ("after", "before") for name in names]
    features += (("at", (k + 1, parts)) for k in range(parts))
    places = zip(np.argwhere(changes).tolist(), changes[changes != 0].tolist(), strict=True)
    return {(names[a], names[b], *features[f]): change for (a, b, f), change in places}
