"""Lineages as the reference databases write them."""

import pytest

import editlearn as el

BACILLI = "Bacteria;Firmicutes;Bacilli"


@pytest.mark.parametrize(
    ("header", "lineage"),
    [
        ("a;tax=d:Bacteria,p:Firmicutes,c:Bacilli;", BACILLI),
        ('a;size=3;tax=d:Bacteria,p:"Firmicutes",c:Bacilli;note=x;', BACILLI),
        ("a;tax=k:Fungi,s:Mucor sp., strain 4", "Fungi;Mucor sp., strain 4"),
        ("4 k__Bacteria; p__Firmicutes; c__Bacilli; o__; f__", BACILLI),
        ("RS_1~N.1 d__Bacteria;p__Firmicutes;c__Bacilli [location=1..9] [ssu_len=9]", BACILLI),
        ("a D_0__Bacteria;D_1__Firmicutes;D_2__Bacilli", BACILLI),
        ("AB01.1.1500 Bacteria;Firmicutes;Bacillus sp. 7", "Bacteria;Firmicutes;Bacillus sp. 7"),
        ("Mucor_sp|KF1|SH01.08FU|reps|k__Fungi;g__Mucor;s__Mucor_sp", "Fungi;Mucor;Mucor_sp"),
        ("Bacteria;Firmicutes;Incertae Sedis;", "Bacteria;Firmicutes;Incertae Sedis"),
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
