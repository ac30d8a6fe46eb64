import datetime
import gzip
import io
import json
import os
import tarfile
import warnings
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pytest
from Bio import Phylo, SeqIO
from PIL import Image

import editlearn as el
from editlearn.io.readers import _images
from editlearn.runtime import _files

pytestmark = pytest.mark.oldest


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(data, str):
                entry.type, entry.linkname, data = tarfile.SYMTYPE, data, b""
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def picture(pixels, format="PNG", mode=None):
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(file := io.BytesIO(), format)
    return file.getvalue()


def graphml(graph):
    return "\n".join(nx.generate_graphml(graph))


GLYPH = np.pad(np.array([[255, 0], [255, 0], [255, 255]], np.uint8), 2)
GRAPH = nx.Graph([(0, 1, {"label": "="}), (1, 2)])
nx.set_node_attributes(GRAPH, {0: "C", 1: "O", 2: "C"}, "label")
FASTQ = "@r1 kind=x\nAC\ngt\n+\n@I\nII\n\n@r2 kind=y\nTT\n+r2\n+I\n"
GENBANK = """LOCUS       AB1     6 bp    DNA
VERSION     AB1.2
  ORGANISM  Zea mays
ORIGIN
        1 acg tac
//
"""
DOCUMENTS = {"set/x/1.xml": b"<a/>", "set/y/2.xml": b"<b><c/></b>"}
NUMBERS = "a,b,label\n0.5,1200,x\n-1.25,3,y\n"


def test_every_real_file_reads(extra_data):
    kinds = {".fasta": "fasta", ".faa": "fasta", ".fastq": "fastq", ".gb": "gb", ".gbk": "gb"}
    paths = sorted((extra_data / "formats").iterdir())
    assert paths
    as_written = {"drop_gaps": False, "u_as_t": False}
    for path in paths:
        data = el.read_dataset(path, **as_written)
        if path.suffix in kinds:
            with open(path) as file:
                records = list(SeqIO.parse(file, kinds[path.suffix]))
            assert data.ids == [record.id for record in records]
            assert data.items == [str(record.seq).upper() for record in records]
        elif path.suffix == ".xml":
            tags = [el.Tree.from_xml(path, attributes=False, text=False)]
            assert el.read_dataset(path, format="xml").items == tags
            if data.schema.format == "seqxml":
                records = SeqIO.parse(io.BytesIO(path.read_bytes()), "seqxml")
                assert data.items == [str(record.seq).upper() for record in records]
            elif data.schema.format == "xml":
                assert data.items == tags
            else:
                trees = Phylo.parse(path, data.schema.format)
                assert list(map(len, data.items)) == [len([*t.find_clades()]) for t in trees]
        else:
            assert data.items == [el.Tree.from_newick(path.read_text())]
        zipped = io.BytesIO(gzip.compress(path.read_bytes(), 1))
        assert el.read_dataset(zipped, **as_written) == data


def test_fastq_and_genbank_with_labels_from_their_headers(read):
    assert read(FASTQ, label_pattern=r"kind=(\w)") == el.Dataset(
        items=["ACGT", "TT"], ids=["r1", "r2"], labels=["x", "y"]
    )
    assert read(GENBANK, label_pattern=r"ORGANISM +(\w+)") == el.Dataset(
        items=["ACGTAC"], ids=["AB1.2"], labels=["Zea"]
    )
    assert read(GENBANK, "accession;class\nAB1;x").labels == ["x"]
    assert read(">a|x\nAC", label_pattern=r"(a)\|(?P<label>.)").labels == ["x"]
    with pytest.raises(el.InputError, match="finds no label in 'r2 kind=y'"):
        read(FASTQ, label_pattern="kind=(x)")


def test_a_workbook(read):
    rows = [["Samples"], [], ["Sequence", "Label"], ["007", 5], [], [" NA ", True]]
    expected = el.Dataset(items=["007", "NA"], ids=["1", "2"], labels=["5", "TRUE"])
    assert read(workbook(notes=[["Read me"]], data=rows)) == expected
    assert read(workbook(a=[["text"], ["x"]], b=rows), sheet="B") == expected
    assert read(">a\nAC", workbook(a=[["id", "label"], ["a", "x"]])).labels == ["x"]
    with pytest.warns(UserWarning, match="row 2: the item 642 is stored as a number"):
        read(workbook(a=[["text"], [642]]))


