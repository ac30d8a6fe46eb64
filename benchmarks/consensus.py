"""The edits that are left in a consensus of real nanopore reads, beside spoa's.

    python benchmarks/consensus.py

It needs spoa, and `nanopore/groups` and `nanopore/windows.pairs` in the folder EDITLEARN_DATA.
"""

import csv
import gzip
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import common
import numpy as np
from rapidfuzz.distance import Levenshtein

import editlearn as el
from editlearn.core._options import Options
from editlearn.tasks.consensus._clusters import consensuses

SIZES = 3, 5, 10


def read(name):
    if (path := common.find_data(f"nanopore/{name}.tsv")) is None:
        sys.exit(f"Set EDITLEARN_DATA to a folder that holds nanopore/{name}.tsv.gz.")
    with gzip.open(path, "rt") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def spoa(reads):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "reads.fa")
        path.write_text("".join(f">{k}\n{read}\n" for k, read in enumerate(reads)))
        done = subprocess.run(["spoa", "-l", "1", path], check=True, capture_output=True, text=True)
    return done.stdout.split()[-1]


def as_clusters(groups):
    """Do what `cluster --consensus` does once it has found the clusters."""
    labels = np.repeat(np.arange(len(groups)), [*map(len, groups)])
    reads, firsts = [read for group in groups for read in group], np.unique(labels, True)[1]
    return consensuses(reads, labels, firsts, np.ones(len(reads)), Options())


def main():
    groups, templates = {}, {}
    for row in read("groups"):
        groups.setdefault(row["group"], []).append(row["read"])
        templates[row["group"]] = row["template"]
    pairs = [(r["source"], r["target"]) for r in read("windows.pairs") if r["split"] == "train"]
    models = {
        "unit costs": None,
        "EM": el.StochasticEditDistance().fit_pairs(pairs),
        "EM with `gap_open`": el.StochasticEditDistance(gap_open="learn").fit_pairs(pairs),
        "`ContextEditDistance`": el.ContextEditDistance().fit_pairs(pairs),
        "`EditNCA`": el.EditNCA(random_state=0).fit_pairs(pairs),
        "`GESL`": el.GESL(random_state=0).fit_pairs(pairs),
        "`BEDL`": el.BEDL(random_state=0).fit_pairs(pairs),
    }
    methods = {"`spoa -l 1`": partial(map, spoa)}
    for name, model in models.items():
        methods[f"`median`, {name}"] = partial(map, partial(el.median, costs=model))
    methods["`cluster --consensus`, with no pairs"] = as_clusters

    reads, sizes = [*groups.values()], np.array([*map(len, groups.values())])
    common.print_header("mean edits left", *(f"{size} reads" for size in SIZES), "ms a group")
    for name, method in methods.items():
        list(method(reads[:3]))  # compiles
        seconds, found = common.timed(lambda method=method: list(method(reads)))
        left = np.array([*map(Levenshtein.distance, found, templates.values())])
        means = (f"{left[sizes == size].mean():.2f}" for size in SIZES)
        common.print_row(name, *means, common.figure(1000 * seconds / len(reads)))


if __name__ == "__main__":
    common.use_one_core()
    main()
