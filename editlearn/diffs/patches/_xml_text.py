"""An XML document that can be edited, and written back with all else as it was typed.

lxml gives the names and values, but would write quotes, references and line ends in its own way.
So each node also keeps its piece of the source.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from ..._errors import InputError, brief
from ...trees.formats._faithful import DOCTYPE, QUOTED, VERBATIM, bindings
from ...trees.formats._xml import BLANKS, decode_xml, keeps_space, parse_xml

Scope = dict[str | None, str]  # the namespace of each prefix

XML: Scope = {"xml": "http://www.w3.org/XML/1998/namespace"}

_TOKEN = re.compile(
    rf"(?P<text>(?:[^<]++|<!\[CDATA\[.*?\]\]>)++)|(?P<comment><!--.*?-->)"
    rf"|(?P<other><\?xml\s.*?\?>)|(?P<doctype>{DOCTYPE})"
    rf"|<\?(?P<pi>[^\s?]+).*?\?>|(?P<end></[^>]*>)|(?P<element><(?:{QUOTED}|[^>])*+>)",
    re.DOTALL,
)
_TAG = re.compile(r"<([^\s/>]+)")
_ATTRIBUTE = re.compile(rf"(?<!\s)(\s++)([^\s=]++)\s*=\s*({QUOTED})")
_ENTITY = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)")  # which only its own DTD defines


@dataclass(eq=False)
class Node:
    """An element, text, comment, processing instruction ("pi"), "doctype" or "other" markup."""

    kind: str
    source: str  # of an element, its start tag
    name: str = ""  # with its namespace in braces
    value: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    scope: Scope = field(default_factory=dict)
    children: list[Node] = field(default_factory=list, repr=False)
    parent: Node | None = field(default=None, repr=False)
    end: str = ""

    @classmethod
    def parse(cls, source: str | bytes, huge: bool) -> tuple[Node, str]:
        """Return the node that holds a whole document, and the document's encoding."""
        root = parse_xml(source, huge)
        text, encoding = decode_xml(source, root)
        tokens, parsed = [*_TOKEN.finditer(text)], [*root.iter()]
        tops = len([*root.itersiblings(), *root.itersiblings(preceding=True)])
        if sum(t.lastgroup in ("element", "comment", "pi") for t in tokens) != len(parsed) + tops:
            raise InputError("an entity holds markup. Expand it first, as xmllint --noent does.")
        following, value = iter(parsed), ""
        path: list[tuple[Node, Any]] = [(cls("other", "", scope=XML), None)]
        for token in tokens:
            kind, parent = str(token.lastgroup), path[-1][0]
            if kind == "end":
                node, element = path.pop()
                node.end, value = token[0], element.tail
                continue
            if kind == "element":
                element, scope = next(following), parent.scope
                if "xmlns" in token[0] or not path[1:]:
                    scope = XML | {prefix: uri for prefix, uri in element.nsmap.items() if uri}
                node = cls(kind, token[0], element.tag, "", {**element.attrib}, scope)
                if token[0].endswith("/>"):
                    value = element.tail
                else:
                    path.append((node, element))
                    value = element.text
            elif kind == "text":
                node = cls(kind if value else "other", token[0], value=value or "")
            else:
                node = cls(kind, token[0], token["pi"] or "")
                value = next(following).tail if path[1:] else ""
            parent.adopt(node)
        return path[0][0], encoding

    @classmethod
    def text(cls, value: str) -> Node:
        """Make a text."""
        return cls("text", escape(value, {"\r": "&#13;"}), value=value)

    def adopt(self, child: Node) -> None:
        """Add a last child."""
        self.children.append(child)
        child.parent = self

    @property
    def owner(self) -> Node:
        """The parent of a node that is not the document."""
        assert self.parent is not None
        return self.parent

    def of_kind(self, *kinds: str) -> list[Node]:
        """Return some of the children."""
        return [child for child in self.children if child.kind in kinds]

    @property
    def solids(self) -> list[Node]:
        """The children that stand between texts."""
        return self.of_kind("element", "comment", "pi")

    def walk(self) -> Iterator[Node]:
        """Yield the node and its descendants, in document order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)

    def lineage(self) -> Iterator[Node]:
        """Yield the node and the elements round it, from the inside out."""
        node = self
        while node.parent is not None:
            yield node
            node = node.parent

    @property
    def content(self) -> str:
        """All the text within."""
        return "".join(node.value for node in self.walk())

    @property
    def is_blank(self) -> bool:
        """Whether this is a text of white space."""
        return self.kind == "text" and not self.value.strip(BLANKS)

    @property
    def is_indented(self) -> bool:
        """Whether white space with a line break is only layout among the children."""
        if not self.solids or not all(text.is_blank for text in self.of_kind("text")):
            return False
        preserve = False
        for node in reversed([*self.lineage()]):
            preserve = keeps_space(node.attributes, preserve or node.name in VERBATIM)
        return not preserve

    def values(self) -> Iterator[tuple[str, str]]:
        """Yield each attribute's name and value, and "" with each of the element's own texts."""
        yield from self.attributes.items()
        yield from (("", text.value) for text in self.of_kind("text"))

    def uses(self) -> Scope:
        """Return the namespaces that the element's own values use."""
        return {
            prefix: uri
            for name, value in self.values()
            for prefix, uri in bindings(value, self.scope, self.name, name).items()
        }

    def declarations(self) -> dict[str | None, re.Match[str]]:
        """Return where the start tag declares each prefix."""
        found = _ATTRIBUTE.finditer(self.source) if "xmlns" in self.source else ()
        return {each[2][6:] or None: each for each in found if each[2].partition(":")[0] == "xmlns"}

    def spells(self, prefix: str | None) -> bool:
        """Tell whether a name in the start tag has a prefix."""
        names = [found[2] for found in _ATTRIBUTE.finditer(self.source) if ":" in found[2]]
        return any((name.rpartition(":")[0] or None) == prefix for name in [self._tag, *names])

    @property
    def _tag(self) -> str:
        return _TAG.findall(self.source)[0]

    def set(self, name: str, value: str | None, prefixes: Scope) -> None:
        """Change, add or with None remove an attribute, in the text of the start tag."""
        if value is None:
            del self.attributes[name]
        else:
            self.attributes[name] = value
        for found in _ATTRIBUTE.finditer(self.source):
            if found[2].partition(":")[0] != "xmlns" and expand(found[2], self.scope) == name:
                self._rewrite(found, value)
                return
        if value is None:
            raise InputError(f"the attribute {name} comes from the DTD, and cannot be removed.")
        self._append(self._spell(name, prefixes, is_attribute=True), value)

    def rename(self, local: str) -> None:
        """Give an element another name in its namespace."""
        old = self._tag
        self.name = self.name[: self.name.rfind("}") + 1] + local
        tag = old[: old.find(":") + 1] + local
        self.source = f"<{tag}{self.source[len(old) + 1 :]}"
        self.end = self.end.replace(old, tag)

    def declare(self, prefix: str | None, uri: str | None) -> None:
        """Declare a prefix, or with None no longer. The names that have it follow it."""
        if found := self.declarations().get(prefix):
            self._rewrite(found, uri)
        elif uri is not None:
            self._append(f"xmlns:{prefix}" if prefix else "xmlns", uri)
        if uri is None and self.parent is not None:
            uri = self.parent.scope.get(prefix)
        pending = [self]
        while pending:
            node = pending.pop()
            scope = _with(node.scope, prefix, uri)
            if node.spells(prefix):
                node.name = expand(node._tag, scope, scope.get(None))
                spelt = (
                    f[2] for f in _ATTRIBUTE.finditer(node.source) if f[2].startswith(f"{prefix}:")
                )
                names = {expand(name, node.scope): expand(name, scope) for name in spelt}
                node.attributes = {names.get(k, k): value for k, value in node.attributes.items()}
            node.scope = scope
            pending += (c for c in node.of_kind("element") if prefix not in c.declarations())

    def _rewrite(self, attribute: re.Match[str], value: str | None) -> None:
        start, stop = attribute.span(0 if value is None else 3)
        new = "" if value is None else quoteattr(value)
        if attribute[3][0] == "'" and new.startswith('"'):
            new = "'" + new[1:-1].replace("'", "&apos;") + "'"
        self.source = self.source[:start] + new + self.source[stop:]

    def _append(self, name: str, value: str) -> None:
        """Add an attribute, on a line of its own if the last one has that."""
        start = self.source.rstrip("/>").rstrip()
        space = next((s for s, _, _ in _ATTRIBUTE.findall(start)[-1:] if "\n" in s), " ")
        self.source = f"{start}{space}{name}={quoteattr(value)}{self.source[len(start) :]}"

    def _bind(self, prefix: str | None, uri: str) -> None:
        """Declare a prefix that no name has yet."""
        self._append(f"xmlns:{prefix}" if prefix else "xmlns", uri)
        for node in self.walk():
            if node.kind == "element" and (node is self or prefix not in node.scope):
                node.scope = _with(node.scope, prefix, uri)

    def _spell(self, name: str, prefixes: Scope, *, is_attribute: bool, had: str = "") -> str:
        """Write a name with a prefix that is in scope, or else declare the one that it had."""
        uri, _, local = name.removeprefix("{").rpartition("}")
        if not uri:
            if self.scope.get(None) and not is_attribute:
                self._bind(None, "")
            return local
        ours, theirs = (
            [p for p, own in scope.items() if own == uri and (p or not is_attribute)]
            for scope in (self.scope, prefixes)
        )
        theirs.sort(key=lambda prefix: (prefix or "") != had.rpartition(":")[0])
        prefix = next((p for p in theirs if p in ours), (ours or theirs)[0])
        if not ours:
            if prefix and prefix in self.scope:
                prefix = next(f"ns{k}" for k in count() if f"ns{k}" not in self.scope)
            self._bind(prefix, uri)
        return f"{prefix}:{local}" if prefix else local

    def copy(self, scope: Scope, newline: str = "\n", encoding: str = "utf-8") -> Node:
        """Return a copy that means the same in another scope, typed as nearly alike as can be."""
        top = Node("other", "", scope=scope)
        pending = [(self, top)]
        while pending:
            old, parent = pending.pop()
            if old.kind == "element":
                new = old._start_in(parent.scope)
            elif old.kind == "text" and (_ENTITY.search(old.source) or not _fits(old, encoding)):
                new = Node.text(old.value)
            elif _fits(old, encoding):
                new = Node(old.kind, old.source, old.name, old.value)
            else:
                raise InputError(f"{encoding} cannot hold {brief(old.source)}. Save it as UTF-8.")
            new.source = re.sub("\r\n?|\n", newline, new.source)
            parent.adopt(new)
            pending += ((child, new) for child in reversed(old.children))
        return top.children[0]

    def _start_in(self, scope: Scope) -> Node:
        """Copy a start tag, with the declarations that it needs in another scope."""
        new = Node("element", self.source, self.name, "", {**self.attributes}, scope)
        for prefix, found in reversed(self.declarations().items()):
            uri = self.scope.get(prefix, "")
            if uri == scope.get(prefix, ""):
                new._rewrite(found, None)
            else:
                new._rewrite(found, uri)
                new.scope = _with(new.scope, prefix, uri)
        # A name with no prefix, in a value, must also stay in no namespace if it was in none.
        anywhere = {None: " "} | self.scope
        for name, value in self.values():
            for prefix, uri in bindings(value, anywhere, self.name, name).items():
                if new.scope.get(prefix, " ") != uri:
                    new._bind(prefix, uri.strip())
        tag = new._spell(self.name, self.scope, is_attribute=False, had=self._tag)
        spelt = {}
        for found in _ATTRIBUTE.finditer(self.source):
            if found[2].partition(":")[0] != "xmlns":
                name = expand(found[2], self.scope)
                spelt[found[2]] = (
                    name,
                    new._spell(name, self.scope, is_attribute=True, had=found[2]),
                )

        def respell(found: re.Match[str]) -> str:
            if found[2] not in spelt:
                return found[0]
            name, spelling = spelt[found[2]]
            if _ENTITY.search(found[3]):
                return f"{found[1]}{spelling}={quoteattr(self.attributes[name])}"
            return found[0].replace(found[2], spelling, 1)

        new.source = f"<{tag}{_ATTRIBUTE.sub(respell, new.source[len(self._tag) + 1 :])}"
        new.end = f"</{tag}>" if self.end else ""
        for name in sorted(self.attributes.keys() - {name for name, _ in spelt.values()}):
            new.set(name, self.attributes[name], self.scope)  # a default of the DTD
        return new

    def __str__(self) -> str:
        pieces, pending = [], list[str | Node]([self])
        while pending:
            if isinstance(node := pending.pop(), str):
                pieces.append(node)
                continue
            start, end = node.source, node.end
            if node.kind == "element" and node.children and not end:  # it was empty
                start, end = f"{start[:-2].rstrip()}>", f"</{node._tag}>"
            pieces.append(start)
            pending += end, *reversed(node.children)
        return "".join(pieces)


def expand(name: str, scope: Scope, default: str | None = None) -> str:
    """Put the namespace, in braces, in place of a name's prefix."""
    prefix, _, local = name.rpartition(":")
    if prefix and prefix not in scope:
        raise InputError(f"the prefix of {name} is not declared.")
    uri = scope[prefix] if prefix else default
    return f"{{{uri}}}{local}" if uri else local


def _with(scope: Scope, prefix: str | None, uri: str | None) -> Scope:
    return {own: each for own, each in (scope | {prefix: uri}).items() if each}


def _fits(node: Node, encoding: str) -> bool:
    return node.source.encode(encoding, "replace").decode(encoding) == node.source
