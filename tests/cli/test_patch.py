import copy
import json
from pathlib import Path

import jsonpatch
import pytest
from lxml import etree

OPTIONS = [[], ["--exact"], ["--unordered"], ["--key", "a"], ["--text-costs"]]
WORDS = ["a", "b", "a/b", "~1", "", "é", "0", "-", 'it\'s "x"', "<&>"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_json(rng, depth=3):
    if not depth or rng.random() < 0.15:
        return pick(rng, [*WORDS, 1, 2.5, None, True])
    values = [random_json(rng, depth - 1) for _ in range(rng.integers(5))]
    return values if rng.random() < 0.5 else {pick(rng, WORDS): value for value in values}


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from containers(inner)


def edit_json(rng, value):
    """Take a member out or make one up, and drop it or put it anywhere."""
    holder, moved = pick(rng, [*containers(value)]), random_json(rng, 1)
    if holder and rng.random() < 0.7:
        moved = holder.pop(
            pick(rng, list(holder if isinstance(holder, dict) else range(len(holder))))
        )
    holder = pick(rng, [holder, pick(rng, [*containers(value)]), []])
    if isinstance(holder, dict):
        holder[pick(rng, WORDS)] = moved
    else:
        holder.insert(rng.integers(len(holder) + 1), moved)


def patched(editlearn, suffix, old, new, *options):
    a, b, patch = (Path(f"{name}.{suffix}") for name in ("a", "b", "patch"))
    a.write_bytes(old)
    b.write_bytes(new)
    status, _, error = editlearn("diff", a, b, "--patch", patch, *options)
    assert status < 2, error
    assert editlearn("patch", a, patch, "-o", a) == (0, "", "")
    return a.read_bytes(), patch.read_text("utf-8")


@pytest.mark.filterwarnings("ignore:Nothing in either")
def test_json_patches_give_the_target_here_and_in_jsonpatch(editlearn, rng):
    for trial in range(100):
        old = [random_json(rng) for _ in range(3)]
        new = copy.deepcopy(old)
        for _ in range(rng.integers(6)):
            edit_json(rng, new)
        texts = (json.dumps(each, indent=pick(rng, [None, 2])).encode() for each in (old, new))
        result, patch = patched(editlearn, "json", *texts, *OPTIONS[trial % 5])
        wanted = json.dumps(new, sort_keys=True)
        assert json.dumps(json.loads(result), sort_keys=True) == wanted
        assert json.dumps(jsonpatch.apply_patch(old, json.loads(patch)), sort_keys=True) == wanted
        theirs = jsonpatch.make_patch(new, old)
        Path("back.json").write_text(theirs.to_string())
        assert json.loads(editlearn("patch", "b.json", "back.json")[1]) == theirs.apply(new)


TYPED = """<?xml version='1.0' encoding='{}'?>
<!DOCTYPE s:shop [ <!ENTITY firm "Café > Co"> <!-- it's ] here --> ]>
<!-- stock -->
<s:shop xmlns:s = 'urn:shop' xmlns='urn:item'>
\t<item   id='1'  price='5' ><![CDATA[<tea>]]> &#x26; &firm;</item>
\t<!-- <item/> -->
\t<item id='2'></item><?keep this?>
\t<s:note>old</s:note>
</s:shop>
""".replace("\n", "\r\n")


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16"])
def test_xml_keeps_all_that_is_not_touched(editlearn, encoding):
    old = TYPED.format(encoding)
    wanted = old.replace("'5'", "'6'").replace(">old</s:note>", '>né</s:note>\r\n\t<item id="3"/>')
    new = etree.tostring(etree.fromstring(wanted.encode(encoding)).getroottree(), encoding="utf-8")
    new = new.replace(b"s:", b"t:").replace(b"xmlnt:s", b"xmlns:t")
    doctype = old[old.index("<!DOCTYPE") : old.index("<!-- stock")].encode()
    result, _ = patched(
        editlearn, "xml", old.encode(encoding), doctype + new[new.index(b"<!-- stock") :]
    )
    assert result.decode(encoding) == wanted


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ('<r><e t="s:int"/></r>', '<r><e t="n:mine" xmlns:n="urn:n"/></r>', "utf-8"),
        ("<p><b>x</b><i>y</i></p>", "<p><b>x</b> <u>w</u> <i>y</i></p>", "utf-8"),
        ("<p>é</p>", "<p>è</p>", "utf-16"),
    ],
)
def test_prefixes_spaces_and_wide_text_arrive(editlearn, old, new, encoding):
    result, _ = patched(editlearn, "xml", old.encode(encoding), new.encode(encoding))
    assert result.decode(encoding) == new


