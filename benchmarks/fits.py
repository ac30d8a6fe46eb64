"""What a fit of `EditClassifier` costs beside an SVM, and how that grows.

    python benchmarks/fits.py [svm] [growth] [threads] [budgets] [shapes]

It needs the data under EDITLEARN_DATA. Times are of the processor, on one core, after the kernels
have compiled; only those of `threads` are of the clock.
"""

import csv
import gzip
import re
import resource
import sys
import time
import warnings
from functools import partial

import accuracy
import common
import numpy as np
from Bio import SeqIO
from Bio.Align import PairwiseAligner
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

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


def training_rows(file, count):
    data, train, _ = accuracy.split(file, count)
    return accuracy.rows(data.items, train), accuracy.rows(data.labels, train)


def all_digits():
    data = el.read_dataset(common.find_data("digits_freeman.tsv"))
    return data.items, data.labels


def fit_seconds(X, y, repeats=2):
    return seconds(partial(el.EditClassifier().fit, X, y), repeats)


def tuned_svm(X, y):
    grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), lowercase=False)
    search = GridSearchCV(make_pipeline(grams, LinearSVC()), {"linearsvc__C": [0.1, 1, 10]}, cv=3)
    with warnings.catch_warnings(action="ignore"):  # of classes with under three rows
        search.fit(X, y)


def svm():
    common.print_header("set", "fit, s", "tuned SVM, s", "ratio", "800 predictions, s")
    total = np.zeros(3)
    for file, count in accuracy.GROUPS["strings"].items():
        (X, y), model = training_rows(file, count), el.EditClassifier()
        data, _, test = accuracy.split(file, count)
        new = accuracy.rows(data.items, np.resize(test, 800))
        calls = partial(model.fit, X, y), partial(tuned_svm, X, y), partial(model.predict, new)
        total += (times := [*map(seconds, calls)])
        print_times(file.split(".")[0], *times)
    print_times("**all eight**", *total)


def print_times(name, first, second, *rest):
    common.print_row(name, *map(common.figure, (first, second, first / second, *rest)))


def growth():
    common.print_header("ten times the", "fit, s", "of a tenth, s", "ratio", "peak so far, MB")
    X, y = all_digits()
    for name, (small, large) in {
        "classes of 3,000 words, from 10": (noisy_words(3000, 10), noisy_words(3000, 100)),
        "rows of digits, from 500": ((X[:500], y[:500]), (X, y)),
        "rows of words, from 500": (noisy_words(500, 10), noisy_words(5000, 10)),
        "classes of 3,000 words, from 100": (noisy_words(3000, 100), noisy_words(3000, 1000)),
    }.items():
        before, after = fit_seconds(*small), fit_seconds(*large)
        print_times(name, after, before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def threads():
    common.print_header("fit on", "one thread, s", "two, s", "ratio")
    for name, (X, y) in {
        "5,000 digits": all_digits(),
        "5,000 words": noisy_words(5000, 10),
    }.items():
        fits = (partial(el.EditClassifier(n_jobs=n_jobs).fit, X, y) for n_jobs in (1, 2))
        print_times(name, *common.race(*fits, rounds=3))


def budgets():
    common.print_header("fit", "seconds")
    with gzip.open(common.find_data("its2/train.fasta"), "rt") as file:
        records = list(SeqIO.parse(file, "fasta"))[:3000]
    barcodes = [str(r.seq) for r in records], [re.search(r"g:(\w*)|$", r.id)[0] for r in records]
    for name, model, (X, y) in [
        ("`EditNCA` with affine gaps, 3,000 of its2", el.EditNCA(gap_open="learn"), barcodes),
        ("200 sentiment trees", el.EditClassifier(), training_rows("sentiment.trees.tsv", 200)),
    ]:
        model.fit(X[:100], y[:100])
        common.print_row(name, common.figure(seconds(partial(model.fit, X, y), 1)))


def shapes():
    common.print_header("fit on", "fit, s", "against, s", "ratio")
    for name, (X, y), matrix in [
        ("24 genes, against Biopython's matrix", genes(), by_biopython),
        ("180 syntax trees, against our matrix", syntax_trees(), el.pairwise_distances),
    ]:
        print_times(name, fit_seconds(X, y), seconds(partial(matrix, X)))
    plain = fit_seconds(*noisy_words(3000, 10))
    for name, data in {
        "3,000 copies of 100 words, against distinct ones": noisy_words(3000, 10, distinct=100),
        "3,000 words of 3,000 symbols, against 26": noisy_words(3000, 10, symbols=3000),
    }.items():
        print_times(name, fit_seconds(*data, 1), plain)


if __name__ == "__main__":
    for part in (threads, growth, svm, budgets, shapes):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
        common.use_one_core()  # from the second on
