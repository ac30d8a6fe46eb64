"""Columns that number the rows of a table, and so give away the classes of a sorted one."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..._errors import InputError, brief
from ...runtime._advice import option
from ...runtime._arrays import Array
from ._file import Row
from ._roles import plain
from ._schema import Schema

_NAMES = re.compile(r"(?:.*[ _])?(?:row|index|idx|no|nr|num|number|serial|key|obs|case)\.?|n?")
# The fewest rows in which measurements hardly ever step by one, or all rise or fall, by chance.
_STEPPING_ROWS, _SORTED_ROWS = 5, 15


def without_counters(
    features: list[str], rows: list[Row], schema: Schema
) -> tuple[list[str], Iterator[Row]]:
    """Leave out the features that count the rows, and refuse one that may as well be measured."""
    values, counters = np.array([row.item for row in rows]), list[str]()
    for name, column in zip(features, values.T, strict=True):
        if not _is_serial(column):
            continue
        is_count = column.min() in (0, 1) and np.ptp(column) == len(column) - 1
        is_count &= len(column) >= _SORTED_ROWS  # a few steps from 0 may as well be doses
        if not (is_count or _NAMES.fullmatch(plain(name))) or len(counters) + 1 == len(features):
            raise InputError(
                f"{schema.name}: the column {brief(name)} may only number the rows. If so, add "
                f"{option('columns', {'id': name})}; if it is a measurement, list the features "
                f"with {option('features')}."
            )
        counters.append(name)
    if not counters:
        return features, iter(rows)
    advice = f"{brief(counters[0])} counts the rows. To keep it, list the features with "
    schema.note(counters, f"{advice}{option('features')}.")
    kept = [k for k, name in enumerate(features) if name not in counters]
    items = zip(rows, values[:, kept], strict=True)
    return [features[k] for k in kept], (row._replace(item=item) for row, item in items)


def _is_serial(column: Array) -> bool:
    """Tell whole numbers that step by one, all rise or fall, or are such steps shuffled."""
    if len(column) < _STEPPING_ROWS or (column % 1).any():
        return False
    is_sorted = (column[1:] > column[:-1]).all() or (column[1:] < column[:-1]).all()
    is_dense = (np.sort(column) == column.min() + np.arange(len(column))).all()
    return bool(is_sorted or is_dense if len(column) >= _SORTED_ROWS else is_sorted and is_dense)
