"""Median GLVQ: a few items of each class that lie nearer to their classmates than others do."""

from __future__ import annotations

import numpy as np

from ...fitting._medoids import greedy_medoids
from ...fitting._splits import groups
from ...runtime._arrays import Array

_EPSILON = 1e-5
_SWEEPS = 10


def contrast(near: Array, far: Array) -> Array:
    """Return GLVQ's mu, from -1 to 1; it is negative where `near` is the lesser distance."""
    return (near - far) / (near + far + _EPSILON)


def contrast_slopes(near: Array, far: Array) -> tuple[Array, Array]:
    """Return the derivatives of `contrast` in its two arguments."""
    square = (near + far + _EPSILON) ** 2
    return (2 * far + _EPSILON) / square, -(2 * near + _EPSILON) / square


def spread_out(d: Array, labels: Array, count: int) -> Array:
    """Pick `count` items of each class, each of which brings its classmates nearest to one."""
    return np.concatenate(
        [rows[greedy_medoids(d[np.ix_(rows, rows)], count)] for rows in groups(labels)]
    )


def improve(d: Array, labels: Array, prototypes: Array) -> Array:
    """Swap prototypes for classmates while that lowers the sum of the contrasts."""
    prototypes = prototypes.copy()
    for _ in range(_SWEEPS):
        before = prototypes.copy()
        for label in np.unique(labels):
            inside, slots = labels == label, np.flatnonzero(labels[prototypes] == label)
            members, others = np.flatnonzero(inside), np.delete(prototypes, slots)
            alike = labels[:, None] == labels[others]
            near = np.where(alike, d[:, others], np.inf).min(axis=1, keepdims=True)[~inside]
            far = np.where(alike, np.inf, d[:, others]).min(axis=1, keepdims=True)
            for slot in slots:
                # The distance to this class, were each member in turn to fill the slot.
                stay = prototypes[slots[slots != slot]]
                to = np.minimum(d[:, members], d[:, stay].min(axis=1, initial=np.inf)[:, None])
                losses = contrast(to[inside], far[inside]).sum(axis=0)
                losses += contrast(near, np.minimum(far[~inside], to[~inside])).sum(axis=0)
                losses[np.isin(members, stay)] = np.inf
                if losses.min() < losses[members == prototypes[slot]][0] - 1e-9:
                    prototypes[slot] = members[losses.argmin()]
        if np.array_equal(prototypes, before):
            break
    return prototypes
