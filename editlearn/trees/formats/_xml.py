"""XML documents as trees.

An element is labelled ``{namespace}name``, an attribute ``@name=value`` and text ``"text"``, so
that no two kinds can be confused. Attributes come first among the children, in sorted order.
Text is trimmed, so where its last word runs on across a tag, its label ends in ``+``.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import Any

from ...runtime._advice import option
from .._flat import Flat, ParseError, TooLargeDocument, check_nodes, grow

TEXT = re.compile(r'"(.*)"(\+?)', re.DOTALL)  # the words, and whether they run on
ATTRIBUTE = re.compile(r"@((?:\{[^}]*\})?[^=]+)=(.*)", re.DOTALL)

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
BLANKS = " \t\r\n"


def read_xml(source: str | bytes, *, attributes: bool, text: bool, huge: bool) -> Flat:
    """Parse a document."""
    root = parse_xml(source, huge, needs_text=text)
    has_entities = root.getroottree().docinfo.internalDTD is not None
    return flatten_element(root, attributes=attributes, text=text, has_entities=has_entities)


def flatten_element(
    root: Any,
    *,
    attributes: bool,
    text: bool,
    has_entities: bool = False,
    verbatim: Container[str] = (),
) -> Flat:
    """Flatten an element of lxml or ElementTree. Tags that are `verbatim` keep their spaces."""
    line = 0  # the furthest line known to have been reached; lxml gives lines for elements only
    count = 0  # of the nodes so far
    open_text = 0  # the latest text node, until a space or a break ends its last word
    run_on: list[int] = []

    def children(element: Any, preserve: bool) -> Iterator[Any]:
        nonlocal line, open_text
        line = _line(element) or line
        if attributes:
            yield from (((f"@{k}={v}", line), False) for k, v in sorted(element.attrib.items()))
        # An element of lxml.objectify would iterate over its siblings.
        inner = list(element.iterchildren() if hasattr(element, "iterchildren") else element)
        pieces = [element.text or "", *(child.tail or "" for child in inner)]
        # Between the elements of a record, as opposed to prose, white space is only layout.
        is_prose = text and any(piece.strip(BLANKS) for piece in pieces)
        run, start, has_child = "", 0, False
        for piece, child in zip(pieces, (*inner, None), strict=True):
            if not start and (rest := piece.lstrip(BLANKS)):
                start = line + piece.count("\n", 0, len(piece) - len(rest))
            run, line = run + piece, line + piece.count("\n")
            if child is not None and callable(child.tag):
                if child.tag.__name__ == "Entity":  # which its parser was told not to expand
                    run += child.text
                line += (child.text or "").count("\n")  # a comment does not end the text
                continue
            if text and run:
                if open_text and run[0] not in BLANKS:
                    run_on.append(open_text)
                open_text = 0 if preserve or run[-1] in BLANKS else count
                if words := run if preserve else re.sub(f"[{BLANKS}]+", " ", run).strip(" "):
                    yield (f'"{words}"', start or line), False
            elif not is_prose and has_child == (child is not None):
                open_text = 0  # between two fields, or in an empty element such as <br/>
            run, start, has_child = "", 0, True
            if child is not None:
                yield child, preserve

    def expand(item: tuple[Any, bool]) -> tuple[str, int, Any]:
        nonlocal count
        count += 1
        node, preserve = item
        if isinstance(node, tuple):
            return node[0], node[1], ()
        tag = tag_of(node, has_entities)
        preserve = keeps_space(node, preserve or tag in verbatim)
        return tag, _line(node) or line, children(node, preserve)

    flat = grow((root, False), expand)
    for node in run_on:
        flat.labels[node] = f"{flat.labels[node]}+"
    return flat


def tag_of(element: Any, has_entities: bool) -> str:
    """Return the name of an element, with its namespace in braces."""
    tag = str(element.tag)
    # libxml2 leaves an element that comes from an entity out of the default namespace.
    if has_entities and tag[0] != "{" and (namespace := element.nsmap.get(None)):
        return f"{{{namespace}}}{tag}"
    return tag


def keeps_space(element: Any, inherited: bool) -> bool:
    """Tell whether the white space of an element's text counts."""
    return element.get(_SPACE, "preserve" if inherited else "") == "preserve"


