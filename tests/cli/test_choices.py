"""With no flag, match, distance and cluster do what their data calls for."""

import csv
import os
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest
from Bio import Align
from Bio.Seq import reverse_complement

import editlearn as el
from editlearn.cli import _compare

from .common import column, table


@pytest.fixture
def dna(rng):
    return lambda length: "".join(rng.choice([*"ACGT"], length))


def fasta(name, **records):
    Path(name).write_text("".join(f">{id}\n{text}\n" for id, text in records.items()))
    return name


def text(name, content):
    Path(name).write_text(content, encoding="utf-8")
    return name


def refusal(outcome):
    status, _, err = outcome
    assert status == 2
    return err.splitlines()[-1]


def hits(outcome):
    return [(row["match_id"], row["distance"]) for row in table(outcome)]


@pytest.mark.parametrize(
    "spelt", [str, str.lower, lambda s: s.replace("T", "U"), lambda s: "-.".join(s)]
)
def test_a_read_is_found_within_its_gene_on_either_strand(editlearn, dna, spelt):
    gene = dna(300)
    genes = fasta("genes.fa", short=spelt(dna(70)), long=spelt(gene))
    reads = fasta("reads.fa", f=gene[20:80], r=reverse_complement(gene[100:160]))
    outcome = editlearn("match", reads, genes)
    found = [(r["match_id"], r["distance"], r["start"], r["strand"]) for r in table(outcome)]
    assert found == [("long", "0", "21", "+"), ("long", "0", "101", "-")]
    assert "on both strands, each query within a reference" in outcome[2]
    assert column(editlearn("distance", reads, genes), "long") == ["0", "0"]
    assert hits(editlearn("match", "--text", gene[5:65].lower(), genes)) == [("long", "0")]
    literal = editlearn("match", reads, genes, "--align", "global", "--strand", "forward")
    assert column(literal, "match_id") == ["short", "short"]


def test_a_barcode_is_found_within_its_read(editlearn, dna):
    codes = {f"BC{k}": dna(24) for k in range(4)}
    reads = {id: dna(30) + code + dna(400) for id, code in codes.items()}
    reads["BC3"] = reverse_complement(reads["BC3"])
    rows = table(editlearn("match", fasta("reads.fa", **reads), fasta("codes.fa", **codes)))
    assert [(r["match_id"], r["distance"]) for r in rows] == [(id, "0") for id in codes]
    assert [row["query_start"] for row in rows] == ["31", "31", "31", "401"]
    assert table(editlearn("match", "reads.fa", "codes.fa", "--align=infix")) == rows


def test_a_degenerate_primer_is_dna(editlearn, dna):
    gene = dna(200) + reverse_complement("GTGCCAGCAGCCGCGGTAA") + dna(100)
    primers = text("p.txt", "GTGYCAGCMGCCGCGGTAR\n")
    found = editlearn("match", primers, fasta("g.fa", short=dna(150), g=gene), "--costs", "dna")
    assert hits(found) == [("g", "0")]


def test_an_empty_read_is_near_nothing(editlearn, dna):
    gene = dna(100)
    reads, genes = fasta("r.fa", a=gene[:30], b="", c=gene), fasta("g.fa", x=gene, y=gene, z=gene)
    assert column(editlearn("distance", reads, genes), "x") == ["0", "100", "0"]
    assert column(editlearn("distance", reads, genes, "--paired"), "distance") == ["0", "100", "0"]
    assert column(editlearn("cluster", reads, "--identity", 0.97), "centre_id") == [*"cbc"]


def test_most_real_reads_are_named(editlearn, extra_data):
    folder = extra_data / "reads16s"
    truth = csv.DictReader((folder / "truth.tsv").read_text().splitlines(), dialect="excel-tab")
    genera = {row["id"]: row["genus"] for row in truth if row["kind"] == "known"}
    rows = table(editlearn("match", folder / "reads.fasta", folder / "refs.fasta"))
    assert sum(f"g:{genera.get(row['query_id'])};" in row["match_id"] for row in rows) >= 355


def test_sequences_of_one_length_are_compared_whole(editlearn, dna):
    gene = dna(100)
    a, b = fasta("a.fa", a=reverse_complement(gene[3:])), fasta("b.fa", b=gene)
    assert hits(editlearn("match", a, b)) == [("b", "3")]
    assert column(editlearn("distance", a, b, "--paired"), "distance") == ["3"]


