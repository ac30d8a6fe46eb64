"""Learned costs, rounded: their speed against RapidFuzz's unit costs, and what rounding loses.

    python benchmarks/rounded.py [speed] [accuracy]

The sets and their rows are those of `accuracy.py`.
"""

import sys
from functools import partial

import accuracy
import common
import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import editlearn as el

SPEED = "digits_freeman.tsv", "chromosomes.tsv", "tcr_cdr3.tsv"


def split(file, count):
    """Return the training items and labels, then the test ones."""
    data, train, test = accuracy.split(file, count)
    return [
        accuracy.rows(each, rows) for rows in (train, test) for each in (data.items, data.labels)
    ]


def speed():
    common.print_header(
        "set", "pairs", "learner", "rounded, ms", "unrounded, ms", "RapidFuzz, ms", "ratio",
        text_columns=3,
    )  # fmt: skip
    for file in filter(common.find_data, SPEED):
        X, y, new, _ = split(file, accuracy.GROUPS["strings"][file])
        peer = partial(process.cdist, new, X, scorer=Levenshtein.distance)
        np.testing.assert_array_equal(el.pairwise_distances(new, X), peer())
        for name, options in {"EditNCA": {}, "with affine gaps": {"gap_open": "learn"}}.items():
            models = [el.EditNCA(rounded=each, **options).fit(X, y) for each in (True, False)]
            calls = [partial(model.pairwise, new, X) for model in models]
            one_by_one = el.paired_distances(new[:200], X[:200], models[0].costs_)
            np.testing.assert_array_equal(calls[0]().diagonal()[:200], one_by_one)
            times = 1e3 * np.array(common.race(*calls, peer))
            figures = map(common.figure, (*times, times[2] / times[0]))
            common.print_row(file[:-4], f"{len(new):,} x {len(X):,}", name, *figures)


def losses():
    learners = {
        "EM": el.StochasticEditDistance(),
        "GESL": el.GESL(rounded=False),
        "EditNCA": el.EditNCA(rounded=False),
    }
    common.print_header("set", "test rows", *(f"{name}: 1-NN, change" for name in learners))
    files = accuracy.GROUPS["strings"] | accuracy.GROUPS["trees"]
    for file in filter(common.find_data, files):
        X, y, new, truth = split(file, files[file])
        cells = []
        for learner in learners.values():
            costs = learner.fit(X, y).costs_
            found = (el.nearest(new, X, each)[1][:, 0] for each in (costs, costs.rounded()))
            exact, rounded = (100 * np.mean(np.array(y)[each] == truth) for each in found)
            cells.append(f"{exact:.1f}, {rounded - exact:+.1f}")
        common.print_row(file.split(".")[0], f"{len(new):,}", *cells)


if __name__ == "__main__":
    common.use_one_core()
    print(common.machine())
    for name in sys.argv[1:] or ["speed", "accuracy"]:
        {"speed": speed, "accuracy": losses}[name]()
