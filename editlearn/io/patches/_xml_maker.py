"""Writing an XML patch (RFC 5261), which can add, remove and replace, but not move or rename.

Selectors count in the old document. So an element is edited after those within it, and its
children from the last to the first. They also name old values, so that another document is refused.
An empty addition at the start does so for prose with elements in it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from ...trees._chain import heaviest_chain
from ...trees._tree import Tree
from ...trees.formats._xml import keeps_space
from ._xml_text import XML, Node, Scope


class _Pair(NamedTuple):
    old: Node
    new: Node
    path: str
    in_prose: bool  # whether a space at an end could part two words
    preserve: bool


def make(old: Node, new: Node, trees: tuple[Tree, Tree], partners: list[int]) -> str:
    """Write a patch that keeps the elements that a mapping keeps in place."""
    ours, theirs = map(_elements, (old, new), trees)
    maker = _Maker({node: theirs.get(partners[k]) for k, node in ours.items()})
    a, b = ours[0], theirs[0]
    if a.name != b.name:
        groups = [[_line("replace", maker.step(a, 0, a), str(b.moved(XML)))]]
    else:
        groups, pending = [], [_Pair(a, b, maker.step(a, 0, b), False, False)]
        while pending:
            groups.append([*maker.edits(pending.pop(), pending)])
    groups.append(maker.checks)
    scope = "".join(f" xmlns:{p}={quoteattr(uri)}" for p, uri in maker.scope.items() if p != "xml")
    return f"<diff{scope}>\n{''.join(line for group in groups[::-1] for line in group)}</diff>\n"


def _elements(document: Node, tree: Tree) -> dict[int, Node]:
    places = (k for k, label in enumerate(tree.labels) if not str(label).startswith(('"', "@")))
    return dict(zip(places, (n for n in document.walk() if n.kind == "element"), strict=True))


class _Maker:
    def __init__(self, partners: dict[Node, Node | None]) -> None:
        self.partners, self.scope, self.checks = partners, dict(XML), list[str]()

    def name(self, name: str, scope: Scope) -> str:
        """Spell a name for a selector."""
        uri, _, local = name.removeprefix("{").rpartition("}")
        if not uri:
            return local
        if uri not in self.scope.values():
            own = [prefix for prefix in scope if scope[prefix] == uri and prefix]
            spare = next(f"n{k or ''}" for k in count() if f"n{k or ''}" not in self.scope)
            self.scope[own[0] if own and own[0] not in self.scope else spare] = uri
        return next(f"{prefix}:{local}" for prefix in self.scope if self.scope[prefix] == uri)

    def step(self, node: Node, rank: int, partner: Node) -> str:
        """Select an element by its rank, and check an attribute or a field that does not change."""
        same = (k for k, value in node.attributes.items() if partner.attributes.get(k) == value)
        key = next(same, None)
        check = _equals(f"@{self.name(key, node.scope)}", node.attributes[key]) if key else ""
        if rank and not check:
            kept = (
                self.stay(node, partner)
                if partner is not node
                else enumerate(range(len(node.children)))
            )
            pairs = ((node.children[i], partner.children[j]) for i, j in kept)
            same_fields = (a for a, b in pairs if _same_text(a) and _same_text(a) == _same_text(b))
            if field := next(same_fields, None):
                check = _equals(self.name(field.name, field.scope), field.content)
        return f"/{self.name(node.name, node.scope)}{f'[{rank}]' * bool(rank)}{check}"

    def stay(self, a: Node, b: Node) -> list[tuple[int, int]]:
        """Return the places of the child elements that are kept."""
        places = {child: j for j, child in enumerate(b.children)}
        return heaviest_chain(
            (i, places[partner], 1)
            for i, child in enumerate(a.children)
            if (partner := self.partners.get(child)) in places and partner.name == child.name
        )

    def edits(self, pair: _Pair, pending: list[_Pair]) -> Iterator[str]:
        """Yield the operations on one element, and queue its children that stay."""
        a, b, path = pair[:3]
        stay = self.stay(a, b)
        kept, ranks, paths = dict(stay), Counter[str](), []
        for i, child in enumerate(a.children):
            ranks[kind := child.kind + child.name] += 1
            if child.kind == "element":
                partner = b.children[kept[i]] if i in kept else child
                paths.append(path + self.step(child, ranks[kind], partner))
            else:
                paths.append(f"{path}/text()[{ranks[kind]}]")

        preserve = keeps_space(b.attributes, pair.preserve)
        has_words = any(not _is_blank(text) for each in (a, b) for text in each.of_kind("text"))
        is_prose = preserve or pair.in_prose or has_words
        pending += (
            _Pair(a.children[i], b.children[j], paths[i], is_prose, preserve) for i, j in stay
        )
        ends = [(-1, -1), *stay, (len(a.children), len(b.children))]
        lines = list[str]()
        for (i, j), (i_end, j_end) in reversed([*pairwise(ends)]):
            olds, news = range(i + 1, i_end), b.children[j + 1 : j_end]
            after = (paths[i], "after") if i >= 0 else (path, "prepend")
            if is_prose:
                lines += _prose(pair._replace(preserve=preserve), paths, olds, news, after)
            else:
                lines += _fields(a, paths, olds, news, after)
        if lines and has_words and a.of_kind("element"):
            self.checks.append(_line("add", path + _equals(".", a.content)))
        yield from lines
        yield from self._attributes(a, b, path)

    def _attributes(self, a: Node, b: Node, path: str) -> Iterator[str]:
        prefixes = {value.partition(":")[0] for value in b.attributes.values() if ":" in value}
        for prefix in sorted(
            p for p in prefixes if p in b.scope and p not in a.scope
        ):  # as in type="t:mine"
            yield _line("add", path, str(Node.text(b.scope[prefix])), type=f"namespace::{prefix}")
        for key in a.attributes | b.attributes:
            if (old := a.attributes.get(key)) == (new := b.attributes.get(key)):
                continue
            name, value = f"@{self.name(key, a.scope | b.scope)}", str(Node.text(new or ""))
            if old is None:
                yield _line("add", path, value, type=name)
            else:
                selector = f"{path}{_equals(name, old)}/{name}"
                yield _line("remove" if new is None else "replace", selector, value)


def _fields(
    parent: Node, paths: list[str], olds: range, news: list[Node], after: tuple[str, str]
) -> Iterator[str]:
    """Exchange elements, each with the space that indents it."""
    for i in reversed(olds):
        if (child := parent.children[i]).kind == "element":
            space = {"ws": "before"} if i and parent.children[i - 1].kind == "text" else {}
            yield _line("remove", paths[i] + _same_text(child), **space)
    indents = ("", *(str(node.moved(XML)) if node.kind == "text" else "" for node in news))
    if added := "".join(
        indent + str(node.moved(XML))
        for indent, node in zip(indents, news, strict=False)
        if node.kind == "element"
    ):
        is_tight = not any(parent.children[i].kind == "text" for i in olds)
        yield _line("add", after[0], added + indents[-1] * is_tight, pos=after[1])


def _prose(
    pair: _Pair, paths: list[str], olds: range, news: list[Node], after: tuple[str, str]
) -> Iterator[str]:
    """Exchange texts and elements, and leave the comments."""
    children = pair.old.children
    texts, elements = ([i for i in olds if children[i].kind == k] for k in ("text", "element"))
    news = [node for node in news if node.kind in ("text", "element")]
    selectors = [paths[i] for i in texts[::-1]]
    if texts and (check := _same_text(pair.old)):
        selectors[0] = pair.path + check + selectors[0].removeprefix(pair.path)
    added = "".join(str(node.moved(XML)) for node in news)
    if not elements and all(node.kind == "text" for node in news):
        old, new = ("".join(n.value for n in ns) for ns in ([children[i] for i in texts], news))
        if not pair.preserve:
            is_field = not pair.in_prose and len(olds) == len(children)
            old, new = (re.sub("[ \t\r\n]+", " ", t).strip(" " * is_field) for t in (old, new))
        if old == new:
            return
        if len(texts) == 1 and added:
            yield _line("replace", selectors[0], added)
            return
    selectors += (paths[i] + _same_text(children[i]) for i in elements[::-1])
    yield from (_line("remove", selector) for selector in selectors)
    if added:
        yield _line("add", after[0], added, pos=after[1])


def _is_blank(text: Node) -> bool:
    return not text.value.strip(" \t\r\n")


def _same_text(element: Node) -> str:
    """Return a condition on an element's text, if that is all that it has."""
    is_plain = element.children and not element.of_kind("element")
    return _equals(".", element.content) if is_plain else ""


def _equals(name: str, value: str) -> str:
    quote = '"' if "'" in value else "'"
    return "" if quote in value else f"[{name}={quote}{value}{quote}]"


def _line(op: str, selector: str, content: str = "", **attributes: str) -> str:
    start = "".join(f" {k}={quoteattr(v)}" for k, v in ({"sel": selector} | attributes).items())
    return f"  <{op}{start}>{content}</{op}>\n" if content else f"  <{op}{start}/>\n"