def test_the_matrix_of_one_file_and_two_arguments_are_literal(editlearn, dna):
    gene = dna(100)
    items = {"a": gene, "b": reverse_complement(gene), "c": gene[:40]}
    expected = [str(int(el.distance(item, gene))) for item in items.values()]
    assert column(editlearn("distance", fasta("g.fa", **items)), "a") == expected
    assert editlearn("distance", "--text", gene[:40], gene)[1] == "60\n"


def test_a_model_keeps_its_own_alignment_and_strand(editlearn, dna):
    gene = dna(100)
    el.save(el.EditDistance().fit([gene]), "m")
    read = reverse_complement(gene[:40])
    found = editlearn("match", fasta("r.fa", r=read), fasta("g.fa", g=gene), "--model", "m")
    assert hits(found) == [("g", str(int(el.distance(read, gene))))]


def test_a_file_sorted_by_length_has_one_alignment(editlearn, dna, monkeypatch):
    gene = dna(100)
    reads = text("reads.txt", f"{gene}\n" * 2100 + f"{gene[20:60]}\n" * 2000)
    assert {*hits(editlearn("match", reads, fasta("g.fa", g=gene)))} == {("g", "0")}
    monkeypatch.setattr(_compare, "_HEAD_OF_SEQUENCES", 2000)
    assert "--align infix" in refusal(editlearn("match", reads, "g.fa"))


def test_lengths_that_call_for_two_alignments_are_refused(editlearn, dna):
    gene = dna(200)
    reads = fasta("reads.fa", short=gene[:50], long=dna(300) + gene)
    assert "--align contains" in refusal(editlearn("match", reads, fasta("g.fa", g=gene)))
    mixed = fasta("mixed.fa", a=gene[:20], b=dna(20), c=dna(20), vector=(vector := dna(900)))
    assert "--align contains" in refusal(editlearn("match", "--text", gene, mixed))
    assert hits(editlearn("match", "--text", vector[50:250], mixed)) == [("vector", "0")]


def test_a_peptide_is_found_within_its_protein(editlearn, rng):
    protein, other = ("".join(rng.choice([*"ACDEFGHIKLMNPQRSTVWY"], n)) for n in (200, 40))
    proteins = fasta("p.faa", other=other, own=protein)
    assert hits(editlearn("match", fasta("q.faa", q=protein[50:70]), proteins)) == [("own", "0")]


def test_an_excerpt_of_long_text_needs_an_alignment(editlearn):
    corpus = text("c.txt", "so it goes on " * 10 + "\n" + "the quick brown fox " * 10 + "\n")
    assert "--align infix" in refusal(editlearn("match", "--text", "brown fox", corpus))


@pytest.mark.parametrize("costs", [(), ("--costs", "dna"), ("--costs", "dna", "--gap", 2)])
def test_a_run_of_n_is_no_evidence(editlearn, dna, costs):
    gene, code = dna(120), dna(24)
    genes = fasta("g.fa", masked="CC" + "N" * 100 + "CC", true=gene)
    read = gene[10:20] + gene[21:40]
    reads = fasta("r.fa", plain=read, masked=read + "N" * 50)
    rows = table(editlearn("match", reads, genes, *costs))
    assert [row["match_id"] for row in rows] == ["true", "true"]
    assert rows[1]["query"] == read + "N" * 50
    codes = fasta("c.fa", other=dna(24), own=code)
    reads = fasta("long.fa", r=dna(20) + code[:9] + code[10:] + "N" * 60)
    assert column(editlearn("match", reads, codes, *costs), "match_id") == ["own"]


def test_a_lone_n_still_matches_under_dna_costs_and_a_run_does_on_request(editlearn, dna):
    gene = dna(60)
    asked = "match", fasta("r.fa", a=gene[:9] + "N" + gene[10:], b="N" * 8 + gene[8:])
    asked += fasta("g.fa", g=gene), "--costs", "dna"
    assert column(editlearn(*asked), "distance") == ["0", "8"]
    assert column(editlearn(*asked, "--keep-n"), "distance") == ["0", "0"]


