import json
import re
from pathlib import Path

import pytest
from lxml import html

from tests.cli.common import complaints
from tests.plot.common import texts

pytestmark = pytest.mark.oldest

OLD = """<?xml version="1.0"?>
<shop xmlns="urn:shop">
  <item id="1"><price>5</price></item>
  <!-- two
       lines -->
  <item id="2">
    <price>7</price>
    plain
  </item>
  <note/>
</shop>
"""
NEW = OLD.replace(">7<", ">8<").replace("plain", "[red]&#x9b;").replace("<note/>", "")
NEW = NEW.replace('id="1"', 'id="1" new="yes"')


@pytest.fixture
def diff(editlearn):
    def run(old, new, suffix, *options):
        for name, content in (("a", old), ("b", new)):
            Path(name + suffix).write_text(content, encoding="utf-8")
        return editlearn("diff", "a" + suffix, "b" + suffix, *options)

    return run


@pytest.mark.parametrize("method", ["general", "selkow"])
def test_xml(diff, method):
    status, out, err = diff(OLD, NEW, ".xml", "--method", method)
    assert (status, complaints(err)) == (1, [])
    assert out.splitlines() == [
        "distance 4, score 0.154",
        "+ B:3  /shop/item[1]/@new  @new=yes",
        '~ A:7 B:7  /shop/item[2]/price/text()  "7" -> "8"',
        '~ A:8 B:8  /shop/item[2]/text()[2]  "\\n    plain\\n  " -> "\\n    [red]\\x9b\\n  "',
        "- A:10  /shop/note  note",
    ]


def test_the_page_of_two_trees(diff):
    diff(OLD, NEW.replace("[red]", "&lt;b>x&lt;/b>"), ".xml", "--html", "d.html")
    rows = [texts(row, "*") for row in html.parse("d.html").xpath("//*[@class='row']")]
    assert [row for row in rows if row[1] != row[3]] == [
        ["", "", "3", "@new=yes"],
        ["7", '"7"', "7", '"8"'],
        ["8", '"\\n    plain\\n  "', "8", '"\\n    <b>x</b>\\x9b\\n  "'],
        ["10", "<note>", "", ""],
    ]


def test_the_page_of_two_texts_holds_all_of_both(diff):
    old = "".join(f"line\t{k} <b>\n" for k in range(60)) + "ACGT" * 40
    new = old.replace("7 <b>", "$a$")
    diff(old, new, ".txt", "--html", "d.html")
    page = html.parse("d.html")
    for side, text in (2, old), (4, new):
        assert "".join(texts(page, f"//*[@class='row']/div[{side}]")) == text.replace("\n", "")


def test_what_is_ignored_is_the_same(diff):
    other = OLD.replace("7", "8").replace("id=", "key=")
    status, out, err = diff(OLD, other, ".svg", "--ignore-text", "--ignore-attributes")
    assert (status, complaints(err)) == (0, [])
    assert out == "distance 0, score 0\nThe files differ only in attributes, and in text.\n"


@pytest.mark.parametrize(
    ("old", "new", "suffix", "label", "path", "line"),
    [
        ('{"b": 0, "a b":\n[1,\n2]}', '{"a b": [1, 3], "b": 0}', ".json", "2", '."a b"[1]', 3),
        ("((a,\nb)x,\nc);", "((a,d)x,c);", ".nwk", "b", "/*/x/b", 2),
        ("{r{a}\n{a}}", "{r{a}{b}}", ".brackets", "a", "/r/a[2]", 2),
        (">one\nACG\nTAC\n", ">two\nacgtgc\n", ".fa", "A", "5", 3),
        ("one\ntwo\n", "one\ntoo", ".txt", "w", "6", 2),
    ],
)
@pytest.mark.parametrize("named", [True, False])
def test_each_format_by_suffix_and_by_content(diff, old, new, suffix, label, path, line, named):
    status, out, _ = diff(old, new, suffix * named, "--json")
    report = json.loads(out)
    [operation] = report["operations"]
    assert (status, report["distance"], operation["kind"]) == (1, 1, "substitute")
    assert operation["source"] == {"label": label, "path": path, "line": line}


def test_literal_text(editlearn):
    assert editlearn("diff", "--text", "cat", "cart")[:2] == (
        1,
        "distance 1, score 0.143\n+ B:1  3  'r'\n",
    )
    assert editlearn("diff", "--text", "", "")[0] == 0
    assert editlearn("diff", "--text", "--format", "json", "[1.0]", "[ 1 ]")[0] == 0
    status, _, err = editlearn("diff", "cat", "cart")
    assert (status, "--text" in err) == (2, True)


