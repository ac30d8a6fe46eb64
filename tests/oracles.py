"""Slow, plain definitions to test against, and random inputs for them."""

from itertools import islice, product
from pathlib import Path

import numpy as np

import editlearn as el

SAMPLES = Path(__file__).parents[1] / "data"


def words(alphabet, longest):
    return ["".join(w) for n in range(longest + 1) for w in product(alphabet, repeat=n)]


def random_strings(rng, alphabet, count, shortest, longest):
    lengths = rng.integers(shortest, longest + 1, count)
    symbols = iter(rng.choice(list(alphabet), lengths.sum()).tolist())
    return ["".join(islice(symbols, n)) for n in lengths.tolist()]


def random_costs(rng, alphabet, *, forbidden=0.0, free=0.0):
    """Asymmetric costs in which matches cost something too."""
    matrix = rng.uniform(0.1, 2, (len(alphabet) + 1,) * 2)
    matrix[np.diag_indices_from(matrix)] *= 0.1
    matrix[rng.random(matrix.shape) < forbidden] = np.inf
    matrix[rng.random(matrix.shape) < free] = 0
    return el.EditCosts(alphabet, matrix)


def alignments(x, y):
    """Yield every alignment as a list of edits, in the order that the tie rule prefers."""
    if not x and not y:
        yield []
    for i, j in [(1, 1), (1, 0), (0, 1)]:
        if i <= len(x) and j <= len(y):
            last = (x[-1] if i else None, y[-1] if j else None)
            for rest in alignments(x[: len(x) - i], y[: len(y) - j]):
                yield [*rest, last]


def price_list(costs):
    symbols = [None, *costs.alphabet]
    return dict(zip(product(symbols, symbols), costs.matrix.ravel().tolist(), strict=True))


def textbook(X, Y, costs, combine=np.minimum):
    """The textbook recurrence for all pairs at once; `combine` merges two ways into a cell."""
    matrix = costs.matrix
    x, y = (_padded_codes(items, costs.alphabet) for items in (X, Y))
    out = np.empty((len(X), len(Y)))
    row = np.zeros((y.shape[1] + 1, len(X), len(Y)))
    row[1:] = np.cumsum(matrix[0, y], axis=1).T[:, None, :]
    for i in range(x.shape[1] + 1):
        for k in np.flatnonzero([len(item) == i for item in X]):
            out[k] = row[[len(item) for item in Y], k, range(len(Y))]
        if i < x.shape[1]:
            a, above = x[:, i, None], row.copy()
            row = above + matrix[a, 0]
            for j, b in enumerate(y.T):
                best = combine(above[j] + matrix[a, b], row[j + 1])
                row[j + 1] = combine(best, row[j] + matrix[0, b])
    return out


def as_matrix(edits, other):
    """Put one other count in the corner that no edit takes, to compare all at once."""
    assert edits[0, 0] == 0
    return edits + other * np.outer(*[np.arange(len(edits)) == 0] * 2)


def soft_minimum(a, b):
    return -np.logaddexp(-a, -b)


def _padded_codes(items, alphabet):
    codes = np.zeros((len(items), max(map(len, items))), int)
    for row, item in zip(codes, items, strict=True):
        row[: len(item)] = [alphabet.index(symbol) + 1 for symbol in item]
    return codes


def unit_costs(alphabet):
    return el.EditCosts(alphabet, 1 - np.eye(len(alphabet) + 1))


def local_scores(x, y, score, gap, gap_open):
    """Yield the score of every local alignment: each chain of pairs of positions, or none."""

    def after(i, j, total):
        total += score(x[i], y[j])
        yield total
        for k, m in product(range(i + 1, len(x)), range(j + 1, len(y))):
            gaps = sum(gap_open + gap * size for size in (k - i - 1, m - j - 1) if size)
            yield from after(k, m, total - gaps)

    yield 0.0
    for i, j in product(range(len(x)), range(len(y))):
        yield from after(i, j, 0.0)


def mutated(rng, text, rate):
    """Replace a share of the bases by random ones."""
    bases = np.array(list(text), "U1")
    return "".join(
        np.where(rng.random(len(bases)) < rate, rng.choice([*"ACGT"], len(bases)), bases)
    )


def evolved(rng, families, genera, species, length=500):
    """Return genes that descend from one ancestor, and their lineages."""
    root, genes, lineages = "".join(rng.choice([*"ACGT"], length)), [], []
    for family in range(families):
        of_family = mutated(rng, root, 0.2)
        for genus in range(genera):
            of_genus = mutated(rng, of_family, 0.08)
            genes += [mutated(rng, of_genus, 0.015) for _ in range(species)]
            lineages += [f"Life;F{family};G{family}{genus}"] * species
    return genes, lineages