def test_one_odd_sign_does_not_bring_the_scores_of_dna(editlearn):
    proteins = fasta("p.faa", homolog="MRWITYMMVFHEE", decoy="PPMKWGGGGGPP", other="ACD?EF")
    asked = "match", fasta("q.faa", q="MKWVTFLLIYHDE"), proteins, "--align", "local"
    assert "'?'" in refusal(editlearn(*asked))
    assert column(editlearn(*asked, "--unknown", 1), "match_id") == ["homolog"]


def test_cluster_joins_strands_and_fragments(editlearn, dna):
    gene = dna(200)
    reads = fasta("r.fa", a=gene, b=reverse_complement(gene), c=gene[30:150], d=dna(200))

    def clusters(*flags):
        status, out, _ = editlearn("cluster", reads, *flags)
        assert status == 0
        return [row["centre_id"] for row in csv.DictReader(out.splitlines(), dialect="excel-tab")]

    assert clusters() == [*"aaad"]
    assert clusters("--strand", "forward", "--align", "global") == [*"abcd"]


def test_cluster_takes_no_run_of_n_for_likeness(editlearn, dna):
    reads = fasta("r.fa", a="N" * 970 + dna(30), b="N" * 970 + dna(30))
    assert column(editlearn("cluster", reads, "--identity", 0.97), "size") == ["1", "1"]
    assert column(editlearn("cluster", reads, "--identity", 0.97, "--keep-n"), "size") == ["2"] * 2


def test_cluster_counts_sizes(editlearn, dna):
    gene = dna(100)
    reads = fasta("r.fa", **{"slip;size=1": gene[:50] + "A" + gene[50:], "common;size=900": gene})
    rows = table(editlearn("cluster", reads, "--identity", 0.97))
    assert [(row["centre_id"], row["size"]) for row in rows] == [("common;size=900", "901")] * 2
    rows = table(editlearn("cluster", reads, "--identity", 0.97, "--ignore-sizes"))
    assert [(row["centre_id"], row["size"]) for row in rows] == [("slip;size=1", "2")] * 2
    assert column(editlearn("match", reads, reads), "distance") == ["0", "0"]


def test_counts_for_clustering_are_checked():
    with pytest.raises(el.InputError, match="must be 2 numbers"):
        el.EditClustering(distance_threshold=1).fit(["a", "b"], counts=[1])
    with pytest.raises(el.InputError, match="k-medoids"):
        el.EditClustering(n_clusters=1).fit(["a", "b"], counts=[1, 2])


@pytest.mark.parametrize(
    ("table_text", "flags"),
    [
        ("id,name,town\n1,Oak School,York\n2,Oak School,York\n3,Elm Academy,Leeds\n", ()),
        (
            "name,phone\nOak School,3125550101\nOak Schol,3125550101\nElm School,7.73E+016\n",
            ("--column", "item=name", "--column", "item=phone"),
        ),
    ],
)
def test_cluster_reads_the_tables_that_link_reads(editlearn, table_text, flags):
    assert column(editlearn("cluster", text("t.csv", table_text), *flags), "cluster") == [*"112"]


def test_blast_has_real_statistics_and_no_row_for_junk(editlearn, dna):
    gene = dna(400)
    read = gene[50:80] + gene[83:130]
    reads = fasta("r.fa", f=read, r=reverse_complement(read), junk=dna(160))
    status, out, _ = editlearn("match", reads, fasta("g.fa", g=gene), "--blast")
    rows = {row[0]: row for row in map(str.split, out.splitlines())}
    assert (status, [*rows]) == (0, ["f", "r"])
    aligner = Align.PairwiseAligner(scoring="blastn", mode="local")
    bits = (0.625 * aligner.score(read, gene) + 0.8916) / 0.69315
    for row in rows["f"], rows["r"]:
        assert 0.85 * bits < float(row[11]) < bits + 0.1
        assert float(row[10]) == pytest.approx(77 * 400 / 2 ** float(row[11]), rel=0.1)
    words = text("w.txt", "kitten\n")
    assert "--blast" in refusal(editlearn("match", words, words, "--blast"))


