"""Where barcodes lie in reads, and what constant bases flank them, found from the sure hits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._measure import Measure
from ...core._options import Options
from ...core._state import require, stored
from ...runtime._arrays import Array
from ...search._index import Index
from ...strings._nucleotides import other_strand

_WIDTHS = 1, 2, 4, 8, 16  # of the windows that are tried at each end, in lengths of a barcode
# Among the sure hits, as reversed barcodes show. Short barcodes have more, however well they fit.
_FALSE_HITS, _MOST_FALSE_HITS = 0.05, 0.5
_NEARLY_ALL = 0.95  # of the hits, for which a narrower window is taken
_FEWEST_HITS, _MOST_HITS = 20, 400
_LONGEST_FLANK, _REACH = 20, 26  # bases
_CELLS = 2e10  # of one search


@stored(start="start", stop="stop", before="before", after="after")
class Layout(NamedTuple):
    """A slice of either strand of a read, and the bases before and after a barcode within it."""

    start: int | None = None
    stop: int | None = None
    before: str = ""
    after: str = ""

    def _check_stored(self, _: Any) -> None:
        are_ends = all(isinstance(end, int | None) for end in self[:2])
        require(are_ends and all(isinstance(flank, str) for flank in self[2:]), "no layout")

    def windows(self, reads: Sequence[str]) -> list[str]:
        """Return the window of each read's forward strand, and then that of its reverse."""
        own = slice(self.start, self.stop)
        mirrored = slice(-self.stop if self.stop else None, -self.start if self.start else None)
        return [part for read in reads for part in (read[own], other_strand(read[mirrored]))]

    def __str__(self) -> str:
        if self.start is None and self.stop is None:
            where = "anywhere in a read"
        elif self.start is not None and self.start < 0:
            where = f"in the last {-self.start} bases of a strand"
        else:
            where = f"in the first {self.stop} bases of a strand"
        flanks = ("after", self.before), ("before", self.after)
        return ", ".join([where, *(f"{side} {flank}" for side, flank in flanks if flank)])


def find_layout(reads: list[str], barcodes: list[str], n_jobs: int | None) -> Layout:
    """Return the layout that the sure hits show, or all of a read if they are few."""
    measure = Measure(options=Options("contains"), n_jobs=n_jobs)
    longest = max(map(len, barcodes))
    cells = 2 * len(barcodes) * longest * np.cumsum([*map(len, reads)], dtype=float)
    reads = reads[: max(int(np.searchsorted(cells, _CELLS)), 5 * _FEWEST_HITS)]
    ends = [end for n in _WIDTHS for end in (Layout(0, n * longest), Layout(-n * longest))]
    real, decoys = (Index([b[::way] for b in barcodes], measure) for way in (1, -1))
    hits = {end: _sure_hits(end.windows(reads), real, decoys) for end in [*ends, Layout()]}
    totals, varied = np.array([_true_hits(*own[1:]) for own in hits.values()]).T
    if totals.max() < _FEWEST_HITS:
        return Layout()
    counts = varied if varied.max() >= max(_FEWEST_HITS, totals.max() / 10) else totals
    end = [*hits][np.argmax(counts >= _NEARLY_ALL * counts.max())]

    windows, strands = end.windows(reads), Layout().windows(reads)
    spans, around = [], []
    for row, number in zip(*(side[:_MOST_HITS] for side in hits[end][:2]), strict=True):
        strand, barcode = strands[row], barcodes[number]
        shift = len(strand) - len(windows[row]) if end.start else 0
        low, high = (shift + place for place in measure.script(windows[row], barcode).source_span)
        spans.append((low - len(strand), high - len(strand)) if end.start else (low, high))
        around.append((strand[max(low - _REACH, 0) : high + _REACH], barcode))
    before, after = _flanks(around, measure)
    if end == Layout():
        return Layout(None, None, before, after)
    lows, highs = np.quantile(spans, [0.02, 0.98], axis=0).astype(int).T.tolist()
    margin = lows[1] - lows[0] + 1
    start, stop = lows[0] - len(before) - margin, highs[1] + len(after) + margin
    if end.start:
        return Layout(start, stop if stop < 0 else None, before, after)
    return Layout(max(start, 0), stop, before, after)


def _sure_hits(windows: list[str], real: Index, decoys: Index) -> tuple[Array, Array, int]:
    """Return each read's window with a sure barcode, which that is, and how many chance gives."""
    distances, found = (side[:, 0] for side in real.nearest(windows))
    rows = np.arange(0, len(windows), 2) + distances.reshape(-1, 2).argmin(axis=1)
    chance = decoys.nearest(windows)[0].reshape(-1, 2).min(axis=1)
    limits = np.unique(distances[rows])
    hits, false = (np.searchsorted(np.sort(d), limits, "right") for d in (distances[rows], chance))
    are_sure = false / hits <= np.clip(np.min(false / hits), _FALSE_HITS, _MOST_FALSE_HITS)
    rows = rows[distances[rows] <= limits[are_sure].max(initial=-1)]
    return rows, found[rows], false[are_sure].max(initial=0)


def _true_hits(found: Array, false: int) -> tuple[int, int]:
    """Count the hits beyond chance, and again without the commonest, which an amplicon may hold."""
    return len(found) - false, len(found) - false - np.bincount(found).max(initial=0)


def _flanks(hits: list[tuple[str, str]], measure: Measure) -> tuple[str, str]:
    """Grow the flanks of some barcodes in their texts, aligning again to get back in step."""
    before = after = ""
    for _ in range(3):
        spans = [(text, *measure.script(text, before + b + after).source_span) for text, b in hits]
        before = _constant_start([text[:low][::-1] for text, low, _ in spans])[::-1] + before
        after += _constant_start([text[high:] for text, _, high in spans])
        before, after = before[-_LONGEST_FLANK:], after[:_LONGEST_FLANK]
    return before, after


def _constant_start(texts: list[str]) -> str:
    """Return the bases with which most of some texts start. Gaps put the rest out of step."""
    flank = ""
    for place in range(_LONGEST_FLANK):
        [(base, count)] = Counter(text[place : place + 1] for text in texts).most_common(1)
        if not base or 2 * count <= len(texts) + np.sqrt(len(texts)):
            break
        flank += base
    return flank
