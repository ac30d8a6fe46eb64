"""Naming the taxa of reads from the shell, beside vsearch, and with 100,000 references.

Run ``python benchmarks/taxa.py [accuracy] [barcodes] [absent] [growth]`` with the folders
`reads16s` and `its2` under EDITLEARN_DATA. vsearch joins in if it is installed. Times are of one
core, start-up included.
"""

import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np

import editlearn as el

RANKS = "domain", "phylum", "class", "order", "family", "genus"
EDITLEARN = sys.executable, "-m", "editlearn"
SURE, COPIES = 0.8, 10
BASES = np.frombuffer(b"ACGT", np.uint8)
# The length of each kind of read, its rate of errors, and the share of those that are gaps
READS = {
    "250 bases, 0.5% errors": (250, 0.005, 0.05),
    "whole gene, 0.2% errors": (10_000, 0.002, 0.5),
    "whole gene, 4% errors": (10_000, 0.04, 0.55),
}
FOLDS, ONE_IN = 3, 8  # each fold leaves out one in so many genera, and of the other references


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


def tools(model, refs, reads):
    """Return the command of each tool, and what reads a row of its answers."""
    both = "--db", refs, "--strand", "both", "--threads", "1"
    search = "vsearch", "--usearch_global", reads, *both, "--id", "0.7", "--blast6out", "-"
    return {
        "editlearn predict": ((*EDITLEARN, "predict", model, reads), by_predict),
        "vsearch --sintax": (("vsearch", "--sintax", reads, *both, "--tabbedout", "-"), by_sintax),
        "vsearch --usearch_global": (search, by_best_hit),
    }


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

    sure = "sure and right", "sure and wrong", "absent genus named", "its family right"
    common.print_header("command", "genus right", *sure, "junk named", "6,000 reads, s")
    for name, (command, parse) in tools(model, refs, reads).items():
        if shutil.which(command[0]):
            rows, seconds, _ = run(*command)
            answers = {row[0]: parse(row) for row in reversed(rows) if row[0] != "id"}
            common.print_row(f"`{name}`", *tally(truth, answers), common.figure(seconds))


def write_fasta(path, items, lineages=()):
    """Write numbered sequences, with any lineages in SINTAX's form."""
    titles = [str(row) for row in range(len(items))]
    for row, lineage in enumerate(lineages):
        names = (
            f"{rank}:{name}" for rank, name in zip("dpcofgs", lineage.split(";"), strict=False)
        )
        titles[row] += f";tax={','.join(names)};"
    path.write_text("".join(f">{t}\n{item}\n" for t, item in zip(titles, items, strict=True)))
    return path


def calls(genes, lineages, reads, scratch, peers):
    """Yield each tool's name, and for each read the names of its taxa and their probabilities."""
    refs = write_fasta(scratch / "refs.fasta", genes, lineages)
    asked, model = write_fasta(scratch / "asked.fasta", reads), scratch / "calls.model"
    run(*EDITLEARN, "fit", refs, "-o", model, "-j", "1")
    for name, (command, parse) in tools(model, refs, asked).items():
        if name.startswith("editlearn") or (name in peers and shutil.which(command[0])):
            answers = {row[0]: parse(row) for row in run(*command).rows[::-1] if row[0] != "id"}
            yield name, [answers.get(str(row), ([], [])) for row in range(len(reads))]


def at_rank(rank, answers, truth, known):
    """Return each call's probability, whether it is right, and whether its taxon is absent."""
    taxa = {tuple(lineage.split(";")[: rank + 1]) for lineage in known}
    truth = [tuple(lineage.split(";")[: rank + 1]) for lineage in truth]
    chances = [each[rank] if rank < len(each or []) else 0.0 for _, each in answers]
    is_right = [tuple(names[: rank + 1]) == t for (names, _), t in zip(answers, truth, strict=True)]
    return np.array(chances), np.array(is_right), np.array([t not in taxa for t in truth])


