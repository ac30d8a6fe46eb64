import gzip
import json
import pickle
from decimal import Decimal
from xml.etree import ElementTree

import networkx as nx
import pytest
from Bio import Phylo

import editlearn as el
from editlearn.trees.formats._json import read_json
from tests.trees.oracles import random_tree

pytestmark = pytest.mark.oldest

Tree = el.Tree
tree = Tree.from_brackets


def test_a_tree_is_a_value():
    built = Tree("f", [Tree("g", [Tree("a")]), Tree("b")])
    assert built == tree("{f{g{a}}{b}}") != tree("{f{g}{a}{b}}")
    assert len({built, tree("{f{g{a}}{b}}"), pickle.loads(pickle.dumps(built))}) == 1
    assert (built.label, built.children) == ("f", (tree("{g{a}}"), tree("{b}")))
    with pytest.raises(AttributeError):
        built.label = "g"


def test_nothing_recurses_on_depth():
    depth = 5000
    chain = tree("{a" * depth + "}" * depth)
    assert chain == pickle.loads(pickle.dumps(chain)) == tree(chain.to_brackets())
    assert chain == Tree.from_newick("(" * (depth - 1) + "a" + ")a" * (depth - 1) + ";")
    assert chain.children[0].parents[-1] == depth - 3
    assert "5,000 nodes" in repr(chain)
    nested = []
    for _ in range(depth - 1):
        nested = [nested]
    assert Tree.from_json(nested) == Tree._from_flat(read_json("[" * depth + "]" * depth))
    assert len(Tree.from_networkx(nx.path_graph(depth), 0)) == depth


def test_brackets_round_trip_any_label(rng):
    labels = ["", " a ", "{", "}", "\\", "a\\{b", "\n", "x\r\n ", "é😀"]
    for _ in range(100):
        original = random_tree(rng, 6, labels)
        assert tree(original.to_brackets()) == original


def test_brackets_may_be_laid_out_on_lines():
    assert tree(" {a\r\n  {b c}\n  {d\n  }\n}\n") == tree("{a{b c}{d}}")


def test_xml_spelling_does_not_count():
    plain = Tree.from_xml('<a xmlns="urn:x" i="1" j="2"><b>one two</b></a>')
    assert plain.labels == ("{urn:x}a", "@i=1", "@j=2", "{urn:x}b", '"one two"')
    fancy = """<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE a [<!ENTITY w "two">]>
        <p:a xmlns:p="urn:x" j='2' i="1"> <?pi?>
          <p:b> on<!-- note -->e<![CDATA[ ]]>
             &w; </p:b>
        </p:a>"""
    assert Tree.from_xml(fancy) == Tree.from_xml(fancy.encode()) == plain
    assert Tree.from_xml(fancy, attributes=False, text=False).labels == ("{urn:x}a", "{urn:x}b")


def test_xml_text():
    assert Tree.from_xml("<a>a<a/>é</a>").labels == ("a", '"a"', "a", '"é"')
    assert Tree.from_xml('<a xml:space="preserve"><b> x</b></a>').labels[-1] == '" x"'


