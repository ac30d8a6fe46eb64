"""The words that differ between two texts."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

_FEWEST_WORDS, _MOST_WORDS = 4, 5000  # the matcher's time can grow with their square

Piece = tuple[str, str]


def changed_words(old: str, new: str) -> list[Piece] | None:
    """Cut two texts into pieces (old, new), or return None if they are short or mostly differ."""
    a, b = (re.findall(r"\w+|\W", text) for text in (old, new))
    start = next((k for k, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), 0)
    rest = zip(reversed(a[start:]), reversed(b[start:]), strict=False)
    end = next((k for k, (x, y) in enumerate(rest) if x != y), min(len(a), len(b)) - start)
    head, tail = "".join(a[:start]), "".join(a[len(a) - end :])
    a, b = a[start : len(a) - end], b[start : len(b) - end]
    pieces = [(head, head)]
    if max(len(a), len(b)) > _MOST_WORDS:
        pieces.append(("".join(a), "".join(b)))
    else:
        blocks = SequenceMatcher(str.isspace, a, b).get_opcodes()
        pieces += (("".join(a[i:j]), "".join(b[k:m])) for _, i, j, k, m in blocks)
    pieces.append((tail, tail))
    shared = sum(len(x) for x, y in pieces if x == y)
    is_worth_it = len(re.findall(r"\w+", old)) >= _FEWEST_WORDS and len(old) > 24
    return pieces if is_worth_it and 4 * shared >= len(old) + len(new) else None