def of_barcodes(scratch, peers=()):
    """Yield a rank, a tool and its calls, on fungal barcodes that were split at random."""
    train, test = (
        el.read_dataset(common.find_data(f"its2/{part}.fasta"), taxonomy=True)
        for part in ("train", "test")
    )
    for tool, answers in calls(train.items, train.labels, test.items, scratch, peers):
        for name, rank in ("species", 6), ("genus", 5):
            yield name, tool, at_rank(rank, answers, test.labels, train.labels)


def sequenced(gene, length, rate, gaps, rng):
    start = rng.integers(max(len(gene) - length, 0) + 1)
    read = np.frombuffer(gene[start : start + length].encode(), np.uint8)
    read = mutated(read, rate * (1 - gaps) * 4 / 3, rng)  # a quarter of the new bases are the old
    copies = rng.choice(3, len(read), p=[rate * gaps / 2, 1 - rate * gaps, rate * gaps / 2])
    return read.repeat(copies).tobytes().decode()


def of_left_out(path, scratch, peers=()):
    """Yield a kind of read, a tool and its calls, for genera and single genes that are left out."""
    data, rng = el.read_dataset(path, taxonomy=True), np.random.default_rng(0)
    genes, lineages = np.array(data.items, object), np.array(data.labels)
    genera = np.unique(lineages, return_inverse=True)[1]
    of_genus, of_gene = rng.permutation(genera.max() + 1)[genera], rng.permutation(len(genes))
    found = defaultdict(list)
    for fold in range(FOLDS):
        out = (of_genus % ONE_IN == fold) | (of_gene % ONE_IN == fold)
        reads = [sequenced(gene, *how, rng) for how in READS.values() for gene in genes[out]]
        for tool, answers in calls(genes[~out], lineages[~out], reads, scratch, peers):
            for k, kind in enumerate(READS):
                part = answers[k * out.sum() : (k + 1) * out.sum()]
                found[kind, tool].append(at_rank(5, part, lineages[out], lineages[~out]))
    for (kind, tool), folds in found.items():
        yield kind, tool, [*map(np.concatenate, zip(*folds, strict=True))]


def print_calls(title, results):
    sure = "sure and right", "sure and wrong", "absent taxon named", "claimed, %", "right, %"
    common.print_header(title, "command", "known; absent", "right", *sure, text_columns=2)
    for name, tool, (chances, is_right, is_absent) in sorted(results, key=lambda row: row[:2]):
        is_sure, cells = chances >= SURE, [""] * 5
        if is_sure.any():
            kinds = is_right, ~is_right & ~is_absent, is_absent
            cells = [np.sum(is_sure & kind) for kind in kinds]
            cells += [f"{100 * each[is_sure].mean():.1f}" for each in (chances, is_right)]
        counts = f"{np.sum(~is_absent)}; {is_absent.sum()}"
        common.print_row(name, f"`{tool}`", counts, is_right.sum(), *cells)


def barcodes(folder, scratch):
    print_calls("rank", of_barcodes(scratch, ["vsearch --sintax", "vsearch --usearch_global"]))


def absent(folder, scratch):
    print_calls("reads", of_left_out(folder / "refs.fasta", scratch, ["vsearch --sintax"]))


def calibration():
    """Yield a name, the probabilities of some calls and whether each is right."""
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        if common.find_data("its2"):
            results += [(f"{r} of barcodes", found) for r, _, found in of_barcodes(Path(scratch))]
        if path := common.find_data("reads16s/refs.fasta"):
            results += [("genus of 16S reads", f) for *_, f in of_left_out(path, Path(scratch))]
    for name, (chances, is_right, is_absent) in results:
        yield name, chances[~is_absent], is_right[~is_absent]
        yield f"{name}, with absent taxa", chances, is_right


def mutated(gene, rate, rng):
    copy, places = gene.copy(), rng.integers(len(gene), size=round(rate * len(gene)))
    copy[places] = rng.choice(BASES, len(places))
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
    for part in accuracy, barcodes, absent, growth:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(folder, Path(scratch))


if __name__ == "__main__":
    main()
