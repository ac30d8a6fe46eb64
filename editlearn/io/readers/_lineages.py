"""Lineages as reference databases write them, read as names joined by ";"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from ..._errors import InputError, brief
from ...runtime._advice import option
from ._collection import limit_rows
from ._file import Row
from ._ranks import PREFIXES, RANKS, joined, places_of, taxon
from ._schema import Schema

_RDP = re.compile(r"(?:^|\s)Lineage=(.*)")
_SINTAX = re.compile(r"(?:(?:^|[;\s])tax=|^(?=[a-z]:[^,;]*(?:,[a-z]:|;?$)))([^;]*)")
_RANK = r"(?:[a-z]{1,2}|D_\d+)__"  # of QIIME, Greengenes, GTDB and UNITE
_PREFIXED = re.compile(rf"(?:^|[\s|;])({_RANK}.*?)(?:\s+\[\w+=.*)?$")
_PREFIX = re.compile(r"\s*([a-z](?=:)|[a-z]{1,2}(?=__))")
_TOP = re.compile(r"(?i)root|cellular organisms|bacteria|archaea|eukary\w+|fungi|viruses")
_WORDS = re.compile(r"[^\W\d_][\w-]*(?: [\w-]+)?")


def label_by_lineage(rows: Iterator[Row], schema: Schema) -> Iterator[Row]:
    """Respell each label as a lineage, or find one in the header of a row that has no label."""
    first = list(islice(rows, 100))
    shown = sum(row.label is None and _shows_lineage(row.title or "") for row in first)
    is_found = 2 * shown >= len(first) > 0
    if not (schema.hints.taxonomy or is_found):
        yield from chain(first, rows)
        return
    schema.has_lineages = True
    whole = list(limit_rows(chain(first, rows), schema.name))  # as any may have another rank
    lineages = [_names_of(row, schema.name) for row in whole]
    ranked = {names: by_rank for names in {*lineages} if (by_rank := _by_rank(names))}
    ranks = {rank for by_rank in ranked.values() for rank in by_rank}
    places = places_of(ranks, any({"d", "k"} <= by_rank.keys() for by_rank in ranked.values()))
    labels = {names: joined(names) for names in {*lineages} - ranked.keys()}
    for names, by_rank in ranked.items():
        labels[names] = joined([*by_rank.values()], [places[rank] for rank in by_rank])
    for row, names in zip(whole, lineages, strict=True):
        yield row._replace(label=labels[names])


def _names_of(row: Row, file: str) -> tuple[str, ...]:
    if row.target is not None:
        raise InputError(f"{file} holds pairs. Leave out {option('taxonomy', True)}.")
    text = (row.title or row.id or "") if row.label is None else row.label
    names = _marked_names(text) or (_bare_names(text) if row.label is None else text.split(";"))
    if not any(re.sub(rf"^[a-z]:|^{_RANK}", "", name.strip()) for name in names):
        raise InputError(
            f"{file}: there is no lineage in {brief(text or row.item)}. Write one as in "
            f"'id Bacteria;Firmicutes', give a table of them with {option('labels')}, or "
            "remove that record."
        )
    return tuple(names)


def _marked_names(text: str) -> list[str]:
    """Return the names of a lineage that marks its ranks, each with the prefix of its own."""
    if found := _RDP.search(text):  # name;rank;name;rank, of which the main ranks count
        parts = found[1].split(";")
        pairs = zip(parts[::2], map(str.strip, parts[1::2]), strict=False)
        return [f"{PREFIXES[rank]}__{name}" for name, rank in pairs if rank in PREFIXES]
    if found := _SINTAX.search(text):
        return re.split(r",\s*(?=[a-z]:)", found[1])
    if found := _PREFIXED.search(text):
        return re.split(rf";|[|,]\s*(?={_RANK})", found[1])
    return []


def _bare_names(header: str) -> list[str]:
    """Return the names that follow the id, as in SILVA, or are the whole header, as in DADA2."""
    first, *rest = header.split(maxsplit=1) or [""]
    names = (rest[0] if rest and ";" not in first else header).split(";")
    has_keys = any(re.match(r"\s*\w+=", name) for name in names)
    return names if names[1:] and _WORDS.fullmatch(names[0].strip()) and not has_keys else []


def _shows_lineage(header: str) -> bool:
    """Tell a lineage from a title that has a ";", as in "insulin; partial sequence"."""
    if any(_marked_names(header)):
        return True
    if not (names := _bare_names(header)):
        return False
    is_prose = "; " in header and len(names) < 4
    are_taxa = all(_WORDS.fullmatch(name.strip()) for name in names[:2]) and names[0].isalpha()
    are_taxa &= names[0][0].isupper()
    return bool(_TOP.fullmatch(names[0].strip())) or (are_taxa and not is_prose)


def _by_rank(names: tuple[str, ...]) -> dict[str, str]:
    """Return the name at each rank, or nothing if their prefixes are not those that we know."""
    marked = [(found[1] if (found := _PREFIX.match(name)) else "", name) for name in names]
    ranked = [(PREFIXES.get(prefix, ""), name) for prefix, name in marked if prefix or taxon(name)]
    by_rank = dict(ranked)
    is_in_order = [rank for rank, _ in ranked] == [rank for rank in RANKS if rank in by_rank]
    return by_rank if is_in_order else {}
