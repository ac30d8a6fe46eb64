"""The ranks of a taxonomy, and the spelling of a lineage in which they line up."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

# The prefix of each main rank, from the highest down, and its names.
RANKS = {
    "d": ("domain", "superkingdom", "sk"),
    "k": ("kingdom",),
    "p": ("phylum",),
    "c": ("class",),
    "o": ("order",),
    "f": ("family",),
    "g": ("genus",),
    "s": ("species",),
    "t": ("strain",),
}
PREFIXES = {name: prefix for prefix, names in RANKS.items() for name in (prefix, *names)}
UNCLASSIFIED = "unclassified"

_DECORATION = re.compile(r"^(?:[a-z]:|(?:[a-z]{1,2}|D_\d+)?__)|\(\d+\)$|\"")  # as mothur's "(99)"
_PLACEHOLDER = re.compile(
    r"""[-?]* | na | n/a | nan | none | null | other | not\ assigned | ambiguous\ taxa
      | (?:un(?:assigned|classified|cultured|defined|identified|known|placed) | environmental)\b.*
      | (?:.*\ )? (?:metagenome | spp?\.? | un(?:classified|cultured|identified))
      | (?:.*\ (?:phy|cls|ord|fam|gen)\ )? incertae\ sedis  # with no rank, a prefix names a group
    """,
    re.VERBOSE | re.IGNORECASE,
)


def taxon(name: str) -> str:
    """Return a name without its rank, or "" if it only holds a place, as "uncultured" does."""
    name = " ".join(_DECORATION.sub("", name.strip()).split())
    return "" if _PLACEHOLDER.fullmatch(name.replace("_", " ")) else name


def places_of(ranks: Collection[str], has_two_tops: bool) -> dict[str, int]:
    """Give each rank from the highest of these down a place, so that all files agree on it.

    A domain and a kingdom share one, unless some lineage has both.
    """
    order = [rank for rank in RANKS if has_two_tops or rank != "d"]
    places = {rank: order.index(rank if rank in order else "k") for rank in ranks}
    return {rank: place - min(places.values()) for rank, place in places.items()}


def joined(names: Sequence[str], places: Sequence[int] | None = None) -> str:
    """Spell a lineage: its taxa joined by ";", with nothing at a rank that has none."""
    found = dict(zip(places or range(len(names)), map(taxon, names), strict=True))
    lineage = ";".join(found.get(place, "") for place in range(max(found, default=0) + 1))
    return lineage.rstrip(";") or UNCLASSIFIED


def lineages_of(headers: Sequence[str], columns: Sequence[Sequence[str]]) -> list[str]:
    """Spell the lineage of each row of a table that has a column for each rank."""
    ranks = [PREFIXES.get(header, "") for header in headers]
    places = None
    if all(ranks):
        places = [*map(places_of(ranks, {"d", "k"} <= {*ranks}).__getitem__, ranks)]
    return [joined(names, places) for names in zip(*columns, strict=True)]
