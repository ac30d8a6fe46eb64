"""Settings for the tests and for the examples in the docs."""

from editlearn.runtime import _jit

# Tests are small jobs, which would otherwise run in Python and leave the compiled kernels untried.
_jit.steps_left = 0
