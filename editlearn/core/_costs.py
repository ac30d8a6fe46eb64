"""The price of each insertion, deletion and substitution."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._errors import InputError, InputTypeError, brief, check_number
from ..runtime._advice import option
from ..runtime._arrays import Array, owners_of
from ..runtime._limits import check_memory
from ._codebook import Codebook
from ._context import (
    Context,
    Rule,
    check_changes,
    check_rules,
    context_of,
    listed_changes,
    symbols_in,
)
from ._cost_checks import check_cost, check_edits, check_matrix, number_symbols
from ._items import in_order, long_symbol
from ._rounding import round_costs, round_in_context
from ._table import EMPTY, Table, lookup_all

_DENSE_SYMBOLS = 1024  # from_dict keeps the costs of a larger alphabet sparse
_MATRIX_BYTES = 2**30
_PRINTED_SYMBOLS = 30


class EditCosts:
    """The cost of turning any symbol into another, of deleting it and of inserting it.

    Costs are immutable. They may be asymmetric, a match may have a cost, and ``inf`` forbids
    an edit. ``costs[a, b]`` is the cost of turning `a` into `b`, where `None` is the empty symbol.

    Parameters
    ----------
    alphabet : str or iterable of hashable
        The s symbols, without the empty one.
    matrix : array-like of shape (s + 1, s + 1)
        Rows are the source symbol and columns the target. Index 0 is the empty symbol, so
        row 0 holds insertions and column 0 deletions. ``matrix[0, 0]`` is never used.
    gap_open : float, default=0.0
        Charged once for each run of insertions and each run of deletions, on top of the costs
        of its symbols (affine gaps). For sequences only.
    unknown : "error" or float, default="error"
        What to do with a symbol outside the alphabet: refuse it, or charge this much for any
        edit that involves it. It matches itself for free.
    rules : mapping of (source, target) to float, optional
        Edits of several symbols at once, such as ``("rn", "m")``, beside those of the matrix. A
        side is text or a tuple of tokens, and may be empty. A third part, "start", "end" or
        "whole", keeps the rule to that place in both items.
    swap : float, optional
        The cost of exchanging two neighbours, which are then edited no further.
    context : mapping of (source, target, feature, value) to float, optional
        What a substitution or an insertion costs more, or less, where the target's symbol stands
        ``"after", symbol`` or ``"before", symbol``, with None for an end; or ``"at", (k, n)``, in
        the k-th of n equal parts. The changes add up, and a cost stops at 0.

    Notes
    -----
    `rules`, `swap` and `context` are for sequences, and do not go with `gap_open`.

    Examples
    --------
    >>> costs = EditCosts("ab", [[0, 2, 10], [2, 0, 4], [10, 4, 0]])
    >>> costs["a", "b"], costs["b", None]
    (4.0, 10.0)
    >>> costs.is_metric(), costs.closure()["b", None]
    (False, 6.0)
    """

    def __init__(
        self,
        alphabet: Iterable[Hashable],
        matrix: ArrayLike,
        *,
        gap_open: float = 0.0,
        unknown: Literal["error"] | float = "error",
        rules: Mapping[Any, float] | None = None,
        swap: float | None = None,
        context: Mapping[Any, float] | None = None,
    ) -> None:
        self._gap_open = float(check_number("gap_open", gap_open))
        self._codes = number_symbols(alphabet)
        self._strict = isinstance(unknown, str) and unknown == "error"
        other = math.inf if self._strict else check_cost('unknown (unless "error")', unknown)
        self._table = Table.dense(check_matrix(matrix, self.alphabet), other)
        self._set_context(context_of(self._codes, rules, swap, context))

    @classmethod
    def from_dict(
        cls,
        costs: Mapping[tuple[Any, Any], float],
        *,
        default: float = 1.0,
        symmetric: bool = False,
        gap_open: float = 0.0,
        rules: Mapping[Any, float] | None = None,
        swap: float | None = None,
        context: Mapping[Any, float] | None = None,
    ) -> EditCosts:
        """Make costs from the edits that differ from a default.

        The alphabet is the symbols listed, sorted if they can be.
        Memory grows with the number of edits listed, not with the square of the alphabet.

        Parameters
        ----------
        costs : mapping of (source, target) to float
            `None` is the empty symbol: ``("a", None)`` deletes and ``(None, "a")`` inserts.
        default : float, default=1.0
            The cost of any edit not listed, of any symbol. A match not listed is free.
        symmetric : bool, default=False
            Whether each edit or rule listed also prices its reverse.
        gap_open : float, default=0.0
            Charged once for each run of insertions and each run of deletions.
        rules, swap, context : optional
            As for the constructor. A long string in `costs` is one token, and no rule.

        Returns
        -------
        EditCosts

        Examples
        --------
        >>> costs = EditCosts.from_dict({("0", "O"): 0.1}, symmetric=True)
        >>> costs["O", "0"], costs["x", "y"]
        (0.1, 1.0)
        """
        default = check_cost("default", default)
        listed = check_edits(costs, symmetric)
        self = cls((), [[0.0]], gap_open=gap_open, unknown=default)
        symbols = {symbol: 0 for edit in listed for symbol in edit if symbol is not None}
        ruled = check_rules({} if rules is None else rules)
        if symmetric:
            ruled = {Rule(b, a, at): cost for (a, b, at), cost in ruled.items()} | ruled
        symbols |= dict.fromkeys(symbols_in(ruled, check_changes(context or {})), 0)
        self._codes = number_symbols(in_order(symbols))
        self._set_context(context_of(self._codes, ruled, swap, context))
        size = len(self._codes) + 1
        edits = np.array([self._codes.get(s, EMPTY) for edit in listed for s in edit], np.int64)
        sources, targets = edits.reshape(-1, 2).T
        values = np.array(list(listed.values()), float)
        order = np.lexsort((targets, sources))
        starts = np.searchsorted(sources[order], np.arange(size + 1))
        self._table = Table(np.zeros((1, 1)), starts, targets[order], values[order], 0.0, default)
        if size <= _DENSE_SYMBOLS:
            self._table = Table.dense(self.matrix.copy(), default)
        return self

    @property
    def alphabet(self) -> tuple[Hashable, ...]:
        """The symbols, in the order of the matrix and without the empty one."""
        return tuple(self._codes)

    @property
    def unknown(self) -> Literal["error"] | float:
        """The cost of an edit that involves a symbol outside the alphabet, or ``"error"``."""
        return "error" if self._strict else self._table.other

    @property
    def gap_open(self) -> float:
        """The cost of starting a run of insertions or deletions, on top of its symbols."""
        return self._gap_open

    @property
    def rules(self) -> dict[tuple[Any, ...], float]:
        """The edits of several symbols."""
        return {rule.key: cost for rule, cost in self._context.rules.items()}

    @property
    def swap(self) -> float | None:
        """The cost of exchanging two neighbours, if that is one edit."""
        return self._context.swap if self._context.swap < math.inf else None

    @property
    def context(self) -> dict[tuple[Any, ...], float]:
        """What edits cost more or less, by the target's neighbours and position."""
        return listed_changes(self._codes, self._context.changes)

    @property
    def matrix(self) -> Array:
        """The read-only (s + 1, s + 1) matrix; sparse costs refuse to build one over 1 GiB."""
        table, size = self._table, len(self._codes) + 1
        if len(table.core) == size:
            matrix = table.core.view()
        else:
            what = f"The matrix of {size - 1:,} symbols"
            check_memory(8 * size**2, what, "Read single edits with costs[a, b].", _MATRIX_BYTES)
            matrix = np.full((size, size), table.other)
            np.fill_diagonal(matrix, 0.0)
            matrix[owners_of(table.starts), table.targets] = table.values
        matrix.flags.writeable = False
        return matrix

    def is_metric(self) -> bool:
        """Tell whether these costs make the edit distance a metric.

        They do if matches are free and all other edits are positive, finite and symmetric and
        obey the triangle inequality (to a relative 1e-12). Symbols outside the alphabet count,
        unless ``unknown="error"``. A lone insertion or deletion includes `gap_open`. Costs with
        rules, a swap or context never count as a metric.

        Returns
        -------
        bool
        """
        matrix = self._with_outsider()
        matrix[EMPTY, 1:] += self.gap_open
        matrix[1:, EMPTY] += self.gap_open
        edits = matrix[~np.eye(len(matrix), dtype=bool)]
        return bool(
            not (self._context or matrix.diagonal().any())
            and np.all((edits > 0) & (edits < math.inf))
            and np.allclose(matrix, matrix.T, rtol=1e-12, atol=0)
            and np.allclose(matrix, _cheapest_chains(matrix), rtol=1e-12, atol=0)
        )

    def closure(self) -> EditCosts:
        """Return costs in which each edit is priced as its cheapest chain of edits.

        An edit distance edits each symbol once. Under the closure it equals the cheapest
        *sequence* of operations, in which a symbol may be edited again. `gap_open` is kept,
        and a chain that deletes and then inserts pays it twice. Rules and context stay as they are.

        Returns
        -------
        EditCosts
        """
        size = len(self._codes) + 1
        chains = _cheapest_chains(self._with_outsider(), 2 * self.gap_open)[:size, :size]
        return self._replace(matrix=chains)

    def rounded(self) -> EditCosts:
        """Return the nearest costs that run on the fastest kernel, about ten times as fast.

        The costs keep their scale, and move to a grid whose step is under 1% of the most that a
        substitution saves against a deletion and an insertion, and finer if a few symbols have far
        dearer gaps than the rest. Matches move far less than a step.
        Free matches stay free, other edits do not become free, forbidden edits stay forbidden,
        and symmetric costs stay symmetric. The triangle inequality may be missed by a step, which
        `closure` mends. Costs that forbid a gap have no such kernel, and stay as they are.
        So do those with rules or a swap.

        Returns
        -------
        EditCosts

        Examples
        --------
        >>> EditCosts.from_dict({("0", "O"): 0.1}).rounded()["0", "O"]
        0.09375
        """
        if self._context.has_rules:
            return self
        if self._context.changes is not None:
            table, changes = round_in_context(self._table, self._context.changes)
            return self._with_table(table, 0.0)._in_context(Context(changes=changes))
        return self._with_table(*round_costs(self._table, self.gap_open, self._is_symmetric))

    def _with_table(self, table: Table, gap_open: float) -> EditCosts:
        """Return costs of the same alphabet. Tables are shared, so sparse costs stay sparse."""
        copy = EditCosts((), [[0.0]], gap_open=gap_open)
        copy._codes, copy._strict, copy._table = self._codes, self._strict, table
        copy._set_context(self._context)
        return copy

    def _in_context(self, context: Context) -> EditCosts:
        """Return the same matrix with other rules and context."""
        copy = self._with_table(self._table, self.gap_open)
        copy._set_context(context)
        return copy

    def _set_context(self, context: Context) -> None:
        if context and self.gap_open:
            raise InputError(f"Rules, swaps and context do not go with {option('gap_open')}.")
        self._context = context

    def _replace(self, **changes: Any) -> EditCosts:
        """Return a copy with some arguments of the constructor changed, and all else kept."""
        if changes.keys() == {"gap_open"}:
            return self._with_table(self._table, **changes)
        kept: dict[str, Any] = {
            "alphabet": self.alphabet,
            "gap_open": self.gap_open,
            "unknown": self.unknown,
        }
        matrix = changes.pop("matrix") if "matrix" in changes else self.matrix
        copy = EditCosts(matrix=matrix, **(kept | changes))
        copy._set_context(Context() if "alphabet" in changes else self._context)
        return copy

    def _with_outsider(self) -> Array:
        """Return the matrix, plus one symbol that stands for all those outside the alphabet."""
        matrix = np.pad(
            self.matrix, (0, 0 if self._strict else 1), constant_values=self._table.other
        )
        matrix[EMPTY, EMPTY] = 0.0
        if not self._strict:
            matrix[-1, -1] = 0.0
        return matrix

    @cached_property
    def _long_symbol(self) -> Hashable:
        return long_symbol(self._codes)

    @cached_property
    def _is_unit(self) -> bool:
        table = self._table
        unit = 1.0 - np.eye(len(table.core))
        unit[EMPTY, EMPTY] = table.core[EMPTY, EMPTY]
        usable = (self._strict or table.other == 1) and not (self.gap_open or self._context)
        return usable and not len(table.values) and np.array_equal(table.core, unit)

    @cached_property
    def _is_symmetric(self) -> bool:
        table = self._table
        sources = owners_of(table.starts)
        return (
            not self._context
            and np.array_equal(table.core, table.core.T)
            and (
                not len(sources)
                or np.array_equal(lookup_all(table, table.targets, sources), table.values)
            )
        )

    def __getitem__(self, edit: tuple[Hashable, Hashable]) -> float:
        if not isinstance(edit, tuple) or len(edit) != 2:
            raise InputTypeError(f"Write costs[source, target], not costs[{brief(edit)}].")
        return float(lookup_all(self._table, *Codebook(self).sides(edit)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EditCosts):
            return NotImplemented
        return (self._settings(), self._context) == (other._settings(), other._context) and all(
            map(np.array_equal, self._table[:4], other._table[:4])
        )

    def __hash__(self) -> int:
        return hash(self._settings())

    def _settings(self) -> tuple[Hashable, ...]:
        return self.alphabet, self.gap_open, self.unknown

    def __repr__(self) -> str:
        symbols = f"{len(self._codes):,} symbols: {brief(self.alphabet)}"
        opening = f", gap_open={self.gap_open:g}" if self.gap_open else ""
        opening += f", {self._context}" if self._context else ""
        return f"<EditCosts of {symbols}{opening}, unknown={self.unknown!r}>"

    def __str__(self) -> str:
        if len(self._codes) > _PRINTED_SYMBOLS:
            return repr(self)
        names = ["None", *(brief(symbol, 12) for symbol in self._codes)]
        rows = [["", *names]]
        rows += [[a, *(f"{c:.3g}" for c in row)] for a, row in zip(names, self.matrix, strict=True)]
        width = max(len(cell) for row in rows for cell in row)
        lines = [" ".join(cell.rjust(width) for cell in row) for row in rows]
        if self._context:
            rules = sorted(self.rules.items(), key=lambda rule: rule[1])[:_PRINTED_SYMBOLS]
            lines.append(
                f"{self._context}, from the cheapest rule:" if rules else str(self._context)
            )
            lines += (
                f"{a!r} -> {b!r}{''.join(f' ({x})' for x in at)}: {c:.3g}"
                for (a, b, *at), c in rules
            )
        return "\n".join([*lines, f"gap_open: {self.gap_open:.3g}"] if self.gap_open else lines)

    def _repr_html_(self) -> str | None:
        from ..display._html import for_notebook
        from ._cost_views import heat_map

        return for_notebook(heat_map(self)) if self._codes else None


def check_costs(costs: object) -> EditCosts:
    """Return the costs that an argument stands for; `None` means unit costs."""
    if costs is None:
        return UNIT
    if not isinstance(costs, EditCosts):
        raise InputTypeError(
            f"costs must be an EditCosts or None, not a {type(costs).__name__}. Use "
            "EditCosts(alphabet, matrix), EditCosts.from_dict(...) or a fitted metric's costs_."
        )
    return costs


def without_gap_open(costs: EditCosts, items: str) -> EditCosts:
    """Return the costs, or refuse them if they have affine gaps, which these items lack."""
    without_context(costs, items)
    if costs.gap_open:
        raise InputError(
            f"These costs have {option('gap_open', costs.gap_open)}, which prices runs in "
            f"sequences and means nothing for {items}. Use {option('gap_open', 0)}."
        )
    return costs


def without_context(costs: EditCosts, use: str) -> EditCosts:
    """Return the costs, or refuse them if they are more than a matrix."""
    if costs._context:
        raise InputError(f"These costs have {costs._context}. For {use}, give plain costs.")
    return costs


def _cheapest_chains(matrix: Array, toll: float = 0.0) -> Array:
    """Run Floyd-Warshall, with a `toll` for passing through the empty symbol.

    SciPy's would zero the diagonal, but a match may have a cost.
    """
    chains = matrix.copy()
    for via in range(len(chains)):
        onward = chains[via] + (toll if via == EMPTY else 0.0)
        np.minimum(chains, chains[:, via, None] + onward, out=chains)
    return chains


UNIT = EditCosts.from_dict({})
