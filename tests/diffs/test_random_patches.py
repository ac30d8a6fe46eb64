"""Documents are edited at random. A patch must give the edited one, and carry over to a third."""

import copy
import json
from pathlib import Path

import jsonpatch
import pytest
from lxml import etree

from tests.diffs.oracles import apply_by_xpath, assert_standard, meaning

WORDS = ["a", "b", "", "é", "0", 'it\'s "x"', "<&>", "]]>", "two\nlines", " x ", "z\r"]
NAMES = ["v:one", "w:two", "/v:a/w:b"]
OPTIONS = [[], [], ["--exact"], ["--unordered"], ["--ignore-text", "--ignore-comments"]]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


class Writer:
    """Random documents, and edits of them."""

    def __init__(self, rng, *, prose, names):
        self.rng, self.prose, self.names = rng, prose, names
        self.words = WORDS + NAMES if names else WORDS

    def text(self, is_leaf=False):
        words = self.words if is_leaf or self.prose else []
        return pick(self.rng, [None, None, "\n  ", "\n", " ", *words])

    def node(self, depth=3):
        rng = self.rng
        if (chance := rng.random()) < 0.12:
            return etree.Comment(pick(rng, ["note", " other\n note "]))
        if chance < 0.16:
            return etree.PI(pick(rng, ["go", "stop"]), pick(rng, ["now", "x='1'"]))
        scope = {pick(rng, "pq"): "urn:x"}
        if self.names and rng.random() < 0.3:
            scope[pick(rng, "vw")] = pick(rng, ["urn:1", "urn:2"])
        element = etree.Element(pick(rng, ["a", "b", "{urn:x}a", "{urn:y}c"]), nsmap=scope)
        for _ in range(rng.integers(3)):
            element.set(pick(rng, ["a", "id", "token", "{urn:x}a"]), pick(rng, self.words))
        if rng.random() < 0.04:
            element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        for _ in range(rng.integers(4) if depth else 0):
            element.append(self.node(depth - 1))
            element[-1].tail = self.text()
        element.text = self.text(not len(element))
        if element.text and "]]>" not in element.text and rng.random() < 0.2:
            element.text = etree.CDATA(element.text)
        return element

    def edit(self, root):
        rng = self.rng
        element, kind = pick(rng, [*root.iter("*")]), rng.integers(8)
        if kind == 0:
            element.text = self.text(True)
        elif kind == 1:
            element.attrib.clear()
            element.set(pick(rng, ["a", "id"]), pick(rng, self.words))
        elif kind == 2 and (element is not root or self.names):
            element.tag = pick(rng, ["renamed", "{urn:x}renamed"])
        elif kind == 3 and self.names:
            pick(rng, [root.addprevious, root.addnext])(pick(rng, [etree.Comment, etree.PI])("top"))
        else:
            moved = self.node(1)
            if kind > 4 and len(element):
                element.remove(moved := pick(rng, element))
            if kind < 7:
                holder = pick(rng, [*root.iter("*")])
                holder.insert(rng.integers(len(holder) + 1), moved)


@pytest.mark.parametrize("names", [False, True])
@pytest.mark.parametrize("prose", [False, True])
def test_an_xml_patch_gives_the_target(editlearn, rng, prose, names):
    writer = Writer(rng, prose=prose, names=names)
    for trial in range(60):
        root = etree.Element("root")
        root.extend(writer.node() for _ in range(4))
        starts = [b"", b' xmlns="urn:x"', b' xmlns:v="urn:1"', b' xmlns:v="urn:2" xmlns="urn:x"']
        versions = []
        for edits in rng.integers(2), rng.integers(6):
            for _ in range(edits):
                writer.edit(root)
            start = b"<root" + pick(rng, starts if names else starts[:1])
            versions.append(etree.tostring(root.getroottree()).replace(b"<root", start))
        old, new = versions
        Path("a.xml").write_bytes(old)
        Path("b.xml").write_bytes(new)
        options = OPTIONS[trial % 5]
        status, _, error = editlearn("diff", "a.xml", "b.xml", "--patch", "p.xml", *options)
        assert status < 2, error
        assert options or status == (meaning(old) != meaning(new))
        assert_standard(patch := Path("p.xml").read_bytes())
        assert meaning(editlearn("patch", "a.xml", "p.xml")[1]) == meaning(new)
        assert names or meaning(apply_by_xpath(old, patch)) == meaning(new)


