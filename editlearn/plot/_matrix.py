"""Edit costs as a heat map."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._errors import InputError
from .._measure import as_measure
from ..core._cost_views import notable_symbols, submatrix
from ..display._text import symbol_name
from ._style import PLAIN, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_SYMBOLS = 40
_ANNOTATED_SYMBOLS = 12


def costs(costs: Any, *, symbols: Iterable[Hashable] | None = None, ax: Axes | None = None) -> Axes:
    """Draw edit costs as a heat map, in which cheaper edits are darker.

    Rows are the source symbol and columns the target. Matches are left uncoloured, so that the
    scale serves the edits, and forbidden edits are marked ∞.

    Parameters
    ----------
    costs : EditCosts, or a fitted edit metric or classifier
    symbols : iterable of hashable, optional
        Which symbols to show, in order. By default all, or of more than 40, those of the
        cheapest edits.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    if (prices := as_measure(costs).costs) is None:
        raise InputError("Local alignment has no edit costs. Its scores are in matrix_.")
    shown = notable_symbols(prices, _SHOWN_SYMBOLS) if symbols is None else list(symbols)
    if not shown:
        raise InputError("These costs name no symbols. Say which to draw with symbols=.")
    matrix = submatrix(prices, shown)
    if ax is None:
        side = min(3.2 + 0.16 * len(shown), 12)
        ax = new_axes(side + 1, side)
    edits: Any = np.ma.masked_where(np.eye(len(matrix), dtype=bool) | ~np.isfinite(matrix), matrix)
    image: Any = ax.imshow(edits, cmap="Blues_r")
    ax.figure.colorbar(image, ax=ax, label="cost", shrink=0.8).outline.set_visible(False)

    names = [symbol_name(symbol) for symbol in (None, *shown)]
    small = len(shown) <= _ANNOTATED_SYMBOLS
    turn = 90 if max(map(len, names[1:])) > (3 if small else 1) else 0
    ax.set_xticks(range(len(names)), names, rotation=turn, **PLAIN)
    ax.set_yticks(range(len(names)), names, **PLAIN)
    ax.get_xticklabels()[0].set_rotation(turn if small else 90)
    ax.tick_params(length=0, labelsize=10 if small else 8)
    ax.spines[:].set_visible(False)
    ax.set(xlabel="to", ylabel="from")
    for a, b in np.argwhere(~np.isnan(matrix) if small else np.isinf(matrix)):
        dark = not edits.mask[a, b] and image.norm(matrix[a, b]) < 0.4
        label = "∞" if np.isinf(matrix[a, b]) else f"{matrix[a, b]:.2f}"
        ax.text(b, a, label, ha="center", va="center", size=8, color="white" if dark else "black")
    return ax
