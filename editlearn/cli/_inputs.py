"""Reading a command's files, and saying on standard error what was read."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..core._record import Record
from ..io.readers._dataset import Dataset, read_batches, read_whole
from ..io.readers._schema import Purpose, Schema
from ._terminal import tell


def read(path: Path | str, reading: dict[str, Any], purpose: Purpose = "data") -> Dataset:
    """Read a whole data set."""
    data = read_whole(path, purpose, **reading)
    report(data.schema, len(data))
    return data


def stream(path: Path | str, size: int, reading: dict[str, Any]) -> Iterator[Dataset]:
    """Yield queries in batches. They are counted at the end, but a doubt cannot wait so long."""
    rows = empty = 0
    for batch in read_batches(path, size, **reading):
        if not rows and len(batch) == size and batch.schema.advice:
            tell(batch.schema.summary())
            batch.schema.advice = ""
        rows, empty = rows + len(batch), empty + sum(map(is_empty, batch.items))
        yield batch
    remark = f" Empty items, which have no answer: {empty:,}." if empty else ""
    report(batch.schema, rows, remark)


def is_empty(item: Any) -> bool:
    """Tell an empty read or cell, or a row of numbers that lacks one."""
    if isinstance(item, np.ndarray):
        return bool(np.isnan(item).any())
    if isinstance(item, Record):
        return all(field in (None, "") for field in item)
    return isinstance(item, str | list) and not item


def report(schema: Schema, rows: int | None, remark: str = "") -> None:
    """Say in one line what a file held."""
    tell(schema.summary(rows) + remark)
    if schema.side:
        tell(schema.side.summary())
