"""Collections of items, which are lists or, for vectors, dense or sparse matrices."""

from __future__ import annotations

from typing import Any

from ..runtime._arrays import Array


def count(items: Any) -> int:
    """Return the number of items, which `len` refuses to do for a sparse matrix."""
    return len(items) if isinstance(items, list) else items.shape[0]


def take(items: Any, indices: Array) -> Any:
    """Return some of the items."""
    return items[indices] if hasattr(items, "shape") else [items[index] for index in indices]