def test_a_patch_of_bare_tags_gives_the_target(editlearn, rng):
    for _ in range(60):
        old, new = (
            "<r>" + "".join(f"<{tag}/>" for tag in rng.permutation([*"abcde"])[:size]) + "</r>"
            for size in rng.integers(1, 6, 2)
        )
        editlearn("diff", "--text", "--format", "xml", old, new, "--patch", "p")
        assert meaning(editlearn("patch", "-", "p", stdin=old)[1]) == meaning(new)


def as_xml(records, key):
    def record(fields):
        start = f' {key[1:]}="{fields["key"]}"' if key.startswith("@") else ""
        inner = f"<{key}>{fields['key']}</{key}>" if key and not start else ""
        for name in sorted(fields.keys() - {"key"}):
            inner += f"<{name}>{fields[name]}</{name}>"
        return f"\n  <item{start}>{inner}</item>"

    return f'<items xmlns="urn:s">\n  <!-- stock -->{"".join(map(record, records))}\n</items>'


def as_json(records, key):
    def record(fields):
        return {key if k == "key" else k: v for k, v in fields.items() if key or k != "key"}

    return json.dumps({"items": [*map(record, records)]})


def three_versions(rng, *, may_remove):
    """Return a base, two versions of it, and the records of their merge."""

    def record(number):
        return {
            "key": f"k{number}",
            "size": int(rng.integers(3)),
            "note": f"n{number % 4}",
            "serial": number,
        }

    base = [record(number) for number in range(rng.integers(2, 8))]
    theirs, ours = copy.deepcopy(base), copy.deepcopy(base)
    for number in range(20, 20 + rng.integers(1, 4)):
        kind, place = rng.integers(3), rng.integers(len(theirs))
        if kind == 0:
            theirs[place]["size"] += 10
        elif kind == 1 and len(theirs) > 1:
            del theirs[place]
        else:
            theirs.insert(place, record(number))
    for number in range(40, 40 + rng.integers(1, 4)):
        moved = record(number) if rng.random() < 0.6 else ours.pop(rng.integers(len(ours)))
        ours.insert(rng.integers(len(ours) + 1), moved)
    if may_remove:
        del ours[rng.integers(len(ours))]
    known = {each["key"] for each in base}
    gone = known - {each["key"] for each in ours}
    merged = [each for each in theirs if each["key"] not in gone]
    return base, theirs, ours, merged + [each for each in ours if each["key"] not in known]


def carry(editlearn, write, key, suffix, versions):
    """Return the records that the patch makes of the third version, in any order, or None."""
    for name, records in zip(("base", "theirs", "ours"), versions, strict=False):
        Path(name + suffix).write_text(write(records, key))
    assert editlearn("diff", "base" + suffix, "theirs" + suffix, "--patch", "p")[0] < 2
    status, out, error = editlearn("patch", "ours" + suffix, "p")
    assert status == 0 or (out == "" and "Operation" in error)
    return None if status else contents(out)


def contents(text):
    records = json.loads(text)["items"] if text[0] == "{" else meaning(text)[3][1][3][3::2]
    return sorted(map(str, records))


@pytest.mark.parametrize("key", ["@id", "name", "@colour", ""])
@pytest.mark.parametrize("may_remove", [False, True])
def test_an_xml_patch_finds_its_records_among_others(editlearn, rng, key, may_remove):
    for _ in range(25):
        versions = three_versions(rng, may_remove=may_remove)
        found = carry(editlearn, as_xml, key, ".xml", versions)
        assert found == contents(as_xml(versions[3], key)) or (may_remove and found is None)


@pytest.mark.parametrize("key", ["id", "colour", ""])
def test_a_json_patch_changes_its_records_or_nothing(editlearn, rng, key):
    fits = 0
    for _ in range(60):
        versions = three_versions(rng, may_remove=False)
        found = carry(editlearn, as_json, key, ".json", versions)
        assert found in (None, contents(as_json(versions[3], key)))
        fits += found is not None
        base, theirs = (json.loads(as_json(records, key)) for records in versions[:2])
        assert jsonpatch.apply_patch(base, json.loads(Path("p").read_text())) == theirs
    assert fits >= 10
