"""In what two files differ, when their diff is empty."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from ..trees._tree import Tree
from ._document import Document, TreeDocument
from ._kinds import COMMENT, ELEMENT
from ._version import Version

_KINDS = {"@": "attributes", "?": "instructions", COMMENT: "comments", ELEMENT: "elements"}
_DECLARATION = r"\A<\?xml\s.*?\?>"
_ATTRIBUTE = r"""[\s:](?<!xmlns:)(?!xmlns)([\w.-]++\s*+=\s*+['"]?)"""
_STRING = r'"(?:[^"\\]|\\.)*+"'
# Two files differ in a respect if its pattern finds other things in them.
_MARKUP = {
    "the XML declaration": f"({_DECLARATION})",
    "indentation": r">([ \t]*+\n\s*+)(?=<|\Z)",
    "the order or quoting of attributes": rf"{_DECLARATION}|{_ATTRIBUTE}",
    "the spelling of prefixes": r"[</]([\w.-]++:)",
    "the declarations of namespaces": r"""(xmlns[:\w.-]*+)\s*+=\s*+['"]([^'"]*+)""",
    "the spelling of characters": r"(&#?\w++;|<!\[CDATA\[)",
}
_RESPECTS = {
    "xml": _MARKUP,
    "html": _MARKUP,
    "json": {
        "spacing": rf"{_STRING}|(\s++)",
        "the order of keys": rf"({_STRING})\s*+:|{_STRING}",
    },
    "newick": {"spacing": r"(\s++)"},
    "brackets": {"spacing": r"(\s++)"},
}
_OTHERWISE = {
    "xml": "the spelling of tags",
    "html": "tags that the parser repairs, or their spelling",
    "json": "the spelling of numbers or strings",
    "newick": "the spelling of names or numbers, or what surrounds the tree",
    "sequence": "what is not compared, such as titles, layout or letter case",
}


def left_out(a: Tree, b: Tree) -> list[str]:
    """Name what differs between two whole trees, of which the options left out some."""
    ours, theirs = _by_kind(a), _by_kind(b)
    if not (names := [k for k in sorted(ours | theirs) if Counter(ours[k]) != Counter(theirs[k])]):
        return ["order"]
    if "comments" in names:  # one that comes or goes cuts a text in two
        texts = {"".join(label[1:-1] for label in each["text"]) for each in (ours, theirs)}
        return [name for name in names if name != "text" or len(texts) > 1]
    return names


def _by_kind(tree: Tree) -> dict[str, list[str]]:
    version, labels = Version.of(tree), defaultdict(list)
    for node, label in enumerate(tree.labels):
        kind = version.kind(node)
        labels[_KINDS.get(kind[0]) or _KINDS.get(kind, kind)].append(str(label))
    return labels


def spellings(old: Document, new: Document) -> list[str]:
    """Name the ways in which two files spell the same document differently."""
    if old.data == new.data:
        return []
    # Markup is ASCII in any encoding, so other bytes may be passed over.
    texts = [each.data.replace(b"\0", b"").decode("ascii", "ignore") for each in (old, new)]
    if texts[0] == texts[1]:
        return ["their encoding"]
    plain = [re.sub("\r\n?", "\n", text).removesuffix("\n") for text in texts]
    if plain[0] == plain[1]:
        return ["line ends"]
    patterns = _RESPECTS[old.format] if isinstance(old, TreeDocument) else {}
    found = [name for name, pattern in patterns.items() if _differ(pattern, *plain)]
    return found or [_OTHERWISE.get(old.format, "spelling")]


def _differ(pattern: str, a: str, b: str) -> bool:
    return [*filter(None, re.findall(pattern, a))] != [*filter(None, re.findall(pattern, b))]
