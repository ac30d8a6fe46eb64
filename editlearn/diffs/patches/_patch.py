"""Making and applying a patch, in the standard of the document's format."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from ..._errors import InputError
from ...core._script import EditScript
from ...io.readers._formats import is_markup
from ...trees._flat import ParseError
from ...trees.formats._xml import parse_xml
from .._document import TreeDocument
from ._check import canonical_json, canonical_xml
from ._json_apply import JsonDocument
from ._json_maker import make_json
from ._xml_apply import XmlDocument
from ._xml_maker import make_xml


def make_patch(
    old: TreeDocument, new: TreeDocument, script: EditScript, keys: Collection[str]
) -> bytes:
    """Return a patch that follows the script of two whole documents, once it has been tried."""
    versions, partners = (old.version, new.version), [-1] * len(old.item)
    for step in script:
        if step.source_index is not None and step.target_index is not None:
            partners[step.source_index] = step.target_index
    huge = old.schema.hints.huge
    source = old.source.encode() if isinstance(old.source, str) else old.source
    with _about("No patch can be made"):
        if old.format == "json":
            patch = make_json(str(old.source), str(new.source), versions, partners, keys).encode()
            result = apply_patch(source, patch, ("A", "the patch"), huge).decode()
            try:
                is_right = canonical_json(result) == canonical_json(str(new.source))
            except RecursionError:
                raise InputError("the document is too deep for a patch to be checked.") from None
        else:
            a, b = XmlDocument(old.source, huge), XmlDocument(new.source, huge)
            patch = make_xml(a, b, versions, partners, keys).encode()
            result = _applied(XmlDocument(old.source, huge), patch, ("A", "the patch"))
            is_right = canonical_xml(result, huge) == canonical_xml(new.source, huge)
        if not is_right:
            raise InputError("the one that was tried did not give B. Copy B in place of A.")
    return patch


def apply_patch(data: bytes, patch: bytes, names: tuple[str, str], huge: bool) -> bytes:
    """Return a document with all of a patch applied, in the encoding that it had."""
    if is_markup(data) != is_markup(patch):
        xml, other = names if is_markup(data) else names[::-1]
        raise InputError(f"{xml} is XML, but {other} is not. XML takes XML, and JSON takes JSON.")
    if is_markup(data):
        with _about(names[0]):
            document = XmlDocument(data, huge)
        result = _applied(document, patch, names).encode(document.encoding, "xmlcharrefreplace")
        with _about(f"What {names[1]} would make of {names[0]}"):
            parse_xml(result, huge)
        return result
    with _about(names[0]):
        value = JsonDocument(data.decode(encoding := json.detect_encoding(data)))
    with _about(names[1]):
        operations = patch.decode(json.detect_encoding(patch))
    return _applied(value, operations, names).encode(encoding)


def _applied(document: Any, patch: str | bytes, names: tuple[str, str]) -> str:
    with _about(names[1]):
        operations = document.operations(patch)
    for number, operation in enumerate(operations, 1):
        with _about(f"Operation {number} of {names[1]} does not fit {names[0]}"):
            document.apply(operation)
    return str(document)


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except ParseError as error:
        raise error.within(subject) from None
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    except UnicodeError as error:
        raise InputError(f"{subject}: {error}. Save it as UTF-8.") from None
