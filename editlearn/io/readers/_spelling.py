"""What text stands for, and how it is respelt so that equal items are spelt alike."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import methodcaller
from statistics import median
from typing import Any, Literal

from ...core._record import Record, record_of
from ...strings._nucleotides import GAP_SIGNS, are_mostly_bases, are_nucleotides
from ...trees._tree import Tree, tree_of

Change = Callable[[str], Any]

_LONG_WORD = 8  # letters: no word of so many has all four bases and nothing else
_HEAD = 1000  # letters of an item that show what it is
_NO_BREAK = re.compile("[\xa0\u2007\u202f]")
_without_gaps = methodcaller("translate", str.maketrans("", "", GAP_SIGNS))


def shaped(
    items: list[Any], reading: Mapping[str, Any], changes: dict[str, str] | None = None
) -> list[Any]:
    """Respell and split the text among some items, and record what each option changed."""
    are_plain = {*map(type, items)} == {str}
    for name, description, change in _changes(reading):
        respelt = list(map(change, items)) if are_plain else _apply(change, items)
        if name == "unicode_form" and not are_plain:
            respelt = [_relabelled(change, k) if isinstance(k, Tree) else k for k in respelt]
        if changes is not None and respelt != items:
            changes[name] = description
        items = respelt
    if reading.get("tokens"):
        items = [item if isinstance(item, list) else _apply(str.split, item) for item in items]
    return items


def texts_in(sample: Sequence[Any]) -> list[str]:
    """Return the text among some items. Of records, it is the fields of DNA if there are any."""
    fields = zip(*(item for item in sample if isinstance(item, Record)), strict=False)
    columns = [[text for text in column if isinstance(text, str)] for column in (sample, *fields)]
    return [text for column in [*filter(_are_codes, columns)] or columns for text in column]


def are_plain_dna(texts: list[str]) -> bool:
    """Tell nucleotides with no stray sign, whose case is folded. Stored models rely on this."""
    return _are_codes(texts) and max(map(len, texts)) >= _LONG_WORD


def kind_of_text(
    texts: list[str], is_sequence: bool, expects_dna: bool
) -> Literal["dna", "protein", "text"]:
    """Tell what some strings are, of which the format or an earlier file may tell something."""
    heads = [_without_gaps(text)[:_HEAD] for text in texts]
    letters = "".join(heads)
    if (is_sequence or expects_dna) and letters and are_mostly_bases(letters.upper()):
        return "dna"
    if are_plain_dna(texts) or are_nucleotides(heads):
        return "dna"
    if is_sequence:
        return "protein" if re.search("[A-Za-z]{3}", letters) else "text"
    # Elsewhere, only capitals alone, in runs longer than any word, show a protein.
    is_protein = re.fullmatch("[A-Z*]+", letters) and median(map(len, heads)) >= 30
    return "protein" if is_protein else "text"


def _changes(reading: Mapping[str, Any]) -> Iterator[tuple[str, str, Change]]:
    if reading.get("ignore_case"):
        yield "ignore_case", "in upper case", str.upper
    if reading.get("drop_gaps"):
        yield "drop_gaps", "without gap signs", _without_gaps
    if reading.get("u_as_t"):
        yield "u_as_t", "with U as T", lambda text: text.replace("U", "T").replace("u", "t")
    if (form := reading.get("unicode_form")) not in (None, "none"):
        yield "unicode_form", f"normalised to {form}", partial(unicodedata.normalize, form)
    if reading.get("plain_spaces"):
        yield "plain_spaces", "with no-break spaces as spaces", partial(_NO_BREAK.sub, " ")


def _apply(change: Change, item: Any) -> Any:
    if isinstance(item, Record):
        return record_of([_apply(change, field) for field in item], item.names)
    if isinstance(item, list):
        return [_apply(change, token) for token in item]
    return change(item) if isinstance(item, str) else item


def _relabelled(change: Change, tree: Tree) -> Tree:
    if all(label.isascii() for label in {*tree.labels} if isinstance(label, str)):
        return tree
    return tree_of(_apply(change, list(tree.labels)), tree.sizes)


def _are_codes(texts: list[str]) -> bool:
    letters = "".join(text[:_HEAD] for text in texts).upper().replace("U", "T")
    has_codes = {*"ACGT"} <= {*letters} <= {*"ACGTNRYKMSWBDHV-.*"}
    return has_codes and sum(map(letters.count, "ACGTN-.")) >= 0.9 * len(letters)
