"""Lineages as reference databases write them, read as names joined by ";"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from ..._errors import InputError, brief
from ...runtime._advice import option
from ._file import Row
from ._schema import Schema

_SINTAX = re.compile(r"(?:(?:^|[;\s])tax=|^(?=[a-z]:[^,;]*(?:,[a-z]:|;?$)))([^;]*)")
_RANK = r"(?:[a-z]{1,2}|D_\d+)__"  # of QIIME, Greengenes, GTDB and UNITE
_PREFIXED = re.compile(rf"(?:^|[\s|;])({_RANK}.*?)(?:\s+\[\w+=.*)?$")
_DECORATION = re.compile(rf"^(?:[a-z]:|{_RANK})|\(\d+\)$|\"")  # mothur adds a support in brackets


def lineage_in(text: str, is_header: bool) -> str:
    """Return the lineage in a label, or in a header that also has an id; or else ""."""
    if found := _SINTAX.search(text):
        names = re.split(r",\s*(?=[a-z]:)", found[1])
    elif found := _PREFIXED.search(text):
        names = re.split(rf";|\|(?={_RANK})", found[1])
    else:  # SILVA's follows the id, and DADA2's is the whole header
        first, *rest = text.split(maxsplit=1) or [""]
        names = (rest[0] if is_header and rest and ";" not in first else text).split(";")
        if is_header and (len(names) < 2 or "=" in "".join(names)):
            return ""
    return ";".join(filter(None, (_DECORATION.sub("", name.strip()).strip() for name in names)))


def label_by_lineage(rows: Iterator[Row], schema: Schema) -> Iterator[Row]:
    """Respell each label as a lineage, or find one in the header of a row that has no label."""
    name, first = schema.name, list(islice(rows, 1))
    is_found = any(row.label is None and lineage_in(row.title or "", True) for row in first)
    if not (schema.hints.taxonomy or is_found):
        yield from chain(first, rows)
        return
    schema.has_lineages = True
    for row in chain(first, rows):
        if row.target is not None:
            raise InputError(f"{name} holds pairs. Leave out {option('taxonomy', True)}.")
        text = (row.title or row.id or "") if row.label is None else row.label
        if not (lineage := lineage_in(text, row.label is None)):
            raise InputError(
                f"{name}: there is no lineage in {brief(text or row.item)}. Write one as in "
                f"'id Bacteria;Firmicutes', give a table of them with {option('labels')}, or "
                "remove that record."
            )
        yield row._replace(label=lineage)
