"""Damaged files end in a result or in one of our errors: never in a hang or a traceback."""

import io
import random
import re
import signal
import struct
import warnings

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import editlearn as el

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an alarm")


def written(format):
    notes = {"molecule_type": "DNA", "flow_chars": "TACG", "flow_key": "TCAG", "name": "r"}
    notes |= {"flow_values": [100] * 4, "flow_index": [1] * 12}
    notes |= {f"clip_{kind}_{end}": 0 for kind in ("qual", "adapter") for end in ("left", "right")}
    scores = {"phred_quality": [30] * 12}
    records = [
        SeqRecord(Seq(read), id, id, id, annotations=dict(notes), letter_annotations=scores)
        for id, read in [("alpha", "ACGTACGTACGT"), ("beta", "ACGTTCGTACGA")]
    ]
    SeqIO.write(
        records, file := io.BytesIO() if format in ("seqxml", "sff") else io.StringIO(), format
    )
    return file.getvalue()


WRITABLE = "fasta fastq clustal stockholm phylip nexus maf pir genbank embl phd tab seqxml sff"
SAMPLES = {(format, ""): written(format) for format in WRITABLE.split()} | {
    ("phylip", "dots"): "2 8\nalpha     ACGT\nbeta      A..T\n\nACGT\n...A\n",
    ("nexus", "trees"): (
        "#NEXUS\nbegin taxa; dimensions ntax=2; taxlabels a 'b c'; end;\n[a [b]]\n"
        "begin trees; translate 1 a, 2 'b c'; tree * t [&p=1] = [&U] (1:1,2)0.9; end;\n"
    ),
    ("nexus", "interleaved"): (
        "#NEXUS\nbegin data; dimensions ntax=2 nchar=4; format datatype=dna interleave "
        "matchchar=. gap=-;\nmatrix\na AC\nb .(AG)\n\na GT\nb -.\n;\nend;\n"
        "begin sets; charset one = 1-4\\2; taxset t = a b; charpartition p = x:1-2, y:3-4; end;\n"
    ),
    ("mauve", ""): "#FormatVersion Mauve1\n> 1:1-4 + a.fa\nACGT\n> 2:1-3 - b.fa\nAC-T\n=\n",
    ("msf", ""): (
        "PileUp\n\n MSF: 8  Type: N  Check: 1 ..\n\n Name: a  Len: 8  Check: 1  Weight: 1.00\n"
        " Name: b  Len: 8  Check: 1  Weight: 1.00\n\n//\n\na ACGT..GT\nb ACGTACGT\n\n"
    ),
    ("emboss", ""): (
        f"{'#' * 40}\n# Program: needle\n{'#' * 40}\n\n#{'=' * 39}\n#\n# Aligned_sequences: 2\n"
        f"# 1: a\n# 2: b\n# Length: 4\n#\n#{'=' * 39}\n\n{'a':<19}1 ACGT      4\n"
        f"{'':<21}|| |\n{'b':<19}1 AC-T      3\n\n\n#{'-' * 39}\n#{'-' * 39}\n"
    ),
    ("swiss", ""): (
        "ID   A_HUMAN    Reviewed;    4 AA.\nAC   P1;\nDE   RecName: Full=A;\nOS   Homo.\n"
        "FT   CHAIN           1..4\nSQ   SEQUENCE   4 AA;  4 MW;  0 CRC64;\n     MKVL\n//\n"
    ),
    ("ace", ""): (
        "AS 1 1\n\nCO c 4 1 1 U\nACGT\n\nBQ\n9 9 9 9\n\nAF r U 1\nBS 1 4 r\n\n"
        "RD r 4 0 0\nACGT\n\nQA 1 4 1 4\nDS TIME: x\n\nRT{\nr t p 1 2 d\n}\n\nWA{\nt p d\nx\n}\n"
    ),
    ("pdb-seqres", ""): f"HEADER    {'A':<40}01-JAN-00   1ABC\nSEQRES   1 A    2  MET LYS\nEND\n",
    ("cif-seqres", ""): (
        "data_1ABC\nloop_\n_pdbx_poly_seq_scheme.asym_id\n_pdbx_poly_seq_scheme.mon_id\n"
        "A MET\nA 'LYS'\n_struct.title\n;a\nb\n;\n"
    ),
    ("ig", ""): ";; all\n; one\na\nACGT1\n; two\nb\nAC\nGT1\n",
    ("gfa1", ""): "H\tVN:Z:1.0\nS\ta\tACGT\tLN:i:4\nL\ta\t+\ta\t-\t0M\n",
    ("twobit", ""): struct.pack("<4IBcI4IB", 0x1A412743, 0, 1, 0, 1, b"a", 22, 4, 0, 0, 0, 27),
    ("snapgene", ""): b"\t\0\0\0\x0eSnapGene\0\1\0\1\0\1\0\0\0\0\5\0ACGT",
    ("abi", ""): (
        b"ABIF"
        + struct.pack(">H4sI2H3I", 101, b"tdir", 1, 1023, 28, 2, 56, 30)
        + struct.pack(">4sI2H2I4sI", b"PBAS", 2, 2, 1, 4, 4, b"ACGT", 0)
        + struct.pack(">4sI2H2I4sI", b"PCON", 2, 2, 1, 4, 4, b"9999", 0)
    ),
    ("uniprot-xml", ""): (
        '<uniprot xmlns="http://uniprot.org/uniprot"><entry dataset="S"><accession>P1</accession>'
        '<name>A</name><sequence length="4">MKVL</sequence></entry></uniprot>'
    ),
    ("phyloxml", ""): (
        '<phyloxml xmlns="http://www.phyloxml.org"><phylogeny rooted="true"><name>t</name><clade>'
        "<clade><name>a</name></clade><clade><taxonomy><code>AB</code></taxonomy></clade>"
        "</clade></phylogeny></phyloxml>"
    ),
    ("nexml", ""): (
        '<nexml><otus><otu id="o" label="a"/></otus>\n<trees><tree id="t">\n<node id="1"/>\n'
        '<node id="2" otu="o"/>\n<node id="0"/>\n<edge source="1" target="2"/>\n'
        '<edge source="1" target="0"/>\n</tree></trees></nexml>'
    ),
    ("inkml", ""): (
        '<ink xmlns="http://www.w3.org/2003/InkML"><traceFormat><channel name="X"/>\n'
        '<channel name="Y"/></traceFormat>\n<trace id="1">0 0, \'1 \'9, "2 "0</trace>\n'
        '<traceGroup><annotation type="truth">a</annotation>\n<traceView traceDataRef="#1"/>\n'
        "<trace>1 2, 3.5 4</trace>\n</traceGroup></ink>"
    ),
    ("newick", ""): "[a [b]]((a:0.1,'b c':1e-2::3)d[x],e);\n(f,g);",
    ("brackets", ""): "{a{b\\}}\n{c}}\n{d}",
    ("json", ""): '{"a": [1e5, null, -2, {"b": "\\u00e9\\n"}], "c": true}',
    ("jsonl", "pairs"): '{"source": "a", "target": ["b", 1], "label": 1, "split": "dev"}\n' * 2,
    ("jsonl", "strokes"): '{"strokes": [[[0, 0], [1, 9]], {"x": [1, 2], "y": [3, 4]}], "id": 1}\n',
    ("jsonl", "drawing"): '{"drawing": [[[0, 5], [1, 9]]], "label": "a"}\n',
    ("table", "text"): 'Title\nid,label,sequence,split\na,x,"AC,é",train\nb,y,007,test\n',
    ("table", "trees"): 'label\ttree\nx\t{a{"}}\ny\t(a,b);\nz\t<a><b/></a>\n',
    ("table", "pairs"): "source;target;match\na;b;1\n;c;0\n",
    ("table", "ranks"): "seq,phylum,class,genus\nAC,Pa,NA,Ga\nGT,Pb,Cb,\n",
    ("table", "counts"): "word,count\nhouse,23\ndouse,8\n",
    ("table", "numbers"): "n;x;label\n" + "".join(f"{n};{n % 2},5;a\n" for n in range(6)),
    ("table", "R"): "x\ty\nr1\t1.5\t2\nr2\t3\t4e1\n",
    ("lines", "counts"): "house 2313\ndouse 8\n",
    ("fasta", "lineages"): (
        ">a;size=2;tax=d:A,g:B;\nAC\n>b k__A; p__; c__C\nAC\n>c A;;B\nAC\n"
        ">d Lineage=Root;rootrank;A;domain\nAC\n"
    ),
    (
        "costs",
        "matrix",
    ): "source\\target unknown=2,<gap>,a,'='\n<gap>,0,1,1\na,1,0,0.5\n'=',2,inf,0\n",
    ("costs", "edits"): "source,target,cost\n<unknown>,,2\n(1),Edge('x'),0.5\na,,1\n",
    ("costs", "rules"): (
        "source,target,cost,applies\n<swap>,,1,\nph,f,0.5,anywhere\na,b,0.5,after c\n"
        "a,b,0.25,at 1 of 4\n"
    ),
    ("scores", ""): "# scores\n   A  C\nA  2 -1\nC -1  2\n",
}
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#'(),-./09:;<=>@[\\]{|}\xff"),
    *b"1e999 1e308 1e-999 -1 99999999999 nan null [] {} // \xc2\xb2 \\ud800".split(),
    b"",
    b"9" * 5000,
]


