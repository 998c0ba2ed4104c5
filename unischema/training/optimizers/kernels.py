"""What the numba kernels share.

Kernels are serial and release the GIL, and run on our own threads: two of numba's parallel
regions at once can abort the process.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

f32 = np.float32
# Reordering sums lets loops use SIMD. NaN and infinity stay meaningful, so divergence shows.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}
# Python never calls the inner functions, and compiling the means to do so takes seconds.
_INNER: dict[str, Any] = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True}


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # no folder is writable: compile in every process
        return numba.njit(**_OPTIONS, **options)(function)


def bare_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing, so it can skip reference counting.

    Counting the references to the arrays in a tuple would cost more than the arithmetic.
    """
    return kernel(function, _nrt=False)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """A loop that only kernels call. Like a bare kernel, it allocates nothing."""
    return numba.njit(**_INNER)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    return numba.njit(forceinline=True, **_INNER)(function)


@inlined
def draw(state: np.uint64, below: int) -> tuple[np.uint64, int]:
    """The next state of a linear congruential generator, and a number in [0, below)."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(((state >> np.uint64(32)) * np.uint64(below)) >> np.uint64(32))  # type: ignore[return-value]
