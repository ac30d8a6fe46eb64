"""How the text of items is spelt: its case, accents, words, bases and gaps."""

from __future__ import annotations

import unicodedata
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from operator import methodcaller
from typing import Any

from ...core._errors import InputError
from ...core._record import Record
from ...runtime._advice import option
from ._row import Options
from ._signatures import SEQUENCE_FORMATS

_SHAPING = ("tokens", "unicode_form", "drop_gaps", "u_as_t", "attributes", "text", "ink")
_GAPS = "-.~"


def settle_spelling(sample: Iterable[Any], options: Options) -> dict[str, Any]:
    """Return the options that shape a file's items, and warn of spellings that would mislead."""
    source, texts = options.source, [] if options.whole_rows else _texts(list(sample))
    if options.tokens and source.format in SEQUENCE_FORMATS:
        raise InputError(
            f"{source.name} is {source.format.upper()}, which has no words to split. Leave out "
            f"{option('tokens', True)}."
        )
    if not (options.tokens or options.unicode_form) and any("\xa0" in text for text in texts):
        warnings.warn(
            f"{source.name} has no-break spaces, which differ from spaces. To read them as spaces, "
            f"add {option('unicode_form', 'NFKC')}.",
            stacklevel=5,
        )
    letters = "" if options.tokens else "".join(text[:1000] for text in texts).upper()
    is_dna = max(map(len, texts), default=0) >= 8 and _is_dna(letters.replace("U", "T"))
    is_sequence = is_dna or source.format in SEQUENCE_FORMATS
    source.has_gaps = is_sequence and not (options.drop_gaps or {*_GAPS}.isdisjoint(letters))
    if is_dna or ((is_sequence or options.known_bases) and {*letters} <= {*"ACGTUN", *_GAPS}):
        found = {*(letters.replace("U", "T") if options.u_as_t else letters)}
        source.bases = "".join(sorted({*"TU"} & found))
    if source.bases and {*source.bases, *options.known_bases} == {*"TU"}:
        other = "itself" if len(source.bases) > 1 else "what it is compared with"
        warnings.warn(
            f"U meets T in {source.name} and {other}, and counts as another letter. To read RNA as "
            f"DNA, add {option('u_as_t', True)}; for a model, when it is fitted.",
            stacklevel=5,
        )
    upper = options.ignore_case or (is_sequence and not options.keep_case)  # it only marks regions
    reading = {name: getattr(options, name) for name in _SHAPING} | {
        # A model that knows lower-case letters must see them, even in a query that looks like DNA.
        "keep_case": options.keep_case or (not upper and any(t != t.upper() for t in texts)),
        "ignore_case": upper,
        "features": source.features,
        "outlines": source.format == "image" and options.outlines,
    }
    return {name: value for name, value in reading.items() if value}


def shaped(items: list[Any], reading: dict[str, Any]) -> list[Any]:
    """Respell and split the text among some items, as the options say."""

    def apply(change: Callable[[str], Any], item: Any) -> Any:
        if isinstance(item, Record):
            return Record._of([apply(change, field) for field in item], item.names)
        if isinstance(item, list):
            return [apply(change, token) for token in item]
        return change(item) if isinstance(item, str) else item

    if "ignore_case" in reading:
        items = apply(str.upper, items)
    if "drop_gaps" in reading:
        items = apply(methodcaller("translate", str.maketrans("", "", _GAPS)), items)
    if "u_as_t" in reading:
        items = apply(methodcaller("translate", str.maketrans("Uu", "Tt")), items)
    if "unicode_form" in reading:
        items = apply(partial(unicodedata.normalize, reading["unicode_form"]), items)
    if "tokens" in reading:
        items = [item if isinstance(item, list) else apply(str.split, item) for item in items]
    return items


def _texts(sample: list[Any]) -> list[str]:
    """Return the text among some items. Of records, it is the fields of DNA if there are any."""
    fields = zip(*(item for item in sample if isinstance(item, Record)), strict=False)
    columns = [[text for text in column if isinstance(text, str)] for column in (sample, *fields)]
    dna = [c for c in columns if _is_dna("".join(t[:1000] for t in c).upper().replace("U", "T"))]
    return [text for column in dna or columns for text in column]


def _is_dna(letters: str) -> bool:
    """Tell nucleotides from words, of which no long one has all four bases and nothing else."""
    has_codes = {*"ACGT"} <= {*letters} <= {*"ACGTNRYKMSWBDHV-.*"}
    return has_codes and sum(map(letters.count, "ACGTN-.")) >= 0.9 * len(letters)
