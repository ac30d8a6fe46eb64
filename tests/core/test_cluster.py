"""Jobs on a real Dask cluster of two worker processes, on the loopback address."""

import logging
import os
import socket
import sys
import time
import warnings
from multiprocessing import forkserver

import joblib
import numpy as np
import pytest

import editlearn as el
from editlearn._measure import as_measure
from editlearn.core._wrappers import Rescaled
from editlearn.runtime import _cluster, _tiling
from tests.oracles import random_costs, random_strings

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture
def quick_workers():
    """Where possible, start workers from one new process that does the imports for them all."""
    method = "forkserver" if os.name == "posix" else "spawn"
    if method == "forkserver":
        forkserver.set_forkserver_preload(["distributed", "editlearn.learners._base", "pytest"])
        forkserver.ensure_running()
    with dask.config.set({"distributed.worker.multiprocessing-method": method}):
        yield


@pytest.mark.oldest
@pytest.mark.usefixtures("quick_workers")
def test_a_cluster_gives_the_local_results(rng, tmp_path, monkeypatch):
    """One test, as starting the workers takes longer than all of its parts."""
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=options,
            silence_logs=logging.CRITICAL,
            local_directory=tmp_path,
        ) as cluster,
        _cluster.connect(cluster.scheduler_address),
    ):
        for check in (each_job, what_is_sent, where_work_runs, errors, a_killed_worker):
            with monkeypatch.context() as patch:
                check(rng, tmp_path, patch)


def assert_same_there(job, patch):
    """Run `job(n_jobs)` here, and then with local threads taken away."""
    expected = job(1)
    with patch.context() as remote:
        remote.delattr(_tiling, "on_threads")
        np.testing.assert_equal(job(2), expected)


def each_job(rng, _, patch):
    corpus, costs = random_strings(rng, "abc", 5000, 1, 8), random_costs(rng, "abc")
    even = el.EditCosts("abc", costs.matrix + costs.matrix.T)
    X, y = corpus[:60], np.arange(60) % 2
    for job in (
        lambda n: el.pairwise_distances(X, corpus, costs, n_jobs=n),
        lambda n: el.pairwise_distances(corpus[:300], costs=even, n_jobs=n),
        lambda n: el.paired_distances(X, corpus[60:120], costs, n_jobs=n),
        lambda n: el.nearest(X, X, costs, k=3, n_jobs=n),
        lambda n: el.within(X, X, costs, radius=2, n_jobs=n).tocoo().coords,
        lambda n: el.Index(corpus, costs, n_jobs=n).nearest(X, 3),
        lambda n: el.Index(corpus, costs, n_jobs=n).within(X, 0.5).tocoo().coords,
        lambda n: el.GESL(beta=0.1, n_jobs=n).fit(X, y).costs_.matrix,
        lambda n: el.StochasticEditDistance(tol=0.05, n_jobs=n).fit(X, y).history_,
    ):
        assert_same_there(job, patch)


def what_is_sent(rng, _, patch):
    """The corpus goes once for all searches, in pieces."""
    sizes, send = [], _cluster._send
    patch.setattr(_cluster, "_PIECE_BYTES", 50_000)
    patch.setattr(_cluster, "_send", lambda to, data: sizes.append(len(data)) or send(to, data))
    corpus = random_strings(rng, "abc", 5000, 8, 9)
    index = el.Index(corpus, random_costs(rng, "abc"))
    first, second = (index.nearest(corpus[:20], 2) for _ in range(2))
    np.testing.assert_equal(first, second)
    assert sum(size > 50_000 for size in sizes) == 1


def where_work_runs(_, folder, __):
    def processes(n_jobs, count=1):
        def meet(_):
            """Wait for `count` processes, or a quick one could do every tile."""
            (folder / f"{os.getpid()}.{count}").touch()
            deadline = time.monotonic() + 30
            while len(list(folder.glob(f"*.{count}"))) < count and time.monotonic() < deadline:
                time.sleep(0.01)
            return os.getpid()

        return set(_tiling.map_tiles(meet, [(None, 1.0)] * 4, 4.0, n_jobs, ""))

    assert processes(1) == {os.getpid()}
    assert len(processes(None, 2) - {os.getpid()}) == 2
    with joblib.parallel_config("dask", n_jobs=1):
        assert processes(None) == {os.getpid()}
    # A job within a task stays on its worker: both workers waiting for more would be a deadlock.
    nested = joblib.delayed(el.pairwise_distances)(["ab"], ["b"], n_jobs=-1)
    assert np.ravel(joblib.Parallel()([nested] * 4)).tolist() == [1] * 4
    if hasattr(os, "fork"):
        with warnings.catch_warnings(action="ignore"):  # of forking with threads, which we test
            child = os.fork()
        if child == 0:
            os._exit(_cluster.find_client(2) is not None)
        assert os.waitpid(child, 0)[1] == 0


def errors(*_):
    def refuse(_):
        raise el.TooLargeError("from a worker")

    with pytest.raises(el.TooLargeError, match="from a worker"):
        list(_tiling.map_tiles(refuse, [(None, 1.0)], 1.0, 2, ""))


def a_killed_worker(rng, folder, patch):
    marker, client = folder / "killed", os.getpid()

    class Fatal(Rescaled):
        def block(self, rows, columns, out):
            if columns.start == 2000 and os.getpid() != client and not marker.exists():
                marker.touch()
                os._exit(1)
            super().block(rows, columns, out)

    corpus = random_strings(rng, "abc", 6000, 1, 8)
    measure = as_measure(random_costs(rng, "abc"))
    scorer = Fatal(measure.scorer(*measure.encode(corpus[:50], corpus)))
    assert_same_there(lambda n: _tiling.nearest(scorer, 3, n), patch)
    assert marker.exists()


def test_a_scheduler_that_does_not_answer_is_reported():
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(el.InputError, match="No Dask scheduler"), _cluster.connect(address):
            pass


def test_a_missing_extra_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(el.InputError, match=r"editlearn\[dask\]"), _cluster.connect("unused"):
        pass
