"""Local alignment as a metric."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from ..._measure import Measure
from ...core._encoded import Encoded
from ...core._items import check_column, in_order
from ...core._matrices import as_biopython
from ...core._options import Strand
from ...core._state import needed, stored
from ...fitting._estimator import NonNegative, Positive, at_least, estimator
from ...fitting._metric import as_generator, fixed_pairs, typical_scale
from ...runtime import _tiling
from ...runtime._arrays import Array
from ...runtime._progress import stage
from ...strings.local._model import LocalModel
from ...strings.local._scores import Scores
from ...strings.local._script import LocalScript
from .. import _budget
from .._ranking import RankingMetric, loses
from .._supervision import Supervision
from ._training import MOST_SYMBOLS, ScoreDescent

_SCALE_PAIRS = 64
_SCALE = 4.0  # times the score of a random pair, so that chance stays far from a similarity of 1
_STEPS = 10  # of an iteration


@stored(costs=needed("_learned", LocalModel), validation="validation_")
@estimator
class LocalAlignment(RankingMetric):
    """The local alignment of sequences with affine gaps, whose scores can be learned.

    Unfitted, it is Smith and Waterman's. Smaller is nearer, so `pairwise`, `paired` and `nearest`
    give minus the score, and their `max_distance` and `radius` may be negative.

    Fitting starts from the given matrix and penalties, and moves them down the loss of `EditNCA`,
    through the gradient of the sum over all local alignments (Saigo, Vert and Akutsu 2006). The
    matrix stays one of symmetric log-odds, and ends as whole numbers in fifths of a bit. Some rows
    are held out of the first half of the steps. If the given scores do better on those, they stay.

    Parameters
    ----------
    matrix : str, path-like, Biopython matrix or (float, float), default="BLOSUM62"
        The name of one of Biopython's matrices, a file in NCBI's format, or the scores of a match
        and a mismatch of any symbols, such as BLAST's ``(2, -3)`` for DNA.
    gap : float, default=1
        The penalty for each symbol in a gap.
    gap_open : float, default=11
        The further penalty for each gap, as BLAST counts it.
    unknown : "error" or float, default="error"
        Refuse a symbol that the matrix lacks, or align it with any other at this penalty.
    scoring : {"auto", "sum", "best"}, default="auto"
        What a fitted model compares by: the logarithm of the odds of all local alignments, which
        finds more distant relatives, or the best alignment, which is several times as fast. "auto"
        takes the sum, unless similar items typically score some 300 bits.
    correct : bool, default=True
        Also learn what unrelated sequences score, by their lengths and compositions, and take that
        off. With False and ``scoring="best"``, a fitted model is plain Smith-Waterman again.
    learning_rate : float, default=0.05
        About how far a score moves in a step, in nats.
    penalty : float, default=0.05
        How strongly the scores are pulled back to the start.
    max_iter : int, default=20
        Iterations of ten steps. All are run that the budget allows. 0 keeps the given scores, as
        for a classifier under plain BLOSUM62.
    effort : float, default=1.0
        Multiplies the budget of work, which gives long sequences fewer iterations.
    strand : {"forward", "both"}, default="forward"
        As for `distance`.
    n_jobs : int, optional
        Threads, as in scikit-learn.
    random_state : int, Generator, RandomState or None, default=0
        Chooses the held-out rows and the batches.
    verbose : bool, default=False
        Draw progress bars on standard error.
    normalize : bool, default=False
        Compare by ``1 - 2 score(a, b) / (score(a, a) + score(b, b))``, held between 0 and 1.

    Attributes
    ----------
    matrix_ : Bio.Align.substitution_matrices.Array
    gap_, gap_open_ : float
        The scores that `align` uses. `editlearn.io.to_log_odds` writes them for other programs.
    scoring_ : {"sum", "best"}
    validation_ : dict
        How the "given" and the "learned" scores did on the held-out rows, as `EditNCA` judges.
    history_ : ndarray of shape (n_iter_,)
        The mean loss of each iteration's batches.
    scale_ : float
        Four times the typical size of the score of two training items.
    n_iter_ : int
    converged_ : bool
        True, as the number of steps is set beforehand.

    Examples
    --------
    >>> LocalAlignment().align("HEAGAWGHEE", "PAWHEAE")
    <EditScript: 0:3 against 3:6, 0 edits, 3 matches, score 17>
    """

    method = None

    matrix: Any = "BLOSUM62"
    _: KW_ONLY
    gap: float = 1
    gap_open: float = 11
    unknown: Literal["error"] | float = "error"
    scoring: Literal["auto", "sum", "best"] = "auto"
    correct: bool = True
    learning_rate: Positive = 0.05
    penalty: NonNegative = 0.05
    max_iter: Annotated[int, at_least(0)] = 20
    effort: Positive = 1.0
    strand: Strand = "forward"
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False
    normalize: bool = False

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Learn from sequences and their classes.

        Parameters
        ----------
        X : collection of sequences
        y : array-like of shape (len(X),), optional
            Without labels, the given scores stay, and only `scale_` is measured.
        groups : array-like of shape (len(X),), optional
            The patient, writer or other source of each item. Validation holds groups out whole.

        Returns
        -------
        self
        """
        self._check_parameters()
        if y is not None and self.max_iter:
            return super().fit(X, y, groups=groups)
        self._adopt(self._given, *self._measure().encode(X))
        check_column(self, X, reset=True)
        return self

    def similarity(self, X: Any, Y: Any = None) -> Array:
        """Return ``tanh(score / scale_)`` for each item of `X` and each item of `Y`.

        Parameters
        ----------
        X, Y : collection of sequences
            `Y` defaults to `X`.

        Returns
        -------
        ndarray of shape (len(X), len(Y))
        """
        if not hasattr(self, "scale_"):
            raise NotFittedError("A similarity needs a scale. Call fit first, with or without y.")
        if self.normalize:  # the scores are then distances
            return super().similarity(X, Y)
        return np.tanh(self.pairwise(X, Y) / -self.scale_)

    def align(self, a: Any, b: Any) -> LocalScript:
        """Return the best local alignment of two sequences; of several, one that ends first.

        Parameters
        ----------
        a, b : sequence

        Returns
        -------
        EditScript
            It turns the `source_span` of `a` into the `target_span` of `b`, and has a `score`.
            The costs of its operations are minus their scores. It is empty if nothing aligns.
        """
        return cast(LocalScript, self._measure().script(a, b))

    @property
    def matrix_(self) -> Any:
        """The scores of pairs of symbols."""
        scores = self._learned.scores
        return as_biopython(scores.alphabet, scores.matrix)

    @property
    def gap_(self) -> float:
        """The penalty for each symbol in a gap."""
        return self._learned.scores.gap

    @property
    def gap_open_(self) -> float:
        """The further penalty for each gap."""
        return self._learned.scores.gap_open

    @property
    def scoring_(self) -> str:
        """Whether sequences are compared by the "sum" of their alignments or the "best"."""
        return "sum" if self._learned.is_sum else "best"

    @property
    def _given(self) -> LocalModel:
        return LocalModel(Scores.of(self.matrix, self.gap, self.gap_open, self.unknown))

    @property
    def _model(self) -> LocalModel:
        return self._learned if hasattr(self, "_learned") else self._given

    def _fit(self, data: Supervision) -> None:
        self._measure().engine({"": data.sources})  # which refuses all but sequences
        sides = data.sources, data.targets
        if not (self.max_iter and data.sources.symbols and data.targets.symbols):
            self._adopt(self._given, *sides)
            return
        model, history, validation = self._learn(data)
        self._adopt(model, *sides)
        self.history_, self.n_iter_, self.validation_ = np.array(history), len(history), validation

    def _learn(self, data: Supervision) -> tuple[LocalModel, list[float], dict[str, float]]:
        given, rng = self._given, as_generator(self.random_state)
        training = ScoreDescent(data, given.scores, self.strand == "both", rng)
        training.start(self.scoring, self.correct, self.learning_rate, self.penalty)
        affordable = data.affords(_budget.LOCAL_DESCENT) / (_STEPS * training.sampler.aligned)
        count = int(min(max(affordable, 2), self.max_iter))
        history, validation = [], {}
        with stage("LocalAlignment", count) as advance:
            for iteration in range(count):
                history.append(float(np.mean([training.step() for _ in range(_STEPS)])))
                advance(1)
                if iteration == (count - 1) // 2 and training.held.any():
                    for name, model in ("given", given), ("learned", training.result()):
                        validation[name] = data.judge(training.held, training.compare(model))
                    if loses(validation["given"], validation["learned"], [training.held]):
                        return given, history, validation
                    training.release()
        return training.result(), history, validation

    def _adopt(self, model: LocalModel, sources: Encoded, targets: Encoded) -> None:
        model.scores.translate(sources, targets)  # refuses what it cannot score
        listed = model.scores.listing(
            [] if model.scores.alphabet else in_order(targets.symbols)[:MOST_SYMBOLS]
        )
        self._learned = model._replace(scores=listed)
        self.history_, self.n_iter_, self.converged_, self.validation_ = np.zeros(0), 0, True, {}
        self.scale_ = 1.0
        if len(sources):
            first, second = fixed_pairs(len(sources), len(targets), _SCALE_PAIRS)
            scorer = self._measure().scorer(sources, targets)
            scores = _tiling.paired(scorer, self.n_jobs, (first, second))
            self.scale_ = (1 if self.normalize else _SCALE) * typical_scale(np.abs(scores))

    def _measure(self) -> Measure:
        return self._under(self._model).but(method="local")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
