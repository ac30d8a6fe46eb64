"""`match --learn`, `--split` and `fit --references`."""

import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import editlearn as el
from editlearn.cli import _learn
from tests.oracles import SAMPLES
from tests.tasks.common import barcoded, bases

SCANNED, NAMES = str(SAMPLES / "scanned.txt"), str(SAMPLES / "names.txt")
ANSWERS = np.array((SAMPLES / "scanned_answers.txt").read_text().splitlines())


def rows(outcome):
    assert outcome[0] == 0, outcome[2]
    return list(csv.DictReader(outcome[1].splitlines(), dialect="excel-tab"))


def share_right(outcome):
    return np.mean([row["match"] for row in rows(outcome)] == ANSWERS)


def test_learning_mends_scanned_names_and_a_saved_model_answers_alike(editlearn):
    learned = editlearn("match", SCANNED, NAMES, "--learn")
    assert share_right(learned) > share_right(editlearn("match", SCANNED, NAMES)) + 0.1
    assert "Commonest errors: " in learned[2]
    assert "have no match" in learned[2]
    assert editlearn("fit", SCANNED, "--references", NAMES, "-o", "m")[0] == 0
    assert editlearn("match", SCANNED, NAMES, "--model", "m")[1] == learned[1]
    assert "Commonest errors: " in editlearn("show", "m")[1]
    sure = rows(editlearn("match", SCANNED, NAMES, "--model", "m", "--min-probability", 0.9))
    assert len(sure) == len(ANSWERS)
    assert all(bool(row["match"]) == (float(row["probability"]) >= 0.9) for row in sure)
    Path("other.txt").write_text("Quentin\nNancy\nZebedee\n")
    options = "--model", "m", "--json", "-k", 2, "--max-distance", 3
    [found] = json.loads(editlearn("match", "--text", "Zebedce", "other.txt", *options)[1])
    assert (found["match"], found["distance"]) == ("Zebedee", 1)


def test_case_counts_and_empty_queries(editlearn):
    Path("words.txt").write_text("mouse 1\nhouse 900\nzebra 5\n")
    Path("typed.csv").write_text("id,word\na,ROUSE\nb,\nc,ZEBRAA\n")
    found = rows(editlearn("match", "typed.csv", "words.txt", "--learn"))
    assert [(row["query_id"], row["match"]) for row in found] == [
        ("a", "house"),
        ("b", ""),
        ("c", "zebra"),
    ]


@pytest.fixture
def run(editlearn):
    barcodes, reads, answers, _ = barcoded(np.random.default_rng(0), 150)
    names = ["../../up", "Unassigned", "a/b", "A_B", *(f"BC{k}" for k in range(4, 13))]
    Path("barcodes.fa").write_text("".join(map(">{}\n{}\n".format, names, barcodes)))
    reads[0], answers[0] = reads[0].lower(), answers[0]
    records = [f"@r{k} ch=5\n{read}\n+\n{'@' * len(read)}\n" for k, read in enumerate(reads)]
    records.append("@empty\n\n+\n\n")
    Path("reads.fastq.gz").write_bytes(gzip.compress("".join(records).encode()))
    return names, records, np.append(answers, -1)


def test_split_loses_no_read_and_stays_in_its_folder(run, editlearn):
    names, records, answers = run
    found = rows(editlearn("match", "reads.fastq.gz", "barcodes.fa", "--learn", "--split", "x/out"))
    called = np.array([[*names, ""].index(row["match_id"]) for row in found])
    assert np.mean(called == answers % (len(names) + 1)) > 0.97
    files = {path.name: path.read_text() for path in Path("x/out").iterdir()}
    expected = ["".join(np.array(records)[called == k]) for k in np.unique(called)]
    assert sorted(files.values()) == sorted(expected)
    assert files["unassigned.fastq"] == expected[-1]
    assert len({name.lower() for name in files}) == len(files)
    assert {path.name for path in Path().iterdir()} == {"x", "barcodes.fa", "reads.fastq.gz"}
    status, _, error = editlearn(
        "match", "reads.fastq.gz", "barcodes.fa", "--learn", "--split", "x"
    )
    assert (status, "not an empty folder" in error) == (2, True)


def test_a_file_sorted_by_sample_is_learned_from_throughout(editlearn, rng, monkeypatch):
    monkeypatch.setattr(_learn, "_HELD", 300)
    first, second = "ACGTCATG", "TTCAGAGC"
    Path("barcodes.fa").write_text(f">a\n{first}\n>b\n{second}\n")
    reads = [barcode + bases(rng, 30) for barcode in [first] * 2000 + [second] * 2000]
    Path("reads.fa").write_text("".join(f">r\n{read}\n" for read in reads))
    editlearn("fit", "reads.fa", "--references", "barcodes.fa", "-o", "m")
    assert el.load("m").priors_ == pytest.approx([0.5, 0.5], abs=0.1)
    learned = editlearn("match", "reads.fa", "barcodes.fa", "--learn", "-k", 10**9)
    assert [row["match_id"] for row in rows(learned)] == ["a"] * 2000 + ["b"] * 2000
    assert rows(learned) == rows(editlearn("match", "reads.fa", "barcodes.fa", "--model", "m"))


@pytest.mark.slow
def test_split_is_whole_though_the_table_is_not_read(run):
    Path("many.fastq").write_text("".join(run[1] * 30))
    command = (
        f"{sys.executable} -m editlearn match many.fastq barcodes.fa --learn --split out | true"
    )
    subprocess.run(["bash", "-c", command], check=True, capture_output=True)
    written = sum(path.stat().st_size for path in Path("out").iterdir())
    assert written == Path("many.fastq").stat().st_size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split out", "need --learn"),
        ("--min-probability 0.5", "need --learn"),
        ("--learn --min-probability 2", "from 0 to 1"),
        ("--learn --split out", "FASTA or FASTQ"),
        ("--learn --costs dna", "Leave out"),
        ("--learn --align infix", "whole items"),
        ("--learn --max-distance -1", "negative"),
        ("--learn --shortlist 9", "no use for"),
    ],
)
def test_options_are_used_or_refused(options, message, editlearn):
    Path("a.txt").write_text("house\nmouse\n")
    status, out, error = editlearn("match", "a.txt", "a.txt", *options.split())
    assert (status, out, message in error) == (2, "", True)


def test_the_probabilities_of_any_model_allow_for_no_match(editlearn):
    pairs = zip(Path(SCANNED).read_text().splitlines()[:600], ANSWERS, strict=False)
    with open("pairs.csv", "w", newline="") as file:
        csv.writer(file).writerows([("source", "target"), *pairs])
    editlearn("fit", "pairs.csv", "-o", "m", "--method", "em")
    Path("half.txt").write_text("\n".join(Path(NAMES).read_text().split()[::2]))
    found = rows(editlearn("match", SCANNED, "half.txt", "--model", "m", "--probabilities"))[600:]
    chances = np.array([float(row["probability"]) for row in found])
    are_right = np.array([row["match"] for row in found]) == ANSWERS[600:]
    assert chances.mean() == pytest.approx(are_right.mean(), abs=0.1)
    assert are_right[chances > 0.9].mean() > 0.85
