"""IUPAC's codes for nucleotides, each of which stands for a set of bases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import check_number
from ..core._costs import EditCosts
from ..runtime._arrays import Array

# Letter k, from 1, has the bits of its bases: 1 for A, 2 for C, 4 for G and 8 for T.
LETTERS = "ACMGRSVTWYHKDBN"
BITS = {case(a): bits for case in (str.upper, str.lower) for bits, a in enumerate(LETTERS, 1)}
BITS |= {"U": BITS["T"], "u": BITS["T"]}
COMPLEMENT = np.array([int(f"{bits:04b}"[::-1], 2) for bits in range(16)], np.uint8)
PARTNERS = {
    letter: (LETTERS if letter.isupper() else LETTERS.lower())[COMPLEMENT[bits] - 1]
    for letter, bits in BITS.items()
}

ALPHABET = "ACGTURYSWKMBDHVN" + "ACGTURYSWKMBDHVN".lower()
GAP_SIGNS = "-.~"  # of aligned sequences
UNKNOWN_BASES = "?X"  # as NEXUS and repeat maskers write them

_TO_PARTNERS = str.maketrans(PARTNERS)
_SAMPLE = 1000  # items, and letters of each
_PLAIN_SHARE = 0.9  # of A, C, G, T, U and N; a protein has about a quarter
_LONGER_THAN_WORDS = 8  # such as "cat" and "tag"


def are_nucleotides(items: Sequence[Any]) -> bool:
    """Tell whether the text among some items is DNA or RNA, in either case and with any gaps."""
    sample = items[:: len(items) // (_SAMPLE + 1) + 1]
    texts = [item.strip(GAP_SIGNS)[:_SAMPLE].upper() for item in sample if isinstance(item, str)]
    letters = "".join(texts).replace("U", "T")
    is_plain = all(base in letters for base in "ACGT") and are_mostly_bases(letters)
    return is_plain and max(map(len, texts)) >= _LONGER_THAN_WORDS


def are_mostly_bases(capitals: str) -> bool:
    """Tell nucleotides from residues, however few there are. Gap signs do not count."""
    symbols = len(capitals) - sum(map(capitals.count, GAP_SIGNS))
    return sum(map(capitals.count, "ACGTUN")) >= _PLAIN_SHARE * symbols


def other_strand(text: str) -> str:
    """Return the reverse complement, as DNA. What is no base is only moved."""
    return text[::-1].translate(_TO_PARTNERS)


def dna_costs(*, mismatch: float = 1.0, gap: float = 1.0, gap_open: float = 0.0) -> EditCosts:
    """Return costs for DNA and RNA that know the ambiguity codes.

    Two of IUPAC's codes match for free if they can stand for the same base, so N matches any.
    U equals T, and case is ignored. Any other symbol is refused.

    Parameters
    ----------
    mismatch : float, default=1.0
    gap : float, default=1.0
        The cost of deleting or inserting a base.
    gap_open : float, default=0.0
        Charged once more for each run of gaps.

    Returns
    -------
    EditCosts

    Examples
    --------
    >>> from editlearn import distance
    >>> distance("ACGUN", "acRTT", dna_costs()), distance("ACGT", "AYYT", dna_costs())
    (0.0, 1.0)
    """
    bits = np.array([BITS[letter] for letter in ALPHABET])
    mismatches = np.where(bits[:, None] & bits, 0.0, check_number("mismatch", mismatch))
    matrix = np.pad(mismatches, (1, 0), constant_values=check_number("gap", gap))
    matrix[0, 0] = 0.0
    return EditCosts(ALPHABET, matrix, gap_open=gap_open)


def shares_of_bases(letters: str) -> Array:
    """Return, for each of some codes, the chance that it stands for A, for C, for G and for T."""
    has = np.array([BITS[letter] for letter in letters])[:, None] >> np.arange(4) & 1
    return has / has.sum(axis=1, keepdims=True)
