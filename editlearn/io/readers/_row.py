"""What every reader takes and gives."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core._errors import InputError, InputTypeError, brief, check_choice
from ._text import check_encoding

FORMATS = (
    *("table", "lines", "jsonl", "fasta", "fastq", "genbank"),
    *("newick", "brackets", "xml", "json", "image", "graphml"),
)
# The headers that we recognise for each role. The first of each wins over the others.
HEADERS = {
    "item": ("sequence", "seq", "string", "text", "word", "item"),
    "tree": ("tree",),
    "label": ("label", "class", "category", "match"),
    "source": ("source", "observed", "query", "variant"),
    "target": ("target", "reference"),
    "split": ("split",),
    "id": ("id", "name", "accession", "file", "filename"),
}
SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SIGNS = {
    **dict.fromkeys(["1", "+1", "1.0", "true", "yes", "similar"], 1),
    **dict.fromkeys(["0", "-1", "0.0", "-1.0", "false", "no", "dissimilar"], -1),
}


class Row(NamedTuple):
    """One item, and whatever its file says about it."""

    item: Any
    id: str | None = None
    label: Any = None
    split: str | None = None
    target: Any = None  # the reference, if this is a pair
    title: str | None = None  # the header or path, in which a pattern finds the label
    features: Sequence[str] | None = None  # the headers, if the item is a row of numbers
    has_masks: bool = False  # whether its format uses lower case only to mark regions


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read_dataset`, and two facts about the read that is under way."""

    format: str | None = None
    labels: str | os.PathLike[str] | None = None
    label_pattern: str | re.Pattern[str] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    tokens: bool = False
    keep_case: bool = False
    ignore_case: bool = False
    unicode_form: Any = None
    attributes: bool = False
    text: bool = False
    huge: bool = False
    ink: Any = None
    labelled: bool = True
    in_folder: bool = False

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("ink", self.ink, (None, "auto", "dark", "light"))
        check_choice("unicode_form", self.unicode_form, (None, "NFC", "NFKC", "NFD", "NFKD"))
        check_encoding(self.encoding)
        if not isinstance(self.columns, Mapping) or not _are_text(self.columns.values()):
            raise InputTypeError(
                f"columns must map roles to headers, as {{'item': 'read'}} does, not be "
                f"{brief(self.columns)}."
            )
        for role in self.columns:
            check_choice("A column's role", role, HEADERS)
        is_list = isinstance(self.features, list | tuple) and _are_text(self.features)
        if self.features is not None and not (is_list and self.features):
            raise InputTypeError(f"features must be a list of headers, not {brief(self.features)}.")
        for one, other in (("labels", "label_pattern"), ("keep_case", "ignore_case")):
            if getattr(self, one) and getattr(self, other):
                raise InputError(f"Give either {one} or {other}, not both.")

    @property
    def own_labels(self) -> bool:
        """Whether labels come from the items' own columns or folders."""
        return self.labelled and not (self.labels or self.label_pattern)


def as_split(cell: str, where: str) -> str:
    """Return which part of the data a cell names."""
    return _meaning(cell, SPLITS, f"{where}: the split", "train, validation or test")


def as_sign(cell: str, where: str) -> int:
    """Return +1 for the label of a similar pair, and -1 for that of a dissimilar one."""
    return _meaning(
        cell, _SIGNS, f"{where}: the label", "1 (similar) or 0 (dissimilar), for a pair"
    )


def _meaning(cell: str, meanings: Mapping[str, Any], what: str, wanted: str) -> Any:
    if cell.casefold() not in meanings:
        raise InputError(f"{what} is {brief(cell)}, but must be {wanted}.")
    return meanings[cell.casefold()]


def _are_text(values: Any) -> bool:
    return all(isinstance(value, str) for value in values)
