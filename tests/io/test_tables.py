"""Tables and lists are read whole: no row is dropped, and no value is invented."""

import pytest

import editlearn as el
from editlearn.io.readers._dataset import read_whole


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", purpose="data", **hints):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_whole(tmp_path / name, purpose, **hints)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "house 2313\ndouse 8\n"),
        ("a.txt", "house\t2313\r\n\r\ndouse\t8\r\n"),
        ("a.txt", "word count\nhouse 2313\ndouse 8\n"),
        ("a.txt", "   2313 house\n      8 douse\n"),
        ("a.csv", "Word,Frequency\nhouse,2313\ndouse,8\n"),
    ],
)
def test_words_come_with_their_counts(read, name, text):
    data = read(text, name)
    assert (data.items, data.counts) == (["house", "douse"], [2313, 8])


@pytest.mark.parametrize(
    "lines",
    [
        ["iPhone 14", "iPhone 15"],
        ["Apollo 11", "Boeing 747", "Nokia 3310"],
        ["page 10", "page 20"],
        ["house 2313", "douse"],
        ["12 Main Street", "140 Elm Road"],
        ["agent 007", "room 101"],
    ],
)
def test_numbers_in_names_are_no_counts(read, lines):
    data = read("\n".join(lines), "a.txt")
    assert (data.items, data.counts) == (lines, None)


def test_whole_lines_can_be_asked_for(read):
    assert read("house 23\ndouse 8\n", "a.txt", format="lines").items == ["house 23", "douse 8"]


def test_a_late_line_without_a_count_is_refused(read):
    with pytest.raises(el.InputError, match="line 301: 'last' has no count"):
        read("".join(f"w{k} {k + 1}\n" for k in range(300)) + "last\n", "a.txt")


def test_a_side_of_a_pair_may_be_empty_but_not_missing(read):
    assert read("source,target\n,hello\nuh,\n").pairs == [("", "hello"), ("uh", "")]
    with pytest.raises(el.InputError, match="line 3: the target is missing"):
        read("source,target\na,b\nuh\n")


def test_items_without_a_column_of_their_own_are_records(read):
    data = read("id,name,town\nu1,Ann Lee,Leeds\nu2,Bob Ray,\n", purpose="items")
    assert data.ids == ["u1", "u2"]
    assert [item.fields for item in data.items] == [("Ann Lee", "Leeds"), ("Bob Ray", None)]
    with pytest.raises(el.InputError, match="needs a header"):
        read("Ann Lee,Leeds\nBob Ray,York\n", purpose="items")


def test_one_damaged_field_does_not_refuse_the_records(read):
    data = read("name,phone\nOak,7.73E+016\nElm,#N/A\n", columns={"item": ["name", "phone"]})
    assert [item.fields for item in data.items] == [("Oak", "7.73E+016"), ("Elm", None)]
