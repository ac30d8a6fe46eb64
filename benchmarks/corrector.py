"""Costs learned with no labels: accuracy, calibration, barcodes and speed.

    EDITLEARN_DATA=... python benchmarks/corrector.py [words] [absent] [few] [barcodes] [speed]
    EDITLEARN_DATA=... python benchmarks/corrector.py --tuning

`--tuning` fits the weights of `tasks/correction/_presence.py` again, on sets that no table uses.
"""

import csv
import gzip
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import figure, find_data, print_header, print_row, race, timed, use_one_core

import editlearn as el

SETS = "typos_aspell_bm", "histnorm_sv", "histnorm_de_ridges", "ocr_mibio_words", "nanopore/windows"


def lines(name):
    path = find_data(name)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return file.read().splitlines()


def rows(name):
    return list(csv.DictReader(lines(name), delimiter="\t", quoting=csv.QUOTE_NONE))


def pairs(name, keep=lambda row: True):
    return [(row["source"], row["target"]) for row in rows(f"{name}.pairs.tsv") if keep(row)]


def sampled(found, count=2000, with_equal=False):
    """Return some queries, their answers, and all the targets."""
    found = [p for p in dict.fromkeys(found) if all(0 < len(side) < 60 for side in p)]
    found = [(a, b) for a, b in found if with_equal or a != b]
    chosen = [found[k] for k in np.random.default_rng(0).permutation(len(found))[:count]]
    return *map(list, zip(*chosen, strict=True)), sorted({target for _, target in found})


def task(name):
    lists = {
        "typos_aspell_bm": ("train", "lexicon_en.txt"),
        "nanopore/windows": ("test", "nanopore/whitelist.txt"),
    }
    if name not in lists:
        return sampled(pairs(name), with_equal=name == "park_names")
    split, words = lists[name]
    chosen = pairs(name, lambda row: row["split"] == split)[:2000]
    return *map(list, zip(*chosen, strict=True)), lines(words)


def thinned(queries, answers, references, share):
    kept = np.random.default_rng(1).random(len(references)) >= share
    return queries, answers, [item for item, keep in zip(references, kept, strict=True) if keep]


def corrected(queries, answers, references):
    """Return the probability of each query's best match, and whether that is right."""
    chances, found = el.EditCorrector(references).fit(queries).nearest(queries)
    return chances[:, 0], np.array(references)[found[:, 0]] == answers


def plain(queries, answers, references):
    distances, found = el.nearest(queries, references)
    return distances[:, 0], np.array(references)[found[:, 0]] == answers


def percent(are_right):
    return f"{100 * np.mean(are_right):.1f}"


def words():
    print_header("top-1", "unit costs", "no labels")
    for name in *SETS, "park_names":
        job = task(name)
        print_row(name, percent(plain(*job)[1]), percent(corrected(*job)[1]))


def absent():
    print_header("30% removed", "calls at 0.9", "right", "unit costs, as precise", "at 90%")
    for name in SETS:
        job = thinned(*task(name), 0.3)
        (chances, are_right), (distances, plain_right) = corrected(*job), plain(*job)
        calls = are_right[chances >= 0.9]
        lengths = np.array([*map(len, job[0])])
        within = [plain_right[d <= t] for d in (distances, distances / lengths) for t in set(d)]
        rivals = (
            max((len(w) for w in within if w.mean() >= precision), default=0)
            for precision in (calls.mean(), 0.9)
        )
        print_row(name, len(calls), percent(calls), *rivals)


def few():
    print_header("50 queries, ten draws", "unit costs", "no labels")
    for name in SETS:
        queries, answers, references = task(name)
        jobs = [(queries[k : k + 50], answers[k : k + 50], references) for k in range(0, 500, 50)]
        print_row(name, *(percent([way(*job)[1] for job in jobs]) for way in (plain, corrected)))


def calibration():
    """Yield a name, probabilities and whether each is right."""
    for share, label in (0.0, "all listed"), (0.3, "30% removed"):
        parts = [corrected(*thinned(*task(name), share)) for name in SETS]
        yield f"`EditCorrector`, {label}", *map(np.concatenate, zip(*parts, strict=True))


def run(*command):
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return done.stdout


def by_editlearn(reads, barcodes, scratch):
    options = "--learn", "--min-probability", 0.99, "--no-sequences", "-j", 1
    table = run(sys.executable, "-m", "editlearn", "match", reads, barcodes, *options)
    return [row["match_id"] for row in csv.DictReader(table.splitlines(), delimiter="\t")]


def by_cutadapt(reads, barcodes, scratch):
    options = "-e", 0.2, "-O", 20, "--revcomp", "--rename", "{adapter_name}", "--fasta"
    text = run("cutadapt", "-g", f"file:{barcodes}", *options, reads)
    return [line[1:] if "BC" in line else "" for line in text.splitlines() if line[:1] == ">"]


