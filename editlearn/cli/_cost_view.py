"""Edit costs as a table for the terminal."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from rich.table import Table
from rich.text import Text

from ..core._costs import EditCosts
from ._terminal import printable

_LISTED_EDITS = 12


def cost_table(costs: EditCosts, width: int) -> tuple[str, Table]:
    """Return a caption and the matrix if it fits in `width`, or else the cheapest edits."""
    names = ["gap", *map(_name, costs.alphabet)]
    matrix = costs.matrix
    is_edit = ~np.eye(len(matrix), dtype=bool)
    if (len(names) + 1) * (2 + max(5, *map(len, names))) > width:
        table = Table("from", "to", "cost", box=None, pad_edge=False)
        table.columns[-1].justify = "right"
        for a, b in np.argwhere(is_edit)[
            np.argsort(matrix[is_edit], kind="stable")[:_LISTED_EDITS]
        ]:
            table.add_row(Text(names[a]), Text(names[b]), f"{matrix[a, b]:.2f}")
        return f"the {table.row_count} cheapest edits of {len(names) - 1:,} symbols", table

    cheap = is_edit & (matrix < np.quantile(matrix[is_edit], 0.25))
    table = Table(box=None, pad_edge=False)
    for name in ["", *names]:
        table.add_column(Text(name), justify="right")
    for a, name in enumerate(names):
        cells = [
            Text(f"{cost:.2f}" if a or b else "", "green" if cheap[a, b] else "")
            for b, cost in enumerate(matrix[a])
        ]
        table.add_row(Text(name, "bold"), *cells)
    return "from the row's symbol to the column's", table


def _name(symbol: Hashable) -> str:
    text = printable(str(symbol))
    return repr(text) if text in (" ", "gap") else text