def test_xml_never_reads_another_file(tmp_path):
    secret, dtd = tmp_path / "secret.txt", tmp_path / "outer.dtd"
    secret.write_text("secret")
    dtd.write_text('<!ENTITY e "secret"><!ATTLIST a added CDATA "secret">')
    assert Tree.from_xml(f'<!DOCTYPE a SYSTEM "{dtd.as_uri()}"><a/>') == Tree("a")
    for doctype in (f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{dtd.as_uri()}"'):
        with pytest.raises(el.InputError, match="document itself defines"):
            Tree.from_xml(f"<!DOCTYPE a {doctype}><a>&e;</a>")


def test_xml_limits():
    entities = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(9))
    with pytest.raises(el.TooLargeError, match="ntit"):
        Tree.from_xml(f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e9;</a>')
    deep = "<a>" * 300 + "</a>" * 300
    with pytest.raises(el.TooLargeError, match=r"256 deep.*huge=True"):
        Tree.from_xml(deep)
    assert len(Tree.from_xml(deep, huge=True)) == 300


def test_xml_files(tmp_path):
    path = tmp_path / "a.xml.gz"
    path.write_bytes(gzip.compress("<é/>".encode("utf-16")))
    assert Tree.from_xml(path) == Tree("é")
    path.write_text("<a>\n<b></a>")
    with pytest.raises(el.InputError, match=r"a\.xml\.gz, line 2, column \d+: .*mismatch"):
        Tree.from_xml(path)


def test_real_xml_has_the_elements_that_the_standard_library_finds(extra_data):
    paths = sorted((extra_data / "formats").glob("*.xml"))
    assert len(paths) == 5
    for path in paths:
        tags = Tree.from_xml(path, attributes=False, text=False)
        assert tags.labels == tuple(element.tag for element in ElementTree.parse(path).iter())
        assert len(Tree.from_xml(path)) > len(tags)


@pytest.mark.parametrize("name", ["simple.dnd", "opuntia.dnd", "int_node_labels.nwk", "test.new"])
def test_real_newick_reads_as_in_biopython(extra_data, name):
    path = extra_data / "formats" / name
    ours, clades = (
        Tree.from_newick(path.read_text()),
        list(Phylo.read(path, "newick").find_clades()),
    )
    names = [clade.name or "" for clade in clades[1:]]  # Biopython also strips each line
    assert [s.replace(" ", "") for s in ours.labels[1:]] == [s.replace(" ", "") for s in names]
    assert [ours.parents.count(k) for k in range(len(ours))] == [len(c) for c in clades]


def test_newick_labels_are_names_as_written():
    found = Tree.from_newick("[&R] (a b:0.1,'it''s, ok'[note]:2e-3,(,c_d)95:1)root;")
    assert found == tree("{root{a b}{it's, ok}{95{}{c_d}}}")


def random_json(rng, depth=0):
    kind = rng.integers(3 if depth < 4 else 1)
    children = [random_json(rng, depth + 1) for _ in range(rng.integers(4) if kind else 0)]
    leaf = [None, True, 1, 1.5, -2e30, "", "{}", 'é"\n'][rng.integers(8)]
    return [
        leaf,
        children,
        dict(zip(rng.permutation(["a", "a:", "[]"]).tolist(), children, strict=False)),
    ][kind]


def test_our_json_parser_agrees_with_the_standard_one_also_on_damaged_text(rng):
    for _ in range(500):
        text = json.dumps(random_json(rng), indent=[None, 1][rng.integers(2)])
        cut = rng.integers(len(text))
        for candidate in (
            text,
            text[:cut] + rng.choice(["", ",", "]", '"', " 1"]) + text[cut + 1 :],
        ):
            try:
                expected = Tree.from_json(json.loads(candidate, parse_float=Decimal))
            except ValueError:
                with pytest.raises(el.InputError, match="line"):
                    read_json(candidate)
            else:
                try:
                    assert Tree._from_flat(read_json(candidate)) == expected
                except el.InputError as error:
                    assert "twice" in str(error)  # noqa: PT017


def test_json_key_order_and_number_spelling_do_not_count():
    assert Tree.from_json({"a": 1.0, "b": []}) == Tree.from_json({"b": (), "a": 1})
    assert len({Tree.from_json(value) for value in (1, "1", True, [], {}, "[]")}) == 6


def test_json_numbers_lose_no_digit():
    text = "[1e400, 2e400, 0.12345678901234567891, 0.12345678901234567892, 1e2, 0.50]"
    labels = read_json(text).labels[1:]
    assert (len(set(labels)), labels[-2:]) == (6, ["100", "0.5"])


def test_the_line_of_text_is_where_it_starts():
    assert Tree.from_xml("<r>old<!--\n-->\n<a/><!--\n-->\nnew</r>")._lines.tolist() == [1, 1, 3, 5]


def test_networkx_trees():
    graph = nx.Graph([("r", "b"), ("r", "a"), ("c", "b")])
    graph.nodes["c"]["label"] = "C"
    assert Tree.from_networkx(graph, "r") == tree("{r{b{C}}{a}}")


CYCLIC = []
CYCLIC.append(CYCLIC)
BAD_TREES = {
    "line 2, column 4: the node 'a' is never closed": lambda: tree("{a\n{b}"),
    "column 4: this '}' closes nothing": lambda: tree("{a}}"),
    "column 4: a second tree": lambda: tree("{a}{b}"),
    "column 6: 'x' is outside a node": lambda: tree("{a{b}x}"),
    "there is no tree": lambda: tree(" "),
    "'\\(' is never closed": lambda: Tree.from_newick("((a,b);"),
    "line 2, column 1: a second tree": lambda: Tree.from_newick("(a);\n(b);"),
    "Is a comma missing": lambda: Tree.from_newick("((a)(b));"),
    "outside the parentheses": lambda: Tree.from_newick("(a,b),c;"),
    "' has no partner": lambda: Tree.from_newick("('a,b);"),
    "'x' is not a branch length": lambda: Tree.from_newick("(a:x);"),
    'line 2, column 1: the key "a" occurs twice': lambda: read_json('{"a": 1,\n"a": 2}'),
    "'01:0.1' is not a branch length": lambda: Tree.from_newick("(HLA-A*01:01:0.1,b);"),
    "'\\(' is out of place": lambda: Tree.from_newick("x(a,b)y;"),
    "prefix x": lambda: Tree.from_xml('<r><x:a/><b xmlns="later-warning"/></r>'),
    "no JSON value": lambda: Tree.from_json([{1, 2}]),
    "contains itself": lambda: Tree.from_json(CYCLIC),
    "pathlib.Path": lambda: Tree.from_xml("file.xml"),
    "empty": lambda: Tree.from_xml(b""),
    "two paths": lambda: Tree.from_networkx(nx.cycle_graph(3), 0),
    "cannot be reached": lambda: Tree.from_networkx(nx.DiGraph([(1, 0)]), 0),
    r"children\[0\] is 'b'": lambda: Tree("a", ["b"]),
    "missing label": lambda: Tree(None),
    "not hashable": lambda: Tree([]),
}


@pytest.mark.parametrize("message", BAD_TREES)
def test_bad_trees_are_named(message):
    with pytest.raises(el.InputError, match=message):
        BAD_TREES[message]()
