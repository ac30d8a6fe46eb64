"""What tells whether the taxon that wins a read's vote is right."""

from __future__ import annotations

import numpy as np
from scipy.special import logit, softmax, xlogy

from ...core._encoded import Encoded
from ...runtime._arrays import Array
from ._constants import REPEAT, WIDER
from ._references import Alignments

# Stored weights go by the order of the signs. Models of version 2 have only the first 13.
COUNTS = 13, 27
VOTERS = 12
OF_SIZE = [VOTERS, 23, 24, 25, 26]  # those that show how many references the winner has


def signs_of(found: Alignments, weights: Array, taxa: Array, agrees: Array, kin: Array) -> Array:
    """Return a row of signs for each read, of which the first is constant.

    For each voter there is its weight, its taxon, whether that is the winner's, and whether the
    taxon a rank above is.
    """
    bases, is_real = np.maximum(found.lengths, 1), found.references >= 0
    costs, agrees, kin = found.costs, agrees & is_real, kin & is_real
    own = costs.min(axis=1, where=agrees, initial=np.inf)
    farthest = costs.max(axis=1, where=is_real, initial=0)  # little, in a conserved region
    rival = costs.min(axis=1, where=~agrees, initial=np.inf)
    is_alone, rival = rival == np.inf, np.minimum(rival, farthest)
    margin, share = np.arcsinh(rival - own), np.sum(weights, axis=1, where=agrees)
    odds, rate = logit(np.clip(share, 1e-3, 1 - 1e-3)), np.minimum(own / bases, 1)
    length, edits = np.log(bases), np.log1p(own)
    ours, theirs = (1 + found.shared.max(axis=1, where=w, initial=0) for w in (agrees, ~agrees))

    signs = [np.ones(len(own)), length, bases**-0.5, rate, np.sqrt(rate)]
    signs += [(own + 1) / (farthest + 1), is_alone, margin * is_alone, margin * ~is_alone]
    signs += [odds, odds * np.sqrt(rate), theirs / ours]
    signs += [np.log(agrees.sum(axis=1))]  # a large taxon is likelier, and wider
    signs += [share, edits, own < 0.5, length**2, odds * length, found.covered**3]

    # A long read is surely nearer to one taxon than to the next, even if it is far from both. So
    # these go by ratios of costs.
    ratios = np.log(costs + 1 + 0.003 * bases[:, None])
    wider = [softmax(-ratios / width, axis=1) for width in WIDER]
    signs += [np.log1p(rival) - edits]
    signs += [logit(np.clip(np.sum(each, axis=1, where=agrees), 0.01, 0.99)) for each in wider]

    # Where taxa are many, or have one reference each, more are yet to be found.
    sizes = np.maximum(np.sum((taxa[:, :, None] == taxa[:, None]) & is_real[:, None], axis=2), 1)
    signs += [edits * np.log(np.sum(kin / sizes, axis=1))]
    signs += [np.sum(wider[0], axis=1, where=sizes == 1)]

    # How wide the winner is, and how many rivals lie within it
    second = np.sort(np.c_[np.where(agrees, costs, np.inf), farthest], axis=1)[:, 1]
    widest = costs.max(axis=1, where=agrees, initial=0)
    signs += [np.log1p(second) - np.log1p(rival), np.log1p(widest) - edits]
    signs += [np.log1p(np.sum(~agrees & (costs <= widest[:, None]), axis=1))]
    return np.column_stack(signs)


def are_repeats(reads: Encoded) -> Array:
    """Mark reads such as poly-G or ATATAT, in which a base mostly follows from the one before.

    They fit a like stretch of some reference far better than chance would, and yet say nothing.
    """
    bases = np.array([-1, *map("ACGT".find, map(str, reads.symbols))])[reads.codes]
    owners = reads.owners
    is_pair = (bases[:-1] >= 0) & (bases[1:] >= 0) & (owners[:-1] == owners[1:])
    keys = (16 * owners[1:] + 4 * bases[:-1] + bases[1:])[is_pair]
    counts = np.bincount(keys, minlength=16 * len(reads)).reshape(-1, 4, 4)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    pairs, (fewest, nats) = counts.sum(axis=(1, 2)), REPEAT
    return (pairs >= fewest) & (-xlogy(counts, shares).sum(axis=(1, 2)) < nats * pairs)
