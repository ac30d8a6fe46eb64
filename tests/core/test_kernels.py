"""Kernels and what they call, against the same source run by Python."""

import gc
import weakref

import numpy as np
import pytest
from llvmlite import binding

from editlearn.runtime import _processor
from editlearn.runtime._jit import helper, kernel, leaf
from tests.core.common import run_python

pytestmark = pytest.mark.oldest


@kernel
def shuffle(table, i, j):
    out, counts = np.zeros((2, 3), np.int16), np.ones(len(table))
    out[i, j], out[np.uintp(0), -1] = table[i, j], 7
    counts[-1] += table[np.uint8(1), j]
    return out, counts, min(table[0, 0], i), max(table[0, 1], j), max(1.5, table[0, 1])


@pytest.mark.parametrize("view", [np.asarray, np.asfortranarray, lambda table: table[::-1, ::-1]])
def test_elements_extremes_and_new_arrays_are_as_in_python(view):
    table = view(np.array([[0.5, np.nan, 2], [3, 4, 5], [6, np.nan, 8]]))
    for i, j in (1, 2), (-2, -3):
        np.testing.assert_equal(shuffle(table, i, j), shuffle.function(table, i, j))


@helper
def tail(pair):
    return pair[0][1:]


@kernel
def views(pair, fresh):
    own, total = pair[1], 0.0
    for row in pair[0]:
        total += row[0] + tail(pair)[0, 0]
    if fresh:
        own = np.ones(3)
    return tail(pair), own[1:], pair[1][pair[1] > 1], pair[0][0], total


@pytest.mark.parametrize("fresh", [False, True])
def test_views_keep_an_argument_alive_and_then_let_it_go(fresh):
    pair = np.arange(6.0).reshape(3, 2).copy(), np.arange(3.0)
    watched = [weakref.ref(array) for array in pair]
    expected, found = [np.array(part) for part in views.function(pair, fresh)], views(pair, fresh)
    del pair
    gc.collect()
    assert [reference() is not None for reference in watched] == [True, not fresh]
    np.testing.assert_equal(list(found), expected)
    del found
    assert [reference() for reference in watched] == [None, None]


@helper
def doubled(values):
    out = np.empty(len(values))
    for k in range(len(values)):
        out[k] = 2 * values[k]
    return out


@helper
def last_doubled(values):
    return doubled(values)[-1]


@leaf
def quadrupled_end(values):
    return 2 * last_doubled(values)


@kernel
def through_a_leaf(values):
    return quadrupled_end(values), doubled(values)


def test_a_helper_that_a_leaf_met_first_still_keeps_and_frees_its_arrays():
    program = """
        import numpy as np
        from numba.core.runtime import rtsys
        from tests.core.test_kernels import through_a_leaf
        print(*through_a_leaf(np.arange(3.0)))
        stats = rtsys.get_allocation_stats()
        print(stats.alloc > 0, stats.alloc - stats.free)
    """
    assert run_python(program, NUMBA_NRT_STATS="1") == "8.0 [0. 2. 4.]\nTrue 0\n"


def test_numpy_and_llvm_agree_on_the_processor(monkeypatch):
    for name in "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES":
        monkeypatch.delenv(name, raising=False)
    found = binding.get_host_cpu_features()
    names = "avx2", "avx512bw", "avx512vbmi"
    assert _processor._features() == [name for name in names if found.get(name)]
