"""Rules learned from pairs: what they gain over EM, and what they cost in time.

Run ``python benchmarks/context.py [accuracy] [speed]`` with the `bench` extra, and the sets under
EDITLEARN_DATA.
"""

import csv
import sys
import zlib
from functools import partial

import common
import numpy as np

import editlearn as el

SETS = "translit_ar_en", "histnorm_sv", "histnorm_de_ridges", "typos_birkbeck_full"
LEARNERS = el.StochasticEditDistance, el.ContextEditDistance


def aspell():
    """Return the pairs of each split, and the word list."""
    with open(common.find_data("typos_aspell_bm.pairs.tsv"), encoding="utf-8") as file:
        rows = [*csv.reader(file, delimiter="\t")][1:]
    splits = {name: [(a, b) for a, b, s in rows if s == name] for _, _, name in rows}
    return splits, el.read_dataset(common.find_data("lexicon_en.txt"), format="lines").items


def by_target(name):
    """Return training pairs, test pairs of other words, and all the distinct targets."""
    pairs = dict.fromkeys(el.read_dataset(common.find_data(f"{name}.pairs.tsv")).pairs)
    train, test = [], []
    for a, b in pairs:
        if a != b:
            (train if zlib.crc32(b.encode()) % 4 else test).append((a, b))
    return train[:12_000], test[:1500], sorted({b for _, b in train + test})


def tasks():
    splits, words = aspell()
    yield "typos_aspell_bm, dev", splits["train"], splits["dev"], words
    yield (
        "typos_aspell_bm, hard",
        splits["train"] + splits["dev"] + splits["test"],
        splits["hard"],
        words,
    )
    yield from ((name, *by_target(name)) for name in SETS)


def accuracy():
    common.print_header("top-1, EM; rules", "pairs", "all", "1,000 of them", "100")
    for name, train, test, words in tasks():
        (observed, right), cells = zip(*test, strict=True), []
        mixed = [train[k] for k in np.random.default_rng(0).permutation(len(train))]
        for pairs in train, mixed[:1000], mixed[:100]:
            found = (make().fit_pairs(pairs).nearest(observed, words)[1][:, 0] for make in LEARNERS)
            cells.append(
                "; ".join(f"{100 * np.mean(np.array(words)[k] == right):.1f}" for k in found)
            )
        common.print_row(name, f"{len(train):,}", *cells)


def row(job, against, ours, theirs):
    ours(), theirs()
    times = common.race(ours, theirs, rounds=3)
    common.print_row(job, against, *map(common.figure, (*times, times[1] / times[0])))


def speed():
    common.print_header("job", "against", "ours, s", "theirs, s", "ratio", text_columns=2)
    rng, digits = np.random.default_rng(0), el.read_dataset(common.find_data("digits_freeman.tsv"))
    X, Y, edits = digits.items[:1000], digits.items[1000:2000], "01234567"
    matrix = el.StochasticEditDistance().fit(X, digits.labels[:1000]).costs_.matrix
    features = [(side, s) for side in ("after", "before") for s in edits]
    features += [("at", (k + 1, 16)) for k in range(16)]
    changes = {(a, b, *f): rng.normal(0, 0.3) for a in edits for b in edits for f in features}
    both = el.EditCosts(edits, matrix, context=changes), el.EditCosts(edits, matrix)
    jobs = (partial(el.pairwise_distances, X, Y, costs) for costs in both)
    row("all pairs of 1,000 contours, with context", "plain real costs", *jobs)

    pairs = by_target(SETS[-1])[0]
    row("fit on 12,000 pairs", "plain EM", *(partial(m().fit_pairs, pairs) for m in LEARNERS[::-1]))


if __name__ == "__main__":
    common.use_one_core()
    print(common.machine())
    for part in accuracy, speed:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
