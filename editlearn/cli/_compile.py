"""The `compile` command: every kernel built ahead, in a process for each core."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import joblib

from .._errors import InputError
from ..runtime import _cache, _jit
from ..runtime._progress import show_progress, stage
from ._rehearsals import rehearsals


def run(jobs: int) -> None:
    """Compile what the cache lacks, and say where it is."""
    if jobs == 0:
        raise InputError("--jobs must be a number of processes, or -1 for every core, not 0.")
    tasks, files = list(rehearsals()), set()
    # Not threads: numba compiles one function at a time in a process.
    pool = joblib.Parallel(jobs, "loky", "generator_unordered", batch_size=1)
    with show_progress(sys.stderr.isatty()), stage("Compiling", len(tasks)) as advance:
        for found in pool(map(joblib.delayed(_rehearse), tasks)):
            files.update(found)
            advance(1)
    sys.stdout.write(f"{len(files)} compiled kernels are ready in {os.path.commonpath(files)}\n")


def _rehearse(task: Callable[[], None]) -> set[Path]:
    """Do one job, and return the files of the kernels that this process has used."""
    _jit.steps_left = 0  # or small jobs would run in Python
    with warnings.catch_warnings(action="ignore"):  # of fits that are cut short
        task()
    if _cache.faults:
        raise InputError(
            f"{_cache.faults[0]} Set NUMBA_CACHE_DIR to a folder that can hold the kernels."
        )
    return _cache.files
