"""What a file holds is decided once, and a model's file keeps it."""

import io

import pytest

import editlearn as el
from editlearn.io.readers._dataset import read_batches, read_whole
from editlearn.io.readers._formats import FORMATS
from editlearn.io.readers._hints import FORMER_DEFAULTS
from tests.io.test_formats import GLYPH, GRAPH, graphml, picture, workbook

PROTEIN = "MKVLAWGGHHEEDDRRSSTTYYPPQQNNFFCC"


@pytest.mark.parametrize(
    ("kind", "content", "options"),
    [
        ("dna", "text,label\nacgtacgtn?acgtacgtacgt,x\n", {}),
        ("dna", ">a\nAAU\n", {}),
        ("protein", ">a\nMKV?\n", {}),
        ("protein", f"sequence\n{PROTEIN}\n", {}),
        ("text", "SMITH\nJONES\n", {}),
        ("text", "ACGTACGT ACGT\n", {"tokens": True}),
        ("text", ">a\n0771\n", {}),
        ("glyphs", picture(GLYPH), {}),
        ("strokes", '{"strokes": [[[0, 0], [1, 1]]]}', {}),
        ("strokes", "<ink><trace>0 0, 1 1</trace></ink>", {}),
        ("documents", "<a><b/></a>", {}),
        ("documents", '{"a": 1}', {"format": "json"}),
        ("phylogenies", "(a,b);", {}),
        ("trees", "tree\n{a{b}}\n", {}),
        ("graphs", graphml(GRAPH), {}),
        ("records", "a,b\nx,y\n", {"columns": {"item": ["a", "b"]}}),
        ("vectors", workbook(a=[["a", "b"], [1, 2]]), {}),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isalpha() else "",
)
@pytest.mark.filterwarnings("ignore:.*among its letters")
def test_the_kind_of_the_items(read, kind, content, options):
    assert read(content, **options).schema.kind == kind


def test_what_is_stored_reads_another_file_alike():
    known = b"read,taxon\nacguacgu,a;b\n"
    data = read_whole(io.BytesIO(known), columns={"item": "read", "label": "taxon"}, taxonomy=True)
    stored = data.schema.stored()
    assert stored == {
        "ignore_case": True,
        "known_columns": {"item": "read", "label": "taxon"},
        "drop_gaps": True,
        "u_as_t": True,
        "unicode_form": "none",
        "plain_spaces": False,
        "taxonomy": True,
    }
    [batch] = read_batches(io.BytesIO(b"text,read\nother,ac-gu\n"), **stored)
    assert batch.items == ["ACGT"]


def test_every_batch_has_the_schema_of_the_first_rows():
    content = b"acgtacgt\n" * 1000 + b"word\n" * 1000
    first, second = read_batches(io.BytesIO(content), 1000)
    assert (first.schema.kind, second.schema.kind, second.items[0]) == ("dna", "dna", "WORD")


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"html"}))  # any text is a page
def test_every_format_has_a_reader_that_refuses_an_empty_file(read, name):
    with pytest.raises(el.InputError, match="data"):
        read("", format=name)


def test_no_suffix_stands_for_two_formats():
    suffixes = [suffix for format in FORMATS.values() for suffix in format.suffixes.split()]
    assert len(suffixes) == len({*suffixes})


@pytest.mark.parametrize("stored", [{}, {"known_bases": "T"}])
@pytest.mark.parametrize(("sign", "folded"), [("?", False), ("x", False), ("*", True), ("r", True)])
def test_for_an_old_model_dna_keeps_its_case_beside_a_stray_sign(stored, sign, folded):
    text = f"acgtacgtn{sign}ACGTacgtacgt"
    [batch] = read_batches(io.BytesIO(text.encode()), **FORMER_DEFAULTS, **stored)
    assert batch.items == [text.upper() if folded else text]
