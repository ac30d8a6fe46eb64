"""Sequencing reads against full-length 16S genes, on one core.

Run ``python benchmarks/reads.py`` after ``pip install ".[bench]"``, with the folder `reads16s`
under EDITLEARN_DATA. vsearch joins in if it is installed.
"""

import csv
import shutil
import subprocess
import sys
from functools import partial

import common
import edlib
import numpy as np
from Bio.Align import PairwiseAligner
from Bio.Align.substitution_matrices import Array

import editlearn as el


def cells(X, Y):
    return sum(map(len, X)) * sum(map(len, Y))


def by_edlib(X, Y, mode):
    return [[edlib.align(a, b, mode=mode)["editDistance"] for b in Y] for a in X]


def by_biopython(X, Y, costs):
    """Its scores are minus our costs, and its gaps beyond the ends of the read are free."""
    gap = costs.matrix[0, 1]
    aligner = PairwiseAligner(open_gap_score=-gap - costs.gap_open, extend_gap_score=-gap)
    aligner.substitution_matrix = Array("".join(costs.alphabet), 2, -costs.matrix[1:, 1:])
    aligner.end_insertion_score = 0.0
    return [[-aligner.score(a, b) for b in Y] for a in X]


def jobs(reads, genes):
    """Yield a name, the items, our options, the peer and the share of the reads that it gets."""
    alphabet = sorted(set("".join(reads + genes)))
    real = np.random.default_rng(0).uniform(0.6, 1.8, (len(alphabet) + 1,) * 2)
    real[0], real[:, 0] = 1.3, 1.3
    np.fill_diagonal(real, 0)
    infix = partial(by_edlib, mode="HW")
    yield "unit costs", reads, genes, {}, "edlib", infix, 20
    yield "unit costs, one gene", reads * 10, genes[:1], {}, "edlib", infix, 1
    for name, costs in {
        "whole costs": el.EditCosts(alphabet, np.rint(5 * real)),
        "real costs": el.EditCosts(alphabet, real),
        "real costs, affine gaps": el.EditCosts(alphabet, real, gap_open=2.1),
    }.items():
        peer = partial(by_biopython, costs=costs)
        yield name, reads[:30], genes, {"costs": costs}, "Biopython", peer, 30


def speed(reads, genes):
    common.print_header("all pairs, infix", "against", "ours", "theirs", "ratio", text_columns=2)
    for name, X, Y, options, peer_name, peer, share in jobs(reads, genes):
        ours = partial(el.pairwise_distances, X, Y, method="infix", **options)
        theirs = partial(peer, X[::share], Y)
        np.testing.assert_allclose(ours()[::share], theirs(), rtol=1e-12, atol=1e-9)
        seconds = common.race(ours, theirs, rounds=2)
        rates = np.array([cells(X, Y), cells(X[::share], Y)]) / seconds / 1e6
        common.print_row(name, peer_name, *map(common.figure, (*rates, rates[0] / rates[1])))


def genera(folder):
    """Name the genus of each read from the shell, start-up included."""
    with open(folder / "truth.tsv", newline="") as file:
        rows = csv.DictReader(file, dialect="excel-tab")
        truth = {row["id"]: row["genus"] for row in rows if row["kind"] == "known"}
    reads, refs = folder / "reads.fasta", folder / "refs.fasta"
    match = sys.executable, "-m", "editlearn", "match", reads, refs, "--jobs", "1"
    search = "vsearch", "--usearch_global", reads, "--db", refs, "--id", "0.7", "--threads", "1"
    tools = {  # the command, and the column of the reference's header
        "editlearn match": (match, 3),
        "editlearn match --align infix --strand both": (
            (*match, "--align=infix", "--strand=both"),
            3,
        ),
        "vsearch --usearch_global": ((*search, "--strand", "both", "--blast6out", "-"), 1),
    }
    common.print_header("command", f"genus right, of {len(truth)}", "seconds")
    for name, (command, column) in tools.items():
        if shutil.which(command[0]):
            run = partial(subprocess.run, command, capture_output=True, text=True, check=True)
            seconds, result = common.best_time(run, repeats=1)
            hits = [line.split("\t") for line in result.stdout.splitlines()]
            best = {hit[0]: hit[column] for hit in reversed(hits)}  # the first of each read
            right = sum(f"g:{truth.get(read)};" in header for read, header in best.items())
            common.print_row(f"`{name}`", right, common.figure(seconds))


def main():
    common.use_one_core()
    if (folder := common.find_data("reads16s")) is None:
        sys.exit("Set EDITLEARN_DATA to the folder that holds reads16s.")
    print(common.machine(), "- speeds in millions of cells a second")
    speed(*(el.read_dataset(folder / name).items for name in ("reads.fasta", "refs.fasta")))
    genera(folder)


if __name__ == "__main__":
    main()
