"""Whether answers given at a probability p are right about p of the time, for each kind of them.

    python benchmarks/calibration.py [classifiers] [match] [BENCHMARK ...]

Another benchmark takes part by its function `calibration`. Each part yields a name, the
probabilities of some answers, and whether each was right. Where a name comes from several sets,
its figures are their means, so that one set's boldness cannot cancel another's modesty.
"""

import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import accuracy
import common
import numpy as np

import editlearn as el
from editlearn.tasks._scores import Reliability

CLASSIFIERS = {
    "auto": el.EditClassifier,
    "sparse": lambda: el.SparseSimilarityClassifier(el.StochasticEditDistance()),
    "neighbours": el.NeighborsClassifier,
}
LABELLED = "digits_freeman", "letters_freeman", "chromosomes", "trna_isotype", "tcr_cdr3"
PAIRS = "misspellings_birkbeck", "misspellings_codespell", "ocr_mibio_words"
TRAINING, TESTS, SURE = 500, 800, 0.8
ABSENT = 5  # one in so many classes, answers or references


def classifiers():
    """Train without every fifth class, and test on the others: alone, with junk, and with those."""
    for name in LABELLED:
        if common.find_data(f"{name}.tsv") is None:
            continue
        data, train, test = accuracy.split(f"{name}.tsv", None)
        rng, X, y = np.random.default_rng(0), np.array(data.items, object), np.array(data.labels)
        is_absent = np.isin(y, np.unique(y)[ABSENT - 1 :: ABSENT])
        train = rng.permutation(train[~is_absent[train]])[:TRAINING]
        known = rng.permutation(test[~is_absent[test]])[:TESTS]
        count = len(known) // (ABSENT - 1)
        novel = rng.permutation(test[is_absent[test]])[:count]
        symbols = sorted({*"".join(X[train])})
        junk = ["".join(rng.choice(symbols, len(item))) for item in X[known[:count]]]
        items, truth = [*X[known], *X[novel], *junk], np.r_[y[known], [""] * (len(novel) + count)]
        kinds = np.repeat(["known", "absent classes", "junk"], [len(known), len(novel), count])
        for rule, make in CLASSIFIERS.items():
            model = make().fit(X[train], y[train])
            is_right = model.predict(items) == truth
            columns = {
                "`probability`": model.predict_confidence(items),
                "`p(CLASS)`": model.predict_proba(items).max(axis=1),
            }
            for column, chances in columns.items():
                for kind in ("known", "junk", "absent classes"):
                    rows = (kinds == "known") | (kinds == kind)
                    case = "" if kind == "known" else f", with {kind}"
                    yield f"{rule}, {column}{case}", chances[rows], is_right[rows]


def command(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "editlearn", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return list(csv.DictReader(done.stdout.splitlines(), dialect="excel-tab"))


def table(path, header, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, dialect="excel-tab").writerows([header, *rows])
    return path


def match():
    """Look test spellings up among all the references, and among four fifths of them."""
    for name in PAIRS:
        if common.find_data(f"{name}.pairs.tsv") is None:
            continue
        data, train, test = accuracy.split(f"{name}.pairs.tsv", None)
        rng, links = np.random.default_rng(0), {*data.pairs}
        train, test = (accuracy.rows(data.pairs, rng.permutation(side)) for side in (train, test))
        references = rng.permutation(sorted({target for _, target in links}))[:, None]
        corpora = {
            "": references,
            ", with absent references": references[len(references) // ABSENT :],
        }
        with tempfile.TemporaryDirectory() as scratch:
            model, folder = Path(scratch, "model"), Path(scratch)
            pairs = table(folder / "pairs.tsv", ["source", "target"], train[: 4 * TRAINING])
            queries = table(folder / "queries.tsv", ["word"], [pair[:1] for pair in test[:TESTS]])
            command("fit", pairs, "-o", model)
            for case, words in corpora.items():
                corpus = table(folder / "corpus.tsv", ["word"], words)
                rows = command("match", queries, corpus, "--probabilities", "--model", model)
                rows = [row for row in rows if row["match"]]
                chances = [float(row["probability"]) for row in rows]
                is_right = [(row["query"], row["match"]) in links for row in rows]
                yield f"`match --probabilities`{case}", chances, is_right


def figures(chances, is_right):
    chances, is_right = np.asarray(chances, float), np.asarray(is_right, bool)
    error, is_sure = Reliability.of(chances, is_right).error, chances >= SURE
    return chances.mean(), is_right.mean(), error, is_sure.mean(), np.mean(is_sure & ~is_right)


def main(parts):
    columns = "answers", "claimed", "right", "calibration error", "sure", "sure and wrong"
    common.print_header("probability", *columns)
    for part in parts:
        own = {"classifiers": classifiers, "match": match}
        found = defaultdict(list)
        for name, *answers in (own.get(part) or import_module(part).calibration)():
            found[name].append(answers)
        for name, sets in found.items():
            means = 100 * np.mean([figures(*answers) for answers in sets], axis=0)
            count = sum(len(chances) for chances, _ in sets)
            common.print_row(name, f"{count:,}", *(f"{mean:.1f}" for mean in means))


if __name__ == "__main__":
    scripts = sorted(Path(__file__).parent.glob("*.py"))
    others = [path.stem for path in scripts if b"\ndef calibration(" in path.read_bytes()]
    main(sys.argv[1:] or ["classifiers", "match", *others])