def test_json_keeps_all_that_is_not_touched(editlearn):
    old = '\ufeff{\r\n\t"z" : 1.50e0,\r\n\t"a" : [1, 2, "\\u00e9"]\r\n}\r\n'
    new = '{"a": [2, "é", 3], "z": 1.5, "b": {"y": 0, "x": 0}}'
    result, _ = patched(editlearn, "json", old.encode(), new.encode(), "--moves")
    assert result.decode() == old.replace("1, 2", "2").replace(
        '"]', '", 3],\r\n\t"b" : {"y": 0, "x": 0}'
    )


def test_xml_patches_of_other_tools(editlearn):
    Path("a.xml").write_text('<d xmlns="urn:d"><!--a--><n><k>1</k></n> <n><k>2</k></n> <?p x?></d>')
    Path("p.xml").write_text("""<patch xmlns="urn:d" xmlns:y="urn:y">
        <add sel="*/n[k='2']" type="@y:at">v</add>
        <add sel="d/n[1]" pos="before"><y:m/>text</add>
        <add sel="d" type="namespace::z">urn:z</add>
        <replace sel="d/comment()[1]"> <!--b--> </replace>
        <replace sel="d/n/k[.='1']"><j/></replace>
        <remove sel="d/processing-instruction('p')" ws="before"/>
    </patch>""")
    assert editlearn("patch", "a.xml", "p.xml")[1] == (
        '<d xmlns="urn:d" xmlns:z="urn:z"><!--b--><y:m xmlns:y="urn:y"/>text<n><j/></n> '
        '<n xmlns:y="urn:y" y:at="v"><k>2</k></n></d>'
    )


@pytest.mark.parametrize(
    ("old", "new", "other", "cause"),
    [
        ('{"a": 1}', '{"a": 2}', '{"a": true}', "'/a' is 'true', not '1'"),
        ('{"a": [1, 2]}', '{"a": [1]}', '{"a": [1]}', "nothing at '/a/1'"),
        ("<r><a>1</a></r>", "<r><a>2</a></r>", "<r><a>3</a></r>", "nothing at"),
        ("<r><a n='1'/></r>", "<r/>", "<r><a n='2'/></r>", "nothing at"),
        ("<r/>", "<r n='1'/>", "<r n='2'/>", "has @n already"),
        ("<r><i><n>a</n></i></r>", "<r/>", "<r><i><n>a</n></i><i><n>a</n></i></r>", "selects 2"),
        ("<p>10 <b>now</b></p>", "<p>20 <b>now</b></p>", "<p>no <b>now</b></p>", "has changed"),
        ('["a", "b", "c"]', '["c", "a", "b"]', '["x", "y", "z"]', "not '\"c\"'"),
        ("<r/>", "<r n='1'/>", "{}", "is XML, but other is not"),
    ],
)
def test_a_patch_is_refused_by_another_document(editlearn, old, new, other, cause):
    editlearn(
        "diff",
        "--text",
        "--format",
        "xml" if "<" in old else "json",
        old,
        new,
        "--moves",
        "--patch",
        "p",
    )
    Path("other").write_text(other)
    for output in [], ["-o", "other"]:
        status, out, error = editlearn("patch", "other", "p", *output)
        assert (status, out, Path("other").read_text()) == (2, "", other)
        assert cause in " ".join(error.split())


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("{}", "array of operations"),
        ("[1]", "no 'op'"),
        ('[{"op": "add", "path": "/a/01", "value": 1}]', "nothing at '/a/01'"),
        ('[{"op": "add", "path": "/a/0/b", "value": 1}]', "nothing at '/a/0/b'"),
        ('[{"op": "move", "from": "/a", "path": "/a/0"}]', "into itself"),
        ('[{"op": "remove", "path": "a"}]', "no JSON Pointer"),
        ('[{"op": "remove", "path": "/a"', "line 1"),
        ("<diff><remove sel='r/a'/></diff>", "selects 2 nodes"),
        ("<diff><remove sel='//a'/></diff>", "not supported"),
        ("<diff><remove sel='r/x:a'/></diff>", "not declared"),
        ("<diff><remove sel='r/a[1]' ws='both'/></diff>", "no such white space"),
        ("<diff><remove sel='r'/></diff>", "What p would make of a"),
        ("<diff><replace sel='r/a[1]'>text</replace></diff>", "exactly one"),
        ("<r><a/></r>", "is not <add>"),
    ],
)
def test_a_bad_patch_is_explained(editlearn, patch, cause):
    Path("a").write_text("<r><a/><a/></r>" if "<" in patch else '{"a": [1]}')
    Path("p").write_text(patch)
    status, out, error = editlearn("patch", "a", "p")
    assert (status, out) == (2, "")
    assert cause in " ".join(error.split())
