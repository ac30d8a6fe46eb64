"""The operations that turn one item into another."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .._errors import InputError, brief


def ends_of(
    sources: Sequence[Hashable], i: int, targets: Sequence[Hashable], j: int
) -> tuple[Hashable, Hashable, int | None, int | None]:
    """Return the first four fields of an operation from two positions, of which -1 is a gap."""
    source, source_index = (sources[i], i) if i >= 0 else (None, None)
    target, target_index = (targets[j], j) if j >= 0 else (None, None)
    return source, target, source_index, target_index


@dataclass(frozen=True)
class EditOperation:
    """One step of an `EditScript`.

    Attributes
    ----------
    kind : {"match", "substitute", "delete", "insert", "move"}
        Only `diff` moves. A node that moves takes its subtree along, and is also matched or
        substituted, in a step of its own.
    source, target : hashable or None
        The symbol before and after; `None` is the empty symbol. A rule or a swap is one operation,
        whose sides are text or tuples of tokens.
    source_index, target_index : int or None
        Where those symbols stand in the two items, counted from 0; in a tree, in preorder.
    cost : float
        The first of a run of insertions or of deletions includes the costs' `gap_open`.
    """

    source: Hashable
    target: Hashable
    source_index: int | None
    target_index: int | None
    cost: float

    @property
    def kind(self) -> Literal["match", "substitute", "delete", "insert", "move"]:
        """Which kind of operation this is."""
        if self.source_index is None:
            return "insert"
        if self.target_index is None:
            return "delete"
        return "match" if self.source == self.target else "substitute"

    def __str__(self) -> str:
        if self.source_index is None:
            return f"insert {self.target!r} at {self.target_index} (cost {self.cost:g})"
        change = f" by {self.target!r}" if self.kind == "substitute" else ""
        return f"{self.kind} {self.source!r}{change} at {self.source_index} (cost {self.cost:g})"


class EditScript(Sequence[EditOperation]):
    """A cheapest way to turn one item into another, as `edit_script` returns it.

    It is a sequence of `EditOperation`, one for each symbol of either item. Matches are
    included, because they may have a cost; `edits` leaves them out.

    Examples
    --------
    >>> from editlearn import edit_script
    >>> script = edit_script("cart", "cut")
    >>> print(script)
    delete 'a' at 1 (cost 1)
    substitute 'r' by 'u' at 2 (cost 1)
    >>> script.cost, script.apply("cart")
    (2.0, 'cut')
    """

    def __init__(self, operations: Iterable[EditOperation]) -> None:
        self._operations = tuple(operations)

    @property
    def cost(self) -> float:
        """The sum of the operations' costs, which is the edit distance."""
        total = 0.0
        for operation in self._operations:  # sum() would round differently from the kernels
            total += operation.cost
        return total

    @property
    def edits(self) -> tuple[EditOperation, ...]:
        """The operations that change something."""
        return tuple(operation for operation in self if operation.kind != "match")

    @property
    def source_span(self) -> tuple[int, int]:
        """The start and end, as in a slice, of the part of the source that the script edits.

        That is the whole source, unless the method is "local" or "contains".
        """
        return 0, sum(operation.source_index is not None for operation in self)

    @property
    def target_span(self) -> tuple[int, int]:
        """The start and end, as in a slice, of the part of the target that the script makes.

        That is the whole target, unless the alignment is local, infix, prefix or suffix.
        """
        return 0, sum(operation.target_index is not None for operation in self)

    @property
    def strand(self) -> Literal["+", "-"]:
        """The strand of the source that is edited: "-" for its reverse complement.

        The operations' `source` and `source_index` are then those of the reverse complement.
        """
        return "+"

    @abstractmethod
    def apply(self, source: Any) -> Any:
        """Replay the script.

        Parameters
        ----------
        source : object
            The item that the script was made for; any other is refused.

        Returns
        -------
        object
            The target, or the stretch of it that `target_span` gives.
        """

    @staticmethod
    def _wrong_source(source: object) -> InputError:
        return InputError(
            f"This script was not made for {brief(source)}; apply it to the first of the two "
            "items that edit_script was given."
        )

    def __getitem__(self, index: Any) -> Any:
        return self._operations[index]

    def __iter__(self) -> Iterator[EditOperation]:
        return iter(self._operations)

    def __len__(self) -> int:
        return len(self._operations)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self._operations)

    def __repr__(self) -> str:
        return f"<EditScript: {self._totals()}>"

    def __str__(self) -> str:
        return "\n".join(map(str, self.edits))

    def _repr_html_(self) -> str:
        from ..display._html import for_notebook, note

        return for_notebook(self._html() + note(self._totals()))

    def _html(self) -> str:
        from ..display._html import alignment

        return alignment(self)

    def _totals(self) -> str:
        edits = len(self.edits)
        return f"{edits} edits, {len(self) - edits} matches, cost {self.cost:g}"


def as_html(script: EditScript) -> str:
    """Return a script as a part of a page."""
    return script._html()
