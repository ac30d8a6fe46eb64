"""Lists: one item a line, which may come with how common it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from ..._errors import InputError, brief
from ._file import InputFile, Row, or_lines
from ._roles import COUNT_HEADERS, as_count, plain

_COUNT_LAST = re.compile(r"\s*+(?P<item>\S.*)(?<=\S)[ \t]++(?P<count>0|[1-9]\d{0,17})\s*+")
_COUNT_FIRST = re.compile(r" ++(?P<count>[1-9]\d*+) (?P<item>\S.*)")  # as `uniq -c` writes them


def read_list(file: InputFile) -> Iterator[Row]:
    """Yield each line that is not blank, or else every line if the hints say so."""
    if not file.hints.keep_blank:
        return (Row(line) for line in map(str.strip, file.lines()) if line)
    # The empty text after the last line's end is no line.
    pairs = pairwise(chain(file.lines(), [None]))
    return (Row(str(line).strip()) for line, after in pairs if line or after is not None)


def read_counted(file: InputFile) -> Iterator[Row] | None:
    """Return the rows of a list of words and their counts, or None if this is no such list."""
    hints = file.hints
    is_literal = hints.tokens or hints.keep_blank or hints.columns or hints.features
    if file.format or is_literal or file.schema.purpose in ("queries", "examples"):
        return None
    head = [line for line in file.first_lines if line.strip()]
    has_header = bool(head) and plain(head[0]).partition(" ")[2] in COUNT_HEADERS
    for form in (_COUNT_LAST, _COUNT_FIRST):
        found = [match for match in map(form.fullmatch, head[has_header:]) if match]
        items, counts = [m["item"] for m in found], [int(m["count"][:18]) for m in found]
        if len(found) < max(2, len(head) - has_header):
            continue
        is_in_doubt = form is _COUNT_LAST and file.schema.purpose == "items"  # with no use for them
        if has_header or (not is_in_doubt and _are_counts(items, counts)):
            file.schema.format = "lines with counts"
            return _counted_rows(file, form, has_header)
    return None


def _are_counts(items: list[str], counts: list[int]) -> bool:
    """Tell how often words occur from the numbers in names, such as "iPhone 14" or "Apollo 11"."""
    if len({*items}) < len(items) or max(counts) < 10 or any("\t" in item for item in items):
        return False
    if any(re.search(r"[,;|]$", item) for item in items) or not re.search(r"[^\W\d]", items[0]):
        return False  # a table, or rows of numbers
    if {len(str(count)) for count in counts} <= {7, 10, 11}:
        return False  # telephone numbers
    # Counts are far apart, unlike years, models and serial numbers.
    spread = max(counts) / max(min(counts), 1)
    are_words = all(" " not in item and item == item.lower() for item in items)
    is_ranked = len({*counts}) >= 4 and counts == sorted(counts, reverse=True)
    return spread >= 10 if are_words else spread >= 100 and (is_ranked or max(counts) >= 10_000)


def _counted_rows(file: InputFile, form: re.Pattern[str], has_header: bool) -> Iterator[Row]:
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    if has_header:
        next(lines)
    for number, line in lines:
        where = f"{file.name}, line {number}"
        if not (found := form.fullmatch(line)):
            raise InputError(
                f"{where}: {brief(line)} has no count, as the lines above have. {or_lines()}"
            )
        yield Row(found["item"].strip(), times=as_count(found["count"], where))