def by_qcat(reads, barcodes, scratch):
    options = "--tsv", "--min-read-length", 0, "-o", scratch / "out.fastq"
    table = csv.DictReader(run("qcat", "-f", reads, *options).splitlines(), delimiter="\t")
    return [f"BC{int(row['barcode']):02}" if row["barcode"].isdigit() else "" for row in table]


def barcodes():
    truth = np.array([row["barcode"] for row in rows("nanopore/barcoded_truth.tsv")])
    listed, text = find_data("nanopore/barcodes.fasta"), lines("nanopore/barcoded.fastq")
    print_header("barcodes", "right", "wrong", "reads a second")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # The peers take no longer for each read in a larger file, and would take many minutes.
        for times in 1, 10, 102:
            (scratch / f"{times}.fastq").write_text("\n".join([*text * times, ""]))
        for name, way, times in (
            ("editlearn", by_editlearn, 102),
            ("qcat", by_qcat, 10),
            ("cutadapt", by_cutadapt, 10),
        ):
            if name == "editlearn" or shutil.which(name):
                calls = np.array(way(scratch / "1.fastq", listed, scratch))
                seconds, again = timed(lambda: way(scratch / f"{times}.fastq", listed, scratch))  # noqa: B023
                counts = (
                    np.sum((calls != "") & is_so) for is_so in (calls == truth, calls != truth)
                )
                print_row(name, *counts, figure(len(again) / seconds))


def speed():
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    queries, _, lexicon = task("typos_aspell_bm")
    ours, theirs = race(
        lambda: el.EditCorrector(lexicon).fit(queries).nearest(queries),
        lambda: cdist(queries, lexicon, scorer=Levenshtein.distance, dtype=np.uint8),
        rounds=3,
    )
    print_header("2,000 words among 171,107", "seconds", "cdist", "ratio")
    print_row("learn and match", figure(ours), figure(theirs), figure(ours / theirs))


def tuning_tasks():
    yield sampled(pairs("typos_birkbeck_full"), 1200)
    yield sampled(pairs("misspellings_codespell"), 1200)
    queries, answers, targets = sampled(pairs("misspellings_birkbeck"))
    yield queries, answers, sorted({*targets, *lines("lexicon_en.txt")[::2]})
    lexicon, tested = lines("lexicon_en.txt"), dict(pairs("typos_aspell_bm"))
    listed = {*lexicon}
    typos = [(a, b) for a, b in pairs("misspellings_codespell") if b in listed and a not in tested]
    yield *sampled(typos, 1500)[:2], lexicon
    windows = pairs("nanopore/windows", lambda row: row["split"] == "train")
    queries, answers, targets = sampled(windows, 1200, True)
    others = map("".join, np.random.default_rng(1).choice([*"ACGT"], (20_000, 16)))
    yield queries, answers, sorted({*targets, *others})
    yield sampled(pairs("company_names"), with_equal=True)
    places = pairs("toponyms_geonames", lambda row: row["label"] == "1")
    yield sampled([(a.lower(), b.lower()) for a, b in places if (a + b).isascii()], 1000, True)
    people, firsts = [], {}
    for row in rows("febrl3.tsv"):
        name = " ".join(row["sequence"].split("|")[:2]).strip()
        people += [(name, firsts[row["label"]])] if row["label"] in firsts else []
        firsts.setdefault(row["label"], name)
    yield sampled(people, 1000, True)
    kinds = "EthnicGroup", "Drug", "Museum", "Stadium"
    yield sampled(pairs("autofj", lambda row: row["task"] in kinds), 800, True)


def tuning():
    from sklearn.linear_model import LogisticRegression

    from editlearn.tasks.correction import _presence
    from editlearn.tasks.correction._whole import Candidates

    features, outcomes, weights = [], [], []
    for queries, answers, references in tuning_tasks():
        short = queries[:60], answers[:60], sorted({*answers[:60]})
        jobs = [thinned(queries, answers, references, share) for share in (0, 0.3, 0.6)]
        for queries, answers, references in *jobs, thinned(*short, 0.5):
            corrector = el.EditCorrector(references).fit(queries)
            found = corrector.nearest(queries, 16)[1]
            measure = corrector._channel()
            sides = measure.encode(queries, references)
            last = Candidates.scored(*sides, found, measure, corrector.priors_)
            odds = np.full(len(queries), np.log(1 / corrector.unmatched_ - 1))
            features.append(np.c_[_presence.features(last), odds])
            outcomes.append(np.any(answers == np.array(references)[last.found[:, :3]].T, axis=0))
            weights.append((last.edits[:, 0] > 0) * 300 / len(queries))
    model = LogisticRegression(C=100, fit_intercept=False)
    print(model.fit(*map(np.concatenate, (features, outcomes, weights))).coef_.round(2))


if __name__ == "__main__":
    use_one_core()
    parts = words, absent, few, barcodes, speed
    for part in [tuning] if "--tuning" in sys.argv else parts:
        if part is tuning or not sys.argv[1:] or part.__name__ in sys.argv:
            part()
