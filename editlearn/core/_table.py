"""Edit costs as kernels see them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime._arrays import Array
from ..runtime._jit import leaf, scalar_kernel

EMPTY = 0  # the code of the empty symbol; real symbols count from 1


class Table(NamedTuple):
    """A value for every edit ``a -> b`` between codes, however large the codes are.

    An edit is found in the dense `core`, or else among the sparse rows (`starts`, `targets` and
    `values`, as in a CSR matrix). The rest are worth `same` if a equals b, and `other` if not.
    """

    core: Array
    starts: Array
    targets: Array
    values: Array
    same: float
    other: float

    @classmethod
    def dense(cls, core: Array, other: float) -> Table:
        """Make a table of costs with no sparse rows."""
        none = np.zeros(0, np.int64)
        return cls(np.ascontiguousarray(core), np.zeros(1, np.int64), none, np.zeros(0), 0.0, other)

    def weights(self) -> Table:
        """Return the table of ``exp(-cost)``."""
        return self._replace(
            core=np.exp(-self.core),
            values=np.exp(-self.values),
            same=float(np.exp(-self.same)),
            other=float(np.exp(-self.other)),
        )


@leaf
def lookup(table: Table, a: int, b: int) -> float:
    """Return the value of the edit ``a -> b``."""
    if a < table.core.shape[0] and b < table.core.shape[1]:
        return table.core[np.uintp(a), np.uintp(b)]
    if a + 1 < len(table.starts):
        low, high = table.starts[a], table.starts[a + 1]
        while low < high:
            middle = (low + high) >> 1
            if table.targets[middle] == b:
                return table.values[middle]
            if table.targets[middle] < b:
                low = middle + 1
            else:
                high = middle
    return table.same if a == b else table.other


@scalar_kernel(lambda table, sources, _: len(sources))
def lookup_each(table: Table, sources: Array, targets: Array) -> Array:
    """Return the values of the edits ``sources[k] -> targets[k]``."""
    values = np.empty(len(sources))
    for k in range(len(sources)):
        values[k] = lookup(table, sources[k], targets[k])
    return values


def lookup_all(table: Table, sources: Array | int, targets: Array | int) -> Array:
    """Return the values of the edits ``sources -> targets``, which broadcast as in NumPy."""
    a, b = np.broadcast_arrays(sources, targets)
    return lookup_each(table, a.astype(np.int32).ravel(), b.astype(np.int32).ravel()).reshape(
        a.shape
    )
