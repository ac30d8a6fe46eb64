"""How much junk a classifier names at 0.8, and how many real items that costs.

    python benchmarks/junk.py [SET ...]

The rows are those of `accuracy.py`. Each kind of junk is as long as 200 of the test items.
"""

import sys

import accuracy
import common
import numpy as np

import editlearn as el

SURE = 0.8


def junk(train, real, rng):
    """Return items of one symbol, of random symbols and of shuffled ones."""
    symbols, counts = np.unique([*"".join(train)], return_counts=True)
    symbols = symbols[counts > counts.sum() / 1000]  # an ambiguity code would give the junk away
    return {
        "one symbol": [rng.choice(symbols) * len(item) for item in real],
        "random": ["".join(rng.choice(symbols, len(item))) for item in real],
        "shuffled": ["".join(rng.permutation([*item])) for item in real],
    }


def named(model, items):
    """Say how many percent reach 0.8 by `predict_proba`, and by `predict_confidence`."""
    both = model.predict_proba(items).max(axis=1), model.predict_confidence(items)
    return " to ".join(f"{100 * np.mean(chances >= SURE):.1f}" for chances in both)


def main(wanted):
    common.print_header("set", "real items", "one symbol", "random", "shuffled")
    for file, count in accuracy.GROUPS["strings"].items():
        if (name := file.removesuffix(".tsv")) in (wanted or [name]) and common.find_data(file):
            data, train, test = accuracy.split(file, count)
            X, real = accuracy.rows(data.items, train), accuracy.rows(data.items, test[:800])
            model = el.EditClassifier().fit(X, accuracy.rows(data.labels, train))
            kinds = real, *junk(X, real[:200], np.random.default_rng(0)).values()
            common.print_row(name, *(named(model, items) for items in kinds))


if __name__ == "__main__":
    main(sys.argv[1:])