class Hang(BaseException):
    """Raised by the alarm. No parser takes it for an error of its own."""


def damaged(data, rng):
    """Replace, repeat, move or cut off some bytes, words or lines."""
    for _ in range(rng.choice([1, 1, 2, 3])):
        parts = re.findall(rng.choice([rb"(?s).", rb"\w+|\W", rb".*\n|.+"]), data) or [b""]
        k = rng.randrange(len(parts))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), rng.choice(parts), b""])
        changes = [piece, piece, piece + parts[k], parts[k] * rng.choice([2, 2, 2, 300])]
        rest = parts[k + 1 :] if rng.random() < 0.85 else []
        data = b"".join([*parts[:k], rng.choice(changes), *rest])[:100_000]
    return data


def read(data, format, form, folder, is_named=True):
    if format == "costs":
        return el.io.read_costs(io.BytesIO(data))
    if format == "scores":
        (folder / "scores").write_bytes(data)
        return el.io.from_substitution_matrix(folder / "scores", gap=1)
    asked = format if is_named else None
    return el.read_dataset(io.BytesIO(data), format=asked, taxonomy=form == "lineages")


def is_refused(*arguments):
    """Read with ten seconds of the processor's time, where a hundredth is usual."""

    def ring(*_):
        raise Hang

    before = signal.signal(signal.SIGVTALRM, ring)
    signal.setitimer(signal.ITIMER_VIRTUAL, 10)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            read(*arguments)
    except el.InputError:
        return True
    except Hang:
        pytest.fail(f"Reading {arguments[0][:2000]!r} never ends.")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    return False


