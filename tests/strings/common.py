"""Inputs and definitions that the tests of sequences share."""

import editlearn as el


def mutate(rng, text, rate):
    """Replace some symbols by none, one or two others."""
    pieces = [rng.choice(["", "a", "b", "cd"]) if rng.random() < rate else s for s in text]
    return "".join(pieces)


def with_gap_open(costs, gap_open):
    return el.EditCosts(costs.alphabet, costs.matrix, gap_open=gap_open, unknown=costs.unknown)


def openings(edits):
    """Tell for each edit whether it starts a run of deletions or of insertions."""
    gaps = [(a is None, b is None) for a, b in edits]
    return [any(gap) and gap != before for before, gap in zip([None, *gaps], gaps, strict=False)]


def step_costs(edits, prices, gap_open):
    return [prices[e] + gap_open * opens for e, opens in zip(edits, openings(edits), strict=True)]
