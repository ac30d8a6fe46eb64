"""What a fit of `EditClassifier` costs, in matrices of distances, and how that grows.

Run ``python benchmarks/fits.py`` with `reads16s` and `ast_commits` under EDITLEARN_DATA. All times
are of the processor, on one core, after the kernels have compiled.
"""

import csv
import gzip
import re
import time
from functools import partial

import common
import numpy as np
from Bio import SeqIO
from Bio.Align import PairwiseAligner

import editlearn as el

PHYLA = ("Proteobacteria", "Firmicutes", "Actinobacteria")


def seconds(call, repeats=2):
    """Return the least processor time of some calls; the first may compile."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def genes(count=8):
    """The first genes of each of the three commonest phyla."""
    records = list(SeqIO.parse(common.find_data("reads16s/refs.fasta"), "fasta"))
    found = [(str(record.seq), re.search(r"p:(\w+)", record.id)[1]) for record in records]
    chosen = [row for name in PHYLA for row in [row for row in found if row[1] == name][:count]]
    return tuple(map(list, zip(*chosen, strict=True)))


def syntax_trees(count=180, most_nodes=200):
    """The first trees that are small enough, and their projects."""
    with gzip.open(common.find_data("ast_commits.pairs.tsv"), "rt") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    found = [(el.Tree.from_brackets(row["source"]), row["project"]) for row in rows]
    chosen = [row for row in found if len(row[0]) <= most_nodes][:count]
    return tuple(map(list, zip(*chosen, strict=True)))


def by_biopython(X):
    """Levenshtein's distance, for each pair once."""
    aligner = PairwiseAligner(match_score=0, mismatch_score=-1, gap_score=-1)
    return [-aligner.score(a, b) for k, a in enumerate(X) for b in X[:k]]


def noisy_words(rows, classes, symbols=26, distinct=None):
    """Copies of a word of 12 symbols for each class, in which every second symbol is random."""
    rng = np.random.default_rng(0)
    labels = np.arange(distinct or rows) % classes
    codes = rng.integers(symbols, size=(classes, 12))[labels]
    codes = np.where(rng.random(codes.shape) < 0.65, rng.integers(symbols, size=codes.shape), codes)
    words = ["".join(chr(0x4E00 + code) for code in row) for row in codes]
    return [words[k % len(words)] for k in range(rows)], np.resize(labels, rows)


def main():
    common.use_one_core()
    common.print_header("fit on", "against", "fit, s", "matrix, s", "ratio", text_columns=2)
    for name, (X, y), against, matrix in [
        ("24 genes", genes(), "Biopython", by_biopython),
        ("180 syntax trees", syntax_trees(), "our unit costs", el.pairwise_distances),
    ]:
        ours, theirs = seconds(partial(el.EditClassifier().fit, X, y)), seconds(partial(matrix, X))
        common.print_row(name, against, *map(common.figure, (ours, theirs, ours / theirs)))

    common.print_header("3,000 words", "fit, s", "against the first")
    el.EditClassifier().fit(*noisy_words(100, 10))
    first = None
    for name, data in {
        "10 classes of 26 symbols": noisy_words(3000, 10),
        "1,000 classes": noisy_words(3000, 1000),
        "100 distinct words": noisy_words(3000, 10, distinct=100),
        "3,000 symbols": noisy_words(3000, 10, symbols=3000),
    }.items():
        taken = seconds(partial(el.EditClassifier().fit, *data), 1)
        first = first or taken
        common.print_row(name, common.figure(taken), common.figure(taken / first))


if __name__ == "__main__":
    main()
