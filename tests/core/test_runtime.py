"""Threads, Ctrl-C and the cache of compiled code."""

import itertools
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import editlearn as el
from editlearn.core import _threads
from tests.oracles import random_costs, random_strings


def python(program, **options):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def test_results_do_not_depend_on_threads(rng):
    X, costs = random_strings(rng, "abc", 2500, 0, 12), random_costs(rng, "abc")
    with ThreadPoolExecutor(3) as callers:
        jobs = [callers.submit(el.pairwise_distances, X, X, costs, n_jobs=n) for n in (1, 2, -1)]
    for job in jobs[1:]:
        np.testing.assert_array_equal(job.result(), jobs[0].result())


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "call",
    [
        "el.pairwise_distances([text[:n // 500]] * 3000, costs=costs, n_jobs=1)",
        "el.nearest([text[:n // 500]] * 3000, [text[:n // 500]] * 3000, costs, n_jobs=2)",
        "el.distance(text[:n], 'e' * n, costs)",
    ],
)
def test_ctrl_c_ends_a_call_that_would_take_an_hour(call):
    program = f"""
        import signal, threading, editlearn as el
        signal.signal(signal.SIGINT, signal.default_int_handler)
        text, costs = "abcd" * 500_000, el.EditCosts.from_dict({{("a", "b"): 0.3}})
        try:
            for n in (5_000, 2_000_000):
                {call}
                threading.Timer(0.5, print, ["running"], {{"flush": True}}).start()
        except KeyboardInterrupt:
            print("stopped")
    """
    with python(program) as child:
        try:
            assert child.stdout.readline() == "running\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "stopped\n"
            assert child.returncode == 0
        finally:
            child.kill()


KERNELS = {
    "inner.py": "from editlearn.core._jit import helper\n@helper\ndef value(): return {}\n",
    "outer.py": "from editlearn.core._jit import kernel\nfrom inner import value\n"
    "@kernel\ndef call(): return value()\n",
}
REPORT = "import outer; print(outer.call(), sum(outer.call.stats.cache_hits.values()))"


def test_kernels_are_cached_until_a_helper_in_another_file_changes(tmp_path):
    def run(value):
        (tmp_path / "inner.py").write_text(KERNELS["inner.py"].format(value))
        with python(REPORT, cwd=tmp_path) as child:
            return child.communicate()[0].split()

    (tmp_path / "outer.py").write_text(KERNELS["outer.py"])
    assert [run(1), run(1), run(22)] == [["1", "0"], ["1", "1"], ["22", "0"]]


def test_kernels_work_where_nothing_can_be_cached(tmp_path):
    for name, source in KERNELS.items():
        (tmp_path / name).write_text(source.format(1))
    blocked = tmp_path / "__pycache__"
    blocked.write_text("a file, so that no folder can be made here")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    with python(REPORT, cwd=tmp_path, env={**os.environ, **homes}) as child:
        assert child.communicate()[0].split() == ["1", "0"]


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_background_tile_ends_when_its_caller_has_gone(n_jobs):
    main, ended = threading.main_thread().ident, threading.Event()

    def work(interrupts):
        if interrupts:
            try:
                signal.pthread_kill(main, signal.SIGINT)
                while True:
                    _threads.checkpoint()
                    time.sleep(0.001)
            finally:
                ended.set()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(_threads.run(work, [True, False], [60, 60], n_jobs, ""))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert ended.wait(60)


def test_threads_run_only_a_few_tiles_ahead():
    endless = ((tile, 0.0) for tile in itertools.count())
    results = _threads.on_threads(abs, endless, 2)
    assert next(results) == (0, 0.0)
    results.close()
    assert next(endless)[0] < 100


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_search_on_threads(rng):
    X = random_strings(rng, "abc", 5000, 2, 9)
    index = el.Index(X, random_costs(rng, "abc"), n_jobs=2)
    expected = index.nearest(X, 2)[1]
    if (child := os.fork()) == 0:
        try:
            os._exit(not np.array_equal(index.nearest(X, 2)[1], expected))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
