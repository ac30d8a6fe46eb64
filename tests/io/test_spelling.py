"""Items are respelt as their kind calls for, with no option."""

import io

import pytest

from editlearn.io.readers._dataset import read_batches

PROTEIN = "MKVLAWGGHHEEDDRRSSTTYYPPQQNNFFCCU"


@pytest.mark.parametrize(
    ("content", "items", "said"),
    [
        (">a\nacgu-ac.gu~\n", ["ACGTACGT"], "in upper case, without gap signs, with U as T"),
        (">a\nAAUR\n>b\nAAUUUUUU\n", ["AATR", "AATTTTTT"], "with U as T"),
        ("sequence\nACGU--ACGU\n", ["ACGTACGT"], "without gap signs, with U as T"),
        ("acgtacgtacgtx\n", ["ACGTACGTACGTX"], "in upper case"),
        (f">a\n{'.' * 3000}A{'-' * 3000}CGU\n", ["ACGT"], "without gap signs, with U as T"),
        (f">a\n{'-' * 3000}{PROTEIN}\n", [PROTEIN], "without gap signs"),
        (f"sequence\nM-{PROTEIN}\n", [f"M{PROTEIN}"], "without gap signs"),
        ("Re\u0301e\nJean-Luc\n", ["Rée", "Jean-Luc"], "normalised to NFC"),
        ("a\xa0b\n1\u202f000 m\n", ["a b", "1 000 m"], "with no-break spaces as spaces"),
    ],
    ids=range(9),
)
def test_what_is_respelt_is_said(read, content, items, said):
    data = read(content)
    assert data.items == items
    assert data.schema.summary().endswith(f", {said}.")


@pytest.mark.parametrize(
    "text", ["cut-the-gut", "U.S.A.", "Rée", "ACGTACGT", "AB-1234-" + "U" * 40]
)
def test_other_text_is_left_alone(read, text):
    data = read(text, format="lines")
    assert data.items == [text]
    assert data.schema.summary().endswith("as lines.")


@pytest.mark.parametrize("form", ["{a{%s}}", "(%s,b);", "<a>%s</a>"])
def test_the_labels_of_trees_are_composed(read, form):
    composed = read(form % "Rée", text=True).items
    assert read(form % "Re\u0301e", text=True).items == composed
    assert read(form % "Re\u0301e", text=True, unicode_form="none").items != composed


def test_each_default_can_be_turned_off(read):
    assert read(">a\nacgu-", drop_gaps=False).items == ["ACGT-"]
    assert read(">a\nacgu-", u_as_t=False).items == ["ACGU"]
    assert read(">a\nacgu-", keep_case=True).items == ["acgt"]
    assert read("e\u0301\xa0b", unicode_form="none").items == ["e\u0301\xa0b"]
    assert read("e\u0301\xa0b", plain_spaces=False).items == ["é\xa0b"]


def test_the_other_fields_of_a_record_keep_their_signs(read):
    data = read("a,b\nACGTACGT,SOUTH-1\n", columns={"item": ["a", "b"]})
    assert list(data.items[0]) == ["ACGTACGT", "SOUTH-1"]


@pytest.mark.parametrize(
    ("first", "later", "item"), [("ACGTACGT", "ac-gu", "ACGT"), ("SMITH", "ACGU-ACGU", "ACGU-ACGU")]
)
def test_the_first_rows_decide_for_every_batch(first, later, item):
    content = f"{first}\n" * 1000 + f"{later}\n" * 1000
    _, second = read_batches(io.BytesIO(content.encode()), 1000)
    assert second.items == [item] * 1000


def test_sizes_in_headers_are_counts(read):
    fasta = ">a;size=900;\nACGT\n>b;size=2 note\nACGA\n>c\nACGG\n>d;tax=x;size=31\nAC\n"
    assert read(fasta).counts == [900, 2, 1, 31]
    assert read(fasta, ignore_sizes=True).counts is None
    assert read(">a size 5\nACGT\n").counts is None
