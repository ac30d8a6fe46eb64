"""Reads of DNA in the commands."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from Bio import SearchIO
from Bio.Seq import reverse_complement

from tests.cli.common import column, table, write
from tests.oracles import evolved, mutated, random_strings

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


@pytest.fixture
def taxa(editlearn, rng):
    """References in RNA that lack a genus, and reads of a known genus, of that one and of none."""
    genes, lineages = evolved(rng, 3, 4, 2)
    known = zip(genes[2:], lineages[2:], strict=True)
    fasta("refs.fa", {f"r{k} {name}": g.replace("T", "U") for k, (g, name) in enumerate(known)})
    reads = mutated(rng, genes[9][99:400], 0.01), reverse_complement(genes[0][:400]), GENES[1], ""
    fasta("reads.fa", dict(zip(["known", "absent", "junk", "empty"], reads, strict=True)))


def test_lineages_need_no_option_and_fall_back_to_a_higher_rank(editlearn, taxa):
    assert "22 rows, with U as T, labelled by lineages" in editlearn("fit", "refs.fa", "-o", "m")[2]
    predict = "predict", "m", "reads.fa", "--min-probability", 0.7
    rows = table(editlearn(*predict))
    assert [row["label"] for row in rows] == ["Life;F1;G10", "Life;F0", "", ""]
    each = rows[1]["rank_probabilities"].split(";")
    assert (len(each), each[1]) == (3, f"{float(rows[1]['probability']):.3f}")
    junk = json.loads(editlearn(*predict, "--json", "--explain", "--probabilities")[1])[2]
    assert (junk["label"], junk["probability"]) == (None, junk["rank_probabilities"][0])
    assert column(editlearn("match", "reads.fa", "refs.fa", "--model", "m"), "strand")[1] == "-"
    assert "gap     A     C     G     T\n" in editlearn("show", "m")[1]


def test_plain_labels_are_left_empty_when_unsure(editlearn, taxa):
    editlearn("fit", "refs.fa", "--label-pattern", r"G\d+", "-o", "m")
    rows = table(editlearn("predict", "m", "reads.fa", "--min-probability", 0.7))
    assert [row["label"] for row in rows] == ["G10", "", "", ""]
    assert list(rows[0]) == ["id", "label", "probability"]
    assert "from 0 to 1" in editlearn("predict", "m", "reads.fa", "--min-probability", 80)[2]


def test_any_calibrated_model_takes_lineages(editlearn):
    words = {"aab": "a; x", "aac": "a; x", "abb": "a; y", "abc": "a; y", "zzy": "z", "zyy": "z"}
    write("words.tsv", "sequence label", words.items())
    editlearn("fit", "words.tsv", "--taxonomy", "-o", "m")
    row = table(editlearn("predict", "m", "words.tsv", "--probabilities"))[0]
    of_a = float(row["p(a;x)"]) + float(row["p(a;y)"])
    assert (row["label"], row["rank_probabilities"][:5]) == ("a;x", f"{of_a:.3f}")
    editlearn("fit", "words.tsv", "--taxonomy", "--method", "unit", "-o", "m")
    assert (
        column(editlearn("predict", "m", "words.tsv", "--min-probability", 0.5), "label")[5] == "z"
    )


@pytest.mark.parametrize("command", ["match", "distance"])
def test_fragments_and_reverse_strands_need_no_flag(editlearn, files, command):
    arguments = command, "reads.fasta", "genes.fasta"
    asked = table(editlearn(*arguments, "--align", "infix", "--strand", "both"))
    for flags in (), ("--strand", "both"), ("--align", "infix"):
        assert table(editlearn(*arguments, *flags)) == asked


def test_blast_columns_are_read_by_biopython(editlearn, files):
    gene = GENES[2]
    edited = gene[100:140] + gene[143:170] + "N" + gene[171:200]
    fasta("reads.fasta", {"a": edited, "empty": "", "b": reverse_complement(GENES[1][30:150])})
    fasta("far.fasta", {"far": "A" * 90})
    options = "genes.fasta", "--align=infix", "--strand=both", "--gap-open=1", "--max-distance=9"
    printed = editlearn("match", "reads.fasta", *options, "--blast")[1]
    assert [line.rsplit("\t", 2)[0] for line in printed.splitlines()] == [
        "a\tg2\t96.000\t100\t1\t1\t1\t97\t101\t200",
        "b\tg1\t100.000\t120\t0\t0\t1\t120\t150\t31",
    ]
    last = list(SearchIO.parse(io.StringIO(printed), "blast-tab"))[-1].hsps[0]
    assert (last.hit_range, last.hit_strand) == ((30, 150), -1)
    assert (last.bitscore, 0 < last.evalue < 1e-50) == (217.7, True)
    assert editlearn("match", "far.fasta", *options, "--blast")[1] == ""
    assert "Give one" in editlearn("match", "far.fasta", *options, "--blast", "--json")[2]

    full = table(editlearn("match", "reads.fasta", *options))
    bare = [{k: v for k, v in row.items() if k not in ("query", "match")} for row in full]
    assert table(editlearn("match", "reads.fasta", *options, "--no-sequences")) == bare
