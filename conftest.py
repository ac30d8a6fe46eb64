"""Settings for the tests and for the examples in the docs."""

import gc

# Compiling kernels is most of a first run, and makes millions of objects that stay alive.
gc.set_threshold(100_000, 50, 100)
