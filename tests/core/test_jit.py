"""Compiling kernels, and their cache on disk."""

import importlib
import os
import sys

import numba
import pytest

from editlearn.runtime import _sources
from tests.core.common import run_python

pytestmark = pytest.mark.oldest

IMPORTS = """
from collections import namedtuple
import numpy as np
from numba import types
from editlearn.runtime._jit import helper, intrinsic, kernel
"""
HELPER = "@helper\ndef value(): return {}"
INTRINSIC = "@intrinsic\ndef value(_): return types.intp(), lambda c, b, s, a: c.get_constant({})"
PAIR = "Pair = namedtuple('Pair', '{}')"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """A function that writes a package of kernels, and imports it as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (package := tmp_path / "trial").mkdir()

    def forget():
        _sources.checksum.cache_clear()
        importlib.invalidate_caches()
        for name in [name for name in sys.modules if name.partition(".")[0] == "trial"]:
            del sys.modules[name]

    def load(result="x + 1", imports="", **files):
        files["outer"] = f"{imports}\n@kernel\ndef call(x): return {result}"
        for name, source in files.items():
            path = package / f"{name}.py"
            if not path.exists() or path.read_text() != IMPORTS + source:
                path.write_text(IMPORTS + source)
        forget()
        return importlib.import_module("trial.outer").call

    yield load
    forget()


def outcome(call, argument=0):
    """Return a kernel's result, and whether its code came from the disk."""
    return call(argument), bool(call.dispatcher.stats.cache_hits.total())


@pytest.mark.parametrize(
    ("inner", "imports", "result"),
    [
        (HELPER, "from .inner import value", "value()"),
        (HELPER, "from . import inner", "inner.value()"),
        (INTRINSIC.format("types.intp, {}"), "from .inner import value", "value()"),
        ("STRIP = {}", "from .inner import STRIP", "STRIP"),
        ("STRIP = {}", "from . import inner", "inner.STRIP"),
        ("STRIP = {}", "from .middle import value", "value()"),
        ("SIZES = (0, {})", "from .inner import SIZES", "SIZES[1]"),
        ("TABLE = np.array([0, {}])", "from .inner import TABLE", "TABLE[1]"),
    ],
)
def test_a_kernel_is_cached_until_what_it_takes_from_another_file_changes(
    load, inner, imports, result
):
    middle = "from .inner import STRIP\n" + HELPER.format("STRIP")
    calls = (load(result, imports, inner=inner.format(n), middle=middle) for n in (1, 1, 2))
    assert list(map(outcome, calls)) == [(1, False), (1, True), (2, False)]


def test_a_kernel_follows_the_fields_of_a_named_tuple_that_it_is_given(load):
    for fields in ("a b", "b a"):
        call = load("x[0].a", inner=PAIR.format(fields))
        assert call((importlib.import_module("trial.inner").Pair(a=1, b=2),)) == 1


def flip(data):
    return data[: len(data) // 2] + bytes([data[len(data) // 2] ^ 1]) + data[len(data) // 2 + 1 :]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-20], lambda data: bytes(len(data)), flip],
    ids=["emptied", "cut", "zeroed", "flipped"],
)
def test_a_damaged_cache_is_built_again(load, tmp_path, damage):
    assert outcome(load()) == (1, False)
    [file] = tmp_path.rglob("*.kernel")
    file.write_bytes(damage(file.read_bytes()))
    assert [outcome(load()), outcome(load())] == [(1, False), (1, True)]


def test_code_that_was_built_for_other_arguments_is_not_run(load, tmp_path):
    call = load()
    assert (call(1), call(0.5)) == (2, 1.5)
    first, second = tmp_path.rglob("*.kernel")
    for file, content in (first, second.read_bytes()), (second, first.read_bytes()):
        file.write_bytes(content)
    assert outcome(load(), 0.5) == (1.5, False)


def test_a_write_that_fails_stops_nothing_and_brings_back_no_older_code(load, tmp_path):
    resource = pytest.importorskip("resource")
    assert load("x + 1")(0) == 1
    [file] = tmp_path.rglob("*.kernel")
    call, before = load("x + 2"), resource.getrlimit(resource.RLIMIT_FSIZE)
    older = file.read_bytes()
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(older) // 2, before[1]))
    try:
        result = call(0)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert result == 2
    assert [path.read_bytes() for path in file.parent.iterdir()] == [older]
    assert outcome(load("x + 2")) == (2, False)


def test_kernels_work_where_nothing_can_be_cached(load, tmp_path, monkeypatch):
    blocked = tmp_path / "trial" / "__pycache__"
    blocked.write_text("a file, so that no folder can be made here")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(blocked))
    for home in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(home, str(blocked))
    call = load()
    assert (call(0), call.dispatcher.stats.cache_path) == (1, None)


def test_a_cache_that_is_read_only_is_still_used(load, tmp_path, monkeypatch):
    assert outcome(load()) == (1, False)
    [file] = tmp_path.rglob("*.kernel")
    # Not by the folder's mode, which does not hold for root.
    monkeypatch.setattr(os, "access", lambda path, _: path != file.parent)
    assert outcome(load()) == (1, True)
    assert [outcome(load(), 0.5), outcome(load(), 0.5)] == [(1.5, False), (1.5, True)]
    assert list(file.parent.iterdir()) == [file]


def test_a_helper_compiles_once_whatever_constants_it_gets(load):
    inner = "double = helper(lambda value: 2 * value)"
    assert (
        load("double(1) + double(2) + double(x)", "from .inner import double", inner=inner)(3) == 12
    )
    assert len(sys.modules["trial.inner"].double.dispatcher.signatures) == 1


def test_a_file_that_changes_between_import_and_first_call_leaves_no_stale_code(load, tmp_path):
    call = load("value()", "from .inner import value", inner=HELPER.format(1))
    (tmp_path / "trial" / "inner.py").write_text(IMPORTS + HELPER.format(2))
    assert call(0) == 1
    assert outcome(load("value()", "from .inner import value")) == (2, False)


def test_disabling_the_jit_reaches_only_the_users_own_functions(tmp_path):
    program = """
        import numba
        import editlearn as el
        print(el.pairwise_distances(["kitten", "sitting"] * 20)[0, :2])
        print(numba.njit(plain := lambda: 0) is plain)
    """
    printed = run_python(program, NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert printed == "[0. 3.]\nTrue\n"
