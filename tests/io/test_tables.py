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
        ["iPhone 14", "Pixel 8", "Xperia 5", "Fairphone 4"],
        ["Focus 2021", "Golf 2018", "Clio 2015", "Panda 2010"],
        ["alice 5551234", "bob 2125559876"],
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


def test_blank_lines_are_kept_on_request(read):
    assert read("\na b\n\nc\n", "a.txt", "items", keep_blank=True).items == ["", "a b", "", "c"]
    assert read("text\na\n\nc\n", "a.csv", "items", keep_blank=True).items == ["a", "", "c"]


def test_items_without_a_column_of_their_own_are_records(read):
    data = read("id,name,town\nu1,Ann Lee,Leeds\nu2,Bob Ray,\n", purpose="items")
    assert data.ids == ["u1", "u2"]
    assert [item.fields for item in data.items] == [("Ann Lee", "Leeds"), ("Bob Ray", None)]
    with pytest.raises(el.InputError, match="needs a header"):
        read("Ann Lee,Leeds\nBob Ray,York\n", purpose="items")


def test_one_damaged_field_does_not_refuse_the_records(read):
    data = read("name,phone\nOak,7.73E+016\nElm,#N/A\n", columns={"item": ["name", "phone"]})
    assert [item.fields for item in data.items] == [("Oak", "7.73E+016"), ("Elm", None)]


@pytest.mark.parametrize("above", ["apple,x\n", "apple,x\nbanana,\n", "Title\napple,x\n\n"])
def test_rows_above_a_header_are_not_dropped(read, above):
    with pytest.raises(el.InputError, match="move the header to the top"):
        read(above + "text,label\nyam,x\n")


def test_a_title_or_a_comment_may_stand_above_a_header(read):
    assert read("Fruit\n# by,me\ntext,label\nyam,x\n").items == ["yam"]


def numbers(name, column):
    return f"{name},x,label\n" + "".join(f"{n},{k % 3}.5,a\n" for k, n in enumerate(column))


@pytest.mark.parametrize(
    ("name", "column"),
    [("row", range(6)), ("z", [k * 7 % 100 + 1 for k in range(100)]), ("No.", range(100, 160, 3))],
)
def test_a_counter_is_no_feature(read, name, column):
    data = read(numbers(name, column))
    assert data.features == ["x"]
    assert data.items.tolist() == [[k % 3 + 0.5] for k in range(len(column))]
    assert read(numbers(name, column), features=[name, "x"]).items[:, 0].tolist() == [*column]


def test_what_may_be_a_counter_or_a_measurement_is_refused(read):
    with pytest.raises(el.InputError, match="'year' may only number the rows"):
        read(numbers("year", range(2000, 2020)))
    assert read(numbers("rank", [3, 1, 2, 5, 4])).features == ["rank", "x"]


@pytest.mark.parametrize(
    ("rows", "items"),
    [(["AC..", "A.GT"], ["AC..", "A.GT"]), (["ACGT", ".T.."], ["ACGT", "ATGT"])],
)
def test_dots_in_phylip_are_gaps_or_repeat_the_first_row(read, rows, items):
    data = read("2 4\nE.coli    {}\nbeta      {}\n".format(*rows), "a.phy", drop_gaps=False)
    assert (data.ids, data.items) == (["E.coli", "beta"], items)


@pytest.mark.parametrize("name", ["a.nwk", "a"])
@pytest.mark.parametrize("comment", ["[run 1 [seed; 5]]", "[a [b [c]] [d]]", "[open [only]"])
def test_comments_in_newick_may_be_nested(read, name, comment):
    assert read(f"{comment}(a,b:{comment}1)c;", name).items == [el.Tree.from_newick("(a,b)c;")]


def test_queries_in_ink_need_no_label(read):
    trace = "<trace>0 0, 0 9</trace></traceGroup>"
    groups = f'<traceGroup><annotation type="truth">1</annotation>{trace}<traceGroup>{trace}'
    items = read(f"<ink>{groups}</ink>", "a.inkml", "queries").items
    assert [item["directions"] for item in items] == ["6" * 20] * 2


def test_one_class_in_two_spellings_is_not_learned_as_two(read):
    assert read("text,label\na,5\nb,5.0\n", purpose="examples").labels == ["5", "5"]
    twins = "text,label\na,Fungi\nb,fungi\n"
    with pytest.raises(el.InputError, match=r"'Fungi' and 'fungi'.*keep_case"):
        read(twins, purpose="examples")
    assert read(twins, purpose="examples", keep_case=True).labels == ["Fungi", "fungi"]
