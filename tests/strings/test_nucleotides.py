"""Ambiguity codes, against Biopython's table of them."""

from itertools import product

import pytest
from Bio.Data.IUPACData import ambiguous_dna_values

import editlearn as el

BASES = {code: set(bases) for code, bases in ambiguous_dna_values.items() if code != "X"}
BASES["U"] = {"T"}


def test_codes_match_if_they_can_be_the_same_base():
    costs = el.dna_costs(mismatch=3, gap=2, gap_open=5)
    for a, b in product(BASES, repeat=2):
        expected = 0 if BASES[a] & BASES[b] else 3
        assert costs[a, b] == costs[a.lower(), b] == costs[a.lower(), b.lower()] == expected
    assert el.distance("ACGGGT", "ACNT", costs) == 5 + 2 * 2


def test_other_letters_and_negative_costs_are_refused():
    with pytest.raises(el.InputError, match="'E'"):
        el.distance("ACE", "ACG", el.dna_costs())
    with pytest.raises(el.InputError, match="mismatch"):
        el.dna_costs(mismatch=-1)
