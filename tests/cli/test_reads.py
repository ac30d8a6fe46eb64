"""Reads of DNA in the commands."""

from pathlib import Path

import numpy as np
import pytest
from Bio.Seq import reverse_complement

from tests.cli.common import column
from tests.oracles import random_strings

GENES = random_strings(np.random.default_rng(0), "ACGT", 6, 500, 520)


def fasta(name, records):
    Path(name).write_text("".join(f">{title}\n{text}\n" for title, text in records.items()))


@pytest.fixture
def files(editlearn):
    fasta("genes.fasta", {f"g{k}": gene for k, gene in enumerate(GENES)})
    fasta("reads.fasta", {"a": GENES[4][100:200], "b": reverse_complement(GENES[1][30:150])})


def test_dna_costs_know_ambiguity_codes(editlearn):
    assert editlearn("distance", "--text", "ACNTR", "ACGTG", "--costs", "dna")[1] == "0\n"
    gaps = "--costs", "dna", "--gap", 2, "--gap-open", 3
    assert editlearn("distance", "--text", "ACNT", "AT", *gaps)[1] == "7\n"


def test_match_takes_a_shortlist(editlearn, files):
    match = "match", "reads.fasta", "genes.fasta", "--align=infix", "--strand=both", "--shortlist=2"
    assert column(editlearn(*match), "match_id") == ["g4", "g1"]
    assert "--shortlist 2 cannot hold -k 3" in editlearn(*match, "-k3")[2]
