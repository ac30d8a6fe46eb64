"""A diff misses nothing and names what a person would; a patch finds its record or refuses."""

import gzip
import json
import lzma
import re
from pathlib import Path

import jsonpatch
import pytest

import editlearn as el
from tests.cli.common import complaints
from tests.diffs.oracles import assert_standard, meaning

pytestmark = pytest.mark.oldest

XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
MC = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


@pytest.fixture
def diff(editlearn):
    def run(old, new, *options, suffix=None):
        suffix = suffix or (".xml" if old.startswith("<") else ".json")
        for name, content in ("a", old), ("b", new):
            Path(name + suffix).write_bytes(content.encode())
        return editlearn("diff", "a" + suffix, "b" + suffix, *options)

    return run


@pytest.fixture
def carry(diff, editlearn):
    """Apply the change from a base to `theirs` to a third version."""

    def run(base, theirs, ours):
        status, _, error = diff(base, theirs, "--patch", "p")
        assert status == 1, error
        if base.startswith("<"):
            assert_standard(Path("p").read_bytes())
        Path("ours").write_text(ours)
        return editlearn("patch", "ours", "p")

    return run


@pytest.mark.parametrize(
    ("old", "new", "suffix", "shown"),
    [
        ("<p><b>no</b> <i>table</i></p>", "<p><b>no</b><i>table</i></p>", ".xml", '" "'),
        ("<p><b>not</b> <i>able</i><br>", "<p><b>not</b><i>able</i><br>", ".html", '" "'),
        ("<s><![CDATA[# a\nrm x]]></s>", "<s><![CDATA[# a rm x]]></s>", ".xml", "a\\nrm"),
        ("<py>if a:\n  b\n  c</py>", "<py>if a:\n  b\nc</py>", ".xml", "b\\nc"),
        ("<br><script>// off\nrun()</script>", "<br><script>// off run()</script>", ".html", "off"),
        ("<pre><b>a</b>\n<b>b</b></pre><br>", "<pre><b>a</b><b>b</b></pre><br>", ".html", "\\n"),
        ('<?style href="a"?><r/>', '<?style href="b"?><r/>', ".xml", 'href="b"'),
        ("<r><!-- MIT --><a/></r>", "<r><!-- GPL --><a/></r>", ".xml", "GPL"),
        ("<r/>", "<r/><!-- end -->", ".xml", "<!-- end -->"),
        ("<br><!--[if IE]>a<![endif]-->", "<br><!--[if IE]>b<![endif]-->", ".html", "[if IE]"),
        ('<r xmlns:t="urn:1" k="t:A"/>', '<r xmlns:t="urn:2" k="t:A"/>', ".xml", "xmlns:t=urn:"),
        ('<r xmlns:t="urn:1"><k>t:A</k></r>', '<r xmlns:t="urn:2"><k>t:A</k></r>', ".xml", "urn:"),
        (f'<r {MC} xmlns:w="u:1" mc:Ignorable="w"/>', f'<r {MC} mc:Ignorable="w"/>', ".xml", "u:1"),
        (
            f'<p:r xmlns:p="u:p" {XSI} xmlns="u:1" xsi:type="A"/>',
            f'<p:r xmlns:p="u:p" {XSI} xmlns="u:2" xsi:type="A"/>',
            ".xml",
            "xmlns=u:",
        ),
        ('<!DOCTYPE r SYSTEM "1.dtd"><r/>', '<!DOCTYPE r SYSTEM "2.dtd"><r/>', ".xml", "DOCTYPE"),
        ("<!DOCTYPE r [<!ELEMENT r ANY>]><r/>", "<!DOCTYPE r []><r/>", ".xml", "ELEMENT"),
        ("<!doctype html><p>a<br>", "<p>a<br>", ".html", "DOCTYPE"),
        (
            '<r xmlns:p="u:1" exclude-prefixes="#all p"/>',
            '<r xmlns:p="u:2" exclude-prefixes="#all p"/>',
            ".xml",
            "u:",
        ),
        ("<r><sep> </sep></r>", "<r><sep/></r>", ".xml", '" "'),
        ("<r><sep>\n</sep></r>", "<r><sep/></r>", ".xml", '"\\n"'),
        ("((a:0.1,b):0.2,c);", "((a:9,b):0.2,c);", ".nwk", "@length=9"),
        ("(a[&rate=1],b);", "(a[&rate=2],b);", ".nwk", "rate="),
        (
            "#NEXUS\nbegin trees;\ntranslate 1 x, 2 y;\ntree t = (1:0.5,2:1);\nend;",
            "#NEXUS\nbegin trees;\ntranslate 1 x, 2 y;\ntree t = (1:0.7,2:1);\nend;",
            ".nex",
            "A:4 B:4  /*/x/@length",
        ),
    ],
)
def test_all_that_can_change_the_meaning_counts(diff, old, new, suffix, shown):
    status, out, _ = diff(old, new, suffix=suffix)
    assert (status, shown in out) == (1, True)
    assert el.diff(Path("a" + suffix), Path("b" + suffix)).cost > 0


