"""HTML, parsed elements and Python code as trees, and trees as XML and JSON again."""

import ast
import json
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pytest
from lxml import etree, objectify

import editlearn as el

pytestmark = pytest.mark.oldest

Tree = el.Tree
tree = Tree.from_brackets


def random_xml(rng, depth=4):
    def text():
        return rng.choice(
            ["", "", "", " ", "a", " b", "c ", "d \n e", '"+', "&lt;&#13;", "<!--x-->"]
        )

    tag = rng.choice(["p", "b", "n:q"])
    extras = ' k="a=&#10;"', ' n:k="2"', ' xmlns="urn:n?a=b"', ' xmlns=""', ' xml:space="preserve"'
    extra = rng.choice([*extras, ' xml:space="default"', "", "", ""])
    inner = "".join(random_xml(rng, depth - 1) + text() for _ in range(rng.integers(depth)))
    return f'<{tag} xmlns:n="urn:n?a=b"{extra}>{text()}{inner}</{tag}>'


def test_xml_is_read_back_and_parsed_elements_read_as_their_text():
    rng = np.random.default_rng(0)
    for _ in range(1500):
        source = random_xml(rng)
        found = Tree.from_xml(source)
        assert Tree.from_xml(found.to_xml()) == found, source
        assert Tree.from_xml(etree.fromstring(source)) == found
        assert Tree.from_xml(ElementTree.fromstring(source)) == found


@pytest.mark.parametrize(
    "source",
    [
        "<r><x>1</x><y>2</y></r>",
        "<p>x <b>a</b> <i>part</i>s<br/>y</p>",
        '<a xmlns="urn:x"><b/><c xmlns=""/></a>',
    ],
)
def test_xml_gets_no_needless_space_or_prefix(source):
    assert Tree.from_xml(source).to_xml() == source


def test_parts_and_documents_of_other_parsers():
    source = "<a><b k='1'>x</b>tail<b/></a>"
    assert Tree.from_xml(etree.fromstring(source)[0]) == tree('{b{@k=1}{"x"}}')
    assert Tree.from_xml(objectify.fromstring(source)) == Tree.from_xml(source)
    document = ElementTree.ElementTree(ElementTree.fromstring(source))
    assert Tree.from_xml(document, attributes=False, text=False) == tree("{a{b}{b}}")
    parser = etree.XMLParser(resolve_entities=False)
    unexpanded = etree.fromstring('<!DOCTYPE a [<!ENTITY e "x">]><a>1 &e;</a>', parser)
    assert Tree.from_xml(unexpanded).labels == ("a", '"1 &e;"')
    for wrong in etree.Comment("x"), ElementTree.ElementTree(), 3:
        with pytest.raises(TypeError, match="or an element"):
            Tree.from_xml(wrong)


def test_json_is_read_back():
    rng = np.random.default_rng(0)
    leaves = [None, True, 0, -1.5, 1e-9, 10**30, "", "{}", "a:", '"\n\\é', {}, []]

    def value(depth):
        if not depth or rng.random() < 0.2:
            return leaves[rng.integers(len(leaves))]
        values = [value(depth - 1) for _ in range(rng.integers(4))]
        return values if rng.random() < 0.5 else dict(zip(["", "[]", "k:"], values, strict=False))

    for _ in range(300):
        original = value(4)
        found = Tree.from_json(original).to_json()
        assert json.dumps(found, sort_keys=True) == json.dumps(original, sort_keys=True)
    long = Decimal("0.1234567890123456789012345")
    assert Tree.from_json([long]).to_json() == [long]


def test_deep_trees_are_written():
    assert tree("{a" * 5000 + "}" * 5000).to_xml() == "<a>" * 4999 + "<a/>" + "</a>" * 4999
    deep = tree("{[]" * 5000 + "}" * 5000)
    assert Tree.from_json(deep.to_json()) == deep


