"""`link`, `cluster`, records, regression, and matrices for tree builders."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from Bio import Phylo
from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor

import editlearn as el
from tests.cli.common import column, table, write
from tests.oracles import random_strings
from tests.tasks.common import people, retyped, signed_pairs


def cells(record):
    return ["" if field is None else field for field in record]


@pytest.fixture
def tables(editlearn, rng):
    known = people(rng, 60)
    write(
        "a.tsv",
        "id name town born",
        [(f"a{k}", *cells(retyped(rng, p))) for k, p in enumerate(known)],
    )
    write("b.tsv", "id born town name", [(f"b{k}", *cells(p)[::-1]) for k, p in enumerate(known)])


def test_link_keeps_every_cell_as_text(editlearn):
    Path("a.csv").write_text('Firm;zip;note\n"Acme; Corp";00123;=1+1\nZebra;9;\n', "utf-8-sig")
    Path("b.csv").write_text("firm,note\nBolt Ltd,x\nACME CORP.,1e5\n")
    options = "link", "a.csv", "b.csv", "--column", "item=firm"
    first, second = table(editlearn(*options))
    assert float(first.pop("probability")) > 0.95
    assert list(first.values()) == ["Acme; Corp", "00123", "'=1+1", "ACME CORP.", "1e5"]
    assert list(first) == ["Firm", "zip", "note_a", "firm", "note_b"]
    assert list(second.values()) == ["Zebra", "9", "", "", "", ""]
    assert json.loads(editlearn(*options, "--json")[1])[0]["note_a"] == "=1+1"


@pytest.mark.parametrize(
    "options",
    ["", "--one-to-one --explain", "--pairs p.tsv", "--column source=name --column target=name"],
)
def test_link_compares_columns_by_name(editlearn, tables, options):
    write("p.tsv", "left_id right_id", [(f"a{k}", f"b{k}") for k in range(30)])
    rows = table(editlearn("link", "a.tsv", "b.tsv", *options.split()))
    assert [row["id_b"] for row in rows] == [f"b{k}" for k in range(60)]
    assert all("born: similarity 1.00" in row["why"] for row in rows if "explain" in options)


def test_a_matcher_is_evaluated_saved_and_used(editlearn, tables, rng):
    pairs, y = signed_pairs(rng, 60)
    rows = [(*cells(a), *cells(b), int(sign > 0)) for (a, b), sign in zip(pairs, y, strict=True)]
    write("pairs.tsv", "name town born name2 town2 born2 label", rows)
    roles = [f"--column=source={name}" for name in ("name", "town", "born")]
    roles += [f"--column=target={name}2" for name in ("name", "town", "born")]
    outcome = editlearn("evaluate", "pairs.tsv", "--method", "matcher", "--json", *roles)
    unit, matcher = json.loads(outcome[1])["decisions"]
    assert matcher["f1"] > 0.9 > unit["f1"]
    assert unit["f1"] == pytest.approx(2 / (1 / unit["precision"] + 1 / unit["recall"]))
    assert editlearn("fit", "pairs.tsv", "-o", "m", "--method", "matcher", *roles)[0] == 0
    found = column(editlearn("link", "a.tsv", "b.tsv", "--model", "m"), "id_b")
    assert found == [f"b{k}" for k in range(60)]
    assert "editlearn link" in editlearn("predict", "m", "a.tsv")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("link a.tsv other.tsv", "Say which to compare"),
        ("link a.tsv b.tsv --column item=name --column item=age", "needs one column 'age'"),
        ("link a.tsv b.tsv --column source=name", "for each source"),
        ("link a.tsv b.tsv --pairs other.tsv", "pair 1: 'a99' is the id of no rows of a.tsv"),
        ("cluster a.tsv --column item=name -k 2 --identity 0.9", "only one of"),
        ("cluster a.tsv --column item=name --normalize", "Say how to group"),
        ("fit a.tsv -o m --column item=name --column label=id --regression", "item 1 is 'a0'"),
        ("distance a.tsv b.tsv --phylip", "of A alone"),
    ],
)
def test_what_cannot_be_done_is_explained(editlearn, tables, arguments, message):
    write("other.tsv", "x_id y_id", [("a99", "b1")])
    status, out, err = editlearn(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_repeated_columns_are_the_fields_of_records(editlearn):
    rows = [("x", "CASS", "", "1,5"), ("x", "CAST", "CAV", "2"), ("y", "CWW", "CAV", "")]
    write("t.tsv", "label beta alpha age", rows)
    columns = {"item": ["alpha", "beta"], "number": "age"}
    expected = [
        el.Record(None, "CASS", 1.5),
        el.Record("CAV", "CAST", 2),
        el.Record("CAV", "CWW", None),
    ]
    assert el.read_dataset("t.tsv", columns=columns).items == expected
    Path("t.jsonl").write_text('{"beta": "CASS", "alpha": null, "age": 1.5}')
    assert el.read_dataset("t.jsonl", columns=columns).items == expected[:1]
    roles = "--column=item=alpha", "--column=item=beta", "--column=number=age"
    editlearn("fit", "t.tsv", "-o", "m", "--method", "unit", *roles)
    write("new.tsv", "age alpha beta", [(0, "CAV", "CW")])
    [row] = table(editlearn("predict", "m", "new.tsv", "--explain"))
    assert (row["label"], row["example"], row["distance"]) == ("y", "CAV|CWW|", "2")  # and no age
    write("short.tsv", "alpha sequence", [("CAV", "CW")])
    assert "['beta', 'age']" in editlearn("predict", "m", "short.tsv")[2]


def test_cluster_picks_otus_medoids_or_duplicates(editlearn, rng):
    a, b = random_strings(rng, "ACGT", 2, 100, 101)
    Path("r.fa").write_text(f">x\n{a[3:]}\n>y\n{b}\n>z\n{a}\n")
    status, out, err = editlearn("cluster", "r.fa", "--json")
    assert [(row["centre_id"], row["size"]) for row in json.loads(out)] == [
        ("z", 2),
        ("y", 1),
        ("z", 2),
    ]
    assert (status, "97% identity" in err) == (0, True)
    assert column(editlearn("cluster", "r.fa", "--identity", "0.98"), "size") == ["1"] * 3
    assert column(editlearn("cluster", "r.fa", "-k", "2"), "size") == ["2", "1", "2"]
    names = "Acme Corp\nBolt Ltd\ncorp, ACME\n"
    assert column(editlearn("cluster", "-", stdin=names), "cluster") == ["1", "2", "1"]


def test_phylip_of_a_learned_distance_builds_the_right_tree(editlearn, rng):
    a, b = random_strings(rng, "ACGT", 2, 60, 70)
    genes = {"E.coli(K12)": a, "second_of_a_long_name": a[2:], "b1": b, "b2": b[:-1] + "N"}
    Path("g.fa").write_text("".join(f">{name}\n{gene}\n" for name, gene in genes.items()))
    el.save(el.StochasticEditDistance().fit([*genes.values()], [0, 0, 1, 1]), "m")
    status, out, _ = editlearn("distance", "g.fa", "--model", "m", "--relaxed-phylip")
    count, *rows = map(str.split, out.splitlines())
    names, D = [row[0] for row in rows], np.array([row[1:] for row in rows], float)
    assert (status, count, names[0]) == (0, ["4"], "E.coli_K12_")
    np.testing.assert_allclose(
        D, el.load("m").pairwise([*genes.values()], symmetric=True), atol=1e-6
    )
    lower = DistanceMatrix(names, [D[k, : k + 1].tolist() for k in range(4)])
    tree = Phylo.read(
        io.StringIO(DistanceTreeConstructor().upgma(lower).format("newick")), "newick"
    )
    assert len(tree.common_ancestor("b1", "b2").get_terminals()) == 2


def test_normalize_in_distance_and_match(editlearn):
    assert editlearn("distance", "--text", "ab", "ac", "--normalize")[1] == "0.25\n"
    options = "match", "--text", "abc", "-"
    for flags, expected in ((), "a"), (("--normalize",), "abcdef"):
        assert column(editlearn(*options, *flags, stdin="a\nabcdef"), "match") == [expected]


def test_numbers_are_predicted_on_request(editlearn, rng):
    X = random_strings(rng, "abc", 40, 3, 9)
    write("t.tsv", "label sequence", [(f"{x.count('a')},5", x) for x in X])
    status, _, err = editlearn("fit", "t.tsv", "-o", "m", "--method", "unit")
    assert (status, "add --regression" in err) == (2, True)
    editlearn("fit", "t.tsv", "-o", "m", "--regression")
    [found] = column(editlearn("predict", "m", "-", stdin="aaaaaab"), "label")
    assert float(found) == pytest.approx(6.5, abs=0.05)
    unit, auto = json.loads(editlearn("evaluate", "t.tsv", "--regression", "--json")[1])["results"]
    assert auto["r2"] > 0.99 > unit["r2"]


def test_link_loses_no_row_to_a_header(editlearn, tables):
    Path("names.txt").write_text("Cafe Rouge, Leeds\nThe Ivy, York\n")
    assert "--format lines" in editlearn("link", "names.txt", "names.txt")[2]
    write("p.tsv", "a0 b0", [(f"a{k}", f"b{k}") for k in range(1, 9)])
    assert "9 pairs" in editlearn("link", "a.tsv", "b.tsv", "--pairs", "p.tsv")[2]
    Path("titled.csv").write_text("Our firms,,\nid,name,town\n1,Acme,York\n2,Bolt,Hull\n")
    Path("firms.jsonl").write_text('{"name": "bolt"}\n{"name": "ACME", "town": "York"}\n')
    assert column(editlearn("link", "titled.csv", "firms.jsonl"), "name_b") == ["ACME", "bolt"]


def test_fields_are_spelt_as_lone_items_are(editlearn):
    write("t.tsv", "a b", [("ACGTACGTAC", "x"), ("acgtacgtac", "x")])
    first, second = el.read_dataset("t.tsv", columns={"item": ["a", "b"]}).items
    assert first == second
    Path("t.jsonl").write_text('{"a": 7, "n": "5"}\n{"n": 50}\n')
    found = el.read_dataset("t.jsonl", columns={"item": "a", "number": "n"}).items
    assert found == [el.Record("7", 5), el.Record(None, 50)]


def test_match_uses_what_was_learned_after_a_map(editlearn, rng):
    X = random_strings(rng, "abc", 30, 3, 9)
    write("t.tsv", "label sequence", [("xy"[x[0] == "a"], x) for x in X])
    editlearn("fit", "t.tsv", "-o", "m", "--method", "itml")
    (_, features), (_, last) = el.load("m").steps
    [found] = column(editlearn("match", "--text", "abcabc", "t.tsv", "--model", "m"), "distance")
    assert float(found) == pytest.approx(last.kneighbors(features.transform(["abcabc"]))[0][0, 0])
    editlearn("fit", "t.tsv", "-o", "m", "--method", "sparse")
    assert table(editlearn("match", "--text", "abc", "t.tsv", "--model", "m", "--probabilities"))


@pytest.mark.parametrize(("length", "last"), [(8, "item"), (19, "item"), (20, "identity")])
def test_cluster_groups_only_reads_by_identity_unasked(editlearn, rng, length, last):
    reads = "\n".join(random_strings(rng, "ACGT", 6, length, length))
    status, out, _ = editlearn("cluster", "-", "--json", stdin=reads)
    assert (status, list(json.loads(out)[0])[-1]) == (0, last)
