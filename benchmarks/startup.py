"""Fixed costs: a small job in a new process, the compilation in a first fit, and one short call."""

import compileall
import os
import random
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import common
from rapidfuzz.distance import Levenshtein

import editlearn as el

SOURCE = Path(el.__file__).parents[1]
CALLS = 20_000


def python(*arguments, folder, cache=None, printing=""):
    """Run a new interpreter, by default with an empty cache, and check what it prints."""
    cache = cache or tempfile.mkdtemp(dir=folder)
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(SOURCE)}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == ("diff" in arguments), done.stderr
    assert printing in done.stdout, done.stdout


def command(words, **options):
    python("-m", "editlearn", *words.split(), **options)


def small_jobs(folder):
    items = [f'  <item id="{k}"><price>{k % 7}</price></item>\n' for k in range(28)]
    Path(folder, "old.xml").write_text(f"<shop>\n{''.join(items)}</shop>\n")
    items[3], items[20] = items[3].replace("price", "cost"), items[20].replace(">6<", ">8<")
    Path(folder, "new.xml").write_text(f"<shop>\n{''.join(items)}</shop>\n")
    Path(folder, "words.txt").write_text("kitten\nsitting\nmitten\n")
    run, program = partial(command, folder=folder), partial(python, "-c", folder=folder)
    jobs = {
        "import numpy, lxml and typer": partial(program, "import numpy, lxml.etree, typer"),
        "`editlearn --help`": partial(run, "--help", printing="Usage"),
        "`diff` of two XML files of 30 lines": partial(
            run, "diff old.xml new.xml", printing="distance 2,"
        ),
        "`distance --text kitten sitting`": partial(
            run, "distance --text kitten sitting", printing="3\n"
        ),
        "`distance` of a file of three words": partial(
            run, "distance words.txt", printing="\t0\t3\t1\n"
        ),
        "import and `distance`, in Python": partial(
            program, "import editlearn as el; print(el.distance('ab', 'b'))", printing="1.0"
        ),
    }
    times = common.race(*jobs.values(), rounds=10)
    common.print_header("a new process, with an empty cache", "seconds", "times the first")
    for name, seconds in zip(jobs, times, strict=True):
        common.print_row(name, f"{seconds:.2f}", f"{seconds / times[0]:.1f}")


def first_fit(folder):
    header, *rows = (common.SAMPLES / "digits_freeman.tsv").read_text().splitlines(keepends=True)
    Path(folder, "rows.tsv").write_text(header + "".join(random.Random(0).sample(rows, 300)))
    cache = tempfile.mkdtemp(dir=folder)
    fit = partial(command, "fit rows.tsv -o rows.model --jobs 1", folder=folder, cache=cache)
    common.print_header("`fit` on 300 digits", "seconds")
    for name in "first run, which compiles", "second run":
        common.print_row(name, f"{common.timed(fit)[0]:.1f}")


def one_call():
    costs = el.EditCosts.from_dict({("k", "s"): 0.25})
    assert el.distance("kitten", "sitting") == Levenshtein.distance("kitten", "sitting")
    assert el.distance("kitten", "sitting", costs) == 2.25
    names = {"rapidfuzz": Levenshtein.distance, "distance": el.distance, "costs": costs}
    calls = {
        "RapidFuzz, unit costs": "rapidfuzz('kitten', 'sitting')",
        "unit costs": "distance('kitten', 'sitting')",
        "real costs": "distance('kitten', 'sitting', costs)",
    }
    timers = [partial(timeit.Timer(call, globals=names).timeit, CALLS) for call in calls.values()]
    times = common.race(*timers, rounds=20)
    common.print_header("one call on two short words", "microseconds", "times the first")
    for name, seconds in zip(calls, times, strict=True):
        common.print_row(name, common.figure(1e6 * seconds / CALLS), f"{seconds / times[0]:.1f}")


def main():
    common.use_one_core()
    print(common.machine())
    compileall.compile_dir(SOURCE / "editlearn", quiet=1)  # as pip does when it installs
    with tempfile.TemporaryDirectory() as folder:
        small_jobs(folder)
        one_call()
        first_fit(folder)


if __name__ == "__main__":
    main()