@pytest.mark.parametrize(
    "content",
    [
        NUMBERS,
        "Measured,2024\n\nA;B;Class\n0,5;1.200;x\n-1,25;3;y\n",
        'a,b,label\n"0,5",1200,x\n"-1,25",3,y\n',
        'a,b,target\n.5,"1,200",x\n-125e-2,3.0,y\n',
        ",a,b,label\n0,0.5,1 200,x\n1,\u22121.25,3,y\n",
        workbook(a=[["a", "b", "label"], [0.5, 1200, "x"], [-1.25, 3, "y"]]),
    ],
    ids=range(6),
)
def test_a_numeric_table(read, content):
    data = read(content)
    assert (data.items.tolist(), data.labels) == ([[0.5, 1200], [-1.25, 3]], ["x", "y"])


def test_features_are_matched_by_name_and_a_mark_can_be_named(read):
    assert read("B,note,a\n1,new,2\n", **read(NUMBERS).reading).items.tolist() == [[2, 1]]
    assert read("a;b\n1,234;2\n", decimal=",").items.tolist() == [[1.234, 2]]
    with pytest.raises(el.InputError, match=r"columns \['b'\]"):
        read("a,c\n1,2\n", features=["a", "b"])


def test_json_records(read):
    records = [{"id": 7, "Text": "007", "label": 1}, {"id": "b", "Text": ["x", "y"], "label": "NA"}]
    expected = el.Dataset(items=["007", ["x", "y"]], ids=["7", "b"], labels=["1", "NA"])
    assert read("\n\n".join(map(json.dumps, records))) == expected
    assert read(json.dumps(records, indent=1)) == expected
    pairs = read('{"source": "a", "target": "b", "match": false, "split": "dev"}')
    assert (pairs.pairs, pairs.labels, pairs.split) == ([("a", "b")], [-1], ["validation"])
    assert read('{"tree": [1]}\n{"tree": "{[]{1}}"}').items == [el.Tree.from_json([1])] * 2
    assert read('{"a": 1}\n{"a": 1}', format="json").items == [el.Tree.from_json({"a": 1})] * 2


@pytest.mark.parametrize(
    "content",
    [
        "[first;]\n(b,'c')a;\n(b:1,\nc)a;\n",
        "{a{b}{c}}\n\n{a\n  {b}\n  {c}\n}\n",
        "tree\n(b,c)a;\n<a><b/><c/></a>\n",
    ],
)
def test_files_of_trees(read, content):
    assert read(content).items == [el.Tree.from_brackets("{a{b}{c}}")] * 2


@pytest.mark.parametrize(
    "content",
    [
        '{"nodes": ["C", "O", "C"], "edges": [[0, 1, "="], [1, 2], [2, 1]]}',
        json.dumps(
            {
                "nodes": [{"id": f"n{k}", "label": label} for k, label in enumerate("COC")],
                "links": [{"source": "n0", "target": "n1", "label": "="}, ["n1", "n2"]],
            },
            indent=1,
        ),
        graphml(GRAPH),
    ],
    ids=["lists", "node-link", "GraphML"],
)
def test_graphs(read, content):
    [graph] = read(content).items
    assert nx.is_isomorphic(graph, GRAPH, dict.__eq__, dict.__eq__)


@pytest.mark.parametrize(
    "content",
    [
        picture(GLYPH),
        picture(255 - GLYPH, "BMP", "RGB"),
        picture(GLYPH, "GIF", "P"),
        picture(GLYPH, "TIFF", "1"),
        picture(GLYPH.astype(np.uint16) * 100 + 300),
        picture(np.dstack([0 * GLYPH] * 3 + [GLYPH])),
    ],
    ids=["light", "dark", "palette", "bits", "16 bits", "transparent"],
)
def test_an_image_gives_its_chain_code(read, content):
    [item] = read(content).items
    assert item == el.glyph_record(GLYPH)
    assert item["directions"] == el.chain_code(GLYPH)


