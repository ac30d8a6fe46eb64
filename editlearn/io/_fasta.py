"""FASTA records."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ..core._errors import InputError, brief


class Record(NamedTuple):
    """One sequence, the first word of its header, and the line of that header."""

    id: str
    sequence: str
    line: int


def is_fasta(text: str) -> bool:
    """Tell whether the first line that is not blank or a comment is a FASTA header."""
    return bool(re.match(r"(?:\s++|[;#].*+)*+>", text))


def read_fasta(path: Path, text: str) -> list[Record]:
    """Read every record, duplicates included. Biopython's readers can lose some silently."""
    headers: list[tuple[str, int]] = []
    pieces: list[list[str]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(">"):
            headers.append((next(iter(line[1:].split()), ""), number))
            pieces.append([])
        elif line and line[0] not in ";#":
            if ">" in line:
                raise InputError(
                    f"{path}, line {number}: '>' inside a sequence. Give each header its own line."
                )
            pieces[-1].extend(line.split())
    for (name, number), piece in zip(headers, pieces, strict=True):
        if not piece:
            raise InputError(f"{path}, line {number}: {brief(name)} has no sequence. Remove it.")
    return [
        Record(name, "".join(piece), number)
        for (name, number), piece in zip(headers, pieces, strict=True)
    ]
