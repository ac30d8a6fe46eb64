"""How matches and non-matches score in two tables, and how many rows have a partner, by EM.

A row has a partner with some chance, and any number of other candidates. If `f` is the logarithm
of how much commoner a candidate's evidence is among partners than among the others, the candidates
and "none" share the row's probability as ``chance * exp(f)`` and ``1 - chance``. Those shares are
the labels to which a logistic regression fits `f` again. Runners-up are thus the non-matches.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit, logit, softmax

from ...runtime._arrays import Array
from ._corpus import Corpus
from ._evidence import IDENTICAL, Evidence

_MOST_ROWS, _ROUNDS = 2000, 30
_PRIOR_ROWS = 4.0  # half with a partner, which a tiny table cannot outweigh
_FEW_ROWS = 30  # have too few runners-up to move the weights much
# The share of all partners that are at least the likeliest of their row. Without this limit, tables
# with little in common are explained as well by "all have a partner, but which is unknown".
_FOREMOST = 0.75
# The most log-odds that tables add to a fitted model's. A relative at the same address stands out
# as a partner does, and only labels tell the two apart.
_OVERRULING = 3.0


def link_odds(
    corpus: Corpus, queries: Array, found: Array, judged: Array | None, n_jobs: int | None
) -> Array:
    """Return the log-odds of each query's candidates against its having no partner.

    A fitted model's log-odds, `judged`, start with half of the say.
    """
    evidence = Evidence(corpus)
    table, prior = evidence.of_candidates(queries, found, n_jobs), evidence.among_rivals
    if judged is not None:
        judged = judged + IDENTICAL * (found == queries[:, None])  # it sees only folded text
        table, prior = np.dstack([table, judged.astype(table.dtype)]), np.r_[prior, 1] / 2
    # Another spelling of a candidate is no runner-up, and so no example of a non-match.
    alike = corpus.alike[found]
    is_repeat = np.tril(alike[:, :, None] == alike[:, None], -1).any(axis=2)
    odds = np.where(found >= 0, partner_odds(table, (found >= 0) & ~is_repeat, prior), -np.inf)
    if judged is not None:
        best = np.arange(len(odds)), odds.argmax(axis=1)
        odds -= np.maximum(odds[best] - judged[best] - _OVERRULING, 0)[:, None]
    return odds


def partner_odds(evidence: Array, teaches: Array, prior: Array) -> Array:
    """Do as `link_odds` does, for any kind of evidence.

    `evidence` is by row, candidate and column, and the weights of the columns start at `prior`.
    They are learned from the candidates that `teaches` marks.
    """
    step = -(-len(evidence) // _MOST_ROWS)
    used = teaches[::step]
    X, odds = evidence[::step][used].astype(float), np.full(used.shape, -np.inf)
    weights, chance, firmness = prior, 0.5, 2 + _FEW_ROWS / len(odds)  # the prior's precision
    for _ in range(_ROUNDS):
        odds[used] = X @ weights + logit(chance)
        labels = shares(odds)
        partners = min(labels.sum(), labels.max(axis=1).sum() / _FOREMOST)
        chance = (partners + _PRIOR_ROWS / 2) / (len(odds) + _PRIOR_ROWS)
        fitted = expit(X @ weights + np.log(chance))
        slope = (labels[used] - fitted) @ X - firmness * (weights - prior)
        curvature = (X.T * fitted * (1 - fitted)) @ X + firmness * np.eye(len(prior))
        change = np.linalg.solve(curvature, slope)
        weights = weights + change / max(
            np.abs(X @ change).max(initial=0) / 2, 1
        )  # or it overshoots
    return (evidence @ weights.astype(np.float32)).astype(float) + logit(chance)


def shares(odds: Array) -> Array:
    """Divide one unit of probability among each row's candidates, and "none" at log-odds of 0."""
    return softmax(np.c_[odds, np.zeros(len(odds))], axis=1)[:, :-1]