@pytest.mark.parametrize(
    ("write", "wrong", "node"),
    [
        (Tree.to_xml, Tree(1), 0),
        (Tree.to_xml, Tree.from_json({"a": 1}), 0),
        (Tree.to_xml, tree('{"text"}'), 0),
        (Tree.to_xml, tree("{a{two words}}"), 1),
        (Tree.to_xml, tree("{a{@k=1{b}}}"), 1),
        (Tree.to_xml, tree("{a{@k=1}{@k=2}}"), 2),
        (Tree.to_xml, tree('{a{"\0"}}'), 1),
        (Tree.to_json, Tree(1), 0),
        (Tree.to_json, tree("{a}"), 0),
        (Tree.to_json, tree("{1{2}}"), 0),
        (Tree.to_json, tree("{[]{[1]}}"), 1),
        (Tree.to_json, Tree("{}", [tree("{k:}")]), 1),
        (Tree.to_json, Tree("{}", [tree("{k:{1}{2}}")]), 1),
        (Tree.to_json, Tree("{}", [tree("{k:{1}}")] * 2), 3),
    ],
)
def test_a_tree_of_another_kind_is_refused(write, wrong, node):
    with pytest.raises(el.InputError, match=f"Node {node}, .* cannot be written as"):
        write(wrong)


def test_html_has_the_labels_of_the_same_page_in_xml():
    page = "<!DOCTYPE html><TITLE>A&nbsp;b</TITLE><ul id=x><li>one<!-- c --><li>t<b>wo</b></ul>"
    assert Tree.from_html(page) == Tree.from_xml(
        "<html><head><title>A&#160;b</title></head>"
        '<body><ul id="x"><li>one</li> <li>t<b>wo</b></li></ul></body></html>'
    )
    assert Tree.from_html("<pre>a  b</pre>").labels[-1] == '"a  b"'
    assert Tree.from_html(page, attributes=False, text=False) == tree(
        "{html{head{title}}{body{ul{li}{li{b}}}}}"
    )
    assert Tree.from_html("") == Tree.from_html("<!-- -->") == Tree("html")


def test_html_loses_nothing_after_its_end():
    page = '<html><body><p title="</body>">a</p><script>"</html>"</script></body></html><p>b</p>'
    labels = "p", "@title=</body>", '"a"', "script", '""</html>""', "p", '"b"'
    assert Tree.from_html(page).labels == ("html", "body", *labels)


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("", "utf-8"),
        ("", "utf-8-sig"),
        ("", "utf-16"),
        ("", "cp1252"),
        ("<meta charset=ISO-8859-1>", "cp1252"),
        ('<meta content="text/html; charset=iso-8859-15">', "iso-8859-15"),
    ],
)
def test_encodings_of_html(head, encoding, tmp_path):
    (path := tmp_path / "a.html").write_bytes(f"{head}<p>é €".encode(encoding))
    assert Tree.from_html(path).labels[-1] == '"é €"'


def test_html_is_never_cut_short_or_garbled():
    with pytest.raises(el.TooLargeError, match="huge=True"):
        Tree.from_html("<div>" * 300 + "x")
    assert len(Tree.from_html("<div>" * 300 + "x", huge=True)) == 303
    with pytest.raises(el.InputError, match="not in utf-8"):
        Tree.from_html(b"<meta charset=utf-8>\xe9")


def test_code_is_equal_only_if_its_syntax_is():
    sources = ["x[a:]", "x[:a]", "x [a:]  # c", "1", "1.0", "'1'", "None", "{**a}", "{None: a}"]
    sources += ["if a:\n b\n c", "if a:\n b\nelse:\n c", "global a, b", "global b, a", "a+b", "a-b"]
    modules = list(map(ast.parse, sources))
    for a in modules:
        for b in modules:
            assert (Tree.from_ast(a) == Tree.from_ast(b)) == (ast.dump(a) == ast.dump(b))
    assert el.distance(*map(Tree.from_ast, modules[-2:])) == 1
    with pytest.raises(TypeError, match=r"ast\.parse"):
        Tree.from_ast("a + b")
