"""Fixed costs: import, first-run compilation, loading compiled code, and one short call."""

import os
import subprocess
import sys
import tempfile
import timeit

import common
from rapidfuzz.distance import Levenshtein

import editlearn as el

WORDS = "X = ['kitten', 'sitting', 'mitten', 'fitting'] * 8; y = [0, 1] * 16; "
PROGRAMS = {
    "`import editlearn`": "",
    "`editlearn --help`": "from editlearn.cli._app import app; app(['--help'])",
    "import and first `distance`": "el.distance('kitten', 'sitting')",
    "import and first `pairwise_distances`": WORDS + "el.pairwise_distances(X)",
    "import and first `edit_script` of trees": "el.edit_script(el.Tree('a'), el.Tree('b'))",
    "import, fit and predict with both learners": WORDS
    + "[el.NeighborsClassifier(m).fit(X, y).predict(X) "
    "for m in (el.StochasticEditDistance(), el.GESL())]",
}


def seconds_to_run(program, cache):
    command = [sys.executable, "-c", f"import editlearn as el; {program}"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
    return common.timed(
        lambda: subprocess.run(command, env=environment, check=True, capture_output=True)
    )[0]


def main():
    common.use_one_core()
    print(common.machine())
    common.print_header("a new process, in seconds", "first run", "later runs")
    for name, program in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (seconds_to_run(program, cache) for _ in range(3))
        common.print_row(name, f"{first:.2f}", f"{min(later):.2f}")

    costs = el.EditCosts.from_dict({("k", "s"): 0.3})
    calls = {
        "unit costs": lambda: el.distance("kitten", "sitting"),
        "real costs": lambda: el.distance("kitten", "sitting", costs),
        "RapidFuzz, unit costs": lambda: Levenshtein.distance("kitten", "sitting"),
    }
    common.print_header("one call on two short words", "microseconds")
    for name, call in calls.items():
        common.print_row(name, common.figure(min(timeit.repeat(call, number=10_000)) * 100))


if __name__ == "__main__":
    main()
