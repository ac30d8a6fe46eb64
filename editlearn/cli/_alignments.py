"""The alignment that the lengths of some sequences call for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._errors import InputError
from ..runtime._arrays import Array
from ..search._index import Index

_ALIKE, _FAR = 1.1, 1.5  # ratios of lengths
_MANY = 0.1  # of the queries; fewer are strays, such as chimeras and primer dimers
_TRIED, _RELATED = 8, 0.3  # queries, and edits a symbol; unrelated DNA takes over 0.4
_WAY_OUT = (
    "Give --align infix to find each query in a reference, --align contains to find a reference "
    "in each query, or --align global."
)


def lengths(items: Sequence[str]) -> Array:
    """Return the lengths of the items that are not empty, or a single 1 if all are."""
    return np.array([len(item) for item in items if item] or [1])


def are_alike(sizes: Array, others: Array) -> bool:
    """Tell whether none of some sequences is short enough to be a fragment of the others."""
    return bool(_ALIKE * sizes.min() >= others.max())


def are_comparable(references: Array) -> bool:
    """Tell whether references are so like in length that none gains by being short."""
    return bool(references.max() <= _FAR * references.min())


def are_far_apart(queries: Array, references: Array) -> bool:
    """Tell whether the typical lengths of two sides are plainly different."""
    shorter, longer = sorted([np.median(queries), np.median(references)])
    return bool(longer > _FAR * shorter)


def alignment_for(queries: Array, references: Array) -> str:
    """Return the one alignment that suits queries and references of these lengths."""
    longer = np.mean(queries > _ALIKE * references.max())
    shorter = np.mean(_ALIKE * queries < np.median(references))
    # Free ends of the query favour short references, so a few long queries do not justify them.
    if longer > shorter and (longer >= _MANY or are_alike(references, references)):
        # Beside a reference nearly as long as the query, a short one would win by being short.
        is_fair = are_comparable(references) or np.median(queries) > _FAR * references.max()
        method = "contains" if is_fair else "global"
    else:
        method = "global" if are_alike(queries, references) else "infix"
    check_lengths(method, queries, references, len(queries))
    return method


def check_lengths(method: str, queries: Array, references: Array, among: int) -> None:
    """Refuse an alignment that would fail many of `among` queries, of which these are some."""
    misfits = 0
    if method != "contains":
        misfits += np.sum(queries > _FAR * references.max())
    if method != "infix":
        misfits += np.sum(_FAR * queries < np.median(references))
    if misfits >= _MANY * among:
        raise InputError(
            f"The queries differ so much in length that no one alignment suits them all. {_WAY_OUT}"
        )


def are_too_long(queries: Array, references: Array) -> bool:
    """Tell whether no query could lie within any reference."""
    return bool(queries.min() > _FAR * references.max())


def check_fragments(queries: Sequence[str], references: Sequence[str], strand: str) -> None:
    """Refuse to seek queries within the few long references, unless some are plainly there."""
    if np.median(lengths(queries)) <= _FAR * np.median(lengths(references)):
        return
    sample = [query for query in queries if query]
    sample = sample[:: len(sample) // _TRIED + 1]
    index = Index(references, method="infix", strand="both" if strand == "both" else "forward")
    if not np.any(index.nearest(sample)[0][:, 0] <= _RELATED * lengths(sample)):
        raise InputError(
            f"Most references are far shorter than the queries, but some are not. {_WAY_OUT}"
        )
