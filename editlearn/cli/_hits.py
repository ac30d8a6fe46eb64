"""Where a query lies in a reference, in our columns and in those of BLAST."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ..core._script import EditScript

LOCATION = ["start", "end", "strand", "identity"]


def location(script: EditScript) -> list[Any]:
    """Return where a query lies, from 1 and inclusive, its strand, and the share that matches."""
    start, end = script.target_span
    identity = 1 - len(script.edits) / max(len(script), 1)
    return [*((start + 1, end) if start < end else (None, None)), script.strand, round(identity, 4)]


def as_blast(script: EditScript, query_length: int, distance: float) -> list[Any]:
    """Return the columns of ``-outfmt 6`` that follow the two ids.

    There is no E-value, which is then -1, as in vsearch. The score is minus the distance.
    """
    kinds = [step.kind for step in script]
    openings = sum(kind in ("insert", "delete") for kind, _ in groupby(kinds))
    places = [step.source_index + 1 for step in script if step.source_index is not None]
    first, last = (places[0], places[-1]) if places else (0, 0)
    start, end = script.target_span
    of_reference = (start + 1, end) if start < end else (0, 0)
    if script.strand == "-":  # BLAST counts along the query as given, and the reference backwards
        first, last = query_length + 1 - last, query_length + 1 - first
        of_reference = of_reference[::-1]
    identity = f"{100 * kinds.count('match') / max(len(kinds), 1):.3f}"
    counts = len(kinds), kinds.count("substitute"), openings
    return [identity, *counts, first, last, *of_reference, -1, 0.0 - distance]
