"""Edit costs as a table for the terminal, and as JSON."""

from __future__ import annotations

from typing import Any

import numpy as np
from rich.table import Table
from rich.text import Text

from ..core._cost_views import cheapest_edits, submatrix
from ..core._costs import EditCosts
from ..display._text import symbol_name
from ..strings._nucleotides import ALPHABET

_LISTED_EDITS = 12


def cost_table(costs: EditCosts, width: int) -> tuple[str, Table]:
    """Return a caption and the matrix if it fits in `width`, or else the cheapest edits."""
    # The costs of ambiguity codes follow from those of the bases.
    symbols = tuple("ACGT") if {*costs.alphabet} - {"-"} == {*ALPHABET} else costs.alphabet
    names = [symbol_name(symbol) for symbol in (None, *symbols)]
    opening = f"; opening a gap adds {costs.gap_open:.2f}" if costs.gap_open else ""
    if (len(names) + 1) * (2 + max(5, *map(len, names))) > width:
        table = Table("from", "to", "cost", box=None, pad_edge=False)
        table.columns[-1].justify = "right"
        for a, b, cost in cheapest_edits(costs, _LISTED_EDITS):
            table.add_row(Text(symbol_name(a)), Text(symbol_name(b)), f"{cost:.2f}")
        return f"the {table.row_count} cheapest edits of {len(names) - 1:,} symbols{opening}", table

    matrix = submatrix(costs, symbols)
    is_edit = ~np.eye(len(matrix), dtype=bool)
    cheap = is_edit & (matrix < np.quantile(matrix[is_edit], 0.25, method="higher"))
    table = Table(box=None, pad_edge=False)
    for name in ["", *names]:
        table.add_column(Text(name), justify="right")
    for a, name in enumerate(names):
        cells = [
            Text(f"{cost:.2f}" if a or b else "", "green" if cheap[a, b] else "")
            for b, cost in enumerate(matrix[a])
        ]
        table.add_row(Text(name, "bold"), *cells)
    return f"from the row's symbol to the column's{opening}", table


def rule_table(rules: list[dict[str, Any]]) -> Table:
    """Return some rules, with how often each was seen."""
    table = Table("from", "to", "applies", "seen", "cost", box=None, pad_edge=False)
    table.columns[-1].justify = table.columns[-2].justify = "right"
    for rule in rules:
        sides = (Text(symbol_name(rule[side] or None)) for side in ("source", "target"))
        table.add_row(*sides, rule["applies"], f"{rule['seen']:,}", f"{rule['cost']:.2f}")
    return table


def costs_as_json(costs: EditCosts | None) -> dict[str, Any]:
    """Return the fields that describe costs; the matrix has the empty symbol at index 0."""
    if costs is None:
        return {}
    return {
        "alphabet": costs.alphabet,
        "costs": costs.matrix.tolist(),
        "gap_open": costs.gap_open,
        "unknown": costs.unknown,
    }