def _line(element: Any) -> int | None:
    return getattr(element, "sourceline", None)


def parse_xml(source: str | bytes, huge: bool, *, needs_text: bool = True) -> Any:
    """Return the root element of a document, without reaching any file or the network."""
    from lxml import etree

    asked: list[str] = []

    class StandIn(etree.Resolver):
        def resolve(self, url: str, public_id: str, context: Any) -> Any:
            asked.append(url)
            return self.resolve_string(_stand_in_dtd(source, needs_text), context)

    data = source.encode("utf-8", "surrogatepass") if isinstance(source, str) else source
    # Under "internal", lxml 6 also hides the document's own parameter entities. Without it, each
    # outer entity goes to the resolver, which opens nothing.
    has_parameters = re.search(rb"<!ENTITY\s+%", data.replace(b"\0", b""))
    parser = etree.XMLParser(
        # Text is already decoded, whatever encoding it declares.
        encoding="utf-8" if isinstance(source, str) else None,
        resolve_entities=True if has_parameters else "internal",
        attribute_defaults=True,  # for which the parser asks the resolver for the outer DTD
        collect_ids=False,
        no_network=True,
        recover=False,
        huge_tree=huge,
    )
    parser.resolvers.add(StandIn())
    # Counted beforehand, as lxml would hold them all before we saw one.
    check_nodes(data.count(b"<") - data.count(b"</") + data.count(b'="') + data.count(b"='"))
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise _explain(
            error.msg or "the document is empty", error.lineno, error.position[1], source
        ) from None
    for entry in parser.error_log.filter_from_errors():  # lxml looks only at the last entry
        raise _explain(entry.message, entry.line, entry.column, source)
    if len(asked) > bool(root.getroottree().docinfo.system_url):  # more than the outer DTD
        raise _explain("An entity stands for another file", 0, 0, source)
    return root


def decode_xml(source: str | bytes, root: Any) -> tuple[str, str]:
    """Return the text of a document that has been parsed, and its encoding."""
    is_wide = source[:2] in (b"\xff\xfe", b"\xfe\xff")  # and then it need declare nothing
    encoding = "utf-16" if is_wide else root.getroottree().docinfo.encoding
    try:
        return source if isinstance(source, str) else source.decode(encoding), encoding
    except (UnicodeError, LookupError) as error:
        raise ParseError(f"{error}. Save it as UTF-8.") from None


def _stand_in_dtd(source: str | bytes, needs_text: bool) -> str:
    """Define the entities of a DTD that we never open.

    Standard names, such as ``nbsp``, have their characters. Any other stands for its own name,
    unless the text is needed.
    """
    from html.entities import html5

    # Names are ASCII, in whatever encoding.
    text = source if isinstance(source, str) else source.replace(b"\0", b"").decode("latin-1")
    names = {*re.findall(r"&([A-Za-z_][\w.-]*+);", text, re.ASCII)}
    definitions = [" "]  # lxml would take an empty text for no answer
    for name in names - {"amp", "apos", "gt", "lt", "quot"}:
        if value := html5.get(f"{name};", "" if needs_text else f"&{name};"):
            codes = "".join(f"&#38;#{ord(character)};" for character in value)
            definitions.append(f'<!ENTITY {name} "{codes}">')
    return "".join(definitions)


def _explain(message: str, line: int, column: int, source: str | bytes) -> ParseError:
    cause = re.sub(
        r",? (use|try|see) (XML_PARSE_HUGE|xmlCtxt).*|, line \d+, column \d+$",
        "",
        message,
        flags=re.S,
    )
    if "HUGE" in message:
        advice = (
            f"XML may be 256 deep with texts of 10 MB, or 2,048 deep with {option('huge', True)}."
        )
    elif "ntity" in cause:
        advice = "Only entities that the document itself defines are expanded, within limits."
    elif isinstance(source, str) and "<" not in source:
        advice = "To read a file, pass a pathlib.Path."
    else:
        advice = "Correct the XML."
    is_limit = "HUGE" in message or re.search("amplification|nesting|reference loop", message)
    kind = TooLargeDocument if is_limit else ParseError
    return kind(f"{cause.strip().rstrip('.')}. {advice}", line, column)