@pytest.mark.parametrize(
    ("old", "new", "suffix", "respect"),
    [
        ("<r><a/><!--c--></r>", "<r>\n <a/>\n <!--c-->\n</r>", ".xml", "indentation"),
        ('<r a="1" b="2"/>', "<r b='2' a='1'/>", ".xml", "the order or quoting of attributes"),
        (
            '<p:r xmlns:p="u:x" k="v"/>',
            '<r xmlns="u:x" k="v"/>',
            ".xml",
            "the spelling of prefixes, and in the declarations of namespaces",
        ),
        ("<r>&lt;é</r>", "<r><![CDATA[<]]>&#233;</r>", ".xml", "the spelling of characters"),
        (
            f'<r {XSI} xmlns:s="u:1" xsi:type="s:A"/>',
            f'<r {XSI} xmlns:t="u:1" xsi:type="t:A"/>',
            ".xml",
            "the declarations of namespaces",
        ),
        (
            "<!DOCTYPE r [<!ELEMENT r (a|b)>]><r/>",
            "<!DOCTYPE r [<!ELEMENT r ( a | b )>]><r/>",
            ".xml",
            "the spelling of tags",
        ),
        ("<r>a\nb</r>", "<r>a\r\nb</r>", ".xml", "line ends"),
        ("<r/>", "\ufeff<r/>", ".xml", "their encoding"),
        ("<r/>", '<?xml version="1.0"?><r/>', ".xml", "the XML declaration"),
        ("<r><a/></r>", "<r><a></a></r>", ".xml", "the spelling of tags"),
        (
            "<html><body><br/></body></html>",
            "<html><body><BR></body>",
            ".html",
            "tags that the parser repairs, or their spelling",
        ),
        ('{"a":1,"b":2}', '{"b":2,"a":1}', ".json", "the order of keys"),
        ("[1.0]", "[1]", ".json", "the spelling of numbers or strings"),
        ("(a:0.10,b);", "(a:1e-1, b);", ".nwk", "spacing"),
    ],
)
def test_one_line_says_how_the_same_document_is_spelt_otherwise(diff, old, new, suffix, respect):
    status, out, _ = diff(old, new, suffix=suffix)
    assert (status, out) == (0, f"distance 0, score 0\nThe files differ only in {respect}.\n")
    assert json.loads(diff(old, new, "--json", suffix=suffix)[1])["ignored"] == respect.split(
        ", and in "
    )
    assert diff(old, old, suffix=suffix)[1] == "distance 0, score 0\n"


def test_comments_can_be_ignored_and_a_patch_still_has_them(diff, editlearn):
    old, new = "<!--a--><r>one<!--b--> two</r>", "<r>one two<!--c--></r>"
    status, out, _ = diff(old, new, "--ignore-comments", "--patch", "p")
    assert (status, out.splitlines()[1:]) == (0, ["The files differ only in comments."])
    assert editlearn("patch", "a.xml", "p")[1] == new