def test_a_folder_of_images(tmp_path, monkeypatch):
    (tmp_path / "L").mkdir()
    (tmp_path / "L/a.png").write_bytes(picture(GLYPH))
    (tmp_path / "L/Thumbs.db").touch()
    data = el.read_dataset(tmp_path, outlines="largest")
    assert data == el.Dataset(items=["67422"], ids=["L/a.png"], labels=["L"])
    (tmp_path / "labels.csv").write_text("file,label\na.png,ell")
    assert el.read_dataset(tmp_path, labels=tmp_path / "labels.csv").labels == ["ell"]
    monkeypatch.setattr(_images, "MAX_PIXELS", 10)
    with pytest.raises(el.TooLargeError, match="over 10 pixels"):
        el.read_dataset(tmp_path / "L")


@pytest.mark.parametrize(
    "content",
    [
        zipped(DOCUMENTS | {"__MACOSX/set/x/._1.xml": b"\0"}),
        zipped({name[4:].replace("/", "\\"): data for name, data in DOCUMENTS.items()}),
        gzip.compress(tarred({f"./home/{name}": data for name, data in DOCUMENTS.items()})),
    ],
    ids=["macOS", "Windows", "tar"],
)
def test_an_archive_reads_as_its_folder(read, content, tmp_path):
    items = [el.Tree("a"), el.Tree("b", [el.Tree("c")])]
    assert read(content) == el.Dataset(items=items, ids=["x/1.xml", "y/2.xml"], labels=["x", "y"])
    assert read(content, label_pattern=r"\d").labels == ["1", "2"]
    assert os.listdir(tmp_path) == ["data"]


def test_other_layouts_of_archives(read):
    assert read(zipped({"a.csv": "label,text\nx,b"})).labels == ["x"]
    assert read(zipped({"all/1.xml": "<a/>", "all/2.xml": "<a/>"})).labels is None
    documents = read(zipped(dict.fromkeys(["1.json", "2.json"], '[{"text": "a"}]')))
    assert documents.items == [el.Tree.from_json([{"text": "a"}])] * 2
    data = read(zipped({"test/x/a.fa": ">r1\nA\n>r2\nC", "train/y/b.fa": ">r3\nG"}))
    assert (data.ids, data.labels) == (["r1", "r2", "r3"], ["x", "x", "y"])
    assert data.split == ["test", "test", "train"]


def test_archives_count_what_their_members_hold(read, monkeypatch):
    monkeypatch.setattr(_files, "MAX_BYTES", 50_000)
    document = b"<a>" + b" " * 30_000 + b"</a>"
    nested = dict.fromkeys(["1.xml.gz", "2.xml.gz"], gzip.compress(document))
    for content in (zipped(dict.fromkeys(["1.xml", "2.xml"], document)), tarred(nested)):
        with pytest.raises(el.TooLargeError):
            read(content)


