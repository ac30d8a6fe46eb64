"""`match` and `distance`, and how commands end."""

import io
import json
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from rapidfuzz.distance import Levenshtein

import editlearn as el
from editlearn.cli import _compare, _distance
from editlearn.io.readers._dataset import read_batches
from editlearn.runtime import _files
from tests.cli.common import column, complaints, table, write
from tests.oracles import random_strings

pytestmark = pytest.mark.oldest


@pytest.fixture
def lists(editlearn, rng, monkeypatch):
    monkeypatch.setattr(_compare, "BATCH", 7)
    monkeypatch.setattr(_distance, "BLOCK_CELLS", 200)
    queries, corpus = random_strings(rng, "abc", 20, 2, 7), random_strings(rng, "abc", 30, 2, 7)
    Path("q.txt").write_text("\n".join(queries))
    Path("c.txt").write_text("\n".join(corpus))
    return queries, corpus


def test_match_agrees_with_rapidfuzz_and_drops_no_query(editlearn, lists):
    queries, corpus = lists
    expected = []
    for row, query in enumerate(queries, 1):
        near = sorted((Levenshtein.distance(query, word), k) for k, word in enumerate(corpus))[:3]
        found = [(rank, str(k + 1), corpus[k], d) for rank, (d, k) in enumerate(near, 1) if d <= 1]
        expected += [(str(row), query, *rest) for rest in found or [(None,) * 4]]
    out = editlearn("match", "q.txt", "c.txt", "-k", 3, "--max-distance", 1, "--json")[1]
    assert [tuple(row.values()) for row in json.loads(out)] == expected
    assert any(row[2] is None for row in expected)


def test_a_model_and_its_costs(editlearn, lists):
    queries, corpus = lists
    write("pairs.tsv", "source target", [(word.replace("a", "b"), word) for word in corpus])
    editlearn("fit", "pairs.tsv", "-o", "m")
    editlearn("show", "m", "--save-costs", "costs.csv")
    model = el.load("m")
    for options, metric in (
        ("--model m", model),
        ("--costs costs.csv", el.EditDistance(model.costs_)),
    ):
        matrix = metric.pairwise(queries, corpus)
        found = column(editlearn("match", "q.txt", "pairs.tsv", *options.split()), "distance")
        np.testing.assert_allclose(np.array(found, float), matrix.min(axis=1))
        rows = table(editlearn("distance", "q.txt", "c.txt", *options.split()))
        np.testing.assert_allclose(np.array([[*row.values()][1:] for row in rows], float), matrix)
        report = json.loads(editlearn("diff", "--text", "bb", "abc", "--json", *options.split())[1])
        assert report["distance"] == el.distance("bb", "abc", model.costs_)


def test_the_shapes_of_distance(editlearn):
    assert editlearn("distance", "--text", "kitten", "sitting")[1] == "3\n"
    assert (
        editlearn("distance", "--text", "", "a b", "--tokens", "--json")[1] == '{"distance": 2.0}\n'
    )
    assert editlearn("distance", "--text", "{a{b}}", "{b}", "--format", "brackets")[1] == "1\n"
    fasta = ">x\nAC\n>y\nacg\n"
    assert editlearn("distance", "-", stdin=fasta)[1] == "id\tx\ty\nx\t0\t1\ny\t1\t0\n"
    write("pairs.tsv", "source target", [("a", "abc"), ("b", "b")])
    assert column(editlearn("distance", "pairs.tsv"), "distance") == ["2", "0"]
    paired = editlearn("distance", "-", "pairs.tsv", "--paired", stdin=fasta)
    assert column(paired, "distance") == ["1", "3"]


def test_numbers_are_compared_by_the_euclidean_distance(editlearn):
    write("a.tsv", "x y", [(0.5, 0), (3.5, 4)])
    write("b.tsv", "y x", [(4, 3.5)])
    assert column(editlearn("distance", "a.tsv", "b.tsv"), "1") == ["5", "0"]


@pytest.mark.parametrize("command", ["match", "distance"])
def test_an_error_names_the_item_whatever_its_batch(editlearn, lists, command):
    el.save(el.EditCosts("abc", 1 - np.eye(4)), "m")
    Path("bad.txt").write_text("\n".join([*lists[0], "z"]))
    for files in ("bad.txt", "c.txt"), ("c.txt", "bad.txt"):
        assert "bad.txt, item 21, has 'z'" in editlearn(command, *files, "--model", "m")[2]
    el.save(el.GESL(), "m")
    assert "never fitted" in editlearn(command, "q.txt", "c.txt", "--model", "m")[2]


def test_json_has_no_infinity(editlearn):
    el.io.write_costs(el.EditCosts("a", [[0, np.inf], [1, 0]]), "costs.csv")
    arguments = "distance", "--text", "a", "aa", "--costs", "costs.csv"
    assert editlearn(*arguments)[1] == "inf\n"
    assert editlearn(*arguments, "--json")[1] == '{"distance": null}\n'