def test_phylip_is_strict_unless_asked(editlearn):
    long = fasta("l.fa", **{"NC_000913.3_a": "ACGTACGTAC", "b": "ACGTACGTAA"})
    assert "--relaxed-phylip" in refusal(editlearn("distance", long, "--phylip"))
    assert "NC_000913.3_a 0.000000" in editlearn("distance", long, "--relaxed-phylip")[1]
    names = text("n.tsv", "id\tsequence\ntenletters\tACGTACGT\nZoë\tACGTACGA\nc\tACGTTCGA\n")
    out = editlearn("distance", names, "--phylip")[1]
    rows = [(row[:10].strip(), row[10:].split()[0]) for row in out.encode().splitlines()[1:]]
    assert rows == [
        (b"tenletters", b"0.000000"),
        ("Zoë".encode(), b"1.000000"),
        (b"c", b"2.000000"),
    ]
    if shutil.which("phylip"):
        text("infile", out)
        subprocess.run(["phylip", "neighbor"], input=b"Y\n", check=True, capture_output=True)
        assert "tenletters" in Path("outtree").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("ours", "theirs"), [(str.upper, str.lower), (str.lower, str.title), (str.title, str.upper)]
)
def test_case_is_ignored_where_two_files_differ_in_it(editlearn, ours, theirs):
    a = text("a.txt", ours("mary jones\njohn smith\n"))
    b = text("b.txt", theirs("al ng\nmary jones\njohn smith\n"))
    rows = table(editlearn("match", a, b))
    assert [(row["query"], row["match"], row["distance"]) for row in rows] == [
        (ours(name), theirs(name), "0") for name in ("mary jones", "john smith")
    ]
    assert column(editlearn("distance", a, b), "2")[0] == "0"
    assert "0" not in column(editlearn("match", a, b, "--keep-case"), "distance")


def test_case_counts_where_two_files_are_alike_in_it(editlearn):
    found = editlearn("match", text("a.txt", "McKay\n"), text("b.txt", "Mckay\nMcKay\n"), "-k", 2)
    assert hits(found) == [("2", "0"), ("1", "1")]


def test_text_is_composed_but_shown_as_it_was(editlearn):
    apart = unicodedata.normalize("NFD", "Rée")
    asked = "match", text("a.txt", apart + "\n"), text("b.txt", "Ree\nRée\n")
    (row,) = table(editlearn(*asked))
    assert (row["query"], row["match"], row["distance"]) == (apart, "Rée", "0")
    assert column(editlearn(*asked, "--unicode-form", "none"), "match") == ["Ree"]
    outcome = editlearn("match", text("c.txt", "a\xa0b\n"), text("d.txt", "a-b\na b\n"))
    assert (hits(outcome), "--unicode-form none" in outcome[2]) == ([("2", "0")], True)


def test_a_list_of_words_and_counts_gives_weights(editlearn):
    counts = text("c.txt", "the 2313585116\ndouse 82837\nhouse 231310420\nten 46907473\n")
    for word in "house", "bouse":
        assert column(editlearn("match", "--text", word, counts), "match") == ["house"]


def test_all_of_a_document_counts(editlearn):
    os.mkdir("orders")
    a = text("orders/a.xml", '<order id="1"><total>5</total></order>')
    b = text("orders/b.xml", '<order id="2"><total>900</total></order>')
    for flags, expected in ((), 2), (("--xml-text",), 1), (("--xml-tags",), 0):
        assert editlearn("distance", a, b, *flags)[1].split()[-1] == str(expected)
    assert hits(editlearn("match", b, "orders")) == [("b.xml", "0")]
    assert column(editlearn("cluster", "orders", "--max-distance", 0), "size") == ["1", "1"]


def test_phylogenies_are_unordered(editlearn):
    one = text("one.nwk", "((a,b),(c,d));\n")
    others = text("others.nwk", "((d,c),(b,a));\n((a,c),(b,d));\n")
    assert editlearn("distance", one, others)[1].split()[-2:] == ["0", "2"]
    assert editlearn("distance", one, others, "--tree-method", "general")[1].split()[-2] == "4"
    assert hits(editlearn("match", one, others)) == [("1", "0")]


def test_blank_lines_and_empty_sides_are_items_of_pairs(editlearn):
    heard = text("heard.txt", "the cat sat\n\ngood night\nuh\n")
    said = text("said.txt", "the cat sat\nhello there\ngood night\n\n")
    assert column(editlearn("distance", heard, said, "--paired", "--tokens"), "distance") == [
        *"0201"
    ]
    pairs = text("p.csv", "source,target\nthe car,the cat\n,hello there\n")
    assert column(editlearn("distance", pairs), "distance") == ["1", "11"]


