"""Reads, written as they were read to a file for each reference."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from .._errors import InputError
from ..io.readers._dataset import Dataset
from ..runtime._arrays import Array

_REST = "unassigned"
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)  # on Windows
_LONGEST_NAME = 50  # characters, of up to four bytes


class Splitter:
    """A new or empty folder, whose files are made as their first reads come."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        if folder.exists() and not (folder.is_dir() and next(folder.iterdir(), None) is None):
            raise InputError(f"{folder} is not an empty folder. Name a new one for --split.")
        self._folder, self._names = folder, names
        self._stems, self._counts = {-1: _REST}, Counter[int]()
        self._taken = {_REST}

    def write(self, batch: Dataset, references: Array) -> None:
        """Add each read to the file of its reference, or with -1 to that of the rest."""
        if batch.verbatim is None:
            raise InputError("--split is for reads in FASTA or FASTQ. Leave it out.")
        self._folder.mkdir(parents=True, exist_ok=True)
        records = defaultdict[int, list[str]](list, {-1: []})
        for reference, record in zip(references.tolist(), batch.verbatim, strict=True):
            records[reference].append(record)
        for reference, texts in records.items():
            path = self._folder / f"{self._stem(reference)}.{batch.schema.format}"
            with open(path, "a", encoding="utf-8", newline="") as file:
                file.writelines(texts)
            self._counts[reference] += len(texts)

    def summary(self) -> str:
        """Say what was written."""
        rest, files = self._counts[-1], len(self._counts) - 1
        return (
            f"Wrote {self._counts.total() - rest:,} reads to {files:,} files in {self._folder}, "
            f"and {rest:,} to the one named {_REST}."
        )

    def _stem(self, reference: int) -> str:
        """Name a file that is within the folder, and no other's even where case is ignored."""
        if reference not in self._stems:
            stem = re.sub(r"^[.-]|[^\w.+-]", "_", self._names[reference])[:_LONGEST_NAME]
            stem = f"_{stem}" if _DEVICE.match(stem) else stem
            while stem.casefold() in self._taken:
                stem += f"_{reference + 1}"
            self._stems[reference] = stem
            self._taken.add(stem.casefold())
        return self._stems[reference]
