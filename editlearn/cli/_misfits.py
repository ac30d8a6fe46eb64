"""Warnings of queries that a global, forward alignment would serve badly."""

from __future__ import annotations

import warnings
from statistics import median
from typing import Any

from ..strings._nucleotides import are_nucleotides

_LONG, _FAR_SHORTER = 100, 0.7  # a shorter reference is a word or a name, and seldom cut
_QUERIES, _WORDS, _WORD, _SEARCHED = 20, 6, 16, 2**21  # which bound the search for a strand
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def warn_if_shorter(queries: Any, references: Any) -> None:
    """Warn if the queries look like fragments."""
    ours, theirs = (
        median([*map(len, _texts(side, 1000))] or [0]) for side in (queries, references)
    )
    if theirs >= _LONG and 0 < ours < _FAR_SHORTER * theirs:
        warnings.warn(
            f"The queries are far shorter than the references ({ours:,.0f} against {theirs:,.0f}), "
            "and are compared with all of them. For fragments add --align infix, or else "
            "--align global.",
            stacklevel=2,
        )


def warn_if_reversed(queries: Any, references: Any) -> None:
    """Warn if words of the queries occur in the references mostly as their reverse complements."""
    reads = [_as_dna(text) for text in _texts(queries, _QUERIES) if len(text) >= _WORD]
    if not are_nucleotides(reads):
        return
    sample = _texts(references, 1000)
    known = _as_dna(" ".join(text[: _SEARCHED // len(sample)] for text in sample))

    def hits(read: str) -> int:
        starts = {(len(read) - _WORD) * k // (_WORDS - 1) for k in range(_WORDS)}
        return sum(read[start : start + _WORD] in known for start in starts)

    turned = sum(hits(read[::-1].translate(_COMPLEMENT)) and not hits(read) for read in reads)
    if turned > len(reads) / 10:
        warnings.warn(
            f"The reverse complement fits far better for {turned} of {len(reads)} queries tried. "
            "To try both strands add --strand both, or else --strand forward.",
            stacklevel=2,
        )


def _texts(items: Any, count: int) -> list[str]:
    """Return an even sample of the items that are text."""
    return [item for item in items[:: (len(items) - 1) // count + 1 or 1] if isinstance(item, str)]


def _as_dna(text: str) -> str:
    return text.upper().replace("U", "T")
