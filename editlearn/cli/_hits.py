"""Where a query lies in a reference, in our columns and in those of BLAST."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ..core._script import EditScript
from ..distances import edit_script

LOCATION = ["start", "end", "strand", "identity", "query_start", "query_end"]


def location(script: EditScript, query_length: int) -> list[Any]:
    """Return the columns of `LOCATION`. Places count from 1, and include both ends."""
    kinds = _columns(script)
    identity = round(kinds.count("match") / max(len(kinds), 1), 4)
    reference, query = _stretches(script, query_length, None)
    return [*reference, script.strand, identity, *query]


def _columns(script: Any) -> list[str]:
    """Return the kind of each column of an alignment, in which a rule takes several."""
    if script.lengths is None:
        return [step.kind for step in script]
    kinds = []
    for step, lengths in zip(script, script.lengths, strict=True):
        parts = edit_script(step.source or [], step.target or []) if max(lengths) > 1 else [step]
        kinds += [part.kind for part in parts]
    return kinds


def _stretches(script: EditScript, query_length: int, none: Any) -> list[tuple[Any, Any]]:
    """Return the aligned part of the reference, and of the query as it was given."""
    start, end = script.source_span
    query = (query_length - end, query_length - start) if script.strand == "-" else (start, end)
    return [
        (low + 1, high) if low < high else (none, none) for low, high in (script.target_span, query)
    ]


def as_blast(script: EditScript, query_length: int, distance: float) -> list[Any]:
    """Return the columns of ``-outfmt 6`` that follow the two ids.

    There is no E-value, which is then -1, as in vsearch. The score is minus the distance.
    """
    kinds = _columns(script)
    openings = sum(kind in ("insert", "delete") for kind, _ in groupby(kinds))
    of_reference, (first, last) = _stretches(script, query_length, 0)
    if script.strand == "-":  # BLAST then counts the reference backwards
        of_reference = of_reference[::-1]
    identity = f"{100 * kinds.count('match') / max(len(kinds), 1):.3f}"
    counts = len(kinds), kinds.count("substitute"), openings
    return [identity, *counts, first, last, *of_reference, -1, 0.0 - distance]
