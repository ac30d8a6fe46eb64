"""What the benchmarks share: one core, timing, real data and tables."""

import io
import os
import platform
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

SAMPLES = Path(__file__).resolve().parent.parent / "data"


def use_one_core():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def machine():
    from llvmlite import binding

    from editlearn.runtime._simd import VECTOR_BYTES

    return (
        f"{binding.get_host_cpu_name()}, {VECTOR_BYTES * 4}-bit vectors, "
        f"Python {platform.python_version()}"
    )


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best_time(call, repeats=5, budget=3.0):
    """Return the least time of a few calls, and the result; the first call may compile."""
    runs = [timed(call), timed(call)]
    while len(runs) <= repeats and sum(seconds for seconds, _ in runs[1:]) < budget:
        runs.append((timed(call)[0], None))
    return min(seconds for seconds, _ in runs), runs[0][1]


def race(*calls, rounds=4):
    """Return the least time of each call. They take turns, so that a busy spell slows them all."""
    return [
        min(times)
        for times in zip(*([timed(c)[0] for c in calls] for _ in range(rounds)), strict=True)
    ]


def find_data(name):
    """Return the path of a data set, from `data/` or the folder named by EDITLEARN_DATA."""
    folders = [SAMPLES, *filter(None, [os.environ.get("EDITLEARN_DATA")])]
    paths = [Path(folder, name + suffix) for folder in folders for suffix in ("", ".gz")]
    return next((path for path in paths if path.exists()), None)


def wheel(requirement):
    """Have pip download a package, and return its files without installing it."""
    with tempfile.TemporaryDirectory() as scratch:
        fetch = "download", "-q", "--no-deps", "--only-binary=:all:", "-d", scratch, requirement
        subprocess.run([sys.executable, "-m", "pip", *fetch], check=True, capture_output=True)
        return zipfile.ZipFile(io.BytesIO(next(Path(scratch).iterdir()).read_bytes()))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells, text_columns=1):
    print()
    print_row(*cells)
    print("|" + "---|" * text_columns + "--:|" * (len(cells) - text_columns))


def figure(value):
    """Format a measurement to three significant digits."""
    return f"{float(f'{value:.3g}'):,.10g}"
