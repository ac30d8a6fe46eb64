"""Threads and Ctrl-C."""

import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import numpy as np
import pytest

import editlearn as el
from editlearn._engines import encode_two
from editlearn.runtime import _threads, _tiling
from editlearn.trees._layout import lay_out
from tests.core.common import run_python
from tests.oracles import random_costs, random_strings
from tests.trees.oracles import caterpillar

pytestmark = pytest.mark.oldest


def test_results_do_not_depend_on_threads(rng):
    X, costs = random_strings(rng, "abc", 1200, 0, 12), random_costs(rng, "abc")
    with ThreadPoolExecutor(3) as callers:
        jobs = [callers.submit(el.pairwise_distances, X, X, costs, n_jobs=n) for n in (1, 2, -1)]
    for job in jobs[1:]:
        assert np.array_equal(job.result(), jobs[0].result())


@pytest.fixture
def ctrl_c():
    """A function that presses Ctrl-C."""
    if os.name != "posix":
        pytest.skip("sends a POSIX signal")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield partial(signal.pthread_kill, threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


def long_call(name, rng, large):
    """Return a call that takes minutes if `large`, and else runs the same kernels briefly."""
    costs = el.EditCosts.from_dict({("a", "b"): 0.3})
    if name in ("matrix", "search"):
        X = random_strings(rng, "abcd", 20, 300, 300) * (500 if large else 4)
        verb, n_jobs = (el.pairwise_distances, 1) if name == "matrix" else (el.nearest, 2)
        return partial(verb, X, X[1:], costs, n_jobs=n_jobs)
    if name == "sequences":
        half = 10**6 if large else 1000
        return partial(el.distance, "a" * half + "c" * half, "c" * half + "a" * half, costs)
    if name == "selkow":
        a, b = (el.Tree("a", [el.Tree(leaf)] * (200_000 if large else 3000)) for leaf in "bc")
        return partial(el.distance, a, b, method="selkow")
    if name == "tree sum":
        engine, *trees = encode_two([caterpillar(rng, 600 if large else 2, "zigzag")], None)
        return partial(_tiling.paired, engine.sums(*trees, costs, 0.0), 1)
    graphs = [nx.gnp_random_graph(40 if large else 3, 0.3, seed) for seed in range(2)]
    for graph in graphs:
        nx.set_node_attributes(graph, "a", "label")
    return partial(el.distance, *graphs, method="exact", time_limit=300)


@pytest.mark.parametrize("name", ["matrix", "search", "sequences", "selkow", "tree sum", "graphs"])
def test_ctrl_c_ends_a_long_call_and_its_threads(rng, ctrl_c, name):
    long_call(name, rng, large=False)()  # compiling cannot be interrupted
    call, others = long_call(name, rng, large=True), set(threading.enumerate())
    (timer := threading.Timer(0.3, ctrl_c)).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        timer.cancel()
    for thread in set(threading.enumerate()) - others:
        thread.join(20)
        assert not thread.is_alive()


def test_ctrl_c_within_a_kernel_that_returns_several_arrays(ctrl_c):
    forest = encode_two([el.Tree("a", [el.Tree("b")] * 200_000)], None)[1]
    trees, only = forest.translated(np.arange(3, dtype=np.int32)), np.zeros(1, np.intp)
    lay_out(trees, only, False)

    def work():
        threading.Timer(0.05, ctrl_c).start()
        for _ in range(10_000):  # nearly all of this time is spent in the kernel
            lay_out(trees, only, False)

    with pytest.raises(KeyboardInterrupt):
        _threads.run_one(work, 0.0)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_background_tile_ends_when_its_caller_has_gone(ctrl_c, n_jobs):
    ended = threading.Event()

    def work(interrupts):
        if interrupts:
            try:
                ctrl_c()
                while True:
                    _threads.checkpoint()
                    time.sleep(0.001)
            finally:
                ended.set()

    with pytest.raises(KeyboardInterrupt):
        list(_threads.run(work, [True, False], [60, 60], n_jobs, ""))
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


def threads_of_a_job():
    """Run two tiles that wait for each other, and return their threads."""
    both = threading.Barrier(2, timeout=60)
    met = _threads.run(lambda _: (both.wait(), threading.current_thread()), "ab", [0, 0], 2, "")
    return {thread for _, thread in met}


def test_kept_threads_serve_every_job_until_one_fails_or_the_block_ends():
    with _threads.keep_threads():
        first = threads_of_a_job()
        with _threads.keep_threads():
            assert threads_of_a_job() == first
        assert threads_of_a_job() == first
        with pytest.raises(TypeError):
            list(_threads.run(abs, "ab", [0, 0], 2, ""))
        second = threads_of_a_job()
    assert not first & second
    for thread in first | second | threads_of_a_job():
        thread.join(60)
        assert not thread.is_alive()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_kept_threads():
    with _threads.keep_threads():
        kept = threads_of_a_job()
        if (child := os.fork()) == 0:
            try:
                signal.alarm(60)
                os._exit(len(threads_of_a_job() & kept))
            finally:
                os._exit(3)
    assert os.waitpid(child, 0)[1] == 0


def test_an_error_in_a_tile_reaches_the_caller_in_its_turn():
    def work(tile):
        if tile == 2:
            raise TimeoutError("the tile's own")
        return tile

    results = _threads.run(work, range(50), [0.0] * 50, 2, "")
    assert (next(results), next(results)) == (0, 1)
    with pytest.raises(TimeoutError, match="the tile's own"):
        next(results)


def test_threads_need_no_semaphore_and_leave_the_start_method_open():
    program = """
        import _multiprocessing, multiprocessing
        del _multiprocessing.SemLock
        from editlearn.runtime._threads import run
        print(*run(abs, [-1, -2, -3], [1, 1, 1], 2, ""))
        multiprocessing.set_start_method("spawn")
    """
    assert run_python(program) == "1 2 3\n"


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_python_exits_after_ctrl_c_though_a_tile_never_ends():
    program = """
        import signal, threading
        from editlearn.runtime._threads import run
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def work(interrupts):
            if interrupts:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            threading.Event().wait()

        try:
            list(run(work, [True, False], [1, 1], 2, ""))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(program) == "interrupted\n"


def test_threads_serve_a_caller_that_outlives_the_main_thread():
    program = """
        import threading
        from editlearn.runtime._threads import run

        def late():
            threading.main_thread().join()
            print(*run(abs, [-1, -2], [1, 1], 2, ""))

        threading.Thread(target=late).start()
    """
    assert run_python(program) == "1 2\n"