def test_a_substitution_matrix_agrees_with_biopython(editlearn):
    aligner = PairwiseAligner(substitution_matrix=substitution_matrices.load("BLOSUM62"))
    aligner.open_gap_score, aligner.extend_gap_score = -12, -1
    corpus = ["HEAGAWGHEE", "PAWHEAEWWC", "HEAWGHKKLE", "EEHGWAGAEH"]
    write("c.tsv", "sequence", zip(corpus))
    options = "--costs", "BLOSUM62", "--gap", 1, "--gap-open", 11
    for row, a in zip(table(editlearn("distance", "c.tsv", *options)), corpus, strict=True):
        own = [
            (aligner.score(a, a) + aligner.score(b, b)) / 2 - aligner.score(a, b) for b in corpus
        ]
        assert [float(row[name]) for name in "1234"] == own


def test_a_cluster_gives_the_same_matches(editlearn, lists):
    distributed = pytest.importorskip("distributed")
    local = editlearn("match", "q.txt", "c.txt")
    options = {"processes": False, "protocol": "tcp://", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", **options) as cluster:
        remote = editlearn("match", "q.txt", "c.txt", "--scheduler", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count
    assert remote[:2] == local[:2]


def test_answers_come_before_the_input_ends_and_ctrl_c_is_quiet(editlearn):
    class Interrupted(io.BytesIO):
        def read(self, size=-1):
            if self.tell() > 2**20:
                raise KeyboardInterrupt
            return super().read(size)

    Path("c.txt").write_text("cat\ndog\n")
    status, out, err = editlearn(
        "match", "-", "c.txt", stdin=Interrupted((b"cat" * 99 + b"\n") * 10**4)
    )
    assert (status, complaints(err)) == (130, [])
    assert _compare.BATCH < len(out.splitlines()) < 10**4


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot watch a pipe")
def test_a_slow_pipe_gives_what_has_come(monkeypatch):
    monkeypatch.setattr(_files, "_PATIENCE", 0.01)
    reader, writer = os.pipe()
    with open(reader, "rb") as source, open(writer, "wb", buffering=0) as sink:
        sink.write(b"cat\n" * 2000)
        batches = read_batches(source, 1500)
        closer = threading.Timer(30, sink.close)  # so that a failure is no hang
        closer.start()
        first = next(batches)
        closer.cancel()
        sink.write(b"dog")
        sink.close()
        assert first.items + next(batches).items == ["cat"] * 2000 + ["dog"]


@pytest.mark.parametrize("arguments", ["sample rrna16s_v3", "diff --text a b"])
def test_a_closed_pipe_is_quiet(editlearn, monkeypatch, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        status, out, err = editlearn(*arguments.split())
        assert (status, out, complaints(err)) == (141, "", [])


def test_match_says_where_a_read_lies_and_on_which_strand(editlearn):
    Path("refs.fasta").write_text(">r1;g:One;\nGGGGGACCATTACAGGGGG\n>r2;g:Two;\nCCCCCCCTTGATCGA\n")
    Path("reads.fasta").write_text(">a\nACCATTACA\n>b\nTCGNTCAA\n>c\nNNNNNNNNN\n")
    files = "match", "reads.fasta", "refs.fasta", "--label-pattern", "g:([^;]+)"
    rows = table(editlearn(*files, "--align", "infix", "--strand", "both", "--max-distance", 3))
    assert [list(row.values())[5:] for row in rows] == [
        ["0", "One", "6", "14", "+", "1"],
        ["1", "Two", "8", "15", "-", "0.875"],
        [""] * 6,
    ]
    assert list(rows[0])[-5:] == ["label", "start", "end", "strand", "identity"]
    assert list(table(editlearn(*files, "--align=global", "--strand=forward"))[0])[-1] == "label"


def test_a_model_keeps_its_alignment_unless_another_is_asked_for(editlearn):
    write("genes.tsv", "item label", [("GGGGGACCA", "a"), ("GGGGACCA", "a"), ("TTTTATAT", "b")])
    options = "--method", "unit", "--align", "suffix", "--strand", "both"
    assert editlearn("fit", "genes.tsv", "-o", "m", *options)[0] == 0
    assert column(editlearn("predict", "m", "-", stdin="TGGT\nATATA\n"), "label") == ["a", "b"]
    texts = "distance", "--text", "TGGT", "GGACCAGG", "--model", "m"
    assert [editlearn(*texts, *more)[1] for more in ([], ["--align", "infix"])] == ["2\n", "0\n"]
    status, _, error = editlearn("distance", "--text", "MKL", "A", "--strand", "both")
    assert (status, "item A, has 'L' at position 2" in error) == (2, True)
