"""Our shortcuts through numba's compiler, against the same source run by Python."""

import gc
import weakref

import numpy as np
import pytest

from editlearn.runtime._jit import helper, kernel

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
