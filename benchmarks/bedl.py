"""The time that BEDL takes to fit, against edist's.

edist's BEDL needs an older NumPy, so give the Python of an environment of its own:

    python -m venv peer && peer/bin/pip install edist numpy==1.26.4 scikit-learn==1.5.2
    python benchmarks/bedl.py peer/bin/python
"""

import json
import subprocess
import sys

import common
import numpy as np

import editlearn as el

PEER = """
import json, sys, time
import numpy
from edist import bedl, sed
X, y, new = json.load(sys.stdin)
start = time.perf_counter()
model = bedl.BEDL(3)
model.fit(X, numpy.array(y))
seconds = time.perf_counter() - start
json.dump([seconds, [[sed.sed(a, b, model._delta) for b in X] for a in new]], sys.stdout)
"""


def workload(rng, count):
    """Strings of 5 to 12 of 8 symbols; each class has one symbol four times as often."""
    y = np.arange(count) % 2
    odds = np.ones((2, 8)) + 3 * np.eye(2, 8)
    X = [rng.choice(list("abcdefgh"), rng.integers(5, 13), p=odds[label] / 11) for label in y]
    return list(map("".join, X)), y


def main(python):
    common.use_one_core()
    rng = np.random.default_rng(0)
    (X, y), (new, truth) = workload(rng, 200), workload(rng, 400)
    job = json.dumps([X, y.tolist(), new])
    runs = (subprocess.check_output([python, "-c", PEER], input=job, text=True) for _ in range(3))
    theirs = min(map(json.loads, runs))
    seconds, model = common.best_time(lambda: el.BEDL(3).fit(X, y))
    common.print_header("BEDL(3) on 200 strings", "fit, s", "1-NN accuracy")
    for name, (time, d) in {"edist": theirs, "ours": (seconds, model.pairwise(new, X))}.items():
        accuracy = np.mean(y[np.argmin(d, axis=1)] == truth)
        common.print_row(name, common.figure(time), f"{100 * accuracy:.1f}")
    print(f"\n{common.figure(theirs[0] / seconds)} times as fast, on {common.machine()}")


if __name__ == "__main__":
    main(sys.argv[1])
