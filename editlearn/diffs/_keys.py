"""Finding the field that identifies a record among its siblings."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from ._kinds import key_rank

LONGEST_KEY = 120  # characters; a longer value is prose
_FEWEST, _FEWEST_IF_WARY = 3, 8  # records, for a field to pass for their key by its values alone
_NUMBER = re.compile(r'"?[-+]?[\d.]+\w{0,2}"?')

Fields = Mapping[str, str]


def find_key(
    old: Sequence[Fields],
    new: Sequence[Fields],
    *,
    given: Collection[str] = (),
    is_wary: bool = False,
) -> str | None:
    """Return the field that identifies some records, given their fields in two versions.

    No two records of a version have the same value of it. Either its name says that it is a key,
    or every record has it and most of its values last. A field is passed over if far more values
    of another last, as when ids are drawn anew. A patch `is_wary`: it takes no number for a key
    by its values alone, and wants more of them. A name that is `given` comes first.
    """
    values: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, records in enumerate([old, new]):
        for record in records:
            for name, value in record.items():
                if len(value) <= LONGEST_KEY:
                    values[name][side].append(value)
    fewest, found = min(len(old), len(new)), {}
    for name, (ours, theirs) in values.items():
        if len({*ours}) < len(ours) or len({*theirs}) < len(theirs):
            continue
        lasting, rank = len({*ours} & {*theirs}), key_rank(name)
        if name in given:
            return name
        if rank is not None:
            found[name] = lasting, (0, rank, -lasting)
        elif (len(ours), len(theirs)) == (len(old), len(new)) and 2 * lasting > fewest >= _FEWEST:
            is_number = all(map(_NUMBER.fullmatch, ours))
            if not is_wary or (fewest >= _FEWEST_IF_WARY and not is_number):
                found[name] = lasting, (1, is_number, -lasting)
    most = max((lasting for lasting, _ in found.values()), default=0)
    fit = {name: order for name, (lasting, order) in found.items() if 2 * lasting >= most}
    return min(fit, key=fit.__getitem__, default=None)
