"""EditNCA's loss and descent, on the scores of local alignment."""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.random import Generator

from ...core._encoded import Encoded
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...strings._strands import reverse_complement
from ...strings.local._chance import TERMS, Chance
from ...strings.local._model import LocalModel, nats_a_score
from ...strings.local._scores import Scores
from .._partners import evenly
from .._supervision import Compare, Supervision
from ..nca import _soft_neighbors
from ..nca._cost_descent import Descent
from ..nca._soft_neighbors import Batch, BatchSampler
from ._model import ScoreForm, gradient, rounded

MOST_SYMBOLS = 100  # that get scores of their own, beside those of the prior
_BATCH = 32  # many small steps learn more than a few large ones
_PARTNERS = 2  # random relatives of each item
_SAMPLE = 64  # pairs, for a median
_CLOSE = 200.0  # nats. Beyond this a sum tells no more than the best alignment, and soon overflows.


class ScoreDescent:
    """A descent from a prior. It keeps off the rows marked `held` until `release` is called."""

    def __init__(
        self, data: Supervision, prior: Scores, both_strands: bool, rng: Generator
    ) -> None:
        self.data, self._both_strands, self._rng = data, both_strands, rng
        self.held = [*data.folds(rng), np.zeros(len(data.sources), bool)][0]
        # The nearest classmates under unit costs would teach that relatives are equally long.
        self._pairs = data.rankings(_PARTNERS, "random", rng)
        self.sampler = BatchSampler(data, self._pairs, self.held, _BATCH)
        prior.translate(data.sources, data.targets)  # refuses what it cannot score
        scores = prior.listing(data.alphabet(MOST_SYMBOLS))
        self._shares = _shares(scores, data)
        self._prior = LocalModel(scores.scaled(nats_a_score(scores.matrix, self._shares)), 1.0)

    def start(self, scoring: str, correct: bool, rate: float, penalty: float) -> None:
        """Settle the kind of model."""
        is_sum = scoring == "sum" or (scoring == "auto" and self.relatives(self._prior) < _CLOSE)
        length = max(float(np.median(self.data.targets.sizes)), 1.0)
        chance = Chance(np.eye(TERMS)[0], length) if correct else None
        self._form = ScoreForm(self._prior._replace(is_sum=is_sum, chance=chance), self._shares)
        self._descent = Descent(self._form, self._form.start, rate, penalty)

    def release(self) -> None:
        """Train on every row from now on."""
        self.sampler = BatchSampler(self.data, self._pairs, np.zeros_like(self.held), _BATCH)

    def compare(self, model: LocalModel) -> Compare:
        """Return the dissimilarity of a model."""
        return partial(model.scorer, both_strands=self._both_strands)

    def step(self) -> float:
        """Take a step on a batch, and return its loss."""
        model = self._form.model(self._descent.current)
        searched = model if model.is_sum else rounded(model)  # which runs on narrow lanes
        batch = self.sampler.draw(self.compare(searched), self._rng)
        batch = batch._replace(distances=batch.distances / searched.unit)
        loss, slopes = _loss_of_each_relative(batch)
        slopes = _soft_neighbors.sparsify(slopes, self.sampler.aligned, self._rng)
        used = slopes != 0
        pairs = (
            self.data.sources.take(batch.first[used]),
            self.data.targets.take(batch.second[used]),
        )
        self._descent.step(self._gradient(model, *pairs, slopes[used]))
        return loss

    def _gradient(
        self, model: LocalModel, sources: Encoded, targets: Encoded, slopes: Array
    ) -> Array:
        n_jobs = self.data.n_jobs
        if not self._both_strands:
            return gradient(model, sources, targets, slopes, n_jobs)
        strands = sources, reverse_complement(sources, targets)
        distances = [_tiling.paired(model.scorer(s, targets, False), n_jobs) for s in strands]
        sides = (np.flatnonzero(np.argmin(distances, axis=0) == side) for side in (0, 1))
        forward, reverse = (
            gradient(model, strand.take(rows), targets.take(rows), slopes[rows], n_jobs)
            for strand, rows in zip(strands, sides, strict=True)
        )
        return forward + reverse

    def result(self) -> LocalModel:
        """Return the mean of the last steps, with whole scores. A random pair scores about 0."""
        model = rounded(self._form.model(self._descent.mean))
        if model.chance is None:
            return model
        first, second = (self._rng.integers(len(s), size=_SAMPLE) for s in self._sides)
        level = self._median(model, first, second) / model.unit
        return model._replace(chance=model.chance._replace(level=level))

    def relatives(self, model: LocalModel) -> float:
        """Return the median score of similar pairs."""
        pairs = self._pairs
        some = evenly(np.flatnonzero(pairs.similar), _SAMPLE)
        return self._median(model, pairs.first[some], pairs.second[some])

    @property
    def _sides(self) -> tuple[Encoded, Encoded]:
        return self.data.sources, self.data.targets

    def _median(self, model: LocalModel, first: Array, second: Array) -> float:
        scorer = self.compare(model)(*self._sides)
        return -float(np.median(_tiling.paired(scorer, self.data.n_jobs, (first, second))))


def _loss_of_each_relative(batch: Batch) -> tuple[float, Array]:
    """Set each relative alone against the strangers, or the nearest would hide the distant ones.

    Scores are log-odds, so the temperature is one nat.
    """
    rows, columns = np.nonzero(batch.similar & np.isfinite(batch.distances))
    slopes = np.zeros(batch.distances.shape)
    if not len(rows):
        return 0.0, slopes
    distances = np.where(batch.similar, np.inf, batch.distances)[rows]
    distances[np.arange(len(rows)), columns] = batch.distances[rows, columns]
    alone = batch._replace(similar=batch.similar[rows], distances=distances)
    loss, parts = _soft_neighbors.loss_and_slopes(alone, 1.0)
    np.add.at(slopes, rows, parts * (len(rows) / len(slopes) / np.bincount(rows)[rows, None]))
    return loss, slopes


def _shares(scores: Scores, data: Supervision) -> Array:
    """Return the share of each symbol of the alphabet; none is 0."""
    counts, sides = np.ones(len(scores.alphabet) + 1), (data.sources, data.targets)
    for items, codes in zip(sides, scores.translate(*sides), strict=True):
        counts += np.bincount(codes[items.codes], minlength=len(counts))[: len(counts)]
    return counts[1:] / counts[1:].sum()
