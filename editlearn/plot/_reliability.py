"""A reliability plot for a page: how often answers were right, against their probability."""

from __future__ import annotations

import math

from ..tasks._scores import Reliability
from ..tasks._test_rows import wilson

_SIDE, _LEFT, _TOP = 260, 56, 14  # in pixels
_BLUE, _GREY = "#2f7ac6", "rgba(128, 128, 128, .25)"


def as_chart(found: Reliability, worth: float) -> str:
    """Return an SVG with a dot for each band, whose area grows with its answers.

    The bars are those of `worth` independent answers in all.
    """

    def place(claimed: float, right: float) -> tuple[str, str]:
        return f"{_LEFT + _SIDE * claimed:.1f}", f"{_TOP + _SIDE * (1 - right):.1f}"

    def line(start: tuple[float, float], end: tuple[float, float], colour: str) -> str:
        return '<path d="M{} {}L{} {}" stroke="{}"/>'.format(*place(*start), *place(*end), colour)

    def words(content: str, at: tuple[float, float], turn: int = 0) -> str:
        return '<text transform="translate({} {}) rotate({})">{}</text>'.format(
            *place(*at), turn, content
        )

    parts = [line((0, 0), (1, 1), "#9ca3af")]
    parts += words("probability of the answer", (0.5, -0.15)), words("right", (-0.17, 0.5), -90)
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        parts += line((tick, 0), (tick, 1), _GREY), line((0, tick), (1, tick), _GREY)
        parts += words(f"{tick:.0%}", (tick, -0.07)), words(f"{tick:.0%}", (-0.08, tick - 0.015))
    for claimed, right, count in zip(*found, strict=True):
        share = count / found.counts.sum()
        (x, y), (low, high) = place(claimed, right), wilson(right, share * worth)
        radius = 2.5 + 6 * math.sqrt(share)
        parts.append(line((claimed, low), (claimed, high), _BLUE))
        parts.append(f'<circle cx="{x}" cy="{y}" r="{radius:.1f}" fill="{_BLUE}"/>')
    return (
        f'<svg width="{_LEFT + _SIDE + 24}" height="{_TOP + _SIDE + 46}" role="img" '
        'aria-label="Reliability plot" font-size="12" text-anchor="middle" fill="currentColor">'
        f"{''.join(parts)}</svg>"
    )
