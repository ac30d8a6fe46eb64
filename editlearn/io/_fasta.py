"""FASTA records."""

from __future__ import annotations

import re
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ..core._errors import InputError, brief


class Record(NamedTuple):
    """The first word of a header, the pieces of its sequence, and the line of each piece."""

    id: str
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


def read_fasta(path: Path, text: str) -> list[Record]:
    """Read every record, duplicates included. Biopython's readers can lose some silently."""
    records: dict[int, Record] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(">"):
            record = records[number] = Record(next(iter(line[1:].split()), ""), [], [])
        elif line and line[0] not in ";#":
            if ">" in line:
                raise InputError(
                    f"{path}, line {number}: '>' inside a sequence. Give each header its own line."
                )
            record.pieces.append("".join(line.split()))
            record.lines.append(number)
    for number, record in records.items():
        if not record.pieces:
            raise InputError(
                f"{path}, line {number}: {brief(record.id)} has no sequence. Remove it."
            )
    return list(records.values())
