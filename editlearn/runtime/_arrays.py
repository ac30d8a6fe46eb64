"""The type of arrays in annotations, in a module that does not import numba."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
