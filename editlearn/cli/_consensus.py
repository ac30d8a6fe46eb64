"""The file of `cluster --consensus`: one item for each cluster."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from .._errors import InputError
from ..core._options import DEFAULTS, Options
from ..display._text import spelling
from ..io.readers._dataset import Dataset
from ..runtime._arrays import Array
from ..runtime._files import write_file
from ..strings._encoding import is_sequence
from ._rows import as_tsv, cell


def write_consensus(
    path: Path, data: Dataset, labels: Array, centres: Array, options: Options = DEFAULTS
) -> None:
    """Write FASTA for DNA and proteins, and otherwise a table. Of other items, the centres."""
    if spelling(data.items[0]) is None:
        raise InputError(
            "A graph or a row of numbers cannot be written as a consensus. Leave out --consensus; "
            "centre_id names the item at the centre of each cluster."
        )
    counts = np.array(data.counts or [1] * len(data), float)
    if is_sequence(data.items[0]):
        from ..tasks.consensus._clusters import consensuses  # and all of EM with it

        found = consensuses(data.items, labels, centres, counts, options)
    else:
        found = [data.items[row] for row in centres]
    sizes = np.bincount(labels, counts).tolist()
    rows = zip(range(1, len(found) + 1), sizes, map(spelling, found), strict=True)
    if data.schema.kind in ("dna", "protein"):
        text = "".join(f">cluster{k};size={cell(size)}\n{item}\n" for k, size, item in rows)
    else:
        text = "".join(as_tsv(["cluster", "size", "consensus"], [rows]))
    write_file(path, text.encode(errors="backslashreplace"))
