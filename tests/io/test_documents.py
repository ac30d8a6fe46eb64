"""XML, graphs and images keep all that tells one from another."""

import json
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import editlearn as el
from tests.io.test_formats import graphml

pytestmark = pytest.mark.oldest

FILES = Path(__file__).with_name("files")


# XML


def test_a_space_between_words_counts_wherever_the_tags_are(editlearn):
    assert editlearn("diff", FILES / "mixed_a.xml", FILES / "mixed_b.xml")[0] == 1
    xml = el.Tree.from_xml
    assert xml("<p>a<b>part</b></p>").labels == ("p", '"a"+', "b", '"part"')
    assert xml("<p>a <b>part</b></p>") == xml("<p>a<b> part</b></p>")
    assert xml("<p>x <b>a</b> <i>part</i></p>") != xml("<p>x <b>a</b><i>part</i></p>")
    assert xml("<p><b>a</b> part</p>") != xml("<p><b>a</b>part</p>")
    assert xml("<r><x>1</x><y>2</y></r>") == xml("<r>\n <x>1</x>\n <y>2</y>\n</r>")


def test_diff_reads_html_by_its_suffix_its_start_or_a_flag(editlearn, tmp_path):
    for suffix, start, flags in (
        ("html", "", []),
        ("php", "<!-- <a> --><!DOCTYPE HTML>", []),
        ("xml", "", ["--format", "html"]),
    ):
        a, b = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
        a.write_text(f"{start}<p>Hello<br>\nworld")
        b.write_text(f"{start}<p>Hello<br>\nthere")
        [edit] = json.loads(editlearn("diff", a, b, "--json", *flags)[1])["operations"]
        assert edit["target"] == {"label": '"\nthere"', "path": "/html/body/p/text()[2]", "line": 2}


def test_pages_are_xml_if_they_all_can_be(tmp_path):
    (tmp_path / "a.html").write_text('<html xmlns="urn:x"><P/></html>')
    assert el.read_dataset(tmp_path).items[0].labels == ("{urn:x}html", "{urn:x}P")
    assert el.read_dataset(tmp_path / "a.html").items[0].label == "{urn:x}html"
    assert el.read_dataset(tmp_path, format="html").items[0].label == "html"
    (tmp_path / "b.htm").write_text("<p>")
    page = el.Tree.from_brackets("{html{body{p}}}")
    assert el.read_dataset(tmp_path).items == [page, page]
    assert el.read_dataset(tmp_path / "b.htm").items == [page]
    (tmp_path / "c.csv").write_text("tree\n<html><p>\n")
    assert el.read_dataset(tmp_path / "c.csv").items == [page]


def test_the_documents_own_dtd_applies():
    dtd = '<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY e "<b/>"><!ATTLIST a k CDATA "v">]>'
    found = el.Tree.from_xml(dtd + '<a xmlns="urn:x">&e;<c xmlns="">&e;</c></a>')
    assert found.labels == ("{urn:x}a", "@k=v", "{urn:x}b", "c", "b")


def test_entities_of_an_outer_dtd_and_odd_ids(read, editlearn):
    assert editlearn("distance", FILES / "dtd_a.xml", FILES / "dtd_b.xml")[1].split()[-1] == "1"
    assert el.Tree.from_xml(FILES / "dtd_a.xml").labels[-1] == '"x\xa0y"'
    assert read('<!DOCTYPE a SYSTEM "a.dtd"><a>&product;</a>').items == [el.Tree("a")]
    assert len(read('<a xml:id="1"><b xml:id="x"/><b xml:id="x"/></a>').items[0]) == 3


def test_a_folder_of_xml_under_another_suffix(tmp_path):
    for label in "xy":
        (tmp_path / label).mkdir()
        shutil.copy(FILES / "mixed_a.xml", tmp_path / label / "a.pom")
    assert el.read_dataset(tmp_path).labels == ["x", "y"]


# Graphs


@pytest.mark.parametrize(
    ("name", "bond", "labels"),
    [
        ("edge_bond.graphml", "double", None),
        ("edge_default.graphml", "single", None),
        ("node_link.json", "=", ["acid"]),
    ],
)
def test_the_labels_of_edges_and_graphs(name, bond, labels):
    data = el.read_dataset(FILES / name)
    assert [label for _, label in data.items[0].nodes(data="label")] == ["C", "O"]
    assert ([label for *_, label in data.items[0].edges(data="label")], data.labels) == (
        [bond],
        labels,
    )


