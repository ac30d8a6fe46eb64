"""Held-out accuracy on real data, with default settings: of the costs, and of `EditClassifier`.

    python benchmarks/accuracy.py [SET ...]

Sets that are not in `data/` are looked for in the folder that EDITLEARN_DATA names. A set with no
split of its own trains on rows 0, 2, 4, ... and tests on rows 1, 3, 5, ...
"""

import sys

import common
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import editlearn as el

# For each file, how many of the training rows to use. Defaults were developed on the training
# rows of the strings and the trees; the other sets played no part.
GROUPS = {
    "strings": {
        "digits_freeman.tsv": 1000,
        "letters_freeman.tsv": 520,
        "chromosomes.tsv": 440,
        "words_en_fr.tsv": 1000,
        "splice.tsv": 1000,
        "trna_isotype.tsv": 400,
        "rrna16s_v3.tsv": 200,
        "tcr_cdr3.tsv": 1000,
    },
    "trees": {
        "glycans_kingdom.trees.tsv": 600,
        "inex2005.trees.tsv": 200,
        "xml_mime.trees.tsv": 398,
    },
    "others": {
        "promoters.tsv": None,
        "xml_osinfo.trees.tsv": 150,
        "sentiment.trees.tsv": 200,
        "graphs/mutag.jsonl": None,
    },
    "pairs": {
        "misspellings_codespell.pairs.tsv": None,
        "misspellings_birkbeck.pairs.tsv": None,
        "company_names.pairs.tsv": None,
    },
}
METRICS = {
    "unit": el.EditDistance,
    "EM": el.StochasticEditDistance,
    "GESL": el.GESL,
    "BEDL": el.BEDL,
    "EditNCA": el.EditNCA,
    "context": el.ContextEditDistance,
}
CLASSIFIER = (
    *("unit 1-NN", "chosen costs, 1-NN", "EditClassifier", "n-gram SVM"),
    *("errors removed", "by the costs", "by the rule", "mean confidence"),
)


def rows(values, chosen):
    return [values[row] for row in chosen]


def ngram_svm():
    """A linear SVM on TF-IDF of 1- to 5-grams, tuned by cross-validation on the training rows."""
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), lowercase=False)
    grid = {"tfidfvectorizer__sublinear_tf": [True, False], "linearsvc__C": [0.1, 1, 10, 100]}
    model = make_pipeline(grams, LinearSVC(random_state=0, max_iter=10_000))
    return GridSearchCV(model, grid, cv=KFold(3), n_jobs=-1)


def classify(data, train, test):
    """Return a row of each table, from the first 800 test rows."""
    X, y = rows(data.items, train), np.array(rows(data.labels, train))
    new, truth = rows(data.items, test[:800]), np.array(rows(data.labels, test[:800]))

    def nearest(metric):
        return 100 * np.mean(y[metric.nearest(new, X)[1][:, 0]] == truth)

    unfit = [] if isinstance(X[0], str) else ["context"]
    unfit += [] if isinstance(X[0], str | el.Tree) else ["EM", "EditNCA"]
    costs = [
        np.nan if name in unfit else nearest(make(n_jobs=-1).fit(X, y))
        for name, make in METRICS.items()
    ]
    model, svm = el.EditClassifier(n_jobs=-1).fit(X, y), np.nan
    if isinstance(X[0], str):
        svm = 100 * ngram_svm().fit(X, y).score(new, truth)
    p = model.predict_proba(new)
    unit, chosen = costs[0], nearest(model.metric_)
    final = 100 * np.mean(model.classes_[p.argmax(axis=1)] == truth)
    removed = 100 * np.array([final - unit, chosen - unit, final - chosen]) / (100 - unit)
    return costs, [unit, chosen, final, svm, *removed, 100 * p.max(axis=1).mean()]


def match(data, train, test):
    """How often the nearest of all distinct references is right, on the first 1,000 test rows."""
    references = sorted({reference for _, reference in data.pairs})
    observed, right = zip(*rows(data.pairs, test[:1000]), strict=True)
    metrics = (make(n_jobs=-1).fit_pairs(rows(data.pairs, train)) for make in METRICS.values())
    found = (metric.nearest(observed, references)[1][:, 0] for metric in metrics)
    return [100 * np.mean(np.array(references)[each] == right) for each in found], None


def split(file, count):
    """Return a set, its first `count` training rows, and its test rows."""
    data = el.read_dataset(common.find_data(file))
    parts = np.array(data.split or np.resize(["train", "test"], len(data)))
    return data, np.flatnonzero(parts == "train")[:count], np.flatnonzero(parts == "test")


def measure(files, wanted):
    """Yield each set's name, its training rows, and its row of each table."""
    for file, count in files.items():
        name, path = file.split(".")[0].split("/")[-1], common.find_data(file)
        if wanted and name not in wanted:
            continue
        if path is None:
            print(f"{name} was not found; set EDITLEARN_DATA", file=sys.stderr)
            continue
        data, train, test = split(file, count)
        yield name, f"{len(train):,}", *(match if data.pairs else classify)(data, train, test)


def cells(values):
    return ["" if np.isnan(value) else f"{value:.1f}" for value in values]


def main(wanted):
    common.print_header("set", "training rows", *METRICS)
    classified = []
    for group, files in GROUPS.items():
        results = []
        for name, count, costs, classifier in measure(files, wanted):
            common.print_row(name, count, *cells(costs))
            results.append((costs, classifier))
            classified += [(name, classifier)] if classifier else []
        if group in ("strings", "trees") and len(results) == len(files):
            costs, classifier = (np.mean(table, axis=0) for table in zip(*results, strict=True))
            common.print_row(f"**mean of the {group}**", "", *cells(costs))
            classified.append((f"**mean of the {group}**", classifier))
    common.print_header("set", *CLASSIFIER)
    for name, classifier in classified:
        common.print_row(name, *cells(classifier))


if __name__ == "__main__":
    main(sys.argv[1:])
