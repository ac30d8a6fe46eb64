"""Local alignment of protein domains, on one core.

Run ``python benchmarks/proteins.py`` after ``pip install ".[bench]"``, with `scop40.tsv` under
EDITLEARN_DATA. Name `speed` or `relatives` to run that part alone.
"""

import sys
import zlib
from functools import partial

import common
import numpy as np

import editlearn as el


def by_pyopal(X, Y):
    """Its opening includes a gap's first symbol, and it is fastest on sorted targets."""
    import pyopal

    aligner = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)
    database = pyopal.Database(Y)
    return [[hit.score for hit in aligner.align(a, database, algorithm="sw")] for a in X]


def speed(data):
    domains, labels = np.array(data.items, object), np.array(data.labels)
    names, sizes = np.unique(labels, return_counts=True)
    family = domains[labels == names[sizes.argmax()]]
    common.print_header("all pairs, BLOSUM62", "ours", "pyopal", "ratio")
    for name, X, Y in [
        ("300 x 3,000 domains", domains[:300], domains[300:3300]),
        ("1 x 11,206 domains", domains[:1], domains),
        (f"{len(family)} x {len(family)} of one superfamily", family, family),
    ]:
        X, Y = list(X), sorted(Y, key=len)
        ours, theirs = partial(el.LocalAlignment().pairwise, X, Y), partial(by_pyopal, X, Y)
        np.testing.assert_array_equal(-ours(), theirs())
        rates = sum(map(len, X)) * sum(map(len, Y)) / np.array(common.race(ours, theirs)) / 1e6
        common.print_row(name, *map(common.figure, (*rates, rates[0] / rates[1])))


def found(metric, domains, labels):
    """Return the mean share of a query's superfamily that ranks above all of other folds."""
    folds = np.array([label.rpartition(".")[0] for label in labels])
    queries = np.flatnonzero((labels[:, None] == labels).sum(axis=1) > 1)[:400]
    d, shares = metric.pairwise(domains[queries], domains), []
    for query, row in zip(queries, d, strict=True):
        kin = (labels == labels[query]) & (np.arange(len(labels)) != query)
        shares.append(np.mean(row[kin] < row[folds != folds[query]].min()))
    return 100 * np.mean(shares)


def relatives(data):
    """Train on three quarters of the folds, and search among the rest."""
    domains, labels = np.array(data.items, object), np.array(data.labels)
    test = np.array([zlib.crc32(name.rpartition(".")[0].encode()) % 4 == 0 for name in labels])
    common.print_header("scores", "relatives found, %", "fit, s", "search, s")
    for name, metric in {
        "BLOSUM62": el.LocalAlignment(max_iter=0),
        "learned, plain Smith-Waterman": el.LocalAlignment(scoring="best", correct=False),
        "learned, best alignment less chance": el.LocalAlignment(scoring="best"),
        "learned, sum less chance (default)": el.LocalAlignment(),
    }.items():
        fit, _ = common.timed(partial(metric.fit, domains[~test], labels[~test]))
        search, share = common.timed(partial(found, metric, domains[test], labels[test]))
        common.print_row(name, f"{share:.1f}", *map(common.figure, (fit, search)))


def main():
    common.use_one_core()
    if (path := common.find_data("scop40.tsv")) is None:
        sys.exit("Set EDITLEARN_DATA to the folder that holds scop40.tsv.")
    print(common.machine(), "- speeds in millions of cells a second")
    for part in speed, relatives:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part(el.read_dataset(path))


if __name__ == "__main__":
    main()
