"""The vector features that kernels are compiled for, found without importing numba or LLVM."""

from __future__ import annotations

import os

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]


def _features() -> list[str]:
    wanted = ["avx2", "avx512bw", "avx512vbmi"]
    if (chosen := os.environ.get("NUMBA_CPU_FEATURES")) is not None:
        return [name for name in wanted if f"+{name}" in chosen.split(",")]
    is_generic = os.environ.get("NUMBA_CPU_NAME", "").lower() == "generic"
    return [name for name in wanted if __cpu_features__.get(name.upper()) and not is_generic]


FEATURES = _features()
REGISTER_BYTES = 64 if "avx512bw" in FEATURES else 32 if "avx2" in FEATURES else 16
# Two registers a vector: one hides the latency of the other, and a strip of four columns
# still fits in the sixteen registers of AVX2.
VECTOR_BYTES = 2 * REGISTER_BYTES