def test_attributes_that_are_not_compared_are_named(read):
    graph = nx.Graph([(0, 1, {"bond": "=", "ring": "no"})])
    nx.set_node_attributes(graph, "C", "label")
    with pytest.warns(UserWarning, match="'bond of edges', 'ring of edges'"):
        assert el.pairwise_distances(read(graphml(graph)).items) == 0
    with pytest.raises(el.InputError, match=r"have \['bond', 'ring'\] but no 'label'"):
        el.distance(graph, graph)


def test_an_edge_makes_up_no_node(read):
    with pytest.raises(el.InputError, match="an edge to no node"):
        read('<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>')


def test_defaults_that_networkx_has_read_apply():
    path = FILES / "edge_default.graphml"
    assert el.distance(nx.read_graphml(path), el.read_dataset(path).items[0]) == 0


# Images


@pytest.mark.parametrize("ink", ["auto", "dark"])
def test_a_glyph_that_touches_the_edge_of_a_transparent_image(ink):
    with Image.open(FILES / "tight.png") as image:
        opaque = np.asarray(image)[..., 3] > 0
    assert el.read_dataset(FILES / "tight.png", ink=ink).items == [el.glyph_record(opaque)]


@pytest.mark.parametrize("mode", ["1", "P", "L", "RGB", "RGBA", "CMYK"])
def test_a_pillow_image_of_any_mode(mode):
    page = np.full((10, 10), 255, np.uint8)
    page[3:7, 4:6] = 0
    image = Image.fromarray(page).convert(mode)
    if mode == "P":  # whose indices say nothing of the shades
        image = Image.fromarray(np.where(page, 1, 0).astype(np.uint8))
        image.putpixel((0, 0), 9)
        image.putpalette([0, 0, 0] + [255, 255, 255] * 9)
    assert el.chain_code(image, outlines="largest") == "06664222"


def test_a_shaded_glyph_is_no_card():
    alpha = np.pad(np.full((8, 3), 255), 2)
    grey = np.linspace(0, 255, len(alpha))[:, None] * np.ones(alpha.shape)
    assert el.chain_code(np.dstack([grey, alpha])) == el.chain_code(alpha > 0)


# diff


def test_diff_compares_the_sequences_of_records(editlearn):
    report = json.loads(editlearn("diff", FILES / "a.gb", FILES / "b.gb", "--json")[1])
    assert report["distance"] == 1
    assert report["operations"][0]["source"] == {"label": "C", "path": "10", "line": 4}
    status, _, err = editlearn("diff", FILES / "two.aln", FILES / "two.sto")
    assert (status, "2 CLUSTAL records" in err, "--format sequence" in err) == (2, True, True)


@pytest.mark.parametrize("shape", [(1600,), (40, 40)])
def test_diff_compares_long_lists_in_little_memory(editlearn, monkeypatch, shape):
    monkeypatch.setattr("editlearn.runtime._limits.memory_limit", lambda: 2**24)
    text = json.dumps(np.arange(1600).reshape(shape).tolist())
    Path("a.json").write_text(text)
    Path("b.json").write_text(text.replace("801", "802"))
    status, out, _ = editlearn("diff", "a.json", "b.json")
    assert (status, out.split(",")[0]) == (1, "distance 1")


def test_a_graphml_default_for_nodes_and_edges_alike(read):
    key = '<key id="k" for="all" attr.name="label" attr.type="string"><default>C</default></key>'
    parts = '<node id="a"/><node id="b"><data key="k">O</data></node><edge source="a" target="b"/>'
    [graph] = read(f"<graphml>{key}<graph>{parts}</graph></graphml>").items
    assert list(graph.nodes(data="label")) == [("a", "C"), ("b", "O")]
    assert list(graph.edges(data="label")) == [("a", "b", "C")]


def test_a_frame_is_no_glyph():
    framed = np.pad(np.pad(np.zeros((2, 2)), 3, constant_values=255), 2)
    assert el.chain_code(framed, ink="dark", outlines="largest") == "0642"
