"""FASTA and FASTQ records.

These come by the million, and Biopython's readers of them can lose records silently and give no
line numbers, so we read them ourselves and test against it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from ..._errors import InputError, brief
from ._file import InputFile, Row
from ._text import check_length

_BASES = re.compile(r"[ACGTUN\s.-]{8,}", re.I)
_PROSE = re.compile(r"[efijlopqz,;:()\[\]=|/_]")  # what a line of bases or residues seldom has
_NO_RESIDUE = re.compile(r"[^A-Za-z*?.~-]")
_POSITIONS = re.compile(r"(?<!\S)\d++(?!\S)|(?<!\d)\d++(?=[A-Za-z]{8})|(?<=[A-Za-z]{8})\d++")


def read_fasta(file: InputFile) -> Iterator[Row]:
    """Yield a row for each record, duplicates included. A title above the first is skipped."""
    name, title, start, length = file.name, "", 0, 0
    pieces: list[str] = []
    for number, line in enumerate(chain(map(str.strip, file.lines()), ">"), 1):
        if line[:1] == ">":
            if len(pieces) > 1 and _is_prose(pieces[0], pieces[-1], len(pieces[1])):
                raise InputError(
                    f"{name}, line {start + 1}: {brief(pieces[0])} looks like the rest of the "
                    "header, and no sequence. Put each header on one line."
                )
            if len(pieces) > 1 and " " in pieces[-1] and _is_prose(pieces[-1], pieces[0], 0):
                raise InputError(
                    f"{name}, line {start}: the record ends in {brief(pieces[-1])}, which looks "
                    "like a remark. Remove it."
                )
            if start:
                sequence = _joined(pieces, file, start)
                yield sequence_row(title, sequence, file, start, [f">{title}", *pieces])
            title, pieces, start, length = line[1:].lstrip(), [], number, 0
        elif not line or line[0] in ";#" or line == "//":
            continue
        elif not start:
            if _BASES.fullmatch(line) or re.fullmatch(r"[A-Z*.-]+|[acgtun]+|\S+>.*", line):
                raise InputError(f"{name}, line {number}: FASTA must start with a '>' header.")
        elif ">" in line:
            raise InputError(
                f"{name}, line {number}: '>' inside a sequence. Give each header its own line."
            )
        else:
            check_length(length := length + len(line), name, start)
            pieces.append(line)


def read_fastq(file: InputFile) -> Iterator[Row]:
    """Yield a row for each read. Lines may be wrapped; qualities are only counted."""
    name, lines = file.name, map(str.strip, file.lines())
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line)
    for start, header in numbered:
        if not header.startswith("@"):
            raise InputError(
                f"{name}, line {start}: a read must start with '@', not {brief(header, 20)}."
            )
        pieces, length, qualities, is_ended = [], 0, 0, False
        for number, line in numbered:
            if is_ended := line.startswith("+"):
                break
            if line.startswith("@"):
                raise InputError(f"{name}, line {number}: the read above has no '+' line.")
            check_length(length := length + len(line), name, start)
            pieces.append(line)
        record = [header, sequence := "".join(pieces), line if is_ended else "", ""]
        # A line of qualities may start with '@', so only their number tells where they end.
        while qualities < length and (line := next(numbered, (0, ""))[1]):
            qualities, record[3] = qualities + len(line), record[3] + line
        if qualities != length or not is_ended:
            raise InputError(
                f"{name}, line {start}: the read has {length:,} letters but not as many "
                "qualities. The file is cut short or damaged; get a new copy."
            )
        yield sequence_row(header[1:], sequence, file, start, record)


def sequence_row(
    title: str, sequence: str, file: InputFile, line: int, record: list[str] | None = None
) -> Row:
    """Make the row of a record, whose id is the first word of its title."""
    id = title.split(maxsplit=1)[0] if title else ""
    if not sequence and file.schema.purpose != "queries":
        if file.schema.purpose != "items":
            raise InputError(f"{file.name}, line {line}: {brief(id)} has no sequence. Remove it.")
        file.schema.note([], f"Records without a sequence, such as {brief(id)}, count as empty.")
    verbatim = "\n".join([*record, ""]) if record and file.schema.purpose == "queries" else None
    return Row(sequence, id, title=title, verbatim=verbatim)


def _joined(pieces: list[str], file: InputFile, line: int) -> str:
    """Join lines, without the spaces and the positions that lay out a sequence of letters."""
    if (sequence := "".join(pieces)).encode().isalpha():
        return sequence
    text = " ".join(pieces)
    is_numbered = re.search(r"\d", text) and re.search(r"(?<!\S)[A-Za-z]+(?!\S)|[A-Za-z]{8}", text)
    sequence = "".join((_POSITIONS.sub("", text) if is_numbered else text).split())
    if (sign := _NO_RESIDUE.search(sequence)) and re.search("[A-Za-z]{3}", sequence):
        where = f"{file.name}, line {line}: the record has {brief(sign[0])} among its letters"
        file.schema.note([], f"{where}, and that counts as a symbol. If it is none, remove it.")
    return sequence


def _is_prose(line: str, other: str, width: int) -> bool:
    """Tell whether a line has words, unlike another of a record whose lines are so wide."""
    if line.isalpha() and line.isupper():
        return False
    if _BASES.fullmatch(other):
        return bool(_PROSE.search(line.lower() if " " in line else line))
    is_odd = " " in line or (len(line) < width and other.isupper())
    return is_odd and bool(_PROSE.search(line)) and not _PROSE.search(other)
