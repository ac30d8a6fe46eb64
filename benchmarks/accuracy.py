"""Held-out accuracy of unit and learned costs on real data, with default settings.

Sets that are not in `data/` are looked for in the folder that EDITLEARN_DATA names. A set with no
split of its own trains on rows 0, 2, 4, ... and tests on rows 1, 3, 5, ...
"""

import sys

import common
import numpy as np

import editlearn as el

# file: how many of the training rows to use
SETS = {
    "digits_freeman.tsv": 1000,
    "letters_freeman.tsv": 520,
    "chromosomes.tsv": 440,
    "words_en_fr.tsv": 1000,
    "splice.tsv": 1000,
    "trna_isotype.tsv": 400,
    "rrna16s_v3.tsv": 200,
    "tcr_cdr3.tsv": 1000,
    "misspellings_codespell.pairs.tsv": None,
    "misspellings_birkbeck.pairs.tsv": None,
    "company_names.pairs.tsv": None,
}
METRICS = {"unit": el.EditDistance, "EM": el.StochasticEditDistance, "GESL": el.GESL}


def rows(values, chosen):
    return [values[row] for row in chosen]


def classify(metric, data, train, test):
    """1-NN accuracy on the first 800 test rows."""
    model = el.NeighborsClassifier(metric).fit(rows(data.items, train), rows(data.labels, train))
    return model.score(rows(data.items, test[:800]), rows(data.labels, test[:800]))


def match(metric, data, train, test):
    """How often the nearest of all distinct references is right, on the first 1,000 test rows."""
    references = sorted({reference for _, reference in data.pairs})
    observed, right = zip(*rows(data.pairs, test[:1000]), strict=True)
    found = metric.fit_pairs(rows(data.pairs, train)).nearest(observed, references)[1][:, 0]
    return np.mean(np.array(references)[found] == right)


def main(wanted):
    common.print_header("set", "training rows", *METRICS)
    for file, count in SETS.items():
        name, path = file.split(".")[0], common.find_data(file)
        if wanted and name not in wanted:
            continue
        if path is None:
            print(f"{name} was not found; set EDITLEARN_DATA", file=sys.stderr)
            continue
        data = el.read_dataset(path)
        split = np.array(data.split or np.resize(["train", "test"], len(data)))
        train, test = np.flatnonzero(split == "train")[:count], np.flatnonzero(split == "test")
        score = match if data.pairs else classify
        scores = [score(make(n_jobs=-1), data, train, test) for make in METRICS.values()]
        common.print_row(name, f"{len(train):,}", *(f"{100 * value:.1f}" for value in scores))


if __name__ == "__main__":
    main(sys.argv[1:])
