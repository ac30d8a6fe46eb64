"""How two files are compared, where no option says: by what their items are."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from ..core._costs import EditCosts
from ..core._prices import replaced
from ..core._record import Record
from ..io.readers._schema import Dataset
from ..io.readers._spelling import shaped
from ..strings._nucleotides import BITS, UNKNOWN_BASES, are_mostly_bases
from ._alignments import alignment_for, are_far_apart, check_fragments, lengths
from ._terminal import tell

_SAMPLE = 1000  # items
_RUN_OF_N = re.compile("NNNN+|nnnn+")  # a shorter one is a few bases that were not called
_SHORTEST_WHOLE = 8  # symbols; nothing is a fragment of less
_PASSAGE = 100  # letters; shorter text is a word or a name, and is seldom cut


class Choice(NamedTuple):
    """Something that was decided unasked, and the flag that decides otherwise."""

    what: str
    otherwise: str


BOTH_STRANDS = Choice("on both strands", "--strand forward")
MASKED = Choice("with runs of N matching nothing", "--keep-n")
PER_LETTER = Choice("for each letter of the reference", "--align contains")
CASELESS = Choice("in either case", "--keep-case")
UNORDERED = Choice("with children in any order", "--tree-method general")
GEOMETRY = Choice("by their geometry", "--shapes directions")
WHOLE_DOCUMENTS = Choice("by tags, attributes and text", "--xml-tags")
ALIGNMENTS = {
    "global": Choice("whole against whole", "--align infix"),
    "infix": Choice("each query within a reference", "--align global"),
    "contains": Choice("a reference within each query", "--align global"),
}

_KINDS = {"dna": "nucleotides", "protein": "proteins"}


def announce(kind: str | None, choices: Sequence[Choice]) -> None:
    """Say what was chosen, if anything was."""
    if choices:
        whats, flags = (", ".join(parts) for parts in zip(*choices, strict=True))
        tell(
            f"Read as {_KINDS.get(kind or '', kind)}, to compare {whats}. To change that: {flags}."
        )


def shared_kind(queries: Dataset, references: Dataset) -> str | None:
    """Return what both sides are. One may be too small, or too degenerate, to look like DNA."""
    kinds = {queries.schema.kind, references.schema.kind}
    if len(kinds) == 1:
        return kinds.pop()
    sides = queries.items[:_SAMPLE], references.items[:_SAMPLE]
    if not all(isinstance(item, str) for side in sides for item in side):
        return None
    letters = ("".join(item[:_SAMPLE] for item in side).upper() for side in sides)
    if "dna" in kinds and all(are_mostly_bases(s) or {*s} <= BITS.keys() for s in letters):
        return "dna"
    return "protein" if "protein" in kinds and references.schema.kind != "text" else "text"


def alignment(
    kind: str | None, queries: list[Any], references: list[Any], strand: str, paired: bool
) -> str | None:
    """Return the alignment for two sides, or None if their lengths have no say in it."""
    if kind not in ("dna", "protein") or not any(queries):
        return None
    ours, theirs = lengths(queries), lengths(references)
    if max(ours.max(), theirs.max()) < _SHORTEST_WHOLE:
        return None
    if paired:  # each length counts beside its partner's alone
        ratios = [len(a) / len(b) for a, b in zip(queries, references, strict=True) if a and b]
        ours, theirs = np.array(ratios or [1]), np.ones(1)
    # Related proteins differ in length, and so do the sides of a pair, by the edits that are asked.
    if (kind == "protein" or paired) and not are_far_apart(ours, theirs):
        return None
    method = alignment_for(ours, theirs)
    if method == "contains" and not (paired or all(references)):
        raise InputError("A reference is empty, and so lies within every query. Remove it.")
    if method == "infix" and not paired:
        check_fragments(queries, references, strand)
    return method


def refuse_excerpts(queries: list[Any], references: list[Any]) -> None:
    """Refuse to look up text so short that the shortest reference would win, whatever it says."""
    if not isinstance(references[0], str) or not any(queries):
        return
    sizes = lengths(references[:_SAMPLE])
    if np.median(sizes) >= _PASSAGE and 3 * lengths(queries).max() < np.quantile(sizes, 0.25):
        raise InputError(
            "The queries are far shorter than the references. Give --align infix to find each "
            "within a reference, or --align global to compare it with all of one."
        )


def respellings(
    queries: list[Any], references: list[Any], spelling: dict[str, Any]
) -> list[Choice]:
    """Say how a spelling changes the first items of either side, if it does."""
    changes: dict[str, str] = {}
    shaped([*queries[:_SAMPLE], *references[:_SAMPLE]], spelling, changes)
    return [Choice(" and ".join(changes.values()), "--unicode-form none")] if changes else []


def differ_in_case(queries: list[Any], references: list[Any]) -> bool:
    """Tell whether half the text of one side is in another case than that of the other."""
    for fields in zip(_fields(queries), _fields(references), strict=False):
        ours, theirs = map(_case_shares, fields)
        if ours and theirs and max(abs(ours[case] - theirs[case]) for case in ours) >= 0.5:
            return True
    return False


def _fields(items: list[Any]) -> list[Sequence[Any]]:
    sample = items[:: len(items) // _SAMPLE + 1]
    return list(zip(*sample, strict=False)) if isinstance(sample[0], Record) else [sample]


def _case_shares(items: Sequence[Any]) -> dict[str, float]:
    texts = [" ".join(map(str, item)) if isinstance(item, list) else item for item in items]
    cased = [text for text in texts if isinstance(text, str) and text.lower() != text.upper()]
    cases = Counter("upper" if t.isupper() else "lower" if t.islower() else "mixed" for t in cased)
    return {case: cases[case] / len(cased) for case in ("upper", "lower", "mixed") if cased}


def has_runs_of_n(items: list[str]) -> bool:
    """Tell whether any sequence has a masked stretch."""
    return any(map(_has_run, items))


def with_runs_as(sign: str, items: list[str]) -> list[str]:
    """Write each N of a run as `sign`."""

    def respelt(run: re.Match[str]) -> str:
        return sign * len(run[0])

    return [_RUN_OF_N.sub(respelt, s) if _has_run(s) else s for s in items]


def _has_run(sequence: str) -> bool:
    return "NNNN" in sequence or "nnnn" in sequence  # far quicker than the pattern


def with_unknown_bases(costs: EditCosts) -> EditCosts:
    """Return `dna_costs` with symbols that match no base, nor each other."""
    matrix = np.pad(costs.matrix, (0, len(UNKNOWN_BASES)), constant_values=costs["A", "C"])
    matrix[0, 1:] = matrix[1:, 0] = costs["A", None]
    return replaced(costs, alphabet=(*costs.alphabet, *UNKNOWN_BASES), matrix=matrix)
