"""FASTA, FASTQ and GenBank records.

Biopython's readers can lose records silently and give no line numbers, so we read these formats
ourselves and test against it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from ...core._errors import InputError, brief
from ._row import Row
from ._text import check_length


class Record(NamedTuple):
    """A FASTA header, the pieces of its sequence, and the line of each piece."""

    title: str
    pieces: list[str]
    lines: list[int]

    @property
    def sequence(self) -> str:
        """The whole sequence."""
        return "".join(self.pieces)

    @property
    def starts(self) -> list[int]:
        """Where each piece starts in the sequence."""
        return [0, *accumulate(map(len, self.pieces[:-1]))]


def is_fasta(text: str) -> bool:
    """Tell whether the first line that is not blank or a comment is a FASTA header."""
    return bool(re.match(r"(?:\s++|[;#].*+)*+>", text))


def fasta_records(name: str, lines: Iterable[str]) -> Iterator[Record]:
    """Yield every record, duplicates included."""
    record, start, length = None, 0, 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith(">"):
            if record:
                yield _complete(record, name, start)
            record, start, length = Record(line[1:].strip(), [], []), number, 0
        elif line and line[0] not in ";#":
            if record is None:
                raise InputError(f"{name}, line {number}: FASTA must start with a '>' header.")
            if ">" in line:
                raise InputError(
                    f"{name}, line {number}: '>' inside a sequence. Give each header its own line."
                )
            check_length(length := length + len(line), name, start)
            record.pieces.append("".join(line.split()))
            record.lines.append(number)
    if record:
        yield _complete(record, name, start)


def read_fasta(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """Yield a row for each record."""
    return (_row(record.title, record.sequence) for record in fasta_records(name, lines))


def read_fastq(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """Yield a row for each read. Lines may be wrapped; qualities are counted and not kept."""
    numbered = ((number, line) for number, line in enumerate(map(str.strip, lines), 1) if line)
    for start, header in numbered:
        if not header.startswith("@"):
            raise InputError(
                f"{name}, line {start}: a read must start with '@', not {brief(header, 20)}."
            )
        pieces, length, qualities = [], 0, 0
        for number, line in numbered:
            if line.startswith("+"):
                break
            if line.startswith("@"):
                raise InputError(f"{name}, line {number}: the read above has no '+' line.")
            check_length(length := length + len(line), name, start)
            pieces.append(line)
        if not length:
            raise _empty(header[1:], name, start)
        # A line of qualities may start with '@', so only their number tells where they end.
        while qualities < length and (line := next(numbered, (0, ""))[1]):
            qualities += len(line)
        if qualities != length:
            raise InputError(
                f"{name}, line {start}: the read has {length:,} letters but not as many "
                "qualities. The file is cut short or damaged; get a new copy."
            )
        yield _row(header[1:], "".join(pieces))


def read_genbank(name: str, lines: Iterable[str]) -> Iterator[Row]:
    """Yield a row for each record. Its title is all that stands above ORIGIN."""
    numbered = enumerate(lines, 1)
    has_started = False
    for start, locus in numbered:
        if not locus.startswith("LOCUS"):
            if has_started and locus.strip():  # NCBI's releases have a banner before the first
                raise InputError(f"{name}, line {start}: a record must start with LOCUS.")
            continue
        has_started, line, length = True, "", 0
        parts = [[locus]]  # the lines above ORIGIN, and then those below it
        for _, line in numbered:
            if line.startswith(("//", "LOCUS")):
                break
            check_length(length := length + len(line), name, start)
            if line.startswith("ORIGIN"):
                parts.append([])
            else:
                parts[-1].append(line)
        if not line.startswith("//"):
            raise InputError(
                f"{name}, line {start}: the record does not end in '//'. The file is cut short "
                "or damaged; get a new copy."
            )
        yield _genbank_row("\n".join(parts[0]), parts[1:], name, start)


def _genbank_row(title: str, origins: list[list[str]], name: str, start: int) -> Row:
    names = (re.search(rf"^{key} +(\S+)", title, re.M) for key in ("VERSION", "ACCESSION", "LOCUS"))
    id = next((found[1] for found in names if found and found[1] not in (".", "unknown")), "")
    sequence = re.sub(r"[\s\d]+", "", "".join(line for lines in origins for line in lines))
    if not sequence:
        raise _empty(id, name, start)
    stated = re.match(r"LOCUS.*? (\d{1,15}) (?:bp|aa)\b", title)
    if stated and int(stated[1]) != len(sequence):
        raise InputError(
            f"{name}, line {start}: LOCUS states {int(stated[1]):,} letters, but the record has "
            f"{len(sequence):,}. Get a new copy."
        )
    return Row(sequence, id, title=title, has_masks=True)


def _row(title: str, sequence: str) -> Row:
    return Row(sequence, _first_word(title), title=title, has_masks=True)


def _first_word(title: str) -> str:
    return next(iter(title.split(maxsplit=1)), "")


def _complete(record: Record, name: str, line: int) -> Record:
    if not record.pieces:
        raise _empty(record.title, name, line)
    return record


def _empty(title: str, name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: {brief(_first_word(title))} has no sequence. Remove it."
    )
