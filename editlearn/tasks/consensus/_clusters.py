"""A consensus for each cluster of sequences, under errors that are learned from them all."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._measure import Measure
from ...core._costs import UNIT, EditCosts
from ...core._encoded import Encoded
from ...core._options import STRETCHES, FreeEnds, Options
from ...fitting._splits import groups
from ...learners._partners import evenly
from ...learners._supervision import Matches
from ...learners.em._transducer import Transducer, estimate, pseudo_counts
from ...learners.nca._estimator import rough_em
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...strings._encoding import encode, kind_of, rebuild
from ...strings._engine import StringEngine
from ...strings._strands import reverse_complement
from ._copies import Copies
from ._median import medoid

_DEPTH = 50  # copies of each symbol, beyond which a cluster is sampled
_FEWEST = 3  # copies, among which there can be a majority
_FAR = 0.5  # edits a symbol; a member so far from the rest is no copy, as "Lee, Ann" of "Ann Lee"
_LEARNED = 50_000  # symbols
_SYMBOLS = 256
_TOLERANCE = 1e-4


def consensuses(
    items: list[Any], labels: Array, centres: Array, counts: Array, options: Options
) -> list[Any]:
    """Return a sequence for each cluster, on the strand of its centre."""
    free = STRETCHES.get(options.method or "")
    if options.strand == "both":
        items = _turned(items, centres[labels], free)
    encoded, voters, templates = encode(items, "X[{}]"), {}, []
    with stage("Consensus", len(centres)) as advance:
        for label, (centre, rows) in enumerate(zip(centres, groups(labels), strict=True)):
            start, copies = _copies(encoded, centre, rows[counts[rows] > 0], counts, free)
            if copies:
                start, voters[label] = copies.nearest(start), copies
            templates.append(start)
            advance(1)
    if voters:
        costs = _errors([*voters.values()], [templates[label] for label in voters])
        with stage("Polishing", len(voters)) as advance:
            for label, copies in voters.items():
                templates[label] = copies.likeliest(templates[label], costs)
                advance(1)
    kind = kind_of(items[0])
    return [rebuild(encoded.spell(codes), kind) for codes in templates]


def _turned(items: list[Any], centres: Array, free: FreeEnds | None) -> list[Any]:
    """Return each item on the strand that is nearer to its centre."""
    forward, pairs = encode(items, "X[{}]"), (np.arange(len(items)), centres)
    reverse, engine = reverse_complement(forward, forward), StringEngine(free)
    scorers = (engine.distances(strand, forward, UNIT) for strand in (forward, reverse))
    as_given, as_turned = (_tiling.paired(scorer, None, pairs) for scorer in scorers)
    items = list(items)
    for k in np.flatnonzero(as_turned < as_given).tolist():
        items[k] = rebuild(reverse.spell(reverse.item(k)), kind_of(items[k]))
    return items


def _copies(
    encoded: Encoded, centre: int, rows: Array, counts: Array, free: FreeEnds | None
) -> tuple[Array, Copies | None]:
    """Return the member to start from, and the cluster's copies of it if they could outvote it."""
    start = encoded.item(centre)
    if len(rows) < _FEWEST:
        return start, None
    ends = np.cumsum(weights := counts[rows])
    if len(rows) > (most := round(_DEPTH * max(len(start) / (encoded.sizes[rows].mean() + 1), 1))):
        picked = np.searchsorted(ends, (np.arange(most) + 0.5) * ends[-1] / most)
        rows, weights = np.unique(rows[picked], return_counts=True)
    copies = Copies(encoded.take(rows), weights, free)
    if not free:  # or else only the centre is known to span them all
        start = copies.items.item(medoid(copies, Measure()))
    scorer = StringEngine(free).distances(copies.items, copies.collect([start]), UNIT)
    edits = _tiling.pairwise(scorer, None)[:, 0]
    near = np.flatnonzero(edits < _FAR * np.maximum(copies.items.sizes, 0 if free else len(start)))
    if len(near) < _FEWEST:
        return start, None
    return start, Copies(copies.items.take(near), weights[near], free)


def _errors(clusters: list[Copies], templates: list[Array]) -> EditCosts:
    """Learn a channel with gaps in runs, from a sample of the copies and their templates."""
    owners = np.repeat(np.arange(len(clusters)), [len(copies.items) for copies in clusters])
    reads = [c.items.item(k) for c in clusters for k in range(len(c.items))]
    rows = evenly(np.arange(len(reads)), max(_LEARNED / np.mean([*map(len, reads)]), _FEWEST))
    sources = clusters[0].collect([reads[k] for k in rows])
    targets = clusters[0].collect([templates[k] for k in owners[rows]])
    data = Matches(StringEngine(clusters[0].free_ends), sources, targets, None)
    alphabet = data.alphabet(_SYMBOLS)
    em, start = rough_em(len(alphabet)), Transducer.initial(alphabet, "joint").opened()
    added = pseudo_counts(len(alphabet), em.smoothing, em.match_smoothing)
    job = start, "joint", data, data.similar_pairs(1), added, em.max_iter, _TOLERANCE
    return estimate(*job, banded=True)[0].conditional().costs()