def test_trees_for_learning_keep_their_meaning():
    text = "<?go?><r><!-- c --><a> x  y </a></r>"
    assert el.Tree.from_xml(text).labels == ("r", "a", '"x y"')
    whole = "#document", "<?go ?>", "r", "<!-- c -->", "a", '" x  y "'
    assert el.Tree.from_xml(text, faithful=True).labels == whole
    assert el.Tree.from_html("<p> x", faithful=True).labels[-1] == '" x"'
    assert el.Tree.from_newick("(a:1);", faithful=True).labels == ("", "a", "@length=1")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<r><a/></r>", '<r xmlns:m="urn:m"><a/><v select="/m:a/m:b"/></r>'),
        (f"<d {MC}><p/></d>", f'<d {MC} xmlns:w15="urn:w15" mc:Ignorable="w15"><p/></d>'),
        ("<r><a/></r>", '<r><a/><code xmlns:s="urn:s">s:Client</code></r>'),
        ('<r xmlns:t="urn:v1" type="t:Order"/>', '<r xmlns:t="urn:v2" type="t:Order"/>'),
        ('<t:r xmlns:t="u:1" k="t:A"/>', '<s:r xmlns:s="u:1" xmlns:t="u:2" k="t:A"/>'),
        ("<r><a/></r>", "<r><!-- why --><?go now?><a/><b/></r>"),
        ("<r/>", "<?go now?><r/><!-- end -->"),
        ("<r>\n <a/>\n</r>", "<r>\n <a/>\n <b\n  x=\"1\"\n  y='2'><![CDATA[<]]></b>\n</r>"),
    ],
)
def test_a_patch_brings_all_that_the_new_version_needs(carry, old, new):
    status, out, _ = carry(old, new, old)
    assert (status, meaning(out)) == (0, meaning(new))
    assert out == new or "t:r" in old


def test_a_changed_doctype_gets_no_patch(diff):
    status, _, error = diff("<r/>", "<!DOCTYPE r><r/>", "--patch", "p", "--html", "page")
    assert (status, "DOCTYPE" in error) == (2, True)
    assert sorted(map(str, Path().iterdir())) == ["a.xml", "b.xml"]


def deps(*names):
    return f"<deps>{''.join(f'<dep><group>g</group><name>{n}</name></dep>' for n in names)}</deps>"


ONE, YES, NO = "<string>1</string>", "<true/>", "<false/>"


def plist(**values):
    return "<dict>" + "".join(f"<key>{k}</key>{v}" for k, v in values.items()) + "</dict>"


def settings(**values):
    return "<r>" + "".join(f'<s name="{k}">{v}</s>' for k, v in values.items()) + "</r>"


@pytest.mark.parametrize(
    ("base", "theirs", "ours", "merged"),
    [
        (deps("a", "b"), deps("a"), deps("new", "a", "b"), deps("new", "a")),
        (settings(a=1, b=2), settings(a=1, b=3), settings(n=0, a=1, b=2), settings(n=0, a=1, b=3)),
        # The neighbour of an addition has gone.
        (settings(a=1, b=2), settings(a=1, x=0, b=2), settings(b=2), settings(x=0, b=2)),
        # What is there already is not doubled.
        ("<r><a/></r>", '<r><a/><b id="1"/></r>', '<r><a/><b id="1"/></r>', None),
        ("<r><a/></r>", "<r><a/><a/></r>", "<r><a/><a/></r>", None),
        ("<r/>", '<r n="1"/>', '<r n="1"/>', None),
        ("<r/>", "<r>x</r>", "<r>x</r>", None),
        (deps("a"), deps("a", "b", "c"), deps("a", "b"), deps("a", "b", "c")),
        ('{"a":1}', '{"a":1,"k":2}', '{"k":2,"a":1}', None),
        ('[{"id":1}]', '[{"id":1},{"id":2}]', '[{"id":2},{"id":1}]', None),
        ('["a"]', '["a","b"]', '["a","b"]', None),
        ('["a"]', '["a","b"]', '["x","a"]', '["x","a","b"]'),
        ('["a"]', '["a","b"]', '["z","a","b"]', None),
        # A record that was alone is no longer.
        (
            "<c><b><t>A</t><n>x</n></b></c>",
            "<c><b><t>A</t></b></c>",
            "<c><b><t>Z</t><n>x</n></b><b><t>A</t><n>x</n></b></c>",
            "<c><b><t>Z</t><n>x</n></b><b><t>A</t></b></c>",
        ),
        # In a property list, a value goes with the key before it.
        (plist(a=ONE), plist(a=ONE, n=YES), plist(a=ONE, m=YES), plist(a=ONE, m=YES, n=YES)),
        (plist(a=YES, b=YES), plist(a=NO, b=YES), plist(b=YES, a=YES), plist(b=YES, a=NO)),
        (plist(a=YES, b=YES), plist(b=YES), plist(b=YES, c=YES, a=YES), plist(b=YES, c=YES)),
        # A comment has no name, and is found by what it said.
        (
            "<r><!--a--></r>",
            "<r><!--b--></r>",
            "<r><!--n--><!--a--></r>",
            "<r><!--n--><!--b--></r>",
        ),
        # A new name, and other changes within.
        (
            '<r><a id="x">1</a></r>',
            '<r><b id="x">1</b></r>',
            '<r><a id="x">2</a></r>',
            '<r><b id="x">2</b></r>',
        ),
        # An element with no key is known by an id within it.
        (
            '<r><g><v id="x"/></g><g><v id="y"/></g></r>',
            '<r><g><v id="x"/></g><g k="1"><v id="y"/></g></r>',
            '<r><g/><g><v id="x"/></g><g><v id="y" n="2"/></g></r>',
            '<r><g/><g><v id="x"/></g><g k="1"><v id="y" n="2"/></g></r>',
        ),
    ],
)
def test_a_patch_finds_its_record(carry, base, theirs, ours, merged):
    assert carry(base, theirs, ours)[:2] == (0, merged or ours)