@pytest.mark.parametrize(("format", "form"), SAMPLES)
def test_damage_gives_only_our_errors(format, form, tmp_path):
    sample, rng = SAMPLES[format, form], random.Random(0)
    data = sample if isinstance(sample, bytes) else sample.encode()
    assert not is_refused(data, format, form, tmp_path)
    cut = [data[: end.end()] for end in re.finditer(b"\n", data)]
    cases = cut + [damaged(data, rng) for _ in range(40)]
    refusals = [is_refused(case, format, form, tmp_path, k % 3) for k, case in enumerate(cases)]
    assert any(refusals)


def test_an_alignment_without_rows_is_refused(tmp_path):
    assert is_refused(
        b"CLUSTAL O(1.2.4) multiple sequence alignment\n\n\n", "clustal", "", tmp_path
    )


def test_an_index_that_leads_in_circles_is_refused(tmp_path):
    head = struct.pack(">H4sI2H3I", 101, b"tdir", 1, 1023, 0, 2**31, 56, 30)
    assert is_refused(b"ABIF" + head + SAMPLES["abi", ""][30:], "abi", "", tmp_path)
    assert is_refused(struct.pack("<4I", 0x1A412743, 0, 2**31, 0), "twobit", "", tmp_path)


def test_an_exponent_of_any_length_is_no_traceback(tmp_path):
    assert is_refused(b"(a:1e-" + b"2" * 300 + b",b);", "newick", "", tmp_path)


def test_two_bit_is_read():
    assert el.read_dataset(io.BytesIO(SAMPLES["twobit", ""])).items == ["TCAG"]
