"""Small jobs run the kernels' source in Python, and must give the bits of the compiled code."""

import gc
import math

import numpy as np
import pytest

import editlearn as el
from editlearn.runtime import _jit
from tests.core.common import run_python
from tests.oracles import random_strings

pytestmark = pytest.mark.oldest


def random_costs(rng, **options):
    matrix = rng.uniform(0.1, 2, (4, 4))
    matrix[1, 2] = math.inf
    return el.EditCosts("abé", matrix, unknown=0.7, **options)


def random_tree(rng, size):
    cuts = np.unique([0, *rng.integers(size, size=2), size - 1])
    children = [random_tree(rng, int(part)) for part in np.diff(cuts)]
    return el.Tree("abéx"[rng.integers(4)], children)


def answers(items, costs, method):
    options = {"costs": costs, "method": method}
    pairs = list(zip(items, items[::-1], strict=True))
    return repr(
        [
            [el.distance(a, b, **options) for a, b in pairs],
            [el.distance(a, b, normalize=True, **options) for a, b in pairs],
            [list(el.edit_script(a, b, **options)) for a, b in pairs],
            el.paired_distances(items, items[::-1], **options).tolist(),
            el.pairwise_distances(items, **options).tolist(),
            [part.tolist() for part in el.nearest(items[:3], items, k=2, **options)],
        ]
    )


@pytest.fixture
def in_python(monkeypatch):
    """A function that makes a call with every kernel as it is in a new process, less numba."""

    def call(function, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(_jit, "steps_left", 1e12)
            patch.setattr(_jit, "_compiler", None)
            for kernel in [o for o in gc.get_objects() if issubclass(type(o), _jit.Kernel)]:
                patch.setattr(kernel, "__call__", kernel._first_call)
            return function(*arguments)

    return call


@pytest.mark.parametrize("method", [None, "infix"])
@pytest.mark.parametrize("gap_open", [None, 0, 0.3])
def test_strings_agree(rng, in_python, gap_open, method):
    costs = None if gap_open is None else random_costs(rng, gap_open=gap_open)
    items = [
        "",
        *random_strings(rng, "abéx\0語😀", 5, 1, 12),
        *random_strings(rng, "ab", 2, 65, 70),
    ]
    job = items, costs, method
    assert answers(*job) == in_python(answers, *job)


@pytest.mark.parametrize("method", ["general", "selkow"])
@pytest.mark.parametrize("unit", [True, False])
def test_trees_agree(rng, in_python, unit, method):
    job = [random_tree(rng, size) for size in (1, 2, 7, 12, 20, 30)]
    job = job, None if unit else random_costs(rng), method
    assert answers(*job) == in_python(answers, *job)


def test_numba_is_imported_only_once_the_work_adds_up():
    program = """
        import sys
        import editlearn as el
        a, b = el.Tree.from_brackets("{a{b}{c}}"), el.Tree.from_brackets("{a{c}}")
        print(el.distance("kitten", "sitting"), el.edit_script(a, b).cost)
        print(sorted({"numba", "llvmlite", "scipy", "sklearn"} & set(sys.modules)))
        print({el.distance("kitten", "sitting") for _ in range(10_000)}, "numba" in sys.modules)
    """
    assert run_python(program) == "3.0 1.0\n[]\n{3.0} True\n"


@pytest.mark.parametrize("gap_open", [None, 0, 0.3])
def test_the_short_cut_for_words_agrees_with_the_engine(rng, gap_open):
    costs = None if gap_open is None else random_costs(rng, gap_open=gap_open)
    letters = ["a", "b", "\0", "\x7f", "\x80", "é", "\u07ff", "語", "\ud800", "😀", "\U0010ffff"]
    words = ["".join(letters[k] for k in rng.integers(11, size=n)) for n in range(0, 140, 3)]
    for a, b in zip(words, words[1:] + words[:1], strict=True):
        assert el.distance(a, b, costs) == el.distance(list(a), list(b), costs)


def test_new_costs_never_get_the_short_cut_of_dead_ones():
    for cost in np.linspace(0.1, 1, 10).tolist():
        assert el.distance("a", "b", el.EditCosts.from_dict({("a", "b"): cost})) == cost
