"""Where long kernels learn that their caller has gone. Nothing raises the flag yet."""

import numpy as np

from ..core._table import Array


def stop_flag() -> Array:
    """Return the flag that kernels poll."""
    return np.zeros(1, np.uint8)


def checkpoint() -> None:
    """Mark a place at which a long job may end."""
