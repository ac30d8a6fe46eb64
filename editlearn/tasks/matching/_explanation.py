"""Why a matcher gave a pair its probability."""

from __future__ import annotations

from typing import NamedTuple

from ...core._script import EditScript
from ...display._text import alignment_lines, printable


class FieldEvidence(NamedTuple):
    """What one field says about a pair."""

    field: str | int
    similarity: float | None  # None if it is missing from either item
    cost: float  # the log-odds that the pair would gain if this field agreed
    unmatched: list[str]  # the words that the other item lacks, rarest first
    script: EditScript


class PairExplanation(NamedTuple):
    """The probability of a match, and the evidence of each field."""

    probability: float
    fields: list[FieldEvidence]

    def __str__(self) -> str:
        lines = [f"probability {self.probability:.3f}"]
        for field, similarity, cost, unmatched, script in self.fields:
            name = f"field {field}" if isinstance(field, int) else field
            state = "missing" if similarity is None else f"similarity {similarity:.2f}"
            lacking = f"; unmatched: {' '.join(unmatched[:8])}" if unmatched else ""
            lines.append(printable(f"{name}: {state}, cost {cost:z.2f}{lacking}"))
            if similarity is not None and script.edits:
                lines += (" " * 4 + line for line in alignment_lines(script))
        return "\n".join(lines)
