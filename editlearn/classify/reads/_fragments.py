"""Reads made from references, whose right answers are known, to learn and calibrate on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...core._encoded import Encoded, offsets_of
from ...runtime._arrays import Array
from ...strings._nucleotides import COMPLEMENT
from ._constants import ABSENT, ERRORS, HIGHER, JUNK, OWN, SHORTEST, USUAL, WORST_ERRORS
from ._references import PIECE


class Fragments(NamedTuple):
    """Reads from the references `origins`, which must not meet those that share their key."""

    reads: Encoded
    origins: Array  # -1 for junk
    keys: tuple[Array, Array] | None

    def first(self, count: int) -> Fragments:
        """Return a random sample, as the order is random."""
        rows = np.arange(min(count, len(self.reads)))
        keys = self.keys and (self.keys[0][rows], self.keys[1])
        return Fragments(self.reads.take(rows), self.origins[rows], keys)


def draw(references: Encoded, groups: Array, count: int, rng: Generator) -> list[Fragments]:
    """Cut fragments, and hold out for each its reference, one of its taxa, or nothing.

    The first set is of known classes, and held out from its references if any has a classmate.
    `groups` has a row of numbers for each reference: its taxon at each rank from the highest
    down to its class, and then a number that it shares with its copies.
    """
    classes, copies = groups[:, -2], groups[:, -1]
    distinct = np.unique(np.c_[classes, copies], axis=0)[:, 0]
    has_classmate, sizes = np.bincount(distinct)[classes] > 1, np.bincount(classes)[classes]
    absent, junk = round(ABSENT * count), round(JUNK * count)
    known = count - absent - junk
    held = round((1 - OWN) * known) if has_classmate.any() else 0
    chosen = [
        (rng.choice(np.flatnonzero(has_classmate), held), copies),
        (rng.integers(len(references), size=known - held), None),
    ]

    # Unseen classes are more like the rare ones than the common, so each class counts once.
    novel = rng.choice(len(references), absent, p=1 / sizes / np.sum(1 / sizes))
    ranks = [taxa for taxa in groups.T[-2::-1] if np.ptp(taxa)]
    steps = np.minimum(rng.geometric(1 - HIGHER, absent), len(ranks)) - 1
    chosen += [(novel[steps == step], taxa) for step, taxa in enumerate(ranks)]

    drawn = [
        Fragments(_cut(references, rows, rng), rows, None if key is None else (key[rows], key))
        for rows, key in chosen
        if len(rows)
    ]
    noise = _cut(references, rng.integers(len(references), size=junk), rng)
    for k in range(junk):
        rng.shuffle(noise.codes[noise.span(k)])
    return [*drawn, Fragments(noise, np.full(junk, -1), None)]


def _cut(references: Encoded, rows: Array, rng: Generator) -> Encoded:
    reads = [_sequenced(references.codes[references.span(row)], rng) for row in rows]
    offsets = offsets_of(np.array([len(read) for read in reads]))
    return Encoded("Fragment {}", references.symbols, np.concatenate(reads), offsets)


def _sequenced(reference: Array, rng: Generator) -> Array:
    """Return a stretch of any length, on either strand, with a sequencer's errors."""
    longest = min(len(reference), PIECE)
    low, high = USUAL if rng.random() < 0.5 else (SHORTEST, 1.5 * longest + SHORTEST)
    size = min(round(low * (high / low) ** rng.random()), longest)
    read = reference[(start := rng.integers(len(reference) - size + 1)) : start + size]
    read = COMPLEMENT[read[::-1]] if rng.random() < 0.5 else read

    rate = rng.exponential(ERRORS) if rng.random() < 0.9 else rng.uniform(0, WORST_ERRORS)
    fates = rng.random(size) / max(rate, 1e-9)  # under 1 is an error, of which a fifth are gaps
    copies = np.where(fates < 0.1, 0, np.where(fates < 0.2, 2, 1))
    others = (1 << rng.integers(4, size=size)).astype(np.uint8)
    return np.repeat(np.where((fates > 0.2) & (fates < 1.27), others, read), copies)
