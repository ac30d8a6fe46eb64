"""Inputs and definitions that the tests of sequences share."""

import numpy as np

import editlearn as el


def mutate(rng, text, rate):
    """Replace some symbols by none, one or two others."""
    others, changes = rng.choice(["", "a", "b", "cd"], len(text)), rng.random(len(text)) < rate
    return "".join(np.where(changes, others, list(text)).tolist())


def with_gap_open(costs, gap_open):
    return el.EditCosts(costs.alphabet, costs.matrix, gap_open=gap_open, unknown=costs.unknown)


def openings(edits):
    """Tell for each edit whether it starts a run of deletions or of insertions."""
    gaps = [(a is None, b is None) for a, b in edits]
    return [any(gap) and gap != before for before, gap in zip([None, *gaps], gaps, strict=False)]


def step_costs(edits, prices, gap_open):
    return [prices[e] + gap_open * opens for e, opens in zip(edits, openings(edits), strict=True)]
