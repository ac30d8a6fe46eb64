"""Long sequences: one pair against Biopython and edlib, peak memory, and the wait after Ctrl-C.

Run ``python benchmarks/long.py [speed] [local] [memory] [interrupt]`` with the `bench` extra.
Each ratio is taken within one run, on one core, after checking that the results agree.
"""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import warnings
from contextlib import suppress
from functools import partial

import common
import edlib
import numpy as np
from Bio.Align import PairwiseAligner
from Bio.Align.substitution_matrices import Array

import editlearn as el

BASES, GAP = "ACGT", 1.1
KINDS = ("unrelated", "98% alike")


def pair(kind, length):
    """Return random DNA, and either more of it or a copy with 2% of its symbols edited."""
    rng = np.random.default_rng(0)
    a, b = ("".join(rng.choice(list(BASES), length)) for _ in range(2))
    if kind == "unrelated":
        return a, b
    copy = list(a)
    for k in rng.choice(length, length // 50, replace=False):
        copy[k] = rng.choice(["", BASES[BASES.index(a[k]) - 1], a[k] + b[k]])
    return a, "".join(copy)


def real_costs(gap_open=0.0):
    matrix = np.random.default_rng(0).uniform(0.2, 1.8, (5, 5))
    matrix[0] = matrix[:, 0] = GAP
    np.fill_diagonal(matrix, 0)
    return el.EditCosts(BASES, matrix, gap_open=gap_open)


def biopython(costs):
    aligner = PairwiseAligner(mode="global", open_gap_score=-GAP - costs.gap_open)
    aligner.extend_gap_score = -GAP
    aligner.substitution_matrix = Array(BASES, 2, -costs.matrix[1:, 1:])
    return aligner


def races():
    """Yield a job, its peer, and for each of the two a function from a pair to its distance."""
    for name, costs in (("real costs", real_costs()), ("affine gaps", real_costs(1.3))):
        ours, score = partial(el.distance, costs=costs), biopython(costs).score
        yield name, "Biopython", ours, lambda a, b, score=score: -score(a, b)
    yield "unit costs", "edlib", el.distance, lambda a, b: edlib.align(a, b)["editDistance"]
    yield (
        "script, unit costs",
        "edlib",
        lambda a, b: len(el.edit_script(a, b).edits),
        lambda a, b: edlib.align(a, b, task="path")["editDistance"],
    )


def speed():
    header = "job", "pair", "against", "symbols", "ours, ms", "theirs, ms", "ratio"
    common.print_header(*header, text_columns=3)
    for job, peer, *functions in races():
        for length in (10_000, 100_000) if job == "unit costs" else (10_000,):
            for kind in KINDS:
                calls = [partial(function, *pair(kind, length)) for function in functions]
                np.testing.assert_allclose(calls[0](), calls[1](), rtol=1e-11)
                ours, theirs = common.race(*calls, rounds=5)
                figures = map(common.figure, (1e3 * ours, 1e3 * theirs, theirs / ours))
                common.print_row(job, kind, peer, f"{length:,}", *figures)


def script(a, b, costs=None):
    return list(el.edit_script(a, b, costs))


def em_step(a, b):
    with warnings.catch_warnings(action="ignore"):
        el.StochasticEditDistance(max_iter=1).fit_pairs([(a, b)])


HEAVY_JOBS = {
    "script, unit costs": (script, 50_000),
    "script, real costs": (partial(script, costs=real_costs()), 50_000),
    "script, affine gaps": (partial(script, costs=real_costs(1.3)), 50_000),
    "a step of EM": (em_step, 20_000),
}


def growth(job, kind):
    """Return the seconds of a job, and the megabytes by which it raises this process's peak."""
    function, length = HEAVY_JOBS[job]
    a, b = pair(kind, length)
    getattr(el, "StochasticEditDistance" if function is em_step else "edit_script")  # imports it
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds, _ = common.timed(lambda: function(a, b))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def local():
    """Time reads against one reference, and against the same bases in pieces of 500."""
    genome, other = pair("unrelated", 200_000)
    pieces = [genome[start : start + 500] for start in range(0, len(genome), 500)]
    align = partial(el.pairwise_distances, method="local")
    common.print_header("local alignment with 200 kb", "ratio")
    for count, length, origin in (
        (4, 150, genome),
        (400, 150, genome),
        (400, 150, other),
        (40, 1000, genome),
    ):
        reads = [origin[start : start + length] for start in range(0, 499 * count, 499)]
        expected = el.paired_distances(reads[:4], [genome] * 4, method="local")
        np.testing.assert_array_equal(align(reads, [genome])[:4, 0], expected)
        times = common.race(partial(align, reads, [genome]), partial(align, reads, pieces))
        job = f"{count} reads of {length:,}, {'from it' if origin is genome else 'unrelated'}"
        common.print_row(job, common.figure(times[0] / times[1]))


def memory():
    """Run each job in a new process, so its figures include the loading of compiled kernels."""
    common.print_header("job", "pair", "symbols", "seconds", "MB beyond the import", text_columns=2)
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for job, (function, length) in HEAVY_JOBS.items():
            function(*pair("unrelated", 10_000))  # compiles
            for kind in KINDS if function is not em_step else KINDS[:1]:
                figures = map(common.figure, pool.apply(growth, (job, kind)))
                common.print_row(job, kind, f"{length:,}", *figures)


def interrupt():
    """Time the wait from SIGINT until the call has returned and its threads are idle."""
    common.print_header("job on 1,000,000 symbols", "seconds to stop")
    costs = real_costs()
    jobs = {
        "distance": lambda a, b: el.distance(a, b, costs),
        "script": lambda a, b: el.edit_script(a, b, costs),
        "matrix, two threads": lambda a, b: el.pairwise_distances(
            [a, b] * 2, None, costs, n_jobs=2
        ),
        "a step of EM": em_step,
    }
    small, huge, delay = pair("unrelated", 10_000), pair("unrelated", 1_000_000), 1.5
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for job, function in jobs.items():
        function(*small)
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.perf_counter()
        with suppress(KeyboardInterrupt):
            function(*huge)
        while is_busy():
            pass
        common.print_row(job, common.figure(time.perf_counter() - start - delay))


def is_busy():
    used = time.process_time()
    time.sleep(0.02)
    return time.process_time() - used > 0.002


if __name__ == "__main__":
    common.use_one_core()
    print(common.machine())
    parts = {part.__name__: part for part in (speed, local, memory, interrupt)}
    for name in sys.argv[1:] or parts:
        parts[name]()
