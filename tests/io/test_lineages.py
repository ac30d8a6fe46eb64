"""Lineages as the reference databases write them."""

import pytest

import editlearn as el
from editlearn.io.readers._dataset import read_whole

BACILLI = "Bacteria;Firmicutes;Bacilli"


@pytest.mark.parametrize(
    ("header", "lineage"),
    [
        ("a;tax=d:Bacteria,p:Firmicutes,c:Bacilli;", BACILLI),
        ('a;size=3;tax=d:Bacteria,p:"Firmicutes",c:Bacilli;note=x;', BACILLI),
        ("a;tax=k:Fungi,s:Mucor sp., strain 4", "Fungi;;;;;;Mucor sp., strain 4"),
        ("4 k__Bacteria; p__Firmicutes; c__Bacilli; o__; f__", BACILLI),
        ("RS_1~N.1 d__Bacteria;p__Firmicutes;c__Bacilli [location=1..9] [ssu_len=9]", BACILLI),
        ("a D_0__Bacteria;D_1__Firmicutes;D_2__Bacilli", BACILLI),
        ("AB01.1.1500 Bacteria;Firmicutes;Bacillus sp. 7", "Bacteria;Firmicutes;Bacillus sp. 7"),
        ("Mucor_sp|KF1|SH01.08FU|reps|k__Fungi;g__Mucor;s__Mucor_sp", "Fungi;;;;;Mucor"),
        ("Bacteria;Firmicutes;Incertae Sedis;", "Bacteria;Firmicutes"),
        ("Bacteria;Pa;Ca;;;Genb;", "Bacteria;Pa;Ca;;;Genb"),
        ("Bacteria;Pa;NA;uncultured;Fa;Fa_unclassified", "Bacteria;Pa;;;Fa"),
        ("a k__Fungi;p__unidentified;c__Pa_cls_Incertae_sedis;o__Oa;f__", "Fungi;;;Oa"),
        ("a;tax=d:Bacteria,p:Pa,f:Incertae_Sedis_XI;", "Bacteria;Pa;;;Incertae_Sedis_XI"),
        ("a;tax=f:Fa,g:Fa_Incertae_Sedis;", "Fa;Fa_Incertae_Sedis"),
        ("a k__Bacteria;p__Pa;g__Ga;Other", "Bacteria;Pa;;;;Ga"),
        ("a;tax=k:Eukaryota,d:TSAR,p:Pa", "Eukaryota;TSAR;Pa"),
        ("a k__unidentified;p__unidentified", "unclassified"),
        ("X.1 Bacteria;Pa;Gena rubra DSM 1 = JCM 2", "Bacteria;Pa;Gena rubra DSM 1 = JCM 2"),
        (
            'S1 a; b\tLineage=Root;rootrank;Bacteria;domain;"Pa";phylum;Sa;subclass;Oa;order;x;',
            "Bacteria;Pa;;Oa",
        ),
    ],
)
def test_headers(tmp_path, header, lineage):
    (path := tmp_path / "a.fasta").write_text(f">{header}\nACGT\n")
    assert el.read_dataset(path, taxonomy=True).labels == [lineage]
    assert el.read_dataset(path).labels is None


@pytest.mark.filterwarnings("ignore:Read .*taxa.tsv")
@pytest.mark.parametrize(
    "table",
    [
        "Feature ID\tTaxon\na\td__Bacteria; p__Firmicutes; c__Bacilli\nb\td__Archaea\n",
        "a\tBacteria(100);Firmicutes(99);Bacilli(80);\nb\tArchaea;\n",
        "id\tlabel\na\td:Bacteria,p:Firmicutes,c:Bacilli\nb\td:Archaea\n",
    ],
)
def test_side_tables(tmp_path, table):
    (path := tmp_path / "a.fasta").write_text(">a\nACGT\n>b\nACGA\n")
    (side := tmp_path / "taxa.tsv").write_text(table)
    assert el.read_dataset(path, labels=side, taxonomy=True).labels == [BACILLI, "Archaea"]


@pytest.mark.parametrize("header", ["b", "b;size=3;", "b some gene", "b;tax=;", "b k__; p__", ""])
def test_a_record_without_one_is_named(tmp_path, header):
    (path := tmp_path / "a.fasta").write_text(f">a {BACILLI}\nACGT\n>{header}\nACGT\n")
    with pytest.raises(el.InputError, match=f"no lineage in '{header}"):
        el.read_dataset(path, taxonomy=True)


def labels_of(tmp_path, headers, **hints):
    (path := tmp_path / "a.fasta").write_text("".join(f">{header}\nACGT\n" for header in headers))
    return read_whole(path, "examples", **hints).labels


def test_a_kingdom_has_its_own_place_only_beside_a_domain(tmp_path):
    headers = ["a d__Bacteria;p__Pa", "b k__Fungi;p__Pb", "c d__Eukaryota;k__Fungi;p__Pb"]
    assert labels_of(tmp_path, headers[:2]) == ["Bacteria;Pa", "Fungi;Pb"]
    assert labels_of(tmp_path, headers) == ["Bacteria;;Pa", ";Fungi;Pb", "Eukaryota;Fungi;Pb"]


@pytest.mark.parametrize(
    "header",
    [
        "XA0.1 Gena alba 18S ribosomal RNA gene, partial sequence; internal transcribed spacer 1",
        "P1 insulin; partial",
        "P1 Insulin; Homo sapiens; fragment",
        "RF00001;5S_rRNA;X01",
        "read;size=3;",
        "read;",
    ],
)
def test_a_title_is_no_lineage(tmp_path, header):
    assert labels_of(tmp_path, [header]) is None


@pytest.mark.parametrize("header", ["a Bacteria; Pa", "a Animals;Cats", "a Aa; Bb; Cc; Dd"])
def test_a_lineage_is_found_unasked(tmp_path, header):
    assert labels_of(tmp_path, [header]) == [header[2:].replace(" ", "")]


@pytest.mark.parametrize("taxonomy", [False, True])
def test_a_column_for_each_rank(tmp_path, taxonomy):
    rows = ["Kingdom,Class,Phylum,Genus", "Bacteria,Ca,Pa,g__Ga", "Bacteria,NA,Pb,"]
    right = ["Bacteria;Pa;Ca;;;Ga", "Bacteria;Pb"]

    def table(*column):
        lines = (f"{cell},{row}\n" for cell, row in zip(column, rows, strict=True))
        (path := tmp_path / "ranks.csv").write_text("".join(lines))
        return path

    assert labels_of(tmp_path, "ab", labels=table("id", "a", "b"), taxonomy=taxonomy) == right
    data = el.read_dataset(path := table("sequence", "AC", "GT"), taxonomy=taxonomy)
    assert data.labels == right
    assert data.schema.has_lineages
    assert el.read_dataset(path, columns={"label": "class"}).labels == ["Ca", "NA"]


def test_a_key_for_each_rank(tmp_path):
    record = '{"sequence": "AC", "phylum": "Pa", "class": null, "order": "Oa"}\n'
    (path := tmp_path / "a.jsonl").write_text(record)
    assert el.read_dataset(path).labels == ["Pa;;Oa"]


def test_a_row_without_any_rank_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("sequence,phylum,class,order\nAC,Pa,Ca,Oa\nGT\n")
    with pytest.raises(el.InputError, match="line 3: every rank is empty"):
        el.read_dataset(path)