@pytest.mark.parametrize(
    ("old", "new", "suffix", "message"),
    [
        ("<a/>", "<a>\n<b></a>", ".xml", "b.xml, line 2"),
        ("[1,\n]", "[]", ".json", "a.json, line 2, column 1: expected a value"),
        ("(a,b", "(a);", ".nwk", "a.nwk, line 1"),
        ("[INFO] up", "[INFO] down", ".log", "--format sequence"),
        ("<a/>", "[1]", "", "a reads as xml but b as json"),
        (">a\nA\n>b\nC", ">a\nA", ".fa", "2 FASTA records"),
    ],
)
def test_trouble(diff, old, new, suffix, message):
    status, out, err = diff(old, new, suffix)
    assert (status, out, len(complaints(err))) == (2, "", 1)
    assert message in err


def test_colour_on_a_terminal(editlearn, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""}.items():
        monkeypatch.setenv(name, value)
    assert "\x1b[31m'a'" in editlearn("diff", "--text", "ab", "b")[1]


def test_a_real_document_differs_just_where_it_was_changed(diff, extra_data):
    old = (extra_data / "formats" / "my_blast.xml").read_text()
    end = "</Hit></Iteration_hits></Iteration></BlastOutput_iterations></BlastOutput>"
    old = "</Hit>".join(old.split("</Hit>")[:15]) + end
    lines = old.split("\n")
    numbers = [k for k, line in enumerate(lines) if "<Hsp_score>" in line][2:15:5]
    for k in numbers:
        lines[k] = lines[k].replace("</", "00</")
    report = json.loads(diff(old, "\n".join(lines), ".xml", "--json")[1])
    assert len(numbers) == 3
    assert [step["source"]["line"] - 1 for step in report["operations"]] == numbers


def stock(*names, note="x"):
    parts = (f'<part id="{name}"><name>{name}</name><n>{name * 2}</n></part>' for name in names)
    return f'<stock xmlns="urn:s">\n<note>{note}</note>\n' + "\n".join(parts) + "\n</stock>"


def test_a_move_is_one_line(diff):
    old, new = stock("a", "b", "c"), stock("b", "c", "a")
    status, out, _ = diff(old, new, ".xml")
    line = '> A:3 B:5  /stock/part[1] -> /stock/part[3]  part @id=a "a" "aa" (6 nodes)'
    assert (status, out.splitlines()[1:]) == (1, [line])
    assert diff(old, new, ".xml", "--method", "selkow", "--moves")[1] == out
    assert diff(old, new, ".xml", "--exact")[1].startswith("distance 9,")
    assert diff(old, new, ".xml", "--exact", "--moves")[0] == 2
    [move] = json.loads(diff(old, new, ".xml", "--key", "id", "--json")[1])["operations"]
    assert (move["kind"], move["source"]["line"], move["target"]["line"]) == ("move", 3, 5)


def test_a_new_order_is_no_difference_where_order_does_not_count(diff):
    old, new = stock("a", "b", "c"), stock("b", "c", "a")
    status, out, _ = diff(old, new, ".xml", "--unordered-in", "stock")
    assert (status, out) == (0, "distance 0, score 0\nThe files differ only in order.\n")
    assert diff(old, new, ".xml", "--unordered-in", "part")[0] == 1


def test_a_whole_subtree_is_one_line(diff):
    out = diff(stock("a", "b"), stock("a"), ".xml")[1]
    assert out.splitlines()[1:] == ['- A:4  /stock/part[2]  part @id=b "b" "bb" (6 nodes)']


def test_changed_words_are_marked(diff, tmp_path):
    text = "Some words. " * 30 + "Returns are {}accepted <b>here</b>.".replace("<", "&lt;")
    old, new = (stock(note=text.format(word)) for word in ("", "not "))
    [_, line] = diff(old, new, ".xml", "--html", tmp_path / "page.html")[1].splitlines()
    assert line.endswith('Returns are {+not +}accepted <b>here</b>."')
    assert len(line) < 150
    assert "<ins>not </ins>accepted &lt;b&gt;" in (tmp_path / "page.html").read_text()


def test_output_does_not_grow_with_depth(diff):
    old, new = ("".join(f"{{{label}" for _ in range(300)) + "}" * 300 for label in "ab")
    assert max(map(len, diff(old, new, ".brackets")[1].splitlines())) < 60


def test_the_page_of_a_large_document_is_small(diff, tmp_path):
    names = [f"p{k}" for k in range(3000)]
    old, new = stock(*names), stock(*names[1:], names[0]).replace("<note>", "<note>" + "<i/>" * 40)
    diff(old, new, ".xml", "--moves", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert len(page) < 50_000
    assert "moves to line 3002" in page
    assert re.search(r'"omitted">17,9\d\d unchanged nodes', page)