@pytest.mark.parametrize(
    ("base", "theirs", "ours", "named"),
    [
        (
            '[{"name":"core","v":1},{"name":"web","v":1}]',
            '[{"name":"core","v":1},{"name":"web","v":2}]',
            '[{"name":"auth","v":1},{"name":"core","v":1},{"name":"web","v":1}]',
            "web",
        ),
        ("[[1,5],[2,5]]", "[[1,5],[2,6]]", "[[0,5],[1,5],[2,5]]", "/1"),
        ('{"a":1}', '{"a":1,"k":"theirs"}', '{"a":1,"k":"mine"}', "/k"),
        ('[{"id":1}]', '[{"id":1},{"id":2,"v":1}]', '[{"id":1},{"id":2,"v":0}]', "clashes"),
        (settings(a=1), settings(a=1, b=2), settings(b=3, a=1), "s[@name='b']"),
        ("<r><a/></r>", "<r><a/><v>1</v></r>", "<r><v>2</v><a/></r>", "another v"),
        ("<r><a/></r>", "<r><a>x</a></r>", "<r><a>y</a></r>", "/r/a"),
        (deps("a", "b"), deps("a"), deps("a", "c"), "dep[name='b']"),
        (
            "<c><b><t>A</t><p>5</p></b></c>",
            "<c><b><t>A</t><p>6</p></b></c>",
            "<c><b><t>Z</t><p>5</p></b></c>",
            "t='A'",
        ),
        (plist(a=ONE), plist(a=ONE, n=YES), plist(a=ONE, n=NO), "another value"),
        (
            '[{"title":"Secret","pay":1}]',
            '[{"title":"Secret","pay":2}]',
            '[{"title":"Cook","pay":1}]',
            "/0",
        ),
        (
            '[{"token":"x","n":1}]',
            '[{"token":"x","n":2}]',
            '[{"token":"y","n":1},{"token":"x","n":1}]',
            "/0",
        ),
        (
            '[{"name":"a","v":1}]',
            '[{"name":"a","v":2}]',
            '[{"name":"a","v":1,"e":0},{"name":"a","v":1}]',
            "has the key",
        ),
        (
            '[{"aId":1,"bId":1,"v":1}]',
            '[{"aId":1,"bId":1,"v":2}]',
            '[{"aId":1,"bId":2,"v":1}]',
            "bId",
        ),
        # A new name or key is taken.
        ("<r><old>1</old></r>", "<r><new>1</new></r>", "<r><old>1</old><new/></r>", "/r/new"),
        (
            '<r><i id="a">1</i></r>',
            '<r><i id="c">1</i></r>',
            '<r><i id="a">1</i><i id="c"/></r>',
            "@id='c'",
        ),
        (
            '[{"id":"a","v":1}]',
            '[{"id":"c","v":1}]',
            '[{"id":"a","v":1},{"id":"c"}]',
            "has the key",
        ),
        # What is removed or moved has been changed meanwhile.
        (settings(a=1, b=2), settings(a=1), settings(a=1, b=3), "s[@name='b']"),
        ("<r><!--a--></r>", "<r/>", "<r><!--b--></r>", "comment()"),
        (
            "<r><i><x>1</x><y>1</y></i><i><x>2</x><y>1</y></i></r>",
            "<r><i><x>1</x><y>1</y></i><i><x>2</x><y>5</y></i></r>",
            "<r><i><x>1</x><y>1</y></i><i><x>3</x><y>1</y></i></r>",
            "i[x='2']",
        ),
    ],
)
def test_a_patch_that_does_not_fit_names_the_record(carry, base, theirs, ours, named):
    status, out, error = carry(base, theirs, ours)
    assert (status, out) == (2, "")
    assert re.search(rf"Operation \d .*{re.escape(named)}", error)


