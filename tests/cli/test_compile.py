"""After `editlearn compile`, nothing is left to compile."""

import importlib
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import editlearn as el
from editlearn.cli._options import SampleSet
from editlearn.runtime import _cache, _jit
from tests.core.common import run_python

LEARNERS = " ".join(f"--method {name}" for name in ("em", "gesl", "gesl-paper", "nca", "sparse"))
TABLES = [sample for sample in SampleSet if sample.path.suffix == ".tsv"]


def command(words, folder):
    """Run the command in a new process, with its cache in a folder."""
    environment = {
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "PYTHONPATH": str(Path(el.__file__).parents[1]),
    }
    done = subprocess.run(
        [sys.executable, "-m", "editlearn", *words.split()],
        env=os.environ | environment,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def cached(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.rglob("*.kernel")}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """A folder with a full cache, and with small data sets of every kind."""
    folder, rng = tmp_path_factory.mktemp("compiled"), np.random.default_rng(0)
    printed = command("compile --jobs 2", folder)
    assert printed == f"{len(cached(folder))} compiled kernels are ready in {folder / 'cache'}\n"
    for sample in TABLES:
        header, *rows = sample.path.read_text().splitlines(keepends=True)
        (folder / f"{sample}.tsv").write_text(header + "".join(rng.permutation(rows)[:200]))
    rows = [f"{a:.3f},{b:.3f},{'xy'[int(a > b)]}\n" for a, b in rng.normal(size=(100, 2))]
    (folder / "numbers.csv").write_text("a,b,label\n" + "".join(rows))
    return folder


@pytest.mark.slow
def test_every_kernel_is_built(compiled):
    names = [module.name for module in pkgutil.walk_packages(el.__path__, "editlearn.")]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    functions = [value.function for value in values if isinstance(value, _jit.Kernel)]
    kernels = {f"{f.__module__.rpartition('.')[2]}.{f.__name__}" for f in functions}
    assert {name.rsplit(".", 2)[0] for name in cached(compiled)} == kernels


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        *(f"evaluate {sample}.tsv {LEARNERS} --method auto" for sample in TABLES),
        *(f"distance {sample}.tsv" for sample in TABLES),
        "evaluate numbers.csv",
        "evaluate rrna16s_v3.tsv --method reads",
        "evaluate rrna16s_v3.tsv --method nca --gap-open 1 --align infix",
        "match rrna16s_v3.tsv rrna16s_v3.tsv -k 3 --align infix --strand both",
        "match rrna16s_v3.tsv rrna16s_v3.tsv --costs NUC.4.4 --gap 1 --gap-open 10",
        "compile --jobs 1",
    ],
)
def test_later_jobs_compile_nothing(compiled, words):
    before = cached(compiled)
    assert command(words, compiled)
    assert cached(compiled) == before


@pytest.mark.slow
def test_no_kernel_leaks(compiled):
    """A `leaf` counts no references, so it would never free an array that it made."""
    program = """
        import gc, warnings
        from numba.core.runtime import rtsys
        from editlearn.cli._rehearsals import rehearsals
        from editlearn.runtime import _jit
        _jit.steps_left = 0
        warnings.simplefilter("ignore")
        for job in rehearsals():
            job()
        gc.collect()
        stats = rtsys.get_allocation_stats()
        print(stats.alloc > 0, stats.alloc - stats.free)
    """
    cache = str(compiled / "cache")
    assert run_python(program, NUMBA_NRT_STATS="1", NUMBA_CACHE_DIR=cache) == "True 0\n"


def test_kernels_that_cannot_be_kept_are_an_error(editlearn, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    one = _jit.kernel(lambda: 1)
    monkeypatch.setattr("editlearn.cli._compile.rehearsals", lambda: [one])
    monkeypatch.setattr(_cache, "faults", [])
    monkeypatch.setattr(os, "replace", refuse)
    status, out, err = editlearn("compile", "--jobs", 1)
    assert (status, out) == (2, "")
    assert "No space left on device. Set NUMBA_CACHE_DIR" in err
    assert "--jobs must be" in editlearn("compile", "--jobs", 0)[2]