BAD_FILES = {
    "line 8: the read has 2 letters": FASTQ[:-2],
    "line 12: a read must start with '@'": FASTQ + "II\n",
    "line 1: the record does not end": GENBANK[:-3],
    "states 6 letters, but the record has 3": GENBANK.replace(" tac", ""),
    "line 3, column 5: a '\\(' is never closed": "(a,b);\n\n(a,;",
    "line 2, column 4: this '}' closes nothing": "{a}\n{a}}",
    "line 2: not valid JSON": '{"text": "a"}\n{"text": }',
    "line 2: this record has sequence, but": '{"text": "a", "label": 1}\n{"text": "b"}',
    "the item is 6.6e\\+38": '{"text": 6.6e38}',
    "does not join two of the 1 nodes": '{"nodes": ["a"], "edges": [[0, 1]]}',
    "has two labels": '{"nodes": [1, 2], "edges": [[0, 1, "a"], [1, 0, "b"]]}',
    "line 2: 'a' is '1,234', which could .* decimal=": "a;b\n1,234;2\n",
    "line 3: 'a' is '1.5'.* one mark": "a;b\n0,5;2\n1.5;2\n",
    "line 2: 'b' is 'NA', not a number": "a,b\n1,NA\n1,2\n",
    "'c' is 'x'.*columns=": "a,b,c\n1,2,3\n1,2,x\n",
    "needs a header.*'1,2,x'": "1,2,x\n3,4,y\n",
    "needs a header.*'label,code,writer'": "label,code,writer\n5,00642,17\n",
    "row 2: '6.66576766665644E\\+20' is a string": workbook(a=[["text"], [6.66576766665644e20]]),
    "into the date 2024-09-02": workbook(a=[["text"], [datetime.date(2024, 9, 2)]]),
    "sheets \\['a', 'b'\\]. Choose with sheet=": workbook(a=[["text"], ["x"]], b=[["seq"], ["y"]]),
    "Save it as xlsx": b"\xd0\xcf\x11\xe0...",
    "data: The image is blank": picture(0 * GLYPH),
    "data is damaged, or no image": picture(GLYPH)[:50],
    "data/y/2.xml, line 1": zipped({"x/1.xml": "<a/>", "y/2.xml": "<a>"}),
    "ends early": tarred(DOCUMENTS)[:1024],
    "2.xml is a damaged member": tarred({"1.xml": b"<a/>", "2.xml": "elsewhere.xml"}),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_files_are_named(read, message):
    with pytest.raises(el.InputError, match=message):
        read(BAD_FILES[message])


SAMPLES = {
    "table": 'id,label,sequence,split\na,x,"AC,é",train\nb,y,007,test\n',
    "TSV": 'label\ttree\nx\t{a{"}}\ny\t(a,b);\n',
    "UTF-16": "source;target;match\na;b;1\n".encode("utf-16"),
    "numbers": NUMBERS,
    "FASTA": ">a b\nACGT\nac\n>c\nTT\n",
    "FASTQ": FASTQ,
    "GenBank": GENBANK,
    "Newick": "((a:0.1,'b c')d[x],e);\n(f,g);",
    "brackets": "{a{b\\}}{c}}\n{d}",
    "JSON Lines": '{"nodes": ["a", [1, 2]], "edges": [[0, 1, 2]], "label": 1, "id": "g"}\n' * 2,
    "JSON": '[\n{"tree": {"a": [1e5, null]}, "label": "x"}]',
    "XML": '<!DOCTYPE a [<!ENTITY e "x">]><a k="v">&e;<b/></a>',
    "GraphML": graphml(GRAPH),
    "PNG": picture(GLYPH),
    "gzip": gzip.compress(b"label,text\nx,a\n", mtime=0),
    "zip": zipped(DOCUMENTS),
    "tar": tarred(DOCUMENTS)[:2600],
    "xlsx": workbook(a=[["text", "label"], ["a", 1.5]]),
    "costs": "source\\target unknown=2,<gap>,a,'='\n<gap>,0,1,1\na,1,0,0.5\n'=',2,inf,0\n",
    "edits": "source,target,cost\n<unknown>,,2\n(1),Edge('x'),0.5\na,,1\n",
}
PIECES = [b"", *(bytes([byte]) for byte in b"\0\t\n\r \"'(),-09:;<>@[\\]{}\xc3\xff"), b"1e999"]


def damaged(data, rng):
    for _ in range(rng.integers(1, 4)):
        start, other = rng.integers(len(data) + 1, size=2)
        pieces = [PIECES[rng.integers(len(PIECES))], data[other : other + 9]]
        piece = pieces[int(rng.random() < 0.2)]
        end = start + rng.choice([0, len(piece), 5, len(data)], p=[0.3, 0.5, 0.15, 0.05])
        data = data[:start] + piece + data[end:]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_input_gives_only_our_errors(name, rng):
    data = SAMPLES[name] if isinstance(SAMPLES[name], bytes) else SAMPLES[name].encode()
    reader = el.io.read_costs if name in ("costs", "edits") else el.read_dataset
    reader(io.BytesIO(data))
    refused = 0
    damage, trials = (damaged_workbook, 12) if name == "xlsx" else (damaged, 60)
    for _ in range(trials):
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                reader(io.BytesIO(damage(data, rng)))
        except el.InputError:
            refused += 1
    assert refused


def damaged_workbook(data, rng):
    """Damage one part inside the archive, whose checksums would otherwise catch it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([name for name in parts if "sheet2" in name or "workbook" in name])
    return zipped(parts | {name: damaged(parts[name], rng)})