@pytest.mark.parametrize(
    "template",
    [
        "<users><u><token>hunter2</token><role>{}</role></u></users>",
        '<r><u apiKey="hunter2" role="{}"/><u apiKey="hunter22" role="a"/></r>',
        '<r><p k="db.password" v="hunter2" env="{}"/><p k="host" v="h" env="a"/></r>',
        '<r><password hash="{}">hunter2</password><password hash="c">x</password></r>',
        "<credentials><c><key>hunter2</key><v>{}</v></c><c><key>x</key></c></credentials>",
        '[{{"password":"hunter2","role":"{}"}},{{"password":"x","role":"a"}}]',
        '<r><j jar="x" storepass="hunter2" v="{}"/><j jar="y" storepass="2" v="a"/></r>',
        '<r><d url="db://u:hunter2@h" v="{}"/><d url="db://g" v="a"/></r>',
        "<dict><key>Password</key><string>hunter2</string><key>{}</key><true/></dict>",
        '[{{"stripeKey":"hunter2","v":"{}"}},{{"stripeKey":"x","v":"a"}}]',
        '[{{"auth":{{"value":"hunter2"}},"role":"{}"}}]',
    ],
)
def test_no_unchanged_secret_is_quoted(carry, template):
    old, new = template.format("a"), template.format("b")
    assert carry(old, new, old)[:2] == (0, new)
    assert "hunter2" not in Path("p").read_text()


@pytest.mark.parametrize(
    "template", ['<r><i sn="a" name="p" v="{}"/></r>', '[{{"sn":"a","name":"p","v":{}}}]']
)
def test_a_patch_names_records_by_the_given_key(diff, template):
    diff(template.format(1), template.format(2), "--key", "sn", "--patch", "p")
    assert re.findall("sn|name", Path("p").read_text())[:1] == ["sn"]


def test_records_that_only_their_secrets_tell_apart(carry):
    users = ("<r>" + "<u><token>{}</token><role>{}</role></u>" * 2 + "</r>").format
    assert carry(users(*"xaya"), users(*"xayb"), users(*"yaxa"))[1] == users(*"ybxa")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<v maxLines="4"/>', '<v minHeight="0"/>'),
        ('<r><v colour="red"/></r>', "<r><v><child/></v></r>"),
        ("<r><v>red</v></r>", "<r><v><!--red--></v></r>"),
        ('{"maxLines": 4}', '{"minHeight": 4}'),
        ('{"a": []}', '{"a": {}}'),
        (deps("a", "b"), deps("a", "c")),
    ],
)
def test_a_node_is_replaced_only_by_one_of_its_kind(diff, old, new):
    def kinds(*options):
        return {
            step["kind"] for step in json.loads(diff(old, new, "--json", *options)[1])["operations"]
        }

    assert (kinds(), kinds("--exact")) == ({"delete", "insert"}, {"substitute"})


def test_a_key_is_found_by_its_values_alone():
    old = [{"pop": k, "land": name, "gdp": k} for k, name in enumerate("pqrs")]
    new = [{"pop": k + 1, "land": name, "gdp": k + 1} for k, name in enumerate("pqrt")]
    edits = el.diff(el.Tree.from_json(old), el.Tree.from_json(new)).edits
    assert [edit.kind for edit in edits].count("substitute") == 6
    assert len(edits) == 6 + 2 * 7


def test_a_record_is_named_by_its_key(diff):
    out = diff(settings(a=1, b=2), settings(a=1, b=3))[1]
    assert out.splitlines()[1:] == ['~ A:1 B:1  /r/s[@name="b"]/text()  "2" -> "3"']


@pytest.mark.parametrize(("suffix", "module"), [(".xml.gz", gzip), (".xml", lzma)])
def test_a_file_that_is_patched_in_place_stays_compressed(diff, editlearn, suffix, module):
    diff("<r>1</r>", "<r>2</r>", "--patch", "p.gz")
    assert gzip.decompress(Path("p.gz").read_bytes()).startswith(b"<diff")
    (file := Path("x" + suffix)).write_bytes(module.compress(b"<r>1</r>"))
    assert editlearn("patch", file, "p.gz", "-o", "plain.xml")[0] == 0
    assert editlearn("patch", file, "p.gz", "-o", file)[0] == 0
    assert module.decompress(file.read_bytes()) == Path("plain.xml").read_bytes() == b"<r>2</r>"


