"""Vector learners on similarity maps of strings and trees, with default settings.

    python benchmarks/maps.py [all] [few]

`all` labels every training row of `accuracy.py`. `few` labels the first five of each class, and
offers the rest as unlabelled landmarks. Both test on the first 800 test rows.
"""

import sys

import common
import numpy as np
from accuracy import GROUPS, cells, rows, split

import editlearn as el
from editlearn import vectors

LEARNERS = {
    "map alone": lambda: el.NeighborsClassifier(vectors.Minkowski(), 3),
    "LMNN": lambda: el.NeighborsClassifier(vectors.LMNN(), 3),
    "NCA": lambda: el.NeighborsClassifier(vectors.NCA(), 3),
    "ITML": lambda: el.NeighborsClassifier(vectors.ITML(), 3),
    "OASIS": lambda: el.NeighborsClassifier(vectors.OASIS(), 3),
    "SLLC": vectors.SLLC,
    "JSL": vectors.JSL,
}
UNLABELLED = 200  # rows that JSL gets as further landmarks of its own


def accuracies(file, count, per_class):
    data, train, test = split(file, count)
    y = np.array(rows(data.labels, train))
    is_known = np.array([np.sum(y[:row] == y[row]) < per_class for row in range(len(y))])
    X, rest, y = rows(data.items, train[is_known]), rows(data.items, train[~is_known]), y[is_known]
    new, truth = rows(data.items, test[:800]), rows(data.labels, test[:800])
    yield el.NeighborsClassifier().fit(X, y).score(new, truth)
    features = el.SimilarityMap(el.EditDistance(), 200, normalize=True, whiten=True)
    F, tested = features.fit(X, unlabeled=rest).transform(X), features.transform(new)
    for name, make in LEARNERS.items():
        more = {"unlabeled": features.transform(rest[:UNLABELLED])} if rest else {}
        yield make().fit(F, y, **(more if name == "JSL" else {})).score(tested, truth)


def table(title, per_class):
    common.print_header(title, "unit 1-NN", *LEARNERS)
    for group in ("strings", "trees"):
        found = []
        for file, count in GROUPS[group].items():
            found.append(100 * np.array([*accuracies(file, count, per_class)]))
            common.print_row(f"`{file.split('.')[0]}`", *cells(found[-1]))
        common.print_row(f"**mean of {group}**", *cells(np.mean(found, axis=0)))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("all", "few"):
        table(*{"all": ("all labels", np.inf), "few": ("five a class", 5)}[part])
