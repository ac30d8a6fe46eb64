"""Making and applying a patch, in the standard of the document's format."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...core._errors import InputError
from ...core._script import EditScript
from ...trees._flat import ParseError
from ...trees._tree import Tree
from ...trees.formats._xml import parse_xml
from ..readers._document import TreeDocument
from ..readers._signatures import is_markup
from . import _json, _xml, _xml_maker
from ._xml_text import Node


def make_patch(old: TreeDocument, new: TreeDocument, script: EditScript, huge: bool) -> bytes:
    """Return a patch that gives the whole of `new`, whatever the script was told to ignore."""
    trees, partners = (old.item, new.item), [-1] * len(old.item)
    for step in script:
        if step.source_index is not None and step.target_index is not None:
            partners[step.source_index] = step.target_index
    if old.format == "json":
        return _json.make(str(old.source), str(new.source), trees, partners).encode()
    with _about("No patch can be made"):
        a, b = (Node.parse(each.source, huge)[0] for each in (old, new))
        patch = _xml_maker.make(a, b, trees, partners).encode()
        document = _xml.Document(old.source, huge)
        for operation in document.operations(patch):
            document.apply(operation)
        if Tree.from_xml(str(document), huge=huge) != Tree.from_xml(new.source, huge=huge):
            raise InputError("the DTDs differ in their defaults, and a patch cannot change a DTD.")
    return patch


def apply_patch(data: bytes, patch: bytes, names: tuple[str, str], huge: bool) -> bytes:
    """Return a document with all of a patch applied, in the encoding that it had."""
    if is_markup(data) != is_markup(patch):
        xml, other = names if is_markup(data) else names[::-1]
        raise InputError(f"{xml} is XML, but {other} is not. XML takes XML, and JSON takes JSON.")
    document: Any
    if is_markup(data):
        with _about(names[0]):
            document = _xml.Document(data, huge)
        encoding, errors = document.encoding, "xmlcharrefreplace"
    else:
        encoding, errors = json.detect_encoding(data), "strict"
        with _about(names[0]):
            document = _json.Document(data.decode(encoding))
    with _about(names[1]):
        text = patch if is_markup(patch) else patch.decode(json.detect_encoding(patch))
        operations = document.operations(text)
    for number, operation in enumerate(operations, 1):
        with _about(f"Operation {number} of {names[1]} does not fit {names[0]}"):
            document.apply(operation)
    result = str(document).encode(encoding, errors)
    if is_markup(data):
        with _about(f"What {names[1]} would make of {names[0]}"):
            parse_xml(result, huge)
    return result


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        raise error.within(subject) from None
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{subject}: {error}. Save it as UTF-8.") from None
