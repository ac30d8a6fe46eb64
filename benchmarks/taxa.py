"""Naming the taxa of 16S reads from the shell, beside vsearch, and with 100,000 references.

Run ``python benchmarks/taxa.py [accuracy] [growth]`` with the folder `reads16s` under
EDITLEARN_DATA. vsearch joins in if it is installed. Times are of one core, start-up included.
"""

import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np

import editlearn as el

RANKS = "domain", "phylum", "class", "order", "family", "genus"
EDITLEARN = sys.executable, "-m", "editlearn"
SURE, COPIES = 0.8, 10


class Run(NamedTuple):
    """What a command printed, and what it took."""

    rows: list[list[str]]
    seconds: float
    gigabytes: float


def run(*command):
    """Run a command, and return its table, its processor time and its peak of memory."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        lines = child.stdout.read().decode().splitlines()
        _, status, used = os.wait4(child.pid, 0)
    assert status == 0, command
    rows = [line.split("\t") for line in lines]
    return Run(rows, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6)


def by_predict(row):
    return row[3].split(";"), [float(chance) for chance in row[4].split(";")]


def by_sintax(row):
    found = re.findall(r"\w:([^,]*)\(([\d.]+)\)", row[1])
    return [name for name, _ in found], [float(chance) for _, chance in found]


def by_best_hit(row):
    return re.findall(r"\b\w:([^,;]*)", row[1]), None


def tally(truth, answers):
    """Count right genera, and then what is said with confidence of each kind of read."""
    counts = np.zeros(6, int)
    for read in truth:
        names, chances = answers.get(read["id"], ([], []))
        sure = names[: sum(chance >= SURE for chance in chances or [])]
        lineage, kind = [read[rank] for rank in RANKS], read["kind"]
        is_right, has_genus = names[5:] == lineage[5:], len(sure) == 6
        counts += [
            is_right,
            has_genus and is_right,
            has_genus and kind == "known" and not is_right,
            has_genus and kind == "novel",
            kind == "novel" and sure[4:5] == lineage[4:5],
            kind == "junk" and bool(sure),
        ]
    is_graded = any(chances for _, chances in answers.values())
    return list(counts) if is_graded else [counts[0], *[""] * 5]


def accuracy(folder, scratch):
    with open(folder / "truth.tsv", newline="") as file:
        truth = list(csv.DictReader(file, dialect="excel-tab"))
    refs, reads, model = folder / "refs.fasta", scratch / "reads.fasta", scratch / "16s.model"
    reads.write_text((folder / "reads.fasta").read_text() * COPIES)
    fits = [run(*EDITLEARN, "fit", refs, "-o", model) for _ in range(2)]  # the first may compile
    print(f"The fit takes {fits[1].seconds:.1f} s.")

    both = "--db", refs, "--strand", "both", "--threads", "1"
    search = "vsearch", "--usearch_global", reads, *both, "--id", "0.7", "--blast6out", "-"
    tools = {
        "editlearn predict": ((*EDITLEARN, "predict", model, reads), by_predict),
        "vsearch --sintax": (("vsearch", "--sintax", reads, *both, "--tabbedout", "-"), by_sintax),
        "vsearch --usearch_global": (search, by_best_hit),
    }
    sure = "sure and right", "sure and wrong", "absent genus named", "its family right"
    common.print_header("command", "genus right", *sure, "junk named", "6,000 reads, s")
    for name, (command, parse) in tools.items():
        if shutil.which(command[0]):
            rows, seconds, _ = run(*command)
            answers = {row[0]: parse(row) for row in reversed(rows) if row[0] != "id"}
            common.print_row(f"`{name}`", *tally(truth, answers), common.figure(seconds))


def mutated(gene, rate, rng):
    copy, places = gene.copy(), rng.integers(len(gene), size=round(rate * len(gene)))
    copy[places] = rng.choice(np.frombuffer(b"ACGT", np.uint8), len(places))
    return copy


def generate(genes, count, scratch):
    """Write genera of ten species, each mutated from a real gene, and reads of other species."""
    rng = np.random.default_rng(0)
    with open(scratch / "made.fasta", "w") as refs, open(scratch / "new.fasta", "w") as reads:
        for genus in range(count // 10):
            row = genus % len(genes)
            lineage = f"{genes.labels[row].rpartition(';')[0]};G{genus}"
            ancestor = mutated(np.frombuffer(genes.items[row].encode(), np.uint8), 0.05, rng)
            for species in range(10):
                text = mutated(ancestor, 0.015, rng).tobytes().decode()
                refs.write(f">r{genus}.{species} {lineage}\n{text}\n")
            for start in rng.integers(len(ancestor) - 300, size=-(-100_000 // count)):
                text = mutated(ancestor[start : start + 300], 0.025, rng).tobytes().decode()
                reads.write(f">G{genus}\n{text}\n")
    (scratch / "one.fasta").write_text(f">G{genus}\n{text}\n")


def growth(folder, scratch):
    genes, model = el.read_dataset(folder / "refs.fasta", taxonomy=True), scratch / "made.model"
    columns = "fit, s", "start, s", "a read, ms", "peak, GB", "file, MB", "genus right, %"
    common.print_header("references", *columns)
    for count in 1000, 10_000, 100_000:
        generate(genes, count, scratch)
        fit = run(*EDITLEARN, "fit", scratch / "made.fasta", "-o", model)
        one, many = (
            run(*EDITLEARN, "predict", model, scratch / f"{n}.fasta") for n in ("one", "new")
        )
        right = np.mean([row[1].endswith(";" + row[0]) for row in many.rows[1:]])
        each = 1e3 * (many.seconds - one.seconds) / len(many.rows[1:])
        peak, size = max(fit.gigabytes, many.gigabytes), model.stat().st_size / 1e6
        figures = fit.seconds, one.seconds, each, peak, size, 100 * right
        common.print_row(f"{count:,}", *map(common.figure, figures))


def main():
    common.use_one_core()
    if (folder := common.find_data("reads16s")) is None:
        sys.exit("Set EDITLEARN_DATA to the folder that holds reads16s.")
    print(common.machine())
    for part in accuracy, growth:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(folder, Path(scratch))


if __name__ == "__main__":
    main()
