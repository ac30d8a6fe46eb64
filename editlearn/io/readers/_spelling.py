"""`Schema.settle`, as the commands that compare still call it."""

from typing import Any

from ._row import Options
from ._schema import shaped as shaped


def settle_spelling(sample: list[Any], options: Options) -> None:
    """Warn of spellings that would mislead."""
    options.source.settle(sample)
