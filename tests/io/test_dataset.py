import bz2
import gzip
import io
import lzma
import sys
from contextlib import nullcontext

import pytest
from Bio import SeqIO

import editlearn as el
from editlearn.io.readers import _collection, _text
from editlearn.io.readers._dataset import read_batches
from editlearn.runtime import _files
from editlearn.trees import _flat

pytestmark = pytest.mark.oldest

CLEAN = "label\tsequence\nNA\t007\nné\tnull\n"
FORMS = {
    "clean": CLEAN.encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "decomposed accents in labels": CLEAN.replace("é", "e\u0301").encode(),
    "comma": CLEAN.replace("\t", ",").encode(),
    "comma and space": CLEAN.replace("\t", ", ").encode(),
    "semicolon with a hint": ("sep=;\n" + CLEAN.replace("\t", ";")).encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "title and blank rows": ("My data, 2 rows\n\n" + CLEAN.replace("\n", "\n\t\n\n")).encode(),
    "other headers and order": "Text\tnote\tCLASS\n007\t\tNA\nnull\tx\tné".encode(),
    "labels called target": "text,target\n007,NA\nnull,né".encode(),
    "quoted by R": '"label"\t"sequence"\n"NA"\t"007"\n"né"\t"null"\n'.encode(),
    "two files joined": "label,sequence\nNA,007\n\ufefflabel,sequence\nné,null\n".encode(),
}


REMARKS = {"Windows": "Windows-125[02] was assumed"}  # which spell é alike


def remark_on(form):
    return pytest.warns(UserWarning, match=REMARKS[form]) if form in REMARKS else nullcontext()


@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    with remark_on(form):
        data = read(FORMS[form])
    assert data == el.Dataset(items=["007", "null"], ids=["1", "2"], labels=["NA", "né"])


def test_quotes(read):
    assert read('label,text\nx,"a,""b""\nc"\n').items == ['a,"b"\nc']
    assert read('label\ttext\nx\t"a\ny\tb"\nz\t"c"\n').items == ['"a', 'b"', '"c"']
    assert read('label\ttext\nx\t"say ""a"""\n').items == ['say "a"']


def test_a_long_value(read):
    assert read("label,sequence\nx," + "A" * 200_000).items == ["A" * 200_000]


def test_pairs_with_signs_and_a_split(read):
    data = read("source,target,match,split\na b,c,yes,Train\nd,e,0,TEST\n", tokens=True)
    assert data.pairs == [(["a", "b"], ["c"]), (["d"], ["e"])]
    assert (data.labels, data.split) == ([1, -1], ["train", "test"])


def test_columns_by_name(read):
    data = read("genus,read,label\nE,ACG,x\n", columns={"item": "Read", "label": "genus"})
    assert (data.items, data.labels) == (["ACG"], ["E"])


def test_fasta_with_a_label_table(read):
    fasta = "\ufeff\n; comment\n>b two words\nAC\n;inner\ngt\n\n>a\nTT\n>a\nGG"
    side = "ID,Family,split\na,x,test\nb,y,train\nunused,z,train\n"
    data = read(fasta, side, columns={"label": "family"})
    assert (data.items, data.ids) == (["ACGT", "TT", "GG"], ["b", "a", "a"])
    assert (data.labels, data.split) == (["y", "x", "x"], ["train", "test", "test"])
    assert read(fasta, keep_case=True).items[0] == "ACgt"


@pytest.mark.parametrize("name", ["ls_orchid.fasta", "opuntia.fasta", "NC_005816.faa"])
def test_real_fasta_reads_as_in_biopython(extra_data, name):
    data = el.read_dataset(extra_data / "formats" / name)
    with open(extra_data / "formats" / name) as file:
        records = list(SeqIO.parse(file, "fasta"))
    assert (data.ids, data.items) == ([r.id for r in records], [str(r.seq) for r in records])


