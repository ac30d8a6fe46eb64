"""`EditMatcher` with default settings: on signed pairs, without labels, and on large tables.

    python benchmarks/matching.py [pairs] [unlabelled] [scale]

The sets are looked for in the folder that EDITLEARN_DATA names.
"""

import csv
import gzip
import resource
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import common
import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, f1_score, precision_recall_curve

import editlearn as el

PAIRS = "em_amazon_google", "em_walmart_amazon", "em_abt_buy", "em_dblp_acm", "toponyms_geonames"


def read(name):
    if (path := common.find_data(name)) is None:
        sys.exit(f"Set EDITLEARN_DATA to a folder that holds {name}.")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def record(text):
    return el.Record(*text.split("|"))


def trigrams():
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))


def pairs():
    columns = "trigram TF-IDF", "no labels", "matches", "matches and table", "no learned costs"
    common.print_header("F1", *columns, "signed pairs", "calibration error", "fit, s")
    for name in PAIRS:
        rows = read(f"{name}.pairs.tsv")
        item = record if name.startswith("em_") else str
        X = np.array([(item(row["source"]), item(row["target"])) for row in rows], object)
        y, split = (np.array([row[key] for row in rows]) for key in ("label", "split"))
        y, train, test = np.where(y == "1", 1, -1), split == "train", split == "test"

        texts = [[row[side].replace("|", " ") for row in rows] for side in ("source", "target")]
        a, b = map(trigrams().fit(texts[0] + texts[1]).transform, texts)
        cosines = np.ravel(a.multiply(b).sum(axis=1))
        precision, recall, cuts = precision_recall_curve(y[train], cosines[train])
        cut = cuts[np.argmax((precision * recall / (precision + recall + 1e-9))[:-1])]
        scores = [f1_score(y[test] > 0, cosines[test] >= cut)]

        models = [el.EditMatcher(), el.EditMatcher().fit_pairs(X[train & (y > 0)])]
        models.append(el.EditMatcher().fit_pairs(X[train & (y > 0)], unlabeled=X[train, 1]))
        models.append(el.EditMatcher(learn_costs=False).fit_pairs(X[train], y[train]))
        seconds, full = common.timed(lambda d=(X[train], y[train]): el.EditMatcher().fit_pairs(*d))
        scores += [model.score(X[test], y[test]) for model in (*models, full)]
        p = full.predict_proba(X[test])[:, 1]
        error = np.abs(np.bincount((9.999 * p).astype(int), p - (y[test] > 0))).sum() / len(p)
        cells = (f"{100 * value:.1f}" for value in (*scores, error))
        common.print_row(f"`{name}`", *cells, f"{seconds:.1f}")


def unlabelled():
    people = read("febrl3.tsv")
    found = el.EditMatcher().dedupe([record(row["sequence"]) for row in people])
    index = adjusted_rand_score([row["label"] for row in people], found)
    print(f"\nfebrl3: adjusted Rand index {index:.4f}, in {found.max() + 1:,} clusters")

    queries, references, scores = defaultdict(list), defaultdict(list), []
    for row in read("autofj.pairs.tsv"):
        queries[row["task"]].append((row["source"], row["target"]))
    for row in read("autofj_reference_a_l.tsv") + read("autofj_reference_m_z.tsv"):
        references[row["task"]].append(row["target"])
    for task in sorted(queries):
        (left, truth), right = zip(*queries[task], strict=True), np.array(references[task], object)
        edits = process.cdist(left, right, scorer=Levenshtein.distance).argmin(axis=1)
        vectorizer = trigrams().fit(right)
        cosines = vectorizer.transform(left) @ vectorizer.transform(right).T
        scores.append([np.mean(right[j] == truth) for j in (edits, np.ravel(cosines.argmax(1)))])
        i, j, _ = el.EditMatcher().link(left, right)
        scores[-1].append(np.sum(right[j] == np.array(truth, object)[i]) / len(left))
    common.print_header("autofj, top-1", "Levenshtein", "trigram TF-IDF", "`link`")
    for title, part in ("all 50 tasks", scores), ("the 25 that chose nothing", scores[1::2]):
        common.print_row(title, *(f"{100 * mean:.1f}" for mean in np.mean(part, axis=0)))


def tables(size):
    """Draw each field from those of febrl3's people, and copy the rows with three typos each."""
    rng = np.random.default_rng(0)
    columns = zip(*(row["sequence"].split("|") for row in read("febrl3.tsv")), strict=True)
    rows = np.column_stack([rng.choice(np.array(column, object), size) for column in columns])
    copies, order = rows.copy(), rng.permutation(size)
    for row in copies:
        for k in rng.integers(len(row), size=3):
            place = rng.integers(len(row[k]) + 1)
            row[k] = row[k][:place] + rng.choice(["", "e", "1"]) + row[k][place + 1 :]
    return [el.Record(*row) for row in copies[order]], [el.Record(*row) for row in rows], order


def join(size):
    left, right, truth = tables(size)
    el.EditMatcher().link(left[:500], right[:500])  # compiles
    seconds, (i, j, _) = common.timed(lambda: el.EditMatcher().link(left, right))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return f"{seconds:.1f}", peak, f"{100 * np.sum(truth[i] == j) / size:.2f}"


def scale():
    common.print_header("rows in each table", "seconds", "peak MB", "right", text_columns=0)
    for size in (10_000, 100_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            common.print_row(f"{size:,}", *pool.submit(join, size).result())


if __name__ == "__main__":
    common.use_one_core()
    for part in sys.argv[1:] or ("pairs", "unlabelled", "scale"):
        {"pairs": pairs, "unlabelled": unlabelled, "scale": scale}[part]()