def test_rows_with_ids_are_paired_by_id(editlearn):
    def rows(name, *pairs):
        return text(name, "id\ttext\n" + "".join(f"{id}\t{words}\n" for id, words in pairs))

    a = rows("a.tsv", (1, "red fox"), (2, "blue hen"))
    b = rows("b.tsv", (2, "blue hen"), (1, "red fax"))
    assert column(editlearn("distance", a, b, "--paired"), "distance") == ["1", "0"]
    assert column(editlearn("distance", a, b, "--by-row"), "b") == ["2", "1"]
    for ids in (2, 3), (2, 2):
        c = rows("c.tsv", *((id, "x") for id in ids))
        assert "--by-row" in refusal(editlearn("distance", a, c, "--paired"))
    ordered, turned = (
        fasta("o.fa", **{"1": "AAC", "2": "GGT"}),
        fasta("t.fa", **{"2": "GGT", "1": "AAC"}),
    )
    assert column(editlearn("distance", ordered, turned, "--paired"), "distance") == ["0", "0"]
    other = rows("d.tsv", ("x", "red fox"), ("y", "blue hen"))
    assert column(editlearn("distance", a, other, "--paired"), "distance") == ["0", "0"]


@pytest.mark.parametrize("flank", [40, 400])
def test_a_short_reference_does_not_win_by_being_short(editlearn, dna, flank):
    gene = dna(300)
    read = "".join("A" if k % 9 == 0 else base for k, base in enumerate(gene)) + dna(flank)
    found = editlearn("match", fasta("r.fa", r=read), fasta("g.fa", tiny=dna(20), true=gene))
    assert column(found, "match_id") == ["true"]


def test_pairs_of_like_length_are_compared_whole_and_in_their_case(editlearn):
    pairs = text("p.csv", "source,target\nACGTACGTAC,ACGTACGTACGG\nACGTACGT,ACGTACGTA\n")
    assert column(editlearn("distance", pairs), "distance") == ["2", "1"]
    pairs = text("p.csv", "source,target\nparis,Paris\n")
    assert column(editlearn("distance", pairs), "distance") == ["1"]


def test_an_equal_reference_wins_a_tie(editlearn):
    words = text("w.txt", "Polish\nMarch\nTurkey\npolish\n")
    assert hits(editlearn("match", "--text", "polish", words, "-k", 2)) == [("4", "0"), ("1", "0")]
    codes = fasta("c.fa", turned="AACCGGTA", own="TACCGGTT")
    assert hits(editlearn("match", "--text", "TACCGGTT", codes)) == [("own", "0")]


def test_case_does_not_depend_on_the_order_of_queries(editlearn):
    names = text("n.txt", "mary jones\njohn smith\nal ng\n")
    for queries in "MARY JONES\nal ng\n", "al ng\nMARY JONES\n":
        assert column(editlearn("match", text("q.txt", queries), names), "distance") == ["0", "0"]
    late = text("q.txt", "al ng\n" * 2000 + "JOHN SMITH\n" * 2000)
    assert "--ignore-case" in refusal(editlearn("match", late, names))


def test_numbers_and_signs_stay_in_names(editlearn):
    a, b = text("a.txt", "highway 2\nlane 400\n"), text("b.txt", "highway 9\nlane 400\n")
    assert column(editlearn("distance", a, b), "1")[0] == "1"
    towns = text("t.txt", "DONAUDAMPFSCHIFFFAHRTSGESELLSCHAFT\nBADEN-BADEN\nULM\n")
    assert column(editlearn("match", "--text", "BADEN-BADN", towns), "match") == ["BADEN-BADEN"]
    stock = text("s.csv", "item,count\napple,0\npear,3\n")
    assert editlearn("distance", stock)[0] == 0


def test_ordinary_columns_are_no_ranks(editlearn):
    rows = text("t.csv", "text,domain,class,order\nhello,a.com,spam,17\nhi,b.org,ham,3\n")
    assert editlearn("fit", rows, "-o", "m", "--method", "unit")[0] == 0
    assert el.load("m").classes_.tolist() == ["ham", "spam"]


def test_reads_that_are_all_masked_are_not_joined(editlearn, dna):
    reads = fasta("r.fa", a="N" * 300, b="N" * 200, c=dna(200), d=dna(200))
    assert column(editlearn("cluster", reads, "--identity", 0.97), "size") == ["1"] * 4
