"""What the manual of a release shows still works.

A folder ``manual-VERSION`` has the examples of each page: the Python ones as a doctest, and the
shell ones as a script. Those that need a checkout or a Dask scheduler are left out. Python's
results must be the same. Commands may word their output anew, so only their status counts.
"""

import doctest
import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from PIL import Image, ImageDraw

import editlearn as el
from tests.oracles import SAMPLES

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
# A pipe or an `||` would hide a status, so each one is noted.
SHELL = """
set -e
python() { "$PYTHON" "$@"; }
editlearn() {
    local status=0
    python -m editlearn "$@" > "$NOTES/output" || status=$?
    echo "$status $*" >> "$NOTES/statuses"
    cat "$NOTES/output"
    [ "$1" = diff ] || return "$status"
}
"""


def pages(suffix):
    found = sorted(HERE.glob(f"manual-*/*{suffix}"))
    return pytest.mark.parametrize(
        "page", found, ids=lambda page: f"{page.parent.name}/{page.stem}"
    )


@pages(".txt")
def test_python_examples_give_what_they_showed(page, monkeypatch):
    monkeypatch.chdir(SAMPLES.parent)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    outcome = doctest.testfile(str(page), False, optionflags=flags, verbose=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


@pages(".sh")
def test_commands_succeed(page, tmp_path):
    with_inputs = page.stem in ("readme", "command", "options", "evaluation")  # no guide needs any
    run_commands(page.read_text(encoding="utf-8"), tmp_path, with_inputs)


def run_commands(script, tmp_path, with_inputs):
    (folder := tmp_path / "work").mkdir()
    if with_inputs:
        write_inputs(folder)
    # The default methods would take a minute on a whole sample. Other examples use them.
    script = re.sub(r"--sample \w+", r"\g<0> --method unit", script)
    environment = {
        "PYTHON": sys.executable,
        "PYTHONPATH": str(Path(el.__file__).parents[1]),
        "NOTES": str(tmp_path),
        "MPLBACKEND": "agg",
    }
    done = subprocess.run(
        ["bash", "-c", SHELL + script],
        cwd=folder,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    statuses = (tmp_path / "statuses").read_text(encoding="utf-8").splitlines()
    assert len(statuses) == len(re.findall(r"(?:^|\| )editlearn ", script, re.MULTILINE))
    for status, command, *_ in map(str.split, statuses):
        assert status == ("1" if command == "diff" else "0"), done.stderr  # the documents differ


def write_inputs(folder):
    """Write a small file for each name that the examples take for granted."""
    genes = el.read_dataset(SAMPLES / "rrna16s_genes.fasta", taxonomy=True).items[:12]
    reads = {f"read{k}": genes[k % 3][100 + k : 160 + k] for k in range(24)}
    families = [("id", "label"), *((name, f"family{k % 3}") for k, name in enumerate(reads))]
    fasta = "".join(f">{name}\n{read}\n" for name, read in reads.items())
    fastq = "".join(f"@{name}\n{read}\n+\n{'I' * len(read)}\n" for name, read in reads.items())
    lineage = "tax=d:Bacteria,f:Family{0},g:Genus{0};"
    labelled = [(label, reads[name]) for name, label in families[1:]]
    given = ["john", "philip", "sophie", "ralph", "joseph", "daphne", "stephen", "phoebe"]
    names = [f"{first} {last}son" for first in given for last in given]
    typed = [name.replace("ph", "f") for name in names]
    tables = {
        "train.tsv": [("label", "sequence"), *labelled[:18]],
        "test.tsv": [("label", "sequence"), *labelled[18:]],
        "typos.csv": [("source", "target"), *zip(typed, names, strict=True)],
        "customers.csv": [("id", "name"), *((f"c{k}", name) for k, name in enumerate(typed))],
        "a.csv": [("id", "title"), *((f"a{k}", name) for k, name in enumerate(typed))],
        "b.csv": [("id", "name"), *((f"b{k}", name) for k, name in enumerate(names))],
        "known.csv": [("source", "target"), *((f"a{k}", f"b{k}") for k in range(30))],
        "register.xlsx": [("id", "name"), *((f"r{k}", name) for k, name in enumerate(names))],
        "people.csv": [("name", "address"), *((name, f"{len(name)} High St") for name in typed)],
        "staff.csv": [("name", "address"), *((name, f"{len(name)} High Rd") for name in names)],
        "taxa.tsv": [("id", "family"), *families[1:]],
        "families.xlsx": families,
        "taxa.xlsx": families,
    }
    texts = {
        "genes.fasta": "".join(
            f">gene{k};{lineage.format(k % 3)}\n{gene}\n" for k, gene in enumerate(genes)
        ),
        "reads.fasta": fasta,
        "reads.fastq": fastq,
        "reads.fastq.gz": fastq,
        "new.fastq.gz": fastq,
        "barcodes.fasta": "".join(f">BC{k}\n{genes[k][125:149]}\n" for k in range(3)),
        "a.faa": ">a\nHEAGAWGHEE",
        "b.faa": ">b\nPAWHEAE",
        "a.json": '{"tea": 1}',
        "b.json": '{"tea": 2}',
        "proteins.fasta.gz": fasta.translate(str.maketrans("ACGT", "MKLE")),
        "names.txt": "\n".join(names),
        "typed.txt": "\n".join(typed[:5]),
        "old.xml": "<order><tea/><cocoa/></order>",
        "new.xml": "<order><cocoa/><tea/><milk/></order>",
    }
    (folder / "data").symlink_to(SAMPLES)
    for k in range(12):
        glyph = Image.new("L", (40, 40))
        shape = ["ellipse", "rectangle"][k % 2]
        getattr(ImageDraw.Draw(glyph), shape)((5, 5, 20 + k, 30), fill=255)
        (folder / "glyphs" / shape).mkdir(parents=True, exist_ok=True)
        glyph.save(folder / "glyphs" / shape / f"{k}.png")
    for name, rows in tables.items():
        if name.endswith(".xlsx"):
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(folder / name)
        else:
            separator = "\t" if name.endswith(".tsv") else ","
            texts[name] = "\n".join(map(separator.join, rows))
    for name, text in texts.items():
        data = f"{text.rstrip()}\n".encode()
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