ROUNDED = "label,sequence\n" + "x,123456701234567000000000\n" * 3
BAD_FILES = {
    "is empty": ["\n"],
    "no rows": ["label,sequence\n"],
    "needs a header.*columns=": ["x,ACGT\ny,ACCT\n"],
    "line 3: the item is empty": ["label,sequence\nx,A\ny,\n"],
    "line 2: the label is empty": ["sequence,label\nA\n"],
    "line 4: 3 cells": ['label,sequence\nx,"A\nB"\ny,A,C\n'],
    "line 2: a quoted value": ['label,sequence\nx,"A\ny,C\n'],
    "'text' and 'word' could each be the item": ["label,text,word\nx,a,b\n"],
    "line 2: the split is 'fold 1'": ["label,sequence,split\nx,A,fold 1\n"],
    "line 2: '6.66577E\\+38' is a string of digits": ["label,sequence\n5,6.66577E+38\n"],
    "line 2: '1234.*rounded": [ROUNDED],
    "line 3: not valid utf-8": ["label,sequence\nx,é\n".encode() + b"y,\xff\n"],
    "damaged gzip": [gzip.compress(CLEAN.encode())[:-9]],
    "workbook": [b"PK\x03\x04..."],
    "not a text file": [b"label,sequence\nx,A\0\0\0"],
    "line 2: the item is #NAME": ["label,sequence\nx,#NAME?\n"],
    "not a text file.*encoding=": [b"\x01\x02\0\x03\x04\xff"],
    "format='lines'": ["Smith, John\nDoe, Jane\n"],
    "line 1: 'a' has no sequence": [">a\n>b\nAC\n"],
    "line 1: FASTA must start": ["TTGACA\n>a\n" + "ACGT" * 5],
    "line 2: '>' inside": [">a\nAC>b\nAC\n"],
    "no row for 'b'": [">a\nA\n>b\nC\n", "id,label\na,x\n"],
    "line 3: 'a' is also on line 2": [">a\nA\n", "id,label\na,x\na,y\n"],
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_files_are_named(read, message):
    with pytest.raises(el.InputError, match=message):
        read(*BAD_FILES[message])


def test_a_missing_file_and_a_gzip_bomb(read, tmp_path, monkeypatch):
    with pytest.raises(el.InputError, match=r"Cannot read .*typo\.tsv"):
        el.read_dataset(tmp_path / "typo.tsv")
    monkeypatch.setattr(_files, "MAX_BYTES", 2**20)
    with pytest.raises(el.TooLargeError, match="over 1 MiB"):
        read(gzip.compress(b"a" * 2**21))


def test_a_word_in_the_data_is_not_taken_for_the_header(read):
    assert read("word\nfoo\nword\n").items == ["foo", "word"]
    with pytest.raises(el.InputError, match="needs a header"):
        read("english,french\ncat,chat\ntext,texte\ndog,chien\n")


def test_items_beside_pairs_must_be_chosen(read):
    table = "sequence,label,source,reference\nACGT,1,ncbi,Smith\n"
    with pytest.raises(el.InputError, match=r"'item': 'sequence'} or .*'source': 'source'"):
        read(table)
    assert read(table, columns={"item": "sequence"}).items == ["ACGT"]


def test_tabs_and_line_breaks_in_quotes(read):
    assert read('label\ttext\nx\t"a\tb"\ny\t"c\nd"\n').items == ["a\tb", "c\nd"]


def test_a_table_of_trees(read):
    assert read("label\ttree\nx\t{a{b}}\n").items == [el.Tree("a", [el.Tree("b")])]
    with pytest.raises(el.InputError, match="line 3: at character 4 of the tree"):
        read("label\ttree\nx\t{a}\ny\t{a}}\n")


def test_a_folder_of_xml(tmp_path):
    for name in ("x/1.xml", "y/deep/2.XML", "y/.hidden.xml", "y/notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('<a k="v">text</a>')
    with pytest.warns(UserWarning, match=r"left out: 1, such as .*notes\.txt"):
        data = el.read_dataset(tmp_path)
    assert data == el.Dataset(
        items=[el.Tree("a")] * 2, ids=["x/1.xml", "y/deep/2.XML"], labels=["x", "y"]
    )
    (tmp_path / "loose.xml").write_text("<a/>")
    with pytest.raises(el.InputError, match=r"loose\.xml has no label"):
        el.read_dataset(tmp_path)


def test_linked_folders_and_folders_for_the_split(tmp_path):
    for name in ("set/train/x/1.xml", "elsewhere/y/2.xml"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("<a/>")
    (tmp_path / "set/test").symlink_to(tmp_path / "elsewhere")
    data = el.read_dataset(tmp_path / "set")
    assert (data.labels, data.split) == (["y", "x"], ["test", "train"])
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "set")
    with pytest.raises(el.InputError, match="links to a folder that holds it"):
        el.read_dataset(tmp_path / "set")


@pytest.mark.parametrize("form", FORMS)
def test_the_ends_of_chunks_change_nothing(read, form, monkeypatch):
    with remark_on(form):
        whole = read(FORMS[form])
    for size in range(10, 30, 3):
        monkeypatch.setattr(_files, "_CHUNK", size)
        with remark_on(form):
            assert read(FORMS[form]) == whole


@pytest.mark.parametrize(("text", "encoding"), [("привет", "cp1251"), ("Wałęsa", "cp1250")])
def test_a_code_page_is_guessed_unless_it_is_given(read, text, encoding):
    content = f"label,text\nx,{text}\ny,żółty mały".encode(encoding, "ignore")
    with pytest.warns(UserWarning, match=f"Windows-{encoding[2:]} was assumed.*encoding="):
        assert read(content).items[0] == text
    assert read(content, encoding=encoding).items[0] == text
    assert read(content, encoding="cp850").items[0] == text.encode(encoding).decode("cp850")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Muñoz,Peña,García,López,Ibáñez,Pérez", "cp1252"),
        ("Müller,Schröder,José García,François,Åberg", "cp1252"),
        ("20°C,5 µg,Smith\u2019s Ltd", "cp1252"),
        ("Иван Петров,Мария Сидорова,Олег Кузнецов", "cp1251"),
        ("Παπαδόπουλος,Γεωργίου,Νικολάου", "cp1253"),
        ("山田太郎,鈴木花子,佐藤健一", "cp932"),
    ],
)
def test_names_in_a_code_page_are_not_garbled(read, names, encoding):
    rows = [f"{k},{name}" for k, name in enumerate(names.split(","))]
    with pytest.warns(UserWarning, match="was assumed"):
        assert read("\n".join(["id,name", *rows]).encode(encoding)).items == names.split(",")


