"""`EditMatcher` with default settings: on signed pairs, without labels, and on large tables.

    python benchmarks/matching.py [pairs] [unlabelled] [trust] [scale] [long]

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

        unfitted = el.EditMatcher().predict_proba(X[test], unlabeled=X[train, 1])[:, 1]
        scores.append(f1_score(y[test] > 0, unfitted >= 0.5))
        models = [el.EditMatcher().fit_pairs(X[train & (y > 0)])]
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
        i, j, _ = el.EditMatcher().link(left, right, min_probability=0)
        scores[-1].append(np.sum(right[j] == np.array(truth, object)[i]) / len(left))
    common.print_header("autofj, top-1", "Levenshtein", "trigram TF-IDF", "`link`")
    for title, part in ("all 50 tasks", scores), ("the 25 that chose nothing", scores[1::2]):
        common.print_row(title, *(f"{100 * mean:.1f}" for mean in np.mean(part, axis=0)))


def linking_job(matches, others, partnered):
    """Return two tables, and each row's partner. Only the first share of the rows keep theirs."""
    left, truth = zip(*dict(matches).items(), strict=True)
    kept = round(partnered * len(left))
    gone = {*truth[kept:]} - {*truth[:kept]}
    return left, [item for item in dict.fromkeys([*truth, *others]) if item not in gone], truth


def names(partnered):
    """Return the names alone of 600 of febrl3's people, with the second record of some."""
    people = defaultdict(list)
    for row in read("febrl3.tsv"):
        people[row["label"]].append(el.Record(*row["sequence"].split("|")[:2]))
    left, truth = zip(*[own[:2] for own in people.values() if len(own) > 1][:600], strict=True)
    return left, truth[: round(600 * partnered)], truth


def best_links(matcher, left, right, truth):
    i, j, probability = matcher.link(left, right, min_probability=0)
    return probability, np.array([right[b] == truth[a] for a, b in zip(i, j, strict=True)])


def calibration():
    """Yield a name, some probabilities, and whether each is right, on rows that chose nothing."""
    rows = read("em_walmart_amazon.pairs.tsv")
    X = np.array([(record(row["source"]), record(row["target"])) for row in rows], object)
    y, split = (np.array([row[key] for row in rows]) for key in ("label", "split"))
    y, train, test = y == "1", split == "train", split == "test"
    matchers = {
        "fitted on signed pairs": el.EditMatcher().fit_pairs(X[train], y[train].astype(int)),
        "fitted on 300 matches": el.EditMatcher().fit_pairs(X[train & y][:300]),
        "unfitted": el.EditMatcher(),
    }
    for name, matcher in matchers.items():
        table = X[train, 1] if name == "unfitted" else None
        chances = matcher.predict_proba(X[test], unlabeled=table)[:, 1]
        yield f"pairs of products, {name}", chances, y[test]
    for partnered, how in (1, "all with a partner"), (0.5, "half with none"):
        job = linking_job(X[test & y].tolist(), X[test, 1], partnered)
        for name, matcher in matchers.items():
            yield f"link of products, {name}, {how}", *best_links(matcher, *job)
        yield f"link of names, unfitted, {how}", *best_links(el.EditMatcher(), *names(partnered))


def trust():
    common.print_header("at 0.5 or more", "answers", "right", "mean probability", "share right")
    for name, probability, is_right in calibration():
        given = probability >= 0.5
        means = (f"{100 * values[given].mean():.1f}" for values in (probability, is_right))
        common.print_row(name, given.sum(), is_right[given].sum(), *means)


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


def essays(size, length):
    """Draw long texts from a lexicon by Zipf's law, and copy them with a tenth of the words new."""
    rng = np.random.default_rng(0)
    with gzip.open(common.find_data("lexicon_en.txt"), "rt", encoding="utf-8") as file:
        words = rng.permutation(np.array(file.read().split(), object))[:20_000]
    odds = 1 / np.arange(10, len(words) + 10)
    rows, others = rng.choice(words, (2, size, length), p=odds / odds.sum())
    copies, order = np.where(rng.random(rows.shape) < 0.1, others, rows), rng.permutation(size)
    return [*map(" ".join, copies[order])], [*map(" ".join, rows)], order


def join(make, size, *more):
    left, right, truth = make(size, *more)
    el.EditMatcher().link(left[: size // 20][:500], right[: size // 20][:500])  # compiles
    seconds, (i, j, _) = common.timed(lambda: el.EditMatcher().link(left, right))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return f"{seconds:.1f}", peak, f"{100 * np.sum(truth[i] == j) / size:.2f}"


def alone(*job):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(join, *job).result()


def scale():
    common.print_header("rows in each table", "seconds", "peak MB", "right", text_columns=0)
    for size in (10_000, 100_000):
        common.print_row(f"{size:,}", *alone(tables, size))


def long():
    columns = "rows in each table", "words in a row", "seconds", "peak MB", "right"
    common.print_header(*columns, text_columns=0)
    for size, length in (200, 300), (170, 1500):
        common.print_row(size, f"{length:,}", *alone(essays, size, length))


if __name__ == "__main__":
    common.use_one_core()
    parts = {part.__name__: part for part in (pairs, unlabelled, trust, scale, long)}
    for part in sys.argv[1:] or parts:
        parts[part]()
