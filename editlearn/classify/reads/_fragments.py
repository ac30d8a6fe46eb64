"""Reads made from references, whose right answers are known, to learn and calibrate on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._encoded import Encoded, offsets_of
from ...fitting._splits import count_groups
from ...runtime._arrays import Array
from ...strings._nucleotides import COMPLEMENT
from ._constants import (
    ABSENT,
    ABSENT_SHORT,
    CLEAN,
    ERRORS,
    HIGHER,
    JUNK,
    OWN,
    SHORTEST,
    USUAL,
    WHOLE,
    WORST_ERRORS,
)
from ._references import PIECE


class Fragments(NamedTuple):
    """Reads from the references `origins`, which must not meet those that share their key."""

    reads: Encoded
    origins: Array  # -1 for junk
    keys: tuple[Array, Array] | None
    weights: Array

    def take(self, rows: Array) -> Fragments:
        """Return some of them. Their order is random."""
        keys = self.keys and (self.keys[0][rows], self.keys[1])
        return Fragments(self.reads.take(rows), self.origins[rows], keys, self.weights[rows])


def draw(
    references: Encoded, taxa: Array, groups: Array, count: int, rng: Generator
) -> list[Fragments]:
    """Cut fragments, and hold out for each its reference, one of its taxa, or nothing.

    `taxa` has a row for each reference: its taxon at each rank, from the highest down to its class.
    A reference is held out with all of its group. The first set is of known classes, and of new
    sequences if any class has two.

    A reference that is left out is as new to the rest as the next one will be to all (Good, 1953).
    So it lacks a taxon as often, at each rank and in each part of the tree, and as often equals a
    sequence of its own class or of another.
    """
    twins = np.unique(np.c_[taxa[:, -1], references.originals], axis=0, return_inverse=True)[1]
    sizes = count_groups(taxa[:, -1], groups)
    has_twin, is_alone = count_groups(twins.ravel(), groups) > 1, sizes == 1
    absent = float(np.clip(is_alone.mean(), *ABSENT))
    alone = min(is_alone.mean(), absent)
    is_new, each = ~is_alone & ~has_twin, (1 - absent) / max(np.sum(~is_alone), 1)
    new, twinned = each * is_new.sum() * (1 - OWN), each * has_twin.sum()

    # Each kind of read has a share, odds for its references, a key, and whether its class is known.
    kinds: list[tuple[float, Array, Array | None, bool]] = [
        (new, is_new, groups, True),
        (twinned, has_twin, groups, True),
        (1 - absent - new - twinned, np.ones(len(taxa)), None, True),
        (alone, is_alone, groups, False),
    ]
    ranks = [column for column in taxa.T[::-1] if np.ptp(column)]
    for step, column in enumerate(ranks):  # curated references have too few that are alone
        share = (absent - alone) * (1 - HIGHER) * HIGHER**step
        kinds.append((share, ~is_alone / np.sqrt(sizes), column, False))

    drawn = []
    for share, odds, key, is_known in kinds:
        if size := round(share * (1 - JUNK) * count):
            rows = rng.choice(len(taxa), size, p=odds / odds.sum())
            reads = _cut(references, rows, rng)
            covered = np.minimum(reads.sizes / np.maximum(references.sizes[rows], 1), 1)
            weights = _weights(covered, absent, sizes[rows] if is_known else None)
            drawn.append(Fragments(reads, rows, None if key is None else (key[rows], key), weights))
    noise = _cut(references, rng.integers(len(references), size=round(JUNK * count)), rng)
    for k in range(len(noise)):
        rng.shuffle(noise.item(k))
    return [*drawn, Fragments(noise, np.full(len(noise), -1), None, np.ones(len(noise)))]


def _weights(covered: Array, absent: float, sizes: Array | None) -> Array:
    """Weigh reads of absent classes, or of known ones with so many references.

    Only a whole gene is like the next reference. A short read comes from a survey, in which common
    taxa abound, and in which a taxon with few references may be as common as any.
    """
    as_whole = covered**3
    lacking = absent * (ABSENT_SHORT + (1 - ABSENT_SHORT) * as_whole)
    if sizes is None:
        return lacking / absent
    evened = np.maximum(sizes - 1, 1) ** -0.5
    return (1 - lacking) / (1 - absent) * (as_whole + (1 - as_whole) * evened / evened.mean())


def _cut(references: Encoded, rows: Array, rng: Generator) -> Encoded:
    reads = [_sequenced(references.item(row), rng) for row in rows]
    offsets = offsets_of(np.array([len(read) for read in reads]))
    return Encoded("Fragment {}", references.symbols, np.concatenate(reads), offsets)


def _sequenced(reference: Array, rng: Generator) -> Array:
    """Return a stretch of any length, on either strand, with a sequencer's errors."""
    longest = min(len(reference), PIECE)
    low, high = USUAL if (kind := rng.random()) < 0.5 else (SHORTEST, 1.5 * longest + SHORTEST)
    size = longest if kind > 1 - WHOLE else min(round(low * (high / low) ** rng.random()), longest)
    read = reference[(start := rng.integers(len(reference) - size + 1)) : start + size]
    read = COMPLEMENT[read[::-1]] if rng.random() < 0.5 else read

    if (quality := rng.random()) < CLEAN:
        return read
    rate = rng.exponential(ERRORS) if quality < 0.9 else rng.uniform(0, WORST_ERRORS)
    fates = rng.random(size) / max(rate, 1e-9)  # under 1 is an error, of which a fifth are gaps
    copies = np.where(fates < 0.1, 0, np.where(fates < 0.2, 2, 1))
    others = (1 << rng.integers(4, size=size)).astype(np.uint8)
    return np.repeat(np.where((fates > 0.2) & (fates < 1.27), others, read), copies)
