"""The vector features that kernels are compiled for, found without importing numba or LLVM."""

from __future__ import annotations

import os

import numpy as np

# LLVM's name for each feature, and NumPy's for the groups that have it, before and since 2.4.
_GROUPS = {
    "avx2": {"AVX2", "X86_V3"},
    "avx512bw": {"AVX512_SKX", "X86_V4"},
    "avx512vbmi": {"AVX512_CNL", "AVX512_ICL"},
}


def _features() -> list[str]:
    if (chosen := os.environ.get("NUMBA_CPU_FEATURES")) is not None:
        return [name for name in _GROUPS if f"+{name}" in chosen.split(",")]
    if os.environ.get("NUMBA_CPU_NAME", "").lower() == "generic":
        return []
    extensions = np.show_config("dicts").get("SIMD Extensions", {})
    present = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    return [name for name, groups in _GROUPS.items() if groups & present]


FEATURES = _features()
REGISTER_BYTES = 64 if "avx512bw" in FEATURES else 32 if "avx2" in FEATURES else 16
# Two registers a vector: one hides the latency of the other, and a strip of four columns
# still fits in the sixteen registers of AVX2.
VECTOR_BYTES = 2 * REGISTER_BYTES