def test_one_item_a_line(read):
    assert read("007\r\n\r\nNA\r\nnew york, NY\r\n") == el.Dataset(
        items=["007", "NA", "new york, NY"], ids=["1", "2", "3"]
    )
    assert read("word\nwork\n", name="words.txt").items == ["word", "work"]
    assert read("a, b\nc, d\n", format="lines").items == ["a, b", "c, d"]
    assert len(read("one\ntwo\nword, as said\nthree\n")) == 4
    assert read("@ann\n@bob\n").items == ["@ann", "@bob"]
    with pytest.raises(el.InputError, match="needs a header"):
        read("surname\nSmith\n", name="people.csv")


def test_unlabelled_tables(read):
    assert read("Queries of May\nid,text\nq1,a\n") == el.Dataset(items=["a"], ids=["q1"])
    assert read("ID,Name\n7,Ann\n") == el.Dataset(items=["Ann"], ids=["7"])
    assert read("id,query\nq1,a\n").items == ["a"]
    assert read("source,target\na,b\n", columns={"item": "target"}).items == ["b"]


def test_what_might_be_a_mistake_is_pointed_out(read):
    with pytest.raises(el.InputError, match="line 3 is the header, but line 1 above"):
        read("a,AC\nb,CC\nlabel,sequence\nm,GG\n")
    with pytest.warns(UserWarning, match="'Fungi' and 'fungi'"):
        read("label,text\nFungi,a\nfungi,b\n")
    assert read("label,text\nA,a\na,b\n").labels == ["A", "a"]


def test_new_files_are_shaped_as_the_training_data_was(read):
    dna = read("label,sequence\nx,ACGTacgtNN\n")
    assert dna.items == ["ACGTACGTNN"]
    assert read("acg", **dna.reading).items == ["ACG"]
    words = read("label,text\nx,cat\ny,tag\n")
    assert words.items == ["cat", "tag"]
    assert read("gattacagattaca", **words.reading).items == ["gattacagattaca"]
    phrases = read("a b", tokens=True, ignore_case=True, unicode_form="NFC")
    assert read("e\u0301 x", **phrases.reading).items == [["É", "X"]]


def test_streams_and_standard_input(monkeypatch):
    expected = el.read_dataset(io.BytesIO(FORMS["clean"]))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert el.read_dataset("-") == expected
    assert expected.items == ["007", "null"]
    with pytest.raises(el.InputError, match="mode 'rb'"):
        el.read_dataset(io.StringIO(CLEAN))


@pytest.mark.parametrize(
    ("head", "row"),
    [("", "ab\n"), ("label,text\n", ",ab\n"), ("", ">\nab\n"), ("", '{"text": "ab"}\n')],
)
def test_batches_read_only_as_far_as_they_must(head, row, monkeypatch):
    monkeypatch.setattr(_files, "_CHUNK", 1000)
    monkeypatch.setattr(_files, "MAX_BYTES", 10_000)
    file = io.BytesIO((head + row * 25_000).encode())
    batches = read_batches(file, 2000, keep_case=True)
    first, second = next(batches), next(batches)
    assert (first.items, first.labels, second.ids[0]) == (["ab"] * 2000, None, "2001")
    assert file.tell() < len(file.getvalue()) / 2


@pytest.mark.parametrize(
    ("module", "limit", "content"),
    [
        (_collection, "MAX_ROWS", "a\n" * 11),
        (_collection, "MAX_LINES", "\n" * 11),
        (_text, "MAX_ITEM", "a" * 11),
        (_text, "MAX_ITEM", ">a\nACGTAC\nACGTAC"),
        (_flat, "MAX_NODES", "<a>" + "<b/>" * 10 + "</a>"),
        (_flat, "MAX_NODES", "(" + "a," * 10 + "a);"),
        (_flat, "MAX_NODES", '{"a":\n[' + "1," * 10 + "1]}"),
        (_flat, "MAX_NODES", "tree\n{a" + "{b}" * 10 + "}"),
    ],
)
def test_limits(read, monkeypatch, module, limit, content):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(el.TooLargeError, match=r"data.* over 10 "):
        read(content)


@pytest.mark.parametrize(
    "options",
    [
        {"format": "csv"},
        {"encoding": "base64"},
        {"columns": {"items": "a"}},
        {"columns": ["a"]},
        {"features": "a"},
        {"label_pattern": "("},
        {"keep_case": True, "ignore_case": True},
    ],
)
def test_bad_options(read, options):
    with pytest.raises(el.InputError):
        read(CLEAN, **options)
