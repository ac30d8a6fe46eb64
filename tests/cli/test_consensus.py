"""`cluster --consensus`."""

from pathlib import Path

import pytest

import editlearn as el
from tests.learners.test_channels import OTHER_STRAND, noisy
from tests.oracles import random_strings


def turned(read):
    return read.translate(OTHER_STRAND)[::-1]


def write_fasta(reads, sizes=None):
    tags = [f";size={size}" for size in sizes] if sizes else [""] * len(reads)
    records = (f">r{k}{tags[k]}\n{read}\n" for k, read in enumerate(reads))
    Path("reads.fasta").write_text("".join(records))


def consensus_of(editlearn, *options):
    assert editlearn("cluster", "reads.fasta", "--consensus", "out.fasta", *options)[0] == 0
    found = el.read_dataset("out.fasta")
    return {min(item, turned(item)): n for item, n in zip(found.items, found.counts, strict=True)}


def test_noisy_reads_of_both_strands_give_their_templates(editlearn, rng):
    *templates, alone = random_strings(rng, "ACGT", 3, 150, 150)
    reads = [noisy(rng, t, 0.4) for t, n in zip(templates, (20, 70), strict=True) for _ in range(n)]
    write_fasta([turned(read) if k % 2 else read for k, read in enumerate(reads)] + [alone])
    wanted = zip([*templates, alone], (20, 70, 1), strict=True)
    assert consensus_of(editlearn, "--identity", 0.64) == {min(t, turned(t)): n for t, n in wanted}


def test_fragments_mend_their_own_stretch_and_cut_nothing_off(editlearn, rng):
    [gene] = random_strings(rng, "ACGT", 1, 400, 400)
    write_fasta(
        [gene[:100] + gene[101:200] + "A" + gene[200:], *(gene[k:230] for k in (50, 60, 70))]
    )
    assert consensus_of(editlearn) == {min(gene, turned(gene)): 4}


def test_sizes_weigh(editlearn, rng):
    [gene] = random_strings(rng, "ACGT", 1, 200, 200)
    write_fasta([gene, gene[:50] + gene[51:], gene[:50] + gene[51:] + "A"], [9, 1, 1])
    assert consensus_of(editlearn) == {min(gene, turned(gene)): 11}


def test_text_goes_to_a_table_and_two_spellings_make_no_third(editlearn):
    names = "Jonathon Smithers,Jonathan Smithars,Jomathan Smithers,=Mary Ann Lea,=Marie Ann Lee"
    Path("names.txt").write_text(names.replace(",", "\n"))
    assert editlearn("cluster", "names.txt", "--max-distance", 3, "--consensus", "out.tsv")[0] == 0
    rows = "cluster\tsize\tconsensus", "1\t3\tJonathan Smithers", "2\t2\t'=Marie Ann Lee"
    assert tuple(Path("out.tsv").read_text().splitlines()) == rows


def test_a_tree_is_its_centre(editlearn):
    Path("trees.txt").write_text("{a{b}}\n{a}\n{a{b}{c}}\n")
    assert editlearn("cluster", "trees.txt", "-k", 1, "--consensus", "out.tsv")[0] == 0
    assert Path("out.tsv").read_text().endswith("1\t3\t{a{b}}\n")


@pytest.mark.parametrize("output", ["reads.fasta", "./link.fasta"])
def test_an_input_is_never_replaced(editlearn, output):
    write_fasta(["ACGT" * 10])
    Path("link.fasta").symlink_to("reads.fasta")
    status, out, errors = editlearn("cluster", "reads.fasta", "--consensus", output)
    assert (status != 0, out, "also an input" in errors) == (True, "", True)
    assert Path("reads.fasta").read_text().startswith(">r0")
