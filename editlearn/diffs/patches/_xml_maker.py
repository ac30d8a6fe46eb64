"""Writing an XML patch (RFC 5261), which can add, remove and replace, but not move.

Each operation is applied as it is written, so that the next one names what it will really find.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any
from xml.sax.saxutils import quoteattr

from ..._errors import InputError
from ...trees._chain import heaviest_chain
from ...trees.formats._faithful import bindings, is_indentation, mentioned, plain_doctype
from ...trees.formats._xml import BLANKS
from .._kinds import COMMENT, ELEMENT
from .._version import Version
from ._xml_apply import Guard, XmlDocument, own_text
from ._xml_index import DIGEST, OWN_TEXT, Column, key_before
from ._xml_names import Namer, Selector, quotable
from ._xml_selectors import NAMESPACE, Target
from ._xml_text import Node, Scope

_MARKUP = "other", "doctype"  # which no patch can name


def make_xml(
    old: XmlDocument,
    new: XmlDocument,
    versions: tuple[Version, Version],
    partners: list[int],
    keys: Collection[str],
) -> str:
    """Write a patch that keeps what a mapping keeps in place. It changes `old` into `new`."""
    doctypes = (
        [plain_doctype(d.source) for d in each.top.of_kind("doctype")] for each in (old, new)
    )
    if next(doctypes) != next(doctypes):
        raise InputError("the DOCTYPE differs, and XML patches cannot change it. Edit it first.")
    ours, theirs = map(_solids, (old.top, new.top), versions)
    sizes = versions[0].sizes
    kept = {node: (theirs.get(partners[k]), len(sizes) + sizes[k]) for k, node in ours.items()}
    maker = _XmlMaker(old, new, kept, keys)
    pending = [(old.top, new.top)]
    while pending:
        pending += reversed([*maker.edit(*pending.pop())])
    scope = maker.namer.scope
    declared = "".join(f" xmlns:{p}={quoteattr(uri)}" for p, uri in scope.items() if p != "xml")
    return f"<diff{declared}>\n{''.join(maker.lines())}</diff>\n"


def _solids(top: Node, version: Version) -> dict[int, Node]:
    """Return the element, comment or instruction that each such node of a tree stands for."""
    kinds = map(version.kind, range(len(version.sizes)))
    places = (k for k, kind in enumerate(kinds) if kind in (ELEMENT, COMMENT) or kind[0] == "?")
    nodes = (node for node in top.walk() if node.kind in ("element", "comment", "pi"))
    return dict(zip(places, nodes, strict=True))


class _XmlMaker:
    def __init__(
        self,
        old: XmlDocument,
        new: XmlDocument,
        kept: dict[Node, tuple[Node | None, int]],
        keys: Collection[str],
    ) -> None:
        self.document, self.theirs, self.kept = old, new.lookup, kept
        self.namer = Namer(old.top, new.top, old.lookup, keys, {k: v[0] for k, v in kept.items()})
        self.awaited: dict[str, Any] = {}  # a part of the next guard
        self.operations: list[tuple[Node, Guard]] = []

    def lines(self) -> Iterator[str]:
        """Write the operations, now that all the prefixes of the patch are known."""
        for operation, guard in self.operations:
            start = "".join(f" {k}={quoteattr(v)}" for k, v in operation.attributes.items())
            content = "".join(str(node.copy(self.namer.scope)) for node in operation.children)
            rest = f">{content}</{operation.name}>" if content else "/>"
            if str(guard):
                yield f"  {guard}\n"
            yield f"  <{operation.name}{start}{rest}\n"

    def emit(
        self,
        op: str,
        selector: Selector,
        content: list[Node] | None = None,
        guard: dict[str, Any] | None = None,
        **attributes: str,
    ) -> None:
        attributes = {"sel": selector.path} | {k: v for k, v in attributes.items() if v}
        operation = Node("element", "", op, "", attributes, self.namer.scope, content or [])
        self.operations.append((operation, Guard(selector.pins, **(guard or {}), **self.awaited)))
        self.awaited = {}
        self.document.apply(self.operations[-1])

    def was(self, node: Node, part: str = "") -> dict[str, Any]:
        return {"was": self.document.digest(Target(node, part))}

    def edit(self, a: Node, b: Node) -> Iterator[tuple[Node, Node]]:
        """Change one node, and yield the pairs of its children that stay."""
        is_document = a.parent is None
        if not is_document:
            if self.document.lookup.digest(a) == self.theirs.digest(b):
                return
            if a.kind == "element" and a.owner.parent and (step := self.step(a.owner, b)):
                owner = self.namer.selector(a.owner)  # it gets another name or key
                self.awaited = {"absent": (f"{owner.path}/{step}", owner.pins)}
            if a.kind != "element" or not self.rename(a, b) or not self.declare(a, b):
                self.emit("replace", self.namer.selector(a), [b], self.was(a))
                return
            self.attributes(a, b)
        ours, theirs = a.solids, b.solids
        stay = self.stay(ours, theirs, is_document=is_document)
        ends = [(-1, -1), *stay, (len(ours), len(theirs))]
        places = {node: k for k, node in enumerate(b.children)}
        bounds = [-1, *(places[theirs[j]] for _, j in stay), len(b.children)]
        gaps = [
            (ours[i + 1 : i_end], [n for n in b.children[low + 1 : high] if n.kind not in _MARKUP])
            for ((i, _), (i_end, _)), (low, high) in zip(
                pairwise(ends), pairwise(bounds), strict=True
            )
        ]
        is_indented = is_document or b.is_indented
        for gone, wanted in gaps:
            for node in reversed(gone):  # a value before the key that names it
                self.remove(node, wanted, is_last=node is gone[0])
        anchors = [None, *(ours[i] for i, _ in stay), None]
        texts = _texts_after(a)
        for (before, after), (_, wanted) in zip(pairwise(anchors), gaps, strict=True):
            self.fill(a, b, (before, after), texts.get(before), wanted, is_indented=is_indented)
        yield from ((ours[i], theirs[j]) for i, j in stay)

    def stay(self, ours: list[Node], theirs: list[Node], *, is_document: bool) -> list[Any]:
        """Return the places of the children that are kept."""
        places, pairs = {node: j for j, node in enumerate(theirs)}, []
        for i, node in enumerate(ours):
            partner, weight = self.kept[node]
            if is_document and node.kind == "element":  # there is no document without a root
                partner = next(each for each in theirs if each.kind == "element")
                pairs.append((i, places[partner], weight * len(ours) * 2))
            elif partner in places and partner.kind == node.kind:
                pairs.append((i, places[partner], weight))
        return heaviest_chain(pairs)

    def rename(self, a: Node, b: Node) -> bool:
        """Give `a` the name of `b`, unless that is in another namespace."""
        (ours, _, _), (theirs, _, local) = a.name.rpartition("}"), b.name.rpartition("}")
        if a.name != b.name and ours == theirs:
            renamed = a.copy(a.owner.scope)
            renamed.rename(local)
            # With no key and no children, it is nothing but its content.
            is_known = a.solids or self.namer.identity(a).is_key
            guard = {"rename": True} | ({} if is_known else self.was(a))
            self.emit("replace", self.namer.selector(a), [renamed], guard)
        return ours == theirs

    def declare(self, a: Node, b: Node) -> bool:
        """Bind the prefixes that `b` needs, unless that would change names within `a`."""
        if a.scope == b.scope:
            return True
        elements = [node for node in b.walk() if node.kind == "element"]
        used = {p for e in elements for k, value in e.values() for p in mentioned(value, e.name, k)}
        changes: dict[str | None, str | None] = {}
        for prefix in a.scope | b.scope:
            if (uri := b.scope.get(prefix)) == a.scope.get(prefix):
                continue
            is_new = prefix and prefix not in a.scope and uri not in a.scope.values()
            if prefix in used or (is_new and any(e.spells(prefix) for e in elements)):
                changes[prefix] = uri
        ours = [node for node in a.walk() if node.kind == "element"]
        for prefix, uri in changes.items():
            if prefix is None or (uri is None and prefix not in a.declarations()):
                return False
            if prefix in a.scope and any(node.spells(prefix) for node in ours):
                return False
        for prefix, uri in changes.items():
            selector, content = self.namer.selector(a), [Node.text(uri)] if uri else []
            if prefix in a.declarations():
                path = f"{selector.path}/{NAMESPACE}{prefix}"
                op, guard = "replace" if uri else "remove", self.was(a, f"{NAMESPACE}{prefix}")
                self.emit(op, selector._replace(path=path), content, guard)
            else:
                self.emit("add", selector, content, {"new": []}, type=f"{NAMESPACE}{prefix}")
        return True

    def attributes(self, a: Node, b: Node) -> None:
        for key in a.attributes | b.attributes:
            if (old := a.attributes.get(key)) == (new := b.attributes.get(key)):
                continue
            field, content = f"@{key}", [Node.text(new)] if new else []
            name = self.namer.name(field, a.scope | b.scope)
            guard = _uses(bindings(new or "", b.scope, b.name, key))
            if old is None:
                self.emit("add", self.namer.selector(a), content, guard | {"new": []}, type=name)
                continue
            is_stated = field in quotable(a)
            selector = self.namer.selector(a, {field: old} if is_stated else None)
            guard |= {} if is_stated else self.was(a, field)
            selector = selector._replace(path=f"{selector.path}/{name}")
            self.emit("remove" if new is None else "replace", selector, content, guard)

    def remove(self, node: Node, wanted: list[Node], *, is_last: bool) -> None:
        """Remove a node with the space that indents it, so that what is left is like `wanted`."""
        siblings, spaces = node.owner.children, ""
        place = siblings.index(node)
        before, after = (
            siblings[k] if 0 <= k < len(siblings) and siblings[k].is_blank else None
            for k in (place - 1, place + 1)
        )
        if before and after:
            first, last = (wanted[0].value, wanted[-1].value) if wanted else ("", "")
            spaces = "after" if before.value == first and after.value != last else "before"
            spaces = "both" if is_last and not wanted else spaces
        elif not wanted and (before or after):
            spaces = "before" if before else "after"
        self.emit("remove", self.namer.selector(node), None, self.was(node), ws=spaces)

    def fill(
        self,
        a: Node,
        b: Node,
        ends: tuple[Node | None, Node | None],
        text: Node | None,
        wanted: list[Node],
        *,
        is_indented: bool,
    ) -> None:
        """Turn the text between two children that stay, if there is any, into some nodes."""
        now = text.value if text else ""

        def serves(value: str) -> bool:
            is_layout = all(not each or is_indentation(each) for each in (now, value))
            return now == value or (is_indented and is_layout)

        first = wanted[0].value if wanted else ""
        last = wanted[-1].value if wanted else ""
        if all(node.kind == "text" for node in wanted):
            if serves(first):
                return
            if text:
                self.retype(a, b, text, wanted)
                return
        # What is there can stay after what is added, or before it.
        ways = {}
        if serves(last) or last.endswith(now):
            rest = last.removesuffix(now) if last.endswith(now) else ""
            ways["after"] = [*wanted[: -1 if last else None], *_text(rest)] if now else wanted
        if serves(first) or first.startswith(now):
            rest = first.removeprefix(now) if first.startswith(now) else ""
            ways["before"] = [*_text(rest), *wanted[bool(first) :]] if now else wanted
        if not ways:
            assert text is not None
            self.retype(a, b, text, wanted[-1:] if last else [])
            ways["after"] = wanted[: -1 if last else None]
        self.add(a, b, ends, ways)

    def retype(self, a: Node, b: Node, text: Node, wanted: list[Node]) -> None:
        """Replace or remove a text."""
        if OWN_TEXT in quotable(a):
            selector = self.namer.selector(a, {OWN_TEXT: text.value})
            selector = selector._replace(path=f"{selector.path}/text()")
        else:
            selector = self.namer.selector(text)
        guard = _uses(bindings(wanted[0].value, b.scope)) if wanted else {}
        self.emit("replace" if wanted else "remove", selector, wanted, guard)

    def add(
        self, a: Node, b: Node, ends: tuple[Node | None, Node | None], ways: dict[str, list[Node]]
    ) -> None:
        """Add nodes beside the neighbour that is surest to be found again."""
        options = []
        for side, content in ways.items():
            anchor = ends[side == "before"]
            if anchor or a.parent:
                position = side if anchor else {"after": "prepend", "before": ""}[side]
                options.append((self.namer.selector(anchor or a), position, anchor, content))
        selector, position, anchor, content = min(
            options, key=lambda o: (len(o[0].pins), o[0].frailty)
        )
        had, signs = Counter[str](), list[str | int | None]()
        for node in content:
            if node.kind != "text":
                signs.append(self.sign(a, node, had))
        guard: dict[str, Any] = {"new": signs}
        words = "".join(node.value for node in content)
        if anchor and (other := ends[position == "after"]) and signs and not words.strip(BLANKS):
            guard["beside"] = self.namer.selector(other)[:2]
        if words.strip(BLANKS) or not signs:
            place = a.children.index(anchor) + (position == "after") if anchor else 0
            place = len(a.children) if not position else place
            guard |= {"text": [own_text(a), own_text(a, words, place)]}
            guard |= _uses(bindings(words, b.scope))
        self.emit("add", selector, content, guard, pos=position)

    def step(self, parent: Node, node: Node) -> str | None:
        """Return the step that selects a node of the new version, if it selects nothing yet."""
        conditions, is_key, _, is_alone = self.namer.identity(node, self.theirs)
        conditions = conditions if is_key else {}
        if (is_key or is_alone) and not any(
            self.document.lookup.fitting(parent, node.name, conditions)
        ):
            return self.namer.step(node, conditions)
        return None

    def sign(self, parent: Node, node: Node, had: Counter[str]) -> str | int | None:
        """Return what `Guard.new` says of a node. `had` counts those that are added with it."""
        lookup = self.document.lookup
        if (key := key_before(node)) and self.step(parent, key):
            return None
        if step := self.step(parent, node):
            return step
        digest = self.theirs.digest(node)
        earlier = had[digest]
        had[digest] += 1
        return len(lookup.having(parent, Column(node.kind, node.name, DIGEST), digest)) + earlier


def _texts_after(parent: Node) -> dict[Node | None, Node]:
    """Return the text that follows each child that is none, and under None the first."""
    found: dict[Node | None, Node] = {}
    last = None
    for child in parent.children:
        if child.kind == "text":
            found[last] = child
        elif child.kind not in _MARKUP:
            last = child
    return found


def _text(value: str) -> list[Node]:
    return [Node.text(value)] if value else []


def _uses(scope: Scope) -> dict[str, Any]:
    return {"uses": {prefix or "": uri for prefix, uri in scope.items()}}