@pytest.mark.parametrize("options", ["--html f --patch ./f", "--patch a.xml", "--html b.xml"])
def test_no_output_replaces_an_input_or_another_output(diff, options):
    assert diff("<r>1</r>", "<r>2</r>", *options.split())[0] == 2
    assert sorted(path.read_text() for path in Path().iterdir()) == ["<r>1</r>", "<r>2</r>"]


def test_no_output_replaces_standard_input(editlearn):
    Path("a.xml").write_text("<r/>")
    Path("b.xml").write_text("<s/>")
    with open("a.xml", "rb") as file:
        assert editlearn("diff", "-", "b.xml", "--patch", "a.xml", stdin=file)[0] == 2
    assert Path("a.xml").read_text() == "<r/>"


@pytest.mark.parametrize(
    ("old", "operation", "new"),
    [
        (
            '<d xmlns:p="u:1"><p:k/></d>',
            '<replace sel="d/namespace::p">u:2</replace><remove sel="d/x:k"/>',
            '<d xmlns:p="u:2"></d>',
        ),
        ('<d xmlns:p="u:1"/>', '<remove sel="d/namespace::p"/>', "<d/>"),
        (
            '<d><k xml:id="a"><v/></k></d>',
            """<remove sel="id('a')/v"/>""",
            '<d><k xml:id="a"></k></d>',
        ),
        (
            '<!DOCTYPE d [<!ATTLIST k n ID #IMPLIED>]><d><k n="a"/><k id="a"/></d>',
            """<remove sel="id('a')"/>""",
            '<!DOCTYPE d [<!ATTLIST k n ID #IMPLIED>]><d><k id="a"/></d>',
        ),
        ('<d><k/><k xmlns="u:2"/></d>', '<remove sel="d/x:*"/>', "<d><k/></d>"),
        # Another tool's addition is made, whatever is there.
        ('<d><k id="1"/></d>', '<add sel="d"><k id="1"/></add>', '<d><k id="1"/><k id="1"/></d>'),
    ],
)
def test_all_the_selectors_of_the_standard(editlearn, old, operation, new):
    Path("a").write_text(old)
    Path("p").write_text(f'<diff xmlns:x="u:2">{operation}</diff>')
    assert editlearn("patch", "a", "p")[:2] == (0, new)


def test_a_plain_json_addition_overwrites_as_the_standard_says(editlearn):
    patch = [{"op": "add", "path": "/k", "value": 2}]
    Path("a").write_text('{"k": 1}')
    Path("p").write_text(json.dumps(patch))
    assert json.loads(editlearn("patch", "a", "p")[1]) == jsonpatch.apply_patch({"k": 1}, patch)


def test_a_parameter_entity_is_read_but_no_file_is(tmp_path):
    inner = """<!ENTITY % p "<!ENTITY e 'x'>">%p;"""
    assert el.Tree.from_xml(f"<!DOCTYPE a [{inner}]><a>&e;</a>").labels == ("a", '"x"')
    (tmp_path / "f").write_text("private")
    outer = f'<!ENTITY f SYSTEM "{(tmp_path / "f").as_uri()}">'
    for system in "", 'SYSTEM "a.dtd"':
        with pytest.raises(el.InputError, match="document itself defines"):
            el.Tree.from_xml(f"<!DOCTYPE a {system} [{inner}{outer}]><a>&f;</a>")


def test_any_number_of_changed_texts_gets_credit(diff):
    old, new = (
        "<r>" + "".join(f"<t>{word} {k:04}</t>" for k in range(6000)) + "</r>"
        for word in ("gray", "grey")
    )
    status, out, error = diff(old, new, "--text-costs", "--json")
    assert (status, complaints(error)) == (1, [])
    assert json.loads(out)["distance"] == pytest.approx(6000 / 9)


def test_many_shuffled_records_are_the_same_without_a_warning(diff, rng):
    records = [f"<i><n>{k}</n><v>{k % 7}</v></i>" for k in range(5000)]
    old, new = ("<r>" + "".join(each) + "</r>" for each in (records, rng.permutation(records)))
    status, _, error = diff(old, new, "--unordered")
    assert (status, complaints(error)) == (0, [])
