"""An XML document that can be edited, and written back with all else as it was typed.

lxml gives the names and values, but would write quotes, references and line ends in its own way.
So each node also keeps its piece of the source.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from ...core._errors import InputError
from ...trees.formats._xml import parse_xml

Scope = dict[str | None, str]  # the namespace of each prefix

XML: Scope = {"xml": "http://www.w3.org/XML/1998/namespace"}

_QUOTED = r""""[^"]*+"|'[^']*+'"""
_TOKEN = re.compile(
    rf"(?P<text>(?:[^<]++|<!\[CDATA\[.*?\]\]>)++)|(?P<comment><!--.*?-->)"
    rf"|(?P<other><\?xml\s.*?\?>|<!DOCTYPE(?:{_QUOTED}|[^\[>])*+"
    rf"(?:\[(?:<!--.*?-->|<\?.*?\?>|{_QUOTED}|[^\]])*+\]\s*)?>)"
    rf"|<\?(?P<pi>[^\s?]+).*?\?>|(?P<end></[^>]*>)|(?P<element><(?:{_QUOTED}|[^>])*+>)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"\s+([^\s=]+)\s*=\s*({_QUOTED})")


@dataclass(eq=False)
class Node:
    """An element, text, comment or processing instruction ("pi"), or some "other" markup."""

    kind: str
    source: str  # of an element, its start tag
    name: str = ""  # with its namespace in braces
    value: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    scope: Scope = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)
    end: str = ""

    @classmethod
    def parse(cls, source: str | bytes, huge: bool) -> tuple[Node, str]:
        """Return the node that holds a whole document, and the document's encoding."""
        root = parse_xml(source, huge)
        is_wide = source[:2] in (b"\xff\xfe", b"\xfe\xff")  # and then it need declare nothing
        encoding = "utf-16" if is_wide else root.getroottree().docinfo.encoding
        text = source if isinstance(source, str) else source.decode(encoding)
        tokens, parsed = [*_TOKEN.finditer(text)], [*root.iter()]
        if sum(token.lastgroup == "element" for token in tokens) != root.xpath("count(//*)"):
            raise InputError("an entity holds elements. Expand it first, as xmllint --noent does.")
        following, value = iter(parsed), ""
        path: list[tuple[Node, Any]] = [(cls("other", "", scope=XML), None)]
        for token in tokens:
            kind, siblings = str(token.lastgroup), path[-1][0].children
            if kind == "end":
                node, element = path.pop()
                node.end, value = token[0], element.tail
            elif kind == "element":
                element = next(following)
                scope = XML | {prefix: uri for prefix, uri in element.nsmap.items() if uri}
                siblings.append(cls(kind, token[0], element.tag, "", {**element.attrib}, scope))
                is_empty = token[0].endswith("/>")
                path += [(siblings[-1], element)] * (not is_empty)
                value = element.tail if is_empty else element.text
            elif kind == "text":
                siblings.append(cls(kind if value else "other", token[0], value=value or ""))
            else:
                siblings.append(cls(kind, token[0], token["pi"] or ""))
                value = next(following).tail if path[1:] else ""
        return path[0][0], encoding

    @classmethod
    def text(cls, value: str, newline: str = "\n") -> Node:
        """Make a text."""
        return cls("text", escape(value, {"\r": "&#13;", "\n": newline}), value=value)

    def of_kind(self, kind: str) -> list[Node]:
        """Return some of the children."""
        return [child for child in self.children if child.kind == kind]

    def walk(self) -> Iterator[Node]:
        """Yield the node and its descendants, in document order."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)

    @property
    def content(self) -> str:
        """All the text within."""
        return "".join(node.value for node in self.walk())

    def set(self, name: str, value: str | None, prefixes: Scope) -> None:
        """Change, add or with None remove an attribute, in the text of the start tag."""
        if value is None:
            del self.attributes[name]
        else:
            self.attributes[name] = value
        for found in _ATTRIBUTE.finditer(self.source):
            if found[1].partition(":")[0] != "xmlns" and expand(found[1], self.scope) == name:
                start, stop = found.span(0 if value is None else 2)
                new = "" if value is None else quoteattr(value)
                if found[2][0] == "'" and new.startswith('"'):
                    new = "'" + new[1:-1].replace("'", "&apos;") + "'"
                self.source = self.source[:start] + new + self.source[stop:]
                return
        if value is None:
            raise InputError(f"the attribute {name} comes from the DTD, and cannot be removed.")
        self._append(f" {self._spell(name, prefixes, is_attribute=True)}={quoteattr(value)}")

    def declare(self, prefix: str | None, uri: str) -> None:
        """Add a namespace to the start tag."""
        self.scope = self.scope | {prefix: uri}
        self._append(f" xmlns{f':{prefix}' if prefix else ''}={quoteattr(uri)}")

    def _append(self, text: str) -> None:
        start = self.source.rstrip("/>").rstrip()
        self.source = start + text + self.source[len(start) :]

    def _spell(self, name: str, prefixes: Scope, *, is_attribute: bool) -> str:
        """Write a name with a prefix that is in scope, or else declare the one that it had."""
        uri, _, local = name.removeprefix("{").rpartition("}")
        scopes = [
            [p for p, own in scope.items() if own == uri and (p or not is_attribute)]
            for scope in (self.scope, prefixes)
        ]
        if not uri:
            if self.scope.get(None) and not is_attribute:
                self.declare(None, "")
            return local
        if scopes[0]:
            prefix = next((p for p in scopes[1] if p in scopes[0]), scopes[0][0])
        else:
            prefix = scopes[1][0]
            if prefix and prefix in self.scope:
                prefix = next(f"ns{k}" for k in count() if f"ns{k}" not in self.scope)
            self.declare(prefix, uri)
        return f"{prefix}:{local}" if prefix else local

    def moved(self, scope: Scope, newline: str = "\n") -> Node:
        """Return a copy that means the same where these namespaces are in scope."""
        top = Node("other", "", scope=scope)
        pending = [(self, top)]
        while pending:
            old, parent = pending.pop()
            if old.kind == "element":
                new = Node("element", "</>", old.name, scope=parent.scope)
                for prefix in sorted(old.scope.keys() - {None} - new.scope.keys(), key=str):
                    if any(value.startswith(f"{prefix}:") for value in old.attributes.values()):
                        new.declare(prefix, old.scope[prefix])  # as in xsi:type="xs:int"
                name = new._spell(old.name, old.scope, is_attribute=False)
                new.source = f"<{name}{new.source[1:]}"
                for key, value in old.attributes.items():
                    new.set(key, value, old.scope)
            elif old.kind == "text":
                new = Node.text(old.value, newline)
            else:
                new = replace(old)
            parent.children.append(new)
            pending += ((child, new) for child in reversed(old.children))
        return top.children[0]

    def __str__(self) -> str:
        pieces, pending = [], list[str | Node]([self])
        while pending:
            if isinstance(node := pending.pop(), str):
                pieces.append(node)
                continue
            start, end = node.source, node.end
            if node.kind == "element" and node.children and not end:  # it was empty
                start, end = f"{start[:-2]}>", f"</{start[1:-2].split()[0]}>"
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
