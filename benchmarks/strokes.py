"""Pen strokes: `EditClassifier` beside 1-NN under dtaidistance's banded time warping.

Run ``python benchmarks/strokes.py [whole] [one_example]`` with the `bench` extra. The sets are
looked for in `strokes/` under EDITLEARN_DATA. Both start from the pen's points, on one core.
"""

import json
import lzma
import sys

import common
import numpy as np
from dtaidistance import dtw_ndim

import editlearn as el

POINTS, BAND, TANGENT = 32, 6, 0.3
DRAWS = 10


def sets():
    """Yield each set's name, and the drawings and labels of its training and its test rows."""
    for name in "pendigits", "omniglot":
        if path := common.find_data(f"strokes/{name}.jsonl.xz"):
            with lzma.open(path) as lines:
                rows = [*map(json.loads, lines)]
            parts = ([row for row in rows if row["split"] == split] for split in ("train", "test"))
            yield (
                name,
                *(
                    (
                        [[*map(np.array, r["strokes"])] for r in part],
                        np.array([r["label"] for r in part]),
                    )
                    for part in parts
                ),
            )


def series(strokes):
    """Return points at equal steps in a box of side 1, each with its tangent."""
    points = np.concatenate(strokes)
    points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) / np.ptp(points, axis=0).max()
    reached = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
    wanted = np.linspace(0, reached[-1], POINTS)
    points = np.column_stack([np.interp(wanted, reached, axis) for axis in points.T])
    moves = np.gradient(points, axis=0)
    return np.c_[points, TANGENT * moves / np.maximum(np.hypot(*moves.T), 1e-9)[:, None]]


def by_warping(X, y):
    known = [*map(series, X)]

    def predict(new):
        both = np.array([*map(series, new), *known])
        block = (0, len(new)), (len(new), len(both))
        d = dtw_ndim.distance_matrix_fast(
            both, window=BAND, block=block, compact=True, parallel=False
        )
        return y[np.reshape(d, (len(new), -1)).argmin(axis=1)]

    return predict


def by_edits(X, y):
    model = el.EditClassifier(n_jobs=1).fit([*map(el.stroke_record, X)], y)
    return lambda new: model.predict([*map(el.stroke_record, new)])


METHODS = {"warping": by_warping, "ours": by_edits}


def whole():
    """Print the percent correct, and the seconds of fitting and of predicting."""
    common.print_header("set", "method", "correct", "fit, s", "predict, s", text_columns=2)
    for name, (X, y), (new, truth) in sets():
        for title, method in METHODS.items():
            method(X[:300], y[:300])(new[:300])  # which compiles
            fit, predict = common.timed(lambda m=method, job=(X, y): m(*job))
            seconds, found = common.timed(lambda p=predict, new=new: p(new))
            right = f"{100 * np.mean(found == truth):.1f}"
            common.print_row(name, title, right, common.figure(fit), common.figure(seconds))


def one_example():
    """Print the mean percent correct, over draws of one training row for each class."""
    common.print_header("set", *METHODS)
    for name, (X, y), (new, truth) in sets():
        rng, right = np.random.default_rng(0), []
        for _ in range(DRAWS):
            rows = [rng.choice(np.flatnonzero(y == label)) for label in np.unique(y)]
            job = [X[row] for row in rows], y[rows]
            right.append([np.mean(method(*job)(new) == truth) for method in METHODS.values()])
        common.print_row(name, *(f"{100 * mean:.1f}" for mean in np.mean(right, axis=0)))


if __name__ == "__main__":
    common.use_one_core()
    print(common.machine())
    for part in whole, one_example:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
