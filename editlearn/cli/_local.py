"""`--align local`: the scores that the options give, or else those that suit the letters."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict
from typing import Any

from ..core._errors import InputError
from ._options import Pricing

_NUCLEOTIDE = {"matrix": (2, -3), "gap_open": 5, "gap": 2}  # blastn's
_RESIDUES = frozenset("ACDEFGHIKLMNPQRSTVWYBZXUOJ*")


def local_scores(pricing: Pricing, items: Any) -> dict[str, Any]:
    """Return the arguments of `LocalAlignment`: blastp's for proteins, and otherwise blastn's."""
    given = {name: value for name, value in asdict(pricing).items() if value is not None}
    if "conversion" in given:
        raise InputError("--align local takes scores as they are. Leave out --conversion.")
    if not isinstance(items[0], str | list):
        raise InputError("--align local is for sequences. Leave it out.")
    letters = Counter(symbol for item in items[:200] for symbol in item[:500])
    bases = sum(letters[base] for base in "ACGTUN")
    is_protein = letters.keys() <= _RESIDUES and bases < 0.9 * letters.total()
    matrix = given.pop("costs", "BLOSUM62" if is_protein else "dna")
    return (_NUCLEOTIDE if matrix.lower() == "dna" else {"matrix": matrix}) | given
